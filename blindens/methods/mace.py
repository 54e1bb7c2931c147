"""MACE (Hovy et al. 2013): on each item an annotator either knows the class or spams."""

from dataclasses import dataclass

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from blindens.core.arrays import TINY, normalise
from blindens.core.em import expected_log, log_joint, vote_shares
from blindens.methods.base import Params, Problem, option
from blindens.methods.em import EMMethod
from blindens.methods.priors import known_or_even

INNER_STEPS = 5


@dataclass(frozen=True, kw_only=True)
class MACE(EMMethod):
    """P(vote | class) = competence * [vote = class] + (1 - competence) * strategy[vote].

    Fitted by variational Bayes. The classes are equally likely, unless their balance is given.

    Attributes:
        competence_prior: Both parameters of the Beta prior on competence. Below 1, it expects
            annotators who mostly know and annotators who mostly spam.
        strategy_prior: The Dirichlet count per class of the prior on spamming strategies.
    """

    competence_prior: float = option(0.5, above=0)
    strategy_prior: float = option(10.0, above=0)

    def start(self, problem: Problem, key: PRNGKeyArray) -> tuple[Params, Float[Array, "N K"]]:
        panel = problem.panel
        half = panel.usage() / 2
        return self._params(problem, half, half), vote_shares(panel)

    def m_step(self, problem: Problem, posterior: Float[Array, "N K"], params: Params) -> Params:
        counts = problem.panel.scatter(posterior)
        right, votes = jnp.diagonal(counts, axis1=1, axis2=2), counts.sum(2)

        # Telling knowledge from luck is the slow part of EM, and needs no pass over the votes.
        def split(step: Array, knew: Array) -> Array:
            knowing, spamming = self._weights(knew, votes - knew)
            return right * knowing / jnp.maximum(knowing + spamming, TINY)

        knew = lax.fori_loop(0, INNER_STEPS, split, jnp.minimum(params["knew"], right))
        return self._params(problem, knew, votes - knew)

    def log_scores(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        weights = _table(*self._weights(params["knew"], params["spammed"]))
        return log_joint(problem.panel, weights, params["prior"])

    def _counts(self, knew: Array, spammed: Array) -> tuple[Float[Array, "M 2"], Array]:
        """The posterior counts of (knowing, spamming), and of the strategy."""
        spammed = jnp.maximum(spammed, 0)
        modes = jnp.stack([knew.sum(1), spammed.sum(1)], 1)
        return modes + self.competence_prior, spammed + self.strategy_prior

    def _weights(self, knew: Array, spammed: Array) -> tuple[Float[Array, "M 1"], Array]:
        """exp E[log P] of knowing, and of spamming each class."""
        modes, strategy = (jnp.exp(expected_log(x, 1)) for x in self._counts(knew, spammed))
        return modes[:, :1], modes[:, 1:] * strategy

    def _params(self, problem: Problem, knew: Array, spammed: Array) -> Params:
        modes, strategy = map(normalise, self._counts(knew, spammed))
        return {
            "knew": knew,
            "spammed": spammed,
            "competence": modes[:, 0],
            "strategy": strategy,
            "confusion": _table(modes[:, :1], modes[:, 1:] * strategy),
            "prior": known_or_even(problem),
        }


def _table(knowing: Float[Array, "M 1"], spamming: Float[Array, "M K"]) -> Float[Array, "M K K"]:
    return knowing[:, :, None] * jnp.eye(spamming.shape[1]) + spamming[:, :, None]
