"""Bringing speech to one comfortable level. Only speech steers the gain, so pauses are not pumped up."""

from itertools import pairwise

import numpy as np

from earwitness.audio.recording import RATE, decibels
from earwitness.base.types import Array
from earwitness.features.presence import Sound, runs, widen
from earwitness.features.spectrum import FRAME_RATE, SPEECH_HOP

TARGET_DBFS = -23  # the mean power of speech, which leaves room for its peaks
SLACK_DB = 3  # the gain stays as it is while speech lies this near the target
CEILING = 0.95
PAUSE_FRAMES, PHRASE_FRAMES, FEWEST_FRAMES = 16, 150, 25  # what parts two phrases; a long one's pieces; the least
NATURAL_DB, UNNATURAL_DB = 6, 10  # phrases that differ from the usual by the first are left, by the second evened
MOST_DB = 30  # for one phrase
RAMP_FRAMES = 10
LIKELY = 0.85  # the log odds of speech from which a frame counts toward a phrase


def speech_level_db(sound: Sound) -> float | None:
    """Return the level of the usual phrase, or None where no one speaks."""
    spans, levels = _phrases(sound)
    return _usual(spans, levels) if len(spans) else None


def evening_db(sound: Sound) -> Array:
    """Return the gain for each frame that brings phrases far from the usual level to it.

    In a pause the gain moves to the lower of its two neighbours at once, so that a loud start is never raised.
    """
    from scipy.ndimage import uniform_filter1d

    spans, levels = _phrases(sound)
    gains = np.zeros(len(sound.bands))
    if len(spans) < 2:
        return gains
    misses = _usual(spans, levels) - levels
    own = (misses * np.interp(np.abs(misses), (NATURAL_DB, UNNATURAL_DB), (0, 1))).clip(-MOST_DB, MOST_DB)
    pauses = np.r_[min(own[0], 0), np.minimum(own[:-1], own[1:]), min(own[-1], 0)]
    for gain, (start, end) in zip(pauses, np.r_[0, spans.ravel(), len(gains)].reshape(-1, 2), strict=True):
        gains[start:end] = gain
    for gain, (start, end) in zip(own, spans, strict=True):
        gains[start:end] = gain
    smooth: Array = uniform_filter1d(gains, RAMP_FRAMES, mode="nearest")
    return smooth


def amplified(signal: Array, gains_db: Array) -> Array:
    """Apply a gain for each frame."""
    centres = (np.arange(len(gains_db)) + 0.5) * SPEECH_HOP
    louder: Array = signal * np.interp(np.arange(len(signal)), centres, 10 ** (gains_db / 20)).astype(np.float32)
    return louder


def limited(signal: Array) -> Array:
    """Lower the gain for a few milliseconds around each peak that would clip."""
    if np.abs(signal).max() <= CEILING:
        return signal
    from scipy.ndimage import minimum_filter1d, uniform_filter1d

    width = RATE // FRAME_RATE + 1
    needed = minimum_filter1d(CEILING / np.maximum(np.abs(signal), CEILING), 2 * width)
    held: Array = signal * uniform_filter1d(needed, width)
    return held


def _phrases(sound: Sound) -> tuple[Array, Array]:
    """Return the first and last frame of each phrase, (phrases, 2), and the talker's level in it in dBFS."""
    presence, count = sound.presence, len(sound.bands)
    speech = presence.speech & presence.credible
    power = np.square(sound.signal[: count * SPEECH_HOP], dtype=float).reshape(count, SPEECH_HOP).mean(1)
    power *= (sound.bands * presence.share).sum(1) / (sound.bands.sum(1) + 1e-30)
    spans = [
        (first, last)
        for start, end in runs(widen(speech, PAUSE_FRAMES // 2))
        for first, last in pairwise(np.linspace(start, end, max((end - start) // PHRASE_FRAMES, 1) + 1).astype(int))
        if np.count_nonzero(presence.log_odds[first:last] > LIKELY) >= FEWEST_FRAMES
    ]
    levels = [power[first:last][speech[first:last]].mean() for first, last in spans]
    return np.array(spans, int).reshape(-1, 2), decibels(np.array(levels))


def _usual(spans: Array, levels: Array) -> float:
    return float(np.quantile(levels, 0.5, method="inverted_cdf", weights=np.diff(spans)[:, 0]))
