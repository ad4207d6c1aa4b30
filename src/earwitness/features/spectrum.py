"""Short-time spectra and mel filters at 16 kHz. Time is the first axis of every result."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from earwitness.audio.recording import RATE
from earwitness.base.types import Array

FFT_SIZE = 512
SPEECH_WINDOW = np.hamming(480).astype(np.float32)  # 30 ms, as in Al-Ali et al., section IV
SPEECH_HOP = 160  # 10 ms
FRAME_RATE = RATE // SPEECH_HOP
BIN_HZ = np.linspace(0, RATE / 2, FFT_SIZE // 2 + 1)
BANDS = 80  # of the mel spectrum that the networks read
LOW_HZ, HIGH_HZ = 20, 7_600  # the ends of the mel bands
FLOOR = 1e-6  # of a band's power, as a share of the recording's mean band power
CACHED_FRAMES = 256  # transformed at a time, so that they stay in the processor's cache


def frames(signal: Array, length: int, hop: int) -> Array:
    """View a signal as (frames, length), without padding."""
    if len(signal) < length:
        return np.zeros((0, length), signal.dtype)
    return sliding_window_view(signal, length)[::hop]


def power_spectra(framed: Array, window: Array, size: int = FFT_SIZE) -> Array:
    """Return the power of each windowed frame, float32 (frames, size / 2 + 1)."""
    power = np.empty((len(framed), size // 2 + 1), np.float32)
    padded = np.zeros((CACHED_FRAMES, size), np.float32)
    for start in range(0, len(framed), CACHED_FRAMES):
        part = framed[start : start + CACHED_FRAMES]
        np.multiply(part, window, out=padded[: len(part), : len(window)])
        squares = fft.rfft(padded[: len(part)]).view(np.float32)
        squares *= squares
        np.add(squares[:, ::2], squares[:, 1::2], out=power[start : start + len(part)])
    return power


def speech_spectra(signal: Array) -> Array:
    """Return the power of 30 ms Hamming frames, (samples // 160, 257). Frame n is centred on the nth 10 ms."""
    padded = np.pad(signal - signal.mean(), SPEECH_HOP)
    return power_spectra(frames(padded, len(SPEECH_WINDOW), SPEECH_HOP), SPEECH_WINDOW)


def mel(hertz: Array | float) -> Array:
    """Convert hertz to mels."""
    mels: Array = 1127 * np.log1p(np.asarray(hertz) / 700)
    return mels


@cache
def mel_filters(bands: int, low_hz: float = LOW_HZ, high_hz: float = HIGH_HZ) -> Array:
    """Return triangles at even steps on the mel scale, (257, bands), as Kaldi defines them."""
    edges = np.linspace(mel(low_hz), mel(high_hz), bands + 2)
    distance = np.abs(mel(BIN_HZ)[:, None] - edges[1:-1]) / (edges[1] - edges[0])
    filters: Array = np.maximum(0, 1 - distance).astype(np.float32)
    return filters


def nearest_bands(bands: int, size: int) -> Array:
    """Return, for each bin of a transform of `size` points, the mel band that is centred nearest to it."""
    centres = np.linspace(mel(LOW_HZ), mel(HIGH_HZ), bands + 2)[1:-1]
    nearest: Array = np.abs(mel(np.linspace(0, RATE / 2, size // 2 + 1))[:, None] - centres).argmin(1)
    return nearest


def log_bands(bands: Array) -> Array:
    """Take the natural log of band powers, (frames, bands), relative to their mean, so that level drops out."""
    logs: Array = np.log(bands * np.float32(1 / max(float(bands.mean()), 1e-30)) + np.float32(FLOOR))
    return logs


def stft(signal: Array, size: int, hop: int) -> Array:
    """Return the complex Hann spectra of (samples, channels) as (frames, channels, bins). `istft` inverts it."""
    padded = np.pad(signal.T, [(0, 0), (size - hop, size)])
    spectra: Array = fft.rfft(sliding_window_view(padded, size, axis=1)[:, ::hop].swapaxes(0, 1) * _hann(size))
    return spectra


def istft(spectra: Array, hop: int, length: int) -> Array:
    """Overlap and add the (frames, bins) of one channel. `hop` divides the frame size by 4 or more."""
    size = 2 * (spectra.shape[1] - 1)
    pieces = (fft.irfft(spectra) * _hann(size)).reshape(len(spectra), size // hop, hop)
    signal = np.zeros((len(spectra) + size // hop, hop), np.float32)
    for shift in range(size // hop):
        signal[shift : shift + len(spectra)] += pieces[:, shift]
    return signal.reshape(-1)[size - hop :][:length] / np.float32(0.375 * size / hop)


def _hann(size: int) -> Array:
    return np.hanning(size + 1)[:-1].astype(np.float32)
