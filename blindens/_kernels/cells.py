"""Votes by group, for the models that give each group a hidden label on each item.

A cell is one group on one item. Dense panels have a cell for every pair, with shape (L, N).
Sparse panels have a flat list of the cells that hold a vote.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.typing import ArrayLike
from jaxtyping import Array, Bool, Float, Int, PyTree

from blindens._kernels import packing
from blindens._kernels.arrays import argmax, einsum, on_cpu, sum_over, to_host, unrolls
from blindens._kernels.blocks import over_items
from blindens._kernels.compiling import jit, light_jit
from blindens._kernels.packing import add_rows, long_sums, rows_of, widened
from blindens._kernels.padded_panel import PaddedPanel
from blindens._kernels.padding import pad, padded_size
from blindens._kernels.panel import DensePanel, Panel, SparsePanel, static

BLOCK_FLOATS = 2**20  # per temporary on a CPU, so that a block stays in cache
MOST_PATTERNS = 2**25
LEAST_CELLS = 2**14  # up to here, every grouping of a padded panel has one shape


class Cells:
    """The votes of a panel, split by group."""

    group: Int[Array, " M"]
    groups: int
    classes: int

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

    def in_blocks(
        self, f: Callable[..., tuple[PyTree, PyTree]], *arrays: PyTree, width: int
    ) -> PyTree:
        """`over_items` of `f(cells, counted, *arrays)`, where `f` holds `width` numbers a cell."""
        raise NotImplementedError

    def most_probable(self, table: Float[Array, "M K K"], offset: Float[Array, "L K"]) -> Panel:
        """The argmax of `gather(table) + offset`, as the votes of a panel of groups."""
        raise NotImplementedError


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class DenseCells(Cells):
    codes: Int[Array, "P N"]
    layout: packing.Packing
    group: Int[Array, " M"]
    groups: int = static()
    classes: int = static()
    base: int = static()
    even: bool = static()  # every group has the same number of packs
    mesh: Mesh | None = static()

    def gather(self, table: Array) -> Array:
        tables = packing.expand(table, self.layout.members, self.base)

        def add(pack: Array, total: Array) -> Array:
            group = self.layout.group[pack]
            rows = total[group] + rows_of(tables[pack], self.codes[pack])
            return lax.dynamic_update_index_in_dim(total, rows, group, 0)

        empty = jnp.zeros((self.groups, self.codes.shape[1], table.shape[-1]), table.dtype)
        return lax.fori_loop(0, len(tables), add, empty)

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

    def to_items(self, values: Array) -> Array:
        return sum_over(values, 0)

    def to_groups(self, values: Array) -> Array:
        return sum_over(values, 1)

    def of_items(self, values: Array) -> Array:
        return values[None]

    def of_groups(self, values: Array) -> Array:
        return values[:, None]

    def times(self, rows: Array, matrices: Array) -> Array:
        matrices = widened(widened(matrices, 4).mT, 4).mT
        return einsum("lnh,lhk->lnk", widened(rows, 4), matrices)[..., : self.classes]

    def outer(self, left: Array, right: Array) -> Array:
        sums = einsum("lnh,lnk->lhk", widened(left, 4), widened(right, 4))
        return sums[:, : self.classes, : self.classes]

    def in_blocks(
        self, f: Callable[..., tuple[PyTree, PyTree]], *arrays: PyTree, width: int
    ) -> PyTree:
        def block(counted: Array, codes: Array, *parts: Array) -> tuple[PyTree, PyTree]:
            return f(replace(self, codes=codes), counted, *parts)

        floats = BLOCK_FLOATS if on_cpu() else 64 * BLOCK_FLOATS
        size = max(floats // (self.groups * width), 8 * self.base ** self.layout.members.shape[1])
        axes = (1, *[0] * len(arrays))
        return over_items(block, (self.codes, *arrays), axes, block=size, mesh=self.mesh)

    def most_probable(self, table: Array, offset: Array) -> Panel:
        complete = self.base == self.classes
        patterns = self.base ** (self.layout.members.size // self.groups)
        few = patterns <= min(4 * self.codes.shape[1], MOST_PATTERNS // self.groups)
        if complete and self.even and few and unrolls(self.classes):
            # Separate programs, since XLA would fuse them into one that decides each item afresh.
            labels = self._look_up(_label_patterns(self._pack_scores(table, offset))).T
        else:
            labels = self._label_items(table, offset)
        return DensePanel(labels, self.classes, complete, self.mesh, checked=True)

    @jit
    def _label_items(self, table: Array, offset: Array) -> Int[Array, "N L"]:
        def block(cells: Cells, counted: Array) -> tuple[Array, None]:
            labels = argmax(cells.gather(table) + offset[:, None])
            if self.base > self.classes:
                labels = jnp.where(cells.gather(jnp.ones_like(table[..., :1]))[..., 0], labels, -1)
            return labels.T.astype(jnp.int8 if self.classes < 128 else jnp.int32), None

        return self.in_blocks(block, width=self.classes)[0]

    @jit
    def _pack_scores(self, table: Array, offset: Array) -> Float[Array, "packs K L codes"]:
        """What each code of a group's first, second, ... pack adds to the score of each class."""
        sums = packing.expand(table, self.layout.members, self.base)
        sums = sums.reshape(self.groups, -1, *sums.shape[1:]).at[:, 0].add(offset[:, None])
        return sums.transpose(1, 3, 0, 2)

    @jit
    def _look_up(self, labels: Int[Array, "L *codes"]) -> Int[Array, "L N"]:
        def device(counted: Array, codes: Array) -> tuple[Array, None]:
            pattern = jnp.arange(self.groups)[:, None]
            for code in codes.reshape(self.groups, -1, codes.shape[1]).swapaxes(0, 1):
                pattern = pattern * labels.shape[1] + code
            return rows_of(labels.ravel(), pattern), None

        items = self.codes.shape[1]
        return over_items(device, (self.codes,), (1,), block=items, out_axis=1, mesh=self.mesh)[0]


