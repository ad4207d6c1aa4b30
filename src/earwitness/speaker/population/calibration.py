"""Calibration on a population: its speakers, in stated conditions, scored, calibrated and validated."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from earwitness.base.errors import AudioError
from earwitness.base.types import Array
from earwitness.base.workers import single_threaded
from earwitness.evidence.logistic import Trials, apply_logistic
from earwitness.evidence.measured import HELD_OUT, MeasuredValidation, measured_validation
from earwitness.exhibit.losses import losses
from earwitness.speaker.engines.engine import Engine
from earwitness.speaker.population.aliases import Resemblance
from earwitness.speaker.population.prints import Plan, SessionPrints
from earwitness.speaker.population.sessions import Population
from earwitness.speaker.voiceprint import Voiceprint, weigh

Value = TypeVar("Value")


def pair_score(engine: Engine, prints: Sequence[Voiceprint], left: Array, right: Array) -> Array:
    """Return the score that is calibrated, for the population's pairs and the case's alike.

    It is the level of the built-in ratio, which allows for what the two sides share beside the voice.
    """
    return weigh(engine, prints, left, right).level


@dataclass(frozen=True, eq=False)
class PopulationCalibration:
    """`pitches_hz` has each speaker that was used. `left_out` gives each session or speaker that was not, and why."""

    engine: Engine
    trials: Trials
    validation: MeasuredValidation
    pitches_hz: Array
    left_out: tuple[str, ...]

    def weigh(self, known: Sequence[Voiceprint], questioned: Sequence[Voiceprint]) -> tuple[Array, Array]:
        """Return the scores and the bounded log10 ratios of pairs."""
        places = np.arange(len(known))
        scores = pair_score(self.engine, [*known, *questioned], places, len(known) + places)
        return scores, self._log10_lr(scores)

    def interval(self, score: float) -> tuple[float, float]:
        """Return the 95% interval of a score's log10 ratio before the bounds, widened to take in the bounded one.

        Held within the bounds, it would shrink to a point just where the data says least.
        """
        ends = np.r_[self.trials.interval(score), self._log10_lr(np.array([score]))].round(3) + 0.0
        return float(ends.min()), float(ends.max())

    def _log10_lr(self, scores: Array) -> Array:
        held: Array = np.clip(apply_logistic(self.trials.coefficients, scores), *self.validation.bounds).round(3) + 0.0
        return held


def calibrate_on(
    engine: Engine,
    population: Population,
    sessions_prints: Sequence[SessionPrints | AudioError],
    plan: Plan,
    known: Voiceprint | None = None,
) -> PopulationCalibration:
    """Score across sessions, calibrate, and validate on speakers left out.

    A speaker who is another one again is not used, nor is one who is the case's `known` speaker.
    """
    read = {place: each for place, each in enumerate(sessions_prints) if isinstance(each, SessionPrints)}
    with single_threaded():
        aliases = _aliases(engine, population, read, known)
    read = {place: each for place, each in read.items() if population.sessions[place].speaker not in aliases}
    left_out = [*aliases.values(), *(str(error) for error in sessions_prints if isinstance(error, AudioError))]
    usable = [[(place, print_) for place in read for print_, _ in read[place].sides[side] if print_] for side in (0, 1)]
    places = [np.array([place for place, _ in side], int) for side in usable]
    population.check(np.intersect1d(places[0], places[1]), left_out)
    left, right = population.pair(*places)
    first, second = places[0][left], places[1][right]
    with single_threaded():
        scores = pair_score(engine, [print_ for side in usable for _, print_ in side], left, len(usable[0]) + right)
        speakers = np.unique(population.speaker_numbers(np.r_[first, second]), return_inverse=True)[1]
        trials = Trials(scores, speakers[: len(first)], speakers[len(first) :], rising=True)
        validation = measured_validation(
            trials,
            system=engine.identity.name,
            population=population.name,
            speakers=len(np.unique(trials.first)),
            steps=_steps(population, read, plan, left_out),
            pairs=population.pair_numbers(first, second),
        )
    pitches = _by_speaker(population, read, lambda each: None if math.isnan(each.pitch_hz) else each.pitch_hz)
    pitches_hz = np.array([np.median(own) for own in pitches.values()])
    return PopulationCalibration(engine, trials, validation, pitches_hz, tuple(left_out))


def _by_speaker(
    population: Population, read: Mapping[int, SessionPrints], take: Callable[[SessionPrints], Value | None]
) -> dict[int, list[Value]]:
    values: dict[int, list[Value]] = {}
    for place, each in read.items():
        if (value := take(each)) is not None:
            values.setdefault(population.sessions[place].speaker, []).append(value)
    return values


def _aliases(
    engine: Engine, population: Population, read: Mapping[int, SessionPrints], known: Voiceprint | None
) -> dict[int, str]:
    """Return the speakers to leave out, with the cause. The questioned voice has no say in it."""
    names = {session.speaker: session.name for session in population.sessions}
    doubles = Resemblance.among(engine, _by_speaker(population, read, lambda each: each.plain)).doubles()
    alike = "as one person's sessions are alike"
    causes = {later: f"{names[later]}, who is as like {names[earlier]} {alike}" for later, earlier in doubles.items()}
    if known is not None:
        as_known = Resemblance.among(engine, _by_speaker(population, read, lambda each: each.sides[0][0][0]))
        causes |= {each: f"{names[each]}, who is as like the known speaker {alike}" for each in as_known.aliases(known)}
    return causes


def _steps(population: Population, read: Mapping[int, SessionPrints], plan: Plan, left_out: list[str]) -> list[str]:
    steps = [
        target.describe(name, [done for each in read.values() for _, done in each.sides[side]])
        for side, (name, target) in enumerate((("Known", plan.known), ("Questioned", plan.asked)))
    ]
    if lost := sum(print_ is None for each in read.values() for side in each.sides for print_, _ in side):
        steps.append(f"{lost} excerpts were left out, as an exhibit with so little speech would be refused.")
    steps += [f"Left out {cause}." for cause in left_out]
    steps += [
        f"Used only the dominant voice of {population.sessions[place].files[0]}, {each.share:.0%} of its speech."
        for place, each in read.items()
        if each.share < 1
    ]
    damaged = [pair for each in read.values() for pair in each.damage.items()]
    steps += [f"Used what could be read of {file}: {losses(damage)}." for file, damage in damaged]
    return [*steps, population.pairing, HELD_OUT]
