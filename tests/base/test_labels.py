import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from earwitness import EarwitnessError, UsageError, read_labels
from earwitness.audio.labels import write_audacity, write_rttm
from earwitness.audio.ranges import describe, merge, parse_ranges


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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
@pytest.mark.parametrize("layout", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_selects_by_text_or_by_tier(tmp_path, layout, encoding):
    grid, path = textgrid.Textgrid(), tmp_path / "a.TextGrid"
    grid.addTier(textgrid.IntervalTier("turns", [(1, 2, "Zoë"), (3, 4, "B")], 0, 9))
    grid.addTier(textgrid.IntervalTier("caller", [(5, 6, "hello"), (7, 8, "goodbye")], 0, 9))
    grid.save(str(path), layout, includeBlankSpaces=True)
    path.write_text(path.read_text("utf-8"), encoding)
    assert (read_labels(path, "zoë"), read_labels(path, "caller")) == (((1, 2),), ((5, 6), (7, 8)))


def test_labels_that_a_spreadsheet_quoted_or_macos_spelt(tmp_path):
    (tmp_path / "a.txt").write_text('"1.5"\t"4"\t"Zoe\u0308, left"\n-1\t1\tZoë, left\n', "utf-8")
    assert read_labels(tmp_path / "a.txt", "zoë, left") == read_labels(tmp_path / "a.txt") == ((0, 1), (1.5, 4))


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


GRID = """File type = "ooTextFile"
Object class = "TextGrid"
-2 9 <exists> 2 ! a comment, with 3 numbers and a "quote
"TextTier" "bell" -2 9 1
4 "ding"
"IntervalTier" "who" -2 9 4
-2 -1 "early"
-1 6.25e-05 "A"
6.25e-05 3 "said ""no!""
= 5"
3 9 "A"
"""


def test_a_textgrid_with_exponents_negative_times_quotes_and_comments(tmp_path, caplog):
    (path := tmp_path / "a.TextGrid").write_text(GRID)
    assert read_labels(path, 'said "no!"\n= 5') == ((6.25e-05, 3),)
    assert not caplog.text
    assert read_labels(path, "A") == ((0, 6.25e-05), (3, 9))
    assert "times before 0 s" in caplog.text
    with pytest.raises(EarwitnessError, match="wholly before 0 s"):
        read_labels(path, "early")


def test_a_textgrid_that_is_cut_anywhere_or_has_a_wrong_size_is_refused(tmp_path):
    for text in [*(GRID[:end] for end in range(len(GRID) - 1)), GRID.replace("9 4", "9 3"), GRID.replace("9 1", "9 2")]:
        (tmp_path / "a.TextGrid").write_text(text)
        with pytest.raises(EarwitnessError, match=r"cut off|where a TextGrid has|more follows"):
            read_labels(tmp_path / "a.TextGrid", "A")


@pytest.mark.parametrize(("name", "start"), [("exponent", 6.25e-05), ("latin-1", 2.5)])
def test_the_kits_textgrids(kit, name, start):
    assert read_labels(kit / f"evidence/{name}.TextGrid", "Zoë") == ((start, 12),)


def test_control_characters_in_names_stay_out_of_label_files(tmp_path):
    voices = {"Ms X\n\x1b[2J\u202e": ((1.0, 2.0),)}
    write_audacity(tmp_path / "a.txt", voices)
    write_rttm(tmp_path / "a.rttm", "a\x07\tb\udcff.wav", voices)
    assert (tmp_path / "a.txt").read_text() == "1.000000\t2.000000\tMs X__[2J_\n"
    assert (tmp_path / "a.rttm").read_text() == "SPEAKER a__b_ 1 1.000 1.000 <NA> <NA> Ms_X__[2J_ <NA> <NA>\n"
