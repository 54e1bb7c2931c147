"""Probabilities: a vote is a distribution over the classes, and so is a method's result."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import few, listed
from blindens.data.ids import match_classes, with_classes
from blindens.data.votes import Triples, Votes
from blindens.io import names
from blindens.io.cells import Coded
from blindens.io.normalise import normalise
from blindens.io.reader import Reader, flat
from blindens.io.sample import Sample
from blindens.io.table import Long, Options, Reading, Table, Wide
from blindens.io.values import label_key
from blindens.kinds.base import Kind, Layout, placed
from blindens.kinds.labelling import Labelling, Traits
from blindens.kinds.readers import folding, spreads
from blindens.kinds.readers.folding import Groups
from blindens.stats.accuracy import LEAST_VOTES
from blindens.stats.agreement import Agreement, on_a_scale
from blindens.stats.evidence import Evidence
from blindens.stats.intervals import mean_by
from blindens.stats.lines import Lines, lines, logits

if TYPE_CHECKING:
    from blindens._kernels.panel import Panel
    from blindens.data.vote_list import VoteList
    from blindens.methods.base.fitted import Fitted

ROUNDING = 0.005  # of each probability, when it is written with two decimals
SLACK = 0.02, 0.1  # the least and the most by which a sum may miss 1
MOST_NUMBERS = 2**22  # votes x classes that the annotators' traits are estimated from


class ProbabilityReader(Reader):
    """Each reading has a `spread`, with a row for each of its cells."""

    near = True

    def __init__(self, classes: Iterable[Any] = ()) -> None:
        """A column of these `classes` holds an annotator's hard votes."""
        self.classes = {label_key(str(name)) for name in classes}

    def suits(self, numbers: np.ndarray, counts: np.ndarray) -> float:
        """Text may be a list or a class. So may 0 and 1, but they are more often the truth."""
        fit = np.where(np.isnan(numbers), 0.6, (numbers >= 0) & (numbers <= 1))
        return fit @ counts / counts.sum() * (0.25 if np.isin(numbers, (0, 1)).all() else 1)

    def is_measure(self, sample: Sample, column: Any) -> bool:
        hard = sample[column].values.keys() <= self.classes or names.like([column]) == "annotator"
        return sample[column].numeric > 0.5 or folding.lists_numbers(sample, column) or hard

    def table(self, table: Table, options: Options) -> Reading:
        """A vote's columns are folded into one, so that the table is read as any other is."""
        tool = self.tool(table, options)
        groups = {} if tool else folding.groups_in(table, options)
        reader = ProbabilityReader(chain(options.classes or (), *groups.values()))
        reading = Reader.table(reader, table if tool else folding.folded(table, groups), options)
        spread = _of_wide if isinstance(reading.raw, Wide) else _of_long
        return reading._replace(raw=spread(reading.raw, groups, options))

    def array(self, array: np.ndarray, table: Table, options: Options) -> Reading:
        if array.ndim != 3:
            return self.table(replace(table, frame=pd.DataFrame(array)), options)
        width, cells = array.shape[1], array.reshape(-1, array.shape[2])
        frame = pd.DataFrame(cells, copy=False)
        spread = spreads.of_columns(frame, table, options, lambda place: place // width)
        spread = spreads.by_position(spread, table, options)
        return Reading("array", Wide(table, array[..., 0], spread=spread), {"format": "wide"})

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
        votes = normalise(reading, options, lambda *_: Coded(code, range(len(spread))))
        item, annotator, row = votes.to_triples()
        values = spread[row]
        codes = Triples(item, annotator, values.argmax(1).astype(np.int32))
        classes = raw.spread.columns if options.classes is None else pd.Index(options.classes)
        return votes._with_codes(codes, classes=classes, values=values)

    def declared(self, votes: Any, classes: Any) -> Votes:
        new = with_classes(votes, classes)
        values = _reordered(votes.values, votes.classes[: votes.values.shape[1]], new.classes)
        return replace(new, values=values)


class ProbabilityLabelling(Labelling):
    """Annotators are judged by their top classes, and by their logits beside those of the pool."""

    baseline, wording, score = "the mean probability", "as probabilities of {classes}", "log_loss"
    miscalibration = 0.2

    def plain(self) -> Self:
        item, items = self.votes.to_triples().item, len(self.votes.items)
        return replace(self, probabilities=mean_by(item, _values(self.votes), items))

    def scores(self, truth: np.ndarray, classes: pd.Index) -> dict[str, float]:
        right = self.probability_of(np.where(truth < len(self.votes.classes), truth, -1))
        loss = -np.log(right[truth >= 0].astype(float).clip(1e-6)).mean()
        return super().scores(truth, classes) | {"log_loss": float(loss)}

    def agreement(self) -> Agreement:
        return on_a_scale(self.votes.to_triples().item, _values(self.votes))

    def traits(self, evidence: Evidence | None) -> Traits:
        """A voter whose top class never changes is not constant if it ranks the items well."""
        found, excess = self._against_the_pool
        toward = self.votes.classes.to_numpy(object)[excess.argmax(1)]
        columns = {"sharpness": found.scale, "bias": excess.max(1), "bias_toward": toward}
        flat = found.constant | ~(abs(found.correlation) > 0.2)
        return Traits(columns, constant=flat, backwards=found.backwards())

    def confirmed_copies(self, original: np.ndarray) -> np.ndarray:
        """Copies have the same sharpness and bias too."""
        found, excess = self._against_the_pool
        alike = [np.isclose(x, x[original], 0.01, 0.002) for x in (found.scale, excess.max(1))]
        alike.append(np.isclose(found.correlation, found.correlation[original], 0, 2e-4))
        return np.where(np.all(alike, 0), original, np.arange(len(original)))

    @cached_property
    def _against_the_pool(self) -> tuple[Lines, np.ndarray]:
        """Each annotator's line through the pool's logits, and its excess probability by class."""
        (item, annotator, _), values = self.votes.to_triples(), _values(self.votes)
        kept = np.random.default_rng(0).random(len(item)) < MOST_NUMBERS / values.size
        if (self.known < 0).any():
            kept &= self.known[item] < 0
        by, own, pooled = annotator[kept], values[kept], self.probabilities[item[kept]]
        count, both = len(self.votes.annotators), (logits(own), logits(pooled, 1e-4))
        x, t = ((each - mean_by(by, each, count)[by]).T.ravel() for each in both)
        found = lines(np.tile(by, own.shape[1]), count, x, t, np.zeros(1))
        votes = np.bincount(by, minlength=count)
        found = found._replace(votes=votes, constant=found.constant & (votes >= LEAST_VOTES))
        return found, mean_by(by, own - pooled, count)


class Probabilities(Kind):
    name, reader, default, baseline = "probabilities", ProbabilityReader(), "logit_pool", "mean"
    labelling, listed = ProbabilityLabelling, True

    def encode_listed(
        self, votes: Votes, rows: np.ndarray, panel: "VoteList", gold: np.ndarray, layout: Layout
    ) -> tuple["VoteList", np.ndarray]:
        return replace(panel, value=_widened(panel.value, panel.classes)), gold

    def decode(
        self, model: "Fitted", votes: Votes, rows: np.ndarray, panel: "Panel", posterior: np.ndarray
    ) -> Labelling:
        usual = posterior.mean(0, dtype=float)
        table = placed(posterior.astype(np.float32, copy=False), rows, len(votes.items), usual)
        return ProbabilityLabelling.of(model, votes, rows, probabilities=table)


def _values(votes: Votes) -> np.ndarray:
    assert votes.values is not None
    return _widened(votes.values, len(votes.classes))


def _widened(values: np.ndarray, classes: int) -> np.ndarray:
    """The votes' probabilities, with a column of zeros for each class that only the gold has."""
    extra = classes - values.shape[1]
    return np.pad(values, ((0, 0), (0, extra))) if extra else values


def _of_long(raw: Any, groups: Groups, options: Options) -> Long:
    """A row per vote, perhaps with a hard one in place of the probabilities, or a row per class."""
    table, cells, row_of = raw.table, raw.label, raw.label.index.__getitem__
    own = options.label is None and cells.index.equals(table.frame.index)
    hard = [c for c in names.named_for(table.columns, "label") if own and not folding.is_stated(c)]
    hard = [column for column in hard if column != cells.name]
    if cells.name == folding.ALL:
        spread = _of_group(table.frame.loc[cells.index], groups[folding.ALL], table, options)
    elif hard and folding.is_stated(cells.name) and table.sample[cells.name].numeric == 1:
        return spreads.of_rows(raw._replace(label=table.frame[hard[0]]), cells, options)
    else:
        spread = spreads.of_cells(cells, table, options, row_of)
    if hard:
        labels = table.frame[hard[0]].where(spread.isna().all(axis=1).to_numpy())
        spread = spreads.with_hard_votes(spread, labels, options, table, row_of)
    label = spread.max(axis=1).set_axis(cells.index).rename(cells.name)
    return raw._replace(label=label, spread=spread)


def _of_group(frame: pd.DataFrame, group: dict[Any, Any], table: Table, options: Options) -> Any:
    table.check_single(group.values())
    cells = frame[list(group.values())].set_axis(list(group), axis=1)
    spread = spreads.of_columns(cells, table, options, frame.index.__getitem__)
    return spreads.named(spread, options)


def _of_wide(raw: Any, groups: Groups, options: Options) -> Wide:
    """A column per annotator, or per annotator and class beside any columns of hard votes."""
    table, cells = raw.table, raw.cells
    if folding.ALL in groups:
        raise table.error(
            "each row sums to 1, so the columns are classes and not annotators. Give a row per "
            "item and annotator, or an array of items x annotators x classes."
        )
    frame, row_of = table.frame.reindex(cells.index), cells.index.__getitem__
    parts = {who: _of_group(frame, groups[who], table, options) for who in cells if who in groups}
    if not parts:
        joined, _, row_of = flat(raw)
        return raw._replace(spread=spreads.of_cells(joined, table, options, row_of))
    empty = pd.concat(parts.values()).iloc[:0].reindex(range(len(cells)))
    for who in cells.columns.difference(list(parts)):
        parts[who] = spreads.with_hard_votes(empty, cells[who], options, table, row_of)
    joined = pd.concat([parts[who] for who in cells], ignore_index=True)
    order = np.arange(len(joined)).reshape(len(parts), -1).T.ravel()
    return raw._replace(spread=joined.iloc[order])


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
        shown = listed([float(f"{value:.4g}") for value in values[odd[0]]], 6)
        more = f", as do {len(odd) - 1:,} more votes" if len(odd) > 1 else ""
        raise table.error(
            f"the probabilities {shown} {fault}{more}. Give every class its column, divide "
            "percentages by 100 and turn logits into probabilities; or give --kind ratings. If "
            "each column is an annotator's, give --annotator A,B,C.",
            flat(raw)[2](odd[0]),
        )
    values = np.maximum(values, 0, out=values)
    values /= np.where(cast, values.sum(1), np.nan)[:, None]
    if declared is None:
        return values
    return _reordered(values, raw.spread.columns, pd.Index(declared))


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


KIND = Probabilities()
