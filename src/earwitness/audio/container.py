"""A part of a file as FFmpeg opens it: its audio tracks, its tags and its packets."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import av

from earwitness.audio.formats.file import File, Part, View
from earwitness.base.errors import AudioError

PLAYLISTS = {"hls", "concat", "dash", "imf", "sdp"}  # their sound is in other files, which the hash would not cover
# PyAV 19 always keeps the bytes of a tag that is not UTF-8; PyAV 18 raises unless it is told to.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}


class NoAudioTrackError(AudioError):
    """FFmpeg knows the container, and finds no sound in it."""


@dataclass(frozen=True)
class Packet:
    """One stored packet of a track. Times are in seconds, and None where the container gives none."""

    time_s: float | None
    duration_s: float | None
    size: int


@contextmanager
def opened(file: File, part: Part) -> Iterator[av.container.InputContainer]:
    """Open a part that has audio. Raises `av.FFmpegError` if FFmpeg cannot make it out."""
    is_whole = part.spans == (range(file.size),)
    source: Any = f"file:{file.path.absolute()}" if is_whole else View(file, part.spans)
    demuxer, options = part.demuxer or (None, {})
    options = options | {"protocol_whitelist": "file"}
    with av.open(source, "r", demuxer, container_options=options, **LENIENT_TAGS) as container:
        if container.format.name in PLAYLISTS:
            raise AudioError(file.name, "is a playlist, not a recording")
        if not container.streams.audio:
            raise NoAudioTrackError(file.name, "has no audio track")
        yield container


def check_track(name: str, track: int, tracks: int) -> None:
    """Refuse a track, counted from 1, that is not there."""
    if not 1 <= track <= tracks:
        raise AudioError(name, f"has {tracks} audio track(s), so there is no track {track}")


def audio_track(container: av.container.InputContainer, track: int, name: str) -> av.AudioStream:
    """Return an audio track, counted from 1."""
    check_track(name, track, len(container.streams.audio))
    return container.streams.audio[track - 1]


def tags(container: av.container.InputContainer, stream: av.AudioStream) -> dict[str, str]:
    """Return the tags of a track and of its file, whose own win. Text that is not UTF-8 is read as Windows-1252."""
    return {_text(key): _text(value) for key, value in {**stream.metadata, **container.metadata}.items()}


def _text(tag: str) -> str:
    stored = tag.encode(errors="surrogateescape")
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return stored.decode("cp1252", "replace")
