"""The one step that turns what any format found into `Votes`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from blindens._util.wording import counted, listed
from blindens.data.votes import Triples, Votes, code_type
from blindens.io.cells import SPAN, Coded, clean_ids, encode_ids, encode_integers, encode_labels
from blindens.io.classes import to_classes
from blindens.io.names import is_unnamed
from blindens.io.table import ROLES, Long, Options, Reading, Table, Wide
from blindens.io.values import blanks

MOST_NAMELESS = 0.1  # a larger share of votes without an id is a misread file, not stray rows

Coder = Callable[[Any, Options, list[str]], Coded]
"""A reading's cells as codes, with notices of what was merged or left out."""


def _classes(raw: Long | Wide, options: Options, notices: list[str]) -> Coded:
    table = raw.table
    if isinstance(raw, Long):
        whole = isinstance(raw.label.dtype, np.dtype) and raw.label.dtype.kind in "iu"
        numbers = encode_integers(raw.label.to_numpy()) if whole else None
        spelt = numbers or encode_labels(raw.label, table)
    else:
        spelt = _encode_cells(raw.cells, table)
    if isinstance(raw, Wide) and raw.names is not None:
        options = replace(
            options,
            missing=-1 if options.missing is None else options.missing,
            classes=options.classes or list(raw.names.values()) or None,
        )
        spelt = spelt._replace(values=[raw.names.get(value, value) for value in spelt.values])
    row_of = raw.rows.__getitem__
    return to_classes(spelt, table, options, wide=raw.grid, row_of=row_of, notices=notices)


def normalise(
    reading: Reading, options: Options, coder: Coder = _classes, item: Coded | None = None
) -> Votes:
    """Clean the ids and labels, apply the policy on repeats, and count all that was dropped.

    `item` takes the place of a `Long` reading's own items.
    """
    raw, notices = reading.raw, list(reading.raw.table.notices)
    label = coder(raw, options, notices)
    if isinstance(raw, Wide):
        votes = _wide(raw, label, options, notices)
    else:
        votes = _long(raw, item or _items(raw), label, options, notices)
    return replace(votes, notices=tuple(notices), source=_source(*reading))


def _source(title: str, raw: Long | Wide, pins: Mapping[str, Any]) -> str:
    """The reading in a few words, with the columns and the question where their names tell."""
    table = raw.table
    source = f"{title} in memory" if table.path is None else f"{table.name}, {title}"
    if isinstance(raw, Wide) or not table.headed:
        return source
    named = [part for each in raw[1:4] if each is not None for part in str(each.name).split("|")]
    used = [name for name in named if name in table.frame and name not in ROLES]
    used += [str(pins["question"])] if "question" in pins else []
    return f"{source} ({', '.join(dict.fromkeys(used))})" if used else source


def _long(raw: Long, item: Coded, label: Coded, options: Options, notices: list[str]) -> Votes:
    table, rows, keep = raw.table, raw.rows, label.codes >= 0
    if raw.annotator is None:
        annotator = _turns(item.codes, keep)
    else:
        annotator = encode_ids(raw.annotator, table, sort=True)
        notices.extend(_namesakes(annotator.values))
    if not keep.all() and (empty := np.count_nonzero(blanks(raw.label) & (annotator.codes >= 0))):
        notices.append(f"Dropped {counted(int(empty), 'row')} with an empty label.")
    for kind, ids in (("item", item), ("annotator", annotator)):
        nameless = np.flatnonzero(keep & (ids.codes < 0))
        if len(nameless) > max(1, MOST_NAMELESS * keep.sum()):
            raise table.error(
                f"this vote has no {kind}, nor do {len(nameless) - 1:,} more. "
                f"Fill the cells in, or name another column with --{kind}.",
                rows[nameless[0]],
            )
        if len(nameless):
            place = table.first_of(rows[nameless])
            notices.append(f"Dropped {counted(len(nameless), 'vote')} with no {kind} ({place}).")
            keep[nameless] = False
    codes = Triples(item.codes, annotator.codes, label.codes)
    if not keep.all():
        codes, rows = Triples(*(column[keep] for column in codes)), rows[keep]
    votes = Votes.from_triples(
        *codes, items=range(len(item.values)), annotators=annotator.values, classes=label.values
    )
    votes, time = replace(votes, items=item.values, anonymous=raw.annotator is None), raw.time
    if time is not None and options.repeats in ("first", "last"):
        time = time[keep]
    votes = _settle_repeats(votes, rows, table, options.repeats, notices, time)
    if raw.gold is None or not (known := ~blanks(raw.gold) & (item.codes >= 0)).any():
        return votes
    gold = pd.Series(raw.gold[known].tolist(), item.values[item.codes[known]])
    return replace(votes, gold=gold[~gold.index.duplicated()].sort_index())


