"""Calibrating and validating on the relevant population, in the conditions of the case (Morrison et al. 2021)."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from earwitness.base.errors import AudioError, EarwitnessError
from earwitness.base.workers import single_threaded
from earwitness.enhance.treatment import Method
from earwitness.exhibit.background import background_of
from earwitness.exhibit.envelope import same_audio
from earwitness.exhibit.passages import Passages
from earwitness.features.distortion import NAMED, shipped_detector
from earwitness.features.quality import pooled
from earwitness.simulate.codecs import NEAREST
from earwitness.simulate.distortions import VOICE_EFFECT, WHISPER
from earwitness.speaker.engines.engine import Engine
from earwitness.speaker.extraction import EmbeddedVoice, Extraction
from earwitness.speaker.finding import OTHER_SPEED, Finding, refused, voice_notes
from earwitness.speaker.population.calibration import calibrate_on
from earwitness.speaker.population.conditions import Noise, Target
from earwitness.speaker.population.coverage import uncovered
from earwitness.speaker.population.imitation import Imitation
from earwitness.speaker.population.measurement import measure_voice, without_hum
from earwitness.speaker.population.prints import Plan, SessionPrints, degrade_sessions
from earwitness.speaker.population.sessions import Population
from earwitness.speaker.voiceprint import Voiceprint, combine, needs_telephone, no_stronger, weakest, weigh

LEAST_BACKGROUND_S = 1.5
LEAST_SNR_DB = 0  # below it a voice can hide in what seems a pause
BEAMFORMER_EXCESS_DB = 3  # its output measures too clean, since the network that measures has also steered it
TRANSPARENT_BIT_RATE = 64_000  # a channel coded above this loses nothing that the engines use
SURE = 0.9  # probability of a distortion in the case
COMMON_SHARE = 0.3  # of the population's excerpts, for it to have a distortion of its own
NOT_IMITATED = (
    "What the case has and the population lacks could not be imitated: {}. So no error rates are known, "
    "and the ratio is no stronger than the built-in one."
)
BEYOND_BOUNDS = (
    "The interval is that of the ratio before the bounds, widened to take in the ratio given. The validation data "
    "supports none of it that lies beyond the bounds."
)


def measured_target(
    exhibits: Sequence[Passages],
    extractions: Sequence[Extraction],
    voices: Sequence[EmbeddedVoice],
    population: Population,
) -> Target:
    """Measure one side of a case.

    Of several recordings, the noisiest gives the noise and the codec, and the noisiest that has a distortion gives it.
    """
    with single_threaded():
        measured = [measure_voice(exhibit, each.voice) for exhibit, each in zip(exhibits, voices, strict=True)]
        order = np.argsort([each.conditions.snr_db for each in measured], kind="stable").tolist()
        worst, voice = measured[order[0]], voices[order[0]].voice
        passages = map(without_hum, exhibits[order[0]]) if worst.imitation.hum else exhibits[order[0]]
        background = background_of(passages, voice.track, voice.channel, voice.ranges)
    if background.pause_s >= LEAST_BACKGROUND_S and worst.conditions.snr_db >= LEAST_SNR_DB:
        name = f"{background.pause_s:.1f} s of the case's own pauses"
        noise = Noise(np.concatenate(background.pauses), name, from_case=True)
    else:
        name = "steady noise and babble that have the spectrum and the rise and fall of the case's noise"
        noise = Noise(background.imitation(population.talkers), name, from_case=True)
    conditions, track = (
        pooled([each.conditions for each in measured]),
        extractions[order[0]].analysis.track(voice.track),
    )
    imitation = Imitation.joined([measured[place].imitation for place in order])
    pitches = [each.pitch_hz for each in measured if not math.isnan(each.pitch_hz)]
    facts, steered = track.facts, any(each.method is Method.BEAMFORMER for each in track.treatments)
    bit_rate = facts.bit_rate // facts.channels if facts.bit_rate else None
    return Target(
        speech_s=conditions.net_speech_s,
        snr_db=conditions.snr_db - steered * BEAMFORMER_EXCESS_DB,
        room=steered and not imitation.hall,
        bandwidth_hz=conditions.bandwidth_hz,
        codec=NEAREST.get(facts.codec) if (bit_rate or 0) <= TRANSPARENT_BIT_RATE else None,
        stored_codec=facts.codec,
        bit_rate=bit_rate,
        noise=noise,
        imitation=imitation,
        pitch_hz=float(np.median(pitches)) if pitches else math.nan,
    )


@dataclass(frozen=True)
class Case:
    """The exhibits of a case, and a population that holds none of them."""

    engine: Engine
    population: Population
    exhibits: Sequence[Extraction]

    def __post_init__(self) -> None:
        for facts in (each.analysis.facts for each in self.exhibits):
            if facts.sha256 in self.population.hashes:
                raise _own_file(self.population.hashes[facts.sha256], facts.file)

    def findings(
        self,
        speakers: Sequence[EmbeddedVoice],
        asked: Sequence[EmbeddedVoice],
        known: Target,
        questioned: Mapping[EmbeddedVoice, Target],
    ) -> list[Finding]:
        """Weigh each questioned voice that has a target by a calibration in its conditions."""
        plans = [
            Plan.of_case(
                known, target, any(needs_telephone(each.voice.conditions, voice.voice.conditions) for each in speakers)
            )
            for voice, target in questioned.items()
        ]
        degraded = degrade_sessions(self.engine, self.population, plans)
        self._refuse_own_audio(degraded[0])
        found = {
            voice: self._finding(speakers, voice, plan, sessions_prints)
            for voice, plan, sessions_prints in zip(questioned, plans, degraded, strict=True)
        }
        return [found.get(voice) or refused(voice) for voice in asked]

    def _finding(
        self,
        speakers: Sequence[EmbeddedVoice],
        asked: EmbeddedVoice,
        plan: Plan,
        sessions_prints: Sequence[SessionPrints | AudioError],
    ) -> Finding:
        assert asked.print is not None
        joined = combine(self.engine, [speaker.against(asked.voice) for speaker in speakers])
        fitted = calibrate_on(self.engine, self.population, sessions_prints, plan, joined)
        if cause := uncovered("the known voice", plan.known.pitch_hz, fitted.pitches_hz):
            raise EarwitnessError(f"{self.population.name}: {cause}")
        if cause := uncovered("the questioned voice", plan.asked.pitch_hz, fitted.pitches_hz):
            return Finding(asked.voice, problem=f"the population {self.population.name} {cause}")
        validation, notes = fitted.validation, voice_notes(speakers, asked.voice)
        notes += [f"Left out of the population: {cause}." for cause in fitted.left_out]
        notes += [
            f"The {side} voice has no pitch that can be measured, so check by ear that the population suits it."
            for side, target in (("known", plan.known), ("questioned", plan.asked))
            if math.isnan(target.pitch_hz)
        ]
        if not validation.informative:
            problem = (
                f"the system cannot speak to this case: in its conditions Cllr is {validation.performance.cllr:.2f}, "
                f"and with {validation.speakers} speakers it may be {validation.highest_cllr:.2f}, which is not below 1"
            )
            return Finding(asked.voice, validation=validation, notes=tuple(notes), problem=problem)
        readings = product((joined, *joined.readings), (asked.print, *asked.print.readings))
        scores, ratios = fitted.weigh(*zip(*readings, strict=True))
        log10_lr, ends = weakest(ratios), [end for score in scores for end in fitted.interval(float(score))]
        low, high = min(ends), max(ends)
        built_in = weigh(self.engine, [joined, asked.print], np.array([0]), np.array([1]))
        notes += [OTHER_SPEED] * bool(built_in.other_speed[0])
        lacking = _lacking([joined, asked.print], plan, sessions_prints, unvoiced=bool(built_in.unvoiced[0]))
        lacking += ["one shared room"] * plan.one_room
        if lacking := lacking + ["a difference in speed"] * bool(built_in.other_speed[0]):
            held = float(no_stronger(np.array([log10_lr]), built_in.log10_lr)[0])
            withheld = validation.withheld(NOT_IMITATED.format("; ".join(lacking)))
            return Finding(asked.voice, held, float(built_in.score[0]), None, withheld, tuple(notes))
        notes += validation.bound_note(log10_lr)
        notes += [BEYOND_BOUNDS] * (low < validation.bounds[0] or high > validation.bounds[1])
        return Finding(asked.voice, log10_lr, float(built_in.score[0]), (low, high), validation, tuple(notes))

    def _refuse_own_audio(self, sessions_prints: Sequence[SessionPrints | AudioError]) -> None:
        """Find a case's recording in the population even where it was cut or coded again."""
        own = [(v.voice.envelope, each.analysis.facts.file) for each in self.exhibits for v in each.voices if v.print]
        for session, each in zip(self.population.sessions, sessions_prints, strict=True):
            for envelope, file in own:
                if isinstance(each, SessionPrints) and same_audio(each.envelope, envelope):
                    raise _own_file(session.files[0], file)


