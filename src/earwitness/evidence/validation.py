"""The record of how a calibrated system did on speakers that its calibration had not seen."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from earwitness.base.brief import brief
from earwitness.base.types import Array
from earwitness.evidence.calibration import GRADES, Grades
from earwitness.evidence.metrics import Performance, min_dcf

USELESS_CLLR = 1.0


@dataclass(frozen=True, eq=False)
class Validation:
    """`bounds` are the log10 ratios that the data supports, and `steps` say how the trials were made.

    `same` and `different` are the trials' bounded log10 ratios, thinned evenly by rank where there are many. Where
    the case is not `covered` there are no trials, the rates are NaN, and the last step says why. `validate` adds
    `min_dcf` at a `target_prior`.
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
    covered: bool = field(default=True, kw_only=True)
    min_dcf: float | None = field(default=None, kw_only=True)
    target_prior: float | None = field(default=None, kw_only=True)

    _gist = ("system", "performance.cllr", "performance.eer_percent", "min_dcf")
    __repr__ = brief

    def __init_subclass__(cls) -> None:
        cls.__repr__ = brief  # type: ignore[method-assign, assignment]  # or `dataclass` would write a long one

    @property
    def informative(self) -> bool:
        """Whether the system did better than saying nothing."""
        return self.performance.cllr < USELESS_CLLR

    def withheld(self, reason: str) -> "Validation":
        """Take away figures that do not hold for the case."""
        nothing, performance = np.zeros(0), Performance(*[math.nan] * 5, 0, 0)  # type: ignore[arg-type, call-arg]
        return replace(self, steps=(reason,), performance=performance, same=nothing, different=nothing, covered=False)

    def with_cost(self, scores: Array, same: Array, target_prior: float) -> "Validation":
        """Add minDCF. It is that of the scores, since the bounds tie the highest ratios, among which it is decided."""
        return replace(self, min_dcf=round(min_dcf(scores, same, target_prior), 4), target_prior=target_prior)

    def bound_note(self, log10_lr: float) -> list[str]:
        """Say so if a ratio sits on a bound."""
        if log10_lr not in self.bounds:
            return []
        return ["The ratio is held at the limit of what the validation data can support."]


def built_in_validation(grades: Grades, grade: int, population: str, speakers: int) -> Validation:
    """Return the part of an engine's own validation that is nearest to a case in quality."""
    steps = (
        f"Simulated conditions were sorted into {GRADES} grades of quality by the net speech, noise, band and "
        f"distortion of both sides. This case falls in grade {grade + 1}, where {GRADES} is the best.",
        "The figures are those of the whole system, with every safeguard and the bounds. Each pair was judged by a "
        "calibration that had seen neither its speakers nor its kind of distortion.",
    )
    low, high = map(float, grades.bounds[grade])
    ratios = (values[grade].astype(np.float64).round(3) for values in (grades.same, grades.different))
    return Validation("", population, True, speakers, steps, grades.performance(grade), (low, high), *ratios)
