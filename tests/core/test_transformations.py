"""The core's functions under JAX's transformations, and the checks at its edge."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from blindens import InputError, core
from tests import panels

GOOD, GROUPS = panels.one_coin(0.85, 2), (0, 0, 0, 1, 1, 1, 2, 2, 2)
VOTES, TRUTH = panels.grouped([GOOD] * 3, [GOOD] * 9, GROUPS, 400)
GAMMA, PHI, PRIOR = jnp.array([GOOD] * 9), jnp.array([GOOD] * 3), jnp.array([0.4, 0.6])


def panel():
    return panels.dense(VOTES, 2)


FUNCTIONS = {
    "log_joint": lambda gamma: core.log_joint(panel(), gamma, PRIOR).mean(),
    "tree": lambda gamma: core.tree_posterior(panel(), GROUPS, gamma, PHI, PRIOR)[:, 0].var(),
    "objective": lambda gamma: core.matrix_free_objective(panel()).value(gamma, PRIOR[None])[0],
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_gradients_under_jit_and_vmap_match_finite_differences(name):
    direction = np.random.default_rng(0).uniform(0, 1, GAMMA.shape) * 2e-3
    both = jax.jit(jax.vmap(jax.value_and_grad(FUNCTIONS[name])))
    values, slopes = both(jnp.stack([GAMMA - direction, GAMMA, GAMMA + direction]))
    assert float((slopes[1] * direction).sum()) == pytest.approx(
        float(values[2] - values[0]) / 2, rel=0.02
    )


def test_algorithm_1_recovers_the_model_under_one_jit():
    solution = jax.jit(core.algorithm_1, static_argnums=1)(panel(), GROUPS, jax.random.key(0))
    np.testing.assert_allclose(solution.members.confusion.mean(0), GOOD, atol=0.04)
    assert (solution.posterior.argmax(1) == TRUTH).mean() > 0.85


@pytest.mark.parametrize(("vote", "complete"), [(2, False), (-2, False), (-1, True)])
def test_a_vote_out_of_range_is_refused(vote, complete):
    with pytest.raises(InputError, match="must lie between"):
        core.DensePanel(jnp.array([[0, 1, vote]]), 2, complete=complete)
    with pytest.raises(InputError, match="must lie between 0 and 1"):
        core.SparsePanel.from_triples(np.arange(2), np.arange(2), np.array([0, vote]), (2, 2, 2))


def stored(groups=None, **options):
    return core.stored_objective(core.sample_moments(panel(), GROUPS), groups, **options)


def solved(**options):
    return core.solve(stored(GROUPS), jax.random.key(0), **options)


MISTAKES = {
    "use SoftPanel": lambda: core.DensePanel(jax.nn.one_hot(VOTES, 2), 2),
    "one-hot votes": lambda: jax.jit(lambda x: core.DensePanel(x, 2))(np.eye(2, dtype=int)[VOTES]),
    "fractions or NaN": lambda: core.DensePanel(np.array([[0.5, 1, np.nan]]), 2),
    "use DensePanel": lambda: core.SoftPanel(VOTES),
    "Apply a softmax": lambda: core.SoftPanel(np.full((1, 3, 2), 0.9)),
    "must be finite": lambda: core.SoftPanel(np.full((1, 3, 2), np.nan)),
    "2 or 3, not 4": lambda: core.sample_moments(panel(), order=4),
    "2 or 3, not 1": lambda: core.matrix_free_objective(panel(), order=1),
    "2 or 3, not 5": lambda: core.Accumulator(order=5).update(panel()),
    "hold 9 numbers": lambda: core.sample_moments(panel(), GROUPS[:-1]),
    "with no gaps": lambda: core.matrix_free_objective(panel(), [1] * 9),
    "static tuple": lambda: jax.jit(core.split)(panel(), np.array(GROUPS)),
    "Close over it": lambda: jax.jit(core.split)(panels.sparse(VOTES, 2)),
    "hold 400 numbers": lambda: core.sample_moments(panel(), weights=jnp.ones(1)),
    "of 3 groups of up to 3": stored,
    "3 numbers of at least 0": lambda: stored(GROUPS, order_weights=(1, 1)),
    "route must be": lambda: core.objective_for(panel(), route="fast"),
    "decision must be": lambda: core.class_posterior(panel(), GAMMA, PRIOR, decision="MAP"),
    "at least 1, not 0": lambda: solved(restarts=0),
    "summing to 1": lambda: solved(prior=jnp.array([70.0, 30])),
    "not all 0": lambda: core.objective_for(panel(), weights=np.zeros(400)),
    "finite and at least 0": lambda: core.objective_for(panel(), weights=np.arange(400) - 100),
    "hold 2 shares": lambda: solved(prior=jnp.ones(1)),
    "A start for this objective": lambda: solved(init=(GAMMA, PRIOR)),
    "max_iter is a shape": lambda: jax.jit(lambda n: solved(history=True, max_iter=n))(5),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_refused_with_its_cure(message):
    with pytest.raises(InputError, match=message):
        MISTAKES[message]()


def test_algorithm_1_under_vmap_over_its_numbers_equals_a_loop():
    def posterior(smoothing, tol):
        sparse = panels.sparse(VOTES, 2)
        found = (
            core.algorithm_1(votes, GROUPS, jax.random.key(0), smoothing=smoothing, tol=tol)
            for votes in (panel(), sparse)
        )
        return jnp.stack([solution.posterior for solution in found])

    numbers = np.array([0.5, 50.0, 0.5]), np.array([1e-5, 1e-5, 1.0])
    alone = np.array(list(map(posterior, *numbers)))
    np.testing.assert_allclose(jax.vmap(posterior)(*numbers), alone, atol=2e-3)
    assert (abs(alone[1:] - alone[0]).max((1, 2, 3)) > 0.02).all()
