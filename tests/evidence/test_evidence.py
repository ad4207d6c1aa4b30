import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lir.algorithms import bayeserror
from lir.data.models import LLRData
from llreval.quick_eval import scoreslabels_2_eer_cllr_mincllr
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from earwitness.evidence.bounds import elub
from earwitness.evidence.logistic import FLOOR_PULL, Trials, apply_logistic, fit_logistic
from earwitness.evidence.metrics import cllr, performance
from earwitness.evidence.verbal import ratio_text, times, verbal

seeds = st.integers(0, 1_000)


def ratios(seed, count=3_000):
    rng = np.random.default_rng(seed)
    same = np.arange(count) % 5 == 0
    return rng.normal(np.where(same, 1, -1) * rng.uniform(0.5, 2) + rng.normal(0, 0.3), 1), same


def speaker_trials(rng, speakers=12, repeats=4):
    first, second = np.repeat(np.indices((speakers, speakers)).reshape(2, -1), repeats, axis=1)
    return Trials(rng.normal(3.0 * (first == second)), first, second)


@given(seeds)
def test_cllr_cllr_min_and_eer_agree_with_llreval(seed):
    log10_lr, same = ratios(seed)
    eer, cost, least = scoreslabels_2_eer_cllr_mincllr(log10_lr * np.log(10), same.astype(int))
    ours = performance(log10_lr, same)
    assert (ours.cllr, ours.cllr_min) == pytest.approx((cost, least), abs=6e-4)
    assert ours.eer_percent == pytest.approx(100 * eer, abs=1)  # llreval takes the curve's convex hull


@given(seeds)
def test_bounds_agree_with_lir(seed):
    log10_lr, same = ratios(seed)
    if "llrdata" in inspect.signature(bayeserror.elub).parameters:  # Python 3.11 gets only an older lir
        theirs = bayeserror.elub(LLRData(features=log10_lr.copy(), hypothesis=same.astype(int)))
    else:
        theirs = bayeserror.elub(log10_lr.copy(), same.astype(int))
    assert elub(log10_lr, same) == pytest.approx(theirs, abs=0.011)


def test_repeating_the_same_pairs_does_not_widen_the_bounds():
    log10_lr, same = ratios(0, 200)
    assert elub(np.tile(log10_lr, 50), np.tile(same, 50), distinct=(40, 160)) == elub(log10_lr, same)


def test_saying_nothing_costs_one_bit():
    done = performance(np.zeros(10), np.arange(10) < 3)
    assert (done.cllr, done.cllr_min, done.eer_percent) == (1, 1, 50)


@given(seeds)
def test_logistic_regression_agrees_with_scikit_learn_where_no_pair_strays(seed):
    scores, same = ratios(seed, 5_000)
    theirs = LogisticRegression(C=1e12, class_weight="balanced", tol=1e-10).fit(scores[:, None], same)
    ours = apply_logistic(fit_logistic(scores, np.array([[~same, same]]), 0, np.array([0, 0, -5]))[0], scores)
    assert cllr(ours, same) == pytest.approx(
        cllr(theirs.decision_function(scores[:, None]) / np.log(10), same), abs=6e-3
    )


@given(seeds)
def test_the_fit_is_the_minimum_that_scipy_finds(seed):
    scores, same = ratios(seed, 1_000)
    scores[np.flatnonzero(same)[:20]] = scores[~same][:20]

    def cost(coefficients):
        return (
            2 * np.log(2) * cllr(apply_logistic(coefficients, scores), same)
            + FLOOR_PULL / 2 * (coefficients[2] + 5) ** 2
        )

    ours = fit_logistic(scores, np.array([[~same, same]]), 0, np.array([0, 0, -5]))[0]
    assert cost(ours) < minimize(cost, [2, 0, -2]).fun + 1e-5


def test_a_few_changed_voices_set_the_floor_and_leave_the_slope(rng):
    first, second = np.repeat(np.indices((40, 40)).reshape(2, -1), 30, axis=1)
    trials = Trials(rng.normal(3.0 * ((first == second) & (first >= 4))), first, second)
    slope, _, floor = trials.coefficients
    assert (slope, np.exp(floor)) == pytest.approx((3, 0.1), rel=0.2)


def test_perfect_separation_gives_modest_ratios(rng):
    trials = speaker_trials(rng)
    apart = Trials(trials.scores / 100 + trials.same, trials.first, trials.second)
    assert 1 < np.abs(apart.cross_validated()).max() < 3


def test_each_pair_is_judged_by_a_fit_without_its_speakers(rng):
    trials = speaker_trials(rng)
    held = np.isin(trials.first, (2, 7)) & (trials.first + trials.second == 9)
    seen = ~np.isin(trials.first, (2, 7)) & ~np.isin(trials.second, (2, 7))
    expected = apply_logistic(
        Trials(trials.scores[seen], trials.first[seen], trials.second[seen]).coefficients, trials.scores[held]
    )
    np.testing.assert_allclose(trials.cross_validated()[held], expected, atol=0.03)
    assert np.abs(apply_logistic(trials.coefficients, trials.scores[held]) - expected).max() > 0.06


def test_the_interval_holds_the_ratio_and_narrows_with_more_speakers(rng):
    widths = []
    for trials in (speaker_trials(rng, 10), speaker_trials(rng, 50, 2)):
        low, high = trials.interval(3.0)
        assert low < apply_logistic(trials.coefficients, 3.0) < high
        widths.append(high - low)
    assert widths[1] < widths[0]


def test_the_bounds_stay_modest_for_a_system_that_never_errs(rng):
    trials = speaker_trials(rng, repeats=30)
    assert elub(1e9 * (trials.scores + 12 * trials.same - 8), trials.same)[1] < 4


@given(st.floats(-7, 7))
def test_the_printed_ratio_never_overstates(log10_lr):
    assert 10 ** abs(log10_lr) / 2 <= times(log10_lr) <= 10 ** abs(log10_lr) + 1e-6


def test_the_verbal_scale():
    assert [ratio_text(value) for value in (0.2, 2.55, -1.7, 3)] == ["1", "300", "1/50", "1,000"]
    assert verbal(0.2) == "no support for either proposition"
    assert verbal(-1.7) == "moderate support for the different-speaker proposition"
    assert verbal(3) == "strong support for the same-speaker proposition"
