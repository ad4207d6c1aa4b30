"""Validating on a set of trials so that no figure comes from the speakers that a fit, a bound or a choice rests on."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from earwitness.base.types import Array
from earwitness.evidence.bounds import elub
from earwitness.evidence.logistic import Trials
from earwitness.evidence.metrics import performance, spread
from earwitness.evidence.validation import USELESS_CLLR, Validation

CONFIDENCE = 0.95
HELD_OUT = (
    "Each pair's ratio comes from a regularised logistic regression, and is held within bounds, that saw neither of "
    "its speakers."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class MeasuredValidation(Validation):
    """`highest_cllr` is the one-sided 95% confidence limit of Cllr, given how few the speakers are."""

    highest_cllr: float

    @property
    def informative(self) -> bool:
        """Whether the system did better than saying nothing, by more than luck in the choice of speakers explains."""
        return self.highest_cllr < USELESS_CLLR


def measured_validation(
    trials: Trials,
    *,
    system: str,
    population: str,
    speakers: int | None,
    steps: list[str],
    pairs: Array | None = None,
    given: Array | None = None,
) -> MeasuredValidation:
    """Calibrate, bound and judge trials. `pairs` numbers their pairs of recordings, where some are used again.

    Log10 ratios that are `given` are judged as they are, and the bounds are only stated.
    """
    same, pairs = trials.same, np.arange(len(trials.scores)) if pairs is None else pairs
    held_out = trials.cross_validated() if given is None else given
    bounds = elub(held_out, same, distinct=(len(np.unique(pairs[same])), len(np.unique(pairs[~same]))))
    values = np.clip(held_out, *trials.cross_validated_bounds(pairs)) if given is None else given
    figures, highest = performance(values, same), highest_cllr(values, trials)
    told = (*steps, f"With {CONFIDENCE:.0%} confidence Cllr is at most {highest:.2f}; a useful system's is below 1.")
    return MeasuredValidation(
        system, population, False, speakers, told, figures, bounds, *spread(values, same), highest_cllr=highest
    )


def highest_cllr(log10_lr: Array, trials: Trials) -> float:
    """Return the upper confidence limit of Cllr, by a jackknife over speakers, since pairs are not independent.

    The degrees of freedom are those of the speakers who have same-speaker pairs.
    """
    same = trials.same
    costs = np.logaddexp2(0, np.where(same, -log10_lr, log10_lr) * np.log2(10))

    def without_each(values: Array, kind: Array) -> Array:
        own = np.bincount(trials.first, values * kind, trials.speakers)
        own += np.bincount(trials.second, values * (kind & ~same), trials.speakers)
        rest: Array = values[kind].sum() - own[present]
        return rest

    present = np.union1d(trials.first, trials.second)
    means = [without_each(costs, kind) / without_each(np.ones(len(same)), kind).clip(1) for kind in (same, ~same)]
    error = np.sqrt((len(present) - 1) * np.mean(means, 0).var())
    freedom = max(len(np.unique(trials.first[same])) - 1, 1)
    return round(float((costs[same].mean() + costs[~same].mean()) / 2 + stdtrit(freedom, CONFIDENCE) * error), 3)
