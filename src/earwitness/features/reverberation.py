"""The reverberation of speech, estimated blind by the shipped perceptron.

A room lets the level rise as fast as ever and fall only slowly, where noise limits both alike. The descriptors are
therefore the largest rises and falls of the level, in several bands and over several lengths of time.
"""

from dataclasses import dataclass

import numpy as np

from earwitness.audio.recording import RATE, decibels
from earwitness.base.types import Array
from earwitness.features.spectrum import BIN_HZ, speech_spectra
from earwitness.models.file import Model, shipped_model

EDGES_HZ = (300, 600, 1_100, 2_000, 3_400)  # within a telephone's band, so that the line changes little
LAGS = (2, 4, 8, 16, 32)  # frames
PERCENTILES = (1, 5, 20, 80, 95, 99)
DEPTH_DB = 50  # below a band's mean, under which levels are not followed
EARLY_S = 0.05
DRY_DB = 20  # the highest C50 that is told from a higher one
LEAST_S = 2


@dataclass(frozen=True)
class Reverberation:
    """Sound falls by 60 dB in `decay_s`. `c50_db` is the energy of a response's first 50 ms over that of the rest."""

    decay_s: float
    c50_db: float

    @property
    def late_share(self) -> float:
        """The share of the energy that comes after 50 ms."""
        return float(1 / (1 + 10 ** (self.c50_db / 10)))

    def direct_db(self, present: float = 0) -> float:
        """Return the direct-to-reverberant ratio of a room that adds what a `present` late share lacks of this."""
        reverberant = (self.late_share - present) / (1 - present) / 10 ** (-6 * EARLY_S / self.decay_s)
        return -float(decibels(1 / (1 - np.clip(reverberant, 1e-3, 0.94)) - 1))


def response_c50_db(response: Array) -> float:
    """Return the C50 of an impulse response, counted from its first strong sample."""
    energy = np.square(response, dtype=float)
    split = int(np.argmax(energy > 0.1 * energy.max())) + int(EARLY_S * RATE)
    return float(decibels(energy[:split].sum() / (energy[split:].sum() + 1e-12 * energy.sum())))


def level_descriptors(signal: Array) -> Array:
    """Describe how the level of a mono 16 kHz signal rises and falls where there is most sound."""
    power = speech_spectra(signal / (np.abs(signal).max() + 1e-30))
    bands = np.add.reduceat(power, np.searchsorted(BIN_HZ, EDGES_HZ), 1)[:, :-1]
    levels = decibels(bands / (bands.mean(0) + 1e-30) + 10 ** (-DEPTH_DB / 10))
    loud = levels.mean(1) >= min(np.median(levels.mean(1)), np.percentile(levels.mean(1), 98) - 25)
    parts = [np.percentile(levels, (2, 10, 30, 60), 0)]
    for lag in LAGS:
        near = loud[lag:] | loud[:-lag]
        parts.append(np.percentile((levels[lag:] - levels[:-lag])[near], PERCENTILES, 0))
    return np.concatenate(parts).ravel()


def estimated(model: Model, descriptors: Array) -> Array:
    """Return the log of the decay time and the C50 along the last axis."""
    arrays = model.arrays
    hidden = np.maximum(descriptors @ arrays["hidden.weights"] + arrays["hidden.offsets"], 0)
    outputs: Array = hidden @ arrays["output.weights"] + arrays["output.offsets"]
    return outputs


def measure_reverberation(signal: Array) -> Reverberation:
    """Estimate the reverberation of speech. A signal under two seconds long is taken to be dry."""
    if len(signal) < LEAST_S * RATE:
        return Reverberation(0.2, DRY_DB)
    log_decay, c50_db = estimated(shipped_model("reverberation", "reverberation"), level_descriptors(signal))
    return Reverberation(round(float(np.clip(np.exp(log_decay), 0.2, 4)), 2), round(float(min(c50_db, DRY_DB)), 1))
