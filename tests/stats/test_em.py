import jax.numpy as jnp
import numpy as np

from blindens.data.problem import Problem
from blindens.stats.em import run_em
from tests import panels


def test_every_m_step_sees_gold_items_at_their_class():
    even = jnp.full((2, 2), 0.5)
    problem = Problem(panel=panels.dense(np.zeros((2, 1), int), 2), gold=jnp.array([1, -1]))

    def m_step(posterior, params):
        return {"seen": params["seen"] + posterior}

    start = {"seen": jnp.zeros((2, 2))}
    fit = run_em(problem, m_step, lambda _: even, start, even, max_iter=3, tol=0)
    assert fit.diagnostics["iterations"] == 3
    np.testing.assert_array_equal(fit.params["seen"], [[0, 3], [1.5, 1.5]])
    np.testing.assert_array_equal(fit.probabilities, [[0, 1], [0.5, 0.5]])
