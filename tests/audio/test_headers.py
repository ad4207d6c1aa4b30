"""Headers that lie about sizes, PCM that FFmpeg misreads, and files with no header."""

import io
import shutil
import struct
import subprocess

import numpy as np
import pytest
import soundfile

from earwitness import AudioError, UsageError
from earwitness.audio.formats.headerless import parse_format
from earwitness.audio.stream import Audio

LIST = b"LIST" + struct.pack("<I", 412) + b"INFOICMT" + struct.pack("<I", 400) + b"a comment ".ljust(400, b"x")
SIZES = {  # the bytes before the size of the samples, how far before, and its layout
    "WAV": (b"data", 4, "<I"),
    "RF64": (b"ds64", 16, "<Q"),
    "W64": (b"data", 16, "<Q"),
    "AIFF": (b"SSND", 4, ">I"),
    "CAF": (b"data", 4, ">Q"),
    "AU": (b".snd", 8, ">I"),
}


def stored(samples, format, subtype="PCM_16", rate=16_000, **options):
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format=format, **options)
    return bytearray(file.getvalue())


def riff(data, *, tag=1, width=2, bits=16, extension=b""):
    fmt = struct.pack("<HHIIHH", tag, 1, 16_000, 16_000 * width, width, bits) + extension
    body = b"WAVEfmt " + struct.pack("<I", len(fmt)) + fmt + b"data" + struct.pack("<I", len(data)) + data
    return b"RIFF" + struct.pack("<I", len(body)) + body


@pytest.mark.parametrize("subtype", ["PCM_16", "ULAW"])
@pytest.mark.parametrize("size", ["zero", "small", "large", "unknown"])
@pytest.mark.parametrize("format", SIZES)
def test_all_the_samples_are_read_whatever_size_the_header_gives(read, talk, format, size, subtype):
    content = stored(talk, format, subtype)
    expected = soundfile.read(io.BytesIO(content), dtype="f4")[0]
    name, offset, layout = SIZES[format]
    unknown = (1 << 8 * struct.calcsize(layout)) - 1
    value = {"zero": 0, "small": 64_000, "large": 999_000, "unknown": unknown}[size]
    struct.pack_into(layout, content, content.index(name) + offset, value)
    found = read(content, "bin")
    np.testing.assert_array_equal(found.samples, expected)
    assert found.kinds in {"unknown": [[]], "large": [["wrong_header"], ["cut_off"]]}.get(size, [["wrong_header"]])
    if size == "small":
        damage = found.facts.damage[0]
        assert (damage.start_s, damage.end_s) == pytest.approx((4 if subtype == "ULAW" else 2, 12), abs=0.01)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_24", "FLOAT", "ALAW", "IMA_ADPCM", "MS_ADPCM", "GSM610"])
@pytest.mark.parametrize("tail", [b"", LIST, LIST + b"TAG" + bytes(125), b"ID3\x03\0\0\0\0\x01\0" + b"t" * 128])
@pytest.mark.parametrize("size", [0, 6_500, 0x7FFFF000, 0xFFFFFFFF])
def test_tags_behind_a_stale_wav_header_are_not_played(read, talk, subtype, tail, size):
    content = stored(talk[:64_000], "WAV", subtype)
    expected = read(content, "wav").samples
    struct.pack_into("<I", content, 4, min(size + 36, 0xFFFFFFFF))
    struct.pack_into("<I", content, content.index(b"data") + 4, size)
    np.testing.assert_array_equal(read(content + tail, "wav").samples, expected)


def test_a_sphere_header_that_counts_too_few_samples(read, talk):
    found = read(stored(talk, "NIST").replace(b"sample_count -i 192000", b"sample_count -i 032000"), "sph")
    assert (found.facts.duration_s, found.kinds) == (12, ["wrong_header"])


def test_a_wrong_size_before_the_samples_is_stepped_over(read, talk):
    content = stored(talk, "WAV")
    found = read(content[:36] + b"LIST\xff\xff\x0f\0INFO" + content[36:], "wav")
    np.testing.assert_allclose(found.samples, talk, atol=1e-4)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"])
@pytest.mark.parametrize(("format", "endian"), [("WAV", "BIG"), ("WAVEX", "FILE"), ("W64", "FILE"), ("RF64", "FILE")])
def test_every_form_of_wav_agrees_with_libsndfile(read, rng, subtype, format, endian):
    content = stored(rng.uniform(-1, 1, (999, 3)), format, subtype, endian=endian)
    found = read(content, "wav")
    np.testing.assert_allclose(found.read(), soundfile.read(io.BytesIO(content))[0], atol=1e-6)
    assert found.kinds == []


