"""Where a table has its several questions: named in a column, or in a column each."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens.io import items, names
from blindens.io.formats import FORMATS, long, wide
from blindens.io.raw import Long, Options, Reading, Table
from blindens.io.readers.layouts import halves
from blindens.io.sample import agreement_in_rows, distinct
from blindens.io.voters import has_voters, left_out

UNANIMOUS_ITEMS = 20  # a column that nobody disputes on so many describes the items


def read(table: Table, options: Options, layout: str | None) -> Reading:
    """The votes, each with its question. `layout` is long or wide, if the user says which."""
    columns, asked = list(table.frame.columns), question_column(table, options)
    signed = long.named_for(columns, "annotator") if layout != "wide" else []
    if options.annotator is not None:
        signed = (given := table.named(options.annotator, "--annotator"))[: len(given) == 1]
    if layout == "long" or (signed and (options.annotator or _names_people(table, signed[0]))):
        raw = _a_row_each(table, options, asked) if asked else _a_column_each(table, options)
        return Reading("long", FORMATS["long"].title, raw)
    labelled = asked and layout is None and long.named_for(columns, "label")
    keys = [asked, *long.named_for(columns, "item")]
    if labelled and options.annotator is None and not has_voters(table, keys):
        return Reading("long", FORMATS["anonymous"].title, _anonymous(table, options, asked))
    return Reading("wide", FORMATS["wide"].title, _wide(table, options, asked))


def question_column(table: Table, options: Options) -> Any:
    """The column that names each row's question, unless it is what tells the items apart."""
    if options.question is not None:
        return table.named(options.question, "--question")[0]
    columns = [column for column in table.frame if column != options.item]
    for column in (column for column in columns if names.means(column, "question")):
        others = [other for other in columns if other != column]
        item = (
            table.named(options.item, "--item") if options.item else long.named_for(others, "item")
        )
        if item and (
            names.plain(column) == "question" or items.Rows(table, item[0]).varies(column, item[:1])
        ):
            few_of_them = distinct(table.frame[column]) < max(distinct(table.frame[item[0]]), 20)
            if few_of_them or items.Rows(table, item[0]).varies(column, item[:1]):
                return column
    return None


def _names_people(table: Table, column: Any) -> bool:
    """In `item, question, expert, model`, both hold votes instead."""
    others = [c for c in table.frame if c != column and not names.is_id(c)]
    shared = any(table.sample.share_labels([column, other]) for other in others)
    return names.means(column, "rater") or not shared or bool(long.named_for(others, "label"))


def _a_row_each(table: Table, options: Options, asked: Any) -> Long:
    others = replace(table, frame=table.frame.drop(columns=[asked]))
    found = long.columns_of(others, options, ("item", "annotator", "label"))
    if options.item is None and options.repeats == "distinct":
        key, spare = [*found["item"], asked], long.spare_columns(others, found)
        key = items.whole_key(table, key, found["annotator"], found["label"][0], spare)
        found["item"] = [column for column in key if column != asked]
    columns = (table.ids_in(found[role]) for role in ("item", "annotator", "label"))
    return Long(table.pinned(**found, question=asked), *columns, question=table.frame[asked])  # type: ignore[arg-type,misc]


def _anonymous(table: Table, options: Options, asked: Any) -> Long:
    others = replace(table, frame=table.frame.drop(columns=[asked]))
    found = long.columns_of(others, options, ("item", "label"))
    item, label = (table.ids_in(found[role]) for role in ("item", "label"))
    table = table.pinned(**found, question=asked)
    return Long(table, item, None, label, question=table.frame[asked])


def _a_column_each(table: Table, options: Options) -> Long:
    found = long.key_columns(table, options, ("item", "annotator"))
    spare = long.spare_columns(table, found)
    if options.label is not None:
        asked = table.named(options.label, "--label")
    else:
        found["item"] += [column for column in spare if names.is_part(column)]
        if spare and options.item is None and options.repeats == "distinct":
            key, rest = found["item"], long.spare_columns(table, found)
            found["item"] = items.whole_key(table, key, found["annotator"], spare[-1], rest)
        spare = long.spare_columns(table, found)
        rows, labels = items.Rows(table, found["item"][0]), table.sample.labels
        asked = [c for c in spare if not items.is_incidental(table, c) and not names.is_id(c)]
        asked = [c for c in asked if names.rank(c, "remark") is None]
        asked = [c for c in asked if len(labels(c)) <= max(12, labels(c).total() / 3)]
        disputed = [column for column in asked if rows.varies(column, found["item"])]
        sure = disputed and rows.count(*found["item"]) >= UNANIMOUS_ITEMS
        heard = set().union(*map(labels, disputed))
        asked = [c for c in asked if not sure or heard & labels(c).keys()]
        extra = [column for column in spare if column not in asked]
        table = left_out(table, extra, "question's votes", "--label A,B,C picks the columns.")
    if not asked:
        raise table.error(f"no column holds votes. {table.describe_columns()} Give --label A,B,C.")
    table.check_single(asked)
    item, who = (table.ids_in(columns) for columns in found.values())
    parts = [Long(table, item, who, table.frame[column]) for column in asked]
    return joined(table.pinned(**found, label=asked), parts, asked)


