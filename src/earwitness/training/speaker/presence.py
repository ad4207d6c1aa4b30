"""The speech presence network and its recipe: `python -m earwitness.training.speaker.presence KIT OUT`.

From 80 log mel bands it tells, for every 10 ms, whether one near talker is speaking, what share of each band is that
talker's, and how loud everything else is.
"""

import sys
import tempfile
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from earwitness.audio.recording import RATE
from earwitness.base import progress
from earwitness.features.spectrum import BANDS, FLOOR
from earwitness.models.file import Model, save_model
from earwitness.simulate.chain import Scenery
from earwitness.training.loop import DEVICE, Schedule, export, fit, mixed_precision
from earwitness.training.mixer import Mixer, log_bands, uniform
from earwitness.training.speaker.bank import Bank, build_bank
from earwitness.training.speaker.shipped import corpus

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
    """Train on simulated mixtures from -15 to 45 dB, some with no talker at all."""
    torch.manual_seed(schedule.seed)
    mixer = Mixer(bank, scenery, (0.85, 0.15, 0), variety=16 * schedule.batch)
    network = PresenceNetwork()

    def loss(_: float) -> Tensor:
        bands, speaking, share, noise = _example(mixer, schedule.batch)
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


def _example(mixer: Mixer, count: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return a batch and its three targets. A training recording's own background counts as noise."""
    snr_db = torch.where(uniform(count) < 0.65, uniform(count, -15, 15), uniform(count, 15, 60))
    parts = mixer.mix(mixer.speech(count, CROP_SAMPLES)[0], snr_db, room=0.25, microphone=0.6, line=0.2)
    voice, added = mixer.power(parts) @ mixer.filters
    own = 2.5 * voice.kthvalue(voice.shape[1] // 12, 1, keepdim=True).values
    level = functional.relu(voice - own).sum(2)
    speaking = (level > 1e-3 * level.amax(1, keepdim=True)) & (level > 2 * own.sum(2))
    speaking = functional.avg_pool1d(speaking.float()[:, None], 11, 1, 5)[:, 0] > 0.3
    time = torch.linspace(0, 1, voice.shape[1], device=DEVICE)
    present = (uniform(count) > 0.15) & ((time - uniform(count)).abs() > uniform(count, -1.5, 0.5))
    parts[0] *= present.repeat_interleave(CROP_SAMPLES // len(time), 1)
    mixed = mixer.power(parts.sum(0)) @ mixer.filters
    speech = functional.relu(voice - own) * (speaking & present)[:, :, None]
    noise = added + torch.minimum(own, voice) * present[:, :, None]
    scale = mixed.mean((1, 2), keepdim=True) + 1e-20
    shift = uniform(count, -3, 2)  # a long block's mean may lie far from that of any six seconds in it
    return (
        log_bands(mixed) + shift[:, None],
        (speaking & present).float(),
        speech / (speech + noise + FLOOR * scale),
        torch.log((noise / scale).mean(2) + FLOOR) + shift,
    )


def main(kit: Path, out: Path) -> None:
    """Train the shipped network on the data kit, without its speechocean762 speakers."""
    progress.show()
    scenery = Scenery.of_kit(kit)
    with tempfile.TemporaryDirectory() as folder:
        bank = build_bank(corpus(kit), scenery, Path(folder))
        save_model(train_presence(bank, scenery, SHIPPED), out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
