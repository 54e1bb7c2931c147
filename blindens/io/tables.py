"""Any file, frame or array as a `Table`, or as the arrays that it holds."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from blindens._util.errors import InputError
from blindens._util.wording import counted, listed
from blindens.io import documents, files, limits, names
from blindens.io.delimited import HEAD_ROWS, read_delimited
from blindens.io.header import find_header
from blindens.io.raw import Table
from blindens.io.values import is_blank, label_key, number_of
from blindens.io.voters import has_voters

Opened = Table | np.ndarray | dict[str, np.ndarray]
_TOTAL = re.compile(
    r"(grand)?totals?|sum|count|mean|average|median|sd|stdev|\D{0,12}(kappa|agreement)"
)


def path_of(source: Any) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | PathLike) else None


def open_source(source: Any) -> Opened:
    """A file is told by its contents, whatever its extension."""
    path = path_of(source)
    found = _from_memory(source) if path is None else _from_file(path)
    return tidied(found) if isinstance(found, Table) else found


def _from_memory(source: Any) -> Opened:
    if isinstance(source, pd.DataFrame):
        return from_frame(source)
    if isinstance(source, pd.Series):
        nested = source.index.nlevels > 1
        frame = source.to_frame("label" if nested or source.name is None else source.name)
        if nested and None in frame.index.names and frame.index.nlevels == 2:
            frame = frame.rename_axis(["item", "annotator"])
        return from_frame(frame)
    if hasattr(source, "collect") and hasattr(source, "collect_schema"):
        source = source.collect()
    if hasattr(source, "__arrow_c_stream__"):
        try:
            return from_frame(arrow_frame(pa.table(source)))
        except pa.ArrowInvalid:
            return np.asarray(source)
    if isinstance(source, Mapping):
        return documents.from_document(dict(source), None)
    if isinstance(source, list) and source and isinstance(source[0], dict):
        return documents.from_document(source, None)
    if hasattr(source, "toarray"):
        raise InputError(
            "A sparse matrix cannot tell the class 0 from no vote. "
            "Give a frame of item, annotator and label, with a row per vote."
        )
    if isinstance(source, np.ma.MaskedArray):
        return np.array(source.tolist(), object)
    if isinstance(source, list | tuple):
        cells = np.array(source, dtype=object)
        if cells.ndim == 1 and any(np.ndim(row) for row in source):
            raise InputError("The rows differ in length. Fill the gaps with None.")
        return cells
    if not hasattr(source, "__array__"):
        raise InputError(f"Give a path, a frame or an array, not {type(source).__name__}.")
    array = np.asarray(source)
    return from_frame(pd.DataFrame(array)) if array.dtype.names else array


def arrow_frame(table: pa.Table) -> pd.DataFrame:
    """Text and integers with gaps stay in Arrow's types, which hold them exactly."""
    for place, field in enumerate(table.schema):
        if pa.types.is_nested(field.type) and "string_view" in str(field.type):
            table = table.set_column(place, field.name, pa.array(table.column(place).to_pylist()))
        elif pa.types.is_dictionary(field.type) or pa.types.is_string_view(field.type):
            column = table.column(place)
            if pa.types.is_dictionary(field.type):
                if not pa.types.is_string_view(field.type.value_type):
                    continue
                column = column.cast(
                    pa.dictionary(pa.int32(), pa.large_string(), field.type.ordered)
                )
            kept = getattr(field.type, "ordered", False)
            table = table.set_column(
                place, field.name, column if kept else column.cast(pa.large_string())
            )
    gappy = {column.type for column in table.columns if column.null_count}

    def keep(kind: pa.DataType) -> Any:
        text = pa.types.is_string(kind) or pa.types.is_large_string(kind)
        return (
            pd.ArrowDtype(kind) if text or (pa.types.is_integer(kind) and kind in gappy) else None
        )

    return table.to_pandas(types_mapper=keep)


