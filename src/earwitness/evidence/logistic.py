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
from earwitness.evidence.bounds import elub

PRIOR_SPEAKERS = 0.25  # pseudo-speakers whose scores tell nothing, after Morrison and Poh (2018)
USUAL_FLOOR, FLOOR_PULL = -5.0, 1e-4  # the pull settles the floor where the trials cannot
SILENT = np.array([0, 0, -50])  # coefficients that give a ratio of 1
RESAMPLINGS = 400
MOST_FOLDS = 60  # with more speakers than this, they are left out in groups
BOUND_FOLDS = 10  # for the bounds, whose validation takes a validation inside each fold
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
        left_out, own, counts = self._folds(MOST_FOLDS)
        return apply_logistic(self._fits_without(left_out, left_out, counts)[own].T, self.scores)

    def cross_validated_bounds(self, pairs: Array) -> Array:
        """Return each trial's bounds, (2, trials), from a whole validation that saw neither of its speakers.

        `pairs` numbers the pair of recordings that each trial was made from. Two groups of speakers are left out for
        both kinds of trial, since bounds that rested on more speakers for one kind would tell the kinds apart.
        """
        groups = min(self.speakers, BOUND_FOLDS)
        folds, own, counts = self._folds(groups)
        firsts = np.unique(pairs, return_index=True)[1]
        distinct = np.bincount(2 * own[firsts] + self.same[firsts], minlength=2 * len(folds)).reshape(-1, 2)
        following = (folds << 1 | folds >> (groups - 1)) % (1 << groups)
        outer = np.where(folds & (folds - 1), folds, folds | following)
        sets, places = np.unique(outer[:, None] | folds, return_inverse=True)
        ratios = apply_logistic(self._fits_without(sets, folds, counts).T[:, :, None], self._cells[0])
        bounds = np.zeros((len(folds), 2))
        for fold, inner in enumerate(places.reshape(len(folds), -1)):
            seen = folds & outer[fold] == 0
            others, targets = distinct[seen].sum(0)
            if others and targets:
                rows, kinds, cells = np.nonzero(counts * seen[:, None, None])
                held_out, weights = ratios[inner[rows], cells], counts[rows, kinds, cells]
                bounds[fold] = elub(held_out, kinds == 1, distinct=(targets, others), counts=weights)
        return bounds[own].T

    def interval(self, score: float) -> tuple[float, float]:
        """Return the central 95% of a case's unbounded log10 ratio as speakers are drawn again with replacement."""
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

    def _folds(self, groups: int) -> tuple[Array, Array, Array]:
        """Sort trials by their speakers' groups. Return each fold's groups as bits, each trial's fold, and counts."""
        first, second = (1 << side.astype(np.int64) % groups for side in (self.first, self.second))
        folds, own = np.unique(first | second, return_inverse=True)
        size = 2 * len(self._cells[0])
        counts = np.bincount(own * size + self._cells[1], minlength=len(folds) * size).astype(float)
        return folds, own, counts.reshape(len(folds), 2, -1)

    def _fits_without(self, left_out: Array, folds: Array, counts: Array) -> Array:
        """Fit once for each set of groups, given as bits, to the folds that have none of them."""
        return self._fits(np.tensordot(left_out[:, None] & folds == 0, counts, 1), self.coefficients)

    def _fits(self, counts: Array, start: Array) -> Array:
        """Fit each set of counts. One that lacks a kind of trial says nothing."""
        fits, usable = np.tile(SILENT * 1.0, (len(counts), 1)), counts.sum(2).min(1) > 0
        fits[usable] = fit_logistic(self._cells[0], counts[usable], PRIOR_SPEAKERS / self.speakers, start)
        return np.where(self.rising & (fits[:, :1] < 0), SILENT, fits)
