"""The one model file format: a safetensors file of arrays, with JSON metadata and a checksum. No pickle.

A network is the bytes of its ONNX graph, stored as an array of uint8.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from earwitness.base.errors import ModelError
from earwitness.base.files import atomic, sha256
from earwitness.base.types import Array, PathLike

FORMAT_VERSION = 2  # since 1, speaker engines have another calibration; both are read
SHIPPED = Path(__file__).parent / "shipped"


@dataclass(frozen=True, eq=False)
class Model:
    """The content of a model file. `kind` says what it is for; `sha256` is that of the file it came from."""

    kind: str
    metadata: Mapping[str, Any]
    arrays: Mapping[str, Array]
    sha256: str = ""

    def part(self, prefix: str) -> dict[str, Array]:
        """Return the arrays named `prefix.name`, by name."""
        return {key.removeprefix(f"{prefix}."): a for key, a in self.arrays.items() if key.startswith(f"{prefix}.")}


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Name arrays so that `Model.part(prefix)` returns them."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def save_model(model: Model, path: PathLike) -> None:
    """Write a model atomically. The same model gives the same bytes."""
    arrays = {name: np.asarray(array, order="C") for name, array in model.arrays.items()}
    header = {"format_version": FORMAT_VERSION, "kind": model.kind, "metadata": json.loads(json.dumps(model.metadata))}
    text = json.dumps(header | {"checksum": _checksum(header, arrays)}, sort_keys=True)
    with atomic(path) as temporary:
        temporary.write_bytes(safetensors.numpy.save(arrays, {"earwitness": text}))


def load_model(path: PathLike, kind: str) -> Model:
    """Read a model, and refuse one that is damaged, of another kind, or from a later release."""
    if not Path(path).is_file():
        raise ModelError(f"{path}: there is no such model file")
    try:
        with safe_open(Path(path), "numpy") as file:
            header = json.loads((file.metadata() or {})["earwitness"])
            if header["format_version"] > FORMAT_VERSION:
                raise ModelError(
                    f"{path}: has format version {header['format_version']}; upgrade earwitness to open it"
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - not a dict
        intact = header.pop("checksum") == _checksum(header, arrays)
    except (SafetensorError, OSError, KeyError, ValueError, TypeError) as error:
        raise ModelError(f"{path}: is not an earwitness model, or is cut off or damaged") from error
    if not intact:
        raise ModelError(f"{path}: is damaged: its checksum does not agree with its content")
    if header["kind"] != kind:
        raise ModelError(f"{path}: is a {header['kind']} model, and a {kind} model is needed")
    return Model(kind, header["metadata"], arrays, sha256(path))


@cache
def shipped_model(name: str, kind: str) -> Model:
    """Read one of the models inside the package, once."""
    return load_model(SHIPPED / f"{name}.model", kind)


def _checksum(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
        digest.update(array.reshape(-1).data)
    return digest.hexdigest()
