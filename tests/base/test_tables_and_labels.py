import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from earwitness import EarwitnessError, UsageError, read_labels
from earwitness.audio.labels import write_audacity, write_rttm
from earwitness.audio.ranges import describe, merge, parse_ranges
from earwitness.base.files import atomic
from earwitness.base.tables import read_table, write_table
from earwitness.speaker.score import read_trials


@pytest.mark.parametrize(
    "text",
    [
        "known,questioned\na b.wav,c.wav\n",
        "\ufeffKnown;Questioned\r\na b.wav;c.wav\r\n;\r\n",
        "Case 12, trials\n\n KNOWN \t questioned\n\na b.wav\tc.wav",
        'sep=,\nnote,questioned,known,,\n"x, y", "c.wav",a b.wav,,\n',
        "known,questioned\ra b.wav,c.wav\rknown,questioned\r",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    rows = read_table(tmp_path / "t.csv", ["known", "questioned"])
    assert [(row.cells["known"], row.cells["questioned"]) for row in rows] == [("a b.wav", "c.wav")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a.wav,b.wav\n", "no header line with the columns known, questioned"),
        (b"known,questioned\na,b.wav,c.wav\n", "line 2: has more cells"),
        (b"known,questioned,Known\n", "two columns are named known"),
        ("known,questioned\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(EarwitnessError, match=cause):
        read_table(tmp_path / "t.csv", ["known", "questioned"])


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    write_table(tmp_path / "t.csv", "abcd", [["=cmd|x", "-1.wav", -1.5, None]])
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))[1] == ["'=cmd|x", "'-1.wav", "-1.5", ""]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ZeroDivisionError), atomic(tmp_path / "a") as temporary:
        temporary.write_text(str(1 / temporary.write_text("")))
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


def test_typed_times():
    assert parse_ranges("1:05-2:30, 140 - 200.5;1:00:00-1:00:01") == ((65, 200.5), (3600, 3601))
    for text in ("", "5", "9-3", "1,5-2,5", "a-b"):
        with pytest.raises(UsageError):
            parse_ranges(text)


@given(st.lists(st.tuples(st.integers(0, 400_000), st.integers(1, 9_000)), min_size=1, max_size=6))
def test_printed_times_read_back(spans):
    ranges = merge((start / 2, (start + length) / 2) for start, length in spans)
    assert parse_ranges(describe(ranges)) == ranges


def test_audacity_labels_as_audacity_saves_them(tmp_path):
    path = tmp_path / "labels.txt"
    path.write_bytes(
        b"1,500000\t4,000000\tMs X\r\n\\\t100.0\t900.0\r\n5.0\t5.0\tcough\r\n6.0\t9.0\tofficer\r\n10\t12\tms x\r\n"
    )
    assert read_labels(path, "MS X") == ((1.5, 4), (10, 12))
    with pytest.raises(EarwitnessError, match=r"several labels.*'officer'"):
        read_labels(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("layout", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_selects_by_text_or_by_tier(tmp_path, layout, encoding):
    grid, path = textgrid.Textgrid(), tmp_path / "a.TextGrid"
    grid.addTier(textgrid.IntervalTier("turns", [(1, 2, "Zoë"), (3, 4, "B")], 0, 9))
    grid.addTier(textgrid.IntervalTier("caller", [(5, 6, "hello"), (7, 8, "goodbye")], 0, 9))
    grid.save(str(path), layout, includeBlankSpaces=True)
    path.write_text(path.read_text("utf-8"), encoding)
    assert (read_labels(path, "zoë"), read_labels(path, "caller")) == (((1, 2),), ((5, 6), (7, 8)))


def test_written_labels_read_back(tmp_path):
    voices = {"voice1": ((0.5, 2.0), (6.0, 7.25)), "voice2": ((2.5, 5.0),)}
    write_audacity(tmp_path / "a.txt", voices)
    write_rttm(tmp_path / "a.rttm", "my call.wav", voices)
    with (tmp_path / "a.rttm").open("a") as file:
        file.write(";; a comment\nSPEAKER other 1 50 5 <NA> <NA> voice1 <NA> <NA>\n")
    for name in ("a.txt", "a.rttm"):
        assert {voice: read_labels(tmp_path / name, voice, recording="my call.wav") for voice in voices} == voices


@pytest.mark.parametrize("name", ["a.txt", "a.rttm", "a.TextGrid"])
@pytest.mark.parametrize("content", [b"", b"SPEAKER a 1 x", b"\x00\xff\xfe junk", b'File type = "ooTextFile"\nxmin = '])
def test_damaged_labels_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(EarwitnessError, match=name):
        read_labels(tmp_path / name)


def test_a_channel_may_be_written_as_a_data_frame_writes_it(tmp_path):
    (tmp_path / "t.csv").write_text("known,questioned,known_channel\na,b,2.0\nc,d,\n")
    assert [known.channel for known, _ in read_trials(tmp_path / "t.csv")] == [2, None]
