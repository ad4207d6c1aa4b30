import numpy as np
import pytest

from earwitness.evidence.bounds import elub
from earwitness.evidence.logistic import Trials
from earwitness.evidence.measured import highest_cllr, measured_validation
from earwitness.evidence.metrics import cllr


def simulated(rng, speakers, distance, excerpts=2):
    """Score two sessions of each speaker across sessions. A pair of sessions scores alike in all its trials."""
    one, other = np.repeat(np.nonzero(~np.eye(2 * speakers, dtype=bool)), excerpts, axis=1)
    pairs = np.minimum(one, other) * 2 * speakers + np.maximum(one, other)
    scores = 0.9 * rng.normal(size=4 * speakers**2)[pairs] + 0.44 * rng.normal(size=len(pairs))
    return Trials(scores + distance * (one // 2 == other // 2), one // 2, other // 2, rising=True), pairs


def validated(trials, pairs):
    return measured_validation(trials, system="", population="", speakers=trials.speakers, steps=[], pairs=pairs)


def test_a_useless_system_rarely_passes_and_a_good_one_does(rng):
    useless = [validated(*simulated(rng, 10, 0)) for _ in range(40)]
    assert sum(each.informative for each in useless) <= 2
    assert all(validated(*simulated(rng, 10, 3.5)).informative for _ in range(5))


def test_a_pairs_bounds_are_those_of_a_validation_without_its_speakers(rng):
    trials, pairs = simulated(rng, 10, 2.5)
    held = np.isin(trials.first, (2, 7)) & (trials.first + trials.second == 9)
    seen = ~np.isin(trials.first, (2, 7)) & ~np.isin(trials.second, (2, 7))
    rest = Trials(trials.scores[seen], trials.first[seen], trials.second[seen], rising=True)
    bounds = trials.cross_validated_bounds(pairs)[:, held]
    np.testing.assert_allclose(bounds.T, [validated(rest, pairs[seen]).bounds] * held.sum(), atol=0.05)
    spoilt = Trials(np.where(held, 9, trials.scores), trials.first, trials.second, rising=True)
    np.testing.assert_allclose(spoilt.cross_validated_bounds(pairs)[:, held], bounds, atol=0.05)
    assert validated(spoilt, pairs).bounds[1] < bounds[1, 0] - 0.1


def test_counted_ratios_give_the_bounds_of_repeated_ones(rng):
    same, counts = np.arange(200) < 50, rng.integers(1, 5, 200)
    log10_lr = rng.normal(np.where(same, 1, -1))
    assert elub(log10_lr, same, counts=counts) == elub(log10_lr.repeat(counts), same.repeat(counts))


def test_the_limit_of_cllr_is_the_jackknifes(rng):
    trials, _ = simulated(rng, 10, 2)
    log10_lr, same = trials.scores - 1, trials.same
    rests = [(trials.first != speaker) & (trials.second != speaker) for speaker in range(10)]
    error = 3 * np.std([cllr(log10_lr[rest], same[rest]) for rest in rests])
    assert highest_cllr(log10_lr, trials) == pytest.approx(cllr(log10_lr, same) + 1.833 * error, abs=1e-3)
