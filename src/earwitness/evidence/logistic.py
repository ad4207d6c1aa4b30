"""Calibration in one set of conditions: regularised logistic regression, validated and resampled by speaker.

    LR = exp(slope x score + intercept) + exp(floor)

The floor is the share of same-speaker pairs that score as strangers do, because a voice or its channel has changed.
Without it, those few pairs flatten the slope for all the others.

Leaving speakers out takes a fit for every pair of speakers. Scores are therefore counted in narrow cells, and all fits
take their steps together.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from earwitness.base.lazy import lazy
from earwitness.base.types import Array

PRIOR_SPEAKERS = 0.25  # pseudo-speakers whose scores tell nothing, after Morrison and Poh (2018)
USUAL_FLOOR, FLOOR_PULL = -5.0, 1e-4  # the pull settles the floor where the trials cannot
SILENT = np.array([0, 0, -50])  # coefficients that give a ratio of 1
RESAMPLINGS = 400
MOST_FOLDS = 60  # with more speakers than this, they are left out in groups
CELLS = 32  # to the range of the middle half of the different-speaker scores


def fit_logistic(scores: Array, counts: Array, prior: float, start: Array) -> Array:
    """Return the slope, intercept and floor, (fits, 3), by Fisher scoring from `start`.

    `counts` is (fits, 2, scores): how often different and same speakers had each score. Both kinds weigh equally in
    all. `prior` is the weight, beside the trials' 1, of a copy of each trial that counts half for each proposition: it
    keeps ratios finite where scores separate perfectly.
    """
    shares = counts / counts.sum(2, keepdims=True)
    totals = shares.sum(1)
    targets = (shares[:, 1] + prior / 2 * totals) / (1 + prior)
    pull = np.diag([0, 0, FLOOR_PULL])

    def cost(rows: Array, coefficients: Array) -> Array:
        log_lr = np.log(10) * apply_logistic(coefficients.T[:, :, None], scores)
        value: Array = (totals[rows] * np.logaddexp(0, log_lr) - targets[rows] * log_lr).sum(1)
        return value + FLOOR_PULL / 2 * (coefficients[:, 2] - USUAL_FLOOR) ** 2

    fitted, rows = np.tile(start.astype(float), (len(counts), 1)), np.arange(len(counts))
    costs, lengths = cost(rows, fitted), np.ones(len(counts))
    for _ in range(200):
        slope, intercept, floor = fitted[rows].T[:, :, None]
        rising = expit(slope * scores + intercept - floor)
        belief = expit(np.logaddexp(slope * scores + intercept, floor))
        slopes = np.stack([rising * scores, rising, 1 - rising], 1)
        gradient = np.einsum("fcs,fs->fc", slopes, totals[rows] * belief - targets[rows])
        gradient += (fitted[rows] - USUAL_FLOOR) @ pull
        curvature = (slopes * (totals[rows] * belief * (1 - belief))[:, None]) @ slopes.mT + pull
        step = np.linalg.solve(curvature + 1e-12 * np.eye(3), gradient[:, :, None])[:, :, 0]
        tried = fitted[rows] - lengths[rows, None] * step
        tried_costs = cost(rows, tried)
        better = tried_costs < costs[rows]
        fitted[rows[better]], costs[rows[better]] = tried[better], tried_costs[better]
        lengths[rows] = np.where(better, np.minimum(2 * lengths[rows], 1), lengths[rows] / 4)
        rows = rows[lengths[rows] * (gradient * step).sum(1) > 1e-7]
        if not len(rows):
            break
    return fitted


def apply_logistic(coefficients: Array, scores: Array | float) -> Array:
    """Return the log10 ratios of scores. The first axis of `coefficients` holds slope, intercept and floor."""
    log10_lr: Array = np.logaddexp(scores * coefficients[0] + coefficients[1], coefficients[2]) / np.log(10)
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

    @lazy
    def same(self) -> Array:
        """Where both sides are one speaker."""
        same: Array = self.first == self.second
        return same

    @property
    def speakers(self) -> int:
        """The number of speakers."""
        return int(max(self.first.max(), self.second.max())) + 1

    @lazy
    def coefficients(self) -> Array:
        """The fit to all trials."""
        fitted: Array = self._fits(self._counts()[None], np.array([0, 0, USUAL_FLOOR]))[0]
        return fitted

    def cross_validated(self) -> Array:
        """Return each trial's log10 ratio from a fit that saw neither of its speakers."""
        low, high = np.sort([self.first % MOST_FOLDS, self.second % MOST_FOLDS], 0)
        pairs, own = np.unique(low * MOST_FOLDS + high, return_inverse=True)
        one, other = np.divmod(pairs, MOST_FOLDS)
        counts = np.zeros((len(pairs), 2 * len(self._cells[0])))
        np.add.at(counts, (own, self._cells[1]), 1)
        seen = np.all([side[:, None] != others for side in (one, other) for others in (one, other)], 0)
        fits = self._fits((seen @ counts).reshape(len(pairs), 2, -1), self.coefficients)
        return apply_logistic(fits[own].T, self.scores)

    def interval(self, score: float) -> tuple[float, float]:
        """Return the central 95% of a case's log10 ratio as speakers are drawn again with replacement."""
        evenly = np.full(self.speakers, 1 / self.speakers)
        draws = np.random.default_rng(0).multinomial(self.speakers, evenly, RESAMPLINGS)
        counts = [self._counts(draw[self.first] * np.where(self.same, 1, draw[self.second])) for draw in draws]
        low, high = np.percentile(apply_logistic(self._fits(np.array(counts), self.coefficients).T, score), [2.5, 97.5])
        return float(low), float(high)

    @lazy
    def _cells(self) -> tuple[Array, Array]:
        """The scores that stand for all, and each trial's place in the flat (2, cells)."""
        width = np.ptp(np.percentile(self.scores[~self.same], [25, 75])) / CELLS
        width = max(width, np.ptp(np.percentile(self.scores, [1, 99])) / CELLS**2) or np.ptp(self.scores) / CELLS**2
        centres, places = np.unique(np.round(self.scores / (width or 1)), return_inverse=True)
        return centres * width, places + len(centres) * self.same

    def _counts(self, weights: Array | None = None) -> Array:
        return np.bincount(self._cells[1], weights, 2 * len(self._cells[0])).reshape(2, -1)

    def _fits(self, counts: Array, start: Array) -> Array:
        """Fit each set of counts. One that lacks a kind of trial says nothing."""
        fits, usable = np.tile(SILENT * 1.0, (len(counts), 1)), counts.sum(2).min(1) > 0
        fits[usable] = fit_logistic(self._cells[0], counts[usable], PRIOR_SPEAKERS / self.speakers, start)
        return np.where(self.rising & (fits[:, :1] < 0), SILENT, fits)
