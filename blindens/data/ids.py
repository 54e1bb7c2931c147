"""Matching ids and classes by their text, and recoding votes to other ones."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import few
from blindens.data.votes import Triples, Votes, code_type

AnyVotes = TypeVar("AnyVotes", bound=Votes)
# The text of an integer id. Before pandas 2.3.3, `fullmatch` on Arrow strings needs the group.
WHOLE = r"(?:0|-?[1-9]\d{0,17})"


def id_text(ids: pd.Index) -> pd.Index:
    """Ids as the text by which they match: 7 and 7.0 read "7", and "007" stays as it is."""
    if ids.dtype.kind in "iu" or isinstance(ids.dtype, pd.StringDtype):
        return ids.astype(str).str.strip()
    whole = (int(i) if isinstance(i, float) and i.is_integer() else i for i in ids)
    return pd.Index([str(i).strip() for i in whole], dtype=str)


def as_ids(given: Any) -> pd.Index:
    """One id or several, as an index without repeats."""
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return pd.Index(list(given) if several else [given], tupleize_cols=False).unique()


def match_ids(wanted: pd.Index, among: pd.Index) -> np.ndarray:
    """The position in `among` (which has no repeats) of each wanted id, or -1."""
    if wanted.dtype.kind in "iu" and among.dtype.kind in "iu":
        return among.get_indexer(wanted)
    return _first_positions(id_text(wanted), id_text(among))


def match_items(wanted: pd.Index, among: pd.Index, what: str) -> np.ndarray:
    """`match_ids` for a table that may have been through a spreadsheet, where 0042 becomes 42.

    An id that matches no item by its text matches the one that differs only in leading zeros.

    Raises:
        InputError: If there are several such items.
    """
    rows = match_ids(wanted, among)
    if (rows >= 0).all():
        return rows
    lost, free = np.flatnonzero(rows < 0), np.setdiff1d(np.arange(len(among)), rows)
    own, keys = unpadded(wanted[lost]), unpadded(among[free])
    if (unclear := own.isin(keys[keys.duplicated()]) | (own.duplicated() & own.isin(keys))).any():
        raise lost_zeros(wanted[lost[unclear]], what)
    rows[lost] = np.append(free, -1)[_first_positions(own, keys)]
    return rows


def lost_zeros(ids: pd.Index, what: str) -> InputError:
    """Make the error for ids that lost their zeros, and could each stand for several items."""
    return InputError(
        f"Ids seem to have lost their leading zeros, so {few(ids)} in the {what} cannot be matched "
        "to one item. Save the ids as text, as an .xlsx sheet does."
    )


def unpadded(ids: pd.Index) -> pd.Index:
    """The text of ids, less the leading zeros of numbers."""
    if isinstance(ids, pd.MultiIndex):  # of an item and a question
        return unpadded(ids.get_level_values(0)) + "\x1f" + id_text(ids.get_level_values(1))
    return id_text(ids).str.replace(r"^0+(\d+)$", r"\1", regex=True)


def id_keys(text: pd.Index) -> np.ndarray:
    """The text of ids as 64-bit keys: a whole number is its own key, and any other has a hash."""
    keys = hashed(text).view(np.int64)
    whole = np.asarray(text.str.fullmatch(WHOLE), bool)
    keys[whole] = text[whole].astype(np.int64)
    return keys


def hashed(text: pd.Index) -> np.ndarray:
    """A hash of each string, the same in any file and any process."""
    return pd.util.hash_array(text.to_numpy(object), categorize=False)


def match_classes(labels: pd.Index, classes: pd.Index) -> np.ndarray:
    """Match labels as `match_ids` does or else loosely: case and .0 are ignored, and True is 1."""

    def loose(names: pd.Index) -> pd.Index:
        text = id_text(names).str.casefold().map(lambda x: {"true": "1", "false": "0"}.get(x, x))
        return text.astype(str).str.replace(r"^([+-]?\d+)\.0*$", r"\1", regex=True)

    if ((exact := match_ids(labels, classes)) >= 0).all():
        return exact
    return np.where(exact >= 0, exact, _first_positions(loose(labels), loose(classes)))


def _first_positions(wanted: pd.Index, among: pd.Index) -> np.ndarray:
    first = np.flatnonzero(~among.duplicated())
    return np.append(first, -1)[among[first].get_indexer(wanted)]


def noted(votes: AnyVotes, *notices: str) -> AnyVotes:
    """Add notices to the votes."""
    return replace(votes, notices=(*votes.notices, *notices))


def as_classes(classes: Iterable[Hashable]) -> pd.Index:
    """Check the classes that the user declares."""
    if isinstance(classes, str | bytes) or not isinstance(classes, Iterable):
        raise InputError(f"classes must be a list of classes, such as ['a', 'b'], not {classes!r}.")
    declared = pd.Index(list(classes))
    if id_text(declared).has_duplicates or declared.empty:
        raise InputError(f"List each class once; the declared classes are {few(declared)}.")
    return declared


def with_classes(votes: Votes, classes: Iterable[Hashable]) -> Votes:
    """Recode the votes to the declared classes, in the declared order."""
    declared = as_classes(classes)
    new, codes = match_classes(votes.classes, declared), votes._codes
    labels = codes.label if isinstance(codes, Triples) else codes
    if strays := [k for k in np.flatnonzero(new < 0) if (labels == k).any()]:
        raise InputError(
            f"The votes hold {few(votes.classes[strays])}, which the declared classes "
            f"({few(declared)}) lack. Declare every class, or mark these as no vote with `missing`."
        )
    if (new != np.arange(len(new))).any() or code_type(len(declared)) > labels.dtype:
        dtype = np.promote_types(labels.dtype, code_type(len(declared)))
        labels = np.append(new, -1).astype(dtype)[labels]
    codes = codes._replace(label=labels) if isinstance(codes, Triples) else labels
    return votes._with_codes(codes, classes=declared)


def with_items(votes: Votes, extra: pd.Index) -> Votes:
    """Append items that have no vote."""
    if extra.empty:
        return votes
    numbered = len(votes.items) and votes.items.dtype.kind in "iu"
    if numbered and id_text(extra).str.fullmatch(WHOLE).all():
        extra = id_text(extra).astype(np.int64)
    codes = votes._codes
    if not isinstance(codes, Triples):
        codes = np.pad(codes, ((0, len(extra)), (0, 0)), constant_values=-1)
    return votes._with_codes(codes, items=votes.items.append(extra).rename(votes.items.name))


def position_of(annotator: Hashable, ids: pd.Index) -> int:
    """Where an id is, by its value or else by its text, or -1."""
    wanted = pd.Index([annotator], tupleize_cols=False)
    exact = ids.get_indexer(wanted)[0]
    return int(exact if exact >= 0 else match_ids(wanted, ids)[0])
