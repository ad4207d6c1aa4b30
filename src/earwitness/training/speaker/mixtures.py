"""Mixtures of a talker with noise, music or tones, and what the speech presence network is to tell of them."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from earwitness.audio.recording import RATE, resample
from earwitness.base.types import Array
from earwitness.features.spectrum import BANDS, FLOOR, SPEECH_HOP, log_bands, mel_filters, speech_spectra
from earwitness.simulate.distortions import Distortion
from earwitness.simulate.music import piece, signalling
from earwitness.simulate.noise import tune
from earwitness.simulate.scenery import Scenery, random_degradation
from earwitness.training.speaker.bank import Bank
from earwitness.training.speaker.crops import SPEEDS

FRAMES = 600
SAMPLES = FRAMES * SPEECH_HOP
POOL, USES = 400, 6  # making a source costs far more than mixing two, so each is kept for a while
MUSIC_SHARE = 0.36
STILL_SPEECH = ("whisper", "hoarseness", "clipping", "radio", "muffling", "hall", "masking", "ring_modulation", "wow")


@dataclass(frozen=True, eq=False)
class Source:
    """A signal of unit power, its band powers, and whether it has been through a telephone's band."""

    signal: Array
    bands: Array
    narrow: bool

    @classmethod
    def of(cls, signal: Array, *, narrow: bool) -> "Source":
        """Scale and analyse a signal."""
        signal = (signal / (signal.std() + 1e-20)).astype(np.float32)
        return cls(signal, _bands(signal), narrow)


class Mixtures:
    """Draws log bands and their three targets, from -15 to 60 dB. A fifth of the mixtures have no talker."""

    def __init__(self, bank: Bank, scenery: Scenery, batch: int) -> None:
        self.bank, self.scenery, self.batch = bank, scenery, batch
        self.voices: deque[tuple[Source, Array, Array]] = deque(maxlen=POOL)
        self.others: deque[Source] = deque(maxlen=POOL)

    def __call__(self, rng: np.random.Generator) -> list[Array]:
        talkers = self.bank.talkers(16, rng)
        for _ in range(-(-self.batch // USES) if self.voices else self.batch):
            self.voices.append(self._voice(rng))
            self.others.append(self._other(talkers, rng))
        return [np.array(part, np.float32) for part in zip(*(self._mix(rng) for _ in range(self.batch)), strict=True)]

    def _voice(self, rng: np.random.Generator) -> tuple[Source, Array, Array]:
        """Return a talker, the background of their recording, which counts as noise, and where they speak."""
        weights, speed = self.bank.lengths**0.25, rng.choice(SPEEDS)
        spoken = self.bank.crop(rng.choice(len(weights), p=weights / weights.sum()), int(SAMPLES * speed) + 8, rng)
        plan = random_degradation(self.scenery, rng, room=0.25, microphone=0.6, noise=0, codec=0.3)
        plan = replace(plan, distortions=(Distortion.drawn(rng, STILL_SPEECH),) * (rng.random() < 0.12))
        voice = Source.of(plan.apply(resample(spoken, RATE * speed, RATE)[:SAMPLES], rng), narrow=bool(plan.band_hz))
        own = 2.5 * np.quantile(voice.bands, 1 / 12, 0)
        level = (voice.bands - own).clip(0).sum(1)
        loud = (level > 1e-3 * level.max()) & (level > 2 * own.sum())
        return voice, own, np.convolve(loud, np.ones(11) / 11, "same") > 0.3

    def _other(self, talkers: list[Array], rng: np.random.Generator) -> Source:
        if rng.random() < MUSIC_SHARE:
            signal = (piece, signalling, tune)[rng.choice(3, p=[0.8, 0.14, 0.06])](SAMPLES, rng) + np.float32(1e-9)
            plan = random_degradation(self.scenery, rng, room=0.5, noise=0.3, codec=0.5, snr_db=(10, 40))
        else:
            signal = self.scenery.draw_noise(SAMPLES, rng, talkers)
            signal = np.resize(resample(signal, RATE * rng.uniform(0.8, 1.25), RATE), SAMPLES)
            plan = random_degradation(self.scenery, rng, talkers, room=0.15, noise=0.3, codec=0.2, snr_db=(0, 15))
        return Source.of(plan.apply(signal, rng), narrow=bool(plan.band_hz))

    def _mix(self, rng: np.random.Generator) -> tuple[Array, ...]:
        voice, own, speaking = self.voices[rng.integers(len(self.voices))]
        choices = [self.others[place] for place in rng.integers(len(self.others), size=8)]
        other = next((each for each in choices if each.narrow == voice.narrow), choices[0])
        present = (rng.random() > 0.2) & (np.abs(np.linspace(0, 1, FRAMES) - rng.random()) > rng.uniform(-1.5, 0.5))
        gains = np.full(FRAMES, 10 ** -(rng.uniform(-0.75, 0.75) if rng.random() < 0.68 else rng.uniform(0.75, 3)))
        if rng.random() < 0.2:  # it is loud only while nobody speaks, as on hold
            gains[~present] = 10 ** rng.uniform(-0.7, 0.4)
        gains = gains.astype(np.float32)
        mixed = _bands(voice.signal * present.repeat(SPEECH_HOP) + other.signal * gains.repeat(SPEECH_HOP))
        speech = (voice.bands - own).clip(0) * (speaking & present)[:, None]
        noise = other.bands * gains[:, None] ** 2 + np.minimum(own, voice.bands) * present[:, None]
        scale, shift = mixed.mean() + 1e-20, rng.uniform(-3, 2)  # a long block's mean may lie far from a part's
        share = speech / (speech + noise + FLOOR * scale)
        return log_bands(mixed) + shift, speaking & present, share, np.log(noise.mean(1) / scale + FLOOR) + shift


def _bands(signal: Array) -> Array:
    bands: Array = speech_spectra(signal) @ mel_filters(BANDS)
    return bands
