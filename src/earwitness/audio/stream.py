"""Any source of audio as a stream of 16 kHz blocks, so that memory does not grow with length."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from earwitness.audio import container
from earwitness.audio.damage import Damage
from earwitness.audio.decode import CHUNK_FRAMES, Format, decoding
from earwitness.audio.headerless import parse_format
from earwitness.audio.recording import RATE, Recording, Source, check_limits, decibels
from earwitness.base.errors import AudioError, UsageError
from earwitness.base.files import sha256
from earwitness.base.progress import track
from earwitness.base.types import Array

BLOCK_SAMPLES = 60 * RATE
LARGEST_SAMPLE = 1e12  # far above 32-bit integers stored as floats; squares of more would overflow


@dataclass(frozen=True, eq=False)
class Block:
    """A stretch of audio at `sample_rate`: `samples` is float32 (frames, channels), `start` counts frames."""

    start: int
    samples: Array
    sample_rate: int = RATE


@dataclass(frozen=True)
class Facts:
    """What one track of a recording is, measured at its own rate over all its channels.

    `blank_s` is the time that holds no sound at all: muted, skipped by the codec, or lost.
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
        with container.opened(self.source, self.name, self.format) as file:
            return len(file.streams.audio)

    def tags(self) -> dict[str, str]:
        """Return the tags of the file and of this track. An array has none."""
        if not isinstance(self.source, Path):
            return {}
        with container.opened(self.source, self.name, self.format) as file:
            return container.tags(file, container.audio_track(file, self.track, self.name))

    def packets(self) -> Iterator[container.Packet]:
        """Yield the time and size of each stored packet of this track. An array has none."""
        if isinstance(self.source, Path):
            with container.opened(self.source, self.name, self.format) as file:
                yield from container.packets(file, container.audio_track(file, self.track, self.name))

    def blocks(self, size: int = BLOCK_SAMPLES) -> Iterator[Block]:
        """Yield blocks of `size` frames. The last takes the remainder, so it holds up to 1.5 times as many."""
        return self._blocks(size / RATE, RATE)

    def native_blocks(self, seconds: float = 60) -> Iterator[Block]:
        """Yield blocks as `blocks` does, but of `seconds` each and at the recording's own rate."""
        return self._blocks(seconds, None)

    def _blocks(self, seconds: float, rate: int | None) -> Iterator[Block]:
        _keep_freed_memory()
        with self._open() as (found, chunks):
            self.codec = found.codec
            if self.channel is not None and not 1 <= self.channel <= found.channels:
                raise AudioError(self.name, f"has {found.channels} channel(s), so there is no channel {self.channel}")
            rate = rate or found.sample_rate
            chunks = self._resampled(self._metered(found, chunks), found, rate)
            blocks = _cut(chunks, max(round(seconds * rate), 1), rate)
            count = round((found.declared_s or 0) / seconds)
            yield from track(blocks, Path(self.name).name, count) if count > 2 else blocks

    def read(self) -> Array:
        """Return the whole recording at 16 kHz, (frames, channels). For audio known to be short."""
        return np.concatenate([block.samples for block in self.blocks()])

    def start(self, seconds: int) -> Array:
        """Return about the first `seconds` at 16 kHz, (frames, channels), and read no further."""
        return next(self.blocks(seconds * RATE)).samples

    def _open(self) -> AbstractContextManager[tuple[Format, Iterator[Array]]]:
        if isinstance(self.source, Path):
            return decoding(self.source, self.name, self.track, self.format)
        if self.track != 1:
            raise AudioError(self.name, f"has 1 audio track(s), so there is no track {self.track}")
        samples, rate = self.source.floats(), int(self.source.sample_rate)
        check_limits(self.name, sample_rate=rate, channels=samples.shape[1], duration_s=len(samples) / max(rate, 1))
        chunks = (samples[start : start + CHUNK_FRAMES] for start in range(0, len(samples), CHUNK_FRAMES))
        return nullcontext((Format("array", "pcm", rate, samples.shape[1], None, len(samples) / rate), chunks))

    def _metered(self, found: Format, chunks: Iterator[Array]) -> Iterator[Array]:
        if self._facts is not None:
            yield from chunks
            return
        frames = clipped = blank = 0
        step = found.sample_rate // 100
        energy = peak = 0.0
        for chunk in chunks:
            size = np.abs(chunk)
            highest = float(size.max())
            if not highest < LARGEST_SAMPLE:
                raise AudioError(self.name, "holds samples that are NaN, infinite or absurdly large")
            if highest > peak * 1.001:
                clipped = 0
            peak = max(peak, highest)
            at_peak = size >= peak * 0.999
            clipped += int(np.count_nonzero(at_peak[1:] & at_peak[:-1])) if peak else 0
            energy += float(np.square(size, out=size).sum())
            hundredths = chunk[: len(chunk) // step * step].reshape(-1, step * found.channels)
            blank += int(np.count_nonzero(~hundredths.any(1)))
            frames += len(chunk)
            yield chunk
        if not frames:
            raise AudioError(self.name, "holds no samples")
        count = frames * found.channels
        self._facts = Facts(
            file=self.name,
            sha256=self._hash(),
            container=found.container,
            codec=found.codec,
            bit_rate=found.bit_rate,
            sample_rate=found.sample_rate,
            channels=found.channels,
            duration_s=round(frames / found.sample_rate, 3),
            rms_dbfs=round(float(decibels(energy / count)), 2),
            peak_dbfs=round(float(decibels(peak**2)), 2),
            clipped_percent=round(100 * clipped / count, 3),
            blank_s=round(blank * step / found.sample_rate, 1),
            track=self.track,
            tracks=found.tracks,
            damage=(),
        )

    def _hash(self) -> str:
        if isinstance(self.source, Path):
            return sha256(self.source)
        return hashlib.sha256(np.ascontiguousarray(self.source.samples).data).hexdigest()

    def _resampled(self, chunks: Iterator[Array], found: Format, rate: int) -> Iterator[Array]:
        if self.channel is not None:
            chunks = (chunk[:, self.channel - 1 : self.channel] for chunk in chunks)
        if found.sample_rate == rate:
            yield from chunks
            return
        import soxr

        channels = found.channels if self.channel is None else 1
        resampler = soxr.ResampleStream(found.sample_rate, rate, channels)
        for chunk in chunks:
            yield resampler.resample_chunk(np.ascontiguousarray(chunk))
        yield resampler.resample_chunk(np.zeros((0, channels), np.float32), last=True)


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
