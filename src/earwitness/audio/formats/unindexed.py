"""The sound in an MP4 or 3GP file that has no index, which is what a phone leaves when it dies while recording.

AMR frames give their own size. AAC frames do not, so each is found by trying the places where one could end until it
decodes. Nothing but the lost index says the sample rate of AAC.
"""

import re
from collections.abc import Iterator
from itertools import islice

import av

from earwitness.audio.damage import DamageKind
from earwitness.audio.decode import Stored, decoded, decoder_for
from earwitness.audio.events import Event, Mark, Storage, stray_bytes
from earwitness.audio.formats import frames
from earwitness.audio.formats.file import File
from earwitness.audio.formats.syntax import AAC_RATES, AMR, AMR_WB
from earwitness.base.errors import AudioError

CONTAINER = "mov,mp4,m4a,3gp,3g2,mj2"
OPENING = rb"[\0\x01\x20\x21\xdc\xde]"  # one channel, a pair, or an encoder's name; or the length of a picture
CLOSINGS = bytes(byte for byte in range(256) if byte in (0x80, 0xC0) or f"{byte:08b}".rstrip("0").endswith("111"))
BORDER = re.compile(rb"(?<=[%b])(?:%b|\Z)" % (re.escape(CLOSINGS), OPENING))  # a frame ends in 111, then zeros
START = re.compile(OPENING)
LONGEST_FRAME_BYTES = 1_536
LONGEST_SEARCH_BYTES = 1 << 16
TRIAL_FRAMES, FEWEST_FRAMES, TRUSTED_RUN = 150, 12, 4
LIKELY_RATES = (44_100, 16_000, 8_000, 22_050, 32_000)  # one for each of AAC's band tables, the commonest first
VIDEO_RATE = 48_000


def salvaged(file: File, media: range, limit: int, stated_rate: int | None) -> Iterator[Event]:
    """Decode the first audio track in the body of an `mdat` box. What is left of an index lies before `limit`."""
    for syntax in (AMR, AMR_WB):
        if syntax.coding_at(file, media.start, media.stop):
            part = frames.part(file, media.start, media.stop, syntax)
            assert part and part.read
            yield from part.read(1)
            return
    described = file.find(re.compile(b"mp4a"), media.stop, limit)
    rate = stated_rate or (file.number(described + 28, 2) if described < limit else None)
    if stated_rate and stated_rate not in AAC_RATES:
        raise AudioError(file.name, f"has lost its index, and AAC has no rate of {stated_rate} Hz")
    is_known = rate in AAC_RATES
    trials = [(each, channels) for each in ([rate] if rate and is_known else LIKELY_RATES) for channels in (1, 2)]
    counts = [_unbroken(_search(file, media, *trial)) for trial in trials]
    if max(counts) < FEWEST_FRAMES:
        raise AudioError(file.name, "is cut off: it has lost its index, and no AAC or AMR sound can be found in it")
    rate, channels = trials[counts.index(max(counts))]
    if not is_known and rate == LIKELY_RATES[0] and _has_pictures(file, media, rate, channels):
        rate = VIDEO_RATE
    yield Storage(CONTAINER, "aac", None, None)

    def stored() -> Iterator[Stored]:
        for found in _search(file, media, rate, channels):
            if found is not None:
                yield stray_bytes(len(found)) if isinstance(found, range) else av.Packet(found)

    yield from decoded(stored(), _decoder(rate, channels))
    if not is_known:
        detail = f"the index is lost, so the rate of {rate} Hz is a guess; if it is wrong, so are pitch and times"
        yield Mark(DamageKind.ASSUMED_FORMAT, detail, reach=0)


def _decoder(rate: int, channels: int) -> av.AudioCodecContext:
    low_complexity = 2 << 11 | AAC_RATES.index(rate) << 7 | channels << 3
    return decoder_for("aac", rate, channels, low_complexity.to_bytes(2))


def _unbroken(found: Iterator[bytes | range | None]) -> int:
    """Count the frames in the first run of them, less one if other bytes come before it."""
    count = skipped = 0
    for each in found:
        count += isinstance(each, bytes)
        if count == TRIAL_FRAMES or (count and isinstance(each, range)):
            break
        skipped |= isinstance(each, range)
    return count - skipped


def _has_pictures(file: File, media: range, rate: int, channels: int) -> bool:
    return None in islice(_search(file, media, rate, channels), TRIAL_FRAMES)


def _search(file: File, media: range, rate: int, channels: int) -> Iterator[bytes | range | None]:
    """Yield each AAC frame, None for each H.264 or H.265 unit, and the range of any other bytes."""
    trial, place = _decoder(rate, channels), media.start

    def frame_at(start: int) -> bytes:
        content = file.read(start, min(LONGEST_FRAME_BYTES * channels, media.stop - start))
        if not START.match(content) or not any(content[:4]) or content[0] >> 5 == 2 - channels:
            return b""
        for border in BORDER.finditer(content, 4):
            try:
                if len(trial.decode(av.Packet(content[: border.start()]))) == 1:
                    return content[: border.start()]
            except av.FFmpegError:
                trial.flush_buffers()
        return b""

    def picture_at(start: int) -> int:
        size, kind = file.number(start, 4), file.number(start + 4, 1)
        return 4 + size if 1 < size < 1 << 21 and kind < 0x80 else 0

    def starts_a_run(start: int) -> bool:
        for _ in range(TRUSTED_RUN):
            if not (frame := frame_at(start)):
                return False
            start += len(frame)
        return True

    while place < media.stop:
        size = picture_at(place)
        is_surely_picture = size and (picture_at(place + size) or frame_at(place + size))
        if not is_surely_picture and (frame := frame_at(place)):  # a silent frame can start as a length does
            size = len(frame)
            yield frame
        elif size:
            yield None
        else:
            horizon = min(place + LONGEST_SEARCH_BYTES, media.stop)
            found = next(filter(starts_a_run, file.matches(START, place + 1, horizon)), media.stop)
            size = found - place
            if found < media.stop or size > LONGEST_FRAME_BYTES * channels:  # less is the frame that was cut
                yield range(place, found)
        place += size
