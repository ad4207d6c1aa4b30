"""The likeliest path of the grid's frequency through a table of scores."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earwitness.base.types import Array

DEVIATIONS_HZ = np.linspace(-0.5, 0.5, 401)
MOVES = np.arange(-12, 13)  # of the track from one estimate to the next, in steps of the deviations
MOVE_COSTS, LEAP_COST = 3 * np.log1p(np.square(MOVES / 1.5)), 40.0
STRAY_COSTS = 0.2 * np.log1p(np.square(DEVIATIONS_HZ / 0.05))  # of each estimate: grids keep near their nominal


def best_track(scores: Array) -> Array:
    """Return the deviation along the likeliest path (Viterbi), refined between the steps by a parabola.

    `scores` is (estimates, deviations), and counts half, since the spans of the estimates overlap.
    """
    count, reach = scores.shape[1], len(MOVES) // 2
    padded, totals = np.full(count + 2 * reach, -np.inf), np.empty_like(scores)
    around, last = sliding_window_view(padded, count), np.zeros(count)
    for index, row in enumerate(scores):
        padded[reach:-reach] = last
        last = np.maximum((around - MOVE_COSTS[:, None]).max(0), -LEAP_COST) + row / 2 - STRAY_COSTS
        last -= last.max()
        totals[index] = last
    costs = np.full(2 * count - 1, LEAP_COST)
    costs[count - 1 + MOVES] = MOVE_COSTS
    path = [int(last.argmax())]
    for row in totals[-2::-1]:
        path.append(int((row - costs[count - 1 - path[-1] :][:count]).argmax()))
    steps = np.array(path[::-1]).clip(1, count - 2)
    below, at, above = (scores[np.arange(len(steps)), steps + shift] for shift in (-1, 0, 1))
    between = ((above - below) / 2 / np.maximum(2 * at - below - above, 1e-9)).clip(-0.5, 0.5)
    deviation_hz: Array = np.interp(steps + between, np.arange(count), DEVIATIONS_HZ)
    return deviation_hz
