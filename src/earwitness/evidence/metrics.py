"""How good a set of likelihood ratios is.

Every function takes `log10_lr` and then `same`, which is True where the same-source proposition holds. The two kinds
of trial weigh equally, however many there are of each.
"""

from dataclasses import dataclass

import numpy as np

from earwitness.base.errors import EarwitnessError
from earwitness.base.types import Array

KEPT = (500, 2_000)  # same-source and different-source ratios
TARGET_PRIOR = 0.01  # for minDCF, as VoxCeleb's results are usually quoted


@dataclass(frozen=True)
class Performance:
    """Misleading evidence is a ratio below 1 for a same-source pair, or above 1 for a different-source pair."""

    cllr: float
    cllr_min: float
    eer_percent: float
    misleading_same_percent: float
    misleading_different_percent: float
    same_pairs: int
    different_pairs: int


def cross_entropy(log10_lr: Array, same: Array, log10_prior_odds: float = 0) -> float:
    """Return the empirical cross-entropy in bits at a prior (Ramos and Gonzalez-Rodriguez 2013)."""
    prior = 1 / (1 + 10**-log10_prior_odds)
    log_odds = (log10_lr + log10_prior_odds) * np.log(10)
    cost = prior * np.logaddexp(0, -log_odds[same]).mean() + (1 - prior) * np.logaddexp(0, log_odds[~same]).mean()
    return float(cost / np.log(2))


def cllr(log10_lr: Array, same: Array) -> float:
    """Return the log-likelihood-ratio cost: 0 is perfect, and 1 is the cost of saying nothing."""
    return cross_entropy(log10_lr, same)


def best_calibrated(log10_lr: Array, same: Array) -> Array:
    """Return the ratios after the best order-keeping recalibration, by pooling adjacent violators."""
    from scipy.optimize import isotonic_regression

    group, targets, others = _shares(log10_lr, same)
    posterior = isotonic_regression(targets / (targets + others), weights=targets + others).x.clip(1e-15, 1 - 1e-15)
    best: Array = np.log10(posterior / (1 - posterior))[group]
    return best


def error_curve(log10_lr: Array, same: Array) -> tuple[Array, Array]:
    """Return the rates of false alarms and of misses as the threshold rises. Tied values stay together."""
    _, targets, others = _shares(log10_lr, same)
    return 1 - np.r_[0, others.cumsum()], np.r_[0, targets.cumsum()]


def eer_percent(log10_lr: Array, same: Array) -> float:
    """Return the error rate at which misses and false alarms are equally frequent."""
    alarms, misses = error_curve(log10_lr, same)
    return float(100 * np.interp(0, misses - alarms, misses))


def min_dcf(scores: Array, same: Array, target_prior: float = TARGET_PRIOR) -> float:
    """Return the detection cost at the best threshold, with equal costs, as a share of the cost of using no system."""
    alarms, misses = error_curve(scores, same)
    return float(np.min(target_prior * misses + (1 - target_prior) * alarms) / min(target_prior, 1 - target_prior))


def performance(log10_lr: Array, same: Array) -> Performance:
    """Gather the figures that a validation reports."""
    if same.all() or not same.any():
        raise EarwitnessError("performance needs both same-source and different-source pairs")
    return Performance(
        cllr=round(cllr(log10_lr, same), 3),
        cllr_min=round(cllr(best_calibrated(log10_lr, same), same), 3),
        eer_percent=round(eer_percent(log10_lr, same), 2),
        misleading_same_percent=round(100 * float(np.mean(log10_lr[same] < 0)), 2),
        misleading_different_percent=round(100 * float(np.mean(log10_lr[~same] > 0)), 2),
        same_pairs=int(same.sum()),
        different_pairs=int((~same).sum()),
    )


def spread(log10_lr: Array, same: Array, *, exactly: bool = False) -> tuple[Array, Array]:
    """Thin each kind of trial to at most, or `exactly`, `KEPT` values at even steps of rank: enough to plot."""

    def thinned(values: Array, most: int) -> Array:
        count = most if exactly else min(most, len(values))
        kept: Array = np.sort(values)[((np.arange(count) + 0.5) / count * len(values)).astype(int)].round(3)
        return kept

    return thinned(log10_lr[same], KEPT[0]), thinned(log10_lr[~same], KEPT[1])


def _shares(values: Array, same: Array) -> tuple[Array, Array, Array]:
    _, group = np.unique(values, return_inverse=True)
    return group, np.bincount(group, same) / same.sum(), np.bincount(group, ~same) / (~same).sum()
