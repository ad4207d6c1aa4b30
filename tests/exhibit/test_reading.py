import json
import pickle
import tracemalloc

import numpy as np
import pytest
import soundfile
from scipy.special import logit

import earwitness
from earwitness import AudioError, Exhibit, Job, UsageError
from earwitness.exhibit import reader
from earwitness.simulate.filters import band_limit
from earwitness.simulate.noise import noise_at_snr, synthetic_noise

RATE = 16_000


def test_a_case_with_a_population_and_a_report_decodes_each_file_once(decodes, examples, speech, wav, tmp_path):
    pause = np.zeros(2 * RATE)
    turns = [part for name in ("call", "stranger") for part in (speech[name][: 10 * RATE], pause)]
    talk = band_limit(np.tile(np.concatenate(turns), 5), 300, 3_400)[::2]  # two blocks, two voices, a narrow band
    known, asked, population = examples / "interview.m4a", wav("talk.wav", talk, 8_000), examples / "population"
    result = earwitness.compare(known, Exhibit(asked, voices=2), population=population)
    earwitness.write_report(result, tmp_path / "case.html", audio=True)
    assert [each.voice.conditions.narrow and each.validation is not None for each in result.findings] == [True, True]
    assert decodes == dict.fromkeys([known, asked, *population.glob("*/*")], 1)


def test_a_batch_decodes_each_file_once_and_keeps_no_audio(decodes, examples, speech):
    known, *asked = (examples / name for name in ("interview.m4a", "call.opus", "conversation.opus"))
    earwitness.score([(known, each) for each in asked])
    assert decodes == dict.fromkeys([known, *asked], 1)
    assert len(pickle.dumps(earwitness.scan_device([known, (speech["call"], RATE)]))) < 50_000


def test_past_the_bound_no_audio_is_kept_and_the_page_is_the_same(examples, speech, wav, tmp_path, monkeypatch):
    asked, held = wav("long.wav", np.resize(speech["call"], 200 * RATE)), []
    for name, bound in (("kept", reader.KEPT_SAMPLES), ("streamed", 100 * RATE)):
        monkeypatch.setattr(reader, "KEPT_SAMPLES", bound)
        tracemalloc.start()
        result = earwitness.compare(examples / "interview.m4a", asked)
        held.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        earwitness.write_report(result, tmp_path / name)
    assert held[0] - held[1] > 200 * RATE * 4 * 0.9
    assert (tmp_path / "kept").read_bytes() == (tmp_path / "streamed").read_bytes()


def test_the_record_is_typed_and_gives_the_stored_audio(examples):
    result = earwitness.compare(examples / "interview.m4a", examples / "call.opus")
    stored = result.questioned.reader.audio()
    assert next(stored.native_blocks()).sample_rate == 48_000
    assert len(list(stored.packets())) > 100
    written = json.loads(earwitness.to_json(result))["questioned"]
    assert written["tracks_read"][0]["treatments"] == [{"method": "mono", "channel": None}]
    assert written["models"]["speech detector"] == result.engine.helpers["speech detector"]
    assert "reader" not in written


def test_every_track_is_analysed_unless_one_is_chosen(run, examples, speech, tracks, tmp_path):
    path = tracks("three.mp4", np.zeros(10 * RATE), speech["stranger"][: 10 * RATE], speech["call"][: 10 * RATE])
    known = examples / "interview.m4a"
    result = earwitness.compare(known, path)
    assert {each.voice.track: each.log10_lr > 0 for each in result.findings} == {2: False, 3: True}
    earwitness.write_report(result, tmp_path / "case.html", audio=True)
    assert "Track 3 as received" in (tmp_path / "case.html").read_text()
    assert "on track 3" in run("inspect", path).stdout
    chosen = json.loads(
        run("compare", "--known", known, "--questioned", path, "--questioned-track", 3, "--json").stdout
    )
    assert [chosen["log10_lr"]] == [each.log10_lr for each in result.findings if each.voice.track == 3]
    (tmp_path / "t.csv").write_text(f"known,questioned,questioned_track\n{known},{path},3\n{known},{path},4\n")
    good, bad = earwitness.score(tmp_path / "t.csv").trials
    assert good.log10_lr == chosen["log10_lr"]
    assert "no track 4" in bad.problem
    assert [earwitness.scan_device(path, track=n).results[0].exhibit.facts.track for n in (None, 3)] == [2, 3]


