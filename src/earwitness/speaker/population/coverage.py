"""Whether a population's voices cover those of a case, judged by pitch."""

import math

import numpy as np

from earwitness.base.types import Array

NEAR_SEMITONES = 3
FEWEST, LEAST_SHARE = 2, 0.05  # of the speakers


def uncovered(voice: str, pitch_hz: float, pitches_hz: Array) -> str | None:
    """Say why speakers with these pitches cannot stand for a voice, if they cannot. A pitch of NaN tells nothing.

    They can where enough of them lie near it, or on each side of it.
    """
    if math.isnan(pitch_hz) or len(pitches_hz) < FEWEST:
        return None
    semitones, needed = 12 * np.log2(pitches_hz / pitch_hz), max(FEWEST, math.ceil(LEAST_SHARE * len(pitches_hz)))
    near = np.count_nonzero(np.abs(semitones) <= NEAR_SEMITONES)
    if near >= needed or min(np.count_nonzero(semitones < 0), np.count_nonzero(semitones > 0)) >= needed:
        return None
    return (
        f"does not cover {voice}, whose pitch is {pitch_hz:.0f} Hz: the speakers' pitches run from "
        f"{pitches_hz.min():.0f} to {pitches_hz.max():.0f} Hz, and {near} of {len(pitches_hz)} lie within "
        f"{NEAR_SEMITONES} semitones of it, where {needed} are needed"
    )
