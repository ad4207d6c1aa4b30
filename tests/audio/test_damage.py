"""Cuts, holes, joins and padding, in every container: the right samples at the right times, and a true account."""

import numpy as np
import pytest

from earwitness import AudioError

RATE = 16_000
PLAIN = ["wav", "w64", "aiff", "au", "caf", "sph"]
CODED = [
    "flac",
    "mp3",
    "mp2",
    "aac",
    "m4a",
    "opus",
    "ogg",
    "oga",
    "webm",
    "mka",
    "ts",
    "wma",
    "flv",
    "avi",
    "wv",
    "ac3",
]
ID3V1 = b"TAG" + b"a title".ljust(125, b"\0")
ID3V2 = b"ID3\x03\0\0\0\0\x02\0" + b"TIT2\0\0\0\x08\0\0\0a title".ljust(256, b"\0")
APE_FIELDS = b"APETAGEX\xd0\x07\0\0\x30\0\0\0\x01\0\0\0\0\0\0"
APE = APE_FIELDS + b"\xa0" + bytes(8) + b"\x02\0\0\0\0\0\0\0Title\0ab" + APE_FIELDS + b"\x80" + bytes(8)


def options(extension):
    return {"movflags": "faststart"} if extension == "m4a" else {}


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("extension", PLAIN + CODED)
def test_an_untouched_file_has_no_damage(encoded, read, extension, pipe):
    fragments = {"movflags": "empty_moov", "frag_duration": "1000000"} if pipe and extension == "m4a" else {}
    found = read(encoded(extension, pipe=pipe, **fragments), extension)
    assert found.facts.duration_s == pytest.approx(12, abs=0.15)
    assert found.kinds == (["wrong_header"] if pipe and extension == "aiff" else [])  # which then declares no samples


@pytest.mark.parametrize("share", [0.31, 0.6, 0.93])
@pytest.mark.parametrize("extension", PLAIN + sorted(set(CODED) - {"wv", "ac3"}))
def test_a_cut_off_file_is_read_as_far_as_it_goes(encoded, read, same, extension, share):
    content = encoded(extension, **options(extension))
    whole, found = read(content, extension).samples, read(content[: int(len(content) * share)], extension)
    assert found.facts.duration_s == pytest.approx(12 * share, abs=1.3 if extension == "ogg" else 0.7)
    kept = len(found.samples) - RATE // 5
    same(found.samples[:kept], whole[:kept], -40)
    assert set(found.kinds) <= {"cut_off", "undecodable"}
    last = found.facts.damage[-1]
    assert last.kind == "cut_off"
    if extension in [*PLAIN, "flac", "mp3", "m4a", "webm"]:
        assert (last.start_s, last.end_s) == pytest.approx((found.facts.duration_s, 12), abs=0.15)


@pytest.mark.parametrize("filler", ["zeros", "noise"])
@pytest.mark.parametrize("extension", sorted(set(CODED) - {"avi", "wma", "flv", "wv", "ac3"}))
def test_an_overwritten_stretch_is_silent_and_later_times_are_true(encoded, read, same, rng, extension, filler):
    content = bytearray(encoded(extension, **options(extension)))
    whole = read(content, extension).samples
    start, size = len(content) * 45 // 100, len(content) // 12
    content[start : start + size] = bytes(size) if filler == "zeros" else rng.bytes(size)
    found = read(content, extension)
    assert found.kinds == ["undecodable"]
    lost = found.facts.damage[0]
    assert 3.9 < lost.start_s < 5.8
    assert lost.start_s + 0.6 < lost.end_s < (10.2 if extension in ("webm", "mka") else 8.1)  # the rest of a cluster
    first, last = round(lost.start_s * RATE), round(lost.end_s * RATE)
    assert not found.samples[first + 800 : last - 800].any()
    same(found.samples[: first - 1_600], whole[: first - 1_600])
    if extension == "aac":  # whose frames vary in size, and whose loss is therefore estimated
        assert found.facts.duration_s == pytest.approx(12, abs=0.3)
        same(found.samples[-4 * RATE :], whole[-4 * RATE :], -10)
    else:
        assert len(found.samples) == pytest.approx(len(whole), abs=400)
        shifts = range(-16, 17) if extension in ("webm", "mka") else [0]  # Matroska counts milliseconds
        expected = whole[last + 4_000 : 11 * RATE + 8_000]
        tries = [found.samples[last + 4_000 + shift :][: len(expected)] for shift in shifts]
        same(max(tries, key=expected.dot), expected, -10)


