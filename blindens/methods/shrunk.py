"""Dawid-Skene with shrinkage, for annotators with few votes."""

from dataclasses import dataclass

from jaxtyping import Array, Float, PRNGKeyArray

from blindens._util.options import option
from blindens.data.problem import Fit, Problem
from blindens.methods.base.em import EMMethod
from blindens.stats.shrunk_em import ShrunkParams, fit_shrunk, shrunk_m_step, weighted_log_scores


@dataclass(frozen=True, kw_only=True)
class Shrunk(EMMethod[ShrunkParams], padding=True):
    """Each confusion matrix is pulled toward the panel's pattern of errors, at its own skill.

    Attributes:
        strength: The pull, in votes per column. Left out, the marginal likelihood chooses it.
        anchor: The share of majority vote that each M-step mixes into the posterior. It keeps
            the classes from drifting where annotators are not independent.
    """

    tol: float = option(1e-4, least=0)
    strength: float | None = option(None, above=0)
    anchor: float = option(0.0, least=0, most=1)

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[ShrunkParams]:
        return fit_shrunk(
            problem,
            strength=self.strength,
            anchor=self.anchor,
            max_iter=self.max_iter,
            tol=self.tol,
        )

    def m_step(
        self, problem: Problem, posterior: Float[Array, "N K"], params: ShrunkParams
    ) -> ShrunkParams:
        return shrunk_m_step(problem, posterior, params, fixed=self.strength is not None)

    def log_scores(self, params: ShrunkParams, problem: Problem) -> Float[Array, "N K"]:
        return weighted_log_scores(params, problem.panel)
