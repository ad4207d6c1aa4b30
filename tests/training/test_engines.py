import json
import shutil

import numpy as np
import pytest
import safetensors.numpy
import torch
from scipy.stats import multivariate_normal

import earwitness
from earwitness import EarwitnessError, IvectorSettings, ModelError
from earwitness.features.gmm import Gmm
from earwitness.features.presence import Sound
from earwitness.models.file import FORMAT_VERSION, SHIPPED, Model, load_model, save_model
from earwitness.speaker.engines.backend import Backend, plda_scores
from earwitness.speaker.engines.compact import CompactExtractor
from earwitness.speaker.engines.engine import load_engine
from earwitness.speaker.engines.ivector import TotalVariability, whitened
from earwitness.training.loop import Schedule, fit
from earwitness.training.speaker.backend import by_cosine, fit_backend, fit_plda
from earwitness.training.speaker.compact import exported
from earwitness.training.speaker.network import Shape, SpeakerNetwork
from earwitness.training.speaker.variability import refined


def dense_posterior(matrix, counts, sums):
    flat = matrix.reshape(-1, matrix.shape[2]).astype(float)
    precision = np.eye(flat.shape[1]) + flat.T @ (counts.repeat(matrix.shape[1])[:, None] * flat)
    return np.linalg.solve(precision, flat.T @ sums), precision


def test_the_shipped_ivector_engine_has_the_papers_sizes_and_exact_ivectors(speech):
    engine = load_engine("ivector")
    extractor, sound = engine.extractor, Sound(speech["call"])
    assert extractor.variability.matrix.shape == (256, 39, 400)
    assert engine.backend.projection.shape == (400, 200)
    statistics = extractor.statistics(sound, np.ones(len(sound.power), bool))[None]
    counts, sums = whitened(extractor.ubm, statistics)
    expected = dense_posterior(extractor.variability.matrix, counts[0], sums[0])[0]
    np.testing.assert_allclose(extractor.embeddings(statistics)[0], expected, atol=2e-3)


@pytest.mark.parametrize("rank", [4, 5])
def test_training_total_variability_raises_the_likelihood(rng, rank):
    ubm = Gmm(np.full(6, 1 / 6), np.zeros((6, 3)), np.ones((6, 3)))
    counts = rng.uniform(5, 30, (300, 6, 1))
    shifts = np.einsum("mfr,nr->nmf", rng.normal(size=(6, 3, rank)), rng.normal(size=(300, rank)))
    statistics = np.concatenate([counts, counts * shifts + np.sqrt(counts) * rng.normal(size=shifts.shape)], 2).astype(
        "f"
    )
    model, gains = TotalVariability(rng.normal(0, 0.1, (6, 3, rank)).astype("f")), []
    for _ in range(5):
        posteriors = [dense_posterior(model.matrix, *pair) for pair in zip(*whitened(ubm, statistics), strict=True)]
        gains.append(sum(mean @ precision @ mean - np.linalg.slogdet(precision)[1] for mean, precision in posteriors))
        model = refined(model, ubm, statistics)
    assert (np.diff(gains) > -1e-6 * gains[-1]).all()
    assert gains[-1] > 1.1 * gains[0]


def test_plda_recovers_its_model_and_scores_are_ratios_of_gaussians(rng):
    voices, sessions = (rng.normal(size=(count, 3)) @ rng.normal(size=(3, 3)) for count in (4_000, 12_000))
    labels = np.repeat(np.arange(4_000), 3)
    vectors = voices[labels] + sessions
    centre, basis, spread = fit_plda(vectors, labels, iterations=40)
    back = np.linalg.inv(basis)
    between, within = back.T @ np.diag(spread) @ back, back.T @ back
    np.testing.assert_allclose(between, np.cov(voices.T), atol=0.15)
    np.testing.assert_allclose(within, np.cov(sessions.T), atol=0.15)
    points = Backend(np.zeros(3), np.eye(3), centre, basis, spread, vectors[:50]).points(vectors[:6])[:, :-2]
    total, pair = between + within, vectors[[0, 4]] - centre
    joint = multivariate_normal(cov=np.block([[total, between], [between, total]])).logpdf(pair.ravel())
    assert plda_scores(points, points)[0, 4] == pytest.approx(joint - multivariate_normal(cov=total).logpdf(pair).sum())


