"""Differences between annotators are believed as far as they are real."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindens.data.panels import on_host
from blindens.stats.credibility import credibility
from blindens.stats.standing import INFORMATIVE, _Others, standing
from tests import panels


@pytest.mark.parametrize("spread", [0, 0.5])
def test_credibility_recovers_both_variances_and_the_posterior_means(spread):
    rng = np.random.default_rng(0)
    by = np.repeat(np.arange(2000), rng.integers(1, 20, 2000))
    scores = rng.normal(0, spread, 2000)[by] + rng.normal(0, 2, len(by))
    found = credibility(by, scores, 2000)
    assert found.within == pytest.approx(4, rel=0.03)
    assert found.between == pytest.approx(spread**2, abs=0.04)
    exact = np.bincount(by, scores) * spread**2 / (np.bincount(by) * spread**2 + 4)
    assert abs(found.departure[:, 0] - exact).mean() < 0.04


@given(st.integers(0, 100), st.integers(2, 4))
def test_the_sums_over_the_other_votes_are_those_of_a_loop(seed, classes):
    rng = np.random.default_rng(seed)
    cells = rng.integers(classes, size=(12, 5))
    cells[:, 2:][rng.random((12, 3)) < 0.4] = -1
    item, by = np.nonzero(cells >= 0)
    votes, shape = on_host(panels.dense(cells, classes))
    assert (votes.item == item).all() and (votes.annotator == by).all()
    one_hot, expected = np.eye(classes)[votes.label], rng.dirichlet(np.ones(classes), 5)
    wanted = []
    for own, i, m in zip(one_hot, item, by, strict=True):
        others = one_hot[(item == i) & (by != m)].mean(0)
        habit = (one_hot[by == m].sum(0) + one_hot.mean(0)) / ((by == m).sum() + 1)
        wanted.append((own - habit) @ (others - expected[m]))
    np.testing.assert_allclose(_Others(votes, shape).covariance(expected), wanted, atol=1e-5)


def standing_of(accuracies, items=3000, missing=0.5):
    confusions = [panels.one_coin(a, 3) for a in accuracies]
    votes = panels.independent(confusions, items, missing=missing)[0]
    return standing(*on_host(panels.dense(votes, 3)))


def test_equal_annotators_get_equal_weights_and_their_true_skill():
    found = standing_of([0.6] * 60, 600, 0.92)
    assert np.ptp(found.weights) < 0.35 and found.presence_effect < INFORMATIVE
    assert found.skill == pytest.approx(0.4, abs=0.04)


def test_weights_follow_the_accuracy_beyond_chance():
    accuracies = np.tile([1 / 3, 0.6, 0.9], 6)
    beyond = accuracies - 1 / 3
    np.testing.assert_allclose(standing_of(accuracies).weights, beyond / beyond.mean(), atol=0.2)
