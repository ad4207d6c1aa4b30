"""Naming the distortion in speech, and telling audio that is unlike anything simulated, by the shipped detector."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit

from earwitness.base.types import Array
from earwitness.models.file import Model, shipped_model

FARTHEST = 6  # standard deviations of a descriptor
NAMED = 0.7  # the probability from which a family is named
NOVEL = 1  # the novelty above which audio is unfamiliar


@dataclass(frozen=True, eq=False)
class Detector:
    """A perceptron on `features.descriptors`, and the centres of the simulated audio that it learnt from.

    `whitening` is scaled so that one in 200 simulated recordings lies farther than 1 from its nearest centre.
    """

    families: tuple[str, ...]
    mean: Array
    deviation: Array
    layers: tuple[tuple[Array, Array], ...]
    whitening: Array
    centres: Array

    @classmethod
    def from_model(cls, model: Model) -> "Detector":
        """Read a model file's content."""
        arrays = {name: array.astype(np.float32) for name, array in model.arrays.items()}
        layers = tuple((arrays[f"weights.{n}"], arrays[f"offsets.{n}"]) for n in range(len(model.part("weights"))))
        mean, deviation, whitening, centres = (arrays[name] for name in ("mean", "deviation", "whitening", "centres"))
        return cls(tuple(model.metadata["families"]), mean, deviation, layers, whitening, centres)

    def __call__(self, descriptors: Array) -> Array:
        """Return, along the last axis: the probability of each family, that of any distortion, and the novelty."""
        values = standard = ((descriptors - self.mean) / self.deviation).clip(-FARTHEST, FARTHEST)
        for weights, offsets in self.layers[:-1]:
            values = np.maximum(values @ weights + offsets, 0)
        probabilities = expit(values @ self.layers[-1][0] + self.layers[-1][1])
        white = standard @ self.whitening
        nearest = (np.square(self.centres).sum(1) - 2 * white @ self.centres.T).min(-1) + np.square(white).sum(-1)
        return np.concatenate([probabilities, np.sqrt(nearest.clip(0))[..., None]], -1)

    def named(self, detected: Array, least: float = NAMED) -> tuple[str, ...]:
        """Name the families that are probable in what this detector gave for one recording, the likeliest first."""
        likeliest = np.argsort(-detected[: len(self.families)])
        return tuple(self.families[place] for place in likeliest if detected[place] > least)

    def unfamiliar(self, detected: Array) -> bool:
        """Tell whether the recording that this detector gave `detected` for is unlike all simulated audio."""
        return bool(detected[-1] > NOVEL)


@cache
def shipped_detector() -> Detector:
    """Return the detector inside the package."""
    return Detector.from_model(shipped_model("distortion", "distortion"))
