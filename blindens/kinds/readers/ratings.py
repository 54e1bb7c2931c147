"""Votes that are numbers."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few, listed
from blindens.data.votes import Votes
from blindens.io.cells import Coded, encode_labels
from blindens.io.columns import as_numbers
from blindens.io.normalise import normalise
from blindens.io.reader import Reader, flat
from blindens.io.sample import Sample
from blindens.io.table import Long, Options, Reading, Table, Wide
from blindens.io.values import blanks, label_key, number_of

LARGEST = 1e15  # squares of larger numbers lose too much
SENTINELS = (-1, -9, -99, -999, -9999, 99, 999, 9999)


class RatingReader(Reader):
    near = True

    def suits(self, numbers: np.ndarray, counts: np.ndarray) -> float:
        """Ratings are numbers, and seldom only 0 and 1."""
        flag = np.isin(numbers, (0, 1)).all()
        return counts[~np.isnan(numbers)].sum() / counts.sum() * (0.1 if flag else 1)

    def is_measure(self, sample: Sample, column: Any) -> bool:
        """Text among numbers is a slip in a column of votes, and is refused later."""
        worded = all(re.fullmatch(r"[\d.,]+ ?(%|/\d+)", str(v)) for v in sample[column].values)
        return sample[column].numeric >= 0.25 or worded

    def votes(self, reading: Reading, options: Options) -> Votes:
        self.declared(None, options.classes)
        votes = normalise(reading, options, _coded)
        return replace(votes, open_ended=True)

    def declared(self, votes: Any, classes: Any) -> Votes:
        if classes:
            raise InputError("Ratings have no classes. Leave them out, or give --kind ordered.")
        return votes

    def spelt(self, known: pd.Series, votes: Any, what: str) -> pd.Series:
        numbers, valid = as_numbers(known)
        if (odd := ~valid | np.isinf(numbers)).any():
            raise InputError(
                f"The {what} hold {few(known[odd])}, for {few(known.index[odd])}. The votes are "
                "ratings, so give plain numbers."
            )
        return pd.Series(numbers, known.index).dropna()


def numbers_in(
    cells: pd.Series, table: Table, options: Options, row_of: Callable[[int], int], notices: list
) -> np.ndarray:
    """Finite numbers, with NaN for an empty cell and for what marks no vote."""
    numbers, valid = as_numbers(cells)
    marks = set(options.marks)
    if marks:
        numbers = np.where(
            np.isin(numbers, [n for m in marks if (n := number_of(m)) is not None]), np.nan, numbers
        )
    if len(odd := np.flatnonzero(~valid)):  # a tool may wrap its number, as in [{"rating": 4}]
        spelt = encode_labels(cells.iloc[odd].set_axis(list(map(row_of, odd.tolist()))), table)
        keys = [label_key(value) for value in spelt.values]
        found = [np.nan if key is None or key in marks else number_of(key) for key in keys]
        if None in found:
            strays = [value for value, n in zip(spelt.values, found, strict=True) if n is None]
            raise table.error(
                f"{listed(strays, 4)} is text among numbers. Write it as a plain number or, if it "
                "marks no vote, say so with --missing.",
                row_of(odd[np.argmax(spelt.codes == found.index(None))]),
            )
        numbers[odd] = np.array([*found, np.nan])[spelt.codes]
    if len(huge := np.flatnonzero(np.abs(numbers) > LARGEST)):
        fault = "infinite" if np.isinf(numbers[huge[0]]) else "too large"
        raise table.error(
            f"the vote {numbers[huge[0]]} is {fault}. "
            "Correct it or, if it marks no vote, say so with --missing.",
            row_of(huge[0]),
        )
    gaps = cells[np.isnan(numbers)]
    if len(marked := gaps[~blanks(gaps)]):
        spellings = listed(sorted({str(mark).strip() for mark in pd.unique(marked.astype(str))}))
        notices.append(f"Read {counted(len(marked), 'cell')} of {spellings} as no vote.")
    return numbers


def _coded(raw: Long | Wide, options: Options, notices: list[str]) -> Coded:
    cells, shape, row_of = flat(raw)
    numbers = numbers_in(cells, raw.table, options, row_of, notices)
    values, codes = np.unique(numbers, return_inverse=True)
    values = values[~np.isnan(values)]
    coded = Coded(np.where(codes < len(values), codes, -1).astype(np.int32).reshape(shape), values)
    if options.missing is None and (place := _sentinel(values)) is not None:
        count = counted(int(coded.holds(place).sum()), "cell")
        if values[place] == -1 and (isinstance(raw, Wide) or raw.grid):
            notices.append(f"Read {count} of -1 as no vote. If it is a rating, give --missing=.")
            coded = coded.recoded(np.arange(len(values)) - 1, values[1:])
        else:
            notices.append(
                f"Read {count} of {values[place]:g} as ratings, although they lie apart from all "
                f"others. If that marks no vote, give --missing={values[place]:g}."
            )
    return coded._replace(values=pd.Index(coded.values.astype(float) + 0.0))


def _sentinel(values: np.ndarray) -> int | None:
    """The place of a number such as -1 or 999 that stands outside the range of the others."""
    if len(values) < 3:
        return None
    if values[0] in SENTINELS and values[1] >= 0 and values.tolist() != [-1, 0, 1]:
        return 0 if values[0] < 0 else None
    return len(values) - 1 if values[-1] in SENTINELS and values[-2] <= values[-1] / 4 else None
