"""Votes that are distributions over the classes, with any hard votes beside them."""

import re
from collections.abc import Callable, Container
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import few, listed
from blindens.data.ids import match_classes, with_classes
from blindens.data.votes import Triples, Votes
from blindens.io import items, names
from blindens.io.cells import Coded
from blindens.io.formats import FORMATS, long, wide
from blindens.io.normalise import normalise
from blindens.io.raw import Long, Options, Reading, Table, Wide
from blindens.io.readers import spreads
from blindens.io.readers.layouts import OpenEnded, by_name, flat, layout_of, read_wide
from blindens.io.values import blanks, is_nested, label_key, number_of, parsed

ROUNDING = 0.005  # of each probability, when it is written with two decimals
SLACK = 0.02, 0.1  # the least and the most by which a sum may miss 1
_STATED = re.compile(r"(?i)prob|score|conf|certain|^p$")


class ProbabilityReader(OpenEnded):
    """Each reading has a `spread`, with a row for each of its cells."""

    def voters(self, table: Table, columns: list[Any]) -> list[Any]:
        """Columns of numbers or lists, and those of classes if they are named as annotators."""

        def is_soft(cell: Any) -> bool:
            return number_of(label_key(str(cell))) is not None or not isinstance(parsed(cell), str)

        def holds_votes(column: Any) -> bool:
            cells = table.sample.frame[column].head(100)
            soft = cells[~blanks(cells)].map(is_soft)
            return not len(soft) or soft.mean() > 0.5 or names.like_annotators([column])

        soft = {names.without_probability(c) for c in columns if _STATED.search(str(c))}
        columns = [c for c in columns if not _is_top_class(c, soft) and names.owner(c) != "is"]
        return list(filter(holds_votes, columns))

    def table(self, table: Table, options: Options) -> Reading:
        name = layout_of(table, options)
        soft = names.probability_columns(table.frame.columns)
        if name == "long" or (soft and options.format is None and options.annotator is None):
            return Reading("long", FORMATS["long"].title, _long(table.with_index(), options))
        if name == "wide":
            return Reading(name, FORMATS[name].title, _wide(table, options, self.voters))
        reading = super().table(table, options)
        return reading._replace(raw=_with_spread(reading.raw, options))

    def array(self, array: np.ndarray, table: Table, options: Options) -> Reading:
        if array.ndim != 3:
            return self.table(replace(table, frame=pd.DataFrame(array)).with_rows(), options)
        width, cells = array.shape[1], array.reshape(-1, array.shape[2])
        spread = spreads.of_columns(
            pd.DataFrame(cells, copy=False), table, options, lambda k: k // width
        )
        spread = spreads.by_position(spread, table, options)
        return Reading("wide", "array", Wide(table, array[..., 0], spread=spread))

    def votes(self, reading: Reading, options: Options) -> Votes:
        raw = reading.raw
        spread = _checked(raw, options.classes)
        code = np.where(np.isnan(spread[:, 0]), -1, np.arange(len(spread), dtype=np.int32))
        if isinstance(raw, Long):  # equal rows get one code, so that exact repeats can be told
            hashes = pd.util.hash_pandas_object(pd.DataFrame(spread), index=False).to_numpy()
            _, first, same = np.unique(hashes, return_index=True, return_inverse=True)
            code = code[first][same]
        else:
            code = code.reshape(raw.cells.shape)
        votes = normalise(raw, options, reading.title, lambda *_: Coded(code, range(len(spread))))
        item, annotator, row = votes.to_triples()
        values = spread[row]
        codes = Triples(item, annotator, values.argmax(1).astype(np.int32))
        classes = raw.spread.columns if options.classes is None else pd.Index(options.classes)
        return votes._with_codes(codes, classes=classes, values=values)

    def declared(self, votes: Any, classes: Any) -> Votes:
        new = with_classes(votes, classes)
        values = _reordered(votes.values, votes.classes[: votes.values.shape[1]], new.classes)
        return replace(new, values=values)


