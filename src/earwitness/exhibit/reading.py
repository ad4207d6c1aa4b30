"""A recording together with the user's choice of what in it to use, read as passages of speech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from earwitness.audio.ranges import Ranges, merge, parse_ranges, within
from earwitness.audio.recording import RATE, Source
from earwitness.audio.stream import Audio, Block
from earwitness.base.errors import AudioError, UsageError
from earwitness.base.types import Array
from earwitness.enhance.channels import TreatedChannel, treat_channels
from earwitness.features.presence import Sound, runs, widen
from earwitness.features.spectrum import FRAME_RATE, SPEECH_HOP

MARGIN_FRAMES = 20  # kept on both sides of speech
FEWEST_FRAMES = 20  # in a passage


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A source of audio, and which part of it to use. Without a choice, all of it is used.

    `channel` and `voice` count from 1; voices are numbered as `inspect` lists them for the same choices. `times` is
    text such as `1:05-2:30` or pairs of seconds. `voices` gives the number of voices, which is otherwise estimated.
    """

    source: Source
    channel: int | None = None
    times: str | Sequence[tuple[float, float]] | None = None
    voice: int | None = None
    voices: int | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if any(number is not None and number < 1 for number in (self.channel, self.voice, self.voices)):
            raise UsageError("channels and voices count from 1")

    @property
    def ranges(self) -> Ranges | None:
        """The chosen times, merged."""
        if self.times is None:
            return None
        return parse_ranges(self.times) if isinstance(self.times, str) else merge(self.times)


def as_exhibit(source: Source | Exhibit) -> Exhibit:
    """Wrap a bare source."""
    return source if isinstance(source, Exhibit) else Exhibit(source)


@dataclass(frozen=True, eq=False)
class Passage:
    """Up to 90 s of one sound. `start` counts frames; `selected` marks speech and its margins among `allowed`."""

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
    """An exhibit's passages, as often as they are needed. A recording of one block is decoded only once."""

    def __init__(self, exhibit: Exhibit) -> None:
        self.audio = Audio(exhibit.source, name=exhibit.name)
        self.methods: dict[str, None] = {}
        self._channel, self._ranges = exhibit.channel, exhibit.ranges
        self._kept: list[Passage] | None = None

    def __iter__(self) -> Iterator[Passage]:
        if self._kept is None:
            blocks = self.audio.blocks()
            first = list(islice(blocks, 2))
            if len(first) > 1:
                return (passage for block in chain(first, blocks) for passage in self._passages(block))
            self._kept = [passage for block in first for passage in self._passages(block)]
        return iter(self._kept)

    def _passages(self, block: Block) -> Iterator[Passage]:
        samples, start = block.samples, block.start // SPEECH_HOP
        count, channels = len(samples) // SPEECH_HOP, samples.shape[1]
        if self._channel is not None and self._channel > channels > 1:
            raise AudioError(self.audio.name, f"has {channels} channels, so there is no channel {self._channel}")
        allowed = np.ones(count, bool)
        if self._ranges is not None:
            allowed = within(self._ranges, (start + np.arange(count) + 0.5) / FRAME_RATE)
            if allowed.any():  # what lies outside the chosen times must not steer the separation or the level
                low, high = np.flatnonzero(allowed)[[0, -1]]
                allowed, start = allowed[low : high + 1], start + int(low)
                samples = samples[low * SPEECH_HOP : (high + 1) * SPEECH_HOP] * allowed.repeat(SPEECH_HOP)[:, None]
        if allowed.sum() < FEWEST_FRAMES or len(samples) < RATE // 5:
            return
        if self._channel is None or channels == 1:
            found = treat_channels(samples)
        else:
            sound = Sound(np.ascontiguousarray(samples[:, self._channel - 1]))
            found = [TreatedChannel(sound, self._channel - 1, f"channel {self._channel} used, as chosen")]
        for treated in found:
            own = allowed if treated.own is None else allowed & treated.own
            selected = near_speech(treated.sound) & own
            if selected.sum() >= FEWEST_FRAMES:
                self.methods[treated.method or "mono"] = None
                yield Passage(start, treated, own, selected)
