"""Where a talker is, and how far above the noise, by the shipped speech presence network.

A statistical detector takes any change in level for speech. This network tells a voice from traffic, crowds, music
and tones, which refusing a recording of noise alone needs, and it finds most speech at -10 dB.
"""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from earwitness.base.lazy import lazy
from earwitness.base.types import Array
from earwitness.features.spectrum import BANDS, SPEECH_HOP, log_bands, mel_filters, speech_spectra
from earwitness.models.file import shipped_model
from earwitness.models.network import Network
from earwitness.models.perceptron import Perceptron

STEP = 4  # frames to one step of the network
FEWEST_FRAMES = 10  # taken for speech, for anyone to be speaking
BRIEF_FRAMES, LONG_FRAMES = 1_500, 4_500  # the judge is stricter with a long sound, which is often one of many
SILENT_POWER = 1e-9  # of a frame's mean band, as a share of the sound's mean


@cache
def _network() -> Network:
    return Network(shipped_model("presence", "presence").arrays["graph"])


@cache
def _judge() -> tuple[Perceptron, Array]:
    model = shipped_model("presence", "presence")
    return Perceptron.read(model.part("judge")), model.arrays["thresholds"]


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

    @lazy
    def credible(self) -> bool:
        """Whether anyone speaks at all. In noise alone, the frames taken for speech are both few and doubtful."""
        judge, thresholds = _judge()
        threshold = np.interp(len(self.log_odds), (BRIEF_FRAMES, LONG_FRAMES), thresholds)
        return bool(self.speech.sum() >= FEWEST_FRAMES and judge(self.summary())[0] > threshold)

    def summary(self) -> Array:
        """Describe how many frames are taken for speech, how surely, and how the talker's share of the bands moves."""
        heard = self.log_odds[np.isfinite(self.log_odds)].clip(-8, 8)
        odds, share = heard[heard > 0], self.share[self.speech]
        counts = len(odds), np.sum(odds > 3) + 1, (np.diff(heard > 0).sum() + 1) / len(odds)
        sure = *np.quantile(odds, [0.25, 0.5, 0.9, 1]) + 0.05, np.abs(np.diff(odds)).mean()
        bands = share.mean(0).reshape(5, -1).mean(1) + 0.01
        harmonics, syllables = np.abs(np.diff(share[:, :32], 2)).mean(), np.abs(share[STEP:] - share[:-STEP]).mean()
        moving = harmonics, syllables, share.mean(1).std(), np.quantile(share.max(1), 0.9)
        logs = np.log(np.array([*counts, *sure, *bands, *moving]) + 1e-3)
        return np.array([*logs, len(odds) / len(heard), np.quantile(heard, 0.1)], np.float32)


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
