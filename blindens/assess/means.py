"""What checked items show about a mean, where the votes are numbers or lie on a scale."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np
import pandas as pd

from blindens.assess.audit import Auditor
from blindens.assess.checks import Checks
from blindens.assess.learning import Lesson
from blindens.assess.systems import Systems, places
from blindens.kinds.labelling import Labelling
from blindens.stats.intervals import Estimate, mean_by, mean_intervals
from blindens.stats.ranking import Scores
from blindens.stats.tally import votes_on


def auditor_for(labelling: Labelling) -> type[Auditor]:
    """The auditor that suits a labelling's kind of vote."""
    return MeanAuditor if labelling.has_mean else Auditor


class MeanAuditor(Auditor):
    """Measures numbers as shares of their range, since the audit's estimators take shares.

    That range is the one of the labels and the checks, and of the whole scale if there is one. An
    interval holds as far as no unchecked truth lies outside it.
    """

    def __init__(
        self, labelling: Labelling, checks: Checks, level: float, lesson: Lesson | None = None
    ) -> None:
        super().__init__(labelling, checks, level, lesson)
        self.truth, scale = (
            checks.numbers,
            np.empty(0) if labelling.is_number else self.votes.scores,
        )
        self.label = self._numbers_of(labelling)
        ends = np.concatenate([self.truth, labelling.expected, scale])
        self.least, self.width = np.nanmin(ends), np.nanmax(ends) - np.nanmin(ends) or 1.0

    def mean(self, by: object = None) -> pd.DataFrame:
        """The table that `Audit.mean` gives."""
        domain, names = self.domains(by)
        true, predicted = self._as_shares(self.truth, self.labelling.expected)
        found = self.rates(domain, len(names), true, predicted)
        index = pd.Index(["all"], name="system") if by is None else pd.Index(names["system"])
        figures = self.least + self.width * np.array(found)
        counted = mean_by(
            domain[domain >= 0], self._numbers_of(self.shipped)[domain >= 0], len(names)
        )
        return pd.DataFrame(figures.T, index, ["mean", "low", "high"]).assign(counted=counted)

    def mean_scores(self, systems: Systems) -> Scores:
        """Each system's true mean."""
        ends = self.least, self.least + self.width
        return self.pooled(systems, self.label, self.truth, ends)

    def mean_difference(self, systems: Systems, first: Hashable, second: Hashable) -> pd.DataFrame:
        """The difference between two systems' means."""
        systems = systems.shared_by(first, second)
        sides = places(systems.names, first, second)
        found = self.mean_scores(systems).difference(*sides, self.level)
        return pd.DataFrame(np.array([found]), ["mean"], ["difference", "low", "high"])

    def error(self, label: np.ndarray | None = None) -> Estimate:
        """The mean absolute error of the labels, or of others for the same items."""
        misses = ((self.label if label is None else label) - self.truth)[self.checks.sample]
        found = self._mean_misses(np.zeros(len(misses), int), 1, misses, self.strict_level)[:, 0]
        unchecked = 1 - len(misses) / len(self.checks.pool)
        if self.lesson is not None and unchecked:  # they are a sample too, and may be few
            found = found[0] + (found - found[0]) / np.sqrt(unchecked)
        return Estimate(*found.clip(0).tolist())

    @property
    def within_range(self) -> float:
        """The share of the sample's ratings that lie within 1.96 standard errors of the truth."""
        rows = self.checks.sample
        return float(
            np.mean(abs(self.label - self.truth)[rows] <= 1.96 * self.labelling.doubt()[rows])
        )

    def measure(self, guesses: np.ndarray) -> dict[str, float]:
        if not self.labelling.is_number:
            return super().measure(guesses)
        label = np.nan_to_num(guesses, nan=np.nanmean(self.label))
        return dict(zip(("error", "low", "high"), self.error(label), strict=True))

    @cached_property
    def annotators(self) -> pd.DataFrame:
        """A number is never exactly right, so it is the size of the misses that is measured."""
        if not self.labelling.is_number:
            return super().annotators
        ids, rows = self.votes.annotators.rename("annotator"), self.checks.sample
        item, annotator, label = votes_on(self.votes, rows)
        misses = self.votes.scores[label] - self.truth[rows[item]]
        found = self._mean_misses(annotator, len(ids), misses, self.level)
        table = pd.DataFrame(found.T, ids, ["error", "low", "high"])
        table["checked"] = np.bincount(annotator, minlength=len(ids))
        return table.iloc[: 0 if self.votes.anonymous else None]

    def _numbers_of(self, labelling: Labelling) -> np.ndarray:
        return labelling.expected if labelling.is_number else self.votes.scores[labelling.codes]

    def _as_shares(self, *columns: np.ndarray) -> list[np.ndarray]:
        return [(numbers - self.least) / self.width for numbers in columns]

    def _mean_misses(
        self, domain: np.ndarray, domains: int, misses: np.ndarray, level: float
    ) -> np.ndarray:
        """Each domain's mean absolute miss and the ends of its interval, as three rows."""
        worst = np.full(domains, self.width)
        np.maximum.at(worst, domain, abs(misses))
        found = np.array(mean_intervals(domain, abs(misses), 0 * worst, worst, level))
        found[0, np.bincount(domain, minlength=domains) == 0] = np.nan
        return found
