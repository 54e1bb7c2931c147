"""What a method of another kind may see: votes one by one, sorted by item, with no ids."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from blindens._kernels.padding import padded_size

BLOCK = 2**19  # numbers that one call of a kernel holds per array
PER_ANNOTATOR = 200  # votes on average; a sample with fewer would cost a sparse crowd accuracy


def enough_votes(annotators: int, width: int = 1) -> float:
    """How many votes, of `width` numbers each, it takes to estimate every annotator."""
    return max(BLOCK / width, PER_ANNOTATOR * annotators)


@dataclass(frozen=True, kw_only=True, eq=False)
class Ballots:
    """The truth is not part of it.

    Attributes:
        item: Each vote's item. They ascend, and every item has a vote.
        annotator: Each vote's annotator. The last one stands for all that a model has not seen.
        label: Each vote's class or answer.
        annotators: How many there are, with that last one.
        classes: How many there are, or 0 where each item has its own.
        value: Each vote's numbers, for ratings and probabilities.
        question: Each item's question. Classes are then numbered within their question.
        offered: Questions x classes: which class of all each number stands for, or -1.
        gold: Each item's known class or -1; for ratings, its known number or NaN.
    """

    item: np.ndarray
    annotator: np.ndarray
    label: np.ndarray
    annotators: int
    classes: int = 0
    value: Any = None
    question: Any = None
    offered: Any = None
    gold: Any = None

    def __len__(self) -> int:
        return len(self.item)

    @property
    def items(self) -> int:
        return int(self.item[-1]) + 1 if len(self) else 0

    @cached_property
    def per_item(self) -> np.ndarray:
        return np.bincount(self.item)

    def part(self, votes: Any, rows: Any, item: np.ndarray) -> "Ballots":
        """These votes and these items, with `item` as the votes' places among them."""

        def cut(names: tuple[str, ...], kept: Any) -> dict[str, Any]:
            return {n: getattr(self, n)[kept] for n in names if getattr(self, n) is not None}

        by_vote = cut(("annotator", "label", "value"), votes)
        return replace(self, item=item, **by_vote, **cut(("question", "gold"), rows))

    def take(self, kept: np.ndarray) -> "Ballots":
        """The items that a mask keeps."""
        if kept.all():
            return self
        votes = kept[self.item]
        return self.part(votes, kept, (np.cumsum(kept, dtype=np.int32) - 1)[self.item[votes]])

    def is_gold(self) -> np.ndarray:
        if self.gold is None:
            return np.zeros(self.items, bool)
        return ~np.isnan(self.gold) if self.gold.dtype.kind == "f" else self.gold >= 0

    def sample(self, generator: np.random.Generator, width: int = 1) -> "Ballots":
        """Items enough to estimate every annotator, with all gold. A vote holds `width` numbers."""
        share = enough_votes(self.annotators, width) / len(self)
        return self.take((generator.random(self.items) < share) | self.is_gold())

    def blocks(self, width: int = 1) -> Iterator["Ballots"]:
        """Runs of whole items, so that the memory of a pass does not grow with the votes."""
        firsts = np.unique(self.item[:: max(1, int(0.97 * BLOCK) // width)])
        for first, last in pairwise([*firsts.tolist(), self.items]):
            votes = slice(*np.searchsorted(self.item, np.array([first, last], self.item.dtype)))
            yield self.part(votes, slice(first, last), self.item[votes] - first)

    def cells(self, key: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A number for each pair of an item and a key: that of each vote, and a vote of each."""
        pairs = self.item.astype(np.int64) * (int(key.max(initial=0)) + 1) + key
        _, first, cell = np.unique(pairs, return_index=True, return_inverse=True)
        return cell.astype(np.int32), first


def padded(array: np.ndarray, fill: Any = 0, like: int | None = None) -> np.ndarray:
    """In 32 bits, and filled along the first axis to one of the few sizes that are compiled."""
    size = padded_size(len(array) if like is None else like)
    kind = np.int32 if array.dtype.kind in "iu" else np.float32
    out = np.full((size, *array.shape[1:]), fill, kind)
    out[: len(array)] = array
    return out
