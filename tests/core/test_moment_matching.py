"""Moments, the objective and the solver, against the paper's formulas written out literally."""

from functools import partial
from itertools import combinations, product

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import tensorly
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linear_sum_assignment

from blindens import InputError, core
from blindens.core.moments import members_of, moments_by
from blindens.core.objective import MatrixFree, Stored, objective_for
from blindens.core.parafac import best_permutation, project_simplex
from tests import panels

K = 3
GROUPS = (0, 1, 0, 2, 0, 1, 0)  # sizes 4, 2 and 1, interleaved
KEY = jax.random.key(0)


def one_hot(votes):
    return (votes[..., None] == np.arange(K)).astype(float)


def some_votes(missing, items=150):
    confusions = [panels.skewed(np.random.default_rng(m), K) for m in range(len(GROUPS))]
    return panels.independent(confusions, items, missing=missing)[0]


def outer(factors, weights):
    letters = "abc"[: len(factors)]
    return np.einsum(",".join(f"n{c}" for c in letters) + ",n->" + letters, *factors, weights)


def literal(hot, confusion, prior, order=3):
    """Equation (9), each term weighted by the share of items on which its annotators all voted."""
    totals = np.zeros(len(prior))
    for group, r in product(range(len(prior)), range(1, order + 1)):
        for subset in combinations(np.flatnonzero(np.array(GROUPS) == group), r):
            together = hot[:, subset].sum(2).prod(1)
            sample = outer([hot[:, m] for m in subset], together / together.sum())
            model = outer([confusion[m].T for m in subset], prior[group])
            totals[group] += together.mean() * ((sample - model) ** 2).sum()
    return totals


def some_parameters(seed):
    rng = np.random.default_rng(seed)
    return np.stack([panels.skewed(rng, K, 0.3) for _ in GROUPS]), rng.dirichlet(np.ones(K), 3)


def objective_by(route, panel, groups, **options):
    if route == "stored":
        return core.stored_objective(core.sample_moments(panel, groups, **options), groups)
    return core.matrix_free_objective(panel, groups, **options)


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


@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize("kernel", ["products", "bits", "histogram"])
def test_every_kernel_gives_the_mean_outer_products(kernel, missing):
    votes = some_votes(missing)
    members, hot = members_of(GROUPS), one_hot(votes)
    moments = jax.device_get(moments_by(kernel, panels.dense(votes, K), members, None, 3))
    for r, group in product((1, 2, 3), range(3)):
        for places in product(range(4), repeat=r):
            subset = members[group, list(places)]
            found = moments[r - 1][group][tuple(x for p in places for x in (p, slice(None)))]
            real = subset.min() >= 0 and len(set(subset)) == r
            expected = outer([hot[:, m] for m in subset], np.full(len(hot), real / len(hot)))
            np.testing.assert_allclose(found, expected, atol=1e-6)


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


@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize("route", ["stored", "matrix_free"])
def test_population_moments_give_back_the_true_parameters(route, missing):
    rng = np.random.default_rng(0)
    confusion, prior = (
        np.stack([panels.skewed(rng, K, 0.4) for _ in range(4)]),
        np.array([0.6, 0.35, 0.05]),
    )
    rows = np.array(list(product(range(-1 if missing else 0, K), repeat=4)))
    with_gap = np.concatenate([confusion * (1 - missing), np.full((4, 1, K), missing)], 1)
    weights = with_gap[np.arange(4), rows].prod(1) @ prior
    objective = objective_by(route, panels.dense(rows, K), None, weights=jnp.array(weights))
    found = core.solve(objective, KEY, restarts=2, tol=1e-6, max_iter=5000)
    np.testing.assert_allclose(found.prior[0], prior, atol=1e-3)
    np.testing.assert_allclose(found.confusion, confusion, atol=3e-3)

    third = core.sample_moments(panels.dense(rows, K), weights=jnp.array(weights)).third
    rebuilt = tensorly.cp_to_tensor(
        (np.asarray(found.prior[0]), list(np.asarray(found.confusion[:3])))
    )
    np.testing.assert_allclose(third[0, 0, :, 1, :, 2] / (1 - missing) ** 3, rebuilt, atol=1e-3)


@pytest.mark.parametrize(("annotators", "classes"), [(1000, 4), (5, 1000)])
def test_many_annotators_or_classes_allocate_no_cubic_tensor(annotators, classes):
    votes = np.random.default_rng(0).integers(-1, classes, size=(64, annotators))
    panel = core.DensePanel(jnp.array(votes), classes)
    objective = objective_for(panel, (0,) * annotators, order=3, route="auto")
    assert isinstance(objective, MatrixFree)
    memory = (
        jax.jit(partial(core.solve, restarts=1)).lower(objective, KEY).compile().memory_analysis()
    )
    assert memory.temp_size_in_bytes < 2**29  # 1,000^3 numbers take eight times that


def test_small_groups_are_stored():
    assert isinstance(
        objective_for(panels.dense(some_votes(0), K), GROUPS, order=3, route="auto"), Stored
    )


projections = jax.jit(lambda x: (project_simplex(x), optax.projections.projection_simplex(x)))


@given(
    st.sampled_from([3, 12]).flatmap(
        lambda n: arrays(np.float32, n, elements=st.floats(-4, 4, width=32))
    )
)
def test_the_simplex_projection_equals_the_sorting_one(x):
    np.testing.assert_allclose(*projections(x), atol=1e-5)


@pytest.mark.parametrize("classes", [4, 9])
def test_the_permutation_solves_the_assignment_problem(classes):
    scores = np.random.default_rng(0).random((classes, classes))
    expected = linear_sum_assignment(scores, maximize=True)[1]
    np.testing.assert_array_equal(jax.jit(best_permutation)(scores), expected)


def test_accumulated_moments_equal_those_of_all_the_items():
    votes = some_votes(0.3)
    empty = core.Accumulator(groups=GROUPS)
    a, b, c = (panels.dense(part, K) for part in (votes[:50], votes[50:100], votes[100:]))
    merged = empty.update(a).update(b).merge(empty.update(c)).merge(empty)
    for found, expected in zip(
        merged.moments(), core.sample_moments(panels.dense(votes, K), GROUPS), strict=True
    ):
        np.testing.assert_allclose(found, expected, atol=1e-6)
    with pytest.raises(InputError, match="same annotators"):
        merged.merge(core.Accumulator())
    with pytest.raises(InputError, match="empty"):
        empty.moments()
