"""The speech presence network and its recipe: `python -m earwitness.training.speaker.presence KIT OUT`.

From 80 log mel bands it tells, for every 10 ms, whether one near talker is speaking, what share of each band is that
talker's, and how loud everything else is.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from earwitness.audio.recording import RATE, resample
from earwitness.base import progress
from earwitness.base.types import Array
from earwitness.features.spectrum import BANDS, FLOOR, SPEECH_HOP, log_bands, mel_filters, speech_spectra
from earwitness.models.file import Model, save_model
from earwitness.simulate.chain import Degradation
from earwitness.simulate.noise import noise_at_snr, tune
from earwitness.simulate.scenery import Scenery, random_degradation
from earwitness.training.batches import batches
from earwitness.training.loop import Schedule, export, fit, mixed_precision
from earwitness.training.speaker.bank import Bank, build_bank
from earwitness.training.speaker.crops import SPEEDS
from earwitness.training.speaker.shipped import kit_speakers

STEP = 4  # frames to one step of the network
CROP_SAMPLES = 6 * RATE
SHIPPED = Schedule(steps=7_400, batch=128, learning_rate=4e-3)


class PresenceNetwork(nn.Module):
    """Maps log bands, (batch, frames, 80), to logits of speech, logits of each band's share, and log noise power."""

    def __init__(self, width: int = 96, dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 1)) -> None:
        super().__init__()
        self.enter = nn.Linear(STEP * BANDS, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, width, (1, 3), padding=(0, dilation), dilation=(1, dilation), bias=False),
                nn.BatchNorm2d(width),
                nn.ReLU(),
            )
            for dilation in dilations
        )
        self.leave = nn.Linear(width, STEP * (BANDS + 2))
        self.direct = nn.Parameter(torch.full((BANDS,), 0.5))  # a band's own level, which the steps blur

    def forward(self, bands: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        steps = self.enter((bands + 4).reshape(len(bands), -1, STEP * BANDS) / 3).transpose(1, 2)[:, :, None]
        for block in self.blocks:
            steps = steps + block(steps)
        outputs = self.leave(steps[:, :, 0].transpose(1, 2)).float().reshape(len(bands), -1, BANDS + 2)
        return outputs[..., 0], outputs[..., 2:] + self.direct * (bands + 4), outputs[..., 1]


def train_presence(bank: Bank, scenery: Scenery, schedule: Schedule) -> Model:
    """Train on simulated mixtures from -15 to 60 dB, some with no talker at all."""
    torch.manual_seed(schedule.seed)
    network, drawn = PresenceNetwork(), batches(partial(_batch, bank, scenery, schedule.batch))

    def loss(_: float) -> Tensor:
        bands, speaking, share, noise = next(drawn)
        with mixed_precision():
            outputs = network(bands)
        loudness = torch.exp(0.2 * (bands - bands.mean((1, 2), keepdim=True)))
        return (
            functional.binary_cross_entropy_with_logits(outputs[0], speaking)
            + 3 * functional.binary_cross_entropy_with_logits(outputs[1], share, loudness / loudness.mean())
            + 0.2 * functional.smooth_l1_loss(outputs[2], noise, beta=0.5)
        )

    steps = fit(network, loss, schedule)
    axes = {"bands": [1], "speech": [1], "share": [1], "noise": [1]}
    graph = export(network, {"bands": torch.zeros(1, 40, BANDS)}, axes, half=True)
    return Model("presence", {"steps": steps, "batch": schedule.batch}, {"graph": graph})


def _batch(bank: Bank, scenery: Scenery, count: int, rng: np.random.Generator) -> list[Array]:
    talkers = bank.talkers(16, rng)
    examples = [_example(bank, scenery, talkers, rng) for _ in range(count)]
    return [np.array(part, np.float32) for part in zip(*examples, strict=True)]


def _example(bank: Bank, scenery: Scenery, talkers: list[Array], rng: np.random.Generator) -> tuple[Array, ...]:
    """Return log bands and their three targets. A training recording's own background counts as noise."""
    speaker, speed = int(rng.integers(len(bank.names))), rng.choice(SPEEDS)
    spoken = resample(bank.crop(speaker, int(CROP_SAMPLES * speed) + 8, rng), RATE * speed, RATE)
    plan = random_degradation(scenery, rng, room=0.25, microphone=0.6, noise=0, codec=0.3)
    spoken = plan.apply(spoken[:CROP_SAMPLES], rng)
    other = tune(CROP_SAMPLES, rng) if rng.random() < 0.04 else scenery.draw_noise(CROP_SAMPLES, rng, talkers)
    other = Degradation(band_hz=plan.band_hz).apply(other, rng)
    other = noise_at_snr(spoken, other, rng.uniform(-15, 15) if rng.random() < 0.65 else rng.uniform(15, 60))
    voice, added = _bands(spoken), _bands(other)
    own = 2.5 * np.quantile(voice, 1 / 12, 0)
    level = (voice - own).clip(0).sum(1)
    speaking = np.convolve((level > 1e-3 * level.max()) & (level > 2 * own.sum()), np.ones(11) / 11, "same") > 0.3
    present = (rng.random() > 0.15) & (np.abs(np.linspace(0, 1, len(voice)) - rng.random()) > rng.uniform(-1.5, 0.5))
    mixed = _bands(spoken * present.repeat(SPEECH_HOP) + other)
    speech = (voice - own).clip(0) * (speaking & present)[:, None]
    noise, scale = added + np.minimum(own, voice) * present[:, None], mixed.mean() + 1e-20
    shift = rng.uniform(-3, 2)  # a long block's mean may lie far from that of any six seconds in it
    share = speech / (speech + noise + FLOOR * scale)
    return log_bands(mixed) + shift, speaking & present, share, np.log(noise.mean(1) / scale + FLOOR) + shift


def _bands(signal: Array) -> Array:
    bands: Array = speech_spectra(signal) @ mel_filters(BANDS)
    return bands


def main(kit: Path, out: Path) -> None:
    """Train the shipped network on the data kit, without its speechocean762 speakers."""
    progress.show()
    scenery = Scenery.of_kit(kit)
    with tempfile.TemporaryDirectory() as folder:
        bank = build_bank(kit_speakers(kit), Path(folder))
        save_model(train_presence(bank, scenery, SHIPPED), out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
