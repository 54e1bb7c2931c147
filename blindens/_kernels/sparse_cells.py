"""The votes of a sparse panel by group, as a flat list of the cells that hold a vote."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Bool, Float, Int, PyTree

from blindens._kernels.arrays import to_host
from blindens._kernels.cells import Cells
from blindens._kernels.compiling import jit
from blindens._kernels.packing import add_rows, long_sums, rows_of
from blindens._kernels.padded_panel import PaddedPanel
from blindens._kernels.padding import pad, padded_size
from blindens._kernels.panel import Panel, SparsePanel, static
from blindens._kernels.platforms import outermost

LEAST_CELLS = 2**14  # up to here, every grouping of a padded panel has one shape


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

    def to_grid(self, values: Array) -> Array:
        empty = jnp.zeros((self.items, self.groups, *values.shape[1:]), values.dtype)
        return empty.at[self.cell_item, self.cell_group].set(values)

    def most_probable(self, table: Array, offset: Array) -> Panel:
        if not outermost():  # a sparse panel is laid out on the host
            return super().most_probable(table, offset)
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


def sparse_cells(panel: Panel, group: Int[np.ndarray, " M"]) -> SparseCells:
    """Lay the cells out, on the host."""
    count = int(group.max()) + 1
    item, annotator, label = panel.triples()
    pairs = item.astype(np.int64) * panel.annotators + annotator
    voters, voter, repeats = np.unique(pairs, return_inverse=True, return_counts=True)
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
