"""The enrolment as codecs would leave it, so that what an exhibit's codec did is not held against its device.

Excerpts pass through the usual codecs during enrolment, and only the shifts are kept: a model holds no audio.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.base.workers import Workers
from earwitness.device import spreads
from earwitness.device.channel import estimate, pool
from earwitness.device.identify.classifier import Classifier
from earwitness.device.identify.signatures import Signatures
from earwitness.device.reading import demanded
from earwitness.device.recoding import excerpts, has_met, trait_shift
from earwitness.exhibit.mono import at_rate
from earwitness.exhibit.selection import Exhibit
from earwitness.simulate.filters import resampled_through
from earwitness.simulate.recoding import Coding, recoded

CODINGS = (
    Coding("opus", 16_000, 16_000),
    Coding("opus", 32_000, 48_000),
    Coding("mp3", 16_000, 16_000),
    Coding("mp3", 32_000, 16_000),
    Coding("mp3", 32_000, 44_100),
    Coding("aac", 24_000, 16_000),
    Coding("aac", 48_000, 44_100),
    Coding("gsm", 13_000, 8_000),
)
EXCERPTS = 6  # in all, and at least one of each device
OTHER_ENCODER = 0.25  # share of the squared shift by which an exhibit's encoder may differ from the one here


@dataclass(frozen=True, eq=False)
class Recodings:
    """For each of `codings`: the shift of each device's `traits`, that of all `colours`, and its deviation, `doubts`.

    Which weak bands a codec drops depends on the talker as much as on the device, so one shift of colour serves all.
    """

    codings: Sequence[Coding]
    colours: Array
    traits: Array
    doubts: Array

    @classmethod
    def of(
        cls, sources: Sequence[tuple[int, Exhibit, int]], classifier: Classifier, sample_rate: int, workers: Workers
    ) -> "Recodings":
        """Measure segments, each given as (device, recording, number). All audio is read as at `sample_rate`."""
        found = list(workers.map(partial(_read_shifts, classifier, sample_rate), sources, "Recoding"))
        colours, traits = (np.stack(side, 1) for side in zip(*found, strict=True))
        owners = np.array([device for device, _, _ in sources])
        members = owners == np.arange(len(classifier.means))[:, None]
        averaging = members / members.sum(1, keepdims=True)
        return cls(CODINGS, colours.mean(1), averaging @ traits, colours.std(1, ddof=1))

    def nearest(self, coding: Coding) -> Coding:
        """Choose by codec, then by its kind, and then by rate and bit rate."""

        def distance(own: Coding) -> float:
            rates = np.log([own.bit_rate / coding.bit_rate, own.sample_rate / coding.sample_rate])
            return float(
                20 * (own.codec != coding.codec) + 10 * (own.keeps_bass != coding.keeps_bass) + np.abs(rates) @ [1, 2]
            )

        return min(self.codings, key=distance)

    def through(self, coding: Coding, classifier: Classifier, signatures: Signatures) -> tuple[Classifier, Signatures]:
        """Move each device as the nearest coding does, and widen the colour's spread by what that leaves unsure."""
        index = self.codings.index(near := self.nearest(coding))
        share = min(near.bit_rate / coding.bit_rate, 1)  # more bits do less harm
        moved = share * np.array([[not has_met(one.coding, coding)] for one in signatures.profiles])
        shifts, means = moved * self.colours[index], classifier.means.copy()
        means[:, 0] += shifts
        unsure = OTHER_ENCODER + (2 * np.log(near.bit_rate / coding.bit_rate).clip(0)) ** 2  # fewer do harm unseen
        doubt = np.sqrt(np.square(moved.max() * self.doubts[index]) + unsure * np.square(shifts).mean(0))
        between = classifier.between + np.outer(doubt, doubt) * (spreads.nearness(len(doubt)) + np.eye(len(doubt))) / 2
        rows = moved * self.traits[index]
        profiles = [replace(one, row=one.row + by) for one, by in zip(signatures.profiles, rows, strict=True)]
        return (
            replace(classifier, means=means, between=between, loudest_floor=np.array(-np.inf)),  # no self-noise is left
            replace(signatures, profiles=profiles),
        )


def _read_shifts(classifier: Classifier, sample_rate: int, source: tuple[int, Exhibit, int]) -> tuple[Array, Array]:
    device, exhibit, segment = source
    (part,) = demanded(partial(excerpts, [segment]), exhibit)
    signals = [part.stored, *(recoded(part.stored, part.sample_rate, coding) for coding in CODINGS)]
    plain, *coded = (
        _miss(resampled_through(at_rate(signal, part.sample_rate, RATE), sample_rate), classifier, device)
        for signal in signals
    )
    colours = np.nan_to_num(np.array(coded) - plain)
    traits = [trait_shift(part.stored, signal, part.sample_rate) for signal in signals[1:]]
    return colours - np.median(colours, 1, keepdims=True), np.array(traits)


def _miss(signal: Array, classifier: Classifier, device: int) -> Array:
    """Return how far a signal's colour is from its device's, or NaN if it has no sound."""
    bands = classifier.means.shape[2]
    if not len(found := estimate(signal, classifier.network)):
        return np.full(bands, np.nan)
    pooled = pool(found, bands, classifier.network)
    miss: Array = pooled.channel - classifier.expected(pooled)[device]
    return miss
