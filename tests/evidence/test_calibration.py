import numpy as np
import pytest
from scipy.optimize import approx_fprime

from earwitness.evidence import mapping
from earwitness.evidence.calibration import CalibrationTrials, fit_calibration
from earwitness.evidence.metrics import cllr


def trials_of(scores, measures, speakers, kinds=-1):
    count = len(scores)
    kinds = np.broadcast_to(kinds, (2, count)).T
    return CalibrationTrials(scores, measures, speakers, kinds, np.arange(count), np.ones(count), np.ones(count, bool))


def speaker_pairs(rng, speakers, count):
    first = rng.integers(speakers, size=count)
    second = np.where(rng.random(count) < 0.3, first, rng.integers(speakers, size=count))
    return np.c_[first, second], first == second


def test_the_gradients_agree_with_finite_differences(rng):
    scores, inputs, truth = rng.normal(size=50), rng.normal(size=(50, 4)), rng.random(50)
    hidden, outputs = rng.normal(size=(4, mapping.HIDDEN)), rng.normal(0, 0.2, (mapping.HIDDEN + 4, 3))

    def cost(flat):
        one, other = np.split(flat, [hidden.size])
        log_lr = mapping._forward(one.reshape(hidden.shape), other.reshape(outputs.shape), scores, inputs)[0]
        return np.mean(np.logaddexp(0, log_lr) - truth * log_lr)

    ours = np.concatenate([each.ravel() for each in mapping._gradients(hidden, outputs, scores, inputs, truth)])
    np.testing.assert_allclose(ours, approx_fprime(np.r_[hidden.ravel(), outputs.ravel()], cost), atol=1e-5)


def test_calibration_recovers_true_ratios_in_each_condition(rng):
    (speakers, same), poorness = speaker_pairs(rng, 40, 30_000), rng.random(30_000)
    distance = 4 * np.exp(-2 * poorness)
    scores = rng.normal(distance * same)
    fitted, grades = fit_calibration(trials_of(scores, poorness[:, None], speakers), 1)
    ours, true = fitted.log10_lr(scores, poorness[:, None]), distance * (scores - distance / 2) / np.log(10)
    for part in (poorness < 0.2, poorness > 0.8):
        assert cllr(ours[part], same[part]) == pytest.approx(cllr(true[part], same[part]), abs=0.03)
    assert np.abs(ours[poorness > 0.9]).max() < np.abs(ours[poorness < 0.1]).max() / 2
    assert (np.diff(grades.bounds[:, 1]) >= 0).all()
    assert (np.diff(fitted.log10_lr(np.linspace(-9, 9, 200), np.full((200, 1), 0.4))) >= 0).all()


def test_an_engine_that_never_errs_on_few_speakers_gets_modest_ratios(rng):
    (speakers, same), measures = speaker_pairs(rng, 12, 4_000), rng.random((4_000, 1))
    scores = rng.normal(14.0 * same)
    assert np.abs(fit_calibration(trials_of(scores, measures, speakers), 1)[0].log10_lr(scores, measures)).max() < 6


def test_the_validation_gains_nothing_from_what_it_could_learn_of_a_kind(rng):
    """Each kind moves the scores by its own amount, and has a measure of its own that gives it away."""
    (speakers, same), kinds = speaker_pairs(rng, 40, 30_000), rng.integers(8, size=30_000)
    scores, measures = rng.normal(3.0 * same + 5 * (kinds % 4)), np.c_[rng.random(30_000), np.eye(8)[kinds]]
    fitted, grades = fit_calibration(trials_of(scores, measures, speakers, kinds), 1)
    assert cllr(fitted.log10_lr(scores, measures), same) < 0.5
    assert min(grades.performance(grade).cllr for grade in range(8)) > 0.8
