"""The waveform autoencoder of Défossez et al. (2020), narrow and without resampling, and its loss.

Four convolutions down, a two-layer LSTM, four convolutions up, and a skip connection at each level.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from earwitness.enhance.autoencoder import STRIDE
from earwitness.models.file import Model
from earwitness.training import augmentation
from earwitness.training.augmentation import uniform
from earwitness.training.loop import Schedule, export, fit
from earwitness.training.recipe import Material, run_recipe

WIDTHS = (1, 32, 64, 128, 256)
CROP_SAMPLES = 128 * STRIDE
RESOLUTIONS = ((256, 64), (512, 128), (1024, 256))  # frame and hop of each spectral loss
SCHEDULE = Schedule(steps=5_635, batch=64, learning_rate=2e-3, weight_decay=0.01)


class Autoencoder(nn.Module):
    """From noisy signals of unit power, (batch, a multiple of 256 samples), to the speech in them."""

    def __init__(self) -> None:
        super().__init__()
        levels = list(pairwise(WIDTHS))
        self.encoder = nn.ModuleList(
            nn.Sequential(nn.Conv1d(outer, inner, 8, 4, 2), nn.ReLU(), nn.Conv1d(inner, 2 * inner, 1), nn.GLU(1))
            for outer, inner in levels
        )
        self.memory = nn.LSTM(WIDTHS[-1], WIDTHS[-1] // 2, 2, batch_first=True, bidirectional=True)
        self.decoder = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(inner, 2 * inner, 1),
                nn.GLU(1),
                nn.ConvTranspose1d(inner, outer, 8, 4, 2),
                nn.ReLU() if outer > 1 else nn.Identity(),
            )
            for outer, inner in reversed(levels)
        )
        for module in self.modules():
            if isinstance(module, nn.Conv1d | nn.ConvTranspose1d):  # draw each layer's scale toward 0.1
                with torch.no_grad():
                    module.weight /= (module.weight.std() / 0.1).sqrt()

    def forward(self, noisy: Tensor) -> Tensor:
        hidden, skips = noisy[:, None], []
        for down in self.encoder:
            hidden = down(hidden)
            skips.append(hidden)
        hidden = self.memory(hidden.transpose(1, 2))[0].transpose(1, 2)
        for up in self.decoder:
            hidden = up(hidden + skips.pop())
        speech: Tensor = hidden[:, 0]
        return speech


def waveform_loss(estimate: Tensor, clean: Tensor) -> Tensor:
    """Return equations 17 to 20 of Cuccovillo et al., but with five times the L1 term and the mean of the others."""
    total: Tensor = 5 * (estimate - clean).abs().mean()
    for size, hop in RESOLUTIONS:
        found, true = ((augmentation.power(signal, size, hop) + 1e-5 * size).sqrt() for signal in (estimate, clean))
        total = total + ((found - true).norm() / true.norm() + (found / true).log().abs().mean()) / len(RESOLUTIONS)
    return total


def train_autoencoder(material: Material, schedule: Schedule = SCHEDULE) -> Model:
    """Train on speech in noise at -5 to 40 dB, mostly at the noisy end."""
    speech, noise = augmentation.Clips(material.speech), augmentation.Clips(material.noise) if material.noise else None
    microphones = augmentation.Microphones(material.microphones)
    torch.manual_seed(schedule.seed)
    network, count = Autoencoder(), schedule.batch

    def loss(_: float) -> Tensor:
        excerpts = speech.excerpts(speech.choose(count), CROP_SAMPLES * augmentation.one_of(augmentation.SPEEDS) // 32)
        clean = augmentation.coloured(
            excerpts, microphones.pairs(count)[0] * augmentation.chance(count, 0.4), CROP_SAMPLES
        )
        snr_db = 45 * uniform(count) ** 2 - 5
        noisy = augmentation.with_noise(clean, augmentation.noises(noise, speech, count, CROP_SAMPLES), snr_db)
        gain = 10 ** (uniform(count, -10, 5) / 20) / noisy.std(1, keepdim=True).clamp(min=1e-3)  # as within a long file
        return waveform_loss(network(noisy * gain) / gain, clean)

    steps = fit(network, loss, schedule)
    graph = export(network, {"noisy": torch.randn(1, 8 * STRIDE)}, {"noisy": [1], "speech": [1]}, half=True)
    return Model("autoencoder", {"steps": steps, "batch": schedule.batch}, {"network": graph})


if __name__ == "__main__":
    run_recipe(train_autoencoder, SCHEDULE)
