"""A corpus laid out for fast random crops: one file of 16-bit samples on disk, with an index beside it.

Every recording is stored at several speeds, each of which counts as a new speaker, and once more at each speed
through a real codec. Codecs are too slow to run inside the training loop.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from earwitness.audio.recording import RATE, resample
from earwitness.base.errors import EarwitnessError
from earwitness.base.types import Array
from earwitness.base.workers import Workers
from earwitness.simulate.chain import Scenery, random_degradation
from earwitness.training.speaker.examples import over_corpus

SPEEDS = (1.0, 0.9, 1.1, 0.8, 1.2)
PLAIN, CODED, CODED_NOISY = range(3)
LEAST_AUDIO_S = 60


@dataclass(frozen=True)
class Bank:
    """`samples` is int16; the other arrays have one value for each stored copy."""

    samples: Array
    starts: Array
    lengths: Array
    labels: Array
    kinds: Array

    @classmethod
    def open(cls, folder: Path) -> "Bank":
        """Map a bank that `build_bank` wrote."""
        return cls(np.memmap(folder / "samples.int16", np.int16, "c"), *np.load(folder / "index.npy").T)

    def talkers(self, count: int, rng: np.random.Generator) -> list[Array]:
        """Take plain copies at random, for babble."""
        chosen = rng.choice(np.flatnonzero(self.kinds == PLAIN), count)
        return [self.samples[self.starts[i] :][: min(self.lengths[i], 20 * RATE)].astype(np.float32) for i in chosen]


def build_bank(speakers: Mapping[str, Sequence[Path]], scenery: Scenery, folder: Path) -> Bank:
    """Write a bank into `folder`. It takes about 1.2 GB for each hour of speech."""
    index, start = [], 0
    with (folder / "samples.int16").open("wb") as out:
        for speaker, copies in over_corpus(partial(_copies, scenery), speakers, Workers(), "Speeds and codecs"):
            for speed, kind, samples in copies:
                out.write(samples.data)
                index.append((start, len(samples), speaker * len(SPEEDS) + speed, kind))
                start += len(samples)
    if (found_s := start / RATE / 2 / len(SPEEDS)) < LEAST_AUDIO_S:
        raise EarwitnessError(
            f"the corpus holds {found_s:.0f} s of usable audio, and at least {LEAST_AUDIO_S} s is needed"
        )
    np.save(folder / "index.npy", np.array(index))
    return Bank.open(folder)


def _copies(scenery: Scenery, signal: Array, rng: np.random.Generator) -> list[tuple[int, int, Array]]:
    copies = []
    for index, speed in enumerate(SPEEDS if len(signal) > RATE and signal.any() else ()):
        plain = resample(signal, RATE * speed, RATE)
        degradation = random_degradation(rng, room=0.1, microphone=0.3, noise=0.6, codec=1, snr_db=(8, 25))
        coded = degradation.apply(plain, scenery, rng)
        copies += [
            (index, PLAIN, _pcm(plain)),
            (index, CODED if degradation.snr_db is None else CODED_NOISY, _pcm(coded)),
        ]
    return copies


def _pcm(signal: Array) -> Array:
    scaled: Array = np.round(signal * (32_000 / max(float(np.abs(signal).max()), 1e-9))).astype(np.int16)
    return scaled
