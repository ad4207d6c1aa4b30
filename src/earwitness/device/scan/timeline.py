"""The shipped splice network's view of a recording of any length: log odds of a change, every 0.128 s."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit

from earwitness.base.types import Array
from earwitness.device.bands import FRAME_S, audible, band_power, log_power
from earwitness.enhance.spectrogram import HOP
from earwitness.models.file import Model, shipped_model
from earwitness.models.network import Network

STEP_FRAMES = 8
STEP_SAMPLES = STEP_FRAMES * HOP
STEP_S = STEP_FRAMES * FRAME_S
BLOCK_STEPS = 120  # 15.36 s; the network reads two blocks at a time
LEAST_STEPS = 24  # of sound in such a window
NEAR_S, WITHIN_S = 0.5, 2.0
NEAR, WITHIN, TALKER = range(3)  # a new microphone near a step or within reach of it, and a new talker within reach
NO_CHANGE = -10.0  # log odds where there is nothing to judge by
LEAST_ODDS = -2.5  # of a place that is worth weighing
APART_S = 3.5  # the least time between two changes
MOST_POINTS = 2_000  # of a timeline in a result


def splice_model() -> Model:
    """Return the shipped network."""
    return shipped_model("splices", "splices")


@cache
def _network() -> Network:
    return Network(splice_model().arrays["network"])


def windows(blocks: Iterator[Array]) -> Iterator[tuple[Array, int]]:
    """Yield each pair of neighbouring blocks, joined, with the number of samples that the last pair held too."""
    before, seen = next(blocks, None), 0
    for block in blocks:
        yield np.concatenate([before, block]), seen
        before, seen = block, len(block)
    if before is not None and not seen:
        yield before, 0


def window_odds(signal: Array) -> Array:
    """Return log odds, (3, steps). Digital silence is closed up for the network, and put back afterwards."""
    steps = np.arange(len(signal) // STEP_SAMPLES)
    power = band_power(signal)
    sound = np.flatnonzero(audible(power))
    if len(sound) < LEAST_STEPS * STEP_FRAMES:
        return np.full((3, len(steps)), NO_CHANGE, np.float32)
    odds = _network()(log_power(power[sound])[None])[0][0]
    places = sound[::STEP_FRAMES][: odds.shape[1]] / STEP_FRAMES
    return np.array([np.interp(steps, places, row, NO_CHANGE, NO_CHANGE) for row in odds], np.float32)


def joined(parts: list[Array]) -> Array:
    """Blend the odds of windows that start a block apart, trusting each most at its middle."""
    total = np.zeros((4, (len(parts) - 1) * BLOCK_STEPS + parts[-1].shape[1]), np.float32)
    for index, odds in enumerate(parts):
        weights = np.bartlett(odds.shape[1] + 2)[1:-1] ** 2
        total[:, index * BLOCK_STEPS :][:, : len(weights)] += np.vstack([odds * weights, weights])
    blend: Array = total[:3] / total[3]
    return blend


def logistic(odds: Array | float) -> Array:
    """Turn log odds into a strength from 0 to 1."""
    strength: Array = expit(odds, dtype=np.float64)
    return strength


@dataclass(frozen=True)
class Proposal:
    """A step at which the microphone may change, with the network's log odds."""

    step: int
    odds: float


def proposals(odds: Array, allowed: Array) -> list[Proposal]:
    """Return the likeliest places among the `allowed` steps, in order of time."""
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    second = round(1 / STEP_S)
    near, reach = uniform_filter1d(logistic(odds[NEAR]), second + 1), maximum_filter1d(odds[WITHIN], 2 * second + 1)
    peaks = highest_peaks(near, APART_S / STEP_S)
    kept = peaks[(reach[peaks] >= LEAST_ODDS) & allowed[peaks]].tolist()
    return [Proposal(step, float(reach[step])) for step in kept]


def highest_peaks(curve: Array, apart: float) -> Array:
    """Do as `scipy.signal.find_peaks` with a distance, whose import takes as long as scanning a minute does."""
    peaks = 1 + np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:]))
    kept, covered, reach = [], np.zeros(len(curve), bool), int(np.ceil(apart)) - 1
    for peak in peaks[np.argsort(-curve[peaks], kind="stable")]:
        if not covered[peak]:
            kept.append(peak)
            covered[max(peak - reach, 0) : peak + reach + 1] = True
    return np.array(sorted(kept), int)


@dataclass(frozen=True, eq=False)
class Timeline:
    """The network's highest strength of a new microphone, and of a new talker, in each stretch of `step_s`."""

    step_s: float
    microphone: Array
    talker: Array

    @classmethod
    def of(cls, odds: Array) -> "Timeline":
        """Thin log odds to what a plot can show."""
        stride = -(-odds.shape[1] // MOST_POINTS)
        highest = logistic(np.maximum.reduceat(odds, np.arange(0, odds.shape[1], stride), axis=1)).round(3)
        return cls(round(stride * STEP_S, 3), highest[WITHIN], highest[TALKER])
