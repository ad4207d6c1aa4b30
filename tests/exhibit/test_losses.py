import csv
import json
import shutil

import pytest

import earwitness
from earwitness.audio.damage import DamageKind
from earwitness.exhibit.losses import loss


@pytest.fixture
def cut(speech, wav):
    """A file whose header declares 14 s, of which the last four are gone."""
    path = wav("cut.wav", speech["call"][: 14 * 16_000], subtype="PCM_16")
    path.write_bytes(path.read_bytes()[: -4 * 2 * 16_000])
    (damage,) = earwitness.inspect(path).damage
    assert (damage.kind, damage.start_s, damage.end_s) == (DamageKind.CUT_OFF, 10, 14)
    assert loss(damage).endswith("(at 0:10.0-0:14.0)")
    return path, loss(damage)


def test_work_on_voices_states_what_was_lost(run, examples, cut, tmp_path):
    (path, words), known, page = cut, examples / "interview.m4a", tmp_path / "case.html"
    assert words in run("compare", "--known", known, "--questioned", path, "--report", page).stdout
    assert page.read_text().count("0:10.0-0:14.0") == 2  # in the conclusion, and with the exhibit
    assert json.loads(earwitness.to_json(earwitness.compare(path, known)))["known"][0]["damage"][0]["kind"] == "cut_off"
    assert words in run("inspect", path).stdout
    assert words in run("enhance", path, tmp_path / "clear.wav").stdout
    assert words in run("search", path, "--in", examples / "population/lj1").stderr
    (tmp_path / "t.csv").write_text(f"known,questioned\n{known},cut.wav\n{known},{examples}/call.opus\n")
    run("score", tmp_path / "t.csv", "--out", tmp_path / "out.csv")
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [(row["problem"], row["damage"]) for row in rows] == [("", f"questioned: {words}"), ("", "")]


def test_work_on_devices_and_populations_states_what_was_lost(run, examples, cut, tmp_path):
    (path, words), model = cut, tmp_path / "devices.model"
    population = shutil.copytree(examples / "population", tmp_path / "population")
    shutil.copy(path, population / "lj1")
    assert sum(words in step for step in earwitness.validate(population).systems[0].steps) == 1
    devices = {name: sorted((population / name).iterdir()) for name in ("lj1", "john1")}
    assert sum(words in warning for warning in earwitness.train_devices(devices, model).warnings) == 1
    for command in (("scan",), ("identify", "--model", model)):
        run("device", *command, path, "--out", tmp_path / "out.csv", "--report", tmp_path / "out.html")
        (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
        assert (row["problem"], row["damage"]) == ("", words)
        assert "0:10.0-0:14.0" in (tmp_path / "out.html").read_text()


def test_a_track_that_was_left_out_is_stated(speech, tracks):
    talk = speech["call"][:160_000]
    found = earwitness.inspect(earwitness.Exhibit(tracks("a.mp4", talk, talk[:, None] * [1, 1]), channel=2))
    assert [voice.track for voice in found.voices] == [2]
    assert ["track 1 was left out" in each.detail for each in found.damage] == [True]
