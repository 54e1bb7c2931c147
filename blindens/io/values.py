"""What one cell says: nothing, a number, a class, or something that is not one vote."""

import ast
import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.wording import counted, listed
from blindens.data.ids import WHOLE
from blindens.io import names

# The spaces, the marks of no width, and the filler that exports leave around a cell.
PADDING = " \0\t\r\n\x0b\x0c\x1a\xa0\u2007\u202f\u3000\u200b\ufeff"
# Full-width letters and digits, the minus sign and the no-break space.
_PLAIN_FORMS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: 45, 0xA0: 32}
# `1`, `+1` and `1.0` are one class. 18 digits always fit in 64 bits, and `1,000` is not 1.
_WHOLE = re.compile(r"([+-]?(?:0|[1-9][0-9]{0,17}))(?:[.,]0{1,2}|\.0*)?")
_SCIENTIFIC = re.compile(r"-?[0-9](\.[0-9]+[eE][+-]?|[eE][+-])[0-9]{1,2}")  # but `1e5` may be an id
_DECIMAL = re.compile(r"[+-]?[0-9]*[.,][0-9]+(?:[eE][+-]?[0-9]+)?")
_ENTRY = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++\.?+\d*+|None|nan|True|False"""
_PRINTED_ARRAY = re.compile(rf"\[\s*+(?:(?:{_ENTRY})\s*+,?\s*+)*+\]")
_TIME = re.compile(r"(?i)\d{1,4}([-/.])\d\d?\1\d{2,4}\b|\d{4}-\d\d-\d\dt|.{0,20}\d:\d\d:\d\d")

# What Python prints for a gap, and a spreadsheet for a formula that failed.
NEVER_A_CLASS = {"nan", "<na>", "#n/a", "#ref!", "#value!", "#div/0!", "#name?", "#num!", "#null!"}
TICKS = {1, "true", "x"}  # what marks a class's column as chosen
NOT_A_NUMBER = {"na", "n/a", "null", *NEVER_A_CLASS}  # no vote among numbers; else a class
# The keys under which tools wrap a vote, and those that mark a span, a box or a mask.
CHOICE_KEYS = ("choice", "choices", "label", "rating", "number", "selected", "taxonomy")
REGION_KEYS = (
    {"start", "end"},
    {"start_offset", "end_offset"},
    {"x", "y"},
    {"x1", "y1"},
    {"xmin", "ymin"},
    {"x_min", "y_min"},
    {"left", "top"},
    {"bbox"},
    {"points"},
    {"ranges"},
    {"rle"},
    {"sequence"},
)


class NotOneVote(ValueError):
    """A cell holds several choices, a region or some other object."""


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip(PADDING)
    return value is None or value is pd.NA or (isinstance(value, float) and value != value)


def blanks(column: pd.Series) -> np.ndarray:
    """Which cells of a column are empty."""
    if column.dtype == object:
        return np.fromiter(map(is_blank, column), bool, len(column))
    if pd.api.types.is_string_dtype(column.dtype):
        return column.str.strip(PADDING).fillna("").eq("").to_numpy(bool)
    return column.isna().to_numpy()


def label_key(value: Any) -> int | float | str | None:
    """What spellings of one class share: a whole number, or text without its case and padding."""
    if is_blank(value):
        return None
    if isinstance(value, int | float) and not isinstance(value, bool):
        return int(value) if isinstance(value, int) or value.is_integer() else value
    text = str(value).strip(PADDING).translate(_PLAIN_FORMS)
    if whole := _WHOLE.fullmatch(text):
        return int(whole[1])
    if _SCIENTIFIC.fullmatch(text):
        return label_key(float(text))
    return unicodedata.normalize("NFC", text).casefold()


def number_of(key: Any) -> float | None:
    """The number that a label's key spells, if any."""
    if isinstance(key, str):
        return float(key.replace(",", ".")) if _DECIMAL.fullmatch(key) else None
    return key


