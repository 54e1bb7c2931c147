"""The Bayesian weighted average of Li, Rubinstein and Cohn (2019)."""

from dataclasses import dataclass
from typing import TypedDict

import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import log
from blindens._util.options import option
from blindens.core.em import vote_shares
from blindens.data.problem import Problem
from blindens.methods.base.em import EMMethod


class Precisions(TypedDict):
    """The prior's squared error, each annotator's precision, and each class's mean score."""

    error: Float[Array, " K"]
    precision: Float[Array, "M K"]
    prior: Float[Array, " K"]


@dataclass(frozen=True, kw_only=True)
class BWA(EMMethod[Precisions], padding=True, traced=True):
    """The Bayesian weighted average of Li, Rubinstein and Cohn (2019).

    For each class, a vote is a noisy reading, 0 or 1, of a real score. The readings are averaged by
    their annotators' precisions. Use it for a weighted vote that stays near the majority. The cost
    of an iteration, `max_iter` and `tol` are as in `DawidSkene`.

    It was checked against the authors' code, `yuan-li/truth-inference-at-scale`, and the defaults
    are their form. The probabilities are its scores scaled to sum to 1, and are not calibrated.

    Attributes:
        prior_votes: How many votes the prior on an annotator's precision is worth.
        mean_precision: The precision that pulls each score toward its class's mean.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 10 * [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]]  # the last annotator guesses
        >>> aggregate(votes, method=BWA()).model.predict([[1, -1, 0]]).labels.tolist()
        [1]
    """

    prior_votes: float = option(15.0, above=0)
    mean_precision: float = option(1.0, above=0)

    def start(self, problem: Problem, key: PRNGKeyArray) -> tuple[Precisions, Float[Array, "N K"]]:
        panel = problem.panel
        shares, cast = vote_shares(panel), panel.votes_per_item()[:, None]
        # Majority vote understates the squared error, by at most this factor.
        error = 4 * (1 - 1 / panel.classes) * (cast * shares * (1 - shares)).sum(0) / cast.sum()
        precision = jnp.ones((panel.annotators, panel.classes))
        return Precisions(error=error + 1e-6, precision=precision, prior=shares[0]), shares

    def m_step(
        self, problem: Problem, posterior: Float[Array, "N K"], params: Precisions
    ) -> Precisions:
        sums = problem.panel.scatter(jnp.concatenate([posterior, posterior**2], 1))
        scores, squares = jnp.split(sums, 2, -1)
        usage = scores.sum(2)
        squared_error = squares.sum(1) - 2 * jnp.diagonal(scores, axis1=1, axis2=2) + usage
        precision = (self.prior_votes + usage.sum(1, keepdims=True)) / (
            self.prior_votes * params["error"] + jnp.maximum(squared_error, 0)
        )
        return {**params, "precision": precision, "prior": problem.prior_from(posterior)}

    def log_scores(self, params: Precisions, problem: Problem) -> Float[Array, "N K"]:
        precision = params["precision"][:, None]
        for_class = precision * jnp.eye(problem.panel.classes)
        table = jnp.concatenate([for_class, jnp.broadcast_to(precision, for_class.shape)], -1)
        in_favour, total = jnp.split(problem.panel.gather(table), 2, -1)
        pull = self.mean_precision
        return log((pull * params["prior"] + in_favour) / (pull + total))
