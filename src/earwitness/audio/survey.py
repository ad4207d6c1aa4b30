"""Which recordings a file holds, by its bytes and not its name, and what lies between them."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import av

from earwitness.audio import container
from earwitness.audio.damage import DamageKind
from earwitness.audio.demux import stored_packets
from earwitness.audio.events import Mark, cut_off, stray_bytes
from earwitness.audio.formats import chunked, frames, headerless, mp4, ogg, silk, sized, syntax
from earwitness.audio.formats.file import STEP_BYTES, File, Part
from earwitness.audio.formats.headerless import Headerless
from earwitness.audio.formats.signatures import START, after_tags, before_tags, kind_at
from earwitness.base.errors import AudioError

UNREADABLE = "is not audio that FFmpeg can decode, or is cut off or damaged; if it has no header, state its format"
BARE = {"mp3": syntax.MPEG, "aac": syntax.ADTS}
GUESSED = (*BARE, "amrnb", "amrwb", "gsm")  # FFmpeg sees these in plain samples too, and decodes them as noise
AMR_BY_EXTENSION = {".amr": syntax.AMR, ".amr-nb": syntax.AMR, ".awb": syntax.AMR_WB, ".amr-wb": syntax.AMR_WB}
NO_AMR_HEADER = Mark(DamageKind.ASSUMED_FORMAT, "there is no header, so it was read as the AMR that its name says", 0)
TS_PACKET_BYTES = (188, 204)  # each starts with G


@contextmanager
def evidence(path: Path, name: str) -> Iterator[File]:
    """Open a file to read. Errors, also those that come later, call it `name`."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise AudioError(name, "is a folder" if path.is_dir() else "is not a regular file")
        if not status.st_size:
            raise AudioError(name, "is empty")
        with path.open("rb") as handle:
            yield File(handle, path, name)
    except av.FFmpegError as error:
        raise AudioError(name, UNREADABLE) from error
    except (FileNotFoundError, NotADirectoryError) as error:
        raise AudioError(name, "does not exist") from error
    except OSError as error:
        raise AudioError(name, f"cannot be read: {(error.strerror or str(error)).lower()}") from error


def parts(file: File, stated: Headerless | None) -> Iterator[Part | Mark]:
    """Yield each recording in a file, and a mark for bytes that belong to none. A header overrules `stated`."""
    limit, place = before_tags(file, file.size), after_tags(file, 0)
    rate = stated.rate if stated and stated.encoding == "aac" else None
    part = _signed(file, place, limit, rate)
    if part is None and stated and not rate:
        part = headerless.part(file, stated)
    if part is None and not place:
        part = headerless.by_extension(file)
    part = part or _bare(file, 0, place, limit)
    if part is None:
        place, part = _unsigned(file, place, limit, rate)
        if place > after_tags(file, 0) + 4_096 * bool(after_tags(file, 0)):  # taggers pad beyond their tag
            yield stray_bytes(place)
    while part:
        yield part
        start = max(part.end, place + 1)
        after = place = after_tags(file, start)
        part = None
        while place < limit and not (part := _signed(file, place, limit, rate) or _bare(file, start, place, limit)):
            start = place = _next_start(file, place + 1, limit)
        if (count := before_tags(file, min(place, limit)) - after) > 1:
            yield stray_bytes(count)


def _signed(file: File, place: int, limit: int, rate: int | None) -> Part | None:
    """Survey the recording whose signature is at `place`."""
    match kind := kind_at(file, place):
        case "chunked":
            return chunked.part(file, place)
        case "au":
            return chunked.au_part(file, place)
        case "sphere":
            return chunked.sphere_part(file, place)
        case "ogg":
            return ogg.part(file, place, limit)
        case "flac":
            return sized.flac_part(file, place, limit)
        case "mp4":
            return mp4.part(file, place, limit, rate)
        case "matroska":
            return sized.matroska_part(file, place, limit)
        case "amr":
            return frames.amr_part(file, place, limit)
        case "silk":
            return silk.part(file, place, limit)
        case "avi" | "asf" | "flv":
            return sized.declared_part(file, place, limit, kind)
    return None


