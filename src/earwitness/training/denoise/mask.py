"""The recipe of the mask network: `python -m earwitness.training.denoise.mask BANK KIT --out mask.model`."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from threadpoolctl import threadpool_limits
from torch import Tensor

from earwitness.base import progress
from earwitness.base.files import check_output
from earwitness.enhance.mask import BANDS, CONTEXT, FEATURES, features
from earwitness.models.file import Model, save_model
from earwitness.simulate.scenery import Scenery
from earwitness.training.denoise.mask_loss import mask_loss
from earwitness.training.denoise.mask_network import MaskNetwork
from earwitness.training.denoise.mixtures import Mixtures
from earwitness.training.loop import DEVICE, Schedule, export, fit, mixed_precision
from earwitness.training.speaker.bank import Bank

PARTS = 2  # of a batch, each on a thread: the layers are too small to share out well
SCHEDULE = Schedule(steps=4_500, batch=8, learning_rate=5e-3, weight_decay=0.05, level=0.2, muon=True)


def train_mask(bank: Bank, scenery: Scenery, schedule: Schedule = SCHEDULE) -> Model:
    """Train on a bank's speech in a scenery's noise, at -4 to 40 dB."""
    mixtures = Mixtures(bank, scenery, np.random.default_rng(schedule.seed))
    torch.manual_seed(schedule.seed)
    network = MaskNetwork()

    weights = list(network.parameters())

    def part(seed: int) -> tuple[Tensor, ...]:
        rng = np.random.default_rng(seed)
        pairs = [mixtures.draw(rng) for _ in range(schedule.batch // PARTS)]
        rows = [(features(noisy), noisy, clean) for noisy, clean in pairs]
        seen, noisy, clean = (torch.from_numpy(np.stack(each)).to(DEVICE) for each in zip(*rows, strict=True))
        with mixed_precision():
            gains = network(seen)
        value = mask_loss(noisy * gains, clean) / PARTS
        return value.detach(), *torch.autograd.grad(value, weights)

    def loss(_: float) -> Tensor:
        """Return a sum whose value and gradients are those of the parts together."""
        parts = pool.map(part, torch.randint(1 << 62, (PARTS,)).tolist())
        value, *gradients = (torch.stack(each).sum(0) for each in zip(*parts, strict=True))
        linear = torch.stack([(a * b).sum() for a, b in zip(weights, gradients, strict=True)]).sum()
        return value + linear - linear.detach()

    with threadpool_limits(1), ThreadPoolExecutor(PARTS, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        steps = fit(network, loss, schedule)
    return Model("mask", {"steps": steps, "batch": schedule.batch}, {"network": exported(network)})


def exported(network: MaskNetwork) -> np.ndarray:
    """Return the network's graph, for any number of frames."""
    example = {"features": torch.zeros(1, FEATURES, CONTEXT, BANDS)}
    return export(network, example, {"features": [2], "gains": [1]}, half=True)


def _command(
    bank: Annotated[Path, typer.Argument(help="The folder of the speaker recipe's bank of speech.")],
    kit: Annotated[Path, typer.Argument(help="The data kit.")],
    out: Annotated[Path, typer.Option(help="Model file to write.")],
    steps: int = SCHEDULE.steps,
    checkpoint: Path | None = None,
) -> None:
    check_output(out, inputs=[])
    progress.show()
    plan = replace(SCHEDULE, steps=steps, checkpoint=checkpoint)
    save_model(train_mask(Bank.open(bank), Scenery.of_kit(kit), plan), out)


if __name__ == "__main__":
    typer.run(_command)
