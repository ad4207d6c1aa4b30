"""MP4, M4A, MOV and 3GP: a row of boxes, of which `moov` indexes the samples in `mdat`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import av

from earwitness.audio.damage import DamageKind
from earwitness.audio.demux import demuxed
from earwitness.audio.events import Chunk, Event, Mark, cut_off
from earwitness.audio.formats.file import File, Part, patched
from earwitness.audio.formats.signatures import STARTS
from earwitness.audio.formats.unindexed import salvaged
from earwitness.base.errors import AudioError

NAME = re.compile(rb"[\w\xa9 ]{4}")
INDEX = re.compile(rb"moo(?:v....mvhd|f....mfhd)", re.DOTALL)
NEXT_FILE = re.compile(STARTS["mp4"], re.DOTALL)
WRONG_SIZE = Mark(DamageKind.WRONG_HEADER, "the size of a box does not agree with the file")


def part(file: File, start: int, limit: int, rate: int | None) -> Part:
    """Survey an MP4 file. `rate` is the user's statement of it, for a file that has lost its index."""
    boxes = boxes_in(file, start, file.size)
    end = boxes[-1][2]
    if not (end == file.size and b"moov" in [name for name, _, _ in boxes]):
        limit = file.find(NEXT_FILE, start + 8, file.size if end > limit else limit)
        boxes = boxes_in(file, start, limit)
    else:
        limit = end
    patches: dict[int, bytes] = {}
    while True:  # stretch a box that leads nowhere up to the next index
        name, place, end = boxes[-1]
        names = {each[0] for each in boxes}
        if b"moov" in names and (end == limit or b"moof" not in names):
            break
        if (index := file.find(INDEX, place + 12, limit) - 4) == limit - 4:
            break
        is_long = file.number(place, 4) == 1
        patches[place + 8 * is_long] = min(index - place, (1 << 32) - 1).to_bytes(8 if is_long else 4)
        if not (rest := boxes_in(file, index, limit)):
            break
        boxes += rest
    marks = (WRONG_SIZE,) * bool(patches) + (cut_off(),) * (end > limit and name != b"free")
    whole = Part(patched(start, limit, patches), limit if name == b"mdat" else min(end, limit), marks)
    media = next((range(at, min(after, limit)) for name, at, after in boxes if name == b"mdat"), None)
    if media is None or any(name == b"moov" and after <= limit for name, _, after in boxes):
        return whole
    header_bytes = 16 if file.number(media.start, 4) == 1 else 8
    media = range(media.start + header_bytes, media.stop if b"moov" in names else limit)

    def read(track: int) -> Iterator[Event]:
        has_sound = False
        with suppress(av.FFmpegError, AudioError):
            for event in demuxed(file, whole, track) if b"moov" in names else ():
                has_sound |= isinstance(event, Chunk)
                yield event
        if not has_sound:
            yield from salvaged(file, media, limit, rate)

    return replace(whole, end=limit, marks=(cut_off(),), read=read)


def boxes_in(file: File, place: int, limit: int) -> list[tuple[bytes, int, int]]:
    """List the name, start and declared end of each box, up to the next file."""
    boxes: list[tuple[bytes, int, int]] = []
    while place + 8 <= limit and NAME.fullmatch(name := file.read(place + 4, 4)):
        if name == b"ftyp" and boxes:
            break
        size = file.number(place, 4)
        size = file.number(place + 8, 8) if size == 1 else size
        if size > limit - place and boxes and name not in (b"mdat", b"moov", b"moof", b"free"):
            break  # bytes that only look like a name
        boxes.append((name, place, place + size if size >= 8 else limit))
        place = boxes[-1][2]
    return boxes