def _items(raw: Long) -> Coded:
    """Where there are several questions, each pair of an item and a question is an item."""
    item = encode_ids(raw.item, raw.table, sort=True)
    if raw.question is None:
        return item
    question = encode_ids(raw.question, raw.table, sort=False)
    known, count = (item.codes >= 0) & (question.codes >= 0), len(question.values)
    pairs = item.codes[known].astype(np.int64) * count + question.codes[known]
    codes = np.full(len(known), -1, np.int32)
    codes[known], pairs = pd.factorize(pairs, sort=True)
    levels = [item.values, question.values]
    return Coded(codes, pd.MultiIndex(levels, np.divmod(pairs, count), names=["item", "question"]))


def _turns(item: np.ndarray, cast: np.ndarray) -> Coded:
    """In place of annotators, each item's first vote, its second, and so on."""
    turns = np.full(len(item), -1, np.int32)
    turns[cast] = pd.Series(item[cast]).groupby(item[cast]).cumcount()
    return Coded(turns, pd.Index([f"vote {k + 1}" for k in range(turns.max(initial=-1) + 1)]))


def _namesakes(annotators: pd.Index) -> list[str]:
    if annotators.inferred_type != "string":
        return []
    folded = annotators.str.normalize("NFKC").str.casefold()
    if not len(twice := folded[folded.duplicated()].unique()):
        return []
    return [
        f"{counted(len(twice), 'annotator')} may be spelt in several ways, such as "
        f"{listed(annotators[folded == twice[0]], 3)}. Each spelling was read as a different "
        "annotator. If they are one, spell them alike."
    ]


