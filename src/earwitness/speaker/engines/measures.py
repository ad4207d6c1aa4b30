"""What a calibration is told beside the score: measures of each recording, and of the two together.

A voice has one point, or three where its slower and faster copies were embedded too. The first release's engines have
no copies, and know only the five measures of quality.
"""

from collections.abc import Sequence

import numpy as np

from earwitness.base.types import Array
from earwitness.features.quality import Conditions
from earwitness.simulate.distortions import FAMILIES
from earwitness.speaker.engines.backend import pair_scores

LONGEST_S = 30  # more speech than the calibration ever met earns no more confidence
NARROW, QUALITY = 4, 5  # the place of the measure that marks a telephone's band, and the count of those of quality
NOVELTY = QUALITY  # the place of the detector's measure of it
CROSSED = 4  # measures at the end of a pair's, which come from one side's scores against the other's copies


def own_measures(points: Array, conditions: Sequence[Conditions], detected: Array) -> Array:
    """Describe each voice by its quality, its distortion, and how alike it is to its own copies.

    `points` is (voices, 1 or 3, width), and `detected` holds what the detector of distortion gave for each.
    """
    quality = np.array([_quality(each) for each in conditions])
    if points.shape[1] == 1:
        return quality
    near = pair_scores(points[:, :1], points[:, 1:]).mean(1)
    return np.column_stack(
        [quality, detected[:, ::-1], near, pair_scores(points[:, 1], points[:, 2]), points[:, 0, -2]]
    )


def family_place(family: str) -> int:
    """Return the place of a family of distortion among a voice's own measures, where the detector's are reversed."""
    return NOVELTY + 1 + len(FAMILIES) - list(FAMILIES).index(family)


def pair_measures(scores: Array, known: Array, questioned: Array) -> Array:
    """Join both sides' own measures, and add those of `scores`, (pairs, points, points). The sides can be swapped.

    What the sides share raises the scores of both the slower and the faster copy. A change of speed raises only one.
    """
    both = [known + questioned, np.abs(known - questioned)]
    if scores.shape[1] == 1:
        return np.hstack(both)
    faster, slower = (scores[:, 0, 1] + scores[:, 2, 0]) / 2, (scores[:, 0, 2] + scores[:, 1, 0]) / 2
    near, far = (faster, slower), (scores[:, 1, 2], scores[:, 2, 1])
    return np.column_stack([*both, *(each for a, b in (near, far) for each in (np.minimum(a, b), np.abs(a - b)))])


def best_crossed(measures: Array) -> Array:
    """Return, from the measures of pairs with copies, the highest score between the sides at unlike speeds."""
    best: Array = (measures[:, -CROSSED::2] + measures[:, 1 - CROSSED :: 2]).max(1)
    return best


def of_both_sides(measures: Array, place: int) -> Array:
    """Return, from the measures of pairs with copies, the lower of the two sides' own measures at `place`."""
    lower: Array = measures[:, place] - of_either_side(measures, place)
    return lower


def of_either_side(measures: Array, place: int) -> Array:
    """Return, from the measures of pairs with copies, the higher of the two sides' own measures at `place`."""
    higher: Array = (measures[:, place] + measures[:, place + (measures.shape[1] - CROSSED) // 2]) / 2
    return higher


def first_release_measures(measures: Array) -> Array:
    """Turn the measures of pairs without copies into those that the first release's calibrations were fitted on."""
    both, apart = np.hsplit(measures, 2)
    return np.hstack([both, apart[:, [0, 3, NARROW]], both[:, [0, 3]] * (both[:, NARROW:] > 1)])


def _quality(conditions: Conditions) -> list[float]:
    """Describe how poor a recording is, by numbers from 0 to about 1."""
    masking = 1 - conditions.clarity
    return [
        masking,
        masking**6,
        min(max((15 - conditions.snr_db) / 25, 0), 1.5) ** 2,
        min(conditions.net_speech_s, LONGEST_S) ** -0.5,
        float(conditions.narrow),
    ]
