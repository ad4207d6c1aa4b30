"""From a classifier's scores to probabilities, fitted to held-out recordings.

Before the audio is analysed, a stranger is given one chance in five, and the enrolled devices share the rest equally.

There are two lines of evidence, and the one that supports its device more strongly is used. The colour is fine enough
to tell many microphones apart, but another room, seat or talker may spoil it. Traits are coarser, and hold anywhere.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array
from earwitness.device.identify.classifier import DeviceScores

STRANGER_PRIOR = 0.2
NAMED_FROM = {8.0: 0.9, 16.0: 0.6}  # the probability that a name needs, by the reach of the test for a stranger
NAMED_BY_TRAITS = 0.75
NONE_FROM = 0.75
COLOUR_SHARE = 0.05  # what is left of the colour's weight among devices, in an unknown room
CLEAR_LEAD = (1.5, 2.5)  # log ratio between the two likeliest devices from which traits count in spite of noise
VETO_FROM, VETO_WEIGHT = -2.0, 4.0  # traits with a lower log ratio count against a colour that fits
PLAIN_PAUSES = (0.8, 1.0)  # how quiet a recording is, from which its own device in its own place would agree in traits
DOUBT_FROM, DOUBT_WEIGHT = 0.5, 2.0  # traits with a lower log ratio then leave a colour that fits in doubt
DOUBT_BELOW = 1.5  # but only where they are this far under nine in ten of the enrolment's own held-out recordings
CEILINGS = (0.9, 0.999)  # on any probability: with no recording held out, and with a thousand
USUAL_SHARPNESS = 0.7
USUAL_WEIGHTS = (-2.5, 3.8, 1.5, -4.2)  # of the square roots of distance, reach and misfit, and of 1
MOST_LENIENCE = 1.0  # log odds by which an enrolment's own weights may outbid the usual ones
PULL = 1.0  # toward the usual values, which alone count where nothing could be held out


@dataclass(frozen=True, eq=False)
class Judgement:
    """`order` lists the devices from the likeliest; the arrays are by device. A name needs a probability of `needed`.

    `log10_lr` sets each device against its strongest rival, be that another enrolled device or a stranger.
    """

    order: Array
    probabilities: Array
    of_none: float
    needed: float
    log10_lr: Array
    by_traits: bool


@dataclass(frozen=True)
class DeviceCalibration:
    """`sharpness` scales the devices' scores; `weights` give the log ratio of an enrolled device to a stranger.

    In quiet audio, traits with a log ratio under `doubt_from` are unlike those of the device's own recordings.
    """

    sharpness: float = USUAL_SHARPNESS
    weights: Sequence[float] = USUAL_WEIGHTS
    ceiling: float = CEILINGS[0]
    doubt_from: float = DOUBT_FROM

    def by_colour(self, scores: DeviceScores) -> Array:
        """Return each device's log ratio to a stranger, for a recording made as the enrolment was."""
        from scipy.special import log_softmax

        terms = _terms([scores])[0]
        # Enrolled devices that are far apart make easy strangers, and so a lax fit.
        ratio = min(terms @ self.weights, terms @ USUAL_WEIGHTS + MOST_LENIENCE)
        ratios: Array = ratio + log_softmax(self.sharpness * scores.devices) + np.log(len(scores.devices))
        return ratios

    def judge(self, scores: DeviceScores, alike: Sequence[Sequence[int]] = ()) -> Judgement:
        """Weigh all propositions. Of each pair of devices in `alike`, neither is held likelier than the other."""
        from scipy.special import softmax

        ratios, by_traits = _stronger(self.by_colour(scores), scores, self.doubt_from)
        order = np.argsort(-ratios, kind="stable")
        for group in _groups(alike):
            ratios[group] = np.logaddexp.reduce(ratios[group]) - np.log(len(group))
        shares = softmax(np.r_[ratios + np.log((1 - STRANGER_PRIOR) / len(ratios)), np.log(STRANGER_PRIOR)])
        shares, bound = np.minimum(shares, self.ceiling), np.log10(self.ceiling / (1 - self.ceiling))
        second, best = np.sort(ratios)[-2:] if len(ratios) > 1 else (0, ratios[0])
        rivals = np.where(ratios == best, second, best).clip(0)
        # Short or noisy audio could hardly expose a stranger, so a name from it must be surer.
        needed = np.interp(scores.reach, list(NAMED_FROM), list(NAMED_FROM.values()))
        return Judgement(
            order=order,
            probabilities=shares[:-1],
            of_none=float(shares[-1]),
            needed=NAMED_BY_TRAITS if by_traits else round(float(needed), 2),
            log10_lr=((ratios - rivals) / np.log(10)).clip(-bound, bound),
            by_traits=by_traits,
        )

    def named(self, scores: DeviceScores) -> Array:
        """Tell for each device whether it is likely enough to be named."""
        judged = self.judge(scores)
        named: Array = judged.probabilities >= judged.needed
        return named


def _stronger(colour: Array, scores: DeviceScores, doubt_from: float) -> tuple[Array, bool]:
    """Return the log ratios of the stronger line of evidence, and whether that is the traits."""
    if (traits := scores.traits) is None:
        return colour, False
    heed = max(scores.quiet, float(np.interp(np.ptp(np.sort(traits)[-2:]), CLEAR_LEAD, (0, 1))))
    colour = colour + heed * VETO_WEIGHT * np.minimum(traits - VETO_FROM, 0)
    ranks = heed * traits + COLOUR_SHARE * scores.devices
    anywhere = traits[ranks.argmax()] + ranks - ranks.max()
    if anywhere.max() > colour.max():
        return anywhere, True
    doubt = np.interp(scores.quiet, PLAIN_PAUSES, (0, DOUBT_WEIGHT)) * max(doubt_from - traits[colour.argmax()], 0)
    even = np.log(len(colour) * STRANGER_PRIOR / (1 - STRANGER_PRIOR))  # at which a device is as likely as a stranger
    return colour - np.clip(colour.max() - even, 0, doubt), False


def _groups(pairs: Sequence[Sequence[int]]) -> list[list[int]]:
    """Join pairs that share a member."""
    groups: list[set[int]] = []
    for pair in map(set, pairs):
        groups = [*(group for group in groups if not group & pair), pair.union(*filter(pair.intersection, groups))]
    return [sorted(group) for group in groups]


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
    ceiling = float(np.clip((recordings + 1) / (recordings + 2), *CEILINGS))
    traits = [s.traits[own] for s, own in zip(known, truth, strict=True) if s.traits is not None and s.traits.any()]
    doubt_from = min(round(float(np.quantile(traits or [0], 0.1)) - DOUBT_BELOW, 2), DOUBT_FROM)
    return DeviceCalibration(sharpness, weights, ceiling, doubt_from)


def _terms(scores: Sequence[DeviceScores]) -> Array:
    return np.sqrt([(one.distance, one.reach, one.misfit, 1) for one in scores])


def _fitted(
    cost: Callable[[Array], float], usual: Sequence[float], bounds: Sequence[tuple[float, float]], count: int
) -> tuple[float, ...]:
    from scipy.optimize import minimize

    found = minimize(lambda values: count * cost(values) + PULL * np.square(values - usual).sum(), usual, bounds=bounds)
    return tuple(found.x.round(4).tolist())
