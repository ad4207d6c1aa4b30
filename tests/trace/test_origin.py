import struct
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.audio.structure import Structure
from earwitness.base.errors import AudioError
from earwitness.speaker.inspect import inspect
from earwitness.trace.origin.account import origin_findings

IXML = b"<?xml version='1.0'?><BWFXML><TAKE>4</TAKE><SPEED><FILE_SAMPLE_RATE>48000</FILE_SAMPLE_RATE></SPEED></BWFXML>"
XMP = (
    b"<x:xmpmeta xmlns:x='x' xmlns:e='e'><e:li e:action='saved' e:softwareAgent='Adobe Audition 22'/>"
    b"<e:Description><e:CreateDate>2022-01-01</e:CreateDate></e:Description></x:xmpmeta>"
)
MEMO = {"encoder": "com.apple.VoiceMemos (iOS 17.1)", "creation_time": "2024-01-01T10:00:05Z"}


def account(path, *signs):
    audio = Audio(path)
    found = origin_findings(audio.facts, audio.tags(), audio.structure(), coded_earlier=False)
    return [each for each in found if each.sign in signs]


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


@pytest.fixture(scope="module")
def broadcast(talk):
    bext = bytes(256) + b"ZOOM F8".ljust(64, b"\0") + b"2019-02-1322:40:18".ljust(282, b"\0") + b"A=PCM,F=16000\r\n"
    chunks = [(b"bext", bext), (b"fmt ", struct.pack("<HHIIHH", 1, 1, RATE, 2 * RATE, 2, 16))]
    chunks += [(b"data", (talk[:RATE] * 32_767).astype("<i2").tobytes()), (b"iXML", IXML), (b"_PMX", XMP)]
    return chunk(b"RIFF", b"WAVE" + b"".join(chunk(*each) for each in chunks))


@pytest.fixture(scope="module")
def movie(talk, stored):
    return stored(talk[: 6 * RATE], RATE, "aac", 32)


def with_edits(movie, edits):
    """Put pairs of stored start and length, in seconds, in place of the edit list. The index is the file's last box."""
    content, at = bytearray(movie), movie.rindex(b"elst")
    ticks = int.from_bytes(movie[movie.rindex(b"mvhd") + 16 :][:4])
    entries = b"".join(struct.pack(">Iii", length * ticks, start * RATE, 1 << 16) for start, length in edits)
    content[at + 8 : at + 24] = struct.pack(">I", len(edits)) + entries
    for place in (movie.rindex(name) - 4 for name in (b"moov", b"trak", b"edts", b"elst")):
        content[place : place + 4] = struct.pack(">I", int.from_bytes(movie[place : place + 4]) + len(entries) - 12)
    return bytes(content)


def test_a_recorders_file_that_an_editor_saved(broadcast, tmp_path):
    (path := tmp_path / "take.wav").write_bytes(broadcast)
    assert Audio(path).structure().parts == ("bext", "fmt", "data", "iXML", "_PMX")
    expected = {"encoded_by": "ZOOM F8", "ixml.take": "4", "xmp.CreateDate": "2022-01-01"}
    assert inspect(path).tags.items() >= (expected | {"xmp.History": "saved Adobe Audition 22"}).items()
    assert [each.detail.split(" (")[0] for each in account(path, "writer", "contradiction")] == [
        "points to ZOOM F8, a field recorder",
        "points to Adobe Audition, an editor",
        "it names ZOOM F8 as its recorder, but Adobe Audition wrote it too",
        "iXML gives 48000 Hz, but the sound has 16000",
    ]


def test_an_edit_list_that_skips_sound_is_a_cut(movie, tmp_path):
    (path := tmp_path / "note.m4a").write_bytes(movie)
    assert account(path, "edit_list", "history", "contradiction") == []
    path.write_bytes(with_edits(movie, [(1, 2), (4, 1)]))
    assert [(each.kind, each.start_s, each.detail) for each in account(path, "edit_list", "history")] == [
        ("origin", None, "the edit list hides the first 1.0 s of the stored sound"),
        ("cut", 2, "the edit list jumps from 3.00 s to 4.00 s of the stored sound"),
        ("origin", None, "the edit list stops 1.1 s before the end of the stored sound"),
    ]


def test_a_join_is_a_cut_and_an_early_end_is_damage(talk, stored, tmp_path):
    part = stored(talk[: 2 * RATE], RATE, "libmp3lame", 32)
    (path := tmp_path / "two.mp3").write_bytes(part + part[:-2_000])
    assert [(each.kind, round(each.start_s)) for each in account(path, "join", "damage")] == [("cut", 2), ("origin", 4)]


@pytest.mark.parametrize(
    ("name", "tags", "coded_earlier", "expected"),
    [
        ("a.m4a", MEMO | {"date": "2024-01-01T10:59:50+0100"}, False, None),
        ("a.M4A", {"title": "Audacity of ZOOM", "creation_time": "1970-01-01", "encoder": "Lavf61.1"}, False, None),
        ("a.m4a", MEMO | {"date": "2024-01-01T11:00:15+0100"}, False, "written -10 s after recording began"),
        ("a.m4a", MEMO | {"creation_time": "2019-05-01T10:00:00Z"}, False, "dated 2019, but iOS 17"),
        ("a.m4a", MEMO, True, "had been coded before"),
        ("a.m4a", {"iTunSMPB": " 00000000 00000840 000003DF 00000000001F23E1 0"}, False, "counted 127.6 s"),
        ("a.mp3", {}, False, "ends in .mp3, but the container is mp4"),
    ],
)
def test_contradictions(movie, tmp_path, name, tags, coded_earlier, expected):
    (tmp_path / "a").write_bytes(movie)
    found = origin_findings(
        replace(Audio(tmp_path / "a").facts, file=name), tags, Structure(), coded_earlier=coded_earlier
    )
    assert [expected in each.detail for each in found if each.sign == "contradiction"] == [True] * bool(expected)


@pytest.mark.parametrize(("encoder", "container"), [("libopus", "ogg"), ("flac", "flac")])
def test_the_vendor_is_a_tag(talk, stored, tmp_path, encoder, container):
    (path := tmp_path / "note").write_bytes(stored(talk[:RATE], RATE, encoder, 24, container))
    assert Audio(path).tags()["vendor"].startswith("Lavf")


@given(st.booleans(), st.lists(st.tuples(st.integers(1, 1_000), st.integers(0, 255)), max_size=12))
def test_any_damage_to_the_structure_gives_findings_or_a_refusal(movie, broadcast, tmp_path_factory, is_movie, changes):
    content = bytearray(movie if is_movie else broadcast)
    for place, byte in changes:
        content[-place] = byte
    (path := tmp_path_factory.mktemp("damaged") / "a").write_bytes(content)
    try:
        Audio(path).read()
    except AudioError:
        return
    assert len(account(path, "format")) == 1


@pytest.mark.parametrize(
    ("file", "writer"),
    [
        ("iphone-voice-memo.m4a", "Apple's Voice Memos"),
        ("messenger-voice-note.ogg", "Telegram"),
        ("broadcast-24bit.wav", "REAPER"),
        ("browser.webm", "FFmpeg"),
    ],
)
def test_real_files_name_their_writers_and_agree_with_themselves(kit, file, writer):
    found = account(kit / "formats" / file, "writer", "contradiction")
    assert found[0].detail.startswith(f"points to {writer},") and {each.sign for each in found} == {"writer"}
