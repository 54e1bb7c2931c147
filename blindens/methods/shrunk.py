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
    """Each confusion matrix is pulled toward the panel's pattern of errors, at its own skill.

    Attributes:
        max_iter: The most iterations.
        tol: Stop once less than this share of probability changes class in an iteration.
        strength: The pull, in votes per column. Left out, the marginal likelihood chooses it.
        anchor: The share of majority vote that each M-step mixes into the posterior. It keeps
            the classes from drifting where annotators are not independent.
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
