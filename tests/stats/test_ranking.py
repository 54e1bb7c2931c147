"""Ranks and intervals from scores, and what checks show of systems."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import multivariate_t, ttest_rel

from blindens.stats import pooling, ranking
from blindens.stats.ranking import Contests, Scores


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), min_size=1, max_size=14))
@settings(deadline=None)
def test_components_are_scipys(edges):
    left, right = np.transpose(edges)
    found = Contests(left, right, np.ones(len(left)), 12).components()
    true = connected_components(coo_array((np.ones(len(left)), (left, right)), (12, 12)))[1]
    assert ((found[:, None] == found) == (true[:, None] == true)).all()
    assert (np.diff(np.bincount(found)) <= 0).all()


@given(st.lists(st.tuples(st.integers(-4, 4), st.booleans()), min_size=1, max_size=9))
@settings(deadline=None)
def test_ranks_count_the_clearly_better_in_each_component(systems):
    value, part = np.array(systems, float).T
    part = np.unique(part, return_inverse=True)[1]
    gap, near = value[:, None] - value, part[:, None] == part
    for covariance in np.eye(len(value)) / 3, np.full(len(value), 1 / 3):
        found = Scores(value, covariance, part).columns(0.95)
        assert (found["rank"] == 1 + (near & (gap > 0)).sum(0)).all()
        assert (found["rank_low"] == 1 + (near & (gap > 1.6)).sum(0)).all()
        assert (found["rank_high"] == (near & (gap < 1.6)).sum(1)).all()


def test_a_difference_of_means_is_the_paired_t_tests():
    rng = np.random.default_rng(0)
    values = rng.random((2000, 1)) / 2 + rng.random((2000, 2)) / 2
    prompt, system = np.indices(values.shape).reshape(2, -1)
    found = ranking.means(system, prompt, values.ravel(), (0, 1)).difference(0, 1, 0.9)
    np.testing.assert_allclose(found[1:], ttest_rel(*values.T).confidence_interval(0.9), atol=3e-4)
    known = pooling.Outcomes(prompt, 0 * system, values.ravel(), system >= 0, (0, 1))
    np.testing.assert_allclose(pooling.means(system, known).difference(0, 1, 0.9), found)


def test_each_exception_is_a_regression_of_its_own():
    rng = np.random.default_rng(0)
    terms, misses = np.c_[np.ones(12), rng.random(12), np.eye(3)[np.arange(12) % 3]], rng.random(12)
    fit = pooling._fit(terms.T @ terms, terms.T @ misses, misses @ misses + 1, 12, 0.2)
    evidence = []
    for exception in range(4):
        prior = np.r_[
            [pooling.COMMON**2] * 2, 0.04 + pooling.EXCEPTION**2 * (np.arange(3) == exception)
        ]
        shape = terms * prior @ terms.T + np.eye(12)
        np.testing.assert_allclose(
            fit.weights[:, exception], prior * (np.linalg.solve(shape, misses) @ terms)
        )
        evidence.append(
            multivariate_t(shape=shape, df=1).logpdf(misses) - np.log(3) * (exception < 3)
        )
    np.testing.assert_allclose(np.diff(fit.log_evidence), np.diff(evidence), atol=1e-8)


@pytest.mark.parametrize(
    ("rates", "checks", "answers", "flattery"),
    [
        ((0.6, 0.5), 50, 1, 0),
        ((0.99, 0.95), 10, 1, 0),
        ((0.6, 0.5), 150, 4, 0),
        ((0.6, 0.5), 50, 2, 0.3),
    ],
)
def test_a_measured_difference_is_covered(rates, checks, answers, flattery):
    rng, held = np.random.default_rng(0), []
    system, prompt = np.indices((2, 100 * answers)).reshape(2, -1) // [[1], [answers]]
    for _ in range(300):
        true = 1.0 * (rng.random(100)[prompt] < np.array(rates)[system])
        judged = abs(true - (rng.random(len(true)) < 0.05))
        judged[rng.random(len(true)) < flattery * system] = 1
        drawn = np.concatenate([rng.permutation(100 * answers) < checks for _ in rates])
        items = pooling.Outcomes(prompt, judged, np.where(drawn, true, np.nan), drawn, (0, 1))
        _, low, high = pooling.means(system, items).difference(0, 1, 0.95)
        held.append(low <= rates[0] - rates[1] <= high)
    assert np.mean(held) > 0.91
