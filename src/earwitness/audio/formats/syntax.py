"""The frame headers of streams that have no container: MPEG audio, ADTS, AMR and GSM.

Sources: ISO/IEC 11172-3 and 13818-3, ISO/IEC 13818-7, RFC 4867 section 5, and RFC 3551 section 4.5.8.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import NamedTuple, TypeAlias

from earwitness.audio.formats.file import File

MPEG_RATES = (44_100, 48_000, 32_000)
MPEG1_KBPS = {
    1: (32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448),
    2: (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    3: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}
MPEG2_KBPS = dict.fromkeys((2, 3), (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)) | {
    1: (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256)
}
AAC_RATES = (96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8_000, 7_350)
AMR_SPEECH_BYTES = {"amr_nb": (13, 14, 16, 18, 20, 21, 27, 32), "amr_wb": (18, 24, 33, 37, 41, 47, 51, 59, 61)}
AMR_SILENCE_BYTES = 6  # a description of the background; the frames after it have only their header
AMR_SPEECH_LOST, AMR_NO_DATA = 14, 15


class Coding(NamedTuple):
    """What the frames of one recording share. `samples` is the length of each."""

    codec: str
    rate: int
    channels: int
    samples: int


Frame: TypeAlias = tuple[int, Coding]
"""The size in bytes and the coding that a frame's header gives."""


@dataclass(frozen=True)
class Syntax:
    """`frame` reads the first `header_bytes`. Chance does not make `run` frames in a row from a match of `sync`."""

    container: str
    header_bytes: int
    frame: Callable[[bytes], Frame | None]
    sync: re.Pattern[bytes]
    run: int

    def coding_at(self, file: File, place: int, end: int, run: int | None = None) -> Coding | None:
        """Return the coding of a run of frames that starts at `place`, if there is one."""
        coding = None
        for count in range(run or self.run):
            if place == end and count > 1:
                break
            frame = self.frame(file.read(place, self.header_bytes))
            if frame is None or (coding and frame[1] != coding):
                return None
            place, coding = place + frame[0], frame[1]
        return coding

    def find(self, file: File, start: int, end: int) -> int:
        """Return where the next run of frames starts, or else `end`."""
        return next((place for place in file.matches(self.sync, start, end) if self.coding_at(file, place, end)), end)


@lru_cache(4_096)
def _mpeg(head: bytes) -> Frame | None:
    bits = int.from_bytes(head)
    version, layer, speed, clock = bits >> 19 & 3, 4 - (bits >> 17 & 3), bits >> 12 & 15, bits >> 10 & 3
    if bits >> 21 != 0x7FF or version == 1 or layer == 4 or speed in (0, 15) or clock == 3:
        return None
    rate = MPEG_RATES[clock] >> {3: 0, 2: 1, 0: 2}[version]
    samples = 384 if layer == 1 else 576 if layer == 3 and version != 3 else 1_152
    slot = 4 if layer == 1 else 1
    slots = 125 * samples * (MPEG1_KBPS if version == 3 else MPEG2_KBPS)[layer][speed - 1] // (rate * slot)
    return (slots + (bits >> 9 & 1)) * slot, Coding(f"mp{layer}", rate, 1 if bits >> 6 & 3 == 3 else 2, samples)


@lru_cache(4_096)
def _adts(head: bytes) -> Frame | None:
    bits = int.from_bytes(head)
    clock, size = bits >> 34 & 15, bits >> 13 & 0x1FFF
    if bits >> 40 & 0xFFF6 != 0xFFF0 or clock >= len(AAC_RATES) or size <= len(head):
        return None
    return size, Coding("aac", AAC_RATES[clock], bits >> 30 & 7, 1_024)


@cache
def _amr(codec: str, head: bytes) -> Frame | None:
    if not any(head) or head[0] & 0x83:
        return None
    mode, sizes, rate = head[0] >> 3, AMR_SPEECH_BYTES[codec], 8_000 if codec == "amr_nb" else 16_000
    size = dict(enumerate((*sizes, AMR_SILENCE_BYTES))).get(mode, int(mode >= AMR_SPEECH_LOST))
    return (size, Coding(codec, rate, 1, rate // 50)) if size else None


@cache
def _gsm(head: bytes) -> Frame | None:
    return (33, Coding("gsm", 8_000, 1, 160)) if int.from_bytes(head) >> 4 == 0xD else None


AMR_SYNC = re.compile(rb"[\x04\x0c\x14\x1c\x24\x2c\x34\x3c\x44\x4c\x7c]")
MPEG = Syntax("mp3", 4, _mpeg, re.compile(rb"\xff(?=[\xe2-\xfd])"), run=4)
ADTS = Syntax("aac", 7, _adts, re.compile(rb"\xff[\xf0\xf1\xf8\xf9]"), run=3)
AMR = Syntax("amr", 1, partial(_amr, "amr_nb"), AMR_SYNC, run=10)
AMR_WB = Syntax("amr", 1, partial(_amr, "amr_wb"), AMR_SYNC, run=10)
GSM = Syntax("gsm", 1, _gsm, re.compile(rb"[\xd0-\xdf]"), run=10)


def starting_at(file: File, place: int, run: int | None = None) -> Syntax | None:
    """Return the syntax of the MPEG or ADTS frames that start at `place`, if some do."""
    for each in (MPEG, ADTS):
        if (coding := each.coding_at(file, place, file.size, run)) and coding.codec != "mp1":  # quiet PCM looks like it
            return each
    return None
