"""Results as JSON."""

import dataclasses
import json
import math
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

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


def to_json(result: object) -> str:
    """Write a result as one line of JSON."""
    return json.dumps(plain(result))
