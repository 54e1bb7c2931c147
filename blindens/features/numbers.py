"""Numeric columns: one scale for an embedding, and a scale each for measurements."""

from collections.abc import Callable
from typing import TypedDict

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from blindens._util.errors import InputError
from blindens._util.wording import few

EMBEDDING_FROM = 16  # columns
COMPARABLE = 10  # the ratio up to which spreads count as being in one unit
CLIP = 8  # standard deviations
LARGEST = 1e30


class NumberBlock(TypedDict):
    """A cell is clipped from `low` to `high`, shifted and scaled. An empty one is the `mean`."""

    columns: list[str]
    mean: Float[np.ndarray, " F"]
    shift: Float[np.ndarray, " F"]
    scale: Float[np.ndarray, " F"]
    low: Float[np.ndarray, " F"]
    high: Float[np.ndarray, " F"]
    gaps: Int[np.ndarray, " flagged"]


def parse(column: pd.Series) -> np.ndarray:
    """Floats, with NaN for whatever is not a finite number. Times become seconds."""
    if pd.api.types.is_datetime64_any_dtype(column):
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if pd.api.types.is_timedelta64_dtype(column):
        column = column.dt.total_seconds()
    if not pd.api.types.is_numeric_dtype(column):
        column = pd.to_numeric(column.astype(object), errors="coerce")
    values = column.to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values), values.clip(-LARGEST, LARGEST), np.nan)


def fit(
    table: pd.DataFrame, note: Callable[[str], None], *, counted: bool, scaled: bool = True
) -> NumberBlock:
    """The scaling. If `counted`, columns that could be counts are left as they are.

    Unless they are to be `scaled`, all are, and none is clipped or added.
    """
    summaries = []
    for _, column in table.items():
        values = parse(column)
        known = values[~np.isnan(values)]
        whole = (known % 1 == 0).all()
        summaries.append((known.mean(), known.std(), known.min(), known.max(), len(known), whole))
    mean, spread, low, high, counts, integral = np.array(summaries, float).T
    if (gaps := counts < len(table)).any():
        note(
            f"Filled {int((len(table) - counts).sum()):,} feature cells that are empty or not a "
            f"finite number with their column's mean: {few(table.columns[gaps])}."
        )
    spread = np.maximum(spread, 1 / LARGEST)
    shares = low.min() >= 0 and high.max() <= 1 and (integral.all() or _is_embedding(spread))
    if not scaled:
        low, high = np.full_like(low, -LARGEST), np.full_like(high, LARGEST)
    if shares or not scaled or (counted and low.min() >= 0):
        shift, scale = np.zeros_like(mean), np.ones_like(mean)
    else:
        shift, scale = mean, _scales(spread)
        if not _is_embedding(spread):
            low, high = mean - CLIP * spread, mean + CLIP * spread
        else:
            low, high = low - CLIP * spread, high + CLIP * spread
    gapped = np.flatnonzero(gaps & (scaled and not _is_embedding(spread)))
    return NumberBlock(
        columns=list(table), mean=mean, shift=shift, scale=scale, low=low, high=high, gaps=gapped
    )


def transform(block: NumberBlock, table: pd.DataFrame) -> np.ndarray:
    """The scaled columns, then a flag for each column that had gaps in the fit."""
    encoded = np.empty((len(block["columns"]), len(table)), np.float32)
    for index, (name, column) in enumerate(table[block["columns"]].items()):
        values = parse(column)
        _check_numeric(str(name), column, values)
        encoded[index] = (
            values.clip(block["low"][index], block["high"][index]) - block["shift"][index]
        ) / block["scale"][index]
    empty = np.isnan(encoded)
    np.copyto(encoded, ((block["mean"] - block["shift"]) / block["scale"])[:, None], where=empty)
    return np.hstack([encoded.T, empty[np.asarray(block["gaps"], int)].T], dtype=np.float32)


def _check_numeric(name: str, column: pd.Series, values: np.ndarray) -> None:
    if pd.api.types.is_numeric_dtype(column) or not np.isnan(values).all():
        return
    if (cells := column.dropna()).nunique() > 1:
        raise InputError(
            f"The feature column {name!r} held numbers in the fit, and now holds "
            f"{few(pd.Index(cells.unique()))}. Give the same columns as in the fit."
        )


def _is_embedding(spread: np.ndarray) -> bool:
    """Whether there are many columns, and the middle half of their spreads are comparable."""
    narrow, wide = np.quantile(spread, [0.25, 0.75])
    return len(spread) >= EMBEDDING_FROM and wide <= np.sqrt(COMPARABLE) * narrow


def _scales(spread: np.ndarray) -> np.ndarray:
    """Divisors that give a mean variance of 1. Those of an embedding keep its distances."""
    if not _is_embedding(spread):
        return spread
    # A column far wider than the rest is in another unit, and would drown them.
    kept = np.minimum(spread, COMPARABLE * np.median(spread))
    return spread / kept * np.sqrt(np.mean(kept**2))
