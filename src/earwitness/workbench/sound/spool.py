"""One track, decoded once from start to end, so that any part of it can then be had at once.

The samples go to a file with no name, which the system removes when the process ends, however it ends. They come from
the reader that every analysis uses, so a time on the screen is the same time in a result, also in a damaged file.
"""

import mmap
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earwitness.audio import survey
from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.audio.timeline import Timeline
from earwitness.base.errors import AudioError
from earwitness.base.types import Array
from earwitness.enhance.output import at_rate
from earwitness.exhibit.guard import guarded
from earwitness.workbench.priority import step_back
from earwitness.workbench.sound.spectra import codes, frame_size, power

LOWEST_RATE, HIGHEST_RATE = 8_000, 48_000  # which every browser plays
MOST_BYTES = 1 << 30  # a track that would take more is kept at 16 kHz
STEP_FRAMES = 16  # share one scale, and one spectrum of the summary
BLOCK_S = 10
FULL_SCALE = 32_767


class Spool:
    """`length` counts the samples that are there so far. Until it is `finished`, the duration is the header's.

    `peaks` is (frames, 2, channels), the lowest and highest sample; `levels` is (steps, channels, bins).
    """

    def __init__(self, audio: Audio, scratch: Path) -> None:
        assert isinstance(audio.source, Path)
        with survey.evidence(audio.source, audio.name) as file:
            timeline = Timeline(file, audio.track, audio.format)
            first, storage = next(timeline.chunks()), timeline.storage
        self.channels, self.tracks, self.own_rate = first.samples.shape[1], storage.tracks, first.rate
        self.declared_s, self.rate = storage.declared_s or 0, min(max(first.rate, LOWEST_RATE), HIGHEST_RATE)
        if 2 * self.channels * self.rate * self.declared_s > MOST_BYTES:
            self.rate = min(self.rate, RATE)
        self.frame = frame_size(self.rate)
        self.step, self.length, self.loudest = STEP_FRAMES * self.frame, 0, 0
        self.peaks = np.zeros((0, 2, self.channels), np.float32)
        self.levels = np.zeros((0, self.channels, self.frame // 2 + 1), np.uint8)
        self.finished, self.problem, self.wanted = False, "", True
        self.turn = threading.Condition()  # whoever holds it makes the decoding wait
        self._scales = np.zeros(0, np.float32)
        self._file = tempfile.TemporaryFile(prefix=".", dir=scratch)  # noqa: SIM115 - lives as long as the spool
        threading.Thread(target=self._fill, args=(audio,), daemon=True).start()

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    @property
    def duration_s(self) -> float:
        """The length as far as it is known."""
        return max(self.length / self.rate, 0 if self.finished else self.declared_s)

    def wait_for(self, end: int, timeout_s: float) -> bool:
        """Wait until the samples before `end` are there, or all are, and tell whether that came about."""
        with self.turn:
            return self.turn.wait_for(lambda: self.finished or self.length >= end, timeout_s)

    def samples(self, start: int, count: int) -> Array:
        """Return (count, channels), with silence beyond what is there."""
        found, end = np.zeros((count, self.channels), np.float32), min(start + count, self.length)
        if end > start:
            scales = self._scales[start // self.step : -(-end // self.step)].repeat(self.step)[start % self.step :]
            np.multiply(self._stored()[start:end], scales[: end - start, None], found[: end - start])
        return found

    def frames(self, starts: Array, channels: slice) -> Array:
        """Return (starts, channels, frame). A frame that would stick out is moved inside."""
        stored = self._stored()
        starts = starts.clip(0, len(stored) - self.frame)
        own, following = (self._scales[(starts + late) // self.step, None] for late in (0, self.frame - 1))
        scales = np.where(np.arange(self.frame) < self.step - starts[:, None] % self.step, own, following)
        found: Array = sliding_window_view(stored[:, channels], self.frame, 0)[starts] * scales[:, None]
        return found

    def _stored(self) -> Array:
        count = -(-self.length // self.step) * self.step * self.channels
        mapped = mmap.mmap(self._file.fileno(), 2 * count, access=mmap.ACCESS_READ)
        return np.frombuffer(mapped, np.int16).reshape(-1, self.channels)

    def _fill(self, audio: Audio) -> None:
        def read() -> None:
            for samples in self._whole_steps(at_rate(audio.native_blocks(BLOCK_S), self.rate)):
                if not self.wanted:
                    break
                try:
                    self._add(samples)
                except OSError as error:
                    raise AudioError(audio.name, f"cannot be decoded in the case's folder: {error.strerror}") from error

        step_back()
        failure = guarded(audio.name, read)
        with self.turn:
            self.finished, self.problem = True, str(failure or "")
            self.turn.notify_all()

    def _whole_steps(self, blocks: Iterator[Array]) -> Iterator[Array]:
        rest = np.zeros((0, self.channels), np.float32)
        for block in blocks:
            joined = np.concatenate([rest, block])
            whole, rest = np.split(joined, [len(joined) // self.step * self.step])
            yield from [whole] * bool(len(whole))
        yield from [rest] * bool(len(rest))

    def _add(self, samples: Array) -> None:
        padded = np.pad(samples, ((0, -len(samples) % self.step), (0, 0)))
        frames = np.ascontiguousarray(padded.reshape(-1, self.frame, self.channels).swapaxes(1, 2))
        peaks = np.stack([frames.min(2), frames.max(2)], 1)
        levels = codes(power(frames).reshape(-1, STEP_FRAMES, *self.levels.shape[1:]).mean(1))
        scales = np.maximum(np.abs(peaks).reshape(len(levels), -1).max(1), 1e-20) / FULL_SCALE
        self._file.write(np.rint(padded.reshape(len(levels), -1) / scales[:, None]).astype(np.int16).data)
        self._file.flush()
        with self.turn:
            steps = self.length // self.step
            self.peaks = _placed(self.peaks, steps * STEP_FRAMES, peaks)
            self.levels, self._scales = _placed(self.levels, steps, levels), _placed(self._scales, steps, scales)
            self.length, self.loudest = self.length + len(samples), max(self.loudest, int(levels.max()))
            self.turn.notify_all()


def _placed(held: Array, place: int, rows: Array) -> Array:
    """Write rows into an array, or into one of twice the size."""
    if place + len(rows) > len(held):
        held, before = np.zeros((2 * (place + len(rows)), *held.shape[1:]), held.dtype), held
        held[:place] = before[:place]
    held[place : place + len(rows)] = rows
    return held