def from_frame(frame: pd.DataFrame, path: Path | None = None) -> Table:
    if isinstance(frame.columns, pd.MultiIndex):  # as pivot leaves them
        varied = [k for k in range(frame.columns.nlevels) if frame.columns.unique(k).size > 1]
        flat = frame.columns.get_level_values(varied[0] if varied else -1)
        frame = frame.set_axis(flat if len(varied) < 2 else frame.columns.map(str), axis=1)
    plain = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    return Table(frame=frame.reset_index(drop=True), path=path, ids=None if plain else frame.index)


def tidied(table: Table) -> Table:
    """Without a file's empty rows and repeated headers, and with columns that can be told apart."""
    frame = table.frame
    if (again := frame.columns.duplicated()).any():
        turns = frame.columns.to_series().groupby(pd.factorize(frame.columns)[0]).cumcount()
        numbered = [f"{name} ({turn + 1})" if turn else name for name, turn in turns.items()]
        table = replace(
            table, frame=frame.set_axis(numbered, axis=1), twice=tuple(frame.columns[again])
        )
        frame = table.frame
    if table.typed or table.ids is not None or table.form is not None or frame.empty:
        return table
    blank = frame.index
    header = frame.index if table.headed and frame.shape[1] > 1 else frame.index[:0]
    for name, column in frame.items():
        if column.dtype == object:
            blank = blank[[is_blank(cell) for cell in column.loc[blank]]]
            header = header[[cell == name for cell in column.loc[header]]]
        elif len(blank) or len(header):
            blank, header = _matching(column, blank, ""), _matching(column, header, name)
    if len(header):
        table = table.noted(f"Passed over {counted(len(header), 'repeat')} of the header row.")
    if len(blank) or len(header):
        frame = frame.drop(blank.union(header))
    while _ends_in_total(frame):
        table = table.noted(f"Passed over the last row, a total ({frame.iloc[-1, 0]!r}).")
        frame = frame.iloc[:-1]
    return replace(table, frame=frame, blank=(*table.blank, *blank.tolist()))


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


def _matching(column: pd.Series, rows: pd.Index, text: Any) -> pd.Index:
    cells = column if len(rows) == len(column) else column.loc[rows]
    text = "" if names.is_unnamed(text) else str(text)
    return rows[cells.str.strip(" \t\xa0\ufeff").eq(text).to_numpy(bool)]


def _from_file(path: Path) -> Opened:
    data = files.contents(path)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path.name} is an old or locked Excel file. Save it as xlsx or CSV.")
    reader = next((way for magic, way in _BINARY.items() if data.startswith(magic)), None)
    if reader is None:
        data = files.as_utf8(data, path)
        named = {".json", ".jsonl", ".ndjson"} & {suffix.lower() for suffix in path.suffixes[-2:]}
        is_json = documents.is_json(data) or (
            named and ".csv" not in path.suffixes and data.strip()
        )
        return (documents.read_json if is_json else read_delimited)(data, path)
    try:
        return reader(data, path)
    except InputError:
        raise
    except Exception as error:  # each library has its own many ways to fail on damaged bytes
        raise files.damaged(path, error) from None


def _parquet(data: bytes, path: Path) -> Table:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    size = max(
        sum(group.total_byte_size for group in groups), file.metadata.num_rows * len(file.schema)
    )
    if size > limits.UNPACKED_BYTES:
        raise InputError(
            f"{path.name} unpacks to more than {limits.UNPACKED_BYTES // 2**30} GB, the limit. "
            "Read it in chunks with --stream."
        )
    return from_frame(arrow_frame(file.read()), path)


def _feather(data: bytes, path: Path) -> Table:
    return from_frame(arrow_frame(pa.ipc.open_file(data).read_all()), path)


def read_array(data: bytes, path: Path) -> np.ndarray:
    """A .npy file's array. Python objects are refused, since reading them would run code."""
    file = BytesIO(data)
    first = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(file)
    if dtype.hasobject:
        raise InputError(
            f"{path.name} holds pickled Python objects, which are never loaded. "
            "Save the array with a numeric or text type."
        )
    if np.prod(shape, dtype=float) * dtype.itemsize > len(data):
        raise files.damaged(path, f"too few bytes for an array of shape {shape}")
    return np.load(BytesIO(data), allow_pickle=False)


