"""SILK, as WeChat and QQ store voice messages: a signature, then packets that each follow their length.

The library trusts those lengths, so it is given only packets that have been checked here.
"""

import importlib
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from earwitness.audio.events import Chunk, Event, Gap, Storage, cut_off
from earwitness.audio.formats.file import File, Part
from earwitness.audio.formats.signatures import START
from earwitness.audio.recording import Recording
from earwitness.base.errors import AudioError
from earwitness.base.types import Array

SIGNATURE = b"#!SILK_V3"
RATE = 24_000  # Hz, the highest that SILK codes; the file does not say which it was given
FRAME, FRAME_S = 480, 0.02
LONGEST_PACKET_BYTES, END = 960, 0xFFFF
MOST_FRAMES_A_PACKET = 5
BATCH_PACKETS, WARM_UP_PACKETS, TRUSTED_RUN = 500, 25, 6


def part(file: File, start: int, limit: int) -> Part:
    """Survey a SILK file."""
    first = start + len(SIGNATURE) + (file.read(start, 1) == b"\x02")
    end = file.find(START, first, limit)
    return Part((range(start, end),), end, read=lambda _: _events(file, first, end))


def _events(file: File, first: int, end: int) -> Iterator[Event]:
    try:
        importlib.import_module("pysilk")
    except ImportError as error:
        raise AudioError(file.name, "is SILK, as WeChat writes it; to read it, pip install silk-python") from error
    opening = [each for each in islice(_packets(file, first, end), 50) if isinstance(each, bytes) and each]
    frames = _frames_a_packet(opening)
    yield Storage("silk", "silk", None, None)
    before: list[bytes] = []
    batch: list[bytes] = []
    count = size = 0
    for packet in _packets(file, first, end):
        if isinstance(packet, bytes) and packet:
            batch.append(packet)
            count, size = count + 1, size + 2 + len(packet)
            if len(batch) < BATCH_PACKETS:
                continue
        yield from _decoded(before, batch, frames)
        before, batch = (before + batch)[-WARM_UP_PACKETS:], []
        if packet is None:
            yield cut_off()
        elif isinstance(packet, int):
            yield Gap(max(round(packet * count / (size or 1)), 1) * frames * FRAME_S, lost=True, is_estimate=True)
        elif not packet:
            yield Gap(frames * FRAME_S, lost=False)
    yield from _decoded(before, batch, frames)


def _packets(file: File, place: int, end: int) -> Iterator[bytes | int | None]:
    """Yield each packet, which is empty for silence; the count of any bytes between packets; None at a cut."""

    def starts_a_run(start: int) -> bool:
        for _ in range(TRUSTED_RUN):
            if not 0 < (size := file.number(start, 2, "little")) <= LONGEST_PACKET_BYTES:
                return False
            start += 2 + size
        return True

    while place < end:
        size = file.number(place, 2, "little")
        if size == END and place + 2 == end:
            return
        if size > LONGEST_PACKET_BYTES:
            found = next(filter(starts_a_run, range(place + 1, min(end, place + (1 << 16)))), None)
            yield found and found - place
            place = found or end
        else:
            yield file.read(place + 2, size) if place + 2 + size <= end else None
            place += 2 + size


def _decoded(before: list[bytes], packets: list[bytes], frames: int) -> Iterator[Event]:
    """The library cannot be resumed, so each batch starts with the packets `before` it, whose sound is dropped."""
    size = frames * FRAME
    while packets:
        samples = _samples([packet for packet in before + packets for _ in range(frames)])
        good = len(samples) // size - len(before)
        if good > 0:
            kept = samples[len(before) * size :][: good * size]
            yield Chunk(Recording(kept, RATE).floats(), RATE)
        if 0 <= good < len(packets):
            yield Gap(frames * FRAME_S, lost=True)
        before, packets = [], packets[max(good + 1, 0) :]


def _samples(packets: list[bytes]) -> Array:
    """Decode one frame from each packet, up to the first that fails."""
    library, output = importlib.import_module("pysilk"), io.BytesIO()
    stored = SIGNATURE + b"".join(len(packet).to_bytes(2, "little") + packet for packet in packets)
    with suppress(library.SilkError):
        library.decode(io.BytesIO(stored), output, RATE)
    return np.frombuffer(output.getvalue(), np.int16)


def _frames_a_packet(packets: list[bytes]) -> int:
    """While a packet has frames left, the library takes those and ignores the packet that it is given."""
    distinct = sorted(set(packets), key=lambda packet: (-len(packet), packet))[:3]
    for count in range(1, MOST_FRAMES_A_PACKET + 1) if len(distinct) == 3 else ():
        one, other = (_samples([distinct[0]] * count + [following]) for following in distinct[1:])
        if not np.array_equal(one, other):
            return count
    return 1
