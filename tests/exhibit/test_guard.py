import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

import earwitness
from earwitness.audio.stream import Audio
from earwitness.cli.main import app
from earwitness.speaker import extraction

CAUSE = "unexpected error (ZeroDivisionError: a fault of ours)"


@pytest.fixture
def folder(examples, tmp_path, monkeypatch):
    """Devices, or speakers, one of whose recordings makes the decoder fail in an unforeseen way."""
    blocks = Audio._blocks

    def failing(audio, *size):
        if audio.name.endswith("bad.opus"):
            raise ZeroDivisionError("a fault\nof ours")
        return blocks(audio, *size)

    monkeypatch.setattr(Audio, "_blocks", failing)
    shutil.copytree(examples / "population", tmp_path / "all")
    shutil.copy(examples / "stranger.opus", tmp_path / "all/lj1/bad.opus")
    return tmp_path / "all"


def test_score_inspect_and_a_population_go_on(examples, folder):
    good, bad = earwitness.score([(examples / "call.opus", folder / "lj1" / n) for n in ("1.opus", "bad.opus")]).trials
    assert good.log10_lr is not None and CAUSE in bad.problem
    done = CliRunner().invoke(app, ["inspect", str(folder / "lj1"), "--json"])
    assert (done.exit_code, done.output.count('"sha256"') > 1, CAUSE in done.output) == (3, True, True)
    assert sum(CAUSE in step for step in earwitness.validate(folder).systems[0].steps) == 1


def test_device_batches_go_on(folder):
    model = earwitness.train_devices({name: sorted((folder / name).iterdir()) for name in ("lj1", "john1")})
    assert [CAUSE in each.reason for each in model.left_out] == [True]
    for found in (earwitness.identify_device(folder / "lj1", model), earwitness.scan_device(folder / "lj1")):
        assert [CAUSE in each.problem for each in found.results] == [False, False, True]


def test_an_index_tries_the_file_again(examples, folder, tmp_path, monkeypatch):
    first = earwitness.search(examples / "call.opus", folder / "lj1", index=tmp_path / "index")
    assert (first.recordings, [CAUSE in each.reason for each in first.skipped]) == (2, [True])
    monkeypatch.undo()
    again = earwitness.search(examples / "call.opus", folder / "lj1", index=tmp_path / "index", engine="compact")
    assert (again.recordings, again.analysed, again.skipped) == (3, 1, ())


def test_a_voice_that_fails_in_a_batch_of_voiceprints_fails_alone(speech, monkeypatch):
    voiceprints = extraction.voiceprints

    def failing(engine, samples):
        if any(sample.meter.speech_frames < 300 for sample in samples):
            raise np.linalg.LinAlgError("singular")
        return voiceprints(engine, samples)

    monkeypatch.setattr(extraction, "voiceprints", failing)
    asked = [(speech["call"][: seconds * 16_000], 16_000) for seconds in (3, 8, 9, 10)]
    trials = earwitness.score([((speech["interview"], 16_000), each) for each in asked], workers=1).trials
    assert ["LinAlgError" in (trial.problem or "") for trial in trials] == [True, False, False, False]
