"""Knowing the same audio again after it was cut, converted or coded, by the rise and fall of its level."""

import numpy as np

from earwitness.base.types import Array
from earwitness.features.presence import Sound

SAME_ENVELOPE = 0.9  # correlation of two level curves that only the same audio reaches
SHARED_FRAMES = 300
TELEPHONE_BANDS = slice(10, 56)


def envelope(sound: Sound, frames: Array) -> Array:
    """Return the log level, within a telephone's band, of each of the frames marked."""
    return _log_levels(sound.bands[:, TELEPHONE_BANDS].sum(1)[frames])


def speech_envelope(sound: Sound) -> Array:
    """Return the same of the talker alone, in every frame, so that it is alike under different backgrounds."""
    return _log_levels(np.einsum("tb,tb->t", sound.bands[:, TELEPHONE_BANDS], sound.presence.share[:, TELEPHONE_BANDS]))


def _log_levels(levels: Array) -> Array:
    logs: Array = np.log(levels + 1e-3 * levels.sum() / max(len(levels), 1) + 1e-30).astype(np.float16)
    return logs


def level_changes(levels: Array) -> Array:
    """Return an envelope's rise over each three frames, which no gain changes."""
    changes: Array = levels[3:].astype(np.float64) - levels[:-3]
    return changes


def same_audio(one: Array, other: Array) -> bool:
    """Tell whether two envelopes share three seconds or more, or all of the shorter one."""
    short, long = sorted(map(level_changes, (one, other)), key=len)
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
