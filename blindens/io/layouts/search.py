"""What the proposals of layouts share: the columns that options name, and the likeliest others."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from blindens.io import names
from blindens.io.layouts import blocks, evidence, keys
from blindens.io.layouts.layout import Columns, Layout
from blindens.io.table import ROLES, Options, Table

GIVEN = 2.0  # the points for a column that an option names
SHORTLIST = 5  # columns for each role


class Search:
    """A table whose layout is sought, within what the options allow."""

    def __init__(self, table: Table, options: Options, values: evidence.Values) -> None:
        one = options.label is None and options.kind != "questions"
        if one and options.question in table.columns:  # each question has a column
            options = replace(options, label=options.question, question=None)
        self.table, self.sample, self.options, self.values = table, table.sample, options, values
        given = {role: getattr(options, role) for role in ROLES}
        self.given = {r: tuple(table.named(g, f"--{r}")) for r, g in given.items() if g is not None}
        taken = {*keys.compared(table)}.union(*self.given.values())
        self.free = [column for column in table.columns if column not in taken]

    def layout(self, format: str, votes: Any, **fields: Any) -> Layout:
        own = {"table": self.table, "options": self.options, **fields}
        return Layout(format=format, votes=tuple(votes), **own)

    def allows(self, *formats: str) -> bool:
        form = self.options.format
        return {"qualtrics": "respondents"}.get(str(form), form) in (None, *formats)

    def outright(self, role: str) -> list[Any]:
        """The columns that are plainly named for items or annotators, and have ids that recur."""
        if self.table.has(*ROLES) and self.table.find(role) in self.free:  # our own long table
            return [self.table.find(role)]
        named = (c for c in self._named[role] if names.tip(c, role) >= 2)
        return [column for column in named if 1 < self.sample.count(column) < len(self.sample)]

    @cached_property
    def signing(self) -> list[Any]:
        """The one column that is plainly named for annotators, if another is named for votes."""
        sample, named = self.sample, self._named
        people = [column for column in named["annotator"] if names.tip(column, "annotator") >= 1.5]
        votes = [column for column in named["label"] if names.tip(column, "label") >= 2]
        people = [column for column in people if not sample[column].abstains]
        if len(people) != 1 or not votes or not names.is_usual(people[0]):
            return []
        recurring = any(sample.count(column) < len(sample) for column in named["item"])
        plainly = recurring or len(self.table.columns) - len(self.table.indexed) == 3
        plainly = plainly or names.tip(people[0], "annotator") >= 2
        return people if plainly or not sample.share_values([*people, *votes]) else []

    @cached_property
    def _named(self) -> dict[str, list[Any]]:
        return {role: names.named_for(self.free, role)[:10] for role in ROLES}

    def tip(self, columns: Columns, role: str) -> float:
        """The points for giving these columns the role."""
        own = (self.table.tip(column, role) for column in columns)
        return GIVEN if role in self.given else max(own, default=0)

    def header_tip(self, headers: Any, role: str) -> float:
        """The points for taking each of these names for an annotator, an item or a class."""
        look = names.like(list(headers))
        return 0 if look is None else 2 if look == role else -2

    def shortlist(self, role: str) -> list[Columns]:
        """The likeliest columns for a role, by their names and by how many values they have."""
        if role in self.given:
            return [self.given[role]]
        if role != "label" and (outright := self.outright(role)):
            return [(column,) for column in outright[:SHORTLIST]]
        sample = self.sample

        def order(column: Any) -> tuple[float, int]:
            count = sample.count(column)
            odd = count < 2 or (sample[column].unique and role != "item")
            ties = {"item": -count, "annotator": 0, "label": count > evidence.MANY_VALUES}
            return odd - self.table.tip(column, role), ties[role]

        tried = {*self.free[:40], *self.free[-10:], *self._named[role]}
        if role != "label":  # so many columns with one set of values are no ids
            tried -= {c for own in self.blocks if own[3:] for c in own if not names.is_usual(c)}
        columns = [c for c in self.free if c in tried and self._may_be(c, role)]
        return [(column,) for column in sorted(columns, key=order)[:SHORTLIST]]

    def _may_be(self, column: Any, role: str) -> bool:
        """A column that is constant, a date or a frame's index yields to one named for the role."""
        table, own, tip = self.table, self.sample[column], self.table.tip(column, role)
        others = [other for other in self._named[role] if other != column]
        constant = self.sample.count(column) == 1 < len(self.sample)
        if tip <= 0 and ((constant and others) or column in table.absent):
            return False
        if column == "index" and column in table.indexed:
            return role != "label" and self._named["item"] in ([], [column])
        if role == "label":
            unlikely = (own.dated and tip <= 0) or (own.unique and tip < 0)
            return column != table.parts and not unlikely
        if others and self.options.kind == "questions" and names.plain(column) == "question":
            return False
        days = role == "item" and (tip > 0 or not others)
        return (tip > 1.5 or not own.fractional) and (days or not own.dated)

    @cached_property
    def is_bare(self) -> bool:
        """Whether it is an array, or a frame of one, so that every column is meant for votes."""
        own = {*self.table.columns} - {*self.table.indexed}
        return self.table.path is None and not any(isinstance(column, str) for column in own)

    @cached_property
    def plain(self) -> list[Any]:
        """The columns that could be one of a block: no ids, and none that reading has added."""
        table = self.table
        series = names.in_series(self.free, 3) if table.headed else set()
        added = ({*table.indexed, *table.tips} - {*table.folded}) | {*self.signing}
        return [c for c in self.free if c not in added and (c in series or not self._is_key(c))]

    def _is_key(self, column: Any) -> bool:
        """Whether a column can only be one of ids, although others may hold the same numbers."""
        sample, first = self.sample, column == self.table.columns[0]
        if self.is_bare or sample.count(column) <= 0.75 * len(sample):
            return names.plain(column) == "item"
        if names.tip(column, "item") > 1.5 or names.is_id(column) or names.is_unnamed(column):
            return sample[column].filled > len(sample) / 2
        shared = sample[column].values.keys() & sample.values_in(self.table.columns[1:20])
        numbers = sample.tallies([column])[:, 0]
        steps = np.diff(numbers)
        counting = len(sample) > 4 and (steps > 0 if first else steps == 1).all()
        small = sample[column].numeric and abs(numbers).max() <= 10
        apart = first and len(sample) > 1 and not shared and not small
        return bool(counting or apart) and not sample[column].fractional

    @cached_property
    def blocks(self) -> list[list[Any]]:
        return [self.plain] if self.is_bare else blocks.blocks(self.table, self.plain, self.values)

    def ids(self, layout: Layout) -> list[Any]:
        """The spare columns that could name the rows."""

        def may(column: Any) -> bool:
            own = self.sample[column]
            words = own.unique and not (own.prose or own.dated or own.numeric) and own.filled > 3
            named = self.table.tip(column, "item") > 0 and not own.fractional
            return words or named or column not in plain

        plain, free = set(self.plain), set(self.free)
        return [column for column in layout.spare if column in free and may(column)]

    def by_row(self, layout: Layout) -> Layout:
        """A layout with a row per item, under the ids that best tell the rows apart."""
        if "item" in self.given:
            return replace(layout, item=self.given["item"], tip=layout.tip + GIVEN)

        def keyed(lead: Columns) -> tuple[float, Layout]:
            tip = max(self.table.tip(column, "item") for column in lead)
            first = lead[0] == self.table.columns[0] and self.sample[lead[0]].unique
            own = replace(layout, item=lead, tip=layout.tip + (max(tip, 0) if first else tip))
            whole = next(keys.completed(replace(own, across="annotator")))
            key = whole.sample.key([*whole.item, *whole.question, *whole.rounds])
            own = own if layout.across == "annotator" else replace(own, item=whole.item)
            repeats = 1 - (key.max(initial=-1) + 1) / max(1, len(key))
            return whole.tip - evidence.REPEATING * repeats, own

        leads = sorted(self.ids(layout), key=lambda column: -self.table.tip(column, "item"))[:4]
        most = max(map(self.sample.count, leads), default=0)
        leads = [c for c in leads if not names.means(c, "question") or self.sample.count(c) == most]
        # Where a spare column's values recur as ids do, the rows may be votes and not items.
        spare = (self.sample[c] for c in layout.spare[:40] if not names.is_detail(c))
        recur = any(8 < len(own.values) < 0.75 * own.filled and not own.dated for own in spare)
        tip = layout.tip - 2 * (recur or any(self.sample.count(column) > 1 for column in leads))
        numbered = [] if self.table.indexed and leads else [(tip, replace(layout, tip=tip))]
        levels = [self.table.indexed] * (len({*self.table.indexed} & {*layout.spare}) > 1)
        keys_tried = [*((column,) for column in leads), *levels]
        return max([*map(keyed, keys_tried), *numbered], key=lambda own: own[0])[1]
