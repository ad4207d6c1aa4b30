"""What was lost or wrong in a file, and where. Damage and joins are findings, so every result states them."""

from dataclasses import dataclass
from enum import StrEnum


class DamageKind(StrEnum):
    """The kinds of damage. Programs test these; `Damage.detail` is only for people."""

    CUT_OFF = "cut_off"  # the file ends early
    UNDECODABLE = "undecodable"  # a stretch is corrupt or missing, and reads as silence
    JOIN = "join"  # another recording starts here
    FORMAT_CHANGE = "format_change"  # the rate or the number of channels changes here
    WRONG_HEADER = "wrong_header"  # a size or a length in the header disagrees with the audio
    STRAY_BYTES = "stray_bytes"  # padding or other bytes that are not audio were passed over
    ASSUMED_FORMAT = "assumed_format"  # no header says how the samples are stored


@dataclass(frozen=True)
class Damage:
    """One finding, in seconds of the recording. A point has `start_s == end_s`.

    What is cut off runs from the end of the audio to the end that the header declares, if it declares one.
    """

    kind: DamageKind
    start_s: float
    end_s: float
    detail: str
