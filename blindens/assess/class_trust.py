"""Whom to trust, where the votes share a set of classes."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from blindens._util.wording import counted, few
from blindens.assess.trust import CONSTANT, DUPLICATE, WORSE, Trust
from blindens.kinds.labelling import Labelling, Traits
from blindens.stats import accuracy
from blindens.stats.copies import find_copies
from blindens.stats.dependence import SLIGHT, Dependence, Residuals
from blindens.stats.evidence import Evidence
from blindens.stats.tally import Tally, tally


def trust_in(labelling: Labelling) -> Trust:
    """The judgement of a labelling's annotators that suits its votes."""
    return (Trust if labelling.votes.open_ended else ClassTrust)(labelling)


class ClassTrust(Trust):
    """Judges each vote by the probability that the labelling gives to its class."""

    def __init__(self, labelling: Labelling) -> None:
        super().__init__(labelling)
        if self.votes.anonymous:
            self.constant, self._readings = np.zeros(0, bool), [self._as_given]

    @cached_property
    def per_item(self) -> np.ndarray:
        return self.tally.votes

    @cached_property
    def traits(self) -> Traits:
        return self.labelling.traits(self.evidence)

    @cached_property
    def tally(self) -> Tally:
        return tally(self.votes, self.labelling.codes, self.labelling.gold)

    @property
    def _features(self) -> bool:
        return self.model.encoder is not None

    @cached_property
    def _as_given(self) -> Evidence:
        return Evidence.gather(
            self.votes, self.labelling.probabilities, self.labelling.gold, self.tally.votes
        )

    @cached_property
    def _readings(self) -> list[Evidence]:
        """The ways to take the result's probabilities, the most cautious first.

        Those of one model of errors, or that checks have corrected, are taken as they are, and mere
        scores are sharpened. Those of a compound method may hold back for mistakes that it cannot
        see, so both are kept.
        """
        found, method = self._as_given, self.model.method
        modelled = "confusion" in self.model.params or self.model.corrections
        if modelled or self.labelling.miscalibration or not len(self.votes):
            return [found]
        if method.uses_groups or self._features:
            return [found, accuracy.sharpened(found, self.original, least=1)]
        if method.anonymous and self.copies:
            found = found.recounted(self.original)
        return [accuracy.sharpened(found, self.original)]

    @cached_property
    def evidence(self) -> Evidence:
        """The votes, and the probabilities that they are judged by."""
        first, last = self._readings[0], self._readings[-1]
        return (
            first
            if first is last
            else replace(first, posterior=(first.posterior + last.posterior) / 2)
        )

    @property
    def sharp(self) -> Evidence:
        """What dependence is shown by, as in a fit. Flattening would pass for shared mistakes."""
        return self._readings[-1]

    @property
    def sampled(self) -> bool:
        """Whether the annotators' figures come from a sample of the items."""
        return len(self.evidence.ids) < len(self.votes.items)

    @cached_property
    def constant(self) -> np.ndarray:
        return accuracy.is_constant(self._as_given)

    @cached_property
    def original(self) -> np.ndarray:
        found, fit = self._as_given, self.labelling.fit
        if fit is None or fit.voters is None:
            voter = find_copies(found.votes, (len(found.ids), *self.votes.shape[1:])).voter
        else:
            voter = len(fit.voters) + np.arange(len(self.votes.annotators))
            voter[self.votes.annotators.get_indexer(self.model.annotators)] = fit.voters
        _, first, place = np.unique(voter, return_index=True, return_inverse=True)
        return self.labelling.confirmed_copies(first[place])

    def _dependence(self, found: Evidence) -> tuple[Residuals, Dependence]:
        """The dependence among annotators who are not constant, with copies counted once."""
        varying = found.keeping(~self.constant[found.votes.annotator])
        return varying.one_vote_per(self.original).dependence()

    @cached_property
    def groups(self) -> tuple[np.ndarray, np.ndarray]:
        """The fit's groups or else the copies, with the correlations that the labels leave."""
        group = self.blocks
        if not (several := np.bincount(group, minlength=2 * len(group)) > 1).any():
            return group, 1.0 * several
        residuals, dependence = self.sharp.dependence()
        return group, dependence.within(group[residuals.watched], len(several))

    @cached_property
    def effective_votes(self) -> float:
        """Each vote counts as one over its annotator's design effect."""
        residuals, dependence = self._dependence(self.sharp)
        worth = residuals.cast / residuals.design_effect(dependence)
        return float(worth.sum() / max(1, np.count_nonzero(self.sharp.per_item)))

    @property
    def overruled(self) -> int:
        return int(self.tally.overruled.sum())

    @property
    def overturned(self) -> int:
        """The overruled items whose votes were unanimous."""
        return int((self.tally.overruled & self.tally.unanimous).sum())

    @cached_property
    def flags(self) -> dict[str, np.ndarray]:
        constant, backwards = self.traits.constant, self.traits.backwards
        if backwards is None:
            backwards = (
                accuracy.is_worse_than_chance(self.evidence, self._accuracy) & ~self.constant
            )
        constant = self.constant if constant is None else self.constant & constant
        return {DUPLICATE: self.is_copy, CONSTANT: constant, WORSE: backwards}

    @cached_property
    def merit(self) -> tuple[np.ndarray, ...]:
        """Probabilities that come from the voters may be bold or timid, so both ends move."""
        estimate, low, high, *_ = self._accuracy
        margin = self.labelling.miscalibration * np.sqrt(estimate * (1 - estimate))
        return estimate, (low - margin).clip(0), (high + margin).clip(0, 1)

    @cached_property
    def _accuracy(self) -> accuracy.Accuracy:
        shared = 0.0
        if not self.labelling.miscalibration:
            residuals, dependence = self._dependence(self._readings[0])
            shared = min(residuals.misfit(dependence).most / SLIGHT, 1) ** 2
        return accuracy.accuracy(
            self.evidence, self._readings, self.original, features=self._features, shared=shared
        )

    @property
    def notices(self) -> list[str]:
        if not self.overturned:
            return super().notices
        items = self.votes.items[self.tally.overruled & self.tally.unanimous]
        return [
            *super().notices,
            f"The model overturns {counted(len(items), 'unanimous item')}: {few(items)}. Look at "
            "some: if the votes were right, this method does not suit them.",
        ]

    @cached_property
    def diagnostics(self) -> dict[str, Any]:
        overruled = {"overruled": self.overruled, "overruled_unanimous": self.overturned}
        return super().diagnostics | overruled
