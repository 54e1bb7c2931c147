"""Cells as codes and distinct values, so that all cleaning is done once per distinct value."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blindens.data.ids import WHOLE
from blindens.data.votes import code_type, extremes, renumbering
from blindens.io.table import Table
from blindens.io.values import PADDING, NotOneVote, id_in, is_nested, one_choice, parsed

SPAN = 2**16  # integers within this range index a small table, which is faster than hashing them


class Coded(NamedTuple):
    """Positions in `values`, with -1 for an empty cell.

    If `signed`, no cell is empty, and -1 stands for the last value, which is -1. An array with -1
    for no vote is then its own codes.
    """

    codes: np.ndarray
    values: Any
    signed: bool = False

    def recoded(self, new: np.ndarray, values: Any) -> "Coded":
        """Send each value to its position in `new`, without a copy if none moves."""
        new = new if self.signed else np.append(new, -1)
        if np.array_equal(new, np.append(np.arange(len(new) - 1), -1)):
            return Coded(self.codes, values)
        return Coded(new.astype(code_type(len(values))).take(self.codes), values)

    def holds(self, position: int) -> np.ndarray:
        return self.codes == (-1 if self.signed and position == len(self.values) - 1 else position)

    def counts(self) -> np.ndarray:
        flat, total = self.codes.ravel("K"), np.zeros(len(self.values) + 1, np.int64)
        for start in range(0, flat.size, 2**22):
            block = flat[start : start + 2**22].astype(np.intp) + 1
            total += np.bincount(block, minlength=len(total))
        return np.append(total[1:-1], total[0]) if self.signed else total[1:]


def _narrowed(cells: np.ndarray) -> np.ndarray:
    """The integers as int8 if they fit. Blocks that stay in the cache make it one pass."""
    if cells.dtype.itemsize == 1:
        return cells
    if cells.flags.f_contiguous and not cells.flags.c_contiguous:
        return _narrowed(cells.T).T
    narrow, step = np.empty(cells.shape, np.int8), max(1, 2**16 // cells[0].size)
    for start in range(0, len(cells), step):
        block = cells[start : start + step]
        if block.min() < -128 or block.max() > 127:
            return cells
        narrow[start : start + step] = block
    return narrow


def encode_integers(cells: np.ndarray) -> Coded | None:
    """Integers of a narrow range. Those that are already codes are neither copied nor counted."""
    if not cells.size:
        return Coded(np.zeros(cells.shape, np.int8), [])
    cells = _narrowed(cells)
    low, high = extremes(cells)
    if high - low >= SPAN or high >= 2**62:
        return None
    if low < -1 or high >= SPAN:
        coded = Coded((cells.astype(np.int64) - low).astype(np.int32), list(range(low, high + 1)))
    else:
        coded = Coded(cells.astype(code_type(high + 1), copy=False), list(range(high + 1)))
    sample = coded.codes[:: max(1, cells.size // 2**16)]
    used = Coded(sample, coded.values).counts() > 0
    unsure = [code for code in np.flatnonzero(~used) if coded.values[code] >= low]
    if len(unsure) > 8:
        used = coded.counts() > 0
    else:
        used[unsure] = [(coded.codes == code).any() for code in unsure]
    values = [value for value, kept in zip(coded.values, used, strict=True) if kept]
    coded = coded.recoded(np.where(used, np.cumsum(used) - 1, -1), values)
    return Coded(coded.codes, [*values, -1], signed=True) if low == -1 and high < SPAN else coded


def _factorize(column: Any) -> tuple[np.ndarray, Any]:
    """`pandas.factorize`, but Arrow's text keeps the 32-bit codes that Arrow gives it."""
    cells: Any = getattr(column, "array", None)
    in_arrow = isinstance(cells, pd.arrays.ArrowExtensionArray)
    if not (in_arrow and column.dtype.kind in "OU" and len(column)):
        return pd.factorize(column)
    coded = cells.__arrow_array__().dictionary_encode()
    codes = pa.chunked_array([chunk.indices for chunk in coded.chunks]).fill_null(-1)
    return codes.to_numpy(), pd.Index(pd.array(coded.chunks[-1].dictionary, column.dtype))


def encode_labels(column: pd.Series, table: Table) -> Coded:
    """A flat column's cells, with a list of one choice read as that choice."""
    try:
        codes, values = _factorize(column)
    except (TypeError, pa.ArrowNotImplementedError):
        codes, values = np.arange(len(column)), column
    values = values.tolist()
    if any(is_nested(parsed(value)) for value in values):
        for place, value in enumerate(values):
            try:
                values[place] = one_choice(value)
            except NotOneVote as error:
                raise table.error(str(error), column.index[np.argmax(codes == place)]) from None
        new, values = pd.factorize(pd.Series(values, dtype=object))
        codes = np.append(new, -1)[codes]
    values = [v.item() if isinstance(v, np.generic) else v for v in values]
    values = [v.decode(errors="replace") if isinstance(v, bytes) else v for v in values]
    return Coded(codes.astype(code_type(len(values))), values)


