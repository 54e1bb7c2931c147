"""The derivatives of `solve` against finite differences, in float64."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from blindens import core
from tests import panels

K, GROUPS, ITEMS = 3, (0, 0, 0, 0, 1), 150
RNG = np.random.default_rng(0)
# The first annotator is never wrong, so its estimate has entries on the simplex's edge.
CONFUSIONS = [np.eye(K), *(panels.skewed(RNG, K, 0.6) for _ in range(4))]
VOTES = panels.independent(CONFUSIONS, ITEMS, missing=0.1)[0]
HOT = (VOTES[..., None] == np.arange(K)).astype(float)
SOFT = 0.95 * HOT + 0.05 * RNG.dirichlet(np.ones(K), VOTES.shape) * HOT.sum(2, keepdims=True)
EXACTLY = {"tol": 1e-13, "max_iter": 20_000, "restarts": 1}


@pytest.fixture(autouse=True)
def in_float64():
    with jax.enable_x64():
        yield


def solved(objective, **options):
    found = core.solve(objective, jax.random.key(0), **{**EXACTLY, **options})
    return jnp.concatenate([found.confusion.ravel(), found.prior.ravel(), found.value])


def of_votes(sparse=False, **options):
    with jax.ensure_compile_time_eval():
        panel = (panels.sparse if sparse else panels.dense)(VOTES, K)
    return core.objective_for(panel, GROUPS, **options)


def of_third(third):
    moments = core.sample_moments(panels.dense(VOTES, K), GROUPS)
    return core.stored_objective(moments._replace(third=moments.third * third), GROUPS)


def of_soft(votes, route):
    return core.objective_for(core.SoftPanel(votes), GROUPS, route=route)


def ridge(strength):
    return lambda confusion, _: strength * ((confusion - jnp.eye(K)) ** 2).sum()


CASES = {
    "moments": (lambda x: solved(of_third(x)), np.ones((2, *(4, K) * 3))),
    "weights": (lambda x: solved(of_votes(weights=x)), np.ones(ITEMS)),
    "soft votes": (lambda x: solved(of_soft(x, "stored")), SOFT),
    "weights, sparse and matrix-free": (
        lambda x: solved(of_votes(sparse=True, weights=x, route="matrix_free")),
        np.ones(ITEMS),
    ),
    "soft votes, matrix-free": (lambda x: solved(of_soft(x, "matrix_free")), SOFT),
    "order weights": (lambda x: solved(of_votes(order_weights=x)), np.ones(3)),
    "known prior": (lambda x: solved(of_votes(), prior=jax.nn.softmax(x)), np.zeros(K)),
    "penalty": (lambda x: solved(of_votes(penalty=ridge(x))), np.array(0.01)),
}


def check(function, x, rtol=1e-4):
    rng = np.random.default_rng(1)
    direction, compiled = rng.normal(size=x.shape) * (np.ndim(x) != 3 or x > 0), jax.jit(function)
    expected = (compiled(x + 1e-6 * direction) - compiled(x - 1e-6 * direction)) / 2e-6
    mix = rng.normal(size=expected.shape)
    slope = jax.jit(jax.grad(lambda x: (function(x) * mix).sum()))(x)
    assert abs(expected).max() > 1e-3
    np.testing.assert_allclose((slope * direction).sum(), (expected * mix).sum(), rtol=rtol)


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (i > 2)) for i, n in enumerate(CASES)]
)
def test_derivatives_match_finite_differences(name):
    check(*CASES[name])


def test_those_cases_have_entries_on_the_edge():
    assert (solved(of_votes())[: 4 * K * K] == 0).sum() >= 2


@pytest.mark.slow
def test_the_posterior_of_algorithm_1_follows_soft_votes():
    votes = panels.grouped([CONFUSIONS[1]] * 3, CONFUSIONS[2:] * 3, np.arange(9) // 3, 400)[0]

    def posterior(votes):
        panel, groups = core.SoftPanel(votes), np.arange(9) // 3
        return core.algorithm_1(panel, groups, jax.random.key(0), soft=True, **EXACTLY).posterior

    check(posterior, 0.02 + 0.94 * np.eye(K)[votes])


@pytest.mark.slow
def test_the_derivative_is_the_same_whichever_solver_found_the_minimum():
    def slopes(**options):
        along = jnp.asarray(np.random.default_rng(0).normal(size=ITEMS))
        solution = lambda x: solved(of_votes(weights=x), **options)  # noqa: E731
        return jax.jvp(solution, (jnp.ones(ITEMS),), (along,))[1]

    adam = core.from_optax(optax.adam(0.003))
    np.testing.assert_allclose(slopes(solver=adam, tol=1e-6), slopes(), atol=2e-4)


def test_the_memory_of_a_gradient_does_not_grow_with_the_iterations():
    def memory(max_iter):
        slope = jax.grad(lambda x: solved(of_votes(weights=x), max_iter=max_iter, tol=0)[1])
        return jax.jit(slope).lower(np.ones(ITEMS)).compile().memory_analysis().temp_size_in_bytes

    assert memory(100_000) == memory(10)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["order 2", "no weight on order 3", "two votes an item"])
def test_factors_that_are_not_determined_have_no_derivative_and_no_error(how):
    pairs = np.where((np.arange(5) - np.arange(ITEMS)[:, None]) % 5 < 2, VOTES, -1)
    panel = panels.dense(pairs if "two" in how else VOTES, K)
    options = {"order": 2} if "2" in how else {"order_weights": (1, 1, float("two" in how))}

    def factors(weights):
        g = core.objective_for(panel, weights=weights, **options)
        return core.solve(g, jax.random.key(0), restarts=1)

    slope = jax.jit(jax.grad(lambda x: factors(x).confusion[1, 0, 0]))(np.ones(ITEMS))
    assert np.isnan(slope).all()
    if "order" not in options:
        errors = core.standard_errors(factors(None), panel, **options)
        assert np.isnan(errors.confusion).all() and np.isnan(errors.prior).all()


def test_the_projection_has_the_derivative_of_its_face():
    for classes in 3, 12:
        check(core.project_simplex, np.random.default_rng(0).normal(size=(5, classes)) / 2)
