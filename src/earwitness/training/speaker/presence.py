"""The speech presence network and its training.

From 80 log mel bands it tells, for every 10 ms, whether one near talker is speaking, what share of each band is that
talker's, and how loud everything else is.
"""

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from earwitness.features.presence import STEP
from earwitness.features.spectrum import BANDS
from earwitness.models.file import Model
from earwitness.simulate.scenery import Scenery
from earwitness.training.batches import batches
from earwitness.training.loop import Schedule, export, fit, mixed_precision
from earwitness.training.speaker.bank import Bank
from earwitness.training.speaker.mixtures import Mixtures

SHIPPED = Schedule(steps=900, batch=64, learning_rate=1e-3, weight_decay=0.01, level=0.4, muon=True)


class PresenceNetwork(nn.Module):
    """Maps log bands, (batch, frames, 80), to logits of speech, logits of each band's share, and log noise power."""

    def __init__(self, width: int = 96, dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 1)) -> None:
        super().__init__()
        self.enter = nn.Linear(STEP * BANDS, width)
        self.blocks = nn.ModuleList(
            nn.Conv2d(width, width, (1, 3), padding=(0, dilation), dilation=(1, dilation)) for dilation in dilations
        )
        self.leave = nn.Linear(width, STEP * (BANDS + 2))
        self.direct = nn.Parameter(torch.full((BANDS,), 0.5))  # a band's own level, which the steps blur

    def forward(self, bands: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        steps = self.enter((bands + 4).reshape(len(bands), -1, STEP * BANDS) / 3).transpose(1, 2)[:, :, None]
        for block in self.blocks:
            steps = steps + functional.relu(block(steps))
        outputs = self.leave(steps[:, :, 0].transpose(1, 2)).float().reshape(len(bands), -1, BANDS + 2)
        return outputs[..., 0], outputs[..., 2:] + self.direct * (bands + 4), outputs[..., 1]


def train_presence(bank: Bank, scenery: Scenery, start: Model, schedule: Schedule = SHIPPED) -> Model:
    """Go on from an earlier network's weights."""
    torch.manual_seed(schedule.seed)
    network, drawn = _stored(start), batches(Mixtures(bank, scenery, schedule.batch))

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


def _stored(model: Model) -> PresenceNetwork:
    """Read the weights of an exported graph, whose matrices are named only by their order."""
    graph, network = onnx.load_from_string(model.arrays["graph"].tobytes()).graph, PresenceNetwork()
    values = {
        each.name.removesuffix(".16"): torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer
    }
    enter, *blocks, leave = (
        [values[name] for name in node.input[1:]] for node in graph.node if node.op_type in ("MatMul", "Conv")
    )
    weights = values | {"enter.weight": enter[0].T, "leave.weight": leave[0].T}
    for place, (weight, bias) in enumerate(blocks):
        weights |= {f"blocks.{place}.weight": weight, f"blocks.{place}.bias": bias}
    network.load_state_dict({name: weights[name] for name in network.state_dict()})
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network
