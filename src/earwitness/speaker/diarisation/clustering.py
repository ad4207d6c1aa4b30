"""Telling the voices of one recording apart, by clustering embeddings of 1.2 s windows.

A group of windows is cut in two, and the cut is kept if the halves are less alike than one voice can be. Likeness is
the cosine between the halves' true centres: the mean cosine across the halves over that within each. Noise and
short windows lower both alike, so one threshold serves clean and noisy audio. Time grows in step with length.
"""

from itertools import combinations

import numpy as np

from earwitness.base.types import Array
from earwitness.speaker.engines.backend import unit
from earwitness.speaker.engines.compact import CompactExtractor

WINDOW = 3  # cells of 0.4 s; a window is centred on every cell
FEWEST_CELLS = 7  # for a voice of its own
MOST_VOICES = 12
LIKENESS = 0.66  # two voices are less alike than this; `training.speaker.likeness` fits it
CHANCE = 0.6  # scales how far the best cut of one voice falls short of 1 by chance, which is added back
STEADY_CELLS = 40  # beyond this many, a voice's own changes outweigh chance


def window_embeddings(extractor: CompactExtractor, cells: Array) -> Array:
    """Return a unit vector for each cell of statistics."""
    windows = cells.copy()
    windows[1:] += cells[:-1]
    windows[:-1] += cells[1:]
    return unit(extractor.embeddings(windows))


def find_voices(windows: Array, *, count: int | None = None) -> Array:
    """Label each window with a voice, from 0. With a `count`, make that many where there is speech enough."""
    groups = [np.arange(len(windows))]
    cuts = [best_cut(windows, groups[0])]
    while len(groups) < (count or MOST_VOICES):
        index = int(np.argmin([alike for alike, _ in cuts]))
        alike, side = cuts[index]
        if alike >= (np.inf if count else LIKENESS):
            break
        whole = groups.pop(index)
        groups += [whole[side], whole[~side]]
        cuts = cuts[:index] + cuts[index + 1 :] + [best_cut(windows, half) for half in groups[-2:]]
    while len(groups) > 1:
        labels = _assign(windows, np.array([windows[group].mean(0) for group in groups]))
        groups = [group for label in range(len(groups)) if len(group := np.flatnonzero(labels == label))]
        pairs = list(combinations(range(len(groups)), 2))
        alikes = [_likeness(windows, groups[one], groups[other]) for one, other in pairs]
        if count or not pairs or max(alikes) < LIKENESS:
            return np.unique(labels, return_inverse=True)[1]
        one, other = pairs[int(np.argmax(alikes))]
        groups[one] = np.union1d(groups[one], groups.pop(other))
    return np.zeros(len(windows), int)


def best_cut(windows: Array, group: Array) -> tuple[float, Array]:
    """Return the lowest likeness of two halves of a group, and which windows make one of them."""
    best = (np.inf, np.zeros(len(group), bool))
    if len(group) < 2 * FEWEST_CELLS:
        return best
    own = windows[group]
    centre = own.mean(0)
    odd = int(np.argmin(np.convolve(own @ centre, np.ones(FEWEST_CELLS), "valid")))
    stray = own[odd : odd + FEWEST_CELLS].mean(0)  # the start for a voice that says little
    axis = stray - centre
    for _ in range(8):  # toward the principal axis, the start for two that say much
        along = own @ axis - centre @ axis
        axis = unit(along @ own)
    for centres in (np.array([centre + 0.3 * axis, centre - 0.3 * axis]), np.array([stray, centre])):
        for _ in range(3):
            side = _assign(own, centres) == 0
            if side.all() or not side.any():
                break
            centres = np.array([side, ~side], np.float32) @ own
        alike = _likeness(windows, group[side], group[~side])
        best = (alike, side) if alike < best[0] else best
    return best


def _assign(windows: Array, centres: Array) -> Array:
    """Give each window to the nearest centre, with its neighbours having a say."""
    cosines = windows @ unit(centres).T
    cosines = np.concatenate([cosines[:1], cosines, cosines[-1:]])
    labels: Array = (cosines[:-2] + cosines[1:-1] + cosines[2:]).argmax(1)
    return labels


def _likeness(windows: Array, one: Array, other: Array) -> float:
    fewest = min(len(one), len(other))
    if fewest < FEWEST_CELLS:
        return np.inf
    across = _mean_cosine(windows, one, other)
    within = np.sqrt(max(_mean_cosine(windows, one, one), 0.01) * max(_mean_cosine(windows, other, other), 0.01))
    return float((across + CHANCE * (1 - within) / np.sqrt(min(fewest, STEADY_CELLS))) / within)


def _mean_cosine(windows: Array, one: Array, other: Array) -> float:
    """Average over the pairs of windows that share no audio."""
    left, right = np.zeros((2, len(windows)), np.float32)
    left[one], right[other] = 1, 1
    total, pairs = float((left @ windows) @ (right @ windows) - left @ right), len(one) * len(other) - left @ right
    for lag in range(1, WINDOW):
        near = left[lag:] * right[:-lag] + left[:-lag] * right[lag:]
        total -= float(near @ np.einsum("td,td->t", windows[lag:], windows[:-lag]))
        pairs -= near.sum()
    return float(total / pairs)
