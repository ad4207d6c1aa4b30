"""A picture of a whole recording, of any length, with time ranges marked under it."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from earwitness.audio.ranges import Ranges
from earwitness.audio.recording import RATE, Source, decibels
from earwitness.audio.stream import Audio
from earwitness.features.spectrum import FRAME_RATE, speech_spectra
from earwitness.report.page import BLUE, GREY, ORANGE, new_plot

COLUMNS = 1_000
RANGE_DB = 70


def spectrogram(
    source: Source, duration_s: float, marks: Mapping[str, Ranges] | None = None, *, channel: int | None = None
) -> Figure:
    """Draw one channel, or the summed power of all, with a named bar for each entry of `marks`."""
    step = max(1, round(duration_s * FRAME_RATE / COLUMNS))
    columns, rest = [], np.zeros((0, 257), np.float32)
    for block in Audio(source, channel=channel).blocks():
        power = np.concatenate([rest, np.sum([speech_spectra(signal) for signal in block.samples.T], 0)])
        whole = len(power) // step * step
        columns.append(power[:whole].reshape(-1, step, 257).mean(1))
        rest = power[whole:]
    levels = decibels(np.concatenate(columns).T)
    marks = marks or {}
    figure, axes = new_plot(7.2, 1.65 + 0.15 * len(marks))
    top_khz, loudest = RATE / 2000, np.percentile(levels, 99.9)
    extent = (0, duration_s, 0, top_khz)
    axes.imshow(levels, "Greys", aspect="auto", origin="lower", extent=extent, vmin=loudest - RANGE_DB, vmax=loudest)
    for row, (name, ranges) in enumerate(marks.items(), 1):
        colour = (BLUE, ORANGE, GREY)[(row - 1) % 3]
        axes.broken_barh([(start, end - start) for start, end in ranges], (-1.1 * row, 0.8), color=colour, linewidth=0)
        axes.text(-0.006 * duration_s, 0.4 - 1.1 * row, name, ha="right", va="center", fontsize=7, parse_math=False)
    axes.set(xlim=(0, duration_s), ylim=(-1.1 * len(marks) - 0.2 * bool(marks), top_khz), yticks=range(0, 9, 2))
    axes.set(xlabel="Time (s)", ylabel="kHz")
    return figure
