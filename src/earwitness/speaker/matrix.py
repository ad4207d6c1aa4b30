"""Every known speaker against every questioned recording. One comparison is the smallest such matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.cache import Cache
from earwitness.base.errors import AudioError, EarwitnessError
from earwitness.evidence.verbal import direction, ratio_text
from earwitness.exhibit.guard import guarded, or_raise
from earwitness.exhibit.selection import Exhibit
from earwitness.speaker.comparison import Cell, Matrix, Party, Propositions, allowed
from earwitness.speaker.engines.engine import Engine
from earwitness.speaker.examined import Examined, examine
from earwitness.speaker.finding import Finding
from earwitness.speaker.overlap import across_sides, within_side
from earwitness.speaker.population.conditions import Setting
from earwitness.speaker.population.sessions import Population
from earwitness.speaker.roster import roster_of
from earwitness.speaker.voiceprint import weigh
from earwitness.speaker.weighing import Side, Weigher

DOUBTFUL_LOG10_LR = -1  # between two recordings that are both said to be of the known speaker
MANY = (
    "{0} comparisons were made. Each ratio speaks of its own pair, but the more pairs are looked at, the likelier it "
    "is that two strangers sound alike by chance. Where a pair is singled out because its ratio is high, that ratio "
    "divided by {0}, and cut down to one digit, is the cautious figure."
)
RIVALS = (
    "The evidence on {} supports each of {} against the population, yet at most one of them is speaking. No ratio "
    "here weighs one of them against another."
)


@dataclass(frozen=True, eq=False)
class Named:
    """What was asked for: a known speaker's recordings or one questioned recording, and any stated conditions."""

    name: str
    exhibits: tuple[Exhibit, ...]
    setting: Setting | None = None


@dataclass(frozen=True, eq=False)
class Grid:
    """Each side or its refusal, and for each known speaker the findings on each questioned recording."""

    known: list[Side | AudioError]
    questioned: list[Side | AudioError]
    findings: list[list[list[Finding] | EarwitnessError]]


def weigh_all(
    engine: Engine,
    known: Sequence[Named],
    questioned: Sequence[Named],
    *,
    population: Population | None,
    cache: Cache,
    how_to_choose: str,
) -> Grid:
    """Analyse each exhibit once, and weigh each pair. What is refused leaves the other pairs as they are."""
    first, second = ([exhibit for each in side for exhibit in each.exhibits] for side in (known, questioned))
    found = examine(engine, first, second, cache)
    speakers = [guarded(each.name, _side, each, found, how_to_choose) for each in known]
    asked = [guarded(each.name, _side, each, found, None) for each in questioned]
    weigher, rows = Weigher(engine, population, cache), []
    for speaker in speakers:
        refusals = [_refusal(speaker, each) for each in asked]
        usable = [each for each, refusal in zip(asked, refusals, strict=True) if isinstance(each, Side) and not refusal]
        weighed = iter(weigher.findings(speaker, usable) if isinstance(speaker, Side) else ())
        rows.append([refusal or next(weighed) for refusal in refusals])
    return Grid(speakers, asked, rows)


def matrix_of(
    engine: Engine, known: Sequence[Named], questioned: Sequence[Named], grid: Grid, population: Population | None
) -> Matrix:
    """Lay a grid out as cells, by questioned recording, then voice, then known speaker."""
    rows = [own for row in grid.findings for own in row if isinstance(own, list)]
    count = sum(finding.log10_lr is not None for own in rows for finding in own)
    cells, notes = [], [MANY.format(count)] * (count > 1)
    for place, (asked, side) in enumerate(zip(questioned, grid.questioned, strict=True)):
        numbers = [each.voice.number for each in side.voices] if isinstance(side, Side) else [None]
        for index, number in enumerate(numbers):
            results = zip(known, (row[place] for row in grid.findings), strict=True)
            own = [_cell(speaker.name, asked.name, number, index, found, count) for speaker, found in results]
            if len(rivals := [c.known for c in own if direction(c.log10_lr or 0) > 0]) > 1:
                voice = f"voice {number} of {asked.name}" if len(numbers) > 1 else asked.name
                notes.append(RIVALS.format(voice, " and ".join(rivals)))
            cells += own
    return Matrix(
        cells=tuple(cells),
        comparisons=count,
        known=tuple(map(_party, known, grid.known)),
        questioned=tuple(map(_party, questioned, grid.questioned)),
        propositions=Propositions(),
        engine=engine.identity,
        population=roster_of(population),
        notes=(*notes, *(note for side in grid.known if isinstance(side, Side) for note in doubts(engine, side))),
    )


def doubts(engine: Engine, known: Side) -> Iterator[str]:
    """Say which of a known speaker's recordings do not sound like one person."""
    prints = [each.print for each in known.voices if each.print]
    first, second = np.triu_indices(len(prints), 1)
    names = [each.exhibit.title for each in known.recordings]
    for one, other, log10_lr in zip(first, second, weigh(engine, prints, first, second).log10_lr, strict=True):
        if log10_lr <= DOUBTFUL_LOG10_LR:
            yield (
                f"The known recordings {names[one]} and {names[other]} sound like different speakers (ratio "
                f"{ratio_text(log10_lr)}). They were joined as you asked; if they are two people, this result is void."
            )


def _side(named: Named, found: dict[Exhibit, Examined | AudioError], how_to_choose: str | None) -> Side:
    recordings = tuple(or_raise(found[exhibit]) for exhibit in named.exhibits)
    if how_to_choose:
        for each in recordings:
            each.extraction.only_voice(how_to_choose)
        or_raise(within_side([each.extraction for each in recordings]))
    return Side(recordings, named.setting)


def _refusal(known: Side | AudioError, asked: Side | AudioError) -> AudioError | None:
    if isinstance(asked, AudioError):
        return asked
    if isinstance(known, AudioError):
        return known
    return across_sides(asked.recordings[0].extraction, [each.extraction for each in known.recordings])


def _cell(
    known: str, asked: str, voice: int | None, index: int, found: list[Finding] | EarwitnessError, count: int
) -> Cell:
    if isinstance(found, EarwitnessError):
        return Cell(known, asked, voice, None, None, str(found), None)
    finding = found[index]
    left = None if finding.log10_lr is None else allowed(finding.log10_lr, count)
    return Cell(known, asked, voice, finding.log10_lr, left, finding.problem, finding)


def _party(named: Named, side: Side | AudioError) -> Party:
    if isinstance(side, AudioError):
        return Party(named.name, (), (), str(side), named.exhibits)
    voices = tuple(tuple(each.voice.number for each in own.extraction.voices) for own in side.recordings)
    return Party(named.name, tuple(each.analysis for each in side.recordings), voices, None, named.exhibits)
