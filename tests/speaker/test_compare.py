import csv
import json
import os
import shutil

import numpy as np
import pytest

import earwitness
from earwitness import AudioError, Exhibit
from earwitness.audio.recording import resample
from earwitness.simulate.codecs import through_codec
from earwitness.simulate.noise import noise_at_snr, synthetic_noise

RATE = 16_000


@pytest.mark.parametrize("engine", ["compact", "ivector"])
def test_one_voice_is_supported_and_another_is_not(examples, engine):
    same, other = (
        earwitness.compare(examples / "interview.m4a", examples / name, engine=engine)
        for name in ("call.opus", "stranger.opus")
    )
    assert same.log10_lr > 0.5
    assert other.log10_lr < -0.5
    low, high = same.findings[0].validation.bounds
    assert low <= same.log10_lr <= high


def test_the_command_prints_what_an_examiner_needs(run, examples):
    text = run("compare", "--known", examples / "interview.m4a", "--questioned", examples / "call.opus").stdout
    for words in (
        "Likelihood ratio",
        "support for the same-speaker",
        "Someone else",
        "SNR",
        "read English",
        "may not suit",
        "Cllr",
    ):
        assert words in text
    assert "match" not in text.lower()


@pytest.mark.parametrize("engine", ["compact", "ivector"])
def test_command_api_and_batch_agree_in_any_order_and_worker_count(run, examples, speech, wav, tmp_path, engine):
    wav("one/a.wav", speech["interview"])
    wav("two/a.wav", speech["lj3"])
    wav("phone.wav", resample(speech["call"], RATE, 8_000), 8_000, "GSM610")
    shutil.copy(examples / "stranger.opus", tmp_path)
    pairs = [
        ("one/a.wav", "two/a.wav"),
        ("one/a.wav", "phone.wav"),
        ("two/a.wav", "phone.wav"),
        ("phone.wav", "stranger.opus"),
    ]
    (tmp_path / "trials.csv").write_text("\n".join(map(",".join, [("known", "questioned"), *pairs])))
    run("score", tmp_path / "trials.csv", "--out", tmp_path / "out.csv", "--engine", engine, cwd="/")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["known"], row["questioned"]) for row in rows] == pairs
    batch = [(float(row["score"]), float(row["log10_lr"])) for row in rows]
    paths = [(tmp_path / known, tmp_path / asked) for known, asked in pairs]
    alone = [earwitness.compare(*pair, engine=engine).findings[0] for pair in paths]
    backward = earwitness.score(paths[::-1], engine=engine, workers=1).trials[::-1]
    assert (
        batch == [(each.score, each.log10_lr) for each in alone] == [(each.score, each.log10_lr) for each in backward]
    )
    embedded = run("compare", "--known", paths[1][0], "--questioned", paths[1][1], "--engine", engine, "--json").stdout
    assert json.loads(embedded)["log10_lr"] == batch[1][1]
    assert "telephone" in alone[1].notes[0]


def test_level_rate_and_sample_type_do_not_matter(speech):
    known, asked = (speech["interview"], RATE), speech["call"]
    expected = earwitness.compare(known, (asked, RATE)).findings[0].score
    for other in (
        (asked * 1e-5, RATE),
        ((asked * 30_000).astype(np.int16), RATE),
        (resample(asked, RATE, 44_100), 44_100),
    ):
        assert earwitness.compare(known, other).findings[0].score == pytest.approx(expected, abs=0.1)


def test_worse_audio_moves_the_ratio_toward_one(speech, rng):
    def ratio(name, snr_db, seconds):
        clip = speech[name][: seconds * RATE]
        noise = noise_at_snr(clip, rng.normal(size=len(clip)), snr_db)
        return earwitness.compare((speech["interview"], RATE), (clip + noise, RATE)).log10_lr

    assert abs(ratio("call", -6, 3)) < ratio("call", 30, 12) - 0.5
    assert abs(ratio("stranger", -6, 3)) < -ratio("stranger", 30, 12)


def test_several_known_recordings_count_together_in_any_order(run, speech, wav):
    first, second = (
        wav("a.wav", speech["interview"][: 4 * RATE]),
        wav("b.wav", speech["interview"][10 * RATE : 20 * RATE]),
    )
    asked = wav("q.wav", speech["call"])
    both = earwitness.compare([first, second], asked)
    assert both.findings[0].score == earwitness.compare([second, first], asked).findings[0].score
    assert both.findings[0].score > earwitness.compare(first, asked).findings[0].score
    assert (
        json.loads(run("compare", "--known", first, second, "--questioned", asked, "--json").stdout)["log10_lr"]
        == both.log10_lr
    )
    assert not both.notes
    assert "sound like different speakers" in earwitness.compare([second, (speech["stranger"], RATE)], asked).notes[0]


