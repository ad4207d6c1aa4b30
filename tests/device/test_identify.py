"""Enrolment and identification, on phones simulated from the synthetic clips."""

import csv
import json
import pickle
import shutil

import numpy as np
import pytest
import soundfile

from earwitness.audio.recording import RATE, resample
from earwitness.base.errors import EarwitnessError, ModelError, UsageError
from earwitness.base.records import plain
from earwitness.device.identify.enrolment import train_devices
from earwitness.device.identify.identification import identify_device
from earwitness.device.identify.model import DeviceModel
from earwitness.simulate.filters import band_limit
from earwitness.simulate.noise import noise_at_snr, shaped_noise
from earwitness.simulate.responses import convolve


@pytest.fixture(scope="module")
def case(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("devices")
    demo.main(folder)
    return folder


@pytest.fixture(scope="module")
def model(case):
    return train_devices(case / "phones", case / "phones.model")


@pytest.fixture(scope="module")
def voices(demo):
    return [demo.speech(name) for name in ("cori2", "john2", "lj4", "cori4", "john4", "lj2")]


@pytest.fixture(scope="module")
def from_b(case):
    return soundfile.read(case / "questioned/from-phone-b.wav", dtype="float32")[0]


def answer(samples, model, rate=RATE, **options):
    return identify_device((samples, rate), model, **options).results[0]


def test_the_command_enrols_names_and_refuses_a_stranger(run, case, model, tmp_path):
    trained = run("device", "train", case / "phones", "--out", tmp_path / "m", "--workers", 1)
    assert "cross-validated by recording: 100.0% of 18" in trained.stdout
    assert (tmp_path / "m").read_bytes() == (case / "phones.model").read_bytes()
    run("device", "identify", case / "questioned", "--model", tmp_path / "m", "--out", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert list(rows[0])[:5] == ["file", "closest", "device", "probability", "problem"]
    assert [row["device"] for row in rows] == ["", "phone-a", "phone-b", "phone-c"]
    assert (rows[0]["verdict"], "another room" in rows[0]["reason"]) == ("inconclusive", True)
    assert [float(row["log10_lr"]) > 1 for row in rows] == [False, True, True, True]


def test_four_seconds_in_white_noise_find_their_phone(demo, model, voices, rng):
    clips = [convolve(voice[: 4 * RATE], demo.microphone(phone)) for phone in range(3) for voice in voices]
    noisy = [(clip + noise_at_snr(clip, rng.standard_normal(len(clip)), 15), RATE) for clip in clips]
    found = [one.closest for one in identify_device(noisy, model).results]
    assert np.mean(np.array(found) == np.repeat(demo.PHONES, len(voices))) > 0.9


def test_a_lossy_copy_is_set_against_the_enrolment_after_the_same_codec(case, model, coded):
    signals = [soundfile.read(case / f"questioned/from-{one.name}.wav", dtype="float32")[0] for one in model.devices]
    files = [coded(f"{number}.mp3", signal, 32_000) for number, signal in enumerate(signals)]
    found = identify_device(files, model).results
    assert [one.device for one in found] == ["phone-a", "phone-b", "phone-c"]
    assert found[0].coding == found[0].recoded_as == "mp3 at 32 kbit/s and 16000 Hz"


def test_order_batch_workers_and_storage_change_nothing(case, model):
    files = sorted((case / "questioned").iterdir())
    batch = plain(identify_device(files, model, workers=2).results)
    assert plain(identify_device(files[::-1], case / "phones.model", workers=1).results)[::-1] == batch
    assert plain(identify_device(files[2], model, workers=2).results) == batch[2:3]


def test_a_cluster_gives_the_local_answers(case, model):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        remote = identify_device(case / "questioned", model, scheduler=cluster.scheduler_address)
    assert plain(remote) == plain(identify_device(case / "questioned", model))


def test_rate_level_and_a_dead_channel_do_not_change_the_name(model, from_b):
    assert answer(resample(from_b, RATE, 44_100) / 30, model, 44_100).device == "phone-b"
    stereo = answer(np.c_[0 * from_b, from_b], model)
    assert (stereo.device, stereo.exhibit.channel) == ("phone-b", 2)
    assert answer(np.c_[from_b, -from_b], model).device == "phone-b"
    gaps = np.r_[np.zeros(3 * RATE), from_b[: 9 * RATE], np.zeros(5 * RATE), from_b[9 * RATE :]]
    assert answer(gaps, model).device == "phone-b"


def test_audio_that_cannot_support_an_answer_is_refused(model, from_b, rng):
    tone = np.sin(2 * np.pi * 440 * np.arange(8 * RATE) / RATE)
    for samples, rate, cause in [
        (np.zeros(8 * RATE), RATE, "is silent"),
        (rng.standard_normal(8 * RATE), RATE, "too little speech"),
        (tone, RATE, "too little speech"),
        (from_b[:RATE], RATE, "lasts 1.0 s"),
        (from_b[:40], RATE, "lasts 0.0 s"),
        (resample(from_b, RATE, 8_000), 8_000, "too narrow"),
        (band_limit(from_b, 300, 3_400, order=12), RATE, "too narrow"),
    ]:
        refused = answer(samples, model, rate)
        assert cause in refused.problem
        assert (refused.closest, refused.device, refused.probability) == ("", "", None)


def test_twins_are_named_as_such_and_never_told_apart_by_rate_level_or_length(demo, voices):
    played = [convolve(voice, demo.microphone(0)) for voice in voices]
    twins = train_devices(
        {
            "wide": [(signal, RATE) for signal in played[:5]],
            "narrow": [(resample(signal[RATE : 13 * RATE], RATE, 8_000) / 20, 8_000) for signal in played[:5]],
        }
    )
    assert twins.validation.alike == [["wide", "narrow"]]
    assert "wide and narrow cannot be told apart." in twins.warnings
    assert any("8000 Hz" in warning for warning in twins.warnings)
    for found in (answer(played[5], twins), answer(resample(played[5], RATE, 8_000), twins, 8_000)):
        assert (found.problem, found.device, found.reason) == ("", "", "wide and narrow cannot be told apart")
        assert found.log10_lr <= 0


def test_self_noise_tells_apart_two_phones_with_one_microphone(demo, voices, rng):
    colours = {"hiss": np.linspace(0.2, 1, 9), "whine": np.array([1, 1, 9, 1, 0.3, 0.3, 3, 0.3, 0.1])}

    def recorded(voice, colour):
        return voice + noise_at_snr(voice, shaped_noise(colours[colour], len(voice), rng), 45), RATE

    phones = train_devices({name: [recorded(voice, name) for voice in voices[:4]] for name in colours})
    found = identify_device([recorded(voice, name) for name in colours for voice in voices[4:]], phones).results
    assert [one.closest for one in found] == ["hiss", "hiss", "whine", "whine"]


def test_one_short_recording_each_enrols_with_warnings_and_modest_claims(demo, voices):
    played = {name: convolve(voices[0], demo.microphone(seed)) for seed, name in enumerate("ab")}
    small = train_devices({name: [(signal, RATE)] for name, signal in played.items()})
    assert small.validation is None
    assert sum("too little audio" in line or "not cross-validated" in line for line in small.warnings) == 4
    found = answer(convolve(voices[3], demo.microphone(1)), small)
    assert found.closest == "b"
    assert found.probability <= 0.9


def test_the_papers_method_is_stored_whole_and_can_travel(case, tmp_path):
    trained = train_devices(case / "phones", tmp_path / "paper.model", method="paper", denoiser="wavelet")
    clean = [case / "phones" / name / "lj1.wav" for name in ("phone-a", "phone-c")]
    found = identify_device(clean, trained)
    assert trained.validation.accuracy > 0.8
    assert [one.closest for one in found.results] == ["phone-a", "phone-c"]
    assert plain(identify_device(clean, tmp_path / "paper.model")) == plain(found)
    assert plain(identify_device(clean, pickle.loads(pickle.dumps(trained)))) == plain(found)  # as a worker gets it


def test_a_folder_as_users_keep_it_enrols_and_bad_files_are_listed(run, case, tmp_path):
    for phone, name, suffix, rate in [("phone-a", "HTC desire c", "flac", 44_100), ("phone-b", "LG L3", "wav", RATE)]:
        (tmp_path / "in" / name).mkdir(parents=True)
        for number, file in enumerate(sorted((case / "phones" / phone).iterdir())[: 2 if rate == RATE else 4], 9):
            samples = resample(soundfile.read(file)[0], RATE, rate)
            soundfile.write(tmp_path / "in" / name / f"speaker{number}.{suffix}", np.c_[samples, samples], rate)
    (tmp_path / "in/LG L3/notes.txt").write_text("seized on Monday")
    (tmp_path / "in/LG L3/empty.wav").touch()
    shutil.copy(tmp_path / "in/LG L3/speaker9.wav", tmp_path / "in/LG L3/z.wav")
    done = run("device", "train", tmp_path / "in", "--out", tmp_path / "m", status=3)
    assert "empty.wav: is empty" in done.stderr
    assert "z.wav: is a copy of" in done.stderr
    assert [(one.name, one.recordings) for one in DeviceModel.load(tmp_path / "m").devices] == [
        ("HTC desire c", 4),
        ("LG L3", 2),
    ]


def test_bad_enrolments_and_models_are_refused(case, model, tmp_path):
    one, other = case / "phones/phone-a/lj1.wav", case / "phones/phone-b/lj1.wav"
    with pytest.raises(EarwitnessError, match="two or more"):
        train_devices({"a": [one]})
    with pytest.raises(EarwitnessError, match="is the same recording as"):
        train_devices({"a": [one], "b": [one]})
    with pytest.raises(EarwitnessError, match=r"b: has 0 s of usable speech.*is silent"):
        train_devices({"a": [one], "b": [(np.zeros(9 * RATE), RATE)]})
    with pytest.raises(EarwitnessError, match="never overwritten"):
        train_devices({"a": [one], "b": [other]}, other)
    for options in ({"method": "best"}, {"denoiser": "tv"}, {"method": "paper", "denoiser": "magic"}):
        with pytest.raises(UsageError):
            train_devices(case / "phones", **options)
    (tmp_path / "cut").write_bytes((case / "phones.model").read_bytes()[:-99])
    with pytest.raises(ModelError, match="cut off or damaged"):
        identify_device(one, tmp_path / "cut")


def test_report_plot_and_json_agree_and_keep_text_as_text(run, case, model, tmp_path):
    exhibit, page = tmp_path / "=<img src=x>$a_$.wav", tmp_path / "case.html"
    shutil.copy(case / "questioned/from-phone-c.wav", exhibit)
    (tmp_path / "broken.wav").write_bytes(exhibit.read_bytes()[:9000])
    words = ("device", "identify", exhibit.name, "broken.wav", "--model", case / "phones.model")
    outputs = ("--report", page, "--plot", "p.png", "--out", "out.csv", "--notes", "<script>", "--json")
    good, bad = json.loads(run(*words, *outputs, status=3, cwd=tmp_path).stdout)["results"]
    text = page.read_text()
    assert "lasts 0.3 s" in bad["problem"]
    for shown in (
        good["exhibit"]["facts"]["sha256"],
        f"<td>{good['probability']}</td>",
        model.sha256,
        "&lt;script&gt;",
    ):
        assert shown in text
    assert "<script" not in text
    assert "<img src=x" not in text
    assert text.count("data:image/png") == 3
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    assert "'=<img" in (tmp_path / "out.csv").read_text()
    assert "never overwritten" in run(*words, "--report", exhibit, status=1, cwd=tmp_path).stderr
