"""Ordered classes: a vote is a class on a scale. It is fitted as a label, and read as a score."""

from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from blindens.data.labels import TIE
from blindens.kinds.base import Kind
from blindens.kinds.labelling import Labelling, Traits
from blindens.kinds.readers.ordered import OrderedReader
from blindens.methods.table import build
from blindens.stats import metrics
from blindens.stats.agreement import Agreement, on_a_scale
from blindens.stats.evidence import Evidence
from blindens.stats.lines import lines


class OrderedLabelling(Labelling):
    """Under a method for a scale, a label is the posterior median, which misses by the least."""

    baseline, wording, score = "the median vote", "on a scale of {classes}", "mean_absolute_error"
    has_mean = True

    def decided(self) -> np.ndarray:
        if "labels" in self.model.method.kinds:
            return super().decided()
        below = self.probabilities.cumsum(1)
        return (below < below[:, -1:] / 2 - TIE).sum(1, dtype=np.int32)

    def plain(self) -> Self:
        return replace(super().plain(), model=replace(self.model, method=build("median")))

    def graded(self, truth: np.ndarray, classes: pd.Index) -> metrics.Graded:
        rows, confidence = truth >= 0, self.probability_of(self.codes)
        return metrics.Graded(truth[rows], confidence[rows], 1.0 * (self.codes == truth)[rows])

    def scores(self, truth: np.ndarray, classes: pd.Index) -> dict[str, float]:
        misses = np.abs(self.votes.scores[self.codes] - self.votes.scores[truth])[truth >= 0]
        return super().scores(truth, classes) | {"mean_absolute_error": float(misses.mean())}

    def agreement(self) -> Agreement:
        """Krippendorff's ordinal distance is that between the classes' middle ranks."""
        item, _, label = self.votes.to_triples()
        counts = np.bincount(label[np.bincount(item)[item] > 1], minlength=len(self.votes.classes))
        return on_a_scale(item, (counts.cumsum() - counts / 2)[label, None])

    def traits(self, evidence: Evidence | None) -> Traits:
        """A harsh judge is seldom exactly right, so only one who runs backwards is flagged."""
        assert evidence is not None
        (item, annotator, vote), scores = evidence.votes, self.votes.scores
        mean = evidence.posterior @ scores
        variance = np.maximum(evidence.posterior @ scores**2 - mean**2, 0)
        found = lines(annotator, evidence.annotators, scores[vote], mean[item], variance[item])
        columns = {"harshness": -found.offset, "correlation": found.correlation}
        return Traits(columns, backwards=found.backwards())


class Ordered(Kind):
    name, reader, default, baseline = "ordered", OrderedReader(), "ordinal", "median"
    labelling = OrderedLabelling


KIND = Ordered()
