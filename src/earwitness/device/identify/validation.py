"""Cross-validation of an enrolment, by recording. It gives the figures to report and the calibration.

Devices are often enrolled on the same talkers or the same playback. A classifier that had met a held-out talker on
another device would flatter itself, so recordings that stray from their devices in the same way are held out together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from earwitness.base.types import Array
from earwitness.base.workers import threaded
from earwitness.device import spreads
from earwitness.device.channel import pool
from earwitness.device.identify.classifier import Classifier, DeviceScores, fit_classifier
from earwitness.device.identify.measure import Measured
from earwitness.device.identify.probability import DeviceCalibration, fit_device_calibration
from earwitness.device.identify.signatures import Signatures
from earwitness.device.paper.svm import Svm, fit_svm

FOLDS = 5
MOST_GROUPS = 20  # of recordings that stray alike
SEGMENT_TRIALS = 40  # clean and as many noisy, for each device
ALIKE = 0.15  # share of two devices' clean trials that each gives to the other
WHOLE, WHOLE_NOISY, SEGMENT, SEGMENT_NOISY = range(4)


@dataclass(frozen=True)
class EnrolmentValidation:
    """Shares of held-out audio, from 0 to 1. Noise is white, coloured or babble, simulated at 8 to 32 dB.

    `confusions` counts clean recordings, with a row for each true device. `named` is the share of recordings, clean
    and noisy, that get their device's name; `strangers_refused` the share that get none once their device is left out.
    Both come from calibrations that were fitted without the recordings they judge.
    `accuracy` and `confusions` are those of the method enrolled; the other figures are the default method's.
    """

    recordings: int
    accuracy: float
    segment_accuracy: float
    noisy_segment_accuracy: float
    named: float
    strangers_refused: float
    confusions: Sequence[Sequence[int]]
    alike: Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class _Trial:
    kind: int
    device: int
    closest: int
    scores: DeviceScores
    as_stranger: DeviceScores


def fit_both(labels: Array, recordings: Sequence[Measured], bands: int) -> tuple[Classifier, Svm | None]:
    """Fit the default classifier, and the paper's where the recordings have its features."""
    classifier = fit_classifier(labels, [one.estimates for one in recordings], [one.noisy for one in recordings], bands)
    features = np.concatenate([one.features for one in recordings])
    owners = np.repeat(labels, [len(one.features) for one in recordings])
    return classifier, fit_svm(features, owners) if features.size else None


def cross_validate(
    names: Sequence[str], labels: Array, recordings: Sequence[Measured], bands: int
) -> tuple[EnrolmentValidation | None, DeviceCalibration]:
    """Hold out each recording of the devices that have several. There is no validation where none has."""
    folds = _folds(labels, recordings, bands)
    run = partial(_held_out, labels, recordings, bands)
    parts = list(threaded(run, [folds == fold for fold in np.unique(folds[folds >= 0])]))
    trials = [trial for part in parts for trial in part]
    if not trials:
        return None, DeviceCalibration()
    confusions = _confusions(trials, len(names))
    named, refused = _naming(parts, len(names))
    right = (np.trace(confusions, axis1=1, axis2=2) / confusions.sum((1, 2))).round(4).tolist()
    return EnrolmentValidation(
        recordings=int(confusions[WHOLE].sum()),
        accuracy=right[WHOLE],
        segment_accuracy=right[SEGMENT],
        noisy_segment_accuracy=right[SEGMENT_NOISY],
        named=round(float(np.mean(named)), 4),
        strangers_refused=round(float(np.mean(refused)), 4),
        confusions=confusions[WHOLE].tolist(),
        alike=[[names[one], names[other]] for one, other in _alike(confusions)],
    ), _calibration(trials, len(names))


def _confusions(trials: Sequence[_Trial], devices: int) -> Array:
    """Count trials by (kind, true device, closest device)."""
    confusions = np.zeros((4, devices, devices), int)
    for trial in trials:
        confusions[trial.kind, trial.device, trial.closest] += 1
    return confusions


