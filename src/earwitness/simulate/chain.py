"""The one chain that training, calibration and validation degrade speech with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.simulate.codecs import through_codec
from earwitness.simulate.filters import band_limit, resampled_through
from earwitness.simulate.noise import noise_at_snr
from earwitness.simulate.responses import convolve

NoiseSource: TypeAlias = Callable[[int, np.random.Generator], Array]
"""Gives so many samples of noise."""
Effect: TypeAlias = Callable[[Array, np.random.Generator], Array]


@dataclass(frozen=True, eq=False)
class Degradation:
    """What is done to a recording, in this order. The defaults do nothing.

    `room` and `microphone` are impulse responses. With `noise_last`, the noise has been through the band and the codec
    already, as a case's own noise has, and is added after them.
    """

    room: Array | None = None
    microphone: Array | None = None
    noise: NoiseSource | None = None
    snr_db: float = 0
    distortions: tuple[Effect, ...] = ()
    band_hz: tuple[float, float] | None = None
    band_order: int = 4
    sample_rate: float = RATE
    codec: str | None = None
    bit_rate: int | None = None
    noise_last: bool = False

    def apply(self, signal: Array, rng: np.random.Generator) -> Array:
        """Degrade a mono 16 kHz signal."""
        for response in (self.room, self.microphone):
            signal = signal if response is None else convolve(signal, response)
        signal = signal if self.noise_last else self._noisy(signal, rng)
        for distortion in self.distortions:
            signal = distortion(signal, rng)
        if self.band_hz is not None:
            signal = band_limit(signal, *self.band_hz, order=self.band_order)
        if self.sample_rate < RATE:
            signal = resampled_through(signal, self.sample_rate)
        if self.codec:
            signal = through_codec(signal, self.codec, bit_rate=self.bit_rate)
        return self._noisy(signal, rng) if self.noise_last else signal

    def _noisy(self, signal: Array, rng: np.random.Generator) -> Array:
        if self.noise is None:
            return signal
        noisy: Array = signal + noise_at_snr(signal - signal.mean(), self.noise(len(signal), rng), self.snr_db)
        return noisy
