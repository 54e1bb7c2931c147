"""Votes from a file that is larger than memory, a chunk at a time."""

import json
from bz2 import BZ2File
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from gzip import GzipFile
from lzma import LZMAFile
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from blindens._util.errors import InputError
from blindens._util.wording import few, listed
from blindens.data.ids import as_ids, id_keys, match_ids
from blindens.data.selection import without
from blindens.data.votes import Votes
from blindens.io.cells import encode_ids
from blindens.io.layouts.layout import Layout
from blindens.io.normalise import normalise
from blindens.io.reader import Reader
from blindens.io.sources import delimited, documents, files
from blindens.io.sources.opening import arrow_frame, from_frame
from blindens.io.sources.rows import tidied
from blindens.io.table import Options, Table

CHUNK_CELLS, MOST_ROWS = 2**24, 2**20  # these bound the memory of a chunk, however wide the file
FIRST_ROWS = 2**14  # rows to find the layout from: many times a `Sample`, and still quick to read
_ROW = "(row)"
_CODECS: dict[type, str] = {GzipFile: "gzip", BZ2File: "bz2"}  # Arrow has none for xz


def read_chunks(
    path: str | PathLike[str], *, rows: int | None = None, **reading: Any
) -> Iterator[Votes]:
    """Read a Parquet or CSV file, wide or long, `rows` rows at a time.

    No item is split over chunks, so a long file must keep each item's rows together. Each chunk has
    its own annotators, classes and notices. The first rows settle what the columns mean. A CSV's
    item ids are always text, since no chunk can tell that all of them are numbers.

    Args:
        path: The file.
        rows: The rows in a chunk. By default, those of about 16 million cells.
        reading: The options of `read_votes`.
    """
    options = Options(**reading)
    source = _Source(Path(path).expanduser(), options.encoding)
    if rows is not None and rows < 1:
        raise InputError(f"A chunk must have at least one row, not {rows}.")
    most = min(MOST_ROWS, max(1, CHUNK_CELLS // source.width))
    layout, rows = _layout(source, min(most, FIRST_ROWS), options), rows or most
    start, seen, held = 0, _Seen(), None
    unmet = excluded = as_ids(() if options.exclude is None else options.exclude)
    for cells, last in _blocks(source.batches(rows), rows):
        cells = cells if held is None else pa.concat_tables([held, cells])
        table, end = source.table(cells, start), start + len(cells)
        own = replace(layout, table=table)
        if layout.format == "long":
            table, end = _whole_items(table, layout, seen, end, last)
        elif not layout.item:
            first, step = source.numbering
            table = table.with_columns({_ROW: first + step * table.frame.index})
            own = replace(own, item=(_ROW,))
        held, start = cells.slice(end - start), end
        if len(table.frame):
            found = replace(own, table=table).read(table)
            votes = normalise(found, options)
            if layout.format == "wide":
                seen.add(votes.items, table)
            if len(unmet):
                unmet = unmet[match_ids(unmet, votes.annotators) < 0]
            votes = without(votes, excluded) if len(excluded) else votes
            yield votes if table.typed else replace(votes, items=votes.items.astype(str))
            options = replace(options, partial=True)
    if len(unmet):
        raise InputError(f"{source.path.name} has no annotator {few(unmet)} to exclude.")


def _layout(source: "_Source", rows: int, options: Options) -> Layout:
    """How the first rows are laid out. No later chunk is read in another way."""
    cells = next((cells for cells, _ in _blocks(source.batches(rows), rows)), None)
    if cells is None or (table := source.table(cells, 0)).frame.empty:
        raise InputError(f"{source.path.name} has no votes, since the table is empty.")
    reader = Reader()
    layout = None if reader.tool(table, options) else reader.layout(table, options)
    if layout is None or layout.format not in ("long", "wide") or layout.across == "class":
        raise table.error(
            "this cannot be streamed, since it is no plain long or wide table. "
            "Read it whole, without --stream."
        )
    return layout


class _Source:
    """A Parquet or CSV file as Arrow batches."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.numbering = path, (0, 1)  # the first row's id, and the step to the next
        self.dialect: delimited.Dialect | None = None
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise InputError(f"Streaming reads the votes more than once, so {path} must be a file.")
        with files.opened(path) as file:
            head, self.codec = file.read(delimited.HEAD_BYTES), _CODECS.get(type(file))
        if isinstance(file, LZMAFile):
            raise InputError(f"Streaming cannot read xz. Unpack {path.name}, or pack it with gzip.")
        if head.startswith(b"PAR1"):
            try:
                self.parquet = pa.parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**16)
            except (pa.ArrowException, OSError) as error:
                raise files.damaged(path, error) from None
            self.width = max(1, len(self.parquet.schema_arrow))
            for index in (self.parquet.schema_arrow.pandas_metadata or {}).get("index_columns", ()):
                if isinstance(index, dict):
                    self.numbering = index["start"], index["step"]
            return
        self.encoding = encoding or json.detect_encoding(head)
        if len(head) == delimited.HEAD_BYTES:  # which may end within a character
            with suppress(LookupError):  # which is reported next
                head = head.decode(self.encoding, "ignore").encode(self.encoding)
        text = files.as_text(head, path, encoding, files.NAME_IT)
        if "\0" in text or documents.is_json(text):
            raise InputError(f"Streaming reads Parquet and CSV, and {path.name} is neither.")
        self.dialect, self.header = delimited.sniff(head := text.encode(), path)
        if delimited.unpadded(head, self.dialect.separator) != head:
            raise InputError(f"{path.name} pads its cells with spaces. To stream it, remove them.")
        self.width = self.dialect.width

    def batches(self, rows: int) -> Iterator[pa.RecordBatch]:
        try:
            if self.dialect is None:
                yield from self.parquet.iter_batches(rows)
                return
            doubtful = True
            for batch in self._parsed(self.dialect):
                if doubtful and delimited.spans_lines(batch):
                    self._check_quotes(self.dialect._replace(quoted=False))
                    doubtful = False
                yield batch
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(
                f"{self.path.name} cannot be streamed: {str(error)[:200]}. The file must be whole "
                "and, if it is text, in one encoding, with the same number of cells in every row. "
                "--encoding names one other than UTF-8."
            ) from None

    def _parsed(self, dialect: delimited.Dialect) -> Iterator[pa.RecordBatch]:
        arguments = dialect.arguments(encoding=self.encoding.removesuffix("-sig"))
        with pa.csv.open_csv(pa.input_stream(self.path, self.codec), **arguments) as reader:
            yield from reader

    def _check_quotes(self, plain: delimited.Dialect) -> None:
        """If every line is a whole row, a cell of several lines has swallowed some."""
        with suppress(pa.ArrowInvalid):
            deque(self._parsed(plain), maxlen=0)
            raise InputError(
                f"{self.path.name} has a stray quote, which joins several rows. Write it twice "
                "within quotes, or read the file whole, without --stream."
            )

    def table(self, cells: pa.Table, start: int) -> Table:
        """The cells, with their rows numbered as in the whole file."""
        if self.dialect is None:
            table = from_frame(arrow_frame(cells), self.path)
            if isinstance(table.ids, pd.RangeIndex):
                table = replace(table, ids=None)
        else:
            frame, headed = delimited.as_frame(cells, self.header), self.header.present
            table = Table(frame=frame, path=self.path, typed=False, headed=headed)
        table.frame.index = pd.RangeIndex(start, start + len(cells))
        return tidied(table).with_index()


def _blocks(batches: Iterator[pa.RecordBatch], rows: int) -> Iterator[tuple[pa.Table, bool]]:
    """Tables of exactly `rows` rows, so that their shapes repeat, and whether each is the last."""
    waiting = None
    for batch in batches:
        table = pa.Table.from_batches([batch])
        waiting = table if waiting is None else pa.concat_tables([waiting, table])
        while len(waiting) > rows:
            yield waiting.slice(0, rows), False
            waiting = waiting.slice(rows)
    if waiting is not None:
        yield waiting, True


def _whole_items(
    table: Table, layout: Layout, seen: "_Seen", end: int, last: bool
) -> tuple[Table, int]:
    """The rows of a long table less those of its last item, which may go on, and where they end."""
    item = encode_ids(table.ids_in(layout.item), table, sort=False)
    codes, rows = item.codes[item.codes >= 0], table.frame.index[item.codes >= 0]
    if len(back := np.flatnonzero(codes[1:] < codes[:-1]) + 1):
        raise _apart(table, item.values[codes[back[:1]]], rows[back[0]])
    if last or not len(codes):
        seen.add(item.values, table)
        return table, end
    seen.add(item.values[:-1], table)
    end = int(rows[np.searchsorted(codes, codes[-1])])
    return replace(table, frame=table.frame.loc[: end - 1]), end


def _apart(table: Table, item: pd.Index, row: int | None = None) -> InputError:
    return table.error(
        f"the rows of the item {listed(item, 1)} are not together. "
        "To stream the file, it must be sorted by item.",
        row,
    )


class _Seen:
    """The items so far: eight bytes for each, and none for integers that count upwards."""

    def __init__(self) -> None:
        self.counted = range(0)
        self.runs: list[np.ndarray] = []  # sorted, and each under half as long as the one before

    def add(self, items: pd.Index, table: Table) -> None:
        if items.empty:
            return
        whole = items.dtype.kind in "iu"  # an integer has one key, however its chunk has typed it
        keys = items.to_numpy().astype(np.int64) if whole else id_keys(items.astype(str))
        again = (keys >= self.counted.start) & (keys < self.counted.stop)
        order = np.argsort(keys, kind="stable")
        for run in self.runs:
            again[order] |= run[np.searchsorted(run, keys[order]) % len(run)] == keys[order]
        if again.any():
            raise _apart(table, items[again])
        first = self.counted.stop if self.counted else int(keys[0])
        if keys[0] == first and (np.diff(keys) == 1).all():
            self.counted = range(self.counted.start if self.counted else first, first + len(keys))
            return
        run = keys[order]
        while self.runs and len(self.runs[-1]) < 2 * len(run):
            run = np.sort(np.concatenate([self.runs.pop(), run]), kind="stable")
        self.runs.append(run)
