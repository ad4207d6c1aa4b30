"""An exhibit as passages of speech: every track, with its channels treated, a minute at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from earwitness.audio.stream import Block
from earwitness.base.types import Array
from earwitness.enhance.channels import TreatedChannel, treat_channels
from earwitness.enhance.treatment import Method, Treatment
from earwitness.exhibit.reader import Reader
from earwitness.exhibit.repeats import Repeats
from earwitness.features.presence import Sound, runs, widen
from earwitness.features.spectrum import FRAME_RATE, SPEECH_HOP

MARGIN_FRAMES = 20  # kept on both sides of speech
FEWEST_FRAMES = 20  # in a passage
MOST_KEPT = 8  # passages, of a recording that is one block long


@dataclass(frozen=True, eq=False)
class Passage:
    """Up to 90 s of one sound. `start` counts frames; `selected` marks speech and its margins among `allowed`."""

    track: int
    start: int
    treated: TreatedChannel
    allowed: Array
    selected: Array

    @property
    def sound(self) -> Sound:
        """The signal and its frames."""
        return self.treated.sound

    def ranges(self, frames: Array) -> list[tuple[float, float]]:
        """Return the times of the speech among some of this passage's frames."""
        spans = (runs(frames & self.sound.presence.speech) + self.start) / FRAME_RATE
        return [(start, end) for start, end in spans.tolist()]


def near_speech(sound: Sound) -> Array:
    """Mark the frames that an engine is given: none, in a sound of noise alone."""
    return widen(sound.presence.speech & sound.presence.credible, MARGIN_FRAMES)


class Passages:
    """An exhibit's passages, as often as they are needed. A recording of one block is treated only once.

    After a whole pass, `treatments` says what was done with each track that opened, and `repeated_s` how much of its
    speech was left out because it had been met already.
    """

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.treatments: dict[int, dict[Treatment, None]] = {}
        self.repeated_s: dict[int, float] = {}
        self._kept: list[Passage] | None = None

    def __iter__(self) -> Iterator[Passage]:
        return self._read() if self._kept is None else iter(self._kept)

    def _read(self) -> Iterator[Passage]:
        repeats, repeated = Repeats(), Counter[int]()
        kept: list[Passage] | None = []
        for track in self.reader.tracks():
            for block in self.reader.blocks(track):
                treatments = self.treatments.setdefault(track, {})
                kept = None if block.start or len(kept or ()) > MOST_KEPT else kept
                for start, treated, allowed in self._sounds(block):
                    near, new = near_speech(treated.sound), allowed
                    if treated.method is Method.PARTIES or self.reader.track_count > 1:
                        new = allowed & ~repeats.mark(track, start, treated.sound, allowed & near)
                    repeated[track] += int(np.count_nonzero(treated.sound.presence.speech & allowed & near & ~new))
                    if np.count_nonzero(near & new) >= FEWEST_FRAMES:
                        treatments[treated.treatment] = None
                        passage = Passage(track, start, treated, new, near & new)
                        kept = None if kept is None else [*kept, passage]
                        yield passage
        if not self.treatments:
            raise next(iter(self.reader.unread.values()))
        self._kept, self.repeated_s = kept, {track: count / FRAME_RATE for track, count in repeated.items()}

    def _sounds(self, block: Block) -> Iterator[tuple[int, TreatedChannel, Array]]:
        """Yield each sound of a block with its first frame, and the frames of it that may be used."""
        samples, start = block.samples, block.start // SPEECH_HOP
        allowed = self.reader.chosen(start, len(samples) // SPEECH_HOP, FRAME_RATE)
        if allowed.sum() < FEWEST_FRAMES:
            return
        if self.reader.ranges is not None:  # what lies outside the chosen times must not steer separation or level
            low, high = np.flatnonzero(allowed)[[0, -1]]
            allowed, start = allowed[low : high + 1], start + int(low)
            samples = samples[low * SPEECH_HOP : (high + 1) * SPEECH_HOP] * allowed.repeat(SPEECH_HOP)[:, None]
        if channel := self.reader.exhibit.channel:
            found = [TreatedChannel(Sound(np.ascontiguousarray(samples[:, 0])), channel - 1, Method.CHOSEN)]
        else:
            found = treat_channels(samples)
        for treated in found:
            yield start, treated, allowed if treated.own is None else allowed & treated.own