def _long(table: Table, options: Options) -> Long:
    """A row per vote, or a row per vote and class."""
    columns = list(table.frame.columns)
    soft: list[Any] = names.probability_columns(columns)
    if options.label is not None:
        soft = table.named(options.label, "--label")
    others = replace(table, frame=table.frame.drop(columns=soft))
    signed = options.annotator is not None or long.named_for(list(others.frame), "annotator")
    found = long.key_columns(others, options, ("item", "annotator") if signed else ("item",))
    spare = long.spare_columns(others, found)
    hard = [] if options.label is not None else long.named_for(spare, "label")[:1]
    numeric = [c for c in spare if c not in hard and table.sample.is_numeric(c)]
    if signed and options.item is None and options.repeats == "distinct" and soft:
        rest = [column for column in spare if column not in (*hard, *numeric)]
        found["item"] = items.whole_key(table, found["item"], found["annotator"], soft[0], rest)
    table = items.one_question(table, found["item"], [c for c in spare if c not in hard], options)
    table = table.pinned(**found, label=soft)
    frame, item = table.frame, table.ids_in(found["item"])
    who = table.ids_in(found["annotator"]) if signed else None
    stated = [column for column in numeric if _STATED.search(str(column))]
    nested = [column for column in spare if _is_nested(frame[column])]
    nested = [column for column in nested if _STATED.search(str(column))] or nested
    for part in numeric, by_name(table, numeric):
        soft = soft or spreads.summing_to_one(table, part)
    if not soft and not nested and hard and stated:
        return spreads.of_rows(Long(table, item, who, frame[hard[0]]), frame[stated[0]], options)
    spare = [c for c in spare if c in stated or not items.is_incidental(table, c)] or spare
    soft = soft or nested[:1] or hard or spare
    if (
        len(soft) > 1
        and not names.probability_columns(soft)
        and soft == spare
        and {*soft} - {*numeric}
    ):
        raise wide.unclear(table, "no columns are called p_<class>, such as p_cat and p_dog")
    table.check_single(soft)
    if len(soft) == 1 and not names.probability_columns(soft):
        spread = spreads.of_cells(frame[soft[0]], table, options, frame.index.__getitem__)
    else:
        spread = spreads.of_columns(frame[soft], table, options, frame.index.__getitem__)
        spread = spreads.named(spread, options)
    if hard and hard != soft:
        labels = frame[hard[0]].where(spread.isna().all(axis=1).to_numpy())
        spread = spreads.with_hard_votes(spread, labels, options, table, frame.index.__getitem__)
    return Long(
        table, item, who, spread.max(axis=1).set_axis(frame.index).rename(soft[0]), spread=spread
    )


def _is_top_class(column: Any, soft: Container[Any]) -> bool:
    """Whether this is `svm_pred`, where the probabilities of `svm` are given too."""
    return names.owner(column) in soft and names.ends_in(column, "vote")


def _is_nested(column: pd.Series) -> bool:
    return any(is_nested(parsed(cell)) for cell in column.dropna().head(20))