def test_unusable_input_gets_one_line_that_names_file_and_cause(run, examples, speech, wav, tmp_path, rng):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not audio\n" * 99)
    cases = {
        tmp_path / "empty.wav": "is empty",
        tmp_path / "text.wav": "is not audio",
        tmp_path / "absent.wav": "does not exist",
        tmp_path: "is a folder",
        wav("silent.wav", np.zeros(5 * RATE)): "is silent",
        wav("noise.wav", synthetic_noise(9 * RATE, rng)): "no speech",
        wav("tone.wav", np.sin(np.arange(5 * RATE) / 5)): "no speech",
        wav("short.wav", speech["interview"][: RATE * 7 // 10]): "1.0 s",
        wav("tiny.wav", speech["interview"][:10]): "1.0 s",
    }
    for path, cause in cases.items():
        with pytest.raises(AudioError, match=cause) as refusal:
            earwitness.compare(examples / "interview.m4a", path)
        assert str(refusal.value).startswith(f"{path}: ")
    done = run("compare", "--known", examples / "interview.m4a", "--questioned", tmp_path / "silent.wav", status=1)
    assert (done.stdout, done.stderr) == ("", f"error: {tmp_path / 'silent.wav'}: is silent\n")


def test_the_same_audio_is_refused_even_when_cut_and_coded_again(examples, speech, tmp_path):
    copies = [
        shutil.copy(examples / "interview.m4a", tmp_path),
        (through_codec(speech["interview"][81_234:200_000], "gsm"), RATE),
    ]
    for copy in copies:
        with pytest.raises(AudioError, match="same audio"):
            earwitness.compare(examples / "interview.m4a", copy)
        assert "same audio" in earwitness.score([(examples / "interview.m4a", copy)]).trials[0].problem


def test_a_batch_with_a_bad_file_finishes_with_status_three(run, examples, tmp_path):
    shutil.copy(examples / "call.opus", tmp_path / "=call.opus")
    (tmp_path / "t.csv").write_text(f"Known;Questioned\n{examples}/interview.m4a;=call.opus\ngone.wav;=call.opus\n")
    run("score", tmp_path / "t.csv", "--out", tmp_path / "out.csv", status=3)
    good, bad = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (good["questioned"], good["problem"], bad["log10_lr"], bad["problem"]) == (
        "'=call.opus",
        "",
        "",
        "gone.wav: does not exist",
    )
    for target in ("t.csv", "=call.opus"):
        assert "never overwritten" in run("score", tmp_path / "t.csv", "--out", tmp_path / target, status=1).stderr


def test_inspect_prints_a_line_a_file_and_goes_on_past_a_bad_one(run, examples, tmp_path):
    done = run("inspect", examples / "call.opus", tmp_path / "gone.wav", examples / "interview.m4a", "--json", status=3)
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["codec"], first["sample_rate"], second["sample_rate"], len(second["voices"])) == (
        "opus",
        48_000,
        16_000,
        1,
    )
    assert first["snr_db"] == pytest.approx(12, abs=2)
    assert "envelope" not in done.stdout


def test_real_speakers_of_the_kit_are_told_apart(kit):
    speakers = [sorted(folder.iterdir()) for folder in sorted((kit / "speech/reference").glob("ls*"))[1:25:2]]
    trials = earwitness.score(
        [(one[0], Exhibit(other[1], times="0-10")) for one in speakers for other in speakers]
    ).trials
    ratios = np.array([trial.log10_lr or 0 for trial in trials]).reshape(12, 12)
    assert np.mean(np.diag(ratios) > 0) > 0.8
    assert np.mean(ratios[~np.eye(12, dtype=bool)] > 0) < 0.08


def test_minutes_of_real_noise_alone_are_refused(kit):
    files = [*kit.glob("noise/test/*"), *kit.glob("noise/train/babble/*")]
    assert files
    assert [file.name for file in files if not earwitness.inspect(file).unfit] == []


def test_a_comparison_leaves_nothing_in_the_home_folder(run, examples, tmp_path):
    """ONNX Runtime keeps a device identifier there, with a queue of events to upload, unless it is told not to."""
    bare = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    words = ("compare", "--known", examples / "interview.m4a", "--questioned", examples / "call.opus")
    run(*words, env=bare | {"HOME": str(tmp_path)})
    assert not list(tmp_path.iterdir())
