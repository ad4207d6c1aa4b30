"""From a classifier's scores to probabilities, fitted to held-out recordings.

Before the audio is heard, a stranger is taken to be as likely as all enrolled devices together, and those as
likely as one another.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array
from earwitness.device.classifier import Scores

NAMED_FROM = 0.7  # probability
CEILINGS = (0.9, 0.999)  # on any probability: with no recording held out, and with a thousand
USUAL_SHARPNESS = 0.7
USUAL_WEIGHTS = (0.7, 0.0, 0.0)  # of the ratio to a stranger, of its reach, and of 1
LEAST_FIT = 0.22  # share of its reach that the ratio to a stranger must attain
PULL = 5.0  # toward the usual values, which alone count where nothing could be held out


@dataclass(frozen=True)
class Calibration:
    """`sharpness` scales the devices' scores; `weights` give the log odds that the device is enrolled at all."""

    sharpness: float = USUAL_SHARPNESS
    weights: Sequence[float] = USUAL_WEIGHTS
    ceiling: float = CEILINGS[0]

    def probabilities(self, scores: Scores) -> tuple[Array, float]:
        """Return the probability of each device, and that of none. Each errs low, so their sum may be below 1."""
        from scipy.special import expit, softmax

        odds = float(_terms([scores])[0] @ self.weights)
        # Enrolled devices that are far apart make easy strangers, so a name must also fit by a standard of its own.
        enrolled = expit(min(odds, scores.enrolled - LEAST_FIT * scores.reach))
        devices = enrolled * softmax(self.sharpness * scores.devices)
        return np.minimum(devices, self.ceiling), float(min(expit(-odds), self.ceiling))


def fit_calibration(known: Sequence[Scores], truth: Array, strangers: Sequence[Scores], recordings: int) -> Calibration:
    """Fit to held-out scores of enrolled devices, and to those of devices left out, from so many recordings."""
    from scipy.special import log_softmax

    if not known:
        return Calibration()
    devices, own, foreign = np.array([scores.devices for scores in known]), _terms(known), _terms(strangers)

    def confusion(sharpness: Array) -> float:
        return -float(log_softmax(sharpness * devices, axis=1)[np.arange(len(truth)), truth].mean())

    def error(weights: Array) -> float:
        return float(np.logaddexp(0, -own @ weights).mean() + np.logaddexp(0, foreign @ weights).mean())

    (sharpness,) = _fitted(confusion, [USUAL_SHARPNESS], [(0.02, 1)], recordings)
    bounds = [(0.05, 1), (-1, 0), (-10, 10)]
    weights = _fitted(error, USUAL_WEIGHTS, bounds, recordings) if strangers else USUAL_WEIGHTS
    return Calibration(sharpness, weights, float(np.clip((recordings + 1) / (recordings + 2), *CEILINGS)))


def _terms(scores: Sequence[Scores]) -> Array:
    return np.array([(one.enrolled, one.reach, 1) for one in scores])


def _fitted(
    cost: Callable[[Array], float], usual: Sequence[float], bounds: Sequence[tuple[float, float]], count: int
) -> tuple[float, ...]:
    from scipy.optimize import minimize

    found = minimize(lambda values: count * cost(values) + PULL * np.square(values - usual).sum(), usual, bounds=bounds)
    return tuple(found.x.round(4).tolist())
