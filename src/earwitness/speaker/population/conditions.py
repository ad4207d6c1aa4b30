"""The conditions that one side of a validation is to have, and bringing a population's speech to them."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from earwitness.audio.recording import RATE, Source
from earwitness.audio.stream import Audio
from earwitness.base.errors import AudioError, UsageError
from earwitness.base.types import Array
from earwitness.exhibit.passages import near_speech
from earwitness.features.presence import Sound
from earwitness.features.quality import NARROW_HZ, Conditions, Meter
from earwitness.features.spectrum import BIN_HZ, FRAME_RATE
from earwitness.simulate.codecs import CODECS, NEAREST, check_codec, through_codec
from earwitness.simulate.filters import TELEPHONE_BAND_HZ, band_limit, resampled_through
from earwitness.simulate.noise import excerpt, noise_at_snr, shaped_noise
from earwitness.simulate.responses import convolve, synthetic_room

MOST_SPEECH_S = 25  # in one excerpt; more changes little, and validating on less errs on the safe side
CLEAN_DB = 30  # no noise is added to reach an SNR above this
SNR_SLACK_DB, BAND_SLACK_HZ = 1.5, 700  # a recording this near the target is left alone


@dataclass(frozen=True, eq=False)
class Setting:
    """Conditions stated by the user. What is None is measured from the case, or left as the population has it.

    `codec` is one of `earwitness.simulate.codecs.CODECS`, or `none`. `noise` is a recording of the background alone.
    With `room`, speech is passed through simulated rooms.
    """

    speech_s: float | None = None
    snr_db: float | None = None
    bandwidth_hz: float | None = None
    codec: str | None = None
    noise: Source | None = None
    room: bool | None = None

    def __post_init__(self) -> None:
        for name, low, high in (("speech_s", 1, math.inf), ("snr_db", -20, 100), ("bandwidth_hz", 1_000, math.inf)):
            if (value := getattr(self, name)) is not None and not low <= value < high:
                raise UsageError(f"{name} must be at least {low}" + (f" and under {high}" if high < math.inf else ""))
        if self.codec not in (None, "none"):
            check_codec(str(self.codec))


@dataclass(frozen=True, eq=False)
class Noise:
    """What to add, and what to call it. Noise `from_case` has been through the case's band and codec already."""

    samples: Array
    name: str
    from_case: bool = False


def _pink() -> Noise:
    return Noise(shaped_noise(1 / np.maximum(BIN_HZ, 100), 40 * RATE, np.random.default_rng(0)), "pink noise")


@dataclass(frozen=True, eq=False)
class Target:
    """Conditions to reach."""

    speech_s: float = MOST_SPEECH_S
    snr_db: float = math.inf
    bandwidth_hz: float = math.inf
    codec: str | None = None
    stored_codec: str | None = None
    bit_rate: int | None = None
    room: bool = False
    noise: Noise = field(default_factory=_pink)

    @property
    def highest_hz(self) -> float:
        """Where the band ends once the codec has had its say."""
        return min(self.bandwidth_hz, CODECS[self.codec].sample_rate / 2 if self.codec else math.inf)

    def overridden(self, setting: Setting | None) -> "Target":
        """Put what the user stated in place of what was measured."""
        setting = setting or Setting()
        stated = {name: getattr(setting, name) for name in ("speech_s", "snr_db", "bandwidth_hz", "room")}
        target = replace(self, **{name: value for name, value in stated.items() if value is not None})
        if setting.codec is not None:
            target = replace(
                target, codec=setting.codec if setting.codec in CODECS else None, stored_codec=None, bit_rate=None
            )
        if setting.noise is not None:
            audio = Audio(setting.noise, channel=1)
            background = audio.start(300)[:, 0]
            if len(background) < RATE or not background.std():
                raise AudioError(audio.name, "is silent or under a second long, so it cannot serve as noise")
            target = replace(target, noise=Noise(background, f"{len(background) / RATE:.1f} s of the noise given"))
        return target

    def excerpts(
        self, session: Sound, codec: str, count: int, rng: np.random.Generator
    ) -> list[tuple[Sound, list[str]]]:
        """Cut up to `count` excerpts with the target's net speech, degrade them, and name what each one needed."""
        spoken, wanted = session.presence.speech.cumsum(), min(self.speech_s, MOST_SPEECH_S) * FRAME_RATE
        marks = wanted * np.arange(min(count, max(1, spoken[-1] // wanted)) + 1)
        cuts = np.searchsorted(spoken, marks, "right")
        parts = [session.part(start, end) for start, end in zip(np.maximum(cuts[:-1] - 10, 0), cuts[1:], strict=True)]
        return [self._degraded(part, codec, rng) for part in parts]

    def _degraded(self, sound: Sound, codec: str, rng: np.random.Generator) -> tuple[Sound, list[str]]:
        meter = Meter()
        meter.add(sound, near_speech(sound))
        own, signal, done = meter.conditions(), sound.signal, []
        if self.room:
            signal = convolve(signal, synthetic_room(rng))
            done.append("room")
        noisy = self.snr_db < min(CLEAN_DB, own.snr_db - SNR_SLACK_DB)
        if noisy and not self.noise.from_case:
            signal = self._with_noise(signal, own, rng)
        if self.bandwidth_hz < own.bandwidth_hz - BAND_SLACK_HZ:
            low_hz, high_hz = TELEPHONE_BAND_HZ if self.bandwidth_hz < NARROW_HZ else (0, 0.95 * self.bandwidth_hz)
            signal = band_limit(signal, low_hz, min(high_hz, self.bandwidth_hz), order=4 if low_hz else 12)
            signal = resampled_through(signal, 2 * max(self.bandwidth_hz, 4_000))
            done.append("band")
        if self.codec and NEAREST.get(codec) != self.codec:
            signal = through_codec(signal, self.codec, bit_rate=self.bit_rate)
            done.append("codec")
        if noisy and self.noise.from_case:
            signal = self._with_noise(signal, own, rng)
        return (sound if signal is sound.signal else Sound(signal)), done + ["noise"] * noisy

    def _with_noise(self, signal: Array, own: Conditions, rng: np.random.Generator) -> Array:
        """Add only the noise that is lacking."""
        noise = excerpt(self.noise.samples, len(signal), rng)
        present = 10 ** (-own.snr_db / 10)
        lacking = (10 ** (-self.snr_db / 10) - present) / (1 + present)
        noisy: Array = signal + noise_at_snr(signal, noise, -10 * math.log10(lacking))
        return noisy

    def describe(self, side: str, done: list[list[str]]) -> str:
        """Say what was done to a side's excerpts, given what `excerpts` named for each."""
        nearest = f", the nearest to {self.stored_codec} that can be simulated" if self._stand_in else ""
        steps = {
            "room": "played in simulated rooms",
            "noise": f"brought to {self.snr_db:.0f} dB SNR with {self.noise.name}",
            "band": f"limited to {self.bandwidth_hz / 1000:.1f} kHz",
            "codec": f"passed through {self.codec}{nearest}",
        }
        counts = {name: sum(name in each for each in done) for name in steps}
        told = "; ".join(f"{counts[name]} {text}" for name, text in steps.items() if counts[name])
        start = f"{side} side: {len(done)} excerpts of up to {min(self.speech_s, MOST_SPEECH_S):.1f} s net speech"
        return f"{start}; {told or 'none needed degrading'}."

    @property
    def _stand_in(self) -> bool:
        return self.stored_codec in ("amr_nb", "amr_wb", "g729", "vorbis", "wmav2", "adpcm_ima_wav")