@pytest.mark.parametrize("extension", ["flac", "opus", "ogg", "oga", "ac3", "wv"])
def test_one_wrong_bit_fails_a_checksum(encoded, read, same, extension):
    content = bytearray(encoded(extension))
    whole = read(content, extension).samples
    content[len(content) // 2 + 77] ^= 4
    found = read(content, extension)
    assert found.kinds == ["undecodable"]
    assert 4 <= found.facts.damage[0].start_s < found.facts.damage[0].end_s < 8.1
    same(found.samples[9 * RATE : 11 * RATE], whole[9 * RATE : 11 * RATE], -15)


@pytest.mark.parametrize("extension", PLAIN + sorted(set(CODED) - {"wv", "ac3"}))
def test_joined_files_are_both_read(encoded, read, same, talk, extension):
    first, second = encoded(extension, talk[: 5 * RATE]), encoded(extension, talk[5 * RATE :])
    apart = [read(each, extension).samples for each in (first, second)]
    found = read(first + second, extension)
    if extension in ("aac", "mp2"):  # which have no header to mark a join
        assert (found.kinds, len(found.samples)) == ([], sum(map(len, apart)))
        return
    assert found.kinds == ["join"] or (extension == "ts" and "join" in found.kinds)
    assert found.facts.damage[0].start_s == pytest.approx(5, abs=0.2)
    same(found.samples[: 4 * RATE], apart[0][: 4 * RATE])
    same(found.samples[-6 * RATE :], apart[1][-6 * RATE :], -10)


@pytest.mark.parametrize("extension", ["wav", "aiff", "flac", "mp3", "opus", "webm", "m4a"])
def test_a_cut_off_file_with_another_after_it(encoded, read, same, talk, extension):
    first, second = encoded(extension, **options(extension)), encoded(extension, talk[: 8 * RATE])
    expected, found = read(second, extension).samples, read(first[: len(first) // 2 | 1] + second, extension)
    assert [kind for kind in found.kinds if kind != "undecodable"] == ["cut_off", "join"]
    assert found.facts.duration_s == pytest.approx(14, abs=0.6)
    same(found.samples[-7 * RATE :], expected[-7 * RATE :])


@pytest.mark.parametrize("pair", ["wav wav", "mp3 mp3", "aac aac", "opus ogg", "flac flac", "ts ts", "wav mp3"])
def test_a_rate_and_channels_that_change_lose_no_sound(encoded, read, same, talk, pair):
    one, other = pair.split()
    second = encoded(other, talk[5 * RATE :], rate=44_100, channels=2)
    expected, found = read(second, other).samples, read(encoded(one, talk[: 5 * RATE], rate=8_000) + second, one)
    change = next(each for each in found.facts.damage if each.kind == "format_change")
    assert change.start_s == pytest.approx(5, abs=0.3)
    assert (found.facts.channels, found.facts.duration_s) == (1, pytest.approx(12, abs=0.35))
    same(found.samples[-6 * RATE :], expected[-6 * RATE :], -10 if one in ("ts", "aac") else -30)
    assert {block.sample_rate for block in found.native_blocks(2)} == {found.facts.sample_rate}


@pytest.mark.parametrize("tail", ["id3v1", "id3v2", "ape", "zeros", "erased", "noise", "text"])
@pytest.mark.parametrize("extension", [*PLAIN, "flac", "mp3", "aac", "m4a", "opus", "webm"])
def test_what_follows_the_audio_is_not_played(encoded, read, rng, extension, tail):
    content = encoded(extension)
    tags = {"id3v1": ID3V1, "id3v2": ID3V2, "ape": APE + ID3V1}
    others = {"zeros": bytes(9_000), "erased": b"\xff" * 9_000, "noise": rng.bytes(9_000)}
    others["text"] = b"Downloaded from the evidence server, case 12/345.\r\n" * 99
    whole, found = read(content, extension).samples, read(content + (tags | others)[tail], extension)
    np.testing.assert_array_equal(found.samples, whole)
    assert found.kinds == ([] if tail in tags else ["stray_bytes"]) or (extension, found.kinds) == ("flac", [])


@pytest.mark.parametrize("head", ["id3v2", "zeros", "text"])
@pytest.mark.parametrize("extension", ["wav", "flac", "mp3", "aac", "m4a", "opus", "webm"])
def test_what_comes_before_the_header_is_passed_over(encoded, read, extension, head):
    content = encoded(extension)
    before = {"id3v2": ID3V2, "zeros": bytes(5_000), "text": b"HTTP/1.1 200 OK\r\nContent-Type: audio\r\n\r\n"}[head]
    whole, found = read(content, extension).samples, read(before + content, extension)
    np.testing.assert_array_equal(found.samples, whole)
    assert found.kinds == ([] if head == "id3v2" else ["stray_bytes"])


@pytest.mark.parametrize("extension", ["opus", "webm", "m4a", "flac", "mp3", "wav"])
def test_a_recorder_that_dies_never_goes_back_to_its_header(encoded, read, same, extension):
    fragments = {"movflags": "empty_moov", "frag_duration": "1000000"} if extension == "m4a" else {}
    content = encoded(extension, pipe=True, **fragments)
    whole, found = read(content, extension).samples, read(content[: len(content) * 7 // 10], extension)
    assert found.facts.duration_s == pytest.approx(8.4, abs=0.6)
    same(found.samples[: 7 * RATE], whole[: 7 * RATE], -40)
    assert found.kinds or extension == "wav"


@pytest.mark.parametrize("extension", ["mp3", "flac", "opus", "ts"])
def test_bytes_taken_out_keep_their_time_where_the_format_counts_it(encoded, read, same, extension):
    content = encoded(extension)
    whole, found = read(content, extension).samples, read(content[:30_000] + content[36_000:], extension)
    assert found.kinds == ["undecodable"]
    same(found.samples[9 * RATE : 11 * RATE], whole[9 * RATE : 11 * RATE], -10)


@pytest.mark.parametrize("extension", ["mp3", "aac", "flac", "opus", "webm", "ts", "wma", "flv", "m4a"])
def test_an_end_that_was_never_written_is_reported(encoded, read, extension):
    content = encoded(extension)
    found = read(content[: len(content) // 2].ljust(len(content), b"\0"), extension)
    assert found.facts.duration_s == pytest.approx(6, abs=1.1)
    assert ("stray_bytes" if extension == "aac" else "cut_off") in found.kinds


def test_numbers_that_are_not_samples_are_blanked(wav, read, talk):
    samples = talk.copy()
    samples[[32_000, 96_000, 160_000]] = np.nan, np.inf, 1e30
    found = read(wav("a.wav", samples).read_bytes(), "wav")
    assert [(each.start_s + each.end_s) / 2 for each in found.facts.damage] == pytest.approx([2, 6, 10], abs=0.05)
    assert np.all((found.samples == talk) | (found.samples == 0))
    assert np.mean(found.samples == 0) < 0.03


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("extension", PLAIN + CODED)
def test_mutated_bytes_give_a_result_or_a_refusal(encoded, read, talk, rng, capfd, extension):
    original = encoded(extension, talk[: 3 * RATE])
    for _ in range(25):
        content = bytearray(original)
        for _ in range(rng.choice([1, 4, 40])):
            place, size = rng.integers(rng.choice([100, len(content)])), rng.choice([1, 1, 4, 300])
            content[place : place + size] = [rng.bytes(size), bytes(size), b"\xff" * size, b""][rng.integers(4)]
        try:
            found = read(content, extension)
        except AudioError as error:
            assert str(error).count("\n") == 0 < str(error).count("exhibit")
        else:
            assert np.isfinite(found.samples).all()
            assert all(0 <= each.start_s <= each.end_s for each in found.facts.damage)
    assert capfd.readouterr().err == ""
