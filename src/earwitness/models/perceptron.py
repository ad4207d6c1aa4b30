"""Small classifiers that NumPy runs: rectified layers and logistic outputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from earwitness.base.types import Array

FARTHEST = 6  # standard deviations of an input


@dataclass(frozen=True, eq=False)
class Perceptron:
    """`mean` and `deviation` standardise the inputs. Each of `layers` is a matrix and its offsets."""

    mean: Array
    deviation: Array
    layers: tuple[tuple[Array, Array], ...] = ()

    @classmethod
    def read(cls, arrays: Mapping[str, Array]) -> "Perceptron":
        """Take one from a model file's arrays."""
        own = {name: array.astype(np.float32) for name, array in arrays.items()}
        count = sum(name.startswith("weights.") for name in own)
        return cls(
            own["mean"], own["deviation"], tuple((own[f"weights.{n}"], own[f"offsets.{n}"]) for n in range(count))
        )

    def standard(self, inputs: Array) -> Array:
        """Standardise inputs along the last axis."""
        standard: Array = ((inputs - self.mean) / self.deviation).clip(-FARTHEST, FARTHEST)
        return standard

    def __call__(self, inputs: Array) -> Array:
        """Return the probability of each output."""
        values = self.standard(inputs)
        for weights, offsets in self.layers[:-1]:
            values = np.maximum(values @ weights + offsets, 0)
        probabilities: Array = expit(values @ self.layers[-1][0] + self.layers[-1][1])
        return probabilities


def fit_perceptron(inputs: Array, labels: Array, hidden: tuple[int, ...], **options: Any) -> dict[str, Array]:
    """Fit one by scikit-learn's `MLPClassifier`, which takes the `options`, and return its arrays."""
    from sklearn.neural_network import MLPClassifier

    untrained = Perceptron(inputs.mean(0), inputs.std(0) + 1e-6)
    network = MLPClassifier(hidden, batch_size=min(256, len(labels)), random_state=0, **options)
    network.fit(untrained.standard(inputs), labels)
    arrays = {"mean": untrained.mean, "deviation": untrained.deviation}
    for place, (weights, offsets) in enumerate(zip(network.coefs_, network.intercepts_, strict=True)):
        arrays |= {f"weights.{place}": weights.astype(np.float16), f"offsets.{place}": offsets.astype(np.float16)}
    return arrays
