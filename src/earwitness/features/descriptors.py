"""Numbers that describe how speech was recorded and processed. No speaker network has any part in them."""

import numpy as np
from scipy import fft

from earwitness.base.types import Array
from earwitness.features import pitch
from earwitness.features.presence import Sound
from earwitness.features.spectrum import SPEECH_HOP, frames, log_bands, power_spectra

MOST_FRAMES = 1_000
PITCH_FRAMES = 100
LONG_WINDOW = np.hanning(8_192).astype(np.float32)  # resolves the harmonics of hum, and holds an echo
LONG_FRAMES = 12
TINY = np.float32(1e-12)


def descriptors(sound: Sound, selected: Array) -> Array:
    """Describe the first ten seconds of a sound's selected frames."""
    places = np.flatnonzero(selected)[:MOST_FRAMES]
    logs, presence = log_bands(sound.bands[places]), sound.presence
    wave = sound.signal[: len(selected) * SPEECH_HOP].reshape(-1, SPEECH_HOP)[places].ravel() / np.float32(sound.peak)
    wave -= wave.mean()
    levels = logs[:, 8:60].mean(1)
    loud = levels >= np.median(levels)
    detector = presence.share[places].mean(), presence.log_odds[places].clip(-8, 8).mean() / 4, np.log(len(places))
    parts = _spectrum(logs, loud), _dynamics(logs, levels), _tones(wave), _voicing(wave, loud), _wave(wave), detector
    return np.nan_to_num(np.concatenate(parts).astype(np.float32))


def _groups(values: Array, count: int) -> Array:
    means: Array = values.reshape(*values.shape[:-1], count, -1).mean(-1)
    return means


def _spectrum(logs: Array, loud: Array) -> Array:
    """The level, spread and floor of each part of the spectrum, and how ragged it is in loud and in quiet frames."""
    coarse, ragged = _groups(logs, 20), np.abs(logs[:, 2:] + logs[:, :-2] - 2 * logs[:, 1:-1])
    mean, floor = coarse.mean(0), np.partition(coarse, len(coarse) // 20, 0)[len(coarse) // 20]
    both = (weights @ ragged / max(weights.sum(), 1) for weights in (1.0 * loud, 1.0 * ~loud))
    return np.concatenate([mean, coarse.std(0), mean - floor, *(_groups(each, 6) for each in both)])


def _dynamics(logs: Array, levels: Array) -> Array:
    """How fast bands change, whether they rise faster than they fall, and the spectrum of the level itself."""
    coarse = _groups(logs, 8)
    near, far, turn = (coarse[lag:] - coarse[:-lag] for lag in (1, 8, 3))
    skew = (turn * turn * turn).mean(0) / (turn.std(0) ** 3 + TINY)
    flicker = _groups(np.abs(logs[1:] - logs[:-1]).mean(0), 8)
    jumps = np.percentile(np.diff(levels), [1, 10, 90, 99])
    modulation = np.abs(fft.rfft(levels - levels.mean(), 1_024)[1:]) ** 2 / len(levels) + TINY
    octaves = np.split(modulation, [16, 32, 64, 128, 256])
    shape = np.log([(each.mean(), each.max() / each.mean()) for each in octaves]).ravel()
    return np.concatenate([np.abs(near).mean(0), np.abs(far).mean(0), skew, flicker, jumps, shape])


def _tones(wave: Array) -> Array:
    """Lines that stay in the spectrum, and the ripple that an echo or a comb of harmonics leaves in it."""
    framed = frames(np.pad(wave, (0, max(len(LONG_WINDOW) - len(wave), 0))), len(LONG_WINDOW), 2_048)
    power = power_spectra(framed[:: -(-len(framed) // LONG_FRAMES)], LONG_WINDOW, len(LONG_WINDOW))[:, :-1]
    steady = np.log(power + TINY).mean(0)
    lines = (steady - np.convolve(np.pad(steady, 12, "edge"), np.ones(25) / 25, "valid")) * np.sqrt(len(power))
    parts = np.split(lines, [256, 1_024, 2_048])
    ripples = np.split(np.abs(fft.irfft(steady[:2_049] - steady.mean()))[16:2_048], [32, 128, 512])
    return np.log([*(f(each) + 1e-3 for each in parts for f in (np.std, np.max)), *(r.max() + 1e-4 for r in ripples)])


def _voicing(wave: Array, loud: Array) -> Array:
    """How periodic the loud frames are, and how their pitch lies and moves."""
    framed = frames(wave, len(pitch.WINDOW), SPEECH_HOP)
    places = np.flatnonzero(loud[2 : len(framed) + 1])
    places = places[:: max(-(-2 * len(places) // PITCH_FRAMES), 1)] if len(places) else np.zeros(1, int)
    hertz, periodicity = pitch.periods(framed[np.r_[places, places + 1]])
    octaves = np.log2(hertz / 150)
    low, middle, high = np.percentile(octaves, [25, 50, 75])
    steps = np.log(np.percentile(np.abs(np.subtract(*np.split(octaves, 2))), [30, 60]) + 2e-3)
    return np.concatenate([np.percentile(periodicity, [10, 50, 90]), (middle, np.log(high - low + 0.02)), steps])


def _wave(wave: Array) -> Array:
    """The shape of the samples' distribution, which overload, clicks, gates and coarse steps change."""
    found = []
    for values in (wave, np.diff(wave, prepend=0).astype(np.float32)):
        squares, sizes = values * values, np.abs(values)
        power, rows = squares.mean() + TINY, squares.reshape(-1, SPEECH_HOP)
        strong = rows.mean(1) >= 0.5 * power
        found += [
            np.log(squares.max() / power + 1),
            np.log(squares @ squares / len(values) / power**2 + 1),
            np.log(abs(squares @ values) / len(values) / power**1.5 + 0.02),
            np.log(np.mean(sizes > 0.8 * sizes.max()) + 1e-5),
            np.log(np.mean(sizes[::4] < 1e-3 * np.sqrt(power)) + 1e-3),
            np.log((rows.max(1) / (rows.mean(1) + TINY)) @ strong / max(strong.sum(), 1) + 1),
        ]
    return np.array(found)
