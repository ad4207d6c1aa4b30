"""Find where in a record of the grid a stretch of hum was recorded, and whether any other place would do as well.

The track of frequency proposes places. Each is then judged by the hum's phase, which is far more exact, allowing for
the noise of the measurement, small errors in the reference, and a recorder whose clock runs fast or slow.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.linalg import solve_triangular

from earwitness.base.jobs import checkpoint
from earwitness.base.types import Array
from earwitness.features.spectrum import frames
from earwitness.trace.mains.hum import FRAMES, LOW, SPAN, STEP, Hum
from earwitness.trace.mains.phase import block_phases
from earwitness.trace.mains.reference import Reference

SHORTEST_S, LONGEST_S = 45, 600  # of a piece that is dated
MOST_PIECES = 8
BLOCK_S, STEP_S = 5, STEP // FRAMES
PROPOSALS, APART_S = 100, 20  # places that are judged, and the least time between two
SHIFTS_S = np.arange(-4, 4.01, 0.25)  # from a proposed place
OVERHANG_S = 10  # by which a piece may reach beyond an end of the reference
CLOCK = 100e-6  # the standard deviation of a recorder's rate
REFERENCE_HZ = 0.0005  # the standard deviation of a block's frequency, from the room and a table of a row a second
MOST_TERM = 16.0  # of one block in the misfit: a knock on the microphone spoils no more than that
MOST_MISFIT = 3.0  # for each block; 1 is what noise alone gives
LEAST_RATIO, LEAST_MARGIN = 2.5, 40.0  # by which the next best place must fit worse: in ratio, and in total
DECOYS_BELOW_S = 2 * 86_400  # a shorter reference also competes with itself, mirrored in time and in frequency


@dataclass(frozen=True)
class Fit:
    """The best place for the piece from `start_s` to `end_s`: by it, the file starts `offset_s` into the reference.

    `misfit` and that of the `rival`, the next best place, are mean squares of errors in units of their noise.
    """

    start_s: float
    end_s: float
    offset_s: float
    misfit: float
    rival: float

    @property
    def is_unique(self) -> bool:
        """Whether the place fits, and no other comes near."""
        margin = (self.rival - self.misfit) * (self.end_s - self.start_s) / BLOCK_S
        return self.misfit <= MOST_MISFIT and self.rival >= LEAST_RATIO * max(self.misfit, 1) and margin >= LEAST_MARGIN


def fits(hum: Hum, reference: Reference, breaks_s: Sequence[float] = ()) -> Iterator[Fit]:
    """Yield, in order, the best place for each piece of the hum.

    A piece that fails is tried in halves, which get past a cut that went unseen, or a gap in the reference.
    """
    for start_s, end_s in _pieces(hum, breaks_s):
        whole = _best_fit(hum, reference, start_s, end_s)
        if whole.is_unique or end_s - start_s < 4 * SHORTEST_S:
            yield whole
        else:
            yield from (_best_fit(hum, reference, *half) for half in pairwise(np.linspace(start_s, end_s, 3).tolist()))


def _pieces(hum: Hum, breaks_s: Sequence[float]) -> list[tuple[float, float]]:
    """Cut the hum at the breaks, where it is lost for long, and where it is long. Keep the longest pieces."""
    heard, half_s = hum.times_s[hum.heard], SPAN / FRAMES / 2
    pieces: list[tuple[float, float]] = []
    for run in filter(len, np.split(heard, 1 + np.flatnonzero(np.diff(heard) > SHORTEST_S))):
        first, last = run[0] - half_s, run[-1] + half_s
        for start, end in pairwise([first - 1, *(each for each in sorted(breaks_s) if first < each < last), last + 1]):
            if (length_s := end - start - 2) >= SHORTEST_S:
                pieces += pairwise(np.linspace(start + 1, end - 1, 2 + int(length_s / LONGEST_S)).tolist())
    pieces.sort(key=lambda each: each[0] - each[1])
    long = sorted(each for each in pieces if each[1] - each[0] >= LONGEST_S / 2)
    if len(long) > MOST_PIECES:  # spread over the recording
        return [long[index] for index in np.linspace(0, len(long) - 1, MOST_PIECES).astype(int)]
    return sorted(pieces[:MOST_PIECES])


def _best_fit(hum: Hum, reference: Reference, start_s: float, end_s: float) -> Fit:
    """Try all harmonics, and then only the low even ones, which a motor or a tone seldom imitates."""
    fit = _fit(hum, reference, start_s, end_s)
    core = (hum.harmonics % 2 == 0) & (hum.harmonics <= LOW)
    if fit.is_unique or core.all() or not core.any():
        return fit
    again = _fit(hum.only(core), reference, start_s, end_s)
    return again if again.is_unique else fit


def _fit(hum: Hum, reference: Reference, start_s: float, end_s: float) -> Fit:
    start = max(round(start_s * FRAMES), 0)
    phase, variance = block_phases(hum, start, round(end_s * FRAMES), BLOCK_S * FRAMES)
    whitening = _whitening(variance, hum.nominal_hz, reference.step_s)
    moments_s = (start - 0.5) / FRAMES + 0.5 + np.arange(len(phase) * BLOCK_S)  # five to a block
    inside = (hum.times_s >= start_s + 2) & (hum.times_s <= end_s - 2)
    record = reference.deviation_hz
    judged = []
    for each in [record, *([record[::-1], -record, -record[::-1]] if len(record) < DECOYS_BELOW_S else [])]:
        offsets_s = _proposals(each, hum.deviation_hz[inside], hum.nominal_hz) - hum.times_s[inside][0]
        errors = np.diff(phase) - np.diff(_phases(each, offsets_s, moments_s))
        # Where the reference has a gap, a block says nothing, and counts as one that fits badly.
        terms = np.square(np.nan_to_num(errors) @ whitening.T).clip(max=MOST_TERM) + 2 * MOST_MISFIT * np.isnan(errors)
        misfits = terms.mean(2)
        judged.append((offsets_s + SHIFTS_S[misfits.argmin(1)], misfits.min(1)))
    offsets_s, misfits = judged[0]
    if not len(misfits):
        return Fit(start_s, end_s, 0, np.inf, np.inf)
    best = misfits.argmin()
    rivals = np.concatenate(
        [misfits[np.abs(offsets_s - offsets_s[best]) >= APART_S], *(each[1] for each in judged[1:])]
    )
    return Fit(start_s, end_s, float(offsets_s[best]), float(misfits[best]), float(rivals.min(initial=MOST_TERM)))


def _whitening(variance: Array, nominal_hz: int, step_s: float) -> Array:
    """Return the matrix that makes the errors in the turn of phase from block to block independent, of size 1."""
    radians = 2 * np.pi * BLOCK_S
    both = variance[1:] + variance[:-1]
    covariance = (
        np.diag(1.2 * both + (radians * REFERENCE_HZ * step_s**0.75) ** 2) + (radians * CLOCK * nominal_hz) ** 2
    )
    covariance -= np.diag(variance[1:-1], 1) + np.diag(variance[1:-1], -1)
    matrix: Array = solve_triangular(np.linalg.cholesky(covariance), np.eye(len(both)), lower=True)
    return matrix


def _phases(record: Array, offsets_s: Array, moments_s: Array) -> Array:
    """Return the record's mean phase in each block, (offsets, shifts, blocks). It is NaN where the record has a gap."""
    places = moments_s[0] + offsets_s[:, None] + SHIFTS_S
    firsts = np.floor(places[:, :1]).astype(int)
    seconds = firsts + np.arange(len(moments_s) + 2 * int(SHIFTS_S[-1]) + 2)
    hertz = np.where((seconds >= 0) & (seconds < len(record)), record[seconds.clip(0, len(record) - 1)], np.nan)
    turned = 2 * np.pi * (np.nancumsum(hertz, axis=1, dtype=float) - hertz)  # at the start of each second
    means = sliding_window_view(turned, BLOCK_S, axis=1).mean(2)
    whole, part = np.divmod((places - firsts)[..., None] + np.arange(0, len(moments_s), BLOCK_S), 1)
    rows, columns = np.arange(len(places))[:, None, None], whole.astype(int)
    phases: Array = means[rows, columns] * (1 - part) + means[rows, columns + 1] * part
    return phases


