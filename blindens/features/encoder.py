"""Telling what each column holds, and joining the encoded blocks."""

from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few
from blindens.features import categories, numbers, text

ID_FROM = 20  # items; among fewer, any column may be distinct by chance
MOSTLY = 0.9  # of a column's cells, for it to be read as their type despite some strays

_UNUSABLE = {
    "constant": "are empty or constant",
    "id": "look like ids, with a value of their own for nearly every item",
}


class Blocks(TypedDict, total=False):
    """What was fitted to each kind of column."""

    numbers: numbers.NumberBlock
    categories: categories.CategoryBlock
    text: text.TextBlock


@dataclass(frozen=True, eq=False)
class FeatureEncoder:
    """A fitted transformation. An item that has no features gets a row of zeros.

    Attributes:
        blocks: For each kind of column, the names of the columns and what was fitted to them.
        unused: The columns that were left out.
        marked: Whether a column of ones is added, because zeros alone are some items' features.
    """

    blocks: Blocks
    unused: list[str]
    marked: bool = False

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        """Items x encoded features, in float32. No row depends on another."""
        table = _flattened(table)
        self._check_columns(table.columns)
        parts = []
        if "numbers" in self.blocks:
            parts.append(numbers.transform(self.blocks["numbers"], table))
        if "categories" in self.blocks:
            parts.append(categories.transform(self.blocks["categories"], table))
        if "text" in self.blocks:
            parts.append(text.transform(self.blocks["text"], table))
        parts += [np.ones((len(table), 1))] * self.marked
        encoded = np.hstack(parts or [np.zeros((len(table), 1))], dtype=np.float32)
        encoded[table.isna().all(axis=1).to_numpy()] = 0
        return encoded

    def _check_columns(self, given: pd.Index) -> None:
        blocks: Any = self.blocks.values()
        needed = pd.Index([name for block in blocks for name in block["columns"]])
        absent = needed.difference(given, sort=False)
        extra = given.difference([*needed, *self.unused], sort=False)
        faults = [f"lack {few(absent)}"] if len(absent) else []
        faults += [f"also have {few(extra)}"] if len(extra) else []
        if faults:
            raise InputError(
                f"The model was fitted on {len(needed) + len(self.unused):,} feature columns, and "
                f"these features {' and '.join(faults)}. Give the same columns as in the fit."
            )


def fit_encoder(
    table: pd.DataFrame, method: object, seed: int
) -> tuple[FeatureEncoder, np.ndarray, list[str]]:
    """The encoder for a table with a row per item, the encoded table, and notices.

    The method's option `text`, if it has one, chooses how text is encoded. If its option `scale`
    is False, columns of numbers stay as they are, even constant ones.
    """
    table = _flattened(table)
    described = table.notna().any(axis=1).to_numpy()
    rows = table if described.all() else table[described]
    columns: dict[str, list[str]] = {}
    scaled = getattr(method, "scale", True) is not False
    for name, column in rows.items():
        kind = _kind_of(cells := column.dropna(), len(rows))
        if not scaled and len(cells) and pd.api.types.is_numeric_dtype(cells):
            kind = "numbers"
        columns.setdefault(kind, []).append(str(name))
    notices = [
        f"Left out {len(columns[kind]):,} feature columns that {reason}: "
        f"{few(pd.Index(columns[kind]))}."
        for kind, reason in _UNUSABLE.items()
        if kind in columns
    ]
    style: text.Style = getattr(method, "text", None) or "svd"
    topics = getattr(method, "topic_model", None)
    blocks, note = Blocks(), notices.append
    if names := columns.pop("numbers", None):
        blocks["numbers"] = numbers.fit(rows[names], note, counted=style == "counts", scaled=scaled)
    if names := columns.pop("categories", None):
        blocks["categories"] = categories.fit(rows[names], note)
    prose = rows[columns.get("text", [])]
    if "text" in columns and (block := text.fit(prose, note, style, seed, topics, scaled=scaled)):
        blocks["text"] = block
        del columns["text"]
    if not blocks:
        notices.append("No feature column can be used, so the labels rest on the votes alone.")
    encoder = FeatureEncoder(blocks, [name for names in columns.values() for name in names])
    encoded = encoder.transform(table)
    blank = (described & ~encoded.any(1)).sum() if blocks and "text" not in blocks else 0
    if blank and not scaled:
        notices.append(f"Took {counted(blank, 'item')} whose features are all zero to have none.")
    elif blank:
        encoder = replace(encoder, marked=True)
        encoded = encoder.transform(table)
    if "text" in blocks:
        blocks["text"].pop("exact", None)
    return encoder, encoded, notices


def _flattened(table: pd.DataFrame) -> pd.DataFrame:
    """Columns named by text, and a column of vectors spread over a column per entry."""
    table = table.set_axis([str(name) for name in table.columns], axis=1).reset_index(drop=True)
    if (repeated := table.columns.duplicated()).any():
        raise InputError(
            f"The features have two columns named {few(table.columns[repeated])}. Rename one."
        )
    for name in table.columns[table.dtypes == np.dtype(object)]:
        cells = table[name].dropna()
        if not any(isinstance(cell, list | tuple | np.ndarray | dict | set) for cell in cells):
            continue
        try:
            vectors = np.array(cells.tolist(), float).reshape(len(cells), -1)
        except (TypeError, ValueError):
            raise InputError(
                f"The cells of the feature column {name!r} hold several values, but not lists of "
                "numbers of one length. Give it one value or one such list per item, or drop it."
            ) from None
        spread = pd.DataFrame(vectors, cells.index).add_prefix(f"{name}[").add_suffix("]")
        table = pd.concat([table.drop(columns=name), spread], axis=1).sort_index()
    return table


def _kind_of(cells: pd.Series, items: int) -> str:
    """What a column holds, judged by the cells that are not empty."""
    if cells.empty:
        return "constant"
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        values = numbers.parse(cells)
        finite = values[np.isfinite(values)]
        if pd.api.types.is_numeric_dtype(cells) or len(finite) >= MOSTLY * len(cells):
            if not len(finite) or finite.min() == finite.max():
                return "categories" if 0 < len(finite) == len(cells) < items else "constant"
            return "id" if _is_counter(finite) else "numbers"
    names = cells.astype(str)
    distinct = names.nunique()
    if distinct == 1 and len(cells) == items:
        return "constant"
    if text.is_prose(names, distinct):
        return "text"
    return "id" if distinct >= max(ID_FROM, MOSTLY * len(cells)) else "categories"


def _is_counter(values: np.ndarray) -> bool:
    """Whether these are distinct whole numbers with few skipped, as row numbers are."""
    if len(values) < ID_FROM or not len(values) - 1 <= np.ptp(values) < 2 * len(values):
        return False
    return bool((values % 1 == 0).all()) and len(np.unique(values)) == len(values)
