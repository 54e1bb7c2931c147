"""Layouts that pack an item's votes into its row, and are long tables once they are unpacked."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from blindens.io import names
from blindens.io.layouts import blocks, evidence, long, nested
from blindens.io.layouts.layout import Layout
from blindens.io.layouts.search import Search
from blindens.io.table import Table

LISTS, SLOTS, CROSSED = 2.0, 3.5, 4.0  # the points for columns that can be unpacked in these ways
HEAD_ROWS = 200  # rows to unpack when weighing a reading; few will do, since each becomes several
QUESTION, WHO = "the questions", "the annotators"  # columns that unpacking makes


def _unpacked(search: Search, layout: Layout, unpack: Callable[..., Table], **pins: Any) -> Layout:
    """The layout with its items, on some unpacked rows. `unpack` takes the columns to keep."""
    layout = search.by_row(layout)
    asked = [column for column in layout.spare if names.means(column, "question")]
    view = partial(unpack, kept=[*layout.item, *asked])
    pins = {"annotator": (), "label": (), **pins}
    table = view(replace(search.table, frame=search.sample.frame.head(HEAD_ROWS)))
    return replace(layout, table=table, view=view, pins=pins)


def _each_field(layout: Layout, fields: list[Any]) -> Iterator[Layout]:
    """A layout for each field that may hold the votes, or one for all if they are questions."""
    options, asked = layout.options, [f for f in fields if not names.means(f, "question")]
    if options.kind == "questions" and asked == fields:
        asked = [field for field in fields if names.tip(field, "label") >= 0] or fields
        yield replace(layout, votes=tuple(asked), across="question", tip=layout.tip + 2)
        return
    wanted = [f for f in asked if names.plain(f) == names.plain(options.question or options.label)]
    options = replace(options, question=None) if wanted else options
    for field in wanted or asked:
        pins = {**layout.pins, "question": field} if asked[1:] else layout.pins
        tip = layout.tip + names.tip(field, "label")
        yield replace(layout, votes=(field,), tip=tip, pins=pins, options=options)


def lists(search: Search) -> Iterator[Layout]:
    """A cell with a list, a mapping or records, perhaps beside a list of the annotators."""
    head, given = search.sample.frame.head(HEAD_ROWS), search.given
    texts = [c for c in search.table.columns if head[c].dtype.kind in "OU" and not search.is_bare]
    texts = texts if len(texts) < 50 else names.named_for(texts, "label")[:10]
    cells = {column: own for column in texts if (own := nested.cells_of(head[column]))}
    signing = [*given.get("annotator", ()), *names.named_for(search.free, "annotator")]
    who = next((c for c in signing if nested.lists_people(cells.get(c))), None)
    # In one annotator's row, a list is one vote: several choices, or probabilities.
    least = 0.5 if search.options.kind == "probabilities" else 2
    people = (c for c in (*signing, *search.table.tips) if c not in cells)
    signed = any(search.tip((column,), "annotator") >= least for column in people)
    owner = next((c for c in signing if c not in cells and search.sample[c].unique), None)
    for column in (c for c in given.get("label", search.free) if c in cells.keys() - {who}):
        if owner is not None and search.allows("lists") and search.options.kind != "probabilities":
            yield from _of_annotator(search, column, owner, cells[column])
        if search.allows("lists", "counts") and (search.options.format or not signed):
            yield from _of_list(search, column, who, cells[column])


def _of_annotator(search: Search, column: Any, who: Any, cells: list[Any]) -> Iterator[Layout]:
    """A row per annotator, with a mapping from items to votes, or records of the two."""
    view = partial(nested.exploded, column=column, key=(key := f"the keys of {column}"), kept=[who])
    table = view(replace(search.table, frame=search.sample.frame.head(HEAD_ROWS)))
    fields = [field for field in table.columns if field not in (who, key)]
    items = names.named_for(fields, "item")[:1] or [key] * any(isinstance(c, dict) for c in cells)
    if items and table.sample.count(*items) > evidence.MANY_VALUES / 2:
        pins = {"item": (), "annotator": (who,), "label": (column,)}
        own = {"table": table, "view": view, "pins": pins, "item": (*items,), "annotator": (who,)}
        layout = search.layout("lists", (), tip=LISTS + search.tip((who,), "annotator"), **own)
        yield from _each_field(layout, [field for field in fields if field not in items])


def _of_list(search: Search, column: Any, who: Any, cells: list[Any]) -> Iterator[Layout]:
    keys = [*{key: None for cell in cells if isinstance(cell, dict) for key in cell}]
    if names.like(keys) != "annotator" and any(map(names.is_usual, keys)):
        return  # one vote or one person, with more about it
    signed = () if keys or who is None else (who,)
    key = who if signed else f"the keys of {column}"
    unpack = partial(nested.exploded, column=column, key=key)
    layout = search.layout("lists", [column, *signed], tip=LISTS)
    layout = _unpacked(search, layout, unpack, label=(column,), annotator=signed)
    table, tip, named = layout.table, search.tip((column,), "label"), bool(keys or signed)
    if column not in table.columns:
        fields = table.columns[table.columns.index(key) + 1 :]
        yield from _of_records(replace(layout, annotator=(key,) * named), fields)
        return
    if not signed and search.allows("counts"):
        points = 4 if names.mentions(column, "count") else max(tip, 0) + bool(keys) - 2
        points += layout.tip + search.header_tip(keys, "class")
        yield from long.as_counts(replace(layout, votes=(key,), times=(column,), tip=points))
    # Votes on one item often agree. Tags and options within one cell never do.
    agreeing = any(len({*map(str, cell)}) < len(cell) for cell in cells)
    votes = named or search.values.near or table.sample[column].fractional or agreeing
    if search.options.format == "lists" or (votes and search.allows("lists")):
        tip += layout.tip + named
        yield replace(layout, votes=(column,), annotator=(key,) * named, tip=tip)


def _of_records(layout: Layout, fields: list[Any]) -> Iterator[Layout]:
    people = names.named_for(fields, "annotator") or [field for field in fields if field == "name"]
    who = tuple(people[:1]) or layout.annotator
    layout = replace(layout, annotator=who, tip=layout.tip + 2 * bool(who))
    return _each_field(layout, [field for field in fields if field not in people])


def slots(search: Search) -> Iterator[Layout]:
    """Numbered votes beside whoever gave them: `rater1_id, rater1_score, rater2_id, ...`."""
    series = {stem: sorted(own, key=str) for stem, own in names.series(search.free).items()}
    for stem in names.named_for(series, "annotator")[: 2 * search.allows("slots")]:
        who, whose = series[stem], f"{stem.split()[0]} "
        fields = {s.removeprefix(whose): own for s, own in series.items() if len(own) == len(who)}
        columns = {WHO: fields.pop(stem.removeprefix(whose)), **fields}
        if fields:
            turns = zip(*columns.values(), strict=True)
            groups = [dict(zip(columns, own, strict=True)) for own in turns]
            tip = SLOTS + names.tip(stem, "annotator")
            layout = search.layout("slots", np.ravel([*columns.values()]), tip=tip)
            layout = _unpacked(search, layout, partial(nested.melted, groups=groups))
            yield from _each_field(replace(layout, annotator=(WHO,)), [*fields])


def crossed(search: Search) -> Iterator[Layout]:
    """A column for each annotator and question, as in `ann_tone`, either way round."""
    if search.options.kind != "questions" or not search.allows("wide"):
        return
    grid = blocks.crossed(search.table, list(search.given.get("annotator") or search.plain))
    if any(names.plain(half) in ("id", "name") for halves in grid.values() for half in halves):
        return  # the numbers are slots, and no annotators
    for turn in 1, -1:
        own = {c: halves[::turn] for c, halves in grid.items() if _may_vote(*halves[::turn])}
        people, asked = (blocks.by_half(own, side) for side in (0, 1))
        if len(people) > 1:
            groups = [{WHO: [w], QUESTION: [q], "votes": c} for c, (w, q) in own.items()]
            layout = search.layout("wide", grid, tip=CROSSED + _orientation(search, people, asked))
            unpack = partial(nested.melted, groups=groups)
            layout = _unpacked(search, layout, unpack, annotator=tuple(own), question=None)
            yield replace(layout, votes=("votes",), annotator=(WHO,))


def _may_vote(who: Any, question: Any) -> bool:
    return not (names.is_truth(who) or names.means(who, "summary") or names.is_detail(question))


def _orientation(search: Search, people: dict[Any, Any], asked: dict[Any, Any]) -> float:
    """Annotators agree with each other more than one's answers to several questions do."""
    sample, values = search.sample, search.values
    kappas = [evidence.in_rows(sample, sample.codes(own), values).kappa for own in asked.values()]
    qualities = [any(names.means(name, "quality") for name in half) for half in (asked, people)]
    named = search.header_tip(people, "annotator") + search.header_tip(asked, "item")
    return named + 2 * (qualities[0] - qualities[1]) + 4 * float(np.mean(kappas))
