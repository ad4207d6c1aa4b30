"""The evidence on one questioned voice, by an engine's built-in calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.brief import brief
from earwitness.evidence.validation import Validation, built_in_validation
from earwitness.speaker.diarisation.voices import Voice
from earwitness.speaker.engines.engine import Engine
from earwitness.speaker.extraction import EmbeddedVoice
from earwitness.speaker.voiceprint import combine, needs_telephone, weigh

OTHER_SPEED = (
    "The voices would be much more alike if one recording were played slower or faster, so its speed or pitch may have "
    "been changed. If you know by how much, undo that and compare again."
)
UNFAMILIAR = (
    "The audio is unlike any that the system was validated on, or neither side has its natural voicing. So no error "
    "rates are known, and the ratio is held between 1/10 and 10."
)
DOUBT = (
    "It is not certain how many people speak in the {} recording, so the ratio is the weakest that either count gives. "
    "Listen, and state the number of voices or choose times."
)
GUARDED = (
    "The engine {} was calibrated without safeguards against distortion, so its ratio is held to that of compact, and "
    "no error rates are known. Fetch or train it again for its full strength."
)


@dataclass(frozen=True, eq=False)
class Finding:
    """The evidence on one voice of the questioned recording. With a `problem` there is no ratio.

    `interval` is the central 95% of a bootstrap over the speakers of a population given for the case.
    """

    voice: Voice
    log10_lr: float | None = None
    score: float | None = None
    interval: tuple[float, float] | None = None
    validation: Validation | None = None
    notes: tuple[str, ...] = ()
    problem: str | None = None

    __repr__ = brief


def built_in_finding(engine: Engine, speakers: Sequence[EmbeddedVoice], asked: EmbeddedVoice) -> Finding:
    """Weigh one questioned voice by the engine's own calibration."""
    if asked.print is None:
        return refused(asked)
    known = combine(engine, [speaker.against(asked.voice) for speaker in speakers])
    weighed = weigh(engine, [known, asked.print], np.array([0]), np.array([1]))
    identity, log10_lr = engine.identity, float(weighed.log10_lr[0])
    validation = built_in_validation(
        engine.calibration.grades, int(weighed.grade[0]), identity.population, identity.speakers
    )
    notes = voice_notes(speakers, asked.voice)
    notes += [OTHER_SPEED] * bool(weighed.other_speed[0]) + validation.bound_note(log10_lr)
    if weighed.unvalidated[0]:
        validation = validation.withheld(UNFAMILIAR)
    elif engine.guard is not None:
        validation = validation.withheld(GUARDED.format(identity.name))
    return Finding(asked.voice, log10_lr, float(weighed.score[0]), None, validation, tuple(notes))


def voice_notes(speakers: Sequence[EmbeddedVoice], asked: Voice) -> list[str]:
    """Say what was done to the voices, and what was found in them, that bears on the ratio."""
    sides = {"known": [each.voice for each in speakers], "questioned": [asked]}
    notes = _telephone_note(speakers, asked) + _distortion_note(speakers, asked)
    for side, voices in sides.items():
        notes += [DOUBT.format(side)] * any(each.doubtful for each in voices)
        if overlapped_s := sum(end - start for each in voices for start, end in each.overlapped):
            notes.append(
                f"{overlapped_s:.1f} s of the {side} speech was left out, as someone else speaks at the same time."
            )
    return notes


def _distortion_note(speakers: Sequence[EmbeddedVoice], asked: Voice) -> list[str]:
    known = dict.fromkeys(name for speaker in speakers for name in speaker.voice.distortions)
    sides = [
        f"the {side} speech has signs of {', and of '.join(names)}"
        for side, names in (("known", known), ("questioned", asked.distortions))
        if names
    ]
    return [f"Distortion: {'; '.join(sides)}. The ratio allows for it."] if sides else []


def _telephone_note(speakers: Sequence[EmbeddedVoice], asked: Voice) -> list[str]:
    if any(needs_telephone(speaker.voice.conditions, asked.conditions) for speaker in speakers):
        return ["The questioned speech has a telephone's band, so the known speech was passed through that band."]
    return []


def refused(asked: EmbeddedVoice) -> Finding:
    """Return the finding on a voice that has too little speech."""
    return Finding(asked.voice, problem=f"voice {asked.voice.number} {asked.problem}")
