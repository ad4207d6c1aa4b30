"""Bringing an index up to date with a folder. Every file ends up searched, or listed with the reason why not."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from earwitness.base.errors import AccessError, AudioError, EarwitnessError
from earwitness.base.files import Skipped, sha256, walk
from earwitness.base.progress import track
from earwitness.base.types import PathLike
from earwitness.base.workers import Workers, chunks, threaded
from earwitness.exhibit.selection import Exhibit
from earwitness.speaker.engines.engine import Engine
from earwitness.speaker.extraction import Extraction, Request, extract
from earwitness.speaker.search.index import Entry, Part, Segment

COMMIT_EVERY_S = 1.0


@dataclass(frozen=True)
class Archive:
    """`files` names each searchable recording by its number in the index. `analysed` counts those that were new."""

    files: dict[int, str]
    skipped: list[Skipped]
    analysed: int


def update(index: Part, engine: Engine, folder: PathLike, workers: Workers, *, ignore: PathLike | None) -> Archive:
    """Analyse what the index lacks. `ignore` is the index's own file, which may lie in the folder."""
    if not Path(folder).exists():
        raise EarwitnessError(f"{folder}: does not exist")
    files, skipped = walk([folder], hidden=True)
    if ignore is not None:
        files = [file for file in files if file.name != Path(ignore).name or file.resolve() != Path(ignore).resolve()]
    hashes = (each for batch in threaded(lambda batch: [*map(_hash, batch)], chunks(files, 32)) for each in batch)
    unique: dict[str, Path] = {}
    for file, found in zip(files, track(hashes, "Hashing", len(files)), strict=True):
        if isinstance(found, Skipped):
            skipped.append(found)
        elif (first := unique.setdefault(found, file)) is not file:
            skipped.append(Skipped(str(file), f"is a duplicate of {first}", duplicate=True))
    stored = index.contents()
    new = {digest: file for digest, file in unique.items() if digest not in stored}
    results = extract(engine, [Request(Exhibit(file), by_passage=True) for file in new.values()], workers)
    for entries in _in_batches(_entries(new, results, skipped)):
        index.add(entries)
    stored = index.contents()
    held = [(str(file), *stored[digest]) for digest, file in unique.items() if digest in stored]
    skipped += [Skipped(file, problem) for file, _, problem in held if problem]
    searchable = {number: file for file, number, problem in held if not problem}
    return Archive(searchable, sorted(skipped, key=lambda each: each.file), len(new))


def _hash(file: Path) -> str | Skipped:
    try:
        if not file.is_file():
            return Skipped(str(file), "is gone, is a broken or looping link, or is no regular file")
        return sha256(file)
    except OSError as error:
        return Skipped(str(file), f"cannot be read: {error.strerror}")


def _entries(
    new: dict[str, Path], results: Iterator[Extraction | AudioError], skipped: list[Skipped]
) -> Iterator[Entry]:
    for (digest, file), result in zip(new.items(), results, strict=True):
        if isinstance(result, Extraction) and result.analysis.facts.sha256 == digest:
            segments = [Segment(v.voice.number, v.voice.ranges, v.print) for v in result.voices if v.print]
            yield Entry(digest, str(file.absolute()), segments)
        elif isinstance(result, AccessError):  # it says nothing of the content, so is not stored
            skipped.append(Skipped(str(file), result.cause))
        elif isinstance(again := _hash(file), Skipped):
            skipped.append(again)
        elif isinstance(result, Extraction) or again != digest:
            skipped.append(Skipped(str(file), "changed while it was being read"))
        else:
            yield Entry(digest, str(file.absolute()), problem=result.cause)


def _in_batches(entries: Iterator[Entry]) -> Iterator[list[Entry]]:
    batch, since = [], time.monotonic()
    for entry in entries:
        batch.append(entry)
        if time.monotonic() - since > COMMIT_EVERY_S:
            yield batch
            batch, since = [], time.monotonic()
    yield batch
