from itertools import product

import jax
import numpy as np
import pytest

from blindens._kernels.split import split
from blindens.core import tree_posterior
from blindens.core.tree import TreeParams, tree_em_step
from tests import panels

K, GROUPS = 3, np.array([0, 1, 0, 2, 0, 1])


@pytest.mark.parametrize("store", [panels.dense, panels.sparse])
def test_inference_equals_enumerating_every_hidden_label(store):
    rng = np.random.default_rng(0)
    gamma, phi = (np.stack([panels.skewed(rng, K, 0.3) for _ in range(n)]) for n in (6, 3))
    prior = rng.dirichlet(np.ones(K))
    votes, _ = panels.grouped(phi, gamma, GROUPS, 30, missing=0.4)
    gold = np.where(np.arange(30) < 4, 1, -1)

    posterior, free = np.zeros((30, K)), np.zeros((30, K))
    vote_counts, hidden_counts, likelihood = np.zeros((6, K, K)), np.zeros((3, K, K)), 0
    for n, row in enumerate(votes):
        cast, joint = np.flatnonzero(row >= 0), {}
        for y, *h in product(range(K), repeat=4):
            below = gamma[cast, row[cast], np.array(h)[GROUPS[cast]]].prod()
            weight = prior[y] * phi[range(3), h, y].prod() * below
            free[n, y] += weight
            joint[y, *h] = weight * (gold[n] in (-1, y))
        total = sum(joint.values())
        likelihood += np.log(total)
        groups = np.arange(3) if store is panels.dense else np.unique(GROUPS[cast])
        for (y, *h), weight in joint.items():
            posterior[n, y] += weight / total
            vote_counts[cast, row[cast], np.array(h)[GROUPS[cast]]] += weight / total
            hidden_counts[groups, np.array(h)[groups], y] += weight / total

    panel = store(votes, K)
    step = jax.jit(tree_em_step)(split(panel, GROUPS), TreeParams(gamma, phi, prior), gold=gold)
    found, counts = step.posterior, step.counts
    np.testing.assert_allclose(found, posterior, atol=1e-5)
    np.testing.assert_allclose(counts.votes, vote_counts, atol=1e-4)
    np.testing.assert_allclose(counts.hidden, hidden_counts, atol=1e-4)
    assert step.log_likelihood == pytest.approx(likelihood, rel=1e-5)
    expected = free / free.sum(1, keepdims=True)
    np.testing.assert_allclose(
        tree_posterior(panel, GROUPS, gamma, phi, prior), expected, atol=1e-5
    )
