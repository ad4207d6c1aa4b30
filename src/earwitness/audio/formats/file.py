"""The bytes of a file, and the parts that it is read in. Mending happens in a view; the file is never written."""

import io
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, TypeAlias

from earwitness.audio.events import Event, Mark

STEP_BYTES = 1 << 20
LONGEST_MATCH = 64

Order: TypeAlias = Literal["little", "big"]
Spans: TypeAlias = tuple[range | bytes, ...]
"""Stretches of a file, and bytes that stand in for wrong ones."""


class File:
    """An open file, read by position. `name` is what messages call it."""

    def __init__(self, handle: BinaryIO, path: Path, name: str) -> None:
        self._handle, self.path, self.name = handle, path, name
        self.size = handle.seek(0, os.SEEK_END)

    def read(self, start: int, count: int) -> bytes:
        """Return up to `count` bytes, and none from outside the file."""
        if not 0 <= start < self.size or count <= 0:
            return b""
        self._handle.seek(start)
        return self._handle.read(min(count, self.size - start))

    def number(self, start: int, count: int, order: Order = "big") -> int:
        """Return the unsigned integer stored at `start`."""
        return int.from_bytes(self.read(start, count), order)

    def matches(self, pattern: re.Pattern[bytes], start: int, end: int) -> Iterator[int]:
        """Yield each place in [start, end) where a match begins."""
        start, end, step = max(start, 0), min(end, self.size), 4_096
        while start < end:
            count = min(step, end - start)
            for match in pattern.finditer(self.read(start, count + LONGEST_MATCH)):
                if match.start() >= count:
                    break
                yield start + match.start()
            start, step = start + count, min(step * 4, STEP_BYTES)

    def find(self, pattern: re.Pattern[bytes], start: int, end: int) -> int:
        """Return the first place in [start, end) where a match begins, or else `end`."""
        return next(self.matches(pattern, start, end), end)


@dataclass(frozen=True)
class Part:
    """One recording in a file, which holds several if they were joined.

    `spans` make up a file of its own, and the next part is sought from `end`. `read` decodes a track; without it
    FFmpeg reads the spans. `marks` come after the audio. `demuxer` names FFmpeg's reader and its options.
    """

    spans: Spans
    end: int
    marks: tuple[Mark, ...] = ()
    read: Callable[[int], Iterator[Event]] | None = None
    demuxer: tuple[str, dict[str, str]] | None = None


def patched(start: int, end: int, patches: dict[int, bytes]) -> Spans:
    """Return [start, end) with other bytes at some places."""
    spans: list[range | bytes] = []
    for place, patch in sorted(patches.items()):
        spans += [range(start, place), patch]
        start = place + len(patch)
    return (*spans, range(start, end))


class View(io.RawIOBase):
    """Spans as one seekable file."""

    def __init__(self, file: File, spans: Spans) -> None:
        self._file, self._spans, self._place = file, spans, 0
        self._size = sum(map(len, spans))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._place

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        place = offset + {os.SEEK_CUR: self._place, os.SEEK_END: self._size}.get(whence, 0)
        if not 0 <= place < 1 << 62:
            return -1  # an exception would be printed from inside FFmpeg's callback
        self._place = place
        return place

    def read(self, size: int = -1) -> bytes:
        skip = self._place
        for span in self._spans:
            if skip < len(span):
                wanted = span[skip : skip + size if size >= 0 else None]
                content = wanted if isinstance(wanted, bytes) else self._file.read(wanted.start, len(wanted))
                self._place += len(content)
                return content
            skip -= len(span)
        return b""