@jit
def _label_patterns(scores: Float[Array, "packs K L codes"]) -> Int[Array, "L *codes"]:
    """The label of every pattern of a group's votes, with an axis for each of its packs."""
    axes = range(1, len(scores) + 1)

    def total(k: int) -> Array:
        others = ([other for other in axes if other != axis] for axis in axes)
        return reduce(jnp.add, map(jnp.expand_dims, scores[:, k], others))

    return argmax(jnp.stack([total(k) for k in range(scores.shape[1])], -1)).astype(jnp.int8)


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class SparseCells(Cells):
    """Votes belong to voters (one annotator on one item), and voters to cells.

    Those that fill a padded shape belong to its last item, which is not `real`.
    """

    code: Int[Array, " V"]
    share: Float[Array, " V"]
    voter: Int[Array, " V"]
    cell: Int[Array, " Q"]
    cell_item: Int[Array, " C"]
    cell_group: Int[Array, " C"]
    group: Int[Array, " M"]
    groups: int = static()
    classes: int = static()
    items: int = static()
    real: Bool[Array, " N"] | None = None

    def _rows(self, table: Array) -> Array:
        return rows_of(table.reshape(-1, table.shape[-1]), self.code)

    def gather(self, table: Array) -> Array:
        return _sums(self._rows(table), self.cell[self.voter], len(self.cell_item))

    def scatter(self, weights: Array) -> Array:
        rows = rows_of(weights, self.cell[self.voter])
        totals = long_sums(rows, self.code, len(self.group) * self.classes)
        return totals.reshape(len(self.group), self.classes, -1)

    def power_sums(self, table: Array, order: int) -> list[Array]:
        mean = _sums(self._rows(table) * self.share[:, None], self.voter, len(self.cell))
        return [_sums(mean**power, self.cell, len(self.cell_item)) for power in range(1, order + 1)]

    def to_items(self, values: Array) -> Array:
        return _sums(values, self.cell_item, self.items)

    def to_groups(self, values: Array) -> Array:
        return long_sums(values, self.cell_group, self.groups)

    def of_items(self, values: Array) -> Array:
        return rows_of(values, self.cell_item)

    def of_groups(self, values: Array) -> Array:
        return rows_of(values, self.cell_group)

    def times(self, rows: Array, matrices: Array) -> Array:
        def add(k: ArrayLike, total: Array) -> Array:
            return total + rows[..., k, None] * self.of_groups(matrices[:, k])

        size = rows.shape[-1]
        return lax.fori_loop(0, size, add, jnp.zeros_like(rows), unroll=size <= 8)

    def outer(self, left: Array, right: Array) -> Array:
        rows = lax.map(
            lambda k: self.to_groups(left[..., k, None] * right), jnp.arange(self.classes)
        )
        return rows.swapaxes(0, 1)

    def in_blocks(
        self, f: Callable[..., tuple[PyTree, PyTree]], *arrays: PyTree, width: int
    ) -> PyTree:
        return f(self, jnp.ones(self.items, bool) if self.real is None else self.real, *arrays)

    def most_probable(self, table: Array, offset: Array) -> Panel:
        votes = jax.device_get((self.cell_item, self.cell_group, self._labels(table, offset)))
        if self.real is None:
            return SparsePanel.from_triples(*votes, (self.items, self.groups, self.classes))  # type: ignore[call-arg]
        real = to_host(self.real)
        kept: PyTree = tuple(column[real[votes[0]]] for column in votes)
        return PaddedPanel.holding(kept, real, self.groups, self.classes, len(self.cell_item))

    @jit
    def _labels(self, table: Array, offset: Array) -> Int[Array, " C"]:
        return jnp.argmax(self.gather(table) + self.of_groups(offset), -1)


