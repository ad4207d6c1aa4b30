"""Mending clipped peaks: the samples at the limit are replaced by the sparsest spectrum that reaches beyond it.

The shrinkage is the persistent empirical Wiener rule of Siedenburg, Kowalski and Dörfler (2014), with a falling
threshold. Samples that were not clipped stay exactly as they are.
"""

import numpy as np

from earwitness.base.types import Array
from earwitness.features.clipping import clipped_share
from earwitness.features.presence import widen
from earwitness.features.spectrum import istft, stft

HOP_S = 0.008  # a frame is four times as long
ROUNDS = 40
FIRST_DB, LAST_DB = 5, -35  # the threshold, against a bin of white noise that is as loud as the limit
MOMENTUM = 0.95
BINS = 100  # up to the top of one half of the wave
PILE_RISE, FEWEST = 4, 24  # a flat top's bin holds so many times the samples of those below it, and at least so many


def declip(signal: Array, rate: int) -> tuple[Array, int]:
    """Return a mono signal with its peaks mended, and how many samples were. Its own rate shows the flat tops best."""
    centre, hop = signal.mean(), 1 << round(np.log2(HOP_S * rate))
    centred, blurred = signal - centre, clipped_share(signal[:: max(rate // 8_000, 1)]) > 0
    high, low = _limit(centred, blurred), _limit(-centred, blurred)
    if (limit := np.float32(min(high, low))) == np.inf:
        return signal, 0
    signs = (centred >= high).astype(np.int8) - (centred <= -low)
    near = widen(np.logical_or.reduceat(signs != 0, np.arange(0, len(signs), hop)), 4).repeat(hop)[: len(signs)]
    found, mended = _extended(centred[near] / limit, signs[near], hop) * limit + centre, signal.copy()
    mended[signs != 0] = found[signs[near] != 0]
    return mended, int(np.count_nonzero(signs))


def _limit(half: Array, blurred: bool) -> float:
    """Return the level from which samples pile up, or infinity. A codec or a resampler blurs a flat top."""
    if (top := float(half.max())) <= 0:
        return np.inf
    counts, edges = np.histogram(half[half > (0 if blurred else top / 4)], BINS, (0, top))
    pile = BINS // 2 + int(np.argmax((counts - np.minimum.accumulate(counts))[BINS // 2 :]))
    below = counts[pile - 20 : pile - 5].mean()
    if counts[pile] >= max(FEWEST, PILE_RISE * below) and counts[pile + 10 :].sum() < counts[pile]:
        return float(edges[np.flatnonzero(counts[:pile] < 2 * below + 1).max(initial=pile - 6) + 1])
    if not blurred:
        return np.inf
    smooth = np.convolve(counts, np.ones(5) / 5, "same")
    pile = BINS // 4 + int(np.argmax((smooth - np.minimum.accumulate(np.r_[[np.inf] * 2, smooth[2:]]))[BINS // 4 :]))
    valley = int(np.argmin(smooth[2 : pile + 1])) + 2
    return float(edges[(valley + pile) // 2]) if smooth[pile] > 1.2 * smooth[valley] + FEWEST else np.inf


def _extended(observed: Array, signs: Array, hop: int) -> Array:
    """`signs` is 1 or -1 where the true sample lies above or below the one observed, and 0 where it is that one."""
    lowest, highest = np.where(signs < 0, -np.inf, observed), np.where(signs > 0, np.inf, observed)
    estimate = ahead = observed
    for threshold in 1.5 * hop * np.logspace(FIRST_DB / 10, LAST_DB / 10, ROUNDS):
        spectra = stft(ahead[:, None], 4 * hop, hop)[:, 0]
        power = np.square(spectra.real) + np.square(spectra.imag)
        power[1:-1] = 0.5 * power[1:-1] + 0.25 * (power[:-2] + power[2:])
        spectra *= np.maximum(1 - np.float32(threshold) / (power + np.float32(1e-20)), 0)
        before, estimate = estimate, np.clip(istft(spectra, hop, len(observed)), lowest, highest)
        ahead = estimate + np.float32(MOMENTUM) * (estimate - before)
    return estimate
