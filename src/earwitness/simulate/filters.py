"""Filters for a mono 16 kHz signal: bands, sample rates and colours."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import numpy as np
from scipy import fft

from earwitness.audio.recording import RATE, resample
from earwitness.base.types import Array

TELEPHONE_BAND_HZ = (300.0, 3400.0)


RINGING = 4_096  # samples, after which a filter has died away


def band_limit(signal: Array, low_hz: float, high_hz: float, *, order: int = 4) -> Array:
    """Pass a signal through a Butterworth band-pass; a `low_hz` of 0 makes it a low-pass.

    The filter is applied as its frequency response, since importing scipy.signal would double the time of a search.
    """
    size = fft.next_fast_len(len(signal) + RINGING, real=True)
    result: Array = fft.irfft(fft.rfft(signal, size) * _butterworth(low_hz, high_hz, order, size), size)[: len(signal)]
    return result.astype(np.float32, copy=False)


@lru_cache(maxsize=4)
def _butterworth(low_hz: float, high_hz: float, order: int, size: int) -> Array:
    """Return the analogue prototype's response at the frequencies that the bilinear transform gives the bins."""
    low, high = np.tan(np.pi / RATE * np.array([low_hz, high_hz]))
    warped = np.tan(np.pi * np.fft.rfftfreq(size).clip(1e-7, 0.5 - 1e-7))
    prototype = (1j * (warped - low * high / warped) / (high - low)).astype(np.complex64)
    response: Array = np.ones_like(prototype)
    for pole in np.exp(0.5j * np.pi * (1 + np.arange(1, 2 * order, 2) / order)).astype(np.complex64):
        response /= prototype - pole
    return response


def resampled_through(signal: Array, sample_rate: float) -> Array:
    """Lose what a lower sample rate cannot hold."""
    returned = resample(resample(signal, RATE, sample_rate), sample_rate, RATE)[: len(signal)]
    return np.pad(returned, (0, len(signal) - len(returned)))


def coloured(signal: Array, power: Array) -> Array:
    """Multiply a signal's power spectrum by `power`, given at even steps from 0 to 8 kHz."""
    spectrum = fft.rfft(signal)
    spectrum *= np.sqrt(np.interp(np.linspace(0, 1, len(spectrum)), np.linspace(0, 1, len(power)), power))
    result: Array = fft.irfft(spectrum, len(signal))
    return result


def through_spectra(signal: Array, change: Callable[[Array], Array], size: int = 512, hop: int = 256) -> Array:
    """Apply `change` to a signal's short-time spectra, (bins, frames), and return the signal that they then make."""
    from scipy.signal import istft

    changed: Array = istft(change(spectra(signal, size, hop)), noverlap=size - hop)[1][: len(signal)]
    return changed


def spectra(signal: Array, size: int = 512, hop: int = 256) -> Array:
    """Return the spectra that `through_spectra` hands on."""
    from scipy.signal import stft

    values: Array = stft(signal, nperseg=size, noverlap=size - hop)[2]
    return values


def through_ffmpeg(signal: Array, *filters: str) -> Array:
    """Pass a signal through FFmpeg's filters, each written as `name=options`, at half of full scale."""
    import av.filter

    graph = av.filter.Graph()
    steps = (graph.add(*step.split("=", 1)) for step in (*filters, f"aformat=f=flt:r={RATE}", "abuffersink"))
    graph.link_nodes(graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono"), *steps).configure()
    frame = av.AudioFrame.from_ndarray(at_peak(signal, 0.5)[None], "flt", "mono")
    frame.sample_rate, frame.pts = RATE, 0
    graph.push(frame)
    graph.push(None)
    parts = []
    with suppress(av.EOFError):
        while isinstance(pulled := graph.pull(), av.AudioFrame):
            parts.append(pulled.to_ndarray()[0])
    return np.concatenate(parts)


def at_peak(signal: Array, peak: float = 1) -> Array:
    """Scale a signal so that its largest sample is `peak`, as float32."""
    return np.asarray(signal * (peak / max(float(np.abs(signal).max()), 1e-20)), np.float32)
