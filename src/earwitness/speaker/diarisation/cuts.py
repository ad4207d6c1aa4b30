"""The best cut of a group of windows in two, and the measures that tell whether its sides are two people."""

import numpy as np

from earwitness.base.types import Array
from earwitness.speaker.diarisation.hmm import Windows, apart
from earwitness.speaker.engines.backend import unit

VOICE, COLOUR, CONTRIBUTION, CLARITY, OVERLAP = slice(128), slice(128, 160), slice(160, -2), -2, -1
"""The columns of a window's row."""
FEWEST_CELLS = 5  # for a voice of its own
STRAY_SHARE, MOST_STRAY = 0.015, 20  # of a group's cells are needed too: in a long one, some are odd by chance
MOST_CELLS, MOST_TURNS = 80, 12  # more of either than the simulated conversations had earn no more confidence
ROUNDS = 4


def chain(rows: Array) -> Windows:
    """Prepare windows for the hidden Markov model."""
    vectors = rows[:, : COLOUR.stop]
    return Windows.of(vectors - vectors.mean(0))


def best_cut(rows: Array) -> Array | None:
    """Tell for each window which side it is on. There is no cut where a side would be too small for a voice."""
    fewest = FEWEST_CELLS + min(int(STRAY_SHARE * len(rows)), MOST_STRAY)
    if len(rows) < 2 * fewest:
        return None
    windows, vectors = chain(rows), rows[:, VOICE]
    odd = int(np.argmin(np.convolve(vectors @ vectors.mean(0), np.ones(fewest), "valid")))
    stray = np.isin(np.arange(len(vectors)), odd + np.arange(fewest))  # the start for a voice that says little
    axis = stray.astype(np.float32)
    for _ in range(8):  # toward the principal axis, for two that say much
        axis = unit(windows.vectors @ (axis @ windows.vectors))
    starts = np.array([axis > 0, stray], np.float32)
    sides = windows.assign(np.stack([starts, 1 - starts], 1), ROUNDS)[:, 0] > 0.5
    sizes = np.minimum(sides.sum(1), (~sides).sum(1))
    if sizes.max() < fewest:
        return None
    signs = (sides - sides.mean(1, keepdims=True)).astype(np.float32)
    gains = (signs * windows.products(signs)).sum(1) / (np.square(signs).sum(1) + 1)
    side: Array = sides[np.where(sizes >= fewest, gains, -np.inf).argmax()]
    return side


def side_embeddings(rows: Array, side: Array) -> Array:
    """Return the embedding of each side's whole speech, of its first half and of its second, (2, 3, dimensions)."""
    side, _, inner = _ordered(side)
    sides = np.array([side, ~side])
    early = 2 * sides.cumsum(1) <= sides.sum(1, keepdims=True)
    weights = np.stack([sides, sides & early, sides & ~early], 1) * inner
    embeddings: Array = weights @ rows[:, CONTRIBUTION] / weights.sum(2, keepdims=True)
    return embeddings


def likeness(directions: Array) -> Array:
    """Return the cosines of `side_embeddings`: of the sides, of the halves of each, and of halves across them."""
    one, other = unit(directions)
    return np.array([one[0] @ other[0], one[1] @ one[2], other[1] @ other[2], (one[1:] @ other[1:].T).mean()])


def _ordered(side: Array) -> tuple[Array, Array, Array]:
    """Return the smaller side, the places at which the side changes, and each window's weight."""
    side = side if 2 * side.sum() <= len(side) else ~side
    changes = np.flatnonzero(side[1:] != side[:-1]) + 1
    inner = np.ones(len(side), np.float32)
    inner[changes] = inner[changes - 1] = 0.2  # these windows hold both sides
    return side, changes, inner


def cut_measures(rows: Array, side: Array, steady: Array) -> Array:
    """Describe how far apart two sides are, how sure that is, how clear each is, and how they take turns.

    `steady` maps a window's voice to a space in which one person's changes of mood and place count for little.
    """
    side, changes, inner = _ordered(side)
    weights = np.array([side, ~side], np.float32) * inner
    vectors, colours = rows[:, VOICE], rows[:, COLOUR]
    pairs, found = weights @ apart(weights).T + 0.01, []
    for space in (vectors, vectors @ steady):
        products = Windows.of(space).products(weights)
        (small, across), (_, large) = weights @ products.T / pairs
        within, ends = (small + large) / 2, unit(weights @ space)
        found += [small, large, across, across / max(np.sqrt(abs(small * large)), 1e-3 + abs(across) / 1.5)]
        found += [np.log(max(within - across, 0) + 0.02), ends[0] @ ends[1]]
    logs = Windows.of(vectors).log_likelihoods(weights)
    margins = (logs[0] - logs[1]) * np.where(side, 1, -1)
    sure = weights @ margins / weights.sum(1)
    spread = np.sqrt(np.average(np.square(margins - np.where(side, *sure)), weights=inner))
    before, after = (changes - 2).clip(0), (changes + 1).clip(max=len(side) - 1)
    abrupt = np.median(margins[before] + margins[after])
    found += [np.arcsinh(sure.sum() / (spread + 0.05)), np.arcsinh(abrupt), np.log(spread + 0.05), (margins > 0).mean()]
    means = weights @ rows / weights.sum(1)[:, None]
    found += list(np.log(means[:, [CLARITY, OVERLAP]].ravel() + 0.02))
    scatter = np.average(np.square(colours - np.where(side[:, None], *means[:, COLOUR])), 0, inner)
    for part in np.split(np.c_[np.square(np.subtract(*means[:, COLOUR])), scatter], [10, 20, 28]):
        found += list(np.log(part.mean(0) + 1e-3))
    sizes, turns = (
        np.minimum([side.sum(), (~side).sum()], MOST_CELLS),
        len(changes) * min(1, 2 * MOST_CELLS / len(side)),
    )
    return np.array([*found, *np.log(sizes), np.log(np.clip(turns, 1, MOST_TURNS)), min(len(changes), 3)], np.float32)
