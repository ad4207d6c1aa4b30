"""Containers that FFmpeg reads well, but in which it passes over a cut or a join: Matroska, FLAC, AVI, ASF and FLV."""

import re

from earwitness.audio.events import cut_off, longer_than_declared
from earwitness.audio.formats.file import STEP_BYTES, File, Part, patched
from earwitness.audio.formats.signatures import ID3, START, STARTS, before_tags, is_padding

SEGMENT = re.compile(rb"\x18\x53\x80\x67")
CLUSTER = re.compile(rb"\x1f\x43\xb6\x75.{1,8}[\xe7\xbf]", re.DOTALL)
ASF_PROPERTIES = re.compile(rb"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11")
SLACK_BYTES = 8
BY_INDEX = ("avi", {"fflags": "+sortdts"})  # without its index, FFmpeg loses the time of a damaged stretch


def matroska_part(file: File, start: int, limit: int) -> Part:
    """Survey a Matroska or WebM file. Browsers leave the size of its segment open."""
    size_at = file.find(SEGMENT, start, min(start + 1_024, limit)) + 4
    body, size = _ebml_number(file, size_at)
    if size is not None and (body + size == limit or START.match(file.read(body + size, 16))):
        return Part((range(start, body + size),), body + size)
    end = _next_like(file, "matroska", start, limit)
    if size is None:
        return Part((range(start, end),), end, (cut_off(),) * _ends_inside_a_block(file, start, end))
    if body + size > end:
        return Part((range(start, end),), end, (cut_off(),))
    if file.find(CLUSTER, body + size - 16, end) == end:
        return Part((range(start, body + size),), body + size)
    left_open = ((2 << 7 * (body - size_at)) - 1).to_bytes(body - size_at)
    return Part(patched(start, end, {size_at: left_open}), end, (longer_than_declared(size / (end - body)),))


def flac_part(file: File, start: int, limit: int) -> Part:
    """Survey a FLAC file. Padding is kept from FFmpeg, which would lose the last frame with it."""
    end = sound = before_tags(file, _next_like(file, "flac", start, limit))
    while sound > start and not (tail := file.read(max(sound - 4_096, start), min(sound - start, 4_096)).rstrip(b"\0")):
        sound -= 4_096
    sound = max(sound - 4_096, start) + len(tail) if sound > start else end
    if tag := re.search(ID3, file.read(sound - 4_096, 4_096) if sound - start > 8_192 else b""):
        end = sound = sound - 4_096 + tag.start()
    end = min(end, sound + SLACK_BYTES)  # a frame may end in zeros
    return Part((range(start, end),), end)


def declared_part(file: File, start: int, limit: int, kind: str) -> Part:
    """Survey an AVI, ASF or FLV file."""
    if kind == "flv":  # each tag is followed by its size
        end = _next_like(file, kind, start, limit)
        size = file.number(end - 4, 4)
        return Part((range(start, end),), end, (cut_off(),) * (file.number(end - 3 - size, 3) != size - 11))
    if kind == "avi":
        declared, is_erased = 8 + file.number(start + 4, 4, "little"), False
    else:
        properties = file.find(ASF_PROPERTIES, start, start + 65_536)
        declared, packet = file.number(properties + 40, 8, "little"), file.number(properties + 92, 4, "little")
        is_erased = 0 < packet < declared and is_padding(file, start + declared - packet, start + declared)
    end = limit if start + declared == limit else _next_like(file, kind, start, limit)
    is_cut = start + declared > end + SLACK_BYTES and declared != (1 << 32) + 7  # which is written to a pipe
    return Part(
        (range(start, end),), end, (cut_off(),) * (is_cut or is_erased), demuxer=BY_INDEX if kind == "avi" else None
    )


def _next_like(file: File, kind: str, start: int, limit: int) -> int:
    """Find the next file of the same kind. One plain pattern is sought many times faster than all of them."""
    return file.find(re.compile(STARTS[kind], re.DOTALL), start + 1, limit)


def _ebml_number(file: File, place: int) -> tuple[int, int | None]:
    """Return the end of a number of variable length, and its value, or None for "unknown"."""
    width = min(9 - file.number(place, 1).bit_length(), 8)
    unknown = (1 << 7 * width) - 1
    value = file.number(place, width) & unknown
    return place + width, None if value == unknown else value


def _ends_inside_a_block(file: File, start: int, end: int) -> bool:
    place = max(file.matches(CLUSTER, max(start, end - 4 * STEP_BYTES), end), default=end)
    while place < end:
        if not file.number(place, 1):
            return True
        place, size = _ebml_number(file, _ebml_number(file, place)[0])
        place += size or 0
    return place > end
