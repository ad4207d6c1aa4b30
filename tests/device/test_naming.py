import numpy as np

from earwitness.device.identify import validation
from earwitness.device.identify.classifier import DeviceScores


def test_naming_is_judged_by_calibrations_fitted_without_the_trial(monkeypatch):
    def scores():
        return DeviceScores(devices=np.zeros(3), distance=1.0, reach=10.0, misfit=0.0)

    folds = [[validation._Trial(validation.WHOLE, d, d, scores(), scores()) for d in range(3)] for _ in range(4)]
    owners = {id(trial.as_stranger): trial.device for fold in folds for trial in fold}

    class Memory:
        """A calibration that is right about just the recordings, and the strangers' devices, that it was fitted to."""

        def __init__(self, known, truth, strangers, recordings):
            self.known, self.strangers = set(map(id, known)), {owners[id(each)] for each in strangers}

        def named(self, found):
            stranger = id(found) in owners
            return np.full(3, owners[id(found)] not in self.strangers if stranger else id(found) in self.known)

    monkeypatch.setattr(validation, "fit_device_calibration", Memory)
    assert validation._naming(folds, 3) == ([False] * 12, [False] * 12)
