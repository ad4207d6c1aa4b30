"""Embeddings of the voices in recordings, for research. They identify people, so their file is private."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from earwitness.audio.corpus import recordings as recordings_in
from earwitness.audio.recording import Source
from earwitness.base.brief import brief
from earwitness.base.errors import AudioError, UsageError
from earwitness.base.files import Skipped, atomic, check_output, make_private
from earwitness.base.jobs import Job, running
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import Workers
from earwitness.exhibit.selection import Exhibit, as_exhibit
from earwitness.speaker.engines.engine import EngineIdentity, load_engine
from earwitness.speaker.extraction import Request, extract

ARRAYS = {"file": "U", "voice": "i8", "embedding": "f4", "sha256": "U", "net_speech_s": "f8"}


@dataclass(frozen=True, eq=False)
class Embeddings:
    """One row for each voice. `embedding` is float32 (voices, dimensions), and `sha256` is that of the `file`.

    Each embedding has been centred and whitened by the engine, and has length 1, so a dot product is a cosine.
    `skipped` has the recordings that were refused, and `too_short` the voices of other recordings that were.
    """

    file: Array
    voice: Array
    embedding: Array
    sha256: Array
    net_speech_s: Array
    skipped: tuple[Skipped, ...]
    too_short: tuple[Skipped, ...]
    engine: EngineIdentity

    __repr__ = brief


def embed(
    recordings: Source | Exhibit | Iterable[Source | Exhibit],
    out: PathLike | None = None,
    *,
    engine: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    job: Job | None = None,
) -> Embeddings:
    """Embed each voice of a file, a folder, an array, an `Exhibit`, or a list of those. `out` is a `.npz` to write."""
    exhibits, loaded = exhibits_in(recordings), load_engine(engine)
    if out is not None:
        if Path(out).suffix != ".npz":
            raise UsageError(f"{out}: the output must end in .npz")
        check_output(out, inputs=[each.path for each in exhibits if each.path])
    rows, skipped, too_short = [], [], []
    with running(job):
        for found in extract(loaded, [Request(each) for each in exhibits], Workers(workers, scheduler)):
            if isinstance(found, AudioError):
                skipped.append(Skipped(found.name, found.cause))
                continue
            facts = found.analysis.facts
            for each in found.voices:
                number, speech_s = each.voice.number, each.voice.conditions.net_speech_s
                if each.print:
                    rows.append((facts.file, number, each.print.directions[0], facts.sha256, speech_s))
                else:
                    too_short.append(Skipped(facts.file, f"voice {number} {each.problem}"))
        columns: list[Array] = [np.array([row[n] for row in rows], kind) for n, kind in enumerate(ARRAYS.values())]
        file, voice, vectors, digests, seconds = columns
        vectors = vectors.reshape(len(rows), loaded.backend.projection.shape[1])
        result = Embeddings(file, voice, vectors, digests, seconds, tuple(skipped), tuple(too_short), loaded.identity)
        if out is not None and rows:
            _save(result, out)
    return result


def _save(result: Embeddings, out: PathLike) -> None:
    """Write what `numpy.savez` would, which cannot name an array `file`."""
    arrays = {name: getattr(result, name) for name in ARRAYS} | {"engine": np.array(result.engine.sha256)}
    with atomic(out) as temporary:
        temporary.touch(0o600)
        make_private(temporary)
        with ZipFile(temporary, "w") as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)


def exhibits_in(sources: Source | Exhibit | Iterable[Source | Exhibit]) -> list[Exhibit]:
    """Take one source or several, and put a folder's recordings in its place."""
    pair = isinstance(sources, tuple) and len(sources) == 2 and isinstance(sources[0], np.ndarray)
    lone = pair or isinstance(sources, str | np.ndarray) or not isinstance(sources, Iterable)
    exhibits: list[Exhibit] = []
    for each in map(as_exhibit, [sources] if lone else sources):  # type: ignore[arg-type]
        folder = each.path if each.path and each.path.is_dir() else None
        exhibits += [replace(each, source=file, name=None) for file in recordings_in(folder)] if folder else [each]
    if not exhibits:
        raise UsageError("no recording was named")
    return exhibits
