"""Moment matching for independent annotators: the one-level case of Algorithm 1."""

from dataclasses import dataclass

from jaxtyping import Array, Float, PRNGKeyArray

from blindens import core
from blindens.data.problem import Fit, Independent, Problem
from blindens.methods.base.moment_matching import MomentMatching, counted


@dataclass(frozen=True, kw_only=True)
class Moments(MomentMatching[Independent], padding=True, traced=True):
    """Independent annotators, whose confusion matrices are matched to the votes' moments.

    This is the one-level case of `Dependent`: equation (9) of Traganitis and Giannakis (2018) over
    all annotators as one group, whose hidden label is the class. Use it for an estimate that does
    not start from majority vote. It departs from the paper as `Dependent` does.

    Moments are matched up to `order` 2 or 3. On the "stored" `route` they take one pass over the
    votes, and an iteration then costs O(M³K⁴) for M annotators and K classes, whatever the number
    of items. On the "matrix_free" route an iteration costs at most O(VK²), for V votes. The
    `solver` is "projected_gradient" or "tensorly", and runs from `restarts` starts until `max_iter`
    or `tol`, as in `core.solve`. Each cell of a matrix then gets a count of `smoothing`. The
    `decision` is "map", or "ml" to ignore the class balance.

    Examples:
        >>> from blindens import aggregate
        >>> from blindens.methods import Moments
        >>> votes = 20 * [[0, 0, 0, 0], [1, 1, 1, 0]]  # the last annotator always votes 0
        >>> aggregate(votes, method=Moments()).model.predict([[1, -1, -1, 0]]).labels.tolist()
        [1]
    """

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
