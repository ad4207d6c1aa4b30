"""Calibrating and validating on the relevant population, in the conditions of the case (Morrison et al. 2021)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.audio.codecs import NEAREST
from earwitness.audio.ranges import within
from earwitness.audio.recording import RATE
from earwitness.base.errors import EarwitnessError
from earwitness.base.types import Array
from earwitness.base.workers import single_threaded
from earwitness.features.presence import runs, widen
from earwitness.features.quality import pooled
from earwitness.features.spectrum import BANDS, BIN_HZ, FFT_SIZE, FRAME_RATE, SPEECH_HOP, nearest_bands
from earwitness.speaker.engine import Engine
from earwitness.speaker.examine import Examined, Printed
from earwitness.speaker.exhibit import Exhibit, Passage, Passages
from earwitness.speaker.finding import Finding, refused, telephone_note
from earwitness.speaker.outline import same_audio
from earwitness.speaker.population import Population
from earwitness.speaker.rehearsal import Taken, rehearse, take
from earwitness.speaker.setting import Target
from earwitness.speaker.voiceprint import combine, needs_telephone

PAUSE_LOG_ODDS = -2.0  # a frame above this may hold the voice
GUARD_FRAMES = 15  # kept clear of any such frame
SHORTEST_PAUSE_FRAMES = 15
LEAST_BACKGROUND_S, MOST_BACKGROUND_S = 1.5, 120
LEAST_SNR_DB = 0  # below it a voice can hide in what seems a pause
HOPEFUL_SNR_DB = -5
TRANSPARENT_BIT_RATE = 64_000  # a channel coded above this loses nothing that the engines use
FADE = np.linspace(0, 1, 80, dtype=np.float32)


def measured_target(exhibits: Sequence[Exhibit], examined: Sequence[Examined], voices: Sequence[Printed]) -> Target:
    """Measure one side of a case. Of several recordings, the noisiest gives the noise and the codec."""
    conditions = pooled([each.voice.conditions for each in voices])
    worst = int(np.argmin([each.voice.conditions.snr_db for each in voices]))
    facts, ranges = examined[worst].analysis.facts, voices[worst].voice.ranges
    pauses: list[Array] = []
    spectrum = np.zeros(len(BIN_HZ))
    with single_threaded():
        for passage in Passages(exhibits[worst]):
            speaks = within(ranges, (passage.start + np.arange(len(passage.allowed))) / FRAME_RATE).any()
            if speaks and voices[worst].voice.channel in (None, passage.heard.channel + 1):
                pauses += _pauses(passage)
                spectrum += _noise_spectrum(passage)
            if sum(map(len, pauses)) > MOST_BACKGROUND_S * RATE:
                break
    enough = (
        sum(map(len, pauses)) >= LEAST_BACKGROUND_S * RATE and voices[worst].voice.conditions.snr_db >= LEAST_SNR_DB
    )
    bit_rate = facts.bit_rate // facts.channels if facts.bit_rate else None
    return Target(
        speech_s=conditions.net_speech_s,
        snr_db=conditions.snr_db,
        bandwidth_hz=conditions.bandwidth_hz,
        codec=NEAREST.get(facts.codec) if (bit_rate or 0) <= TRANSPARENT_BIT_RATE else None,
        stored_codec=facts.codec,
        bit_rate=bit_rate,
        background=np.concatenate(pauses) if enough else None,
        spectrum=spectrum / (spectrum.max() + 1e-300),
        from_case=True,
    )


@dataclass(frozen=True)
class Case:
    """The exhibits of a case, and a population that holds none of them."""

    engine: Engine
    population: Population
    exhibits: Sequence[Examined]

    def __post_init__(self) -> None:
        for facts in (each.analysis.facts for each in self.exhibits):
            if facts.sha256 in self.population.hashes:
                raise _own_file(self.population.hashes[facts.sha256], facts.file)

    def finding(self, speakers: Sequence[Printed], asked: Printed, known: Target, questioned: Target) -> Finding:
        """Weigh one questioned voice by a rehearsal in its conditions."""
        if asked.print is None:
            return refused(asked)
        telephone = any(needs_telephone(each.voice.conditions, asked.voice.conditions) for each in speakers)
        taken = take(self.engine, self.population, known, questioned, telephone=telephone)
        for session, each in zip(self.population.sessions, taken, strict=True):
            for exhibit in self.exhibits:
                outlines = [voice.voice.outline for voice in exhibit.voices if voice.print]
                if isinstance(each, Taken) and any(same_audio(each.outline, outline) for outline in outlines):
                    raise _own_file(session.files[0], exhibit.analysis.facts.file)
        rehearsal = rehearse(self.engine, self.population, taken, [known, questioned])
        validation, notes = rehearsal.validation, telephone_note(speakers, asked.voice)
        if not validation.informative:
            cllr = validation.performance.cllr
            problem = (
                f"the system cannot speak to this case: in its conditions Cllr is {cllr:.2f}, which is not below 1"
            )
            return Finding(asked.voice, validation=validation, problem=problem)
        joined = combine(self.engine, [speaker.against(asked.voice) for speaker in speakers])
        score, log10_lr = (float(values[0]) for values in rehearsal.weigh([joined], [asked.print]))
        low, high = rehearsal.bounded(np.array(rehearsal.trials.interval(score))).tolist()
        notes += validation.bound_note(log10_lr)
        if min(known.snr_db, questioned.snr_db) < HOPEFUL_SNR_DB:
            notes.append("In noise this loud the simulation is easier than the case, so the validation is too hopeful.")
        return Finding(asked.voice, log10_lr, round(score, 4), (low, high), validation, tuple(notes))


def _own_file(member: object, exhibit: str) -> EarwitnessError:
    return EarwitnessError(f"{member}: is the case's own {exhibit}; a population must hold other speakers only")


def _pauses(passage: Passage) -> list[Array]:
    """Return the stretches that lie well clear of anything that may be speech, faded at both ends."""
    track = passage.track
    clear = ~widen(track.presence.log_odds > PAUSE_LOG_ODDS, GUARD_FRAMES) & np.isfinite(track.presence.log_odds)
    spans = [span for span in runs(clear & passage.allowed) if span[1] - span[0] >= SHORTEST_PAUSE_FRAMES]
    pauses = [track.signal[start * SPEECH_HOP : end * SPEECH_HOP].copy() for start, end in spans]
    for pause in pauses:
        pause[: len(FADE)] *= FADE
        pause[-len(FADE) :] *= FADE[::-1]
    return pauses


def _noise_spectrum(passage: Passage) -> Array:
    """Average each bin over the frames where the talker has no share in it."""
    track = passage.track
    frames = (~track.presence.speech + 1e-3) * passage.allowed
    weights = ((1 - track.presence.share) ** 4 * frames[:, None])[:, nearest_bands(BANDS, FFT_SIZE)] + 1e-12
    spectrum: Array = track.peak**2 * passage.allowed.sum() * (weights * track.power).sum(0) / weights.sum(0)
    return spectrum
