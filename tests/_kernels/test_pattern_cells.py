import logging

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindens._kernels.pattern_cells import by_pattern
from blindens._kernels.split import split
from blindens.core import TreeParams, tree_em_step
from blindens.methods import Problem
from blindens.stats import tree_em
from tests import panels

ITEMS, ANNOTATORS, K = 4000, 6, 3


def drawn(seed, missing):
    rng = np.random.default_rng(seed)
    truth = rng.integers(K, size=(ITEMS, 1))
    votes = np.where(rng.random((ITEMS, ANNOTATORS)) < 0.6, truth, rng.integers(K, size=(ITEMS, 6)))
    return np.where(rng.random(votes.shape) < missing, -1, votes), truth[:, 0], rng


@settings(max_examples=8)
@given(st.lists(st.integers(0, 4), min_size=6, max_size=6), st.sampled_from([0, 0.4]))
def test_a_step_on_patterns_equals_one_on_every_item(numbers, missing):
    group, (votes, truth, rng) = np.unique(numbers, return_inverse=True)[1], drawn(0, missing)
    panel, count = panels.dense(votes, K), group.max() + 1
    gold, prior = np.where(np.arange(ITEMS) < 50, truth, -1), jnp.ones(K) / K
    if (patterns := by_pattern(panel, group, gold)) is None:
        assert sum(len(np.unique(votes[:, group == g], axis=0)) for g in range(count)) > 900
        return
    gamma, phi = rng.dirichlet(np.ones(K), (2, ANNOTATORS, K)).swapaxes(2, 3)
    cells, item, example = patterns
    assert cells.real.sum() == ITEMS and (missing or cells.items < ITEMS / 3)
    found = tree_em_step(cells, TreeParams(gamma, phi, prior), gold=gold[example])
    expected = tree_em_step(split(panel, group), TreeParams(gamma, phi[:count], prior), gold=gold)
    np.testing.assert_allclose(found.posterior[item], expected.posterior, atol=1e-5)
    np.testing.assert_allclose(found.counts.votes, expected.counts.votes, rtol=1e-3)
    np.testing.assert_allclose(found.counts.hidden[:count], expected.counts.hidden, rtol=1e-3)
    assert not found.counts.hidden[count:].any()
    assert float(found.log_likelihood) == pytest.approx(float(expected.log_likelihood), rel=1e-5)


def test_a_group_with_a_pattern_for_most_items_is_refused():
    votes = np.random.default_rng(0).integers(K, size=(ITEMS, 12))
    assert by_pattern(panels.dense(votes, K), np.zeros(12, int), np.full(ITEMS, -1)) is None


def test_groupings_share_a_program_and_fit_as_the_items_do(monkeypatch, caplog):
    votes = np.tile(drawn(1, 0.1)[0], (4, 1))  # too many to be padded
    problem = Problem(
        panel=panels.dense(votes, K), gold=np.where(votes[:, 0] == 2, votes[:, 1], -1)
    )
    start = np.random.default_rng(0).dirichlet(np.ones(K), len(votes)) + np.eye(K)[votes[:, 2]]

    def fit(groups):
        return tree_em.TreeEM(max_iter=3).fit_near(problem, groups, start / start.sum(1)[:, None])

    fit((0, 0, 1, 1, 2, 3))
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        found = fit(groups := (0, 1, 0, 0, 2, 1))
    assert "Compiling" not in caplog.text
    monkeypatch.setattr(tree_em, "by_pattern", lambda *_: None)
    expected = fit(groups)
    np.testing.assert_allclose(found.probabilities, expected.probabilities, atol=1e-3)
    for name in "confusion", "group_confusion", "prior":
        np.testing.assert_allclose(found.params[name], expected.params[name], atol=1e-3)
