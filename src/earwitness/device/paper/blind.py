"""The blind channel estimate of Cuccovillo et al. (2022), section 3: a recording's spectrum less that of its speech.

Spectrograms are those of `enhance.spectrogram`: (frames, 256), in decibels.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from earwitness.base.types import Array
from earwitness.features.cepstra import mfcc, rasta
from earwitness.features.gmm import Gmm
from earwitness.models.file import Model, shipped_model

COEFFICIENTS = 12


def phonetic_features(spectrogram: Array) -> Array:
    """Return 12 RASTA-filtered mel cepstra of each frame, which say what is spoken and little of the channel."""
    power = np.pad(10 ** (spectrogram / 10), [(0, 0), (0, 1)])  # the mel filters end below the missing bin
    return rasta(mfcc(power, coefficients=COEFFICIENTS + 1)[:, 1:])


def normalised(spectrogram: Array) -> Array:
    """Take each frame's mean over frequency away (equation 6)."""
    centred: Array = spectrogram - spectrogram.mean(1, keepdims=True)
    return centred


@dataclass(frozen=True, eq=False)
class SpeechSpectra:
    """A mixture over phonetic features, and each component's average normalised spectrum, (mixtures, 256)."""

    gmm: Gmm
    spectra: Array

    @classmethod
    def of(cls, model: Model) -> "SpeechSpectra":
        """Unpack a model."""
        return cls(Gmm(**model.part("gmm")), model.arrays["spectra"].astype(np.float32))

    def channel(self, spectrogram: Array) -> Array:
        """Return equation 7, (256,) in decibels, with the ideal speech of equation 10."""
        shares = self.gmm.posteriors(phonetic_features(spectrogram)).mean(0)
        estimate: Array = normalised(spectrogram).mean(0) - shares @ self.spectra
        return estimate


@cache
def shipped_spectra() -> SpeechSpectra:
    """Return the 1,024 spectra learnt from an hour of LibriSpeech."""
    return SpeechSpectra.of(shipped_model("speech-spectra", "speech-spectra"))
