"""Finding the header among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from blindens._util.wording import counted, listed
from blindens.io import names
from blindens.io.values import NOT_A_NUMBER, PADDING, is_blank, is_time, label_key, number_of

# The header is sought in the first rows, and judged by enough more to show a column's usual values.
MOST_TITLES, HEAD_ROWS = 30, 300


class Header(NamedTuple):
    """Where the table starts, and what its columns are called."""

    rows: int  # above the first row of data
    columns: list[Any]
    present: bool
    levels: dict[Any, tuple[Any, Any]]
    notices: tuple[str, ...]

    @property
    def fields(self) -> dict[str, Any]:
        """What a `Table` keeps of it."""
        return {"headed": self.present, "levels": self.levels, "notices": self.notices}


def find_header(rows: Sequence[Sequence[Any]]) -> Header:
    """Skip any titles, and tell whether the table's first rows hold names or votes."""
    texts = [["" if is_blank(c) else str(c).strip(PADDING) for c in row] for row in rows]
    start = _titles(texts)
    first, body = texts[start], texts[start + 1 :]
    numbered = _is_numbered(first, body)
    if not numbered and _is_data(first, body):
        notice = f"Found no header, so the first row ({listed(first, 4)}) was read as data."
        return Header(start, list(range(len(first))), False, {}, (notice,))
    if not numbered and {(len(row) - 1, bool(row[-1])) for row in body} == {(len(first), True)}:
        first = ["", *first]  # R names no column of row names
    header = _two_rows(texts, start) or _one_row(first, body, start)
    above = sum(map(any, texts[: min(start, header.rows - 1 - bool(header.levels))]))
    notices = [f"Skipped {counted(above, 'row')} above the header."] * bool(above)
    if numbered and set(first) <= set().union(*body):
        notice = f"Read the first row ({listed(first, 4)}) as the columns' names."
        notices.append(f"{notice} If it holds votes, add a header above it.")
    columns = [name or f"Unnamed: {k}" for k, name in enumerate(header.columns)]
    return header._replace(columns=columns, notices=(*notices, *header.notices))


def _one_row(first: list[str], body: list[list[str]], start: int) -> Header:
    """The names, and up to two rows under them that give units or word the questions."""
    count = next((k for k in range(2) if not body[k:] or not _describes(body[k], body[2:])), 2)
    if not count:
        return Header(start + 1, first, True, {}, ())
    notice = f"Skipped {counted(count, 'row')} under the header, as descriptions of the columns"
    notice += f" ({listed(body[0], 4)})."
    levels = {name: (name, under) for name, under in zip(first, body[0], strict=False)}
    return Header(start + 1 + count, first, True, levels, (notice,))


def _two_rows(texts: list[list[str]], start: int) -> Header | None:
    """A header in which it takes two rows to tell the columns apart, as in a pivoted table."""
    for top in range(max(0, start - 1), min(start + 1, len(texts) - 2)):
        upper, lower, body = texts[top], texts[top + 1], texts[top + 2 :]
        merged = top == start and upper[1:].count("") >= len(upper) // 2 > 1
        own = list(filter(None, lower if merged else texts[start]))
        if len(upper) != len(lower) or len(set(own)) == len(own) or not any(upper[1:]):
            continue
        spread: Any = accumulate(upper, lambda left, cell: cell or left)  # as from a merged cell
        pairs = list(zip(spread, lower, strict=True))
        if len(set(pairs)) < len(pairs) or not (top < start or _describes(lower, body[1:], 1)):
            continue
        keys = [name for name, pair in zip(body[0], pairs, strict=False) if name and "" in pair]
        indexed = 0 < len(keys) == sum(map(bool, body[0])) and all(body[0][: len(keys)])
        pairs[: len(keys) * indexed] = [("", name) for name in keys * indexed]  # pandas' third row
        columns, levels = from_levels(pairs)
        return Header(top + 2 + indexed, columns, True, levels, ())
    return None


def from_levels(pairs: Sequence[tuple[Any, Any]]) -> tuple[list[Any], dict[Any, tuple[Any, Any]]]:
    """One name for each column with two, less a level that is the same for all."""
    both = [pair for pair in pairs if "" not in pair]
    varied = [k for k in (0, 1) if len({pair[k] for pair in both}) > 1] or [1]
    parts = [[p[k] for k in varied] if p in both else [p[0] or p[1]] for p in pairs]
    columns = [" ".join(map(str, own)) if own[1:] else own[0] for own in parts]
    return columns, {name: pair for name, pair in zip(columns, pairs, strict=True) if pair in both}


def _describes(row: list[str], body: list[list[str]], signs: int = 0) -> bool:
    """Whether a row is unlike the data under it. New words alone may be a rare class."""
    body = list(filter(any, body))
    looks = Counter(_look(cell, _column(body, k)) for k, cell in enumerate(row) if body[1:])
    signs += looks["formless"] + (not row[0] and len({*_column(body, 0)}) == len(body))
    strange = looks["formless"] + looks["new"]
    odd_id = row[0].isalpha() and _look(row[0], _column(body, 0)) == "formless"
    signs -= odd_id and not any(map(names.is_usual, row)) and "unit" not in row[0].casefold()
    alone = not row[0] and sum(map(bool, row)) == looks["formless"] == 1  # one column has a unit
    return signs > 0 and (strange > 1 or alone) and looks["usual"] <= strange / 10


