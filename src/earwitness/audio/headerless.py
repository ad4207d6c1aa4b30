"""Formats with no header: the user's statement of one, and sox's conventions by extension."""

from dataclasses import dataclass, replace

from earwitness.audio.recording import MAX_CHANNELS, MAX_RATE_HZ, MIN_RATE_HZ
from earwitness.base.errors import UsageError

PCM = ("u8", "s8", *(f"{kind}{order}" for kind in ("s16", "u16", "s24", "s32", "f32", "f64") for order in ("le", "be")))
ENCODINGS = ("ulaw", "alaw", "gsm", "vox", "g722", "g729", *PCM)
LIMITS = {"rate": (MIN_RATE_HZ, MAX_RATE_HZ), "channels": (1, MAX_CHANNELS)}


@dataclass(frozen=True)
class Headerless:
    """How the samples of a file with no header are stored."""

    encoding: str
    rate: int = 8_000
    channels: int = 1

    def __str__(self) -> str:
        return f"{self.encoding},rate={self.rate},channels={self.channels}"


def parse_format(text: str) -> Headerless:
    """Read a statement such as `ulaw` or `s16le,rate=16000,channels=2`."""
    encoding, *settings = (part.strip() for part in text.lower().split(","))
    if encoding not in ENCODINGS:
        raise UsageError(f"the format {text!r} must start with one of {', '.join(ENCODINGS)}")
    stated = Headerless(encoding, 16_000 if encoding == "g722" else 8_000)
    for setting in settings:
        key, _, value = (part.strip() for part in setting.partition("="))
        if key not in LIMITS:
            raise UsageError(f"the format {text!r} may set only rate and channels, as in s16le,rate=16000,channels=2")
        least, most = LIMITS[key]
        if not (value.isdecimal() and len(value) < 10 and least <= int(value) <= most):
            raise UsageError(f"in the format {text!r}, {key} must be a whole number from {least} to {most}")
        stated = replace(stated, rate=int(value)) if key == "rate" else replace(stated, channels=int(value))
    return stated
