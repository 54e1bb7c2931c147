"""One sample of votes, with all that `auto` measures and fits on it."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import jax
import numpy as np
from jaxtyping import PRNGKeyArray

from blindens._kernels.arrays import to_host
from blindens.data.panels import OnHost, on_host
from blindens.data.problem import Fit, Problem
from blindens.stats.copies import merge_copies
from blindens.stats.groups import Survey
from blindens.stats.shrunk_em import MAX_ITER, Schedule, fit_independent, untrained
from blindens.stats.standing import Standing, standing


class Learner(Survey):
    """A survey whose fits start from the annotators' standing.

    Attributes:
        scale: How many items each item of the sample stands for.
        without: The parts of `auto` that are switched off.
        has_matrices: Whether the classes are few enough for a confusion matrix per annotator.
    """

    def __init__(
        self,
        sample: Problem,
        cast: OnHost,
        key: PRNGKeyArray,
        scale: float,
        without: Collection[str],
    ) -> None:
        super().__init__(sample, cast, key)
        self.votes, self.key, self.scale, self.without = cast, key, float(scale), without
        self.has_matrices = sample.panel.affords_matrices

    def merged(self, speaker: np.ndarray) -> "Learner":
        """Make a learner in which annotators with one `speaker` have one vote between them."""
        sample = replace(self.sample, panel=merge_copies(self.sample.panel, speaker))
        return Learner(sample, on_host(sample.panel), self.key, self.scale, self.without)

    @property
    def presence_effect(self) -> float:
        """How much it tells about an item who voted on it. In a panel with no gaps, nothing."""
        (item, _, _), (items, annotators, _) = self.votes
        return 0.0 if len(item) == items * annotators else self.standing.presence_effect

    @cached_property
    def standing(self) -> Standing:
        """Each annotator's weight and presence. Only the confusion matrices use the presence."""
        found = standing(*self.votes)
        if "presence" not in self.without and self.has_matrices:
            return found
        return found._replace(
            presence=0 * found.presence, intercept=0 * found.intercept, presence_effect=0.0
        )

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

    def fit_weighted(self, weights: np.ndarray | None = None, max_iter: int = MAX_ITER) -> Fit:
        """Fit the richest model that the votes afford. A group starts at its discount."""
        return self.fit(weights, matrices=self.has_matrices, pooling=weights, max_iter=max_iter)

    def scaled(self, fit: Fit) -> Fit:
        """Scale a fit's counts up from the sample to all items."""
        counts = {name: x for name, x in fit.params.items() if name.endswith("counts")}
        scaled = jax.tree.map(lambda x: to_host(x) * self.scale, counts)
        return replace(fit, params={**fit.params, **scaled})
