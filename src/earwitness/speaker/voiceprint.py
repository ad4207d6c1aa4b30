"""Voiceprints, and the way from a pair of them to scores and a likelihood ratio. Every command takes this way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from earwitness.base.types import Array
from earwitness.features.quality import Conditions, pooled
from earwitness.speaker.engines.backend import Backend, score_table, unit
from earwitness.speaker.engines.calibration import FirstRelease, unvalidated, unvoiced
from earwitness.speaker.engines.engine import Engine, Scorer
from earwitness.speaker.engines.measures import LONGEST_S, own_measures, pair_measures
from earwitness.speaker.sample import Sample

PAIRS_AT_ONCE = 2_048


@dataclass(frozen=True, eq=False)
class Voiceprint:
    """`directions` and `points`, as `backend` defines them, have a row for the voice and one for each of its copies.

    `detected` is the detector's view of its distortion, and `measures` are its `own_measures`. `guard` is the print
    by the engine's guard, where it has one. `readings` are its prints under other counts of the voices.
    """

    directions: Array
    points: Array
    conditions: Conditions
    detected: Array
    measures: Array
    guard: "Voiceprint | None" = None
    readings: tuple["Voiceprint", ...] = ()


def voiceprints(scorer: Scorer, samples: Sequence[Sample]) -> list[Voiceprint]:
    """Turn samples into voiceprints, as one batch."""
    if not samples:
        return []
    embeddings = scorer.extractor.embeddings(np.concatenate([np.asarray(each.statistics) for each in samples]))
    directions = scorer.backend.directions(embeddings.reshape(len(samples), -1, embeddings.shape[1]))
    conditions, detected = [each.meter.conditions() for each in samples], np.array([each.detected for each in samples])
    prints = from_directions(scorer.backend, directions, conditions, detected)
    if scorer.guard is None:
        return prints
    guards = voiceprints(scorer.guard, [each.guard for each in samples if each.guard])
    return [replace(own, guard=guard) for own, guard in zip(prints, guards, strict=True)]


def from_directions(
    backend: Backend, directions: Array, conditions: Sequence[Conditions], detected: Array
) -> list[Voiceprint]:
    """Make voiceprints from (count, 1 or 3, dimensions) directions."""
    points = backend.points(directions.reshape(-1, directions.shape[2])).reshape(*directions.shape[:2], -1)
    rows = zip(directions, points, conditions, detected, own_measures(points, conditions, detected), strict=True)
    return [Voiceprint(*row) for row in rows]


def combine(scorer: Scorer, prints: Sequence[Voiceprint]) -> Voiceprint:
    """Join recordings of one speaker by averaging their directions, each weighed by the root of its speech."""
    if len(prints) == 1:
        return prints[0]
    weights = np.sqrt([min(each.conditions.net_speech_s, LONGEST_S) for each in prints])
    directions = unit(np.average([each.directions for each in prints], 0, weights))
    detected = np.average([each.detected for each in prints], 0, weights)
    (joined,) = from_directions(
        scorer.backend, directions[None], [pooled([p.conditions for p in prints])], detected[None]
    )
    plain = [replace(each, readings=()) for each in prints]
    others = (
        [*plain[:place], other, *plain[place + 1 :]] for place, each in enumerate(prints) for other in each.readings
    )
    guard = combine(scorer.guard, _guards(prints)) if scorer.guard else None
    return replace(joined, guard=guard, readings=tuple(combine(scorer, each) for each in others))


def needs_telephone(known: Conditions, questioned: Conditions) -> bool:
    """Tell whether the known recording is to be passed through a telephone, as the questioned one was."""
    return questioned.narrow and not known.narrow


def score_pairs(prints: Sequence[Voiceprint], known: Array, questioned: Array) -> tuple[Array, Array]:
    """Return the scores and the `pair_measures` of pairs given as places in `prints`."""
    points, own = np.array([each.points for each in prints]), np.array([each.measures for each in prints])
    tables = np.empty((len(known), points.shape[1], points.shape[1]))
    for start in range(0, len(known), PAIRS_AT_ONCE):
        part = slice(start, start + PAIRS_AT_ONCE)
        tables[part] = score_table(points[known[part]], points[questioned[part]])
    return tables[:, 0, 0], pair_measures(tables, own[known], own[questioned])


@dataclass(frozen=True, eq=False)
class Weighed:
    """For each pair: the `score`, the built-in calibration's `grade`, its ratio, and that ratio's `level`: its
    logarithm without the floor, the margin and the bounds.

    The grade's figures do not hold for an `unvalidated` pair. `other_speed` marks a pair whose voices would be alike if
    one of them were played slower or faster, and `unvoiced` one in which neither side has its natural voicing.
    """

    score: Array
    grade: Array
    level: Array
    log10_lr: Array
    unvalidated: Array
    other_speed: Array
    unvoiced: Array


def weigh(engine: Engine, prints: Sequence[Voiceprint], known: Array, questioned: Array) -> Weighed:
    """Apply the built-in calibration, with every safeguard, to pairs given as places in `prints`.

    Where the count of voices is in doubt, the ratio is the weakest of all readings. The rest describes the likeliest.
    """
    weighed, doubtful = _weigh(engine, prints, known, questioned), np.array([bool(each.readings) for each in prints])
    if not len(pairs := np.flatnonzero(doubtful[known] | doubtful[questioned])):
        return weighed
    every = [each for own in prints for each in (own, *own.readings)]
    starts = np.cumsum([0, *(1 + len(own.readings) for own in prints)])
    places = [range(start, end) for start, end in pairwise(starts)]
    crossed = [list(product(places[known[pair]], places[questioned[pair]])) for pair in pairs]
    ratios = _weigh(engine, every, *np.concatenate(crossed).T).log10_lr
    weighed.log10_lr[pairs] = [weakest(own) for own in np.split(ratios, np.cumsum([*map(len, crossed)])[:-1])]
    return weighed


def weakest(log10_lr: Array) -> float:
    """Return the ratio nearest to 1, or 1 where they point both ways."""
    return float(np.clip(0, log10_lr.min(), log10_lr.max()))


def _weigh(engine: Engine, prints: Sequence[Voiceprint], known: Array, questioned: Array) -> Weighed:
    scores, measures = score_pairs(prints, known, questioned)
    calibration = engine.calibration
    grade, unbounded = calibration.grade(measures), calibration.unbounded(scores, measures)
    log10_lr = np.clip(unbounded, *calibration.grades.bounds[grade].T).round(3) + 0.0
    if isinstance(calibration, FirstRelease):
        assert engine.guard is not None
        guard = _weigh(engine.guard, _guards(prints), known, questioned)
        level, log10_lr = no_stronger(unbounded, guard.level), no_stronger(log10_lr, guard.log10_lr)
        return replace(guard, score=scores.round(4), grade=grade, level=level, log10_lr=log10_lr)
    other_speed = calibration.alike_at_another_speed(scores, measures)
    return Weighed(
        scores.round(4),
        grade,
        calibration.mapping.level(scores, measures),
        log10_lr,
        unvalidated(measures),
        other_speed,
        unvoiced(measures),
    )


def _guards(prints: Sequence[Voiceprint]) -> list[Voiceprint]:
    return [each.guard for each in prints if each.guard]


def no_stronger(log10_lr: Array, limit: Array) -> Array:
    """Hold ratios between 1 and another system's."""
    held: Array = np.clip(log10_lr, np.minimum(limit, 0), np.maximum(limit, 0)) + 0.0
    return held
