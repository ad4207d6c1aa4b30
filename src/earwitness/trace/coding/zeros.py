"""How strongly the coefficients at one frame grid fall to zero.

An encoder sets many coefficients to zero. Transformed again on the same grid, they are still small beside their
quadrature part; on any other grid their phase is random. Scores are in standard deviations of that chance.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from earwitness.base.types import Array
from earwitness.trace.coding.transforms import Bank

COARSE, FINE = 64, 4  # samples between the transforms of a search, and steps to a sample between them
HARMONICS = (0.8, 1.0, 1.0, 0.8)  # weights of the series in phase that stands in for the logarithm in a search
DEPTH = 0.02  # of a coefficient's power: a real part below this counts as zero
CHANCE = -np.log(np.cos(np.linspace(0, np.pi, 1_000, endpoint=False)) ** 2 + DEPTH)
ROUNDING = 4 * 2.0**-30 / 6  # a few times the power that rounding to 16 bits leaves in a coefficient
LEAKAGE = 1e-8  # of a frame's mean power
MOST_SCORE = 4.0  # of one frame, since a click can line up the phases of one
STEADY, LAGS = 0.1, 9  # a frame of a buzz differs by less than this share from one of the next few
BATCH = 128  # frames at a time, so that they stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Stretch:
    """Samples at the rate of a supposed encoder. `first` counts from the recording's start; `bins` hold sound."""

    bank: Bank
    samples: Array
    first: int
    bins: int

    def part(self, start: int, end: int) -> "Stretch":
        """Return the samples between two places of the recording."""
        start = max(start, self.first)
        return Stretch(self.bank, self.samples[start - self.first : max(end - self.first, 0)], start, self.bins)


def search(stretch: Stretch) -> Array:
    """Score every offset of the grid, in steps of 1 / `FINE` sample from the start of the recording."""
    bank, phases = stretch.bank, stretch.bank.size // COARSE
    sums, variance = np.zeros((len(HARMONICS), phases, stretch.bins), np.complex64), 1e-9
    step = BATCH // phases * bank.size
    for start in range(0, len(stretch.samples), step):
        found = bank.coefficients(stretch.samples[start : start + step + bank.span - COARSE], COARSE, stretch.bins)
        found = found[: len(found) // phases * phases].reshape(-1, phases, stretch.bins)
        power, floor = _power(found)
        doubled = found * found * (-1 / (power + floor))  # 1 where the real part is zero
        variance += float(np.square(power / (power + floor)).sum()) / phases
        term = doubled
        for total in sums:
            total += term.sum(0)
            term = term * doubled
    turned = np.sum([total @ turns[: stretch.bins] for total, turns in zip(sums, _turns(bank.size), strict=True)], 0)
    scores: Array = turned.real.ravel() / np.sqrt(variance * np.square(HARMONICS).sum() / 2)
    return np.roll(scores, FINE * (stretch.first - COARSE // 2))


def frame_scores(stretch: Stretch, offset: float, window: str) -> tuple[Array, Array]:
    """Return the middle of each frame of one grid, in samples of the recording, and its score. Silence has none."""
    bank, whole = stretch.bank, round(offset)
    skip = (whole - stretch.first) % bank.size
    turn = np.exp(1j * np.pi * (np.arange(stretch.bins) + 0.5) * (offset - whole) / bank.size).astype(np.complex64)
    sums, weights = [np.zeros(0)], [np.zeros(0)]
    for start in range(skip, len(stretch.samples), BATCH * bank.size):
        samples = stretch.samples[start : start + (BATCH - 1) * bank.size + bank.span]
        found = bank.coefficients(samples, bank.size, stretch.bins, window)
        found = found if offset == whole else found * turn
        power, floor = _power(found)
        weight = power / (power + floor)
        weight[_is_repeat(power)] = 0
        depth = np.log(np.square(found.real) / (power + 1e-30) + DEPTH) + float(CHANCE.mean())
        sums.append(-np.einsum("fk,fk->f", weight, depth))
        weights.append(np.einsum("fk,fk->f", weight, weight))
    total, count = np.concatenate(sums), np.concatenate(weights)
    heard = np.flatnonzero(count >= 4)
    scores = total[heard] / np.sqrt(count[heard]) / CHANCE.std()
    return stretch.first + skip + bank.span // 2 + heard * bank.size, scores.clip(-MOST_SCORE, MOST_SCORE)


def _is_repeat(power: Array) -> Array:
    """Mark the frames that have a near neighbour's spectrum. A generated tone has the same phases again and again."""
    sizes, repeats = np.sqrt(power[:, :: max(power.shape[1] // 64, 1)]), np.zeros(len(power), bool)
    for lag in range(1, LAGS + 1):
        same = np.abs(sizes[lag:] - sizes[:-lag]).sum(1) < STEADY * sizes[lag:].sum(1)
        repeats[lag:] |= same
        repeats[:-lag] |= same
    return repeats


def _power(found: Array) -> tuple[Array, Array]:
    """Return each coefficient's power, and the power below which its phase says nothing."""
    power = np.square(found.real) + np.square(found.imag)
    return power, ROUNDING + LEAKAGE * power.mean(-1, keepdims=True)


@cache
def _turns(size: int) -> list[Array]:
    shifts = np.arange(-COARSE // 2 * FINE, COARSE // 2 * FINE) / FINE
    turn = np.exp(2j * np.pi / size * np.outer(np.arange(size) + 0.5, shifts)).astype(np.complex64)
    return [weight * turn**order for order, weight in enumerate(HARMONICS, 1)]
