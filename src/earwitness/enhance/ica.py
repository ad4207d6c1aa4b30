"""FastICA as in Al-Ali et al., section II: the Gaussian contrast (equation 8), with deflation.

It undoes mixing that has no delay and no echo. Its outputs come in no order; `channels` picks the speech.
"""

import warnings

import numpy as np

from earwitness.base.types import Array

FITTED_SAMPLES = 80_000  # spread over the recording


def independent_components(pair: Array) -> Array:
    """Separate (samples, 2) into two sources, each at the level that it has in the first channel."""
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    # An output that did not converge is judged like any other, and loses.
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.decomposition._fastica")
    ica = FastICA(algorithm="deflation", fun="exp", whiten_solver="svd", w_init=np.eye(2), tol=1e-7, max_iter=50)
    ica.fit(pair[:: max(1, len(pair) // FITTED_SAMPLES)].astype(np.float64))
    sources: Array = (pair - ica.mean_) @ (ica.components_.T * ica.mixing_[0])
    return sources.astype(np.float32)
