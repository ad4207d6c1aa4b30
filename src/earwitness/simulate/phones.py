"""Simulated phones: microphone, self-noise, high-pass, noise suppression, gain control, resampler, offset and codec.

The ranges are meant to span handsets and their recording apps. None was measured on a real phone.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from earwitness.base.types import Array
from earwitness.simulate.filters import through_spectra
from earwitness.simulate.noise import log_uniform
from earwitness.simulate.places import GRID_HZ, OCTAVES, coloured_noise, roll_off, shaped, swell, wander
from earwitness.simulate.recoding import Coding, recoded

CONTROL_HZ = 100  # at which the gain control acts
FULL_SCALE = 2**15


@dataclass(frozen=True, eq=False)
class Phone:
    """Gains and the density of the self-noise are at `places.GRID_HZ`, on the scale of `places`.

    The high-pass and the resampler's edge follow the self-noise. `suppression_db` is the most that noise is lowered,
    and `compression` the share of a rise in level that the gain control takes back. `level` is that of an ordinary
    voice, and `offset` the converter's, both in steps of 16-bit audio. The offset wanders by the share `drift`.
    """

    sample_rate: int
    microphone_db: Array
    self_noise_db: Array
    high_pass_db: Array
    edge_db: Array
    suppression_db: float = 0
    compression: float = 0
    release_s: float = 1
    level: float = 600
    offset: float = 0
    drift: float = 0
    coding: Coding | None = None

    @classmethod
    def draw(cls, rng: Generator, sample_rate: int) -> "Phone":
        """Draw a phone with its recording app."""
        microphone_db = roll_off(log_uniform(rng, 8, 120) / GRID_HZ, 1) + rng.normal(0, 1.6) * (OCTAVES - 1).clip(0)
        microphone_db += wander(rng, 1.5, 1.5) + wander(rng, 1.5, 0.4) * (OCTAVES / 2).clip(0.2, 1.5)
        port = (OCTAVES - np.log2(rng.uniform(5, 24))) / rng.uniform(0.15, 0.6)
        microphone_db += rng.uniform(0, 10) * np.exp(-0.5 * port**2)
        flicker_db = -roll_off(log_uniform(rng, 50, 3_000) / GRID_HZ, rng.uniform(0.4, 0.7))
        if rng.random() < 0.65:
            high_pass_db = roll_off(log_uniform(rng, 15, 220) / GRID_HZ, rng.choice([1, 2, 2, 4]))
        else:
            high_pass_db = roll_off(log_uniform(rng, 0.3, 8) / GRID_HZ, 1)
        biased = rng.random() < 0.3  # else the offset is at most that of rounding down
        bit_rate = sample_rate * rng.uniform(2, 4)
        return cls(
            sample_rate,
            microphone_db,
            rng.uniform(-52, -32) + flicker_db + wander(rng, 1.5, 0.7),
            high_pass_db,
            roll_off(GRID_HZ / (sample_rate * rng.uniform(0.45, 0.52)), log_uniform(rng, 12, 80)),
            suppression_db=rng.uniform(6, 20) * (rng.random() < 0.25),
            compression=rng.uniform(0.3, 0.8) * (rng.random() < 0.35),
            release_s=log_uniform(rng, 0.2, 3),
            level=log_uniform(rng, 200, 2_000),
            offset=rng.choice([-1, 1]) * log_uniform(rng, 1, 100) if biased else rng.choice([0, -0.5]),
            drift=log_uniform(rng, 0.003, 0.3) * biased,
            coding=Coding.near("aac", bit_rate, sample_rate) if rng.random() < 0.15 else None,
        )

    def record(self, sound: Array, rng: Generator) -> Array:
        """Record a sound that is at the phone's rate. Full scale is 1."""
        rate, filters_db = self.sample_rate, self.high_pass_db + self.edge_db
        signal = shaped(sound, rate, self.microphone_db + filters_db)
        signal += coloured_noise(len(sound), rate, self.self_noise_db + filters_db, rng)
        if self.suppression_db:
            size = 2 ** round(np.log2(0.025 * rate))
            signal = through_spectra(signal, self._suppressed, size, size // 2)
        if self.compression:
            signal = signal * self._gains(signal)
        steps = np.round(signal * np.float32(self.level) + rng.random(len(signal), np.float32) - 0.5)
        steps += self.offset * (
            1 + self.drift * swell(len(signal), len(signal) // (2 * rate), rng) if self.drift else 1
        )
        stored = (steps / FULL_SCALE).clip(-1, 1).astype(np.float32)
        return recoded(stored, rate, self.coding) if self.coding else stored

    def _suppressed(self, spectra: Array) -> Array:
        """Subtract the spectrum of the quietest fifth of the frames."""
        power = np.square(np.abs(spectra))
        levels = power.sum(0)
        noise = power[:, levels <= np.quantile(levels, 0.2)].mean(1, keepdims=True)
        kept: Array = spectra * np.maximum(1 - 2 * noise / (power + 1e-20), 10 ** (-self.suppression_db / 20))
        return kept

    def _gains(self, signal: Array) -> Array:
        """Follow the level with an instant attack and a slow release."""
        hop = self.sample_rate // CONTROL_HZ
        levels = np.log(np.square(signal[: len(signal) // hop * hop]).reshape(-1, hop).mean(1) + 0.01) / 2
        fall = np.arange(len(levels)) / (CONTROL_HZ * self.release_s)
        held = np.maximum.accumulate(levels + fall) - fall
        gains: Array = np.interp(np.arange(len(signal)) / hop, np.arange(len(held)), np.exp(-self.compression * held))
        return gains
