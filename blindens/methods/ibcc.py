"""Independent Bayesian classifier combination (Kim and Ghahramani 2012), by variational Bayes."""

from dataclasses import dataclass

import jax.numpy as jnp
from jaxtyping import Array, Float

from blindens._kernels.arrays import log, normalise
from blindens._util.options import option
from blindens.core.em import expected_log
from blindens.data.problem import Independent, Problem
from blindens.methods.base.em import EMMethod


class Expected(Independent):
    """The posterior means, and E[log P(vote | class)]."""

    log_confusion: Float[Array, "M K K"]


@dataclass(frozen=True, kw_only=True)
class IBCC(EMMethod[Expected], padding=True, traced=True):
    """Kim and Ghahramani (2012): Dawid-Skene with a Dirichlet prior that favours right votes.

    Use it for sparse crowds, where an annotator has too few votes for a free confusion matrix. The
    cost of an iteration, `max_iter` and `tol` are as in `DawidSkene`.

    It was checked against other people's code, in `yuan-li/truth-inference-at-scale`, and not
    against the paper. It follows that code in its prior counts and in using variational Bayes,
    where the paper samples. The class balance is a point estimate.

    Attributes:
        right: The prior count of a right vote.
        wrong: The prior count of each wrong vote.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 20 * [[0, 0, 0], [1, 1, 0]]  # the last annotator always votes 0
        >>> aggregate(votes, method=IBCC()).model.predict([[1, -1, 0]]).labels.tolist()
        [1]
    """

    right: float = option(4.0, above=0)
    wrong: float = option(1.0, above=0)

    def m_step(
        self, problem: Problem, posterior: Float[Array, "N K"], params: Expected
    ) -> Expected:
        eye = jnp.eye(problem.panel.classes, dtype=bool)
        counts = problem.panel.scatter(posterior) + jnp.where(eye, self.right, self.wrong)
        return {
            "confusion": normalise(counts, 1),
            "log_confusion": expected_log(counts, 1),
            "prior": problem.prior_from(posterior),
        }

    def log_scores(self, params: Expected, problem: Problem) -> Float[Array, "N K"]:
        return problem.panel.gather(params["log_confusion"]) + log(params["prior"])
