"""The default classifier: a Gaussian model of each device's channel estimate, in the noise of the recording at hand.

    estimate = device's mean, given the noise + what the recording shares + what varies by segment + the network's error

Noise bends an estimate toward the noise's own spectrum, so each mean is a linear function of the noise, learnt from
noisy copies of the enrolment. A device that was not enrolled is modelled as a near relative of one that was.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from earwitness.base.errors import ModelError
from earwitness.base.lazy import lazy
from earwitness.base.types import Array
from earwitness.device import spreads
from earwitness.device.channel import CHANNEL, FLOOR, Pooled, channel_model, conditions
from earwitness.device.spreads import log_density

NOISE_AXES = 3
RIDGE = 50.0  # segments' worth of belief that noise bends all devices alike
RUN = 8  # segments that are taken to share a talker and a place
PRIOR_RUNS, PRIOR_SEGMENTS, PRIOR_DEVICES = 8, 100, 3  # the worth of the general spreads beside the enrolment's own
LEAK = 0.02  # share of the variance of the noise's ripple that reaches the estimate
FOREIGN_FLOOR = 10  # a scene's noise differs from a device's by this many times what recordings do
MOST_FLOOR_EVIDENCE = np.log(20)


@dataclass(frozen=True, eq=False)
class DeviceScores:
    """`devices` holds log likelihoods. The rest weigh the best of them against a stranger.

    `distance` is the squared miss that another microphone would explain, and `misfit` what is left of it for each
    band. `reach` is the log ratio to a stranger of a perfect fit: the most that audio this long and noisy can show.

    `traits` holds each device's log ratio to a stranger by its traits, where the enrolment has any. `quiet` falls from
    1 to 0 as noise that the enrolment lacked covers the pauses.
    """

    devices: Array
    distance: float
    reach: float
    misfit: float
    traits: Array | None = None
    quiet: float = 0


@dataclass(frozen=True, eq=False)
class Classifier:
    """`means` is (devices, 1 + noise axes, bands); `centre` and `axes` turn a condition into those axes.

    `between` and `within` are the covariances between and within recordings. `floors` are the devices' spectra in
    pauses, `floor_spread` their covariance between segments, and `loudest_floor` the upper quartile of their level.
    `network` is the SHA-256 of the channel network whose estimates it was fitted to.
    """

    means: Array
    centre: Array
    axes: Array
    between: Array
    within: Array
    floors: Array
    floor_spread: Array
    loudest_floor: Array
    network: str

    def expected(self, pooled: Pooled) -> Array:
        """Return the estimate that each device would give in this recording's noise, (devices, bands)."""
        means: Array = _design(pooled.condition[None], self.centre, self.axes)[0] @ self.means
        return means[:, : len(pooled.channel)]

    def spread(self, pooled: Pooled) -> Array:
        """Return the covariance of this recording's estimate about its device's."""
        bands = len(pooled.channel)
        ripples = pooled.floor - np.array([pooled.channel, self.means[:, 0, :bands].mean(0)])
        ripples -= ripples @ spreads.smoothing(bands).T  # hum and other peaks of the noise leak into every segment
        between = self.between[:bands, :bands] + LEAK * ripples.T @ ripples * spreads.nearness(bands)
        covariance: Array = between + (self.within[:bands, :bands] + pooled.errors) / pooled.count
        return covariance

    def scores(self, pooled: Pooled) -> DeviceScores:
        """Weigh a recording against each device, and against a stranger."""
        if pooled.network != self.network:
            raise ModelError("the devices were enrolled with another channel network than measured this recording")
        misses, spread = pooled.channel - self.expected(pooled), self.spread(pooled)
        own, own_peak = log_density(misses, spread)
        stranger, stranger_peak = log_density(misses, spread + self._relatives[: len(spread), : len(spread)])
        own_miss, stranger_miss = 2 * (own_peak - float(own.max())), 2 * (stranger_peak - float(stranger.max()))
        return DeviceScores(
            devices=own + self._self_noise(pooled),
            distance=max(own_miss - stranger_miss, 0),
            reach=own_peak - stranger_peak,
            misfit=stranger_miss / len(spread),
        )

    def without(self, device: int) -> "Classifier":
        """Return the classifier to which one of its devices is a stranger."""
        return replace(self, means=np.delete(self.means, device, 0), floors=np.delete(self.floors, device, 0))

    @lazy
    def _relatives(self) -> Array:
        """How two devices differ: as the enrolled ones do, and where those are few as microphones do in general."""
        offsets = self.means[:, 0] - self.means[:, 0].mean(0)
        general = spreads.microphones(offsets.shape[1])
        covariance: Array = (offsets.T @ offsets + PRIOR_DEVICES * general) / (len(offsets) + 1)
        return covariance

    def _self_noise(self, pooled: Pooled) -> Array:
        """Weigh the noise in the pauses, unless it is louder than the enrolment's or fits no device: the scene's.

        The evidence is capped, since the pauses of an enrolment also hold the room in which it was made.
        """
        bands = len(pooled.floor)
        if np.mean(pooled.floor - pooled.channel) > self.loudest_floor:
            return np.zeros(len(self.floors))
        misses, spread = pooled.floor - self.floors[:, :bands], self.floor_spread[:bands, :bands]
        recordings = channel_model(self.network).arrays["between"][:bands, :bands]
        foreign = log_density(misses, spread + FOREIGN_FLOOR * recordings)[0].max()
        own = log_density(misses, spread)[0] - foreign
        evidence: Array = np.logaddexp(0, own - max(own.max() - MOST_FLOOR_EVIDENCE, 0))
        return evidence


