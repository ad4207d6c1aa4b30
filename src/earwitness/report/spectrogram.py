"""A picture of a whole recording, of any length, with time ranges marked under it."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from earwitness.audio.ranges import Ranges
from earwitness.audio.recording import RATE
from earwitness.exhibit.overview import overview_db
from earwitness.exhibit.reading import Reading
from earwitness.report.page import BLUE, GREY, ORANGE, new_plot

RANGE_DB = 70


def spectrogram(reading: Reading, track: int, marks: Mapping[str, Ranges], *, channel: int | None = None) -> Figure:
    """Draw one channel of a track, or the summed power of all, with a named bar for each entry of `marks`."""
    assert reading.reader is not None
    levels, duration_s = overview_db(reading.reader, track, channel), reading.track(track).facts.duration_s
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
