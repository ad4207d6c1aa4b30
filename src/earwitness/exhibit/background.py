"""The noise of a case without its voice: the recording's own pauses, or else an imitation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from earwitness.audio.ranges import Ranges, within
from earwitness.audio.recording import RATE, resample
from earwitness.base.types import Array
from earwitness.exhibit.passages import Passage
from earwitness.features.presence import runs, widen
from earwitness.features.spectrum import BANDS, BIN_HZ, FFT_SIZE, FRAME_RATE, SPEECH_HOP, nearest_bands, speech_spectra
from earwitness.simulate.filters import coloured
from earwitness.simulate.noise import babble, shaped_noise

PAUSE_LOG_ODDS = -2.0  # a frame above this may hold the voice
GUARD_FRAMES = 15  # kept clear of any such frame
SHORTEST_PAUSE_FRAMES = 15
MOST_PAUSE_S = 120
FADE = np.linspace(0, 1, 80, dtype=np.float32)
IMITATION_SAMPLES = 40 * RATE
CROWD_SPEEDS = (0.85, 1.15)  # at which the population's speakers are no longer themselves


@dataclass
class Background:
    """What passages show of their noise: `pauses`, its power `spectrum`, and its `levels` in each frame near speech."""

    pauses: list[Array] = field(default_factory=list)
    spectrum: Array = field(default_factory=lambda: np.zeros(len(BIN_HZ)))
    levels: list[Array] = field(default_factory=list)

    @property
    def pause_s(self) -> float:
        """How long the pauses last together."""
        return sum(map(len, self.pauses)) / RATE

    def add(self, passage: Passage) -> None:
        """Count a passage."""
        self.pauses += _pauses(passage)
        self.spectrum += _noise_spectrum(passage)
        self.levels.append(passage.sound.peak * np.sqrt(passage.sound.presence.noise[passage.selected], dtype=float))

    def imitation(self, talkers: Sequence[Array]) -> Array:
        """Make noise with this spectrum and this rise and fall, half of it steady and half a crowd of `talkers`.

        Voices in the background harm more than steady noise does, and under loud noise no measure tells the two apart
        reliably. With this blend a validation is about as hard as a case in babble, and a little harder than others.
        """
        rng, spectrum = np.random.default_rng(0), self.spectrum / (self.spectrum.max() + 1e-300)
        others = [resample(one, RATE * CROWD_SPEEDS[index % 2], RATE) for index, one in enumerate(talkers)]
        parts = [shaped_noise(spectrum, IMITATION_SAMPLES, rng)]
        if others:
            crowd = babble(others, IMITATION_SAMPLES, rng, voices=10)
            own = np.convolve(speech_spectra(crowd).mean(0), np.ones(3), "same")
            parts.append(coloured(crowd, spectrum / (own + 1e-5 * own.mean())))
        levels = np.convolve(np.concatenate(self.levels), np.ones(3), "same")
        swell = np.resize(levels / levels.max(), IMITATION_SAMPLES // SPEECH_HOP).repeat(SPEECH_HOP)
        noise: Array = (swell * sum(part / (part.std() + 1e-20) for part in parts)).astype(np.float32)
        return noise


def background_of(passages: Iterable[Passage], track: int, channel: int | None, speech: Ranges) -> Background:
    """Gather the noise of the passages that hold some `speech` of one track, and of one party's `channel` if given."""
    background = Background()
    for passage in passages:
        own = passage.track == track and channel in (None, passage.treated.channel + 1)
        if own and within(speech, (passage.start + np.arange(len(passage.allowed))) / FRAME_RATE).any():
            background.add(passage)
        if background.pause_s > MOST_PAUSE_S:
            break
    return background


def _pauses(passage: Passage) -> list[Array]:
    """Return the stretches that lie well clear of anything that may be speech, faded at both ends."""
    sound = passage.sound
    clear = ~widen(sound.presence.log_odds > PAUSE_LOG_ODDS, GUARD_FRAMES) & np.isfinite(sound.presence.log_odds)
    spans = [span for span in runs(clear & passage.allowed) if span[1] - span[0] >= SHORTEST_PAUSE_FRAMES]
    pauses = [sound.signal[start * SPEECH_HOP : end * SPEECH_HOP].copy() for start, end in spans]
    for pause in pauses:
        pause[: len(FADE)] *= FADE
        pause[-len(FADE) :] *= FADE[::-1]
    return pauses


def _noise_spectrum(passage: Passage) -> Array:
    """Average each bin over the frames where the talker has no share in it."""
    sound = passage.sound
    frames = (~sound.presence.speech + 1e-3) * passage.allowed
    weights = ((1 - sound.presence.share) ** 4 * frames[:, None])[:, nearest_bands(BANDS, FFT_SIZE)] + 1e-12
    spectrum: Array = sound.peak**2 * passage.allowed.sum() * (weights * sound.power).sum(0) / weights.sum(0)
    return spectrum
