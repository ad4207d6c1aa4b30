import numpy as np
import pytest
import soundfile
from scipy.signal import get_window

from earwitness.audio.recording import RATE, resample
from earwitness.audio.stream import Audio
from earwitness.trace.coding.transforms import HYBRID, MDCT
from earwitness.trace.coding.zeros import FINE, Stretch, frame_scores, search
from earwitness.trace.examine import examine_sound

NAMES = {"aac": "AAC", "libmp3lame": "MP3"}


def at(samples, rate):
    return resample(samples, RATE, rate) + np.random.default_rng(0).normal(0, 3e-4, len(samples) * rate // RATE)


@pytest.mark.parametrize("window", ["sine", "kbd"])
def test_the_real_part_is_the_mdct_of_the_standard(rng, window):
    signal, places = rng.standard_normal(2_048).astype("f"), np.arange(2_048)
    shape = get_window({"sine": "cosine", "kbd": ("kaiser_bessel_derived", 4 * np.pi)}[window], 2_048, fftbins=False)
    expected = np.cos(np.pi / 1_024 * np.outer(np.arange(1_024) + 0.5, places + 512.5)) @ (signal * shape) / 512**0.5
    assert MDCT.coefficients(signal, 1_024, 1_024, window)[0].real == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("encoder", "bank"), [("aac", MDCT), ("libmp3lame", HYBRID)])
def test_the_search_follows_a_trim_to_the_sample(talk, played, encoder, bank):
    samples = played(talk[: 3 * RATE], RATE, encoder, 24)
    offsets = [search(Stretch(bank, samples[trim:], 0, bank.size)).argmax() / FINE for trim in (0, 101)]
    assert (offsets[0] - offsets[1]) % bank.size == 101


@pytest.mark.parametrize("bank", [MDCT, HYBRID])
def test_scores_of_noise_are_in_standard_deviations(rng, bank):
    noise = rng.normal(0, 0.1, 400 * bank.size).astype("f")
    scores = frame_scores(Stretch(bank, noise, 0, bank.size), 7, "sine")[1]
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.2)


@pytest.mark.parametrize(
    ("encoder", "rate", "kbps", "to_hz"),
    [("aac", 48_000, 64, 48_000), ("libmp3lame", 22_050, 32, 22_050), ("aac", 44_100, 64, 48_000)],
)
def test_earlier_coding_is_named_and_a_cut_is_placed(talk, played, encoder, rate, kbps, to_hz):
    whole = resample(played(at(talk[: 8 * RATE], rate), rate, encoder, kbps), rate, to_hz)[333:]
    for samples, cuts_s in ((whole, []), (np.delete(whole, np.s_[4 * to_hz : 5 * to_hz + 77]), [4])):
        found = examine_sound(Audio((samples, to_hz)), None).findings
        assert [each.detail.split(":")[0].split(",")[0] for each in found if each.kind == "coding"] == [
            f"coded earlier as {NAMES[encoder]} at {rate} Hz"
        ]
        assert [each.start_s for each in found if each.kind == "cut"] == pytest.approx(cuts_s, abs=0.3)


def test_a_cut_is_found_where_two_blocks_meet(talk, played, signs):
    whole = played(np.tile(resample(talk, RATE, 8_000), 8), 8_000, "libmp3lame", 16)
    found = signs("grid_jump", np.delete(whole, np.s_[60 * 8_000 : 61 * 8_000 + 5]), 8_000)
    assert [each.start_s for each in found] == pytest.approx([60], abs=0.5)


def test_channels_of_opposite_polarity_do_not_hide_coding(talk, played, signs):
    samples = played(talk[: 5 * RATE], RATE, "aac", 32)
    assert len(signs("frame_grid", np.c_[samples, -samples])) == 1


def test_a_files_own_codec_is_no_earlier_coding_but_one_under_it_is(talk, stored, played, signs, tmp_path):
    (path := tmp_path / "note.m4a").write_bytes(stored(talk[: 6 * RATE], RATE, "aac", 64))
    assert signs("frame_grid", path) == []
    path.write_bytes(stored(played(talk[: 6 * RATE], RATE, "libmp3lame", 24), RATE, "aac", 64))
    assert [each.detail[:20] for each in signs("frame_grid", path)] == ["coded earlier as MP3"]


def test_vorbis_moves_its_own_grid_and_that_is_no_cut(talk, tmp_path):
    soundfile.write(tmp_path / "a.ogg", at(talk[: 6 * RATE], 44_100), 44_100)
    found = examine_sound(Audio(soundfile.read(tmp_path / "a.ogg", dtype="float32")), None).findings
    assert [each.kind for each in found if each.kind in ("coding", "cut")] == ["coding"]


def test_sound_that_was_never_coded_has_no_grid(talk, signs):
    times = np.arange(4 * RATE)
    for samples in (talk, 0.3 * np.sin(times * 2 * np.pi / 64), 0.3 * np.sign(times % 128 - 40.5)):
        assert signs("frame_grid", samples) == []


def test_upsampling_is_reported_and_a_full_band_is_not(talk, signs):
    (found,) = signs("band_limit", resample(talk[: 3 * RATE], RATE, 44_100), 44_100)
    assert "upsampling from 16000 Hz" in found.detail
    assert signs("band_limit", talk[: 3 * RATE]) == []
