"""A network's convolutions in 8-bit integers, which run up to three times as fast."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from earwitness.base.types import Array


class _Inputs(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, name: str, batches: Iterable[Array]) -> None:
        self._feeds = ({name: batch} for batch in batches)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._feeds, None)


def quantised(graph: Array, batches: Iterable[Array]) -> Array:
    """Return an ONNX graph of one input in integers, with the ranges that its values take on `batches`.

    Weights keep 7 bits, since processors without VNNI overflow with 8.
    """
    model = onnx.load_from_string(graph.tobytes())
    logging.root.addHandler(quiet := logging.NullHandler())  # else its advice on pre-processing reaches the user
    try:
        with tempfile.TemporaryDirectory() as scratch:
            quantization.quantize_static(
                model,
                out := Path(scratch, "graph.onnx"),
                _Inputs(model.graph.input[0].name, batches),
                quantization.QuantFormat.QOperator,
                op_types_to_quantize=["Conv", "Add", "Relu"],
                nodes_to_quantize=_chosen(model.graph),
                per_channel=True,
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
            )
            return np.fromfile(out, np.uint8)
    finally:
        logging.root.removeHandler(quiet)


def _chosen(graph: onnx.GraphProto) -> list[str]:
    """Name the convolutions and the sums and rectifiers between them. One from or to a single channel gains nothing."""
    shapes = {weight.name: weight.dims for weight in graph.initializer}
    names: list[str] = []
    outputs: set[str] = set()
    for node in graph.node:
        between = node.op_type in ("Add", "Relu") and outputs.issuperset(node.input)
        if between or (node.op_type == "Conv" and min(shapes[node.input[1]][:2]) > 1):
            names.append(node.name)
            outputs.update(node.output)
    return names
