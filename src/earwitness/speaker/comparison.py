"""The results of one comparison and of many, and the allowance for having made many."""

import math
from dataclasses import dataclass, field

from earwitness.base.brief import brief
from earwitness.base.records import PRIVATE
from earwitness.evidence.verbal import times
from earwitness.exhibit.selection import Exhibit
from earwitness.speaker.diarisation.voices import Analysis
from earwitness.speaker.engines.engine import EngineIdentity
from earwitness.speaker.finding import Finding
from earwitness.speaker.roster import Roster


@dataclass(frozen=True)
class Propositions:
    """The ratio is the probability of the evidence under `same`, over that under `different`."""

    same: str = "The known speaker is the one speaking in the questioned recording."
    different: str = "Someone else from the population is speaking in the questioned recording."


@dataclass(frozen=True, eq=False)
class Comparison:
    """`log10_lr`, `ratio` and `verbal` are those of the one finding; they are None where there are several."""

    log10_lr: float | None
    ratio: str | None
    verbal: str | None
    propositions: Propositions = field(repr=False)
    findings: tuple[Finding, ...]
    known: tuple[Analysis, ...]
    known_voices: tuple[int, ...]
    questioned: Analysis
    engine: EngineIdentity
    notes: tuple[str, ...]
    exhibits: tuple[Exhibit, ...] = field(repr=False, metadata=PRIVATE)  # the known ones, then the questioned
    population: Roster | None = None

    __repr__ = brief


@dataclass(frozen=True, eq=False)
class Cell:
    """One known speaker against one questioned voice. With a `problem` there is no ratio.

    `voice` is None where the questioned recording was refused, and `finding` where either side was.
    `allowed_log10_lr` is what is left of support for the same speaker once all the comparisons are allowed for.
    """

    known: str
    questioned: str
    voice: int | None
    log10_lr: float | None
    allowed_log10_lr: float | None
    problem: str | None
    finding: Finding | None

    _gist = ("known", "questioned", "voice", "log10_lr")
    __repr__ = brief


@dataclass(frozen=True, eq=False)
class Party:
    """A known speaker or a questioned recording: what was read of it and the `voices` used in each, or a `problem`."""

    name: str
    analyses: tuple[Analysis, ...]
    voices: tuple[tuple[int, ...], ...]
    problem: str | None
    exhibits: tuple[Exhibit, ...] = field(repr=False, metadata=PRIVATE)

    __repr__ = brief


@dataclass(frozen=True, eq=False)
class Matrix:
    """Every known speaker against every questioned voice. `comparisons` counts the cells that have a ratio."""

    cells: tuple[Cell, ...]
    comparisons: int
    known: tuple[Party, ...]
    questioned: tuple[Party, ...]
    propositions: Propositions = field(repr=False)
    engine: EngineIdentity
    population: Roster | None
    notes: tuple[str, ...]

    __repr__ = brief


def allowed(log10_lr: float, count: int) -> float:
    """Divide support for the same speaker by the number of comparisons, but not past 1. Other ratios stand.

    If one of `count` pairs is the same speaker, and none is likelier to be that pair, the ratio for "one of them is"
    is the mean of all ratios, which is at least the highest divided by `count`. It is the printed ratio that is
    divided, so that a reader can check the sum.
    """
    return log10_lr if log10_lr <= 0 else math.log10(max(times(log10_lr) / count, 1))
