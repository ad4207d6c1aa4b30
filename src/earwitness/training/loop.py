"""The training loop and the ONNX export that every network shares."""

import io
import math
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from earwitness.base.errors import EarwitnessError
from earwitness.base.progress import log, track
from earwitness.base.types import Array
from earwitness.models.file import Model, load_model, prefixed, save_model

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
CHECKPOINT_EVERY_S = 60
WARM_UP = 0.04  # share of the run


@dataclass(frozen=True)
class Schedule:
    """How long to train: `steps`, or `minutes` if that comes first. A run resumes from `checkpoint` if it exists."""

    steps: int
    minutes: float = math.inf
    batch: int = 64
    learning_rate: float = 2e-3
    weight_decay: float = 0.05
    seed: int = 0
    checkpoint: Path | None = None
    level: float = 0  # share of the run before the learning rate begins to fall
    muon: bool = False  # for the convolutions, whose weights must then be laid out with channels last


def fit(network: torch.nn.Module, loss: Callable[[float], torch.Tensor], schedule: Schedule) -> int:
    """Minimise `loss(share of the run done)` under a cosine schedule. Return the steps taken.

    The network is on `DEVICE` while it trains, and on the CPU in evaluation mode afterwards.
    """
    torch.manual_seed(schedule.seed)
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    network.to(DEVICE).train()
    optimisers = _optimisers(network, schedule)
    step, spent_s = _resume(network, optimisers, schedule)
    started, saved = time.monotonic() - spent_s, time.monotonic()
    running, count = torch.zeros((), device=DEVICE), 0
    for _ in track(range(step, schedule.steps), "Training"):
        done = max(step / schedule.steps, (time.monotonic() - started) / 60 / schedule.minutes)
        if done >= 1:
            break
        value = loss(done)
        network.zero_grad()
        value.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        fallen = max(done - schedule.level, 0) / (1 - schedule.level)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = schedule.learning_rate * min(0.02 + done / WARM_UP, (1 + math.cos(math.pi * fallen)) / 2)
            optimiser.step()
        step, count, running = step + 1, count + 1, running + value.detach()
        if time.monotonic() - saved > CHECKPOINT_EVERY_S:
            log.info("step %d, %.0f%% done, loss %.4f", step, 100 * done, running.item() / count)
            saved, running, count = time.monotonic(), running * 0, 0
            _save(network, optimisers, schedule, step, saved - started)
    network.cpu().eval()
    return step


def mixed_precision() -> torch.autocast:
    """Run a network's layers in bfloat16."""
    return torch.autocast(DEVICE.type, torch.bfloat16)


def export(
    network: torch.nn.Module,
    inputs: Mapping[str, torch.Tensor],
    free_axes: Mapping[str, list[int]],
    *,
    half: bool = False,
) -> Array:
    """Return a network's ONNX graph as bytes. `free_axes` names the inputs' and then the outputs' varying axes.

    With `half`, weights are stored as float16, in half the bytes; the network still computes in float32.
    """
    import onnx

    stored = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            stored,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=[name for name in free_axes if name not in inputs],
            dynamic_axes=dict(free_axes),
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(stored.getvalue())
    for weight in model.graph.initializer:
        if half and weight.data_type == onnx.TensorProto.FLOAT and len(weight.dims) > 1:
            name = weight.name
            weight.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weight).astype("f2"), f"{name}.16"))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
    return np.frombuffer(model.SerializeToString(), np.uint8)


def _optimisers(network: torch.nn.Module, plan: Schedule) -> list[torch.optim.Optimizer]:
    """Return AdamW, and Muon (Jordan et al., 2024) where the plan asks for it."""
    filters = [p for p in network.parameters() if plan.muon and p.ndim == 4]
    rest = [p for p in network.parameters() if not (plan.muon and p.ndim == 4)]
    groups: list[dict[str, object]] = [
        {"params": [p for p in rest if p.ndim > 1]},
        {"params": [p for p in rest if p.ndim <= 1], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=plan.weight_decay, fused=True)
    if not filters:
        return [adam]
    matrices = [each.detach().permute(0, 2, 3, 1).view(len(each), -1) for each in filters]  # Muon takes no others

    def share_gradients(*_: object) -> None:
        for each, matrix in zip(filters, matrices, strict=True):
            matrix.grad = None if each.grad is None else each.grad.permute(0, 2, 3, 1).flatten(1)

    muon = torch.optim.Muon(matrices, weight_decay=plan.weight_decay, adjust_lr_fn="match_rms_adamw")
    muon.register_step_pre_hook(share_gradients)
    return [adam, muon]


def _save(
    network: torch.nn.Module, optimisers: list[torch.optim.Optimizer], plan: Schedule, step: int, spent: float
) -> None:
    if plan.checkpoint is not None:
        arrays = prefixed("network", {name: t.cpu().numpy() for name, t in network.state_dict().items()})
        for number, optimiser in enumerate(optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                arrays |= prefixed(f"optimiser{number}.{index}", {name: t.cpu().numpy() for name, t in state.items()})
        save_model(Model("checkpoint", {"step": step, "spent_s": spent}, arrays), plan.checkpoint)


def _resume(network: torch.nn.Module, optimisers: list[torch.optim.Optimizer], plan: Schedule) -> tuple[int, float]:
    if plan.checkpoint is None or not plan.checkpoint.exists():
        return 0, 0.0
    stored = load_model(plan.checkpoint, "checkpoint")

    def tensors(prefix: str) -> dict[str, torch.Tensor]:
        return {name: torch.tensor(array) for name, array in stored.part(prefix).items()}

    try:
        network.load_state_dict(tensors("network"))
    except RuntimeError as error:
        raise EarwitnessError(f"{plan.checkpoint}: belongs to another network or corpus") from error
    for number, optimiser in enumerate(optimisers):
        state = optimiser.state_dict()
        indices = [index for group in state["param_groups"] for index in group["params"]]
        kept = {index: own for index in indices if (own := tensors(f"optimiser{number}.{index}"))}
        optimiser.load_state_dict(state | {"state": kept})
    torch.manual_seed(plan.seed + stored.metadata["step"])
    return stored.metadata["step"], stored.metadata["spent_s"]
