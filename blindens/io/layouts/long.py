"""Layouts with a row per vote."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from blindens._util.wording import listed
from blindens.io import names
from blindens.io.layouts import blocks, evidence, keys
from blindens.io.layouts.layout import Columns, Layout
from blindens.io.layouts.search import GIVEN, Search
from blindens.io.values import REGION_KEYS, TICKS

UNHEADED, ANONYMOUS = 1.5, -0.5  # the points for having no names to lack, and for lacking a role
ONE_ITEM = 4.0  # taken if all votes would be on one item
SIDE = 0.5  # for items that are only named by the two things that they compare
ONE_SUM = 5.0  # for counts that come to the same number for every item


def layouts(search: Search) -> Iterator[Layout]:
    """Each likely column of items, with each of annotators, or none, and each of votes."""
    if not search.allows("long", "anonymous", "counts"):
        return
    items = search.shortlist("item")
    points = {item: _item_tip(search, item, items) for item in items}
    if "item" not in search.given:
        points |= {(side,): SIDE for side in keys.compared(search.table)[:1]}
    labels: list[Any] = [(own, None, search.tip(own, "label")) for own in search.shortlist("label")]
    if search.outright("annotator") and len(search.table.columns) == 3:
        # The column that is left holds the votes, whatever its name.
        labels = [(own, None, max(tip, 0)) for own, _, tip in labels]
    labels += [(own, "class", GIVEN) for own in _ticks(search)]
    for item, who, (votes, across, tip) in product(points, _annotators(search), labels):
        if len({*item, *who, *votes}) == len(item + who + votes) and (who or not across):
            tip += points[item] + search.tip(who, "annotator")
            tip += UNHEADED * (not search.table.headed) if who else ANONYMOUS
            own = {"item": item, "annotator": who, "across": across, "tip": tip}
            yield search.layout("long" if who else "anonymous", votes, **own)


def _item_tip(search: Search, item: Columns, others: list[Columns]) -> float:
    """A column loses points if it is constant, or one as well named divides it into items."""
    tip, lost = search.tip(item, "item"), 0
    if search.sample.count(*item) < 2 and "item" not in search.given and others[1:]:
        return tip - ONE_ITEM * evidence.sure(max(0, len(search.sample) - 4))
    for other in others:
        sample = search.table.sample_around(other)
        finer = sample.count(*item, *other) == sample.count(*other) > sample.count(*item)
        if finer and search.tip(other, "item") >= max(tip, 0.5):
            lost = max(lost, 3 if sample.count(*other) < 0.75 * len(sample) else 1)
    return tip - lost


def _annotators(search: Search) -> list[Columns]:
    """Votes are anonymous, or each file is an annotator, only if no column is named for them."""
    form, given = search.options.format, search.given.get("annotator")
    if form in ("anonymous", "counts"):
        return [()]
    if given:  # several columns are those of a wide table, unless the votes have their own
        return [given] if form or "label" in search.given or not given[1:] else []
    people = [own for own in search.shortlist("annotator") if not names.means(own[0], "question")]
    named = max((names.tip(column, "annotator") for (column,) in people), default=0)
    people = [own for own in people if named < 2 or own != (search.table.parts,)]
    return people if form or named >= 1.5 else [*people, ()]


def _ticks(search: Search) -> list[Columns]:
    """Columns of 0 and 1, of which each row ticks one."""
    sample, given = search.sample, search.given.get("label")
    columns = [c for c in given or search.plain if sample[c].filled and search.options.has_classes]
    columns = [c for c in columns if sample[c].values.keys() <= {0, "false", *TICKS}]
    run = blocks.summing(ticks := sample.tallies(columns), 1) if columns[1:] else None
    return [tuple(columns[run])] if run and ticks[:, run].sum(1).max() == 1 else []


def variants(layout: Layout) -> Iterator[Layout]:
    """The layout with its whole key, and with any other columns that are a part of its votes."""
    options = layout.options
    if layout.across == "item" or layout.times or layout.format == "counts":
        yield layout
        return
    for own in keys.completed(layout):
        asks = options.question is not None or (options.kind == "questions" and own.in_grid)
        if asks and not own.question:
            continue
        if own.across or own.view:
            yield own
        elif options.kind == "questions" and not own.question:
            yield replace(own, across="question", votes=_asked(own))
        elif not own.votes[1:]:
            yield from [_among_its_like(own)] if own.annotator else _anonymous(own)


def _askable(layout: Layout) -> list[Any]:
    """The columns of a long table that have few values, and are no trait of the annotators."""
    table, sample = layout.table, layout.sample

    def may(column: Any) -> bool:
        own, who = sample[column], layout.annotator
        few = 0 < len(own.values) <= max(12, own.filled / 3) and not own.dated
        cast = len(sample) < 40 or not who or sample.varies(column, who)
        return few and cast and table.tip(column, "label") >= 0 and column not in table.tips

    others = {*layout.spare[:200], *layout.votes} - {*layout.rounds}
    return [column for column in table.columns if column in others and may(column)]


def _asked(layout: Layout) -> Columns:
    """A column for each question. One that is never disputed on many items describes them."""
    if layout.options.label is not None:
        return layout.votes
    sample, columns = layout.sample, _askable(layout)
    heard = sample.values_in(column for column in columns if sample.varies(column, layout.item))
    sure = heard and sample.count(*layout.item) >= 20
    return tuple(c for c in columns if not sure or heard & {*sample[c].values}) or layout.votes


def _among_its_like(layout: Layout) -> Layout:
    """Other columns that look like votes may be other questions. Only a name sets one apart."""
    table, sample, (label,) = layout.table, layout.sample, layout.votes

    def is_alike(column: Any) -> bool:
        if len(sample[label].values.keys() & sample[column].values) > len(sample[label].values) / 2:
            return True
        cast = replace(layout, votes=(column,)).cast(sample)
        asked = classes and sample[column].filled >= sample[label].filled / 2
        return asked and evidence.agreement(cast.item + 1, cast.vote).may_be_clear

    if layout.options.label is not None or layout.question:
        return layout
    classes = layout.options.has_classes
    named = [c for c in _askable(layout) if table.tip(c, "label") > table.tip(label, "label") - 1]
    alike = [c for c in named if c == label or (sample.varies(c, layout.item) and is_alike(c))]
    if not {*alike} - {label}:
        return _over_its_better(layout, named) if classes else layout
    options = replace(layout.options, kind="questions")
    rival = replace(layout, across="question", votes=tuple(alike), options=options)
    return replace(layout, rival=rival)


def _over_its_better(layout: Layout, columns: list[Any]) -> Layout:
    """To be preferred to a column with a better name, votes must agree, or share its values."""
    table, sample = layout.table, layout.sample
    best = max([*layout.votes, *columns], key=lambda column: table.tip(column, "label"))
    cast = layout.cast(sample)
    agreeing = evidence.agreement(cast.item + 1, cast.vote).strength > 0.5
    if agreeing or best in layout.votes or sample.share_values([best, *layout.votes]):
        return layout
    return replace(layout, rival=replace(layout, votes=(best,)))


def _anonymous(layout: Layout) -> Iterator[Layout]:
    """Votes on items that recur. If no label of an item does, a column may count them."""
    table, sample, form = layout.table, layout.sample, layout.options.format
    key = [*layout.item, *layout.question]
    tallies = [c for c in layout.spare if names.mentions(c, "count") or c in ("votes", "size", "0")]
    tallies = [c for c in tallies if sample.varies(c, key)]
    once, value = sample.count(*key, *layout.votes) == len(sample), table.tips.get("value", {})
    alike = sample.values_in(key) <= sample.values_in(layout.votes)
    voting, compared = alike and table.tip(key[0], "item") <= 0, keys.compared(table)
    recurring = (sample.count(*key) < len(sample) and not voting) or compared
    if once and tallies and not (sample[layout.votes[0]].unique and len(sample) > 8):
        yield replace(layout, times=(tallies[0],), tip=layout.tip + 1)
    elif once and value and "value" in layout.spare:  # a mapping from item to class to count
        yield from as_counts(replace(layout, times=("value",), tip=layout.tip + value["count"]))
    elif form == "anonymous" or (recurring and form is None and not value):
        # Any grouping of items agrees somewhat, so with no annotators it takes names to be sure.
        unnamed = names.tip(key[0], "item") <= 0 >= names.tip(layout.votes[0], "label")
        doubt = (table.tip(key[0], "item") == 0) + 3 * (unnamed and bool(layout.spare))
        yield replace(layout, tip=layout.tip - doubt * (form is None and not compared))


def as_counts(layout: Layout) -> Iterator[Layout]:
    """A layout whose `times` are an item's votes for each class, if they can be that."""
    cast = layout.cast(layout.sample)
    numbers = layout.sample[layout.times[0]].values
    if all(isinstance(n, int) and n >= 0 for n in numbers) and max(numbers, default=0) > 1:
        sums = np.bincount(cast.item + 1, cast.times)
        same = np.mean(sums[sums > 0] == np.median(sums[sums > 0])) >= 0.9
        tip = layout.tip + ONE_SUM * evidence.sure(np.count_nonzero(sums)) * same
        yield replace(layout, format="counts", tip=tip)


def refuse_regions(layout: Layout) -> None:
    """Stop if the rows mark spans or regions. A larger start or end is a time, in seconds."""
    sample = layout.sample
    for marks in REGION_KEYS:
        own = [column for column in layout.spare if str(column).casefold() in marks]
        own = [c for c in own if sample[c].numeric == 1 and sample.varies(c, layout.item)]
        if len(own) == 2 and sample.tallies(own).max() < 1e8:
            key = ",".join(map(str, [*layout.item, *own]))
            raise layout.table.error(
                f"the rows mark spans or regions ({listed(own)}), which are not votes on a whole "
                f"item. If annotators judged the same ones, give --item {key}."
            )
