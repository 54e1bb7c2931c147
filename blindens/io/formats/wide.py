"""A row per item and a column per annotator."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blindens._util.wording import listed
from blindens.io import items, names
from blindens.io.raw import Format, Options, Table, Wide
from blindens.io.sample import Concordance, agreement_in_rows, distinct
from blindens.io.values import blanks, is_nested
from blindens.io.voters import (
    CLEARLY,
    is_named_extra,
    left_out,
    questions_in_names,
    voters_among,
)


class Columns(NamedTuple):
    item: list[Any]
    voters: list[Any]
    extra: list[Any]
    rivals: list[Any]  # those of `extra` that could as well be the votes


def columns_of(table: Table, options: Options) -> Columns:
    """The columns of item ids, of annotators, and of neither."""
    given = None if options.annotator is None else table.named(options.annotator, "--annotator")
    picked = set(given or ())
    rest = [column for column in table.frame.columns if column not in picked]
    indexed = table.ids is not None and (table.ids.name is not None or table.ids.nlevels > 1)
    item: list[Any] = []
    if options.item is not None:
        if table.ids is None or options.item not in list(table.ids.names):
            item = table.named(options.item, "--item")
    elif not indexed and names.candidates(rest, "item"):
        item = items.row_ids(table, rest)
    else:
        item = [c for c in rest[:1] if names.is_unnamed(c) and not blanks(table.frame[c]).any()]
    rest = [column for column in rest if column not in item]
    if given is not None:
        return Columns(item, given, [], [])
    voters, rivals = voters_among(table, rest)
    if not item and table.ids is None:
        item = rest[:1] if _starts_with_ids(table, rest, voters) else items.row_ids(table, rest)
    kept = set(voters) - set(item)
    extra = [column for column in rest if column not in kept and column not in item]
    return Columns(item, [column for column in voters if column in kept], extra, rivals)


def _starts_with_ids(table: Table, columns: list[Any], voters: list[Any]) -> bool:
    """Whether the first column, whose name says nothing, holds the item ids."""
    rows = len(table.frame)
    if len(columns) < 2 or distinct(table.frame[columns[0]].head(1000)) < min(rows, 1000):
        return False
    if columns[0] not in voters:
        return distinct(table.frame[columns[0]]) == rows
    if table.path is None and not isinstance(columns[0], str):
        return False
    own, *others = (table.sample.labels(column).keys() for column in columns[:20])
    shared = set().union(*others)
    if any(isinstance(key, str) for key in own & shared):
        return False
    return rows > 1 and len(own - shared) > max(1, len(own) / 2) and len(shared) < 2 * rows


def item_ids(table: Table, options: Options, votes: list[Any]) -> tuple[list[Any], pd.Series]:
    """The columns of ids, and the ids, in any other table with a row per item."""
    frame, rest = table.frame, [column for column in table.frame if column not in votes]
    if options.item is not None:
        item = table.with_index().named(options.item, "--item")
        return item, table.with_index().ids_in(item)
    if table.ids is not None and table.ids.is_unique:
        return [], pd.Series(table.ids.to_flat_index(), frame.index, name="the index")
    flat = [column for column in rest if not frame[column].head(20).map(is_nested).any()]
    first = [c for c in flat[:1] if c == frame.columns[0] and distinct(frame[c]) == len(frame)]
    if not (item := items.row_ids(table, flat) or first):
        return [], pd.Series(range(len(frame)), frame.index, name="the rows' numbers")
    if distinct(ids := table.ids_in(item)) < items.SHARED * len(frame):
        raise table.error(f"{listed(item)} gives many rows the same id. Name the ids with --item.")
    return item, ids


def unclear(table: Table, why: str = "cannot tell where the votes are") -> Exception:
    return table.error(
        f"{why}. {table.describe_columns()} With a row per vote, give --item, --annotator and "
        "--label, or --format anonymous. With a column per annotator, give --format wide and, to "
        "pick the columns, --item and --annotator A,B,C. With a row per annotator, give --format "
        "respondents."
    )


def _recognises(table: Table, options: Options) -> bool:
    """Whether the columns draw on one set of labels, and the rows are not votes in disguise."""
    if options.annotator is not None:
        return True
    (item, voters, extra, _), sample = columns_of(table, options), table.sample
    if len(voters) < 2:
        explained = all(is_named_extra(column, [*voters, *extra]) for column in extra)
        packed = any(names.plain(c) in ("votes", "annotations", "ratings") for c in voters)
        packed = packed or any(
            names.mentions(c, "count") and len(names.words(c)) > 1 for c in voters
        )
        return (
            bool(voters) and explained and not packed and not any(_repeats(table, c) for c in extra)
        )
    varied = [
        c for c in voters if len(own := sample.labels(c)) > 1 and own.total() > len(sample) / 2
    ]
    if len(sample) > 3 and len(varied) > 1 and not sample.share_labels(voters):
        return False
    numbered = len(item) == 1 and (names.is_unnamed(item[0]) or names.means(item[0], "id"))
    numbered = numbered or any(map(sample.is_time, item))  # as a form stamps each vote
    if (item and not numbered) or (table.ids is not None and table.ids.dtype.kind not in "iu"):
        return True
    return len(voters) > 4 or not has_a_row_per_vote(table.frame[[*voters, *extra[:8]]], voters)


def _repeats(table: Table, column: Any) -> bool:
    """Whether a column may name items, of which the rows are then the votes."""
    cells = table.frame[column]
    return names.is_id(column) and 1 < distinct(cells) < items.SHARED * len(cells)


def has_a_row_per_vote(frame: pd.DataFrame, voters: list[Any]) -> bool:
    """Whether two columns, as item and annotator would, repeat alone but hardly ever together."""
    head = frame.head(5000)
    sizes = {column: distinct(head[column]) for column in head if not blanks(head[column]).any()}
    sizes = {column: size for column, size in sizes.items() if 1 < size < len(head)}
    if len(sizes) < 3 or len(head) < 4 or names.like_annotators(voters):
        return False
    for pair in combinations(sizes, 2):
        few, many = sorted(sizes[column] for column in pair)
        inside = sum(column in voters for column in pair)
        if not inside or (len(voters) - inside > 1 and len(frame.columns) > 4):
            continue
        together = distinct(*(head[column] for column in pair))
        if few * many == together == len(head) >= 10:
            return True
        spread = many > 2 * min(sizes.values()) + 2 and together > 0.8 * len(head)
        if spread and (len(frame.columns) < 5 or many < items.SHARED * together):
            return True
    return False


def is_transposed(within_items: Concordance, within_annotators: Concordance) -> bool:
    """Whether votes are alike by supposed annotator, and not by supposed item."""
    return within_annotators.z > CLEARLY and within_items.kappa < within_annotators.kappa / 4


def refuse_questions(table: Table, groups: list[list[Any]]) -> None:
    if groups:
        raise table.error(
            f"the columns answer several questions: {'; '.join(listed(g, 4) for g in groups[:4])}. "
            "Pick those of one with --annotator A,B,C."
        )


def _doubts(table: Table, found: Columns) -> list[str]:
    """Stop if the columns answer several questions, and tell if they behave unlike annotators."""
    voters, sample = found.voters, table.sample
    if not table.has_names:
        return []
    groups = (
        [voters, found.rivals] if found.rivals else [*questions_in_names(sample, voters).values()]
    )
    refuse_questions(table, groups)
    if names.like_items(voters) and not names.like_annotators(voters):
        raise unclear(table, "the columns are named like items or questions, not annotators")
    codes = sample.codes(voters)
    varied = np.mean([len(sample.labels(column)) > 1 for column in voters])
    if len(voters) < 3 or len(sample) < 3 or varied < 0.5 or names.like_annotators(voters):
        return []
    across, down = agreement_in_rows(codes), agreement_in_rows(codes.T)
    if len(voters) > len(table.frame) and is_transposed(across, down):
        raise unclear(table, "the votes agree down the columns, as if each were an item")
    if across.kappa > 0.05 or (down.z < 2 * CLEARLY and (codes >= 0).sum() < 500):
        return []
    return [
        "The columns agree no more than chance would have it. If they are items, give --format "
        "respondents; if classes or questions, they are not annotators."
    ]


def _read(table: Table, options: Options) -> Wide:
    if options.label is not None:
        raise table.error(
            "a wide table has no label column. Pick its columns with --annotator, or read it "
            "with --format long."
        )
    item, voters, extra, _ = found = columns_of(table, options)
    if not voters:
        raise unclear(table)
    table.check_single([*item, *voters])
    if options.format is None and options.annotator is None:
        table = table.noted(*_doubts(table, found))
    table = left_out(table, extra, "annotator's votes", "--annotator A,B,C picks the columns.")
    if item or options.question is not None:
        used = {*item, *voters}
        table = items.one_question(table, item, [c for c in table.frame if c not in used], options)
    ids = table.ids_in(item) if item else table.ids
    if ids is not None and not item and not ids.is_unique:
        raise table.error(
            f"the index lists the item {listed(ids[ids.duplicated()], 1)} twice. "
            "Give each row its own id, as reset_index(drop=True) does."
        )
    if item and options.format is None and distinct(ids) < 0.7 * (~blanks(ids)).sum():
        raise unclear(table, f"{listed(item)} gives many rows the same id")
    cells = table.by_position() if ids is None else table.frame
    cells = cells if len(voters) == cells.shape[1] else cells[voters]
    if item and not table.headed:
        cells = cells.set_axis(range(len(voters)), axis=1)
    return Wide(table.pinned(item=item, annotator=voters), cells, ids)


FORMAT = Format("wide table", _recognises, _read)
