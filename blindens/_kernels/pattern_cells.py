"""The votes of a dense panel by group, with each distinct pattern of a group's votes held once.

A group of four has at most K⁴ patterns, however many items there are. Work on a cell is then done
once for all the items that share it, and an item costs one look-up for each group.
"""

from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, PyTree

from blindens._kernels.arrays import einsum, to_host
from blindens._kernels.cells import Cells
from blindens._kernels.packing import add_rows, rows_of, widened
from blindens._kernels.padded_panel import PaddedPanel
from blindens._kernels.padding import padded_size
from blindens._kernels.panel import DensePanel, static
from blindens._kernels.platforms import per_platform
from blindens._util.grids import entries

ROW = 32  # cells, all of one group
ITEMS_A_CELL = 4  # with fewer, the items' own cells would be as fast
VOTES_A_CELL, GROUPS = 16, 32  # the least room, which costs nothing while it is empty


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class PatternCells(Cells):
    """A cell is a pattern. Its shapes have room to spare, so that groupings share a program.

    The first `use` groups are real. `of_items` adds up the rows of the items that share a cell.
    """

    patterns: PaddedPanel  # its items are the cells
    cell: Int[Array, "L N"]
    row_group: Int[Array, " R"]
    use: Int[Array, ""]
    group: Int[Array, " M"]
    groups: int = static()
    classes: int = static()

    @property
    def items(self) -> int:  # type: ignore[override]
        return self.cell.shape[1]

    def gather(self, table: Array) -> Float[Array, "R ROW C"]:
        return self.patterns.gather(table).reshape(-1, ROW, table.shape[-1])

    def scatter(self, weights: Array) -> Array:
        return self.patterns.scatter(weights.reshape(-1, weights.shape[-1]))

    def to_items(self, values: Array) -> Array:
        rows = values.reshape(-1, values.shape[-1])
        empty = jnp.zeros((self.items, rows.shape[1]), rows.dtype)
        return lax.fori_loop(0, self.use, lambda k, x: x + rows_of(rows, self.cell[k]), empty)

    @per_platform
    def of_items(self, values: Array) -> Array:
        rows = widened(values)
        empty = jnp.zeros((self.patterns.items, rows.shape[1]), rows.dtype)
        sums = lax.fori_loop(0, self.use, lambda k, x: add_rows(x, self.cell[k], rows), empty)
        return sums[:, : values.shape[1]].reshape(-1, ROW, values.shape[1])

    def times(self, rows: Array, matrices: Array) -> Array:
        return einsum("rnh,rhk->rnk", rows, matrices[self.row_group])

    def outer(self, left: Array, right: Array) -> Array:
        return jax.ops.segment_sum(einsum("rnh,rnk->rhk", left, right), self.row_group, self.groups)

    def in_blocks(
        self, f: Callable[..., tuple[PyTree, PyTree]], *arrays: PyTree, width: int
    ) -> PyTree:
        return f(self, jnp.ones(self.items, bool), *arrays)


def pattern_cells(panel: DensePanel, group: Int[np.ndarray, " M"]) -> PatternCells | None:
    """Lay the patterns out, on the host. The result is None if they are too many to pay."""
    votes, count = to_host(panel.votes), int(group.max()) + 1
    room, start = padded_size(panel.items) // (ITEMS_A_CELL * ROW) * ROW, 0
    groups = min(padded_size(count, GROUPS), panel.annotators)
    cell = np.zeros((groups, panel.items), np.min_scalar_type(room))
    row_group, cast = np.zeros(room // ROW, np.int32), []
    for number in range(count):
        members = np.flatnonzero(group == number)
        if (found := _patterns(votes, members, panel.classes, room - start)) is None:
            return None
        pattern, example = found
        place, member, vote = entries(votes[example[:, None], members])
        cast.append((start + place, members[member], vote))
        cell[number], row_group[start // ROW :] = start + pattern, number
        start += -(-len(example) // ROW) * ROW
    item, annotator, label = map(np.concatenate, zip(*cast, strict=True))
    slots = padded_size(len(item) + 1, padded_size(VOTES_A_CELL * room))
    patterns = PaddedPanel.holding(
        (item, annotator, label), np.ones(room, bool), panel.annotators, panel.classes, slots
    )
    arrays = jax.device_put((cell, row_group, np.int32(count), group.astype(np.int32)))
    return PatternCells(patterns, *arrays, groups, panel.classes)  # type: ignore[call-arg]


def _patterns(
    votes: np.ndarray, members: np.ndarray, classes: int, most: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Number the members' distinct patterns of votes: each item's, and an item for each."""
    pattern, count = np.zeros(len(votes), np.intp), 1
    for member in members:
        code = pattern * (classes + 1) + votes[:, member] + 1
        number = np.cumsum(np.bincount(code) > 0) - 1
        if (count := number[-1] + 1) > most:
            return None
        pattern = number[code]
    example = np.zeros(count, np.intp)
    example[pattern] = np.arange(len(votes))
    return pattern, example
