"""Dividing the speech of one recording among voices.

A group of windows is cut in two where the model of turns takes the sides for two people, and each side is tried again.
All windows are then given to the voices anew, and voices that the model takes for one person are joined. Time grows in
step with length.
"""

from itertools import combinations

import numpy as np

from earwitness.base.types import Array
from earwitness.speaker.diarisation.cuts import FEWEST_CELLS, OVERLAP, ROUNDS, best_cut, chain
from earwitness.speaker.diarisation.division import Division
from earwitness.speaker.diarisation.turns import TurnModel

MOST_VOICES = 12
OVERLAPPED = 0.3  # the probability from which a window is left out: losing some speech costs less than blending
APART = 2 / 3  # the probability of two people from which they are two voices
DOUBTFUL = 1 / 3, 0.8  # between these probabilities, the other reading is weighed too


def find_voices(model: TurnModel, rows: Array, *, count: int | None = None) -> Division:
    """Divide the `rows` that the model described. With a `count`, make that many voices if the speech allows."""
    groups = [np.arange(len(rows))]
    cuts = [_cut(model, rows, groups[0])]
    while len(groups) < (count or MOST_VOICES):
        place = int(np.argmax([probability for probability, _ in cuts]))
        if cuts[place][0] < (0 if count else APART):
            break
        groups += cuts.pop(place)[1]
        del groups[place]
        cuts += [_cut(model, rows, half) for half in groups[-2:]]
    if len(groups) == 1:
        halves = {0: cuts[0][1]} if not count and cuts[0][0] > DOUBTFUL[0] else {}
        return Division(np.zeros(len(rows), int), np.zeros(len(rows), bool), halves)
    groups, apart = _settled(model, rows, groups, join=not count)
    labels = np.zeros(len(rows), int)
    for label, group in enumerate(groups):
        labels[group] = label
    division = Division(labels, (rows[:, OVERLAP] > OVERLAPPED) & (len(groups) > 1))
    for label, group in enumerate(groups if not count else ()):
        probability, sides = _cut(model, rows, group[~division.overlapped[group]])
        if probability > DOUBTFUL[0]:
            division.halves[label] = sides
    for pair in (pair for pair, probability in apart.items() if probability < DOUBTFUL[1]):
        for label in pair:
            division.wholes.setdefault(label, []).append(np.flatnonzero(np.isin(labels, pair)))
    return division


def _cut(model: TurnModel, rows: Array, group: Array) -> tuple[float, list[Array]]:
    """Return the probability that a group is two people, and their cells; -1 where it cannot be cut."""
    side = best_cut(rows[group])
    return (-1, []) if side is None else (model.differ(rows[group], side), [group[side], group[~side]])


def _settled(
    model: TurnModel, rows: Array, groups: list[Array], *, join: bool
) -> tuple[list[Array], dict[tuple[int, int], float]]:
    """Return the final voices and, if they were free to `join`, the probability that each pair is two people."""
    windows = chain(rows)
    if join and len(alone := [group for group in groups if rows[group, OVERLAP].mean() < OVERLAPPED]) > 1:
        groups = alone  # the rest are these people speaking at once
    while True:
        if len(groups) > 2 or sum(map(len, groups)) < len(rows):
            weights = np.array([np.bincount(group, minlength=len(rows)) for group in groups], np.float32)
            labels = windows.assign(weights, ROUNDS).argmax(0)
            sizes = np.bincount(labels, minlength=len(groups))
            if sizes.min() >= FEWEST_CELLS:
                groups = [np.flatnonzero(labels == label) for label in range(len(groups))]
            elif join or sum(map(len, groups)) < len(rows):
                del groups[sizes.argmin()]
                continue
        apart = {}
        for one, other in combinations(range(len(groups)), 2) if join else ():
            both = np.union1d(groups[one], groups[other])
            apart[one, other] = model.differ(rows[both], np.isin(both, groups[one]))
        if min(apart.values(), default=1) >= APART:
            return groups, apart
        one, other = min(apart, key=apart.__getitem__)
        groups[one] = np.union1d(groups[one], groups.pop(other))