def fit_classifier(labels: Array, clean: Sequence[Array], noisy: Sequence[Array], bands: int) -> Classifier:
    """Fit to each recording's estimates and those of its noisy copies. Labels count from 0 and miss no device."""
    groups = [*clean, *noisy]
    estimates = np.concatenate(groups)
    owners = np.repeat([*labels, *labels], [len(group) for group in groups])
    channels, doubts = estimates[:, CHANNEL, :bands].astype(np.float64), conditions(estimates).astype(np.float64)
    devices = [owners == device for device in range(max(labels) + 1)]

    centre = doubts.mean(0)
    variances, directions = np.linalg.eigh(np.cov(doubts.T))
    axes = directions[:, -NOISE_AXES:] / np.sqrt(variances[-NOISE_AXES:] + 1e-3)
    design = _design(doubts, centre, axes)
    means = _regress(design, channels, devices)

    residuals = channels.copy()
    for mine, mean in zip(devices, means, strict=True):
        residuals[mine] -= design[mine] @ mean
    recordings = np.split(residuals, np.cumsum([len(group) for group in groups])[:-1])
    runs = [run for recording in recordings for run in np.array_split(recording, max(round(len(recording) / RUN), 1))]
    prior = channel_model().arrays["within"][:bands, :bands]
    within = _scatter(np.concatenate([run - run.mean(0) for run in runs]), len(runs), prior, PRIOR_SEGMENTS)
    seen = _scatter(np.array([run.mean(0) for run in runs]), len(devices), spreads.recordings(bands), PRIOR_RUNS)
    between = seen / 2 + spreads.talkers(bands, 0.1, 1.5)  # a new talker strays where no enrolled one did
    between *= 1 + np.mean(1 / np.bincount(labels))  # the means are uncertain too

    pauses = np.concatenate(clean)[:, FLOOR, :bands].astype(np.float64)
    floors = np.array([pauses[mine[: len(pauses)]].mean(0) for mine in devices])
    floor_spread = _scatter(pauses - floors[owners[: len(pauses)]], len(devices), prior + 0.05 * np.eye(bands), 50)
    floor_spread += spreads.talkers(bands, 0.5, 3.0)  # a little of the voice is left in every pause
    loudest_floor = np.quantile((pauses - channels[: len(pauses)]).mean(1), 0.75)
    return Classifier(
        means, centre, axes, between, within, floors, floor_spread, np.array(loudest_floor), channel_model().sha256
    )


def _design(doubts: Array, centre: Array, axes: Array) -> Array:
    design: Array = np.c_[np.ones(len(doubts)), ((doubts - centre) @ axes).clip(-3, 3)]
    return design


def _regress(design: Array, channels: Array, devices: list[Array]) -> Array:
    """Fit the slopes that all devices share, then each device's own mean and its departure from those slopes."""
    parts = [(design[mine], channels[mine]) for mine in devices]
    centred = np.concatenate([x - x.mean(0) for x, _ in parts])
    shared = np.linalg.solve(centred.T @ centred + np.eye(1 + NOISE_AXES), centred.T @ np.vstack([y for _, y in parts]))
    penalty = np.diag([0] + [RIDGE] * NOISE_AXES)
    return np.array([np.linalg.solve(x.T @ x + penalty, x.T @ y + penalty @ shared) for x, y in parts])


def _scatter(residuals: Array, fitted: int, prior: Array, worth: float) -> Array:
    covariance: Array = (residuals.T @ residuals + worth * prior) / (max(len(residuals) - fitted, 0) + worth)
    return covariance
