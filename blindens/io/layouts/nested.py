"""Votes that lie side by side in one row, within a cell or in numbered columns, as a row each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from blindens.io import names
from blindens.io.table import Table, in_turn
from blindens.io.values import is_blank, is_list, is_nested, is_region, parsed

_BRACKETED = re.compile(r"(?:c|Counter)?[\[({]+([^\[\](){}]*)[\])}]+")
_PAIR = re.compile(r"\s*([^:=]+?)\s*[:=]\s*([^:=]*?)\s*")  # `ann=cat` or `ann: cat`


def cells_of(column: pd.Series) -> list[Any]:
    """Each cell as a list or a mapping, if most are one or join values. Otherwise, none."""
    cells = [None if is_blank(cell) else parsed(cell) for cell in column.tolist()]
    filled = [cell for cell in cells if cell is not None]
    if sum(map(is_nested, filled)) > len(filled) / 2:
        found = [_unpacked(cell) for cell in cells]
        if all(map(_are_pairs, found)) and any(found):
            return list(map(dict, found))
        return [] if any(map(is_region, filled[:20])) else found
    return _split(column.name, cells)


def _split(name: Any, cells: list[Any]) -> list[Any]:
    """Text such as `a,b,a` or `ann=a; bo=b`. A name such as `labels` says that it is a list."""
    texts = [cell.strip() for cell in cells if isinstance(cell, str)]
    plural = str(name).endswith("s") and names.role_of(name)[0] in ("label", "annotator")
    marks, least = ("\n|;, ", 0) if plural else ("\n|;,", (len(cells) - cells.count(None)) / 2)
    if (mark := next((m for m in marks if sum(m in t for t in texts) > least), None)) is None:
        return []
    split = [[] if cell is None else _unbracketed(str(cell).strip()).split(mark) for cell in cells]
    return _as_mappings(split) or [list(map(str.strip, cell)) for cell in split]


def _as_mappings(cells: list[list[str]]) -> list[Any]:
    pairs = [[_PAIR.fullmatch(part) for part in cell if part.strip()] for cell in cells]
    return [{p[1]: p[2] for p in cell if p} for cell in pairs] if all(map(all, pairs)) else []


def _are_pairs(cell: Any) -> bool:
    """Whether a list spells a mapping, as `[["ann", "cat"], ["bob", "cat"]]` does."""
    pairs = [e for e in cell if is_list(e) and len(e) == 2 and not any(map(is_nested, e))]
    return len(cell) == len({key for key, vote in pairs if str in (type(key), type(vote))})


def _unbracketed(text: str) -> str:
    """`a, b` for a list as R, SQL or Python print it: `c("a", "b")`, `{a,b}`, `('a', 'b')`."""
    match = _BRACKETED.fullmatch(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text))
    return text if match is None else re.sub(r"""(['"])(.*?)\1(?=[,:]|$)""", r"\2", match[1])


def _unpacked(cell: Any) -> list[Any] | dict[Any, Any]:
    if not isinstance(cell, dict):
        return [] if cell is None else list(cell) if is_list(cell) else [cell]
    if cell and all(map(is_list, cell.values())) and names.named_for(cell, "label"):
        rows = zip(*cell.values(), strict=False)  # Hugging Face stores records as parallel lists
        return [dict(zip(cell, row, strict=True)) for row in rows]
    return cell


def lists_people(cells: list[Any] | None) -> bool:
    """Whether each cell is a flat list of different entries."""
    if not cells or any(isinstance(c, dict) or any(map(is_nested, c)) for c in cells):
        return False
    return all(len({*cell}) > len(cell) / 2 for cell in cells if cell)


def exploded(table: Table, column: Any, key: Any, kept: Sequence[Any]) -> Table:
    """A row for each entry of a column's cells, with its `key`, and its value or its fields.

    A list's keys are the entries of the list in the column `key`, or else its positions.
    """
    if not (cells := cells_of(table.frame[column])):
        raise table.error(f"only a few cells of {column!r} list votes. Give another --label.")
    rows = [[*c.items()] if isinstance(c, dict) else [*enumerate(c)] for c in cells]
    if key in table.columns:
        table, rows = _signed(table, cells, cells_of(table.frame[key]) or [[]] * len(cells))
    rows = [own or [(None, None)] for own in rows]
    frame = table.frame[list(kept)].iloc[np.arange(len(rows)).repeat(list(map(len, rows)))]
    keys, entries = map(list, zip(*chain.from_iterable(rows), strict=True))
    new = {key: keys, column: entries}
    if any(isinstance(entry, dict) for entry in entries):
        records = [entry if isinstance(entry, dict) else {} for entry in new.pop(column)]
        fields = pd.DataFrame(records, dtype=object)
        fields = fields.rename(columns=lambda f: f"{column}.{f}" if f in (column, *kept) else f)
        new |= fields.to_dict("list")
    columns = {name: pd.Series(own, frame.index, object) for name, own in new.items()}
    return replace(table, frame=frame).with_columns(columns)


def _signed(table: Table, cells: list[Any], people: list[Any]) -> tuple[Table, list[Any]]:
    """Each vote with its annotator, but in stray rows where the two lists differ in length."""
    pairs = zip(people, cells, strict=True)
    rows = [[*zip(who, own, strict=True)] if len(who) == len(own) else [] for who, own in pairs]
    if not (odd := [k for k, own in enumerate(rows) if cells[k] and not own]):
        return table, rows
    cause = f"the votes number {len(cells[odd[0]])}, and their annotators {len(people[odd[0]])}."
    cause += " Give each vote one annotator."
    return table.without_strays(table.frame.index[odd], len(cells), cause), rows


def melted(table: Table, groups: Sequence[dict[str, Any]], kept: Sequence[Any]) -> Table:
    """A row for each group in each row. A group maps new columns to old ones, or to one value."""

    def cells(source: Any) -> pd.Series:
        if isinstance(source, list):
            return pd.Series(source * len(table.frame), table.frame.index, object)
        return table.frame[source]

    frame = table.frame[list(kept)].iloc[np.tile(np.arange(len(table.frame)), len(groups))]
    new = {name: in_turn([cells(own[name]) for own in groups]) for name in groups[0]}
    return replace(table, frame=frame).with_columns(new)
