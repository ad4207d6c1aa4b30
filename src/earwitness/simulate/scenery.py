"""Recorded and synthetic noise, rooms and microphones, and degradations drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from earwitness.audio.corpus import recordings
from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.base.types import Array
from earwitness.simulate.chain import Degradation
from earwitness.simulate.codecs import CODECS
from earwitness.simulate.noise import babble, excerpt, synthetic_noise
from earwitness.simulate.responses import synthetic_microphone, synthetic_room

NOISE_KEPT_S = 120  # of each noise file
LOW_RATES = (8_000, 8_000, 11_025, 12_000)
CODEC_SHARES = {"gsm": 7, "opus": 3, "g723.1": 2, "mp3": 2, "aac": 2, "mulaw": 1, "g726": 1, "g722": 1}


@dataclass(frozen=True)
class Scenery:
    """Folders of recorded noise and measured responses. Synthetic ones stand in for, and add to, each."""

    noise: Path | None = None
    rooms: Path | None = None
    microphones: Path | None = None

    @classmethod
    def of_kit(cls, kit: Path) -> "Scenery":
        """Name the training parts of the data kit."""
        return cls(kit / "noise/train", kit / "rooms/train", kit / "microphones/train")

    def check(self) -> None:
        """Read all three folders, so that a bad file is reported before any long work."""
        for folder in (self.noise, self.rooms, self.microphones):
            read_folder(folder)

    def draw_noise(self, length: int, rng: np.random.Generator, talkers: Sequence[Array] = ()) -> Array:
        """Take recorded or synthetic noise, or babble made of `talkers`."""
        recorded, choice = read_folder(self.noise), rng.random()
        if talkers and choice < 0.2:
            return babble(talkers, length, rng)
        if recorded and choice < 0.85:
            return excerpt(recorded[rng.integers(len(recorded))], length, rng)
        return synthetic_noise(length, rng)

    def draw_room(self, rng: np.random.Generator) -> Array:
        """Take a measured or a synthetic room response."""
        measured = read_folder(self.rooms)
        return measured[rng.integers(len(measured))] if measured and rng.random() < 0.4 else synthetic_room(rng)

    def draw_microphone(self, rng: np.random.Generator) -> Array:
        """Take a measured or a synthetic microphone response."""
        measured = read_folder(self.microphones)
        if measured and rng.random() < 0.25:
            return measured[rng.integers(len(measured))]
        return synthetic_microphone(rng)


@lru_cache(maxsize=8)
def read_folder(folder: Path | None) -> list[Array]:
    """Read the start of every channel of every recording in a folder, once."""
    if folder is None:
        return []
    starts = [Audio(file).start(NOISE_KEPT_S) for file in recordings(folder)]
    return [np.ascontiguousarray(channel) for start in starts for channel in start.T if channel.any()]


def random_degradation(
    scenery: Scenery,
    rng: np.random.Generator,
    talkers: Sequence[Array] = (),
    *,
    room: float = 0.2,
    microphone: float = 0.4,
    noise: float = 0.7,
    codec: float = 0.3,
    snr_db: tuple[float, float] = (-5, 25),
) -> Degradation:
    """Draw a degradation. Four options are probabilities; a telephone codec mostly comes with its band."""
    name = bit_rate = band = None
    if rng.random() < codec:
        shares = np.array(list(CODEC_SHARES.values()))
        name = str(rng.choice(list(CODEC_SHARES), p=shares / shares.sum()))
        bit_rate = int(rng.uniform(0.6, 1.4) * CODECS[name].bit_rate)
        if CODECS[name].sample_rate < RATE and rng.random() < 0.8:
            band = (rng.uniform(150, 400), rng.uniform(3200, 3700))
    return Degradation(
        room=scenery.draw_room(rng) if rng.random() < room else None,
        microphone=scenery.draw_microphone(rng) if rng.random() < microphone else None,
        noise=partial(scenery.draw_noise, talkers=talkers) if rng.random() < noise else None,
        snr_db=rng.uniform(*snr_db),
        band_hz=band,
        sample_rate=rng.choice(LOW_RATES) if rng.random() < codec / 4 else RATE,
        codec=name,
        bit_rate=bit_rate,
    )
