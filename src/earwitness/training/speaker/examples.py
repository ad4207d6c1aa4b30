"""Degraded excerpts of a training corpus, and arrays of them on disk, so that memory stays bounded.

With one session to a speaker, these excerpts are all that shows the back end how one voice can vary.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from earwitness.audio.recording import RATE, resample
from earwitness.audio.stream import Audio
from earwitness.base.errors import AudioError
from earwitness.base.progress import log
from earwitness.base.types import Array
from earwitness.base.workers import MOST_THREADS, Workers, cores
from earwitness.features.presence import Sound
from earwitness.simulate.chain import Degradation
from earwitness.simulate.scenery import Scenery, random_degradation

Measure = TypeVar("Measure")
Task: TypeAlias = Callable[[Array, np.random.Generator], list[Measure]]

SPEEDS = (1.0, 0.9, 1.1)
KEPT_S = 120  # of each recording
LEAST_SPEECH_FRAMES = 100


@dataclass(frozen=True)
class Examples:
    """A repeatable series of excerpts. `copies` scales how many are taken from each recording."""

    speakers: Mapping[str, Sequence[Path]]
    scenery: Scenery
    copies: float = 1

    def measure(
        self, task: Callable[[Sound], Measure], description: str, *, here: bool = False
    ) -> Iterator[tuple[int, Measure]]:
        """Yield each excerpt's label and `task(excerpt)`. Each speed of a speaker has a label of its own.

        With `here` the task runs in this process or its forks, and need not be picklable.
        """
        work = partial(_measured, task, self.scenery, self.copies)
        workers = Workers(min(cores(), MOST_THREADS) if here else None)
        for speaker, measures in over_corpus(work, self.speakers, workers, description):
            yield from ((speaker * len(SPEEDS) + speed, measure) for speed, measure in measures)


def over_corpus(
    task: Task[Measure], speakers: Mapping[str, Sequence[Path]], workers: Workers, description: str
) -> Iterator[tuple[int, list[Measure]]]:
    """Yield each recording's speaker number and `task(signal, rng)`. One that cannot be read is named and left out."""
    owners = [speaker for speaker, files in enumerate(speakers.values()) for _ in files]
    jobs = list(enumerate(file for files in speakers.values() for file in files))
    return zip(owners, workers.map(partial(_seeded, task), jobs, description), strict=True)


def _seeded(task: Task[Measure], job: tuple[int, Path]) -> list[Measure]:
    try:
        signal = Audio(job[1], channel=1).start(KEPT_S)[:, 0]
    except AudioError as error:
        log.warning("left out %s", error)
        return []
    return task(signal, np.random.default_rng(job[0]))


def at_own_speed(labels: Array) -> Array:
    """Tell which labels are real voices."""
    real: Array = labels % len(SPEEDS) == 0
    return real


def on_disk(parts: Iterable[Array]) -> Array:
    """Join arrays along their first axis in a temporary file, as float32, and map it. The file goes with the map."""
    shape: tuple[int, ...] = ()
    with tempfile.TemporaryFile() as file:
        for part in parts:
            file.write(np.ascontiguousarray(part, np.float32).data)
            shape = part.shape[1:]
        file.flush()
        return np.memmap(file, np.float32, "r").reshape(-1, *shape) if shape else np.zeros(0)


def _measured(
    task: Callable[[Sound], Measure], scenery: Scenery, copies: float, signal: Array, rng: np.random.Generator
) -> list[tuple[int, Measure]]:
    measures = []
    for index, speed in enumerate(SPEEDS if Sound(signal).presence.speech.sum() >= LEAST_SPEECH_FRAMES else ()):
        voice = resample(signal, RATE * speed, RATE)
        for copy in range(round(copies * np.clip(len(voice) / RATE / 5, 3, 8))):
            length = max(min(int(rng.uniform(3, 12) * RATE), int(0.6 * len(voice))), min(len(voice) - 1, 2 * RATE))
            excerpt = voice[rng.integers(len(voice) - length) :][:length]
            degradation = (
                Degradation()
                if copy % 4 == 0
                else random_degradation(scenery, rng, microphone=0.3, noise=0.8, snr_db=(-7, 22))
            )
            if excerpt.any():
                measures.append((index, task(Sound(degradation.apply(excerpt, rng)))))
    return measures
