"""The default channel estimate: what the shipped channel network makes of each segment, and of many together.

Levels are natural logarithms of power in the bands of `device.bands`, up to a constant. An estimate holds the
spectrum of average speech as well as the channel; that is the same for all devices, and drops out of every comparison.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from earwitness.base.types import Array
from earwitness.device.bands import BANDS, audible, band_power, log_power
from earwitness.models.file import Model
from earwitness.models.network import Network
from earwitness.models.releases import current_hash, released_model

CHANNEL, APART, SHARED, _, FLOOR = range(5)  # the rows of an estimate; `training.channel` describes them
LEAST_FRAMES = 96
LEVEL_BANDS = slice(8, 28)  # 250 to 850 Hz, which every line carries and noise seldom hides


def channel_model(network: str | None = None) -> Model:
    """Return the shipped network, or the earlier one whose SHA-256 is `network`, with the covariances of its errors."""
    return released_model("channel", "channel", network or current_hash("channel"))


@cache
def _network(model: Model) -> Network:
    return Network(model.arrays["network"])


def estimate(segment: Array, network: str | None = None) -> Array:
    """Return the estimate for a few seconds of audio, (1, 5, bands); with too little sound in them, (0, 5, bands)."""
    power = band_power(segment)
    power = power[audible(power)]
    if len(power) < LEAST_FRAMES:
        return np.zeros((0, 5, BANDS), np.float32)
    found = _network(channel_model(network))(log_power(power)[None])[0]
    found[:, [CHANNEL, FLOOR]] -= found[:, CHANNEL, LEVEL_BANDS].mean()
    return found


def conditions(estimates: Array) -> Array:
    """Describe how noise lies over each segment, (segments, 32), by the network's doubt about groups of bands."""
    doubt: Array = np.log(estimates[:, [APART, SHARED]]).reshape(len(estimates), 32, -1).mean(2)
    return doubt


@dataclass(frozen=True, eq=False)
class Pooled:
    """Segments taken together. `errors` is the covariance that the network expects of one; `count` is their worth."""

    channel: Array
    floor: Array
    condition: Array
    errors: Array
    count: float
    network: str


def pool(estimates: Array, bands: int, network: str | None = None) -> Pooled:
    """Average the first `bands` of segments, trusting those more that the network is surer of."""
    model = channel_model(network)
    rows = estimates[..., :bands].astype(np.float64)
    weights = np.exp(-2 * np.log(rows[:, APART]).mean(1))
    weights /= weights.sum()
    shared = rows[:, SHARED].T * weights @ rows[:, SHARED] * model.arrays["shared"][:bands, :bands]
    return Pooled(
        channel=weights @ rows[:, CHANNEL],
        floor=weights @ rows[:, FLOOR],
        condition=weights @ conditions(estimates),
        errors=shared + np.diag(weights @ rows[:, APART] ** 2 + 1e-3),
        count=float(1 / (weights @ weights)),
        network=model.sha256,
    )
