"""Free answers: a vote is any text. A method gives each vote its probability of being right."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self, cast

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from blindens.data.labels import TIE
from blindens.data.votes import Votes
from blindens.kinds.base import Kind, Layout
from blindens.kinds.labelling import FLOOR, Labelling, Traits
from blindens.kinds.readers.answers import AnswerReader, keys_of
from blindens.stats import accuracy, metrics
from blindens.stats.agreement import Agreement, within_strata
from blindens.stats.evidence import Evidence
from blindens.stats.intervals import mean_by

if TYPE_CHECKING:
    from blindens._kernels.panel import Panel
    from blindens.data.vote_list import VoteList
    from blindens.methods.base.fitted import Fitted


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
        text = keys_of(votes.classes[used]).to_numpy(object)
        keys[used] = pd.util.hash_array(text, categorize=False)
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


KIND = FreeAnswers()
