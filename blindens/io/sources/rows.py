"""The rows of a table that hold no data, and the rows of several tables as one."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.wording import counted
from blindens.io import names
from blindens.io.table import Table
from blindens.io.values import PADDING, is_blank, label_key, number_of

MOST_NOTICES = 5  # of one sort; a folder of a hundred files would bury the summary
_TOTAL = re.compile(
    r"(grand)?totals?|all|sum|count|mean|average|median|sd|stdev|\D{0,12}(kappa|agreement)"
)


def tidied(table: Table) -> Table:
    """Without empty rows, repeated headers and totals, and with columns that can be told apart."""
    frame = table.frame
    if (again := frame.columns.duplicated()).any():
        turns = frame.columns.to_series().groupby(pd.factorize(frame.columns)[0]).cumcount()
        numbered = [f"{name} ({turn + 1})" if turn else name for name, turn in turns.items()]
        twice, frame = tuple(frame.columns[again]), frame.set_axis(numbered, axis=1)
        table = replace(table, frame=frame, twice=twice)
    if table.typed or table.ids is not None or table.tips or frame.empty:
        return table
    first = frame.iloc[:, 0]
    blank = _matching(first, frame.index, "", frame.columns[0])  # one pass finds what may be either
    header = blank if table.headed and frame.shape[1] > 1 else blank[:0]
    for name, column in frame.items() if len(blank) else ():
        blank, header = _matching(column, blank, ""), _matching(column, header, name)
    if len(header):
        table = table.noted(f"Skipped {counted(len(header), 'repeat')} of the header row.")
    if len(blank) or len(header):
        frame = frame.drop(blank.union(header))
    while _ends_in_total(frame):
        table = table.noted(f"Skipped the last row ({frame.iloc[-1, 0]!r}), as a total.")
        frame = frame.iloc[:-1]
    return replace(table, frame=frame, blank=(*table.blank, *blank.tolist()))


def _matching(column: pd.Series, rows: pd.Index, *wanted: Any) -> pd.Index:
    cells = column if len(rows) == len(column) else column.loc[rows]
    texts = ["" if names.is_unnamed(name) else str(name) for name in wanted]
    if cells.dtype == object:
        return rows[[("" if is_blank(cell) else str(cell)) in texts for cell in cells]]
    cells = cells.str.strip(PADDING)
    return rows[np.any([cells.eq(text).to_numpy(bool) for text in texts], 0)]


def _ends_in_total(frame: pd.DataFrame) -> bool:
    """Whether the last row says Total or such, and then has only numbers, some new to the votes."""
    if len(frame) < 2 or not _TOTAL.fullmatch(names.plain(frame.iloc[-1, 0])):
        return False
    last = {label_key(str(c).rstrip("%")) for c in frame.iloc[-1, 1:] if not is_blank(c)} - {None}
    rows = frame.iloc[-1000:].to_numpy()
    if list(map(str, rows[:, 0])).count(str(rows[-1, 0])) > 1:  # it is a criterion, or a judge
        return False
    above = {label_key(c) for r in rows if not _TOTAL.fullmatch(names.plain(r[0])) for c in r[1:]}
    if "total" not in names.plain(rows[-1, 0]):  # an item called `mean` may get the first 5
        above |= {key + 1 for key in above if isinstance(key, int) and key > 1}
    return all(number_of(key) is not None for key in last) and (not last or bool(last - above))


def stacked(tables: Mapping[str, Table], column: str, title: str) -> Table:
    """The rows of files or sheets, with their names in `column`. Errors still name each line."""
    own = list(tables.values())
    starts = np.cumsum([0, *(len(table.frame) for table in own)]).tolist()

    def locate(row: int) -> str:
        table = own[place := bisect_right(starts, row) - 1]
        return f"{table.name}, {table.locate(table.frame.index[row - starts[place]])}"

    frame = pd.concat([table.frame for table in own], ignore_index=True)
    absent = {c: each.name for each in own for c in frame.columns.difference(each.columns, False)}
    column = f"source_{column}" if own[0].has(column) else column
    codes = np.repeat(np.arange(len(own)), np.diff(starts))
    frame[column] = pd.Categorical.from_codes(codes, list(tables))
    return replace(
        own[0],
        frame=frame,
        title=title,
        typed=all(table.typed for table in own),
        notices=at_most([f"{table.name}: {notice}" for table in own for notice in table.notices]),
        parts=column,
        tips={**own[0].tips, column: {"item": names.NO_ROLE, "annotator": 1.5}},
        twice=tuple(name for table in own for name in table.twice),
        absent=absent,
        blank=(),
        locate=locate,
    )


def at_most(notices: list[str]) -> tuple[str, ...]:
    if (rest := len(notices) - MOST_NOTICES) <= 0:
        return tuple(notices)
    return *notices[:MOST_NOTICES], f"There are {rest:,} more such notices of other files."
