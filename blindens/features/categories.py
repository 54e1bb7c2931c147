"""Categorical columns: an indicator for each common value."""

from collections.abc import Callable
from typing import TypedDict

import numpy as np
import pandas as pd

from blindens.data.ids import id_text

MOST_LEVELS = 100


class CategoryBlock(TypedDict):
    """The values that get an indicator, for each column."""

    columns: list[str]
    levels: list[list[str]]


def fit(table: pd.DataFrame, note: Callable[[str], None]) -> CategoryBlock:
    """Each column's commonest values."""
    levels = []
    for name, column in table.items():
        counts = _names(column.dropna()).value_counts().sort_index()
        levels.append(counts.sort_values(ascending=False, kind="stable").index[:MOST_LEVELS])
        if len(counts) > MOST_LEVELS:
            note(
                f"The feature column {name!r} has {len(counts):,} different values. "
                f"All but the {MOST_LEVELS} commonest count as empty."
            )
    return CategoryBlock(columns=list(table), levels=[names.tolist() for names in levels])


def transform(block: CategoryBlock, table: pd.DataFrame) -> np.ndarray:
    """The indicators. An empty cell, or a value that the fit did not keep, sets none."""
    parts = []
    for levels, (_, column) in zip(block["levels"], table[block["columns"]].items(), strict=True):
        codes = np.full(len(column), -1)
        codes[column.notna()] = pd.Index(levels).get_indexer(_names(column.dropna()))
        parts.append(codes[:, None] == np.arange(len(levels)))
    return np.hstack(parts, dtype=np.float32)


def _names(cells: pd.Series) -> pd.Index:
    return id_text(pd.Index(cells.astype(object).tolist())).str.strip().str.casefold()
