import kaldi_native_fbank as knf
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats
from sklearn.mixture import GaussianMixture

import earwitness
from earwitness.features import activity
from earwitness.features.cepstra import mfcc, warp, with_derivatives
from earwitness.features.fbank import fbank
from earwitness.features.gmm import Gmm, fit_gmm
from earwitness.features.spectrum import istft, mel_filters, speech_spectra, stft
from earwitness.simulate.filters import resampled_through
from earwitness.simulate.noise import noise_at_snr, synthetic_noise


def kaldi(kind, options, samples):
    computer = kind(options)
    computer.accept_waveform(16_000, samples.tolist())
    computer.input_finished()
    return np.array([computer.get_frame(index) for index in range(computer.num_frames_ready)])


def test_filter_bank_agrees_with_kaldi(speech):
    options, samples = knf.FbankOptions(), speech["call"][:32_000]
    options.frame_opts.dither, options.frame_opts.snip_edges = 0, False
    options.mel_opts.num_bins, options.mel_opts.high_freq = 80, -400
    np.testing.assert_allclose(fbank(samples), kaldi(knf.OnlineFbank, options, samples), atol=5e-3)


def test_cepstra_agree_with_kaldi_at_the_papers_settings(rng):
    options, samples = knf.MfccOptions(), signal.lfilter([1], [1, -0.7], rng.normal(size=16_000)).astype("f")
    frame = options.frame_opts
    frame.dither, frame.preemph_coeff, frame.remove_dc_offset, frame.snip_edges = 0, 0, False, False
    frame.frame_length_ms, frame.window_type = 30, "hamming"
    options.mel_opts.num_bins, options.mel_opts.high_freq, options.cepstral_lifter = 32, -400, 0
    expected = kaldi(knf.OnlineMfcc, options, samples - samples.mean())
    np.testing.assert_allclose(mfcc(speech_spectra(samples))[1:-1, 1:], expected[1:-1, 1:], atol=2e-3)


def test_derivatives_are_regression_slopes(rng):
    features = rng.normal(size=(40, 13))
    slope = signal.savgol_filter(features, 5, 1, deriv=1, axis=0, mode="nearest")
    expected = np.c_[features, slope, signal.savgol_filter(slope, 5, 1, deriv=1, axis=0, mode="nearest")]
    np.testing.assert_allclose(with_derivatives(features), expected, atol=1e-9)


@given(st.integers(1, 90))
def test_warping_gives_the_normal_quantile_of_the_rank_in_the_window(count):
    features, window = np.random.default_rng(count).normal(size=(count, 2)), min(31, count)
    starts = np.clip(np.arange(count) - window // 2, 0, count - window)
    ranks = [stats.rankdata(features[start : start + window], axis=0)[t - start] for t, start in enumerate(starts)]
    np.testing.assert_allclose(warp(features, 31), stats.norm.ppf((np.array(ranks) - 0.5) / window), atol=1e-5)


def test_sohns_detector_agrees_with_its_frame_by_frame_recursion(speech):
    bands = speech_spectra(speech["call"]) @ mel_filters(32)
    noise = bands[np.argsort(bands.sum(1))[: int(0.15 * len(bands)) + 1]].mean(0) + 1e-6 * bands.mean()
    clean, odds, expected = np.zeros(32), 2.0, []
    for posterior in (bands / noise).astype(float):
        prior = 0.98 * clean + 0.02 * np.maximum(posterior - 1, 0)
        clean = (prior / (1 + prior)) ** 2 * posterior
        ratio = np.exp(min(np.mean(posterior * prior / (1 + prior) - np.log1p(prior)), 30))
        odds = ratio * (0.2 + 0.9 * odds) / (0.8 + 0.1 * odds)
        expected.append(np.log(odds / 2) > activity.THRESHOLD)
    assert 0.5 < np.mean(expected) < 0.95
    assert np.mean(activity.voice_activity(bands) == expected) > 0.985


def test_mixture_posteriors_and_one_step_agree_with_scikit_learn(rng):
    frames = (rng.normal(size=(4_000, 5)) + rng.integers(3, size=(4_000, 1))).astype("f")
    ours = Gmm(np.full(4, 0.25), rng.normal(1, 1, (4, 5)), rng.uniform(1, 2, (4, 5)))
    theirs = GaussianMixture(4, covariance_type="diag", max_iter=1, tol=1e9, reg_covar=0)
    theirs.set_params(weights_init=ours.weights, means_init=ours.means, precisions_init=1 / ours.variances)
    with pytest.warns(UserWarning, match="converge"):
        theirs.fit(frames.astype(float))
    stepped = ours.refined(frames, np.zeros(5))
    np.testing.assert_allclose(stepped.means, theirs.means_, atol=1e-3)
    np.testing.assert_allclose(stepped.variances, theirs.covariances_, atol=1e-3)
    np.testing.assert_allclose(stepped.posteriors(frames), theirs.predict_proba(frames), atol=1e-3)


def test_a_mixture_finds_its_clusters(rng):
    frames = (rng.normal(0, 0.3, (6_000, 6)) + rng.choice([-4, 0, 5], (6_000, 1))).astype("f")
    np.testing.assert_allclose(np.sort(fit_gmm(frames, 3, iterations=40).means[:, 0]), [-4, 0, 5], atol=0.1)


@given(st.integers(1, 5_000))
def test_the_inverse_transform_gives_the_signal_back(length):
    samples = np.random.default_rng(length).normal(size=(length, 1)).astype("f")
    np.testing.assert_allclose(istft(stft(samples, 512, 128)[:, 0], 128, length), samples[:, 0], atol=1e-4)


@pytest.mark.parametrize("snr_db", [-5, 5, 15])
def test_measured_snr_is_near_the_true_one(speech, rng, snr_db):
    clean = speech["john2"]
    noisy = clean + noise_at_snr(clean, synthetic_noise(len(clean), rng), snr_db)
    assert earwitness.inspect((noisy, 16_000)).snr_db == pytest.approx(snr_db, abs=2.5)


@pytest.mark.parametrize("rate", [8_000, 11_025])
def test_bandwidth_comes_from_the_signal_not_the_header(speech, rate):
    narrow = resampled_through(speech["interview"], rate)
    assert earwitness.inspect((narrow, 16_000)).bandwidth_hz == pytest.approx(rate / 2, abs=300)
