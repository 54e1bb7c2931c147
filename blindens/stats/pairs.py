"""Sums over the items that each pair of annotators shares, on the host."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Float

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DENSE_UP_TO = 2**20  # numbers; a dense product this small takes less time than importing SciPy
BLOCK = 2**18  # numbers, which stay in the cache


def is_grid(item: np.ndarray, annotator: np.ndarray, shape: tuple[int, int]) -> bool:
    """Whether the votes are those of a full matrix of this shape, row by row."""
    rows, columns = np.indices(shape, np.int32, sparse=True)
    return len(item) == shape[0] * shape[1] and bool(
        (item.reshape(shape) == rows).all() and (annotator.reshape(shape) == columns).all()
    )


def by_annotator(
    values: np.ndarray, annotator: np.ndarray, key: np.ndarray, shape: tuple[int, int]
) -> "csr_array":
    """A sparse matrix with a row per annotator, which holds each vote's numbers under its `key`."""
    from scipy.sparse import csr_array

    width = values[:1].size or 1
    places = annotator.repeat(width), (key[:, None] * np.int64(width) + np.arange(width)).ravel()
    return csr_array((values.ravel(), places), (shape[0], shape[1] * width))


class Pairs:
    """Who voted on what. `shape` is (items, annotators)."""

    def __init__(self, item: np.ndarray, annotator: np.ndarray, shape: tuple[int, int]) -> None:
        self.item, self.annotator, self.shape = item, annotator, shape
        self.complete = is_grid(item, annotator, shape)

    @cached_property
    def cells(self) -> np.ndarray:
        """Each vote's place in the flat matrix."""
        return self.item.astype(np.int64) * self.shape[1] + self.annotator

    @cached_property
    def shared(self) -> Float[np.ndarray, "M M"]:
        """How many items each pair shares."""
        if self.complete:
            return np.full((self.shape[1],) * 2, self.shape[0], np.float32)
        return self.products(np.ones((1, 1), np.float32), np.zeros(len(self.item), np.int8))

    def agreed(self, vote: np.ndarray, classes: int) -> Float[np.ndarray, "M M"]:
        """Count the items on which each pair gives the same vote."""
        return self.products(np.eye(classes, dtype=np.float32), vote)

    def products(self, table: np.ndarray, row: np.ndarray) -> Float[np.ndarray, "M M"]:
        """The sum of inner products of `table[row]`, where each vote has a `row`.

        A large crowd takes a sparse product, a small one a dense product, and a panel with few gaps
        goes in blocks of items. Each is several times faster than the others where it is used.
        """
        (items, annotators), width = self.shape, table.shape[1]
        if items * annotators > max(8 * len(row), DENSE_UP_TO // width):
            matrix = by_annotator(table[row], self.annotator, self.item, (annotators, items))
            return (matrix @ matrix.T).toarray()
        if items * annotators * width <= DENSE_UP_TO and not self.complete:
            whole = np.zeros((annotators * items, width), table.dtype)
            whole[self.annotator * items + self.item] = table[row]
            flat = whole.reshape(annotators, items * width)
            return flat @ flat.T
        rows = row
        if not self.complete:
            rows = np.full(items * annotators, len(table), np.int32)
            rows[self.cells] = row
        rows, table = rows.reshape(self.shape), np.pad(table, ((0, 1), (0, 0)))
        total = np.zeros((annotators, annotators), table.dtype)
        step = max(BLOCK // max(annotators, 1), 4 * annotators) // width + 1
        for start in range(0, items, step):
            block = rows[start : start + step]
            flat = table.take(block.T, 0).reshape(annotators, len(block) * width)
            total += flat @ flat.T
        return total
