"""Formats with no header: the user's statement of one, and sox's conventions by extension."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import av

from earwitness.audio.damage import DamageKind
from earwitness.audio.decode import decoded, decoder_for
from earwitness.audio.events import Event, Mark, Storage
from earwitness.audio.formats import frames
from earwitness.audio.formats.file import File, Part
from earwitness.audio.formats.linear import Linear
from earwitness.audio.formats.ogg import REVERSED_BITS
from earwitness.audio.formats.syntax import GSM
from earwitness.audio.recording import MAX_CHANNELS, MAX_RATE_HZ, MIN_RATE_HZ
from earwitness.base.errors import AudioError, UsageError

WIDE_PCM = ("s16", "u16", "s24", "u24", "s32", "u32", "f32", "f64")
PCM = ("u8", "s8", *(f"{kind}{order}" for kind in WIDE_PCM for order in ("le", "be")))
CODED = {  # FFmpeg's decoder and demuxer, the bits in a sample, and the bytes to decode at once
    "ulaw": ("pcm_mulaw", "mulaw", 8, 8_000),
    "alaw": ("pcm_alaw", "alaw", 8, 8_000),
    "ulaw-reversed": ("pcm_mulaw", "mulaw", 8, 8_000),
    "alaw-reversed": ("pcm_alaw", "alaw", 8, 8_000),
    "vox": ("adpcm_ima_oki", "vox", 4, 4_000),
    "ima": ("adpcm_ima_apc", "ima", 4, 4_000),
    "g722": ("g722", "g722", 4, 4_000),
    "g729": ("g729", "g729", 1, 10),
}
ENCODINGS = (*CODED, "gsm", *PCM, "aac")  # `aac` gives the rate of an MP4 file that has lost its index
MONO_ONLY = ("vox", "ima", "g722", "g729", "gsm")
FIXED_RATES = {"g722": 16_000, "g729": 8_000, "gsm": 8_000}
EXTENSIONS = {  # sox's, and then Asterisk's
    "ulaw": "ul au ulaw mulaw pcmu",
    "alaw": "al alaw pcma",
    "ulaw-reversed": "lu",
    "alaw-reversed": "la",
    "s8": "s8 sb s1",
    "u8": "u8 ub u1 sou fssd",
    "s16le": "s16 sw s2 sln slin",
    "u16le": "u16 uw u2",
    "s24le": "s24 s3",
    "u24le": "u24 u3",
    "s32le": "s32 sl s4",
    "u32le": "u32 u4",
    "f32le": "f32 f4",
    "f64le": "f64 f8",
    "s16be,rate=44100,channels=2": "cdr cdda",
    **{encoding: encoding for encoding in MONO_ONLY},
    **{f"s16le,rate={44_100 if khz == 44 else 1_000 * khz}": f"sln{khz}" for khz in (12, 16, 24, 32, 44, 48, 96, 192)},
}
BY_EXTENSION = {extension: text for text, extensions in EXTENSIONS.items() for extension in extensions.split()}
LIMITS = {"rate": (MIN_RATE_HZ, MAX_RATE_HZ), "channels": (1, MAX_CHANNELS)}


@dataclass(frozen=True)
class Headerless:
    """How the samples of a file with no header are stored."""

    encoding: str
    rate: int = 8_000
    channels: int = 1

    def __str__(self) -> str:
        return f"{self.encoding},rate={self.rate},channels={self.channels}"


def parse_format(text: str) -> Headerless:
    """Read a statement such as `ulaw` or `s16le,rate=16000,channels=2`."""
    encoding, *settings = (part.strip() for part in text.lower().split(","))
    if encoding not in ENCODINGS:
        raise UsageError(f"the format {text!r} must start with one of {', '.join(ENCODINGS)}")
    stated = Headerless(encoding, FIXED_RATES.get(encoding, 8_000))
    for setting in settings:
        key, _, value = (part.strip() for part in setting.partition("="))
        if key not in LIMITS:
            raise UsageError(f"the format {text!r} may set only rate and channels, as in s16le,rate=16000,channels=2")
        least, most = LIMITS[key]
        if not (value.isdecimal() and len(value) < 10 and least <= int(value) <= most):
            raise UsageError(f"in the format {text!r}, {key} must be a whole number from {least} to {most}")
        stated = replace(stated, rate=int(value)) if key == "rate" else replace(stated, channels=int(value))
    if encoding in MONO_ONLY and stated.channels > 1:
        raise UsageError(f"the format {encoding} has only one channel")
    if stated.rate != FIXED_RATES.get(encoding, stated.rate):
        raise UsageError(f"the format {encoding} has only the rate {FIXED_RATES[encoding]}")
    if encoding == "aac" and not any("rate" in setting for setting in settings):
        raise UsageError("the format aac needs its rate, as in aac,rate=48000")
    return stated


def by_extension(file: File) -> Part | None:
    """Read a file by the convention for its extension, if there is one, and say so."""
    extension = file.path.suffix.lower()
    if extension[1:] not in BY_EXTENSION:
        return None
    assumed = parse_format(BY_EXTENSION[extension[1:]])
    mark = Mark(
        DamageKind.ASSUMED_FORMAT, f"there is no header, so it was read as {assumed}, as usual for {extension}", 0
    )
    found = part(file, assumed)
    return replace(found, marks=(mark, *found.marks))


def part(file: File, stated: Headerless) -> Part:
    """Read a whole file as `stated`."""
    data, encoding = range(file.size), stated.encoding
    if encoding == "gsm":
        found = frames.part(file, GSM.find(file, 0, file.size), file.size, GSM)
        if found is None:
            raise AudioError(file.name, "holds no GSM frames")
        return replace(found, demuxer=("gsm", {}))
    demuxer = CODED[encoding][1] if encoding in CODED else encoding
    options = {} if encoding in MONO_ONLY else {"sample_rate": str(stated.rate), "ch_layout": f"{stated.channels}c"}
    whole = Part((data,), file.size, demuxer=(demuxer, options) if demuxer in av.formats_available else None)
    if encoding in CODED:
        return replace(whole, read=lambda _: _coded(file, stated))
    width = int(encoding[1:].rstrip("lbe")) // 8
    samples = Linear(encoding[0], width, "big" if encoding.endswith("be") else "little", stated.rate, stated.channels)
    return replace(whole, read=lambda _: samples.events(file, data, encoding))


def _coded(file: File, stated: Headerless) -> Iterator[Event]:
    codec, container, bits, size = CODED[stated.encoding]
    bit_rate, size = bits * stated.rate * stated.channels, size * stated.channels
    decoder = decoder_for(codec, stated.rate, stated.channels)
    yield Storage(container, decoder.codec.canonical_name, bit_rate, 8 * file.size / bit_rate)
    table = REVERSED_BITS if stated.encoding.endswith("-reversed") else None
    end = file.size - file.size % stated.channels
    contents = (file.read(start, min(size, end - start)) for start in range(0, end, size))
    yield from decoded((av.Packet(content.translate(table)) for content in contents), decoder)
