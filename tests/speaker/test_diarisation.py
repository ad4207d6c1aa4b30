import json
import tracemalloc

import numpy as np
import pytest

import earwitness
from earwitness import AudioError, Exhibit, read_labels
from earwitness.audio.ranges import within

RATE = 16_000


def conversation(speech, names, turn_s=5):
    spoken = dict.fromkeys(names, 0)
    turns = []
    for name in names:
        turns.append(np.take(speech[name], range(spoken[name], spoken[name] + turn_s * RATE), mode="wrap"))
        spoken[name] += turn_s * RATE
    return np.concatenate(turns), RATE


@pytest.mark.parametrize("names", [["interview"] * 5, ["john2", "interview"] * 3, ["cori3", "john2", "interview"] * 7])
def test_voices_are_counted_and_timed(speech, names):
    voices = earwitness.inspect(conversation(speech, names)).voices
    assert len(voices) == len(set(names))
    for voice in voices:
        times = np.arange(0, 5 * len(names), 0.01)
        turns = (times[within(voice.ranges, times)] // 5).astype(int)
        assert np.mean(turns % len(voices) == voice.number - 1) > 0.9


def test_a_stated_count_is_kept(speech):
    talk = conversation(speech, ["john2", "interview"] * 3)
    assert [len(earwitness.inspect(Exhibit(talk, voices=count)).voices) for count in (1, 2, 3)] == [1, 2, 3]


@pytest.mark.parametrize("engine", ["compact", "ivector"])
def test_a_questioned_conversation_gets_one_result_a_voice(examples, engine):
    result = earwitness.compare(examples / "interview.m4a", examples / "conversation.opus", engine=engine)
    assert result.log10_lr is None
    assert result.findings[0].log10_lr < 0.3 < 1 < result.findings[1].log10_lr
    assert "2 voices were compared" in result.notes[0]


def test_a_known_conversation_is_refused_until_a_voice_is_picked(run, examples, tmp_path):
    talk, call = examples / "conversation.opus", examples / "call.opus"
    assert "holds 2 voices" in run("compare", "--known", talk, "--questioned", call, status=1).stderr
    run("inspect", talk, "--rttm", tmp_path / "a.rttm", "--audacity", tmp_path / "a.txt")
    assert read_labels(tmp_path / "a.rttm", "voice2") == pytest.approx(
        np.array(read_labels(tmp_path / "a.txt", "voice2"))
    )
    choices = [
        ("--known-voice", 2),
        ("--known-time", "0:09-0:16"),
        ("--known-labels", tmp_path / "a.rttm", "--known-label", "voice2"),
    ]
    for choice in choices:
        assert (
            json.loads(run("compare", "--known", talk, "--questioned", call, "--json", *choice).stdout)["log10_lr"]
            > 0.5
        )
    assert earwitness.compare(Exhibit(talk, voice=1), call).log10_lr < 0
    for wrong, cause in ((Exhibit(talk, voice=3), "no voice 3"), (Exhibit(talk, times="9:00-9:30"), "past its end")):
        with pytest.raises(AudioError, match=cause):
            earwitness.compare(wrong, call)


def test_a_batch_never_blends_and_takes_a_choice_of_voice(examples, tmp_path):
    pair = f"{examples}/interview.m4a,{examples}/conversation.opus"
    (tmp_path / "t.csv").write_text(f"known,questioned,Questioned voice\n{pair},\n{pair},2\n")
    blended, chosen = earwitness.score(tmp_path / "t.csv").trials
    assert blended.log10_lr is None
    assert "holds 2 voices" in blended.problem
    assert chosen.log10_lr == earwitness.compare(*pair.split(",")).findings[1].log10_lr


def test_memory_hardly_grows_with_length(speech, wav):
    peaks = []
    for minutes in (4, 12):
        path = wav("long.wav", np.resize(speech["interview"], minutes * 60 * RATE), subtype="PCM_16")
        tracemalloc.start()
        assert earwitness.inspect(path).net_speech_s > minutes * 45
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 10e6  # the added samples alone are 30 MB
