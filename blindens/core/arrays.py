"""Small array helpers that every kernel shares."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, PartitionSpec
from jaxtyping import Array, Float

# The default is TF32 on recent GPUs and bfloat16 on TPUs: too coarse for counts and logarithms.
einsum = partial(jnp.einsum, precision="highest")

TINY = 1e-30
ITEM_AXIS = "items"


def on_cpu() -> bool:
    """Whether kernels are being traced for a CPU, where gathers beat matrix products."""
    chosen = jax.config.jax_default_device  # type: ignore[attr-defined]
    return (getattr(chosen, "platform", chosen) or jax.default_backend()) == "cpu"


def to_host(x: Any) -> np.ndarray:
    """The whole array in NumPy, also where its shards are spread over processes."""
    if isinstance(x, jax.Array) and not (x.is_fully_addressable or x.is_fully_replicated):
        from jax.experimental.multihost_utils import process_allgather

        return process_allgather(x, tiled=True)
    return np.asarray(x)


def log(x: Array) -> Array:
    """A logarithm that stays finite at zero."""
    return jnp.log(jnp.maximum(x, TINY))


def normalise(x: Array, axis: int = -1) -> Array:
    """Scale to sum to 1 along `axis`. All zeros become uniform."""
    total = x.sum(axis, keepdims=True)
    return jnp.where(total > 0, x / jnp.where(total > 0, total, 1), 1 / x.shape[axis])


def unrolls(length: int) -> bool:
    """XLA hands a CPU's sums and products to libraries that are slow on an axis this short."""
    return length <= 8 and on_cpu()


def fold(op: Callable[[Array, Array], Array], x: Array) -> Array:
    """Reduce the last axis by `jnp.add` or `jnp.maximum`."""
    if unrolls(x.shape[-1]):
        return reduce(op, (x[..., k] for k in range(x.shape[-1])))
    return x.sum(-1) if op is jnp.add else x.max(-1)


def sum_over(x: Array, axis: int) -> Array:
    """`x.sum(axis)` for an axis other than the last, which a CPU does far faster as a product."""
    return jnp.tensordot(jnp.ones(x.shape[axis], x.dtype), x, (0, axis), precision="highest")


def matmul(a: Float[Array, "*B I J"], b: Float[Array, "*B J K"]) -> Float[Array, "*B I K"]:
    """The products of many small matrices."""
    if unrolls(a.shape[-1]):
        return reduce(jnp.add, (a[..., j, None] * b[..., j, None, :] for j in range(a.shape[-1])))
    return einsum("...ij,...jk->...ik", a, b)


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


def over_items(
    f: Callable[..., tuple[Any, Any]],
    arrays: Any,
    axes: Any,
    *,
    block: int,
    out_axis: int = 0,
    mesh: Mesh | None = None,
) -> tuple[Any, Any]:
    """Run `f(fresh, *arrays)` on blocks of items, and on every device of `mesh` side by side.

    Blocks bound the temporaries, and keep float32 sums from drifting. `axes` gives the item axis
    of each array. `f` returns per-item arrays (items along `out_axis`) and totals, which are
    added up. The last block overlaps its neighbour, so totals must count only `fresh` items.
    """
    if mesh is not None:

        def on_device(*shards: Array) -> tuple[Any, Any]:
            each, totals = over_items(f, shards, axes, block=block, out_axis=out_axis)
            return each, lax.psum(totals, ITEM_AXIS)

        return jax.shard_map(
            on_device,
            mesh=mesh,
            in_specs=tuple(along(axis) for axis in axes),
            out_specs=(along(out_axis), PartitionSpec()),
            check_vma=False,
        )(*arrays)

    items = arrays[0].shape[axes[0]]
    if items <= block:
        return f(jnp.ones(items, bool), *arrays)
    blocks = -(-items // block)
    size = -(-items // blocks)

    def run(index: Any) -> tuple[Any, tuple[Any, Any]]:
        start = jnp.minimum(index * size, items - size)
        parts = [
            None if x is None else lax.dynamic_slice_in_dim(x, start, size, axis)
            for x, axis in zip(arrays, axes, strict=True)
        ]
        return start, f(start + jnp.arange(size) >= index * size, *parts)

    def step(index: Array, carry: tuple[Any, Any]) -> tuple[Any, Any]:
        start, (each, totals) = run(index)
        totals = lax.optimization_barrier(totals)  # or XLA scatters straight into the running sum
        place = partial(lax.dynamic_update_slice_in_dim, start_index=start, axis=out_axis)
        return jax.tree.map(place, carry[0], each), jax.tree.map(jnp.add, carry[1], totals)

    def whole(x: Any) -> Array:
        return jnp.zeros((*x.shape[:out_axis], items, *x.shape[out_axis + 1 :]), x.dtype)

    each, totals = jax.eval_shape(run, 0)[1]
    empty = jax.tree.map(whole, each), jax.tree.map(jnp.zeros_like, totals)
    return lax.fori_loop(0, blocks, step, empty)


def along(axis: int) -> PartitionSpec:
    """Items along `axis` are spread over the devices."""
    return PartitionSpec(*[None] * axis, ITEM_AXIS)
