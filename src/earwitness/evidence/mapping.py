"""From a score, and from measures of the two recordings, to a log likelihood ratio.

    LR = exp(slope x (score - threshold)) + floor

Slope, threshold and floor are functions of the measures: linear, plus one small hidden layer. The floor stands for
same-speaker pairs that score as strangers do. For given measures, a higher score never gives a lower ratio.

A case's population is never quite the calibration's, and the error that harms is support for the same speaker. So
support beyond the weakest is given only after a margin has been taken from it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from earwitness.base.types import Array

HIDDEN = 12
FARTHEST = 5  # standard deviations of a measure
STEPS, BATCH, LEARNING_RATE = 1_500, 512, 0.02
RIDGE, MANY_SPEAKERS = 0.2, 60  # the penalty is the first over the number of speakers, up to the second
MEASURE_NOISE = 0.1  # standard deviations, added in the fit so that no single recording can be learnt by heart
MARGIN_FROM, MARGIN_SHARE, MOST_MARGIN = 0.4, 0.65, 0.9  # in log10 units
START = (0.7, 0.5, 1.5)  # log slope, threshold, and the log of -ln floor


@dataclass(frozen=True, eq=False)
class Mapping:
    """`mean` and `deviation` standardise the score and then each measure. The last row of each matrix is its offset."""

    mean: Array
    deviation: Array
    hidden: Array
    outputs: Array

    def log10_lr(self, scores: Array, measures: Array) -> Array:
        """Return the ratios of scores, (trials,), with their measures, (trials, measures)."""
        log10_lr: Array = _forward(self.hidden, self.outputs, *self._standard(scores, measures))[0] / np.log(10)
        cautious: Array = log10_lr - np.clip(MARGIN_SHARE * (log10_lr - MARGIN_FROM), 0, MOST_MARGIN)
        return cautious

    def level(self, scores: Array, measures: Array) -> Array:
        """Return the log10 ratios without the floor and the margin, which are straight in the score."""
        level: Array = _forward(self.hidden, self.outputs, *self._standard(scores, measures))[3] / np.log(10)
        return level

    def _standard(self, scores: Array, measures: Array) -> tuple[Array, Array]:
        inputs = np.ones((len(scores), len(self.mean)), measures.dtype)
        inputs[:, :-1] = ((measures - self.mean[1:]) / self.deviation[1:]).clip(-FARTHEST, FARTHEST)
        return (scores - self.mean[0]) / self.deviation[0], inputs


def fit_mapping(scores: Array, measures: Array, same: Array, weights: Array, speakers: int) -> Mapping:
    """Minimise the weighted Cllr by Adam. The fewer the `speakers`, the less the measures are allowed to say."""
    rng, both = np.random.default_rng(0), np.c_[scores, measures].astype(np.float32)
    count, balance = measures.shape[1], np.where(same, 1 / same.sum(), 1 / (~same).sum()) / 2
    mean = (balance @ both).astype(np.float32)
    deviation = np.sqrt(balance @ np.square(both - mean)).astype(np.float32) + np.float32(0.02)
    hidden, outputs = rng.normal(0, count**-0.5, (count + 1, HIDDEN)), np.zeros((HIDDEN + count + 1, len(START)))
    outputs[-1] = START
    fitted = Mapping(mean, deviation, hidden.astype(np.float32), outputs.astype(np.float32))
    scores, inputs = fitted._standard(both[:, 0], both[:, 1:])
    noise = np.c_[rng.normal(0, MEASURE_NOISE, (8 * BATCH, count)), np.zeros(8 * BATCH)].astype(np.float32)
    doubt = 1 / (2 + speakers**2)  # in each label (Platt 1999), for trials that separate
    truth = np.where(same, 1 - doubt, doubt).astype(np.float32)
    moments = [np.zeros((2, *each.shape), np.float32) for each in (hidden, outputs)]
    drawn = rng.choice(len(same), (STEPS, BATCH), p=balance * weights / (balance @ weights))
    for step, rows in enumerate(drawn, 1):
        noisy = inputs[rows] + noise[rng.integers(7 * BATCH) :][:BATCH]
        gradients = _gradients(fitted.hidden, fitted.outputs, scores[rows], noisy, truth[rows])
        rate = LEARNING_RATE * min(step / 50, 1 - step / STEPS)
        for values, gradient, (first, second) in zip((fitted.hidden, fitted.outputs), gradients, moments, strict=True):
            gradient[:-1] += 2 * RIDGE / min(speakers, MANY_SPEAKERS) * values[:-1]
            first += 0.1 * (gradient - first)
            second += max(0.01, 1 / step) * (gradient**2 - second)
            values -= rate * first / (np.sqrt(second) + 1e-6)
    return fitted


def _forward(hidden: Array, outputs: Array, scores: Array, inputs: Array) -> tuple[Array, ...]:
    units = np.tanh(inputs @ hidden)
    raw = units @ outputs[:HIDDEN] + inputs @ outputs[HIDDEN:]
    slope, _, depth = np.exp(raw.clip(-8, 4)).T
    level = slope * (scores - raw[:, 1])
    return np.logaddexp(level, -depth), units, slope, level, depth


def _gradients(hidden: Array, outputs: Array, scores: Array, inputs: Array, truth: Array) -> tuple[Array, Array]:
    """Return the gradients of the mean cross-entropy by both matrices."""
    log_lr, units, slope, level, depth = _forward(hidden, outputs, scores, inputs)
    rising = expit(level + depth)
    by_raw = np.stack([rising * level, -rising * slope, (rising - 1) * depth], 1)
    by_raw *= (expit(log_lr) - truth)[:, None] / len(truth)
    by_units = by_raw @ outputs[:HIDDEN].T * (1 - units**2)
    return inputs.T @ by_units, np.vstack([units.T @ by_raw, inputs.T @ by_raw])
