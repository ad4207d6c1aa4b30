"""Calibration on a population: its speakers, in stated conditions, scored, calibrated and validated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from earwitness.audio.damage import Damage
from earwitness.base.errors import AudioError
from earwitness.base.types import Array
from earwitness.base.workers import Workers, chunks, single_threaded
from earwitness.evidence.logistic import Trials, apply_logistic
from earwitness.evidence.metrics import cllr
from earwitness.evidence.validation import Validation, measured_validation
from earwitness.exhibit.envelope import envelope
from earwitness.exhibit.guard import guarded
from earwitness.exhibit.losses import losses
from earwitness.exhibit.passages import near_speech
from earwitness.speaker.diarisation.voices import Sample, over_telephone
from earwitness.speaker.engines.backend import pair_scores, unit
from earwitness.speaker.engines.engine import Engine, load_engine
from earwitness.speaker.population.conditions import Target
from earwitness.speaker.population.sessions import Population, Session, SessionSpeech
from earwitness.speaker.voiceprint import Voiceprint, from_directions, score_pairs, voiceprints

QUESTIONED_EXCERPTS = 3
QUESTIONED_SPEECH_S = 18  # of one session, over all its excerpts
SESSIONS_AT_ONCE = 4
LEAST_GAIN = 0.01  # in Cllr, for the back end to be adapted


@dataclass(frozen=True, eq=False)
class SessionPrints:
    """What one session gave: for the known and then the questioned side, each excerpt's print and its treatment."""

    sides: tuple[list[tuple[Voiceprint | None, list[str]]], ...]
    envelope: Array
    damage: Mapping[str, tuple[Damage, ...]]


@dataclass(frozen=True, eq=False)
class Plan:
    """The conditions of both sides. With `telephone`, the known side is then narrowed."""

    known: Target
    asked: Target
    telephone: bool


@dataclass(frozen=True, eq=False)
class PopulationCalibration:
    """`shifts` holds what adaptation takes from each side's directions; it is None where that did not help."""

    engine: Engine
    trials: Trials
    validation: Validation
    shifts: list[Array] | None

    def weigh(self, known: Sequence[Voiceprint], questioned: Sequence[Voiceprint]) -> tuple[Array, Array]:
        """Return the scores and the bounded log10 ratios of pairs."""
        sides = _adapted(self.engine, [list(known), list(questioned)], self.shifts)
        scores = pair_scores(*(np.array([each.point for each in side]) for side in sides))
        return scores, self.bounded(apply_logistic(self.trials.coefficients, scores))

    def bounded(self, log10_lr: Array) -> Array:
        """Hold ratios to what the validation supports."""
        held: Array = np.clip(log10_lr, *self.validation.bounds).round(3) + 0.0
        return held


def degrade_sessions(
    engine: Engine, population: Population, plans: Sequence[Plan]
) -> list[list[SessionPrints | AudioError]]:
    """Return, for each plan, every session brought to its conditions. Each session is read once."""
    task = partial(_degrade_batch, engine.reference, plans)
    items = [(place, session, population.kept.get(session)) for place, session in enumerate(population.sessions)]
    batches = Workers().map(task, chunks(items, SESSIONS_AT_ONCE), "Population")
    sessions = [each for batch in batches for each in batch]
    return [[each if isinstance(each, AudioError) else each[place] for each in sessions] for place in range(len(plans))]


