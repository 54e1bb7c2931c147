"""The votes of a dense panel by group, with each distinct pattern of a group's votes held once.

A small group has few patterns, however many items there are. Work on a cell is then done once for
all the items that share it, and an item costs one look-up for each group. Items with the same votes
from everyone are held once too, with their count.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from blindens._kernels.arrays import einsum, to_host
from blindens._kernels.cells import Cells
from blindens._kernels.packing import add_rows, rows_of, widened
from blindens._kernels.padded_panel import PaddedPanel
from blindens._kernels.padding import pad, padded_size
from blindens._kernels.panel import DensePanel, static
from blindens._kernels.platforms import per_platform
from blindens._util.grids import distinct, entries

ROW = 32  # cells, all of one group
ITEMS_A_CELL = 4  # with fewer, a cell for each group on each item would be as fast
# The least room, so that groupings share a program.
CELLS, GROUPS, VOTES_A_CELL = 2**12, 32, 16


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
    real: Float[Array, " N"] = field()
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


class Patterns(NamedTuple):
    """The cells, the cells' `item` for each of the panel's, and an `example` for the way back."""

    cells: PatternCells
    item: np.ndarray
    example: np.ndarray


def by_pattern(panel: DensePanel, group: np.ndarray, gold: np.ndarray) -> Patterns | None:
    """Lay the patterns out, on the host, or give None if they are too many to save time.

    Items are alike only if their `gold` is too: a class, or -1.
    """
    votes, count, own = to_host(panel.votes), int(group.max()) + 1, np.arange(panel.items)
    alike = _distinct_rows([gold, *votes.T], panel.classes, panel.items * 3 // 4)
    item, example = alike or (own, own)
    example = pad(example, min(padded_size(len(example)), panel.items))
    cells = max(padded_size(len(example)), min(padded_size(panel.items), ITEMS_A_CELL * CELLS))
    room, groups = cells // (ITEMS_A_CELL * ROW) * ROW, min(padded_size(count, GROUPS), len(group))
    votes = votes[example] if alike else votes
    cell = np.zeros((groups, len(example)), np.min_scalar_type(room))
    row_group, cast, start = np.zeros(room // ROW, np.int32), [], 0
    for number in range(count):
        members = np.flatnonzero(group == number)
        found = _distinct_rows([votes[:, m] for m in members], panel.classes, room - start)
        if found is None:
            return None
        place, member, vote = entries(votes[found[1][:, None], members])
        cast.append((start + place, members[member], vote))
        cell[number], row_group[start // ROW :] = start + found[0], number
        start += -(-len(found[1]) // ROW) * ROW
    listed: Any = tuple(map(np.concatenate, zip(*cast, strict=True)))
    slots = padded_size(len(listed[0]) + 1, VOTES_A_CELL * room)
    patterns = PaddedPanel.holding(listed, np.ones(room, bool), len(group), panel.classes, slots)
    counts = np.bincount(item, minlength=len(example)).astype(np.float32)
    arrays = jax.device_put((cell, row_group, np.int32(count), np.int32(group), counts))
    return Patterns(PatternCells(patterns, *arrays, groups, panel.classes), item, example)  # type: ignore[call-arg]


def _distinct_rows(
    columns: list[np.ndarray], classes: int, most: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Number up to `most` distinct rows of some votes: each row's number, and a row for each."""
    pattern, count = np.zeros(len(columns[0]), np.intp), 1
    for column in columns:
        codes, pattern = distinct(pattern * (classes + 1) + column + 1)
        if (count := len(codes)) > most:
            return None
    example = np.zeros(count, np.intp)
    example[pattern] = np.arange(len(pattern))
    return pattern, example
