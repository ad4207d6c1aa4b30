"""Noise to add to a mono 16 kHz signal. All randomness comes from `rng`."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.simulate.filters import coloured


def noise_at_snr(speech: Array, noise: Array, snr_db: float) -> Array:
    """Scale noise so that the mean power of the speech, pauses included, is `snr_db` above it."""
    ratio = np.mean(np.square(speech)) / (np.mean(np.square(noise)) + 1e-20)
    scaled: Array = noise * np.float32(np.sqrt(ratio / 10 ** (snr_db / 10)))
    return scaled


def excerpt(noise: Array, length: int, rng: np.random.Generator) -> Array:
    """Take `length` samples from a random place, going round again where the noise is shorter."""
    start = int(rng.integers(len(noise)))
    return np.resize(np.concatenate([noise[start : start + length], noise[: min(start, length)]]), length)


def shaped_noise(power: Array, length: int, rng: np.random.Generator) -> Array:
    """Make steady Gaussian noise whose spectrum is `power`, given at even steps from 0 to 8 kHz."""
    return coloured(rng.standard_normal(fft.next_fast_len(length, real=True), np.float32), power)[:length]


def synthetic_noise(length: int, rng: np.random.Generator) -> Array:
    """Make noise of a random colour whose level drifts, for use where no recorded noise is at hand."""
    octaves = np.log2(np.linspace(20, RATE / 2, 513))
    bumps_db = np.interp(octaves, np.linspace(octaves[0], octaves[-1], 10), rng.normal(0, 4, 10))
    noise = shaped_noise(10 ** ((rng.uniform(-7, 0) * (octaves - 9) + bumps_db) / 10), length, rng)
    knots = 2 + int(length / RATE * rng.uniform(0.3, 5))
    drift_db = np.interp(np.arange(length), np.linspace(0, length, knots), rng.normal(0, rng.uniform(0, 5), knots))
    drifting: Array = (noise * 10 ** (drift_db / 20)).astype(np.float32)
    return drifting


def babble(talkers: Sequence[Array], length: int, rng: np.random.Generator, *, voices: int | None = None) -> Array:
    """Mix excerpts of speech at equal levels: so many `voices`, or else 6 to 14."""
    chosen = rng.integers(len(talkers), size=voices or rng.integers(6, 15))
    parts = [excerpt(talkers[index], length, rng) for index in chosen]
    mixed: Array = np.sum([part / (part.std() + 1e-9) for part in parts], axis=0)
    return mixed


def tune(length: int, rng: np.random.Generator) -> Array:
    """Make a drone, beeps or a run of notes, which are periodic as a voice is."""
    notes, count = [], rng.choice([0, 1, 3]) * length // RATE
    for size in np.diff(np.sort(np.r_[0, rng.integers(length, size=count), length])):
        time_s, pitch_hz = np.arange(size, dtype=np.float32) / RATE, log_uniform(rng, 50, 1_500)
        harmonics = np.arange(1, min(int(rng.integers(2, 12)), int(7_900 / pitch_hz)), dtype=np.float32)[:, None]
        tone = (np.sin(np.float32(2 * np.pi * pitch_hz) * harmonics * time_s) / harmonics ** rng.uniform(0, 2)).sum(0)
        notes.append(tone * np.exp(-time_s * rng.choice([0, 0, 3, 8])))
    return np.concatenate(notes)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def hissing(signal: Array, snr_db: float, rng: np.random.Generator) -> Array:
    """Add white noise."""
    noisy: Array = signal + noise_at_snr(signal, rng.standard_normal(len(signal), np.float32), snr_db)
    return noisy
