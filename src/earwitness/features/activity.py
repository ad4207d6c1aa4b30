"""The statistical voice activity detector of Sohn, Kim and Sung (1999), on mel band powers.

Each band is Gaussian under both hypotheses; the a priori SNR is decision-directed; a two-state Markov chain gives the
hang-over. Both recursions forget quickly, so each is run for all frames at once and cut off after a few frames of
memory, which takes a handful of array operations in place of a loop over frames.
"""

import numpy as np

from earwitness.base.types import Array

SMOOTHING = 0.98  # weight of the last frame in the a priori SNR
ONSET, OFFSET = 0.2, 0.1  # the chain's transition probabilities
NOISE_SHARE = 0.15  # the quietest frames, from which the noise is estimated
THRESHOLD = 0.3  # on the log odds of speech, less those of the chain at rest
SNR_MEMORY, CHAIN_MEMORY = 4, 12  # frames


def speech_log_odds(bands: Array) -> Array:
    """Return the log of Sohn's decision statistic for each frame of band powers, (frames, bands)."""
    levels = bands.sum(1)
    audible = np.flatnonzero(levels > 1e-8 * levels.mean())  # digital silence says nothing of the noise
    if not len(audible):
        return np.full(len(bands), -np.inf)
    count = int(NOISE_SHARE * len(audible))
    quiet = audible[np.argpartition(levels[audible], count)[: count + 1]]
    posterior = bands / (bands[quiet].mean(0) + np.float32(1e-6) * bands.mean())
    instant = np.maximum(posterior - 1, 0)
    prior, fresh = instant, np.float32(1 - SMOOTHING) * instant
    for _ in range(SNR_MEMORY):
        gain = prior[:-1] / (1 + prior[:-1])
        prior = fresh.copy()
        prior[1:] += np.float32(SMOOTHING) * gain * gain * posterior[:-1]
    ratio = np.exp(np.minimum((posterior * prior / (1 + prior) - np.log1p(prior)).mean(1), 30))
    odds = ratio * (ONSET / OFFSET)
    for _ in range(CHAIN_MEMORY):
        odds[1:] = ratio[1:] * (ONSET + (1 - OFFSET) * odds[:-1]) / (1 - ONSET + OFFSET * odds[:-1])
    log_odds: Array = np.log(odds * (OFFSET / ONSET))
    return log_odds


def voice_activity(bands: Array) -> Array:
    """Tell for each frame whether it is active."""
    return speech_log_odds(bands) > THRESHOLD
