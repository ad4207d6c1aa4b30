"""What calibration on a population needs to know of a case's voice beyond its conditions: distortion and pitch."""

import math
from dataclasses import dataclass, replace

import numpy as np

from earwitness.audio.ranges import within
from earwitness.audio.recording import decibels
from earwitness.base.types import Array
from earwitness.exhibit.passages import MARGIN_FRAMES, Passage, Passages
from earwitness.features.hum import Hum, find_hum
from earwitness.features.pitch import median_pitch_hz
from earwitness.features.presence import Sound, widen
from earwitness.features.quality import Conditions, Meter
from earwitness.features.spectrum import FRAME_RATE, SPEECH_HOP
from earwitness.speaker.diarisation.voices import Voice
from earwitness.speaker.population.imitation import Imitation
from earwitness.speaker.sample import less_hum

ENOUGH_FRAMES = 20 * FRAME_RATE
LEAST_SNR_DB = -3  # below it, noise passes for reverberation, and babble lends its pitch


@dataclass(frozen=True, eq=False)
class MeasuredVoice:
    """The SNR in `conditions` leaves the hum out, which is imitated apart. `pitch_hz` is NaN where there is none."""

    conditions: Conditions
    imitation: Imitation
    pitch_hz: float


def measure_voice(exhibit: Passages, voice: Voice) -> MeasuredVoice:
    """Measure a voice in the first passage that holds 20 s of it, or else in the one that holds most."""
    passage, frames = _fullest(exhibit, voice)
    sound, conditions, hum = passage.sound, voice.conditions, find_hum(passage.sound.signal)
    if hum:
        sound, meter = Sound(sound.signal - hum.samples), Meter()
        meter.add(sound, frames)
        conditions = replace(conditions, snr_db=meter.conditions().snr_db)
    speech = _samples(sound.signal, frames)
    if hum:
        snr_db = float(decibels(speech.var() / (_samples(hum.samples, frames).var() + 1e-30)))
        hum = Hum(hum.hertz, snr_db, _samples(hum.samples, passage.allowed))
    imitation = Imitation.of_speech(speech, hum)
    if conditions.snr_db < LEAST_SNR_DB:
        return MeasuredVoice(conditions, replace(imitation, reverberation=None, hall=None, path=None), math.nan)
    return MeasuredVoice(conditions, imitation, median_pitch_hz(sound, frames))


def without_hum(passage: Passage) -> Passage:
    """Take a passage's hum out, so that its pauses hold only the rest of the noise."""
    return replace(passage, treated=replace(passage.treated, sound=less_hum(passage.sound)))


def _samples(signal: Array, frames: Array) -> Array:
    return signal[: len(frames) * SPEECH_HOP][frames.repeat(SPEECH_HOP)]


def _fullest(exhibit: Passages, voice: Voice) -> tuple[Passage, Array]:
    best: tuple[Passage, Array] | None = None
    for passage in exhibit:
        if passage.track == voice.track and voice.channel in (None, passage.treated.channel + 1):
            spoken = within(voice.ranges, (passage.start + np.arange(len(passage.allowed)) + 0.5) / FRAME_RATE)
            frames = widen(spoken, MARGIN_FRAMES) & passage.allowed
            best = (passage, frames) if best is None or frames.sum() > best[1].sum() else best
            if frames.sum() >= ENOUGH_FRAMES:
                break
    assert best is not None
    return best
