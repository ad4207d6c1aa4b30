"""What a reader reports as it goes through one recording. `timeline` puts these on the file's one clock."""

from dataclasses import dataclass
from typing import TypeAlias

from earwitness.audio.damage import DamageKind
from earwitness.base.types import Array

CHUNK_FRAMES = 1 << 18


@dataclass(frozen=True)
class Storage:
    """How a recording is stored. `declared_s` is the header's duration, which may be absent or wrong."""

    container: str
    codec: str
    bit_rate: int | None
    declared_s: float | None
    tracks: int = 1


@dataclass(frozen=True, eq=False)
class Chunk:
    """Decoded samples: float32, (frames, channels)."""

    samples: Array
    rate: int


@dataclass(frozen=True)
class Gap:
    """Time with no samples. It was `lost`, or else never stored: skipped silence, or the wait for a late track.

    Its length `is_estimate` where only a count of bytes stands behind it.
    """

    seconds: float
    lost: bool
    is_estimate: bool = False


@dataclass(frozen=True)
class Mark:
    """A finding at the place that has been reached.

    `reach` stretches it to that multiple of the time since the recording began: 0 covers all that was read, and 2 as
    much again beyond the end. With `reach` as declared size over real size, no reader needs a clock.
    """

    kind: DamageKind
    detail: str
    reach: float = 1


Event: TypeAlias = Storage | Chunk | Gap | Mark


def cut_off(reach: float = 1) -> Mark:
    """Mark a recording that ends early."""
    return Mark(DamageKind.CUT_OFF, "the recording is cut off: its end is missing", max(reach, 1))


def longer_than_declared(reach: float = 1) -> Mark:
    """Mark audio that lies beyond the end that a header gives."""
    return Mark(DamageKind.WRONG_HEADER, "the audio goes on after the end that its header declares", min(reach, 1))


def stray_bytes(count: int) -> Mark:
    """Mark bytes that belong to no recording."""
    return Mark(DamageKind.STRAY_BYTES, f"{count:,} bytes that are not readable as audio were passed over")
