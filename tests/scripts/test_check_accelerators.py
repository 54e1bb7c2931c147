"""The checks of `make accelerators` find each fault, and none in the methods."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from blindens import core
from blindens._kernels.platforms import kernels
from blindens.methods import Dependent, Problem
from scripts.check_accelerators import faults_of


def for_the_host(x):
    with kernels(cpu=True):
        return core.project_simplex(x)


@pytest.mark.parametrize(
    ("function", "fault"),
    [
        (for_the_host, "it holds a CPU's kernels"),
        (lambda x: x @ x, "a product lacks full precision"),
    ],
)
def test_a_fault_is_found_on_both_platforms(function, fault):
    assert faults_of(function, jnp.eye(3)) == [f"cuda: {fault}", f"tpu: {fault}"]


def test_a_call_to_the_host_cannot_be_exported():
    with pytest.raises((NotImplementedError, ValueError), match=r"callback|backend"):
        faults_of(lambda x: jax.pure_callback(np.sin, x, x), jnp.eye(3))


def test_algorithm_1_has_none():
    problem = Problem(panel=core.DensePanel(np.eye(9, dtype=int), 2), groups=(0, 1, 2) * 3)
    assert not faults_of(Dependent().fit, problem, jax.random.key(0))
