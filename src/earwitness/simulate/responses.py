"""Impulse responses of simulated rooms and microphones."""

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.types import Array


def convolve(signal: Array, response: Array) -> Array:
    """Pass a signal through an impulse response, (taps,) or (taps, channels), and keep its length."""
    from scipy.signal import oaconvolve

    result: Array = oaconvolve(signal if response.ndim == 1 else signal[:, None], response, axes=0)[: len(signal)]
    return result.astype(np.float32)


def synthetic_room(rng: np.random.Generator, decay_s: float | None = None, direct_db: float | None = None) -> Array:
    """Make an impulse response: a direct path, `direct_db` above noise that falls by 60 dB in `decay_s`.

    Unless they are given, those of an ordinary room are drawn: -2 to 15 dB, and 0.15 to 0.8 s.
    """
    decay_s = decay_s or rng.uniform(0.15, 0.8)
    time_s = np.arange(int(decay_s * RATE)) / RATE
    tail = rng.standard_normal(len(time_s)) * 10 ** (-3 * time_s / decay_s) * (time_s > rng.uniform(0.002, 0.01))
    direct_db = rng.uniform(-2, 15) if direct_db is None else direct_db
    response: Array = tail / np.linalg.norm(tail) * 10 ** (-direct_db / 20)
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
