import hashlib
import io
import re
import tarfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
import sherpa_onnx
import torch

import earwitness
from earwitness import EarwitnessError, ModelError
from earwitness.features.presence import Sound
from earwitness.models import hub
from earwitness.speaker.engines.hub import HubExtractor
from earwitness.training.loop import export


class Toy(torch.nn.Module):
    """An untrained network with a speaker model's inputs and outputs."""

    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Conv1d(80, 64, 3)

    def forward(self, features):
        return self.layer(features.transpose(1, 2)).relu().mean(2)


def toy_model(**metadata):
    torch.manual_seed(0)
    model = onnx.load_from_string(export(Toy(), {"x": torch.zeros(1, 50, 80)}, {"x": [1], "embedding": []}).tobytes())
    usual = {"sample_rate": "16000", "output_dim": "64", "language": "none", "feature_normalize_type": "global-mean"}
    onnx.helper.set_model_props(model, usual | metadata)
    return model.SerializeToString()


def librispeech_archive(examples, name, speakers):
    stored = io.BytesIO()
    with tarfile.open(fileobj=stored, mode="w:gz") as archive:
        for number, folder in speakers:
            for session in folder.iterdir():
                archive.add(session, f"LibriSpeech/{name}/{number}/{session.stem}/0.flac")
        table = ";ID |SEX| SUBSET\n" + "".join(
            f"{number}  | {'MF'[number > 6]} | dev | 1 | A | B\n" for number in range(13)
        )
        entry = tarfile.TarInfo("LibriSpeech/SPEAKERS.TXT")
        entry.size = len(table)
        archive.addfile(entry, io.BytesIO(table.encode()))
    return stored.getvalue()


@pytest.fixture
def mock_hub(examples, monkeypatch, tmp_path):
    """Serve a toy model and two toy archives on loopback, in place of the hub and OpenSLR."""
    graph, speakers = (
        toy_model(framework="3d-speaker", normalize_samples="1"),
        list(enumerate(sorted((examples / "population").iterdir()), 1)),
    )
    model = replace(hub.MODELS["campplus"], size=len(graph), sha256=hashlib.sha256(graph).hexdigest())
    files = {model.file: graph, "requests": []}
    archives = []
    for name, part in (("dev-clean", speakers[:6]), ("dev-other", speakers[6:])):
        files[f"{name}.tar.gz"] = librispeech_archive(examples, name, part)
        archives.append(hub.Archive(name, 1, hashlib.md5(files[f"{name}.tar.gz"]).hexdigest()))

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            files["requests"].append((self.path, self.headers))
            content = files.get(self.path.rpartition("/")[2])
            self.send_response(404 if content is None else 200)
            self.send_header("Content-Length", str(len(content or b"")))
            self.send_header("ETag", hashlib.sha256(content or b"").hexdigest())
            self.send_header("X-Repo-Commit", model.revision)
            self.end_headers()
            return content or b""

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("HF_ENDPOINT", address)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("EARWITNESS_HOME", str(tmp_path / "home"))
        monkeypatch.setitem(hub.MODELS, "campplus", model)
        monkeypatch.setattr(hub, "OPENSLR", [address])
        monkeypatch.setattr("earwitness.models.download.PAUSES_S", [0])
        monkeypatch.setattr(hub, "LIBRISPEECH", archives)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield files
        server.shutdown()


@pytest.mark.parametrize(("framework", "normalize_samples"), [("3d-speaker", "1"), ("wespeaker", "0")])
def test_embeddings_agree_with_sherpa_onnx(speech, tmp_path, framework, normalize_samples):
    graph, samples = toy_model(framework=framework, normalize_samples=normalize_samples), speech["call"][:160_000]
    (tmp_path / "toy.onnx").write_bytes(graph)
    theirs = sherpa_onnx.SpeakerEmbeddingExtractor(
        sherpa_onnx.SpeakerEmbeddingExtractorConfig(str(tmp_path / "toy.onnx"))
    )
    stream = theirs.create_stream()
    stream.accept_waveform(16_000, samples)
    stream.input_finished()
    ours = HubExtractor(np.frombuffer(graph, np.uint8))
    embedding = ours.embeddings(ours.statistics(Sound(samples), np.ones(1_000, bool))[None])[0]
    np.testing.assert_allclose(embedding, (expected := theirs.compute(stream)) / np.linalg.norm(expected), atol=3e-4)


def test_a_fetched_model_is_calibrated_and_becomes_the_default(mock_hub, examples, caplog):
    assert ("campplus", "not fetched") in [(each.name, each.status) for each in earwitness.list_models()]
    with caplog.at_level("INFO", "earwitness"):
        installed = earwitness.fetch_model("campplus")
    assert "will download 2 MB" in caplog.messages[0]
    assert list(hub.home().iterdir()) == [installed.path]
    engine = earwitness.compare(examples / "interview.m4a", examples / "call.opus").engine
    assert (engine.name, engine.speakers, engine.sha256) == (
        "campplus",
        12,
        hashlib.sha256(installed.path.read_bytes()).hexdigest(),
    )
    assert "LibriSpeech" in engine.population


@pytest.mark.parametrize(
    ("name", "content"), [(".onnx", None), (".onnx", b"other"), ("other.tar.gz", None), ("clean.tar.gz", b"cut")]
)
def test_a_failed_download_installs_nothing(mock_hub, name, content):
    mock_hub[next(file for file in mock_hub if file.endswith(name))] = content
    with pytest.raises(ModelError, match="download") as refusal:
        earwitness.fetch_model("campplus")
    assert "\n" not in str(refusal.value)
    assert not list(hub.home().glob("*"))


def test_the_hub_gets_no_token_and_no_telemetry(mock_hub, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", False)
    hub.download_model(hub.MODELS["campplus"], tmp_path)
    assert len(mock_hub["requests"]) >= 2
    for path, headers in mock_hub["requests"]:
        assert path.endswith(".onnx")
        assert "Authorization" not in headers
        assert not re.search("torch/|agent/", headers["User-Agent"])


def test_an_onnx_runtime_that_pools_wrongly_is_refused(monkeypatch):
    graph = np.frombuffer(toy_model(framework="wespeaker"), np.uint8)
    monkeypatch.setattr("onnxruntime.__version__", "1.29.0")
    HubExtractor(graph)
    monkeypatch.setattr("onnxruntime.__version__", "1.28.1")
    with pytest.raises(ModelError, match=r"needs ONNX Runtime 1\.29 or later, since 1\.28\.1"):
        HubExtractor(graph)


def test_a_lab_with_no_network_passes_a_file(run, examples, tmp_path, monkeypatch):
    monkeypatch.setenv("EARWITNESS_HOME", str(tmp_path / "home"))
    (tmp_path / "toy.onnx").write_bytes(toy_model(framework="wespeaker", normalize_samples="0"))
    done = run("models", "fetch", "lab", "--file", tmp_path / "toy.onnx", "--population", examples / "population")
    assert "--engine lab" in done.stdout
    assert "lab" in run("models", "list").stdout
    assert earwitness.compare(examples / "interview.m4a", examples / "call.opus", engine="lab").engine.name == "lab"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("lab", b"junk", "not an ONNX"), ("lab", None, "metadata"), ("../x", b"", "cannot name")],
)
def test_a_file_that_is_no_speaker_model_is_refused(examples, tmp_path, name, content, cause):
    (tmp_path / "toy.onnx").write_bytes(toy_model() if content is None else content)
    with pytest.raises(EarwitnessError, match=cause):
        earwitness.fetch_model(name, file=tmp_path / "toy.onnx", population=examples / "population")
