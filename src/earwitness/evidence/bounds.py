"""The empirical lower and upper bounds on a likelihood ratio (ELUB; Vergeer et al. 2016)."""

import numpy as np

from earwitness.base.types import Array

STEP = 0.01  # in log10 units
FARTHEST = 30  # no data supports a ratio beyond this


def elub(
    log10_lr: Array, same: Array, *, distinct: tuple[int, int] | None = None, counts: Array | None = None
) -> tuple[float, float]:
    """Return the range of log10 ratios in which acting on the system beats ignoring it.

    That must hold even if the next trial of each kind were as misleading as can be. Where trials repeat the same
    recordings, `distinct` gives the numbers of same-source and different-source pairs that they really rest on.
    With `counts`, each ratio stands for so many trials.
    """
    log10_lr = log10_lr.clip(-FARTHEST, FARTHEST)
    counts = np.ones(len(same)) if counts is None else counts
    target_count, other_count = distinct or (counts[same].sum(), counts[~same].sum())
    thresholds = STEP * np.arange(min(np.floor(log10_lr.min() / STEP), 0), max(np.ceil(log10_lr.max() / STEP), 0) + 1)
    places = np.searchsorted(thresholds, log10_lr)

    def share_up_to(kind: Array) -> Array:
        shares: Array = np.bincount(places[kind], counts[kind], len(thresholds) + 1).cumsum()[:-1] / counts[kind].sum()
        return shares

    misses, alarms = share_up_to(same), 1 - share_up_to(~same)
    misses = (misses * target_count + 1) / (target_count + 1)
    alarms = (alarms * other_count + 1) / (other_count + 1)
    harmful = thresholds[misses + 10**thresholds * alarms > np.minimum(1, 10**thresholds)]
    lower = np.max(harmful[harmful <= 0] + STEP, initial=thresholds[0])
    upper = np.min(harmful[harmful >= 0] - STEP, initial=thresholds[-1])
    return round(min(float(lower), 0.0), 2), round(max(float(upper), 0.0), 2)
