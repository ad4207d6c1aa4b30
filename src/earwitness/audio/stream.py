"""Any source of audio as a stream of 16 kHz blocks, so that memory does not grow with length."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby
from pathlib import Path

import numpy as np

from earwitness.audio import survey
from earwitness.audio.container import Packet, check_track
from earwitness.audio.damage import Damage
from earwitness.audio.events import CHUNK_FRAMES, Chunk, Storage
from earwitness.audio.formats.headerless import parse_format
from earwitness.audio.meter import Meter
from earwitness.audio.recording import RATE, Recording, Source, check_limits, decibels
from earwitness.audio.structure import Structure, read_structure
from earwitness.audio.timeline import LARGEST_SAMPLE, Timeline
from earwitness.base.errors import AudioError, UsageError
from earwitness.base.files import sha256
from earwitness.base.progress import track
from earwitness.base.types import Array

BLOCK_SAMPLES = 60 * RATE


@dataclass(frozen=True, eq=False)
class Block:
    """A stretch of audio at `sample_rate`: `samples` is float32 (frames, channels), `start` counts frames."""

    start: int
    samples: Array
    sample_rate: int = RATE


@dataclass(frozen=True)
class Facts:
    """What one track of a recording is, measured at its own rate over all its channels.

    `blank_s` is the time that holds no sound at all: muted, skipped by the codec, or lost. Where the rate, the channels
    or the codec change within a file, these are the first, and `damage` has the change.
    """

    file: str
    sha256: str
    container: str
    codec: str
    bit_rate: int | None
    sample_rate: int
    channels: int
    duration_s: float
    rms_dbfs: float
    peak_dbfs: float
    clipped_percent: float
    blank_s: float
    track: int
    tracks: int
    damage: tuple[Damage, ...]


class Audio:
    """A source of audio that can be read any number of times.

    `channel` counts from 1 and keeps that channel alone. `track` counts audio tracks from 1, and None reads the first.
    `format` states how a file with no header is stored, as in `ulaw` or `s16le,rate=16000,channels=2`. `name` is what
    messages call the source.
    """

    def __init__(
        self,
        source: Source,
        *,
        channel: int | None = None,
        track: int | None = None,
        format: str | None = None,
        name: str | None = None,
    ) -> None:
        source = Recording(*source) if isinstance(source, tuple) else source
        if not isinstance(source, Recording | str | os.PathLike):
            raise UsageError("audio must be a path, a Recording or (samples, sample_rate)")
        self.source = source if isinstance(source, Recording) else Path(source)
        self.name = name or (source.name if isinstance(source, Recording) else os.fspath(source))
        self.channel = channel
        self.track = 1 if track is None else track
        self.format = None if format is None else parse_format(format)
        self.codec = ""  # known from the first block on
        self._facts: Facts | None = None

    @property
    def facts(self) -> Facts:
        """The facts of the recording. They cost nothing once `blocks` has been read to its end."""
        if self._facts is None:
            for _ in self.blocks():
                pass
        assert self._facts is not None
        return self._facts

    @property
    def tracks(self) -> int:
        """The number of audio tracks in the source."""
        if not isinstance(self.source, Path):
            return 1
        with survey.evidence(self.source, self.name) as file:
            return survey.count_tracks(file, self.format)

    def tags(self) -> dict[str, str]:
        """Return the tags of the file and of this track. An array has none."""
        if not isinstance(self.source, Path):
            return {}
        with survey.evidence(self.source, self.name) as file:
            own = survey.tags(file, self.format, self.track)
            return own | {key: text for key, text in read_structure(file, self.track).tags.items() if key not in own}

    def structure(self) -> Structure:
        """Return how the file is put together: its chunks or boxes, and this track's edit list."""
        if not isinstance(self.source, Path):
            return Structure()
        with survey.evidence(self.source, self.name) as file:
            return read_structure(file, self.track)

    def packets(self) -> Iterator[Packet]:
        """Yield the time and size of each stored packet of this track. An array has none."""
        if isinstance(self.source, Path):
            with survey.evidence(self.source, self.name) as file:
                yield from survey.packets(file, self.format, self.track)

    def blocks(self, size: int = BLOCK_SAMPLES) -> Iterator[Block]:
        """Yield blocks of `size` frames. The last takes the remainder, so it holds up to 1.5 times as many."""
        return self._blocks(size / RATE, RATE)

    def native_blocks(self, seconds: float = 60) -> Iterator[Block]:
        """Yield blocks as `blocks` does, but of `seconds` each and at the recording's own rate."""
        return self._blocks(seconds, None)

    def _blocks(self, seconds: float, rate: int | None) -> Iterator[Block]:
        _keep_freed_memory()
        with self._open() as recording:
            chunks = recording.chunks()
            first = next(chunks)
            self.codec, channels, rate = recording.storage.codec, first.samples.shape[1], rate or first.rate
            chunks = chain([first], chunks) if self._facts else self._metered(recording, first, chunks)
            if (channel := self.channel) is not None:
                if not 1 <= channel <= channels:
                    raise AudioError(self.name, f"has {channels} channel(s), so there is no channel {channel}")
                chunks = (Chunk(chunk.samples[:, channel - 1 : channel], chunk.rate) for chunk in chunks)
            blocks = _cut(_resampled(chunks, rate), max(round(seconds * rate), 1), rate)
            count = round((recording.storage.declared_s or 0) / seconds)
            yield from track(blocks, Path(self.name).name, count) if count > 2 else blocks

    def read(self) -> Array:
        """Return the whole recording at 16 kHz, (frames, channels). For audio known to be short."""
        return np.concatenate([block.samples for block in self.blocks()])

    def start(self, seconds: int) -> Array:
        """Return about the first `seconds` at 16 kHz, (frames, channels), and read no further."""
        return next(self.blocks(seconds * RATE)).samples

    @contextmanager
    def _open(self) -> Iterator["Timeline | _InMemory"]:
        if isinstance(self.source, Path):
            with survey.evidence(self.source, self.name) as file:
                yield Timeline(file, self.track, self.format)
        else:
            check_track(self.name, self.track, 1)
            yield _InMemory(self.source, self.name)

    def _metered(self, recording: "Timeline | _InMemory", first: Chunk, rest: Iterator[Chunk]) -> Iterator[Chunk]:
        meter = Meter()
        yield from map(meter.add, chain([first], rest))
        self._facts = Facts(
            file=self.name,
            sha256=self._hash(),
            container=recording.storage.container,
            codec=recording.storage.codec,
            bit_rate=recording.storage.bit_rate,
            sample_rate=first.rate,
            channels=first.samples.shape[1],
            duration_s=round(meter.duration_s, 3),
            rms_dbfs=round(float(decibels(meter.energy / meter.count)), 2),
            peak_dbfs=round(float(decibels(meter.peak**2)), 2),
            clipped_percent=round(100 * meter.clipped / meter.count, 3),
            blank_s=round(meter.blank_s, 1),
            track=self.track,
            tracks=recording.storage.tracks,
            damage=recording.damage,
        )

    def _hash(self) -> str:
        if isinstance(self.source, Path):
            return sha256(self.source)
        return hashlib.sha256(np.ascontiguousarray(self.source.samples).data).hexdigest()


