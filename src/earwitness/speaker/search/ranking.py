"""Ranking an archive by a voice. Hits are leads to follow up with `compare`, not evidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earwitness.audio.ranges import Ranges, merge
from earwitness.audio.recording import Source
from earwitness.base.errors import ModelError, UsageError
from earwitness.base.files import Skipped, check_output
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import Workers
from earwitness.evidence.calibration import Calibration
from earwitness.exhibit.reading import Exhibit
from earwitness.speaker.compare import accepted, known_exhibits
from earwitness.speaker.diarisation.voices import PAUSE_S, Analysis
from earwitness.speaker.engines.backend import normalised
from earwitness.speaker.engines.engine import EngineIdentity, load_engine
from earwitness.speaker.extraction import Request
from earwitness.speaker.search.archive import update
from earwitness.speaker.search.index import Index, open_index
from earwitness.speaker.voiceprint import Voiceprint, combine, pair_quality, quality_matrix

CAUTION = (
    "Hits are leads, not evidence: in a large archive some strangers rank high by chance. expected_false is how many "
    "segments of other speakers would score as high in an archive of this size, going by the calibration speakers; "
    "expect more where the archive shares the voice's language or devices and they do not. Check a lead with compare."
)


@dataclass(frozen=True)
class Hit:
    """A recording, and the voice in it that is nearest. `score` allows for the audio's quality, and only ranks."""

    rank: int
    file: str
    sha256: str
    voice: int
    ranges: Ranges
    score: float
    expected_false: float


@dataclass(frozen=True)
class Search:
    """`recordings` and `segments` count what was searched; `analysed` counts the files that the index lacked."""

    hits: tuple[Hit, ...]
    caution: str
    recordings: int
    segments: int
    analysed: int
    skipped: tuple[Skipped, ...]
    voice: tuple[Analysis, ...]
    engine: EngineIdentity


def search(
    voice: Source | Exhibit | list[Source | Exhibit],
    folder: PathLike | None = None,
    *,
    index: PathLike | None = None,
    top: int = 20,
    engine: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Search:
    """Rank the recordings in a folder by a voice. With an `index` and no folder, rank all that the index holds."""
    if top < 1 or (folder is None and index is None):
        raise UsageError("a search needs a folder (--in) or an index (--index), and at least one hit to list")
    if index is not None:
        check_output(index)
        if folder is None and not Path(index).is_file():
            raise ModelError(f"{index}: there is no such index")
    loaded = load_engine(engine)
    extractions = accepted(loaded, [Request(exhibit, telephone=True) for exhibit in known_exhibits(voice)])
    speakers = [each.only_voice("choose one with --voice, --time or --labels") for each in extractions]
    wide = combine(loaded, [each.print for each in speakers if each.print])
    narrow = combine(loaded, [each.in_band(narrow=True) for each in speakers])
    with open_index(index, loaded.identity.sha256, len(wide.point)) as opened:
        archive = None if folder is None else update(opened, loaded, folder, Workers(workers, scheduler), ignore=index)
        files = None if archive is None else archive.files
        hits, recordings, segments = rank(opened, loaded.calibration, (wide, narrow), files, top)
    if archive is None and not segments:
        raise ModelError(f"{index}: holds nothing from the engine {loaded.identity.name}; add a folder with --in")
    analysed, skipped = (archive.analysed, tuple(archive.skipped)) if archive else (0, ())
    analyses = tuple(each.analysis for each in extractions)
    return Search(hits, CAUTION, recordings, segments, analysed, skipped, analyses, loaded.identity)


def rank(
    index: Index,
    calibration: Calibration,
    query: tuple[Voiceprint, Voiceprint],
    files: Mapping[int, str] | None,
    top: int,
) -> tuple[tuple[Hit, ...], int, int]:
    """Return the hits for a voice's wide and telephone prints, and the counts of recordings and of segments."""
    points = np.array([each.point for each in query], np.float32)
    own = quality_matrix(query).astype(np.float32)
    parts = []
    for rows in index.sheets():
        narrow = (rows["quality"][:, -1] > 0).astype(int)
        products = np.einsum("nd,nd->n", rows["coordinates"].astype(np.float32), points[narrow, :-3]) * rows["step"]
        both = pair_quality(own[narrow], rows["quality"])
        scores = calibration.unbounded(normalised(products, points[narrow, -3:], rows["tail"]), both)
        parts.append((rows["recording"].copy(), rows["place"].copy(), scores.round(3), calibration.grade(both)))
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    if files is not None:
        columns = [column[np.isin(columns[0], list(files))] for column in columns]
    numbers, places, scores, grades = columns
    best = np.full(numbers.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, numbers, scores)
    present = np.flatnonzero(np.isfinite(best))
    least = np.sort(best[present])[-top:].min(initial=np.inf)
    leaders = sorted((-best[n], index.recording(int(n)), int(n)) for n in present[best[present] >= least])[:top]
    chosen = np.flatnonzero(np.isin(numbers, [number for *_, number in leaders]))
    hits, counts = [], np.bincount(grades, minlength=len(calibration.bounds))
    for position, (lead, (sha256, path, segments), number) in enumerate(leaders, 1):
        mine = chosen[numbers[chosen] == number]
        voice = segments[places[mine[scores[mine].argmax()]]][0]
        near = [segments[place] for place in places[mine[scores[mine] >= min(-lead, 0)]]]
        ranges = merge((span for whose, spans in near if whose == voice for span in spans), PAUSE_S)
        false = _expected_false(calibration, counts, -lead)
        hits.append(Hit(position, path if files is None else files[number], sha256, voice, ranges, float(-lead), false))
    return tuple(hits), len(present), len(numbers)


def _expected_false(calibration: Calibration, counts: Array, score: float) -> float:
    """Count on the validation's rate of false alarms, taken no lower than it could have shown."""
    reached = np.minimum(score, calibration.bounds[:, 1:]) - 1e-3
    rates = np.maximum((calibration.different >= reached).mean(1), 1 / calibration.different.shape[1])
    return float(f"{counts @ rates:.2g}")
