import csv
import os
import stat
from subprocess import CompletedProcess

import pytest

from earwitness import EarwitnessError
from earwitness.base.files import atomic, make_private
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
        ("known,questioned\n".encode("utf-16")[:-1], "known encoding"),
        ("known,questioned\nZürich.wav,b.wav".encode("cp850"), "known encoding"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(EarwitnessError, match=cause):
        read_table(tmp_path / "t.csv", ["known", "questioned"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "cp1252"])
def test_names_come_back_as_typed_and_only_a_guessed_encoding_gets_a_warning(tmp_path, caplog, encoding):
    mark = "\ufeff" * encoding.startswith("utf-16")
    (tmp_path / "t.csv").write_bytes(f"{mark}known\tquestioned\r\nZoë.wav\tŠkoda €5.wav\r\n".encode(encoding))
    assert read_table(tmp_path / "t.csv", ["known"])[0].cells == {"known": "Zoë.wav", "questioned": "Škoda €5.wav"}
    assert ("read as Windows-1252; if 'Zoë.wav' is misspelt" in caplog.text) == (encoding == "cp1252")


def test_another_code_page_is_never_misread_in_silence(tmp_path, caplog):
    (tmp_path / "t.csv").write_bytes("known\nDvořák.wav\n".encode("cp1250"))
    read_table(tmp_path / "t.csv", ["known"])
    assert "if 'Dvoøák.wav' is misspelt, save it as UTF-8" in caplog.text


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444])
def test_a_replaced_file_keeps_its_mode_and_is_private_meanwhile(tmp_path, mode):
    (tmp_path / "a").touch()
    (tmp_path / "a").chmod(mode)
    with atomic(tmp_path / "a") as temporary:
        temporary.write_text("new")
        assert stat.S_IMODE(temporary.stat().st_mode) == 0o600
    assert ((tmp_path / "a").read_text(), stat.S_IMODE((tmp_path / "a").stat().st_mode)) == ("new", mode)


def test_a_file_that_cannot_be_made_private_gets_a_warning(tmp_path, caplog, monkeypatch):
    (tmp_path / "a").touch()
    (tmp_path / "a").chmod(0o666)
    monkeypatch.setattr("pathlib.Path.chmod", lambda *_: None)  # as on FAT
    make_private(tmp_path / "a")
    assert "could not be made private" in caplog.text


def test_on_windows_a_private_file_loses_its_folders_permissions(tmp_path, caplog, monkeypatch):
    calls = []
    monkeypatch.setattr("sys.platform", "win32")
    monkeypatch.setattr("subprocess.run", lambda words, **_: calls.append(words) or CompletedProcess(words, 0))
    make_private(tmp_path / "a")
    assert calls == [["icacls", tmp_path / "a", "/inheritance:r", "/grant:r", "*S-1-3-4:F"]]
    assert not caplog.text


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    write_table(tmp_path / "t.csv", "abcd", [["=cmd|x", "-1.wav", -1.5, None]])
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))[1] == ["'=cmd|x", "'-1.wav", "-1.5", ""]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ZeroDivisionError), atomic(tmp_path / "a") as temporary:
        temporary.write_text(str(1 / temporary.write_text("")))
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


def test_a_channel_may_be_written_as_a_data_frame_writes_it(tmp_path):
    (tmp_path / "t.csv").write_text("known,questioned,known_channel\na,b,2.0\nc,d,\n")
    assert [known.channel for known, _ in read_trials(tmp_path / "t.csv").pairs] == [2, None]