def encode_ids(column: pd.Series | pd.Index, table: Table, *, sort: bool) -> Coded:
    """Ids without their padding. A text file's become integers if that changes none of them."""
    if sort and (numbered := _encode_numbered(column)):
        return numbered
    try:
        codes, values = _factorize(column)
    except (TypeError, pa.ArrowNotImplementedError):
        if not any(map(is_nested, own := list(map(id_in, column)))):
            return encode_ids(pd.Series(own, dtype=object), table, sort=sort)
        raise table.error(
            f"{column.name!r} holds lists or objects, which cannot be ids. "
            "Name another column with --item or --annotator."
        ) from None
    coded, ids = Coded(codes, values), clean_ids(pd.Index(values), table)
    if not sort and ids.is_unique and not ids.hasnans:
        return Coded(codes, ids)
    text = isinstance(ids.dtype, pd.StringDtype)
    if sort and text and ids.equals(pd.Index(values).astype(ids.dtype)):
        order = _order(ids)  # cleaning has merged none, so they need no second hashing
        return coded.recoded(renumbering(order, len(order))[:-1], ids[order])
    if ids.inferred_type.startswith("mixed"):  # 7 and "7" are one id
        new, _ = pd.factorize(ids.map(str, na_action="ignore"), sort=sort)
        first = np.unique(new, return_index=True)[1][int((new < 0).any()) :]
        return coded.recoded(new, ids[first])
    return coded.recoded(*pd.factorize(ids, sort=sort))


def _order(ids: pd.Index) -> np.ndarray:
    """`argsort` of text, ten times as fast where eight bytes tell the ids apart."""
    text = pa.table({"ids": ids.array})[0].cast(pa.large_string())
    if 0 < (width := pc.max(pc.binary_length(text)).as_py() or 0) <= 64 and not text.null_count:
        padded = pc.ascii_rpad(text, width, "\0").cast(pa.binary(width))
        cells = np.frombuffer(padded.combine_chunks().buffers()[1], np.uint8, len(ids) * width)
        low, high = (end.as_py().encode() for end in pc.min_max(text).values())
        start = next(k for k in range(width) if low[k : k + 1] != high[k : k + 1] or k == width - 1)
        keys = np.zeros((len(ids), 8), np.uint8)
        keys[:, : width - start] = cells.reshape(-1, width)[:, start : start + 8]
        order = np.argsort(keys := keys.view(">u8")[:, 0].astype(np.uint64))
        if np.diff(keys[order]).all():
            return order
    return ids.argsort()


def _encode_numbered(column: pd.Series | pd.Index) -> Coded | None:
    """Ids that count up from near 0 index a table, which is faster than hashing them."""
    if not (isinstance(column.dtype, np.dtype) and column.dtype.kind == "i" and len(column)):
        return None
    ids = np.ascontiguousarray(column)
    if ids.min() < 0 or (highest := int(ids.max())) > 2 * len(ids):
        return None
    used = np.zeros(highest + 1, bool)
    used[ids] = True
    codes = ids if used.all() else (np.cumsum(used, dtype=np.int32) - 1).take(ids)
    return Coded(codes.astype(np.int32), pd.Index(np.flatnonzero(used).astype(ids.dtype)))


def clean_ids(ids: pd.Index, table: Table) -> pd.Index:
    """Ids in a plain type, with a missing value for an empty one."""
    if isinstance(ids, pd.MultiIndex):
        return ids.to_flat_index()
    if isinstance(ids, pd.CategoricalIndex):
        ids = ids.astype(ids.categories.dtype)
    if ids.dtype == object:
        ids = pd.Index(ids.tolist(), tupleize_cols=False)
    if ids.dtype.kind == "f" and not ids.hasnans and (abs(ids) < 2**53).all():
        return ids.astype(np.int64) if (ids.to_numpy(float) % 1 == 0).all() else ids
    if ids.dtype.kind in "iu" and not isinstance(ids.dtype, np.dtype) and not ids.hasnans:
        return ids.astype(ids.dtype.numpy_dtype)
    if ids.inferred_type != "string" and not isinstance(ids.dtype, pd.StringDtype):
        return ids
    text = pc.utf8_trim(pa.array(ids.array, pa.large_string(), from_pandas=True), PADDING)
    filled = pc.if_else(pc.equal(text, ""), None, text)
    if not table.typed and pc.all(pc.match_substring_regex(text, f"^{WHOLE}?$")).as_py():
        return pd.Index(filled.cast(pa.int64()).to_pandas(integer_object_nulls=True))
    return pd.Index(filled.to_pandas())
