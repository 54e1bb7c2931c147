import numpy as np

from blindens.core import hidden_labels, split
from tests import panels


def test_equation_10_weighs_a_groups_votes_and_its_prior():
    rng, groups = np.random.default_rng(0), (0, 0, 0, 1, 1, 1)
    gamma = np.stack([panels.skewed(rng, 3, 0.4) for _ in groups])
    prior = np.array([[0.8, 0.15, 0.05], [0.1, 0.2, 0.7]])
    votes = rng.integers(3, size=(200, 6))
    likelihood = gamma[np.arange(6), votes].reshape(200, 2, 3, 3).prod(2)
    expected = (prior * likelihood).argmax(2)
    assert (expected != likelihood.argmax(2)).any()
    cells, joint = split(panels.dense(votes, 3), groups), prior * likelihood
    np.testing.assert_array_equal(hidden_labels(cells, gamma, prior).votes, expected)
    soft = hidden_labels(cells, gamma, prior, soft=True).probabilities
    np.testing.assert_allclose(soft, joint / joint.sum(2, keepdims=True), atol=1e-5)
