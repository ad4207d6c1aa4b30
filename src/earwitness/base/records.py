"""Results as JSON."""

import dataclasses
import json
import math
import platform
from collections.abc import Mapping
from functools import cache
from pathlib import PurePath
from typing import Any

import numpy as np

LIBRARIES = ("earwitness", "numpy", "scipy", "scikit-learn", "onnxruntime", "av", "soxr")
PRIVATE = {"json": False}
"""Metadata for a dataclass field that stays out of JSON: a voiceprint, or the pixels of a picture."""


def plain(value: Any) -> Any:
    """Turn a result into dicts, lists, text and numbers. A number that is not finite becomes None."""
    if dataclasses.is_dataclass(value):
        public = [field.name for field in dataclasses.fields(value) if field.metadata.get("json", True)]
        return {name: plain(getattr(value, name)) for name in public}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, PurePath) else value


@cache
def versions() -> dict[str, str]:
    """Return the versions that a result depends on."""
    from importlib.metadata import version

    return {name: version(name) for name in LIBRARIES} | {"Python": platform.python_version()}


def to_json(result: object) -> str:
    """Write a result as one line of JSON, with the `versions` of the software."""
    fields = plain(result)
    return json.dumps(fields | {"versions": versions()} if isinstance(fields, dict) else fields)
