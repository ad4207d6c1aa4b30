"""The traits of one recording, or of one device's recordings, and which of them two such profiles can share."""

from dataclasses import dataclass

import numpy as np

from earwitness.audio.stream import Facts
from earwitness.base.types import Array
from earwitness.device.traits import TOP_HZ, TRAIT, band_hz
from earwitness.simulate.codecs import NEAREST
from earwitness.simulate.recoding import Coding

LOSSLESS = ("pcm", "flac", "alac", "wavpack", "ape", "tta", "wmalossless", "shorten", "mlp", "truehd")
TRANSPARENT = 1.9  # bits a sample, from which MP3 and AAC count as part of the recorder: 96 kbit/s at 48 kHz
LOW_END = np.r_[TRAIT["offset"], TRAIT["bass"][:3]]  # what the high-pass of a codec for speech takes away


@dataclass(frozen=True, eq=False)
class Profile:
    """The mean `row` of traits over `parts` of 4 s. Its own sound ends at `band_hz`, and `coding` is its lossy one."""

    row: Array
    parts: int
    sample_rate: int
    band_hz: float
    coding: Coding | None = None

    @classmethod
    def of(cls, rows: Array, sample_rate: int, coding: Coding | None = None) -> "Profile":
        """Pool rows of traits."""
        row = rows.mean(0)
        return cls(row, len(rows), sample_rate, band_hz(row, sample_rate), coding)

    @classmethod
    def of_file(cls, rows: Array, facts: Facts) -> "Profile":
        """Pool a file's traits."""
        return cls.of(rows, facts.sample_rate, coding_of(facts, band_hz(rows.mean(0), facts.sample_rate)))


def coding_of(facts: Facts, top_hz: float) -> Coding | None:
    """Name the nearest coding to a file's that can be simulated. Opus always states 48 kHz, so its band decides."""
    if facts.codec.startswith(LOSSLESS) and facts.codec not in NEAREST:
        return None
    codec, bit_rate = NEAREST.get(facts.codec, "opus"), facts.bit_rate and facts.bit_rate / facts.channels
    coding = Coding.near(codec, bit_rate, 2 * top_hz if codec == "opus" else facts.sample_rate)
    transparent = coding.keeps_bass and (bit_rate or 0) >= TRANSPARENT * max(facts.sample_rate, 32_000)
    return None if transparent else coding


def shared(one: Profile, other: Profile, top_hz: float | None = None) -> Array:
    """Tell for each trait whether both profiles have it: up to `top_hz`, or else in the band that they share."""
    codings = [each.coding for each in (one, other) if each.coding]
    usable: Array = (top_hz or min(one.band_hz, other.band_hz)) >= TOP_HZ
    usable[TRAIT["rim"]] = one.sample_rate == other.sample_rate and not codings
    usable[TRAIT["grain"]] &= not codings
    usable[LOW_END] = all(coding.keeps_bass for coding in codings)
    return usable


def band_used(usable: Array) -> tuple[float, float]:
    """Return the frequencies between which the usable traits lie."""
    return 0.0 if usable[LOW_END].all() else 32.0, float(TOP_HZ[usable].max())