def _lacking(
    case: Sequence[Voiceprint], plan: Plan, sessions: Sequence[SessionPrints | AudioError], *, unvoiced: bool
) -> list[str]:
    """Name the distortions that a side of the case surely has, and that the population neither has nor was given.

    Where neither side has its natural voicing, the likelier cause of that counts as sure.
    """

    def found(print_: Voiceprint, least: float) -> list[str]:
        return [
            *shipped_detector().named(print_.detected, least),
            *["unfamiliar audio"] * shipped_detector().unfamiliar(print_.detected),
        ]

    lacking: list[str] = []
    for side, target in enumerate((plan.known, plan.asked)):
        prints = [p for each in sessions if isinstance(each, SessionPrints) for p, _ in each.sides[side] if p]
        counts = Counter(name for print_ in prints for name in found(print_, NAMED))
        present = {name for name, count in counts.items() if count >= COMMON_SHARE * len(prints)} | target.imitates
        cause = max(WHISPER, VOICE_EFFECT, key=partial(shipped_detector().of, detected=case[side].detected))
        lacking += [name for name in found(case[side], SURE) + [cause] * unvoiced if name not in present]
    return list(dict.fromkeys(lacking))


def _own_file(member: object, exhibit: str) -> EarwitnessError:
    return EarwitnessError(f"{member}: is the case's own {exhibit}; a population must hold other speakers only")
