"""Decoding of one file's first audio track through PyAV, a few seconds at a time.

A file that ends before its header says, or that holds a packet that does not decode, is refused: an answer on part
of an exhibit must not pass for an answer on all of it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from earwitness.audio.container import audio_track, opened
from earwitness.audio.headerless import Headerless
from earwitness.audio.integrity import flaw
from earwitness.audio.recording import Recording, check_limits
from earwitness.base.errors import AudioError
from earwitness.base.types import Array

CHUNK_FRAMES = 1 << 18
SHORTEST_GAP_S = 0.08  # a smaller jump in the timestamps is rounding or jitter, not skipped silence
EXACT_DURATION = {"mov,mp4,m4a,3gp,3g2,mj2", "flac", "aiff", "caf", "wv", "mp3", "au", "nistsphere"}
MATROSKA = "matroska,webm"


@dataclass(frozen=True)
class Format:
    """How a recording is stored. `declared_s` is the header's duration, which may be absent or wrong."""

    container: str
    codec: str
    sample_rate: int
    channels: int
    bit_rate: int | None
    declared_s: float | None
    tracks: int = 1


@contextmanager
def decoding(path: Path, name: str, track: int, stated: Headerless | None) -> Iterator[tuple[Format, Iterator[Array]]]:
    """Yield a file's format and its float32 chunks, each (frames, channels). Errors call the file `name`."""
    with opened(path, name, stated) as container:
        stream = audio_track(container, track, name)
        frames = decoded_frames(container, stream)
        first = next(frames, None)
        if first is None:
            raise AudioError(name, "holds no samples")
        found = _format(container, stream, first)
        check_limits(name, sample_rate=found.sample_rate, channels=found.channels, duration_s=0)
        if found.container in EXACT_DURATION | {"wav", "ogg", MATROSKA}:
            _check_duration(name, found, found.declared_s or 0)
        if wrong := flaw(path, found.container, path.stat().st_size):
            raise AudioError(name, wrong)
        exact = _has_exact_duration(container, stream)
        yield found, _guarded(_chunks(first, frames, found, name), found, name, exact)


def decoded_frames(container: av.container.InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Decode a stream. Opus goes through libopus: FFmpeg's own decoder turns some valid packets into loud bursts."""
    stored = stream.codec_context
    if stored is None or stored.name != "opus":
        return container.decode(stream)
    decoder = av.CodecContext.create("libopus", "r")
    assert isinstance(decoder, av.AudioCodecContext)
    decoder.extradata, decoder.layout, decoder.sample_rate = stored.extradata, stored.layout, stored.sample_rate
    decoder.options = {"request_sample_fmt": "flt"}
    return (frame for packet in container.demux(stream) for frame in decoder.decode(packet))


def float_samples(frame: av.AudioFrame) -> Array:
    """Return a frame's samples as float32, (frames, channels)."""
    stored = frame.to_ndarray()
    return Recording(
        stored.T if frame.format.is_planar else stored.reshape(frame.samples, -1), frame.sample_rate
    ).floats()


def _format(container: av.container.InputContainer, stream: av.AudioStream, first: av.AudioFrame) -> Format:
    declared_s = None
    if stream.duration and stream.time_base:
        declared_s = float(stream.duration * stream.time_base)
    elif container.duration:
        declared_s = container.duration / av.time_base
    bit_rate = stream.codec_context.bit_rate or (container.bit_rate if len(container.streams) == 1 else None)
    codec = stream.codec_context.codec.canonical_name
    channels, tracks = first.layout.nb_channels, len(container.streams.audio)
    return Format(container.format.name, codec, first.sample_rate, channels, bit_rate, declared_s, tracks)


def _has_exact_duration(container: av.container.InputContainer, stream: av.AudioStream) -> bool:
    if container.format.name == "mp3":
        return bool(stream.start_time)  # only a Xing or Info header gives a start time; without it FFmpeg guesses
    if container.format.name == MATROSKA:
        return len(container.streams) == 1  # the duration is that of the longest track
    return container.format.name in EXACT_DURATION


def _check_duration(name: str, found: Format, duration_s: float) -> None:
    check_limits(name, sample_rate=found.sample_rate, channels=found.channels, duration_s=duration_s)


def _chunks(first: av.AudioFrame, frames: Iterator[av.AudioFrame], found: Format, name: str) -> Iterator[Array]:
    """Gather frames into chunks, and put back the silence that a codec skipped, so that times stay true."""
    queue = av.AudioFifo()
    tick_s = float(first.time_base or 0)
    origin = first.pts or 0
    position = waiting = 0

    def drain() -> Iterator[Array]:
        if (gathered := queue.read()) is not None:
            yield float_samples(gathered)

    frame: av.AudioFrame | None = first
    while frame is not None:
        start_s = ((frame.pts or origin) - origin) * tick_s
        if start_s - position / found.sample_rate > SHORTEST_GAP_S:
            if found.container == "flac":  # which cannot skip
                raise AudioError(name, f"is damaged: audio is missing at {position / found.sample_rate:.1f} s")
            _check_duration(name, found, start_s)
            yield from drain()
            while (gap := min(round(start_s * found.sample_rate) - position, CHUNK_FRAMES)) > 0:
                yield np.zeros((gap, found.channels), np.float32)
                position += gap
        frame.pts = None
        try:
            queue.write(frame)
        except ValueError as error:
            at_s = position / found.sample_rate
            raise AudioError(name, f"changes its rate or channels at {at_s:.1f} s: it is joined or damaged") from error
        position += frame.samples
        waiting += frame.samples
        if waiting >= CHUNK_FRAMES:
            yield from drain()
            waiting = 0
        frame = next(frames, None)
    yield from drain()


def _guarded(chunks: Iterator[Array], found: Format, name: str, exact: bool) -> Iterator[Array]:
    duration_s = 0.0
    try:
        for chunk in chunks:
            duration_s += len(chunk) / found.sample_rate
            _check_duration(name, found, duration_s)
            yield chunk
    except av.FFmpegError as error:
        raise AudioError(name, "is cut off or damaged: part of it does not decode") from error
    if exact and found.declared_s and duration_s < found.declared_s - 0.5:
        raise AudioError(name, f"is cut off: it holds {duration_s:.1f} s of the {found.declared_s:.1f} s it declares")
