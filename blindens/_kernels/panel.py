"""Votes on a device, dense or sparse, behind the two products that methods are written in.

Let A be the items x (annotator, vote) matrix of vote counts. `gather` multiplies by A, and
`scatter` by its transpose. An E-step is a gather of log-probabilities, and an M-step a scatter of
posteriors, so no method needs to know how the votes are stored.
"""

from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jaxtyping import Array, Bool, Float, Int

from blindens._kernels import packing
from blindens._kernels.arrays import once, to_host, traced, unrolls
from blindens._kernels.blocks import over_items
from blindens._kernels.padding import pad
from blindens._kernels.platforms import per_platform
from blindens._util.errors import InputError
from blindens._util.grids import entries
from blindens._util.memory import affords_matrices

ONE_PASS_FROM = 2**16  # items, whose sums no longer stay in the cache


def static(**options: Any) -> Any:
    """A dataclass field that is part of a pytree's structure, not one of its leaves."""
    return field(metadata={"static": True}, **options)


class FlatVotes(NamedTuple):
    """One entry per slot of storage. `weight` is 1 for a vote and 0 for an empty slot."""

    item: Int[Array, " V"]
    annotator: Int[Array, " V"]
    label: Int[Array, " V"]
    weight: Float[Array, " V"]


class Panel:
    """The votes of M annotators on N items among K classes, as a pytree.

    This is the base of `DensePanel`, `SparsePanel` and `SoftPanel`. Code that reads votes only
    through `gather` and `scatter` works on all three: an E-step is a gather, and an M-step is a
    scatter.

    Attributes:
        items: N.
        annotators: M.
        classes: K.

    Examples:
        >>> import jax.numpy as jnp
        >>> panel = DensePanel(jnp.array([[0, 0, 1], [1, -1, 1]]), 2)
        >>> panel.gather(jnp.stack([jnp.eye(2)] * 3)).tolist()  # each item's votes per class
        [[2.0, 1.0], [0.0, 2.0]]
    """

    items: int
    annotators: int
    classes: int
    mesh: Mesh | None
    real: Bool[Array, " N"] | None = None  # False for the items that only fill a padded shape

    def gather(self, table: Float[Array, "M K C"]) -> Float[Array, "N C"]:
        """For each item, sum `table[annotator, vote]` over its votes.

        Args:
            table: Annotators x classes x any width, such as the logarithms of confusion matrices.
        """
        raise NotImplementedError

    def scatter(self, weights: Float[Array, "N C"]) -> Float[Array, "M K C"]:
        """For each annotator and vote, sum `weights[item]` over the items that got that vote.

        Args:
            weights: Items x any width, such as the items' class probabilities.
        """
        raise NotImplementedError

    def flat(self) -> FlatVotes:
        """The votes one by one, for models in which an item and an annotator interact."""
        raise NotImplementedError

    def triples(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The item, annotator and class of each vote, on the host."""
        raise NotImplementedError

    def take(self, rows: np.ndarray) -> "Panel":
        """The votes on these items, which must ascend. It runs on the host."""
        raise NotImplementedError

    def padded(self, items: int) -> "Panel":
        """Add items without votes, up to this many items in all. It runs on the host."""
        raise NotImplementedError

    def packed(self) -> "Panel":
        """Pack the votes for many products. Call it once, before a loop."""
        return self

    @property
    def slots(self) -> int:
        """The length of `flat()`: the number of votes, or somewhat more."""
        raise NotImplementedError

    @property
    def affords_matrices(self) -> bool:
        """Whether a confusion matrix for each annotator takes memory in proportion to the votes."""
        return affords_matrices(self.annotators, self.classes, self.slots)

    def tallies(self, weights: Float[Array, "M *K"] | None = None) -> Float[Array, "N K"]:
        """Count each item's votes for each class.

        Args:
            weights: What a vote counts for: a number for each annotator, or for each annotator and
                vote. By default, 1.
        """
        weights = jnp.ones(self.annotators) if weights is None else weights
        table = jnp.broadcast_to(weights.T, (self.classes, self.annotators)).T
        if self.affords_matrices:
            return self.gather(table[..., None] * jnp.eye(self.classes))
        item, annotator, label, cast = self.flat()
        empty = jnp.zeros((self.items, self.classes))
        return empty.at[item, label].add(cast * table[annotator, label])

    def hits(self, posterior: Float[Array, "N K"]) -> Float[Array, "M K"]:
        """The expected number of each annotator's votes for each class that are right."""
        if self.affords_matrices:
            return jnp.diagonal(self.scatter(posterior), axis1=1, axis2=2)
        item, annotator, label, cast = self.flat()
        cells, shape = annotator * self.classes + label, (self.annotators, self.classes)
        right = cast * posterior[item, label]
        return packing.long_sums(right, cells, shape[0] * shape[1]).reshape(shape)

    def usage(self, counted: Float[Array, " N"] | None = None) -> Float[Array, "M K"]:
        """Each annotator's votes per class, optionally on the items that are `counted`."""
        counted = jnp.ones(self.items) if counted is None else counted
        return self.scatter(counted[:, None])[..., 0]

    def votes_per_item(self) -> Float[Array, " N"]:
        """Each item's number of votes."""
        return self.gather(jnp.ones((self.annotators, self.classes, 1)))[:, 0]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class DensePanel(Panel):
    """Votes as a matrix, for annotators who each vote on most items.

    Attributes:
        votes: Items x annotators: class numbers from 0, and -1 for no vote. A vote out of range is
            refused, unless the array is traced.
        classes: The number of classes.
        complete: A promise that no vote is missing, which makes the sums faster.
        mesh: The devices that the items are sharded over, if there are several.
        codes: The votes packed for fast sums. Leave it out: it is filled in when needed.
        checked: Whether the votes are known to be valid, so that their check is skipped.

    Examples:
        >>> import jax.numpy as jnp
        >>> panel = DensePanel(jnp.array([[0, 0, 1], [1, -1, 1]]), classes=2)
        >>> panel.items, panel.annotators
        (2, 3)
    """

    votes: Int[Array, "N M"]
    classes: int = static()
    complete: bool = static(default=False)
    mesh: Mesh | None = static(default=None)
    codes: Int[Array, "P N"] | None = None
    checked: bool = static(default=False)

    def __post_init__(self) -> None:
        if not self.checked:
            object.__setattr__(self, "votes", _whole_numbers(self.votes))
            if not traced(self.votes):
                _check_range(to_host(self.votes), "votes", 0 if self.complete else -1, self.classes)
            object.__setattr__(self, "checked", True)

    @property
    def items(self) -> int:  # type: ignore[override]
        return self.votes.shape[0]

    @property
    def annotators(self) -> int:  # type: ignore[override]
        return self.votes.shape[1]

    @property
    def slots(self) -> int:
        return self.items * self.annotators

    @property
    def base(self) -> int:
        """How many answers an annotator can give."""
        return self.classes + (not self.complete)

    @property
    def _members(self) -> Array:
        together = np.zeros(self.annotators, int)
        return jnp.asarray(packing.lay_out(together, base=self.base, items=self.items).members)

    def triples(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return entries(to_host(self.votes))

    def take(self, rows: np.ndarray) -> "DensePanel":
        return replace(self, votes=jax.device_put(to_host(self.votes)[rows]), mesh=None, codes=None)

    def padded(self, items: int) -> "DensePanel":
        if items == self.items:
            return self
        return DensePanel(jax.device_put(pad(self.votes, items, -1)), self.classes, checked=True)

    def packed(self) -> "DensePanel":
        return self if self.codes is not None else replace(self, codes=self._packed_codes())

    def _packed_codes(self) -> Array:
        if self.codes is not None:
            return self.codes
        return packing.pack(self.votes, self._members, self.base, self.mesh)

    def gather(self, table: Array) -> Array:
        tables = packing.expand(table, self._members, self.base)
        return packing.look_up(tables, self._packed_codes())

    def scatter(self, weights: Array) -> Array:
        members = self._members
        rows = self.base ** members.shape[1]
        cells = packing.tally(weights, self._packed_codes(), rows, shared=False, mesh=self.mesh)
        return packing.contract(cells, members, self.base, (self.annotators, self.classes))

    def flat(self) -> FlatVotes:
        item, annotator = jnp.indices(self.votes.shape).reshape(2, -1)
        label = self.votes.ravel().astype(jnp.int32)
        return FlatVotes(item, annotator, jnp.maximum(label, 0), (label >= 0).astype(float))


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class SparsePanel(Panel):
    """Votes as a list for each item, for a crowd whose members each see few items.

    Make one with `from_triples`. An annotator may vote on an item more than once.

    Attributes:
        codes: A column for each item, with its votes as `annotator * K + vote`, padded with M * K.
        spill_item: The item of each vote that does not fit into `codes`. These few are listed
            apart, so that one much-voted item does not lengthen every column.
        spill_code: The codes of those votes.
        annotators: The number of annotators, M.
        classes: The number of classes, K.
        mesh: The devices that the items are sharded over, if there are several.

    Examples:
        >>> import numpy as np
        >>> item, annotator, label = np.array([[0, 0, 1], [7, 42, 7], [1, 1, 0]])
        >>> SparsePanel.from_triples(item, annotator, label, (2, 100, 2)).tallies().tolist()
        [[0.0, 2.0], [1.0, 0.0]]
    """

    codes: Int[Array, "W N"]
    spill_item: Int[Array, " S"]
    spill_code: Int[Array, " S"]
    annotators: int = static()
    classes: int = static()
    mesh: Mesh | None = static(default=None)

    @classmethod
    def from_triples(
        cls, item: np.ndarray, annotator: np.ndarray, label: np.ndarray, shape: tuple[int, int, int]
    ) -> "SparsePanel":
        """Make a panel from one entry per vote. It runs in NumPy, so call it outside `jit`.

        Args:
            item: Each vote's item, numbered from 0.
            annotator: Each vote's annotator, numbered from 0.
            label: Each vote's class, numbered from 0.
            shape: The numbers of items, annotators and classes.
        """
        items, annotators, classes = shape
        for codes, what, count in zip(
            (item, annotator, label), ("items", "annotators", "votes"), shape, strict=True
        ):
            _check_range(codes, what, 0, count)
        code = np.multiply(annotator, classes, dtype=np.int32)
        code += label
        if (item[1:] < item[:-1]).any():
            order = np.argsort(item, kind="stable")
            item, code = item[order], code[order]
        width = len(item) // max(items, 1)
        ends = item[:: max(width, 1)], item[width - 1 :: max(width, 1)]
        if width * items == len(item) > 0 and all((x == np.arange(items)).all() for x in ends):
            even = np.ascontiguousarray(code.reshape(items, width).T), item[:0], code[:0]
            return cls(*jax.device_put(even), annotators, classes)  # type: ignore[call-arg]
        counts = np.bincount(item, minlength=items)
        first = np.cumsum(counts) - counts
        longer = items - np.cumsum(np.bincount(counts))  # the items with more than 0, 1, ... votes
        width = max(1, int((longer * 3 >= max(items, 1)).sum()))
        padded = np.append(code, np.int32(annotators * classes))
        places = np.arange(width)[:, None]
        codes = padded.take(np.where(places < counts, first + places, len(code)))
        extra = np.maximum(counts - width, 0)
        spilt = np.repeat(first + counts - np.cumsum(extra), extra) + np.arange(extra.sum())
        rows, spill_item, spill_code = jax.device_put((codes, item[spilt], code[spilt]))
        return cls(rows, spill_item, spill_code, annotators, classes)

    @property
    def items(self) -> int:  # type: ignore[override]
        return self.codes.shape[1]

    @property
    def slots(self) -> int:
        return self.codes.size + self.spill_code.size

    def triples(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        codes = to_host(self.codes).T
        item, place = np.nonzero(codes < self.annotators * self.classes)
        code = np.concatenate([codes[item, place], to_host(self.spill_code)])
        return np.concatenate([item, to_host(self.spill_item)]), *np.divmod(code, self.classes)

    def take(self, rows: np.ndarray) -> "SparsePanel":
        place = np.full(self.items, -1, np.int32)
        place[rows] = np.arange(len(rows))
        item, code = place[to_host(self.spill_item)], to_host(self.spill_code)
        taken = to_host(self.codes)[:, rows], item[item >= 0], code[item >= 0]
        return SparsePanel(*jax.device_put(taken), self.annotators, self.classes)  # type: ignore[call-arg]

    def padded(self, items: int) -> "SparsePanel":
        codes = pad(to_host(self.codes).T, items, self.annotators * self.classes).T
        return replace(self, codes=jax.device_put(codes))

    @per_platform
    def gather(self, table: Array) -> Array:
        rows = jnp.pad(table.reshape(-1, table.shape[-1]), ((0, 1), (0, 0)))
        at_once = unrolls(len(self.codes)) and self.items >= ONE_PASS_FROM
        sums = (_in_one_pass if at_once else packing.look_up)(rows, self.codes)
        if not self.spill_code.size:
            return sums
        return packing.add_rows(sums, self.spill_item, packing.rows_of(rows, self.spill_code))

    def scatter(self, weights: Array) -> Array:
        rows = self.annotators * self.classes + 1
        totals = packing.tally(weights, self.codes, rows, shared=True, mesh=self.mesh)

        def spilt(counted: Array, item: Array, code: Array) -> tuple[None, Array]:
            added = packing.rows_of(weights, item) * counted[:, None]
            return None, packing.add_rows(jnp.zeros_like(totals), code, added)

        if self.spill_code.size:
            block = max(packing.SUM_BLOCK, rows)
            totals += over_items(spilt, (self.spill_item, self.spill_code), (0, 0), block=block)[1]
        return totals[:-1].reshape(self.annotators, self.classes, -1)

    def flat(self) -> FlatVotes:
        item = jnp.concatenate([jnp.tile(jnp.arange(self.items), len(self.codes)), self.spill_item])
        code = jnp.concatenate([self.codes.ravel(), self.spill_code])
        cast = code < self.annotators * self.classes
        annotator, label = jnp.divmod(code * cast, self.classes)
        return FlatVotes(item, annotator, label, cast.astype(float))


def _in_one_pass(rows: Array, codes: Int[Array, "W N"]) -> Array:
    """`look_up` with no loop."""
    return once(lambda: reduce(jnp.add, (packing.rows_of(rows, x) for x in codes)), codes)


def _whole_numbers(votes: Array) -> Array:
    """The votes of a `DensePanel`, as integers."""
    if np.ndim(votes) != 2:
        raise InputError(
            "A DensePanel takes class numbers, items x annotators, but this array has the shape "
            f"{np.shape(votes)}. For one-hot votes or probabilities, use SoftPanel."
        )
    if jnp.issubdtype(votes.dtype, jnp.signedinteger):
        return votes
    if not traced(votes) and (to_host(votes) % 1 != 0).any():
        raise InputError(
            "A DensePanel takes class numbers, but some of these votes are fractions or NaN. "
            "Write -1 for no vote. For probabilities, use SoftPanel."
        )
    return votes.astype(np.int32)


def _check_range(codes: np.ndarray, what: str, lowest: int, count: int) -> None:
    if codes.size and not lowest <= codes.min() <= codes.max() < count:
        raise InputError(
            f"The panel's {what} run from {codes.min()} to {codes.max()}, but must lie between "
            f"{lowest} and {count - 1}. -1 is no vote, in a DensePanel that is not complete."
        )
