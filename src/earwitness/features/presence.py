"""Where a talker is, and how far above the noise, by the shipped speech presence network.

A statistical detector takes any change in level for speech. This network tells a voice from traffic, crowds and
tones, which refusing a recording of noise alone needs, and it still finds speech at -10 dB.
"""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from earwitness.base.lazy import lazy
from earwitness.base.types import Array
from earwitness.features.spectrum import BANDS, SPEECH_HOP, log_bands, mel_filters, speech_spectra
from earwitness.models.file import shipped_model
from earwitness.models.network import Network

STEP = 4  # frames to one step of the network
LIKELY, CERTAIN = 0.85, 3.0  # log odds
CERTAIN_FRAMES = 100
SPOKEN_SHARE = 0.4
SILENT_POWER = 1e-9  # of a frame's mean band, as a share of the sound's mean


@cache
def _network() -> Network:
    return Network(shipped_model("presence", "presence").arrays["graph"])


@dataclass(frozen=True, eq=False)
class Presence:
    """For each frame: the `log_odds` of speech, the talker's `share` of each band, and the `noise` band power."""

    log_odds: Array
    share: Array
    noise: Array

    @property
    def speech(self) -> Array:
        """The frames that are more likely speech than not."""
        return self.log_odds > 0

    @property
    def credible(self) -> bool:
        """Whether anyone speaks at all. In noise alone, the frames taken for speech are both few and doubtful."""
        speech, likely, certain = (np.count_nonzero(self.log_odds > least) for least in (0, LIKELY, CERTAIN))
        dense = speech > SPOKEN_SHARE * np.count_nonzero(np.isfinite(self.log_odds))
        return bool(certain >= CERTAIN_FRAMES or 2 * likely > speech or dense)


@dataclass(frozen=True, eq=False)
class Sound:
    """A mono 16 kHz signal of up to a few minutes, with its 10 ms frames analysed on first use."""

    signal: Array
    memo: dict[object, Array] = field(default_factory=dict)  # for those who analyse it further

    def part(self, start: int, end: int) -> "Sound":
        """Return the frames from `start` to `end` as a sound, without analysing them again."""
        part, presence = Sound(self.signal[start * SPEECH_HOP : end * SPEECH_HOP]), self.presence
        sliced = Presence(presence.log_odds[start:end], presence.share[start:end], presence.noise[start:end])
        vars(part).update(peak=self.peak, power=self.power[start:end], bands=self.bands[start:end], presence=sliced)
        return part

    @lazy
    def power(self) -> Array:
        """Power spectra, (frames, 257), of the signal at unit peak."""
        return speech_spectra(self.signal / max(self.peak, 1e-30))

    @lazy
    def peak(self) -> float:
        """The largest sample."""
        return float(max(self.signal.max(), -self.signal.min()))

    @lazy
    def bands(self) -> Array:
        """Mel band powers, (frames, 80)."""
        bands: Array = self.power @ mel_filters(BANDS)
        return bands

    @lazy
    def presence(self) -> Presence:
        """The network's view of each frame."""
        count = len(self.bands)
        if count < STEP or not self.bands.any():
            return Presence(np.full(count, -np.inf), np.zeros_like(self.bands), self.bands.sum(1) / BANDS)
        whole_steps = np.concatenate([self.bands, self.bands[count - -count % STEP :]])
        speech, share, noise = (output[0, :count] for output in _network()(log_bands(whole_steps)[None]))
        levels = self.bands.mean(1)
        share = 0.5 + 0.5 * np.tanh(0.5 * share)
        speech[levels < SILENT_POWER * levels.mean()] = -np.inf
        return Presence(speech, share, np.exp(noise) * levels.mean())


def widen(mask: Array, frames: int) -> Array:
    """Extend each run of True by `frames` on both sides."""
    counts = np.concatenate([np.zeros(frames + 1, int), mask, np.zeros(frames, int)]).cumsum()
    widened: Array = counts[2 * frames + 1 :] > counts[: len(mask)]
    return widened


def runs(mask: Array) -> Array:
    """Return the start and the end of each run of True, (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
