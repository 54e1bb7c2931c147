"""Mini-batches of items, whose votes stay sparse."""

from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Float, Int

from blindens._kernels.blocks import ITEM_AXIS
from blindens._kernels.panel import FlatVotes, static

T = TypeVar("T")


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class BatchVotes:
    """Votes in the order of their items. Slots past the last vote have the item `items`."""

    item: Int[Array, " V"]
    code: Int[Array, " V"]  # annotator * K + vote
    items: int = static()

    def gather(self, table: Float[Array, "M K C"]) -> Float[Array, "N C"]:
        """Multiply the paper's label vectors with a weight matrix, as `Panel.gather` does."""
        rows = table.reshape(-1, table.shape[-1])[self.code]
        return jax.ops.segment_sum(rows, self.item, self.items, indices_are_sorted=True)


class Batch(NamedTuple):
    """What the objective sees of some items."""

    votes: BatchVotes
    features: Float[Array, "B F"]
    gold: Int[Array, " B"]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Data:
    """Every item, ready to be split into batches of `size` items that hold up to `slots` votes."""

    whole: Batch
    offsets: Int[Array, " N+1"]
    size: int = static()
    slots: int = static()
    mesh: Mesh | None = static()

    @property
    def items(self) -> int:
        return self.whole.votes.items

    @property
    def steps(self) -> int:
        """Batches in an epoch."""
        return -(-self.items // self.size)

    def shuffled(self, rng: np.random.Generator) -> np.ndarray:
        """An epoch's batches, steps x items. The last is filled up from the first."""
        return np.resize(rng.permutation(self.items).astype(np.int32), (self.steps, self.size))

    def take(self, rows: Int[Array, " B"]) -> Batch:
        """The batch of these items, sharded over the mesh."""
        votes, features, gold = self.whole
        first = self.offsets[rows]
        ends = jnp.cumsum(self.offsets[rows + 1] - first)
        item = jnp.cumsum(jnp.zeros(self.slots, int).at[ends].add(1, mode="drop"))
        shift = self.offsets[rows + 1] - ends
        place = jnp.arange(self.slots) + shift.take(item, mode="clip")
        taken = BatchVotes(item, votes.code.take(place, mode="clip"), len(rows))
        return Batch(taken, self.sharded(features[rows]), self.sharded(gold[rows]))

    def sharded(self, x: Array) -> Array:
        """Spread a batch's rows over the devices. The compiler shards what follows from them."""
        if self.mesh is None:
            return x
        return lax.with_sharding_constraint(x, NamedSharding(self.mesh, PartitionSpec(ITEM_AXIS)))

    def replicated(self, tree: T) -> T:
        """Keep a whole copy on every device."""
        if self.mesh is None:
            return tree
        return lax.with_sharding_constraint(tree, NamedSharding(self.mesh, PartitionSpec()))


def arrange(
    votes: FlatVotes,
    features: np.ndarray,
    gold: np.ndarray,
    *,
    classes: int,
    most: int,
    mesh: Mesh | None = None,
) -> tuple[Data, np.ndarray]:
    """The items that have a vote, in even batches of up to `most`, and which items they are."""
    item, annotator, label, weight = map(np.asarray, votes)
    counts = np.bincount(item[weight > 0], minlength=len(features))
    kept = np.flatnonzero(counts)
    item = np.where(weight > 0, np.cumsum(counts > 0)[item] - 1, len(kept))
    order = np.argsort(item, kind="stable")
    listed = BatchVotes(item[order], (annotator * classes + label)[order], len(kept))  # type: ignore[arg-type]
    size = -(-len(kept) // -(-len(kept) // most))
    # Rounded up, so that a few votes more or fewer do not compile the training again.
    slots = min(len(item), 1 << int(np.sort(counts)[-size:].sum() - 1).bit_length())
    whole = Batch(listed, features[kept], gold[kept])  # type: ignore[arg-type]
    offsets = np.concatenate([[0], np.cumsum(counts[kept])])
    data = Data(whole, offsets, size, slots, mesh)  # type: ignore[arg-type]
    return jax.device_put(data), kept
