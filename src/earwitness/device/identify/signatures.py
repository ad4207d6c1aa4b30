"""The traits of the enrolled devices, which hold in rooms that the enrolment has not met."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from earwitness.base.types import Array
from earwitness.device.channel import Pooled
from earwitness.device.identify.classifier import Classifier, DeviceScores
from earwitness.device.likeness import Pairs, log10_ratios, traits_model
from earwitness.device.profile import Profile, shared
from earwitness.device.traits import TRAIT, TRAITS

NOISIER = (0.7, 1.4)  # a range this much under the enrolment's, 3 and 6 dB, begins to hide the pauses, and hides them


@dataclass(frozen=True, eq=False)
class Signatures:
    """A profile of each device, and the SHA-256 of the model that weighs them. A profile of no parts says nothing."""

    profiles: Sequence[Profile]
    model: str

    @classmethod
    def of(cls, labels: Array, recordings: Sequence[Profile | None]) -> "Signatures":
        """Pool each device's recordings, with the poorest coding among them.

        All get the narrowest band, and no rate unless they share one, so that a file's rate is never learnt.
        """
        known = [one for one in recordings if one]
        rates, band_hz = {one.sample_rate for one in known}, min((one.band_hz for one in known), default=0)
        rate, profiles = rates.pop() if len(rates) == 1 else 0, []
        for device in range(max(labels) + 1):
            own = [one for one, label in zip(recordings, labels, strict=True) if one and label == device]
            parts, codings = [one.parts for one in own], [one.coding for one in own if one.coding]
            row = np.average([one.row for one in own], 0, np.sqrt(parts)) if own else np.zeros(TRAITS)
            poorest = min(codings, key=lambda coding: (coding.keeps_bass, coding.bit_rate), default=None)
            profiles.append(Profile(row, sum(parts), rate, band_hz, poorest))
        return cls(profiles, traits_model().sha256)

    def without(self, device: int) -> "Signatures":
        """Return the signatures to which one of the devices is a stranger."""
        return replace(self, profiles=[one for index, one in enumerate(self.profiles) if index != device])

    def scores(self, classifier: Classifier, pooled: Pooled, own: Profile | None) -> DeviceScores:
        """Weigh a recording's colour, and its traits as far as it and all the devices have them."""
        model, scores = traits_model(self.model), classifier.scores(pooled)
        if own is None or not all(one.parts for one in self.profiles):
            return replace(scores, traits=np.zeros(len(self.profiles)))
        usable = np.all([shared(own, one) for one in self.profiles], 0)
        ratios = log10_ratios(model, Pairs.of([(own, one) for one in self.profiles], usable), usable)
        covered = min(one.row[TRAIT["range"][0]] for one in self.profiles) - own.row[TRAIT["range"][0]]
        return replace(scores, traits=np.log(10) * ratios, quiet=float(np.interp(covered, NOISIER, (1, 0))))
