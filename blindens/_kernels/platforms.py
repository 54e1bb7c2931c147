"""Which kernels a program gets: a CPU's, or an accelerator's.

A call that runs at once knows its platform. One that is being traced into a user's `jit` does not,
since that program may be lowered or exported for any. It is then traced for both, and
`lax.platform_dependent` keeps one when the program is lowered.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial, wraps
from typing import Any, ParamSpec, TypeVar

import jax
from jax import lax
from jax.extend.core import get_opaque_trace_state

Arguments = ParamSpec("Arguments")
Output = TypeVar("Output")

SCOPES = {True: "cpu_kernels", False: "accelerator_kernels"}  # as profiles and programs show them

_for_cpu = jax.make_user_context(None)  # JAX keys its traces by it
probe = jax.jit(lambda x: x)


def on_cpu() -> bool:
    """Whether a `per_platform` function is being traced for a CPU, where gathers beat products."""
    return _for_cpu.value is True


def per_platform(function: Callable[Arguments, Output]) -> Callable[Arguments, Output]:
    """Let a function ask `on_cpu`. The shapes and types of its result must not depend on that."""

    @wraps(function)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Output:
        def kernel(cpu: bool) -> Output:
            with kernels(cpu=cpu), jax.named_scope(SCOPES[cpu]):
                return function(*args, **kwargs)

        if (cpu := known_to_be_cpu()) is not None:
            return kernel(cpu)
        return lax.platform_dependent(cpu=partial(kernel, True), default=partial(kernel, False))

    return run


def kernels(*, cpu: bool | None) -> AbstractContextManager:
    """A context in which a CPU's kernels are chosen, or an accelerator's. None leaves it open."""
    return _for_cpu(cpu)


def known_to_be_cpu() -> bool | None:
    """Whether a call made now will run on a CPU, or None if it is traced for any platform."""
    if _for_cpu.value is not None:
        return _for_cpu.value
    if not outermost() and isinstance(probe(zero()), jax.core.Tracer):
        return None
    chosen = jax.config.jax_default_device  # type: ignore[attr-defined]
    return (getattr(chosen, "platform", chosen) or jax.default_backend()) == "cpu"


@contextmanager
def aside(work: Callable[[], object]) -> Iterator[None]:
    """Do `work` on another thread during the block, with this one's device and precision."""
    config: Any = jax.config
    device, wide = config.jax_default_device, config.jax_enable_x64

    def run() -> None:
        with jax.default_device(device), jax.enable_x64(wide):
            work()

    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(run)
        yield
        done.result()


def outermost() -> bool:
    """Whether a call made now is outside every transformation."""
    return get_opaque_trace_state() == _untransformed()


@cache
def _untransformed() -> object:
    with jax.core.eval_context():
        return get_opaque_trace_state()


@cache
def zero() -> jax.Array:
    """An argument for `probe`."""
    with jax.ensure_compile_time_eval(), jax.transfer_guard("allow"):
        return jax.device_put(0)
