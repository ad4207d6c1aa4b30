"""Results in a few lines, as a notebook or a prompt shows them. `to_json` gives all of one."""

import dataclasses
from collections.abc import Mapping
from operator import attrgetter
from typing import Any

import numpy as np

DEPTH = 2  # of results within results whose fields are shown
MOST_ITEMS = 2  # of a sequence
MOST_FIELDS = 2  # of a result within a result
LONGEST_TEXT = 70
LONGEST_INNER = 150  # characters, for a result within a result


def brief(result: Any) -> str:
    """Show each field of a dataclass, with long ones cut short. A result class sets `__repr__ = brief`."""
    fields = _fields(result, DEPTH)
    one_line = ", ".join(fields)
    inside = one_line if len(one_line) <= LONGEST_INNER else "".join(f"\n    {field}," for field in fields) + "\n"
    return f"{type(result).__name__}({inside})"


def _fields(result: Any, depth: int) -> list[str]:
    names = [field.name for field in dataclasses.fields(result) if field.repr]
    return [f"{name}={_shown(getattr(result, name), depth - 1)}" for name in names]


def _shown(value: Any, depth: int) -> str:
    if isinstance(value, np.ndarray):
        return f"array(shape={value.shape})"
    if isinstance(value, str):
        half = LONGEST_TEXT // 2
        return repr(value if len(value) <= LONGEST_TEXT else f"{value[:half]}...{value[-half:]}")
    if dataclasses.is_dataclass(value):
        return f"{type(value).__name__}({_leading(value) if depth > 0 else '...'})"
    if isinstance(value, Mapping):
        return f"{{{len(value)} items}}"
    if isinstance(value, list | tuple):
        rest = [f"and {len(value) - MOST_ITEMS} more"] * (len(value) > MOST_ITEMS)
        return f"[{', '.join([*(_shown(item, depth) for item in value[:MOST_ITEMS]), *rest])}]"
    return repr(value)


def _leading(result: Any) -> str:
    """Show the attributes that its class names in `_gist`, or else the first fields that hold a plain value."""
    result = result if hasattr(result, "_gist") else getattr(result, "facts", result)
    names = [field.name for field in dataclasses.fields(result) if field.repr and field.name != "sha256"]
    plain = [name for name in names if isinstance(getattr(result, name), str | int | float)][:MOST_FIELDS]
    chosen = getattr(result, "_gist", plain)
    return ", ".join([*(f"{name}={_shown(attrgetter(name)(result), 0)}" for name in chosen), "..."])
