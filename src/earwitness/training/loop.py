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


def fit(network: torch.nn.Module, loss: Callable[[float], torch.Tensor], schedule: Schedule) -> int:
    """Minimise `loss(share of the run done)` with AdamW under a cosine schedule. Return the steps taken.

    The network is on `DEVICE` while it trains, and on the CPU in evaluation mode afterwards.
    """
    torch.manual_seed(schedule.seed)
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    network.to(DEVICE).train()
    groups: list[dict[str, object]] = [
        {"params": [p for p in network.parameters() if p.ndim > 1]},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True)
    step, spent_s = _resume(network, optimiser, schedule)
    started, saved = time.monotonic() - spent_s, time.monotonic()
    running, count = torch.zeros((), device=DEVICE), 0
    for _ in track(range(step, schedule.steps), "Training"):
        done = max(step / schedule.steps, (time.monotonic() - started) / 60 / schedule.minutes)
        if done >= 1:
            break
        for group in optimiser.param_groups:
            group["lr"] = schedule.learning_rate * min(0.02 + done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)
        value = loss(done)
        optimiser.zero_grad()
        value.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        optimiser.step()
        step, count, running = step + 1, count + 1, running + value.detach()
        if time.monotonic() - saved > CHECKPOINT_EVERY_S:
            log.info("step %d, %.0f%% done, loss %.4f", step, 100 * done, running.item() / count)
            saved, running, count = time.monotonic(), running * 0, 0
            _save(network, optimiser, schedule, step, saved - started)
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


def _save(network: torch.nn.Module, optimiser: torch.optim.Optimizer, plan: Schedule, step: int, spent: float) -> None:
    if plan.checkpoint is not None:
        arrays = prefixed("network", {name: t.cpu().numpy() for name, t in network.state_dict().items()})
        for index, state in optimiser.state_dict()["state"].items():
            arrays |= prefixed(f"optimiser.{index}", {name: t.cpu().numpy() for name, t in state.items()})
        save_model(Model("checkpoint", {"step": step, "spent_s": spent}, arrays), plan.checkpoint)


def _resume(network: torch.nn.Module, optimiser: torch.optim.Optimizer, plan: Schedule) -> tuple[int, float]:
    if plan.checkpoint is None or not plan.checkpoint.exists():
        return 0, 0.0
    stored = load_model(plan.checkpoint, "checkpoint")

    def tensors(prefix: str) -> dict[str, torch.Tensor]:
        return {name: torch.tensor(array) for name, array in stored.part(prefix).items()}

    try:
        network.load_state_dict(tensors("network"))
    except RuntimeError as error:
        raise EarwitnessError(f"{plan.checkpoint}: belongs to another network or corpus") from error
    state = optimiser.state_dict()
    indices = [index for group in state["param_groups"] for index in group["params"]]
    optimiser.load_state_dict(state | {"state": {index: tensors(f"optimiser.{index}") for index in indices}})
    torch.manual_seed(plan.seed + stored.metadata["step"])
    return stored.metadata["step"], stored.metadata["spent_s"]
