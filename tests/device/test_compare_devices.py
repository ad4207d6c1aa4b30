"""`device compare`, on simulated phones in simulated rooms."""

import json
from dataclasses import replace

import numpy as np
import pytest

from earwitness import Exhibit, compare_devices
from earwitness.audio.recording import RATE, resample
from earwitness.base.errors import AudioError
from earwitness.simulate.places import GRID_HZ, roll_off


@pytest.fixture(scope="module")
def takes(phones, heard):
    rng, sounds = (
        np.random.default_rng(0),
        {"here": heard("john2", 1), "again": heard("john3", 1), "there": heard("lj2", 2)},
    )
    return {
        (name, place): phones[name].record(x, rng) for name in ("filtered", "biased") for place, x in sounds.items()
    }


def ratio(one, other, rate=RATE):
    return compare_devices((one, RATE), (other, rate)).log10_lr


def test_one_phone_in_two_rooms_beats_two_phones_in_one(takes):
    assert ratio(takes["biased", "here"], takes["biased", "there"]) > 0.3
    assert ratio(takes["biased", "here"], takes["filtered", "again"]) < -1


def test_order_level_and_rate_hardly_matter(takes):
    one, other = takes["filtered", "here"], takes["filtered", "there"]
    assert (
        ratio(one, other)
        == ratio(other / 20, one)
        == pytest.approx(ratio(one, resample(other, RATE, 44_100), 44_100), abs=0.4)
    )


def test_the_band_above_8_khz_counts(phones, heard, rng):
    wide = replace(phones["filtered"], sample_rate=48_000, edge_db=roll_off(GRID_HZ / 23_000, 40))
    peaked = replace(wide, self_noise_db=wide.self_noise_db + 25 * (GRID_HZ > 11_000))
    first, second = (heard(voice, 1, 9, 48_000) for voice in ("john2", "john3"))
    known = wide.record(first, rng), 48_000
    same, other = (compare_devices(known, (phone.record(second, rng), 48_000)) for phone in (wide, peaked))
    assert same.band_hz == (0, 19_800)
    assert same.log10_lr > 0 > other.log10_lr


def test_a_voice_note_moves_the_ratio_toward_1(takes, coded):
    note = coded("note.opus", takes["filtered", "again"], 16_000)
    found = compare_devices((takes["biased", "here"], RATE), note)
    assert (found.first_through[:10], found.second_through, found.band_hz[0]) == ("opus at 16", "", 32)
    assert -1 < found.bounds[0] <= found.log10_lr <= found.bounds[1] < 1


def test_audio_that_cannot_support_a_ratio_is_refused(takes, rng):
    good = takes["biased", "here"]
    for bad, cause in [
        (good, "is the same recording"),
        (good[: 3 * RATE], "4 s are needed"),
        (0 * good, "is silent"),
        (rng.standard_normal(9 * RATE), "too little speech"),
        (good * (np.arange(len(good)) % (RATE // 2) > RATE // 10), "digital silence"),
    ]:
        with pytest.raises(AudioError, match=cause):
            ratio(good, bad)


def test_the_command_compares_two_times_of_one_file_and_keeps_text_as_text(run, takes, wav, tmp_path):
    path = wav("<b>.wav", np.r_[takes["biased", "here"], takes["filtered", "again"]])
    words = ("device", "compare", path, path, "--first-time", "0-13", "--second-time", "13-26")
    found = json.loads(run(*words, "--json", "--report", tmp_path / "case.html").stdout)
    assert (
        found["log10_lr"] == compare_devices(Exhibit(path, times=[(0, 13)]), Exhibit(path, times=[(13, 26)])).log10_lr
    )
    assert found["verbal"].endswith("support for two devices")
    assert found["verbal"] in run(*words).stdout
    page = (tmp_path / "case.html").read_text()
    assert found["verbal"] in page
    assert "&lt;b&gt;.wav" in page
    assert "<b>.wav" not in page
