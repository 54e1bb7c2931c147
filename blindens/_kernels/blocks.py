"""Work on items a block at a time, and on several devices side by side."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import Mesh, PartitionSpec
from jax.typing import ArrayLike
from jaxtyping import Array, PyTree

ITEM_AXIS = "items"

OnBlock = Callable[..., tuple[PyTree, PyTree]]


def over_items(
    f: OnBlock,
    arrays: PyTree,
    axes: PyTree,
    *,
    block: int,
    out_axis: int = 0,
    mesh: Mesh | None = None,
) -> tuple[PyTree, PyTree]:
    """Run `f(counted, *arrays)` on blocks of items, and on every device of `mesh` side by side.

    Blocks bound the temporaries, and keep float32 sums from drifting. `axes` gives the item axis
    of each array. `f` returns per-item arrays (items along `out_axis`) and totals, which are
    added up. The last block overlaps its neighbour, so a total must mask its items by `counted`.
    """
    if mesh is not None:

        def on_device(*shards: Array) -> tuple[PyTree, PyTree]:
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

    def run(index: ArrayLike) -> tuple[PyTree, tuple[PyTree, PyTree]]:
        start = jnp.minimum(index * size, items - size)
        parts = [
            None if x is None else lax.dynamic_slice_in_dim(x, start, size, axis)
            for x, axis in zip(arrays, axes, strict=True)
        ]
        return start, f(start + jnp.arange(size) >= index * size, *parts)

    def step(index: Array, carry: tuple[PyTree, PyTree]) -> tuple[PyTree, PyTree]:
        start, (each, totals) = run(index)
        totals = lax.optimization_barrier(totals)  # or XLA scatters straight into the running sum
        place = partial(lax.dynamic_update_slice_in_dim, start_index=start, axis=out_axis)
        return jax.tree.map(place, carry[0], each), jax.tree.map(jnp.add, carry[1], totals)

    def whole(x: PyTree) -> Array:
        return jnp.zeros((*x.shape[:out_axis], items, *x.shape[out_axis + 1 :]), x.dtype)

    each, totals = jax.eval_shape(run, 0)[1]
    empty = jax.tree.map(whole, each), jax.tree.map(jnp.zeros_like, totals)
    return lax.fori_loop(0, blocks, step, empty)


def along(axis: int) -> PartitionSpec:
    """Items along `axis` are spread over the devices."""
    return PartitionSpec(*[None] * axis, ITEM_AXIS)
