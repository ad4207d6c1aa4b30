"""Comparing one or more questioned recordings with one or more of a known speaker."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias, overload

from earwitness.audio.recording import Source
from earwitness.base.cache import Cache
from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.base.jobs import Job, running
from earwitness.base.types import PathLike
from earwitness.base.workers import Workers
from earwitness.evidence.verbal import ratio_text, verbal
from earwitness.exhibit.guard import or_raise
from earwitness.exhibit.selection import Exhibit, as_exhibit
from earwitness.speaker.comparison import Comparison, Matrix, Propositions
from earwitness.speaker.engines.engine import Engine, load_engine
from earwitness.speaker.extraction import Extraction, Request, extract
from earwitness.speaker.matrix import Grid, Named, doubts, matrix_of, weigh_all
from earwitness.speaker.population.conditions import Setting
from earwitness.speaker.population.sessions import Population, load_population
from earwitness.speaker.roster import roster_of
from earwitness.speaker.weighing import check_stated

CHOOSE_KNOWN = "choose the known speaker's with --known-voice, --known-time or --known-labels"
KNOWN_SPEAKER = "Known speaker"
Given: TypeAlias = Source | Exhibit


@overload
def compare(
    known: Given | list[Given],
    questioned: Given,
    *,
    engine: PathLike | None = ...,
    population: PathLike | None = ...,
    where: Mapping[str, str] | None = ...,
    known_setting: Setting | None = ...,
    questioned_setting: Setting | None = ...,
    cache: Cache | None = ...,
    job: Job | None = ...,
) -> Comparison: ...


@overload
def compare(
    known: Given | list[Given],
    questioned: list[Given],
    *,
    engine: PathLike | None = ...,
    population: PathLike | None = ...,
    where: Mapping[str, str] | None = ...,
    known_setting: Setting | None = ...,
    questioned_setting: Setting | None = ...,
    cache: Cache | None = ...,
    job: Job | None = ...,
) -> Matrix: ...


def compare(
    known: Given | list[Given],
    questioned: Given | list[Given],
    *,
    engine: PathLike | None = None,
    population: PathLike | None = None,
    where: Mapping[str, str] | None = None,
    known_setting: Setting | None = None,
    questioned_setting: Setting | None = None,
    cache: Cache | None = None,
    job: Job | None = None,
) -> Comparison | Matrix:
    """Weigh the evidence that the known speaker is the one in the questioned recording, for each voice in it.

    With a `population` of `<speaker>/<sessions>`, filtered by `where` on its `speakers.csv`, the system is calibrated
    and validated on it in this case's conditions; the two settings override what is measured of those.

    Raises `AudioError` where a recording cannot support a result. A list of questioned recordings gives a `Matrix`, in
    which a refused one has a `problem`.
    """
    speakers = [Named(KNOWN_SPEAKER, tuple(known_exhibits(known)), known_setting)]
    exhibits = [*map(as_exhibit, questioned if isinstance(questioned, list) else [questioned])]
    if not exhibits:
        raise UsageError("at least one questioned recording is needed")
    asked = [Named(n, (each,), questioned_setting) for n, each in zip(distinct_names(exhibits), exhibits, strict=True)]
    check_stated(population, where, known_setting, questioned_setting)
    loaded = load_engine(engine)
    with running(job):
        others = None if population is None else load_population(population, where)
        grid = weigh_all(loaded, speakers, asked, population=others, cache=cache or Cache(), how_to_choose=CHOOSE_KNOWN)
    if not isinstance(questioned, list):
        return _comparison(loaded, grid, others)
    or_raise(grid.known[0])
    return matrix_of(loaded, speakers, asked, grid, others)


def known_exhibits(known: Given | list[Given]) -> list[Exhibit]:
    """Take one recording of a speaker, or a list of them."""
    if isinstance(known, list) and not known:
        raise UsageError("at least one recording of the known speaker is needed")
    return [as_exhibit(each) for each in (known if isinstance(known, list) else [known])]


def distinct_names(exhibits: Sequence[Exhibit]) -> list[str]:
    """Return the exhibits' titles, numbered where several have the same one."""
    titles = [each.title for each in exhibits]
    return [
        f"{title} ({titles[: place + 1].count(title)})" if titles.count(title) > 1 else title
        for place, title in enumerate(titles)
    ]


def accepted(engine: Engine, requests: Sequence[Request]) -> list[Extraction]:
    """Extract exhibits, and raise the first refusal."""
    return [or_raise(result) for result in list(extract(engine, requests, Workers()))]


def _comparison(engine: Engine, grid: Grid, population: Population | None) -> Comparison:
    if isinstance(findings := grid.findings[0][0], EarwitnessError):
        raise findings
    known, (asked,) = or_raise(grid.known[0]), or_raise(grid.questioned[0]).recordings
    only = findings[0].log10_lr if len(findings) == 1 else None
    return Comparison(
        log10_lr=only,
        ratio=None if only is None else ratio_text(only),
        verbal=None if only is None else verbal(only),
        propositions=Propositions(),
        findings=tuple(findings),
        known=tuple(each.analysis for each in known.recordings),
        known_voices=tuple(each.voice.number for each in known.voices),
        questioned=asked.analysis,
        engine=engine.identity,
        notes=(*_several_voices(len(findings)), *doubts(engine, known)),
        exhibits=tuple(each.exhibit for each in (*known.recordings, asked)),
        population=roster_of(population),
    )


def _several_voices(count: int) -> list[str]:
    if count < 2:
        return []
    return [
        f"{count} voices were compared. Each ratio speaks of its own voice, and the more voices are looked at, the "
        f"likelier it is that one resembles the known speaker by chance: the highest ratio, divided by {count}, is a "
        "cautious figure for 'the known speaker is one of them'."
    ]
