"""Where in a recording one frame grid is present."""

import math
from dataclasses import dataclass, field

import numpy as np

from earwitness.base.types import Array
from earwitness.features.presence import runs
from earwitness.trace.coding.transforms import HYBRID, Bank

CELLS = 20  # to a second
SWITCH = 6.0  # the log odds against a grid starting or ending at a given place
HALF_SCORES = (0.2, 0.7)  # limits of the score of a frame that speaks neither for nor against a grid
LOBE = 24  # samples on each side of a grid, within which its score is still raised
FAINT = 0.15  # of a grid's score, which any offset may reach beside it
LEAST_SIGMAS = 8.0  # of a run


@dataclass(frozen=True)
class Grid:
    """Frames of a filter bank that start at `offset` samples, at the encoder's `rate`, in one view of the channels."""

    bank: Bank
    rate: int
    view: int
    offset: float
    window: str

    def shift(self, other: "Grid", period: int | None = None) -> float | None:
        """Return how many samples later the other's frames start, to the nearest period; None for another codec."""
        if (self.bank, self.rate) != (other.bank, other.rate):
            return None
        period = period or self.bank.size
        return (other.offset - self.offset + period / 2) % period - period / 2

    def echo(self, other: "Grid") -> float:
        """Return the share of this grid's score that the other may reach merely through it.

        It is high close by, at this grid's short steps, and wherever some frames of another codec line up with its own.
        """
        if (shift := self.shift(other)) is not None:
            return 1 if abs(shift) <= LOBE or abs(self.shift(other, self.bank.substep) or 0) <= 1 else FAINT
        ticks = self.rate * other.rate  # to a second
        common = math.gcd(self.bank.size * other.rate, other.bank.size * self.rate) / ticks
        shortest = HYBRID.substep / max(self.rate, other.rate)
        step = max(common / 4, shortest)
        one, two = ((each.offset + each.bank.middle) / each.rate for each in (self, other))
        if common < shortest or abs(math.remainder(one - two, step)) > 1.3 / min(self.rate, other.rate):
            return FAINT
        return 2 * FAINT if self.rate == other.rate else 1


@dataclass(eq=False)
class Presence:
    """The sum of a grid's frame scores, and their count, in each cell from cell `first` on."""

    grid: Grid
    first: int
    cells: Array = field(default_factory=lambda: np.zeros((2, 0), np.float32))

    def add(self, times_s: Array, scores: Array, start: int, end: int) -> None:
        """Record the frames of the cells from `start` to `end`, in place of what was known of those."""
        places = ((times_s * CELLS).astype(int) - start).clip(0, end - start - 1)
        new = np.array([np.bincount(places, weights, end - start) for weights in (scores, None)], np.float32)
        self.cells = np.concatenate([self.cells[:, : start - self.first], new], axis=1)

    def total(self, start: int, end: int) -> tuple[float, float]:
        """Return the sum of the scores, and the number of frames, between two cells."""
        score, count = self.cells[:, max(start - self.first, 0) : max(end - self.first, 0)].sum(1)
        return float(score), float(count)

    def mean(self, start: int, end: int) -> float:
        """Return the mean score between two cells, or 0 where nothing was scored."""
        score, count = self.total(start, end)
        return score / max(count, 1)

    def runs(self, since: int = 0) -> list["Run"]:
        """Return the stretches, from cell `since` on, in which the grid is present."""
        skip = max(since - self.first, 0)
        scores, counts = self.cells[:, skip:]
        rough = _present(2 * HALF_SCORES[0] * (scores - HALF_SCORES[0] * counts))
        half = float(np.clip(scores[rough].sum() / max(counts[rough].sum(), 1) / 2, *HALF_SCORES))
        found = []
        for start, end in runs(_present(2 * half * (scores - half * counts))):
            heard = self.first + skip + start + np.flatnonzero(counts[start:end])
            if len(heard) and (run := Run(self, int(heard[0]), int(heard[-1]) + 1)).sigmas >= LEAST_SIGMAS:
                found.append(run)
        return found


@dataclass(frozen=True)
class Run:
    """Cells in which a grid is present."""

    of: Presence
    start: int
    end: int

    @property
    def grid(self) -> Grid:
        """The grid."""
        return self.of.grid

    @property
    def mean(self) -> float:
        """The mean score of a frame."""
        return self.of.mean(self.start, self.end)

    @property
    def sigmas(self) -> float:
        """The score of all frames together, in standard deviations of chance."""
        score, count = self.of.total(self.start, self.end)
        return score / math.sqrt(max(count, 1))

    def shared(self, other: "Run") -> int:
        """Count the cells that lie in both runs."""
        return max(min(self.end, other.end) - max(self.start, other.start), 0)


def _present(odds: Array) -> Array:
    """Mark the likeliest runs, given each cell's log odds. This is Viterbi's algorithm for two states."""
    lead, leads = 0.0, []
    for each in odds.tolist():
        lead = min(max(lead, -SWITCH), SWITCH) + each
        leads.append(lead)
    state, states = lead > 0, []
    for lead in reversed(leads):
        state = lead > (-SWITCH if state else SWITCH)
        states.append(state)
    return np.array(states[::-1], bool)
