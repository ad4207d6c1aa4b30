"""Training the networks that `device.likeness.log_odds` runs."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from earwitness.base.types import Array
from earwitness.device.likeness import Pairs
from earwitness.training.loop import DEVICE, Schedule, fit

MEMBERS, DIRECTIONS, HIDDEN = 4, 24, 24
SCHEDULE = Schedule(steps=2_500, batch=256, learning_rate=1e-2, weight_decay=0.2)
JITTER = 0.25  # of a trait's usual difference within one device: no trait is trusted more finely than this


class PairNetwork(nn.Module):
    """Several members side by side. From differences in units of their usual size, to (members, pairs, outputs)."""

    def __init__(self, traits: int, context: int, outputs: int) -> None:
        super().__init__()
        shapes = {"directions": (traits, DIRECTIONS), "single": (traits, HIDDEN), "joint": (DIRECTIONS, HIDDEN)}
        shapes |= {
            "context": (context, HIDDEN),
            "offsets": (1, HIDDEN),
            "last": (HIDDEN, outputs),
            "offset": (1, outputs),
        }
        self.arrays = nn.ParameterDict(
            {name: torch.randn(MEMBERS, *shape) * 0.3 / shape[0] ** 0.5 for name, shape in shapes.items()}
        )

    def forward(self, scaled: Tensor, context: Tensor) -> Tensor:
        own = self.arrays
        sizes = scaled.square().log1p() @ own["single"] + (scaled @ own["directions"]).square().log1p() @ own["joint"]
        odds: Tensor = torch.tanh(sizes + context @ own["context"] + own["offsets"]) @ own["last"] + own["offset"]
        return odds


def train_pairs(pairs: Pairs, classes: Array, schedule: Schedule = SCHEDULE) -> dict[str, Array]:
    """Return a network whose outputs are the log likelihood ratios of class 0, one device, to each other class."""
    usual = np.square(pairs.difference[classes == 0])
    scale = np.sqrt(usual.sum(0) / (usual > 0).sum(0).clip(1) + 0.01, dtype=np.float32)
    scaled, context, truth = (
        torch.tensor(a, device=DEVICE) for a in (pairs.difference / scale, pairs.context, classes)
    )
    priors = torch.bincount(truth).float().log()
    torch.manual_seed(schedule.seed)
    network = PairNetwork(len(scale), context.shape[1], len(priors) - 1)

    def loss(_: float) -> Tensor:
        rows = torch.randint(len(truth), (MEMBERS, schedule.batch), device=DEVICE)
        jittered = scaled[rows] + JITTER * torch.randn_like(scaled[rows]) * (scaled[rows] != 0)
        logits = priors - functional.pad(network(jittered, context[rows]), (1, 0))
        return functional.cross_entropy(logits.flatten(0, 1), truth[rows].flatten())

    fit(network, loss, schedule)
    return {name: array.detach().numpy() for name, array in network.arrays.items()} | {"scale": scale}
