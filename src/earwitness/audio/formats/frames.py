"""Streams of bare frames. They have no timestamps, so only the bytes between whole frames tell what time was lost."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import av

from earwitness.audio.decode import Stored, decoded, decoder_for, without_amr_silence
from earwitness.audio.events import Chunk, Event, Gap, Mark, Storage, cut_off, longer_than_declared, stray_bytes
from earwitness.audio.formats.file import STEP_BYTES, File, Part
from earwitness.audio.formats.signatures import START_OR_TAG, after_tags
from earwitness.audio.formats.syntax import AMR, AMR_WB, MPEG, Coding, Syntax

XING = (b"Xing", b"Info")
MP3_DECODER_DELAY = 529
LONGEST_FRAME_BYTES = 8_192


@dataclass
class Run:
    """Frames that follow each other from `start` to `end`."""

    start: int
    end: int
    sizes: "array[int]"

    def drop_last(self) -> None:
        """Give up the last frame, into which the damage after it may reach."""
        self.end -= self.sizes.pop() if self.sizes else 0


@dataclass(frozen=True)
class Summary:
    """What the first frame of an MP3 file may hold in place of sound. Zero stands for what it does not say."""

    own_bytes: int = 0
    frames: int = 0
    size: int = 0
    delay: int = 0
    padding: int = 0


def part(file: File, first: int, limit: int, syntax: Syntax, start: int | None = None) -> Part | None:
    """Survey the recording whose frames begin at `first`, after any header or tag that begins at `start`."""
    frame = syntax.frame(file.read(first, syntax.header_bytes))
    if frame is None:
        return None
    coding, summary = frame[1], _summary(file, first)
    runs: list[Run] = []
    place = first + summary.own_bytes
    while True:
        runs.append(run := _walk(file, place, limit, syntax, coding))
        place = syntax.find(file, run.end, limit)
        if after_tags(file, run.end) > run.end:
            place = run.end
            break
        other = file.find(START_OR_TAG, run.end - (run.sizes[-1] if run.sizes else 0), place)
        if other < place or place in (limit, run.end) or syntax.coding_at(file, place, limit) != coding:
            place = other
            break
        if _summary(file, place).own_bytes:
            break
        if syntax.header_bytes == 1 and (frame := syntax.frame(file.read(place, 1))):
            run.drop_last()  # damage often passes for a header of one byte, so a frame more goes on each side
            place += frame[0]
    end, count = run.end, sum(len(each.sizes) for each in runs)
    unfinished = syntax.frame(file.read(end, syntax.header_bytes))
    wanted = unfinished[0] if unfinished else syntax.header_bytes * (file.read(end, 1) == b"\xff")
    is_cut = place < end or end < place < end + wanted
    if is_cut:
        end = place
    if place < run.end or (end < place and count < summary.frames and len(runs) == 1):
        run.drop_last()
    size = run.end - first
    is_counted = summary.frames > 0 and (size == summary.size or (size < summary.size and run.end == place))
    lost = _lost_frames(runs, summary, size, is_counted)
    count = sum(len(each.sizes) for each in runs) + sum(lost)
    marks: tuple[Mark, ...] = ()
    if is_cut or count < summary.frames - 1:
        marks = (cut_off(summary.frames / max(count, 1)),)
    elif summary.frames and count > summary.frames + 1:
        marks = (longer_than_declared(summary.frames / count),)

    def read(_: int) -> Iterator[Event]:
        seconds = count * coding.samples / coding.rate
        bit_rate = round(8 * (run.end - runs[0].start) / seconds) if seconds else None
        yield Storage(syntax.container, coding.codec, bit_rate and round(bit_rate, -2), seconds)
        packets = _packets(file, runs, lost, coding, is_estimate=not is_counted)
        events = decoded(without_amr_silence(packets, coding.codec), decoder_for(coding.codec, coding.rate))
        if not summary.delay:
            yield from events
            return
        padding = max(summary.padding - MP3_DECODER_DELAY, 0) if count == summary.frames else 0
        yield from _trimmed(events, summary.delay + MP3_DECODER_DELAY, count * coding.samples - padding, coding.rate)

    return Part((range(first if start is None else start, end),), end, marks, read)


def amr_part(file: File, start: int, limit: int) -> Part | None:
    """Survey an AMR file."""
    syntax, first = (AMR_WB, start + 9) if file.read(start + 5, 1) == b"-" else (AMR, start + 6)
    if not syntax.frame(file.read(first, 1)) and (found := syntax.find(file, first, limit)) < limit:
        rest = part(file, found, limit, syntax, start)
        return rest and replace(rest, marks=(replace(stray_bytes(found - first), reach=0), *rest.marks))
    return part(file, first, limit, syntax, start)


def _walk(file: File, start: int, limit: int, syntax: Syntax, coding: Coding) -> Run:
    """Follow frames of one coding, up to the summary frame of the next MP3 file at most."""
    sizes, place, step = array("H"), start, 2 * LONGEST_FRAME_BYTES
    frame_at, header_bytes = syntax.frame, syntax.header_bytes
    summary_at = _summary_offset(coding) if coding.codec == "mp3" else 0
    while True:
        content, at = file.read(place, min(step, limit - place)), 0
        while (frame := frame_at(content[at : at + header_bytes])) and frame[1] == coding:
            if at + frame[0] > len(content) or (summary_at and content.startswith(XING, at + summary_at)):
                break
            sizes.append(frame[0])
            at += frame[0]
        place, step = place + at, min(4 * step, STEP_BYTES)
        if not at:
            return Run(start, place, sizes)


def _summary_offset(coding: Coding) -> int:
    return 4 + {(1_152, 2): 32, (576, 1): 9}.get((coding.samples, coding.channels), 17)


def _summary(file: File, place: int) -> Summary:
    """Read a Xing or Info frame with LAME's note of the encoder's delay, or Fraunhofer's VBRI frame."""
    frame = MPEG.frame(file.read(place, 4))
    if frame is None or frame[1].codec != "mp3":
        return Summary()
    if file.read(place + 36, 4) == b"VBRI":
        return Summary(frame[0], file.number(place + 50, 4), file.number(place + 46, 4))
    place += _summary_offset(frame[1])
    if file.read(place, 4) not in XING:
        return Summary()
    flags, values = file.number(place + 4, 4), []
    place += 8
    for bit, size in enumerate((4, 4, 100, 4)):
        values.append(file.number(place, 4) * (flags >> bit & 1))
        place += size * (flags >> bit & 1)
    gaps = file.number(place + 21, 3) if file.read(place, 4) in (b"LAME", b"Lavf", b"Lavc") else 0
    return Summary(frame[0], values[0], values[1], gaps >> 12, gaps & 0xFFF)


