"""The ways to write a vote's probabilities. Each gives votes x classes, with NaN for no vote."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from blindens._util.wording import few
from blindens.data.ids import match_classes
from blindens.io.cells import encode_labels
from blindens.io.classes import to_classes
from blindens.io.columns import as_numbers, numbers_in
from blindens.io.sample import factorized
from blindens.io.table import Long, Options, RowOf, Table
from blindens.io.values import blanks, class_names, is_nested, label_key, parsed


def of_columns(cells: pd.DataFrame, table: Table, options: Options, row_of: RowOf) -> pd.DataFrame:
    """A column per class."""
    spread = np.empty(cells.shape, np.float32)
    for place, (_, column) in enumerate(cells.items()):
        spread[:, place] = numbers_in(column, table, options, row_of, [])
    return pd.DataFrame(spread, columns=cells.columns, copy=False)


def named(spread: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Under the classes that the columns name, where "0" is 0. One alone is the second of two."""
    classes = class_names(spread.columns)
    if len(classes) > 1:
        return spread.set_axis(classes, axis=1)
    usual = [0, 1] if classes[0] in (0, 1) else [f"not {classes[0]}", *classes]
    both = pd.Index(options.classes or usual)
    place = match_classes(pd.Index(classes), both)[0]
    if len(both) != 2 or place < 0:
        return spread.set_axis(classes, axis=1)
    given = spread.iloc[:, 0]
    return pd.DataFrame({name: given if k == place else 1 - given for k, name in enumerate(both)})


def by_position(spread: pd.DataFrame, table: Table, options: Options) -> pd.DataFrame:
    """Under the declared classes in their order, or else under 0, 1 and so on."""
    if spread.shape[1] == 1:
        spread = pd.DataFrame({0: 1 - spread.iloc[:, 0], 1: spread.iloc[:, 0]})
    if options.classes is not None and len(options.classes) != spread.shape[1]:
        raise table.error(
            f"a vote has probabilities of {spread.shape[1]} classes, but the classes that were "
            f"declared or fitted are {few(options.classes)}. Give a probability for each."
        )
    return spread.set_axis(pd.Index(options.classes or list(range(spread.shape[1]))), axis=1)


def of_cells(cells: pd.Series, table: Table, options: Options, row_of: RowOf) -> pd.DataFrame:
    """A list, a mapping from classes, the probability of the second class, or a class."""
    cells = cells.reset_index(drop=True)
    other = ~as_numbers(cells)[1]
    codes, spellings = factorized(cells[other])
    given = [parsed(cell) for cell in spellings.tolist()]
    nested = np.array([is_nested(cell) for cell in given], bool)
    if nested.any():
        rows = [cell if is_nested(cell) else () for cell in given]
        keyed = any(isinstance(row, dict) for row in rows)
        if not keyed and len({len(row) for row in rows} - {0}) > 1:
            raise table.error("the lists of probabilities differ in length. Give every class one.")
        frame = pd.DataFrame([r if isinstance(r, dict) else dict(enumerate(r)) for r in rows])
        frame = frame.iloc[codes].set_axis(np.flatnonzero(other)).reindex(cells.index)
        spread = of_columns(frame, table, options, row_of)
        spread = named(spread, options) if keyed else by_position(spread, table, options)
        other[other] = nested[codes]
        return with_hard_votes(spread, cells.mask(other), options, table, row_of)
    known = {label_key(name) for name in options.classes or ()}
    other[other] = np.array([label_key(cell) in known for cell in given], bool)[codes]
    spread = of_columns(cells.mask(other).to_frame(), table, options, row_of)
    spread = by_position(spread, table, options)
    return with_hard_votes(spread, cells.where(other), options, table, row_of)


def with_hard_votes(
    spread: pd.DataFrame, labels: pd.Series, options: Options, table: Table, row_of: RowOf
) -> pd.DataFrame:
    """A class stands for a probability of 1."""
    if blanks(labels).all():
        return spread
    options = replace(options, classes=spread.columns.tolist())
    spelt = encode_labels(labels, table)
    code = to_classes(spelt, table, options, wide=False, row_of=row_of, notices=[]).codes
    values = spread.to_numpy(np.float32, copy=True)
    values[code >= 0] = code[code >= 0, None] == np.arange(values.shape[1])
    return pd.DataFrame(values, columns=spread.columns)


def of_rows(raw: Long, stated: pd.Series, options: Options) -> Long:
    """A row per class, or for the chosen class alone. What is left goes evenly to the others."""
    table, rows = raw.table, raw.rows
    spelt = encode_labels(raw.label, table)
    label = to_classes(spelt, table, options, wide=False, row_of=rows.__getitem__, notices=[])
    chance = numbers_in(stated, table, options, rows.__getitem__, [])
    vote, chosen = np.arange(len(rows)), re.search("(?i)conf|certain", str(stated.name))
    if raw.annotator is not None and not chosen:
        item, who = factorized(raw.item)[0], factorized(raw.annotator)[0]
        vote = pd.factorize(item.astype(np.int64) * (len(rows) + 1) + who)[0]
    first, cast = np.unique(vote, return_index=True)[1], label.codes >= 0
    if len(first) == len(rows) and not chosen:
        raise table.error(
            f"{stated.name!r} could be the probability of each row's label, or of one class. "
            "Call the column confidence if it is the first, and p_<class> if the second."
        )
    values = np.full((len(first), len(label.values)), np.nan, np.float32)
    values[vote[cast], label.codes[cast]] = np.nan_to_num(chance[cast], nan=1)
    unlisted = np.isnan(values)
    left = np.maximum(1 - np.nansum(values, 1), 0) / np.maximum(unlisted.sum(1), 1)
    values = np.where(unlisted & ~unlisted.all(1, keepdims=True), left[:, None], values)
    return raw.take(first)._replace(spread=pd.DataFrame(values, columns=label.values))
