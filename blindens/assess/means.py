"""What checked items show about a mean, where the votes are numbers or lie on a scale."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np
import pandas as pd

from blindens.assess.audit import Auditor
from blindens.assess.systems import Systems, values_of
from blindens.kinds.labelling import Labelling
from blindens.stats.intervals import Estimate, mean_by, mean_intervals
from blindens.stats.tally import votes_on


def auditor_for(labelling: Labelling) -> type[Auditor]:
    """The auditor that suits a labelling's kind of vote."""
    return MeanAuditor if labelling.has_mean else Auditor


class MeanAuditor(Auditor):
    """Measures numbers as shares of their range, since the audit's estimators take shares.

    That range is the one of the labels and the checks, and of the whole scale if there is one. An
    interval holds as far as no unchecked truth lies outside it.
    """

    @cached_property
    def label(self) -> np.ndarray:
        """Each label as a number."""
        return values_of(self.labelling)

    @cached_property
    def ends(self) -> tuple[float, float]:  # type: ignore[override]
        scale = np.empty(0) if self.labelling.is_number else self.votes.scores
        numbers = np.concatenate([self.checks.numbers, self.labelling.expected, scale])
        least, most = np.nanmin(numbers), np.nanmax(numbers)
        return least, most if most > least else least + 1

    def mean(self, by: object = None) -> pd.DataFrame:
        """The table that `Audit.mean` gives."""
        (domain, names), least, width = self.domains(by), self.ends[0], np.ptp(self.ends)
        shares = ((x - least) / width for x in (self.checks.numbers, self.labelling.expected))
        figures = least + width * np.array(self.rates(domain, len(names), *shares))
        index = pd.Index(["all"], name="system") if by is None else pd.Index(names["system"])
        counted = mean_by(domain[domain >= 0], values_of(self.shipped)[domain >= 0], len(names))
        return pd.DataFrame(figures.T, index, ["mean", "low", "high"]).assign(counted=counted)

    def mean_difference(self, systems: Systems, first: Hashable, second: Hashable) -> pd.DataFrame:
        """The difference between two systems' means."""
        shared = systems.shared_by(first, second)
        return self._differences(shared, (first, second), [None], pd.Index(["mean"]))

    def error(self, label: np.ndarray | None = None) -> Estimate:
        """The mean absolute error of the labels, or of others for the same items."""
        label = self.label if label is None else label
        misses = (label - self.checks.numbers)[self.checks.sample]
        found = self._mean_misses(np.zeros(len(misses), int), 1, misses, self.strict_level)[:, 0]
        unchecked = 1 - len(misses) / len(self.checks.pool)
        if self.lesson is not None and unchecked:  # they are a sample too, and may be few
            found = found[0] + (found - found[0]) / np.sqrt(unchecked)
        return Estimate(*found.clip(0).tolist())

    @property
    def within_range(self) -> float:
        """The share of the sample's ratings that lie within 1.96 standard errors of the truth."""
        near = abs(self.label - self.checks.numbers) <= 1.96 * self.labelling.doubt()
        return float(near[self.checks.sample].mean())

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
        misses = self.votes.scores[label] - self.checks.numbers[rows[item]]
        found = self._mean_misses(annotator, len(ids), misses, self.level)
        table = pd.DataFrame(found.T, ids, ["error", "low", "high"])
        table["checked"] = np.bincount(annotator, minlength=len(ids))
        return table.iloc[: 0 if self.votes.anonymous else None]

    def _mean_misses(
        self, domain: np.ndarray, domains: int, misses: np.ndarray, level: float
    ) -> np.ndarray:
        """Each domain's mean absolute miss and the ends of its interval, as three rows."""
        worst = np.full(domains, np.ptp(self.ends))
        np.maximum.at(worst, domain, abs(misses))
        found = np.array(mean_intervals(domain, abs(misses), 0 * worst, worst, level))
        found[0, np.bincount(domain, minlength=domains) == 0] = np.nan
        return found
