"""Probabilities: a vote is a distribution over the classes, and so is a method's result."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from blindens.data.votes import Votes
from blindens.kinds.base import Kind, Layout, placed
from blindens.kinds.labelling import Labelling, Traits
from blindens.kinds.readers.probabilities import ProbabilityReader
from blindens.stats.accuracy import LEAST_VOTES
from blindens.stats.agreement import Agreement, on_a_scale
from blindens.stats.evidence import Evidence
from blindens.stats.intervals import mean_by
from blindens.stats.lines import Lines, lines, logits

if TYPE_CHECKING:
    from blindens._kernels.panel import Panel
    from blindens.data.vote_list import VoteList
    from blindens.methods.base.fitted import Fitted

MOST_NUMBERS = 2**22  # votes x classes that the annotators' traits are estimated from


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


KIND = Probabilities()
