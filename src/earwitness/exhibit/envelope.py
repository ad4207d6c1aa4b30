"""Knowing the same audio again after it was cut, converted or coded, by the rise and fall of its level."""

import numpy as np

from earwitness.base.types import Array
from earwitness.features.presence import Sound

SAME_ENVELOPE = 0.9  # correlation of two level curves that only the same audio reaches
SHARED_FRAMES = 300


def envelope(sound: Sound, frames: Array) -> Array:
    """Return the log level, within a telephone's band, of each of the frames marked."""
    levels = sound.bands[:, 10:56].sum(1)[frames]
    logs: Array = np.log(levels + 1e-3 * levels.sum() / max(len(levels), 1) + 1e-30).astype(np.float16)
    return logs


def same_audio(one: Array, other: Array) -> bool:
    """Tell whether two envelopes share three seconds or more, or all of the shorter one."""
    curves = [levels[3:].astype(np.float64) - levels[:-3] for levels in (one, other)]
    short, long = sorted(curves, key=len)
    least = min(SHARED_FRAMES, len(short))
    size = 1 << (len(short) + len(long)).bit_length()
    products = np.fft.irfft(np.fft.rfft(long, size) * np.fft.rfft(short, size).conj())
    lags = np.arange(least - len(short), len(long) - least + 1)

    def energy(curve: Array, starts: Array, length: int) -> Array:
        totals = np.r_[0, np.cumsum(np.square(curve), dtype=np.float64)]
        spans: Array = totals[np.clip(starts + length, 0, len(curve))] - totals[np.clip(starts, 0, len(curve))]
        return spans

    energies = energy(long, lags, len(short)) * energy(short, -lags, len(long))
    return bool((products[lags] > SAME_ENVELOPE * np.sqrt(energies + 1e-6)).any())