def _lost_frames(runs: list[Run], summary: Summary, size: int, is_counted: bool) -> list[int]:
    """Count the frames lost before each run: by the summary if the file has its end, and else by their mean size."""
    whole = sum(len(run.sizes) for run in runs)
    if len(runs) == 1 or not whole or (whole == summary.frames and size > summary.size):  # bytes put in, none lost
        return [0] * len(runs)
    mean = sum(run.end - run.start for run in runs) / whole
    for run in runs[:-1]:
        run.drop_last()
    skipped = [run.start - before.end for before, run in pairwise(runs)]
    missing = summary.frames - sum(len(run.sizes) for run in runs)
    if missing > 0 and is_counted:
        mean = sum(skipped) / missing
    lost, total = [0], 0
    for count in skipped:
        total += count
        lost.append(max(round(total / mean) - sum(lost), 1))
    return lost


def _packets(file: File, runs: list[Run], lost: list[int], coding: Coding, *, is_estimate: bool) -> Iterator[Stored]:
    for before, run, count in zip((None, *runs), runs, lost, strict=False):
        if count:
            yield Gap(count * coding.samples / coding.rate, lost=True, is_estimate=is_estimate)
        elif before:
            yield stray_bytes(run.start - before.end)
        place = run.start
        for index in range(0, len(run.sizes), 1_024):
            sizes = run.sizes[index : index + 1_024]
            content, at = file.read(place, sum(sizes)), 0
            for size in sizes:
                yield av.Packet(content[at : at + size])
                at += size
            place += at


def _trimmed(events: Iterator[Event], start: int, end: int, rate: int) -> Iterator[Event]:
    """Keep the samples from `start` to `end`, as a player does that knows the encoder's delay and padding."""
    place = 0
    for event in events:
        if isinstance(event, Chunk):
            yield Chunk(event.samples[max(start - place, 0) : max(end - place, 0)], event.rate)
            place += len(event.samples)
        elif isinstance(event, Gap):
            after = place + round(event.seconds * rate)
            yield replace(event, seconds=max(min(after, end) - max(place, start), 0) / rate)
            place = after
        else:
            yield event
