"""An exhibit's audio, track by track: at 16 kHz for analysis, and as it is stored."""

from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from earwitness.audio.ranges import within
from earwitness.audio.recording import RATE
from earwitness.audio.stream import BLOCK_SAMPLES, Audio, Block
from earwitness.base.errors import AccessError, AudioError
from earwitness.base.jobs import checkpoint
from earwitness.base.lazy import lazy
from earwitness.base.types import Array
from earwitness.enhance import mark
from earwitness.exhibit.guard import detached
from earwitness.exhibit.selection import Exhibit

KEPT_SAMPLES = 30 * 60 * RATE  # over all tracks and channels: 115 MB


class Reader:
    """Decodes an exhibit. With `keep`, half an hour of one channel or less stays in memory, and is decoded only once.

    `unread` gives the refusal of each track that would not open, and `finished` holds those decoded to their end.
    """

    def __init__(self, exhibit: Exhibit, *, keep: bool = False) -> None:
        self.exhibit, self.name, self.ranges = exhibit, exhibit.title, exhibit.ranges
        self.unread: dict[int, AudioError] = {}
        self.finished: set[int] = set()
        self._audios: dict[int, Audio] = {}
        self._kept: dict[tuple[int, int], list[Block]] = {}
        self._room = KEPT_SAMPLES * keep

    def audio(self, track: int | None = None) -> Audio:
        """Return a track (the chosen or the first) for its `facts`, `native_blocks`, `packets` and `tags`."""
        own = self.exhibit
        track = track or own.track or 1
        if track not in self._audios:
            self._audios[track] = Audio(own.source, channel=own.channel, track=track, format=own.format, name=self.name)
        return self._audios[track]

    def tracks(self) -> Iterator[int]:
        """Yield the chosen track, or else each one. Reading one before asking for the next saves opening the file."""
        yield self.exhibit.track or 1
        yield from range(2, 1 + self.track_count)

    @lazy
    def track_count(self) -> int:
        """How many tracks are to be read."""
        if self.exhibit.track:
            return 1
        return self.audio().facts.tracks if 1 in self.finished else self.audio().tracks

    def blocks(self, track: int, size: int = BLOCK_SAMPLES) -> Iterator[Block]:
        """Yield a track as `Audio.blocks` does. A track that will not open yields nothing, and is noted in `unread`."""
        for block in self._kept.get((track, size)) or self._decoded(track, size):
            checkpoint()
            yield block

    def _decoded(self, track: int, size: int) -> Iterator[Block]:
        held: list[Block] = []
        count = 0
        try:
            for block, following in pairwise(chain(self.audio(track).blocks(size), [None])):
                assert block is not None
                if following is None:
                    self.finished.add(track)
                count += block.samples.size
                held = [*held, block] if count <= self._room else []
                yield block
        except AudioError as error:
            if count or isinstance(error, AccessError):
                raise
            self.unread[track] = detached(error)
        if held:
            self._kept[track, size], self._room = held, self._room - count

    def chosen(self, start: int, count: int, rate: int) -> Array:
        """Tell for `count` steps from `start`, at `rate` steps a second, whether each lies in the chosen times."""
        if self.ranges is None:
            return np.ones(count, bool)
        return within(self.ranges, (start + np.arange(count) + 0.5) / rate)

    @lazy
    def enhanced(self) -> bool:
        """Whether `enhance` wrote the file."""
        return mark.is_marked(self.audio())

    def refuse_enhanced(self) -> None:
        """Refuse the output of `enhance`, on which no voice or device may be judged."""
        if self.enhanced:
            raise AudioError(self.name, mark.REFUSAL)
