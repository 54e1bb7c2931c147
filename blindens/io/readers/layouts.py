"""Where the votes are if they are numbers or free text, and so share no set of classes."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.wording import listed
from blindens.io import items, names
from blindens.io.formats import FORMATS, TOOLS, long, wide
from blindens.io.raw import Long, Options, Reading, Table, Wide
from blindens.io.readers.labels import Reader
from blindens.io.sample import distinct
from blindens.io.values import blanks, parsed
from blindens.io.voters import (
    is_named_extra,
    is_suspect,
    left_out,
    less_derived,
    questions_in_names,
)

Choose = Callable[[Table, list[Any]], list[Any]]


class OpenEnded(Reader):
    """Only a wide table needs reading in a way of its own."""

    def voters(self, table: Table, columns: list[Any]) -> list[Any]:
        """Those of a wide table's columns whose cells could be votes of this kind."""
        raise NotImplementedError

    def table(self, table: Table, options: Options) -> Reading:
        name = layout_of(table, options)
        if names.plain(name) != "wide":
            return super().table(table, replace(options, format=name))
        return Reading("wide", FORMATS["wide"].title, read_wide(table, options, self.voters))

    def array(self, array: np.ndarray, table: Table, options: Options) -> Reading:
        plain = replace(options, format="wide") if array.dtype.kind == "f" else options
        return super().array(array, table, options if options.format else plain)


def layout_of(table: Table, options: Options) -> str:
    if options.format is not None:
        return options.format
    for name in (*TOOLS, "slots"):
        if FORMATS[name].recognises(table, options):
            return name
    if is_long(table, options):
        return "long"
    listing = any(names.is_plural(column) for column in table.frame.columns)
    tried = ("lists",) * listing + ("respondents", "anonymous")
    return next((name for name in tried if FORMATS[name].recognises(table, options)), "wide")


def is_long(table: Table, options: Options) -> bool:
    """Whether one column names the annotators. In `id, gpt4, claude`, none does."""
    table = table.with_index()
    if options.annotator is not None:
        return len(table.named(options.annotator, "--annotator")) == 1
    columns = list(table.frame.columns)
    item, who, label = (long.named_for(columns, role) for role in ("item", "annotator", "label"))
    item = item if options.item is None else table.named(options.item, "--item")
    if not who or names.is_plural(who[0]) or len(table.sample.frame) == 0:
        return False
    if label and names.means(who[0], "rater") and names.candidates(columns, "annotator"):
        return True
    if not any(names.candidates([column], "annotator") for column in who) and not label:
        return False
    unnamed = [column for column in columns if label and column not in (*who, *label)]
    keys = item or (unnamed if not table.sample.share_labels([who[0], *label[:1]]) else [])
    return options.label is not None or any(items.Rows(table, key).recur([key]) for key in keys)


def read_wide(table: Table, options: Options, choose: Choose) -> Wide:
    if options.label is not None:
        raise wide.unclear(table, "no column names the annotators of --label")
    given = [] if options.annotator is None else table.named(options.annotator, "--annotator")
    item = _item(table, options, [column for column in table.frame if column not in given])
    rest = [column for column in table.frame if column not in item]
    voters = given or choose(table, by_name(table, rest))
    if table.has_names and not given and options.format is None:
        voters = less_derived(table.sample, voters)
        wide.refuse_questions(table, [*questions_in_names(table.sample, voters).values()])
    if not voters:
        raise wide.unclear(table)
    table.check_single([*item, *voters])
    extra = [column for column in rest if column not in voters]
    if not given:
        table = left_out(table, extra, "annotator's votes", "--annotator A,B,C picks the columns.")
    if item or options.question is not None:
        table = items.one_question(table, item, extra, options)
    ids = table.ids_in(item) if item else table.ids
    if options.format is None and not given:
        if ids is not None and distinct(pd.Series(ids)) < 0.7 * len(ids):
            raise wide.unclear(table, f"{listed(item or ['the index'])} gives many rows one id")
        if ids is None and len(rest) < 5 and wide.has_a_row_per_vote(table.frame, voters):
            raise wide.unclear(table)
    cells = (table.by_position() if ids is None else table.frame)[voters]
    return Wide(table.pinned(item=item, annotator=voters), cells, ids)


