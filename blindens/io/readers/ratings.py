"""Votes that are numbers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few, listed
from blindens.data.votes import Votes
from blindens.io import names
from blindens.io.cells import Coded, encode_labels
from blindens.io.columns import as_numbers
from blindens.io.normalise import normalise
from blindens.io.raw import Long, Options, Reading, Table, Wide
from blindens.io.readers.layouts import OpenEnded, flat
from blindens.io.sample import Sample
from blindens.io.values import blanks, label_key, number_of
from blindens.io.voters import CLEARLY, ENOUGH_ROWS

LARGEST = 1e15  # squares of larger numbers lose too much
OTHER_SIZE = 5  # times the usual; no two columns of scores from 1 to 5 differ by more
SENTINELS = (-1, -9, -99, -999, -9999, 99, 999, 9999)


class RatingReader(OpenEnded):
    def voters(self, table: Table, columns: list[Any]) -> list[Any]:
        """Text among numbers is a slip in a column of votes, and is refused later."""

        def has_numbers(column: Any) -> bool:
            labels = table.sample.labels(column)
            numbers = sum(count for key, count in labels.items() if number_of(key) is not None)
            return numbers >= labels.total() / 4

        columns = list(filter(has_numbers, columns)) or columns
        strays = _off_the_scale(table.sample, columns) if table.has_names else []
        return [column for column in columns if column not in strays]

    def votes(self, reading: Reading, options: Options) -> Votes:
        self.declared(None, options.classes)
        votes = normalise(reading.raw, options, reading.title, _coded)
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


def _off_the_scale(sample: Sample, columns: list[Any]) -> list[Any]:
    """Lengths, costs and flags: of another size than most columns, and no measure of the same."""
    full = [column for column in columns if sample.is_full(column) and sample.is_numeric(column)]
    if len(full) < 3 or len(sample) < ENOUGH_ROWS:
        return []
    numbers = pd.DataFrame(sample.numbers(full))
    size = numbers.abs().mean()
    usual = size.between(size.median() / OTHER_SIZE, size.median() * OTHER_SIZE)
    level, least = numbers.loc[:, usual].mean(axis=1), min(0.5, CLEARLY / len(sample) ** 0.5)
    return [
        full[k]
        for k in np.flatnonzero(~usual & (numbers.nunique() > 1))
        if usual.mean() > 0.5 and level.nunique() > 2
        if not names.mentions(full[k], "rater", "voter", "model", "vote")
        if numbers[k].nunique() == 2 or abs(numbers[k].corr(level)) < least
    ]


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
