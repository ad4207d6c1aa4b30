"""Training of the `compact` speaker network."""

import sys
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from earwitness.base.progress import log
from earwitness.base.types import Array
from earwitness.features.spectrum import BANDS
from earwitness.simulate.scenery import Scenery
from earwitness.training.batches import batches
from earwitness.training.loop import DEVICE, Schedule, export, fit, mixed_precision
from earwitness.training.quantise import quantised
from earwitness.training.speaker.bank import Bank
from earwitness.training.speaker.crops import Crops
from earwitness.training.speaker.network import Shape, SpeakerNetwork
from earwitness.training.speaker.restart import restart

CROP_FRAMES = (200, 120, 200, 280)  # in turn
MARGIN = 0.22
FINISH_FROM, FINISH_FRAMES, FINISH_MARGIN = 0.85, 400, 0.35  # the run ends on long crops, with a large margin
RANGE_CROPS = 96  # that set the ranges of the integers


def train_network(
    bank: Bank,
    scenery: Scenery,
    schedule: Schedule,
    *,
    emphasis: Array | float = 1,
    start: Mapping[str, Array] | None = None,
) -> dict[str, Array]:
    """Train a network on augmented crops of a bank, and return it as `exported` does.

    `emphasis` multiplies how often each speaker is drawn. `start` is what `exported` gave for an earlier network.
    """
    torch.manual_seed(schedule.seed)
    crops = Crops(bank, scenery, emphasis * np.sqrt(bank.lengths), schedule.batch)
    network: SpeakerNetwork = SpeakerNetwork(Shape(), crops.classes).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    drawn = batches(crops)
    if start is not None:
        restart(network, start, torch.cat([next(drawn)[0].cpu() for _ in range(3)]))

    @torch.compile(disable=DEVICE.type != "cuda" or sys.platform != "linux")
    def embed(bands: Tensor) -> Tensor:
        with mixed_precision():
            values, weights = network.frames(bands)
        return network.embed(values, weights)

    def loss(done: float) -> Tensor:
        finishing = done >= FINISH_FROM
        crops.frames.fill_(FINISH_FRAMES if finishing else CROP_FRAMES[torch.randint(len(CROP_FRAMES), ())])
        bands, labels = next(drawn)
        return network.margin_loss(embed(bands), labels, FINISH_MARGIN if finishing else MARGIN * min(1, done / 0.2))

    log.info("%d steps taken", fit(network, loss, schedule))
    return exported(network, next(drawn)[0][:RANGE_CROPS].cpu().numpy())


def exported(network: SpeakerNetwork, crops: Array) -> dict[str, Array]:
    """Return what `CompactExtractor` needs: the graph, quantised on `crops` of log bands, and the affine head."""
    with torch.no_grad():
        offset = network.head(torch.zeros(1, network.project.in_features))
        projection = network.head(torch.eye(network.project.in_features)) - offset
    axes = {"bands": [1], "values": [1], "weights": [1]}
    graph = quantised(export(network.frames, {"bands": torch.zeros(1, CROP_FRAMES[0], BANDS)}, axes), crops[:, None])
    return {"graph": graph, "projection": projection.numpy().astype(np.float16), "offset": offset[0].numpy()}
