"""A population's voiceprints: each session's one voice, as it is and in the conditions of both sides of a case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from earwitness.audio.damage import Damage
from earwitness.base.errors import AudioError
from earwitness.base.types import Array
from earwitness.base.workers import Workers, chunks
from earwitness.exhibit.envelope import envelope
from earwitness.exhibit.guard import guarded
from earwitness.exhibit.passages import near_speech
from earwitness.features.pitch import median_pitch_hz
from earwitness.features.presence import Sound
from earwitness.speaker.engines.engine import Engine, load_engine
from earwitness.speaker.population.conditions import Target
from earwitness.speaker.population.dominant import dominant_voice
from earwitness.speaker.population.sessions import Population, Session, SessionSpeech
from earwitness.speaker.sample import Sample, over_telephone
from earwitness.speaker.voiceprint import Voiceprint, voiceprints

QUESTIONED_EXCERPTS = 3
QUESTIONED_SPEECH_S = 18  # of one session, over all its excerpts
SESSIONS_AT_ONCE = 4


@dataclass(frozen=True, eq=False)
class SessionPrints:
    """What one session gave: for the known and then the questioned side, each excerpt's print and its treatment.

    `plain` is the print of the session as it is. `share` is the part of its speech that its dominant voice has.
    """

    sides: tuple[list[tuple[Voiceprint | None, list[str]]], ...]
    plain: Voiceprint | None
    pitch_hz: float
    share: float
    envelope: Array
    damage: Mapping[str, tuple[Damage, ...]]


@dataclass(frozen=True, eq=False)
class Plan:
    """The conditions of both sides. With `telephone`, the known side is then narrowed."""

    known: Target
    asked: Target
    telephone: bool

    @property
    def one_room(self) -> bool:
        """Whether both sides came through one reverberant room, which no simulated room stands in for."""
        return self.known.imitation.shared and bool(self.known.imitation.hall)

    @classmethod
    def of_case(cls, known: Target, asked: Target, telephone: bool) -> "Plan":
        """Make the sides share what those of the case share."""
        first, second = known.imitation.beside(asked.imitation)
        return cls(replace(known, imitation=first), replace(asked, imitation=second), telephone)


def degrade_sessions(
    engine: Engine, population: Population, plans: Sequence[Plan]
) -> list[list[SessionPrints | AudioError]]:
    """Return, for each plan, every session brought to its conditions. Each session is read once."""
    task = partial(_degrade_batch, engine.reference, plans)
    items = [(place, session, population.kept.get(session)) for place, session in enumerate(population.sessions)]
    batches = Workers().map(task, chunks(items, SESSIONS_AT_ONCE), "Population")
    sessions = [each for batch in batches for each in batch]
    return [[each if isinstance(each, AudioError) else each[place] for each in sessions] for place in range(len(plans))]


def _sample(engine: Engine, sound: Sound, *, narrow: bool = False) -> Sample:
    """Every sample of a population is made here."""
    return Sample.of(engine).add(over_telephone(sound) if narrow else sound, near_speech(sound))


def _degrade_batch(
    reference: str, plans: Sequence[Plan], sessions: list[tuple[int, Session, SessionSpeech | None]]
) -> list[list[SessionPrints] | AudioError]:
    engine = load_engine(reference)
    return [guarded(str(item[1].files[0]), _degrade, engine, plans, *item) for item in sessions]


def _degrade(
    engine: Engine, plans: Sequence[Plan], place: int, session: Session, kept: SessionSpeech | None
) -> list[SessionPrints]:
    speech = kept or session.speech()
    sound, share = dominant_voice(speech.sound, str(session.files[0]))
    untouched: dict[int, Sample] = {}  # by length, for excerpts from the start that needed nothing

    def side(target: Target, count: int, narrow: bool, rng: np.random.Generator) -> list[tuple[Sample, list[str]]]:
        samples = []
        for number, (excerpt, done) in enumerate(target.excerpts(sound, speech.codec, count, rng)):
            store = {} if number or done or narrow else untouched
            if len(excerpt.signal) not in store:
                store[len(excerpt.signal)] = _sample(engine, excerpt, narrow=narrow)
            samples.append((store[len(excerpt.signal)], done))
        return samples

    drafts = []
    for plan in plans:
        rng = np.random.default_rng(place)
        count = int(np.clip(QUESTIONED_SPEECH_S // plan.asked.speech_s, 1, QUESTIONED_EXCERPTS))
        drafts.append([side(plan.known, 1, plan.telephone, rng), side(plan.asked, count, False, rng)])
    ((plain, _),) = side(Target(noise=plans[0].known.noise), 1, False, np.random.default_rng(place))
    made = dict.fromkeys([plain, *(sample for sides in drafts for own in sides for sample, _ in own)])
    samples = [sample for sample in made if not sample.shortfall]
    prints = dict(zip(samples, voiceprints(engine, samples), strict=True))
    levels = envelope(speech.sound, near_speech(speech.sound))
    common = (prints.get(plain), median_pitch_hz(sound), share, levels, speech.damage)
    return [
        SessionPrints(tuple([(prints.get(sample), done) for sample, done in own] for own in sides), *common)
        for sides in drafts
    ]
