"""Enhanced Bayesian classifier combination (Li, Rubinstein and Cohn 2019)."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import jax
import jax.numpy as jnp
from jax import lax
from jax.scipy.special import gammaln
from jaxtyping import Array, Float, PRNGKeyArray

from blindens.core.arrays import einsum, log, normalise, softmax, sum_over
from blindens.core.compiling import jit
from blindens.core.em import expected_log, iterate, movement
from blindens.core.panel import Panel
from blindens.methods.base import Fit, Method, Params, Problem, Size, option


@dataclass(frozen=True, kw_only=True)
class EBCC(Method):
    """Each class is a mixture of subtypes, and an annotator has a confusion column for each.

    Subtypes capture errors that annotators share. The fit is mean-field variational Bayes.

    Attributes:
        subtypes: The most subtypes of a class.
        concentration: The total prior count of a class's subtypes. Small values empty most.
        right: The prior count of a right vote.
        wrong: The prior count of each wrong vote.
        restarts: The number of random starts. The best evidence lower bound wins.
        max_iter: The most iterations of each.
        tol: Stop once less than this share of probability changes subtype in an iteration.
    """

    batchable: ClassVar[bool] = True

    subtypes: int = option(10, least=1)
    concentration: float = option(0.1, above=0)
    right: float = option(4.0, above=0)
    wrong: float = option(1.0, above=0)
    restarts: int = option(3, least=1)
    max_iter: int = option(200, least=1)
    tol: float = option(1e-4, least=0)

    @partial(jit, static_argnums=0)
    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit:
        problem = problem.packed()
        fits = lax.map(partial(self._run, problem), jax.random.split(key, self.restarts))
        best = fits.diagnostics["elbo"].argmax()
        return jax.tree.map(lambda x: x[best], fits)

    def _run(self, problem: Problem, key: PRNGKeyArray) -> Fit:
        panel, classes = problem.panel, problem.panel.classes
        shares = problem.first_guess()
        shape = panel.items, classes, self.subtypes
        priors = {
            "classes": shares.sum(0) + 1e-3,  # the authors' empirical prior
            "subtypes": jnp.full(shape[1:], self.concentration / self.subtypes),
            "votes": jnp.where(jnp.eye(classes, dtype=bool), self.right, self.wrong)[..., None],
        }
        allowed = jnp.ones((1, classes))
        if problem.gold is not None:
            allowed = (problem.gold[:, None] < 0) | (problem.gold[:, None] == jnp.arange(classes))

        def m_step(belief: Array) -> tuple[Params, Params]:
            sizes = sum_over(belief, 0).reshape(shape[1:])
            votes = panel.scatter(belief).reshape(panel.annotators, classes, *shape[1:])
            seen = {"classes": sizes.sum(1), "subtypes": sizes, "votes": votes}
            counts = jax.tree.map(jnp.add, priors, seen)
            known = problem.class_prior
            log_prior = expected_log(counts["classes"], 0) if known is None else log(known)
            return counts, {
                "log_confusion": expected_log(counts["votes"], 1),
                "log_weights": log_prior[:, None] + expected_log(counts["subtypes"], 1),
            }

        def e_step(params: Params) -> tuple[Array, Array]:
            excluded = jnp.repeat(jnp.where(allowed, 0, -1e30), self.subtypes, 1)
            return softmax(_subtype_scores(params, problem.panel) + excluded)

        def step(state: tuple) -> tuple[tuple, Array]:
            counts, params = m_step(state[0])
            belief, evidence = e_step(params)
            return (belief, evidence.sum(), counts, params), movement(state[0], belief)

        split = normalise(jax.random.exponential(key, shape))
        belief = (normalise((shares + 1e-6) * allowed)[..., None] * split).reshape(panel.items, -1)
        start = belief, jnp.zeros(()), *jax.tree.map(jnp.zeros_like, jax.eval_shape(m_step, belief))
        state, ending = iterate(step, start, max_iter=self.max_iter, tol=self.tol)
        belief, evidence, counts, params = state
        axes = {"classes": 0, "subtypes": 1, "votes": -3}
        elbo = evidence - sum(_divergence(counts[name], priors[name], axes[name]) for name in axes)
        return Fit(
            params=params,
            probabilities=belief.reshape(shape).sum(2),
            confusion=einsum(
                "mvks,ks->mvk", normalise(counts["votes"], 1), normalise(counts["subtypes"])
            ),
            diagnostics={**ending._asdict(), "elbo": elbo},
        )

    def log_scores(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        """log P(class, votes), with the subtypes summed out."""
        panel = problem.panel
        return softmax(_subtype_scores(params, panel).reshape(panel.items, panel.classes, -1))[1]

    @partial(jit, static_argnums=0)
    def posterior(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        return softmax(self.log_scores(params, problem))[0]

    def memory(self, size: Size) -> int:
        return (self.subtypes + self.restarts) * super().memory(
            size._replace(votes=0)
        ) + 3 * size.votes


def _subtype_scores(params: Params, panel: Panel) -> Float[Array, "N KS"]:
    """Each item's log-score for every class and subtype."""
    table = params["log_confusion"]
    return panel.gather(table.reshape(*table.shape[:2], -1)) + params["log_weights"].ravel()


def _divergence(counts: Array, prior: Array, axis: int) -> Array:
    """The sum of KL(Dirichlet(counts) || Dirichlet(prior)), less the terms in the prior alone."""
    entries = (counts - prior) * expected_log(counts, axis) - gammaln(counts)
    return entries.sum() + gammaln(counts.sum(axis)).sum()
