"""DnCNN (Zhang et al. 2017) on log-power spectrograms: 17 layers of 64 that predict what noise has added.

As in Cuccovillo et al., it learns from clean speech and the same speech in white noise at 20 to 35 dB.
"""

import torch
from torch import Tensor, nn

from earwitness.enhance.spectrogram import BINS, RANGE_DB, SEGMENT_SAMPLES
from earwitness.models.file import Model
from earwitness.training import augmentation
from earwitness.training.augmentation import uniform
from earwitness.training.loop import Schedule, export, fit, mixed_precision
from earwitness.training.quantise import quantised
from earwitness.training.recipe import Material, run_recipe

LAYERS = 17
WIDTH = 64
PATCH_FRAMES = 64
RANGE_PATCHES = 24  # that set the ranges of the integers
CENTRE_DB, SCALE_DB = -20.0, 15.0  # bring a spectrogram to about zero mean and unit variance
SCHEDULE = Schedule(steps=3_076, batch=16, learning_rate=2e-3, weight_decay=0.01)


class DnCnn(nn.Module):
    """From noisy spectrograms, (batch, frames, bins), to clean ones."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = [nn.Conv2d(1, WIDTH, 3, padding=1), nn.ReLU()]
        for _ in range(LAYERS - 2):
            layers += [nn.Conv2d(WIDTH, WIDTH, 3, padding=1, bias=False), nn.BatchNorm2d(WIDTH), nn.ReLU()]
        self.noise = nn.Sequential(*layers, nn.Conv2d(WIDTH, 1, 3, padding=1))

    def forward(self, noisy: Tensor) -> Tensor:
        noise: Tensor = self.noise((noisy[:, None] - CENTRE_DB) / SCALE_DB)
        return noisy - SCALE_DB * noise[:, 0].float()


def spectrograms(signals: Tensor) -> Tensor:
    """The twin of `enhance.spectrogram.spectrogram`, for batches."""
    power = augmentation.power(signals)[..., :BINS]
    return 10 * torch.log10(power / power.mean((1, 2), keepdim=True).clamp(min=1e-30) + 10 ** (RANGE_DB[0] / 10))


def train_dncnn(material: Material, schedule: Schedule = SCHEDULE) -> Model:
    """Train on the speech as it is, or through the microphones where there are any."""
    speech = augmentation.Clips(material.speech)
    microphones = augmentation.Microphones(material.microphones) if material.microphones else None
    torch.manual_seed(schedule.seed)
    network = DnCnn().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def patches(count: int) -> tuple[Tensor, Tensor]:
        clean = augmentation.unit(speech.excerpts(speech.choose(count), SEGMENT_SAMPLES))
        if microphones:
            clean = augmentation.coloured(clean, microphones.pairs(count)[0])
        snr_db = torch.where(augmentation.chance(count, 0.2), torch.inf, uniform(count, 18, 37))
        first = augmentation.one_of(range(0, 256, PATCH_FRAMES))
        noisy = augmentation.with_noise(clean, torch.randn_like(clean), snr_db)
        return spectrograms(noisy).narrow(1, first, PATCH_FRAMES), spectrograms(clean).narrow(1, first, PATCH_FRAMES)

    def loss(_: float) -> Tensor:
        noisy, clean = patches(schedule.batch)
        with mixed_precision():
            estimate: Tensor = network(noisy)
        return ((estimate - clean) / SCALE_DB).square().mean()  # equation 15b

    steps = fit(network, loss, schedule)
    graph = export(network, {"noisy": torch.zeros(1, PATCH_FRAMES, BINS)}, {"noisy": [0, 1], "clean": [0, 1]})
    graph = quantised(graph, (patches(1)[0].cpu().numpy() for _ in range(RANGE_PATCHES)))
    return Model("dncnn", {"steps": steps, "batch": schedule.batch}, {"network": graph})


if __name__ == "__main__":
    run_recipe(train_dncnn, SCHEDULE)
