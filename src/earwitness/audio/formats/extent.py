"""Where the samples of a WAV-like file really end, whatever its header says.

A recorder that dies leaves the size of its last update, and a program that writes to a pipe leaves a placeholder.
Tags, padding or another file may follow the samples, and must not be played as sound.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from earwitness.audio.events import Mark, cut_off, longer_than_declared
from earwitness.audio.formats import syntax
from earwitness.audio.formats.file import File, Order
from earwitness.audio.formats.signatures import ID3, NOT_PADDING, START, after_tags, before_tags, is_padding, kind_at

NAMES = rb"LIST|list|id3 |ID3 |cue |bext|iXML|_PMX|smpl|JUNK|junk|fact|levl|COMM|MARK|ANNO|NAME|COMT|APPL|info|pakt"
TRAILER = re.compile(NAMES + b"|" + ID3)
PRINTABLE_NAME = re.compile(rb"[\w(][ -~]{3}")
TEXT = re.compile(rb"[\t\n\r -~]*\0*")
LONGEST_TRAILER_BYTES = 4 << 20
FEWEST_AUDIO_BYTES = 64


@dataclass(frozen=True)
class Chunking:
    """How a family lays out its chunks. A size may count the `counted` bytes of the chunk's own header."""

    order: Order
    name_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    counted: int = 0

    @property
    def header_bytes(self) -> int:
        """The length of a chunk's name and size."""
        return self.name_bytes + self.size_bytes

    def chunks(self, file: File, place: int) -> Iterator[tuple[bytes, range]]:
        """Yield the name and the declared body of each chunk from `place` on, while they look like chunks."""
        while len(head := file.read(place, self.header_bytes)) == self.header_bytes:
            if not PRINTABLE_NAME.match(head) and any(head):
                return
            size = max(int.from_bytes(head[self.name_bytes :], self.order) - self.counted, 0)
            place += self.header_bytes
            yield head[:4], range(place, place + size)
            place += size
            if not PRINTABLE_NAME.match(file.read(place, 4)):  # some writers leave out the padding
                place += -size % self.alignment


@dataclass(frozen=True)
class Extent:
    """The samples end at `data_end`, and the chunks that follow them at `end`."""

    data_end: int
    end: int
    marks: tuple[Mark, ...] = ()


def measure(file: File, start: int, declared: int | None, chunking: Chunking | None) -> Extent:
    """Find the end of samples that begin at `start` and are said to take `declared` bytes, if that is known."""
    limit = max(before_tags(file, file.size), start)
    if declared is not None and (said := start + declared) <= file.size:
        for after in sorted({said, said + -declared % (chunking.alignment if chunking else 1)}, reverse=True):
            end, named = _after_chunks(file, after, chunking)
            if named or end >= limit or _starts_another(file, end) or (end > after and is_padding(file, end, limit)):
                return Extent(said, min(end, file.size))
    end = file.find(START, start, limit)
    end = max(before_tags(file, end), start)
    data_end = _trailer(file, start, end, chunking)
    if declared is None:
        return Extent(data_end, end)
    if (real := data_end - start) <= declared:
        return Extent(data_end, end, (cut_off(declared / max(real, 1)),) if real < declared else ())
    if declared and not _is_sound(file, start + declared, data_end):
        return Extent(start + declared, start + declared)
    return Extent(data_end, end, (longer_than_declared(declared / real),))


def _after_chunks(file: File, place: int, chunking: Chunking | None) -> tuple[int, bool]:
    """Return the end of the whole chunks at `place`, and whether any has a well-known name."""
    named = False
    for name, body in chunking.chunks(file, place) if chunking else ():
        assert chunking
        if not any(name) or body.stop > file.size or kind_at(file, body.start - chunking.header_bytes):
            break
        named |= bool(TRAILER.match(name))
        padding = -len(body) % chunking.alignment
        place = body.stop + (0 if any(file.read(body.stop, padding)) else padding)
    return place, named


def _starts_another(file: File, place: int) -> bool:
    head = file.read(place, 10)
    return bool(kind_at(file, place) or re.match(ID3, head) or syntax.starting_at(file, place, run=8))


def _trailer(file: File, start: int, end: int, chunking: Chunking | None) -> int:
    """Return where the chunks or tags begin that run up to `end`."""
    for place in file.matches(TRAILER, max(start, end - LONGEST_TRAILER_BYTES), end):
        after = _after_chunks(file, place, chunking)[0]
        if after_tags(file, after) >= end or (after > place and is_padding(file, after, end)):
            return place
    return end


def _is_sound(file: File, start: int, end: int) -> bool:
    """Tell samples from padding, from text, and from compressed or encrypted data, whose bytes are evenly spread."""
    first = file.find(NOT_PADDING, start, end)
    sample = file.read(first, min(end - first, 1 << 16))
    if len(sample) < FEWEST_AUDIO_BYTES or (TEXT.fullmatch(sample) and len(set(sample)) > 12):
        return False
    counts, even = np.bincount(np.frombuffer(sample, np.uint8), minlength=256), len(sample) / 256
    chi_squared = float(np.sum((counts - even) ** 2) / even)
    return chi_squared > 400 + 0.05 * len(sample)  # chance gives 255 ± 23, and pictures a little more
