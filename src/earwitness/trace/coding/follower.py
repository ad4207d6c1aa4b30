"""Find frame grids, and follow them through a recording, block by block.

Trying every offset is costly, so it is done on a few short stretches, and wherever a known grid starts or ends. A grid
that has been found is then scored in every frame.
"""

from collections.abc import Iterator

import numpy as np

from earwitness.audio.recording import resample
from earwitness.base.jobs import checkpoint
from earwitness.base.types import Array
from earwitness.trace.coding.presence import CELLS, LEAST_SIGMAS, LOBE, Grid, Presence, Run
from earwitness.trace.coding.transforms import HYBRID, MDCT, Bank
from earwitness.trace.coding.zeros import FINE, Stretch, frame_scores, search

RATES = (44_100, 48_000, 16_000, 32_000, 22_050, 24_000, 8_000, 11_025, 12_000)  # that an encoder may have worked at
LEAD_S = 4  # of the block before, which is looked at again
SEARCH_FRAMES = 48
FIRST_SEARCHES, LATER_SEARCHES = 4, 2  # in a block, at the file's own rate
PEAKS, LEAST_PEAK = 3, 3.6  # offsets that one search may propose, and their least score
STRONG = 3.0  # the mean score of a frame, which no echo reaches
SIBLINGS = (96, 224)  # samples: offsets that share MP3's subbands with a grid, but none of its frames
SHORTEST_GAP, MOST_SEARCHES = 4, 60  # cells, and searches of gaps in a block
HIGHEST_HZ = 16_000  # few encoders keep more

Family = tuple[Bank, int, int]  # bank, rate and view


