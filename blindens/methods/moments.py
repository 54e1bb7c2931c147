"""Moment matching for independent annotators: the one-level case of Algorithm 1."""

from dataclasses import dataclass

from jaxtyping import Array, Float, PRNGKeyArray

from blindens.core.algorithm1 import class_posterior, estimate_top
from blindens.data.problem import Fit, Independent, Problem
from blindens.methods.base.moment_matching import MomentMatching


@dataclass(frozen=True, kw_only=True)
class Moments(MomentMatching[Independent], padding=True):
    """Equation (9) over all annotators as one group, whose hidden label is the class."""

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Independent]:
        panel, solver = problem.panel, self.solver(self.restarts)
        level, ending = estimate_top(
            self.objective(panel), panel.items, key, solver, problem.class_prior
        )
        if problem.gold is not None:
            level = self.with_gold(level, problem)
        params: Independent = {"confusion": level["confusion"], "prior": level["prior"]}
        return Fit(
            params=params,
            probabilities=self.posterior(params, problem),
            confusion=params["confusion"],
            diagnostics=ending._asdict(),
        )

    def posterior(self, params: Independent, problem: Problem) -> Float[Array, "N K"]:
        return class_posterior(problem.panel, params, self.decision)
