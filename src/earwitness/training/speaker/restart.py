"""Starting a network from an engine's stored weights, whose batch norms were folded in and rounded to integers."""

from collections.abc import Iterator, Mapping
from functools import partial

import onnx
import torch
from torch import Tensor, nn

from earwitness.base.types import Array
from earwitness.training.speaker.network import SpeakerNetwork

WEIGHT_RMS = 0.08  # of a filter before a batch norm: what training ends at, and what the learning rate is set for


def restart(network: SpeakerNetwork, stored: Mapping[str, Array], bands: Tensor) -> None:
    """Make `network` compute what the `stored` extractor does, with batch norms that suit the batch of `bands`."""
    modules, hooks = dict(network.frames.named_modules()), []
    with torch.no_grad():
        for name, weight, bias in _convolutions(stored["graph"]):
            convolution = modules[name]
            assert isinstance(convolution, nn.Conv2d)
            if convolution.bias is not None:
                convolution.load_state_dict({"weight": weight, "bias": bias})
                continue
            scale = weight.square().mean((1, 2, 3)).sqrt() / WEIGHT_RMS + 1e-9
            convolution.weight.copy_(weight / scale[:, None, None, None])
            hooks.append(modules[name[:-1] + "1"].register_forward_pre_hook(partial(_unfold, scale, bias)))
        pooled = network.pool(*network.frames.train()(bands))
        projection = torch.tensor(stored["projection"]).float().T * (pooled.var(0) + network.before.eps).sqrt()
        network.project.weight.copy_(WEIGHT_RMS * projection / projection.square().mean(1, keepdim=True).sqrt())
    for hook in hooks:
        hook.remove()


def _unfold(scale: Tensor, bias: Tensor, norm: nn.Module, inputs: tuple[Tensor]) -> None:
    """Set a batch norm so that on this batch it gives `scale` times its input, plus `bias`."""
    assert isinstance(norm, nn.BatchNorm2d)
    variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
    own = {"weight": scale * (variance + norm.eps).sqrt(), "bias": scale * mean + bias}
    norm.load_state_dict(own | {"running_mean": mean, "running_var": variance}, strict=False)


def _convolutions(graph: Array) -> Iterator[tuple[str, Tensor, Tensor]]:
    """Yield each convolution's module name, weight and bias, in floating point."""
    model = onnx.load_from_string(graph.tobytes()).graph
    values = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)).float() for each in model.initializer}
    for node in model.node:
        steps = node.name.split("/")[1:-1]  # such as stem, stem.4, first, first.0
        name = ".".join(a for a, b in zip(steps, [*steps[1:], ""], strict=False) if not b.startswith(f"{a}."))
        if node.op_type == "Conv":
            yield name, values[node.input[1]], values[node.input[2]]
        elif node.op_type == "QLinearConv":
            input_step, weight, step, bias = (values[node.input[place]] for place in (1, 3, 4, 8))
            yield name, weight * step[:, None, None, None], bias * step * input_step
