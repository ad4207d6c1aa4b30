"""The six denoisers, and the recipes of the device networks."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from earwitness.audio.stream import Audio
from earwitness.base.errors import ModelError, UsageError
from earwitness.enhance.autoencoder import denoise
from earwitness.enhance.spectrogram import FILTERS, NETWORKS, SEGMENT_SAMPLES, denoiser, denoiser_graph, spectrogram
from earwitness.models.file import shipped_model
from earwitness.models.network import Network
from earwitness.simulate.noise import noise_at_snr, synthetic_noise


@pytest.fixture(scope="module")
def speech(examples):
    return Audio(examples / "population/lj1/1.opus").read()[:SEGMENT_SAMPLES, 0]


def error_db(image, clean):
    return np.sqrt(np.mean((image - spectrogram(clean)) ** 2))


@pytest.mark.parametrize("name", FILTERS)
def test_an_image_filter_smooths_noise_and_keeps_its_level(name, rng):
    noise = rng.standard_normal(SEGMENT_SAMPLES).astype(np.float32)
    before, after = spectrogram(noise), denoiser(name)(noise)
    assert after.shape == before.shape
    assert after.std() < 0.7 * before.std()
    assert after.mean() == pytest.approx(before.mean(), abs=1)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_brings_the_spectrogram_nearer_to_the_clean_one(name, speech, rng):
    noisy = speech + noise_at_snr(speech, rng.standard_normal(len(speech), np.float32), 20)
    assert error_db(denoiser(name)(noisy), speech) < 0.7 * error_db(spectrogram(noisy), speech)


def test_the_autoencoder_gains_on_noise_and_spares_clean_speech(speech, rng):
    def snr_db(signal):
        return 10 * np.log10(np.sum(speech**2) / np.sum((signal - speech) ** 2))

    assert snr_db(denoise(speech + noise_at_snr(speech, synthetic_noise(len(speech), rng), 0))) > 6
    assert snr_db(denoise(speech)) > 15


@given(st.integers(0, 3_000), st.sampled_from([0, 1e-6, 1, 3e4]))
def test_the_autoencoder_keeps_any_length_and_follows_the_level(speech, length, gain):
    part = speech[20_000 : 20_000 + length]
    found = denoise(part * np.float32(gain))
    assert (found.shape, found.dtype) == (part.shape, np.float32)
    np.testing.assert_allclose(found, gain * denoise(part), atol=1e-4 * gain)


def test_a_wrong_name_or_model_is_refused(tmp_path):
    (tmp_path / "bad").write_bytes(b"no model")
    with pytest.raises(UsageError, match="choose from"):
        denoiser("magic")
    with pytest.raises(UsageError, match="no weights"):
        denoiser_graph("tv", tmp_path / "bad")
    with pytest.raises(ModelError, match="not an earwitness model"):
        denoise(np.ones(9, np.float32), tmp_path / "bad")


def test_the_shipped_dncnn_has_17_layers_of_64():
    onnx = pytest.importorskip("onnx")
    graph = onnx.load_from_string(shipped_model("dncnn", "dncnn").arrays["network"].tobytes()).graph
    kernels = sorted(tuple(weight.dims) for weight in graph.initializer if len(weight.dims) == 4)
    assert kernels == [(1, 64, 3, 3), (64, 1, 3, 3), *[(64, 64, 3, 3)] * 15]


def test_users_train_a_denoiser_by_command_and_it_learns(run, examples, speech, rng, tmp_path):
    torch = pytest.importorskip("torch")
    from earwitness.training.denoise.autoencoder import SCHEDULE, train_autoencoder, waveform_loss
    from earwitness.training.recipe import Material

    folder = examples / "population/lj2"
    run("device", "train-denoiser", "autoencoder", folder, "--out", tmp_path / "m", "--minutes", 0.005)
    assert denoise(speech, tmp_path / "m").shape == speech.shape
    losses, noisy = [], speech + noise_at_snr(speech, rng.standard_normal(len(speech), np.float32), 10)
    for steps in (1, 60):
        with threadpool_limits(1):
            model = train_autoencoder(Material([speech]), replace(SCHEDULE, steps=steps, batch=1))
        found = Network(model.arrays["network"])(noisy[None] / noisy.std())[0]
        losses.append(waveform_loss(torch.tensor(found), torch.tensor(speech[None] / noisy.std())))
    assert losses[1] < 0.8 * losses[0]


@pytest.mark.parametrize(("name", "shape"), [("channel", (1, 200, 128)), ("splices", (1, 800, 128))])
def test_a_recipe_gives_a_network_like_the_shipped_one(name, shape, speech, rng):
    pytest.importorskip("torch")
    from earwitness.training.recipe import Material

    module = pytest.importorskip(f"earwitness.training.device.{name}")
    trained = getattr(module, f"train_{name}")(
        Material([speech, speech[::-1].copy()]), replace(module.SCHEDULE, steps=1, batch=2)
    )
    shipped, logs = shipped_model(name, name), rng.normal(-5, 2, shape).astype(np.float32)
    found, expected = (Network(model.arrays["network"])(logs)[0] for model in (trained, shipped))
    assert np.isfinite(found).all()
    assert found.shape == expected.shape
    assert set(trained.arrays) == set(shipped.arrays)
    assert len(trained.arrays["network"]) == pytest.approx(len(shipped.arrays["network"]), rel=0.02)
