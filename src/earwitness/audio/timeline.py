"""All the recordings in a file as one run of samples on one clock, with a list of what was lost and where."""

from collections.abc import Iterator
from dataclasses import replace

import av
import numpy as np

from earwitness.audio.container import check_track
from earwitness.audio.damage import Damage, DamageKind
from earwitness.audio.demux import demuxed
from earwitness.audio.events import CHUNK_FRAMES, Chunk, Event, Gap, Mark, Storage, stray_bytes
from earwitness.audio.formats.file import File, Part
from earwitness.audio.formats.headerless import Headerless
from earwitness.audio.recording import check_limits
from earwitness.audio.survey import parts
from earwitness.base.errors import AudioError

LARGEST_SAMPLE = 1e12  # far above 32-bit integers stored as floats; squares of more would overflow
BURSTING = {"mp1", "mp2", "mp3", "aac", "vorbis", "opus", "wmav1", "wmav2"}  # a corrupt frame can decode as a burst
LOUDEST_DECODED = 4.0  # 12 dB over full scale
BURST_S = 0.05
NEAR_S = 0.1  # findings of one kind that lie this close are one
MOST_FINDINGS = 1_000  # beyond it, a finding widens the last of its kind
LOST = "the audio is corrupt or missing here, and was replaced by silence"
ESTIMATED = "; its length is estimated from its bytes, so later times may be off"


