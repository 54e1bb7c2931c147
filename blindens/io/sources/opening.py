"""Any file, frame or array as a `Table`, or as the arrays that it holds."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from blindens._util.errors import InputError
from blindens._util.wording import listed
from blindens.io import limits
from blindens.io.sources import documents, files
from blindens.io.sources.delimited import read_delimited
from blindens.io.sources.header import from_levels
from blindens.io.sources.rows import tidied
from blindens.io.sources.workbook import read_workbook
from blindens.io.table import Options, Table

Arrays = dict[str, np.ndarray]
Members = list[tuple[Path, bytes]]  # of a zip
Opened = Table | np.ndarray | Arrays


def is_tabled(source: Any) -> bool:
    """Whether this is a file or a frame, and not a mapping or a sequence."""
    return isinstance(source, str | PathLike) or hasattr(source, "columns")


def path_of(source: Any) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | PathLike) else None


def open_source(source: Any) -> Opened:
    """One table or array that comes beside the votes."""
    path = path_of(source)
    found = from_memory(source) if path is None else from_bytes(files.contents(path), path, None)
    if isinstance(found, list):
        inside = listed([member.name for member, _ in found], 5)
        raise InputError(f"{source} holds {inside}. Unpack it, and name one table.")
    return found


def table_in(source: Any) -> Table | None:
    """The table in a file or a frame. Anything else gives None."""
    found = open_source(source) if is_tabled(source) else None
    return found if isinstance(found, Table) else None


def from_memory(source: Any) -> Opened:
    if hasattr(source, "collect") and hasattr(source, "collect_schema"):
        source = source.collect()
    if isinstance(source, Mapping):
        return documents.from_document(dict(source), None)
    if isinstance(source, list) and source and isinstance(source[0], dict):
        return documents.from_document(source, None)
    frame = _as_frame(source)
    return _as_array(source) if frame is None else tidied(from_frame(frame))


def _as_frame(source: Any) -> pd.DataFrame | None:
    if isinstance(source, pd.Series):
        nested = source.index.nlevels > 1
        frame = source.to_frame("label" if nested or source.name is None else source.name)
        unnamed = None in frame.index.names and frame.index.nlevels == 2
        return frame.rename_axis(["item", "annotator"]) if unnamed else frame
    if isinstance(source, pd.DataFrame) or (isinstance(source, np.ndarray) and source.dtype.names):
        return pd.DataFrame(source)
    with suppress(pa.ArrowInvalid):  # it is one column
        return arrow_frame(pa.table(source)) if hasattr(source, "__arrow_c_stream__") else None
    return None


def _as_array(source: Any) -> np.ndarray:
    if hasattr(source, "toarray"):
        raise InputError(
            "A sparse matrix cannot tell the class 0 from no vote. "
            "Give a frame of item, annotator and label, with a row per vote."
        )
    if isinstance(source, list | tuple | np.ma.MaskedArray):
        cells = np.array(source.tolist() if isinstance(source, np.ndarray) else source, object)
        if cells.ndim == 1 and any(map(np.ndim, source)):
            raise InputError("The rows differ in length. Fill the gaps with None.")
        return cells
    if not hasattr(source, "__array__"):
        raise InputError(f"Give a path, a frame or an array, not {type(source).__name__}.")
    return np.asarray(source)


def arrow_frame(table: pa.Table) -> pd.DataFrame:
    """Text and integers with gaps stay in Arrow's types, which hold them exactly."""
    for place, field in enumerate(table.schema):
        if "string_view" in str(field.type):  # Polars' text, which pandas cannot take
            table = table.set_column(place, field.name, _less_views(table.column(place)))
    gappy = {column.type for column in table.columns if column.null_count}

    def keep(kind: pa.DataType) -> Any:
        text = pa.types.is_string(kind) or pa.types.is_large_string(kind)
        kept = text or (pa.types.is_integer(kind) and kind in gappy)
        return pd.ArrowDtype(kind) if kept else None

    return table.to_pandas(types_mapper=keep)


def _less_views(column: pa.ChunkedArray) -> Any:
    """The same text in Arrow's older types. Only categories that have an order stay categories."""
    if pa.types.is_nested(column.type):
        return pa.array(column.to_pylist())
    ordered = getattr(column.type, "ordered", False)
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(pa.int32(), pa.large_string(), ordered))
    return column if ordered else column.cast(pa.large_string())


def from_frame(frame: pd.DataFrame, path: Path | None = None) -> Table:
    levels: dict[Any, tuple[Any, Any]] = {}
    if isinstance(frame.columns, pd.MultiIndex):  # as pivot leaves them
        pairs = [(" ".join(map(str, c[:-1])) if c[2:] else c[0], c[-1]) for c in frame.columns]
        columns, levels = from_levels(pairs)
        frame = frame.set_axis(columns, axis=1)
    plain = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    ids = None if plain else frame.index
    return Table(frame=frame.reset_index(drop=True), path=path, ids=ids, levels=levels)


def from_bytes(data: bytes, path: Path, options: Options | None) -> Opened | Members:
    """A file is told by its contents, whatever its extension. Only votes come with `options`."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path.name} is an old or locked Excel file. Save it as xlsx or CSV.")
    if reader := next((way for magic, way in _BINARY.items() if data.startswith(magic)), None):
        try:
            found = reader(data, path)
        except InputError:
            raise
        except Exception as error:  # each library has its own many ways to fail on damaged bytes
            raise files.damaged(path, error) from None
        return tidied(found) if isinstance(found, Table) else found
    decoding = () if options is None else (options.encoding, files.NAME_IT)
    text = files.as_text(data, path, *decoding)
    named = path.suffix.lower() in (".json", ".jsonl", ".ndjson") and text.strip()
    if named or documents.is_json(text):
        return tidied(documents.read_json(text, path))
    unchanged = text.isascii() and len(text) == len(data)
    return tidied(read_delimited(data if unchanged else text.encode(), path))


def _parquet(data: bytes, path: Path) -> Table:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    size, cells = sum(g.total_byte_size for g in groups), file.metadata.num_rows * len(file.schema)
    if max(size, cells) > limits.UNPACKED_BYTES:
        raise InputError(
            f"{path.name} unpacks to more than {limits.UNPACKED_BYTES // 2**30} GB, the limit. "
            "Read it in chunks with --stream."
        )
    return from_frame(arrow_frame(file.read()), path)


def _arrow(data: bytes, path: Path) -> Table:
    reader = pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream
    return from_frame(arrow_frame(reader(data).read_all()), path)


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


def array_in(arrays: Arrays, name: str, path: Path | None) -> np.ndarray:
    """The array of that name in an .npz file, or its only one."""
    if name in arrays or len(arrays) == 1:
        return arrays[name] if name in arrays else next(iter(arrays.values()))
    raise Table(path=path).error(
        f"the arrays are {listed(arrays)}, and none is {name!r}. Save the one you mean as .npy."
    )


def _zip(data: bytes, path: Path) -> Opened | Members:
    with files.archive(data, path) as packed:
        inside = files.members(packed)
        if "xl/workbook.xml" in inside:
            return read_workbook(data, path)
        if all(name.endswith(".npy") for name in inside):
            return {name[:-4]: read_array(packed.read(name), path) for name in inside}
        return [(path / name.lstrip("/"), packed.read(name)) for name in sorted(inside)]


_BINARY: dict[bytes, Callable[[bytes, Path], Opened | Members]] = {
    b"PAR1": _parquet,
    b"ARROW1": _arrow,
    b"\xff\xff\xff\xff": _arrow,
    b"\x93NUMPY": read_array,
    files.ZIP: _zip,
}
