"""The timeline of one recording's findings, and the track of its hum."""

import numpy as np
from matplotlib.figure import Figure

from earwitness.report.page import BLUE, GREY, INK, ORANGE, new_plot
from earwitness.trace.findings import EDITS, HumTrack, Trace
from earwitness.trace.signs import Kind

LANES = {
    Kind.ORIGIN: "Damage",
    Kind.TIME: "Dated",
    Kind.HUM: "Hum",
    Kind.CODING: "Coding",
    Kind.MICROPHONE: "Device",
    Kind.COPY: "Copy",
    Kind.CUT: "Cut",
}
LEVEL_RANGE_DB = 60


def timeline_plot(one: Trace) -> Figure:
    """Draw a lane for each kind of finding, under the level of the sound."""
    assert one.facts
    figure, axes = new_plot(7.2, 2.3)
    duration_s, top = max(one.facts.duration_s, 0.01), len(LANES)
    if one.levels_db is not None and len(one.levels_db):
        heights = (1 + (one.levels_db - one.levels_db.max()) / LEVEL_RANGE_DB).clip(0)
        axes.fill_between(
            np.linspace(0, duration_s, len(heights)), top - 0.3, top - 0.3 + 2 * heights, color=GREY, lw=0
        )
    for each in one.findings:
        if each.kind not in LANES or each.start_s is None or each.end_s is None:
            continue
        lane, colour = list(LANES).index(each.kind), ORANGE if each.kind in EDITS else BLUE
        starts = [each.start_s] if each.other_s is None else [each.start_s, each.other_s]
        axes.broken_barh(
            [(start, each.end_s - each.start_s) for start in starts], (lane - 0.3, 0.6), color=colour, lw=1.5
        )
        axes.plot(starts, [lane] * len(starts), ":", color=colour, lw=0.8)
    axes.set_yticks([*range(top), top + 0.6], [*LANES.values(), "Level"])
    axes.set(xlim=(0, duration_s), ylim=(-0.6, top + 1.8), xlabel="Time (s)", axisbelow=True)
    axes.grid(axis="y", color="#eee")
    return figure


def hum_plot(hum: HumTrack) -> Figure:
    """Draw the grid's frequency in the recording, and in the reference where that fits."""
    figure, axes = new_plot(7.2, 1.9)
    axes.plot(hum.times_s, 1000 * (hum.hertz - hum.nominal_hz), color=BLUE, lw=1.2, label="Recording")
    if hum.reference_hz is not None:
        axes.plot(hum.times_s, 1000 * (hum.reference_hz - hum.nominal_hz), "--", color=INK, lw=0.8, label="Reference")
        axes.legend(fontsize=7.5, frameon=False)
    axes.set(xlabel="Time (s)", ylabel=f"mHz from {hum.nominal_hz} Hz")
    return figure
