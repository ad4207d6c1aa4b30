"""A round trip through a real speech or music codec."""

import io
from dataclasses import dataclass

import av
import numpy as np

from earwitness.audio.decode import decoded_frames, float_samples
from earwitness.audio.recording import RATE, resample
from earwitness.base.errors import UsageError
from earwitness.base.types import Array


@dataclass(frozen=True)
class Codec:
    """An FFmpeg encoder with its usual settings, and the bit rates that it is allowed."""

    encoder: str
    container: str
    sample_rate: int
    bit_rate: int
    bit_rates: tuple[int, int] | None = None


CODECS = {
    "opus": Codec("libopus", "ogg", 16_000, 16_000, (6_000, 64_000)),
    "aac": Codec("aac", "adts", 16_000, 24_000, (12_000, 64_000)),
    "mp3": Codec("libmp3lame", "mp3", 16_000, 24_000, (16_000, 64_000)),
    "g722": Codec("g722", "wav", 16_000, 64_000),
    "mulaw": Codec("pcm_mulaw", "wav", 8_000, 64_000),
    "alaw": Codec("pcm_alaw", "wav", 8_000, 64_000),
    "g726": Codec("g726", "wav", 8_000, 24_000),
    "g723.1": Codec("g723_1", "wav", 8_000, 6_300),
    "gsm": Codec("GSM610", "WAV", 8_000, 13_000),  # soundfile's names: FFmpeg only decodes it
}
ENCODER_OPTIONS = {"libopus": {"application": "voip", "compression_level": "3"}, "aac": {"aac_coder": "fast"}}

# FFmpeg's name of a stored codec, and the nearest that can be encoded here. PyAV has no AMR encoder.
NEAREST = {
    "opus": "opus",
    "vorbis": "opus",
    "amr_wb": "opus",
    "aac": "aac",
    "wmav2": "aac",
    "mp3": "mp3",
    "adpcm_g722": "g722",
    "pcm_mulaw": "mulaw",
    "pcm_alaw": "alaw",
    "adpcm_g726": "g726",
    "adpcm_ima_wav": "g726",
    "g723_1": "g723.1",
    "g729": "g723.1",
    "amr_nb": "g723.1",
    "gsm": "gsm",
    "gsm_ms": "gsm",
}


def check_codec(name: str) -> None:
    """Refuse the name of a codec that cannot be simulated."""
    if name not in CODECS:
        raise UsageError(f"there is no codec '{name}'; choose from {', '.join(CODECS)}")


def through_codec(signal: Array, name: str, *, bit_rate: int | None = None) -> Array:
    """Encode and decode a mono 16 kHz signal. Level and length are kept; the codec's delay is not removed."""
    check_codec(name)
    codec = CODECS[name]
    gain = 0.7 / max(float(np.abs(signal).max()), 1e-9)
    scaled = resample((signal * gain).astype(np.float32), RATE, codec.sample_rate).clip(-1, 1)
    stored = io.BytesIO()
    if name == "gsm":
        import soundfile

        soundfile.write(stored, scaled, codec.sample_rate, format=codec.container, subtype=codec.encoder)
    else:
        chosen = int(np.clip(bit_rate, *codec.bit_rates)) if bit_rate and codec.bit_rates else codec.bit_rate
        encode(stored, scaled, codec, chosen)
    result = _decode(stored)[: len(signal)] / np.float32(gain)
    return np.pad(result, (0, len(signal) - len(result)))


def encode(stored: io.BytesIO, signal: Array, codec: Codec, bit_rate: int) -> None:
    with av.open(stored, "w", codec.container) as container:
        stream = container.add_stream(codec.encoder, codec.sample_rate, ENCODER_OPTIONS.get(codec.encoder))
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.layout, stream.codec_context.bit_rate = "mono", bit_rate
        frame = av.AudioFrame.from_ndarray(signal[None], "flt", "mono")
        frame.sample_rate, frame.pts = codec.sample_rate, 0
        container.mux(stream.encode(frame) + stream.encode(None))


def _decode(stored: io.BytesIO) -> Array:
    stored.seek(0)
    queue = av.AudioFifo()
    with av.open(stored, "r") as container:
        for frame in decoded_frames(container, container.streams.audio[0]):
            frame.pts = None
            queue.write(frame)
    whole = queue.read()
    assert whole is not None
    return resample(float_samples(whole)[:, 0], whole.sample_rate, RATE)
