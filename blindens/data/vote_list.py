"""The panel for votes that are more than one class out of a set that all items share."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from blindens._kernels.arrays import traced
from blindens._kernels.panel import FlatVotes, Panel, static
from blindens.data.votes import Triples, picked

BLOCK = 2**19  # numbers that one call of a kernel holds per array
PER_ANNOTATOR = 200  # votes on average; a sample with fewer would cost a sparse crowd accuracy


def enough_votes(annotators: int, width: int = 1) -> float:
    """How many votes, of `width` numbers each, it takes to estimate every annotator."""
    return max(BLOCK / width, PER_ANNOTATOR * annotators)


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True, eq=False)
class VoteList(Panel):
    """The `Problem.panel` of every kind of vote but labels and ordered classes.

    It lists the votes one by one in NumPy arrays, sorted by item. Every item has a vote.

    | Kind | A vote is |
    |---|---|
    | `ratings` | a `value` of one number, so the array is votes x 1 |
    | `probabilities` | a `value` with a number for each class |
    | `answers` | a `label`, which is the same for an item's equal answers |
    | `questions` | a `label`, numbered within its item's `question` |
    | `comparisons` | a `label`: 0 if the item's left system wins, 1 if its right, or 2 for a tie |

    The last annotator is a spare. The spare has no vote in a fit, and in a prediction it casts the
    votes of everyone whom the model has not seen. So give it a typical annotator's parameters.

    Attributes:
        item: Each vote's item. For questions, each pair of an item and a question is an item.
        annotator: Each vote's annotator.
        label: Each vote's class. For probabilities, it is the most probable one.
        value: Each vote's numbers. For a free answer, it is a hash of the text. For a comparison,
            it is the left and the right system as shown, and 1 if that is not the item's order.
        question: Each item's question or, for comparisons, its prompt. Otherwise it is 0.
        offered: Questions x classes: the position in `Votes.classes` that each of a question's
            labels stands for, or -1.
        keys: For comparisons, a hash of each system's name, which is the same in any file.
        items: The number of items.
        annotators: The number of annotators, with the spare.
        classes: The number of classes, or 0 for ratings and free answers.
        mesh: Always None, since the votes are not spread over devices.

    Examples:
        >>> import numpy as np
        >>> item, annotator, label = np.array([[0, 0, 1], [0, 1, 0], [0, 1, 2]])
        >>> votes = VoteList.of((item, annotator, label), 2, value=np.array([[3.0], [4.0], [5.0]]))
        >>> votes.annotators, (np.bincount(votes.item, votes.value[:, 0]) / votes.per_item).tolist()
        (3, [3.5, 5.0])
    """

    item: np.ndarray
    annotator: np.ndarray
    label: np.ndarray
    value: np.ndarray
    question: np.ndarray
    offered: np.ndarray = field(default_factory=lambda: np.empty((0, 0), int))
    keys: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint32))
    items: int = static()
    annotators: int = static()
    classes: int = static(default=0)
    mesh: None = static(default=None)

    @classmethod
    def of(cls, votes: Triples, annotators: int, value: np.ndarray | None = None) -> Self:
        """Sort the votes, and number the items that have any. An annotator of -1 is the spare."""
        item, annotator, label = votes
        value = np.empty((len(item), 0)) if value is None else value
        if (item[1:] < item[:-1]).any():  # a stable argsort, at several times the speed
            order = np.sort(item.astype(np.int64) << 32 | np.arange(len(item))) & 0xFFFFFFFF
            item, annotator, label, value = (x.take(order, 0) for x in (*votes, value))
        number = np.zeros(len(item), np.int32)
        np.cumsum(item[1:] > item[:-1], dtype=np.int32, out=number[1:])
        items = int(number[-1]) + 1 if len(item) else 0
        return cls(
            item=number,
            annotator=np.where(annotator < 0, annotators, annotator).astype(np.int32, copy=False),
            label=label,
            value=value,
            question=np.zeros(items, np.int32),
            items=items,
            annotators=annotators + 1,
        )

    @property
    def slots(self) -> int:
        return len(self.item)

    @cached_property
    def per_item(self) -> np.ndarray:
        """Each item's number of votes."""
        if traced(self.item):
            return jnp.bincount(self.item, length=self.items)  # type: ignore[return-value]
        return np.bincount(self.item)

    def gather(self, table: Array) -> Array:
        return jax.ops.segment_sum(table[self.annotator, self.label], self.item, self.items)

    def scatter(self, weights: Array) -> Array:
        empty = jnp.zeros((self.annotators, self.classes, weights.shape[1]))
        return empty.at[self.annotator, self.label].add(weights[self.item])

    def flat(self) -> FlatVotes:
        return FlatVotes(*map(jnp.asarray, (*self.triples(), np.ones(self.slots))))

    def triples(self) -> Triples:
        return Triples(self.item, self.annotator, self.label)

    def take(self, rows: np.ndarray) -> Self:
        if len(rows) == self.items:
            return self
        votes, item = picked(self.item, rows, self.items)
        return self.part(votes, rows, item)

    def part(self, votes: np.ndarray | slice, rows: np.ndarray | slice, item: np.ndarray) -> Self:
        """Select some `votes` on some `rows`, where `item` is each vote's place among the rows."""
        by_vote = {name: getattr(self, name)[votes] for name in ("annotator", "label", "value")}
        question = self.question[rows]
        return replace(self, item=item, question=question, items=len(question), **by_vote)

    def blocks(self) -> Iterator[Self]:
        """Runs of whole items, to bound the memory of a pass. All are of about one size."""
        count = -(-self.slots // max(1, int(0.97 * BLOCK) // max(2, self.classes)))
        firsts = np.unique(self.item[np.arange(count) * self.slots // max(count, 1)])
        for first, last in pairwise([*firsts.tolist(), self.items]):
            votes = slice(*np.searchsorted(self.item, np.array([first, last], self.item.dtype)))
            yield self.part(votes, slice(first, last), self.item[votes] - first)

    def cells(self, key: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Number the pairs of an item and a key. Gives each vote's pair, and a vote of each."""
        if traced(key, self.item):
            both, size = jnp.stack([self.item, key], 1), self.slots
            _, first, cell = jnp.unique(both, True, True, axis=0, size=size)
            return cell.ravel(), first
        pairs = self.item.astype(np.int64) * (int(key.max(initial=0)) + 1) + key
        _, first, cell = np.unique(pairs, return_index=True, return_inverse=True)
        return cell.astype(np.int32), first
