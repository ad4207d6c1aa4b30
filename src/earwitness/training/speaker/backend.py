"""Fitting the back end to labelled embeddings."""

from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from earwitness.base.types import Array
from earwitness.speaker.engines.backend import Backend, unit

COHORT = 4_000
COSINE_RIDGE = 4  # added to the variances that are whitened, as a multiple of their mean
COSINE_DEVIATION = 0.1 / 3  # about that of strangers' scores, which are a third of their cosines
RIDGE = 0.05  # added to the within-speaker scatter for LDA, as a share of its mean eigenvalue


def fit_backend(embeddings: Array, labels: Array, dimensions: int, in_cohort: Array) -> Backend:
    """Fit LDA, whitening and a full-rank Gaussian PLDA. The cohort is drawn from the rows marked `in_cohort`."""
    embeddings = embeddings.astype(np.float64)
    labels = np.unique(labels, return_inverse=True)[1]
    mean = embeddings.mean(0)
    between, within, _ = _scatters(unit(embeddings - mean), labels)
    ridge = RIDGE * np.trace(within) / len(within) * np.eye(len(within))
    reduction = eigh(between, within + ridge)[1][:, ::-1][:, : min(dimensions, labels.max())]
    variances, axes = np.linalg.eigh(np.cov((embeddings - mean) @ reduction, rowvar=False))
    projection = (reduction @ axes / np.sqrt(variances)).astype(np.float32)
    directions = unit((embeddings - mean) @ projection)
    centre, basis, spread = fit_plda(directions, labels)
    cohort = _cohort(directions[in_cohort]).astype(np.float16)
    return Backend(mean, projection, centre, basis.astype(np.float32), spread, cohort)


def adapted(backend: Backend, directions: Array, labels: Array) -> Backend:
    """Move a PLDA half way to that of some labelled directions, and draw the cohort from them."""
    centre, *other = fit_plda(directions, labels)
    backs = [(np.linalg.inv(basis), spread) for basis, spread in ((backend.basis, backend.between), other)]
    between, within = np.mean([(back.T * spread @ back, back.T @ back) for back, spread in backs], 0)
    spread, basis = eigh(between, within)
    moved = (backend.centre + centre) / 2, basis.astype(np.float32), np.maximum(spread, 0)
    return Backend(backend.mean, backend.projection, *moved, _cohort(directions).astype(np.float16))


def by_cosine(backend: Backend) -> Backend:
    """Score a back end's directions by their cosine.

    A PLDA that is fitted to a network's own training speakers trusts the axes along which it has learnt them by heart.
    """
    size = len(backend.centre)
    return replace(backend, centre=np.zeros(size), basis=np.eye(size, dtype=np.float32), between=np.ones(size))


def cosine_backend(embeddings: Array, sessions: Array) -> Backend:
    """Make a back end for a population too small to learn voices from: it centres, whitens and takes cosines.

    `embeddings` is (views, 3, dimensions). What is whitened is how simulation moves one session. The cohort is drawn
    from all views and their copies, so that it has distorted voices, and three for each speaker.
    """
    own, size = embeddings[:, 0], embeddings.shape[2]
    mean = own.mean(0, np.float64)
    variances, axes = np.linalg.eigh(_scatters(own - mean, np.unique(sessions, return_inverse=True)[1])[1])
    whitening = (axes / np.sqrt(variances + COSINE_RIDGE * variances.mean())).astype(np.float32)
    cohort = unit((_cohort(embeddings.reshape(-1, size)) - mean) @ whitening).astype(np.float16)
    identity = np.zeros(size), np.eye(size, dtype=np.float32), np.ones(size)
    return Backend(mean, whitening, *identity, cohort, np.array(COSINE_DEVIATION))


def _cohort(candidates: Array) -> Array:
    drawn: Array = np.random.default_rng(0).permutation(candidates)[:COHORT]
    return drawn


def fit_plda(vectors: Array, labels: Array, iterations: int = 10) -> tuple[Array, Array, Array]:
    """Fit the two-covariance model by expectation-maximisation. Return `centre`, `basis` and `between`."""
    centre = vectors.mean(0)
    between, scatter, means = _scatters(vectors - centre, labels)
    counts, within = np.bincount(labels)[:, None], scatter
    for _ in range(iterations):
        spread, basis = eigh(between, within)
        back, observed = np.linalg.inv(basis), means @ basis
        doubt = spread / (1 + counts * spread)
        voices = counts * doubt * observed
        misses = (observed - voices) * np.sqrt(counts)
        between = back.T @ (voices.T @ voices + np.diag(doubt.sum(0))) @ back / len(counts)
        within = back.T @ (misses.T @ misses + np.diag((counts * doubt).sum(0))) @ back
        within = (within + scatter * (len(vectors) - len(counts))) / len(vectors)
    spread, basis = eigh(between, within)
    return centre, basis, np.maximum(spread, 0)


def _scatters(vectors: Array, labels: Array) -> tuple[Array, Array, Array]:
    """Return the covariance of the speakers' means, the covariance about them, and the means."""
    means = np.zeros((labels.max() + 1, vectors.shape[1]))
    np.add.at(means, labels, vectors)
    means /= np.bincount(labels)[:, None]
    misses = vectors - means[labels]
    return np.cov(means, rowvar=False), misses.T @ misses / (len(vectors) - len(means)), means