class _InMemory:
    """Samples that the caller holds, read as a `Timeline` is. What is wrong with them is the caller's to mend."""

    damage = ()

    def __init__(self, recording: Recording, name: str) -> None:
        self._samples, self._rate, self._name = recording.floats(), int(recording.sample_rate), name
        duration_s = len(self._samples) / max(self._rate, 1)
        check_limits(name, sample_rate=self._rate, channels=self._samples.shape[1], duration_s=duration_s)
        self.storage = Storage("array", "pcm", None, duration_s)

    def chunks(self) -> Iterator[Chunk]:
        for start in range(0, len(self._samples), CHUNK_FRAMES):
            samples = self._samples[start : start + CHUNK_FRAMES]
            if not -LARGEST_SAMPLE < samples.min() <= samples.max() < LARGEST_SAMPLE:
                raise AudioError(self._name, "holds samples that are NaN, infinite or absurdly large")
            yield Chunk(samples, self._rate)


def _resampled(chunks: Iterator[Chunk], rate: int) -> Iterator[Array]:
    for (own_rate, channels), run in groupby(chunks, lambda chunk: (chunk.rate, chunk.samples.shape[1])):
        if own_rate == rate:
            yield from (chunk.samples for chunk in run)
            continue
        import soxr

        resampler = soxr.ResampleStream(own_rate, rate, channels)
        try:
            for chunk in run:
                yield resampler.resample_chunk(np.ascontiguousarray(chunk.samples))
            yield resampler.resample_chunk(np.zeros((0, channels), np.float32), last=True)
        finally:
            del resampler  # a traceback would hold it until exit, where nanobind reports it as a leak


@cache
def _keep_freed_memory() -> None:
    """Once it has freed one large block, glibc keeps smaller ones for reuse, and analysis stops faulting pages in."""
    np.empty(30 << 20, np.uint8)


def _cut(chunks: Iterator[Array], size: int, rate: int) -> Iterator[Block]:
    held: list[Array] = []
    start = count = 0
    for chunk in chunks:
        held.append(chunk)
        count += len(chunk)
        while count >= size + size // 2:
            joined = np.concatenate(held) if len(held) > 1 else held[0]
            yield Block(start, joined[:size], rate)
            held, start, count = [joined[size:]], start + size, count - size
    if count:
        yield Block(start, np.concatenate(held), rate)
