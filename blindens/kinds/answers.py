"""Free answers: a vote is any text. A method gives each vote its probability of being right.

Two answers agree if they differ only in case, in spaces, or in how a number is written.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from blindens._util.errors import InputError
from blindens.data.ids import WHOLE, hashed, match_ids, noted
from blindens.data.labels import TIE
from blindens.data.votes import Triples, Votes
from blindens.io.cells import Coded
from blindens.io.normalise import normalise
from blindens.io.reader import Reader, flat
from blindens.io.sample import Sample, factorized
from blindens.io.side import read_mapping
from blindens.io.sources.opening import is_tabled
from blindens.io.table import Long, Options, Reading, Wide
from blindens.io.values import NEVER_A_CLASS, NOT_A_NUMBER, PADDING, no_vote
from blindens.kinds.base import Kind, Layout
from blindens.kinds.labelling import FLOOR, Labelling, Traits
from blindens.stats import accuracy, metrics
from blindens.stats.agreement import Agreement, within_strata
from blindens.stats.evidence import Evidence
from blindens.stats.intervals import mean_by
from blindens.stats.tally import votes_on

if TYPE_CHECKING:
    from blindens._kernels.panel import Panel
    from blindens.data.vote_list import VoteList
    from blindens.methods.base.fitted import Fitted

_NUMBER = r"[+-]?(([1-9]\d{0,2}(,\d{3})+|0|[1-9]\d*)(\.\d*)?|\.\d+)"
_PLAIN = r"([1-9][0-9]*|[a-z]+( [a-z]+)*)"  # most answers, which are their own keys


class AnswerReader(Reader):
    def suits(self, numbers: np.ndarray, counts: np.ndarray) -> float:
        """Answers meet, unlike the reasons for them, and there are more than right and wrong."""
        return np.sqrt(counts[counts > 1].sum() / counts.sum()) * (1 if counts[2:].any() else 0.5)

    def is_measure(self, sample: Sample, column: Any) -> bool:
        return False

    def votes(self, reading: Reading, options: Options) -> Votes:
        self.declared(None, options.classes)
        votes = normalise(reading, options, _coded)
        item, annotator, label = votes.to_triples()
        if options.repeats == "distinct" and any("repeated vote" in n for n in votes.notices):
            votes = noted(votes, "If the repeats are samples of one model, give --repeats all.")
        key, keys = pd.factorize(keys_of(votes.classes))
        if len(keys) < len(key):
            label = _commonest_spelling(item, label, key)
        return votes._with_codes(Triples(item, annotator, label), open_ended=True)

    def declared(self, votes: Any, classes: Any) -> Votes:
        if classes:
            raise InputError("Free answers have no classes. Leave them out, or give --kind labels.")
        return votes

    def by_item(self, known: Any, votes: Any) -> Any:
        return read_mapping(known, kind="item", as_written=True) if is_tabled(known) else known

    def spelt(self, known: pd.Series, votes: Votes, what: str) -> pd.Series:
        """As the item's votes spell it, if any of them agrees."""
        text, rows = _text(pd.Index(known.to_numpy())), match_ids(known.index, votes.items)
        found = np.flatnonzero(rows >= 0)
        item, _, label = votes_on(votes, rows[found])
        cast, own = votes.classes[label], text.to_numpy(object, copy=True)
        same = np.asarray(keys_of(cast) == keys_of(text)[found[item]])
        own[found[item[same]]] = cast[same]
        if votes.classes.dtype.kind == "i":
            numbers = np.asarray(keys_of(text).str.fullmatch(WHOLE))
            own[numbers] = keys_of(text)[numbers].astype(np.int64).tolist()
        return pd.Series(own, known.index, object)


