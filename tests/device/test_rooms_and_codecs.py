"""Identification and scans of phones that differ outside the band of speech, across rooms and codecs."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

from earwitness import Exhibit, identify_device, scan_device, train_devices
from earwitness.audio.recording import RATE
from earwitness.device.identify.classifier import DeviceScores
from earwitness.device.identify.model import DeviceModel
from earwitness.device.identify.probability import DeviceCalibration
from earwitness.models.file import load_model
from earwitness.simulate.places import GRID_HZ, roll_off
from earwitness.simulate.recoding import Coding, recoded

NAMES = ("filtered", "biased")


@pytest.fixture(scope="module")
def model(phones, heard, tmp_path_factory):
    rng, sounds = np.random.default_rng(0), [heard(voice, 1) for voice in ("cori1", "john1", "lj1")]
    path = tmp_path_factory.mktemp("phones") / "phones.model"
    train_devices({name: [(phones[name].record(x, rng), RATE) for x in sounds] for name in NAMES}, path)
    return path


@pytest.mark.parametrize("room", [1, 2, 3])
def test_phones_of_one_colour_are_named_in_any_room_by_their_traits(model, phones, heard, room, rng):
    found = identify_device([(phones[name].record(heard("lj2", room), rng), RATE) for name in NAMES], model).results
    assert tuple(one.device for one in found) == NAMES
    assert all(0 < one.log10_lr < 1 for one in found)  # six recordings support no more
    assert room == 1 or {one.basis for one in found} == {"traits"}


def test_a_phone_with_other_traits_is_none_of_these(model, phones, heard, rng):
    stranger = replace(phones["plain"], suppression_db=18, high_pass_db=roll_off(200 / GRID_HZ, 4), offset=-3)
    (found,) = identify_device((stranger.record(heard("lj2", 2), rng), RATE), model).results
    assert (found.verdict, found.log10_lr < -0.5) == ("none of these", True)


@pytest.mark.parametrize(("codec", "near"), [("mulaw", "gsm"), ("g722", "opus"), ("g723.1", "gsm"), ("aac", "aac")])
def test_a_coding_that_the_enrolment_lacks_takes_one_of_its_kind(model, codec, near):
    assert DeviceModel.load(model).recodings.nearest(Coding.near(codec, None, RATE)).codec == near


def test_a_voice_note_that_has_lost_the_traits_is_inconclusive(model, phones, heard, coded, rng):
    notes = [coded(f"{n}{r}.opus", phones[n].record(heard("lj2", r), rng), 16_000) for n in NAMES for r in (2, 3)]
    found = identify_device(notes, model).results
    assert {(one.verdict, one.reason[:4], one.recoded_as[:10]) for one in found} == {
        ("inconclusive", "opus", "opus at 16")
    }


def test_a_model_holds_no_audio_and_reads_back_whole(model, tmp_path):
    assert max(array.size for array in load_model(model, "device").arrays.values()) < 2 * RATE
    DeviceModel.load(model).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model.read_bytes()


def test_a_gated_recording_is_judged_by_colour_alone(phones, heard, model, rng):
    signal = phones["biased"].record(heard("lj2", 2), rng) * (np.arange(13 * RATE) % (RATE // 2) > RATE // 10)
    (found,) = identify_device((signal, RATE), model).results
    assert (found.problem, found.verdict) == ("", "inconclusive")


def test_devices_that_cannot_be_told_apart_share_their_probability():
    scores, calibration = DeviceScores(np.array([30.0, 0, -50, -50]), 0.5, 30, 1), DeviceCalibration(ceiling=0.999)
    assert calibration.judge(scores).probabilities[0] > 0.9
    for alike, count in ([[0, 1]], 2), ([[2, 3], [0, 1], [1, 2]], 4):
        found = calibration.judge(scores, alike)
        assert found.probabilities[:count] == pytest.approx(1 / count, abs=0.01)
        assert found.log10_lr.max() == 0


@pytest.mark.parametrize("count", [3, 21])
def test_in_quiet_audio_a_colour_that_fits_gives_no_name_against_the_traits(count):
    def judged(own, quiet):
        devices, traits = np.r_[30.0, np.zeros(count - 1)], np.r_[own, np.full(count - 1, -1.9)]
        return DeviceCalibration().judge(DeviceScores(devices, 20, 20, 0.5, traits=traits, quiet=quiet))

    agreeing, noisy, against = judged(1.0, 1), judged(-1.5, 0), judged(-1.5, 1)
    assert [one.probabilities[0] >= one.needed for one in (agreeing, noisy, against)] == [True, True, False]
    assert (against.order[0], against.of_none < 0.75) == (0, True)


def test_a_join_of_two_phones_of_one_colour_is_found(phones, heard, rng):
    sound = heard("john2", 2, 30)
    one, other = (phones[name].record(sound, rng) for name in NAMES)
    joined, whole = scan_device([(np.r_[one[: 17 * RATE], other[17 * RATE :]], RATE), (other, RATE)]).results
    assert [change.time_s for change in joined.changes] == pytest.approx([17], abs=1)
    assert whole.verdict == "consistent with one device"


@pytest.mark.parametrize("rate", [22_050, 48_000])
def test_a_join_is_found_at_the_rate_of_the_file(phones, heard, rng, rate):
    sound, own = heard("john2", 2, 40, rate), {"sample_rate": rate, "edge_db": roll_off(GRID_HZ / (0.48 * rate), 40)}
    one, other = (replace(phones[name], **own).record(sound, rng) for name in NAMES)
    joined, whole = scan_device([(np.r_[one[: 31 * rate], other[31 * rate :]], rate), (other, rate)]).results
    assert [change.time_s for change in joined.changes] == pytest.approx([31], abs=0.6)
    assert whole.changes == []


def test_a_step_in_self_noise_above_8_khz_is_seen(phones, heard, rng):
    quiet = replace(phones["plain"], sample_rate=48_000, edge_db=0 * GRID_HZ)
    hissing, sound = (
        replace(quiet, self_noise_db=quiet.self_noise_db + 30 * (GRID_HZ > 9_000)),
        heard("john2", 2, 26, 48_000),
    )
    signal = np.r_[quiet.record(sound, rng)[: 13 * 48_000], hissing.record(sound, rng)[13 * 48_000 :]]
    (found,) = scan_device((signal, 48_000)).results
    assert found.verdict != "consistent with one device"
    assert max(found.candidates, key=lambda each: each.strength).time_s == pytest.approx(13, abs=1)


def test_chosen_times_keep_the_offset(phones, heard, rng):
    sound = heard("john2", 2, 34)
    joined = np.r_[phones["plain"].record(sound, rng)[: 18 * RATE], phones["biased"].record(sound, rng)[18 * RATE :]]
    (found,) = scan_device(Exhibit((joined, RATE), times="3-33")).results
    assert [change.time_s for change in found.changes] == pytest.approx([18], abs=1)


@pytest.mark.parametrize(
    "coding", [("gsm", None), ("mp3", 16_000), ("opus", 8_000), ("opus", 12_000), ("opus", 24_000)]
)
def test_a_change_of_codec_is_no_change_of_device(phones, heard, coding, rng):
    signal = phones["plain"].record(heard("john2", 2, 26), rng)
    signal[13 * RATE :] = recoded(signal[13 * RATE :], RATE, Coding.near(*coding, RATE))
    (found,) = scan_device((signal, RATE)).results
    assert (found.verdict, found.changes) == ("inconclusive", [])
    assert "a codec may explain" in found.reason


def test_a_voice_note_is_never_cleared(phones, heard, coded, rng):
    (found,) = scan_device(coded("note.opus", phones["plain"].record(heard("john2", 2), rng), 16_000)).results
    assert (found.verdict, found.reason[:11]) == ("inconclusive", "opus coding")


def test_two_real_phones_are_named_in_another_room_and_their_join_is_found(kit):
    def clips(room, phone):
        files = sorted((kit / "phones" / room / phone).iterdir())
        return np.concatenate([soundfile.read(file, dtype="float32")[0] for file in files])[: 60 * RATE].reshape(3, -1)

    names = ("galaxy-s7", "iphone-x")
    model = train_devices({name: [(clip, RATE) for clip in clips("anechoic", name)] for name in names})
    asked = [clips("apartment", name)[0] for name in names]
    found = identify_device([(clip, RATE) for clip in asked], model).results
    assert tuple(one.closest for one in found) == names
    assert all(one.device in ("", one.closest) and one.verdict != "none of these" for one in found)
    (scan,) = scan_device((np.concatenate(asked), RATE)).results
    assert [change.time_s for change in scan.changes] == pytest.approx([20], abs=2)