def calibrate_on(
    engine: Engine,
    population: Population,
    sessions_prints: Sequence[SessionPrints | AudioError],
    targets: Sequence[Target],
) -> PopulationCalibration:
    """Score across sessions, adapt if that helps, calibrate, and validate on speakers left out."""
    read = {place: each for place, each in enumerate(sessions_prints) if isinstance(each, SessionPrints)}
    usable = [[(place, print_) for place in read for print_, _ in read[place].sides[side] if print_] for side in (0, 1)]
    places = [np.array([place for place, _ in side], int) for side in usable]
    population.check(np.intersect1d(places[0], places[1]))
    sides = [[print_ for _, print_ in side] for side in usable]
    left, right = population.pair(*places)
    first, second = places[0][left], places[1][right]

    def trials(shifts: list[Array] | None) -> Trials:
        known, asked = _adapted(engine, sides, shifts)
        scores = score_pairs([*known, *asked], left, len(known) + right)[0]
        return Trials(scores, population.speaker_numbers(first), population.speaker_numbers(second), rising=True)

    with single_threaded():
        means = [np.mean([each.direction for each in side], 0) for side in sides]
        plain, adapted = trials(None), trials(means)
        gain = _fitted_cllr(plain) - _fitted_cllr(adapted)
        chosen, shifts = (adapted, means) if gain > LEAST_GAIN else (plain, None)
        held_out = chosen.cross_validated()
    steps = [
        target.describe(name, [done for each in read.values() for _, done in each.sides[side]])
        for side, (name, target) in enumerate(zip(("Known", "Questioned"), targets, strict=True))
    ]
    if lost := sum(print_ is None for each in read.values() for side in each.sides for print_, _ in side):
        steps.append(f"{lost} excerpts were left out, as an exhibit with so little speech would be refused.")
    steps += [f"Left out {error}." for error in sessions_prints if isinstance(error, AudioError)]
    damaged = [pair for each in read.values() for pair in each.damage.items()]
    steps += [f"Used what could be read of {file}: {losses(damage)}." for file, damage in damaged]
    steps.append(population.pairing)
    steps.append(
        f"Centring the back end on this population {'lowered Cllr, and was done' if shifts else 'did not help'}."
    )
    steps.append("Each pair's ratio comes from a regularised logistic regression that saw neither of its speakers.")
    pairs = population.pair_numbers(first, second)
    validation = measured_validation(
        held_out,
        chosen.same,
        system=engine.identity.name,
        population=population.name,
        speakers=len(np.unique(chosen.first)),
        steps=steps,
        distinct=(len(np.unique(pairs[chosen.same])), len(np.unique(pairs[~chosen.same]))),
    )
    return PopulationCalibration(engine, chosen, validation, shifts)


def _fitted_cllr(trials: Trials) -> float:
    return cllr(apply_logistic(trials.coefficients, trials.scores), trials.same)


def _adapted(engine: Engine, sides: list[list[Voiceprint]], shifts: list[Array] | None) -> list[list[Voiceprint]]:
    if shifts is None:
        return sides
    return [
        from_directions(
            engine, unit(np.array([each.direction for each in side]) - mean), [each.conditions for each in side]
        )
        for side, mean in zip(sides, shifts, strict=True)
    ]


def _degrade_batch(
    reference: str, plans: Sequence[Plan], sessions: list[tuple[int, Session, SessionSpeech | None]]
) -> list[list[SessionPrints] | AudioError]:
    engine = load_engine(reference)
    return [guarded(str(item[1].files[0]), _degrade, engine, plans, *item) for item in sessions]


def _degrade(
    engine: Engine, plans: Sequence[Plan], place: int, session: Session, kept: SessionSpeech | None
) -> list[SessionPrints]:
    speech = kept or session.speech()

    def side(target: Target, count: int, narrow: bool, rng: np.random.Generator) -> list[tuple[Sample, list[str]]]:
        return [
            (Sample(engine.extractor).add(over_telephone(excerpt) if narrow else excerpt, near_speech(excerpt)), done)
            for excerpt, done in target.excerpts(speech.sound, speech.codec, count, rng)
        ]

    drafts = []
    for plan in plans:
        rng = np.random.default_rng(place)
        count = int(np.clip(QUESTIONED_SPEECH_S // plan.asked.speech_s, 1, QUESTIONED_EXCERPTS))
        drafts.append([side(plan.known, 1, plan.telephone, rng), side(plan.asked, count, False, rng)])
    samples = [sample for sides in drafts for own in sides for sample, _ in own if not sample.shortfall]
    prints = dict(zip(samples, voiceprints(engine, samples), strict=True))
    levels = envelope(speech.sound, near_speech(speech.sound))
    return [
        SessionPrints(
            tuple([(prints.get(sample), done) for sample, done in own] for own in sides), levels, speech.damage
        )
        for sides in drafts
    ]
