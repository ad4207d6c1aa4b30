"""One channel of a recording, as a stream. Channels are never mixed: each may be a microphone of its own."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from earwitness.audio.ranges import Ranges, merge
from earwitness.audio.recording import Recording, Source
from earwitness.audio.stream import BLOCK_SAMPLES, Audio, Facts
from earwitness.base.errors import AudioError, EarwitnessError
from earwitness.base.files import walk
from earwitness.base.progress import track
from earwitness.base.types import Array
from earwitness.base.workers import Workers, cores, threaded
from earwitness.features.presence import Sound, runs
from earwitness.features.quality import Conditions, Meter
from earwitness.features.spectrum import FRAME_RATE

DEAD_CHANNEL = 0.01  # power, as a share of the strongest channel's
LEAST_SPEECH_S = 0.5
PAUSE_S = 0.3  # a shorter one does not end a time range

Item = TypeVar("Item")
Result = TypeVar("Result")
Sources: TypeAlias = Source | Iterable[Source]


@dataclass(frozen=True)
class Exhibit:
    """A recording's facts, the `channel` used, counted from 1, and where and how it holds speech."""

    facts: Facts
    channel: int
    conditions: Conditions
    speech: Ranges


class MonoAudio:
    """The channel that the user chose; else the first that is alive where the recording's sound begins."""

    def __init__(self, audio: Audio) -> None:
        self.audio = audio
        self._index: int | None = None

    def blocks(self, size: int = BLOCK_SAMPLES) -> Iterator[Array]:
        """Yield the channel at 16 kHz, in the blocks of `Audio.blocks`."""
        for block in self.audio.blocks(size):
            if self._index is None and block.samples.shape[1] > 1 and (power := block.samples.var(0)).any():
                self._index = int(np.argmax(power >= DEAD_CHANNEL * power.max()))
            yield np.ascontiguousarray(block.samples[:, self._index or 0])

    def exhibit(self, meter: Meter, speech: Iterable[tuple[float, float]], *, shortest_s: float) -> Exhibit:
        """Describe the recording once it has been read, or refuse it if it is short, silent or without speech."""
        facts, name = self.audio.facts, self.audio.name
        if facts.duration_s < shortest_s:
            raise AudioError(name, f"lasts {facts.duration_s:.1f} s, and {shortest_s:g} s are needed")
        if meter.speech_frames < LEAST_SPEECH_S * FRAME_RATE:
            silent = facts.peak_dbfs <= -200
            raise AudioError(name, "is silent" if silent else "holds too little speech, by which a microphone is heard")
        return Exhibit(facts, self.audio.channel or (self._index or 0) + 1, meter.conditions(), merge(speech, PAUSE_S))


def read_signals(files: Sequence[Path]) -> list[Array]:
    """Read one channel of each file whole, for training. A silent one is refused."""
    return list(track(threaded(_signal, files), "Reading", len(files)))


def _signal(file: Path) -> Array:
    signal = np.concatenate([np.zeros(0, np.float32), *MonoAudio(Audio(file)).blocks()])
    if not signal.any():
        raise AudioError(str(file), "is silent")
    return signal


def speech_in(signal: Array, start_s: float) -> tuple[list[tuple[float, float]], Meter]:
    """Return the times of speech in a signal that begins at `start_s`, and the measure of that speech."""
    heard, meter = Sound(signal), Meter()
    if not heard.presence.credible:
        return [], meter
    meter.add(heard, np.ones(len(heard.bands), bool))
    return [
        (start, end) for start, end in (start_s + runs(heard.presence.speech) / FRAME_RATE).round(2).tolist()
    ], meter


def in_order(task: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Run a task over the parts of one recording, without the cost of a pool where it has one thread."""
    return threaded(task, items, threads) if threads > 1 else map(task, items)


def each_recording(
    task: Callable[[Audio, int], Result],
    refusal: Callable[[str, str], Result],
    sources: Sources,
    *,
    channel: int | None,
    workers: Workers,
    description: str,
) -> list[Result]:
    """Run `task(audio, threads)` on files, folders and arrays. What is refused gives `refusal(name, cause)`."""
    lone = isinstance(sources, str | os.PathLike | Recording) or (
        isinstance(sources, tuple) and len(sources) == 2 and isinstance(sources[0], np.ndarray)
    )
    listed: list[Source] = [sources] if lone else list(sources)  # type: ignore[arg-type, list-item]
    audios, unlisted = [], []
    for source in listed:
        if isinstance(source, str | os.PathLike):
            files, skipped = walk([source])
            audios += [Audio(file.absolute(), channel=channel, name=str(file)) for file in files]
            unlisted += [refusal(entry.file, entry.reason) for entry in skipped]
        else:
            audios.append(Audio(source, channel=channel))
    if not audios and not unlisted:
        raise EarwitnessError(f"{listed[0]}: holds no files" if listed else "no recording was named")
    threads = 1 if workers.scheduler else max((workers.count or cores()) // max(len(audios), 1), 1)
    return [*workers.map(partial(_guarded, task, refusal, threads), audios, description), *unlisted]


def _guarded(
    task: Callable[[Audio, int], Result], refusal: Callable[[str, str], Result], threads: int, audio: Audio
) -> Result:
    try:
        return task(audio, threads)
    except AudioError as error:
        return refusal(audio.name, error.cause)
