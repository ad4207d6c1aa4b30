"""A file as FFmpeg opens it: its audio tracks, its tags and its packets."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av

from earwitness.audio.headerless import Headerless
from earwitness.base.errors import AudioError

PLAYLISTS = {"hls", "concat", "dash", "imf", "sdp"}  # their sound is in other files, which the hash would not cover
WAV_OPTIONS = {"max_probe_packets": "1", "max_size": "8192"}  # FFmpeg would spend 3 ms looking for DTS in the PCM
# PyAV 19 always keeps the bytes of a tag that is not UTF-8; PyAV 18 raises unless it is told to.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}


@dataclass(frozen=True)
class Packet:
    """One stored packet of a track. Times are in seconds, and None where the container gives none."""

    time_s: float | None
    duration_s: float | None
    size: int


@contextmanager
def opened(path: Path, name: str, stated: Headerless | None) -> Iterator[av.container.InputContainer]:
    """Open a file that has audio. Errors, also those of reading it, call the file `name`."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise AudioError(name, "is a folder" if path.is_dir() else "is not a regular file")
        if not status.st_size:
            raise AudioError(name, "is empty")
        options = {"protocol_whitelist": "file"} | (WAV_OPTIONS if path.suffix.lower() == ".wav" else {})
        demuxer = None
        if stated:
            demuxer = "mulaw" if stated.encoding == "ulaw" else stated.encoding
            options |= {"sample_rate": str(stated.rate), "ch_layout": f"{stated.channels}c"}
        with av.open(f"file:{path.absolute()}", "r", demuxer, container_options=options, **LENIENT_TAGS) as container:
            if container.format.name in PLAYLISTS:
                raise AudioError(name, "is a playlist, not a recording")
            if not container.streams.audio:
                raise AudioError(name, "has no audio track")
            yield container
    except (FileNotFoundError, NotADirectoryError) as error:
        raise AudioError(name, "does not exist") from error
    except av.FFmpegError as error:
        cause = "cannot be read: permission denied" if isinstance(error, PermissionError) else None
        raise AudioError(name, cause or "is not audio that FFmpeg can decode, or is cut off or damaged") from error
    except OSError as error:
        raise AudioError(name, f"cannot be read: {error.strerror}") from error


def audio_track(container: av.container.InputContainer, track: int, name: str) -> av.AudioStream:
    """Return an audio track, counted from 1."""
    if not 1 <= track <= len(container.streams.audio):
        raise AudioError(name, f"has {len(container.streams.audio)} audio track(s), so there is no track {track}")
    return container.streams.audio[track - 1]


def tags(container: av.container.InputContainer, stream: av.AudioStream) -> dict[str, str]:
    """Return the tags of a track and of its file, whose own win. Text that is not UTF-8 is read as Windows-1252."""
    return {_text(key): _text(value) for key, value in {**stream.metadata, **container.metadata}.items()}


def packets(container: av.container.InputContainer, stream: av.AudioStream) -> Iterator[Packet]:
    """Yield a track's packets in stored order."""
    tick_s = float(stream.time_base or 0)
    for packet in container.demux(stream):
        if packet.size:
            time_s = None if packet.pts is None else packet.pts * tick_s
            yield Packet(time_s, packet.duration * tick_s if packet.duration else None, packet.size)


def _text(tag: str) -> str:
    stored = tag.encode(errors="surrogateescape")
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return stored.decode("cp1252", "replace")
