"""An xlsx workbook as one table."""

import re
import warnings
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import listed
from blindens.io import names
from blindens.io.sources.documents import check_grid
from blindens.io.sources.header import HEAD_ROWS, find_header
from blindens.io.sources.rows import stacked, tidied
from blindens.io.table import ROLES, Table
from blindens.io.values import is_blank


def read_workbook(data: bytes, path: Path) -> Table:
    """The sheet with the usual column names, or else the first with a table, and its copies."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True)
        frames = {s.title: _cells(s, path) for s in book.worksheets if s.sheet_state == "visible"}
    sheets = {title: _table(frame, path) for title, frame in frames.items() if not frame.empty}
    if not sheets:
        raise InputError(f"{path.name} is empty. Export the table again.")

    def promise(title: str) -> tuple[int, bool]:
        rows, width = sheets[title].frame.shape
        roles = sum(bool(names.named_for(sheets[title].columns, role)) for role in ROLES)
        return roles * (width > 2), width > 1 and rows > 1

    chosen = max(sheets, key=promise)
    table, read = sheets[chosen], _copies(sheets, sheets[chosen]) or [chosen]
    if read[1:]:
        own = {t: replace(sheets[t], title=f"{path.name}, sheet {t!r}") for t in read}
        table = stacked(own, "sheet", path.name)
    if others := [title for title in sheets if title not in read]:
        return table.noted(f"Read the sheet {listed(read)}, and not {listed(others)}.")
    return table


def _cells(sheet: Any, path: Path) -> pd.DataFrame:
    """A sheet's filled rows and columns. A cell that is merged down a column is in each row."""
    from openpyxl.utils import range_boundaries

    sheet.reset_dimensions()
    rows, width = {}, 0
    for number, row in enumerate(sheet.iter_rows(values_only=True)):
        if row.count(None) < len(row) and not all(map(is_blank, row)):
            # openpyxl undoes the escape of an underscore in shared strings, but not inline.
            rows[number] = [c.replace("_x005F_x", "_x") if isinstance(c, str) else c for c in row]
            check_grid(len(rows), width := max(width, len(row)), path)
    frame = pd.DataFrame(list(rows.values()), list(rows), dtype=object)
    with sheet._get_source() as source:  # a sheet that is read as a stream does not list them
        merged = re.findall(rb'mergeCell ref="(\w+:\w+)"', source.read())
    cells = frame.to_numpy(copy=True)
    for span in merged:
        column, top, _, bottom = range_boundaries(span.decode())
        start, stop = frame.index.searchsorted([top - 1, bottom])
        if top - 1 in rows and column <= width:
            cells[start:stop, column - 1] = cells[start, column - 1]
    return pd.DataFrame(cells, frame.index, dtype=object).dropna(axis=1, how="all")


def _table(frame: pd.DataFrame, path: Path) -> Table:
    header = find_header(frame.head(HEAD_ROWS).to_numpy().tolist())
    body = frame.iloc[header.rows :].set_axis(header.columns, axis=1)
    span = pd.RangeIndex(frame.index[max(0, header.rows - 1)], frame.index[-1])
    blank = tuple(span.difference(frame.index).tolist())
    return tidied(Table(frame=body, path=path, typed=False, blank=blank, **header.fields))


def _copies(sheets: dict[str, Table], table: Table) -> list[str]:
    """The sheets on which annotators have each filled in the same list of items."""
    key = names.named_for(table.columns, "item") or table.columns[:1]
    rest = [c for c in table.columns if c not in key and not names.is_detail(c)]
    if names.named_for(rest, "annotator") or table.sample.share_values(rest) or table.frame.empty:
        return []
    ids = table.ids_in(key).astype(str)
    alike = [
        title
        for title, own in sheets.items()
        if own.columns == table.columns
        and not (is_beside_votes(title) or title in ("train", "dev", "test"))
        if own.ids_in(key).astype(str).isin(ids).mean() > 0.5
    ]
    return alike if alike[1:] else []


def is_beside_votes(name: str) -> bool:
    """Whether a file or a sheet is named as the truth, or as another that comes with votes."""
    beside = "readme license licence features groups config metadata metrics summary stats final"
    return names.plain(name) in beside.split() or (names.is_truth(name) and len(name) > 1)
