"""Solvers: stepped by hand, started warm, swapped, and on objectives of a user's own."""

from dataclasses import dataclass, fields
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from scipy.optimize import minimize

from blindens import InputError, core
from tests import panels
from tests.core.formulas import GROUPS, K, literal, objective_by, one_hot, some_votes

KEY, VOTES = jax.random.key(0), some_votes(0.1, items=1500)
FOUR = np.array(GROUPS) == 0  # the group that is large enough to be determined


@cache
def objective():
    return core.objective_for(panels.dense(VOTES, K), GROUPS, route="stored")


@cache
def best():
    return core.solve(objective(), KEY, restarts=1, tol=1e-6, max_iter=3000, history=True)


def toward_identity(confusion, prior):
    return 0.05 * ((confusion - jnp.eye(K)) ** 2).sum()


@pytest.mark.parametrize("options", [{"max_iter": 3}, {"prior": np.array([0.1, 0.2, 0.7])}, {}])
def test_the_value_is_g_at_the_returned_factors(options):
    found = core.solve(objective(), KEY, **options)
    expected = literal(one_hot(VOTES), np.array(found.confusion), np.array(found.prior))
    np.testing.assert_allclose(found.value, expected, atol=5e-6)


@pytest.mark.parametrize("route", ["stored", "matrix_free"])
def test_each_order_has_its_weight(route):
    confusion, prior = np.stack([panels.one_coin(0.7, K)] * 7), np.full((3, K), 1 / K)
    weighed = objective_by(route, panels.dense(VOTES, K), GROUPS, order_weights=(5.0, 0.0, 2.0))

    def expected(confusion):
        up_to = [literal(one_hot(VOTES), confusion, prior, order) for order in (0, 1, 2, 3)]
        return np.array([5.0, 0.0, 2.0]) @ np.diff(up_to, axis=0)

    constant = 0 if route == "stored" else expected(0 * confusion)
    np.testing.assert_allclose(
        weighed.value(confusion, prior) + constant, expected(confusion), atol=1e-4
    )
    np.testing.assert_allclose(weighed.coverage(), (VOTES >= 0).mean(0), atol=1e-5)


def test_steps_by_hand_retrace_the_history():
    solver, values = core.projected_gradient(), []
    state = solver.init(objective())
    for _ in range(20):
        state, _ = solver.step(objective(), state)
        values.append(literal(one_hot(VOTES), np.array(state.confusion), np.array(state.prior)))
    history, steps = np.array(best().history), int(best().iterations)
    np.testing.assert_allclose(history[:20], np.sum(values, 1), atol=1e-5)
    assert np.isfinite(history[:steps]).all() and np.isnan(history[steps:]).all() and steps < 3000
    assert history[steps - 1] == pytest.approx(float(best().value.sum()), abs=1e-5)


def test_the_history_of_several_starts_ends_at_the_value():
    found = core.solve(objective(), KEY, max_iter=30, history=True)
    assert found.history[-1] == pytest.approx(float(found.value.sum()), abs=1e-5)
    assert not found.converged and core.solve(objective(), KEY).history is None


def test_a_warm_start_stops_at_once():
    again = core.solve(objective(), KEY, init=best())
    assert again.converged and again.iterations <= 2
    np.testing.assert_allclose(again.confusion, best().confusion, atol=1e-3)


@pytest.mark.parametrize(
    "optimizer",
    [
        optax.adam(0.02),
        optax.sgd(optax.linear_schedule(0.0, 0.1, 20), 0.9),  # its first step does not move
        pytest.param(optax.lbfgs(), marks=pytest.mark.slow),
    ],
    ids=["adam", "warm-up", "lbfgs"],
)
def test_an_optax_optimiser_finds_the_same_minimum(optimizer):
    solver = core.from_optax(optimizer)
    found = core.solve(objective(), KEY, solver=solver, restarts=1, tol=2e-5, max_iter=3000)
    np.testing.assert_allclose(found.value, best().value, atol=1e-5)
    np.testing.assert_allclose(found.confusion[FOUR], best().confusion[FOUR], atol=0.01)


@pytest.mark.slow
def test_tensorly_recovers_a_population_and_is_refused_under_jit():
    rng, prior = np.random.default_rng(0), np.array([0.5, 0.3, 0.2])
    confusion = np.stack([panels.skewed(rng, K, 0.5) for _ in range(5)])
    rows = np.indices([K] * 5).reshape(5, -1).T
    weights = confusion[np.arange(5), rows].prod(1) @ prior
    g = core.objective_for(panels.dense(rows, K), (0, 0, 1, 0, 0), weights=jnp.array(weights))
    found = core.solve(g, KEY, solver=core.tensorly_parafac(), restarts=1, tol=1e-5)
    members = np.array([0, 1, 3, 4])
    np.testing.assert_allclose(found.confusion[members], confusion[members], atol=5e-3)
    np.testing.assert_allclose(found.prior, [prior, confusion[2] @ prior], atol=5e-3)
    with pytest.raises(InputError, match="outside jit"):
        jax.jit(lambda g: core.solve(g, KEY, solver=core.tensorly_parafac()))(g)


