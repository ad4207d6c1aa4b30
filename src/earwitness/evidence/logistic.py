"""Calibration in one set of conditions: regularised logistic regression, validated and resampled by speaker.

Leaving speakers out takes a fit for every pair of speakers. Newton steps from the full fit make that a second's work,
where a scikit-learn fit each would take half a minute.
"""

from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array

PRIOR_SPEAKERS = 0.25  # pseudo-speakers whose scores tell nothing, after Morrison and Poh (2018)
RESAMPLINGS = 400
MOST_FOLDS = 60  # with more speakers than this, they are left out in groups


def fit_logistic(scores: Array, same: Array, weights: Array, prior: float, start: Array | None = None) -> Array:
    """Return the slope and the intercept that map scores to natural log ratios.

    Both kinds of trial weigh equally in all. `prior` is the weight, beside the trials' 1, of a copy of each trial
    that counts half for each proposition: it keeps ratios finite where scores separate perfectly.
    """
    design = np.stack([scores, np.ones(len(scores))])
    weights = weights / np.where(same, weights @ same, weights @ ~same)
    targets = (same + prior / 2) / (1 + prior)
    coefficients = np.zeros(len(design)) if start is None else start.copy()
    for _ in range(100):
        fitted = 0.5 + 0.5 * np.tanh(0.5 * (coefficients @ design))
        curvature = (design * (weights * fitted * (1 - fitted))) @ design.T
        step = np.linalg.lstsq(curvature, design @ (weights * (targets - fitted)), rcond=1e-12)[0]
        change = np.abs(step @ design).max()
        coefficients += step / max(1, change / 8)
        if change < 0.05:  # Newton's next step would be about its square
            break
    return coefficients


def apply_logistic(coefficients: Array, scores: Array | float) -> Array:
    """Return the log10 ratios of scores."""
    log10_lr: Array = (scores * coefficients[0] + coefficients[1]) / np.log(10)
    return log10_lr


@dataclass(frozen=True, eq=False)
class Trials:
    """Scores, with `first` and `second` numbering the speakers on each side from 0.

    With `rising`, a higher score means more alike. Trials that say otherwise are mislabelled or hopeless, and give
    ratios of 1 in place of reversed ones.
    """

    scores: Array
    first: Array
    second: Array
    rising: bool = False

    @property
    def same(self) -> Array:
        """Where both sides are one speaker."""
        same: Array = self.first == self.second
        return same

    @property
    def speakers(self) -> int:
        """The number of speakers."""
        return int(max(self.first.max(), self.second.max())) + 1

    def fit(self, weights: Array | None = None, start: Array | None = None) -> Array:
        """Fit to the trials, or to a weighted choice of them."""
        weights = np.ones(len(self.scores)) if weights is None else weights
        fitted = fit_logistic(self.scores, self.same, weights, PRIOR_SPEAKERS / self.speakers, start)
        return np.zeros(2) if self.rising and fitted[0] < 0 else fitted

    def cross_validated(self) -> Array:
        """Return each trial's log10 ratio from a fit that saw neither of its speakers."""
        whole, log10_lr = self.fit(), np.empty(len(self.scores))
        low, high = np.sort([self.first % MOST_FOLDS, self.second % MOST_FOLDS], 0)
        for one, other in np.unique(np.c_[low, high], axis=0):
            seen = (low != one) & (low != other) & (high != one) & (high != other)
            held = (low == one) & (high == other)
            log10_lr[held] = apply_logistic(self.fit(seen * 1.0, whole), self.scores[held])
        return log10_lr

    def interval(self, score: float) -> tuple[float, float]:
        """Return the central 95% of a case's log10 ratio as speakers are drawn again with replacement."""
        rng, whole, same, values = np.random.default_rng(0), self.fit(), self.same, []
        for counts in rng.multinomial(self.speakers, np.full(self.speakers, 1 / self.speakers), RESAMPLINGS):
            weights = counts[self.first] * np.where(same, 1.0, counts[self.second])
            if weights[same].any() and weights[~same].any():
                values.append(apply_logistic(self.fit(weights, whole), score))
        low, high = np.percentile(values, [2.5, 97.5])
        return float(low), float(high)