@dataclass(frozen=True, kw_only=True, eq=False)
class AnswerLabelling(Labelling):
    """`probabilities` is sparse. What a row lacks of 1 is the chance that all votes are wrong."""

    baseline, wording = "plurality", "as answers"

    probabilities: csr_array

    @cached_property
    def _top(self) -> tuple[np.ndarray, csr_array]:
        """Each item's greatest probability, and which answers have it."""
        table = self.probabilities
        top = table.max(1).toarray().ravel()
        tied = table.data >= top.repeat(np.diff(table.indptr)) * (1 - TIE)
        return top, csr_array((tied, table.indices, table.indptr), table.shape)

    def with_gold(self, gold: np.ndarray) -> Self:
        entries, known = self.probabilities.tocoo(), np.flatnonzero(gold >= 0)
        kept = gold[entries.row] < 0
        places = np.append(entries.row[kept], known), np.append(entries.col[kept], gold[known])
        chance = np.append(entries.data[kept], np.ones(len(known)))
        table = csr_array((chance, places), entries.shape)
        return replace(self, probabilities=table, gold=gold, labelled=self.labelled | (gold >= 0))

    def copied(self, votes: Votes) -> Self:
        table = self.probabilities.copy()
        table.resize(votes.shape[::2])
        return replace(self, votes=votes, probabilities=table)

    @cached_property
    def most_options(self) -> int:
        return int(np.diff(self.probabilities.indptr).max(initial=1))

    def options(self, rows: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
        """Each item's answers, padded with -1. The last column is for one that nobody gave."""
        places, given = self._places(rows, max(least, self.most_options + 1))
        classes, table = np.full(given.shape, -1), np.zeros(given.shape, np.float32)
        classes[given] = self.probabilities.indices[places]
        table[given] = self.probabilities.data[places] + FLOOR / given.sum(1).repeat(given.sum(1))
        table[:, -1] = np.maximum(1 - table.sum(1), FLOOR)
        return classes, table

    def with_options(self, blocks: Iterable[tuple[np.ndarray, np.ndarray]]) -> Self:
        table = self.probabilities.copy()
        for rows, new in blocks:
            places, given = self._places(rows, new.shape[1])
            table.data[places] = np.maximum(new[given], 1e-30)
        return replace(self, probabilities=table)

    def _places(self, rows: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Where the table stores these items' answers, and which cells of a dense one they fill."""
        starts = self.probabilities.indptr
        places = starts[rows, None] + np.arange(width)
        given = places < starts[rows + 1, None]
        return places[given], given

    def decided(self) -> np.ndarray:
        entries = self._top[1].tocoo()
        codes = np.zeros(entries.shape[0], np.int32)
        codes[entries.row[entries.data][::-1]] = entries.col[entries.data][::-1]
        return codes

    def doubt(self) -> np.ndarray:
        return 1 - self._top[0].astype(np.float32)

    def probability_table(self) -> pd.DataFrame:
        entries, levels = self.probabilities.tocoo(), (self.ids, self.votes.classes)
        index = pd.MultiIndex(levels, entries.coords, names=["item", "answer"])
        return pd.DataFrame({"probability": entries.data.astype(float)}, index)

    def findings(self) -> pd.DataFrame:
        confidence = np.where(self.labelled, self._top[0].astype(float), np.nan)
        return pd.DataFrame({"label": self.labels().array, "confidence": confidence})

    def plain(self) -> Self:
        item, _, label = self.votes.to_triples()
        shares = csr_array((1 / np.bincount(item)[item], (item, label)), self.probabilities.shape)
        return replace(self, probabilities=shares)

    def graded(self, truth: np.ndarray, classes: pd.Index) -> metrics.Graded:
        rows, (top, tied) = np.flatnonzero(truth >= 0), self._top
        true = truth[rows].clip(max=tied.shape[1] - 1)
        credit = tied[rows, true] * (true == truth[rows]) / np.maximum(tied.sum(1)[rows], 1)
        return metrics.Graded(np.zeros(len(rows), int), top[rows], credit)

    def scores(self, truth: np.ndarray, classes: pd.Index) -> dict[str, float]:
        found = super().scores(truth, classes)
        return {name: found[name] for name in ("accuracy", "calibration_error")}

    def agreement(self) -> Agreement:
        item, _, label = self.votes.to_triples()
        return within_strata(item, label, np.zeros_like(item))

    def traits(self, evidence: Evidence | None) -> Traits:
        """A wrong answer that most voters share passes for right, so the range reaches lower."""
        (item, annotator, label), count = self.votes.to_triples(), len(self.votes.annotators)
        votes, compared = np.bincount(annotator, minlength=count), np.bincount(item)[item] > 1
        right = mean_by(annotator, self.probabilities[item, label], count).clip(0, 1)
        low, high = accuracy.wilson(right, np.bincount(annotator, compared, count), 1.96)
        margin = np.sqrt(1 - right @ votes / votes.sum())
        low = (low - accuracy.SHARED_BELOW * margin / 2).clip(0)
        high = (high + accuracy.SHARED_ABOVE * margin * 2).clip(max=1)
        last, codes = np.zeros(count, np.int32), self.codes
        last[annotator] = label
        always = mean_by(annotator, label == last[annotator], count) > 1 - accuracy.CONSTANT_UP_TO
        rare = np.bincount(codes[codes >= 0], minlength=label.max() + 1)[last] < len(codes) / 2
        return Traits({}, (right, low, high), always & rare & (votes >= accuracy.LEAST_VOTES))


class FreeAnswers(Kind):
    name, reader, default, baseline = "answers", AnswerReader(), "ability", "plurality"
    labelling, listed = AnswerLabelling, True

    def encode_listed(
        self, votes: Votes, rows: np.ndarray, panel: "VoteList", gold: np.ndarray, layout: Layout
    ) -> tuple["VoteList", np.ndarray]:
        """A vote's `value` is a hash of its answer, the same in any file and any spelling."""
        used, keys = np.flatnonzero(np.bincount(panel.label)), np.zeros(votes.shape[2], np.uint64)
        keys[used] = hashed(keys_of(votes.classes[used]))
        return replace(panel, value=keys[panel.label]), gold

    def posterior_shape(self, panel: "Panel") -> tuple[int, ...]:
        return (panel.slots,)

    def decode(
        self, model: "Fitted", votes: Votes, rows: np.ndarray, panel: "Panel", posterior: np.ndarray
    ) -> Labelling:
        (item, _, label), firsts, start = panel.triples(), [np.empty(0, int)], 0
        for block in cast("VoteList", panel).blocks():
            firsts.append(start + block.cells(block.label)[1])
            start += block.slots
        first = np.concatenate(firsts)
        chance = np.maximum(posterior[first].astype(float), 1e-30)
        table = csr_array((chance, (rows[item[first]], label[first])), votes.shape[::2])
        return AnswerLabelling.of(model, votes, rows, probabilities=table)


def keys_of(answers: pd.Index) -> pd.Index:
    """What the spellings of one answer share. Numbers stay text, so no digit is lost."""
    keys = pd.Series(_text(answers))
    odd = ~keys.str.fullmatch(_PLAIN)
    text = keys[odd].str.normalize("NFC").str.lower().str.replace("\u2212", "-")
    keys[odd] = text = text.str.replace(r"\s+", " ", regex=True)
    number = text[text.str.fullmatch(_NUMBER)].str.replace(r"[+,]", "", regex=True)
    for spelling, plain in (r"(\.\d*?)0+$", r"\1"), (r"^(-?)\.", r"\1!."), (r"\.$", ""):
        number = number.str.replace(spelling, plain, regex=True)
    keys[number.index] = number.str.replace("!", "0").str.replace(r"^-0$", "0", regex=True)
    return pd.Index(keys)


def _text(values: pd.Index) -> pd.Index:
    if values.dtype.kind in "if":
        numbers = values.to_numpy(float, na_value=np.nan)
        if ((abs(numbers) < 2**53) & (numbers == numbers.round())).all():
            text = pa.array(numbers.astype(np.int64)).cast(pa.large_string())
            return pd.Index(pd.arrays.ArrowStringArray(text))
    if values.inferred_type != "string":
        whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values.tolist())
        values = pd.Index([str(value) for value in whole], dtype=object)
    return values.astype("string[pyarrow]").str.strip(PADDING)


def _coded(raw: Long | Wide, options: Options, notices: list[str]) -> Coded:
    cells, shape, _ = flat(raw)
    codes, values = factorized(cells)
    text, numbers = _text(pd.Index(values)), pd.Index(values.tolist()).dtype.kind in "iuf"
    marks = {str(mark) for mark in options.marks} | NEVER_A_CLASS
    if numbers and options.missing is None and isinstance(raw, Wide):
        marks.add("-1")
    keys = keys_of(text)
    filled = keys[~keys.isin({"", *NOT_A_NUMBER})]
    if options.missing is None and filled.str.fullmatch(_NUMBER).all():
        marks |= NOT_A_NUMBER
    marked = np.asarray(keys.isin(marks))
    if count := int(np.isin(codes, np.flatnonzero(marked)).sum()):
        notices.append(no_vote(count, text[marked]))
    new, answers = pd.factorize(text.where(~marked & (text != "")), sort=True)
    whole = (numbers or not raw.table.typed) and answers.str.fullmatch(WHOLE).all()
    answers = answers.astype(np.int64 if whole else str)
    return Coded(np.append(new, -1).astype(np.int32)[codes].reshape(shape), answers)


def _commonest_spelling(item: np.ndarray, label: np.ndarray, key: np.ndarray) -> np.ndarray:
    """Each vote, as most of those on its item that agree with it are spelt."""
    pairs = item.astype(np.int64) * len(key) + label
    pairs, place, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    own = pairs % len(key)
    answer = pairs - own + key[own]
    order = np.lexsort([-counts, answer])
    return own[order[np.searchsorted(answer[order], answer)]].astype(np.int32)[place]


KIND = FreeAnswers()
