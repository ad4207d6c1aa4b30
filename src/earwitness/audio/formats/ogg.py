"""Ogg: each link of a chain is a part, and every page's checksum is verified (RFC 3533).

FFmpeg reads a link whose pages are all there. After a lost page it misplaces the next one, and it drops a page that
is cut off, so such a link is taken apart here.
"""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import av

from earwitness.audio.container import check_track
from earwitness.audio.decode import Clock, Stored, decoded, decoder_for
from earwitness.audio.events import Event, Gap, Storage, cut_off, stray_bytes
from earwitness.audio.formats.file import File, Part
from earwitness.audio.formats.signatures import START
from earwitness.base.errors import AudioError

PAGE = re.compile(rb"OggS\0")
CONTINUED, FIRST, LAST = 1, 2, 4
CODECS = {b"Opus": "opus", b"\x01vor": "vorbis", b"\x7fFLA": "flac", b"Spee": "speex"}
REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


@dataclass(frozen=True)
class Page:
    """`granule` counts the samples up to the last packet that ends on the page. `is_whole` unless it is cut off."""

    start: int
    end: int
    flags: int
    granule: int
    serial: bytes
    number: int
    lengths: bytes
    body: bytes
    is_whole: bool


def part(file: File, start: int, limit: int) -> Part | None:
    """Survey one link of a chain. None stands for one that has lost its first page."""
    numbers: dict[bytes, int] = {}
    tracks: list[bytes] = []
    unfinished: set[bytes] = set()
    end, is_whole, stray, in_body = start, True, 0, False
    for page in _pages(file, start, limit):
        if page.flags & FIRST and (in_body or page.serial in numbers):
            break
        if page.start > end and file.find(START, end + 1, page.start) < page.start:
            break
        in_body |= not page.flags & FIRST
        if page.flags & FIRST and page.body[:4] in CODECS:
            tracks.append(page.serial)
        follows = page.number == numbers.get(page.serial, page.number - 1) + 1
        is_whole &= page.is_whole and (follows or (page.start == end and page.number <= 2))
        stray += (page.start - end) * follows
        numbers[page.serial], end = page.number, page.end
        (unfinished.discard if page.flags & LAST and page.is_whole else unfinished.add)(page.serial)
    if not tracks:
        return None
    marks = (cut_off(),) * bool(unfinished & set(tracks)) + (stray_bytes(stray),) * bool(stray)
    link = range(start, end)
    return Part((link,), end, marks, None if is_whole else lambda track: _events(file, link, tracks, track))


def _pages(file: File, place: int, limit: int) -> Iterator[Page]:
    """Yield the pages whose checksum agrees, and one that the file or the next file's start cuts off."""
    while place < limit:
        head = file.read(place, 27 + 255)
        if PAGE.match(head) and len(head) > 27:
            lengths = head[27 : 27 + head[26]]
            body_at = place + 27 + head[26]
            end = body_at + sum(lengths)
            body = file.read(body_at, end - body_at)
            checked = (head[:22] + bytes(4) + head[26:27] + lengths + body).translate(REVERSED_BITS)  # zlib's, mirrored
            is_whole = (zlib.crc32(checked, 0xFFFFFFFF) ^ 0xFFFFFFFF).to_bytes(4).translate(REVERSED_BITS) == head[
                22:26
            ]
            cut = end if is_whole else file.find(START, place + 1, min(end, limit))
            if is_whole or (cut < end and file.find(PAGE, place + 1, cut) == cut):
                granule, number = (
                    int.from_bytes(head[6:14], "little", signed=True),
                    int.from_bytes(head[18:22], "little"),
                )
                body = body[: max(cut - body_at, 0)]
                yield Page(place, cut, head[5], granule, head[14:18], number, lengths, body, is_whole)
                place = cut
                continue
        place = file.find(PAGE, place + 1, limit)


def _packets(pages: Iterator[Page]) -> Iterator[tuple[Page, bool, list[bytes]]]:
    """Yield each page, whether pages were lost before it, and the whole packets that end on it."""
    held: bytes | None = b""
    number = None
    for page in pages:
        after_loss, number = number is not None and page.number != number + 1, page.number
        if after_loss or not page.flags & CONTINUED:
            held = None if page.flags & CONTINUED else b""
        packets, at = [], 0
        for length in page.lengths:
            if (at := at + length) > len(page.body):
                break
            held = None if held is None else held + page.body[at - length : at]
            if length < 255:
                packets += [held] if held else []
                held = b""
        yield page, after_loss, packets


def _events(file: File, link: range, tracks: list[bytes], track: int) -> Iterator[Event]:
    check_track(file.name, track, len(tracks))
    pages = _packets(page for page in _pages(file, link.start, link.stop) if page.serial == tracks[track - 1])
    headers: list[bytes] = []
    for first in pages:
        if first[0].granule > 0:
            break
        headers += first[2]
    codec = CODECS.get(headers[0][:4]) if headers else None
    if codec is None or (codec == "vorbis" and len(headers) < 3):
        raise AudioError(file.name, "is cut off or damaged in the header that its audio needs")
    rate, skip = _rate_and_skip(codec, headers[0])
    yield Storage("ogg", codec, None, None, len(tracks))

    def stored() -> Iterator[Stored]:
        """Time the packets that follow a loss back from their page's granule, by a trial decoding."""
        is_adrift = False
        for page, after_loss, contents in chain([first] if first[0].granule > 0 else [], pages):
            packets = [av.Packet(content) for content in contents]
            if after_loss:
                yield Gap(0, lost=True)
            is_adrift |= after_loss
            if (is_adrift or page is first[0]) and packets and page.is_whole:
                counts = _sample_counts(_decoder(codec, headers, rate), packets)
                place = page.granule - sum(counts) - skip
                for packet, count in zip(packets, counts, strict=True):
                    packet.pts, place = place, place + count
                is_adrift = False
            yield from packets

    origin_s = 0 if first[1] else None  # a relayed stream does not count from zero
    longest_s = len(link) / 50  # no codec here takes under 50 bytes a second, and granules may be anything
    clock = Clock(1 / rate, origin_s, 0.08, longest_s, float("inf"), skips_silence=False, pre_skip_s=skip / rate)
    yield from decoded(stored(), _decoder(codec, headers, rate), clock)


def _rate_and_skip(codec: str, header: bytes) -> tuple[int, int]:
    """Return the rate that granules count at, and the samples at the start that are not played."""
    if codec == "opus":
        return 48_000, int.from_bytes(header[10:12], "little")
    if codec == "flac":
        return int.from_bytes(header[27:30]) >> 4 or 1, 0
    return int.from_bytes(header[12:16] if codec == "vorbis" else header[36:40], "little") % (1 << 31) or 1, 0


def _decoder(codec: str, headers: list[bytes], rate: int) -> av.AudioCodecContext:
    if codec == "vorbis":
        return decoder_for(codec, rate, 1, b"".join(len(each).to_bytes(4)[2:] + each for each in headers[:3]))
    channels = int.from_bytes(headers[0][9:10]) if codec == "opus" else 1
    return decoder_for(codec, rate, channels or 1, headers[0][17:] if codec == "flac" else headers[0])


def _sample_counts(decoder: av.AudioCodecContext, packets: list["av.Packet[Any]"]) -> list[int]:
    counts = []
    for packet in packets[:1] + packets:  # the first once more, for a decoder's start is short
        try:
            counts.append(sum(frame.samples for frame in decoder.decode(packet)))
        except av.FFmpegError:
            counts.append(0)
    return counts[1:]
