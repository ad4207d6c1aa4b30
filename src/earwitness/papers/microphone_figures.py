"""Figures 2 and 3 of Cuccovillo et al."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from earwitness.audio.recording import RATE
from earwitness.base.files import atomic
from earwitness.base.types import Array
from earwitness.enhance.spectrogram import SEGMENT_SAMPLES
from earwitness.report.page import DOTS_PER_INCH

TOP_KHZ = RATE / 2000


def draw_speech_spectra(spectra: Array, path: Path) -> None:
    """Draw the average speech spectra, (mixtures, bins), from the dullest to the brightest."""
    figure = Figure((8, 3.5), DOTS_PER_INCH, layout="constrained")
    axes = figure.subplots()
    ordered = spectra[np.argsort(spectra @ np.arange(spectra.shape[1]))]
    image = axes.imshow(ordered.T, "magma", aspect="auto", origin="lower", extent=(0, len(spectra), 0, TOP_KHZ))
    axes.set(xlabel="Mixture, in order of tilt", ylabel="kHz", title="Average speech spectrum matrix")
    figure.colorbar(image, label="dB")
    with atomic(path) as temporary:
        figure.savefig(temporary)


def draw_denoised(images: Mapping[str, Array], path: Path) -> None:
    """Draw one segment's eight spectrograms, all on the scale of the first."""
    figure = Figure((12, 6), DOTS_PER_INCH, layout="constrained")
    grid = figure.subplots(2, 4, sharex=True, sharey=True)
    low, high = np.percentile(next(iter(images.values())), [0.5, 99.9])
    extent = (0, SEGMENT_SAMPLES / RATE, 0, TOP_KHZ)
    for axes, (name, levels) in zip(grid.flat, images.items(), strict=True):
        image = axes.imshow(levels.T, "magma", aspect="auto", origin="lower", extent=extent, vmin=low, vmax=high)
        axes.set(title="white noise at 25 dB" if name == "none" else name, xlabel="Time (s)", ylabel="kHz")
        axes.label_outer()
    figure.colorbar(image, ax=grid, label="dB")
    with atomic(path) as temporary:
        figure.savefig(temporary)
