"""The kinds of distortion that engines are trained and calibrated against, and the families that results name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from earwitness.base.types import Array
from earwitness.simulate import cleanup, disguise, equipment, interference
from earwitness.simulate.filters import at_peak

HUM, WHISPER, VOICE_EFFECT = "hum, buzz or tones", "whisper", "a voice effect"
FAMILIES: dict[str, tuple[Callable[[Array, Generator, Generator], Array], ...]] = {
    "clipping or overload": (
        equipment.clipping,
        equipment.saturation,
        equipment.crossover,
        equipment.radio,
        equipment.folding,
        equipment.excitation,
    ),
    HUM: (interference.hum, interference.buzz, interference.whine, interference.music),
    "clicks, gusts or dropouts": (interference.crackle, interference.wind, equipment.dropouts, equipment.stutter),
    "heavy filtering": (equipment.muffling, equipment.thinning, equipment.equaliser, equipment.notch),
    "echo": (equipment.hall, equipment.echo, equipment.replay),
    "noise reduction": (
        cleanup.subtraction,
        cleanup.masking,
        cleanup.peak_picking,
        cleanup.fft_denoiser,
        cleanup.wavelet_denoiser,
        cleanup.gate,
    ),
    "a pumping level": (equipment.compression, disguise.tremolo),
    "coarse coding": (equipment.quantisation, equipment.aliasing, equipment.starved_codec),
    WHISPER: (disguise.whisper, disguise.hoarseness, disguise.smearing, disguise.band_vocoder),
    VOICE_EFFECT: (
        disguise.monotone,
        disguise.ring_modulation,
        disguise.mistuning,
        disguise.wow,
        disguise.chorus,
        disguise.robot,
    ),
    "changed speed or pitch": (disguise.speed, disguise.pitch, disguise.tempo),
}
KINDS = {effect.__name__: effect for effects in FAMILIES.values() for effect in effects}

NEW_VOICE = ("speed", "pitch")
"""Kinds that make another speaker of a voice. A network learns them as other speakers."""
WITHHELD = ("crossover", "wind", "wavelet_denoiser", "mistuning", "chorus", "smearing", "robot", "peak_picking")
"""Kinds that no network learns, so that a calibration sees how the network fails on what it has not met."""
LEARNT = tuple(kind for kind in KINDS if kind not in NEW_VOICE + WITHHELD)
HARDEST = ("whisper", "muffling", "hall", "clipping", "hum", "masking")  # which training draws more often than the rest


@dataclass(frozen=True)
class Distortion:
    """A kind at one `setting`. Recordings given the same distortion share its hall, its hum or its filter."""

    kind: str
    setting: int

    @classmethod
    def drawn(cls, rng: Generator, kinds: Sequence[str] = tuple(KINDS)) -> "Distortion":
        """Draw one of the kinds, at any setting."""
        return cls(str(rng.choice(kinds)), int(rng.integers(1 << 31)))

    @property
    def family(self) -> str:
        """The words for it in a result."""
        return next(name for name, effects in FAMILIES.items() if KINDS[self.kind] in effects)

    def __call__(self, signal: Array, rng: Generator) -> Array:
        """Distort a mono 16 kHz signal. The result has unit peak, and may have another length."""
        distorted = KINDS[self.kind](at_peak(signal), np.random.default_rng(self.setting), rng)
        return at_peak(distorted - distorted.mean())
