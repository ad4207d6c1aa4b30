"""What rooms and bad equipment do to speech. Arguments are those of `interference`."""

import numpy as np
from numpy.random import Generator

from earwitness.audio.recording import RATE, resample
from earwitness.base.types import Array
from earwitness.simulate.codecs import through_codec
from earwitness.simulate.filters import at_peak, band_limit, coloured, through_ffmpeg
from earwitness.simulate.noise import hissing, log_uniform, noise_at_snr
from earwitness.simulate.responses import convolve, synthetic_room


def clipping(signal: Array, setting: Generator, _: Generator) -> Array:
    """Overload a converter, now and then on one side more than the other."""
    return (at_peak(signal) * log_uniform(setting, 3, 60)).clip(-setting.choice([1, 1, 1, 0.4, 3]), 1)


def saturation(signal: Array, setting: Generator, _: Generator) -> Array:
    """Overdrive an amplifier or a tape."""
    driven: Array = np.tanh(at_peak(signal) * log_uniform(setting, 4, 50) + setting.uniform(-0.6, 0.6))
    return driven


def crossover(signal: Array, setting: Generator, _: Generator) -> Array:
    """Lose the middle of the wave, or most of one half, as a failing amplifier does."""
    if setting.random() < 0.5:
        return np.maximum(signal, signal * setting.uniform(-0.5, 0.3))
    dead = signal.std() * setting.uniform(0.1, 0.7)
    bent: Array = signal - signal.clip(-dead, dead)
    return bent


def folding(signal: Array, setting: Generator, _: Generator) -> Array:
    """Let samples overflow, so that they fold back or wrap around, or keep only their sign."""
    driven = at_peak(signal) * setting.uniform(1.5, 6)
    bent: Array = (np.sin(np.pi / 2 * driven), (driven + 1) % 2 - 1, np.sign(driven))[setting.choice([0, 0, 1, 1, 2])]
    return bent


def excitation(signal: Array, setting: Generator, _: Generator) -> Array:
    """Brighten speech with harmonics of its own upper band, as an exciter or a bandwidth extension does."""
    edge_hz = log_uniform(setting, 1_000, 3_800)
    driven = np.tanh(at_peak(band_limit(signal, edge_hz / 2, 2 * edge_hz, order=2)) * log_uniform(setting, 3, 40))
    harmonics = band_limit(driven + setting.uniform(0, 1) * np.abs(driven), edge_hz, 7_900, order=2)
    bright: Array = signal + noise_at_snr(signal, harmonics, setting.uniform(-10, 8))
    return bright


def muffling(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Record through a pocket or a wall, above the recorder's own hiss."""
    dull = band_limit(signal, 0, log_uniform(setting, 450, 2_200), order=int(setting.integers(2, 7)))
    return hissing(dull, setting.uniform(28, 55), rng)


def thinning(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Keep the upper part of the band, as a tiny loudspeaker does."""
    thin = band_limit(signal, log_uniform(setting, 500, 1_600), 7_900, order=int(setting.integers(2, 6)))
    return hissing(thin, setting.uniform(25, 55), rng)


def radio(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Pass speech through a two-way radio or a megaphone: a narrow band, overdriven, with hiss."""
    band = setting.uniform(300, 700), setting.uniform(2_000, 3_300)
    driven = np.tanh(at_peak(band_limit(signal, *band, order=3)) * log_uniform(setting, 1.5, 15))
    return band_limit(hissing(driven, setting.uniform(8, 30), rng), *band, order=2)


def equaliser(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Cut and boost bands by tens of decibels."""
    gains_db = setting.normal(0, setting.uniform(8, 16), setting.integers(6, 40))
    power = 10 ** (np.interp(np.linspace(0, 1, 513) ** 0.6, np.linspace(0, 1, len(gains_db)), gains_db) / 10)
    return hissing(coloured(signal, power), setting.uniform(30, 55), rng)


def notch(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Take out one or two wide bands."""
    hertz, power = np.linspace(1, RATE / 2, 257), np.ones(257)
    for _ in range(setting.integers(1, 3)):
        power[np.abs(np.log2(hertz / log_uniform(setting, 400, 3_500))) < setting.uniform(0.2, 0.9)] = 1e-5
    return hissing(coloured(signal, power), setting.uniform(30, 60), rng)


def replay(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Play speech from a small loudspeaker, and record it again across a room."""
    small = band_limit(signal, setting.uniform(250, 800), setting.uniform(3_500, 7_500), order=2)
    played = convolve(np.tanh(at_peak(small) * setting.uniform(1, 5)), synthetic_room(setting))
    return hissing(played, setting.uniform(15, 35), rng)


def hall(signal: Array, setting: Generator, _: Generator) -> Array:
    """Record from far away in a large or a bare room."""
    return convolve(signal, synthetic_room(setting, log_uniform(setting, 0.5, 2.2), setting.uniform(-16, 0)))


def echo(signal: Array, setting: Generator, _: Generator) -> Array:
    """Add repeats, from the ring of a pipe to a line's slow echo."""
    delay, repeats = int(log_uniform(setting, 0.002, 0.35) * RATE), np.arange(setting.choice([2, 6]))
    response = np.zeros(delay * repeats[-1] + 1)
    response[delay * repeats] = setting.uniform(0.4, 0.85) ** repeats
    return convolve(signal, response)


def compression(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Level speech with a fast gain control, which pumps the background."""
    threshold, release = log_uniform(setting, 0.002, 0.02), log_uniform(setting, 10, 300)
    noisy = hissing(signal, setting.uniform(20, 45), rng)
    return through_ffmpeg(noisy, f"acompressor=threshold={threshold:.3f}:ratio=20:attack=1:release={release:.0f}")


def dropouts(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Lose packets, and put silence or the packet before in their place."""
    size = int(setting.choice([10, 20, 20, 40, 80]) * RATE / 1_000)
    packets = np.pad(signal, (0, -len(signal) % size)).reshape(-1, size)
    arrived = rng.random(len(packets)) > setting.uniform(0.1, 0.4)
    repeated = packets[np.maximum.accumulate(np.arange(len(packets)) * arrived)]
    concealed: Array = repeated if setting.random() < 0.5 else packets * arrived[:, None]
    return concealed.ravel()[: len(signal)]


def stutter(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Repeat some pieces and skip others, as a stream that runs dry does."""
    size, share = int(log_uniform(setting, 0.02, 0.15) * RATE), setting.uniform(0.08, 0.25)
    pieces = np.pad(signal, (0, -len(signal) % size)).reshape(-1, size)
    counts = np.r_[1, rng.choice(3, len(pieces) - 1, p=[share, 1 - 2 * share, share])]
    return pieces.repeat(counts, 0).ravel()


def quantisation(signal: Array, setting: Generator, _: Generator) -> Array:
    """Store speech in three to seven bits, as a far too quiet recording is."""
    return np.round(at_peak(signal) * 2 ** setting.uniform(2, 6))


def aliasing(signal: Array, setting: Generator, _: Generator) -> Array:
    """Lower the rate without a filter."""
    step = int(setting.integers(2, 6))
    coarse = signal[::step]
    return coarse.repeat(step) if setting.random() < 0.5 else resample(coarse, RATE / step, RATE)


def starved_codec(signal: Array, setting: Generator, _: Generator) -> Array:
    """Code speech at the lowest bit rates, once or twice."""
    for name in setting.choice(["opus", "opus", "aac", "mp3", "gsm", "g723.1"], setting.integers(1, 3)):
        signal = through_codec(signal, str(name), bit_rate=1)
    return signal
