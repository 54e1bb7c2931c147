from functools import partial
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import tensorly

from blindens import core
from blindens.core.routes import MatrixFree, objective_for
from tests import panels
from tests.core.formulas import K, objective_by

KEY = jax.random.key(0)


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