def _zip(data: bytes, path: Path) -> Opened:
    with files.archive(data, path) as packed:
        inside = packed.namelist()
        if "xl/workbook.xml" in inside:
            return _workbook(data, path)
        if not all(name.endswith(".npy") for name in inside):
            raise InputError(
                f"{path.name} holds {listed(inside, 5)}. Unpack it, and name one table."
            )
        return {name[:-4]: read_array(packed.read(name), path) for name in inside}


def _workbook(data: bytes, path: Path) -> Table:
    """The first sheet with the usual column names, or else the first with any table."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True)
        sheets = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            rows, width = {}, 0
            for number, row in enumerate(sheet.iter_rows(values_only=True)):
                if row.count(None) < len(row) and not all(map(is_blank, row)):
                    rows[number], width = tuple(map(_unescaped, row)), max(width, len(row))
                    documents.check_grid(len(rows), width, path)
            if rows and sheet.sheet_state == "visible":
                sheets[sheet.title] = _sheet(rows, path)
    if not sheets:
        raise InputError(f"{path.name} is empty. Export the table again.")

    def promise(title: str) -> tuple[int, bool]:
        frame = sheets[title].frame
        roles = sum(
            bool(names.candidates(frame.columns, r)) for r in ("item", "annotator", "label")
        )
        return roles * (frame.shape[1] > 2), frame.shape[1] > 1 and len(frame) > 1

    chosen = max(sheets, key=promise)
    table, alike = sheets[chosen], _annotators_sheets(sheets, sheets[chosen]) or [chosen]
    if alike[1:]:
        frame = pd.concat([sheets[title].frame.assign(annotator=title) for title in alike])
        places = [
            f"sheet {t!r}, {table.locate(row)}" for t in alike for row in sheets[t].frame.index
        ]
        table = replace(
            table, frame=frame.reset_index(drop=True), locate=places.__getitem__, blank=()
        )
        table = table.noted(f"Read each of the sheets {listed(alike)} as one annotator's.")
    if others := [title for title in sheets if title not in alike]:
        return table.noted(f"Read the sheet {listed(alike)}, and not {listed(others)}.")
    return table


def _annotators_sheets(sheets: dict[str, Table], table: Table) -> list[str]:
    """The copies of a sheet with one column of votes, if it does not say whose they are."""
    columns = table.frame.columns
    if not columns.is_unique or not names.is_id(columns[0]) or names.is_derived(columns[-1]):
        return []
    if any(names.mentions(c, "rater", "voter") for c in columns) or has_voters(table, columns[:1]):
        return []
    key = list(filter(names.is_id, columns))  # the same id with another text is another item
    alike = [
        title
        for title, own in sheets.items()
        if own.frame.columns.equals(columns)
        and own.frame[columns[0]].dropna().is_unique
        and own.ids_in(key).isin(table.ids_in(key)).mean() > 0.5
        and not (names.is_derived(title) or names.means(title, "split"))
    ]
    return alike if alike[1:] else []


def _unescaped(cell: Any) -> Any:
    """openpyxl undoes a workbook's escape of the underscore in shared strings, but not inline."""
    return cell.replace("_x005F_x", "_x") if isinstance(cell, str) else cell


def _sheet(rows: dict[int, tuple[Any, ...]], path: Path) -> Table:
    frame = pd.DataFrame(list(rows.values()), list(rows), dtype=object).dropna(axis=1, how="all")
    header = find_header(frame.head(HEAD_ROWS).to_numpy().tolist())
    body = frame.iloc[header.titles + header.present :].set_axis(header.columns, axis=1)
    span = pd.RangeIndex(frame.index[header.titles], frame.index[-1])
    return Table(
        frame=body,
        path=path,
        typed=False,
        headed=header.present,
        notices=header.notices,
        blank=tuple(span.difference(frame.index).tolist()),
    )


_BINARY: dict[bytes, Callable[[bytes, Path], Opened]] = {
    b"PAR1": _parquet,
    b"ARROW1": _feather,
    b"\x93NUMPY": read_array,
    files.ZIP: _zip,
}
