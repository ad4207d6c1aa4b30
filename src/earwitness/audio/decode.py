"""Packets to samples. A packet that does not decode becomes a gap of its own length, so later times stay true."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeAlias

import av
import numpy as np

from earwitness.audio.damage import DamageKind
from earwitness.audio.events import CHUNK_FRAMES, Chunk, Gap, Mark
from earwitness.audio.formats.syntax import AMR, AMR_SPEECH_BYTES, AMR_SPEECH_LOST, AMR_WB
from earwitness.audio.recording import Recording
from earwitness.base.types import Array

CHECKSUMMED = {"flac", "ac3", "eac3", "wavpack", "tta", "tak", "ape"}
DECODERS = {"opus": "libopus", "amr_nb": "amrnb", "amr_wb": "amrwb", "mp3": "mp3float"}
TRUSTED_RUN = 3  # corrupt bytes sometimes decode; after damage, this many frames in a row must
LONGEST_STEP_BACK_S = 0.5
AMR_FRAME_S = 0.02
JUMP = Mark(DamageKind.JOIN, "the timestamps jump: another recording starts here, or they are damaged")

Stored: TypeAlias = "av.Packet[Any] | Gap | Mark"


@dataclass
class Clock:
    """How to read a track's timestamps, which count `tick_s` from `origin_s`, or else from the first frame.

    A step forward of less than `jitter_s` is rounding. One of more than `longest_gap_s`, or to beyond `end_s`, is not
    believed. With `skips_silence`, a gap is no loss unless a packet failed in it. The decoder drops `pre_skip_s`
    from its first frame without moving the frame's timestamp.
    """

    tick_s: float
    origin_s: float | None
    jitter_s: float
    longest_gap_s: float
    end_s: float
    skips_silence: bool
    pre_skip_s: float = 0


def decoder_for(codec: str, rate: int, channels: int = 1, extradata: bytes | None = None) -> av.AudioCodecContext:
    """Make a decoder. Opus goes through libopus: FFmpeg's own decoder turns some valid packets into loud bursts."""
    decoder = av.CodecContext.create(DECODERS.get(codec, codec), "r")
    assert isinstance(decoder, av.AudioCodecContext)
    decoder.extradata, decoder.layout, decoder.sample_rate = extradata, f"{channels}c", rate
    decoder.options = {"request_sample_fmt": "flt"} if codec == "opus" else {}
    return decoder


def decoder_of(stream: av.AudioStream) -> av.AudioCodecContext:
    """Return the decoder for a track, set to verify the checksums that its codec has."""
    stored = stream.codec_context
    if stored.name == "opus":
        return decoder_for("opus", stored.sample_rate, stored.layout.nb_channels or 1, stored.extradata)
    if stored.name in CHECKSUMMED:
        stored.options = {"err_detect": "crccheck+explode"}
    return stored


