"""Sums over the speech of one voice, from which its voiceprint is made. They add up over passages.

Beside the voice itself, an engine embeds a slower and a faster copy of it. A copy is another speaker in the same
room, on the same line and with the same distortion, so its scores show how alike two recordings are apart from their
voices. They also show a voice that was played at another speed.
"""

from dataclasses import dataclass, field

import numpy as np

from earwitness.audio.recording import RATE, resample
from earwitness.base.types import Array
from earwitness.exhibit.passages import FEWEST_FRAMES
from earwitness.features.distortion import detect, shipped_detector
from earwitness.features.hum import find_hum
from earwitness.features.presence import Sound
from earwitness.features.quality import Meter
from earwitness.features.spectrum import FRAME_RATE, SPEECH_HOP
from earwitness.simulate.distortions import HUM
from earwitness.simulate.filters import TELEPHONE_BAND_HZ, band_limit, resampled_through
from earwitness.speaker.engines.engine import Extractor, Scorer

LEAST_SPEECH_S = 1.0
COPY_SPEEDS = (0.84, 1.19)
COPY_PIECES, PIECE_FRAMES = 4, 150  # of a passage, spread evenly
SUSPECTED = 0.3  # the probability of hum from which its lines are looked for


@dataclass(eq=False)
class Sample:
    """`statistics` are the extractor's, for the voice and then each copy. `guard` is the sample for a guard."""

    extractor: Extractor | None
    copies: bool = True
    guard: "Sample | None" = None
    meter: Meter = field(default_factory=Meter)
    statistics: Array | float = 0
    frames: int = 0
    detected: Array = field(default_factory=lambda: np.zeros(1))  # the detector's outputs, averaged over the frames

    @classmethod
    def of(cls, scorer: Scorer | None) -> "Sample":
        """Start the sample that a scorer needs. Without one, only conditions and distortion are measured."""
        if scorer is None:
            return cls(None)
        return cls(scorer.extractor, scorer.copies, cls.of(scorer.guard) if scorer.guard else None)

    def add(self, sound: Sound, selected: Array) -> "Sample":
        """Count a sound's selected frames."""
        if (count := int(selected.sum())) >= FEWEST_FRAMES:
            self.meter.add(sound, selected)
            self.frames += count
            detected = detect(sound, selected)
            self.detected = self.detected + count / self.frames * (detected - self.detected)
            if self.extractor is not None:
                parts = [(sound, selected)]
                if self.copies:  # an engine without them is the first release's, which was calibrated with the hum in
                    clear = less_hum(sound) if shipped_detector().of(HUM, detected) > SUSPECTED else sound
                    parts = [(clear, selected), *_copies(clear, selected)]
                self.statistics = self.statistics + np.array([self.extractor.statistics(*part) for part in parts])
            if self.guard is not None:
                self.guard.add(sound, selected)
        return self

    @property
    def shortfall(self) -> str | None:
        """Why these frames cannot support a result, if they cannot."""
        found_s = self.meter.speech_frames / FRAME_RATE
        if found_s < LEAST_SPEECH_S:
            return f"holds {found_s:.1f} s of speech, and at least {LEAST_SPEECH_S:.1f} s is needed"
        return None


def over_telephone(sound: Sound) -> Sound:
    """Pass a sound through a telephone's band.

    No codec is applied: scores would then be higher against that one codec than against the rest.
    """
    return Sound(resampled_through(band_limit(sound.signal, *TELEPHONE_BAND_HZ), 8_000))


def less_hum(sound: Sound) -> Sound:
    """Return a sound without its steady lines, or the sound itself if it has none."""
    hum = find_hum(sound.signal)
    return Sound(sound.signal - hum.samples) if hum else sound


def _copies(sound: Sound, selected: Array) -> list[tuple[Sound, Array]]:
    places = np.flatnonzero(selected)
    places = np.concatenate([piece[:PIECE_FRAMES] for piece in np.array_split(places, COPY_PIECES)])
    speech = sound.signal[: len(selected) * SPEECH_HOP].reshape(-1, SPEECH_HOP)[places].ravel()
    copies = [resample(speech, RATE * speed, RATE) for speed in COPY_SPEEDS]
    return [(Sound(copy), np.ones(len(copy) // SPEECH_HOP, bool)) for copy in copies]
