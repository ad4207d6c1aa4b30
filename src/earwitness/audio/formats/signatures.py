"""The bytes that start a recording, and the tags that programs put before, between and after recordings."""

import re

from earwitness.audio.formats.file import File

STARTS = {
    "chunked": rb"(?:RIFF|RIFX|RF64|BW64)....WAVE|riff\x2e\x91\xcf\x11|FORM....AIF[FC]|caff\0\x01\0\0",
    "au": rb"\.snd\0\0",
    "sphere": rb"NIST_1A\n",
    "ogg": rb"OggS\0\x02",
    "flac": rb"fLaC[\0\x80]\0\0\x22",
    "mp4": rb"\0\0\0.ftyp",
    "matroska": rb"\x1a\x45\xdf\xa3.{1,8}\x42[\x82\x86]",
    "amr": rb"#!AMR(?:-WB)?\n",
    "silk": rb"#!SILK_V3|\x02#!SILK_V3",
    "avi": rb"RIFF....AVI ",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "flv": rb"FLV\x01.\0\0\0\x09",
}
"""Each is long enough not to turn up in audio by chance."""

START = re.compile(b"|".join(STARTS.values()), re.DOTALL)
ID3 = rb"ID3[\x02-\x04]\0[\0\x10\x20\x40\x80\xc0][\0-\x7f]{4}"
START_OR_TAG = re.compile(b"|".join((START.pattern, ID3, b"APETAGEX")), re.DOTALL)
NOT_PADDING = re.compile(rb"[^\0\xff]")  # erased flash memory reads as 0xFF
ID3V1_BYTES = 128
APE_HEADER_BYTES = 32


def kind_at(file: File, place: int) -> str | None:
    """Name the kind of recording that starts at `place`, if one does."""
    head = file.read(place, 16)
    return next((kind for kind, pattern in STARTS.items() if re.match(pattern, head, re.DOTALL)), None)


def after_tags(file: File, place: int) -> int:
    """Return the first place from `place` on that is not in an ID3 or APE tag."""
    while True:
        head = file.read(place, APE_HEADER_BYTES)
        if re.match(ID3, head):
            size = 10 + sum(byte << 7 * (3 - index) for index, byte in enumerate(head[6:10])) + 10 * (head[5] == 0x10)
        elif head.startswith(b"TAG") and not head.startswith(b"TAG+"):
            size = ID3V1_BYTES
        elif head.startswith(b"APETAGEX") and len(head) == APE_HEADER_BYTES:
            size = APE_HEADER_BYTES + (int.from_bytes(head[12:16], "little") if head[23] & 0x20 else 0)
        else:
            return place
        if place + size > file.size:  # its size is wrong, or it is cut off
            return place
        place += size


def before_tags(file: File, end: int) -> int:
    """Return `end`, less the ID3v1, Lyrics3 and APE tags that come just before it."""
    while True:
        tail = file.read(end - APE_HEADER_BYTES, APE_HEADER_BYTES)
        if tail.startswith(b"APETAGEX"):
            size = int.from_bytes(tail[12:16], "little") + APE_HEADER_BYTES * (tail[23] >> 7)
        elif tail.endswith(b"LYRICS200") and tail[-15:-9].isdigit():
            size = int(tail[-15:-9]) + 15
        elif file.read(end - ID3V1_BYTES, 3) == b"TAG":
            size = ID3V1_BYTES + 227 * (file.read(end - ID3V1_BYTES - 227, 4) == b"TAG+")
        else:
            return end
        if not 0 < size < end:
            return end
        end -= size


def is_padding(file: File, start: int, end: int) -> bool:
    """Tell whether [start, end) is only filler."""
    return file.find(NOT_PADDING, start, end) >= end
