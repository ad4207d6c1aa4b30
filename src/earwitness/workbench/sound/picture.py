"""A stretch of a track as columns: the waveform's peaks and the spectrogram's levels. The work is bounded by the
number of columns, whatever the length of the stretch."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earwitness.base.types import Array
from earwitness.workbench.sound.preview import Preview
from earwitness.workbench.sound.spectra import codes, power
from earwitness.workbench.sound.spool import Spool

MOST_COLUMNS = 1_600
LONGEST_PREVIEW_S = 12  # that is decoded whole; a longer one is glimpsed
GLIMPSING_S = 0.025  # for one picture; the page asks again until it is complete


@dataclass(frozen=True, eq=False)
class Picture:
    """Columns of `hop` samples from `start`: `peaks` is (columns, 2) and `levels` (columns, bins).

    It is not `complete` while asking again would add detail to a preview.
    """

    start: int
    hop: int
    peaks: Array
    levels: Array
    complete: bool


def draw(
    spool: Spool, preview: Preview | None, start: int, end: int, columns: int, channels: slice, *, wide: bool
) -> Picture:
    """Draw about so many columns, on a grid that stays put when the view moves. Channels give their extremes."""
    wanted = max((end - start) / min(max(columns, 1), MOST_COLUMNS), 1)
    unit = next(each for each in (spool.step, spool.frame, 1) if wanted >= each)
    hop = round(wanted / unit) * unit
    places = np.arange(start // hop * hop, max(end, start + 1), hop)
    peaks = np.zeros((len(places), 2, len(range(spool.channels)[channels])), np.float32)
    levels, complete = np.zeros((len(places), spool.frame // 2 + 1), np.uint8), True
    with spool.turn:
        read = int(np.sum(places < spool.length if spool.finished else places + hop <= spool.length))
        if read:
            peaks[:read], levels[:read] = _from_spool(spool, places[:read], hop, channels, wide)
        if preview and preview.usable and not spool.finished and read < len(places):
            peaks[read:], levels[read:], complete = _previewed(spool, preview, places[read:], hop, channels, wide)
    return Picture(int(places[0]), hop, np.stack([peaks[:, 0].min(1), peaks[:, 1].max(1)], 1), levels, complete)


def _from_spool(spool: Spool, places: Array, hop: int, channels: slice, wide: bool) -> tuple[Array, Array]:
    if hop < spool.frame:
        peaks = _peaks(spool.samples(int(places[0]), len(places) * hop)[:, channels], hop)
    else:
        own = spool.peaks[places[0] // spool.frame : (places[-1] + hop) // spool.frame, :, channels]
        edges = (places - places[0]) // spool.frame
        peaks = np.stack([np.minimum.reduceat(own[:, 0], edges), np.maximum.reduceat(own[:, 1], edges)], 1)
    if hop >= spool.step:
        steps = np.minimum((places // spool.step)[:, None] + np.arange(hop // spool.step), len(spool.levels) - 1)
        return peaks, spool.levels[:, channels][steps].max((1, 2))
    middles = [places + hop * quarter // 4 for quarter in ((2,) if hop < 2 * spool.frame else (1, 3))]
    powers = [power(spool.frames(each - spool.frame // 2, channels), wide=wide) for each in middles]
    return peaks, codes(np.mean(powers, 0).max(1))


def _previewed(
    spool: Spool, preview: Preview, places: Array, hop: int, channels: slice, wide: bool
) -> tuple[Array, Array, bool]:
    count, margin = len(places) * hop, spool.frame // 2
    if count > LONGEST_PREVIEW_S * spool.rate:
        peaks, levels, complete = preview.glimpses(places, GLIMPSING_S)
        return peaks[..., channels], levels[:, channels].max(1), complete
    samples = preview.samples(int(places[0]) - margin, count + 2 * margin)[:, channels]
    frames = sliding_window_view(samples, spool.frame, 0)[hop // 2 : count : hop]
    return _peaks(samples[margin:-margin], hop), codes(power(frames, wide=wide).max(1)), True


def _peaks(samples: Array, hop: int) -> Array:
    columns = np.ascontiguousarray(samples.T).reshape(samples.shape[1], -1, hop)
    return np.stack([columns.min(2).T, columns.max(2).T], 1)
