"""The 128 frequency bands in which the default method and the scan read a recording.

Frames are the paper's: 512 points, half overlap. Each bin below 2 kHz is a band; above it three bins make one.
"""

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.enhance.spectrogram import HOP, frame_power
from earwitness.features.spectrum import BIN_HZ

FRAME_S = HOP / RATE
SEGMENT_FRAMES = 256  # 4.096 s
NARROW_BANDS = 64
BANDS = 128
FLOOR = 1e-8  # of a band's power, as a share of the mean over all frames and bands
DB_PER_NEPER = 10 / np.log(10)  # of a natural logarithm of power
FAITHFUL = 0.45  # share of a sample rate below which resamplers agree

_BAND_OF_BIN = np.r_[np.arange(NARROW_BANDS), NARROW_BANDS + np.arange(3 * (BANDS - NARROW_BANDS)) // 3, -1]
_MEMBERS = _BAND_OF_BIN[:, None] == np.arange(BANDS)
BAND_FILTERS: Array = (_MEMBERS / _MEMBERS.sum(0)).astype(np.float32)  # (257, bands)
BAND_HZ: Array = BIN_HZ @ BAND_FILTERS


def bands_at(sample_rate: int) -> int:
    """Count the bands that say nothing of the rate, among recordings of this rate and higher ones."""
    return int(np.searchsorted(BAND_HZ, FAITHFUL * min(sample_rate, RATE)))


def band_power(signal: Array) -> Array:
    """Return (frames, bands) of a signal, without its offset and at unit peak."""
    centred = signal - signal.mean()
    power: Array = frame_power(centred / max(float(np.abs(centred).max()), 1e-30)) @ BAND_FILTERS
    return power


def audible(power: Array) -> Array:
    """Tell the frames that hold sound from digital silence, which has passed through no microphone."""
    levels = power.sum(1)
    sound: Array = levels > FLOOR * levels.sum() / max(len(levels), 1)
    return sound


def log_power(power: Array) -> Array:
    """Take the natural log of band powers, (frames, bands), relative to their mean, so that level drops out."""
    logs: Array = np.log(power * np.float32(1 / max(float(power.mean()), 1e-30)) + np.float32(FLOOR))
    return logs
