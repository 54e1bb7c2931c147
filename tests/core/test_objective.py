"""Both routes to the objective, against the paper's formulas written out literally."""

from functools import partial

import jax
import numpy as np
import pytest

from blindens import core
from blindens.core.routes import Stored, objective_for
from tests import panels
from tests.core.formulas import GROUPS, K, literal, objective_by, one_hot, some_votes


def some_parameters(seed):
    rng = np.random.default_rng(seed)
    return np.stack([panels.skewed(rng, K, 0.3) for _ in GROUPS]), rng.dirichlet(np.ones(K), 3)


def check_against_literal(objective, hot, order=3):
    evaluate = jax.jit(lambda o, *x: (o.value(*x), o.gradient(*x)))
    first, second = some_parameters(0), some_parameters(1)
    value, gradient = evaluate(objective, *first)
    expected = literal(hot, *first, order) - literal(hot, *second, order)
    np.testing.assert_allclose(value - evaluate(objective, *second)[0], expected, atol=2e-5)
    for which in (0, 1):
        for index in list(np.ndindex(first[which].shape))[::2]:
            ends = []
            for step in (1e-5, -1e-5):
                moved = [x.copy() for x in first]
                moved[which][index] += step
                ends.append(literal(hot, *moved, order).sum())
            assert gradient[which][index] == pytest.approx((ends[0] - ends[1]) / 2e-5, abs=2e-5)


@pytest.mark.parametrize("route", ["stored", "matrix_free"])
@pytest.mark.parametrize(
    ("store", "missing", "order"),
    [(panels.dense, 0, 3), (panels.dense, 0.3, 3), (panels.sparse, 0.3, 3), (panels.dense, 0.3, 2)],
)
def test_the_objective_agrees_with_the_literal_sum(route, store, missing, order):
    votes = some_votes(missing, items=150 if order == 3 else 100)  # on both sides of 2^M
    objective = objective_by(route, store(votes, K), GROUPS, order=order)
    check_against_literal(objective, one_hot(votes), order)
    np.testing.assert_allclose(objective.coverage(), (votes >= 0).mean(0), atol=1e-5)


@pytest.mark.parametrize("route", ["stored", "matrix_free"])
def test_repeated_votes_are_averaged(route):
    twice = np.stack([some_votes(0.3), np.roll(some_votes(0.8), 1, 0)])
    _, item, annotator = np.nonzero(twice >= 0)
    panel = core.SparsePanel.from_triples(item, annotator, twice[twice >= 0], (150, 7, K))
    hot = one_hot(twice).sum(0)
    check_against_literal(
        objective_by(route, panel, GROUPS), hot / np.maximum(hot.sum(2, keepdims=True), 1)
    )


def test_small_groups_are_stored():
    assert isinstance(
        objective_for(panels.dense(some_votes(0), K), GROUPS, order=3, route="auto"), Stored
    )


@pytest.mark.parametrize(
    ("annotators", "classes", "missing", "in_votes"),
    [(3, 12, 0.2, False), (7, 20, 0, True), (7, 20, 0.2, True)],
)
def test_the_layouts_for_many_classes_agree_with_the_votes(annotators, classes, missing, in_votes):
    rng = np.random.default_rng(0)
    right = panels.skewed(rng, classes, 0.6)
    votes = np.where(rng.random((6000, annotators)) < 0.6, np.arange(6000)[:, None] % classes, 0)
    panel = panels.dense(np.where(rng.random(votes.shape) < missing, -1, votes), classes)
    objective = objective_for(panel)
    assert (objective.votes is not None) == in_votes
    assert in_votes or objective.moments[2].shape[1] == annotators
    confusion = np.stack([np.roll(right, m % 2, 0) for m in range(annotators)])
    terms = partial(jax.jit(lambda objective, x: objective.terms(x)), x=confusion)
    for found, expected in zip(
        terms(objective), terms(core.matrix_free_objective(panel)), strict=True
    ):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-6)
