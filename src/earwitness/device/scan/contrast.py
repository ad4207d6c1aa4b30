"""The scan's second opinion on a place: the channel and the voice before it, set against those after it."""

from collections.abc import Iterator, Sequence

import numpy as np

from earwitness.base.types import Array
from earwitness.device.bands import BANDS
from earwitness.device.channel import channel_model, estimate, pool
from earwitness.device.spreads import ANY_LEVEL, microphones, talkers
from earwitness.enhance.spectrogram import SEGMENT_SAMPLES
from earwitness.exhibit.passages import near_speech
from earwitness.features.presence import Sound
from earwitness.speaker import voiceprint
from earwitness.speaker.engines.engine import load_engine
from earwitness.speaker.sample import Sample

# A logistic regression on simulated joins of talkers whom the networks had not met; see splices.md.
ODDS_WEIGHT, EXCESS_WEIGHT, OFFSET = 1.29, 4.47, -4.6
UNDECIDED = -0.5  # log odds at which a place is neither reported nor cleared


def stretches(blocks: Iterator[Array], spans: Sequence[tuple[int, int]]) -> Iterator[Array]:
    """Cut spans of samples, in order of their starts, out of a stream. The stream is not read past the last."""
    held, first = np.zeros(0, np.float32), 0
    for start, end in spans:
        while True:
            dropped = int(np.clip(start - first, 0, len(held)))
            held, first = held[dropped:], first + dropped
            if first + len(held) >= end or (block := next(blocks, None)) is None:
                break
            held = np.concatenate([held, block])
        yield held[: end - first]


def weigh(odds: float, before: Array, after: Array) -> float:
    """Return the log odds of a change between two signals, given those of the splice network."""
    sides = [
        np.concatenate([estimate(part) for part in np.array_split(side, max(round(len(side) / SEGMENT_SAMPLES), 1))])
        for side in (before, after)
    ]
    if not all(map(len, sides)):
        return min(odds, UNDECIDED)
    left, right = (pool(side, BANDS) for side in sides)
    within = channel_model().arrays["within"]
    chance = (within + left.errors) / left.count + (within + right.errors) / right.count
    same = chance + talkers(BANDS, 0.3, 2.0) + ANY_LEVEL
    metric = np.linalg.inv(same) - np.linalg.inv(same + microphones(BANDS) / 2)

    def distance(difference: Array, expected: Array) -> float:
        """Measure the microphone-like part of a difference, in units of what chance gives."""
        return float(difference @ metric @ difference / np.sum(metric * expected))

    # Some talkers, rooms and codecs stray more than the network expects. The segments of each side show how much.
    singles = [
        (pool(one[None], BANDS), whole) for side, whole in zip(sides, (left, right), strict=True) for one in side
    ]
    strays = sum(distance(one.channel - whole.channel, within + one.errors) for one, whole in singles)
    excess = distance(left.channel - right.channel, chance) * (len(singles) - 1) / (strays + 1)
    return float(ODDS_WEIGHT * odds + EXCESS_WEIGHT * np.log(max(excess, 1e-3)) + OFFSET)


def one_voice(before: Array, after: Array) -> bool:
    """Tell whether the voice evidence favours one speaker in both signals. Too little speech does not."""
    engine = load_engine("compact")
    samples = [Sample.of(engine).add(sound, near_speech(sound)) for sound in map(Sound, (before, after))]
    if any(each.shortfall for each in samples):
        return False
    prints = voiceprint.voiceprints(engine, samples)
    return bool(voiceprint.weigh(engine, prints, np.array([0]), np.array([1])).log10_lr[0] > 0)
