"""The sound that reaches a phone, from infrasound up to any rate: a talker at some distance in a room, and its noise.

Levels are relative to an ordinary voice at an ordinary distance, whose power is 1.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft

from earwitness.audio.recording import RATE, resample
from earwitness.base.types import Array
from earwitness.simulate.filters import band_limit
from earwitness.simulate.noise import excerpt, log_uniform

GRID_HZ = np.geomspace(0.5, 24_000, 768)  # at which gains are given
OCTAVES = np.log2(GRID_HZ / 1_000)
VOICE_BAND_HZ = (70, 7_000)  # of a 16 kHz recording; what lies outside is its own recorder's


def shaped(signal: Array, sample_rate: int, gain_db: Array) -> Array:
    """Filter a signal by gains at `GRID_HZ`, without delay. Its end wraps round to its start."""
    gains = np.interp(fft.rfftfreq(len(signal), 1 / sample_rate), GRID_HZ, 10 ** (gain_db / 20))
    result: Array = fft.irfft(fft.rfft(signal) * gains.astype(np.float32), len(signal))
    return result


def wander(rng: Generator, deviation_db: float, octaves: float) -> Array:
    """Draw gains at `GRID_HZ` that take a new value every so many octaves."""
    knots = np.arange(OCTAVES[0] - rng.uniform(0, octaves), OCTAVES[-1] + octaves, octaves)
    gain_db: Array = np.interp(OCTAVES, knots, rng.normal(0, deviation_db, len(knots)))
    return gain_db


def swell(length: int, turns: int, rng: Generator) -> Array:
    """Draw a curve in time, of unit deviation, that takes a new value so many times."""
    return np.interp(np.linspace(0, turns, length), np.arange(turns + 1), rng.normal(size=turns + 1)).astype(np.float32)


def roll_off(ratio: Array, order: float) -> Array:
    """Return a Butterworth filter's gain in decibels, by the ratio of frequency to corner or its inverse."""
    gain_db: Array = -10 / np.log(10) * np.logaddexp(0, 2 * order * np.log(ratio))
    return gain_db


def coloured_noise(length: int, sample_rate: int, density_db: Array, rng: Generator) -> Array:
    """Make noise whose density at `GRID_HZ` is given relative to that of unit white noise at 16 kHz."""
    white = rng.standard_normal(length, np.float32)
    return shaped(white, sample_rate, density_db + 10 * np.log10(sample_rate / RATE))


def voice_at(speech: Array, sample_rate: int, rng: Generator) -> Array:
    """Bring 16 kHz speech to a rate and to unit power. Above its band, hiss follows the level of its fricatives."""
    speech = band_limit(speech, VOICE_BAND_HZ[0], 7_990, order=6)
    speech /= speech.std()
    high = np.abs(band_limit(speech, 5_000, VOICE_BAND_HZ[1]))
    level = high[: len(high) // 128 * 128].reshape(-1, 128).mean(1)
    wide = resample(speech, RATE, sample_rate)
    fall_db = roll_off(7_400 / GRID_HZ, 24) - rng.uniform(8, 18) * np.log2(GRID_HZ / 6_000).clip(0) + 8
    envelope = np.interp(np.linspace(0, len(level) - 1, len(wide)), np.arange(len(level)), level).astype(np.float32)
    voice: Array = wide + envelope * coloured_noise(len(wide), sample_rate, fall_db, rng)
    return voice


@dataclass(frozen=True, eq=False)
class Place:
    """A room's decay, its steady noise, and `events`: 16 kHz noise that is added as it is."""

    decay_s: float
    noise_db: Array
    events: Array

    @classmethod
    def draw(cls, rng: Generator, recorded: Array) -> "Place":
        """Draw a room, from a studio's quiet to a street's noise. Rumble rises toward the bass; some rooms hum."""
        level_db = rng.uniform(-58, -22)
        rumble_db = rng.uniform(0, 9) * np.log2(log_uniform(rng, 60, 400) / GRID_HZ.clip(log_uniform(rng, 2, 40)))
        noise_db = level_db - rng.uniform(2, 7) * OCTAVES.clip(-3) + rumble_db.clip(0) + wander(rng, 3.5, 1)
        for hum_hz in rng.choice([50, 60, log_uniform(rng, 15, 120)]) * np.arange(1, 4) if rng.random() < 0.35 else ():
            noise_db += rng.uniform(0, 25) * (np.abs(GRID_HZ / hum_hz - 1) < 0.015)
        events_db = level_db + rng.uniform(-20, 12)
        return cls(log_uniform(rng, 0.06, 1.2), noise_db, recorded / (recorded.std() + 1e-9) * 10 ** (events_db / 20))

    def seat(self, sample_rate: int, rng: Generator) -> Array:
        """Draw the response from a mouth to a phone: distance, the turn of the head, near surfaces and the room."""
        distance_m = log_uniform(rng, 0.15, 4)
        time_s = np.arange(fft.next_fast_len(int((self.decay_s + 0.05) * sample_rate), real=True)) / sample_rate
        tail = rng.standard_normal(len(time_s)) * 10 ** (-3 * time_s / self.decay_s) * (time_s > 0.004)
        tail *= distance_m * self.decay_s**0.5 * log_uniform(rng, 0.7, 2) / np.linalg.norm(tail)
        tail = shaped(tail, sample_rate, _absorption(rng))
        direct, delay = np.zeros(len(time_s)), sample_rate // 200
        direct[delay] = 1
        for _ in range(rng.integers(4)):
            direct[delay + int(log_uniform(rng, 0.0002, 0.01) * sample_rate)] += rng.uniform(0.1, 0.6)
        turned_db = -abs(rng.normal(0, 1.5)) * OCTAVES.clip(0)
        response = shaped(direct, sample_rate, turned_db) + np.roll(tail, delay)
        return np.asarray(response * (0.6 / distance_m) ** 0.6 / np.linalg.norm(response), np.float32)

    def sound(self, voice: Array, seat: Array, sample_rate: int, rng: Generator) -> Array:
        """Return what reaches the phone. The noise swells and ebbs a little."""
        count = len(voice)
        heard = fft.irfft(fft.rfft(voice) * fft.rfft(seat, count), count)
        gains = 10 ** (swell(count, 8, rng) * np.float32(rng.uniform(0, 2) / 20))
        events = resample(excerpt(self.events, count * RATE // sample_rate + 8, rng), RATE, sample_rate)[:count]
        return np.asarray(heard + coloured_noise(count, sample_rate, self.noise_db, rng) * gains + events, np.float32)


def _absorption(rng: Generator) -> Array:
    """Walls and air take the treble out of a room's echo, and its modes colour the bass."""
    gain_db: Array = wander(rng, 2, 1) + wander(rng, 4, 0.2) * (GRID_HZ < 300) - rng.uniform(0, 3) * OCTAVES.clip(0)
    return gain_db
