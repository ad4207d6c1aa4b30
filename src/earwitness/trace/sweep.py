"""The one pass over a recording at its own rate, which keeps what every check needs."""

from dataclasses import dataclass

import numpy as np

from earwitness.audio.stream import Audio
from earwitness.base.jobs import checkpoint
from earwitness.base.types import Array
from earwitness.trace.background import cell_levels
from earwitness.trace.coding import band
from earwitness.trace.coding.follower import Follower
from earwitness.trace.coding.presence import Presence
from earwitness.trace.narrowband import Narrowband

LOWEST_CODED_HZ = 8_000  # the lowest rate of MP3 and AAC


@dataclass(frozen=True, eq=False)
class Sweep:
    """The channels mixed: their `sound`, the level of each 10 ms, the long-term `power` spectrum, and frame `grids`."""

    sound: Narrowband
    levels_db: Array
    power: Array
    grids: list[Presence]


class Mixer:
    """Mixes the channels of each block. Those of opposite polarity are turned over, or they would cancel."""

    def __init__(self) -> None:
        self._gains: Array | None = None
        self._strongest = 0

    def views(self, samples: Array) -> list[Array]:
        """Return the mix, and the strongest channel where it differs: an encoder quantises one or the other."""
        if samples.shape[1] == 1:
            return [samples[:, 0]]
        if self._gains is None:
            centred = samples[::7] - samples[::7].mean(0)
            products = centred.T @ centred
            if not products.any():
                return [np.ascontiguousarray(samples[:, 0])] * 2
            powers = products.diagonal()
            self._strongest = int(powers.argmax())
            opposed = products[self._strongest] < -0.5 * np.sqrt(powers) * np.sqrt(powers.max())
            self._gains = np.where(opposed, -1, 1).astype(np.float32) / samples.shape[1]
        return [samples @ self._gains, np.ascontiguousarray(samples[:, self._strongest])]


def sweep(audio: Audio) -> Sweep:
    """Decode a track once."""
    levels: list[Array] = []
    mixer, power = Mixer(), np.zeros(band.SIZE // 2 + 1)
    for block in audio.native_blocks():
        checkpoint()
        rate, views = block.sample_rate, mixer.views(block.samples)
        if not levels:
            sound, follower = Narrowband(rate), Follower(rate)
        sound.add(views[0])
        levels.append(cell_levels(views[0], rate))
        power += (own := band.spectrum(views[0]))
        if rate >= LOWEST_CODED_HZ:
            follower.add(views, block.start // rate, band.sound_ends_hz(own, rate))
    return Sweep(sound.finish(), np.concatenate(levels), power / len(levels), follower.found)