def _calibration(trials: Sequence[_Trial], devices: int) -> DeviceCalibration:
    confusions = _confusions(trials, devices)
    twins = {device for pair in _alike(confusions) for device in pair}
    return fit_device_calibration(
        [trial.scores for trial in trials],
        np.array([trial.device for trial in trials]),
        [trial.as_stranger for trial in trials if trial.device not in twins],
        int(confusions[WHOLE].sum()),
    )


def _naming(folds: Sequence[Sequence[_Trial]], devices: int) -> tuple[list[bool], list[bool]]:
    """Tell of each whole recording whether it gets its device's name, and whether it gets none as a stranger.

    The calibration that judges it is fitted without its fold and, for a stranger, without its device.
    """
    named, refused = [], []
    for fold in folds:
        seen = [trial for other in folds if other is not fold for trial in other]
        wholes = [trial for trial in fold if trial.kind in (WHOLE, WHOLE_NOISY)]
        calibration = _calibration(seen, devices)
        named += [bool(calibration.named(trial.scores)[trial.device]) for trial in wholes]
        for group in {trial.device % FOLDS for trial in wholes}:
            calibration = _calibration([trial for trial in seen if trial.device % FOLDS != group], devices)
            refused += [not calibration.named(t.as_stranger).any() for t in wholes if t.device % FOLDS == group]
    return named, refused


def _folds(labels: Array, recordings: Sequence[Measured], bands: int) -> Array:
    """Give each recording a fold, or -1 where it is its device's only one. No fold holds all of a device."""
    from scipy.cluster.hierarchy import fcluster, ward

    strays = np.array([pool(recording.estimates, bands).channel for recording in recordings])
    devices = [labels == device for device in np.unique(labels)]
    for mine in devices:
        strays[mine] -= strays[mine].mean(0)
    root = np.linalg.cholesky(spreads.recordings(bands) + 0.01 * np.eye(bands) + spreads.ANY_LEVEL)
    groups = fcluster(ward(np.linalg.solve(root, strays.T).T), min(np.bincount(labels).max(), MOST_GROUPS), "maxclust")
    folds: Array = groups % FOLDS
    for mine in devices:
        if len(np.unique(folds[mine])) == 1:
            folds[mine] = np.arange(mine.sum()) % FOLDS if mine.sum() > 1 else -1
    return folds


def _held_out(labels: Array, recordings: Sequence[Measured], bands: int, held: Array) -> list[_Trial]:
    classifier, svm = fit_both(labels[~held], [recordings[index] for index in np.flatnonzero(~held).tolist()], bands)
    signatures = Signatures.of(labels[~held], [recordings[index].profile() for index in np.flatnonzero(~held).tolist()])
    others = [(signatures.without(device), classifier.without(device)) for device in range(labels.max() + 1)]
    trials = []
    for index in np.flatnonzero(held).tolist():
        recording, device = recordings[index], int(labels[index])
        parts = [(WHOLE, recording.estimates, recording.profile()), (WHOLE_NOISY, recording.noisy, None)]
        count = max(SEGMENT_TRIALS // int((labels == device).sum()), 1)
        for kind, estimates in ((SEGMENT, recording.estimates), (SEGMENT_NOISY, recording.noisy)):
            cuts = [slice(start, start + 1) for start in range(0, len(estimates), -(-len(estimates) // count))]
            parts += [(kind, estimates[cut], recording.profile(cut) if kind == SEGMENT else None) for cut in cuts]
        for kind, estimates, profile in parts:
            pooled, (rest, without) = pool(estimates, bands), others[device]
            scores = signatures.scores(classifier, pooled, profile)
            closest = (
                svm.vote(recording.features) if svm and kind == WHOLE else DeviceCalibration().judge(scores).order[0]
            )
            as_stranger = rest.scores(without, pooled, profile) if kind < SEGMENT else without.scores(pooled)
            trials.append(_Trial(kind, device, int(closest), scores, as_stranger))
    return trials


def _alike(confusions: Array) -> list[tuple[int, int]]:
    clean = confusions[WHOLE] + confusions[SEGMENT]
    totals = clean.sum(1)
    return [
        (one, other)
        for one, other in combinations(range(len(clean)), 2)
        if clean[one, other] + clean[other, one] > ALIKE * (totals[one] + totals[other])
    ]
