"""Trial lists, embeddings and validation of any system's scores."""

import csv
import json
import os

import numpy as np
import pytest
import soundfile
from sklearn.metrics import roc_curve

import earwitness
from earwitness import EarwitnessError, Exhibit, UsageError
from earwitness.audio.recording import RATE
from earwitness.speaker.trial_list import read_trials


@pytest.fixture(scope="module")
def folder(speech, tmp_path_factory):
    folder = tmp_path_factory.mktemp("research")
    (folder / "wav").mkdir()
    for name, source in {"a": "interview", "b": "call", "c": "john2"}.items():
        soundfile.write(folder / f"wav/{name}.wav", speech[source][: 4 * RATE], RATE)
    soundfile.write(folder / "wav/two.wav", np.r_[speech["cori3"][: 5 * RATE], speech["john2"][-5 * RATE :]], RATE)
    return folder


def test_every_form_of_list_gives_the_same_trials(folder):
    (folder / "vox.txt").write_text("1 a.wav b.wav\r\n\r\n0 a.wav c.wav\r\n")
    (folder / "trials").write_text("x y target\nx z  nontarget\n")
    (folder / "wav.scp").write_text("x wav/a.wav\ny wav/b.wav\nz wav/c.wav\nunused sox in.flac -t wav - |\n")
    (folder / "table.csv").write_text("Known;Questioned;same\nwav/a.wav;wav/b.wav;1\nwav/a.wav;wav/c.wav;0\n")
    for listed in (
        read_trials(folder / "vox.txt", root=folder / "wav"),
        read_trials(folder / "trials"),
        read_trials(folder / "table.csv"),
    ):
        assert [(a.path, b.path) for a, b in listed.pairs] == [
            (folder / "wav/a.wav", folder / f"wav/{n}.wav") for n in "bc"
        ]
        assert listed.columns == [{"same": "1"}, {"same": "0"}]


def test_kaldi_segments_become_times(tmp_path):
    (tmp_path / "wav.scp").write_text("r1 /data/first call.wav\nr2 /data/b.wav\n")
    (tmp_path / "segments").write_text("u1 r1 0.5 3.25\nu2 r2 1 2\n")
    (tmp_path / "trials").write_text("u1 u2 target\n")
    known, asked = read_trials(tmp_path / "trials").pairs[0]
    assert (known.title, known.path.name, known.ranges, asked.ranges) == (
        "u1",
        "first call.wav",
        ((0.5, 3.25),),
        ((1, 2),),
    )


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("y touch {} |", "line 2: is a command or an archive"),
        ("y all.ark:1024", "line 2: is a command or an archive"),
        ("z b.wav", "line 1: 'y' is not in"),
        ("x b.wav", "line 2: 'x' has an earlier line"),
    ],
)
def test_a_wav_scp_gives_plain_paths_only(tmp_path, entry, cause):
    (tmp_path / "wav.scp").write_text(f"x a.wav\n{entry.format(tmp_path / 'ran')}\n")
    (tmp_path / "trials").write_text("x y target\n")
    with pytest.raises(EarwitnessError, match=cause):
        earwitness.score(tmp_path / "trials")
    assert not (tmp_path / "ran").exists()


def test_a_line_of_another_form_is_named(tmp_path):
    (tmp_path / "vox.txt").write_text("1 a.wav b.wav\n2 a.wav c.wav\n")
    with pytest.raises(EarwitnessError, match="line 2: is not of the form of line 1"):
        read_trials(tmp_path / "vox.txt")


def test_score_keeps_the_lists_columns_and_names_each_voice(folder, examples, run):
    rows = [
        "known,questioned,Questioned voice,My note,score",
        *(f"wav/b.wav,{examples}/conversation.opus,{n},=A{n},-1.5" for n in (1, 2)),
    ]
    (folder / "voices.csv").write_text("\n".join(rows))
    done = run("score", folder / "voices.csv", "--out", folder / "out.csv", "--json")
    trials = json.loads(done.stdout)["trials"]
    written = list(csv.DictReader((folder / "out.csv").read_text().splitlines()))
    assert [each["columns"]["My note"] for each in trials] == ["=A1", "=A2"]
    assert [(r["questioned_voice"], r["My note"], r["list_score"]) for r in written] == [
        ("1", "'=A1", "-1.5"),
        ("2", "'=A2", "-1.5"),
    ]


def test_the_output_of_score_goes_straight_into_validate(folder, run):
    (folder / "many.txt").write_text("1 a.wav b.wav\n0 a.wav c.wav\n" * 12 + "0 a.wav gone.wav\n")
    run("score", folder / "many.txt", "--root", folder / "wav", "--out", folder / "many.csv", status=3)
    from_file = earwitness.validate(folder / "many.csv").systems
    scored = earwitness.score(folder / "many.txt", root=folder / "wav")
    assert (scored.trials[0].known_voice, scored.trials[0].questioned_voice) == (1, 1)
    assert [each.performance for each in from_file] == [e.performance for e in earwitness.validate(scored).systems]
    assert [(each.system, each.min_dcf) for each in from_file] == [("log10_lr", 0), ("score", 0)]
    assert "1 rows with an empty log10_lr were left out." in from_file[0].steps


@pytest.mark.parametrize("prior", [0.01, 0.05, 0.7])
def test_min_dcf_of_arrays_agrees_with_scikit_learn(rng, prior):
    same = np.arange(600) < 150
    scores = (rng.normal(size=600) + 2.5 * same).round(1)
    alarms, hits, _ = roc_curve(same, scores, drop_intermediate=False)
    expected = (prior * (1 - hits) + (1 - prior) * alarms).min() / min(prior, 1 - prior)
    for given in ((scores, same), (list(scores), same.astype(float)), ({"Score": scores, "label": same * 1},)):
        assert earwitness.validate(*given, target_prior=prior).systems[0].min_dcf == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ((np.arange(40.0),), "need score or log10_lr"),
        ((np.arange(40.0), np.ones(39)), "of one length"),
        ((np.arange(40.0), np.arange(40) % 3), "item 2: same is '2'"),
        ((np.r_[np.inf, np.arange(39.0)], np.arange(40) % 2), "item 0: score is 'inf'"),
        ((np.arange(40.0), np.ones(40)), "0 different-speaker pairs"),
    ],
)
def test_wrong_arrays_are_refused(given, cause):
    with pytest.raises(EarwitnessError, match=cause):
        earwitness.validate(*given)


def test_embed_writes_plain_private_arrays_that_tell_voices_apart(folder, run, tmp_path):
    files = [folder / f"wav/{name}.wav" for name in ("a", "b", "c", "gone")]
    assert "gone.wav" in run("embed", *files, "--out", tmp_path / "e.npz", status=3).stderr
    with np.load(tmp_path / "e.npz", allow_pickle=False) as stored:
        names, voices, vectors = (stored[name] for name in ("file", "voice", "embedding"))
    assert (names.tolist(), voices.tolist(), vectors.dtype) == ([*map(str, files[:3])], [1, 1, 1], np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.2
    assert os.name == "nt" or not (tmp_path / "e.npz").stat().st_mode & 0o077
    np.testing.assert_allclose(earwitness.embed(soundfile.read(files[1])).embedding[0], vectors[1], atol=1e-4)
    both = earwitness.embed(Exhibit(folder / "wav/two.wav", voices=2))
    assert both.voice.tolist() == [1, 2]
    assert (both.embedding @ vectors[2]).argmax() == 1
    with pytest.raises(UsageError, match="npz"):
        earwitness.embed(files[0], tmp_path / "e.csv")
