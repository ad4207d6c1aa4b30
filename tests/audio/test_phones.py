"""What phones and messengers leave: AMR with silence, SILK, and MP4 with no index."""

import csv
import io
import struct
import sys

import av
import numpy as np
import pytest

from earwitness import AudioError
from earwitness.audio.recording import resample
from earwitness.audio.stream import Audio


def test_the_kits_odd_files_have_their_whole_length(kit):
    rows = [
        row for row in csv.DictReader((kit / "evidence/expected.csv").read_text().splitlines()) if row["duration_s"]
    ]
    lengths = [Audio(kit / "evidence" / row["file"]).facts.duration_s for row in rows]
    assert lengths == pytest.approx([float(row["duration_s"]) for row in rows], abs=0.06)


def in_3gp(content):
    with av.open(io.BytesIO(content)) as source, av.open(file := io.BytesIO(), "w", "3gp") as target:
        stream = target.add_stream_from_template(source.streams.audio[0], opaque=True)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    return file.getvalue()


@pytest.mark.parametrize("container", ["amr", "3gp"])
@pytest.mark.parametrize("wide", [False, True])
def test_amr_silence_keeps_its_time_and_is_no_damage(read, amr, wide, container):
    talking, quiet = [2 if wide else 7] * 50, [9 if wide else 8, *[15] * 9] * 10
    content = (b"#!AMR-WB\n" if wide else b"#!AMR\n") + b"".join(amr(quiet + talking + quiet + talking + quiet, wide))
    found = read(in_3gp(content) if container == "3gp" else content, container)
    assert (found.facts.duration_s, found.kinds) == (8, [])
    assert [bool(second[2_000:-2_000].any()) for second in found.samples.reshape(8, -1)] == [0, 0, 1, 0, 0, 1, 0, 0]


def test_amr_that_is_joined_cut_overwritten_and_badly_received(read, amr, rng):
    frames = amr([7] * 200)
    frames[50:75] = [rng.bytes(32 * 25)]
    frames[126:131] = [b"\x38" + frame[1:] for frame in frames[126:131]]
    found = read(b"#!AMR\n" + b"".join(frames) + b"#!AMR\n" + b"".join(amr([0] * 101))[:-5], "amr")
    assert found.kinds == ["undecodable", "undecodable", "join", "cut_off"]
    times = [time for each in found.facts.damage for time in (each.start_s, each.end_s)]
    assert times == pytest.approx([1, 1.5, 3, 3.1, 4, 4, 6, 6], abs=0.07)


def test_amr_that_has_lost_its_start_is_read_by_its_extension(read, amr):
    found = read(b"".join(amr([7] * 200))[10:], "amr")
    assert found.facts.duration_s == pytest.approx(4, abs=0.05)
    assert "assumed_format" in found.kinds


def died(content, share=0.8):
    """Return an MP4 file as it was while it was written: no size for the samples, and no index after them."""
    start = content.index(b"mdat") - 4
    return content[:start] + bytes(4) + content[start + 4 : int(content.rindex(b"moov") * share)]


@pytest.mark.parametrize(("rate", "channels"), [(44_100, 1), (44_100, 2), (16_000, 1), (8_000, 1), (22_050, 2)])
def test_aac_is_found_without_its_index(encoded, read, same, rate, channels):
    content = encoded("m4a", rate=rate, channels=channels)
    expected, found = next(read(content, "m4a").native_blocks()).samples, read(died(content), "m4a")
    assert (found.facts.sample_rate, found.facts.channels) == (rate, channels)
    assert (found.facts.duration_s, found.kinds) == (pytest.approx(9.6, abs=0.5), ["assumed_format", "cut_off"])
    same(
        next(found.native_blocks()).samples[1_024 : 1_024 + 9 * rate], expected[: 9 * rate], -15
    )  # the index would have hidden the first frame


def test_the_rate_of_unindexed_aac_may_be_stated_or_be_left_in_a_cut_index(encoded, read):
    content = encoded("m4a", rate=48_000)
    for found in (
        read(died(content, 1), "m4a", format="aac,rate=48000"),
        read(content[: content.index(b"stts")], "m4a"),
    ):
        assert (found.facts.sample_rate, found.kinds) == (48_000, ["cut_off"])
        assert found.facts.duration_s == pytest.approx(12, abs=0.1)


def test_a_real_memo_is_found_without_its_index(kit, read):
    content = (kit / "memos/furniture-quiet.m4a").read_bytes()
    start = content.index(b"mdat") - 4
    media = content[start : start + struct.unpack_from(">I", content, start)[0]]
    found = read(content[: content[3]] + media, "m4a")
    assert found.facts.duration_s == pytest.approx(read(content, "m4a").facts.duration_s, abs=0.1)


def test_amr_is_found_without_its_index(read, amr):
    found = read(died(in_3gp(b"#!AMR\n" + b"".join(amr([7] * 500)))), "3gp")
    assert (found.facts.duration_s, found.kinds) == (pytest.approx(8, abs=0.1), ["cut_off"])


def test_an_index_behind_a_stale_size_is_found(encoded, read):
    content = encoded("m4a")
    start = content.index(b"mdat") - 4
    for size in (0, 4_000, 1 << 30):
        found = read(content[:start] + size.to_bytes(4) + content[start + 4 :], "m4a")
        np.testing.assert_array_equal(found.samples, read(content, "m4a").samples)
        assert found.kinds == ["wrong_header"]


def test_unindexed_bytes_that_are_no_sound_are_refused(encoded, read, rng):
    content = encoded("m4a")
    with pytest.raises(AudioError, match="lost its index"):
        read(content[: content.index(b"mdat") + 4] + rng.bytes(30_000), "m4a")


@pytest.fixture
def silk(talk):
    library = pytest.importorskip("pysilk")

    def encode(**options):
        pcm = (resample(talk, 16_000, 24_000) * 32_767).astype("<i2").tobytes()
        library.encode(io.BytesIO(pcm), file := io.BytesIO(), 24_000, 24_000, **options)
        return file.getvalue()

    return encode


@pytest.mark.parametrize("tencent", [True, False])
def test_silk_is_the_sound_that_was_encoded(silk, read, talk, tencent):
    found = read(silk(tencent=tencent), "amr")
    assert (found.facts.codec, found.facts.duration_s, found.kinds) == ("silk", pytest.approx(12, abs=0.03), [])
    for start in (0, 155_000):  # the second stretch spans two batches
        expected = talk[start : start + 30_000]
        assert max(np.corrcoef(expected, found.samples[start + lag :][:30_000])[0, 1] for lag in range(160)) > 0.9


def test_damaged_silk_keeps_its_times(silk, read, rng):
    content = bytearray(silk())
    content[len(content) // 2 : len(content) // 2 + 2_000] = rng.bytes(2_000)
    found = read(content[:-20], "silk")
    assert found.kinds == ["undecodable", "cut_off"]
    assert found.facts.duration_s == pytest.approx(12, abs=0.3)


def test_silk_is_named_where_its_library_is_missing(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pysilk", None)
    with pytest.raises(AudioError, match=r"SILK.*silk-python"):
        read(b"\x02#!SILK_V3\x04\0abcd", "amr")