def _settle_repeats(
    votes: Votes, rows: pd.Index, table: Table, policy: str, notices: list[str], time: Any = None
) -> Votes:
    if not votes.has_repeats:
        return votes
    item, annotator, label = codes = votes.to_triples()
    cells = item.astype(np.int64) * len(votes.annotators) + annotator
    ordered, troubled = np.sort(cells), np.zeros(len(votes.items), bool)
    troubled[ordered[1:][ordered[1:] == ordered[:-1]] // len(votes.annotators)] = True
    involved = np.flatnonzero(troubled[item])
    if time is not None and policy in ("first", "last"):
        involved = involved[_in_time(time.iloc[involved])]
    pairs = pd.DataFrame({"cell": cells[involved], "label": label[involved]})
    again = involved[pairs.duplicated("cell")]
    if policy == "error":
        raise table.error(
            f"the annotator {listed(votes.annotators[annotator[again[:1]]])} votes more than once "
            f"on the item {listed(votes.items[item[again[:1]]])}. Remove the repeats, or choose "
            "--repeats distinct, all, first or last.",
            rows[again[0]],
        )
    if policy == "all":
        dropped, outcome = again[:0], "kept them all"
    elif policy == "distinct":
        dropped = involved[pairs.duplicated()]
        conflicts = counted(len(again) - len(dropped), "conflicting vote")
        outcome = f"dropped {counted(len(dropped), 'exact duplicate')} and kept {conflicts}"
    else:
        dropped = involved[pairs.duplicated("cell", keep=policy)]
        outcome = f"kept the {policy} of each and dropped {len(dropped):,}"
    notices.append(
        f"Found {counted(len(again), 'repeated vote')}, where an annotator voted more than once "
        f"on an item: {outcome} (repeats={policy})."
    )
    return votes._with_codes(Triples(*(np.delete(column, dropped) for column in codes)))


def _in_time(stamps: pd.Series) -> np.ndarray:
    """The order of some time stamps, or that of their rows if any cannot be read."""
    moments = pd.to_numeric(text := stamps.astype(str), errors="coerce")
    if moments.isna().any():  # Mechanical Turk gives Pacific time
        text = text.str.replace(" PST ", " -0800 ").str.replace(" PDT ", " -0700 ")
        moments = pd.to_datetime(text, errors="coerce", format="mixed", utc=True)
    return np.arange(len(stamps)) if moments.isna().any() else moments.array.argsort(kind="stable")


def _wide(raw: Wide, label: Coded, options: Options, notices: list[str]) -> Votes:
    table, cells, rows = raw.table, raw.cells, raw.rows
    annotators = clean_ids(cells.columns, table) if isinstance(cells, pd.DataFrame) else None
    ids: dict[str, Any] = {"annotators": annotators, "classes": label.values}
    if raw.items is None:
        return Votes.from_matrix(label.codes, **ids)
    item, codes = encode_ids(raw.items, table, sort=False), label.codes
    if (nameless := item.codes < 0).any():
        if (voted := nameless & (codes >= 0).any(1)).any():
            cause = "this row has votes but no item id. Fill it in, or give another --item."
            raise table.error(cause, rows[voted][0])
        item = Coded(item.codes[~nameless], item.values)
        codes, rows = codes[~nameless], rows[~nameless]
    if len(item.values) < len(codes) and raw.items.name == "index" in table.indexed:
        raise table.error(
            f"the index lists the item {listed(raw.items[raw.items.duplicated()], 1)} twice. "
            "Give each row its own id, as reset_index(drop=True) does."
        )
    if len(item.values) == len(codes):
        saved_index = is_unnamed(raw.items.name) and item.values.equals(pd.RangeIndex(len(codes)))
        return Votes.from_matrix(codes, items=None if saved_index else item.values, **ids)
    by_row = Votes.from_matrix(codes, **ids)
    row, annotator, vote = by_row.to_triples()
    again = counted(len(codes) - len(item.values), "row")
    notices.append(f"Added the votes of {again} to an earlier row that has the same item id.")
    merged = Triples(item.codes[row].astype(np.int32), annotator, vote)
    votes = by_row._with_codes(merged, items=item.values, wide=False)
    return _settle_repeats(votes, rows[row], table, options.repeats, notices)


def _encode_cells(cells: pd.DataFrame | np.ndarray, table: Table) -> Coded:
    if isinstance(cells, pd.DataFrame):
        types = set(cells.dtypes)
        if all(isinstance(t, np.dtype) and t.kind in "if" for t in types):
            cells = cells.to_numpy()
        elif all(t.kind in "iu" for t in types) and (coded := _encode_gappy_integers(cells)):
            return coded
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind in "iuf" and (coded := _encode_numbers(cells)):
            return coded
        cells = pd.DataFrame(cells.astype(float) if cells.dtype.kind == "f" else cells, copy=False)
    places: dict[tuple[type, Any], int] = {}
    codes = np.empty(cells.shape, np.int8, order="F")
    for position, (_, column) in enumerate(cells.items()):
        own = encode_labels(column, table)
        new = [places.setdefault((type(value), value), len(places)) for value in own.values]
        codes = codes.astype(code_type(len(places)), copy=False)
        codes[:, position] = np.array([*new, -1], codes.dtype)[own.codes]
    return Coded(codes, [value for _, value in places])


def _encode_numbers(cells: np.ndarray) -> Coded | None:
    if cells.dtype.kind != "f":
        return encode_integers(cells)
    gaps = np.isnan(cells)
    with np.errstate(invalid="ignore"):
        whole = cells.astype(np.int16)
    if not ((whole == cells) | gaps).all():
        return None
    if not gaps.any():
        return encode_integers(whole)
    if (cells < 0).any():
        return None
    whole[gaps] = -1
    return _encode_filled(whole)


def _encode_gappy_integers(cells: pd.DataFrame) -> Coded | None:
    lowest, highest = cells.min().min(), cells.max().max()
    if pd.isna(lowest) or lowest < 0 or highest >= SPAN:
        return None
    whole = np.empty(cells.shape, code_type(int(highest) + 1), order="F")
    for position, (_, column) in enumerate(cells.items()):
        whole[:, position] = pa.array(column.array).cast(pa.int32()).fill_null(-1)
    return _encode_filled(whole)


def _encode_filled(cells: np.ndarray) -> Coded | None:
    """Integers in which -1 has taken the place of the empty cells."""
    coded = encode_integers(cells)
    return Coded(coded.codes, coded.values[:-1]) if coded and coded.signed else coded
