"""Time ranges in seconds of the original file: typed by a user, or as a mask over frames."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from earwitness.base.errors import UsageError
from earwitness.base.types import Array

Ranges: TypeAlias = tuple[tuple[float, float], ...]

_TIME = r"(?:\d+:){0,2}\d+(?:\.\d+)?"
_RANGE = re.compile(rf"\s*({_TIME})\s*[-\N{{EN DASH}}]\s*({_TIME})\s*")


def parse_ranges(text: str) -> Ranges:
    """Read ranges such as `1:05-2:30, 200-215.5`."""
    ranges = []
    for part in re.split("[,;]", text):
        if not (found := _RANGE.fullmatch(part)):
            raise UsageError(f"'{part.strip()}' is not a time range; write one as 1:05-2:30 or 65.5-150")
        start, end = (sum(float(n) * 60**i for i, n in enumerate(reversed(t.split(":")))) for t in found.groups())
        ranges.append((start, end))
    return merge(ranges)


def merge(ranges: Iterable[tuple[float, float]], gap_s: float = 0) -> Ranges:
    """Sort ranges, and join those that overlap or lie within `gap_s` of each other."""
    merged: list[tuple[float, float]] = []
    for start, end in sorted(ranges):
        if not 0 <= start < end:
            raise UsageError(f"the time range {start:g}-{end:g} s must start at 0 or later and end after it starts")
        if merged and start <= merged[-1][1] + gap_s:
            merged[-1] = (merged[-1][0], max(merged[-1][1], float(end)))
        else:
            merged.append((float(start), float(end)))
    return tuple(merged)


def within(ranges: Ranges, times_s: Array) -> Array:
    """Tell for each time whether it lies in one of the merged ranges."""
    inside: Array = np.searchsorted(np.ravel(ranges), times_s, "right") % 2 == 1
    return inside


def clock(seconds: float) -> str:
    """Write a time as `1:05.2` or `2:01:05.2`."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    return (f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else f"{minutes}") + f":{tenths / 10:04.1f}"


def describe(ranges: Ranges, most: int | None = None) -> str:
    """Write ranges as `parse_ranges` reads them; past `most`, only count the rest."""
    text = ", ".join(f"{clock(start)}-{clock(end)}" for start, end in ranges[:most])
    return text if most is None or len(ranges) <= most else f"{text} and {len(ranges) - most} more"
