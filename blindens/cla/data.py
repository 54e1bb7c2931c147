"""The items that CLA trains on, and mini-batches of them whose votes stay sparse."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from blindens._kernels.arrays import to_host, traced
from blindens._kernels.blocks import ITEM_AXIS
from blindens._kernels.panel import DensePanel, Panel, SparsePanel, static
from blindens._util.errors import InputError

T = TypeVar("T")


class Gathers(Protocol):
    """A panel, or the votes of a batch."""

    @property
    def annotators(self) -> int: ...

    @property
    def classes(self) -> int: ...

    def gather(self, table: Float[Array, "M K C"]) -> Float[Array, "N C"]: ...


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class ListedVotes:
    """Votes in the order of their items. Slots past the last vote have the item `items`."""

    item: Int[Array, " V"]
    code: Int[Array, " V"]  # annotator * K + vote
    items: int = static()
    annotators: int = static()
    classes: int = static()

    def gather(self, table: Float[Array, "M K C"]) -> Float[Array, "N C"]:
        """Multiply the paper's label vectors with a weight matrix, as `Panel.gather` does."""
        if table.shape[:2] != (self.annotators, self.classes):
            raise InputError(
                f"A table for these votes needs {self.annotators:,} annotators x "
                f"{self.classes:,} classes x any width, and this has the shape {table.shape}."
            )
        rows = table.reshape(-1, table.shape[-1])[self.code]
        return jax.ops.segment_sum(rows, self.item, self.items, indices_are_sorted=True)


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, kw_only=True)
class Batch:
    """Some items, as a loss and `infer` see them.

    Attributes:
        votes: `votes.gather(table)` sums `table[annotator, vote]` over each item's votes. That is
            a dense layer on the one-hot votes. Any panel will do.
        features: An array of any shape for each item. All zeros mean that they are missing.
        gold: The class of each item whose truth is known, and -1 elsewhere.
        logits: The logits of each item's own prior over clusters, p(z). Left out, all items share
            the network's, which `init` sets from the sizes of the k-means clusters.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import cla, core
        >>> panel = core.DensePanel(jnp.array([[0, 0, 1], [1, -1, 1]]), 2)
        >>> cla.Batch(votes=panel, features=jnp.eye(2)).tallies().tolist()
        [[2.0, 1.0], [0.0, 2.0]]
    """

    votes: Gathers
    features: Float[Array, "B *F"]
    gold: Int[Array, " B"] | None = None
    logits: Float[Array, "B C"] | None = None

    def with_logits(self, logits: Float[Array, "B C"] | None) -> Self:
        """Return the same items, each with its own prior over clusters.

        Args:
            logits: Items x clusters, such as `State.logits` for the items that were trained on.
        """
        return replace(self, logits=logits)

    def tallies(self) -> Float[Array, "B K"]:
        """Each item's votes for each class."""
        annotators, classes = self.votes.annotators, self.votes.classes
        return self.votes.gather(jnp.broadcast_to(jnp.eye(classes), (annotators, classes, classes)))


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, kw_only=True)
class Data(Batch):
    """The `Batch` of all the training items, which can be split into mini-batches.

    Make one with `Data.of`, which fills in the attributes.

    Attributes:
        offsets: Where each item's votes begin in `votes`, which lists them by item.
        size: The number of items in a mini-batch.
        slots: The most votes in a mini-batch.
        mesh: The devices that a mini-batch is sharded over, if there are several.

    Examples:
        >>> import numpy as np
        >>> from blindens import cla, core
        >>> panel = core.DensePanel(np.zeros((1000, 3), int), 2)
        >>> data = cla.Data.of(panel, np.ones((1000, 28, 28)), batch_size=256)
        >>> data.size, data.steps  # the mini-batches are made equal
        (250, 4)
    """

    votes: ListedVotes
    offsets: Int[Array, " N+1"]  # where each item's votes begin
    size: int = static()  # items in a mini-batch
    slots: int = static()  # the most votes in one
    mesh: Mesh | None = static()

    @classmethod
    def of(
        cls,
        panel: Panel,
        features: ArrayLike,
        *,
        gold: ArrayLike | None = None,
        batch_size: int | None = 256,
        rows: np.ndarray | None = None,
    ) -> "Data":
        """Arrange votes and features for training. The features are not scaled or changed.

        Args:
            panel: A `core.DensePanel` or a `core.SparsePanel`.
            features: Finite numbers, with a row or an image for each item. An item whose
                features are all zero is taken to have none.
            gold: The class of each item whose truth is known, and -1 elsewhere.
            batch_size: The most items in a step. None takes them all.
            rows: The items to keep, each once. By default all are, even those without a vote.
        """
        _check(panel, features, gold, batch_size)
        rows = np.arange(panel.items) if rows is None else np.asarray(rows)
        known = rows.dtype.kind in "iu" and len(np.intersect1d(rows, np.arange(panel.items)))
        if not len(rows) or known != len(rows):
            raise InputError("rows must hold the positions of one item or more, each of them once.")
        items, place = len(rows), np.full(panel.items, len(rows), np.int32)
        place[rows] = np.arange(items)
        size = -(-items // -(-items // (batch_size or items)))
        xp: Any = jnp if traced(panel) else np
        read: Any = jnp.asarray if traced(panel) else to_host
        with jax.ensure_compile_time_eval():
            item, annotator, label, weight = map(read, _flat(panel))
        item = xp.where(weight > 0, read(place)[item], items)
        order = xp.argsort(item, stable=True)
        item, code = item[order], (annotator * panel.classes + label)[order]
        offsets = xp.searchsorted(item, xp.arange(items + 1))
        placed: Any = jax.device_put((item, code, offsets))
        return cls(
            votes=ListedVotes(*placed[:2], items, panel.annotators, panel.classes),  # type: ignore[call-arg]
            features=_on_device(features, rows),
            gold=None if gold is None else _on_device(gold, rows).astype(int),
            offsets=placed[2],
            size=size,
            slots=min(len(item), _slots(panel, offsets, size)),
            mesh=panel.mesh,
        )

    @property
    def items(self) -> int:
        return self.votes.items

    @property
    def steps(self) -> int:
        """Mini-batches in an epoch."""
        return -(-self.items // self.size)

    def shuffled(self, key: PRNGKeyArray) -> Int[Array, "steps B"]:
        """The items of an epoch's mini-batches. The last is filled up from the first."""
        order = jnp.arange(self.items)
        if self.steps > 1:
            order = jnp.argsort(jax.random.bits(key, order.shape))
        return jnp.resize(order, (self.steps, self.size))

    def take(self, rows: Int[Array, " B"]) -> Batch:
        """The mini-batch of these items, which must be distinct."""
        first, last = self.offsets[rows], self.offsets[rows + 1]
        slots = min(len(self.votes.item), self.slots * -(-len(rows) // self.size))
        ends = jnp.cumsum(last - first)
        item = jnp.cumsum(jnp.zeros(slots, int).at[ends].add(1, mode="drop"))
        place = jnp.arange(slots) + (last - ends).take(item, mode="clip")
        code = self.votes.code.take(place, mode="clip")
        own = {"features": self.features, "gold": self.gold, "logits": self.logits}
        return Batch(
            votes=replace(self.votes, item=item, code=code, items=len(rows)),
            **jax.tree.map(lambda x: self.sharded(x[rows]), own),
        )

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


def has_features(features: Float[Array, "B *F"]) -> Bool[Array, " B"]:
    """Which items have features. Zeros alone stand for missing ones."""
    return (features != 0).reshape(len(features), -1).any(1)


_flat = jax.jit(lambda panel: panel.flat())


def _on_device(x: Any, rows: np.ndarray) -> Array:
    x = x if traced(x) else to_host(x)
    return jax.device_put(x if np.array_equal(rows, np.arange(len(x))) else x[rows])


def _slots(panel: Panel, offsets: Any, size: int) -> int:
    """The most votes that `size` items can hold. If the votes are traced, their shapes must say."""
    if not traced(offsets):
        # Rounded up, so that a few votes more or fewer do not compile the training again.
        return 1 << int(np.sort(np.diff(offsets))[-size:].sum() - 1).bit_length()
    if isinstance(panel, SparsePanel):
        return size * len(panel.codes) + len(panel.spill_code)
    return size * panel.annotators


def _check(panel: object, features: Any, gold: Any, batch_size: int | None) -> None:
    if not isinstance(panel, DensePanel | SparsePanel):
        raise InputError(
            f"CLA takes a DensePanel or a SparsePanel, not a {type(panel).__name__}. For an array "
            "of items x annotators, give core.DensePanel(votes, classes)."
        )
    if np.ndim(features) < 2 or len(features) != panel.items:
        raise InputError(
            f"CLA needs a row of features for each of the {panel.items:,} items, and was given "
            f"{'none' if features is None else f'the shape {np.shape(features)}'}."
        )
    if not traced(features) and not np.isfinite(to_host(features)).all():
        raise InputError("Some features are not finite. Fill them in, or make their rows all zero.")
    strays = gold is not None and not traced(gold) and (to_host(gold) >= panel.classes).any()
    if strays or (gold is not None and np.shape(gold) != (panel.items,)):
        raise InputError(f"gold must have a class or -1 for each of the {panel.items:,} items.")
    if batch_size is not None and batch_size < 1:
        raise InputError("batch_size must be at least 1, or None for all the items.")
