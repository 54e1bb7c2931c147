"""CSV and its relatives, with every cell read as text. PyArrow does all the parsing."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from blindens._util.errors import InputError
from blindens._util.wording import counted
from blindens.io import limits
from blindens.io.sources.documents import check_grid
from blindens.io.sources.header import HEAD_ROWS, Header, find_header
from blindens.io.table import Table

SEPARATORS = ",\t;| "  # in order of preference
# The dialect is found from the head; PyArrow parses a block on each thread.
HEAD_BYTES, BLOCK_BYTES = 2**20, 2**21
_LINE_END = r"\r\n?|\n"


class Dialect(NamedTuple):
    """How a file is laid out: `width` cells a row, after `skipped` lines."""

    separator: str
    width: int = 1
    skipped: int = 0
    quoted: bool = True

    def arguments(self, odd: Any = None, **reading: Any) -> dict[str, Any]:
        """Those of PyArrow's readers. `odd` is called with each row of another width."""
        numbers = [str(k) for k in range(self.width)]
        reading = {"column_names": numbers, "block_size": BLOCK_BYTES, **reading}
        types = dict.fromkeys(numbers, pa.string())
        return {
            "read_options": pa.csv.ReadOptions(skip_rows=self.skipped, **reading),
            "parse_options": pa.csv.ParseOptions(
                delimiter=self.separator,
                quote_char=self.quoted and '"',
                newlines_in_values=self.quoted,
                invalid_row_handler=odd,
            ),
            "convert_options": pa.csv.ConvertOptions(column_types=types),
        }


def _parse(data: bytes, dialect: Dialect) -> tuple[pa.Table, list[Any]]:
    """The rows of the dialect's width, and the others, which only one thread can number."""
    odd: list[Any] = []

    def set_aside(row: Any) -> str:
        odd.append(row)
        return "skip"

    try:
        return pa.csv.read_csv(pa.BufferReader(data), **dialect.arguments()), odd
    except pa.ArrowInvalid:
        whole = {"use_threads": False, "block_size": min(len(data) + 8, 2**30)}
        arguments = dialect.arguments(set_aside, **whole)
        return pa.csv.read_csv(pa.BufferReader(data + b"\n"), **arguments), odd


def _cells(data: bytes, dialect: Dialect, path: Path) -> tuple[pa.Table, np.ndarray]:
    """Every row, filled up to the width of the longest, and the width that each had.

    A last row that lacks cells, since its quote is never closed, has only a width.
    """
    cells, odd = _parse(data, dialect)
    if not odd:
        return cells, np.broadcast_to(np.int32(dialect.width), len(cells))
    widths = np.full(len(cells) + len(odd), dialect.width, np.int32)
    places = np.array([row.number for row in odd]) - 1 - dialect.skipped
    widths[places] = [row.actual_columns for row in odd]
    check_grid(len(widths), width := max(dialect.width, int(widths.max())), path)
    filled = "".join(f"{r.text}{dialect.separator * (width - r.actual_columns)}\n" for r in odd)
    more, _ = _parse(filled.encode(), dialect._replace(width=width, skipped=0))
    cells = pa.concat_tables([cells, more], promote_options="default")
    order = np.append(np.delete(np.arange(len(widths)), places), places)[: len(cells)]
    columns = [column.fill_null("") for column in cells.take(np.argsort(order)).columns]
    return pa.table(columns, cells.column_names), widths


def unpadded(data: bytes, separator: str) -> bytes:
    """Less spaces before an opening quote, or runs of the spaces that separate the cells."""
    own = re.escape(separator.encode())
    spaces = rb"(?<![^\r\n ]) ++| ++(?![^\r\n])" if separator == " " else rb'(?<=%b) ++(?=")' % own
    pattern, head = re.compile(rb'("[^"]*+")|' + spaces), data[: 2**16]
    for _ in range(1 + (separator == " ")):
        if pattern.sub(rb"\1", head) != head:
            data, head = pattern.sub(rb"\1", data), pattern.sub(rb"\1", head)
    return data


def _regularity(head: bytes, separator: str) -> float:
    """The share of rows that a separator cuts into the same number of cells."""
    if separator.encode() not in head:
        return 0
    whole, odd = _parse(unpadded(head, separator), Dialect(separator))
    cut = Counter(row.actual_columns for row in odd if row.text.strip(f" {separator}"))
    rows = cut.total() + sum(bool(cell.strip()) for cell in whole[0].to_pylist())
    share = (max(cut.values()) + cut.total()) / (2 * rows) if cut else 0
    return 0.45 * (share > 0.9) if separator == " " else share * (share > 0.2)


def _head(data: bytes) -> bytes:
    """The first lines: at most a megabyte of them, unless that is too few to go by."""
    ends = [end.end() for end in islice(re.finditer(_LINE_END.encode(), data), HEAD_ROWS)]
    ends += [len(data)] * (len(ends) < HEAD_ROWS)
    return data[: ends[: max(20, int(np.searchsorted(ends, HEAD_BYTES)))][-1]]


