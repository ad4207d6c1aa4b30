"""Training of the total variability matrix by expectation-maximisation, in bounded memory."""

from functools import partial

import numpy as np
from scipy.linalg import lapack

from earwitness.base.progress import track
from earwitness.base.types import Array
from earwitness.base.workers import threaded
from earwitness.features.gmm import Gmm
from earwitness.speaker.engines.ivector import TotalVariability, whitened

BATCH = 256


def fit_variability(ubm: Gmm, statistics: Array, rank: int, *, iterations: int = 6, seed: int = 0) -> TotalVariability:
    """Fit to Baum-Welch statistics, (segments, mixtures, 1 + features), which may be mapped from disk."""
    rng = np.random.default_rng(seed)
    variability = TotalVariability(0.02 * rng.standard_normal((*ubm.means.shape, rank), np.float32))
    for _ in track(range(iterations), "Total variability"):
        variability = refined(variability, ubm, statistics)
    return variability


def refined(variability: TotalVariability, ubm: Gmm, statistics: Array) -> TotalVariability:
    """Take one step, then rescale so that the i-vectors' prior is again standard (minimum divergence)."""
    rank = variability.rank
    moments, crosses = np.zeros_like(variability.products), np.zeros_like(variability.matrix)
    overall = np.zeros(moments.shape[1])
    batches = (statistics[start : start + BATCH] for start in range(0, len(statistics), BATCH))
    for moment, cross, total in threaded(partial(_expectations, variability, ubm), batches, 2):
        moments += moment
        crosses += cross.reshape(crosses.shape)
        overall += total
    rescale = np.linalg.cholesky(lapack.dtfttr(rank, overall / len(statistics))[0], upper=True).T.astype(np.float32)
    ridge = 1e-3 * lapack.strttf(np.eye(rank, dtype=np.float32))[0]  # for a mixture that next to no frame fell in

    def maximised(mixture: int) -> Array:
        factor = lapack.spftrf(rank, moments[mixture] + ridge)[0]
        block: Array = lapack.spftrs(rank, factor, crosses[mixture].T)[0].T @ rescale
        return block

    return TotalVariability(np.stack(list(threaded(maximised, range(len(moments))))))


def _expectations(variability: TotalVariability, ubm: Gmm, statistics: Array) -> tuple[Array, Array, Array]:
    counts, sums = whitened(ubm, np.asarray(statistics))
    vectors, moments = variability.posteriors(counts, sums)
    for moment, vector in zip(moments, vectors, strict=True):
        lapack.spftri(variability.rank, moment, overwrite_a=True)
        lapack.ssfrk(variability.rank, 1, 1, vector[:, None], 1, moment, overwrite_c=True)
    return counts.T @ moments, sums.T @ vectors, moments.sum(0)
