import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import earwitness
from earwitness.models.releases import FIRST_RELEASE
from earwitness.speaker.search import provenance

DRIFT = 0.1  # in log10 LR: the query is read by today's decoder, on today's machine


def scores(hits):
    return {Path(hit["file"]).name: hit["score"] for hit in hits}


def search(voice, *folder, **options):
    return json.loads(earwitness.to_json(earwitness.search(voice, *folder, **options)))


@pytest.fixture
def voice(examples):
    return examples / "interview.m4a"


@pytest.fixture
def folder(examples, tmp_path):
    """One recording of the stored index, and one that it lacks."""
    (tmp_path / "folder").mkdir()
    shutil.copy(examples / "call.opus", tmp_path / "folder")
    shutil.copy(examples / "population/john3/1.opus", tmp_path / "folder/john3.opus")
    return tmp_path / "folder"


@pytest.mark.parametrize("engine", ["compact", "ivector"])
def test_a_first_index_whose_audio_is_gone_answers_as_it_did_and_is_not_written_to(stored, expected, voice, engine):
    before = (stored / "voices.index").read_bytes()
    result = search(voice, index=stored / "voices.index", engine=engine)
    assert scores(result["hits"]) == pytest.approx(expected[engine], abs=DRIFT)
    assert {(hit["stale"], hit["engine"]) for hit in result["hits"]} == {(True, FIRST_RELEASE[engine])}
    assert "4 recording(s) were indexed by an earlier release" in result["caution"]
    assert (stored / "voices.index").read_bytes() == before


def test_a_later_engine_renews_what_is_at_hand_and_scores_the_rest_with_the_old_one(
    later, stored, expected, voice, folder
):
    # Mirrored points score as before among themselves, and as nonsense against the old ones.
    later.supersede("compact", "speaker", **{"backend.basis": np.negative})
    words = ("search", voice, "--index", stored / "voices.index", "--json")
    renewed = json.loads(later.run(*words, "--in", folder).stdout)
    assert (renewed["analysed"], renewed["stale"]) == (2, [])

    done = later.run(*words)
    whole = json.loads(done.stdout)
    assert scores(whole["hits"]) == pytest.approx(expected["compact"] | scores(renewed["hits"]), abs=DRIFT)
    assert [hit["score"] for hit in whole["hits"]] == sorted(scores(whole["hits"]).values(), reverse=True)
    for hit in whole["hits"]:
        gone = not Path(hit["file"]).is_relative_to(folder)
        assert (hit["stale"], hit["engine"]) == (gone, FIRST_RELEASE["compact"] if gone else whole["engine"]["sha256"])
    assert (whole["recordings"], whole["stale"][0]["recordings"]) == (5, 3)
    assert "engine" in whole["stale"][0]["changes"]
    assert "indexed by an earlier release" in done.stderr

    other = json.loads(later.run(*words, "--engine", "ivector").stdout)
    assert scores(other["hits"]) == pytest.approx(expected["ivector"], abs=DRIFT)
    assert "voice finder" in other["stale"][0]["changes"]
    assert other["unsearched"] == 1


def test_a_later_speech_detector_makes_todays_voiceprints_stale(later, voice, folder, tmp_path):
    assert search(voice, folder, index=tmp_path / "index")["analysed"] == 2
    assert search(voice, index=tmp_path / "index")["stale"] == []
    later.supersede("presence", "presence")
    words = ("search", voice, "--index", tmp_path / "index", "--json")
    assert json.loads(later.run(*words).stdout)["stale"][0]["changes"] == ["speech detector"]
    assert json.loads(later.run(*words, "--in", folder).stdout)["analysed"] == 2
    assert json.loads(later.run(*words).stdout)["stale"] == []


def test_rows_with_more_numbers_share_an_index_with_the_old_rows(stored, voice, folder, monkeypatch):
    index, numbers = stored / "voices.index", provenance.numbers
    search(voice, folder, index=index)
    before = search(voice, index=index)
    for module in ("provenance", "index"):
        monkeypatch.setattr(f"earwitness.speaker.search.{module}.numbers", lambda p: numbers(p) | {"more": np.ones(2)})
    (folder / "john3.opus").unlink()
    assert search(voice, folder, index=index)["analysed"] == 1
    after = search(voice, index=index)
    assert scores(after["hits"]) == scores(before["hits"])
    assert [hit["expected_false"] for hit in after["hits"]] == [hit["expected_false"] for hit in before["hits"]]
    assert [each["recordings"] for each in after["stale"]] == [1, 3]


def test_a_refusal_by_the_first_release_is_tried_again_and_nothing_old_is_lost(stored, voice, tmp_path):
    def contents():
        with closing(sqlite3.connect(stored / "voices.index")) as connection:
            return {row for table in ("recordings", "sheets") for row in connection.execute(f"SELECT * FROM {table}")}

    before = contents()
    (tmp_path / "notes.txt").write_text("not audio")
    assert [search(voice, tmp_path / "notes.txt", index=stored / "voices.index")["analysed"] for _ in "12"] == [1, 0]
    assert before < contents()


def test_voiceprints_of_another_engine_are_never_scored(stored, voice):
    with pytest.raises(earwitness.ModelError, match="holds nothing from the engine own; name the engine"):
        search(voice, index=stored / "voices.index", engine=stored / "own.model")
