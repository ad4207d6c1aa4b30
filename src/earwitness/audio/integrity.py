"""Cuts and damage that a container's own bytes show, but that FFmpeg passes over in silence."""

import zlib
from pathlib import Path
from typing import BinaryIO

CUT_OFF = "is cut off: it ends before its header says"
HEAD_BYTES = 8_192
SLACK_BYTES = 64  # some writers count a header or a padding byte twice
UNKNOWN_RIFF_SIZE = 0x7FFF0000  # programs that write to a pipe leave this or more
UNKNOWN_SIZE = 1 << 48
MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def flaw(path: Path, container: str, size: int) -> str | None:
    """Say what is wrong with a file that FFmpeg has opened as `container`, if its bytes show anything."""
    with path.open("rb") as file:
        if container == "ogg":
            return _ogg_flaw(file)
        return CUT_OFF if size + SLACK_BYTES < _declared_size(file.read(HEAD_BYTES)) < UNKNOWN_SIZE else None


def _declared_size(head: bytes) -> int:
    """Return the size that a WAV, AVI, RF64, Wave64, CAF or Matroska file gives itself, or else 0."""
    match head[:4]:
        case b"RIFF":
            size = int.from_bytes(head[4:8], "little")
            return size if size < UNKNOWN_RIFF_SIZE else 0
        case b"RF64":
            return int.from_bytes(head[20:28], "little")
        case b"riff":
            return int.from_bytes(head[16:24], "little")
        case b"caff":
            place = 8
            while place < len(head) and head[place : place + 4] != b"data":
                place += 12 + int.from_bytes(head[place + 4 : place + 12])
            return place + int.from_bytes(head[place + 4 : place + 12])
        case b"\x1a\x45\xdf\xa3":
            rest = head.partition(MATROSKA_SEGMENT)[2]
            return int.from_bytes(rest[1:8]) if rest.startswith(b"\x01") else 0  # a size of eight bytes
    return 0


def _ogg_flaw(file: BinaryIO) -> str | None:
    """Check every page's CRC. A tag before the first page or after the last is no flaw."""
    file.seek(max(file.read(1 << 20).find(b"OggS"), 0))
    while (head := file.read(27)) and b"OggS".startswith(head[:4]):
        lengths = file.read(head[26]) if len(head) == 27 else b""
        body = file.read(sum(lengths))
        if len(head) < 27 or len(lengths) < head[26] or len(body) < sum(lengths):
            return CUT_OFF
        page = (head[:22] + bytes(4) + head[26:] + lengths + body).translate(REVERSED_BITS)  # zlib's CRC, mirrored
        if (zlib.crc32(page, 0xFFFFFFFF) ^ 0xFFFFFFFF).to_bytes(4).translate(REVERSED_BITS) != head[22:26]:
            return "is damaged: a checksum does not agree with its audio"
    while rest := file.read(1 << 20):
        if b"OggS" in rest:
            return "is damaged: part of it is not audio"
    return None
