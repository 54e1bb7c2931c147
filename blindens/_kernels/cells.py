"""Votes by group, for the models that give each group a hidden label on each item.

A cell is one group on one item. Dense and soft panels have a cell for every pair, with shape
(L, N). Sparse panels have `SparseCells`.
"""

from dataclasses import dataclass, replace
from functools import reduce

import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import Mesh
from jaxtyping import Array, Bool, Float, Int, PyTree, Shaped

from blindens._kernels import packing
from blindens._kernels.arrays import argmax, einsum, once, sum_over, unrolls
from blindens._kernels.blocks import OnBlock, over_items
from blindens._kernels.compiling import jit, light_jit
from blindens._kernels.packing import add_rows, rows_of, widened
from blindens._kernels.panel import DensePanel, Panel, static
from blindens._kernels.platforms import on_cpu, per_platform

BLOCK_FLOATS = 2**18  # per temporary on a CPU, so that a block stays in one core's cache


class Cells:
    """The votes of a panel, split by group.

    `real` counts the panel's real items that each item here stands for: 0 for padding, and more
    than 1 where items with the same votes are held once. None means 1 each.
    """

    group: Int[Array, " M"]
    groups: int
    classes: int
    items: int
    real: Shaped[Array, " N"] | None = None

    def gather(self, table: Float[Array, "M K C"]) -> Float[Array, "*cells C"]:
        """For each cell, the sum of `table[annotator, vote]` over its votes."""
        raise NotImplementedError

    def scatter(self, weights: Float[Array, "*cells C"]) -> Float[Array, "M K C"]:
        """The transpose of `gather`."""
        raise NotImplementedError

    def power_sums(self, table: Float[Array, "M K C"], order: int) -> list[Array]:
        """`gather` of the table's first `order` powers, with an annotator's repeats averaged."""
        raise NotImplementedError

    def to_items(self, values: Float[Array, "*cells C"]) -> Float[Array, "N C"]:
        """The sum over each item's cells."""
        raise NotImplementedError

    def to_groups(self, values: Float[Array, "*cells C"]) -> Float[Array, "L C"]:
        """The sum over each group's cells."""
        raise NotImplementedError

    def to_grid(self, values: Float[Array, "*cells"]) -> Float[Array, "N L ..."]:
        """The cells' values by item and group, with zeros where there is no cell."""
        raise NotImplementedError

    def of_items(self, values: Float[Array, "N C"]) -> Float[Array, "*cells C"]:
        """Each cell's item's row, or something that broadcasts to it."""
        raise NotImplementedError

    def of_groups(self, values: Float[Array, "L C"]) -> Float[Array, "*cells C"]:
        """Each cell's group's row, or something that broadcasts to it."""
        raise NotImplementedError

    def times(self, rows: Float[Array, "*cells K"], matrices: Float[Array, "L K K"]) -> Array:
        """Each cell's row times its group's matrix."""
        raise NotImplementedError

    def outer(self, left: Float[Array, "*cells K"], right: Array) -> Float[Array, "L K K"]:
        """The sum of outer products over each group's cells."""
        raise NotImplementedError

    def in_blocks(self, f: OnBlock, *arrays: PyTree, width: int) -> PyTree:
        """`over_items` of `f(cells, counted, *arrays)`, where `f` holds `width` numbers a cell."""
        return f(self, jnp.ones(self.items, bool) if self.real is None else self.real, *arrays)

    def most_probable(self, table: Float[Array, "M K K"], offset: Float[Array, "L K"]) -> Panel:
        """The argmax of `gather(table) + offset`, as the votes of a panel of groups."""
        labels = (self.gather(table) + self.of_groups(offset)).argmax(-1)
        return DensePanel(self.to_grid((labels + 1) * self.voted()[..., 0]) - 1, self.classes)

    def voted(self) -> Bool[Array, "*cells 1"]:
        """Which cells hold a vote."""
        return self.gather(jnp.ones((len(self.group), self.classes, 1))) > 0


