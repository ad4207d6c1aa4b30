"""Voiceprints, and the way from a pair of them to scores and a likelihood ratio. Every command takes this way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array
from earwitness.features.quality import Conditions, pooled
from earwitness.speaker.diarisation.voices import Sample
from earwitness.speaker.engines.backend import pair_scores, unit
from earwitness.speaker.engines.domain import trust
from earwitness.speaker.engines.engine import Engine, Scorer

PAIRS_AT_ONCE = 4_096
LONGEST_S = 30  # more speech than the calibration ever met earns no more confidence


@dataclass(frozen=True, eq=False)
class Voiceprint:
    """A voice's direction and point, as `backend` defines them, and the conditions that they were taken in."""

    direction: Array
    point: Array
    conditions: Conditions


def voiceprints(scorer: Scorer, samples: Sequence[Sample]) -> list[Voiceprint]:
    """Turn samples into voiceprints, as one batch."""
    if not samples:
        return []
    directions = scorer.backend.directions(scorer.extractor.embeddings(np.array([each.statistics for each in samples])))
    return from_directions(scorer, directions, [sample.meter.conditions() for sample in samples])


def from_directions(scorer: Scorer, directions: Array, conditions: Sequence[Conditions]) -> list[Voiceprint]:
    """Make voiceprints from (count, dimensions) directions."""
    return [Voiceprint(*row) for row in zip(directions, scorer.backend.points(directions), conditions, strict=True)]


def combine(scorer: Scorer, prints: Sequence[Voiceprint]) -> Voiceprint:
    """Join recordings of one speaker by averaging their directions, each weighed by the root of its speech."""
    if len(prints) == 1:
        return prints[0]
    weights = np.sqrt([min(each.conditions.net_speech_s, LONGEST_S) for each in prints])
    direction = unit(weights @ np.array([each.direction for each in prints]))
    return from_directions(scorer, direction[None], [pooled([each.conditions for each in prints])])[0]


def needs_telephone(known: Conditions, questioned: Conditions) -> bool:
    """Tell whether the known recording is to be heard through a telephone, as the questioned one was."""
    return questioned.narrow and not known.narrow


def quality_measures(conditions: Conditions) -> list[float]:
    """Describe how poor a recording is, by numbers from 0 to about 1."""
    masking = 1 - conditions.clarity
    return [
        masking,
        masking**6,
        min(max((15 - conditions.snr_db) / 25, 0), 1.5) ** 2,
        min(conditions.net_speech_s, LONGEST_S) ** -0.5,
        float(conditions.narrow),
    ]


def quality_matrix(prints: Sequence[Voiceprint]) -> Array:
    """Return the (prints, measures) of several voiceprints."""
    return np.array([quality_measures(each.conditions) for each in prints])


def pair_quality(known: Array, questioned: Array) -> Array:
    """Join the (pairs, measures) of both sides, and add how far they differ, and what weighs more in a narrow band."""
    both = known + questioned
    joined: Array = np.c_[both, np.abs(known - questioned)[:, [0, 3, 4]], both[:, [0, 3]] * questioned[:, 4:]]
    return joined


def score_pairs(prints: Sequence[Voiceprint], known: Array, questioned: Array) -> tuple[Array, Array]:
    """Return the scores and the (pairs, measures) quality of pairs given as places in `prints`."""
    scores, points = np.empty(len(known)), np.array([each.point for each in prints])
    for start in range(0, len(known), PAIRS_AT_ONCE):
        part = slice(start, start + PAIRS_AT_ONCE)
        scores[part] = pair_scores(points[known[part]], points[questioned[part]])
    own = quality_matrix(prints)
    return scores, pair_quality(own[known], own[questioned])


@dataclass(frozen=True, eq=False)
class Weighed:
    """For each pair: the `score`, the built-in calibration's `grade` and `log10_lr`, and `trust`.

    `trust` falls from 1 toward 0 as both recordings move away from the calibration speakers. It has already been
    applied to support for the same speaker.
    """

    score: Array
    grade: Array
    log10_lr: Array
    trust: Array


def weigh(engine: Engine, prints: Sequence[Voiceprint], known: Array, questioned: Array) -> Weighed:
    """Apply the built-in calibration to pairs given as places in `prints`."""
    scores, both = score_pairs(prints, known, questioned)
    strangeness = engine.domain.strangeness(np.array([each.direction for each in prints]), quality_matrix(prints))
    kept = trust(strangeness[known], strangeness[questioned])
    log10_lr = engine.calibration.log10_lr(scores, both)
    log10_lr = np.minimum(log10_lr, kept * np.maximum(log10_lr, 0))
    return Weighed(scores.round(4), engine.calibration.grade(both), log10_lr.round(3) + 0.0, kept)
