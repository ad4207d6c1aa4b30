"""The paper's closed-set classifier: scikit-learn's RBF support vector machine, kept as arrays."""

from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array

PENALTY = 10.0  # C, which the paper does not give


@dataclass(frozen=True, eq=False)
class Svm:
    """One machine for each pair of classes. `weights` is (vectors, pairs); `pairs` is (2, pairs) of class numbers."""

    vectors: Array
    weights: Array
    offsets: Array
    pairs: Array
    gamma: Array

    def predict(self, features: Array) -> Array:
        """Return the class that wins most pairs, for each row."""
        rows = features.astype(np.float64)
        distances = (rows**2).sum(1)[:, None] + (self.vectors**2).sum(1) - 2 * rows @ self.vectors.T
        winners = np.where(np.exp(-self.gamma * distances) @ self.weights + self.offsets > 0, *self.pairs)
        return np.array([np.bincount(row).argmax() for row in winners])

    def vote(self, features: Array) -> int:
        """Return the class of most rows."""
        return int(np.bincount(self.predict(features)).argmax())


def fit_svm(features: Array, labels: Array) -> Svm:
    """Train with the paper's gamma, 1 / (dimensions times the variance of the features)."""
    from sklearn.svm import SVC

    gamma = 1 / (features.shape[1] * features.var(dtype=np.float64))
    machine = SVC(C=PENALTY, gamma=gamma).fit(features, labels)
    owners = np.repeat(np.arange(len(machine.classes_)), machine.n_support_)[:, None]
    first, second = np.triu_indices(len(machine.classes_), 1)
    duals = machine.dual_coef_.T  # a vector's weight against each class but its own
    weights = duals[:, second - 1] * (owners == first) + duals[:, first] * (owners == second)
    sign = -1 if len(machine.classes_) == 2 else 1  # scikit-learn turns a lone machine round
    pairs = machine.classes_[np.array([first, second])]
    return Svm(machine.support_vectors_, sign * weights, sign * machine.intercept_, pairs, np.array(gamma))
