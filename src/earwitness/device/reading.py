"""Running device work over many recordings, each read as one untreated channel."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from earwitness.audio.recording import Recording, Source
from earwitness.base.errors import AudioError, EarwitnessError, UsageError
from earwitness.base.files import walk
from earwitness.base.progress import track
from earwitness.base.types import Array
from earwitness.base.workers import Workers, cores, threaded
from earwitness.exhibit.guard import guarded
from earwitness.exhibit.mono import Mono, on_first_usable
from earwitness.exhibit.reader import Reader
from earwitness.exhibit.reading import Reading
from earwitness.exhibit.selection import Exhibit, as_exhibit

Item = TypeVar("Item")
Result = TypeVar("Result")
Sources: TypeAlias = Source | Exhibit | Iterable[Source | Exhibit]


def read_signals(files: Sequence[Path]) -> list[Array]:
    """Read one channel of each file whole, for training. A silent one is refused."""
    return list(track(threaded(_signal, files), "Reading", len(files)))


def _signal(file: Path) -> Array:
    signal = np.concatenate([np.zeros(0, np.float32), *Mono(Reader(Exhibit(file)), 1).blocks()])
    if not signal.any():
        raise AudioError(str(file), "is silent")
    return signal


def in_order(task: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Run a task over the parts of one recording, without the cost of a pool where it has one thread."""
    return threaded(task, items, threads) if threads > 1 else map(task, items)


def device_exhibit(source: Source | Exhibit, channel: int | None, track: int | None, format: str | None) -> Exhibit:
    """Give a recording those of a call's choices that it does not make itself."""
    own = as_exhibit(source)
    if own.voice or own.voices:
        raise UsageError(f"{own.title}: a device is judged on times, not on a voice; give the voice's ranges as times")
    return replace(own, channel=own.channel or channel, track=own.track or track, format=own.format or format)


def each_recording(
    task: Callable[[int, Mono], Result],
    refusal: Callable[[str, str], Result],
    sources: Sources,
    *,
    choose: Callable[[Source | Exhibit], Exhibit],
    workers: Workers,
    description: str,
) -> list[Result]:
    """Run `task(threads, mono)` on files, folders and arrays. What is refused gives `refusal(name, cause)`."""
    lone = isinstance(sources, str | os.PathLike | Recording | Exhibit) or (
        isinstance(sources, tuple) and len(sources) == 2 and isinstance(sources[0], np.ndarray)
    )
    listed: list[Exhibit] = [*map(choose, [sources] if lone else sources)]  # type: ignore[arg-type]
    exhibits, unlisted = [], []
    for exhibit in listed:
        if exhibit.path and os.path.isdir(exhibit.path):  # noqa: PTH112 - `Path.is_dir` raises where it may not look
            files, skipped = walk([exhibit.path])
            exhibits += [replace(exhibit, source=file, name=None).portable() for file in files]
            unlisted += [refusal(entry.file, entry.reason) for entry in skipped]
        else:
            exhibits.append(exhibit.portable())
    if not exhibits and not unlisted:
        raise EarwitnessError(f"{listed[0].title}: holds no files" if listed else "no recording was named")
    threads = 1 if workers.scheduler else max((workers.count or cores()) // max(len(exhibits), 1), 1)
    results = workers.map(partial(attempt, partial(task, threads)), exhibits, description)
    return [*(refusal(each.name, each.cause) if isinstance(each, AudioError) else each for each in results), *unlisted]


def attempt(task: Callable[[Mono], Result], exhibit: Exhibit) -> Result | AudioError:
    """Run a task on one exhibit, and return its result or the file's problem."""
    return guarded(exhibit.title, on_first_usable, Reader(exhibit), task)


def demanded(task: Callable[[Mono], Result], exhibit: Exhibit) -> Result:
    """Run a task on one exhibit, and raise the file's problem if it has one."""
    if isinstance(result := attempt(task, exhibit), AudioError):
        raise result
    return result


def same_sound(one: Reading, other: Reading) -> bool:
    """Tell whether two readings share some time of one channel of one track of one content."""
    first, second = ((each.facts.sha256, each.facts.track, each.channel or 1) for each in (one, other))
    own, others = (each.chosen_times or ((0, math.inf),) for each in (one, other))
    return first == second and any(start < until and since < end for start, end in own for since, until in others)
