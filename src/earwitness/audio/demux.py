"""Reading a track through FFmpeg's demuxers, with the times that a player shows."""

import math
from collections.abc import Iterator
from typing import Any

import av

from earwitness.audio.container import audio_track, opened
from earwitness.audio.decode import Clock, Stored, decoded, decoder_of, without_amr_silence
from earwitness.audio.events import Chunk, Event, Gap, Storage, cut_off, longer_than_declared
from earwitness.audio.formats.file import File, Part
from earwitness.base.errors import AudioError

MP4 = "mov,mp4,m4a,3gp,3g2,mj2"
MATROSKA = "matroska,webm"
SLACK_S = {"flac": 0.001, "wv": 0.001, MP4: 0.5, MATROSKA: 0.5, "caf": 0.5, "avi": 0.5}
"""The containers that declare their duration, and how much less than it a whole track may hold."""
JITTER_S = 0.08
LONGEST_PRIMING_S = 0.3  # FFmpeg gives the encoder's delay in an iPhone's memo as a late start
LONGEST_BROADCAST_GAP_S = 60  # the clock of an MPEG stream may start anywhere, so a longer jump is a join
SKIP_SILENCE = {"opus", "amr_nb", "amr_wb", "g729", "speex"}
MOST_FRAMING_BYTES = 128  # between two packets of a Matroska file
MOST_ERRORS = 100


def demuxed(file: File, part: Part, track: int) -> Iterator[Event]:
    """Decode one track of a part."""
    with opened(file, part) as container:
        stream = audio_track(container, track, file.name)
        if stream.codec_context is None:
            raise AudioError(file.name, f"has audio in a codec that FFmpeg cannot decode, in track {track}")
        kind, codec = container.format.name, stream.codec_context.codec.canonical_name
        bit_rate = stream.codec_context.bit_rate or (container.bit_rate if len(container.streams) == 1 else None)
        clock, end_s = _clock(container, stream, codec), _declared_end_s(container, stream)
        declared_s = end_s and end_s - (_start_s(stream) or 0 if clock.origin_s is None else clock.origin_s)
        yield Storage(
            kind, codec, bit_rate, declared_s or (container.duration or 0) / av.time_base, len(container.streams.audio)
        )
        packets = _matroska_packets(container, stream) if kind == MATROSKA else stored_packets(container, stream)
        read_s = 0.0
        for event in decoded(without_amr_silence(packets, codec), decoder_of(stream), clock):
            if isinstance(event, Chunk | Gap):
                read_s += len(event.samples) / event.rate if isinstance(event, Chunk) else event.seconds
            yield event
        if declared_s and read_s and kind in SLACK_S:
            if read_s < declared_s - SLACK_S[kind]:
                yield cut_off(declared_s / read_s)
            elif kind == "flac" and read_s > declared_s + SLACK_S[kind]:
                yield longer_than_declared(declared_s / read_s)


def stored_packets(container: av.container.InputContainer, *streams: av.AudioStream) -> Iterator["av.Packet[Any]"]:
    """Yield the packets of some tracks, or else of all, going on past what the demuxer cannot read."""
    for _ in range(MOST_ERRORS):
        try:
            for packet in container.demux(*streams):
                if packet.size:
                    yield packet
        except av.FFmpegError:
            continue
        except IndexError:  # PyAV's answer when damage makes a new track appear; it comes after the last packet
            pass
        return


def _matroska_packets(container: av.container.InputContainer, stream: av.AudioStream) -> Iterator[Stored]:
    """Mark as corrupt the packet before a stretch that the Matroska demuxer skipped in silence.

    Time passes there as it does where a codec skips silence, but bytes pass too that belong to no packet.
    """
    held, reached, skipped, index = None, 0, False, stream.index
    last = {}
    for packet in stored_packets(container):
        last[packet.stream_index] = packet
        place = packet.pos or reached
        skipped |= place - reached > MOST_FRAMING_BYTES
        reached = max(place, reached) + packet.size  # laced packets share a place
        if packet.stream_index != index:
            continue
        if held is not None:
            if skipped and (packet.pts or 0) - (held.pts or 0) > 1.9 * (held.duration or math.inf):
                held.is_corrupt = True
            yield held
        held, skipped = packet, False
    if held is not None:
        yield held
    end_s = max(
        (float(((each.pts or 0) + (each.duration or 0)) * (each.time_base or 0)) for each in last.values()), default=0
    )
    if len(container.streams) > 1 and 0 < end_s < (container.duration or 0) / av.time_base - 1:
        yield cut_off((container.duration or 0) / av.time_base / end_s)


def _start_s(stream: "av.stream.Stream") -> float | None:
    return None if stream.start_time is None else float(stream.start_time * (stream.time_base or 0))


def _declared_end_s(container: av.container.InputContainer, stream: av.AudioStream) -> float | None:
    if container.format.name == MATROSKA:  # its duration is that of the longest track, and counts from zero
        return container.duration / av.time_base if container.duration and len(container.streams) == 1 else None
    return (_start_s(stream) or 0) + float(stream.duration * (stream.time_base or 0)) if stream.duration else None


def _clock(container: av.container.InputContainer, stream: av.AudioStream, codec: str) -> Clock:
    """A player's clock starts with the first of the tracks, or at zero where an MP4 edit list says when each starts."""
    kind = container.format.name
    played = [*container.streams.audio, *container.streams.video]
    starts = [_start_s(each) for each in played if not each.disposition & av.stream.Disposition.attached_pic]
    origin_s = min((start for start in starts if start is not None), default=None) if len(starts) > 1 else None
    if kind == "flac":
        origin_s = _start_s(stream)
    elif (origin_s is not None and -LONGEST_PRIMING_S < origin_s < 0) or (
        kind == MP4 and stream.frames and min(start or 0 for start in starts or [0]) > LONGEST_PRIMING_S
    ):
        origin_s = 0
    header = stream.codec_context.extradata or b""
    is_broadcast = kind in ("mpegts", "mpeg")
    has_end = container.duration and kind in SLACK_S and kind != MP4
    return Clock(
        tick_s=float(stream.time_base or 0),
        origin_s=origin_s,
        jitter_s=SLACK_S[kind] if kind == "flac" else JITTER_S,
        longest_gap_s=LONGEST_BROADCAST_GAP_S if is_broadcast else math.inf,
        end_s=((container.start_time or 0) + (container.duration or 0)) / av.time_base + 1 if has_end else math.inf,
        skips_silence=codec in SKIP_SILENCE,
        pre_skip_s=int.from_bytes(header[10:12], "little") / 48_000 if codec == "opus" else 0,
    )
