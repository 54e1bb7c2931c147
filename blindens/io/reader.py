"""`Reader`: the way from a table to `Votes`, which every kind of vote shares."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens.data.ids import with_classes
from blindens.data.votes import Votes
from blindens.io import names
from blindens.io.exports import TOOLS, answers, qualtrics, wrench
from blindens.io.layouts import nested
from blindens.io.layouts.choice import choose, refusal
from blindens.io.layouts.evidence import Values
from blindens.io.layouts.layout import TITLES, Layout
from blindens.io.normalise import normalise
from blindens.io.sample import distinct
from blindens.io.sources.documents import NESTED
from blindens.io.table import ROLES, Long, Options, Reading, RowOf, Table, Wide

FORMATS = (*TITLES, *TOOLS, "qualtrics", "peerannot", "wrench", "cla")
_SIGNED = {"qualtrics": qualtrics.signs, "wrench": wrench.signs}
_OUTRIGHT = 1.0, 2.0, 1.0  # the points of names that leave no doubt of their roles


class Reader(Values):
    """From a table or an array to `Votes`, and from true labels to the terms of those votes."""

    def table(self, table: Table, options: Options) -> Reading:
        """The cells of the votes: where a tool puts them, or where the evidence finds them."""
        if table.frame.empty and (table.path is not None or not table.columns):
            raise table.error("there are no votes, since the table is empty.")
        if table.columns == list(range(width := len(table.columns))):  # as numbers, 3 is the third
            given = re.findall(r"\d+", str([getattr(options, role) for role in ROLES]))
            table = replace(table, headed=False) if str(width) in given else table
        name = self.tool(table, options)
        if name in TOOLS:
            return _export(name, table, options)
        if name == "wrench":
            return Reading("WRENCH data", wrench.read(table, options), {"format": name})
        if name == "qualtrics":
            table, options = qualtrics.responses(table), replace(options, format=name)
        reading = self.layout(table, options).read(table)
        return reading._replace(title="Qualtrics export") if name == "qualtrics" else reading

    def tool(self, table: Table, options: Options) -> str | None:
        """The tool that the options name, or whose signature the table bears."""
        signs = {name: tool.signs for name, tool in TOOLS.items()} | _SIGNED
        if options.format is not None:
            return options.format if options.format in signs else None
        if options.label is not None:
            del signs["qualtrics"]
        return next((name for name, signed in signs.items() if signed(table)), None)

    def layout(self, table: Table, options: Options) -> Layout:
        if (options.format, options.annotator, options.label) == (None,) * 3 and _is_output(table):
            raise table.error(
                "this looks like a labels table that blindens wrote, with a row per item and no "
                "annotators. Give the votes that it was made from or, to take its labels for one "
                "annotator's votes, give --format wide --annotator label."
            )
        own = replace(options, format=None) if options.format == "peerannot" else options
        return _signed(table, options) or choose(table, own, self)

    def array(self, array: np.ndarray, table: Table, options: Options) -> Reading:
        """Numbers are items x annotators, unless an option or a plain sign says otherwise."""
        if array.ndim != 2:
            raise InputError(
                f"An array of votes must be items x annotators; this has shape {array.shape}. "
                "Give a column per annotator or, if a third axis is over classes or questions, "
                "--kind probabilities or --kind questions."
            )
        named = (options.item, options.annotator, options.label, options.question)
        plain = options.format in (None, "wide") and all(option is None for option in named)
        if not plain or (array.dtype.kind not in "biuf" and array.size):
            return self.table(_rows(array, table), options)
        if options.format is None and options.missing is None and _may_be_otherwise(array[:500]):
            rows = _rows(array, table)
            if (layout := self.layout(rows, options)).format != "wide":
                wide = replace(layout, format="wide", votes=(), item=(), annotator=())
                raise refusal(rows, [layout, replace(wide, across="annotator")])
        return Reading("array", Wide(table, array), {"format": "wide"})

    def votes(self, reading: Reading, options: Options) -> Votes:
        return normalise(reading, options)

    def declared(self, votes: Any, classes: Any) -> Votes:
        """Votes that are already read, with the classes that the user lists."""
        return with_classes(votes, classes)

    def converted(self, votes: Votes, options: Options) -> Votes:
        """Votes that were read as another kind."""
        table = Table(frame=votes.to_frame(), title=votes.source)
        own = self.votes(self.table(table, options), options)
        kept = {name: getattr(votes, name) for name in ("source", "gold", "anonymous")}
        return replace(own, notices=(*votes.notices, *own.notices), **kept)

    def by_item(self, known: Any, votes: Any) -> Any:
        """True labels in any form, keyed as the votes' items are."""
        return known

    def spelt(self, known: pd.Series, votes: Any, what: str) -> pd.Series:
        """True labels by item, spelt as the votes' classes are."""
        return known


