"""Samples together with their rate."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from earwitness.base.errors import AudioError
from earwitness.base.types import Array, PathLike

RATE = 16_000  # Hz; all analysis runs at this rate

MAX_DURATION_S = 48 * 3600
MIN_RATE_HZ = 400  # recordings of mains hum are kept at such rates
MAX_RATE_HZ = 768_000
MAX_CHANNELS = 32


@dataclass(frozen=True, eq=False)
class Recording:
    """Audio in memory. `samples` is (frames,) or (frames, channels); floats have full scale 1."""

    samples: Array
    sample_rate: int
    name: str = "array"

    def floats(self) -> Array:
        """Return the samples as float32, (frames, channels). Integers are scaled by their type's range."""
        samples = np.asarray(self.samples)
        if samples.ndim not in (1, 2) or samples.dtype.kind not in "iuf":
            raise AudioError(self.name, "samples must be real numbers shaped (frames,) or (frames, channels)")
        if not samples.size:
            raise AudioError(self.name, "holds no samples")
        samples = samples.reshape(len(samples), -1)
        if samples.dtype.kind == "f":
            return samples.astype(np.float32, copy=False)
        full_scale = np.float32(2.0 ** (8 * samples.dtype.itemsize - 1))
        scaled: Array = np.multiply(samples, 1 / full_scale, dtype=np.float32)
        return scaled - 1 if samples.dtype.kind == "u" else scaled


Source: TypeAlias = PathLike | Recording | tuple[Array, int]
"""What the API takes as audio: a path, a `Recording`, or `(samples, sample_rate)`."""


def check_limits(name: str, *, sample_rate: int, channels: int, duration_s: float) -> None:
    """Refuse audio past the stated limits."""
    if not MIN_RATE_HZ <= sample_rate <= MAX_RATE_HZ:
        raise AudioError(name, f"has a rate of {sample_rate} Hz; the limits are {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz")
    if not 1 <= channels <= MAX_CHANNELS:
        raise AudioError(name, f"has {channels} channels; the limits are 1 to {MAX_CHANNELS}")
    if duration_s > MAX_DURATION_S:
        raise AudioError(name, f"is longer than the limit of {MAX_DURATION_S // 3600} hours")


def resample(samples: Array, from_hz: float, to_hz: float) -> Array:
    """Resample along the first axis."""
    if from_hz == to_hz:
        return samples
    import soxr

    resampled: Array = soxr.resample(samples, from_hz, to_hz)
    return resampled


def decibels(power: Array | float) -> Array:
    """Return 10 log10 of a power, with a floor at -200 dB."""
    level: Array = 10 * np.log10(np.maximum(power, 1e-20))
    return level