def _proposals(record: Array, track_hz: Array, nominal_hz: int) -> Array:
    """Return the seconds of the record at which the track's first estimate may lie, by least squares."""
    count, size, apart = len(track_hz), 1 << 17, APART_S // STEP_S
    centred = track_hz - track_hz.mean()
    kernel, hop = fft.rfft(centred.astype(np.float32), size).conj(), (size - count) // apart * apart
    places, costs = [np.zeros(0, int)], [np.zeros(0)]
    for first in range(-OVERHANG_S // STEP_S, (len(record) + OVERHANG_S) // STEP_S - count + 1, hop):
        checkpoint()
        start, end = STEP_S * first, min(STEP_S * (first + size), len(record) + OVERHANG_S)
        part = np.pad(record[max(start, 0) : end], (max(-start, 0), max(end - len(record), 0)), "edge")
        part = np.nan_to_num(part[0:-1:2] + part[1::2], copy=False) / 2
        sums, squares = (np.r_[0, each.cumsum(dtype=float)] for each in (part, np.square(part)))
        sums, squares = (sums[count:] - sums[:-count])[:hop], (squares[count:] - squares[:-count])[:hop]
        cost = squares - np.square(sums) / count - 2 * fft.irfft(fft.rfft(part, size) * kernel)[: len(sums)]
        cost += count * np.square((np.abs(sums / count - track_hz.mean()) - 2 * CLOCK * nominal_hz).clip(0))
        groups = frames(np.r_[cost, np.full(-len(cost) % apart, np.inf)], apart, apart)
        best = groups.argmin(1) + apart * np.arange(len(groups))
        best = best[np.argpartition(cost[best], min(PROPOSALS, len(best) - 1))[:PROPOSALS]]
        places.append(first + best)
        costs.append(cost[best])
    seconds: Array = STEP_S * np.concatenate(places)[np.argsort(np.concatenate(costs), kind="stable")[:PROPOSALS]] + 1
    return seconds