def _item(table: Table, options: Options, columns: list[Any]) -> list[Any]:
    if options.item is not None:
        indexed = table.ids is not None and options.item in list(table.ids.names)
        return [] if indexed else table.named(options.item, "--item")
    if table.ids is not None and (table.ids.name is not None or table.ids.dtype.kind not in "iu"):
        return []
    if named := items.row_ids(table, columns):
        return named
    if len(columns) < 2 or (table.path is None and not table.has_names):
        return []
    first, sample = table.frame[columns[0]], table.sample
    if blanks(first).any() or distinct(first) < len(first) or names.like_annotators(columns[:1]):
        return []
    numbers = np.sort(pd.to_numeric(first, errors="coerce").to_numpy(float, na_value=np.nan))
    counting = len(first) > 5 and (np.diff(numbers) == 1).all()
    codes = sample.codes(columns)
    apart = not sample.is_numeric(columns[0]) and not (codes[:, :1] == codes[:, 1:]).any()
    if len(first) > 5 and (numbers % 1 == 0).all():  # ids far off the votes' scale
        others = np.nan_to_num(abs(sample.numbers(columns[1:])))
        apart = bool(others.any() and np.median(abs(numbers)) > 3 * others.max())
    return columns[:1] if names.is_unnamed(columns[0]) or counting or apart else []


def by_name(table: Table, columns: list[Any]) -> list[Any]:
    """Less those that are named as the truth, a summary, a measurement or a detail."""
    if not table.has_names:
        return columns
    kept = [c for c in columns if not is_named_extra(c, columns) and not table.sample.is_time(c)]
    first = table.frame.columns[0]  # without a name, it is a saved index
    kept = [c for c in kept if not names.is_unnamed(c) or (c != first and table.sample.labels(c))]
    kept = [c for c in kept if names.plain(c) not in ("rank", "turn", "ref", "refanswer")]
    return [c for c in kept if not is_suspect(names.without_probability(c))]


def halves(name: Any) -> list[tuple[Any, Any]]:
    """The ways to cut a column's name in two. Two levels of columns have just one."""
    text = str(name)
    if text.startswith("(") and isinstance(pair := parsed(f"[{text[1:-1]}]"), list):
        return [(pair[0], pair[1])] if len(pair) == 2 else []
    return [
        (text[: cut.start()], text[cut.end() :]) for cut in re.finditer(r"\b[.:|/ -]+\b|_", text)
    ]


def flat(raw: Long | Wide) -> tuple[pd.Series, tuple[int, ...], Callable[[int], int]]:
    """The cells one after another, their shape, and the table's row for a place among them."""
    if isinstance(raw, Long):
        return raw.label, raw.label.shape, raw.label.index.__getitem__
    cells: Any = raw.cells
    width = cells.shape[1]
    rows = cells.index if isinstance(cells, pd.DataFrame) else range(len(cells))
    if isinstance(cells, np.ndarray) or all(dtype.kind in "biuf" for dtype in cells.dtypes):
        numbers = isinstance(cells, pd.DataFrame) and cells.isna().to_numpy().any()
        values = cells.to_numpy(float, na_value=np.nan) if numbers else np.asarray(cells)
        joined = pd.Series(values.ravel(), copy=False)
    else:
        same = len(set(cells.dtypes)) == 1
        joined = pd.concat([c if same else c.astype(object) for _, c in cells.items()])
        joined = joined.iloc[np.arange(cells.size).reshape(width, -1).T.ravel()]
    return joined, cells.shape, lambda place: rows[place // width]
