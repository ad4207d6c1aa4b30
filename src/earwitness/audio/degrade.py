"""Simulated harm to a mono 16 kHz signal: noise, rooms, microphones and lines. All randomness comes from `rng`."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import fft

from earwitness.audio.recording import RATE, resample
from earwitness.base.types import Array

TELEPHONE_BAND_HZ = (300.0, 3400.0)
RINGING = 4_096  # samples, after which a filter has died away


def noise_at_snr(speech: Array, noise: Array, snr_db: float) -> Array:
    """Scale noise so that the mean power of the speech, pauses included, is `snr_db` above it."""
    ratio = np.mean(np.square(speech)) / (np.mean(np.square(noise)) + 1e-20)
    scaled: Array = noise * np.float32(np.sqrt(ratio / 10 ** (snr_db / 10)))
    return scaled


def excerpt(noise: Array, length: int, rng: np.random.Generator) -> Array:
    """Take `length` samples from a random place, going round again where the noise is shorter."""
    start = int(rng.integers(len(noise)))
    return np.resize(np.concatenate([noise[start : start + length], noise[: min(start, length)]]), length)


def convolve(signal: Array, response: Array) -> Array:
    """Pass a signal through an impulse response, (taps,) or (taps, channels), and keep its length."""
    from scipy.signal import oaconvolve

    result: Array = oaconvolve(signal if response.ndim == 1 else signal[:, None], response, axes=0)[: len(signal)]
    return result.astype(np.float32)


def band_limit(signal: Array, low_hz: float, high_hz: float, *, order: int = 4) -> Array:
    """Pass a signal through a Butterworth band-pass; a `low_hz` of 0 makes it a low-pass.

    The filter is applied as its frequency response, since importing scipy.signal would double the time of a search.
    """
    size = fft.next_fast_len(len(signal) + RINGING, real=True)
    result: Array = fft.irfft(fft.rfft(signal, size) * _butterworth(low_hz, high_hz, order, size), size)[: len(signal)]
    return result.astype(np.float32, copy=False)


@lru_cache(maxsize=4)
def _butterworth(low_hz: float, high_hz: float, order: int, size: int) -> Array:
    """Return the analogue prototype's response at the frequencies that the bilinear transform gives the bins."""
    low, high = np.tan(np.pi / RATE * np.array([low_hz, high_hz]))
    warped = np.tan(np.pi * np.fft.rfftfreq(size).clip(1e-7, 0.5 - 1e-7))
    prototype = (1j * (warped - low * high / warped) / (high - low)).astype(np.complex64)
    response: Array = np.ones_like(prototype)
    for pole in np.exp(0.5j * np.pi * (1 + np.arange(1, 2 * order, 2) / order)).astype(np.complex64):
        response /= prototype - pole
    return response


def resampled_through(signal: Array, sample_rate: float) -> Array:
    """Lose what a lower sample rate cannot hold."""
    returned = resample(resample(signal, RATE, sample_rate), sample_rate, RATE)[: len(signal)]
    return np.pad(returned, (0, len(signal) - len(returned)))


def coloured(signal: Array, power: Array) -> Array:
    """Multiply a signal's power spectrum by `power`, given at even steps from 0 to 8 kHz."""
    spectrum = fft.rfft(signal)
    spectrum *= np.sqrt(np.interp(np.linspace(0, 1, len(spectrum)), np.linspace(0, 1, len(power)), power))
    result: Array = fft.irfft(spectrum, len(signal))
    return result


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


def synthetic_room(rng: np.random.Generator) -> Array:
    """Make an impulse response: a direct path, then noise that decays in 0.15 to 0.8 s."""
    decay_s = rng.uniform(0.15, 0.8)
    time_s = np.arange(int(decay_s * RATE)) / RATE
    tail = rng.standard_normal(len(time_s)) * 10 ** (-3 * time_s / decay_s) * (time_s > rng.uniform(0.002, 0.01))
    response: Array = tail / np.linalg.norm(tail) * 10 ** (-rng.uniform(-2, 15) / 20)
    response[0] = 1
    return response.astype(np.float32)


def synthetic_microphone(rng: np.random.Generator, taps: int = 512) -> Array:
    """Make a minimum-phase response with random roll-offs, tilt and resonances."""
    hertz = np.linspace(10, RATE / 2, taps + 1)
    octaves = np.log2(hertz / 1000)
    gain_db = rng.normal(0, 1.2) * octaves
    gain_db -= 10 * np.log10(1 + (np.exp(rng.uniform(np.log(30), np.log(400))) / hertz) ** rng.choice([2, 4]))
    gain_db -= 10 * np.log10(1 + (hertz / rng.uniform(3500, 14_000)) ** rng.choice([2, 4, 8]))
    for _ in range(rng.integers(2, 9)):
        gain_db += rng.normal(0, 4) * np.exp(-0.5 * ((octaves - rng.uniform(-3, 3)) / rng.uniform(0.08, 0.8)) ** 2)
    cepstrum = np.fft.irfft(gain_db * np.log(10) / 20)
    cepstrum[1:taps] *= 2
    cepstrum[taps + 1 :] = 0
    response: Array = np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))[:taps]
    return np.asarray(response / np.linalg.norm(response), np.float32)
