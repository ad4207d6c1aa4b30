"""Ranking an archive by a voice. Hits are leads to follow up with `compare`, not evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from earwitness.audio.recording import Source
from earwitness.base.brief import brief
from earwitness.base.errors import ModelError, UsageError
from earwitness.base.files import Skipped, check_output
from earwitness.base.jobs import Job, running
from earwitness.base.types import PathLike
from earwitness.base.workers import Workers
from earwitness.exhibit.selection import Exhibit
from earwitness.speaker.compare import known_exhibits
from earwitness.speaker.diarisation.voices import Analysis
from earwitness.speaker.engines.engine import Engine, EngineIdentity, earlier_engine, load_engine
from earwitness.speaker.search.archive import Archive, update
from earwitness.speaker.search.index import Index, open_index
from earwitness.speaker.search.provenance import Provenance
from earwitness.speaker.search.query import Query, embed_query
from earwitness.speaker.search.scoring import Hit, Scored, best_hits, score_part

CAUTION = (
    "Hits are leads, not evidence: in a large archive some strangers rank high by chance. expected_false is how many "
    "segments of other speakers would score as high in an archive of this size, going by the calibration speakers; "
    "expect more where the archive shares the voice's language or devices and they do not. Check a lead with compare."
)
GUARDED = (
    "The engine {} has no safeguards against distortion until it is fetched or trained again, so compact was used."
)


@dataclass(frozen=True)
class Stale:
    """Recordings that were searched as an earlier release left them. `changes` names what has been replaced since."""

    recordings: int
    engine: str
    changes: tuple[str, ...]


@dataclass(frozen=True)
class Search:
    """`recordings` and `segments` count what was searched; `analysed` counts the files that the index lacked.

    `unsearched` counts the recordings that the index holds only from other engines. `caution` tells of those, and of
    the `stale` ones.
    """

    hits: tuple[Hit, ...]
    caution: str
    recordings: int
    segments: int
    analysed: int
    skipped: tuple[Skipped, ...]
    voice: tuple[Analysis, ...]
    engine: EngineIdentity
    stale: tuple[Stale, ...]
    unsearched: int

    __repr__ = brief


def search(
    voice: Source | Exhibit | list[Source | Exhibit],
    folder: PathLike | None = None,
    *,
    index: PathLike | None = None,
    top: int = 20,
    engine: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    job: Job | None = None,
) -> Search:
    """Rank the recordings in a folder by a voice. With an `index` and no folder, rank all that the index holds."""
    if top < 1 or (folder is None and index is None):
        raise UsageError("a search needs a folder (--in) or an index (--index), and at least one hit to list")
    if index is not None:
        check_output(index)
        if folder is None and not Path(index).is_file():
            raise ModelError(f"{index}: there is no such index")
    with running(job):
        chosen, exhibits = load_engine(engine), known_exhibits(voice)
        loaded = chosen.guard or chosen
        query = embed_query(loaded, exhibits)
        fresh = Provenance.of(loaded, query.wide)
        with open_index(index) as opened:
            if folder is None:
                archive, (parts, unsearched) = Archive({}, [], 0), _score_all(opened, fresh, query, chosen, exhibits)
            else:
                part, unsearched = opened.part(fresh, query.width), 0
                archive = update(part, loaded, folder, Workers(workers, scheduler), ignore=index)
                parts = [score_part(part, query, archive.files, stale=False)]
            hits = best_hits(parts, archive.files, top)
    if folder is None and not hits:
        advice = "name the engine that made it with --engine, or add" if unsearched else "add"
        raise ModelError(f"{index}: holds nothing from the engine {chosen.identity.name}; {advice} a folder with --in")
    stale = tuple(
        Stale(each.recordings, each.part.provenance.engine, each.part.provenance.changes(fresh))
        for each in parts
        if each.stale
    )
    return Search(
        hits=hits,
        caution=" ".join(
            [CAUTION, *[GUARDED.format(chosen.identity.name)] * bool(chosen.guard), *_notes(stale, unsearched)]
        ),
        recordings=sum(each.recordings for each in parts),
        segments=sum(len(each.scores) for each in parts),
        analysed=archive.analysed,
        skipped=tuple(archive.skipped),
        voice=query.analyses,
        engine=loaded.identity,
        stale=stale,
        unsearched=unsearched,
    )


def _score_all(
    index: Index, fresh: Provenance, query: Query, chosen: Engine, exhibits: Sequence[Exhibit]
) -> tuple[list[Scored], int]:
    """Score each recording once, by the newest voiceprints that this engine or an earlier release of it made.

    Also returns the count of the recordings that only other engines have voiceprints of.
    """
    provenances = sorted(index.provenances(), key=lambda each: each != fresh)
    if provenances == [fresh]:  # the usual case, which need not list its recordings
        return [score_part(index.part(fresh, query.width), query, None, stale=False)], 0
    queries, parts = {fresh.engine: query}, []
    searched: set[str] = set()
    others: set[str] = set()
    for provenance in provenances:
        waiting = {sha256: n for sha256, n in index.searchable(provenance).items() if sha256 not in searched}
        if waiting and provenance.engine not in queries and (engine := earlier_engine(chosen, provenance.engine)):
            queries[provenance.engine] = embed_query(engine, exhibits)
        if waiting and (own := queries.get(provenance.engine)):
            part = index.part(provenance, own.width)
            parts.append(score_part(part, own, waiting.values(), stale=provenance != fresh))
            searched.update(waiting)
        else:
            others.update(waiting)
    return parts, len(others - searched)


def _notes(stale: Sequence[Stale], unsearched: int) -> Iterator[str]:
    for each in stale:
        yield (
            f"{each.recordings} recording(s) were indexed by an earlier release (changed since: "
            f"{', '.join(each.changes)}), and were scored with the engine that made their voiceprints, SHA-256 "
            f"{each.engine[:12]}."
        )
    if stale:
        yield "Name their folder with --in to analyse them afresh, with every safeguard against distortion."
    if unsearched:
        yield f"{unsearched} recording(s) were not searched, since the index holds them only from other engines."
