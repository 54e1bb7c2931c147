"""The sheet of items to check, and other tables with several named columns per item."""

from typing import Any

import pandas as pd

from blindens.data.ids import id_text, match_ids
from blindens.data.votes import Votes
from blindens.io import names
from blindens.io.cells import clean_ids
from blindens.io.sources.opening import table_in
from blindens.io.values import blanks

ANSWER = "true_label"
PICKED = {"audit": "at random", "mistakes": "likely wrong"}
MOST_CHOICES = 12  # a longer list of classes would be unreadable in a cell


def sheet(
    votes: Votes, items: pd.Index, classes: pd.Index, aim: str, shown: pd.DataFrame | None
) -> pd.DataFrame:
    """A table to fill in. It has neither votes nor labels, which would sway the checker."""
    table = pd.concat([votes.named(items), votes.about(items)], axis=1)
    table[ANSWER] = None
    if 0 < len(classes) <= MOST_CHOICES:
        table["choices"] = " | ".join(id_text(classes))
    if shown is not None:
        rows = match_ids(pd.Index(table["item"]), shown.index)
        for name, column in shown.items():
            # The answers are found by their column's name, so no other may look like it.
            ours = "picked", "choices", *table.columns[1:]
            taken = names.is_truth(name) or names.plain(name) in ours
            table[f"shown {name}" if taken else name] = column.array.take(rows, allow_fill=True)
    return table.assign(picked=PICKED[aim])


def by_item(source: Any, items: pd.Index | None = None) -> pd.DataFrame | None:
    """A file's or frame's other columns, indexed by its item ids. Anything else gives None.

    The ids are in the column that is named for them or else, given `items`, that holds the most.
    """
    if (table := table_in(source)) is None:
        return None
    keys = [c for c in names.named_for(table.columns, "item") if names.tip(c, "item") > 1.5]
    if not keys and items is not None:
        held = table.frame.apply(lambda c: id_text(items).isin(id_text(pd.Index(c.dropna()))).sum())
        keys = held[held > 0].nlargest(1).index.tolist()
    if keys:
        ids, frame = pd.Index(table.frame[keys[0]]), table.frame.drop(columns=keys[0])
        return frame.set_axis(clean_ids(ids, table))
    return None if table.ids is None else table.frame.set_axis(table.ids)


def named_column(source: Any, name: str) -> pd.Series | None:
    """The column of `by_item` with this name, if there is one. Its blank cells are missing."""
    table = by_item(source)
    for title, column in () if table is None else table.items():
        if names.plain(title) == names.plain(name):
            return column.astype(object).mask(blanks(column))
    return None
