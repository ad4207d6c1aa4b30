"""FastICA as in Al-Ali et al., section II: the Gaussian contrast (equation 8), with deflation.

It undoes mixing that has no delay and no echo. Its outputs come in no order; `channels` picks the speech.
Importing scikit-learn's FastICA takes longer than a whole comparison, so it serves only as the tests' oracle.
"""

import numpy as np

from earwitness.base.types import Array

FITTED_SAMPLES = 80_000  # spread over the recording
MOST_STEPS = 50  # an output that has not converged by then is judged like any other, and loses
TOLERANCE = 1e-7


def independent_components(pair: Array) -> Array:
    """Separate (samples, 2) into two sources, each at the level that it has in the first channel."""
    fitted = pair[:: max(1, len(pair) // FITTED_SAMPLES)].T.astype(np.float64, order="C")
    mean = fitted.mean(1)
    variances, axes = np.linalg.eigh(np.cov(fitted, bias=True))
    whitening = (axes / np.sqrt(np.maximum(variances, 1e-15 * variances[-1]) + 1e-300)).T[::-1]
    first = _one_unit(whitening @ (fitted - mean[:, None]))
    unmixing = np.array([first, (-first[1], first[0])]) @ whitening  # in a plane, deflation leaves one direction
    sources: Array = (pair - mean) @ (unmixing.T * np.linalg.inv(unmixing)[0])
    return sources.astype(np.float32)


def _one_unit(white: Array) -> Array:
    """Return the fixed point of Hyvärinen's update on whitened (2, samples)."""
    direction = np.array([1.0, 0.0])
    for _ in range(MOST_STEPS):
        source = direction @ white
        bell = np.exp(-0.5 * source * source)
        contrast = source * bell
        updated = white @ contrast - (bell.sum() - source @ contrast) * direction
        direction, before = updated / (np.linalg.norm(updated) + 1e-300), direction
        if 1 - abs(direction @ before) < TOLERANCE:
            break
    return direction