def _wide(table: Table, options: Options, voters: Callable[[Table, list[Any]], list[Any]]) -> Wide:
    """A column per annotator, or per annotator and class."""
    if not (blocks := spreads.blocks_in(table, options)):
        raw: Any = read_wide(table, options, voters)
        classes = len(table.frame) > 2 and spreads.summing_to_one(table, list(raw.cells))
        if classes and options.annotator is None:
            raise table.error(
                "each row sums to 1, so the columns are classes and not annotators. Give a row per "
                "item and annotator, or an array of items x annotators x classes."
            )
        return _with_spread(raw, options)
    if options.annotator is None:
        blocks = {who: own for who, own in blocks.items() if not names.is_derived(who)} or blocks
    used = [column for own in blocks.values() for column in own.values()]
    every = {label_key(str(name)) for own in blocks.values() for name in own}

    def with_hard(table: Table, columns: list[Any]) -> list[Any]:
        columns = [c for c in columns if c not in used and not _is_top_class(c, blocks)]
        labels = {column: table.sample.labels(column).keys() for column in columns}
        return [*used, *(c for c, own in labels.items() if own and own <= every)]

    given = options.annotator if options.annotator is None else str(options.annotator)
    raw = read_wide(table, replace(options, annotator=None, format="wide"), with_hard)
    cells, parts = raw.cells, {}
    row_of = cells.index.__getitem__
    for who, own in blocks.items():
        part = cells[list(own.values())].set_axis(list(own), axis=1)
        parts[who] = spreads.named(spreads.of_columns(part, table, options, row_of), options)
    empty = pd.concat(parts.values()).iloc[:0].reindex(range(len(cells)))
    for who in cells.columns[len(used) :]:
        parts[who] = spreads.with_hard_votes(empty, cells[who], options, table, row_of)
    if given is not None:  # by their names, or by their columns'
        words = set(re.split(r"\s*,\s*", re.sub(r"[\[\]'\"]", "", given)))
        parts = {
            w: p
            for w, p in parts.items()
            if words & {str(w), *map(str, blocks.get(w, {}).values())}
        }
        if not parts:
            raise table.error(f"--annotator names none of the annotators ({listed(blocks)}).")
    joined = pd.concat(parts.values(), ignore_index=True)
    return raw._replace(
        table=raw.table.pinned(annotator=[]),
        cells=pd.DataFrame(0, cells.index, list(parts)),
        spread=joined.iloc[np.arange(len(joined)).reshape(len(parts), -1).T.ravel()],
    )


def _with_spread(raw: Any, options: Options) -> Any:
    cells, _, row_of = flat(raw)
    return raw._replace(spread=spreads.of_cells(cells, raw.table, options, row_of))


def _checked(raw: Any, declared: list[Any] | None) -> np.ndarray:
    """Rows that sum to 1 exactly, or are NaN. An empty cell among others is a 0."""
    values, table = raw.spread.to_numpy(np.float32), raw.table
    if values.shape[1] < 2:
        raise table.error("the probabilities are of one class only. List both with --classes.")
    cast, values = ~np.isnan(values).all(1), np.nan_to_num(values)
    total, slack = values.sum(1), np.clip(ROUNDING * values.shape[1], *SLACK) + 1e-6
    outside = ((values < -1e-6) | (values > 1 + ROUNDING)).any(1)
    if len(odd := np.flatnonzero(cast & (outside | (abs(total - 1) > slack)))):
        fault = "lie outside 0 to 1" if outside[odd[0]] else f"sum to {total[odd[0]]:.4g}, not to 1"
        row = raw.label.index[odd[0]] if isinstance(raw, Long) else flat(raw)[2](odd[0])
        shown = listed([float(f"{value:.4g}") for value in values[odd[0]]], 6)
        more = f", as do {len(odd) - 1:,} more votes" if len(odd) > 1 else ""
        raise table.error(
            f"the probabilities {shown} {fault}{more}. Give every class its column, divide "
            "percentages by 100 and turn logits into probabilities; or give --kind ratings. If "
            "each column is an annotator's, give --annotator A,B,C.",
            row,
        )
    values = np.maximum(values, 0, out=values)
    values /= np.where(cast, values.sum(1), np.nan)[:, None]
    return (
        values if declared is None else _reordered(values, raw.spread.columns, pd.Index(declared))
    )


def _reordered(values: np.ndarray, classes: pd.Index, declared: pd.Index) -> np.ndarray:
    place = match_classes(classes, declared)
    if (place < 0).any() or not declared.is_unique:
        raise InputError(
            f"The probabilities are of {few(classes)}, but the classes that were declared or "
            f"fitted are {few(declared)}. List each class once, spelt as in the votes."
        )
    new = np.zeros((len(values), len(declared)), np.float32) * values[:, :1]
    new[:, place] = values
    return new
