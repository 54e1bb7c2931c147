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
    """Dawid-Skene with a Dirichlet prior on every column of a confusion matrix.

    Attributes:
        right: The prior count of a right vote.
        wrong: The prior count of each wrong vote.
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
