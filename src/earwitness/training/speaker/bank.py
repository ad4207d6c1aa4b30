"""A corpus laid out for fast random crops: each speaker's speech, without long pauses, in one file on disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.base.errors import AudioError, EarwitnessError
from earwitness.base.progress import log
from earwitness.base.types import Array
from earwitness.base.workers import Workers, chunks
from earwitness.exhibit.passages import near_speech
from earwitness.features.presence import Sound
from earwitness.features.spectrum import SPEECH_HOP

KEPT_S = 120  # of each recording
SPEAKER_S = 240  # no further recording of a speaker is read
LEAST_SPEAKER_S = 1.5
LEAST_AUDIO_S = 60
LEVEL = 2_500  # RMS of the stored samples


@dataclass(frozen=True)
class Bank:
    """The speakers' `names`, and where each one's 16-bit samples lie in `file`. It maps no memory and can travel."""

    file: Path
    names: Array
    starts: Array
    lengths: Array

    @classmethod
    def open(cls, folder: Path) -> "Bank":
        """Find a bank that `build_bank` wrote."""
        with np.load(folder / "index.npz") as index:
            return cls(folder / "samples.int16", **index)

    def speech(self, speaker: int, start: int = 0, length: int | None = None) -> Array:
        """Return a speaker's samples from `start`: `length` of them, or as many as there are."""
        count = min(self.lengths[speaker] - start, length or self.lengths[speaker])
        return np.fromfile(self.file, np.int16, count, offset=2 * (self.starts[speaker] + start)) / np.float32(2**15)

    def crop(self, speaker: int, length: int, rng: np.random.Generator) -> Array:
        """Take `length` samples from a random place, going round again at the end."""
        head = self.speech(speaker, int(rng.integers(self.lengths[speaker])), length)
        return head if len(head) == length else np.r_[head, np.resize(self.speech(speaker, 0, length), length)][:length]

    def talkers(self, count: int, rng: np.random.Generator) -> list[Array]:
        """Take the speech of speakers at random, for babble."""
        return [self.speech(speaker, 0, 20 * RATE) for speaker in rng.integers(len(self.names), size=count)]


def build_bank(speakers: Mapping[str, Sequence[Path]], folder: Path) -> Bank:
    """Write a bank into `folder`. It takes 115 MB an hour. A recording that cannot be read is named and left out."""
    lengths = {}
    batches = Workers().map(_speech_of_each, chunks(speakers.values(), 8), "Reading the corpus")
    with (folder / "samples.int16").open("wb") as out:
        for name, samples in zip(speakers, (each for batch in batches for each in batch), strict=True):
            if len(samples) >= LEAST_SPEAKER_S * RATE:
                out.write(samples.data)
                lengths[name] = len(samples)
    sizes = np.array(list(lengths.values()), np.int64)
    if (found_s := sizes.sum() / RATE) < LEAST_AUDIO_S:
        raise EarwitnessError(f"the corpus holds {found_s:.0f} s of speech, and at least {LEAST_AUDIO_S} s is needed")
    np.savez(folder / "index.npz", names=list(lengths), starts=sizes.cumsum() - sizes, lengths=sizes)
    return Bank.open(folder)


def joined_speech(files: Sequence[Path], most_s: float = SPEAKER_S) -> Array:
    """Join the speech of recordings, each at unit power, until there is `most_s` of it."""
    parts = [np.zeros(0, np.float32)]
    for file in files:
        if sum(map(len, parts)) >= most_s * RATE:
            break
        try:
            sound = Sound(Audio(file, channel=1).start(KEPT_S)[:, 0])
        except AudioError as error:
            log.warning("left out %s", error)
            continue
        if len(sound.signal) > RATE // 5 and (kept := near_speech(sound).repeat(SPEECH_HOP)).any():
            speech = sound.signal[: len(kept)][kept]
            parts.append(speech / speech.std())
    return np.concatenate(parts)


def _speech_of_each(speakers: list[Sequence[Path]]) -> list[Array]:
    return [(LEVEL * joined_speech(files)).round().clip(-32_767, 32_767).astype(np.int16) for files in speakers]
