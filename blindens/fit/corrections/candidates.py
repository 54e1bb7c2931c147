"""A few candidates for each item's truth, which keep a correction small among many classes."""

import numpy as np

from blindens.data.selection import on_items
from blindens.data.votes import Triples
from blindens.kinds.labelling import Labelling
from blindens.stats.tally import ratio

CACHED = 2**17  # votes of a matrix that are turned into numbers at a time


class Candidates:
    """Some items, each with `width` candidates. The last stands for all of its other classes.

    The others are the first classes or, if `ranked`, the item's likeliest, in order.

    Attributes:
        classes: Items x candidates, less the last: the class that each stands for, or -1.
        chance: Items x candidates: their probabilities, and 0 for what cannot be.
    """

    def __init__(self, labelling: Labelling, rows: np.ndarray, width: int, *, ranked: bool) -> None:
        self._votes, self._width, self._ranked = on_items(labelling.votes, rows), width, ranked
        classes, self._table = labelling.options(rows, least=width)
        self._places: tuple = np.s_[:, : width - 1]
        if ranked:
            order, each = np.where(classes < 0, 1, -self._table), np.arange(len(rows))[:, None]
            top = np.argpartition(order, width - 2)[:, : width - 1]
            self._places = each, top[each, order[each, top].argsort(1)]
        self.classes, self.chance = classes[self._places], np.zeros((width, len(rows)), "f4").T
        self.chance[:, :-1], self._table[self._places] = self._table[self._places], 0
        self.chance[:, -1] = self._table @ np.ones(self._table.shape[1], np.float32)

    def cast(self) -> tuple[np.ndarray, ...]:
        """The votes' items, annotators, candidates and weights. Probabilities share a vote out."""
        (item, annotator, label), values = self._votes.to_triples(), self._votes.values
        if values is not None:
            values = np.pad(values, ((0, 0), (0, self._table.shape[1] - values.shape[1])))
            weight, listed = np.take_along_axis(values, self.classes[item], 1), self._width - 1
            candidate = np.tile(np.arange(listed), len(item))
            return item.repeat(listed), annotator.repeat(listed), candidate, weight.ravel()
        candidate = np.minimum(label, self._width - 1)
        if self._ranked:
            matches = self.classes[item] == label[:, None]
            candidate = np.where(matches.any(1), matches.argmax(1), self._width - 1)
        return item, annotator, candidate, np.ones(len(item), np.float32)

    def sums(self, table: np.ndarray) -> np.ndarray:
        """For each item, the sum over its votes of the row `table[annotator, candidate]`."""
        from scipy.sparse import csr_array

        codes, (items, annotators, classes) = self._votes._codes, self._votes.shape
        if isinstance(codes, Triples) or self._ranked or self._votes.values is not None:
            item, annotator, candidate, weight = self.cast()
            cells = item, annotator * self._width + candidate
            cast = csr_array((weight, cells), (items, annotators * self._width))
            return cast @ table.reshape(-1, table.shape[2])
        sums = np.zeros((items, table.shape[2]), np.float32)
        for start in range(0, items, step := max(1, CACHED // max(1, annotators))):
            for k in range(classes):
                voted = (codes[start : start + step] == k).astype(np.float32)
                sums[start : start + step] += voted @ table[:, min(k, self._width - 1)]
        return sums

    def revised(self, chance: np.ndarray) -> np.ndarray:
        """The items' `Labelling.options`, when their candidates have these probabilities."""
        table = self._table * ratio(chance[:, -1:], self.chance[:, -1:]).astype(np.float32)
        table[self._places] = chance[:, :-1]
        return table
