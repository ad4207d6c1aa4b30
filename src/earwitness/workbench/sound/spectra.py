"""The levels of a spectrogram, a byte each."""

import numpy as np
import scipy.fft

from earwitness.audio.recording import decibels
from earwitness.base.types import Array

WINDOW_S, WIDE_BAND_SHARE = 0.028, 1 / 6  # the first shows harmonics and hum, and the second formants and clicks
FLOOR_DB, CODES_PER_DB = -150, 1.5  # against a full-scale sine


def frame_size(rate: int) -> int:
    """Return the power of two that is nearest to the window's length."""
    return 1 << round(float(np.log2(WINDOW_S * rate)))


def power(frames: Array, *, wide: bool = False) -> Array:
    """Return the power spectra along the last axis, in which a full-scale sine reaches 1."""
    size = frames.shape[-1]
    margin = round(size * (1 - WIDE_BAND_SHARE) / 2) * wide
    window = np.pad(np.blackman(size - 2 * margin), margin)
    spectra = scipy.fft.rfft(frames * (2 * window / window.sum()).astype(np.float32), overwrite_x=True)
    found: Array = np.square(spectra.real) + np.square(spectra.imag)
    return found


def codes(powers: Array) -> Array:
    """Turn powers into bytes."""
    found: Array = np.rint((decibels(powers) - FLOOR_DB) * CODES_PER_DB).clip(0, 255).astype(np.uint8)
    return found
