"""Several annotators' votes as one integer, so that one table look-up serves them all.

A pack of p annotators who can each give B answers has B^p codes. B is the number of classes,
plus one for "no vote" where votes are missing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jaxtyping import Array, Float, Int

from blindens._kernels.blocks import over_items
from blindens._kernels.platforms import on_cpu, per_platform

TABLE_ROWS = 1024  # for one pack, so that its table stays in the cache
SUM_BLOCK = 16384  # items in one float32 sum, which limits its rounding


class Packing(NamedTuple):
    """The annotators in each pack (-1 pads it), and the group that the pack belongs to."""

    members: Int[Array, "P p"]
    group: Int[Array, " P"]


def lay_out(groups: Sequence[int] | np.ndarray, *, base: int, items: int) -> Packing:
    """Pack each group's annotators apart, into tables that stay small beside the items."""
    groups = np.asarray(groups)
    width, largest = 1, np.bincount(groups).max()
    while width < largest and max(base, 2) ** (width + 1) <= min(TABLE_ROWS, items // 8):
        width += 1
    packs = []
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        packs.append(np.pad(members, (0, -len(members) % width), constant_values=-1))
    table = np.concatenate(packs).reshape(-1, width).astype(np.int32)
    return Packing(table, groups[table[:, 0]].astype(np.int32))  # type: ignore[arg-type]


@per_platform
def pack(
    votes: Int[Array, "N M"], members: Int[Array, "P p"], base: int, mesh: Mesh | None = None
) -> Int[Array, "P N"]:
    """Each pack's code on each item. The first member is the most significant digit."""
    width = members.shape[1]
    dtype = jnp.int16 if base**width < 2**15 else jnp.int32

    def block(counted: Array, votes: Array) -> tuple[Array, None]:
        by_annotator = votes.T

        def code_of(pack: Array) -> Array:
            code = jnp.zeros(len(votes), dtype)
            for member in pack:
                digit = lax.dynamic_index_in_dim(by_annotator, member, 0, False).astype(dtype)
                code = code * base + jnp.where(digit < 0, base - 1, digit) * (member >= 0)
            return code

        # A loop makes a CPU transpose the block once, and then read whole rows.
        return lax.map(code_of, members) if on_cpu() else jax.vmap(code_of)(members), None

    # Votes that the cache holds go at once, which lets XLA cancel an earlier transposition.
    cells = 2**20 if on_cpu() and votes.size > 2**24 else 2**27
    size = max(1024, cells // members.size)
    return over_items(block, (votes,), (0,), block=size, out_axis=1, mesh=mesh)[0]


def expand(
    table: Float[Array, "M K C"], members: Int[Array, "P p"], base: int
) -> Float[Array, "P codes C"]:
    """For every code of every pack, the sum of the rows of `table` that its votes pick."""
    rows = jnp.pad(table, ((0, 1), (0, base - table.shape[1]), (0, 0)))[members]  # [P, p, B, C]
    packs, width, _, columns = rows.shape
    sums = rows[:, 0]
    for place in range(1, width):
        sums = (sums[:, :, None] + rows[:, place, None]).reshape(packs, -1, columns)
    return sums


def contract(
    cells: Float[Array, "P codes C"], members: Int[Array, "P p"], base: int, shape: tuple[int, int]
) -> Float[Array, "M K C"]:
    """The transpose of `expand`: totals per code become totals per annotator and vote."""
    (packs, width), columns = members.shape, cells.shape[-1]
    margins = []
    for _ in range(width):
        cells = cells.reshape(packs, base, -1, columns)
        margins.append(cells.sum(2))
        cells = cells.sum(1)
    totals = jnp.zeros((shape[0] + 1, base, columns), cells.dtype)
    return totals.at[members].add(jnp.stack(margins, 1))[:-1, : shape[1]]


def rows_of(table: Array, index: Array) -> Array:
    """`table[index]`, for an index known to be in range."""
    return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def add_rows(table: Array, index: Array, rows: Array | int) -> Array:
    """Add `rows` to `table[index]`, for an index known to be in range."""
    return table.at[index].add(rows, mode="promise_in_bounds", wrap_negative_indices=False)


def widened(rows: Array, multiple: int | None = None) -> Array:
    """`rows` padded with zeros to whole vector registers: a CPU is then up to thrice as fast.

    The default `multiple` of columns is the best one for `add_rows`.
    """
    columns = rows.shape[-1]
    multiple = multiple or (1 if columns <= 2 else 4 if columns <= 4 else 8)
    extra = -columns % multiple if on_cpu() else 0
    return jnp.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, extra)])


def look_up(tables: Float[Array, "P codes C"], codes: Int[Array, "P N"]) -> Float[Array, "N C"]:
    """The sum over packs of each item's row. One table, with no pack axis, serves every pack."""

    def add(index: Array, total: Array) -> Array:
        return total + rows_of(tables if tables.ndim == 2 else tables[index], codes[index])

    empty = jnp.zeros((codes.shape[1], tables.shape[-1]), tables.dtype)
    return lax.fori_loop(0, len(codes), add, empty, unroll=len(codes) <= 8)


@per_platform
def tally(
    weights: Float[Array, "N C"],
    codes: Int[Array, "P N"],
    rows: int,
    *,
    shared: bool,
    mesh: Mesh | None = None,
) -> Array:
    """The transpose of `look_up`: the items' weights added up by code, per pack or `shared`."""

    def block(counted: Array, weights: Array, codes: Array) -> tuple[None, Array]:
        weights = widened(jnp.where(counted[:, None], weights, 0))
        empty = jnp.zeros((rows, weights.shape[1]), weights.dtype)
        if not shared:
            return None, lax.map(lambda c: add_rows(empty, c, weights), codes)
        few = len(codes) <= 8
        totals, _ = lax.scan(lambda t, c: (add_rows(t, c, weights), None), empty, codes, unroll=few)
        return None, totals

    size = max(SUM_BLOCK, 2 * rows)
    totals = over_items(block, (weights, codes), (0, 1), block=size, mesh=mesh)[1]
    return totals[..., : weights.shape[1]]


def long_sums(values: Float[Array, "N *C"], index: Int[Array, " N"], count: int) -> Array:
    """`segment_sum` in blocks, for an index in range. A million float32 terms would drift by 1%."""
    totals = tally(values.reshape(len(values), -1), index[None], count, shared=True)
    return totals.reshape(count, *values.shape[1:])
