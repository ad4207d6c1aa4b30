"""Interference that is added to speech: hum, buzz, tones, music and clicks.

Each function takes a mono 16 kHz signal, a generator for the `setting` that two recordings may share, and a generator
for what differs each time.
"""

import numpy as np
from numpy.random import Generator

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.simulate.noise import log_uniform, noise_at_snr, tune

TABLE = 4_096  # samples to one period of a periodic wave


def hum(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Add harmonics of the mains, from a dull hum to a dimmer's rasp."""
    orders = np.arange(1, setting.choice([8, 25, 60, 120]))
    heights = orders ** -setting.uniform(0, 1.3) * np.exp(setting.normal(0, setting.uniform(0, 1), len(orders)))
    heights[1::2] *= setting.choice([1, 1, 0.1])
    phases = setting.uniform(0, 2 * np.pi, len(orders)) * setting.integers(2)
    wave = np.fft.irfft(np.r_[0, heights * np.exp(1j * phases)], TABLE)
    return _added(signal, _periodic(wave, setting.choice([50, 60]), len(signal), rng), setting.uniform(0, 25))


def buzz(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Add a train of pulses or ramps, as a transmitter or a motor leaves."""
    place = np.arange(TABLE) / TABLE
    wave = place if setting.random() < 0.3 else 1.0 * (place < setting.uniform(0.03, 0.5))
    periodic = _periodic(wave - wave.mean(), log_uniform(setting, 80, 450), len(signal), rng)
    return _added(signal, periodic, setting.uniform(3, 25))


def whine(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Add a few tones, steady, beeping or wailing."""
    time_s, tones = rng.uniform(0, 9) + np.arange(len(signal)) / RATE, np.zeros(len(signal))
    for _ in range(setting.integers(1, 5)):
        sweep = setting.choice([0, 0, 0.01, 0.25]) * np.sin(2 * np.pi * setting.uniform(0.2, 3) * time_s)
        tone = np.sin(2 * np.pi / RATE * np.cumsum(log_uniform(setting, 200, 6_000) * (1 + sweep)))
        tones += tone * (time_s * setting.uniform(0.4, 4) % 1 < setting.choice([0.3, 0.6, 1, 1]))
    return _added(signal, tones, setting.uniform(-3, 20))


def music(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Add some part of one simulated tune."""
    played = sum(tune(4 * RATE, setting) for _ in range(setting.integers(1, 4)))
    return _added(signal, np.resize(np.roll(played, rng.integers(4 * RATE)), len(signal)), setting.uniform(2, 18))


def crackle(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Add the clicks of a bad contact or a worn record."""
    clicks = np.zeros(len(signal))
    places = rng.integers(len(signal), size=1 + int(log_uniform(setting, 3, 300) * len(signal) / RATE))
    clicks[places] = rng.standard_t(3, len(places))
    ring = np.exp(-np.arange(32) / setting.uniform(0.5, 8)) * np.cos(np.arange(32) * setting.uniform(0, 2))
    return _added(signal, np.convolve(clicks, ring, "same"), setting.uniform(0, 18))


def wind(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Add gusts on the microphone, which overload it."""
    from scipy.signal import lfilter

    knots = np.arange(0, len(signal) + RATE, RATE // 3)
    gusts = np.interp(np.arange(len(signal)), knots, rng.random(len(knots)) ** 3)
    rumble = lfilter([1], np.poly([setting.uniform(0.9, 0.98)] * 2), rng.standard_normal(len(signal)))
    blown = _added(signal, gusts * rumble, setting.uniform(-12, 3))
    limited: Array = blown.clip(*np.percentile(blown, [1, 99]))
    return limited


def _periodic(wave: Array, hertz: float, length: int, rng: Generator) -> Array:
    cycles = rng.random() + np.arange(length) * (hertz * rng.normal(1, 4e-4) / RATE)
    repeated: Array = wave[(cycles * TABLE).astype(int) % TABLE]
    return repeated


def _added(signal: Array, interference: Array, snr_db: float) -> Array:
    mixed: Array = signal + noise_at_snr(signal, interference, snr_db)
    return mixed
