"""Some rows of a table as codes, and the measures by which readings of it are weighed."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from blindens.io.values import NOT_A_NUMBER, NotOneVote, is_nested, label_key, number_of, one_choice

SAMPLE_CELLS, FEWEST_ROWS, MOST_ROWS = 200_000, 500, 5_000
_TIME = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}\b|\d{4}-\d\d-\d\dt|.{0,20}\d:\d\d:\d\d")


class Concordance(NamedTuple):
    """How much more often two sets of votes are equal than chance would have it."""

    kappa: float
    z: float  # in standard errors


class Sample:
    """Evenly spaced rows. Each column is coded when first asked for, and all share their codes."""

    def __init__(self, frame: pd.DataFrame) -> None:
        rows = np.clip(SAMPLE_CELLS // max(1, frame.shape[1]), FEWEST_ROWS, MOST_ROWS)
        self.frame = frame.iloc[:: max(1, len(frame) // rows)]
        self._abstaining: set[Any] = set()
        self._places: dict[Any, int] = {}
        self._columns: dict[Any, tuple[np.ndarray, Counter[Any]]] = {}

    def __len__(self) -> int:
        return len(self.frame)

    def _coded(self, column: Any) -> tuple[np.ndarray, Counter[Any]]:
        if column not in self._columns:
            cells = self.frame[column]
            if cells.dtype == object and any(map(is_nested, cells.head(20))):
                cells = cells.map(_choice)
            codes, values = factorized(cells)
            labels, places = Counter[Any](), []
            counts = np.bincount(codes + 1)[1:].tolist()
            for key, count in zip(map(label_key, values.tolist()), counts, strict=True):
                gap = key is None or key == -1 or key in NOT_A_NUMBER
                places.append(-1 if gap else self._places.setdefault(key, len(self._places)))
                if not gap:
                    labels[key] += count
                elif key == -1:
                    self._abstaining.add(column)
            self._columns[column] = np.array([*places, -1])[codes], labels
        return self._columns[column]

    def codes(self, columns: Sequence[Any]) -> np.ndarray:
        """Rows x columns, with -1 for whatever usually marks no vote."""
        return np.stack([self._coded(column)[0] for column in columns], 1)

    def labels(self, column: Any) -> Counter[Any]:
        """How often the column holds each label."""
        return self._coded(column)[1]

    def share_labels(self, columns: Iterable[Any]) -> bool:
        """Whether some label is in two of the columns."""
        labels = [self.labels(column).keys() for column in columns]
        return sum(map(len, labels)) > len(set().union(*labels))

    def abstains(self, column: Any) -> bool:
        """Whether the column holds -1."""
        self._coded(column)
        return column in self._abstaining

    def is_full(self, column: Any) -> bool:
        return self.labels(column).total() >= 0.9 * len(self)

    def is_numeric(self, column: Any) -> bool:
        labels = self.labels(column)
        return bool(labels) and all(number_of(key) is not None for key in labels)

    def is_time(self, column: Any) -> bool:
        first = list(self.labels(column))[:20]
        return sum(isinstance(k, str) and bool(_TIME.match(k)) for k in first) > len(first) / 2

    def numbers(self, columns: Sequence[Any]) -> np.ndarray:
        """Rows x columns, with NaN for gaps and for text."""
        codes = self.codes(columns)
        keys = list(self._places)
        used, inverse = np.unique(codes, return_inverse=True)
        values = [None if code < 0 else number_of(keys[code]) for code in used]
        return np.array(values, float)[inverse].reshape(codes.shape)


def _choice(cell: Any) -> Any:
    try:
        return one_choice(cell)
    except NotOneVote:
        return str(cell)


def factorized(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """`pandas.factorize`, with lists and objects taken by their text."""
    try:
        return pd.factorize(column)
    except (TypeError, pa.ArrowNotImplementedError):
        return pd.factorize(column.astype(object).map(str, na_action="ignore"))


def distinct(*columns: pd.Series) -> int:
    """The number of different values in a column, or of different rows in several."""
    if len(columns) == 1:
        return len(factorized(columns[0])[1])
    codes = pd.DataFrame({k: factorized(column)[0] for k, column in enumerate(columns)})
    return len(codes) - int(codes.duplicated().sum())


def agreement(first: np.ndarray, second: np.ndarray) -> Concordance:
    """Cohen's kappa of two arrays of codes, where both have a vote."""
    both = (first >= 0) & (second >= 0)
    first, second, count = first[both], second[both], int(both.sum())
    if not count:
        return Concordance(0, 0)
    size = max(first.max(), second.max()) + 1
    chance = np.bincount(first, minlength=size) @ np.bincount(second, minlength=size) / count**2
    if not 0 < chance < 1:
        return Concordance(0, 0)
    excess = np.mean(first == second) - chance
    return Concordance(excess / (1 - chance), excess / np.sqrt(chance * (1 - chance) / count))


def agreement_in_rows(codes: np.ndarray) -> Concordance:
    """Of each column with the next. Votes on one item agree, so this shows which way items run."""
    return agreement(codes[:, :-1], codes[:, 1:])


def agreement_in_groups(groups: np.ndarray, codes: np.ndarray) -> Concordance:
    """Of each vote with the next in its group."""
    order = np.argsort(groups, kind="stable")
    same = np.diff(groups[order]) == 0
    return agreement(codes[order][:-1][same], codes[order][1:][same])


def plurality(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's commonest code, the votes for it, and its lead over the next."""
    support = (codes[:, :, None] == codes[:, None, :]).sum(2) * (codes >= 0)
    winner = np.take_along_axis(codes, support.argmax(1)[:, None], 1)
    most = support.max(1)
    return winner[:, 0], most, most - (support * (codes != winner)).max(1)


def spread_of_sums(numbers: np.ndarray) -> tuple[float, float]:
    """The variance of the rows' sums over that of independent columns, and its z score.

    Annotators agree, which puts the ratio above 1. Counts per class compete for the same votes,
    which puts it near 0. The score is Wilson and Hilferty's, for a chi-squared variable.
    """
    independent = numbers.var(0).sum()
    if len(numbers) < 2 or not independent > 0:
        return 1, 0
    ratio, scale = numbers.sum(1).var() / independent, 2 / (9 * (len(numbers) - 1))
    return ratio, (ratio ** (1 / 3) - 1 + scale) / np.sqrt(scale)
