import jax
import jax.numpy as jnp
import numpy as np
import pytest

from blindens._kernels import compiling


@pytest.fixture
def fresh_options():
    compiling.light_options.cache_clear()
    yield compiling.light_options
    compiling.light_options.cache_clear()


def test_only_small_outermost_calls_compile_lightly(monkeypatch):
    monkeypatch.setattr(compiling, "known_to_be_cpu", lambda: True)
    monkeypatch.setattr(compiling, "light_options", lambda: {"xla_no_such_option": 1})
    double = compiling.jit(lambda x: 2 * x)
    with pytest.raises(jax.errors.JaxRuntimeError, match="xla_no_such_option"):
        double(np.ones(3))
    assert double(np.ones(compiling.SMALL + 1)).min() == 2
    assert jax.jit(double)(np.ones(3)).min() == 2
    assert jax.jit(lambda x: x + double(np.ones(3)))(1).min() == 3  # no argument is a tracer
    assert jax.vmap(double)(jnp.ones((2, 3))).min() == 2
    assert jax.grad(double)(1.0) == 2


def test_options_that_xla_lacks_or_the_user_has_set_are_left_out(monkeypatch, fresh_options):
    known = {"xla_llvm_disable_expensive_passes": True}
    others = {"xla_backend_optimization_level": 1, "xla_no_such_option": 1}
    monkeypatch.setattr(compiling, "LIGHT", known | others)
    jax.devices()  # XLA reads its flags as it starts
    monkeypatch.setenv("XLA_FLAGS", "--xla_backend_optimization_level=3")
    assert fresh_options() == known
