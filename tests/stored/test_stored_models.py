import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import earwitness
from earwitness.device.identify.model import DeviceModel
from earwitness.models.file import load_model
from earwitness.models.releases import FIRST_RELEASE, current_hash, superseded


@pytest.fixture(scope="module")
def questioned(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("devices")
    subprocess.run([sys.executable, examples / "device_demo.py", folder], check=True)
    return folder / "questioned"


def retrained(graph):
    """The same network with other weights."""
    network = onnx.load_from_string(graph.tobytes())
    for tensor in network.graph.initializer:
        if (weights := numpy_helper.to_array(tensor)).dtype.kind == "f":
            tensor.CopyFrom(numpy_helper.from_array(np.asarray(weights * 0.9, weights.dtype), tensor.name))
    return np.frombuffer(network.SerializeToString(), np.uint8)


@pytest.mark.parametrize("name", sorted(set(FIRST_RELEASE) - {"presence"}))
def test_every_model_that_a_first_release_file_needs_is_still_in_the_package(name):
    assert FIRST_RELEASE[name] in (current_hash(name), *superseded(name))


def test_a_first_trained_engine_answers_as_it_did_as_far_as_the_shipped_one_agrees(stored, expected, examples):
    for name, log10_lr in expected["own"].items():
        pair = examples / "interview.m4a", examples / name
        result, limit = earwitness.compare(*pair, engine=stored / "own.model"), earwitness.compare(*pair).log10_lr
        assert result.log10_lr == pytest.approx(np.clip(log10_lr, min(limit, 0), max(limit, 0)), abs=0.1)
        assert not result.findings[0].validation.covered


def test_a_first_engine_is_held_to_the_shipped_one_on_strangers_who_share_a_distortion(speech):
    pair = [(np.clip(30 * speech[name] / np.abs(speech[name]).max(), -1, 1), 16_000) for name in ("interview", "cori3")]
    first = superseded("compact")[FIRST_RELEASE["compact"]]
    assert earwitness.compare(*pair, engine=first).log10_lr <= max(earwitness.compare(*pair).log10_lr, 0)
    assert "so compact was used" in earwitness.search(pair[0], first.parent, engine=first).caution


def test_a_trained_engine_says_when_its_speech_detector_has_been_replaced(later, stored, examples):
    later.supersede("presence", "presence")
    words = ("--known", examples / "interview.m4a", "--questioned", examples / "call.opus")
    assert "another speech detector" in later.run("compare", *words, "--engine", stored / "own.model").stderr


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_first_device_model_answers_as_it_did(stored, expected, questioned, method):
    results = earwitness.identify_device(questioned, stored / f"phones-{method}.model").results
    assert {Path(each.file).name: [each.closest, each.verdict, each.probability] for each in results} == {
        name: [closest, verdict, pytest.approx(probability, abs=0.02)]
        for name, (closest, verdict, probability) in expected[method].items()
    }


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_device_model_finds_the_networks_that_enrolled_it(later, stored, questioned, method):
    words = ("device", "identify", questioned, "--model", stored / f"phones-{method}.model", "--json")
    before = later.run(*words).stdout
    later.supersede("channel", "channel", network=retrained, shared=np.zeros_like, between=np.zeros_like)
    later.supersede("dncnn", "dncnn", network=retrained)
    later.supersede("speech-spectra", "speech-spectra", spectra=np.zeros_like)
    assert "devices_db" in before
    assert later.run(*words).stdout == before


def test_a_device_model_records_its_models_and_names_one_that_is_missing(later, stored, questioned, tmp_path):
    DeviceModel.load(stored / "phones-paper.model").save(tmp_path / "again.model")
    recorded = load_model(tmp_path / "again.model", "device").metadata
    assert recorded["models"] == {name: FIRST_RELEASE[name] for name in ("presence", "speech-spectra", "dncnn")}
    assert recorded["channel_network"] == FIRST_RELEASE["channel"]
    shipped = later.package / "models/shipped"
    for old in shipped.glob("superseded/channel-*"):
        old.unlink()
    later.supersede("channel", "channel", keep=False)
    done = later.run("device", "identify", questioned, "--model", tmp_path / "again.model", status=1)
    assert "again.model: needs a channel model (SHA-256 114ca8b2d51b)" in done.stderr