class Follower:
    """Takes a recording's blocks in order. Each starts on a whole second."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.found: list[Presence] = []
        self._active: list[Presence] = []
        self._views: list[Array] = []
        self._start_s = self._end = self._blocks = 0
        self._band_hz = 0.0

    def add(self, views: list[Array], start_s: int, band_hz: float) -> None:
        """Examine a block, given as one or two mono views whose sound ends at `band_hz`."""
        lead_s = LEAD_S * bool(self._views)
        if lead_s:
            views = [np.r_[old[-lead_s * self.rate :], new] for old, new in zip(self._views, views, strict=True)]
        self._views, self._start_s, self._band_hz = views, start_s - lead_s, band_hz
        self._end = self._start_s * CELLS + -(-len(views[0]) * CELLS // self.rate)
        for presence in self._active:
            self._score(presence)
        for family, start in self._plan():
            self._search(family, start, self._end)
        self._search_gaps()
        self._active = [each for each in self._active if each.runs(self._end - 20 * CELLS)]
        self._blocks += 1

    def _plan(self) -> Iterator[tuple[Family, int]]:
        """Search the file's own rate in every block; the others all in the first, and then in turn."""
        own = [self.rate] if self.rate in RATES else []
        others = [rate for rate in RATES if rate not in own and rate > 1.7 * min(self._band_hz, HIGHEST_HZ)]
        turn = self._blocks % max(len(others), 1)
        places = self._loudest(LATER_SEARCHES if self._blocks else FIRST_SEARCHES)
        for index, start in enumerate(places):
            yield from (((bank, rate, index % len(self._views)), start) for rate in own for bank in (HYBRID, MDCT))
        for rate in others[turn : turn + 1] if self._blocks else others:
            yield from (((bank, rate, 0), places[len(places) // 2]) for bank in (HYBRID, MDCT))

    def _loudest(self, parts: int) -> list[int]:
        """Return the cell at which the loudest second of each part of the block starts. Pauses show a grid least."""
        size = self.rate // CELLS
        cells = self._views[0][: len(self._views[0]) // size * size].reshape(-1, size)
        levels = np.log(np.r_[np.einsum("ij,ij->i", cells, cells), np.zeros(CELLS)] + 1e-12)
        seconds = np.convolve(levels, np.ones(CELLS), "valid")
        split = np.array_split(np.arange(len(seconds)), min(parts, 1 + len(seconds) // CELLS))
        return [self._start_s * CELLS + int(each[seconds[each].argmax()]) for each in split]

    def _search_gaps(self) -> None:
        """Search just after each run and just before it, until no more grids turn up."""
        first, tried = self._start_s * CELLS, set[tuple[Family, int, int]]()
        while len(tried) < MOST_SEARCHES:
            present = [run for each in self._active for run in each.runs(first)]
            if not (
                gap := next((each for run in present for each in self._gaps(run, present) if each not in tried), None)
            ):
                return
            tried.add(gap)
            self._search(*gap)

    def _gaps(self, run: Run, present: list[Run]) -> Iterator[tuple[Family, int, int]]:
        grid = run.grid
        reach = -(-SEARCH_FRAMES * grid.bank.size * CELLS // grid.rate)
        after = min(
            [each.start for each in present if each.start >= run.end - SHORTEST_GAP and each != run], default=self._end
        )
        before = max(
            [each.end for each in present if each.end <= run.start + SHORTEST_GAP and each != run],
            default=self._start_s * CELLS,
        )
        spans = [(run.end, after), (max(before, run.start - reach), run.start), (run.end + 3 * reach, after)]
        for start, end in spans:
            if end - start >= SHORTEST_GAP:
                yield from (((bank, grid.rate, grid.view), start, min(end, start + reach)) for bank in (MDCT, HYBRID))

    def _search(self, family: Family, start: int, end: int) -> None:
        checkpoint()
        bank, rate, view = family
        around = self._stretch(
            family, start - LEAD_S * CELLS, start + LEAD_S * CELLS + SEARCH_FRAMES * bank.size * CELLS // rate
        )
        first = start * rate // CELLS
        searched = around.part(first, min(first + SEARCH_FRAMES * bank.size + bank.span, end * rate // CELLS))
        scores = search(searched)
        if rate == self.rate:
            scores[np.arange(len(scores)) % FINE > 0] = 0
        for _ in range(PEAKS):
            if scores[peak := int(scores.argmax())] < LEAST_PEAK:
                return
            scores[np.arange(peak - LOBE * FINE, peak + LOBE * FINE) % len(scores)] = 0
            grid = Grid(bank, rate, view, peak / FINE, "")
            if not self._is_known(grid, start) and (window := _confirmed(grid.offset, searched, around)):
                presence = Presence(Grid(bank, rate, view, grid.offset, window), self._start_s * CELLS)
                self._score(presence)
                self._active.append(presence)
                self.found.append(presence)

    def _is_known(self, grid: Grid, cell: int) -> bool:
        """Tell whether a grid is followed already, or is the echo of one that is strong at this place."""
        return any(
            ((shift := each.grid.shift(grid)) is not None and abs(shift) <= 1)
            or (each.grid.echo(grid) * each.mean(cell, cell + CELLS // 2) > STRONG)
            for each in self._active
        )

    def _score(self, presence: Presence) -> None:
        grid = presence.grid
        stretch = self._stretch((grid.bank, grid.rate, grid.view), 0, self._end)
        places, scores = frame_scores(stretch, grid.offset, grid.window)
        presence.add(places / grid.rate, scores, self._start_s * CELLS, self._end)

    def _stretch(self, family: Family, start: int, end: int) -> Stretch:
        """Return the whole seconds of the block that hold some cells, at an encoder's rate."""
        bank, rate, view = family
        start_s = max(start // CELLS, self._start_s)
        samples = self._views[view][
            (start_s - self._start_s) * self.rate : (end // CELLS + 1 - self._start_s) * self.rate
        ]
        bins = int(bank.size * min(2 * min(self._band_hz, HIGHEST_HZ) / rate, 1))
        return Stretch(bank, resample(samples, self.rate, rate), start_s * rate, max(bins, 32))


def _confirmed(offset: float, searched: Stretch, around: Stretch) -> str | None:
    """Return the window that fits a proposed offset best, if it scores far above chance and above its siblings."""
    for stretch in (searched, around):
        scores = {window: frame_scores(stretch, offset, window)[1] for window in stretch.bank.windows}
        window = max(scores, key=lambda each: scores[each].sum())
        least = LEAST_SIGMAS * np.sqrt(max(len(scores[window]), 1))
        if (total := scores[window].sum()) >= least:
            siblings = [frame_scores(stretch, offset + shift, window)[1].sum() for shift in SIBLINGS]
            if total - np.mean(siblings) >= max(least, total / 2):
                return window
    return None
