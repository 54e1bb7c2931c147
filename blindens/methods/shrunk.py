"""Dawid-Skene with shrinkage, for annotators with few votes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import softmax
from blindens._kernels.compiling import jit
from blindens._util.options import option
from blindens.data.problem import Fit, Problem
from blindens.methods.base.method import Method
from blindens.stats.shrunk_em import (
    MAX_ITER,
    TOL,
    Matrices,
    Schedule,
    fit_independent,
    untrained,
    weighted_log_scores,
)


@dataclass(frozen=True, kw_only=True)
class Shrunk(Method[Matrices], padding=True, traced=True):
    """Dawid-Skene with each confusion matrix shrunk toward the panel's pattern of errors.

    An annotator's target is the pooled matrix, with the odds of an error scaled to that
    annotator's. Use it for many annotators with few votes each. The method is this project's own,
    and an iteration costs about as much as one of `DawidSkene`.

    Attributes:
        max_iter: The most iterations.
        tol: Stop once less than this share of probability changes class in an iteration.
        strength: The pull toward the target, in votes per true class. Left out, the marginal
            likelihood chooses it.
        anchor: The share of majority vote that each M-step mixes into the posterior. It keeps the
            classes from drifting where annotators are not independent.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 20 * [[0, 0, 0], [1, 1, 0]]  # the last annotator always votes 0
        >>> aggregate(votes, method=Shrunk()).model.predict([[1, -1, 0]]).labels.tolist()
        [1]
    """

    batchable: ClassVar[bool] = True
    shardable: ClassVar[bool] = True

    max_iter: int = option(MAX_ITER, least=1, traced=True)
    tol: float = option(TOL, least=0)
    strength: float | None = option(None, above=0)
    anchor: float = option(0.0, least=0, most=1)

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Matrices]:
        past = untrained(problem.panel, matrices=True)
        if fixed := self.strength is not None:
            past = {**past, "strength": np.float32(1) * self.strength}
        schedule = Schedule(self.max_iter, 1.0 * self.tol, anchor=1.0 * self.anchor, fixed=fixed)
        return fit_independent(problem, past, schedule)

    @jit
    def posterior(self, params: Matrices, problem: Problem) -> Float[Array, "N K"]:
        return softmax(weighted_log_scores(params, problem.panel))[0]
