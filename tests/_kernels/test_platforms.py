"""A program gets the kernels of the platform that it is lowered for, whatever the host is."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from blindens import core
from blindens._kernels.platforms import aside, on_cpu, outermost, per_platform


@pytest.mark.parametrize("platform", ["cpu", "cuda", "tpu"])
def test_an_exported_program_counts_bits_on_a_cpu_alone(platform):
    panel = core.DensePanel(np.zeros((1024, 12), np.int8), 4)
    moments = jax.jit(lambda panel: core.sample_moments(panel).third)
    text = jax.export.export(moments, platforms=[platform])(panel).mlir_module()
    assert ("popcnt" in text) == (platform == "cpu")
    assert ("dot_general" in text) == (platform != "cpu")


def test_a_call_that_runs_at_once_is_traced_for_its_own_platform_alone():
    asked = []

    @per_platform
    def double(x):
        asked.append(on_cpu())
        return 2 * x

    here = jax.default_backend() == "cpu"
    assert double(1.0) == jax.grad(double)(1.0) == 2 and asked == [here, here]
    assert jax.jit(jax.grad(double))(1.0) == 2 and asked[2:] == [True, False]


def test_every_transformation_is_seen_whatever_it_is_applied_to():
    for transformed in jax.jit, jax.grad, lambda f: lambda x: jax.vmap(f)(jnp.array([x])).sum():
        assert transformed(lambda x: x * outermost())(1.0) == 0
    assert outermost()


def test_work_aside_has_the_callers_precision_and_raises_in_the_caller():
    found = []
    with jax.enable_x64(True), aside(lambda: found.append(jnp.ones(1).dtype)):
        pass
    assert found == [np.float64]
    with pytest.raises(ZeroDivisionError), aside(lambda: 1 / 0):
        pass
