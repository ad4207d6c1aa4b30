"""The record of how a calibrated system did on speakers that its calibration had not seen."""

from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array
from earwitness.evidence.calibration import GRADES, Calibration
from earwitness.evidence.metrics import Performance

USELESS_CLLR = 1.0


@dataclass(frozen=True, eq=False)
class Validation:
    """`bounds` are the log10 ratios that the data supports, and `steps` say how the trials were made.

    `same` and `different` are the trials' bounded log10 ratios, thinned evenly by rank where there are many.
    """

    system: str
    population: str
    built_in: bool
    speakers: int | None
    steps: tuple[str, ...]
    performance: Performance
    bounds: tuple[float, float]
    same: Array
    different: Array

    @property
    def informative(self) -> bool:
        """Whether the system did better than saying nothing."""
        return self.performance.cllr < USELESS_CLLR

    def bound_note(self, log10_lr: float) -> list[str]:
        """Say so if a ratio sits on a bound."""
        if log10_lr not in self.bounds:
            return []
        return ["The ratio is held at the limit of what the validation data can support."]


def built_in_validation(calibration: Calibration, grade: int, population: str, speakers: int) -> Validation:
    """Return the part of an engine's own validation that is nearest to a case in quality."""
    step = (
        f"Simulated conditions were sorted into {GRADES} grades of quality by the net speech, SNR, clarity and "
        f"bandwidth of both sides. This case falls in grade {grade + 1}, where {GRADES} is the best."
    )
    low, high = map(float, calibration.bounds[grade])
    ratios = (values[grade].astype(np.float64).round(3) for values in (calibration.same, calibration.different))
    return Validation("", population, True, speakers, (step,), calibration.performance(grade), (low, high), *ratios)
