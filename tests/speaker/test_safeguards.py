"""What two recordings share beside the voice is not evidence. These distortions are made here, not by `simulate`."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, istft, resample_poly, sosfilt, stft

import earwitness
from earwitness.audio.recording import RATE
from earwitness.features.distortion import shipped_detector
from earwitness.features.quality import Meter
from earwitness.simulate.distortions import FAMILIES
from earwitness.speaker.engines.measures import family_place, own_measures


def clipped(x):
    return np.clip(20 * x / np.abs(x).max(), -1, 1)


def buzzing(x):
    pulses = (np.arange(len(x)) * 217 / RATE % 1 < 0.125) - 0.125
    return x + 0.25 * x.std() / pulses.std() * pulses


def faster(x):
    return resample_poly(x, 20, 23)


def stuck(x):
    """A quarter of a second, over and over, which is like nothing that is simulated."""
    return np.tile(x[32_000:36_000], 50)


@pytest.fixture(scope="module")
def men(kit):
    """Fifteen seconds of two sessions of each man."""
    folder = kit / "speech/reference"
    names = [line.split(",")[0] for line in (folder / "speakers.csv").read_text().split() if line.endswith(",m")]
    return [[soundfile.read(path, 15 * RATE)[0] for path in sorted((folder / name).iterdir())[:2]] for name in names]


def ratios(known, questioned, engine=None):
    known, questioned = ([earwitness.Recording(x, RATE) for x in side] for side in (known, questioned))
    trials = earwitness.score([(a, b) for a in known for b in questioned], engine=engine, voices=1).trials
    return np.reshape([trial.log10_lr for trial in trials], (len(known), -1))


@pytest.mark.parametrize("engine", ["compact", "ivector"])
@pytest.mark.parametrize("distort", [clipped, buzzing, faster])
def test_strangers_who_share_a_distortion_get_no_more_than_weak_support(men, distort, engine):
    found = ratios(*([distort(both[side]) for both in men] for side in (0, 1)), engine)
    strangers = found[~np.eye(len(men), dtype=bool)]
    assert np.mean(strangers > 1) <= 0.02
    assert np.median(strangers) < 0 < np.median(found.diagonal())


def test_strangers_through_one_vocoder_get_no_more_than_weak_support(men, rng):
    def vocoded(x):
        bands = np.split(np.abs(stft(x, nperseg=512, noverlap=384)[2]) ** 2, [4, 8, 13, 20, 28, 40, 56, 80, 115, 170])
        sizes = np.sqrt(np.vstack([np.broadcast_to(band.mean(0), band.shape) for band in bands]))
        return istft(sizes * np.exp(2j * np.pi * rng.random(sizes.shape)), noverlap=384)[1]

    assert np.mean(ratios(*([vocoded(both[side]) for both in men[:12]] for side in (0, 1))) > 1) <= 0.02


@pytest.mark.parametrize("carrier_hz", [3_000, 3_700])
def test_scrambled_speech_neither_joins_strangers_nor_excludes_its_speaker(men, carrier_hz):
    def scrambled(x):
        band = butter(8, [250, carrier_hz - 200], "bandpass", fs=RATE, output="sos")
        return sosfilt(band, sosfilt(band, x) * np.cos(2 * np.pi * carrier_hz / RATE * np.arange(len(x))))

    known = [each for first, _ in men[:6] for each in (first, scrambled(first))]
    found = ratios(known, [scrambled(second) for _, second in men[:6]])
    assert all(each is None or abs(each) < 1 for each in found.ravel())


def test_a_speaker_who_was_sped_up_is_not_excluded_and_the_result_says_why(men):
    results = [earwitness.compare((first, RATE), (faster(second), RATE)) for first, second in men[:12]]
    assert sum((each.log10_lr or 0) < -1 for each in results) <= 1
    assert sum("slower or faster" in " ".join(each.findings[0].notes) for each in results) >= 8


@pytest.mark.parametrize(("distort", "family"), [(clipped, "clipping or overload"), (buzzing, "hum, buzz or tones")])
def test_a_result_names_the_distortion(run, examples, speech, wav, distort, family):
    file = wav("distorted.wav", distort(speech["call"]))
    assert family in shipped_detector().families
    assert family in run("inspect", file).stdout
    done = run("compare", "--known", examples / "interview.m4a", "--questioned", file)
    assert f"the questioned speech has signs of {family}" in done.stdout


def test_clean_speech_is_seldom_called_distorted_and_never_unfamiliar(men):
    voices = [earwitness.inspect((x, RATE)).voices[0] for both in men[:12] for x in both]
    assert sum(bool(voice.distortions) for voice in voices) <= 2
    assert not any(voice.unfamiliar for voice in voices)


def test_unfamiliar_audio_gets_a_weak_ratio_and_no_error_rates(run, examples, speech, wav, tmp_path):
    words = ("compare", "--known", examples / "interview.m4a", "--questioned", wav("odd.wav", stuck(speech["call"])))
    result = json.loads(run(*words, "--json", "--report", tmp_path / "case.html").stdout)
    validation = result["findings"][0]["validation"]
    assert abs(result["log10_lr"]) < 1
    assert (validation["covered"], validation["performance"]["cllr"]) == (False, None)
    for text in (run(*words).stdout, (tmp_path / "case.html").read_text()):
        assert "no error rates are known" in text
        assert "Cllr" not in text


def test_search_ranks_by_the_ratio_that_compare_gives(men, wav, tmp_path):
    voice = (clipped(men[0][0]), RATE)
    files = [wav(f"archive/{place}.wav", clipped(both[1])) for place, both in enumerate(men[:6])]
    scores = {hit.file: hit.score for hit in earwitness.search(voice, tmp_path / "archive").hits}
    for file in files:
        finding = earwitness.compare(voice, file).findings[0]
        assert np.clip(scores[str(file)], *finding.validation.bounds) == pytest.approx(finding.log10_lr, abs=0.05)


def test_the_sides_can_be_swapped(speech):
    one, other = (speech["interview"], RATE), (buzzing(speech["stranger"]), RATE)
    assert earwitness.compare(one, other).log10_lr == pytest.approx(earwitness.compare(other, one).log10_lr, abs=0.002)


def test_hum_is_taken_out_before_a_voice_is_embedded(men):
    def humming(x):
        hum = sum(np.sin(2 * np.pi * 60 * k * np.arange(len(x)) / RATE + k**2) / k**0.5 for k in range(1, 50))
        return x + 0.3 * x.std() / hum.std() * hum

    pairs = [((first, RATE), (each, RATE)) for first, second in men[:8] for each in (second, humming(second))]
    plain, hummed = np.reshape([trial.score for trial in earwitness.score(pairs, voices=1).trials], (-1, 2)).T
    assert hummed.mean() > 0.8 * plain.mean()


def test_a_familys_place_among_the_measures_is_where_the_detector_puts_it():
    families = shipped_detector().families
    assert families == tuple(FAMILIES)
    conditions = [replace(Meter().conditions(), net_speech_s=5)]
    for place, family in enumerate(families):
        detected = np.eye(len(families) + 2)[[place]]
        assert own_measures(np.ones((1, 3, 5)), conditions, detected)[0, family_place(family)] == 1