class GridCells(Cells):
    """A cell for every group on every item."""

    def to_grid(self, values: Array) -> Array:
        return values.swapaxes(0, 1)

    def to_items(self, values: Array) -> Array:
        return sum_over(values, 0)

    def to_groups(self, values: Array) -> Array:
        return sum_over(values, 1)

    def of_items(self, values: Array) -> Array:
        return values[None]

    def of_groups(self, values: Array) -> Array:
        return values[:, None]

    @per_platform
    def times(self, rows: Array, matrices: Array) -> Array:
        matrices = widened(widened(matrices, 4).mT, 4).mT
        return einsum("lnh,lhk->lnk", widened(rows, 4), matrices)[..., : self.classes]

    @per_platform
    def outer(self, left: Array, right: Array) -> Array:
        sums = einsum("lnh,lnk->lhk", widened(left, 4), widened(right, 4))
        return sums[:, : self.classes, : self.classes]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class DenseCells(GridCells):
    codes: Int[Array, "P N"]
    layout: packing.Packing
    group: Int[Array, " M"]
    groups: int = static()
    classes: int = static()
    base: int = static()
    even: bool = static()  # every group has the same number of packs
    mesh: Mesh | None = static()

    @property
    def items(self) -> int:  # type: ignore[override]
        return self.codes.shape[1]

    @property
    def _few_packs(self) -> bool:
        """Whether a cell's sum is best taken in one pass, and not in a loop over the packs."""
        return self.even and unrolls(len(self.codes) // self.groups)

    def _sums(self, tables: Float[Array, "P codes C"], codes: Int[Array, "P N"]) -> Array:
        """Each cell's sum of its packs' rows, if they are few."""
        first = jnp.arange(self.groups)[:, None] * tables.shape[1]
        tables, codes = (x.reshape(self.groups, -1, *x.shape[1:]) for x in (tables, codes))
        tables = tables.swapaxes(0, 1).reshape(codes.shape[1], -1, tables.shape[-1])
        return reduce(jnp.add, (rows_of(x, first + codes[:, k]) for k, x in enumerate(tables)))

    @per_platform
    def gather(self, table: Array) -> Array:
        tables = packing.expand(table, self.layout.members, self.base)
        if self._few_packs:
            return once(lambda: self._sums(tables, self.codes), self.codes)

        def add(pack: Array, total: Array) -> Array:
            group = self.layout.group[pack]
            rows = total[group] + rows_of(tables[pack], self.codes[pack])
            return lax.dynamic_update_index_in_dim(total, rows, group, 0)

        empty = jnp.zeros((self.groups, self.codes.shape[1], table.shape[-1]), table.dtype)
        return lax.fori_loop(0, len(tables), add, empty)

    @per_platform
    def scatter(self, weights: Array) -> Array:
        members = self.layout.members
        columns, weights = weights.shape[-1], widened(weights)
        empty = jnp.zeros((self.base ** members.shape[1], weights.shape[-1]), weights.dtype)
        totals = lax.map(
            lambda pack: add_rows(empty, pack[0], weights[pack[1]]), (self.codes, self.layout.group)
        )[..., :columns]
        return packing.contract(totals, members, self.base, (len(self.group), self.classes))

    def power_sums(self, table: Array, order: int) -> list[Array]:
        powers = jnp.concatenate([table**power for power in range(1, order + 1)], -1)
        return jnp.split(self.gather(powers), order, -1)

    @per_platform
    def in_blocks(self, f: OnBlock, *arrays: PyTree, width: int) -> PyTree:
        def block(counted: Array, codes: Array, *parts: Array) -> tuple[PyTree, PyTree]:
            return f(replace(self, codes=codes), counted, *parts)

        rows = self.base ** self.layout.members.shape[1]
        size = max(_block_floats() // (self.groups * width), 8 * rows)
        axes = (1, *[0] * len(arrays))
        return over_items(block, (self.codes, *arrays), axes, block=size, mesh=self.mesh)

    @per_platform
    def most_probable(self, table: Array, offset: Array) -> Panel:
        complete = self.base == self.classes
        if complete and self._few_packs and unrolls(self.classes):
            labels = self._label_in_one_pass(table, offset).T
        else:
            labels = self._label_items(table, offset)
        return DensePanel(labels, self.classes, complete, self.mesh, checked=True)

    @jit
    def _label_items(self, table: Array, offset: Array) -> Int[Array, "N L"]:
        def block(cells: Cells, counted: Array) -> tuple[Array, None]:
            labels = argmax(cells.gather(table) + offset[:, None])
            if self.base > self.classes:
                labels = jnp.where(cells.voted()[..., 0], labels, -1)
            return labels.T.astype(jnp.int8 if self.classes < 128 else jnp.int32), None

        return self.in_blocks(block, width=self.classes)[0]

    @jit
    def _label_in_one_pass(self, table: Array, offset: Array) -> Int[Array, "L N"]:
        """With few packs a group and few classes, no score need be stored."""
        tables = packing.expand(table, self.layout.members, self.base)
        tables = tables.at[:: len(tables) // self.groups].add(offset[:, None])

        def device(counted: Array, codes: Array) -> tuple[Array, None]:
            return once(lambda: argmax(self._sums(tables, codes)).astype(jnp.int8), codes), None

        items = self.codes.shape[1]
        return over_items(device, (self.codes,), (1,), block=items, out_axis=1, mesh=self.mesh)[0]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class SoftCells(GridCells):
    votes: Float[Array, "N M K"]
    group: Int[Array, " M"]
    groups: int = static()
    classes: int = static()

    @property
    def items(self) -> int:  # type: ignore[override]
        return len(self.votes)

    def gather(self, table: Array) -> Array:
        return self.power_sums(table, 1)[0]

    def scatter(self, weights: Array) -> Array:
        return einsum("nmv,mnc->mvc", self.votes, weights[self.group])

    def power_sums(self, table: Array, order: int) -> list[Array]:
        each = einsum("nmv,mvc->mnc", self.votes, table)
        return [jax.ops.segment_sum(each**r, self.group, self.groups) for r in range(1, order + 1)]

    @per_platform
    def in_blocks(self, f: OnBlock, *arrays: PyTree, width: int) -> PyTree:
        def block(counted: Array, votes: Array, *parts: Array) -> tuple[PyTree, PyTree]:
            return f(replace(self, votes=votes), counted, *parts)

        size = max(_block_floats() // (len(self.group) * width), 64)
        return over_items(block, (self.votes, *arrays), (0,) * (1 + len(arrays)), block=size)


def _block_floats() -> int:
    return BLOCK_FLOATS if on_cpu() else 256 * BLOCK_FLOATS


pack = light_jit(packing.pack, static_argnums=(2, 3))
