"""The conditions that one side of a validation is to have, and bringing a population's speech to them."""

import math
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from earwitness.audio.recording import RATE, Source
from earwitness.audio.stream import Audio
from earwitness.base.errors import AudioError, UsageError
from earwitness.base.types import Array
from earwitness.exhibit.passages import near_speech
from earwitness.features.presence import Sound
from earwitness.features.quality import NARROW_HZ, Conditions, Meter
from earwitness.features.spectrum import BIN_HZ, FRAME_RATE
from earwitness.simulate.chain import Degradation
from earwitness.simulate.codecs import CODECS, NEAREST, check_codec
from earwitness.simulate.filters import TELEPHONE_BAND_HZ
from earwitness.simulate.noise import excerpt, shaped_noise
from earwitness.simulate.responses import synthetic_room
from earwitness.speaker.population.imitation import Imitated, Imitation

MOST_SPEECH_S = 25  # in one excerpt; more changes little, and validating on less errs on the safe side
CLEAN_DB = 30  # no noise is added to reach an SNR above this
SNR_SLACK_DB, BAND_SLACK_HZ = 1.5, 700  # a recording this near the target is left alone


@dataclass(frozen=True, eq=False)
class Setting:
    """Conditions stated by the user. What is None is measured from the case, or left as the population has it.

    `codec` is one of `earwitness.simulate.codecs.CODECS`, or `none`. `noise` is a recording of the background alone.
    `room` replaces the echo that was measured: by ordinary simulated rooms if true, and by none if false.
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
    """Conditions to reach. `room` asks for ordinary rooms, a new one each time. `pitch_hz` is only checked."""

    speech_s: float = MOST_SPEECH_S
    snr_db: float = math.inf
    bandwidth_hz: float = math.inf
    codec: str | None = None
    stored_codec: str | None = None
    bit_rate: int | None = None
    room: bool = False
    noise: Noise = field(default_factory=_pink)
    imitation: Imitation = field(default_factory=Imitation)
    pitch_hz: float = math.nan

    @property
    def imitates(self) -> frozenset[Imitated]:
        """The families of distortion that were measured on the case, and that the population is given."""
        return self.imitation.families

    @property
    def highest_hz(self) -> float:
        """Where the band ends once the codec has had its say."""
        return min(self.bandwidth_hz, CODECS[self.codec].sample_rate / 2 if self.codec else math.inf)

    def overridden(self, setting: Setting | None) -> "Target":
        """Put what the user stated in place of what was measured."""
        setting = setting or Setting()
        stated = {name: getattr(setting, name) for name in ("speech_s", "snr_db", "bandwidth_hz", "room")}
        target = replace(self, **{name: value for name, value in stated.items() if value is not None})
        if setting.room is not None:
            target = replace(target, imitation=self.imitation.without_echo())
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
        """Echo and clipping come first, since they lower the SNR that is measured. The case's hum comes last."""
        before, after = self.imitation.lacking(sound.signal)
        before = ({"room": Degradation(room=synthetic_room(rng))} if self.room else {}) | before
        distorted = _through(before, sound, rng)
        own = _conditions(sound)
        line, done = self._line(own, codec)
        snr_db = _conditions(distorted).snr_db if before.keys() - {"room"} else own.snr_db
        if self.snr_db < min(CLEAN_DB, snr_db - SNR_SLACK_DB):
            present = 10 ** (-snr_db / 10)
            lacking_db = -10 * math.log10((10 ** (-self.snr_db / 10) - present) / (1 + present))
            source = partial(excerpt, self.noise.samples)
            line, done = (
                replace(line, noise=source, snr_db=lacking_db, noise_last=self.noise.from_case),
                [*done, "noise"],
            )
        return _through({"line": line} | after, distorted, rng), [*before, *done, *after]

    def _line(self, own: Conditions, codec: str) -> tuple[Degradation, list[str]]:
        """Return the band and the codec that a recording lacks."""
        line, done = Degradation(), []
        if self.bandwidth_hz < own.bandwidth_hz - BAND_SLACK_HZ:
            low_hz, high_hz = TELEPHONE_BAND_HZ if self.bandwidth_hz < NARROW_HZ else (0, 0.95 * self.bandwidth_hz)
            band_hz, rate = (low_hz, min(high_hz, self.bandwidth_hz)), 2 * max(self.bandwidth_hz, 4_000)
            line = Degradation(band_hz=band_hz, band_order=4 if low_hz else 12, sample_rate=rate)
            done.append("band")
        if self.codec and NEAREST.get(codec) != self.codec:
            line = replace(line, codec=self.codec, bit_rate=self.bit_rate)
            done.append("codec")
        return line, done

    def describe(self, side: str, done: list[list[str]]) -> str:
        """Say what was done to a side's excerpts, given what `excerpts` named for each."""
        nearest = f", the nearest to {self.stored_codec} that can be simulated" if self._stand_in else ""
        measured = self.imitation.steps()
        steps = {
            "room": "played in simulated rooms",
            **measured,
            "noise": f"brought to {self.snr_db:.0f} dB SNR with {self.noise.name}",
            "band": f"limited to {self.bandwidth_hz / 1000:.1f} kHz",
            "codec": f"passed through {self.codec}{nearest}",
        }
        counts = {name: sum(name in each for each in done) for name in steps}
        told = "; ".join(f"{counts[name]} {text}" for name, text in steps.items() if counts[name] or name in measured)
        start = f"{side} side: {len(done)} excerpts of up to {min(self.speech_s, MOST_SPEECH_S):.1f} s net speech"
        return f"{start}; {told or 'none needed degrading'}."

    @property
    def _stand_in(self) -> bool:
        return self.stored_codec in ("amr_nb", "amr_wb", "g729", "vorbis", "wmav2", "adpcm_ima_wav")


def _conditions(sound: Sound) -> Conditions:
    meter = Meter()
    meter.add(sound, near_speech(sound))
    return meter.conditions()


def _through(stages: dict[str, Degradation], sound: Sound, rng: np.random.Generator) -> Sound:
    signal = sound.signal
    for stage in stages.values():
        signal = stage.apply(signal, rng)
    return sound if signal is sound.signal else Sound(signal)
