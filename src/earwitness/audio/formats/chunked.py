"""Files that are a header and then plain samples: WAV, RIFX, RF64, Wave64, AIFF, CAF, AU and NIST SPHERE."""

import math
import re
from dataclasses import dataclass, replace
from itertools import islice

from earwitness.audio.damage import DamageKind
from earwitness.audio.events import Mark
from earwitness.audio.formats import frames, linear
from earwitness.audio.formats.extent import Chunking, Extent, measure
from earwitness.audio.formats.file import File, Part, patched
from earwitness.audio.formats.syntax import MPEG
from earwitness.audio.recording import check_limits

PLACEHOLDERS = (0x7F000000, 1 << 31, 1 << 32, 1 << 63, 1 << 64)  # sizes near these mean "not known yet"
SLACK_BYTES = 64  # some writers count a header or a padding byte twice
MOST_CHUNKS = 1_000
GSM_TAG, GSM_BLOCK_BYTES = 0x31, 65
MPEG_TAGS = (0x50, 0x55)
WAV_OPTIONS = {"max_probe_packets": "1", "max_size": "8192"}  # FFmpeg would spend 3 ms looking for DTS in the PCM
LAWS = {6: "alaw", 7: "mulaw"}
WRONG_SIZE = Mark(DamageKind.WRONG_HEADER, "a size in the header does not agree with the file")


@dataclass(frozen=True)
class Family:
    """Chunks start at `first`. The one named `data` has `lead` bytes before its samples."""

    container: str
    chunking: Chunking
    first: int = 12
    data: bytes = b"data"
    lead: int = 0


WAV = Family("wav", Chunking("little"))
FAMILIES = {
    b"RIFF": WAV,
    b"RF64": WAV,
    b"BW64": WAV,
    b"RIFX": Family("wav", Chunking("big")),
    b"riff": Family("w64", Chunking("little", 16, 8, 8, counted=24), first=40),
    b"FORM": Family("aiff", Chunking("big"), data=b"SSND", lead=8),
    b"caff": Family("caf", Chunking("big", 4, 8, 1), first=8, lead=4),
}


def part(file: File, start: int) -> Part | None:
    """Survey a file made of chunks. None stands for one whose samples cannot be found."""
    family = FAMILIES[file.read(start, 4)]
    chunking, bodies = family.chunking, _bodies(file, start, family)
    if family.data not in bodies:
        return None
    body, width = bodies[family.data], chunking.size_bytes
    begin, size_at, total_at = min(body.start + family.lead, file.size), body.start - width, start + chunking.name_bytes
    size = body.stop - body.start
    if b"ds64" in bodies:
        total_at, size_at, width = bodies[b"ds64"].start, bodies[b"ds64"].start + 8, 8
        size = file.number(size_at, 8, "little")
    declared = None if _is_placeholder(size, file.size - begin) else max(size - family.lead, 0)
    extent = measure(file, begin, declared, chunking)
    marks, data = extent.marks, range(begin, extent.data_end)
    described = bodies.get(b"fmt ", range(0))
    fmt = file.read(described.start, min(described.stop - described.start, 40))
    if int.from_bytes(fmt[:2], chunking.order) == GSM_TAG:  # sox counts the padding byte, and FFmpeg chokes on it
        data = data[: len(data) - len(data) % GSM_BLOCK_BYTES]

    sizes = {size_at: len(data) + family.lead + chunking.counted} if len(data) != declared else {}
    if family.container != "caf":  # which gives no size for the whole
        counted_from = start + chunking.header_bytes - chunking.counted
        total = file.number(total_at, width, chunking.order)
        if declared and not _is_placeholder(total, file.size):
            marks = _against_total(extent, counted_from + total, file.size)
        if sizes or marks:
            sizes[total_at] = extent.end - counted_from
    patches = {place: min(value, 256**width - 1).to_bytes(width, chunking.order) for place, value in sizes.items()}
    whole = Part(patched(start, extent.end, patches), extent.end, marks)
    return _with_reader(file, whole, family, fmt, data) if fmt else whole


def _against_total(extent: Extent, said_end: int, file_end: int) -> tuple[Mark, ...]:
    """Hold the samples against the size of the whole. Where that is right, none are missing."""
    if not extent.marks:
        return () if extent.data_end - SLACK_BYTES <= said_end <= file_end + SLACK_BYTES else (WRONG_SIZE,)
    is_all_there = extent.marks[0].kind is DamageKind.CUT_OFF and abs(said_end - extent.end) <= 1
    return (WRONG_SIZE,) if is_all_there else extent.marks


def _with_reader(file: File, whole: Part, family: Family, fmt: bytes, data: range) -> Part:
    """Choose how the samples of a WAV file are decoded."""
    order = family.chunking.order
    tag = int.from_bytes(fmt[:2], order)
    if family.container == "wav":
        whole = replace(whole, demuxer=("wav", WAV_OPTIONS))
    if samples := linear.in_wav(file, fmt, order, data):
        return replace(whole, read=lambda _: samples.events(file, data, family.container))
    if order == "big" and tag in LAWS:  # FFmpeg reads no such RIFX
        rate, channels = int.from_bytes(fmt[4:8]), int.from_bytes(fmt[2:4])
        check_limits(file.name, sample_rate=rate, channels=channels, duration_s=0)
        options = {"sample_rate": str(rate), "ch_layout": f"{channels}c"}
        return replace(whole, spans=(data,), demuxer=(LAWS[tag], options))
    if tag in MPEG_TAGS:  # FFmpeg would not count the time of what it skips
        inner = frames.part(file, data.start, data.stop, replace(MPEG, container=family.container))
        if inner and inner.end >= data.stop - 1:
            return replace(whole, marks=whole.marks or inner.marks, read=inner.read)
    return whole


def au_part(file: File, start: int) -> Part:
    """Survey a Sun AU file."""
    begin, size = min(start + max(file.number(start + 4, 4), 24), file.size), file.number(start + 8, 4)
    extent = measure(file, begin, None if _is_placeholder(size, file.size - begin) else size, None)
    return Part(patched(start, extent.data_end, {start + 8: b"\xff" * 4}), extent.end, extent.marks)


def sphere_part(file: File, start: int) -> Part | None:
    """Survey a NIST SPHERE file. None stands for a compressed one, whose size says nothing."""
    length = file.read(start + 8, 8).strip()
    header = file.read(start, min(int(length), 1 << 16)) if length.isdigit() else b""
    if not header or b"embedded" in header:
        return None
    numbers = dict(re.findall(rb"(\w+) -(?:i|s1) (\d{1,15})\s", header))
    sizes = [int(numbers.get(key, 1)) for key in (b"sample_count", b"channel_count", b"sample_n_bytes")]
    extent = measure(file, start + len(header), math.prod(sizes) if b"sample_count" in numbers else None, None)
    return Part((range(start, extent.data_end),), extent.end, extent.marks)


def _bodies(file: File, start: int, family: Family) -> dict[bytes, range]:
    """Find the chunks up to the samples. A wrong size on the way is stepped over by seeking the samples' own name."""
    bodies: dict[bytes, range] = {}
    for name, body in islice(family.chunking.chunks(file, start + family.first), MOST_CHUNKS):
        bodies.setdefault(name, body)
        if name == family.data:
            return bodies
    place = next(file.matches(re.compile(family.data), start + family.first, start + (1 << 16)), file.size)
    return bodies | dict(islice(family.chunking.chunks(file, place), 1))


def _is_placeholder(size: int, available: int) -> bool:
    return size > available and any(abs(size - each) <= 1 << 16 for each in PLACEHOLDERS)
