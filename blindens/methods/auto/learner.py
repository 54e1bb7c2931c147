"""One sample of votes, with all that `auto` measures and fits on it."""

import weakref
from dataclasses import replace
from functools import cached_property, partial

import jax
import numpy as np
from jaxtyping import PRNGKeyArray

from blindens._kernels.arrays import to_host
from blindens.data.panels import OnHost, on_host
from blindens.data.problem import Fit, Problem
from blindens.stats.copies import merge_copies
from blindens.stats.groups import Survey
from blindens.stats.shrunk_em import (
    MAX_ITER,
    Schedule,
    fit_independent,
    untrained,
)
from blindens.stats.standing import Standing, standing


class Learner:
    """Fits the models to one sample.

    Attributes:
        survey: The dependence in the sample's votes.
        has_matrices: Whether the classes are few enough for a confusion matrix per annotator.
    """

    def __init__(
        self, sample: Problem, votes: OnHost, scale: float, key: PRNGKeyArray, *, presence: bool
    ) -> None:
        self.sample, self.votes, self.scale, self.key = sample, votes, float(scale), key
        self.has_matrices, self._presence = sample.panel.affords_matrices, presence
        own = weakref.proxy(self)  # a cycle would keep the sample until Python next collects
        self.survey = Survey(
            sample, key, lambda: own.first, partial(Learner._discounted, own), votes
        )

    def merged(self, speaker: np.ndarray) -> "Learner":
        """Make a learner in which annotators with one `speaker` have one vote between them."""
        sample = replace(self.sample, panel=merge_copies(self.sample.panel, speaker))
        return Learner(sample, on_host(sample.panel), self.scale, self.key, presence=self._presence)

    @property
    def presence_effect(self) -> float:
        """How much it tells about an item who voted on it. In a panel with no gaps, nothing."""
        (item, _, _), (items, annotators, _) = self.votes
        return 0.0 if len(item) == items * annotators else self.standing.presence_effect

    @cached_property
    def standing(self) -> Standing:
        """Each annotator's weight and presence. Only the confusion matrices use the presence."""
        found = standing(*self.votes)
        if self._presence and self.has_matrices:
            return found
        return found._replace(
            presence=0 * found.presence, intercept=0 * found.intercept, presence_effect=0.0
        )

    @cached_property
    def first(self) -> Fit:
        """The richest model that the votes afford, run to convergence."""
        return self.fit(matrices=self.has_matrices)

    def fit(
        self,
        weights: np.ndarray | None = None,
        *,
        matrices: bool,
        pooling: np.ndarray | None = None,
        max_iter: int = MAX_ITER,
    ) -> Fit:
        """Fit a confusion matrix, or else one accuracy, for each annotator.

        `weights` multiply the annotators' log-likelihoods. EM starts from the votes as `pooling`
        weighs them, which by default is by the annotators' standing.
        """
        standing = self.standing
        given = {"presence": standing.presence, "intercept": standing.intercept} if matrices else {}
        past = untrained(
            self.sample.panel,
            matrices=matrices,
            weights=weights,
            skill_votes=standing.strength,
            **given,
        )
        pooling = standing.weights if pooling is None else pooling.astype(np.float32)
        return fit_independent(self.sample, past, Schedule(max_iter, scale=self.scale), pooling)

    def _discounted(self, _: Problem, weights: np.ndarray | None = None, *, max_iter: int) -> Fit:
        """The fit for the search for groups, which starts a group at its discount."""
        return self.fit(weights, matrices=self.has_matrices, pooling=weights, max_iter=max_iter)


def scaled(fit: Fit, scale: float) -> Fit:
    """Scale a fit's counts up from its sample to all items."""
    counts = {name: x for name, x in fit.params.items() if name.endswith("counts")}
    return replace(fit, params={**fit.params, **jax.tree.map(lambda x: to_host(x) * scale, counts)})
