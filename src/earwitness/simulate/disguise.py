"""Changes to the voice itself: whisper, speed, pitch and effects. Arguments are those of `interference`."""

import numpy as np
from numpy.random import Generator

from earwitness.audio.recording import RATE, resample
from earwitness.base.types import Array
from earwitness.simulate.filters import spectra, through_ffmpeg, through_spectra
from earwitness.simulate.noise import log_uniform


def whisper(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Drive the vocal tract with noise, and weaken the lowest formant."""
    breath = np.diff(signal, prepend=0) + setting.uniform(0, 0.4) * signal
    return _vocoded(breath, rng.standard_normal(len(signal)), setting)


def hoarseness(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Mix a voice with its own whisper."""
    breath = _vocoded(signal, rng.standard_normal(len(signal)), setting)
    mixed: Array = signal + breath * (signal.std() / (breath.std() + 1e-20) * setting.uniform(0.4, 1.5))
    return mixed


def monotone(signal: Array, setting: Generator, _: Generator) -> Array:
    """Drive the vocal tract with pulses at one pitch, as an artificial larynx does."""
    return _vocoded(signal, 1.0 * (np.arange(len(signal)) % setting.integers(70, 190) == 0), setting)


def ring_modulation(signal: Array, setting: Generator, _: Generator) -> Array:
    """Multiply speech by a low tone."""
    carrier = np.sin(2 * np.pi / RATE * log_uniform(setting, 20, 250) * np.arange(len(signal)))
    modulated: Array = signal * (carrier + setting.choice([0, 0, 0.7]))
    return modulated


def mistuning(signal: Array, setting: Generator, _: Generator) -> Array:
    """Shift every frequency by the same amount, as a mistuned sideband receiver does."""
    return through_ffmpeg(signal, f"afreqshift=shift={setting.choice([-1, 1]) * setting.uniform(30, 220):.0f}")


def tremolo(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Make the level flutter or fade."""
    swing = np.sin(2 * np.pi / RATE * log_uniform(setting, 2, 18) * np.arange(len(signal)) + rng.uniform(0, 7))
    fading: Array = signal * (1 + setting.uniform(0.6, 1) * swing)
    return fading


def wow(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Make the speed waver, as a worn tape does."""
    places, turn = np.arange(len(signal)), 2 * np.pi / RATE * log_uniform(setting, 0.7, 10)
    wavering = places + setting.uniform(0.02, 0.1) / turn * np.sin(turn * places + rng.uniform(0, 7))
    played: Array = np.interp(wavering, places, signal)
    return played


def chorus(signal: Array, setting: Generator, _: Generator) -> Array:
    """Add copies at delays that drift: a chorus, a flanger or a phaser."""
    speed = setting.uniform(0.3, 2)
    effects = (
        f"chorus=0.6:0.9:{setting.uniform(15, 40):.0f}|{setting.uniform(40, 70):.0f}:0.6|0.5:{speed:.2f}|0.4:2|3",
        f"flanger=delay={setting.uniform(0, 8):.1f}:depth=5:regen={setting.uniform(0, 70):.0f}:speed={speed:.2f}",
        f"aphaser=decay={setting.uniform(0.5, 0.85):.2f}:speed={speed:.2f}",
    )
    return through_ffmpeg(signal, effects[setting.integers(len(effects))])


def smearing(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Keep the size of each bin and lose its phase, as crude voice changers do."""
    size = setting.choice([256, 512, 1_024])
    return through_spectra(signal, lambda bins: np.abs(bins) * _random_phases(bins, rng), size, size // 2)


def band_vocoder(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Keep only the level in each of a few bands, and fill the bands with noise."""
    starts = np.unique(np.geomspace(2, 240, setting.integers(8, 40)).astype(int)) - 2
    widths = np.diff(starts, append=257)

    def levelled(bins: Array) -> Array:
        levels = np.add.reduceat(np.square(np.abs(bins)), starts) / widths[:, None]
        filled: Array = np.sqrt(levels).repeat(widths, 0) * _random_phases(bins, rng)
        return filled

    return through_spectra(signal, levelled, hop=128)


def robot(signal: Array, setting: Generator, _: Generator) -> Array:
    """Give every frame the same phase, so that the rate of the frames becomes the pitch."""
    centred = (-1) ** np.arange(257)[:, None]
    return through_spectra(signal, lambda bins: np.abs(bins) * centred, hop=int(setting.integers(80, 220)))


def tempo(signal: Array, setting: Generator, _: Generator) -> Array:
    """Play speech faster or slower at the same pitch."""
    return through_ffmpeg(signal, f"atempo={setting.uniform(1.25, 1.7) ** setting.choice([-1, 1]):.3f}")


def speed(signal: Array, setting: Generator, _: Generator) -> Array:
    """Play speech at another rate, which moves its pitch and its formants."""
    return resample(signal, RATE * _factor(setting), RATE)


def pitch(signal: Array, setting: Generator, _: Generator) -> Array:
    """Move pitch and formants at the same tempo, as an editor's pitch shift does."""
    factor = _factor(setting)
    return through_ffmpeg(resample(signal, RATE * factor, RATE), f"atempo={1 / factor:.4f}")


def _factor(setting: Generator) -> float:
    return float(log_uniform(setting, 1.06, 1.42) ** setting.choice([-1, 1]))


def _random_phases(bins: Array, rng: Generator) -> Array:
    phases: Array = np.exp(2j * np.pi * rng.random(bins.shape, np.float32))
    return phases


def _vocoded(signal: Array, excitation: Array, setting: Generator) -> Array:
    """Give an excitation the spectral envelope of each frame, as linear prediction of a drawn order sees it."""
    order = int(setting.integers(12, 26))
    lags = np.fft.irfft(np.square(np.abs(spectra(signal, hop=128).T)))[:, : order + 1].astype(float)
    lags[:, 0] = lags[:, 0] * (1 + 1e-4) + 1e-30
    steps = np.arange(order)
    predictor = np.linalg.solve(lags[:, np.abs(steps[:, None] - steps)], lags[:, 1:, None])[:, :, 0]
    error = (lags[:, 0] - (predictor * lags[:, 1:]).sum(1)).clip(0)
    envelope = np.sqrt(error) / np.abs(np.fft.rfft(np.c_[np.ones(len(lags)), -predictor], 512)).T
    return through_spectra(excitation, lambda bins: bins * envelope, hop=128)
