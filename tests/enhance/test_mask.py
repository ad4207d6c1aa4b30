from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import earwitness
from earwitness.audio.recording import RATE
from earwitness.enhance import autoencoder, mask
from earwitness.models.file import shipped_model
from earwitness.models.network import Network
from earwitness.simulate.noise import noise_at_snr, synthetic_noise
from earwitness.simulate.scenery import Scenery, read_folder


@pytest.fixture(scope="module")
def clean(speech):
    return speech["interview"][: 6 * RATE]


def snr_db(signal, clean):
    return 10 * np.log10(np.sum(clean**2) / np.sum((signal - clean) ** 2))


@given(st.integers(0, 3_000))
def test_gains_of_one_give_the_signal_back(length):
    signal = np.random.default_rng(length).standard_normal(length, np.float32)
    back = mask.run(lambda features: [np.ones((1, features.shape[2], 1), np.float32)], signal)
    np.testing.assert_allclose(back, signal, atol=1e-5)
    np.testing.assert_allclose(mask.spread().sum(0), 1, atol=1e-6)


@given(st.integers(0, 3_000), st.sampled_from([0, 1e-9, 1, 3e4]))
def test_it_keeps_any_length_follows_the_level_and_adds_no_power(clean, length, gain):
    part = clean[20_000 : 20_000 + length]
    found = mask.denoise(part * np.float32(gain))
    assert (found.shape, found.dtype) == (part.shape, np.float32)
    np.testing.assert_allclose(found, gain * mask.denoise(part), atol=2e-3 * gain)
    assert np.linalg.norm(found) <= 1.001 * gain * np.linalg.norm(part)


def test_it_gains_on_noise_beside_a_dropout_too_and_spares_clean_speech(clean, rng):
    noisy = clean + noise_at_snr(clean, synthetic_noise(len(clean), rng), 0)
    broken = mask.denoise(np.insert(noisy, 3 * RATE, np.zeros(RATE)))
    whole_db = snr_db(mask.denoise(noisy), clean)
    assert whole_db > 7
    assert snr_db(np.delete(broken, np.s_[3 * RATE : 4 * RATE]), clean) > whole_db - 1
    assert snr_db(mask.denoise(clean), clean) > 18


def test_it_is_nearer_to_real_speech_in_real_noise_than_the_autoencoder(kit, rng):
    clean = soundfile.read(min(kit.glob("speech/studio/*.flac")), 6 * RATE, dtype="float32")[0]
    errors = []
    for noise in read_folder(kit / "noise/test"):
        noisy = clean + noise_at_snr(clean, noise[: len(clean)], 5)
        ours, theirs, true = (
            np.abs(mask.spectra(each)) ** 0.3 for each in (mask.denoise(noisy), autoencoder.denoise(noisy), clean)
        )
        errors.append([np.mean((each - true) ** 2) for each in (ours, theirs)])
    assert np.less(*np.mean(errors, 0))


def test_enhance_takes_the_mask_network_unless_told_otherwise(clean, rng, tmp_path):
    noisy = (clean + noise_at_snr(clean, synthetic_noise(len(clean), rng), 5), RATE)
    for method, name in (("auto", "mask network"), ("mask", "mask network"), ("autoencoder", "autoencoder")):
        assert f"denoised by the {name}" in earwitness.enhance_speech(noisy, tmp_path / "a.wav", method=method).steps
    with pytest.raises(earwitness.UsageError, match="is an autoencoder"):
        earwitness.enhance_speech(noisy, tmp_path / "a.wav", method="mask", model="mine.model")


def test_the_recipe_learns_and_gives_a_network_like_the_shipped_one(clean, examples, rng, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from earwitness.training.denoise import mixtures
    from earwitness.training.denoise.mask import SCHEDULE, train_mask
    from earwitness.training.speaker.bank import build_bank

    monkeypatch.setattr(mixtures, "MADE", 2)
    bank = build_bank({name: sorted(examples.glob(f"population/{name}/*")) for name in ("lj1", "john1")}, tmp_path)
    graph = train_mask(bank, Scenery(), replace(SCHEDULE, steps=12, batch=2)).arrays["network"]
    noisy = clean + noise_at_snr(clean, rng.standard_normal(len(clean), np.float32), 0)
    assert snr_db(mask.run(Network(graph), noisy), clean) > 4  # no one gain for all bins gives over 3 dB
    assert len(graph) == pytest.approx(len(shipped_model("mask", "mask").arrays["network"]), rel=0.02)
