"""From a panel of any storage to its votes by group."""

from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Int

from blindens._kernels import packing
from blindens._kernels.arrays import traced
from blindens._kernels.cells import Cells, DenseCells, SoftCells, pack
from blindens._kernels.panel import DensePanel, Panel
from blindens._kernels.soft_panel import SoftPanel
from blindens._kernels.sparse_cells import sparse_cells
from blindens._util.errors import InputError

Groups = Sequence[int] | np.ndarray | None


def split(panel: Panel, groups: Groups = None) -> Cells:
    """Arrange a panel's votes by group, for the functions that take `cells`.

    A cell is the votes of one group on one item. A sparse panel is arranged in NumPy, so under
    `jit` close over it, or split it beforehand: the result is a pytree.

    Args:
        panel: The votes.
        groups: Each annotator's group, numbered from 0. It fixes shapes, so it cannot be traced.
            Left out, all annotators are in one group.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> core.split(core.DensePanel(jnp.array([[0, 0, 1, 1]]), 2), (0, 0, 0, 1)).groups
        2
    """
    group = group_numbers(groups, panel.annotators, gaps=panel.real is not None)
    count = int(group.max()) + 1
    if isinstance(panel, SoftPanel):
        return SoftCells(panel.probabilities, jax.device_put(group), count, panel.classes)
    if not isinstance(panel, DensePanel):
        if traced(panel):
            raise InputError(
                "A sparse panel is split by group on the host, so its votes cannot be traced. "
                "Close over it, or call split outside jit, or use a DensePanel."
            )
        return sparse_cells(panel, group)
    layout = packing.lay_out(group, base=panel.base, items=panel.items)
    even = bool(np.ptp(np.bincount(layout.group)) == 0)
    codes = pack(panel.votes, layout.members, panel.base, panel.mesh)
    layout, placed = jax.device_put((layout, group))
    return DenseCells(codes, layout, placed, count, panel.classes, panel.base, even, panel.mesh)


def group_numbers(groups: Groups, annotators: int, *, gaps: bool = False) -> Int[np.ndarray, " M"]:
    """Check each annotator's group. Only a padded panel's numbers may have `gaps`."""
    if traced(groups):
        raise InputError("groups fixes the arrays' shapes. Under jit, pass it as a static tuple.")
    group = np.zeros(annotators, int) if groups is None else np.asarray(groups)
    if group.shape != (annotators,):
        raise InputError(f"groups must hold {annotators} numbers, one for each annotator.")
    if group.dtype.kind not in "iu" or group.min() < 0 or not (gaps or np.bincount(group).all()):
        raise InputError(
            "groups must be numbered 0, 1, 2 and so on, with no gaps. "
            "np.unique(groups, return_inverse=True)[1] does that."
        )
    return group.astype(np.int32)
