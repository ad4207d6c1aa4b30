"""A round trip through the codec that a file was stored with, at the signal's own rate."""

import io
from dataclasses import dataclass, replace

import av
import numpy as np

from earwitness.audio.decode import decoded_frames, float_samples
from earwitness.audio.recording import RATE, resample
from earwitness.base.types import Array
from earwitness.simulate.codecs import CODECS, encode, through_codec

MPEG_RATES = (8_000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
RATES = {"opus": (8_000, 12_000, 16_000, 24_000, 48_000), "mp3": MPEG_RATES, "aac": MPEG_RATES}
BIT_RATES = (8_000, 12_000, 16_000, 20_000, 24_000, 32_000, 40_000, 48_000, 64_000, 96_000, 128_000)
MUSIC_CODECS = ("mp3", "aac")
LEAD_S = 0.25  # coded before the signal and dropped, so that the codec has settled


@dataclass(frozen=True)
class Coding:
    """One of `codecs.CODECS`, with the bits a second of one channel and the rate at which it works."""

    codec: str
    bit_rate: int
    sample_rate: int

    @classmethod
    def near(cls, codec: str, bit_rate: float | None, sample_rate: float) -> "Coding":
        """Round to settings that the encoder has."""
        usual = CODECS[codec]
        if codec not in RATES:
            return cls(codec, usual.bit_rate, usual.sample_rate)
        bits = min(BIT_RATES, key=lambda each: abs(np.log(each / (bit_rate or usual.bit_rate))))
        return cls(codec, bits, next((rate for rate in RATES[codec] if rate >= sample_rate), RATES[codec][-1]))

    @property
    def keeps_bass(self) -> bool:
        """Whether the offset and the lowest octaves pass. Codecs for speech begin with a high-pass."""
        return self.codec in MUSIC_CODECS

    def __str__(self) -> str:
        return f"{self.codec} at {self.bit_rate / 1000:g} kbit/s and {self.sample_rate} Hz"


def recoded(signal: Array, sample_rate: int, coding: Coding) -> Array:
    """Encode and decode a mono signal. Its rate, level and length are kept, and its timing to some 50 ms."""
    lead = min(round(LEAD_S * sample_rate), len(signal))
    padded = np.pad(signal.astype(np.float32), lead, "symmetric")
    if coding.codec not in RATES:
        coded, rate = through_codec(resample(padded, sample_rate, RATE), coding.codec), RATE
    else:
        stored, gain = io.BytesIO(), np.float32(0.7 / max(float(np.abs(signal).max()), 1e-9))
        codec = replace(CODECS[coding.codec], sample_rate=coding.sample_rate)
        encode(stored, resample(padded * gain, sample_rate, coding.sample_rate), codec, coding.bit_rate)
        with av.open(io.BytesIO(stored.getvalue()), "r", "aac" if coding.codec == "aac" else codec.container) as file:
            frames = list(decoded_frames(file, file.streams.audio[0]))
        coded, rate = np.concatenate([float_samples(frame)[:, 0] for frame in frames]) / gain, frames[0].sample_rate
    return resample(coded, rate, sample_rate)[lead : lead + len(signal)]
