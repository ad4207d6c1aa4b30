"""The share of a signal that was clipped, from how its samples pile up near their extremes.

Coding and resampling blur a flat top, so no sample need lie exactly at the limit. A telephone's band-pass after the
clipping scatters the pile, and hides it from this measure.
"""

import numpy as np

from earwitness.base.types import Array

TOP_PERCENTILE = 99.9
NEAR, BELOW = 0.7, 0.4  # of the top: where the pile lies, and from where the samples under it are counted
UNCLIPPED = 0.5  # the most samples near the top for each one below, in a distribution that thins out as speech does
LEAST_SHARE = 0.01
BINS, RISE = 24, 0.002  # a pile's bin holds this share of all samples more than some bin below it


def clipped_share(signal: Array) -> float:
    """Return the share of the samples that were clipped, from 0 to 1. Each half of the wave has its own limit."""
    if not len(signal):
        return 0.0
    centred, share = signal - np.median(signal), 0.0
    for half in (centred, -centred):
        top = _limit(half)
        near, below = (np.count_nonzero(half > top * least) / len(half) for least in (NEAR, BELOW))
        share += float(max(near - UNCLIPPED * (below - near), 0))
    return share if share >= LEAST_SHARE else 0.0


def clipped_to(signal: Array, share: float) -> Array:
    """Clip a signal so that `share` of its samples lie at the limit, those that already do included."""
    centred = signal - np.median(signal)
    limit = np.quantile(np.abs(centred), 1 - share) or np.abs(centred).max()
    clipped: Array = centred.clip(-limit, limit)
    return clipped


def _limit(half: Array) -> float:
    """Return the middle of the pile where there is a clear one, since a codec overshoots it, and else the top."""
    top = float(np.percentile(half, TOP_PERCENTILE))
    counts, edges = np.histogram(half, BINS, (0, max(top, 1e-30)))
    rises = (counts - np.minimum.accumulate(counts)) * (edges[1:] > top / 3)  # a lopsided wave rises near zero
    return float(edges[rises.argmax() + 1]) if rises.max() > RISE * len(half) else top
