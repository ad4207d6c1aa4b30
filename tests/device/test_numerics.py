"""The device methods' arithmetic, against independent implementations and known truths."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import ShortTimeFFT, freqz, lfilter
from scipy.signal.windows import hann
from scipy.stats import multivariate_normal
from sklearn.svm import SVC

from earwitness.audio.stream import Audio
from earwitness.device import spreads
from earwitness.device.bands import BAND_FILTERS, BAND_HZ, DB_PER_NEPER, band_power, log_power
from earwitness.device.channel import CHANNEL, estimate, pool
from earwitness.device.identify.classifier import DeviceScores
from earwitness.device.identify.probability import DeviceCalibration, fit_device_calibration
from earwitness.device.paper.blind import SpeechSpectra, normalised, phonetic_features, shipped_spectra
from earwitness.device.paper.svm import PENALTY, fit_svm
from earwitness.device.scan import contrast, timeline
from earwitness.enhance.spectrogram import SEGMENT_SAMPLES, spectrogram

FILTER = [1, 0.3, -0.2, 0.1, 0, 0, 0.25]


@pytest.fixture(scope="module")
def speech(examples):
    return Audio(examples / "population/john1/1.opus").read()[: 4 * SEGMENT_SAMPLES, 0]


def centred(values):
    return values - values.mean()


def test_the_spectrogram_is_scipys_and_has_the_papers_shape(rng):
    signal = rng.standard_normal(SEGMENT_SAMPLES).astype(np.float32)
    power = ShortTimeFFT(hann(512, sym=False), 256, 16_000).spectrogram(signal, p0=0, p1=256, k_offset=128)[:256].T
    assert spectrogram(signal).shape == (256, 256)
    np.testing.assert_allclose(spectrogram(signal), 10 * np.log10(power / power.mean() + 1e-8), atol=0.02)


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_the_stored_svm_decides_as_scikit_learns(rng, classes):
    labels = np.arange(210) % classes
    features, unseen = rng.normal(0.3 * labels[:, None], 1, (210, 6)), rng.normal(0.6, 1.2, (400, 6))
    expected = SVC(C=PENALTY, gamma="scale").fit(features, labels).predict(unseen)
    assert len(set(expected)) == classes
    np.testing.assert_array_equal(fit_svm(features, labels).predict(unseen), expected)


def test_the_blind_estimate_is_equations_7_and_10(speech):
    model, image = shipped_spectra(), spectrogram(speech[:SEGMENT_SAMPLES])
    ideal = model.gmm.posteriors(phonetic_features(image)) @ model.spectra
    assert model.spectra.shape == (1024, 256)
    assert model.gmm.means.shape == (1024, 12)
    np.testing.assert_allclose(model.channel(image), (normalised(image) - normalised(ideal)).mean(0), atol=0.02)


def test_speech_spectra_are_averages_so_their_training_speech_has_no_channel(speech):
    pytest.importorskip("torch")
    from earwitness.training.device.speech_spectra import train_speech_spectra

    model = SpeechSpectra.of(train_speech_spectra([speech], mixtures=8))
    channels = [model.channel(spectrogram(segment)) for segment in speech.reshape(4, -1)]
    assert np.abs(np.mean(channels, 0)).max() < 0.05


def test_both_estimates_recover_a_known_filter(speech):
    segment = speech[:SEGMENT_SAMPLES]
    filtered = lfilter(FILTER, 1, segment).astype(np.float32)
    gain = np.abs(freqz(FILTER, worN=257, include_nyquist=True)[1]) ** 2
    blind = shipped_spectra().channel(spectrogram(filtered)) - shipped_spectra().channel(spectrogram(segment))
    ours = DB_PER_NEPER * (estimate(filtered) - estimate(segment))[0, CHANNEL]
    assert np.ptp(10 * np.log10(gain)) > 8
    assert np.abs(centred((blind - 10 * np.log10(gain[:256]))[4:230])).max() < 0.7
    assert np.abs(centred((ours - 10 * np.log10(gain @ BAND_FILTERS))[4:119])).max() < 0.7


@given(st.floats(-80, 80), st.floats(-0.5, 0.5))
def test_level_and_offset_do_not_move_the_estimate(speech, gain_db, offset):
    segment = speech[:SEGMENT_SAMPLES]
    changed = ((segment + offset) * 10 ** (gain_db / 20)).astype(np.float32)
    np.testing.assert_allclose(estimate(changed), estimate(segment), atol=0.02, rtol=0.02)


def test_the_network_doubts_the_bands_that_noise_hides(speech, rng):
    segment = speech[:SEGMENT_SAMPLES]
    hiss = np.diff(rng.standard_normal(SEGMENT_SAMPLES + 4), 4).astype(np.float32) * segment.std() / 10
    clean, noisy = (pool(estimate(signal), 128).errors.diagonal() for signal in (segment, segment + hiss))
    growth = noisy / clean
    assert np.median(growth[BAND_HZ > 5000]) > 3 * np.median(growth[BAND_HZ < 800])


def test_training_and_use_read_the_same_features(speech):
    torch = pytest.importorskip("torch")
    from earwitness.training import augmentation
    from earwitness.training.denoise import dncnn

    segment = centred(speech[:SEGMENT_SAMPLES])
    batch = torch.tensor(segment, device=augmentation.DEVICE)[None]
    np.testing.assert_allclose(augmentation.log_bands(batch)[0].cpu(), log_power(band_power(segment)), atol=0.01)
    np.testing.assert_allclose(dncnn.spectrograms(batch)[0].cpu(), spectrogram(segment), atol=0.05)


def test_the_density_is_scipys(rng):
    factor, misses = rng.standard_normal((9, 20)), rng.standard_normal((5, 9))
    expected = multivariate_normal(cov=factor @ factor.T + spreads.ANY_LEVEL).logpdf(misses) + 4.5 * np.log(2 * np.pi)
    np.testing.assert_allclose(spreads.log_density(misses, factor @ factor.T)[0], expected)


def test_calibration_tempers_overconfident_scores(rng):
    truth = rng.integers(4, size=3000)
    evidence = rng.standard_normal((3000, 4)) + 1.5 * np.eye(4)[truth]  # its true log likelihood is 1.5 times itself
    known = [DeviceScores(5 * row, 10, 20, 0.5) for row in evidence]
    assert fit_device_calibration(known, truth, [], 3000).sharpness == pytest.approx(0.3, abs=0.03)


@given(st.lists(st.floats(-1e4, 0), min_size=2, max_size=6), st.floats(0, 1e4), st.floats(0, 60))
def test_probabilities_stay_bounded_and_fall_with_distance(devices, distance, reach):
    near, far = (
        DeviceCalibration().judge(DeviceScores(np.array(devices), d, reach, 0.6)) for d in (distance, distance + 9)
    )
    assert near.probabilities.sum() + near.of_none <= 1 + 1e-9
    assert max(near.probabilities.max(), near.of_none) <= 0.9
    assert (far.probabilities <= near.probabilities + 1e-12).all()
    assert np.abs(near.log10_lr).max() <= np.log10(9) + 1e-9


@given(st.integers(1, 40), st.lists(st.tuples(st.integers(0, 99), st.integers(1, 60)), max_size=6))
def test_stretches_of_a_stream_are_slices_of_the_whole(size, starts_and_lengths):
    whole, spans = np.arange(100, dtype=np.float32), [(s, s + n) for s, n in sorted(starts_and_lengths)]
    blocks = iter(np.split(whole, range(size, 100, size)))
    for (start, end), found in zip(spans, contrast.stretches(blocks, spans), strict=True):
        np.testing.assert_array_equal(found, whole[start:end])


@given(st.integers(1, 5), st.integers(60, 179))
def test_overlapping_windows_join_to_the_whole(count, last):
    whole = np.arange((count - 1) * timeline.BLOCK_STEPS + last, dtype=np.float32)
    blocks = np.split(whole, timeline.BLOCK_STEPS * np.arange(1, count))
    windows = list(timeline.windows(iter(blocks)))
    np.testing.assert_array_equal(np.concatenate([signal[seen:] for signal, seen in windows]), whole)
    np.testing.assert_allclose(timeline.joined([np.tile(signal, (3, 1)) for signal, _ in windows])[1], whole, rtol=1e-5)
