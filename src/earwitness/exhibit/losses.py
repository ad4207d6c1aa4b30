"""Damage in words: what was lost, and where."""

from collections.abc import Sequence

from earwitness.audio.damage import Damage
from earwitness.audio.ranges import clock

MOST_LISTED = 10  # in one line; JSON and reports list all


def loss(damage: Damage) -> str:
    """Write one finding with its time or times."""
    start, end = clock(damage.start_s), clock(damage.end_s)
    return f"{damage.detail} (at {start if start == end else f'{start}-{end}'})"


def losses(damage: Sequence[Damage]) -> str:
    """Write findings in one line, for a cell or a message. It is empty where there are none."""
    rest = [f"and {len(damage) - MOST_LISTED} more"] if len(damage) > MOST_LISTED else []
    return "; ".join([*map(loss, damage[:MOST_LISTED]), *rest])
