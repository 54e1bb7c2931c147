"""The columns that name an item: one, or as many as it takes for nobody to vote on it twice."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from blindens.io import names
from blindens.io.layouts.layout import Columns, Layout
from blindens.io.sample import factorized
from blindens.io.table import Table

MANY_REPEATS = 0.1  # a larger share of repeated votes calls for an explanation
FEW_QUESTIONS = 8  # so many may be asked, even of fewer items
MOST_QUESTIONS = 50  # a column with more values and no usual name is a part of the item
MOST_COLUMNS = 60  # columns to try as parts of the key, which bounds the search in a wide table
UNNAMED = -0.5  # the points for a further column of the key, unless it is named as an id


def compared(table: Table) -> list[Any]:
    """Two columns such as `model_a` and `model_b` that name what is compared, so always differ."""
    if len(table.columns) - len(table.indexed) <= 2:
        return []
    pairs = [own for own in names.series(table.columns).values() if names.means(own[0], "part")]
    for pair in *pairs, [table.find("left"), table.find("right")]:
        if len(pair) == 2 and None not in pair and not table.sample[pair[0]].fractional:
            judged = names.named_for(table.columns, "label") or not table.sample[pair[0]].numeric
            if judged and np.mean(np.equal(*table.sample.codes(pair).T)) < 0.05:
                return pair
    return []


def completed(layout: Layout) -> Iterator[Layout]:
    """The layout with all of its key. No cell tells a part of an item from a question, so a column
    with no usual name gives both readings."""
    layout = _by_name(layout)
    table, options = layout.table, layout.options
    named = layout.annotator or layout.in_grid
    searching = named and layout.item and options.item is None and options.repeats == "distinct"
    extra = _explaining(layout) if searching else []
    cost = UNNAMED * (4 if layout.in_grid else 1)  # where it may as well name annotators
    unnamed = [c for c in extra if not names.is_id(c) or table.tip(c, "item") < 0]
    tip = layout.tip + sum(min(cost, 3 * table.tip(column, "item")) for column in unnamed)
    yield replace(layout, item=_with(layout, extra), tip=tip)
    question = min(unnamed, key=layout.sample.count, default=None)
    if unnamed and not layout.question and layout.sample.count(question) <= MOST_QUESTIONS:
        item = _with(layout, [column for column in extra if column != question])
        tip += 2 * (options.kind == "questions")
        yield replace(layout, item=item, question=(question,), tip=tip)


def _by_name(layout: Layout) -> Layout:
    """With the columns that are named as the question, as parts of the item, or as rounds."""
    table, sample = layout.table, layout.sample
    layout = replace(layout, question=layout.question or _question(layout))
    varying = _varying(layout)
    if layout.options.item is None:
        parts = [column for column in varying if names.means(column, "part")]
        parts += [column for column in compared(table) if column in layout.spare]
        layout = replace(layout, item=_with(layout, parts))
    key = [*layout.item, *layout.question, *layout.annotator]
    rounds = [c for c in varying if names.means(c, "repeat") or table.tip(c, "round") > 0]
    rounds = [c for c in rounds if sample.count(c) < 30 and sample.varies(c, key)]
    return replace(layout, rounds=tuple(rounds))


def _varying(layout: Layout) -> list[Any]:
    """The spare columns that are no trait of the item, nor of the annotator."""
    keys, sample = list(filter(None, (layout.item, layout.annotator))), layout.sample
    spare = layout.spare[:MOST_COLUMNS] if layout.item else []
    return [column for column in spare if all(sample.varies(column, key) for key in keys)]


def _question(layout: Layout) -> Columns:
    """The column that names each row's question, if any does."""
    table, sample, options = layout.table, layout.sample, layout.options
    named = [column for column in layout.spare if names.means(column, "question")]
    if options.question is None:
        most, every = max(sample.count(*layout.item), FEW_QUESTIONS), options.kind == "questions"
        few = (column for column in named if sample.count(column) <= most)
        own = [column for column in few if every or sample.varies(column, layout.item)]
    elif options.kind == "questions":
        own = table.named(options.question, "--question")
    else:
        own = [c for c in (*named, *layout.spare) if _holds(table, c, options.question)] + named
    return tuple(own[:1])


def _holds(table: Table, column: Any, question: Any) -> bool:
    few = table.sample.count(column) <= 10 * MOST_QUESTIONS
    return few and names.plain(question) in map(names.plain, factorized(table.frame[column])[1])


def _explaining(layout: Layout) -> list[Any]:
    """The fewest columns under which the repeats vanish, while the votes still meet."""
    table, sample = layout.table, layout.sample
    item, rest = [*layout.item, *layout.question], [*layout.annotator, *layout.rounds]

    def repeats(*more: Any) -> int:
        return len(sample) - sample.count(*item, *rest, *more)

    def helps(column: Any) -> bool:
        sizes = np.bincount(sample.key([*item, *chosen, column]) + 1)[1:]
        if layout.in_grid:
            fits = sample.count(column) <= len(sample) / 2 and not sample[column].dated
        else:  # a column that splits the votes evenly is a part of the design
            even = np.mean(sizes == np.median(sizes)) >= 0.9
            fits = len(sizes) <= 0.75 * (len(sample) - repeats(*chosen, column)) and (even or many)
        return fits and repeats(*chosen, column) < repeats(*chosen)

    # A column with a better name than the first is tried as the first itself.
    best = max(table.tip(column, "item") for column in layout.item)
    columns = [c for c in _varying(layout) if names.NO_ROLE < table.tip(c, "item") <= max(best, 0)]
    many = repeats() > MANY_REPEATS * len(sample) and repeats(*layout.votes) < repeats()
    chosen: list[Any] = []
    while repeats(*chosen) > repeats() / 10:
        if len(chosen) > 2 or not (left := list(filter(helps, columns))):
            return []
        chosen.append(min(left, key=lambda c: (repeats(*chosen, c), -table.tip(c, "item"))))
    itemless = len(sample) - sample.count(*layout.question, *rest, *chosen)
    return [] if many and itemless <= repeats(*chosen) else chosen


def _with(layout: Layout, more: list[Any]) -> Columns:
    """The item's columns and some more, in the table's order."""
    own = {*layout.item, *more}
    return tuple(c for c in layout.table.columns if c in own) if more else layout.item
