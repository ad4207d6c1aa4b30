"""The default classifier: a Gaussian model of each device's channel estimate, in the noise of the recording at hand.

    estimate = device's mean, given the noise + what the recording shares + what varies by segment + the network's error

Noise bends an estimate toward the noise's own spectrum, so each mean is a linear function of the noise, learnt from
noisy copies of the enrolment. A device that was not enrolled is modelled as a near relative of one that was.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from earwitness.base.lazy import lazy
from earwitness.base.types import Array
from earwitness.device.bands import BAND_FILTERS, DB_PER_NEPER
from earwitness.device.channel import CHANNEL, FLOOR, Pooled, channel_model, conditions

NOISE_AXES = 3
RIDGE = 50.0  # segments' worth of belief that noise bends all devices alike
RUN = 8  # segments that are taken to share a talker and a place
TALKERS = 0.2  # share of the spread between the training recordings that any new recording is allowed
PRIOR_RUNS, PRIOR_SEGMENTS = 20, 100  # the worth of the shipped covariances beside the enrolment's own
LASTING = 0.2  # share of the network's error that more segments do not average away
MOST_FLOOR_EVIDENCE = np.log(20)
ANY_LEVEL = 10.0  # variance of the level, which says nothing


@dataclass(frozen=True, eq=False)
class Classifier:
    """`means` is (devices, 1 + noise axes, bands); `centre` and `axes` turn a condition into those axes.

    `lasting` and `passing` are the covariances between and within recordings. `floors` are the devices' spectra in
    pauses, and `floor_spread` their covariance between segments.
    """

    means: Array
    centre: Array
    axes: Array
    lasting: Array
    passing: Array
    floors: Array
    floor_spread: Array

    def expected(self, pooled: Pooled) -> Array:
        """Return the estimate that each device would give in this recording's noise, (devices, bands)."""
        means: Array = _design(pooled.condition[None], self.centre, self.axes)[0] @ self.means
        return means[:, : len(pooled.channel)]

    def spread(self, pooled: Pooled) -> Array:
        """Return the covariance of this recording's estimate about its device's."""
        used = np.s_[: len(pooled.channel), : len(pooled.channel)]
        errors = pooled.errors * (LASTING + (1 - LASTING) / pooled.count)
        covariance: Array = self.lasting[used] + self.passing[used] / pooled.count + errors
        return covariance

    def scores(self, pooled: Pooled) -> "Scores":
        """Weigh a recording against each device, and against a stranger."""
        misses, spread = pooled.channel - self.expected(pooled), self.spread(pooled)
        own, own_peak = _log_density(misses, spread)
        stranger, stranger_peak = _log_density(misses, spread + self._relatives[: len(spread), : len(spread)])
        return Scores(own + self._self_noise(pooled), float(own.max() - stranger.max()), own_peak - stranger_peak)

    def without(self, device: int) -> "Classifier":
        """Return the classifier to which one of its devices is a stranger."""
        return replace(self, means=np.delete(self.means, device, 0), floors=np.delete(self.floors, device, 0))

    @lazy
    def _relatives(self) -> Array:
        """How two devices differ: half as the enrolled ones do, half as microphones do in general."""
        offsets = self.means[:, 0] - self.means[:, 0].mean(0)
        factors = microphone_factors()[: offsets.shape[1]]
        covariance: Array = offsets.T @ offsets / max(len(offsets) - 1, 1) + factors @ factors.T / 2
        return covariance

    def _self_noise(self, pooled: Pooled) -> Array:
        """Pauses hold the device's own noise or else the scene's, which fits no device and so favours none.

        The evidence is capped, since the pauses of an enrolment also hold the room in which it was made.
        """
        bands = len(pooled.floor)
        misses, spread = pooled.floor - self.floors[:, :bands], self.floor_spread[:bands, :bands]
        own = _log_density(misses, spread)[0]
        own -= _log_density(misses, spread + channel_model().arrays["between"][:bands, :bands])[0].max()
        evidence: Array = np.logaddexp(0, own - max(own.max() - MOST_FLOOR_EVIDENCE, 0))
        return evidence


@dataclass(frozen=True, eq=False)
class Scores:
    """`devices` holds log likelihoods. `enrolled` is the log ratio of the best device to a stranger.

    `reach` is what that ratio would be for a perfect fit: the most that audio of this length and noise can show.
    """

    devices: Array
    enrolled: float
    reach: float


@cache
def microphone_factors() -> Array:
    """Return factors, (bands, factors), of the difference between two microphones: ripple and bass roll-off."""
    bins, orders = np.arange(len(BAND_FILTERS))[:, None], np.arange(160)
    ripple_db = np.cos(np.pi * bins / bins[-1] * orders) * 2.5 / (2 + orders)
    factors: Array = BAND_FILTERS.T @ np.c_[ripple_db, np.exp(-bins / [3, 8]) * [6, 2]] / DB_PER_NEPER
    return factors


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
    within, between = (channel_model().arrays[name][:bands, :bands] for name in ("within", "between"))
    lasting = _scatter(np.array([run.mean(0) for run in runs]), len(devices), 2 * TALKERS * between, PRIOR_RUNS)
    lasting = (lasting + TALKERS * between) * (1 + np.mean(1 / np.bincount(labels)))  # the means are uncertain too
    passing = _scatter(np.concatenate([run - run.mean(0) for run in runs]), len(runs), within, PRIOR_SEGMENTS)

    pauses = np.concatenate(clean)[:, FLOOR, :bands].astype(np.float64)
    floors = np.array([pauses[mine[: len(pauses)]].mean(0) for mine in devices])
    floor_spread = _scatter(pauses - floors[owners[: len(pauses)]], len(devices), within + 0.05 * np.eye(bands), 50)
    return Classifier(means, centre, axes, lasting, passing, floors, floor_spread)


def _design(doubts: Array, centre: Array, axes: Array) -> Array:
    design: Array = np.c_[np.ones(len(doubts)), ((doubts - centre) @ axes).clip(-3, 3)]
    return design


def _regress(design: Array, channels: Array, devices: list[Array]) -> Array:
    """Fit the slopes that all devices share, then each device's own mean and its departure from those slopes."""
    centred = [(design[mine] - design[mine].mean(0), channels[mine]) for mine in devices]
    penalty = np.diag([0] + [RIDGE] * NOISE_AXES)
    shared = np.linalg.solve(
        sum(x.T @ x for x, _ in centred) + np.eye(1 + NOISE_AXES), sum(x.T @ y for x, y in centred)
    )
    own = [
        np.linalg.solve(design[mine].T @ design[mine] + penalty, design[mine].T @ channels[mine] + penalty @ shared)
        for mine in devices
    ]
    return np.array(own)


def _scatter(residuals: Array, fitted: int, prior: Array, worth: float) -> Array:
    covariance: Array = (residuals.T @ residuals + worth * prior) / (max(len(residuals) - fitted, 0) + worth)
    return covariance


def _log_density(misses: Array, covariance: Array) -> tuple[Array, float]:
    """Return the Gaussian log density of each row, and that of no miss at all, both up to one constant."""
    from scipy.linalg import cholesky, solve_triangular

    root = cholesky(covariance + ANY_LEVEL, lower=True, check_finite=False)
    peak = -float(np.log(root.diagonal()).sum())
    return peak - np.square(solve_triangular(root, misses.T, lower=True, check_finite=False)).sum(0) / 2, peak
