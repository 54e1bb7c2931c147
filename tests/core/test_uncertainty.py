"""Standard errors, against the derivatives of `solve` and against repeated draws."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from blindens import InputError, core
from blindens.datasets import Synthetic
from tests import panels

KEY = jax.random.key(0)


@pytest.mark.parametrize("prior", [None, pytest.param((0.45, 0.55), marks=pytest.mark.slow)])
def test_errors_are_the_root_of_the_items_squared_influences(prior):
    groups, counts = (0, 1, 0, 0, 1, 1, 1), np.arange(300) % 3 + 1.0
    votes = panels.independent([panels.one_coin(0.8, 2)] * 7, 300, missing=0.1)[0]
    panel, options = panels.dense(votes, 2), {"order_weights": (0.2, 1.0, 3.0)}

    def factors(weights):
        objective = core.objective_for(panel, groups, weights=weights, **options)
        return core.solve(objective, KEY, prior=prior, restarts=1, tol=1e-7)

    found = factors(jnp.array(counts))
    assert found.confusion.min() > 0
    influences = jax.jit(jax.jacfwd(lambda weights: factors(weights)[:2]))(jnp.array(counts))
    known = prior is not None
    errors = core.standard_errors(
        found, panel, groups, weights=counts, known_prior=known, **options
    )
    for error, influence in zip(errors, influences, strict=True):
        np.testing.assert_allclose(error, np.sqrt(influence**2 @ counts), rtol=0.01, atol=1e-6)


def test_an_entry_on_the_edge_has_an_error_and_an_undetermined_one_has_none():
    groups = (0, 0, 0, 0, 0, 1, 1, 2)
    votes = panels.independent([np.eye(2), *[panels.one_coin(0.75, 2)] * 7], 500)[0]
    votes[:, 4] = -1
    panel = panels.sparse(votes, 2)
    factors = core.solve(core.objective_for(panel, groups), KEY)
    confusion, prior = map(np.array, core.standard_errors(factors, panel, groups))
    assert factors.confusion[0].min() == 0 and confusion[:4].min() > 0.01
    assert np.isnan(confusion[4:7]).all() and np.isnan(prior[1]).all() and not confusion[7].any()
    share = votes[:, 7].mean()
    np.testing.assert_allclose(prior[2], np.sqrt(share * (1 - share) / 500), rtol=1e-3)
    with pytest.raises(InputError, match="other votes or groups"):
        core.standard_errors(factors, panel)


@pytest.mark.parametrize("smoothing", [0.5, 20.0])
def test_a_smoothed_level_has_the_errors_of_the_minimum_that_it_came_from(smoothing):
    groups = (0, 0, 0, 0, 0, 1, 1, 2)
    votes = panels.independent([np.eye(2), *[panels.one_coin(0.75, 2)] * 7], 500, missing=0.1)[0]
    votes[:, 4] = -1
    panel = panels.sparse(votes, 2)
    objective = core.objective_for(panel, groups)
    level = core.estimate_members(objective, 500, KEY, smoothing=smoothing)
    found, expected = (
        core.standard_errors(x, panel, groups) for x in (level, core.solve(objective, KEY))
    )
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3)


@pytest.mark.slow
def test_intervals_hold_the_true_parameters_and_rounding_would_miss_them():
    quality = {"quality": 0.3, "group_quality": 0.3, "random_groups": 0.0}
    recipe = Synthetic(items=3000, annotators=16, groups=4, classes=2, missing=0.1, **quality)

    @jax.jit
    def held(key):
        draw, groups = recipe.draw(key), recipe.assignment()
        solution = core.algorithm_1(draw.panel, groups, key)
        found, errors = core.unrounded(solution, draw.panel, groups)
        true = draw.confusion, draw.group_confusion, draw.prior, draw.group_confusion
        pairs = zip((*found, solution.top.confusion), true, (*errors, errors[1]), strict=True)
        return jnp.array([(abs(x - truth) <= 1.96 * error).mean() for x, truth, error in pairs])

    *coverage, rounded = np.mean([held(key) for key in jax.random.split(KEY, 300)], 0)
    assert 0.92 <= min(coverage) <= max(coverage) <= 0.98 and rounded < 0.85


def test_the_error_of_a_descent_that_stopped_early_reaches_the_minimum():
    rng, prior = np.random.default_rng(0), np.array([0.6, 0.3, 0.1])
    confusion = np.stack([panels.skewed(rng, 3, 0.4) for _ in range(5)])
    rows = np.indices([3] * 5).reshape(5, -1).T
    panel, counts = panels.dense(rows, 3), 1e9 * confusion[np.arange(5), rows].prod(1) @ prior
    factors = core.solve(core.objective_for(panel, weights=counts), KEY, restarts=1, tol=5e-4)
    error, missed = (
        core.standard_errors(factors, panel, weights=counts).prior,
        factors.prior - prior,
    )
    assert abs(missed).max() > 1e-3  # a billion items leave far less noise
    assert float(error.max()) == pytest.approx(float(abs(missed).max()), rel=0.5)