def sniff(data: bytes, path: Path) -> tuple[Dialect, Header]:
    """The dialect and the header of UTF-8 text, from its first rows."""
    head, stated = _head(data), re.match(rb'"?sep=([ !#-~\t])"?[\r\n]', data)
    if not head.strip(SEPARATORS.encode() + b'\r\n"'):
        raise InputError(f"{path.name} is empty. Export the table again.")
    decimal = not re.search(rb"\D,|,\D", head)  # such commas lose a tie
    order = SEPARATORS[decimal:] + SEPARATORS[:decimal]
    separator = stated[1].decode() if stated else max(order, key=lambda s: _regularity(head, s))
    dialect, head = Dialect(separator, skipped=int(bool(stated))), unpadded(head, separator)
    cells, widths = _cells(head, dialect, path)
    grid = zip(*cells.to_pydict().values(), strict=True)
    rows = [row[:width] for row, width in zip(grid, widths, strict=False)]
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{path.name} has no table in its first {HEAD_ROWS} lines.")
    header = find_header(rows)
    skipped = _line(head, dialect, cells, header.rows) - 1
    return Dialect(separator, len(header.columns), skipped), header


def _line(data: bytes, dialect: Dialect, cells: pa.Table, row: int) -> int:
    """The line on which a row starts, after empty lines and cells of several lines."""
    above = cells.slice(0, row)
    heights = 1 + np.sum([pc.count_substring_regex(c, _LINE_END) for c in above.columns], 0)
    lines, line = data.splitlines(), dialect.skipped
    for height in (*heights.tolist(), 0):
        while line < len(lines) and not lines[line]:
            line += 1
        line += height
    return min(line, len(lines)) + 1


def _settle_quotes(data: bytes, dialect: Dialect, path: Path) -> Dialect:
    """Tell cells of several lines from a stray quote, which would swallow the rows after it."""
    gap = re.escape(dialect.separator.encode())
    cell = rb'(?:"[^"]*+(?:""[^"]*+)*+" *+|"[^"\r\n]*+"[^%b\r\n]*+|(?!")[^%b\r\n]*+)' % (gap, gap)
    end = re.match(rb"(?:%b(?:[%b\r\n]|\Z))*+" % (cell, gap), data).end()  # type: ignore[union-attr]
    in_text = end == len(data) or re.compile(rb"[^%b\r\n]* " % gap).match(data, end)
    plain = dialect._replace(quoted=False)
    unquoted = dialect.width > 1 and (in_text or dialect.separator == "\t")
    if unquoted and not any(row.text.strip() for row in _parse(data, plain)[1]):
        return plain  # every line is a whole row, so the quotes are a part of the text
    if end < len(data):
        raise InputError(
            f"{path.name}, line {len((data[:end] + b'.').splitlines())}: a quote is opened and "
            "never closed. Close it, or write it twice within quotes."
        )
    return dialect


def _has_broken_cells(data: bytes, cells: pa.Table) -> bool:
    """Whether any cell spans lines. None does if each line but the header has become a row."""
    if b'"' not in data or (data.count(b"\n") == len(cells) + 1 and data.endswith(b"\n")):
        return False
    return spans_lines(cells)


def spans_lines(cells: pa.Table | pa.RecordBatch) -> bool:
    return any(pc.any(pc.match_substring_regex(c, _LINE_END)).as_py() for c in cells.columns)


def as_frame(cells: pa.Table, header: Header) -> pd.DataFrame:
    return cells.to_pandas(types_mapper=pd.ArrowDtype).set_axis(header.columns, axis=1)


def read_delimited(data: bytes, path: Path) -> Table:
    """The table in UTF-8 text."""
    dialect, header = sniff(data, path)
    data, width = unpadded(data, dialect.separator), dialect.width
    cells, widths = _cells(data, dialect, path)
    broken = len(cells) < len(widths) or _has_broken_cells(data, cells)
    if broken and not (dialect := _settle_quotes(data, dialect, path)).quoted:
        cells, widths = _cells(data, dialect, path)
    table = Table(
        frame=as_frame(cells.select(range(width)), header),
        path=path,
        typed=False,
        locate=lambda row: f"line {_line(data, dialect, cells, row)}",
        **header.fields,
    )
    if len(data) > limits.CELL_BYTES and any(map(_is_oversized, cells.columns)):
        raise table.error(f"there is a cell over the limit of {limits.CELL_BYTES // 2**20} MB.")
    for more in cells.columns[width:]:
        if (row := pc.index(pc.match_substring_regex(more, r"\S"), True).as_py()) >= 0:
            raise table.error(
                f"{widths[row]} cells, where the first row has {width}. Put quotes around a cell "
                f"that holds {dialect.separator!r}, or give every column a name.",
                row,
            )
    return _less_comments(table, widths)


def _is_oversized(column: pa.ChunkedArray) -> bool:
    large = (chunk for chunk in column.chunks if chunk.nbytes > limits.CELL_BYTES)
    return any(pc.max(pc.binary_length(chunk)).as_py() > limits.CELL_BYTES for chunk in large)


def _less_comments(table: Table, widths: np.ndarray) -> Table:
    """A short row is a comment, or else has lost its last cells."""
    # Mechanical Turk ends its header with two columns for the requester to add.
    needed = len(table.columns) - 2 * (table.columns[-2:] == ["Approve", "Reject"])
    if not (short := widths < needed).any():
        return table
    first = table.frame.iloc[:, 0].str.strip()
    comment = short & (first.str.startswith("#") | first.eq("") & (widths == 1)).to_numpy(bool)
    if count := int((short & ~comment).sum()):
        rows = f"{counted(count, 'short row')} of {table.name}, with fewer cells than the others"
        table = table.noted(f"Found {rows}, and read the missing cells as empty.")
    return table.where(~comment)
