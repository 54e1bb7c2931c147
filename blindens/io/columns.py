"""Columns of features or of votes as numbers, however a spreadsheet has spelt them."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blindens._util.wording import listed
from blindens.io.cells import encode_labels
from blindens.io.table import Options, RowOf, Table
from blindens.io.values import NOT_A_NUMBER, PADDING, blanks, label_key, no_vote, number_of

GAPS = ["", "?", "-", ".", "none", *sorted(NOT_A_NUMBER)]  # in a column of numbers
MOSTLY = 0.9  # a column with this share of numbers is one of numbers, with slips
LARGEST = 1e15  # the squares of larger votes lose too many digits
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
# A number whose comma cannot be one between thousands, as that of 1,234 may be.
_DECIMAL_COMMA = r"^\s*[+-]?(\d+,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+|\d{1,3}(\.\d{3})+,\d+)\s*$"


def typed_columns(table: Table) -> pd.DataFrame:
    """Numbers as floats, text as it is, a list of numbers as columns, and gaps as NaN."""
    frame = table.frame
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return frame
    comma = not table.typed and _has_decimal_commas(frame)
    columns: dict[Any, Any] = {}
    for name, column in frame.items():
        known = column.dropna()
        if column.dtype.kind in "biuf":
            columns[name] = column.to_numpy(float, na_value=np.nan)
        elif column.dtype.kind in "mM" or isinstance(column.dtype, pd.CategoricalDtype):
            columns[name] = column.array
        elif len(known) and isinstance(known.iloc[0], list | tuple | np.ndarray):
            columns |= _spread(name, column, table)
        else:
            is_text = table.typed and pd.api.types.is_string_dtype(known) and len(known)
            numbers = None if is_text else _numbers(column, comma, table)
            columns[name] = _text(column) if numbers is None else numbers
    return pd.DataFrame(columns, frame.index)


def _text(column: pd.Series) -> np.ndarray:
    return np.where(blanks(column), np.nan, column.to_numpy(object))


def _as_arrow(column: pd.Series) -> pa.Array:
    if column.dtype == object:
        cells = [int(cell) if isinstance(cell, bool) else cell for cell in column]
        column = pd.Series(cells, dtype=object).astype("string")
    return pa.array(column.array).cast(pa.large_string())


def _has_decimal_commas(frame: pd.DataFrame) -> bool:
    """One number such as 0,5 tells how to read 1,234 and 1.234 throughout the file."""
    cells = (_as_arrow(column) for _, column in frame.head(200).items())
    return any(pc.any(pc.match_substring_regex(c, _DECIMAL_COMMA)).as_py() for c in cells)


def _spread(name: Any, column: pd.Series, table: Table) -> dict[str, np.ndarray]:
    known = column.notna().to_numpy()
    try:
        rows = np.array(column[known].tolist(), float).reshape(known.sum(), -1)
    except (TypeError, ValueError):
        raise table.error(
            f"the feature {name!r} holds lists that are not numbers of one length. "
            "Give each item a list of the same length, or plain text."
        ) from None
    block = np.full((len(column), rows.shape[1]), np.nan)
    block[known] = rows
    return {f"{name}_{k}": values for k, values in enumerate(block.T)}


def as_numbers(column: pd.Series, comma: bool | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Floats with NaN for gaps and text, and which cells are no text. `comma` marks decimals."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan), np.ones(len(column), bool)
    text = _as_arrow(column)
    if not comma:
        with suppress(pa.ArrowInvalid):
            return np.array(text.cast(pa.float64())), np.ones(len(column), bool)
    if comma is None:
        comma = pc.any(pc.match_substring_regex(text, _DECIMAL_COMMA)).as_py()
    text = pc.replace_substring(pc.utf8_lower(pc.utf8_trim(text, PADDING)), "\u2212", "-")
    text = pc.if_else(pc.is_in(text, pa.array(GAPS, text.type)), None, text)
    apart, point = ("[. '\xa0\u202f]", ",") if comma else ("[, '\xa0\u202f]", r"\.")
    thousands = rf"^[+-]?[1-9]\d{{0,2}}({apart}\d{{3}})+({point}\d+)?$"
    grouped = pc.match_substring_regex(text, thousands)
    text = pc.if_else(grouped, pc.replace_substring_regex(text, apart, ""), text)
    text = pc.replace_substring(text, ",", ".") if comma else text
    valid = pc.match_substring_regex(text, _NUMBER)
    numbers = np.array(pc.if_else(valid, text, None).cast(pa.float64()))
    return numbers, np.array(valid.fill_null(True))


def _numbers(column: pd.Series, comma: bool, table: Table) -> np.ndarray | None:
    """The column as floats, unless it is text."""
    numbers, valid = as_numbers(column, comma)
    if valid.all():
        return numbers
    given = numbers[~np.isnan(numbers)]
    varied = len(np.unique(given)) + column[~valid].map(str).nunique() > 10
    if len(given) >= MOSTLY * (len(given) + (~valid).sum()) and varied:
        place = int(valid.argmin())
        stray = str(column.iloc[place])[:40]
        raise table.error(
            f"the feature {column.name!r} holds numbers, but this is {stray!r}. "
            "Write it as a plain number, or leave the cell empty.",
            column.index[place],
        )
    return None


def numbers_in(
    cells: pd.Series, table: Table, options: Options, row_of: RowOf, notices: list[str]
) -> np.ndarray:
    """Finite numbers, with NaN for an empty cell and for what marks no vote."""
    (numbers, valid), marks = as_numbers(cells), options.marks
    if numeric := [number for number in map(number_of, marks) if number is not None]:
        numbers = np.where(np.isin(numbers, numeric), np.nan, numbers)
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
        notices.append(no_vote(len(marked), pd.unique(marked.astype(str))))
    return numbers
