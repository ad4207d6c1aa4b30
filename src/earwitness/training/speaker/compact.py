"""Training of the `compact` speaker network."""

import sys

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from earwitness.audio.recording import RATE
from earwitness.base.progress import log
from earwitness.base.types import Array
from earwitness.features.cepstra import cosine_basis
from earwitness.features.spectrum import BANDS
from earwitness.simulate.chain import Scenery
from earwitness.training.loop import DEVICE, Schedule, export, fit, mixed_precision
from earwitness.training.mixer import Mixer, log_bands, uniform
from earwitness.training.quantise import quantised
from earwitness.training.speaker.bank import PLAIN, Bank
from earwitness.training.speaker.network import Shape, SpeakerNetwork

CROP_FRAMES = 200
CROP_SAMPLES = int(2.4 * RATE)  # room to speed a crop up by a fifth
RANGE_CROPS = 96  # that set the ranges of the integers
MARGIN = 0.25
PITCH_DEVIATION = 0.08


def train_network(bank: Bank, scenery: Scenery, schedule: Schedule) -> dict[str, Array]:
    """Train a network on degraded crops of a bank, and return it as `exported` does."""
    torch.manual_seed(schedule.seed)
    mixer = Mixer(bank, scenery, (0.75, 0.1, 0.15), variety=min(2_048, schedule.steps * schedule.batch))
    network: SpeakerNetwork = SpeakerNetwork(Shape(), int(bank.labels.max()) + 1).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    envelope = torch.tensor(cosine_basis(257, 28), device=DEVICE)
    ripples = torch.tensor(cosine_basis(BANDS, 16)[:, 1:].T, device=DEVICE)

    @torch.compile(disable=DEVICE.type != "cuda" or sys.platform != "linux")
    def embed(bands: Tensor) -> Tensor:
        with mixed_precision():
            values, weights = network.frames(bands)
        return network.embed(values, weights)

    def degraded(count: int) -> tuple[Tensor, Tensor]:
        speech, chosen = mixer.speech(count, CROP_SAMPLES)
        noisy = uniform(len(speech)) < torch.where(mixer.kinds[chosen, None] == PLAIN, 0.7, 0.15)
        snr_db = torch.where(noisy, uniform(len(speech), -8, 22), uniform(len(speech), 25, 60))
        return mixer.power(mixer.mix(speech, snr_db, room=0.3, microphone=0.6, line=0.12).sum(0)), chosen

    def loss(done: float) -> Tensor:
        power, chosen = degraded(schedule.batch)
        bands = _other_pitch(_other_tempo(power), envelope) @ mixer.filters
        embeddings = embed(_masked(log_bands(_other_colour(bands, ripples))))
        return network.margin_loss(embeddings, mixer.labels[chosen], MARGIN * min(1, done / 0.3))

    log.info("%d steps taken", fit(network, loss, schedule))
    return exported(network, log_bands(degraded(RANGE_CROPS)[0] @ mixer.filters).cpu().numpy())


def exported(network: SpeakerNetwork, crops: Array) -> dict[str, Array]:
    """Return what `CompactExtractor` needs: the graph, quantised on `crops` of log bands, and the affine head."""
    with torch.no_grad():
        offset = network.head(torch.zeros(1, network.project.in_features))
        projection = network.head(torch.eye(network.project.in_features)) - offset
    axes = {"bands": [1], "values": [1], "weights": [1]}
    graph = quantised(export(network.frames, {"bands": torch.zeros(1, CROP_FRAMES, BANDS)}, axes), crops[:, None])
    return {"graph": graph, "projection": projection.numpy().astype(np.float16), "offset": offset[0].numpy()}


def _other_tempo(power: Tensor) -> Tensor:
    """Skip or repeat frames, so that the network cannot learn a short recording's timing by heart."""
    places = (torch.arange(CROP_FRAMES, device=DEVICE) * uniform(len(power), 0.85, 1.19)).long()
    return power[torch.arange(len(power), device=DEVICE)[:, None], places]


def _other_pitch(power: Tensor, envelope: Tensor) -> Tensor:
    """Move the harmonics under a fixed envelope: one session does not show how a speaker's pitch varies."""
    logs = torch.log(power + 1e-7 * power.mean((1, 2), keepdim=True) + 1e-20)
    smooth = logs @ envelope @ envelope.T
    bins = torch.arange(power.shape[2], device=DEVICE)
    sources = (bins * (1 + PITCH_DEVIATION * torch.randn(len(power), 1, device=DEVICE))).clamp(0, len(bins) - 1)
    moved = functional.relu(1 - (sources[:, None] - bins[:, None]).abs())
    return torch.where(uniform(len(power))[:, None] < 0.6, torch.exp(smooth + (logs - smooth) @ moved), power)


def _other_colour(bands: Tensor, ripples: Tensor) -> Tensor:
    """Tilt and ripple the spectrum by up to about 5 dB, so that a speaker's one channel cannot stand for the voice."""
    heights = (
        torch.randn(len(bands), len(ripples), device=DEVICE) / torch.arange(1, len(ripples) + 1, device=DEVICE) ** 0.5
    )
    return bands * torch.exp(uniform(len(bands), 0, 5) * heights @ ripples)[:, None]


def _masked(bands: Tensor) -> Tensor:
    """Hide a few neighbouring bands and frames, as SpecAugment does, and shift the level."""
    count = len(bands)

    def hidden(size: int, widest: int) -> Tensor:
        distance = (torch.arange(size, device=DEVICE) - uniform(count, 0, size)).abs()
        return distance < uniform(count, -widest / 4, widest / 2)

    mask = hidden(CROP_FRAMES, 16)[:, :, None] | hidden(BANDS, 10)[:, None]
    return torch.where(mask, bands.mean(1, keepdim=True), bands) + uniform(count, -1, 1)[:, None]