def _sums(rows: Array, index: Array, count: int) -> Array:
    return add_rows(jnp.zeros((count, rows.shape[1]), rows.dtype), index, rows)


pack = light_jit(packing.pack, static_argnums=(2, 3))


def split(panel: Panel, groups: Sequence[int] | np.ndarray | None = None) -> Cells:
    """Split a panel by each annotator's group, numbered from 0 with no gaps.

    `groups` is never traced. A sparse panel is laid out on the host, so split it outside `jit`.
    """
    group = np.zeros(panel.annotators, np.int32) if groups is None else np.asarray(groups, np.int32)
    count = int(group.max()) + 1
    if isinstance(panel, DensePanel):
        layout = packing.lay_out(group, base=panel.base, items=panel.items)
        even = bool(np.ptp(np.bincount(layout.group)) == 0)
        codes = pack(panel.votes, layout.members, panel.base, panel.mesh)
        layout, placed = jax.device_put((layout, group))
        return DenseCells(codes, layout, placed, count, panel.classes, panel.base, even, panel.mesh)
    item, annotator, label = panel.triples()
    voters, voter, repeats = np.unique(
        item.astype(np.int64) * panel.annotators + annotator,
        return_inverse=True,
        return_counts=True,
    )
    voter_item, voter_annotator = np.divmod(voters, panel.annotators)
    cells, cell = np.unique(voter_item * count + group[voter_annotator], return_inverse=True)
    arrays = [annotator * panel.classes + label, 1 / repeats[voter], voter, cell]
    arrays += np.divmod(cells, count)
    if panel.real is not None:
        slots = panel.slots
        room = min(slots, padded_size(panel.items * len(np.unique(group)), LEAST_CELLS))
        sizes, fills = [slots] * 4 + [room] * 2, (0, 0, slots - 1, room - 1, panel.items - 1, 0)
        arrays = list(map(pad, arrays, sizes, fills))
    placed = jax.device_put((*arrays, group))
    return SparseCells(*placed, count, panel.classes, panel.items, panel.real)  # type: ignore[call-arg]
