"""Plots of device results. Each draws on axes that it is given."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from earwitness.device.identify.identification import Responses
from earwitness.device.identify.model import DeviceModel
from earwitness.device.scan.changes import CHANGE_FROM, DOUBT_FROM, Scan
from earwitness.report.page import BLUE, GREY, INK, ORANGE

LOWEST_HZ = 100
LONGEST_NAME = 28  # characters


def short(name: str) -> str:
    """Fit a name into a plot, by its end."""
    printable = "".join(letter if letter.isprintable() else "?" for letter in name)
    return printable if len(name) <= LONGEST_NAME else "..." + printable[3 - LONGEST_NAME :]


def draw_responses(axes: Axes, responses: Responses) -> None:
    """Draw a recording's estimated response beside those of the likeliest devices."""
    shown = responses.frequency_hz >= LOWEST_HZ
    hertz, found, doubt = responses.frequency_hz[shown], responses.recording_db[shown], responses.doubt_db[shown]
    axes.fill_between(hertz, found - doubt, found + doubt, color=GREY, alpha=0.2, linewidth=0)
    lines = axes.plot(hertz, found, color=INK, linewidth=1.3)
    for curve, style in zip(responses.devices_db.values(), [(BLUE, "-"), (ORANGE, "--"), (GREY, ":")], strict=False):
        lines += axes.plot(hertz, curve[shown], color=style[0], linestyle=style[1], linewidth=1.2)
    names = ["This recording", *map(short, responses.devices_db)]
    for text in axes.legend(lines, names, ncols=4, fontsize=7, frameon=False, loc="upper center").get_texts():
        text.set_parse_math(False)
    reach = 1.35 * np.percentile(np.abs([found, *(curve[shown] for curve in responses.devices_db.values())]), 98) + 2
    ticks = [tick for tick in (125, 250, 500, 1000, 2000, 4000, 7000) if tick <= hertz[-1]]
    axes.set(
        xscale="log", xlim=(hertz[0], hertz[-1]), ylim=(-reach, reach), xlabel="Frequency (Hz)", ylabel="Gain (dB)"
    )
    axes.set_xticks(ticks, map(str, ticks))
    axes.xaxis.set_minor_formatter(NullFormatter())


def draw_timeline(axes: Axes, scan: Scan) -> None:
    """Draw the strength of a change of microphone, and of talker, along a recording."""
    assert scan.timeline and scan.exhibit
    times_s = np.arange(len(scan.timeline.microphone)) * scan.timeline.step_s
    axes.axhspan(DOUBT_FROM, CHANGE_FROM, color=GREY, alpha=0.15, linewidth=0, label="Inconclusive")
    axes.plot(times_s, scan.timeline.microphone, color=BLUE, linewidth=1.4, label="Signs of a new microphone")
    axes.plot(times_s, scan.timeline.talker, color=GREY, linewidth=1, linestyle="--", label="New talker")
    places = np.array([(place.time_s, place.strength) for place in scan.candidates]).reshape(-1, 2)
    axes.plot(*places.T, "o", color=INK, markersize=4, clip_on=False, label="Place weighed")
    if scan.changes:
        axes.vlines([change.time_s for change in scan.changes], 0, 1, ORANGE, linewidth=1.2, label="Change reported")
    axes.legend(ncols=5, fontsize=7, frameon=False, loc="upper center", borderaxespad=0, columnspacing=1.2)
    axes.set(xlim=(0, scan.exhibit.facts.duration_s), ylim=(0, 1.2), yticks=[0, 0.25, 0.5, 0.75, 1])
    axes.set(xlabel="Time (s)", ylabel="Strength")


def draw_confusions(axes: Axes, model: DeviceModel) -> None:
    """Draw the held-out recordings of each device by the device that they were taken for. Devices go by number."""
    assert model.validation
    counts = np.array(model.validation.confusions)
    axes.imshow(counts / counts.sum(1, keepdims=True).clip(1), "Blues", vmin=0, vmax=1.6, aspect="auto")
    size = min(8, 130 / len(counts))
    for true, named in np.argwhere(counts):
        axes.text(named, true, counts[true, named], ha="center", va="center", fontsize=size)
    places, numbers = range(len(counts)), [str(number + 1) for number in range(len(counts))]
    axes.set_xticks(places, numbers, fontsize=size)
    axes.set_yticks(places, numbers, fontsize=size)
    axes.set(xlabel="Taken for device", ylabel="Made by device")
