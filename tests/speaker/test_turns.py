"""The parts of diarisation, and what a doubtful count or overlapped speech does to a ratio."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import earwitness
from earwitness import Exhibit
from earwitness.audio.ranges import within
from earwitness.audio.recording import RATE
from earwitness.speaker.diarisation import clustering, hmm
from earwitness.speaker.diarisation.division import Division
from earwitness.speaker.diarisation.turns import TurnModel
from earwitness.speaker.engines.compact import shipped_extractor
from earwitness.speaker.voiceprint import weakest


@given(st.integers(0, 1_000), st.integers(2, 3), st.integers(1, 6))
def test_posteriors_are_those_of_summing_over_every_path(seed, voices, count):
    logs = np.random.default_rng(seed).normal(0, 1, (voices, count))
    likelihoods, moves = np.exp(logs - logs.max(0)) + hmm.TINY, hmm.STAY * np.eye(voices) + (1 - hmm.STAY) / voices
    expected = np.zeros_like(logs)
    for path in product(range(voices), repeat=count):
        expected[path, range(count)] += likelihoods[path, range(count)].prod() * moves[path[:-1], path[1:]].prod()
    np.testing.assert_allclose(hmm.posteriors(logs), expected / expected.sum(0), rtol=1e-5)


@given(st.integers(0, 1_000), st.integers(1, 12))
def test_a_window_is_set_only_against_those_that_share_no_audio_with_it(seed, count):
    rng = np.random.default_rng(seed)
    vectors, weights = rng.normal(size=(count, 4)), rng.random((2, count))
    far = np.abs(np.subtract.outer(range(count), range(count))) > hmm.REACH
    np.testing.assert_allclose(
        hmm.Windows.of(vectors).products(weights), weights @ (vectors @ vectors.T * far), atol=1e-9
    )
    np.testing.assert_allclose(hmm.apart(weights), weights @ far, atol=1e-9)


@given(st.integers(0, 1_000))
def test_contributions_are_the_derivative_of_the_pooled_embedding(seed):
    rng, extractor = np.random.default_rng(seed), shipped_extractor()
    weights, values = rng.lognormal(size=(8, 10, 512)), rng.gamma(2, size=(8, 10, 512))
    cells, shares = np.stack([weights * values**order for order in range(3)], 2).sum(1), rng.dirichlet(np.ones(8))
    whole, nudged = extractor.embeddings(
        np.array([cells.mean(0), np.tensordot(1e-6 * shares + (1 - 1e-6) / 8, cells, 1)])
    )
    np.testing.assert_allclose(shares @ extractor.contributions(cells), whole + (nudged - whole) / 1e-6, atol=1e-3)


@pytest.mark.parametrize(("ratios", "expected"), [([2, 0.5, 1], 0.5), ([-2, -0.5], -0.5), ([2, -1], 0), ([1.5], 1.5)])
def test_the_weakest_ratio_is_nearest_to_1(ratios, expected):
    assert weakest(np.array(ratios)) == expected


def test_divisions_of_two_channels_keep_their_voices_and_doubts_apart():
    first = Division(np.array([0, 0, 1]), np.array([False, True, False]), wholes={1: [np.arange(3)]})
    second = replace(Division.whole(2), halves={0: [np.array([0]), np.array([1])]})
    joined = Division.joined([np.array([0, 2, 4]), np.array([1, 3])], [first, second])
    cells = {key: np.flatnonzero(mask).tolist() for key, mask in joined.readings(finest=False).items()}
    assert cells == {(0, 0): [0, 2], (1, 0): [4], (1, 1): [0, 2, 4], (2, 0): [1, 3], (2, 1): [1], (2, 2): [3]}
    assert joined.overlapped.tolist() == [False, False, True, False, False]
    assert sum(joined.readings(finest=True).values()).tolist() == [1] * 5


@pytest.fixture
def talk(speech):
    """Two people in turns of 4 s, the interview's speaker first."""
    one, other = (np.resize(speech[name], 16 * RATE) for name in ("call", "john2"))
    return np.where(np.arange(16 * RATE) // (4 * RATE) % 2, other / other.std(), one / one.std()) / 30, RATE


def judging(monkeypatch, probability):
    """Make the model only so sure of every cut that it would have made."""
    differ = TurnModel.differ
    monkeypatch.setattr(TurnModel, "differ", lambda *own: probability if differ(*own) > clustering.APART else 0.0)


@pytest.mark.parametrize("side", ["known", "questioned"])
def test_a_blend_in_doubt_supports_neither_of_its_people(monkeypatch, examples, talk, side):
    def compared(exhibit):
        return earwitness.compare(*[exhibit, examples / "interview.m4a"][:: 1 if side == "known" else -1])

    assert compared(Exhibit(talk, voices=1)).log10_lr > 0.3
    judging(monkeypatch, 0.5)
    (finding,) = compared(talk).findings
    assert finding.log10_lr == 0
    assert f"not certain how many people speak in the {side} recording" in " ".join(finding.notes)


def test_a_batch_and_a_population_are_as_cautious(monkeypatch, examples, talk, wav):
    judging(monkeypatch, 0.5)
    pair = examples / "interview.m4a", wav("talk.wav", talk[0])
    assert earwitness.score([pair], workers=1).trials[0].log10_lr == 0
    assert earwitness.compare(*pair, population=examples / "population").log10_lr <= 0.3


def test_a_doubtful_split_excludes_nobody_that_the_whole_would_not(monkeypatch, examples, talk):
    sure = earwitness.compare(examples / "interview.m4a", Exhibit(talk, voices=2)).findings
    judging(monkeypatch, 0.75)
    doubtful = earwitness.compare(examples / "interview.m4a", talk).findings
    assert [each.voice.doubtful for each in (*sure, *doubtful)] == [False, False, True, True]
    assert sure[1].log10_lr < 0 == doubtful[1].log10_lr
    assert 0 < doubtful[0].log10_lr <= sure[0].log10_lr


def test_search_finds_the_one_person_in_a_doubtful_blend(monkeypatch, examples, talk, wav, tmp_path):
    judging(monkeypatch, 0.5)
    wav("archive/talk.wav", talk[0])
    (hit,) = earwitness.search(examples / "interview.m4a", tmp_path / "archive", workers=1).hits
    times = np.arange(0, 16, 0.01)
    assert np.mean(times[within(hit.ranges, times)] // 4 % 2 == 0) > 0.9


def test_overlapped_speech_is_marked_and_left_out(examples, speech, talk):
    both = sum(each / each.std() / 40 for each in (np.resize(speech[n][RATE:], 6 * RATE) for n in ("call", "john2")))
    mixed = np.r_[talk[0], both], RATE
    voices, times = earwitness.inspect(mixed).voices, np.arange(0, 22, 0.01)
    marked = times[np.any([within(voice.overlapped, times) for voice in voices if voice.overlapped], 0)]
    assert len(voices) == 2
    assert np.sum(marked > 16) > 200 > np.sum(marked < 16)
    assert sum(voice.conditions.net_speech_s for voice in voices) < earwitness.inspect(mixed).net_speech_s - 2
    notes = [note for each in earwitness.compare(examples / "interview.m4a", mixed).findings for note in each.notes]
    assert any("someone else speaks at the same time" in note for note in notes)


def test_short_turns_of_one_sex_are_told_apart_and_one_reader_is_left_whole(kit):
    folder = kit / "speech/reference"
    women = [line.split(",")[0] for line in (folder / "speakers.csv").read_text().split() if line.endswith(",f")]
    read = [(x := soundfile.read(min((folder / name).iterdir()), 24 * RATE)[0]) / x.std() / 30 for name in women[:16]]
    turns = np.arange(24 * RATE) // (3 * RATE) % 2
    talks = [np.where(turns, one, other) for one, other in zip(read[::2], read[1::2], strict=True)]
    assert sum(len(earwitness.inspect((x, RATE)).voices) == 2 for x in talks) >= 7
    assert [len(earwitness.inspect((x, RATE)).voices) for x in read[:8]] == [1] * 8