def decoded_frames(container: av.container.InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Decode a track that is known to be whole."""
    decoder = decoder_of(stream)
    return (frame for packet in container.demux(stream) for frame in decoder.decode(packet))


def float_samples(frame: av.AudioFrame) -> Array:
    """Return a frame's samples as float32, (frames, channels)."""
    is_wide = frame.format.name == "s64"  # which PyAV does not convert
    stored = (
        np.frombuffer(bytes(frame.planes[0]), np.int64, frame.samples * frame.layout.nb_channels)
        if is_wide
        else frame.to_ndarray()
    )
    return Recording(
        stored.T if frame.format.is_planar else stored.reshape(frame.samples, -1), frame.sample_rate
    ).floats()


def without_amr_silence(packets: Iterable[Stored], codec: str) -> Iterator[Stored]:
    """Turn into gaps the AMR frames that hold no speech, which FFmpeg rejects, and those marked as received badly."""
    if codec not in AMR_SPEECH_BYTES:
        return iter(packets)
    return (frame for packet in packets for frame in _amr_frames(packet, codec))


def _amr_frames(packet: Stored, codec: str) -> Iterator[Stored]:
    if not isinstance(packet, av.Packet):
        yield packet
        return
    content, at = bytes(packet), 0
    while at < len(content):
        frame = (AMR if codec == "amr_nb" else AMR_WB).frame(content[at : at + 1])
        if frame is None or at + frame[0] > len(content):
            yield Gap(AMR_FRAME_S, lost=True)
            return
        mode, is_good = content[at] >> 3, content[at] & 4
        if mode >= len(AMR_SPEECH_BYTES[codec]) or not is_good:
            yield Gap(AMR_FRAME_S, lost=mode < len(AMR_SPEECH_BYTES[codec]) or mode == AMR_SPEECH_LOST)
        else:
            yield packet if frame[0] == len(content) else av.Packet(content[at : at + frame[0]])
        at += frame[0]


def decoded(
    packets: Iterable[Stored], decoder: av.AudioCodecContext, clock: Clock | None = None
) -> Iterator[Chunk | Gap | Mark]:
    """Decode packets into chunks. Without a clock, the length of a gap is what its packets were worth."""
    items = _frames(packets, decoder)
    return _gathered(_timed(items, clock) if clock else items)


def _frames(packets: Iterable[Stored], decoder: av.AudioCodecContext) -> Iterator[av.AudioFrame | Gap | Mark]:
    doubted: list[av.AudioFrame] | None = None
    last: av.AudioFrame | None = None
    is_pcm = decoder.name.startswith("pcm_")  # of which an incomplete packet is good as far as it goes
    for packet in chain(packets, [None]):
        if packet is None or isinstance(packet, av.Packet):
            try:
                frames = None if packet is not None and packet.is_corrupt and not is_pcm else decoder.decode(packet)
            except av.FFmpegError:
                frames = None
            if frames is not None:
                if doubted is not None:
                    doubted += frames
                    frames, doubted = (doubted, None) if len(doubted) >= TRUSTED_RUN else ([], doubted)
                for last in frames:
                    yield last
                continue
            if packet is None:
                break
            usual_s = _seconds(last) if last else decoder.frame_size / (decoder.sample_rate or 1)
            packet = Gap(float((packet.duration or 0) * (packet.time_base or 0)) or usual_s, lost=True)
        if isinstance(packet, Gap) and packet.lost:
            packet, doubted = replace(packet, seconds=packet.seconds + sum(map(_seconds, doubted or ()))), []
            if decoder.is_open and decoder.name != "libopus":  # which would drop its pre-skip again
                decoder.flush_buffers()
        elif doubted:
            yield from doubted
            doubted = None
        yield packet
    yield from doubted or ()


def _seconds(frame: av.AudioFrame) -> float:
    return frame.samples / (frame.sample_rate or 1)


def _timed(items: Iterable[av.AudioFrame | Gap | Mark], clock: Clock) -> Iterator[av.AudioFrame | Gap | Mark]:
    """Put each frame where its timestamp says, by a gap before it."""
    origin_s, tick_s, jitter_s = clock.origin_s, clock.tick_s, clock.jitter_s
    now_s = late_s = 0.0  # `late_s` is how far the last timestamp was from `now_s`: clocks drift without any loss
    failed_s: float | None = None
    for item in items:
        if isinstance(item, av.AudioFrame):
            if (pts := item.pts) is None:
                gap_s = failed_s or 0
            else:
                time_s = pts * tick_s + (0 if now_s else clock.pre_skip_s)
                if origin_s is None:
                    origin_s = time_s - now_s - (failed_s or 0)
                gap_s = time_s - origin_s - now_s
                step_s = gap_s - late_s
                if step_s < -LONGEST_STEP_BACK_S or (
                    step_s > jitter_s and (step_s > clock.longest_gap_s or time_s > clock.end_s)
                ):
                    if now_s:
                        yield JUMP
                    origin_s, gap_s = origin_s + gap_s, 0
            if failed_s is not None or gap_s > (jitter_s if now_s else 0.002):
                is_missing = now_s > 0 and gap_s - late_s > jitter_s and not clock.skips_silence
                yield Gap(max(gap_s, 0), lost=failed_s is not None or is_missing)
                now_s, gap_s, failed_s = now_s + max(gap_s, 0), min(gap_s, 0), None
            now_s += item.samples / (item.sample_rate or 1)
            late_s = gap_s
        elif isinstance(item, Gap):
            if item.lost:
                failed_s = (failed_s or 0) + item.seconds
                continue
            if failed_s is not None:
                yield Gap(failed_s, lost=True)
            now_s, failed_s = now_s + (failed_s or 0) + item.seconds, None
        yield item
    if failed_s is not None:
        yield Gap(failed_s, lost=True)


def _gathered(items: Iterable[av.AudioFrame | Gap | Mark]) -> Iterator[Chunk | Gap | Mark]:
    queue, waiting = av.AudioFifo(), 0

    def drain() -> Iterator[Chunk]:
        if queue.samples and (frame := queue.read()):
            yield Chunk(float_samples(frame), frame.sample_rate)

    for item in items:
        if not isinstance(item, av.AudioFrame):
            yield from drain()
            yield item
            continue
        item.pts = None
        try:
            queue.write(item)
        except ValueError:  # its rate, channels or time base are new
            yield from drain()
            queue = av.AudioFifo()
            queue.write(item)
        waiting += item.samples
        if waiting >= CHUNK_FRAMES:
            yield from drain()
            waiting = 0
    yield from drain()
