"""Batches of augmented crops for the speaker network."""

from dataclasses import replace

import numpy as np
import torch

from earwitness.audio.recording import RATE, resample
from earwitness.base.types import Array
from earwitness.features.cepstra import cosine_basis
from earwitness.features.spectrum import BANDS, BIN_HZ, SPEECH_HOP, log_bands, mel_filters, speech_spectra
from earwitness.simulate.distortions import HARDEST, LEARNT, Distortion
from earwitness.simulate.noise import noise_at_snr, tune
from earwitness.simulate.scenery import Scenery, random_degradation
from earwitness.training.speaker.bank import Bank

SPEEDS = (1.0, 0.9, 1.1, 0.79, 1.21)  # each makes another speaker of a voice
SPEED_SHARES = (0.36, 0.2, 0.2, 0.12, 0.12)
DISTORTED_SHARE = 0.36
ENVELOPE = cosine_basis(len(BIN_HZ), 28)
RIPPLES = cosine_basis(BANDS, 16)[:, 1:].T / np.sqrt(np.arange(1, 16, dtype=np.float32))[:, None]


class Crops:
    """Draws log bands, (batch, frames, 80), and labels. A batch holds as many frames as `batch` crops of 2 s.

    `weights` say how often each speaker is drawn. `frames` is shared with the workers: set it to change the length.
    """

    def __init__(self, bank: Bank, scenery: Scenery, weights: Array, batch: int) -> None:
        self.bank, self.scenery, self.batch = bank, scenery, batch
        self.shares = weights / weights.sum()
        self.frames = torch.tensor(200).share_memory_()

    @property
    def classes(self) -> int:
        """The number of labels."""
        return len(self.shares) * len(SPEEDS)

    def __call__(self, rng: np.random.Generator) -> tuple[Array, Array]:
        frames, talkers = int(self.frames), self.bank.talkers(16, rng)
        speakers = rng.choice(len(self.shares), max(self.batch * 200 // frames, 2), p=self.shares)
        speeds = rng.choice(len(SPEEDS), len(speakers), p=SPEED_SHARES)
        crops = [self._crop(a, SPEEDS[b], frames, talkers, rng) for a, b in zip(speakers, speeds, strict=True)]
        return np.array(crops, np.float32), speakers * len(SPEEDS) + speeds

    def _crop(self, speaker: int, speed: float, frames: int, talkers: list[Array], rng: np.random.Generator) -> Array:
        tempo = rng.uniform(0.85, 1.19)  # so that the network cannot learn a short recording's timing by heart
        speech = self.bank.crop(speaker, int((frames * tempo + 2) * SPEECH_HOP * speed), rng)
        speech = resample(speech, RATE * speed, RATE) + np.float32(1e-9)
        if rng.random() < DISTORTED_SHARE:
            plan = random_degradation(self.scenery, rng, talkers, room=0.1, noise=0.25, codec=0.08, snr_db=(8, 30))
            plan = replace(plan, microphone=None, distortions=(Distortion.drawn(rng, LEARNT + 2 * HARDEST),))
        else:
            plan = random_degradation(self.scenery, rng, talkers, room=0.3, noise=0.6, codec=0.22, snr_db=(-9, 22))
        if rng.random() < 0.02:
            speech = speech + noise_at_snr(speech, tune(len(speech), rng), rng.uniform(0, 15))
        power = speech_spectra(plan.apply(speech, rng))
        power = power[(np.arange(frames) * tempo).astype(int) % len(power)]
        bands = (_other_pitch(power, rng) if rng.random() < 0.5 else power) @ mel_filters(BANDS)
        colour = np.exp(rng.uniform(0, 5) * rng.standard_normal(len(RIPPLES)) @ RIPPLES, dtype=np.float32)
        return _masked(log_bands(bands * colour), rng)


def _other_pitch(power: Array, rng: np.random.Generator) -> Array:
    """Move the harmonics under a fixed envelope: one session does not show how a speaker's pitch varies."""
    logs = np.log(power + np.float32(1e-7 * power.mean() + 1e-30))
    smooth = logs @ ENVELOPE @ ENVELOPE.T
    sources = (np.arange(len(BIN_HZ)) * np.exp(rng.normal(0, rng.choice([0.08, 0.08, 0.2])))).clip(
        0, len(BIN_HZ) - 1.001
    )
    below, part, fine = sources.astype(int), (sources % 1).astype(np.float32), logs - smooth
    moved: Array = np.exp(smooth + fine[:, below] * (1 - part) + fine[:, below + 1] * part)
    return moved


def _masked(bands: Array, rng: np.random.Generator) -> Array:
    """Hide a few neighbouring frames and bands, as SpecAugment does."""
    frames, rows = (
        np.abs(np.arange(size) - rng.uniform(0, size)) < rng.uniform(-widest / 4, widest / 2)
        for size, widest in zip(bands.shape, (16, 10), strict=True)
    )
    return np.where(frames[:, None] | rows, bands.mean(0), bands)
