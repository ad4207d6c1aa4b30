"""Mel cepstra, their derivatives, RASTA filtering and feature warping. Features are (frames, coefficients)."""

from functools import cache
from statistics import NormalDist

import numpy as np

from earwitness.base.types import Array
from earwitness.features.spectrum import log_bands, mel_filters

WARPING_FRAMES = 301


@cache
def cosine_basis(bands: int, coefficients: int) -> Array:
    """Return the first columns of the orthonormal DCT-II, (bands, coefficients)."""
    basis: Array = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(coefficients)))
    return np.asarray(basis / np.linalg.norm(basis, axis=0), np.float32)


def mfcc(power: Array, *, bands: int = 32, coefficients: int = 13) -> Array:
    """Return the mel cepstra of power spectra, (frames, 257). Coefficient 0 is level, relative to the mean."""
    return cepstra(power @ mel_filters(bands), coefficients)


def cepstra(bands: Array, coefficients: int) -> Array:
    """Return the cepstra of band powers, (frames, bands)."""
    transformed: Array = log_bands(bands) @ cosine_basis(bands.shape[1], coefficients)
    return transformed


def derivative(features: Array) -> Array:
    """Return the regression slope over five frames, repeating the first and last frame."""
    padded = np.concatenate([features[:1], features[:1], features, features[-1:], features[-1:]])
    slope: Array = (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
    return slope


def with_derivatives(features: Array) -> Array:
    """Append the first and second derivatives."""
    first = derivative(features)
    return np.hstack([features, first, derivative(first)])


def rasta(features: Array) -> Array:
    """Band-pass each coefficient over time (Hermansky and Morgan 1994), which removes a fixed channel."""
    from scipy.signal import lfilter

    filtered: Array = lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.94], features - features.mean(0), axis=0)
    return filtered.astype(np.float32)


def warp(features: Array, window: int = WARPING_FRAMES) -> Array:
    """Map each value to the normal quantile of its rank in the window around it (Pelecanos and Sridharan 2001).

    Near either end the window stays inside the recording; a shorter recording is one window.
    """
    count = len(features)
    window = min(window, count)
    before = window // 2
    inner = count - window + 1
    ranks = np.zeros(features.shape, np.int16)
    ranks[:before] = (features[:window, None] < features[:before]).sum(0)
    ranks[before + inner :] = (features[-window:, None] < features[before + inner :]).sum(0)
    for shift in range(window):
        ranks[before : before + inner] += features[shift : shift + inner] < features[before : before + inner]
    warped: Array = _normal_quantiles(window)[ranks]
    return warped


@cache
def _normal_quantiles(count: int) -> Array:
    return np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)], np.float32)
