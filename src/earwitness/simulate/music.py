"""Simulated music and telephone signals, which are periodic and rhythmic as speech is, and are no voice."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.simulate.noise import log_uniform, synthetic_noise

TABLE = 2_048  # samples to one period
SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 2, 4, 7, 9), tuple(range(12)))
KEYPAD_HZ = ((697, 770, 852, 941), (1_209, 1_336, 1_477))
PROGRESS_HZ = ((425,), (400,), (440, 480), (350, 440), (480, 620), (400, 450), (1_100,), (2_100,))


@dataclass(frozen=True)
class Instrument:
    """A note fades from the `bright` harmonics to the `dull` ones. Rates are per second."""

    bright: Array
    dull: Array
    attack_s: float
    decay: float
    fading: float
    vibrato: float
    detuning: float

    @classmethod
    def drawn(cls, rng: Generator) -> "Instrument":
        """Draw anything from a flute to a plucked string, a reed or a synthesiser."""
        orders = np.arange(1, rng.choice([2, 5, 10, 20, 50, 80]))
        bright = orders ** -rng.uniform(0.2, 2) * np.exp(rng.normal(0, rng.uniform(0, 1.2), len(orders)))
        bright[1::2] *= rng.choice([1, 1, 0.3, 0.01])
        bright = bright * np.exp(2j * np.pi * rng.random(len(orders)))
        return cls(
            bright,
            bright * np.exp(-orders / log_uniform(rng, 0.7, 20)),
            log_uniform(rng, 0.002, 0.15),
            rng.choice([0, 1]) * log_uniform(rng, 1, 15),
            log_uniform(rng, 0.3, 20),
            rng.choice([0, 0, 1]) * rng.uniform(0, 0.025),
            rng.choice([0, 0, 1]) * rng.uniform(0, 0.012),
        )

    def note(self, hertz: float, length: int) -> Array:
        """Play one note."""
        time_s = np.arange(length, dtype=np.float32) / np.float32(RATE)
        cycles = hertz * (time_s + self.vibrato / 35 * np.sin(35 * time_s))
        bright, dull = (
            np.fft.irfft(np.r_[0, each[: max(int(7_800 / hertz), 1)]], TABLE).astype(np.float32)
            for each in (self.bright, self.dull)
        )
        places, second = ((cycles * (TABLE * each)).astype(np.int32) & (TABLE - 1) for each in (1, 1 + self.detuning))
        wave = dull[second] + (bright[places] - dull[second] * 0.7) * np.exp(time_s * np.float32(-self.fading))
        edges = np.minimum(time_s / np.float32(self.attack_s), (time_s[-1] - time_s) * 60).clip(max=1)
        played: Array = wave * edges * np.exp(time_s * np.float32(-self.decay))
        return played


def piece(length: int, rng: Generator) -> Array:
    """Make one to four parts in one key and metre, often with drums."""
    beat, scale, key_hz = int(log_uniform(rng, 0.1, 0.4) * RATE), SCALES[rng.integers(4)], log_uniform(rng, 40, 80)
    parts = [_part(length, beat, key_hz, scale, rng) for _ in range(rng.integers(1, 5))]
    parts += [_drum(length, beat, rng) for _ in range(rng.choice([0, 0, 1, 2, 3]))]
    mixed: Array = np.sum([part / (part.std() + 1e-9) * log_uniform(rng, 0.25, 1) for part in parts], 0)
    return mixed.astype(np.float32)


def signalling(length: int, rng: Generator) -> Array:
    """Make the tones of a line, of a keypad, or of a bell or a warbling ringer."""
    time_s, period_s, kind = np.arange(length) / RATE + rng.uniform(0, 6), log_uniform(rng, 0.15, 4), rng.integers(3)
    if kind == 0:
        tones = [np.full(length, each) for each in PROGRESS_HZ[rng.integers(len(PROGRESS_HZ))]]
    elif kind == 1:
        period_s = log_uniform(rng, 0.12, 0.7)
        tones = [rng.choice(each, 64)[(time_s / period_s).astype(int) % 64] for each in KEYPAD_HZ]
    else:
        warble = 1 + rng.choice([0, 0.25]) * (time_s * rng.uniform(5, 25) % 1 < 0.5)
        tones = [log_uniform(rng, 400, 3_500) * warble for _ in range(rng.integers(1, 5))]
    wave = np.sum([np.sin(2 * np.pi / RATE * np.cumsum(each)) for each in tones], 0)
    struck = np.exp(-(time_s * rng.uniform(15, 25) % 1) * rng.choice([0, 0, 2]))
    rung: Array = np.tanh(wave * log_uniform(rng, 0.1, 4)) * struck * (time_s / period_s % 1 < rng.uniform(0.3, 0.9))
    return rung.astype(np.float32)


def _part(length: int, beat: int, key_hz: float, scale: tuple[int, ...], rng: Generator) -> Array:
    """A melody, a bass line or chords."""
    instrument, played = Instrument.drawn(rng), np.zeros(length, np.float32)
    degree, chord = int(rng.uniform(0, 4) * len(scale)), ((0,), (0,), (0,), (0, 2, 4))[rng.integers(4)]
    beats, held, rests = ([1], [1, 1, 2], [1, 2, 3, 4], [4, 8])[rng.integers(4)], rng.uniform(0.5, 1.5), rng.random()
    start = int(rng.integers(beat))
    while start < length - 2:
        span = beat * int(rng.choice(beats))
        degree = int(np.clip(degree + rng.integers(-3, 4), 0, 5 * len(scale)))
        for step in chord if rng.random() > 0.4 * rests else ():
            octave, place = divmod(degree + step, len(scale))
            note = instrument.note(key_hz * 2 ** (octave + scale[place] / 12), min(int(span * held), length - start))
            played[start : start + len(note)] += note * np.float32(rng.uniform(0.6, 1))
        start += span
    return played


def _drum(length: int, beat: int, rng: Generator) -> Array:
    """One stroke in a pattern that repeats: a falling thump, a burst of noise, or both."""
    time_s = np.arange(beat) / RATE
    thump = np.sin(2 * np.pi / RATE * np.cumsum(log_uniform(rng, 45, 250) * (1 + 1.5 * np.exp(-40 * time_s))))
    burst = np.diff(synthetic_noise(beat + 2, rng), int(rng.integers(3)))[:beat]
    stroke = thump * rng.integers(2) + burst / burst.std() * log_uniform(rng, 0.03, 1)
    pattern = np.r_[1, rng.choice([0, 0.4, 1], rng.choice([1, 3, 7]), p=[0.5, 0.2, 0.3])]
    return np.resize(np.outer(pattern, stroke * np.exp(-time_s * log_uniform(rng, 8, 80))), length)
