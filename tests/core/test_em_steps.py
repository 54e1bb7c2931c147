"""The EM steps against brute force, and soft votes against hard ones."""

from itertools import product

import jax
import numpy as np
import pytest

from blindens import InputError, core
from blindens.methods import DawidSkene, Dependent, Problem, Tree
from tests import panels
from tests.core.formulas import GROUPS, K, literal, objective_by, one_hot, some_votes

RNG, VOTES = np.random.default_rng(0), some_votes(0.2)
GAMMA = np.stack([np.eye(K) if group == 2 else panels.skewed(RNG, K) for group in GROUPS])
PHI, PRIOR = np.stack([panels.skewed(RNG, K) for _ in range(3)]), np.array([0.5, 0.3, 0.2])
STORES = [panels.dense, panels.sparse, lambda votes, _: core.SoftPanel(one_hot(votes))]


def heard(confusion):
    """P(vote | class) for each item and annotator, and 1 for no vote."""
    return np.where(VOTES[..., None] < 0, 1, confusion[np.arange(len(GROUPS)), VOTES])


def columns(counts):
    return counts / counts.sum(-2, keepdims=True)


@pytest.mark.parametrize("store", STORES)
def test_an_em_step_is_the_textbooks(store):
    joint = PRIOR * heard(GAMMA).prod(1)
    posterior = joint / joint.sum(1, keepdims=True)
    step = core.em_step(store(VOTES, K), GAMMA, PRIOR, smoothing=2.0)
    assert step.log_likelihood == pytest.approx(np.log(joint.sum(1)).sum(), rel=1e-5)
    np.testing.assert_allclose(step.posterior, posterior, atol=1e-5)
    counts = np.einsum("nmv,nk->mvk", one_hot(VOTES), posterior)
    np.testing.assert_allclose(step.confusion, columns(counts + 2), atol=1e-5)
    np.testing.assert_allclose(step.prior, (posterior.sum(0) + 2) / (len(VOTES) + 6), atol=1e-5)


@pytest.mark.parametrize("store", STORES)
def test_a_two_level_step_sums_over_every_hidden_label(store):
    hidden = np.array(list(product(range(K), repeat=3)))
    votes = heard(GAMMA)[:, np.arange(len(GROUPS)), hidden[:, GROUPS]].prod(2)
    joint = votes[:, :, None] * PHI[np.arange(3), hidden].prod(1) * PRIOR  # item, labels, class
    posterior, labels = joint / joint.sum((1, 2), keepdims=True), np.eye(K)[hidden]
    step = core.tree_em_step(
        core.split(store(VOTES, K), GROUPS), core.TreeParams(GAMMA, PHI, PRIOR)
    )
    assert step.log_likelihood == pytest.approx(np.log(joint.sum((1, 2))).sum(), rel=1e-5)
    counts = np.einsum("nmv,nsy,smh->mvh", one_hot(VOTES), posterior, labels[:, GROUPS])
    np.testing.assert_allclose(step.params.confusion, columns(counts), atol=1e-5)
    # A sparse panel leaves out a group with no vote, which changes the step but not its limit.
    voted = np.eye(3)[list(GROUPS)].T @ (VOTES.T >= 0) > 0
    counted = voted | (store is not panels.sparse)
    counts = np.einsum("ln,nsy,slh->lhy", counted, posterior, labels)
    np.testing.assert_allclose(step.params.group_confusion, columns(counts), atol=1e-5)
    np.testing.assert_allclose(step.params.prior, posterior.sum(1).mean(0), atol=1e-5)


def test_two_level_em_repeats_its_step_and_never_falls():
    cells, params = core.split(panels.dense(VOTES, K), GROUPS), core.TreeParams(GAMMA, PHI, PRIOR)
    fit, likelihoods = core.tree_em(cells, params, max_iter=10, tol=0), []
    for _ in range(10):
        params, _, _, likelihood = core.tree_em_step(cells, params)
        likelihoods.append(float(likelihood))
    assert (np.diff(likelihoods) > 0).all() and fit.iterations == 10 and not fit.converged
    assert fit.log_likelihood == pytest.approx(likelihoods[-1], rel=1e-5)


@pytest.mark.parametrize("route", ["stored", "matrix_free"])
def test_soft_votes_stand_in_for_the_one_hot_vectors(route):
    soft = RNG.dirichlet(np.ones(K), VOTES.shape) * (VOTES >= 0)[..., None]
    g, prior = objective_by(route, core.SoftPanel(soft), GROUPS), np.tile(PRIOR, (3, 1))
    expected = literal(soft, GAMMA, prior) - literal(soft, 0 * GAMMA, prior)
    np.testing.assert_allclose(
        g.value(GAMMA, prior) - g.value(0 * GAMMA, prior), expected, atol=2e-5
    )


@pytest.mark.parametrize("method", [DawidSkene(), Dependent(), Tree()], ids=type)
def test_a_method_takes_one_hot_votes_as_it_takes_hard_ones(method):
    votes, groups = some_votes(0.1, items=600), np.array([0, 0, 0, 1, 2, 3, 4])
    hard, soft = (
        method.fit(Problem(panel=panel, groups=groups), jax.random.key(0)).probabilities
        for panel in (panels.dense(votes, K), core.SoftPanel(one_hot(votes)))
    )
    np.testing.assert_allclose(soft, hard, atol=0.01)


def test_groups_are_not_sought_among_soft_votes():
    with pytest.raises(InputError, match="Give the groups"):
        Dependent().fit(Problem(panel=core.SoftPanel(one_hot(VOTES))), jax.random.key(0))
