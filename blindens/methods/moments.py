"""Moment matching for independent annotators: the one-level case of Algorithm 1."""

from dataclasses import dataclass

from jaxtyping import Array, Float, PRNGKeyArray

from blindens import core
from blindens.data.problem import Fit, Independent, Problem
from blindens.methods.base.moment_matching import MomentMatching, counted


@dataclass(frozen=True, kw_only=True)
class Moments(MomentMatching[Independent], padding=True, traced=True):
    """Equation (9) over all annotators as one group, whose hidden label is the class."""

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Independent]:
        objective = core.objective_for(problem.panel, **self.routing())
        options = {"restarts": self.restarts, "prior": problem.class_prior, **self.solving()}
        top = core.estimate_top(objective, problem.panel.items, key, **options)
        level = counted(top)
        if problem.gold is not None:
            level = self.with_gold(level, problem)
        params: Independent = {"confusion": level["confusion"], "prior": level["prior"]}
        return Fit(
            params=params,
            probabilities=self.posterior(params, problem),
            confusion=params["confusion"],
            diagnostics={"iterations": top.iterations, "converged": top.converged},
        )

    def posterior(self, params: Independent, problem: Problem) -> Float[Array, "N K"]:
        return self.decide(problem.panel, params)