def _bare(file: File, start: int, place: int, limit: int) -> Part | None:
    """Survey the MPEG or ADTS frames at `place`, whose tags begin at `start`."""
    found = syntax.starting_at(file, place)
    return frames.part(file, place, limit, found, start) if found else None


def _next_start(file: File, place: int, limit: int) -> int:
    end = file.find(START, place, limit)
    for each in BARE.values():
        end = next((at for at in file.matches(each.sync, place, end) if syntax.starting_at(file, at, run=6)), end)
    return end


def _unsigned(file: File, place: int, limit: int, rate: int | None) -> tuple[int, Part]:
    """Leave a file that starts with no known signature to FFmpeg, unless a recording starts a little way in."""
    whole = Part((range(file.size),), file.size)
    try:
        with container.opened(file, whole) as opened:
            kind = opened.format.name
    except av.FFmpegError:
        kind = None
    except container.NoAudioTrackError:
        if file.path.suffix.lower() in (".raw", ".pcm"):  # which FFmpeg takes for a picture
            raise AudioError(file.name, UNREADABLE) from None
        kind = None
    if amr := AMR_BY_EXTENSION.get(file.path.suffix.lower()) if kind in (None, *GUESSED) else None:
        found = amr.find(file, place, limit)
        if file.find(START, place, found) == found and (part := frames.part(file, found, limit, amr)):
            return found, replace(part, marks=(NO_AMR_HEADER, *part.marks))
    if kind in (None, "ogg", "flac", *GUESSED):
        horizon = min(place + STEP_BYTES, limit)
        found = file.find(START, place + 1, horizon)
        if found < horizon and (part := _signed(file, found, limit, rate)):
            return found, part
        found = BARE[kind].find(file, place, limit) if kind in BARE else _next_start(file, place + 1, horizon)
        if not kind_at(file, place) and (part := _bare(file, 0, found, limit)):
            return found, part
    if kind in GUESSED:
        raise AudioError(file.name, UNREADABLE)
    is_cut = kind == "mpegts" and all(file.read(file.size - size, 1) != b"G" for size in TS_PACKET_BYTES)
    return 0, replace(whole, marks=(cut_off(),) * is_cut)


def count_tracks(file: File, stated: Headerless | None) -> int:
    """Count the audio tracks of a file's first recording."""
    part = next(each for each in parts(file, stated) if isinstance(each, Part))
    try:
        with container.opened(file, part) as opened:
            return len(opened.streams.audio)
    except (av.FFmpegError, AudioError):
        if part.read is None:
            raise
        return 1


def tags(file: File, stated: Headerless | None, track: int) -> dict[str, str]:
    """Return the tags of a file's first recording, and none if FFmpeg cannot open it."""
    container.check_track(file.name, track, count_tracks(file, stated))
    part = next(each for each in parts(file, stated) if isinstance(each, Part))
    if len(part.spans) == 1 and file.size > part.end >= before_tags(file, file.size):
        part = replace(part, spans=(range(file.size),))  # with the tags at its end
    with suppress(av.FFmpegError), container.opened(file, part) as opened:
        return container.tags(opened, container.audio_track(opened, track, file.name))
    return {}


def packets(file: File, stated: Headerless | None, track: int) -> Iterator[container.Packet]:
    """Yield a track's packets with their stored times. Those of a joined recording follow on from the one before."""
    container.check_track(file.name, track, count_tracks(file, stated))
    offset_s = end_s = 0.0
    for part in parts(file, stated):
        if isinstance(part, Mark):
            continue
        with suppress(av.FFmpegError, AudioError), container.opened(file, part) as opened:
            stream = container.audio_track(opened, track, file.name)
            tick_s = float(stream.time_base or 0)
            for packet in stored_packets(opened, stream):
                time_s = None if packet.pts is None else offset_s + packet.pts * tick_s
                duration_s = packet.duration * tick_s if packet.duration else None
                end_s = (end_s if time_s is None else time_s) + (duration_s or 0)
                yield container.Packet(time_s, duration_s, packet.size)
        offset_s = end_s
