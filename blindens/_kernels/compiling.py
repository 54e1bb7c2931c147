"""`jax.jit`, with as much optimisation as the work is worth.

On a file of some thousands of votes, nearly all the time goes to compiling, and lighter passes
halve it. They make kernels on large arrays slower, so those keep XLA's defaults.
"""

import os
from collections.abc import Callable
from functools import cache, update_wrapper
from types import MethodType
from typing import Any, Generic, TypeVar

import jax
from jax import lax
from jax.custom_batching import sequential_vmap
from jaxtyping import PyTree

from blindens._kernels import platforms
from blindens._kernels.platforms import kernels, known_to_be_cpu, on_cpu, outermost, per_platform

Output = TypeVar("Output")

SMALL = 2**22  # numbers in a call's arguments
LIGHT = {
    "xla_backend_optimization_level": 1,
    "xla_llvm_disable_expensive_passes": True,
    "xla_cpu_parallel_codegen_split_count": 2,
    "xla_cpu_use_fusion_emitters": False,
}


def _numbers(*args: object, **kwargs: object) -> int:
    return sum(getattr(leaf, "size", 0) for leaf in jax.tree.leaves((args, kwargs)))


def each_in_turn(function: Callable[..., Output]) -> Callable[..., Output]:
    """Make `vmap` run a function as a loop on a CPU, where a batch would wait for its slowest."""
    return sequential_vmap(function) if on_cpu() else function


def side_by_side(function: Callable[..., PyTree], batch: PyTree, *, large: bool) -> PyTree:
    """`vmap`, except that a CPU takes `large` problems in turn, so that each stays in its cache."""
    return lax.map(function, batch) if large and on_cpu() else jax.vmap(function)(batch)


class _Jitted(Generic[Output]):
    """A compiled function. Its attributes, such as `lower`, are those of the plain `jax.jit`."""

    def __init__(
        self,
        function: Callable[..., Output],
        *,
        size: Callable[..., int] = _numbers,
        **options: Any,
    ) -> None:
        update_wrapper(self, function)
        function = per_platform(function)
        self._size, self._full = size, jax.jit(function, **options)
        self._light = cache(lambda: jax.jit(function, compiler_options=light_options(), **options))

    def __call__(self, *args: object, **kwargs: object) -> Output:
        with kernels(cpu=known_to_be_cpu()):
            small = on_cpu() and outermost() and self._size(*args, **kwargs) <= SMALL
            return (self._light() if small else self._full)(*args, **kwargs)

    def __get__(self, instance: object, owner: object = None) -> object:
        return self if instance is None else MethodType(self, instance)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._full, name)


def jit(function: Callable[..., Output], **options: Any) -> Callable[..., Output]:
    """`jax.jit` of a `per_platform` function. A CPU compiles it lightly if its `size` is small."""
    return _Jitted(function, **options)


def light_jit(function: Callable[..., Output], **options: object) -> Callable[..., Output]:
    """`jit`, for a kernel that is as fast compiled lightly, whatever its size."""
    return jit(function, size=lambda *_, **__: 0, **options)


def full_jit(function: Callable[..., Output], **options: object) -> Callable[..., Output]:
    """`jit`, for a program that does much work on few numbers, such as training a network."""
    return jit(function, size=lambda *_, **__: SMALL + 1, **options)


@cache
def light_options() -> dict[str, Any]:
    """The options in `LIGHT` that this version of XLA knows, and that the user has not set."""
    lowered, flags = platforms.probe.lower(platforms.zero()), os.environ.get("XLA_FLAGS", "")

    def known(options: dict[str, Any]) -> bool:
        try:
            lowered.compile(options)
        except jax.errors.JaxRuntimeError:
            return False
        return True

    wanted = {name: value for name, value in LIGHT.items() if name not in flags}
    return wanted if known(wanted) else {n: v for n, v in wanted.items() if known({n: v})}
