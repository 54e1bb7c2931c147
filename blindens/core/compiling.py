"""`jax.jit`, with as much optimisation as the work is worth.

On a file of some thousands of votes, nearly all the time goes to compiling, and lighter passes
halve it. They make kernels on large arrays slower, so those keep XLA's defaults.
"""

import os
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar

import jax
from jax.extend.core import get_opaque_trace_state

from blindens.core.arrays import on_cpu

Output = TypeVar("Output")

SMALL = 2**20  # numbers in a call's arguments
LIGHT = {
    "xla_backend_optimization_level": 1,
    "xla_llvm_disable_expensive_passes": True,
    "xla_cpu_parallel_codegen_split_count": 2,
    "xla_cpu_use_fusion_emitters": False,
}

with jax.core.eval_context():
    _UNTRACED = get_opaque_trace_state()


def _numbers(*args: Any, **kwargs: Any) -> int:
    return sum(getattr(leaf, "size", 0) for leaf in jax.tree.leaves((args, kwargs)))


def jit(
    function: Callable[..., Output], *, size: Callable[..., int] = _numbers, **options: Any
) -> Callable[..., Output]:
    """`jax.jit(function, **options)`, compiled lightly on a CPU if `size(*arguments)` is small."""
    full = jax.jit(function, **options)
    light = cache(lambda: jax.jit(function, compiler_options=light_options(), **options))

    @wraps(function)
    def compiled(*args: Any, **kwargs: Any) -> Output:
        outermost = get_opaque_trace_state() == _UNTRACED  # only that call may set options
        small = outermost and on_cpu() and size(*args, **kwargs) <= SMALL
        return (light() if small else full)(*args, **kwargs)

    return compiled


@cache
def light_options() -> dict[str, Any]:
    """Those of `LIGHT` that this version of XLA knows, and that the user has not set."""
    probe, flags = jax.jit(lambda x: x).lower(0), os.environ.get("XLA_FLAGS", "")

    def known(options: dict[str, Any]) -> bool:
        try:
            probe.compile(options)
        except jax.errors.JaxRuntimeError:
            return False
        return True

    wanted = {name: value for name, value in LIGHT.items() if name not in flags}
    return wanted if known(wanted) else {n: v for n, v in wanted.items() if known({n: v})}
