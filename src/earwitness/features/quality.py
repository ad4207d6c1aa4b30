"""The conditions of a recording's speech: how much there is, how far above the noise, and in what band."""

from dataclasses import dataclass, field

import numpy as np

from earwitness.audio.recording import decibels
from earwitness.base.types import Array
from earwitness.features.presence import Sound
from earwitness.features.spectrum import BANDS, BIN_HZ, FFT_SIZE, FRAME_RATE, SPEECH_HOP, frames, power_spectra

BAND_EDGE_DB = 58  # below the strongest 250 Hz, where the band ends
EDGE_FRAMES = 48  # of each sound, for the band edge
EDGE_WINDOW = np.blackman(FFT_SIZE).astype(np.float32)  # a Hamming window leaks more than a band edge is deep
NARROW_HZ = 4_400  # a band that ends below this is a telephone's


@dataclass(frozen=True)
class Conditions:
    """`snr_db` sets the speech, short pauses included, against everything else.

    `clarity` is the share of the speech's frames and bands that the talker dominates, from 0 to 1. Unlike the SNR it
    is little moved by rumble, which hides few bands.
    """

    net_speech_s: float
    snr_db: float
    bandwidth_hz: float
    clarity: float

    @property
    def narrow(self) -> bool:
        """Whether the band is a telephone's."""
        return self.bandwidth_hz < NARROW_HZ


@dataclass
class Meter:
    """Sums over the selected frames of any number of sounds."""

    speech_frames: int = 0
    speech_power: float = 0
    noise_power: float = 0
    share: float = 0
    spectrum: Array = field(default_factory=lambda: np.zeros(len(BIN_HZ)))

    def __add__(self, other: "Meter") -> "Meter":
        return Meter(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    def add(self, sound: Sound, selected: Array) -> None:
        """Count a sound's selected frames."""
        presence, scale = sound.presence, sound.peak**2
        speech = presence.speech & selected
        self.speech_frames += int(speech.sum())
        self.speech_power += scale * float(np.einsum("tb,tb->t", sound.bands, presence.share) @ selected) / BANDS
        self.noise_power += scale * float(presence.noise @ selected)
        self.share += float(presence.share.sum(1) @ speech) / BANDS
        framed = frames(sound.signal, FFT_SIZE, SPEECH_HOP)
        places = np.flatnonzero(speech[: len(framed)])
        if len(places):
            sample = framed[places[:: -(-len(places) // EDGE_FRAMES)]] / np.float32(sound.peak)
            self.spectrum += scale * len(places) * power_spectra(sample, EDGE_WINDOW).mean(0, np.float64)

    def conditions(self) -> Conditions:
        """Return what has been counted, rounded to what it is good for."""
        levels = decibels(np.convolve(self.spectrum / (self.spectrum.max() + 1e-300), np.ones(8) / 8, "same"))
        edge_hz = BIN_HZ[np.flatnonzero(levels > levels.max() - BAND_EDGE_DB)[-1]] if self.speech_frames else 0
        return Conditions(
            net_speech_s=self.speech_frames / FRAME_RATE,
            snr_db=round(float(decibels(self.speech_power / (self.noise_power + 1e-300)).clip(-40, 60)), 1),
            bandwidth_hz=round(float(edge_hz), -2),
            clarity=round(self.share / max(self.speech_frames, 1), 3),
        )


def pooled(parts: list[Conditions]) -> Conditions:
    """Return the conditions of several recordings taken together, each weighed by its speech."""
    weights = [part.net_speech_s for part in parts]
    means = np.average([(part.snr_db, part.bandwidth_hz, part.clarity) for part in parts], 0, weights)
    return Conditions(round(sum(weights), 2), *map(float, means.round(3)))
