"""One sample of votes, with all that `auto` measures and fits on it."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import jax
import numpy as np
from jaxtyping import PRNGKeyArray

from blindens._kernels.arrays import to_host
from blindens.data.problem import Fit, Problem
from blindens.data.selection import OnHost, on_host
from blindens.methods.auto.models import Coins, Matrices, learn
from blindens.stats.copies import merge_copies
from blindens.stats.groups import Survey
from blindens.stats.shrunk_em import FIRST_STRENGTH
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
        self.survey = Survey(sample, key, lambda: self.first, self._discounted, votes)

    def merged(self, speaker: np.ndarray) -> "Learner":
        """The same, where annotators with one `speaker` have one vote between them."""
        sample = replace(self.sample, panel=merge_copies(self.sample.panel, speaker))
        return Learner(sample, on_host(sample.panel), self.scale, self.key, presence=self._presence)

    @property
    def sway(self) -> float:
        """That of the `standing`, which a panel with no gaps need not work out."""
        (item, _, _), (items, annotators, _) = self.votes
        return 0.0 if len(item) == items * annotators else self.standing.sway

    @cached_property
    def standing(self) -> Standing:
        """Only the confusion matrices take account of who votes."""
        found = standing(*self.votes)
        if self._presence and self.has_matrices:
            return found
        return found._replace(presence=0 * found.presence, intercept=0 * found.intercept, sway=0.0)

    @cached_property
    def first(self) -> Fit:
        """The richest of the models, run to its end."""
        return self.matrices() if self.has_matrices else self.coins()

    def matrices(self, weights: np.ndarray | None = None, **options: Any) -> Fit[Matrices]:
        """A confusion matrix for each annotator, whose log-likelihood has these `weights`."""
        annotators, classes = self.standing.presence.shape
        empty = np.zeros((annotators, classes, classes), np.float32)
        past = {"confusion": empty, "counts": empty, "class_counts": np.zeros(classes)}
        past |= {"presence": self.standing.presence, "intercept": self.standing.intercept}
        return self._learnt(past | {"strength": FIRST_STRENGTH}, weights, **options)

    def coins(self, weights: np.ndarray | None = None, **options: Any) -> Fit[Coins]:
        """One accuracy for each annotator."""
        zeros = np.zeros(self.sample.panel.annotators)
        return self._learnt(
            dict.fromkeys(("weight", "right_counts", "counts"), zeros), weights, **options
        )

    def _discounted(self, _: Problem, weights: np.ndarray | None = None, **options: Any) -> Fit:
        """For the survey, which starts a group at its discount and not at its standing."""
        fit = self.matrices if self.has_matrices else self.coins
        return fit(weights, pooling=weights, **options)

    def _learnt(
        self,
        past: dict[str, Any],
        weights: np.ndarray | None,
        pooling: np.ndarray | None = None,
        **options: Any,
    ) -> Fit:
        panel = self.sample.panel
        past = past | {
            "prior": np.zeros(panel.classes),
            "weights": np.ones(panel.annotators) if weights is None else weights,
            "skill_votes": self.standing.strength,
        }
        past = {name: np.asarray(x, np.float32) for name, x in past.items()}
        pooling = self.standing.weights if pooling is None else pooling.astype(np.float32)
        return learn(self.sample, past, pooling, scale=self.scale, **options)


def scaled(fit: Fit, scale: float) -> Fit:
    """With the counts of all the items that its sample stands for."""
    counts = {name: x for name, x in fit.params.items() if name.endswith("counts")}
    return replace(fit, params={**fit.params, **jax.tree.map(lambda x: to_host(x) * scale, counts)})
