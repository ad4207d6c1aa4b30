"""From embeddings to scores: LDA, centring, whitening, length normalisation, Gaussian PLDA, and cohort normalisation.

An embedding becomes a *point*: its coordinates, then its own term of the PLDA score, then the mean and deviation of
its scores against the cohort voices nearest to it. Two points alone give a score, so each is computed once. A
PLDA whose covariances are both the identity scores by the cosine, as the networks' back ends do.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earwitness.base.types import Array

NEAREST_SHARE = 0.08  # of the cohort, to normalise against, unless a back end says otherwise
FEWEST_NEAREST = 20
AT_ONCE = 256  # voices, against the whole cohort


def unit(vectors: Array) -> Array:
    """Scale each row to length 1."""
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
    return scaled


@dataclass(frozen=True, eq=False)
class Backend:
    """`mean` and `projection` centre, reduce and whiten; `cohort` holds directions, and may be empty.

    In `basis`, directions less `centre` vary by 1 within a speaker, and by `between` from speaker to speaker. A
    `deviation` above 0 stands in for that of the scores against the cohort, which a few speakers cannot give.
    """

    mean: Array
    projection: Array
    centre: Array
    basis: Array
    between: Array
    cohort: Array
    deviation: Array | float = 0
    nearest: Array | float = NEAREST_SHARE

    def directions(self, embeddings: Array) -> Array:
        """Centre, project and length-normalise along the last axis."""
        return unit((embeddings.astype(np.float64) - self.mean) @ self.projection)

    def points(self, directions: Array) -> Array:
        """Return the point of each direction."""
        plain = self._plain(directions)
        if not len(self.cohort):
            return np.hstack([plain, np.tile([0, 1], (len(plain), 1))])
        count = min(len(self.cohort), max(FEWEST_NEAREST, round(float(self.nearest) * len(self.cohort))))
        scores = (plda_scores(part, self._cohort) for part in np.split(plain, range(AT_ONCE, len(plain), AT_ONCE)))
        nearest = np.vstack([np.partition(part, -count, axis=1)[:, -count:].copy() for part in scores])
        points: Array = np.c_[plain, nearest.mean(1), np.where(self.deviation, self.deviation, nearest.std(1))]
        return points

    @cached_property
    def _cohort(self) -> Array:
        return self._plain(self.cohort.astype(np.float64))

    def _plain(self, directions: Array) -> Array:
        coordinates, between = (directions - self.centre) @ self.basis, self.between
        constant = np.log((between + 1) / np.sqrt(2 * between + 1)).sum()
        own = constant / 2 - 0.5 * coordinates**2 @ (between**2 / ((2 * between + 1) * (between + 1)))
        plain: Array = np.c_[coordinates * np.sqrt(between / (2 * between + 1)), own]
        return plain


def plda_scores(first: Array, second: Array) -> Array:
    """Return PLDA's log likelihood ratio for all pairs of points that lack their last two numbers."""
    scores: Array = first[:, :-1] @ second[:, :-1].T + first[:, -1:] + second[:, -1]
    return scores


def pair_scores(first: Array, second: Array) -> Array:
    """Return the normalised scores of points taken row by row; either side may be a single point."""
    return normalised(np.einsum("...d,...d->...", first[..., :-3], second[..., :-3]), first[..., -3:], second[..., -3:])


def score_table(first: Array, second: Array) -> Array:
    """Score each pair's points on one side against all of those on the other. Both are (pairs, points, width)."""
    return normalised(first[..., :-3] @ second[..., :-3].mT, first[..., None, -3:], second[..., None, :, -3:])


def normalised(products: Array, first: Array, second: Array) -> Array:
    """Finish scores from the products of the points' coordinates, and each side's last three numbers."""
    plain = products + first[..., 0] + second[..., 0]
    scores: Array = ((plain - first[..., 1]) / first[..., 2] + (plain - second[..., 1]) / second[..., 2]) / 2
    return scores