def _column(body: list[list[str]], position: int) -> list[str]:
    cells = (row[position] for row in body if position < len(row))
    return [cell for cell in cells if cell and cell.casefold() not in NOT_A_NUMBER]


def _look(cell: str, below: list[str]) -> str | None:
    """Whether a cell is `usual` for its column, is `new`, or lacks the form of all others."""
    forms = set(map(_form, below[:50]))
    if not cell.strip("?-.") or not below or cell.casefold() in NOT_A_NUMBER:
        return None
    if cell.casefold() in map(str.casefold, below) or _form(cell) in forms - {""}:
        return "usual"
    ids = "" not in forms and not _form(cell) and len(below) > 3
    return "formless" if ids or forms <= {"number", "time"} or cell[0] + cell[-1] == "()" else "new"


def _form(cell: str) -> str:
    """What numbers, times, or ids of one series have in common. Other text has no form."""
    if number_of(label_key(cell)) is not None:
        return "number"
    return "time" if is_time(cell) else _shape(cell) if re.fullmatch(r"\S*\d\S*", cell) else ""


def _titles(rows: list[list[str]]) -> int:
    """The number of rows above the first that is about as full as the table's rows are."""
    width = Counter(len(row) for row in rows if any(row)).most_common(1)[0][0]
    filled = [sum(map(bool, row)) for row in rows]
    most = max(n for n, row in zip(filled, rows, strict=True) if len(row) <= width)
    tried = [k for k, n in enumerate(filled[:MOST_TITLES]) if n and not _is_comment(rows[k], width)]
    full = [k for k in tried if filled[k] >= min(most, max(2, most // 2 + 1))]
    named = next((k for k in full if len(rows[k]) >= width - 1 and _names_roles(rows[k])), None)
    above = [k for k in tried if named is not None and k < named]
    if named is not None and all(filled[k] < filled[named] and rows[k][0] for k in above):
        return named

    def starts(k: int) -> bool:
        sparse = len(rows[k]) == width and _is_data(rows[k], rows[k + 1 :], strictly=True)
        return (k in full and (len(rows[k]) >= width - 1 or width > 3)) or sparse

    return int(next(filter(starts, tried), np.flatnonzero(filled)[0]))


def _is_comment(row: list[str], width: int) -> bool:
    return row[0].startswith(("#", "//")) and len(row) != width


def _names_roles(row: list[str]) -> bool:
    roles = (names.role_of(cell) for cell in row if names.stem(cell) == cell)
    return any(role in ("item", "annotator") and points > 1.5 for role, points in roles)


def _is_numbered(first: list[str], body: list[list[str]]) -> bool:
    """Whether the columns are called 0, 1, 2 or 1, 2, 3, perhaps after a column of ids."""

    def count(cells: list[str]) -> bool:
        return any(cells == [str(n + k) for k in range(len(cells))] for n in (0, 1))

    if len(first) > 2 and count(first):
        return True
    if not first[0]:
        return count(first[1:])
    is_name = not _fits_column(0, first[0], body) and all(row[:1] != first[:1] for row in body)
    return len(first) > 3 and count(first[1:]) and is_name


def _shape(cell: str) -> str:
    """What ids of one series share: all but their digits, or a file's extension."""
    if extension := re.search(r"(?i)\.(jpe?g|png|tiff?|mp[34]|wav|txt|pdf)$", cell):
        return extension[0]
    return re.sub(r"\d+", "#", cell)


def _is_data(first: list[str], body: list[list[str]], *, strictly: bool = False) -> bool:
    """Whether a row's cells are found again below, or are like those below them."""
    cells = {k: cell for k, cell in enumerate(first) if cell}
    below = set(map(label_key, set().union(*body)))
    strange = {k: cell for k, cell in cells.items() if label_key(cell) not in below}
    if _names_roles(first) or any(map(names.is_usual, strange.values())):
        return False
    odd = [k for k, cell in strange.items() if not _fits_column(k, cell, body)]
    if set(map(_form, cells.values())) == {"number"}:
        return len({*cells.values()}) < len(cells) or not body or len(odd) <= len(cells) / 2
    if strictly or len(cells) < 2 or len(odd) != 1:
        return bool(body) and not odd
    # One cell may be a rare class, beside an id like those below it, or an id beside known classes.
    has_id = first[0] != _shape(first[0]) and _fits_column(0, first[0], body)
    return has_id or odd[0] == min(cells)


def _fits_column(position: int, cell: str, body: list[list[str]]) -> bool:
    """Whether a value that is not seen again is like the varied values below it."""
    if not isinstance(key := label_key(cell), int) and number_of(key) is not None:
        return True
    column = _column(body[:50], position)
    alike = sum(_shape(other) == _shape(cell) for other in column)
    return alike > len(column) / 2 and len(set(column)) > min(len(column) / 2, 4)
