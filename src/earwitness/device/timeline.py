"""The shipped splice network's view of a recording of any length: log odds of a change, every 0.128 s."""

from collections.abc import Iterator
from functools import cache

import numpy as np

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
