"""MACE (Hovy et al. 2013): on each item an annotator either knows the class or spams."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import TINY, log, normalise, softmax
from blindens._kernels.compiling import jit
from blindens._util.options import option
from blindens.core.em import expected_log, log_joint, vote_shares
from blindens.data.problem import Fit, Independent, Problem, Size
from blindens.methods.base.em import EMMethod

INNER_STEPS = 5  # in each M-step, which speeds EM up and leaves its fixed points as they are
START_NOISE = 0.5  # the authors'


class MaceParams(Independent):
    """MACE's parameters: the expected votes that were known or spammed, and their means."""

    knew: Float[Array, "M K"]
    spammed: Float[Array, "M K"]
    competence: Float[Array, " M"]
    strategy: Float[Array, "M K"]


@dataclass(frozen=True, kw_only=True)
class MACE(EMMethod[MaceParams], padding=True, traced=True):
    """MACE, of Hovy et al. (2013): on each item, an annotator either knows the class or spams.

        P(vote | class) = competence · [vote = class] + (1 - competence) · strategy[vote]

    Each annotator has its own competence and spamming strategy, which are fitted by variational
    Bayes. Use it for crowds with spammers. The classes are equally likely, unless their balance is
    given. The cost of an iteration, `max_iter` and `tol` are as in `DawidSkene`.

    It was checked against the authors' Java code, `dirkhovy/MACE`. Their form is `restarts=10,
    max_iter=50, tol=0`. Under any options, an M-step repeats the split into known and spammed votes
    five times, which leaves the fixed points as they are.

    Attributes:
        competence_prior: Both parameters of the Beta prior on competence. Below 1, it expects
            annotators who mostly know and annotators who mostly spam.
        strategy_prior: The Dirichlet count per class of the prior on spamming strategies.
        restarts: How many random starts replace the one from majority vote. The most likely fit
            wins.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 20 * [[0, 0, 0], [1, 1, 0]]  # the last annotator spams 0
        >>> aggregate(votes, method=MACE()).model.predict([[1, -1, 0]]).labels.tolist()
        [1]
    """

    competence_prior: float = option(0.5, above=0)
    strategy_prior: float = option(10.0, above=0)
    restarts: int = option(0, least=0)

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[MaceParams]:
        return self._best(problem, key) if self.restarts else super().fit(problem, key)

    @jit
    def _best(self, problem: Problem, key: PRNGKeyArray) -> Fit[MaceParams]:
        problem = problem.packed()
        panel, (first, _) = problem.panel, self.start(problem, key)

        def run(noise: Float[Array, "M 2+K"]) -> tuple[Fit[MaceParams], Array]:
            modes, strategy = map(normalise, jnp.split(1 + START_NOISE * noise, [2], axis=1))
            table = _table(modes[:, :1], modes[:, 1:] * strategy)
            fit = self.run(problem, first, softmax(log_joint(panel, table, first["prior"]))[0])
            scores = self.log_scores(fit.params, problem) - log(fit.probabilities)
            return fit, (fit.probabilities * scores).sum()  # log P(votes, gold)

        shape = self.restarts, panel.annotators, 2 + panel.classes
        fits, likelihood = lax.map(run, jax.random.uniform(key, shape))
        return jax.tree.map(lambda x: x[likelihood.argmax()], fits)

    def memory(self, size: Size) -> int:
        return super().memory(size) + self.restarts * super().memory(size._replace(votes=0))

    def start(self, problem: Problem, key: PRNGKeyArray) -> tuple[MaceParams, Float[Array, "N K"]]:
        panel = problem.panel
        half = panel.usage() / 2
        return self._params(problem, half, half), vote_shares(panel)

    def m_step(
        self, problem: Problem, posterior: Float[Array, "N K"], params: MaceParams
    ) -> MaceParams:
        # Telling knowledge from guesses is the slow part of EM, and needs no pass over the votes.
        counts = problem.panel.scatter(posterior)
        right, votes = jnp.diagonal(counts, axis1=1, axis2=2), counts.sum(2)

        def step(_: Array, knew: Array) -> Array:
            knowing, spamming = self._weights(knew, votes - knew)
            return right * knowing / jnp.maximum(knowing + spamming, TINY)

        knew = lax.fori_loop(0, INNER_STEPS, step, jnp.minimum(params["knew"], right))
        return self._params(problem, knew, votes - knew)

    def log_scores(self, params: MaceParams, problem: Problem) -> Float[Array, "N K"]:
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

    def _params(self, problem: Problem, knew: Array, spammed: Array) -> MaceParams:
        modes, strategy = map(normalise, self._counts(knew, spammed))
        return {
            "knew": knew,
            "spammed": spammed,
            "competence": modes[:, 0],
            "strategy": strategy,
            "confusion": _table(modes[:, :1], modes[:, 1:] * strategy),
            "prior": problem.known_or_even(),
        }


def _table(knowing: Float[Array, "M 1"], spamming: Float[Array, "M K"]) -> Float[Array, "M K K"]:
    return knowing[:, :, None] * jnp.eye(spamming.shape[1]) + spamming[:, :, None]
