"""An engine's built-in calibration, as it is applied to the scores and measures of pairs."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from earwitness.base.types import Array
from earwitness.evidence.calibration import Grades
from earwitness.evidence.mapping import Mapping
from earwitness.features.distortion import NAMED, NOVEL
from earwitness.models.file import Model
from earwitness.simulate.distortions import VOICE_EFFECT, WHISPER
from earwitness.speaker.engines.measures import (
    NOVELTY,
    best_crossed,
    family_place,
    first_release_measures,
    of_both_sides,
    of_either_side,
)


@dataclass(frozen=True, eq=False)
class Safeguarded:
    """A calibration that allows for distortion, and for what two recordings share beside the voice."""

    mapping: Mapping
    grades: Grades

    def unbounded(self, scores: Array, measures: Array) -> Array:
        """Return log10 ratios before the grades' bounds. Unvalidated ones lie, in order, within 1/10 to 10."""
        log10_lr = self.mapping.log10_lr(scores, measures)
        return np.where(unvalidated(measures), 0.99 * np.tanh(log10_lr), log10_lr)

    def grade(self, measures: Array) -> Array:
        """Return each pair's grade."""
        return self.grades.of(measures)

    def alike_at_another_speed(self, scores: Array, measures: Array) -> Array:
        """Tell the pairs in which a copy scores well above the voice itself, and nearer to one speaker than to two."""
        best, middle, spread = best_crossed(measures), self.mapping.mean[0], self.mapping.deviation[0]
        alike: Array = (best > middle) & (best > scores + spread / 3)
        return alike


@dataclass(frozen=True, eq=False)
class FirstRelease:
    """The calibration that the first release stored: ln LR = exp(slopes . [1, x]) (score - thresholds . [1, x])."""

    slopes: Array
    thresholds: Array
    grades: Grades

    def unbounded(self, scores: Array, measures: Array) -> Array:
        """Return log10 ratios before the grades' bounds."""
        design = np.c_[np.ones(len(scores)), first_release_measures(measures)]
        log10_lr: Array = np.exp(design @ self.slopes) * (scores - design @ self.thresholds) / np.log(10)
        return log10_lr

    def grade(self, measures: Array) -> Array:
        """Return each pair's grade."""
        return self.grades.of(first_release_measures(measures))


Calibration: TypeAlias = Safeguarded | FirstRelease


def read_calibration(model: Model) -> Calibration:
    """Read either kind from an engine's file."""
    if first := model.part("calibration"):
        return FirstRelease(first.pop("slopes"), first.pop("thresholds"), Grades(**first))
    return Safeguarded(Mapping(**model.part("mapping")), Grades(**model.part("grades")))


def unfamiliar(measures: Array) -> Array:
    """Tell the pairs in which either recording is unlike all that was simulated."""
    return of_either_side(measures, NOVELTY) > NOVEL


def unvoiced(measures: Array) -> Array:
    """Tell the pairs in which neither side has its natural voicing.

    A vocoder or a voice changer can give everyone one voice, and its copies do not show that.
    """
    whisper, effect = (of_both_sides(measures, family_place(each)) for each in (WHISPER, VOICE_EFFECT))
    return whisper + effect > NAMED


def unvalidated(measures: Array) -> Array:
    """Tell the pairs for which no error rates are known."""
    return unfamiliar(measures) | unvoiced(measures)
