"""Giving windows of speech to voices, by a hidden Markov model whose states are the voices.

As in VBx (Landini et al. 2022), a voice is a Gaussian in a PLDA's space, and the voices and the turns are estimated in
turn. Here a window is only ever set against windows that share no audio with it. Otherwise it would resemble whichever
voice it had been given to, and in a short recording the first guess would prove itself. Time grows in step with length.
"""

from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array

REACH = 2  # windows on each side that share audio with one
MEMORY = 6  # windows on each side that have a say in one's voice: the chain has forgotten farther ones
STAY = 0.8  # the chain's probability of not drawing the voice anew
TINY = np.float32(1e-4)


@dataclass(frozen=True, eq=False)
class Windows:
    """Windows in order of time, (count, dimensions), scaled so that their products are log likelihoods.

    Weights on them are (..., count), and any leading axes are worked on at once. `near` holds each window's products
    with itself and with the next ones.
    """

    vectors: Array
    near: tuple[Array, ...]

    @classmethod
    def of(cls, vectors: Array) -> "Windows":
        """Prepare some windows."""
        lags = range(min(REACH + 1, len(vectors)))
        return cls(vectors, tuple(np.einsum("td,td->t", vectors[lag:], vectors[: len(vectors) - lag]) for lag in lags))

    def products(self, weights: Array) -> Array:
        """Sum each window's products with the weighted windows that share no audio with it."""
        sums: Array = weights @ self.vectors @ self.vectors.T - weights * self.near[0]
        for lag, near in enumerate(self.near[1:], 1):
            sums[..., lag:] -= weights[..., :-lag] * near
            sums[..., :-lag] -= weights[..., lag:] * near
        return sums

    def log_likelihoods(self, weights: Array) -> Array:
        """Return each window's log likelihood under each weighted voice, less what all voices share."""
        products, counts = self.products(weights), apart(weights)
        size = (weights * products).sum(-1, keepdims=True) / ((weights * counts).sum(-1, keepdims=True) + 1)
        logs: Array = (products + size / 2) / (counts + 1) - size / 2
        return logs

    def assign(self, weights: Array, rounds: int) -> Array:
        """Improve a guess at the probability of each voice, (..., voices, count)."""
        for _ in range(rounds):
            weights = posteriors(self.log_likelihoods(weights))
        return weights


def apart(weights: Array) -> Array:
    """Sum for each window the weights of those that share no audio with it."""
    counts: Array = weights.sum(-1, keepdims=True) - weights
    for lag in range(1, REACH + 1):
        counts[..., lag:] -= weights[..., :-lag]
        counts[..., :-lag] -= weights[..., lag:]
    return counts


def posteriors(logs: Array) -> Array:
    """Run the forward-backward algorithm on log likelihoods, (..., voices, count), for all windows at once."""
    likelihoods = np.exp(logs - logs.max(-2, keepdims=True)) + TINY
    both = np.stack([likelihoods, likelihoods[..., ::-1]])
    expected, anew = np.ones_like(both), (1 - STAY) / logs.shape[-2]
    for _ in range(MEMORY):
        seen = both[..., :-1] * expected[..., :-1]
        expected[..., 1:] = seen * (STAY / seen.sum(-2, keepdims=True)) + anew
    joint = likelihoods * expected[0] * expected[1, ..., ::-1]
    probabilities: Array = joint / joint.sum(-2, keepdims=True)
    return probabilities
