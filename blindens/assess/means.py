"""What checked items show about a mean, where the votes are numbers or lie on a scale."""

from functools import cached_property

import numpy as np
import pandas as pd

from blindens.assess.audit import Auditor
from blindens.data.ids import match_ids
from blindens.io.columns import as_numbers
from blindens.kinds.labelling import Labelling
from blindens.stats.intervals import Estimate, mean_by, mean_intervals
from blindens.stats.tally import votes_on


def auditor_of(labelling: Labelling, checked: object, level: float) -> Auditor:
    """The auditor that suits a labelling's kind of vote."""
    return (MeanAuditor if labelling.has_mean else Auditor)(labelling, checked, level)


class MeanAuditor(Auditor):
    """Measures numbers as shares of their range, since the audit's estimators take shares.

    That range is the one of the labels and the checks, and of the whole scale if there is one. An
    interval holds as far as no unchecked truth lies outside it.
    """

    def __init__(self, labelling: Labelling, checked: object, level: float) -> None:
        super().__init__(labelling, checked, level)
        checks, scale = self.checks, np.empty(0) if labelling.is_number else self.votes.scores
        numbers = checks.classes.to_numpy(float) if labelling.is_number else scale
        self.truth = np.append(numbers, np.nan)[checks.truth]
        # A check that is a mean of scores counts as it is, and not as the nearest class.
        exact, rows = as_numbers(checks.given)[0], match_ids(checks.given.index, self.votes.items)
        kept = np.isfinite(exact) & (rows >= 0) & (checks.truth[rows] >= 0)
        self.truth[rows[kept]] = exact[kept]
        self.label = (
            labelling.expected if labelling.is_number else self.votes.scores[labelling.codes]
        )
        ends = np.concatenate([self.truth, labelling.expected, scale])
        self.least, self.width = np.nanmin(ends), np.nanmax(ends) - np.nanmin(ends) or 1.0

    def mean(self, by: object = None) -> pd.DataFrame:
        """The table that `Audit.mean` gives."""
        domain, names = self.domains(by)
        found = self.rates(
            domain, len(names), *self._as_shares(self.truth, self.labelling.expected)
        )
        index = pd.Index(["all"], name="system") if by is None else pd.Index(names["system"])
        figures = self.least + self.width * np.array(found)
        counted = mean_by(domain[domain >= 0], self.label[domain >= 0], len(names))
        return pd.DataFrame(figures.T, index, ["mean", "low", "high"]).assign(counted=counted)

    def mean_difference(self, sides: list[np.ndarray], prompt: np.ndarray) -> pd.DataFrame:
        """The difference between the means of two `sides`."""
        found = self.difference(
            sides, prompt, *self._as_shares(self.labelling.expected, self.truth)
        )
        return pd.DataFrame(self.width * np.array([found]), ["mean"], ["difference", "low", "high"])

    def error(self, label: np.ndarray | None = None) -> Estimate:
        """The mean absolute error of the labels, or of others for the same items."""
        misses = ((self.label if label is None else label) - self.truth)[self.checks.sample]
        return Estimate(*self._mean_misses(np.zeros(len(misses), int), 1, misses)[:, 0].tolist())

    def measure(self, other: Labelling) -> dict[str, float]:
        if not self.labelling.is_number:
            return super().measure(other)
        label = np.nan_to_num(other.expected, nan=np.nanmean(self.label))
        return dict(zip(("error", "low", "high"), self.error(label), strict=True))

    @cached_property
    def annotators(self) -> pd.DataFrame:
        """A number is never exactly right, so it is the size of the misses that is measured."""
        if not self.labelling.is_number:
            return super().annotators
        ids, rows = self.votes.annotators.rename("annotator"), self.checks.sample
        item, annotator, label = votes_on(self.votes, rows)
        misses = self.votes.scores[label] - self.truth[rows[item]]
        found = self._mean_misses(annotator, len(ids), misses)
        table = pd.DataFrame(found.T, ids, ["error", "low", "high"])
        table["checked"] = np.bincount(annotator, minlength=len(ids))
        return table.iloc[: 0 if self.votes.anonymous else None]

    def _as_shares(self, *columns: np.ndarray) -> list[np.ndarray]:
        return [(numbers - self.least) / self.width for numbers in columns]

    def _mean_misses(self, domain: np.ndarray, domains: int, misses: np.ndarray) -> np.ndarray:
        """Each domain's mean absolute miss and the ends of its interval, as three rows."""
        worst = np.full(domains, self.width)
        np.maximum.at(worst, domain, abs(misses))
        found = np.array(mean_intervals(domain, abs(misses), 0 * worst, worst, self.level))
        found[0, np.bincount(domain, minlength=domains) == 0] = np.nan
        return found
