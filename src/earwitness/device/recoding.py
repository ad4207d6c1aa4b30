"""Passing excerpts of a recording through a codec, to learn what that codec would do to it."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from earwitness.base.types import Array
from earwitness.device.traits import TRAITS, cells, traits
from earwitness.enhance.spectrogram import SEGMENT_SAMPLES
from earwitness.exhibit.mono import Mono, Part
from earwitness.simulate.recoding import Coding

NO_WORSE = 1.5  # audio in some codec at up to this many times another's bit rate has been through the like already


def excerpts(segments: Sequence[int], mono: Mono) -> list[Part]:
    """Read some segments again, by their numbers from 0, and stop after the last."""
    parts = islice(mono.parts(SEGMENT_SAMPLES, native=True), max(segments) + 1)
    return [part for index, part in enumerate(parts) if index in segments]


def has_met(own: Coding | None, coding: Coding) -> bool:
    """Tell whether audio in its `own` coding has lost what `coding` would take."""
    return own is not None and own.codec == coding.codec and own.bit_rate <= NO_WORSE * coding.bit_rate


def trait_shift(plain: Array, coded: Array, sample_rate: int) -> Array:
    """Return how a codec moved a signal's traits. Where it left only digital silence, nothing is known."""
    before, after = (traits(cells(signal, sample_rate)) for signal in (plain, coded))
    shift: Array = after[0] - before[0] if len(before) and len(after) else np.zeros(TRAITS)
    return shift