def class_names(headers: Iterable[Any]) -> list[Any]:
    """The classes that some columns stand for: integers, if all are named by one."""
    own = list(headers)
    return list(map(int, own)) if all(re.fullmatch(WHOLE, str(name)) for name in own) else own


def is_time(text: str) -> bool:
    return bool(_TIME.match(text))


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | set | np.ndarray)


def is_nested(value: Any) -> bool:
    return isinstance(value, dict) or is_list(value)


def parsed(cell: Any) -> Any:
    """The list or mapping that a cell spells, as JSON, Python or NumPy print it. Else the cell."""
    if not isinstance(cell, str):
        return list(cell) if is_list(cell) else cell
    text = cell.strip(PADDING)
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if _PRINTED_ARRAY.fullmatch(text):  # without commas, Python would join the strings
        entries = ("None" if entry == "nan" else entry for entry in re.findall(_ENTRY, text))
        text = f"[{','.join(entries)}]"
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(re.sub(r"\}\s+\{", "},{", text))
    return cell


def id_in(value: Any) -> Any:
    """The id of an object that stands for a person or an item. Anything else, as it is."""
    keys = ("id", "email", "username", "name") if isinstance(value, dict) else ()
    return next((value[key] for key in keys if value.get(key) is not None), value)


def is_region(value: Any) -> bool:
    """Whether this is a span or a box, as an object or as start, end and label, or lists them."""
    if isinstance(value, dict):
        keys = {key for key, entry in value.items() if entry is not None}
        return any(marks <= keys for marks in REGION_KEYS)
    if not is_list(value):
        return False
    return [type(entry) for entry in value] == [int, int, str] or any(map(is_region, value))


def one_choice(value: Any) -> Any:
    """The class in a cell, out of any list of one and any object that wraps it."""
    while is_nested(value := parsed(value)):
        if is_region(value):
            raise NotOneVote(
                f"{str(value)[:60]} marks a span or region, which is not a vote on a whole item. "
                "Make each span or region an item, or pick another --question or --label."
            )
        if isinstance(value, dict):
            value = _unwrapped(value)
        elif len(value) > 1:
            raise NotOneVote(several_choices(list(value)))
        else:
            value = next(iter(value), None)
    return value


def choices_in(value: Any) -> list[Any]:
    """Like `one_choice`, where any number may be ticked."""
    while isinstance(value := parsed(value), dict) and not is_region(value):
        value = _unwrapped(value)
    if is_list(value) and not is_region(value):
        return [choice for each in value for choice in choices_in(each)]
    return [] if is_blank(choice := one_choice(value)) else [choice]


def _unwrapped(vote: dict[Any, Any]) -> Any:
    keys = [key for key in CHOICE_KEYS if key in vote]
    if not keys and not any(map(names.is_id, vote)):  # a judge's `verdict`, beside its reasons
        named = names.named_for(vote, "label")
        keys = [] if named[1:] else named
    if vote and not keys:
        raise NotOneVote(
            f"the vote {str(vote)[:60]} is not a choice of one class. "
            "Pick another column with --label, or another question with --question."
        )
    key = next((key for key in keys if vote[key] is not None), None)
    if key == "taxonomy" and is_list(vote[key]) and all(map(is_list, vote[key])):
        return ["/".join(map(str, path)) for path in vote[key]]
    return None if key == "selected" and vote[key] == "none" else vote.get(key)


def no_vote(count: int, marks: Iterable[Any]) -> str:
    """The notice that so many cells, which hold these marks, are no votes."""
    spellings = listed(sorted({str(mark).strip() for mark in marks}))
    return f"Read {counted(count, 'cell')} of {spellings} as no vote."


def several_choices(vote: Any) -> str:
    return (
        f"a vote holds several choices, {repr(vote)[:80]}. Each vote must be one class: give "
        "--kind questions, which makes each choice a yes-or-no question."
    )
