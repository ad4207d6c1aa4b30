"""A Gaussian mixture with diagonal covariances: the speaker half's UBM and the device half's speech model.

All work is float32 matrix products on blocks that fit the cache, which scikit-learn's mixture does not offer.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earwitness.base.progress import track
from earwitness.base.types import Array
from earwitness.base.workers import threaded

BLOCK_VALUES = 1 << 17  # frames times mixtures in one block
TASK_FRAMES = 1 << 15
VARIANCE_FLOOR = 1e-3  # as a share of the variance of all frames
LEAST_LOG_RATIO = -40.0  # to the best mixture; smaller posteriors would be slow subnormal numbers


@dataclass(frozen=True, eq=False)
class Gmm:
    """`weights` is (mixtures,); `means` and `variances` are (mixtures, dimensions)."""

    weights: Array
    means: Array
    variances: Array

    def arrays(self) -> dict[str, Array]:
        """Return what `Gmm(**arrays)` needs."""
        return {"weights": self.weights, "means": self.means, "variances": self.variances}

    @cached_property
    def _natural(self) -> Array:
        """Log densities are this matrix times a frame's [1, x, x squared]."""
        scaled = self.means / self.variances
        constant = np.log(self.weights) - 0.5 * (np.log(2 * np.pi * self.variances) + self.means * scaled).sum(1)
        return np.hstack([constant[:, None], scaled, -0.5 / self.variances]).astype(np.float32)

    def _densities(self, powers: Array) -> Array:
        """Return joint densities, (mixtures, frames), each frame's scaled so that its highest is 1."""
        densities: Array = self._natural @ powers.T
        densities -= densities.max(0)
        np.maximum(densities, LEAST_LOG_RATIO, out=densities)
        np.exp(densities, out=densities)
        return densities

    def posteriors(self, frames: Array) -> Array:
        """Return each mixture's probability given each frame, (frames, mixtures)."""
        densities = self._densities(_powers(frames))
        densities /= densities.sum(0)
        return densities.T

    def statistics(self, frames: Array, *, order: int = 1) -> Array:
        """Return Baum-Welch statistics, (mixtures, 1 + order * dimensions): counts, sums, and sums of squares."""
        width = 1 + order * frames.shape[1]
        total = np.zeros((len(self.weights), width), np.float32)
        step = max(BLOCK_VALUES // len(self.weights), 256)
        for start in range(0, len(frames), step):
            powers = _powers(frames[start : start + step])
            densities = self._densities(powers)
            total += densities @ (powers[:, :width] / densities.sum(0)[:, None])
        return total

    def refined(self, frames: Array, floor: Array) -> "Gmm":
        """Take one step of expectation-maximisation. No variance falls below `floor`, (dimensions,)."""
        parts = (frames[start : start + TASK_FRAMES] for start in range(0, len(frames), TASK_FRAMES))
        total = sum(threaded(lambda part: self.statistics(part, order=2), parts), np.zeros((1, 1)))
        counts, (sums, squares) = total[:, :1], np.hsplit(total[:, 1:], 2)
        starved = counts < 2
        means = np.where(starved, self.means, sums / counts)
        variances = np.where(starved, self.variances, np.maximum(squares / counts - means**2, floor))
        return Gmm(counts[:, 0] / counts.sum(), means, variances)

    def split(self, mixtures: int, rng: np.random.Generator) -> "Gmm":
        """Halve the heaviest mixtures, until there are `mixtures` or each has been halved once."""
        chosen = np.argsort(-self.weights)[: mixtures - len(self.weights)]
        shift = 0.2 * np.sqrt(self.variances[chosen]) * rng.standard_normal(self.means[chosen].shape)
        weights, means = self.weights.copy(), self.means.copy()
        weights[chosen] /= 2
        means[chosen] -= shift
        return Gmm(
            np.r_[weights, weights[chosen]],
            np.r_[means, self.means[chosen] + shift],
            np.r_[self.variances, self.variances[chosen]],
        )


def fit_gmm(frames: Array, mixtures: int, *, iterations: int = 10, seed: int = 0) -> Gmm:
    """Grow a mixture by splitting, on a subset of the frames while it is small, then refine it on them all."""
    rng = np.random.default_rng(seed)
    sample = frames[:: max(1, len(frames) // 100_000)].astype(np.float64)
    floor = VARIANCE_FLOOR * sample.var(0) + 1e-10
    gmm = Gmm(np.ones(1), sample.mean(0)[None], sample.var(0)[None] + floor)
    while len(gmm.weights) < mixtures:
        gmm = gmm.split(mixtures, rng)
        subset = frames[:: max(1, len(frames) // (1000 * len(gmm.weights)))]
        for _ in range(5):
            gmm = gmm.refined(subset, floor)
    for _ in track(range(iterations), "Gaussian mixture"):
        gmm = gmm.refined(frames, floor)
    return gmm


def _powers(frames: Array) -> Array:
    return np.hstack([np.ones((len(frames), 1)), frames, np.square(frames)], dtype=np.float32)
