"""Fitting the model of turns to simulated conversations."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import eigh

from earwitness.base.types import Array
from earwitness.models.file import Model, prefixed
from earwitness.models.perceptron import Perceptron, fit_perceptron
from earwitness.speaker.diarisation.cuts import COLOUR, FEWEST_CELLS, VOICE, best_cut
from earwitness.speaker.diarisation.turns import TurnModel
from earwitness.speaker.engines.backend import Backend, unit
from earwitness.speaker.engines.compact import CompactExtractor
from earwitness.training.speaker.conversations import Conversation

STEADY_DIMENSIONS = 64
SCALE, COLOUR_SCALE = 0.45, 0.1  # of a window's log likelihood: neighbours share audio, and a voice is no fixed point
STRETCH = 8  # cells, over which the words average out and a mood or a place does not
EXCERPTS = 5  # of each conversation, beside the whole


def fit_turns(extractor: CompactExtractor, backend: Backend, conversations: Sequence[Conversation]) -> Model:
    """Fit the spaces and the detector of overlap, and then the judge of cuts."""
    arrays, some = _spaces(extractor, conversations), conversations[::2]
    arrays |= {"centre": backend.mean.astype(np.float32), "projection": backend.projection}
    activity = np.concatenate([each.cells.windows().activity for each in some])
    overlapped = np.concatenate([each.overlap > each.alone.max(1) for each in some])
    overlap = fit_perceptron(
        activity, overlapped, (32,), alpha=0.3, learning_rate_init=5e-4, tol=0.01, n_iter_no_change=3
    )
    judge = Perceptron.read(overlap)
    model = TurnModel(**arrays, overlap=judge, two=judge)
    measures, two = map(np.array, zip(*cut_examples(model, extractor, conversations), strict=True))
    arrays |= prefixed("overlap", overlap)
    arrays |= prefixed("two", fit_perceptron(measures, two, (32,), alpha=0.5, learning_rate_init=3e-3, tol=3e-4))
    return Model("turns", {"conversations": len(conversations), "cuts": len(two)}, arrays)


def cut_examples(
    model: TurnModel, extractor: CompactExtractor, conversations: Sequence[Conversation]
) -> Iterator[tuple[Array, bool]]:
    """Yield the measures of the cuts that clustering would meet, and whether their sides are different people."""
    rng = np.random.default_rng(0)
    for each in conversations:
        rows, truth = model.describe(extractor, each.cells), np.c_[each.alone, each.overlap]
        spans = [np.sort(rng.integers(len(rows) + 1, size=2)) for _ in range(EXCERPTS)]
        groups = [np.arange(len(rows)), *(np.arange(*span) for span in spans)]
        while groups:
            if (side := best_cut(rows[group := groups.pop()])) is not None:
                one, other = (truth[half].sum(0) / (truth[half].sum() + 1e-9) for half in (group[side], group[~side]))
                two = np.abs(one - other).sum() > 1
                yield model.measures(rows[group], side), bool(two)
                groups += [group[side], group[~side]] * bool(two)


def _spaces(extractor: CompactExtractor, conversations: Sequence[Conversation]) -> dict[str, Array]:
    voices, colours = [], []
    for each in conversations:
        windows = each.cells.windows()
        embeddings, masks = unit(extractor.embeddings(windows.statistics)), each.alone.T > 0.6
        masks = masks[masks.sum(1) >= 2 * FEWEST_CELLS]
        voices += [embeddings[own] for own in masks]
        colours += [(windows.colours - windows.colours.mean(0))[own] for own in masks if len(masks) > 1]
    mean, basis = _space(voices, VOICE.stop)
    long = [(own - mean) @ basis for own in voices if len(own) >= 3 * STRETCH]
    stretches = [np.array([part.mean(0) for part in np.array_split(own, len(own) // STRETCH)]) for own in long]
    arrays = {"mean": mean, "basis": basis * np.sqrt(SCALE), "steady": _space(stretches, STEADY_DIMENSIONS)[1]}
    arrays["palette"] = _space(colours, COLOUR.stop - COLOUR.start)[1] * np.sqrt(COLOUR_SCALE)
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def _space(voices: Sequence[Array], dimensions: int) -> tuple[Array, Array]:
    """Return the mean, and the axes along which voices differ most for how much each varies, weighed by that."""
    centres = np.array([own.mean(0) for own in voices])
    within = np.cov(np.concatenate([own - own.mean(0) for own in voices]), rowvar=False)
    ridge = 0.02 * np.trace(within) / len(within) * np.eye(len(within))
    spread, axes = (each[..., -dimensions:] for each in eigh(np.cov(centres, rowvar=False), within + ridge))
    return centres.mean(0), axes * np.sqrt(spread.clip(0) / (spread + 0.5))
