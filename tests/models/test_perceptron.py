import numpy as np
from sklearn.neural_network import MLPClassifier

from earwitness.models.perceptron import Perceptron, fit_perceptron


def test_a_stored_perceptron_answers_as_scikit_learn_does(rng):
    inputs = rng.normal(5, 3, (200, 4))
    labels, standard = inputs[:, 0] + inputs[:, 1] > 10, (inputs - inputs.mean(0)) / inputs.std(0)
    options = {"learning_rate_init": 0.02, "tol": 0.01}
    expected = MLPClassifier((6,), batch_size=200, random_state=0, **options).fit(standard, labels)
    found = Perceptron.read(fit_perceptron(inputs, labels, (6,), **options))(inputs)[:, 0]
    np.testing.assert_allclose(found, expected.predict_proba(standard)[:, 1], atol=0.01)
    assert np.mean((found > 0.5) == labels) > 0.9
