"""Naming the distortion in speech, and telling audio that is unlike anything simulated, by the shipped detector."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from earwitness.base.types import Array
from earwitness.features.descriptors import descriptors
from earwitness.features.presence import Sound
from earwitness.features.spectrum import BIN_HZ
from earwitness.models.file import Model, shipped_model
from earwitness.models.perceptron import Perceptron

NAMED = 0.7  # the probability from which a family is named
NOVEL = 1  # the novelty above which audio is unfamiliar
LEAST_VOWEL_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Detector:
    """A perceptron on `features.descriptors`, and the centres of the simulated audio that it learnt from.

    `whitening` is scaled so that one in 200 simulated recordings lies farther than 1 from its nearest centre.
    """

    families: tuple[str, ...]
    perceptron: Perceptron
    whitening: Array
    centres: Array

    @classmethod
    def from_model(cls, model: Model) -> "Detector":
        """Read a model file's content."""
        whitening, centres = (model.arrays[name].astype(np.float32) for name in ("whitening", "centres"))
        return cls(tuple(model.metadata["families"]), Perceptron.read(model.arrays), whitening, centres)

    def __call__(self, descriptors: Array) -> Array:
        """Return, along the last axis: the probability of each family, that of any distortion, and the novelty."""
        white = self.perceptron.standard(descriptors) @ self.whitening
        nearest = (np.square(self.centres).sum(1) - 2 * white @ self.centres.T).min(-1) + np.square(white).sum(-1)
        return np.concatenate([self.perceptron(descriptors), np.sqrt(nearest.clip(0))[..., None]], -1)

    def of(self, family: str, detected: Array) -> float:
        """Return one family's probability, from what this detector gave for one recording."""
        return float(detected[self.families.index(family)])

    def named(self, detected: Array, least: float = NAMED) -> tuple[str, ...]:
        """Name the families that are probable in what this detector gave for one recording, the likeliest first."""
        likeliest = np.argsort(-detected[: len(self.families)])
        return tuple(self.families[place] for place in likeliest if detected[place] > least)

    def unfamiliar(self, detected: Array) -> bool:
        """Tell whether the recording that this detector gave `detected` for is unlike all simulated audio."""
        return bool(detected[-1] > NOVEL)


def detect(sound: Sound, selected: Array) -> Array:
    """Return what the shipped detector gives for some frames. A voice that lacks its lower formants is unfamiliar too.

    No vocal tract puts most of its power above 2 kHz, but a scrambler does, and its descriptors can look ordinary.
    """
    detected, speech = shipped_detector()(descriptors(sound, selected)), sound.presence.share[selected].mean(1) ** 2
    if vowel_share(speech @ sound.power[selected]) < LEAST_VOWEL_SHARE:
        detected[-1] = max(detected[-1], 2 * NOVEL)
    return detected


def vowel_share(power: Array) -> float:
    """Return the share of a spectrum's telephone band that lies under 2 kHz."""
    low, whole = (power[(BIN_HZ > 200) & (top > BIN_HZ)].sum() for top in (2_000, 3_400))
    return float(low / (whole + 1e-30))


@cache
def shipped_detector() -> Detector:
    """Return the detector inside the package."""
    return Detector.from_model(shipped_model("distortion", "distortion"))