@cache
def penalised_by_scipy():
    """The minimum for the group of four, from the literal sum and softmax columns."""
    hot = one_hot(VOTES[:300])

    def parts(x):
        x = np.exp(x.reshape(-1, K))
        x /= x.sum(1, keepdims=True)
        confusion = np.tile(np.eye(K), (7, 1, 1))
        confusion[FOUR] = x[:-1].reshape(4, K, K).swapaxes(1, 2)
        return confusion, x[-1:]

    def value(x):
        confusion, prior = parts(x)
        return literal(hot, confusion, prior)[0] + 0.05 * ((confusion - np.eye(K)) ** 2).sum()

    return parts(minimize(value, np.append(np.tile(2 * np.eye(K), (4, 1)), np.zeros(K))).x)[0]


class Wrapped(core.Objective):
    """No pytree, and no gradient of its own."""

    def __init__(self, base):
        self.base, self.group, self.shape = base, base.group, base.shape

    def value(self, confusion, prior):
        return self.base.value(confusion, prior) + toward_identity(confusion, prior) / len(prior)


def subclassed(base, member):
    """A subclass of the library's own objective that overrides `value` or `gradient` alone."""
    penalised = Wrapped(base)
    own = {member: lambda self, *x: getattr(penalised, member)(*x)}
    cls = dataclass(frozen=True, eq=False)(type("Mine", (type(base),), own))
    return cls(**{entry.name: getattr(base, entry.name) for entry in fields(base)})


@pytest.mark.parametrize("how", ["penalty", "wrapped", "value", "gradient"])
def test_an_objective_of_ones_own_is_what_is_minimised(how):
    panel = panels.dense(VOTES[:300], K)
    base = core.objective_for(panel, GROUPS)
    if how == "penalty":
        mine = core.objective_for(panel, GROUPS, penalty=toward_identity)
    else:
        mine = Wrapped(base) if how == "wrapped" else subclassed(base, how)
    found, expected = core.solve(mine, KEY, restarts=1, tol=1e-5), penalised_by_scipy()[FOUR]
    np.testing.assert_allclose(found.confusion[FOUR], expected, atol=5e-3)
    assert abs(core.solve(base, KEY).confusion[FOUR] - expected).max() > 0.05


def test_a_penalty_that_is_infinite_on_the_edge_keeps_the_factors_off_it():
    g = core.objective_for(panels.dense(VOTES, K), GROUPS, penalty=lambda x, _: -1e-3 * jnp.log(x))
    state, step = core.projected_gradient().init(g), jax.jit(core.projected_gradient().step)
    for _ in range(500):
        state, info = step(g, state)
    slope = np.array(g.gradient(state.confusion, state.prior)[0])
    assert np.isfinite(info.value).all() and np.ptp(slope, axis=1).max() < 1e-3


def test_classes_are_not_renamed_against_a_penalty():
    swapped = jnp.eye(K)[::-1]
    g = core.objective_for(panels.dense(VOTES, K), penalty=lambda x, _: ((x - swapped) ** 2).sum())
    assert (core.solve(g, KEY, restarts=1).confusion.argmax(1) == np.array([2, 1, 0])).all()


def test_with_a_known_prior_more_starts_never_give_worse_factors():
    prior, good = np.array([0.6, 0.3, 0.1]), panels.one_coin(0.67, K)
    confusion = np.stack([good] * 2 + [np.roll(good, 1, 0)] * 3)  # most name the classes wrongly
    rows = np.indices([K] * 5).reshape(5, -1).T
    weights = confusion[np.arange(5), rows].prod(1) @ prior
    g = core.objective_for(panels.dense(rows, K), weights=weights)
    few, many = (core.solve(g, KEY, prior=prior, restarts=n).value for n in (1, 20))
    assert many <= few + 1e-5


class Creeping(core.Solver):
    """No dataclass, so two of them are not told apart by their fields."""

    def __init__(self, rate):
        self.rate = rate

    def step(self, objective, state):
        slope = objective.gradient(state.confusion, state.prior)[0]
        moved = core.project_simplex((state.confusion - self.rate * slope).mT).mT
        return state._replace(confusion=moved), core.SolverInfo(jnp.zeros(3), jnp.ones(()))


@pytest.mark.parametrize("solver", [Creeping, lambda rate: core.from_optax(optax.sgd(rate))])
def test_a_solvers_own_numbers_count_in_a_loop_and_under_vmap(solver):
    def value(rate):
        return core.solve(g, KEY, solver=solver(rate), max_iter=10, restarts=1).value.sum()

    g, rates = objective(), np.array([1e-3, 0.1])
    slow, fast = map(value, rates.tolist())
    assert fast < 0.9 * slow
    np.testing.assert_allclose(jax.vmap(value)(rates), [slow, fast], rtol=1e-3)


def test_the_groups_share_a_value_that_is_one_number():
    class Summed(Wrapped):
        def value(self, confusion, prior):
            return super().value(confusion, prior).sum()

    mine = Summed(objective())
    found = core.solve(mine, KEY, max_iter=5, restarts=1, history=True)
    assert found.value.shape == (3,) and 0 < found.history[-1] < 2 * found.value.sum()
    np.testing.assert_allclose(found.value.sum(), mine.value(*found[:2]), rtol=1e-5)
