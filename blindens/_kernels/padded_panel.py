"""A panel whose shapes do not follow its votes, so that many panels share one program."""

from dataclasses import dataclass, field
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jaxtyping import Array, Bool, Int

from blindens._kernels.arrays import to_host
from blindens._kernels.packing import add_rows, rows_of
from blindens._kernels.panel import FlatVotes, Panel, static

ROW = 512  # votes

Columns = tuple[np.ndarray, np.ndarray, np.ndarray]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class PaddedPanel(Panel):
    """A list of votes as codes `annotator * K + vote`, in rows, with room to spare.

    The products stop after the rows in `use`, so spare rows cost nothing. An empty slot has the
    code M * K. `real` is False for the items that only fill the shape, as the last always does.
    """

    item: Int[Array, "R ROW"]
    code: Int[Array, "R ROW"]
    use: Int[Array, ""]
    real: Bool[Array, " N"] = field()
    annotators: int = static()
    classes: int = static()
    mesh: Mesh | None = static(default=None)

    @classmethod
    def holding(
        cls, votes: Columns, real: np.ndarray, annotators: int, classes: int, slots: int
    ) -> "PaddedPanel":
        """Lay out the item, annotator and class of fewer than `slots` votes, on the host."""
        count = len(votes[0])
        item, code = np.zeros(slots, np.int32), np.full(slots, annotators * classes, np.int32)
        item[:count], code[:count] = votes[0], votes[1] * classes + votes[2]
        arrays = item.reshape(-1, ROW), code.reshape(-1, ROW), np.int32(-(-count // ROW)), real
        return cls(*jax.device_put(arrays), annotators, classes)  # type: ignore[call-arg]

    @property
    def items(self) -> int:  # type: ignore[override]
        return len(self.real)

    @property
    def slots(self) -> int:
        return self.code.size

    def triples(self) -> Columns:
        item, code = to_host(self.item).ravel(), to_host(self.code).ravel()
        count = np.count_nonzero(code < self.annotators * self.classes)
        return item[:count], *np.divmod(code[:count], self.classes)

    def gather(self, table: Array) -> Array:
        rows = jnp.pad(table.reshape(-1, table.shape[-1]), ((0, 1), (0, 0)))
        return _moved(rows, self.code, self.item, self.use, self.items)

    def scatter(self, weights: Array) -> Array:
        codes = self.annotators * self.classes + 1
        totals = _moved(weights, self.item, self.code, self.use, codes)
        return totals[:-1].reshape(self.annotators, self.classes, -1)

    def flat(self) -> FlatVotes:
        code = self.code.ravel()
        cast = code < self.annotators * self.classes
        annotator, label = jnp.divmod(code * cast, self.classes)
        return FlatVotes(self.item.ravel(), annotator, label, cast.astype(float))


@partial(jax.jit, static_argnums=4)
def _moved(values: Array, source: Array, target: Array, use: Array, count: int) -> Array:
    """Each vote adds the row `source` of `values` to the row `target` of the result."""

    def add(row: Array, total: Array) -> Array:
        read, write = (
            lax.dynamic_index_in_dim(x, row, keepdims=False, allow_negative_indices=False)
            for x in (source, target)
        )
        return add_rows(total, write, rows_of(values, read))

    return lax.fori_loop(0, use, add, jnp.zeros((count, values.shape[1]), values.dtype))
