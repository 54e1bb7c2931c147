"""JSON and JSON Lines as tables."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens.io import limits, names
from blindens.io.table import Table
from blindens.io.values import is_list, is_nested

_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_SPACE = re.compile(r"\s*")
_ONE_RECORD = {"result", "completed_by"}, {"id", "data", "annotations"}  # as Label Studio stores it
# A mapping of mappings is a table with these columns. peerannot has items outside, from 0.
NESTED = {
    "outer": {"item": 0.55},
    "inner": {"annotator": 0.55},
    "value": {"label": 4.0, "count": 2.0},
}


def is_json(text: str) -> bool:
    """Whether text starts as JSON does, and not as a title or an id in brackets might."""
    return bool(re.match(r'\s*(\{\s*["}]|\[\s*([\[{\]"]|-?\d+\s*[,\]]|null))', text[:4096]))


def _check_nesting(data: bytes, name: str) -> None:
    brackets = np.frombuffer(_STRING.sub(b"", data).translate(None, _NOT_BRACKETS), np.uint8)
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    if np.cumsum(steps, dtype=np.int32).max(initial=0) > limits.NESTING:
        raise InputError(
            f"{name} nests lists or objects over {limits.NESTING} deep, which is the limit. "
            "Export the votes again, or flatten them."
        )


def check_grid(rows: int, columns: int, path: Path | None) -> None:
    """Refuse a table whose empty cells, which its file does not store, would fill the memory."""
    if rows * columns > limits.GRID_CELLS:
        raise Table(path=path).error(
            f"{rows:,} rows of {columns:,} columns are over the limit of {limits.GRID_CELLS:,} "
            "cells. Save the votes as a long table: item, annotator, label."
        )


def parse(text: str, name: str) -> tuple[list[Any], list[int]]:
    """Every JSON value in the text, and the line on which each starts."""
    _check_nesting(text.encode(), name)
    decoder = json.JSONDecoder(strict=False)
    values, lines, line, last, start = [], [], 1, 0, 0
    try:
        while (start := _SPACE.match(text, start).end()) < len(text):  # type: ignore[union-attr]
            line, last = line + text.count("\n", last, start), start
            value, start = decoder.raw_decode(text, start)
            values.append(value)
            lines.append(line)
    except ValueError as error:
        raise InputError(
            f"{name}, line {getattr(error, 'lineno', line)}: this is not valid JSON "
            f"({getattr(error, 'msg', error)}). If the file was cut short, export it again."
        ) from None
    return values, lines


def read_json(text: str, path: Path) -> Table:
    """Records, rows, columns, or a mapping from ids."""
    values, lines = parse(text, path.name)
    if len(values) != 1 or (isinstance(values[0], dict) and ".jsonl" in path.suffixes):
        return _from_rows(values, path, lambda row: f"line {lines[row]}")
    return from_document(values[0], path)


def from_document(document: Any, path: Path | None) -> Table:
    """A table from parsed JSON, or from the like in memory."""
    if isinstance(document, list):
        return _from_rows(document, path, lambda row: f"record {row + 1}")
    if not isinstance(document, dict) or not document:
        return Table(path=path)
    if any(keys <= document.keys() for keys in _ONE_RECORD):
        return from_document([document], path)
    if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:
        return _checked(path, document["data"], document.get("index"), document["columns"])
    return _from_mapping(document, path)


def _from_mapping(document: dict[Any, Any], path: Path | None) -> Table:
    """Keys with records, mappings, lists or single values under them."""
    values = list(document.values())
    lists = list(filter(is_list, values))
    records = [own for own in lists if {*map(type, own)} == {dict}]
    if len(records) == 1 and sum(len(own) == len(records[0]) for own in lists) == 1:
        return from_document(records[0], path)
    if records and len(lists) == len(values) == len(records) + sum(not len(own) for own in lists):
        rows = [{"outer": key, **row} for key, own in document.items() for row in own]
        return replace(from_document(rows, path), tips={"outer": {"item": 0.5, "annotator": 0.5}})
    if all(isinstance(value, dict) for value in values):
        return _from_mappings(document, path)
    if all(np.iterable(value) and not isinstance(value, str | dict) for value in values):
        columns = len(lists) < len(values) or _are_columns(document, path)
        return _checked(path, document if columns else {"item": list(document), "votes": values})
    frame = pd.DataFrame({0: list(document), 1: values}, dtype=object)
    return Table(frame=frame, path=path, headed=False, typed=path is None)


def _names_fields(keys: Iterable[Any]) -> bool:
    """Whether these are the names of a record's fields, and not ids."""
    short = (key for key in islice(keys, 100) if len(names.words(key)) < 4)
    roles = [names.role_of(key) for key in short if names.stem(key) == key]
    return any(role == "label" or (role == "item" and points > 1.5) for role, points in roles)


def _are_columns(document: dict[Any, Any], path: Path | None) -> bool:
    """Whether a mapping to lists goes from names to columns, and not from items to their votes."""
    keys, lengths = list(document), set(map(len, document.values()))
    if (look := names.like(keys)) is not None or _names_fields(keys):
        return look != "item"
    numbered = path is not None and all(str(key).isdecimal() for key in keys)
    return len(keys) <= max(lengths) or (len(lengths) == 1 and not numbered)


def _from_mappings(document: dict[Any, dict[Any, Any]], path: Path | None) -> Table:
    """Columns by name, records by id, or else a row for each inner key."""
    keys, values = list(document), list(document.values())
    if _names_fields(keys):
        return _checked(path, document)
    listing = any(is_nested(cell) and len(cell) > 1 for cell in values[0].values())
    if _names_fields(values[0]) or (listing and any(map(names.is_usual, values[0]))):
        table = _from_rows(values, path, lambda row: f"item {keys[row]!r}")
        return replace(table, ids=pd.Index(keys, name="item"), typed=path is None)
    rows = [(key, *vote) for key in keys for vote in document[key].items() or [(None, None)]]
    return Table(
        frame=pd.DataFrame(rows, columns=list(NESTED), dtype=object),
        path=path,
        typed=path is None,
        tips=NESTED | {"outer": {"item": 1.45}} if str(keys[0]) == "0" else NESTED,
        locate=lambda row: f"key {rows[row][0]!r}",
    )


def _checked(path: Path | None, *parts: Any) -> Table:
    try:
        frame = pd.DataFrame(*parts, dtype=object)
    except (ValueError, TypeError) as error:
        raise Table(path=path).error(
            f"the columns do not make a table ({error}). Give each one entry per row."
        ) from None
    numbered = list(map(str, frame.index)) == list(map(str, range(len(frame))))
    ids = None if numbered else frame.index
    return Table(frame=frame.reset_index(drop=True), path=path, ids=ids)


def _from_rows(rows: list[Any], path: Path | None, locate: Any) -> Table:
    kind = next((kind for kind in (dict, list) if rows and isinstance(rows[0], kind)), None)
    for place, row in enumerate(rows):
        if kind is not None and not isinstance(row, kind):
            raise Table(path=path, locate=locate).error(
                f"expected a record like the first, not {str(row)[:40]!r}. Remove it.", place
            )
    width = len(set().union(*rows)) if kind is dict else max(map(len, rows)) if kind else 1
    check_grid(len(rows), width, path)
    if kind is not dict:
        rows = [row + [None] * (width - len(row)) if kind else [row] for row in rows]
    frame = pd.DataFrame(rows, dtype=object)
    return Table(frame=frame, path=path, headed=kind is dict, locate=locate)
