"""Some rows of a table as codes, on which the readings of it are weighed."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from blindens.io.values import (
    NOT_A_NUMBER,
    TICKS,
    NotOneVote,
    id_in,
    is_nested,
    is_time,
    label_key,
    number_of,
    one_choice,
)

# A sample's size, which makes the cost of finding the layout the same for a table of any length.
CELLS, FEWEST_ROWS, MOST_ROWS = 40_000, 200, 1_000
MOST_FRACTIONS = 25  # more distinct fractions than this are scores, not classes


class Column(NamedTuple):
    """What the sample shows of one column, less what usually marks no vote: -1, `NA` and such."""

    values: dict[Any, int]  # how often each occurs
    filled: int
    full: bool
    numeric: float  # the share of the filled cells that are numbers
    fractional: bool  # the numbers are measurements, and no classes
    dated: bool
    prose: bool
    abstains: bool  # some cells are -1, as those of a labelling rule are

    @property
    def unique(self) -> bool:
        return self.full and len(self.values) == self.filled


class Sample:
    """Rows of a table. Each column is coded when first asked for, and all share their codes."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame, self._numbers = frame, [-1.0]
        self._places: dict[Any, int] = {-1: 0}
        self.ids, self._coded = cache(self._ids), cache(self._code)

    @classmethod
    def spaced(cls, frame: pd.DataFrame) -> "Sample":
        """Rows from all over the table."""
        size = _size(frame)
        if len(frame) <= 2 * size:
            return cls(frame)
        kept = np.zeros(len(frame), bool)
        kept[np.random.default_rng(0).choice(len(frame), size, replace=False)] = True
        return cls(_rows(frame, kept))

    def around(self, column: Any, frame: pd.DataFrame) -> "Sample":
        """All of the frame's rows for some of a column's values, so that none loses a vote."""
        cells = self.frame[column]
        if self.count(column) < len(self) / 10 or any(map(is_nested, cells.head(5))):
            return self
        values = factorized(cells.iloc[:: max(1, len(self) // 200)])[1]
        rows = _rows(frame, frame[column].isin(values).to_numpy(bool))
        codes = factorized(rows[column])[0]
        step = min(len(rows) // _size(frame), (codes.max(initial=0) + 1) // 8)
        return Sample(rows[codes % max(1, step) == 0].head(20 * MOST_ROWS))

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, column: Any) -> Column:
        return self._coded(column)[1]

    def _ids(self, column: Any) -> np.ndarray:
        """The cells as codes from 0 of their own, with -1 for an empty one."""
        cells = self.frame[column]
        codes, values = factorized(cells.map(id_in) if cells.dtype == object else cells)
        if cells.dtype.kind in "biufM":
            return codes
        text = [str(value).strip() or None for value in values.tolist()]
        return np.append(pd.factorize(np.array(text, object))[0], -1)[codes]

    def _code(self, column: Any) -> tuple[np.ndarray, Column]:
        cells = self.frame[column]
        codes, spelt = factorized(cells.map(_choice) if cells.dtype == object else cells)
        keys = [None if (k := label_key(cell)) in NOT_A_NUMBER else k for cell in spelt.tolist()]
        values: dict[Any, int] = {}
        for key, count in zip(keys, np.bincount(codes + 1)[1:].tolist(), strict=True):
            if key is not None and key != -1:
                values[key] = values.get(key, 0) + count
                if self._places.setdefault(key, len(self._places)) == len(self._numbers):
                    self._numbers.append(np.nan if (n := number_of(key)) is None else n)
        places = np.array([*(self._places.get(key, -1) for key in keys), -1])
        return places[codes], self._described(values, abstains=-1 in keys)

    def _described(self, values: dict[Any, int], *, abstains: bool) -> Column:
        numbers = np.array([self._numbers[self._places[key]] for key in values], float)
        counts, first = np.array([*values.values()], int), [*map(str, [*values][:20])]
        filled, fractions = int(counts.sum()), np.count_nonzero(np.modf(numbers)[0] ** 2 > 0)
        return Column(
            values,
            filled,
            full=filled >= 0.9 * len(self),
            numeric=counts[~np.isnan(numbers)].sum() / max(1, filled),
            fractional=int(fractions) > min(MOST_FRACTIONS, filled / 2),
            dated=sum(map(is_time, first)) > len(first) / 2,
            prose=sum(len(re.findall(r"\S+", text[:200])) > 2 for text in first) > len(first) / 2,
            abstains=abstains,
        )

    def codes(self, columns: Sequence[Any], *, grid: bool = True) -> np.ndarray:
        """Rows x columns, with -1 for no vote. In a `grid` of votes, a cell of -1 is none."""
        codes = np.stack([self._coded(column)[0] for column in columns], 1)
        return np.where(codes == 0, -1, codes) if grid else codes

    def numbers(self, codes: np.ndarray) -> np.ndarray:
        """The numbers that codes stand for, with NaN for gaps and for text."""
        return np.array([*self._numbers, np.nan], float)[codes]

    def tallies(self, columns: Sequence[Any]) -> np.ndarray:
        """Rows x columns as counts, where a tick is 1, and a gap or other text is 0."""
        codes = self.codes(columns, grid=False)
        marks = [self._places.get(mark, -2) for mark in TICKS - {1}]
        return np.nan_to_num(self.numbers(codes)) + np.isin(codes, marks)

    def key(self, columns: Iterable[Any]) -> np.ndarray:
        """A code for each different row in these columns, and -1 where all are empty."""
        ids = [self.ids(column) for column in columns]
        if len(ids) == 1:
            return ids[0]
        key = np.zeros(len(self), np.int64)
        for own in ids:
            key = pd.factorize(key * (len(self) + 1) + own + 1)[0]
        return np.where(np.max(ids, 0) < 0, -1, key) if ids else key

    def count(self, *columns: Any) -> int:
        """The number of different rows in these columns."""
        return int(self.key(columns).max(initial=-1)) + 1

    def varies(self, column: Any, within: Sequence[Any]) -> bool:
        """Whether rows that are alike in some columns differ in another, empty cells aside."""
        key, own = self.key(within), self.ids(column)
        known = (key >= 0) & (own >= 0)
        return len(pd.unique((key * len(self) + own)[known])) > len(pd.unique(key[known]))

    def values_in(self, columns: Iterable[Any]) -> set[Any]:
        return set().union(*(self[column].values for column in columns))

    def share_values(self, columns: Sequence[Any]) -> bool:
        """Whether some value is in two of the columns."""
        return sum(len(self[column].values) for column in columns) > len(self.values_in(columns))


def _rows(frame: pd.DataFrame, kept: np.ndarray) -> pd.DataFrame:
    """pandas would copy each of Arrow's columns whole, to take a few rows from it."""
    if frame.shape[1] > 50:
        return frame[kept]
    columns = {name: pd.Series(own.array[kept], dtype=own.dtype) for name, own in frame.items()}
    return pd.DataFrame(columns).set_axis(frame.index[np.flatnonzero(kept)])


def _size(frame: pd.DataFrame) -> int:
    return int(np.clip(CELLS // max(1, frame.shape[1]), FEWEST_ROWS, MOST_ROWS))


def _choice(cell: Any) -> Any:
    try:
        return one_choice(cell) if is_nested(cell) else cell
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