@pytest.mark.parametrize("form", ["64 bits", "24 valid of 32", "24 at the top", "24 at the bottom", "12 of 16"])
def test_integers_of_unusual_width(read, talk, form):
    values = np.round(talk * 2**23).astype("<i4")
    extensible = struct.pack("<HHI", 22, 24, 4) + bytes.fromhex("0100000000001000800000aa00389b71")
    content = {
        "64 bits": riff((values.astype("<i8") << 40).tobytes(), width=8, bits=64),
        "24 valid of 32": riff((values << 8).tobytes(), tag=0xFFFE, width=4, bits=32, extension=extensible),
        "24 at the top": riff((values << 8).tobytes(), width=4, bits=24),
        "24 at the bottom": riff(values.tobytes(), width=4, bits=24),
        "12 of 16": riff((values >> 12 << 4).astype("<i2").tobytes(), bits=12),
    }[form]
    np.testing.assert_allclose(read(content, "wav").samples, talk, atol=1e-3 if form == "12 of 16" else 1e-6)


def test_gsm_whose_size_counts_the_padding_byte(read, talk):
    content = stored(talk[: 320 * 99], "WAV", "GSM610", 8_000)
    struct.pack_into("<I", content, content.index(b"data") + 4, 65 * 99 + 1)
    found = read(content, "wav")
    assert (found.facts.duration_s, found.kinds) == (3.96, [])


@pytest.mark.parametrize(
    ("extension", "subtype"),
    [("ul", "ULAW"), ("AL", "ALAW"), ("gsm", "GSM610"), ("vox", "VOX_ADPCM"), ("sln", "PCM_16"), ("ub", "PCM_U8")],
)
def test_a_headerless_file_is_read_by_its_extension_and_says_so(read, same, talk, extension, subtype):
    content = stored(talk, "RAW", subtype, 8_000)
    expected = soundfile.read(io.BytesIO(content), samplerate=8_000, channels=1, format="RAW", subtype=subtype)[0]
    found = read(content, extension)
    same(next(found.native_blocks()).samples[:, 0], expected, -40)
    assert [(each.kind, each.start_s, each.end_s) for each in found.facts.damage] == [("assumed_format", 0, 24)]


@pytest.mark.skipif(not shutil.which("sox"), reason="sox is not installed")
@pytest.mark.parametrize(
    "extension",
    [
        "ul",
        "al",
        "lu",
        "la",
        "sb",
        "ub",
        "sw",
        "uw",
        "sl",
        "s24",
        "u24",
        "u32",
        "f32",
        "f64",
        "sln",
        "gsm",
        "vox",
        "ima",
        "cdr",
    ],
)
def test_extensions_mean_what_they_mean_to_sox(wav, same, talk, tmp_path, extension):
    path, back = tmp_path / f"a.{extension}", tmp_path / "back.wav"
    subprocess.run(["sox", "-V1", wav("a.wav", talk[:32_000], 8_000), path], check=True)
    subprocess.run(["sox", "-V1", path, "-b", "32", back], check=True)
    expected, rate = soundfile.read(back, always_2d=True)
    block = next(Audio(path).native_blocks())
    assert block.sample_rate == rate
    same(block.samples, expected, -30)


def test_a_stated_format_overrules_the_extension_but_not_a_header(read, talk):
    pair = np.c_[talk, -talk]
    found = read(stored(pair, "RAW", "PCM_24", endian="BIG"), "ul", format="S24BE, rate=16000, channels=2")
    np.testing.assert_allclose(found.read(), pair, atol=1e-6)
    assert found.kinds == []
    for options in ({}, {"format": "alaw"}):
        np.testing.assert_allclose(read(stored(talk, "WAV"), "gsm", **options).samples, talk, atol=1e-4)


@pytest.mark.parametrize("extension", ["raw", "pcm", "wav", "mp3"])
def test_a_headerless_file_of_no_known_extension_asks_for_its_format(read, talk, extension):
    with pytest.raises(AudioError, match="state its format"):
        read(stored(talk, "RAW"), extension)


@pytest.mark.parametrize(
    "text",
    ["", "wav", "ulaw,rate", "ulaw,rate=1", "ulaw,rate=8k", "ulaw,bits=8", "gsm,channels=2", "g722,rate=8000", "aac"],
)
def test_a_format_that_means_nothing_is_wrong_usage(text):
    with pytest.raises(UsageError, match="format"):
        parse_format(text)
