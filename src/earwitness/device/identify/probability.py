"""From a classifier's scores to probabilities, fitted to held-out recordings.

Before the audio is analysed, a stranger is given one chance in five, and the enrolled devices share the rest equally.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array
from earwitness.device.identify.classifier import DeviceScores

STRANGER_PRIOR = 0.2
NAMED_FROM = {8.0: 0.9, 16.0: 0.6}  # the probability that a name needs, by the reach of the test for a stranger
NONE_FROM = 0.75
CEILINGS = (0.9, 0.999)  # on any probability: with no recording held out, and with a thousand
USUAL_SHARPNESS = 0.7
USUAL_WEIGHTS = (-2.5, 3.8, 1.5, -4.2)  # of the square roots of distance, reach and misfit, and of 1
MOST_LENIENCE = 1.0  # log odds by which an enrolment's own weights may outbid the usual ones
PULL = 1.0  # toward the usual values, which alone count where nothing could be held out


@dataclass(frozen=True)
class DeviceCalibration:
    """`sharpness` scales the devices' scores; `weights` give the log ratio of an enrolled device to a stranger."""

    sharpness: float = USUAL_SHARPNESS
    weights: Sequence[float] = USUAL_WEIGHTS
    ceiling: float = CEILINGS[0]

    def probabilities(self, scores: DeviceScores) -> tuple[Array, float]:
        """Return the probability of each device, and that of none."""
        from scipy.special import expit, logit, softmax

        terms = _terms([scores])[0]
        # Enrolled devices that are far apart make easy strangers, and so a lax fit.
        ratio = min(terms @ self.weights, terms @ USUAL_WEIGHTS + MOST_LENIENCE)
        none = expit(logit(STRANGER_PRIOR) - ratio)
        devices = (1 - none) * softmax(self.sharpness * scores.devices)
        return np.minimum(devices, self.ceiling), float(min(none, self.ceiling))

    def named(self, scores: DeviceScores) -> Array:
        """Tell for each device whether it is likely enough to be named."""
        named: Array = self.probabilities(scores)[0] >= needed_probability(scores)
        return named


def needed_probability(scores: DeviceScores) -> float:
    """Short or noisy audio could hardly expose a stranger, so a name from it must be surer."""
    return round(float(np.interp(scores.reach, list(NAMED_FROM), list(NAMED_FROM.values()))), 2)


def fit_device_calibration(
    known: Sequence[DeviceScores], truth: Array, strangers: Sequence[DeviceScores], recordings: int
) -> DeviceCalibration:
    """Fit to held-out scores of enrolled devices, and to those of devices left out, from so many recordings."""
    from scipy.special import log_softmax

    if not known:
        return DeviceCalibration()
    devices, own, foreign = np.array([scores.devices for scores in known]), _terms(known), _terms(strangers)

    def confusion(sharpness: Array) -> float:
        return -float(log_softmax(sharpness * devices, axis=1)[np.arange(len(truth)), truth].mean())

    def error(weights: Array) -> float:
        return float(np.logaddexp(0, -own @ weights).mean() + np.logaddexp(0, foreign @ weights).mean())

    (sharpness,) = _fitted(confusion, [USUAL_SHARPNESS], [(0.02, 1)], recordings)
    bounds = [(-5, -0.5), (0, 10), (0, 5), (-15, 15)]
    weights = _fitted(error, USUAL_WEIGHTS, bounds, recordings) if strangers else USUAL_WEIGHTS
    return DeviceCalibration(sharpness, weights, float(np.clip((recordings + 1) / (recordings + 2), *CEILINGS)))


def _terms(scores: Sequence[DeviceScores]) -> Array:
    return np.sqrt([(one.distance, one.reach, one.misfit, 1) for one in scores])


def _fitted(
    cost: Callable[[Array], float], usual: Sequence[float], bounds: Sequence[tuple[float, float]], count: int
) -> tuple[float, ...]:
    from scipy.optimize import minimize

    found = minimize(lambda values: count * cost(values) + PULL * np.square(values - usual).sum(), usual, bounds=bounds)
    return tuple(found.x.round(4).tolist())
