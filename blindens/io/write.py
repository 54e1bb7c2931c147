"""Writing tables and other files, whole or not at all."""

import csv
import gzip
import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from blindens._util.errors import InputError
from blindens._util.files import atomic

Write = Callable[[pd.DataFrame], None]
TEXT_FORMS = (".csv", ".tsv", ".jsonl", ".ndjson")
SHEET_ROWS, SHEET_COLUMNS, SHEET_CHARACTERS = 2**20, 2**14, 2**15 - 1  # Excel's own limits
# What XML forbids, and the underscore of text that looks like the way a workbook spells those.
UNSAFE = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
BLOCK_CELLS = 2**20  # cells to turn into text at a time, which bounds the memory


def table_form(path: str | PathLike[str]) -> str:
    """The extension that decides how a table is written."""
    name = Path(path).name.lower()
    form = Path(name.removesuffix(".gz")).suffix
    if form in TEXT_FORMS or (form in (".parquet", ".xlsx") and name.endswith(form)):
        return form
    raise InputError(
        f"Cannot tell how to write {path}. End its name in .csv, .tsv or .jsonl (each also with "
        ".gz), .parquet or .xlsx."
    )


def check_size(path: str | PathLike[str], rows: int, columns: int) -> None:
    """Refuse a table that is too large for its form."""
    if table_form(path) == ".xlsx" and (rows >= SHEET_ROWS or columns > SHEET_COLUMNS):
        raise InputError(
            f"A workbook holds {SHEET_ROWS - 1:,} rows and {SHEET_COLUMNS:,} columns, which is too "
            f"few for {path}. Write CSV or Parquet."
        )


def write_table(frame: pd.DataFrame, path: str | PathLike[str] | None) -> None:
    """Write a frame without its index, in the form that the extension names."""
    with table_writer(path) as write:
        write(frame)


@contextmanager
def table_writer(path: str | PathLike[str] | None) -> Iterator[Write]:
    """Yield a function that appends a frame, without its index, to a table.

    The file appears only when the block ends well. With no path, CSV goes to standard output.
    """
    if path is None:
        yield _delimited(_print, ",")
        sys.stdout.flush()
        return
    form = table_form(path)
    with atomic(path) as temporary, ExitStack() as stack:
        file: Any = stack.enter_context(temporary.open("wb"))
        if str(path).lower().endswith(".gz"):
            file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        if form == ".parquet":
            yield stack.enter_context(_parquet(file))
        elif form == ".xlsx":
            yield stack.enter_context(_workbook(file, path))
        elif form in (".csv", ".tsv"):
            yield _delimited(file.write, "," if form == ".csv" else "\t")
        else:
            yield lambda frame: _json_lines(frame, file)


def _print(data: bytes) -> None:
    if sys.stdout.isatty():  # a terminal would obey control characters in the user's text
        text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda m: repr(m[0])[1:-1], data.decode())
        sys.stdout.write(text)
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
    else:
        sys.stdout.write(data.decode())


def _blocks(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    step = max(1, BLOCK_CELLS // frame.shape[1])
    return (frame.iloc[start : start + step] for start in range(0, len(frame), step))


def _as_text(frame: pd.DataFrame, kept: str) -> pd.DataFrame:
    """Columns whose kind of type is not among those kept become text."""
    return frame.astype({name: "string" for name, t in frame.dtypes.items() if t.kind not in kept})


def _delimited(write: Callable[[bytes], Any], separator: str) -> Write:
    started = False

    def append(frame: pd.DataFrame) -> None:
        nonlocal started
        if not started:
            header = io.StringIO()
            csv.writer(header, delimiter=separator).writerow(frame.columns)
            write(f"{header.getvalue()[:-2]}\n".encode())
            started = True
        for block in _blocks(frame):
            table = pa.Table.from_pandas(_as_text(block, "iuf"), preserve_index=False)
            try:
                write(_csv_bytes(table, separator, "none"))
            except pa.ArrowInvalid:  # some text needs quotes
                write(_csv_bytes(table, separator, "needed"))

    return append


def _csv_bytes(table: pa.Table, separator: str, quoting: str) -> bytes:
    options = pa.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting)
    pa.csv.write_csv(table, sink := io.BytesIO(), options)
    return sink.getvalue()


def _json_lines(frame: pd.DataFrame, file: Any) -> None:
    for block in _blocks(frame):
        block = _as_text(block, "biuf")
        text = block.to_json(orient="records", lines=True, double_precision=15, force_ascii=False)
        file.write(text.encode())


@contextmanager
def _parquet(file: Any) -> Iterator[Write]:
    from pyarrow.parquet import ParquetWriter, write_table

    writers: list[ParquetWriter] = []

    def append(frame: pd.DataFrame) -> None:
        table = pa.Table.from_pandas(_as_text(frame, "biufM"), preserve_index=False)
        table = table.replace_schema_metadata()
        if not writers:
            text = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
            writers.append(ParquetWriter(file, table.schema, use_dictionary=text))
        writers[0].write_table(table.cast(writers[0].schema))

    try:
        yield append
    finally:
        for writer in writers:
            writer.close()
    if not writers:
        write_table(pa.table({}), file)


@contextmanager
def _workbook(file: Any, path: str | PathLike[str]) -> Iterator[Write]:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, rows = Workbook(write_only=True), 0
    sheet = book.create_sheet("blindens")

    def cell(value: Any, typed: bool = False) -> Any:
        """An empty cell that is to be `typed` in gets the format of text too."""
        if value is None or value is pd.NA or value != value:
            return as_text(None) if typed else None
        if isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
            return value
        text = re.sub(UNSAFE, lambda unsafe: f"_x{ord(unsafe[0]):04X}_", str(value))
        if len(text) > SHEET_CHARACTERS:
            raise InputError(f"{text[:30]!r} is too long for a cell of {path}. Write CSV instead.")
        return as_text(text)

    def as_text(text: str | None) -> Any:
        written = WriteOnlyCell(sheet, text)
        written.number_format = "@"  # or else, once it is edited, 01 is 1, and 1-2 a date
        if text is not None:
            written.data_type = "s"  # or else "=1+1" would be a formula, and "#N/A" an error
        return written

    def append(frame: pd.DataFrame) -> None:
        nonlocal rows
        check_size(path, rows + len(frame), frame.shape[1])
        if not rows:
            sheet.append([cell(name) for name in frame.columns])
        rows, typed = rows + len(frame), [dtype.kind == "O" for dtype in frame.dtypes]
        for block in _blocks(frame):
            for row in zip(*(column.tolist() for _, column in block.items()), strict=True):
                sheet.append(list(map(cell, row, typed)))

    try:
        yield append
    finally:
        book.save(file)  # which also removes openpyxl's scratch file