class Timeline:
    """One track of a file. `storage` is known from the first chunk on, and `damage` is complete after the last.

    Chunks keep their own rate. All have the channels of the first.
    """

    def __init__(self, file: File, track: int, stated: Headerless | None) -> None:
        self._file, self._track, self._stated = file, track, stated
        self.storage = Storage("", "", None, None)
        self._found: list[Damage] = []
        self._latest: dict[DamageKind, int] = {}
        self._now_s = self._part_start_s = 0.0
        self._given_s = 0.0  # behind `_now_s` by the silence that is still owed
        self._channels = 0
        self._shape = (0, 0)  # the rate and the channels of the last chunk, as stored

    @property
    def damage(self) -> tuple[Damage, ...]:
        """The findings, in order of time."""
        found = (replace(each, start_s=round(each.start_s, 3), end_s=round(each.end_s, 3)) for each in self._found)
        return tuple(sorted(found, key=lambda each: each.start_s))

    def chunks(self) -> Iterator[Chunk]:
        """Yield the samples, with silence where time has passed without any."""
        failure: Exception | None = None
        for part in parts(self._file, self._stated):
            if isinstance(part, Mark):
                self._note(part.kind, self._now_s, self._now_s, part.detail)
                continue
            self._part_start_s = self._now_s
            try:
                yield from self._read(part)
            except (av.FFmpegError, AudioError) as error:
                self._check_limits()
                failure = failure or error
                if self._now_s > self._part_start_s:
                    self._note(DamageKind.CUT_OFF, self._now_s, self._now_s, "the rest cannot be decoded")
                else:
                    mark = stray_bytes(sum(map(len, part.spans)))
                    self._note(mark.kind, self._now_s, self._now_s, mark.detail)
        if not self._channels:
            is_damaged = any(each.kind in (DamageKind.UNDECODABLE, DamageKind.CUT_OFF) for each in self._found)
            cause = "is cut off or damaged: none of it decodes" if is_damaged else "holds no samples"
            raise failure or AudioError(self._file.name, cause)
        yield from self._silence(self._shape[0])

    def _read(self, part: Part) -> Iterator[Chunk]:
        events: Iterator[Event] = part.read(self._track) if part.read else demuxed(self._file, part, self._track)
        is_join, storage = bool(self._channels), self.storage
        for event in events:
            match event:
                case Storage():
                    check_track(self._file.name, self._track, event.tracks)
                    storage = event
                    self.storage = self.storage if self._channels else event
                case Mark():
                    self._mark(event)
                case Gap():
                    if event.lost:
                        detail = LOST + ESTIMATED * event.is_estimate
                        self._note(DamageKind.UNDECODABLE, self._now_s, self._now_s + event.seconds, detail)
                    self._now_s += event.seconds
                case Chunk() if len(event.samples):
                    if is_join:
                        self._join(storage)
                        is_join = False
                    yield from self._placed(event, storage.codec)
        if not is_join:
            for mark in part.marks:
                self._mark(mark)

    def _placed(self, chunk: Chunk, codec: str) -> Iterator[Chunk]:
        samples, shape = chunk.samples, (chunk.rate, chunk.samples.shape[1])
        try:
            check_limits(self._file.name, sample_rate=shape[0], channels=shape[1], duration_s=0)
        except AudioError:
            if not self._channels:
                raise
            self._note(DamageKind.UNDECODABLE, self._now_s, self._now_s, LOST)
            return
        if self._channels and shape != self._shape:
            detail = "the audio changes from {} Hz in {} channel(s) to {} Hz in {}".format(*self._shape, *shape)
            detail += f", and is mixed to {self._channels}" if shape[1] != self._channels else ""
            self._note(DamageKind.FORMAT_CHANGE, self._now_s, self._now_s, detail)
        self._channels, self._shape = self._channels or shape[1], shape
        yield from self._silence(chunk.rate)
        if not codec.startswith(("pcm_s", "pcm_u", "flac")):
            self._blank_bursts(chunk, LOUDEST_DECODED if codec in BURSTING else LARGEST_SAMPLE)
        if shape[1] != self._channels:
            samples = np.repeat(samples.mean(1, keepdims=True), self._channels, 1)
        self._given_s = self._now_s = self._now_s + len(samples) / chunk.rate
        self._check_limits()
        yield Chunk(samples, chunk.rate)

    def _blank_bursts(self, chunk: Chunk, limit: float) -> None:
        """Silence what is no number or far too loud, with its surroundings. What is loud throughout is meant so."""
        samples, step = chunk.samples, round(BURST_S * chunk.rate)
        if -limit < samples.min() and samples.max() < limit:
            return
        starts = np.arange(0, len(samples), step)
        peaks = np.maximum.reduceat(np.abs(samples).max(1), starts)
        is_bad = ~(peaks < max(limit, min(30 * float(np.median(np.nan_to_num(peaks))), LARGEST_SAMPLE)))
        if limit == LOUDEST_DECODED and len(peaks) > 20 and np.mean(peaks > 1) > 0.25:
            is_bad = ~(peaks < LARGEST_SAMPLE)
        for start in starts[is_bad].tolist():
            blanked = samples[max(start - step // 2, 0) : start + step + step // 2]
            blanked[:] = 0
            start_s = self._now_s + max(start - step // 2, 0) / chunk.rate
            self._note(DamageKind.UNDECODABLE, start_s, start_s + len(blanked) / chunk.rate, LOST)

    def _silence(self, rate: int) -> Iterator[Chunk]:
        self._check_limits()
        count, self._given_s = round((self._now_s - self._given_s) * rate), self._now_s
        for start in range(0, count, CHUNK_FRAMES):
            yield Chunk(np.zeros((min(count - start, CHUNK_FRAMES), self._channels), np.float32), rate)

    def _check_limits(self) -> None:
        if self._channels:
            check_limits(self._file.name, sample_rate=self._shape[0], channels=self._channels, duration_s=self._now_s)

    def _join(self, storage: Storage) -> None:
        at_s = self._part_start_s
        if (index := self._latest.get(DamageKind.CUT_OFF)) is not None:  # what it lost takes no time in this file
            self._found[index] = replace(self._found[index], end_s=min(self._found[index].end_s, at_s))
        detail = f"another recording starts here: {storage.codec} in {storage.container.partition(',')[0]}"
        self._note(DamageKind.JOIN, at_s, at_s, detail)

    def _mark(self, mark: Mark) -> None:
        reached_s = self._part_start_s + mark.reach * (self._now_s - self._part_start_s)
        self._note(mark.kind, min(self._now_s, reached_s), max(self._now_s, reached_s), mark.detail)

    def _note(self, kind: DamageKind, start_s: float, end_s: float, detail: str) -> None:
        last = self._found[self._latest[kind]] if kind in self._latest else None
        is_alike = last and kind is not DamageKind.JOIN and (detail == last.detail or kind is DamageKind.UNDECODABLE)
        is_near = last and is_alike and start_s <= last.end_s + NEAR_S
        if last and (is_near or len(self._found) >= MOST_FINDINGS):
            self._found[self._latest[kind]] = replace(
                last, end_s=max(last.end_s, end_s), detail=max(last.detail, detail, key=len)
            )
        else:
            self._latest[kind] = len(self._found)
            self._found.append(Damage(kind, start_s, end_s, detail))
