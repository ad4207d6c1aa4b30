"""An engine's built-in calibration, from a population put through many simulated conditions."""

from collections.abc import Callable
from dataclasses import fields
from typing import TypeAlias

import numpy as np

from earwitness.base.types import Array
from earwitness.base.workers import single_threaded
from earwitness.evidence.calibration import FOLDS, CalibrationTrials, Grades, fit_calibration
from earwitness.evidence.mapping import Mapping
from earwitness.models.file import Model
from earwitness.speaker.engines.backend import Backend, unit
from earwitness.speaker.engines.calibration import unfamiliar
from earwitness.speaker.engines.engine import current_helpers
from earwitness.speaker.engines.measures import CROSSED
from earwitness.speaker.population.sessions import Population
from earwitness.speaker.voiceprint import from_directions, score_pairs
from earwitness.training.speaker.trials import Pairs, draw_pairs
from earwitness.training.speaker.views import Views

ALIKE_WEIGHT, APART_WEIGHT = 2, 3  # of strangers who share a distortion, and of one speaker whose sides differ in it
SHIFTED = 0.15  # of the trials, where the cohort is of one corpus; see `_shifted`
SHIFTS = (0, 0.12, 0.22, 0.33)
KEPT_BY_COPIES = 0.3  # of such a direction

Fitter: TypeAlias = Backend | Callable[[Array], Backend]


def calibrated(
    model: Model,
    backend: Fitter,
    population: Population,
    views: Views,
    emphasis: Array | float = 1,
    shifted: float = SHIFTED,
) -> Model:
    """Add a back end, the calibration and its validation to an extractor's model.

    A back end that is to be fitted on this population is given as a function of a mask over the views. Each trial is
    then scored by one that saw neither of its speakers.
    """
    pairs = draw_pairs(views, population, emphasis)
    sides = np.c_[pairs.known, pairs.questioned]
    owners = population.speaker_numbers(views.sessions)
    scores, measures = _scored(views, pairs, backend, owners % FOLDS, shifted)
    same = np.equal(*owners[sides].T)
    trials = CalibrationTrials(
        scores=scores,
        measures=measures,
        speakers=owners[sides],
        kinds=views.kinds[sides],
        pairs=population.pair_numbers(*views.sessions[sides].T),
        weights=np.select([~same & pairs.alike, same & pairs.apart], [ALIKE_WEIGHT, APART_WEIGHT], 1),
        quoted=~unfamiliar(measures),
    )
    with single_threaded():
        mapping, grades = fit_calibration(trials, measures.shape[1] - CROSSED)
    whole = backend if isinstance(backend, Backend) else backend(np.ones(len(owners), bool))
    parts: dict[str, Backend | Mapping | Grades] = {"backend": whole, "mapping": mapping, "grades": grades}
    arrays = {f"{name}.{each.name}": getattr(part, each.name) for name, part in parts.items() for each in fields(part)}
    about = {"population": population.name, "speakers": population.speakers, "helpers": current_helpers()}
    return Model("speaker", about | dict(model.metadata), {**model.arrays, **arrays})


def _scored(views: Views, pairs: Pairs, backend: Fitter, folds: Array, shifted: float) -> tuple[Array, Array]:
    """Score the pairs in groups that share a back end and a shift."""
    shifts = np.random.default_rng(0).choice(len(SHIFTS), len(pairs.known), p=[1 - shifted, *[shifted / 3] * 3])
    sides = np.c_[pairs.known, pairs.questioned]
    splits = np.sort(folds[sides]) * (not isinstance(backend, Backend))
    rows, parts = [], []
    for split in np.unique(splits, axis=0):
        own = backend if isinstance(backend, Backend) else backend(~np.isin(folds, split))
        for place, shift in enumerate(SHIFTS):
            if len(chosen := np.flatnonzero((splits == split).all(1) & (shifts == place))):
                used, places = np.unique(sides[chosen], return_inverse=True)
                directions = _shifted(own.directions(views.embeddings[used]), shift)
                prints = from_directions(own, directions, [views.conditions[n] for n in used], views.detected[used])
                rows.append(chosen)
                parts.append(score_pairs(prints, *places.reshape(-1, 2).T))
    scores, measures = (np.concatenate(part)[np.argsort(np.concatenate(rows))] for part in zip(*parts, strict=True))
    return scores, measures


def _shifted(directions: Array, share: float) -> Array:
    """Give all voices a `share` of one random direction, as a language or a device that the cohort lacks would."""
    common = unit(np.random.default_rng(0).standard_normal(directions.shape[1:]))
    common[1:] = KEPT_BY_COPIES * common[0] + np.sqrt(1 - KEPT_BY_COPIES**2) * common[1:]
    return unit(np.sqrt(1 - share) * directions + np.sqrt(share) * common)
