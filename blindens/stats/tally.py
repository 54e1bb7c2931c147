"""Counting votes on the host."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from blindens._util.grids import entries
from blindens.data.votes import Triples, Votes, subset

BLOCK = 2**20  # cells


def vote_counts(votes: Votes) -> Iterator[tuple[slice, np.ndarray]]:
    """Items x classes counts of votes, a block of items at a time."""
    items, annotators, classes = votes.shape
    codes = votes._codes
    if isinstance(codes, Triples):
        cells = np.sort(codes.item.astype(np.int64) * classes + codes.label)
        for start in range(0, items, step := max(1, BLOCK // classes)):
            edges = start * classes, min(start + step, items) * classes
            inside = cells[slice(*np.searchsorted(cells, edges))] - edges[0]
            counts = np.bincount(inside, minlength=edges[1] - edges[0])
            yield slice(start, start + step), counts.reshape(-1, classes)
        return
    for start in range(0, items, step := max(1, BLOCK // max(annotators, classes))):
        block = codes[start : start + step]
        cells = block + (1 + (classes + 1) * np.arange(len(block)))[:, None]
        counts = np.bincount(cells.ravel(), minlength=len(block) * (classes + 1))
        yield slice(start, start + step), counts.reshape(len(block), -1)[:, 1:]


def votes_per_annotator(votes: Votes) -> np.ndarray:
    """How many votes each annotator cast."""
    codes = votes._codes
    if isinstance(codes, Triples):
        return np.bincount(codes.annotator, minlength=len(votes.annotators))
    if len(votes) == codes.size:
        return np.full(codes.shape[1], len(codes))
    return np.count_nonzero(codes >= 0, axis=0)


def votes_per_item(votes: Votes) -> np.ndarray:
    """How many votes each item has."""
    codes = votes._codes
    if isinstance(codes, Triples):
        return np.bincount(codes.item, minlength=len(votes.items))
    if len(votes) == codes.size:
        return np.full(len(codes), codes.shape[1])
    return np.count_nonzero(codes >= 0, axis=1)


class Tally(NamedTuple):
    """Each item's label beside its votes."""

    votes: np.ndarray
    backing: np.ndarray  # votes for the label
    overruled: np.ndarray  # another class has more votes than the label
    unanimous: np.ndarray  # two or more votes, all the same


def tally(votes: Votes, labels: np.ndarray, gold: np.ndarray | None) -> Tally:
    """Compare labels with majority vote. Breaking a tie, or obeying gold, overrules nothing."""
    total, top, backing = np.zeros((3, len(labels)), np.int32)
    for rows, counts in vote_counts(votes):
        total[rows], top[rows] = counts.sum(1), counts.max(1)
        backing[rows] = counts[np.arange(len(counts)), labels[rows]]
    overruled = (labels >= 0) & (backing < top)
    if gold is not None:
        overruled &= gold < 0
    return Tally(total, backing, overruled, (top == total) & (total > 1))


def votes_on(votes: Votes, rows: np.ndarray) -> Triples:
    """The votes on some items, which are renumbered by their place in `rows`."""
    codes = votes._codes
    if isinstance(codes, Triples):
        return subset(codes, rows, len(votes.items))
    return Triples(*entries(codes[rows]))


def divergence(share: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The terms of a Kullback-Leibler divergence."""
    return share * np.log(np.maximum(share, 1e-30) / np.maximum(expected, 1e-30))


def ratio(above: Any, below: Any, otherwise: float = 0.0) -> np.ndarray:
    """A quotient that is `otherwise` where the divisor is not positive."""
    return np.where(below > 0, above / np.where(below > 0, below, 1), otherwise)


def usage_of(votes: Triples, annotators: int, classes: int, weights: Any = None) -> np.ndarray:
    """Annotators x classes: the votes for each class, or the sum of their `weights`."""
    cells = votes.annotator.astype(np.int64) * classes + votes.label
    return np.bincount(cells, weights, annotators * classes).reshape(annotators, classes)


def sums_over_items(votes: Triples, annotators: int, table: np.ndarray) -> np.ndarray:
    """Annotators x columns: the sum of the rows of `table` that each annotator's items have.

    SciPy is imported only for large inputs: on small ones, importing it takes longer than the sums.
    """
    (item, annotator, _), width = votes, table.shape[1]
    if width <= 4 or len(item) * width <= 2**25:
        return np.stack([np.bincount(annotator, x[item], annotators) for x in table.T], 1)
    from scipy import sparse

    voted = sparse.csc_array((np.ones(len(item)), (annotator, item)), (annotators, len(table)))
    total = np.zeros((annotators, width))
    for start in range(0, len(table), step := max(1, 8 * BLOCK // width)):
        total += voted[:, start : start + step] @ table[start : start + step]
    return total
