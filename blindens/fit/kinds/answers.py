"""Free answers. An item gets one of its own answers, and the chance that this one is right."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from blindens._util.errors import InputError
from blindens.data.ballots import Ballots
from blindens.data.labels import TIE
from blindens.fit.audit import Audited
from blindens.fit.kinds.ballots import BallotKind, Laid, log_odds
from blindens.fit.kinds.open_ended import OpenTrust
from blindens.fit.labelling import Labelling
from blindens.fit.model import Fitted
from blindens.fit.roster import CONSTANT, DUPLICATE
from blindens.io.kinds.answers import keys_of
from blindens.methods.kinds.base import Verdict
from blindens.stats import accuracy, metrics
from blindens.stats.agreement import Agreement, within_strata
from blindens.stats.intervals import mean_by


@dataclass(frozen=True, kw_only=True, eq=False)
class Chosen(Labelling):
    """`probabilities` is sparse. What a row lacks of 1 is the chance that all votes are wrong."""

    baseline: ClassVar[str] = "plurality"

    probabilities: Any

    @cached_property
    def _top(self) -> tuple[np.ndarray, csr_array]:
        """Each item's greatest probability, and which answers have it."""
        table = self.probabilities
        top = table.max(1).toarray().ravel()
        tied = table.data >= top.repeat(np.diff(table.indptr)) * (1 - TIE)
        return top, csr_array((tied, table.indices, table.indptr), table.shape)

    def decided(self) -> np.ndarray:
        entries = self._top[1].tocoo()
        codes = np.zeros(entries.shape[0], np.int32)
        codes[entries.row[entries.data][::-1]] = entries.col[entries.data][::-1]
        return codes

    def doubt(self) -> np.ndarray:
        return 1 - self._top[0].astype(np.float32)

    def probability_table(self) -> pd.DataFrame:
        entries = self.probabilities.tocoo()
        levels = self.ids, self.votes.classes
        index = pd.MultiIndex(levels, entries.coords, names=["item", "answer"])
        return pd.DataFrame({"probability": entries.data.astype(float)}, index)

    def findings(self) -> pd.DataFrame:
        confidence = np.where(self.labelled, self._top[0].astype(float), np.nan)
        return pd.DataFrame({"label": self.labels().array, "confidence": confidence})

    def plain(self) -> Labelling:
        item, _, label = self.votes.to_triples()
        shares = 1 / np.bincount(item)[item]
        return replace(
            self, probabilities=csr_array((shares, (item, label)), self.probabilities.shape)
        )

    def graded(self, truth: np.ndarray, classes: pd.Index) -> metrics.Graded:
        rows, (top, tied) = np.flatnonzero(truth >= 0), self._top
        true = truth[rows].clip(max=tied.shape[1] - 1)
        credit = tied[rows, true] * (true == truth[rows]) / np.maximum(tied.sum(1)[rows], 1)
        return metrics.Graded(np.zeros(len(rows), int), top[rows], credit)

    def scores(self, truth: np.ndarray, classes: pd.Index) -> dict[str, float]:
        found = super().scores(truth, classes)
        return {name: found[name] for name in ("accuracy", "calibration_error")}


class AnswerTrust(OpenTrust):
    def merit(self) -> tuple[np.ndarray, ...]:
        """A wrong answer that most voters share passes for right, so the range reaches lower."""
        (item, annotator, label), count = self.votes.to_triples(), len(self.votes.annotators)
        right = mean_by(annotator, self.labelling.probabilities[item, label], count).clip(0, 1)
        votes = np.bincount(annotator, minlength=count)
        low, high = accuracy.wilson(
            right, np.bincount(annotator, self.per_item[item] > 1, count), 1.96
        )
        margin = np.sqrt(1 - right @ votes / votes.sum())
        low = (low - accuracy.SHARED_BELOW * margin / 2).clip(0)
        high = (high + accuracy.SHARED_ABOVE * margin * 2).clip(max=1)
        return right, low, high

    def echo(self) -> np.ndarray:
        return self.model.params["echo"]

    @cached_property
    def flags(self) -> dict[str, np.ndarray]:
        _, annotator, label = self.votes.to_triples()
        count, codes = len(self.votes.annotators), self.labelling.codes
        last = np.zeros(count, np.int32)
        last[annotator] = label
        always = mean_by(annotator, label == last[annotator], count) > 1 - accuracy.CONSTANT_UP_TO
        busy = np.bincount(annotator, minlength=count) >= accuracy.LEAST_VOTES
        rare = np.bincount(codes[codes >= 0], minlength=label.max() + 1)[last] < len(codes) / 2
        return {DUPLICATE: self.is_copy, CONSTANT: always & busy & rare}

    @cached_property
    def agreement(self) -> Agreement:
        item, _, label = self.votes.to_triples()
        return within_strata(item, label, np.zeros_like(item))


class AnswerAudit(Audited):
    def _no_classes(self, *_: Any) -> Any:
        raise InputError(
            "Free answers have no classes to share out. Their audit has accuracy, annotators and "
            "accept."
        )

    shares = differences = _no_classes  # type: ignore[assignment]


class Answers(BallotKind):
    trust = AnswerTrust
    audited = AnswerAudit

    def reading(self, model: Fitted) -> dict[str, Any]:
        return {}

    def filled(self, laid: Laid, votes: Any, model: Fitted) -> Ballots:
        """A vote's `value` is a hash of its answer, the same in any file and any spelling."""
        keys = pd.util.hash_array(keys_of(votes.classes).to_numpy(object), categorize=False)
        return replace(laid.ballots, value=keys[laid.ballots.label])

    def placed(self, verdict: Verdict, laid: Laid, **parts: Any) -> Labelling:
        ballots, gold = laid.ballots, parts.get("gold")
        first = ballots.cells(ballots.label)[1]
        row, answer = laid.rows[ballots.item[first]], ballots.label[first]
        chance = np.maximum(verdict.value[first], 1e-30)
        if gold is not None:
            kept, known = gold[row] < 0, np.flatnonzero(gold >= 0)
            row, answer = np.append(row[kept], known), np.append(answer[kept], gold[known])
            chance = np.append(chance[kept], np.ones(len(known)))
        return Chosen(
            probabilities=csr_array((chance, (row, answer)), parts["votes"].shape[::2]), **parts
        )

    def support(self, verdict: Verdict, ballots: Ballots, labelling: Any, row: int) -> np.ndarray:
        chance, backing = np.zeros(ballots.items), ballots.label == labelling.codes[row]
        chance[ballots.item[backing]] = verdict.value[backing]
        return log_odds(chance)


KIND = Answers()
