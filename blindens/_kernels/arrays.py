"""Small array helpers that every kernel shares."""

from collections.abc import Callable
from functools import partial, reduce
from math import prod
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.platforms import on_cpu, per_platform

# The default is TF32 on recent GPUs and bfloat16 on TPUs: too coarse for counts and logarithms.
einsum = partial(jnp.einsum, precision="highest")

TINY = 1e-30  # a floor for logarithms and divisions, which float32 can hold

AnyArray = Array | np.ndarray
"""An array on a device or on the host."""


def traced(*values: object) -> bool:
    """Whether any of these holds a tracer, whose numbers the host cannot read."""
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))


def to_host(x: Any) -> np.ndarray:
    """The whole array in NumPy, also where its shards are spread over processes."""
    if isinstance(x, jax.Array) and not (x.is_fully_addressable or x.is_fully_replicated):
        from jax.experimental.multihost_utils import process_allgather

        return process_allgather(x, tiled=True)
    return np.asarray(x)


def log(x: AnyArray) -> Array:
    """A logarithm that stays finite at zero."""
    return jnp.log(jnp.maximum(x, TINY))


def normalise(x: Array, axis: int = -1) -> Array:
    """Scale to sum to 1 along `axis`. All zeros become uniform."""
    total = x.sum(axis, keepdims=True)
    return jnp.where(total > 0, x / jnp.where(total > 0, total, 1), 1 / x.shape[axis])


def unrolls(length: int) -> bool:
    """XLA hands a CPU's sums and products to libraries that are slow on an axis this short."""
    return length <= 8 and on_cpu()


@per_platform
def fold(op: Callable[[Array, Array], Array], x: Array) -> Array:
    """Reduce the last axis by `jnp.add` or `jnp.maximum`."""
    if unrolls(x.shape[-1]):
        return reduce(op, (x[..., k] for k in range(x.shape[-1])))
    return x.sum(-1) if op is jnp.add else x.max(-1)


def sum_over(x: Array, axis: int) -> Array:
    """`x.sum(axis)` for an axis other than the last, which a CPU does far faster as a product."""
    return jnp.tensordot(jnp.ones(x.shape[axis], x.dtype), x, (0, axis), precision="highest")


@per_platform
def matmul(a: Float[Array, "*B I J"], b: Float[Array, "*B J K"]) -> Float[Array, "*B I K"]:
    """The products of many small matrices."""
    if unrolls(a.shape[-1]):
        return reduce(jnp.add, (a[..., j, None] * b[..., j, None, :] for j in range(a.shape[-1])))
    return einsum("...ij,...jk->...ik", a, b)


def inverted(matrices: Float[Array, "B P P"]) -> Float[Array, "B P P"]:
    """The inverses of matrices that need no pivoting, by Gauss-Jordan elimination.

    On a CPU, two batches of `jnp.linalg.inv` at once can wait for each other's threads for ever.
    """

    def eliminate(k: Array, a: Array) -> Array:
        unit, pivot = jnp.arange(a.shape[1]) == k, a[:, k, k, None]
        row = jnp.where(unit, 1, a[:, k]) / pivot
        rest = jnp.where(unit, 0, a) - a[:, :, k, None] * row[:, None]
        return jnp.where(unit[:, None], row[:, None], rest)

    return lax.fori_loop(0, matrices.shape[1], eliminate, matrices)


def once(compute: Callable[[], Array], codes: Array) -> Array:
    """A result that XLA stores, where it would else compute it afresh in all that reads it.

    It takes a branch, on `codes` that are never negative, since a CPU's compiler drops barriers.
    """
    blank = jax.eval_shape(compute)
    return lax.cond(codes[(0,) * codes.ndim] >= 0, compute, lambda: jnp.zeros_like(blank))


def argmax(x: Array) -> Array:
    """Along the last axis."""
    if not unrolls(x.shape[-1]):
        return x.argmax(-1)
    best, index = x[..., 0], jnp.zeros(x.shape[:-1], jnp.int8)
    for k in range(1, x.shape[-1]):
        best, index = jnp.maximum(best, x[..., k]), jnp.where(x[..., k] > best, k, index)
    return index


def softmax(scores: Float[Array, "*N K"]) -> tuple[Float[Array, "*N K"], Float[Array, "*N"]]:
    """The probabilities that log-scores stand for, and the logarithm of their normaliser."""
    top = lax.stop_gradient(fold(jnp.maximum, scores))
    weights = jnp.exp(scores - top[..., None])
    total = fold(jnp.add, weights)
    return weights / total[..., None], top + jnp.log(total)


def uniform(key: PRNGKeyArray, shape: tuple[int, ...]) -> Array:
    """Draw uniform numbers by MurmurHash3, as `jax.random.uniform` takes a second to compile."""
    seed = jax.random.key_data(key)
    x = jnp.arange(prod(shape), dtype=jnp.uint32) * jnp.uint32(0x9E3779B9) + seed[0]
    for multiplier in (0x85EBCA6B, 0xC2B2AE35):
        x = (x ^ (x >> 16) ^ seed[-1]) * jnp.uint32(multiplier)
    return ((x ^ (x >> 16)) >> 8).reshape(shape) / 2**24


def host_generator(key: PRNGKeyArray) -> np.random.Generator:
    """NumPy's generator for a JAX key, for what is drawn on the host."""
    return np.random.default_rng(jax.random.key_data(key).tolist())