def test_a_back_end_by_cosine_scores_a_third_of_the_cosine(rng):
    embeddings = rng.normal(size=(60, 5)) + rng.normal(size=(20, 5)).repeat(3, 0)
    backend = by_cosine(fit_backend(embeddings, np.arange(60) // 3, 4, np.ones(60, bool)))
    directions = backend.directions(embeddings)
    scores = plda_scores(*[backend.points(directions)[:, :-2]] * 2)
    np.testing.assert_allclose(scores - scores[0, 0], (directions @ directions.T - 1) / 3, atol=1e-6)


def test_the_exported_network_embeds_as_torch_does(speech):
    from earwitness.features.spectrum import log_bands

    torch.manual_seed(0)
    network, sound = SpeakerNetwork(Shape(), 3), Sound(speech["call"][:50_000])
    network.frames(torch.tensor(log_bands(sound.bands))[None])  # gives the batch norms some statistics
    extractor = CompactExtractor(exported(network.eval(), log_bands(sound.bands)[None]))
    ours = extractor.embeddings(extractor.statistics(sound, np.ones(len(sound.bands), bool))[None])
    expected = network.embed(*network.frames(torch.tensor(log_bands(sound.bands))[None])).detach().numpy()
    assert np.linalg.norm(ours - expected) < 0.03 * np.linalg.norm(expected)


def test_a_network_restarts_from_the_shipped_integers(speech):
    from earwitness.features.spectrum import log_bands
    from earwitness.models.file import shipped_model
    from earwitness.models.network import Network
    from earwitness.training.speaker.restart import restart

    stored, network = shipped_model("compact", "speaker").part("compact"), SpeakerNetwork(Shape(), 3)
    crops = torch.tensor(np.array([log_bands(Sound(signal[:48_000]).bands) for signal in speech.values()]))
    restart(network, stored, crops[1:])
    ours = network.frames.eval()(crops[:1])[0].detach().numpy()
    assert np.corrcoef(ours.ravel(), Network(stored["graph"])(crops[:1].numpy())[0].ravel())[0, 1] > 0.99


def test_training_resumes_from_its_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr("earwitness.training.loop.CHECKPOINT_EVERY_S", 0)
    schedule, calls = Schedule(10, learning_rate=0.1, checkpoint=tmp_path / "state"), []

    def train(stop_at):
        network = torch.nn.Linear(2, 1)

        def loss(done):
            if len(calls) == stop_at:
                raise KeyboardInterrupt
            calls.append(done)
            return network.weight.square().sum()

        return fit(network, loss, schedule)

    with pytest.raises(KeyboardInterrupt):
        train(6)
    assert train(None) == 10
    assert calls == pytest.approx(np.arange(10) / 10)


@pytest.fixture(scope="module")
def corpus(examples, tmp_path_factory):
    """The example voices at another speed, nested as LibriSpeech is, with a transcript and one bad file."""
    import soundfile

    from earwitness.audio.stream import Audio

    folder = tmp_path_factory.mktemp("corpus")
    for speaker in (examples / "population").iterdir():
        (folder / speaker.name / "chapter").mkdir(parents=True)
        soundfile.write(folder / speaker.name / "chapter/0.flac", Audio(speaker / "1.opus").read()[:96_000], 16_500)
        (folder / speaker.name / "chapter/0.trans.txt").write_text("words")
    (folder / "lj1/chapter/1.flac").write_text("broken")
    return folder


def test_an_ivector_engine_trained_by_the_command_tells_voices_apart(run, corpus, examples, tmp_path):
    sizes = ("--mixtures", 16, "--rank", 24, "--lda", 16, "--warping")
    done = run(
        "speaker", "train", corpus, "--out", tmp_path / "own.model", "--population", examples / "population", *sizes
    )
    assert "left out" in done.stderr
    assert "calibrated on 12 speakers" in done.stdout
    same, other = (
        earwitness.compare(examples / "interview.m4a", examples / name, engine=tmp_path / "own.model")
        for name in ("call.opus", "stranger.opus")
    )
    assert same.engine.name == "own"
    assert same.findings[0].score > other.findings[0].score


def test_a_compact_engine_trains_and_loads(corpus, examples, tmp_path):
    made = earwitness.train_speaker(
        corpus, tmp_path / "own.model", engine="compact", population=examples / "population", steps=3
    )
    assert made.grades[-1].eer_percent < min(25, made.grades[0].eer_percent - 10)  # its back end alone does that
    same, other = (
        earwitness.compare(examples / "interview.m4a", examples / name, engine=made.path)
        for name in ("call.opus", "stranger.opus")
    )
    assert same.findings[0].score > other.findings[0].score


def test_training_says_what_a_small_corpus_lacks(corpus, examples, tmp_path):
    with pytest.raises(EarwitnessError, match="12 speakers, 0 of them with a second session"):
        earwitness.train_speaker(corpus, tmp_path / "a")
    with pytest.raises(EarwitnessError, match="add speakers or speech, or lower --mixtures"):
        earwitness.train_speaker(corpus, tmp_path / "a", population=examples / "population", settings=IvectorSettings())
    with pytest.raises(EarwitnessError, match="also in the population"):
        earwitness.train_speaker(examples / "population", tmp_path / "a", population=examples / "population")
    assert not list(tmp_path.iterdir())


def test_a_model_file_reads_back_and_is_written_the_same_twice(tmp_path):
    model = Model("thing", {"b": [1, 2], "a": "é"}, {"x": np.arange(6.0).reshape(2, 3).T, "flag": np.array(True)})
    for name in "ab":
        save_model(model, tmp_path / name)
    loaded = load_model(tmp_path / "a", "thing")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert loaded.metadata == model.metadata
    np.testing.assert_array_equal(loaded.arrays["x"], model.arrays["x"])


def test_damaged_foreign_and_later_models_are_refused(tmp_path):
    content = (SHIPPED / "compact.model").read_bytes()
    later = {"earwitness": json.dumps({"format_version": FORMAT_VERSION + 1})}
    cases = {
        "cut off": content[:-100],
        "checksum": content[:-100] + bytes([content[-100] ^ 1]) + content[-99:],
        "not an earwitness model": safetensors.numpy.save({"x": np.zeros(1)}),
        "upgrade earwitness": safetensors.numpy.save({"x": np.zeros(1)}, later),
    }
    for index, (cause, stored) in enumerate(cases.items()):
        (tmp_path / str(index)).write_bytes(stored)
        with pytest.raises(ModelError, match=cause):
            load_engine(tmp_path / str(index))
    with pytest.raises(ModelError, match="is a presence model"):
        load_engine(shutil.copy(SHIPPED / "presence.model", tmp_path))


def test_shipped_weights_fit_their_budget_and_have_cards():
    models = list(SHIPPED.glob("*.model"))
    assert sum(model.stat().st_size for model in models) < 30e6
    assert (SHIPPED / "compact.model").stat().st_size < 10e6
    assert [model.name for model in models if not model.with_suffix(".md").exists()] == []
