"""From `Votes` to a `Panel` on the device, and back to the host."""

import jax
import numpy as np

from blindens._kernels.panel import DensePanel, Panel, SparsePanel
from blindens.data.selection import SORT_UP_TO, Selection, is_everything
from blindens.data.votes import Triples, Votes, code_type, renumbering

DENSE_FROM = 0.25  # the share of cells with a vote above which packed rows are faster

OnHost = tuple[Triples, tuple[int, int, int]]


def to_panel(votes: Votes, selection: Selection, *, dense_from: float = DENSE_FROM) -> Panel:
    """The selected votes, stored as suits their density. Position -1 selects an empty slot."""
    shape = len(selection.items), len(selection.annotators), len(selection.classes)
    whole = [is_everything(*pair) for pair in zip(selection, votes.shape, strict=True)]
    dense = len(votes) >= dense_from * shape[0] * shape[1] and not votes.has_repeats
    codes = votes._codes
    if dense and not isinstance(codes, Triples):
        matrix = codes if whole[0] else codes[selection.items]
        if not whole[1]:
            matrix = matrix.take(selection.annotators, 1)
            matrix[:, selection.annotators < 0] = -1
        if not whole[2]:
            new = renumbering(selection.classes, len(votes.classes))
            matrix = new.astype(code_type(shape[2]))[matrix]
    else:
        columns = list(votes.to_triples())
        for axis in np.flatnonzero(np.logical_not(whole)):
            columns[axis] = renumbering(selection[axis], votes.shape[axis])[columns[axis]]
        if min(column.min(initial=0) for column in columns) < 0:
            kept = np.minimum.reduce(columns) >= 0
            columns = [column[kept] for column in columns]
        if len(votes) <= SORT_UP_TO:
            order = np.lexsort(columns[::-1])
            columns = [column[order] for column in columns]
        if not dense:
            return SparsePanel.from_triples(columns[0], columns[1], columns[2], shape)
        matrix = np.full(shape[:2], -1, code_type(shape[2]))
        matrix[columns[0], columns[1]] = columns[2]
    complete = len(votes) == matrix.size if all(whole) else bool(matrix.min(initial=0) >= 0)
    return DensePanel(to_device(matrix), shape[2], complete=complete, checked=True)


def to_device(array: np.ndarray) -> jax.Array:
    """A copy on the device. On a CPU, JAX adopts an aligned buffer faster than it copies one."""
    buffer = np.empty(array.nbytes + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    aligned = buffer[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    aligned[...] = array
    return jax.device_put(aligned)


def on_host(panel: Panel) -> OnHost:
    """A panel's votes one by one, and its numbers of items, annotators and classes."""
    return Triples(*panel.triples()), (panel.items, panel.annotators, panel.classes)