def _wide(table: Table, options: Options, asked: Any) -> Long:
    """A column per annotator beside one of questions, or a column per annotator and question."""
    rest = [column for column in table.frame if column != asked]
    if asked is None:
        columns = _grid(table, [c for c in rest if not names.is_id(c) and not names.is_derived(c)])
        item, ids = wide.item_ids(table, options, list(columns.values()))
    else:
        item = (
            table.named(options.item, "--item")
            if options.item
            else long.named_for(rest, "item")[:1]
        )
        others, ids = replace(table, frame=table.frame[rest], ids=None), table.ids_in(item)
        voters = wide.columns_of(others, replace(options, item=item)).voters
        columns = {(column, None): column for column in voters}
    if not columns:
        raise table.error(
            f"cannot tell the questions. {table.describe_columns()} Give the columns item, "
            "annotator, question and label; or name them with --item, --annotator and --question."
        )
    extra = [column for column in rest if column not in (*item, *columns.values())]
    table = left_out(table, extra, "annotator's votes", "--annotator A,B,C picks the columns.")
    parts = [
        Long(table, ids, pd.Series(who, ids.index, name="a column each"), table.frame[column])
        for (who, _), column in columns.items()
    ]
    raw = joined(table.pinned(item=item, question=asked), parts, [q for _, q in columns])
    if asked is not None:
        raw = raw._replace(question=pd.concat([table.frame[asked]] * len(parts)))
    return raw._replace(grid=True)


def _grid(table: Table, columns: list[Any]) -> dict[tuple[Any, Any], Any]:
    """(Annotator, question) -> column, where the names cross the two, in either order."""
    cuts = {column: halves(column) for column in columns}
    firsts, seconds = (Counter(cut[k] for own in cuts.values() for cut in own) for k in (0, 1))
    grid = {}
    for column, own in cuts.items():
        if shared := [cut for cut in own if firsts[cut[0]] > 1 < seconds[cut[1]]]:
            grid[max(shared, key=lambda cut: firsts[cut[0]] * seconds[cut[1]])] = column

    def like_questions(side: int) -> tuple[int, float]:
        """By their names, and then by how far the columns of each agree."""
        own = list({cut[side] for cut in grid})
        blocks = ([column for cut, column in grid.items() if cut[side] == name] for name in own)
        asks = names.like_items(own) or any(names.means(name, "quality") for name in own)
        named = 0 if names.like_annotators(own) else 1 + asks
        return named, float(
            np.mean([agreement_in_rows(table.sample.codes(b)).kappa for b in blocks])
        )

    turned = bool(grid) and like_questions(0) > like_questions(1)
    grid = {(cut[1], cut[0]) if turned else cut: column for cut, column in grid.items()}
    return {cut: column for cut, column in grid.items() if not names.is_derived(cut[0])}


def joined(table: Table, parts: list[Long], questions: list[Hashable]) -> Long:
    """The votes on each question, one after another."""

    def stacked(columns: list[Any]) -> Any:
        if all(column is None for column in columns):
            return None
        filled = [
            pd.Series(None, part.label.index, object) if column is None else column
            for column, part in zip(columns, parts, strict=True)
        ]
        alike = len({column.dtype for column in filled}) == 1
        if not alike:  # or else True and 1 would be one class
            filled = [c.map(str, "ignore") if c.dtype.kind == "b" else c for c in filled]
        return pd.concat([column if alike else column.astype(object) for column in filled])

    item, who, label, gold = (stacked([part[place] for part in parts]) for place in range(1, 5))
    question = pd.Series(questions, dtype=object).repeat([len(part.label) for part in parts])
    return Long(table, item, who, label, gold, parts[0].grid, question=question)