def test_a_second_mix_doubles_no_voice_and_a_commentary_is_kept(speech, tracks, rng):
    talk, quiet = speech["interview"][: 12 * RATE], np.zeros(8 * RATE)
    music = noise_at_snr(talk, synthetic_noise(len(talk), rng), 12)
    stereo, late = np.c_[talk + music, talk - music], np.roll(talk, RATE // 5)
    surround = np.c_[music, -music, late, 0 * talk, 0.3 * music, 0.3 * music]
    found = earwitness.inspect(tracks("film.mkv", stereo, surround))
    assert [voice.track for voice in found.voices] == [1]
    assert found.tracks_read[1].repeated_s > 8
    found = earwitness.inspect(tracks("talk.mp4", np.r_[talk, quiet], np.r_[talk, speech["john2"][: 8 * RATE]]))
    assert [voice.track for voice in found.voices] == [1, 2]
    assert found.voices[1].ranges[0][0] > 11
    assert found.voices[1].conditions.net_speech_s > 5.5


def test_a_late_copy_on_another_channel_doubles_no_voice(speech):
    talk = speech["interview"]
    assert len(earwitness.inspect((np.c_[talk, np.roll(talk, RATE // 4)], RATE)).voices) == 1


def test_a_channel_that_a_file_lacks_is_refused_but_channel_serves_those_with_several(run, examples, speech, wav):
    known, mono = examples / "interview.m4a", examples / "call.opus"
    pair = wav("pair.wav", np.c_[speech["stranger"][: 10 * RATE], speech["call"][: 10 * RATE]])
    done = run("compare", "--known", known, "--questioned", pair, "--channel", 2, "--json")
    assert json.loads(done.stdout)["log10_lr"] == earwitness.score([(known, pair)], channel=2).trials[0].log10_lr > 0
    for words in (
        ("inspect", mono, "--channel", 7),
        ("compare", "--known", known, "--questioned", mono, "--channel", 7),
        ("compare", "--known", known, "--questioned", pair, "--known-channel", 7),
    ):
        assert "no channel 7" in run(*words, status=1).stderr


def test_parts_of_one_file_get_no_ratio_but_may_be_joined_as_known(examples, speech, tracks, wav):
    whole, call = examples / "interview.m4a", examples / "call.opus"
    early, late = Exhibit(whole, times="0-8"), Exhibit(whole, times="10-20")
    one, other = speech["interview"][: 9 * RATE], speech["stranger"][: 9 * RATE]
    stereo, film, talk = wav("a.wav", np.c_[one, other]), tracks("a.mp4", one, other), examples / "conversation.opus"
    pairs = [
        (early, late),
        (Exhibit(stereo, channel=1), Exhibit(stereo, channel=2)),
        (Exhibit(film, track=1), Exhibit(film, track=2)),
        (Exhibit(talk, voice=1), Exhibit(talk, voice=2)),
    ]
    for pair, trial in zip(pairs, earwitness.score(pairs).trials, strict=True):
        with pytest.raises(AudioError, match="is the same file as") as refusal:
            earwitness.compare(*pair)
        assert (trial.log10_lr, trial.problem) == (None, str(refusal.value))
    assert earwitness.compare([early, late], call).log10_lr > 0.5


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".ogg"])
def test_what_enhance_wrote_is_no_exhibit(examples, tmp_path, suffix):
    clear = earwitness.enhance_speech(examples / "call.opus", tmp_path / f"clear{suffix}").out
    for pair in ((examples / "interview.m4a", clear), (clear, examples / "interview.m4a")):
        with pytest.raises(AudioError, match="written by `enhance`"):
            earwitness.compare(*pair)
    found = earwitness.inspect(clear)
    assert found.enhanced and not earwitness.inspect(examples / "call.opus").enhanced
    assert "written by `enhance`" in found.unfit == earwitness.scan_device(clear).results[0].problem


def test_devices_take_times_and_labels_in_the_files_own_clock(run, speech, wav, tmp_path):
    talk = speech["interview"][: 15 * RATE]
    path = wav("joined.wav", np.r_[talk, talk, band_limit(talk, 500, 3_000)] + 0.01)
    before, across = earwitness.scan_device([Exhibit(path, times="0-28"), Exhibit(path, times="18-45")]).results
    assert all(abs(each.time_s - 30) > 1 for each in before.candidates)
    (whole,), (found,) = earwitness.scan_device(path).results[0].candidates, across.candidates
    assert found.time_s == pytest.approx(30, abs=0.1)
    handicap = 2 * np.log(45 / 31)  # of the longer recording
    assert logit(found.strength) == pytest.approx(logit(whole.strength) + handicap, abs=0.3)
    assert across.exhibit.speech[0][0] > 17.9
    (tmp_path / "labels.txt").write_text("0\t2\tshort\n")
    done = run("device", "scan", path, "--labels", tmp_path / "labels.txt", status=1)
    assert "lasts 2.0 s in the chosen times" in done.stderr
    with pytest.raises(UsageError, match="not on a voice"):
        earwitness.scan_device(Exhibit(path, voice=1))


def test_a_stated_format_reaches_every_command(run, examples, speech, tmp_path):
    raw, known, stated = tmp_path / "call.bin", examples / "interview.m4a", "s16le,rate=16000"
    soundfile.write(raw, speech["call"], RATE, "PCM_16", "LITTLE", "RAW")
    expected = earwitness.compare(known, Exhibit(raw, format=stated)).log10_lr
    done = run("compare", "--known", known, "--questioned", raw, "--questioned-format", stated, "--json")
    (tmp_path / "t.csv").write_text(f'known,questioned,questioned_format\n{known},call.bin,"{stated}"\n')
    assert json.loads(done.stdout)["log10_lr"] == earwitness.score(tmp_path / "t.csv").trials[0].log10_lr == expected
    assert expected > 0.5
    assert "16000 Hz" in run("inspect", raw, "--format", stated).stdout
    for words in (("device", "scan", raw), ("enhance", raw, tmp_path / "clear.wav")):
        run(*words, "--format", stated)
    run("inspect", raw, "--format", "s17", status=2)


def test_each_long_function_reports_to_its_job_and_stops_at_a_cancel(examples, tmp_path):
    known, call, population = examples / "interview.m4a", examples / "call.opus", examples / "population"
    calls = [
        (earwitness.compare, known, call),
        (earwitness.score, [(known, call)]),
        (earwitness.validate, population),
        (earwitness.scan_device, call),
        (earwitness.train_devices, population),
    ]
    for function, *arguments in calls:
        job = Job()
        job.progress = lambda *_, job=job: job.cancel()
        with pytest.raises(earwitness.Cancelled):
            function(*arguments, job=job)
    for function, *arguments in [(earwitness.inspect, call), (earwitness.enhance_speech, call, tmp_path / "a.wav")]:
        with pytest.raises(earwitness.Cancelled):
            function(*arguments, job=job)
    assert not list(tmp_path.iterdir())