def _export(name: str, table: Table, options: Options) -> Reading:
    tool = TOOLS[name]
    try:
        raw, question = answers.votes_in(tool.read(table, options), options)
    except InputError:
        raise
    except answers.MISSHAPEN as error:
        raise table.error(answers.misshapen(tool.title, error)) from error
    pins = {"item": options.item, "annotator": options.annotator, "question": question}
    pins = {key: own for key, own in pins.items() if own is not None}
    return Reading(tool.title, raw, {"format": name, **pins})


def _is_output(table: Table) -> bool:
    """Whether it is one labels table. Several, a file each, may be the votes of their models."""
    sure = table.has("confidence") or table.has("standard_error")
    if not (sure and table.has("item", "label", "votes")) or table.parts is not None:
        return False
    key = [table.find(name) for name in ("item", "question") if table.has(name)]
    once = distinct(*(table.frame[column] for column in key)) == len(table.frame)
    counted = table.sample[table.find("votes")].numeric == 1
    return once and counted and not names.named_for(table.columns, "annotator")


def _signed(table: Table, options: Options) -> Layout | None:
    """The layout of three columns whose names or cells leave nothing to weigh."""
    given = {str(getattr(options, name)) for name in (*ROLES, "question")} != {"None"}
    columns = [c for c in table.columns if c != "index" or c not in table.indexed]
    if len(columns) != 3 or given or options.kind == "questions":
        return None
    tiers = zip(ROLES, _OUTRIGHT, strict=True)
    named = [c for role, least in tiers for c in columns if names.tip(c, role) >= least]
    outright = [names.role_of(column)[0] for column in named] == [*ROLES]
    outright = outright and table.tips.keys().isdisjoint(columns)
    if outright and (len(table.frame) > 3 or str(named[1]).endswith("s")):
        outright = not all(nested.cells_of(table.frame[column].head(20)) for column in named[1:])
    known: list[Any] = [named] * (outright and options.format in (None, "long"))
    known += [tuple(NESTED)] * (options.format == "peerannot")
    if options.format is None and not table.headed and not table.typed:
        head = table.frame.head(100).astype(str)  # P1,Q1,A1 is participant, question and answer
        prefixed = (head[k].str.fullmatch(rf"\s*({p}\d+)?\s*").all() for k, p in enumerate("PQA"))
        known += [(1, 0, 2)] * all(prefixed)
    for item, who, label in (own for own in known if {*own} == {*columns}):
        own: Any = {"item": (item,), "annotator": (who,), "votes": (label,)}
        return Layout(format="long", table=table, options=options, **own)
    return None


def _rows(array: np.ndarray, table: Table) -> Table:
    """Rows as a table, under the first one if that names the columns."""
    first = array[0].tolist() if len(array) > 1 else []
    texts = first if all(isinstance(cell, str) for cell in first) else []
    if sum(map(names.is_usual, set(texts))) > 1 or texts[:1] in (["item"], ["id"]):
        return replace(table, frame=pd.DataFrame(array[1:], columns=first), headed=True)
    return replace(table, frame=pd.DataFrame(array))


def _may_be_otherwise(head: np.ndarray) -> bool:
    """Whether numbers could be counts with about one sum, or rows of item, annotator and label."""
    if len(head) < 20 or head.shape[1] < 3 or not 0 <= head.min() < 2 < head.max() < np.inf:
        return False
    steady = head.sum(1).var() < head.var(0).sum() / 4  # votes that agree add up to more
    return bool(steady or (head.shape[1] == 3 and head.max() > 6))


def flat(raw: Long | Wide) -> tuple[pd.Series, tuple[int, ...], RowOf]:
    """The cells one after another, their shape, and the table's row for a place among them."""
    if isinstance(raw, Long):
        return raw.label, raw.label.shape, raw.rows.__getitem__
    cells: Any = raw.cells
    width, rows = cells.shape[1], raw.rows
    if isinstance(cells, np.ndarray) or all(dtype.kind in "biuf" for dtype in cells.dtypes):
        numbers = isinstance(cells, pd.DataFrame) and cells.isna().to_numpy().any()
        values = cells.to_numpy(float, na_value=np.nan) if numbers else np.asarray(cells)
        joined = pd.Series(values.ravel(), copy=False)
    else:
        same = len(set(cells.dtypes)) == 1
        joined = pd.concat([c if same else c.astype(object) for _, c in cells.items()])
        joined = joined.iloc[np.arange(cells.size).reshape(width, -1).T.ravel()]
    return joined, cells.shape, lambda place: rows[place // width]
