"""What the frame grids in a recording say: earlier coding, and cuts where one grid gives way to another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from earwitness.audio.stream import Facts
from earwitness.trace.coding.presence import CELLS, Grid, Presence, Run
from earwitness.trace.coding.transforms import HYBRID, MDCT
from earwitness.trace.findings import Finding, finding
from earwitness.trace.signs import Sign

OWN = {HYBRID: ("mp3", "mp2"), MDCT: ("aac", "vorbis", "wma")}  # FFmpeg's names of the codecs that leave each grid
SIDE = 5 * CELLS  # on each side of a jump, in which the other side's grid must be absent
NEAR = CELLS  # by which the two sides' runs may overlap, and by which those of two codecs may lie apart
ABSENT = 0.35  # of a grid's mean score on its own side
LEAST_SIGMAS = 5.0  # between a grid's score on its own side and on the other
MOST_BEFORE = 12  # runs that are tried as the one before a jump


def grid_findings(found: Sequence[Presence], facts: Facts) -> list[Finding]:
    """Report each earlier codec once, and each jump of its grid, the clearest first."""
    runs = [run for each in found for run in each.runs()]
    runs = [run for run, others in zip(runs, _overlapping(runs), strict=True) if not _is_echo(run, others)]
    handovers = [*_handovers(runs)]
    moving = [after.grid.rate for before, after in handovers if _is_block_switch(before.grid, after.grid)]
    jumps = [pair for pair in handovers if not _is_block_switch(pair[0].grid, pair[1].grid)]
    # The file's own grid is the strongest of its codec. It moves only where the file is damaged or joined.
    cut = set() if facts.damage else {run.of for pair in jumps for run in pair}
    own = [run for run in runs if run.of not in cut and _may_be_own(run.grid, facts)]
    if facts.codec.startswith(("mp3", "aac")):
        layers = zip(own, _overlapping(own), strict=True)
        own = [
            run for run, others in layers if not _is_covered(run, [each for each in others if each.sigmas > run.sigmas])
        ]
    followed = {run.of for run in own}
    earlier: dict[tuple[str, int], list[Run]] = defaultdict(list)
    for run in runs:
        if run.of not in followed:
            earlier[_codec(run.grid, moving), run.grid.rate].append(run)
    codings = [_coding(*key, each, facts) for key, each in earlier.items()]
    return [*codings, *(_cut(*pair, moving) for pair in sorted(jumps, key=_vagueness))]


def _vagueness(jump: tuple[Run, Run]) -> float:
    before, after = jump
    return max(after.start - before.end, 0) / NEAR - before.mean - after.mean


def _codec(grid: Grid, moving: list[int]) -> str:
    return "MP3" if grid.bank is HYBRID else "Vorbis or WMA" if moving.count(grid.rate) > 1 else "AAC"


def _is_block_switch(one: Grid, other: Grid) -> bool:
    """Vorbis and WMA have frames like those of AAC, but move their own grid by whole short blocks."""
    shift = one.shift(other, MDCT.substep)
    return one.bank is MDCT and shift is not None and abs(shift) < 0.6


def _may_be_own(grid: Grid, facts: Facts) -> bool:
    """HE-AAC works at half the rate that it decodes to."""
    return facts.codec.startswith(OWN[grid.bank]) and facts.sample_rate in (grid.rate, 2 * grid.rate)


def _overlapping(runs: list[Run]) -> Iterator[list[Run]]:
    starts, ends = np.array([(run.start, run.end) for run in runs]).reshape(-1, 2).T
    for run in runs:
        yield [runs[index] for index in np.flatnonzero((starts < run.end) & (ends > run.start))]


def _is_covered(run: Run, others: list[Run]) -> bool:
    return 2 * sum(run.shared(other) for other in others) > run.end - run.start


def _is_echo(run: Run, others: list[Run]) -> bool:
    def causes(other: Run) -> bool:
        shared = max(run.start, other.start), min(run.end, other.end)
        return run.of.mean(*shared) < other.of.mean(*shared) * other.grid.echo(run.grid)

    return _is_covered(run, [*filter(causes, others)])


def _handovers(runs: list[Run]) -> Iterator[tuple[Run, Run]]:
    """Pair each run with the one that it takes over from, if that has another grid."""
    runs = sorted(runs, key=lambda run: run.end)
    ends = np.array([run.end for run in runs])
    for after in runs:
        last = int(np.searchsorted(ends, min(after.start + NEAR, after.end), "right"))
        for before in reversed([run for run in runs[max(last - MOST_BEFORE, 0) : last] if run.start < after.start]):
            shift = before.grid.shift(after.grid)
            if shift is not None and abs(shift) <= 1:
                break
            if (shift is not None or after.start - before.end <= NEAR) and _exclude_each_other(before, after):
                yield before, after
                break


def _exclude_each_other(before: Run, after: Run) -> bool:
    """Tell a jump from two codings, one over the other, which show best in different places."""
    end, start = sorted((before.end, after.start))
    left, right = (max(before.start, end - SIDE), end), (start, min(after.end, start + SIDE))
    for presence, own, other in ((before.of, left, right), (after.of, right, left)):
        mean, elsewhere = presence.mean(*own), presence.mean(*other)
        error = (1 / max(presence.total(*own)[1], 1) + 1 / (presence.total(*other)[1] or np.inf)) ** 0.5
        if elsewhere > ABSENT * mean or mean - elsewhere < LEAST_SIGMAS * error:
            return False
    return True


def _cut(before: Run, after: Run, moving: list[int]) -> Finding:
    one, other = (f"{_codec(run.grid, moving)} at {run.grid.rate} Hz" for run in (before, after))
    if (shift := before.grid.shift(after.grid)) is None:
        change = f"the frames of {one} give way to those of {other}"
    else:
        change = f"the frame grid of {one} jumps by {shift:+.0f} of {before.grid.bank.size} samples"
    strength = f"{before.sigmas:.0f} standard deviations above chance before, and {after.sigmas:.0f} after"
    return finding(Sign.GRID_JUMP, f"{change} ({strength})", *sorted((before.end / CELLS, after.start / CELLS)))


def _coding(codec: str, rate: int, runs: list[Run], facts: Facts) -> Finding:
    sigmas = sum(run.sigmas**2 for run in runs) ** 0.5
    resampled = f", and then resampled to {facts.sample_rate} Hz" if rate != facts.sample_rate else ""
    detail = (
        f"coded earlier as {codec} at {rate} Hz{resampled}: on that codec's frame grid, the fall of coefficients to "
        f"zero is {sigmas:.0f} standard deviations above chance"
    )
    end_s = min(max(run.end for run in runs) / CELLS, facts.duration_s)
    return finding(Sign.FRAME_GRID, detail, min(run.start for run in runs) / CELLS, end_s)
