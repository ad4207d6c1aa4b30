"""How channel estimates differ in general, as covariances of the first `bands`, and the density under one."""

from functools import cache

import numpy as np

from earwitness.base.types import Array
from earwitness.device.bands import BAND_FILTERS, DB_PER_NEPER
from earwitness.device.channel import channel_model

SMOOTH_BANDS = 4
ANY_LEVEL = 10.0  # variance of the level, which says nothing


@cache
def nearness(bands: int) -> Array:
    """Return weights that fall from 1 with the distance between two bands."""
    weights: Array = np.exp(-0.5 * (np.subtract.outer(np.arange(bands), np.arange(bands)) / SMOOTH_BANDS) ** 2)
    return weights


@cache
def smoothing(bands: int) -> Array:
    """Return the matrix that smooths a column of bands."""
    weights: Array = nearness(bands) / nearness(bands).sum(1, keepdims=True)
    return weights


def ripple_variances(covariance: Array) -> Array:
    """Return the variance of each band about its smoothed neighbourhood."""
    smoothed = smoothing(len(covariance)) @ covariance
    crossed = np.einsum("ij,ij->i", smoothed, smoothing(len(covariance)))
    variances: Array = covariance.diagonal() - 2 * smoothed.diagonal() + crossed
    return variances


def recordings(bands: int) -> Array:
    """Between the channel network's training recordings, which differ in talker, room and microphone."""
    return channel_model().arrays["between"][:bands, :bands]


@cache
def talkers(bands: int, whole: float, smooth: float) -> Array:
    """Between talkers on one device: a share of `recordings`, and more of the smooth part that a voice can change."""
    covariance: Array = whole * recordings(bands) + smooth * smoothing(bands) @ recordings(bands) @ smoothing(bands).T
    return covariance


@cache
def microphones(bands: int) -> Array:
    """Between two microphones: ripple that weakens as it gets finer, and the roll-off of the bass."""
    bins, orders = np.arange(len(BAND_FILTERS))[:, None], np.arange(160)
    ripple_db = np.cos(np.pi * bins / bins[-1] * orders) * 2.5 / (2 + orders)
    factors = BAND_FILTERS.T[:bands] @ np.c_[ripple_db, np.exp(-bins / [3, 8]) * [6, 2]] / DB_PER_NEPER
    covariance: Array = factors @ factors.T
    return covariance


def log_density(misses: Array, covariance: Array) -> tuple[Array, float]:
    """Return the Gaussian log density of each row, and that of no miss at all, both up to one constant."""
    from scipy.linalg.blas import dtrsm

    root = np.linalg.cholesky(covariance + ANY_LEVEL)  # NumPy's lets other threads run meanwhile
    peak = -float(np.log(root.diagonal()).sum())
    return peak - np.square(dtrsm(1, root.T, misses.T, trans_a=True)).sum(0) / 2, peak
