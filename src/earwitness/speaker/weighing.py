"""Findings on one known speaker and many questioned recordings, by the built-in calibration or on a population."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from earwitness.base.cache import Cache, stamp
from earwitness.base.errors import Cancelled, EarwitnessError, ModelError, UsageError
from earwitness.base.workers import chunks
from earwitness.speaker.engines.engine import Engine
from earwitness.speaker.examined import Examined
from earwitness.speaker.extraction import EmbeddedVoice
from earwitness.speaker.finding import Finding, built_in_finding
from earwitness.speaker.population.casework import Case, measured_target
from earwitness.speaker.population.conditions import Setting, Target
from earwitness.speaker.population.sessions import Population

AT_ONCE = 8  # questioned recordings to one reading of the population
KEPT_TARGETS = 32  # each holds a few megabytes of noise


@dataclass(frozen=True, eq=False)
class Side:
    """A known speaker's recordings, with one voice each, or one questioned recording. `setting` states conditions."""

    recordings: tuple[Examined, ...]
    setting: Setting | None = None

    @property
    def voices(self) -> tuple[EmbeddedVoice, ...]:
        """The chosen voices of all its recordings."""
        return tuple(voice for each in self.recordings for voice in each.extraction.voices)

    @property
    def key(self) -> Hashable:
        """What its findings depend on."""
        stated = self.setting or Setting()
        noise = None if stated.noise is None else stamp(stated.noise)
        return tuple(each.key for each in self.recordings), tuple(vars(replace(stated, noise=None)).values()), noise


class Weigher:
    """Weighs sides against each other. On a population, each pair is calibrated in the conditions of its own sides."""

    def __init__(self, engine: Engine, population: Population | None, cache: Cache) -> None:
        self.engine, self.population, self.cache = engine, population, cache
        self._target = lru_cache(KEPT_TARGETS)(self._measured)

    def findings(self, known: Side, questioned: Sequence[Side]) -> list[list[Finding] | EarwitnessError]:
        """Return, for each questioned side, a finding on each of its voices, or why the population cannot serve."""
        if (population := self.population) is None:
            return [[built_in_finding(self.engine, known.voices, v) for v in asked.voices] for asked in questioned]
        basis = "findings", self.engine.identity.sha256, population.name, population.sessions, (*population.hashes,)
        kept: dict[Hashable, list[Finding]] = self.cache.remembered((basis, known.key), dict)
        keys = {asked: asked.key for asked in questioned}
        found: dict[Side, list[Finding] | EarwitnessError] = {}
        for part in chunks((asked for asked, key in keys.items() if key not in kept), AT_ONCE):
            found |= zip(part, self._apart(known, part), strict=True)
        kept |= {keys[asked]: own for asked, own in found.items() if isinstance(own, list)}
        return [found.get(asked) or kept[keys[asked]] for asked in questioned]

    def _apart(self, known: Side, questioned: list[Side]) -> list[list[Finding] | EarwitnessError]:
        """Where several fail together, find whose fault it was."""
        try:
            return [*self._together(known, questioned)]
        except (Cancelled, ModelError, UsageError):
            raise
        except EarwitnessError as error:
            refusal = type(error)(*error.args)  # without the traceback, which holds audio
        return [refusal] if len(questioned) == 1 else [self._apart(known, [asked])[0] for asked in questioned]

    def _together(self, known: Side, questioned: list[Side]) -> list[list[Finding]]:
        assert self.population is not None
        sides = (*questioned, known)
        case = Case(self.engine, self.population, [each.extraction for side in sides for each in side.recordings])
        target = self._target(known, known.voices)
        targets = {voice: self._target(side, (voice,)) for side in questioned for voice in side.voices if voice.print}
        found = iter(case.findings(known.voices, [v for side in questioned for v in side.voices], target, targets))
        return [[next(found) for _ in side.voices] for side in questioned]

    def _measured(self, side: Side, voices: tuple[EmbeddedVoice, ...]) -> Target:
        assert self.population is not None
        passages, extractions = zip(*((each.passages, each.extraction) for each in side.recordings), strict=True)
        return measured_target(passages, extractions, voices, self.population).overridden(side.setting)


def check_stated(population: object, *stated: object) -> None:
    """Refuse filters and conditions where there is no population for them."""
    if population is None and any(stated):
        raise UsageError("a filter or stated conditions apply to a population; name one with --population")
