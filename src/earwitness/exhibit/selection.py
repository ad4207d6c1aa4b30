"""A recording together with the user's choice of what in it to use."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from earwitness.audio.ranges import Ranges, merge, parse_ranges
from earwitness.audio.recording import Source
from earwitness.audio.stream import Audio
from earwitness.base.errors import UsageError
from earwitness.base.workers import threaded
from earwitness.exhibit.guard import guarded


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A source of audio, and which part of it to use. Without a choice, all of it is used.

    `channel`, `voice` and `track` count from 1; voices are numbered as `inspect` lists them for the same choices.
    `times` is text such as `1:05-2:30` or pairs of seconds. `voices` gives the number of voices, which is otherwise
    estimated. `format` states how a file with no header is stored, as in `ulaw` or `s16le,rate=16000`.
    """

    source: Source
    channel: int | None = None
    times: str | Sequence[tuple[float, float]] | None = None
    voice: int | None = None
    voices: int | None = None
    name: str | None = None
    track: int | None = None
    format: str | None = None

    def __post_init__(self) -> None:
        if any(number is not None and number < 1 for number in (self.channel, self.voice, self.voices, self.track)):
            raise UsageError("tracks, channels and voices count from 1")
        if self.format is not None:
            Audio(self.source, format=self.format)  # refuses a format that means nothing, before any work

    @property
    def ranges(self) -> Ranges | None:
        """The chosen times, merged."""
        if self.times is None:
            return None
        return parse_ranges(self.times) if isinstance(self.times, str) else merge(self.times)

    @property
    def path(self) -> Path | None:
        """The file, unless the source is an array."""
        return Path(self.source) if isinstance(self.source, str | os.PathLike) else None

    @property
    def title(self) -> str:
        """What results and messages call it."""
        return self.name or Audio(self.source).name

    def portable(self) -> "Exhibit":
        """Make a path absolute, since a worker may have another working folder, and keep the name as typed."""
        return self if self.path is None else replace(self, source=self.path.absolute(), name=self.title)


def as_exhibit(source: Source | Exhibit) -> Exhibit:
    """Wrap a bare source."""
    return source if isinstance(source, Exhibit) else Exhibit(source)


def with_channel(exhibits: Sequence[Exhibit], channel: int | None) -> list[Exhibit]:
    """Choose a channel for each exhibit that has several and no choice of its own.

    Where none has several, the choice is a mistake, and is made for all so that each is refused.
    """
    if channel is None:
        return list(exhibits)
    several = [found is True for found in threaded(lambda each: guarded(each.title, _has_several, each), exhibits)]
    return [
        replace(exhibit, channel=exhibit.channel or channel) if own or not any(several) else exhibit
        for exhibit, own in zip(exhibits, several, strict=True)
    ]


def _has_several(exhibit: Exhibit) -> bool:
    tracks = [exhibit.track] if exhibit.track else range(1, Audio(exhibit.source, format=exhibit.format).tracks + 1)
    starts = (next(Audio(exhibit.source, track=track, format=exhibit.format).native_blocks(0.1)) for track in tracks)
    return any(start.samples.shape[1] > 1 for start in starts)
