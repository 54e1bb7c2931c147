"""Enhanced Bayesian classifier combination (Li, Rubinstein and Cohn 2019)."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple, TypedDict

import jax
import jax.numpy as jnp
from jax import lax
from jax.scipy.special import gammaln
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import einsum, log, normalise, softmax
from blindens._kernels.compiling import jit
from blindens._kernels.panel import Panel
from blindens._util.options import option
from blindens.core.em import expected_log, iterate, movement, pin, zeros_from
from blindens.data.problem import Fit, Problem, Size
from blindens.methods.base.method import Method


class Subtypes(TypedDict):
    """E[log P(vote | class, subtype)] and E[log P(class, subtype)]."""

    log_confusion: Float[Array, "M K K S"]
    log_weights: Float[Array, "K S"]


class Dirichlets(NamedTuple):
    """The parameters of the Dirichlet distributions."""

    classes: Float[Array, " K"]
    subtypes: Float[Array, "K S"]
    votes: Float[Array, "*M K K S"]


class MeanField(NamedTuple):
    """The mean-field posterior."""

    belief: Float[Array, "N KS"]
    evidence: Float[Array, ""]
    counts: Dirichlets
    params: Subtypes


@dataclass(frozen=True, kw_only=True)
class EBCC(Method[Subtypes], padding=True, traced=True):
    """Enhanced Bayesian classifier combination, of Li, Rubinstein and Cohn (2019).

    Each class is a mixture of subtypes, and annotators are independent given the subtype. Use it
    where annotators share errors on some kinds of item, but form no clear groups. The fit is
    mean-field variational Bayes. In each start, an iteration costs `subtypes` times as much as one
    of `DawidSkene`.

    It was checked against the authors' code, `yuan-li/truth-inference-at-scale`. Their form is
    `restarts=40, max_iter=500`.

    Attributes:
        subtypes: The most subtypes of a class.
        concentration: The total prior count of a class's subtypes. Small values empty most.
        right: The prior count of a right vote.
        wrong: The prior count of each wrong vote.
        restarts: The number of random starts. The best evidence lower bound wins.
        max_iter: The most iterations from each start.
        tol: Stop once less than this share of probability changes subtype in an iteration.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 20 * [[0, 0, 0], [1, 1, 0]]  # the last annotator always votes 0
        >>> aggregate(votes, method=EBCC()).model.predict([[1, -1, 0]]).labels.tolist()
        [1]
    """

    batchable: ClassVar[bool] = True

    subtypes: int = option(10, least=1)
    concentration: float = option(0.1, above=0)
    right: float = option(4.0, above=0)
    wrong: float = option(1.0, above=0)
    restarts: int = option(3, least=1)
    max_iter: int = option(200, least=1, traced=True)
    tol: float = option(1e-4, least=0)

    @jit
    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Subtypes]:
        problem = problem.packed()
        fits = lax.map(partial(self._run, problem), jax.random.split(key, self.restarts))
        best = fits.diagnostics["elbo"].argmax()
        return jax.tree.map(lambda x: x[best], fits)

    def _run(self, problem: Problem, key: PRNGKeyArray) -> Fit[Subtypes]:
        panel, classes = problem.panel, problem.panel.classes
        shares = problem.first_guess()
        shape = panel.items, classes, self.subtypes
        priors = Dirichlets(
            classes=shares.sum(0) + 1e-3,  # the authors' empirical prior
            subtypes=jnp.full(shape[1:], self.concentration / self.subtypes),
            votes=jnp.where(jnp.eye(classes, dtype=bool), self.right, self.wrong)[..., None],
        )
        allowed = pin(jnp.ones((1, classes)), problem.gold)

        def m_step(belief: Array) -> tuple[Dirichlets, Subtypes]:
            sizes = belief.sum(0).reshape(shape[1:])
            votes = panel.scatter(belief).reshape(panel.annotators, classes, *shape[1:])
            counts = jax.tree.map(jnp.add, priors, Dirichlets(sizes.sum(1), sizes, votes))
            known = problem.class_prior
            log_prior = expected_log(counts.classes, 0) if known is None else log(known)
            return counts, {
                "log_confusion": expected_log(counts.votes, 1),
                "log_weights": log_prior[:, None] + expected_log(counts.subtypes, 1),
            }

        def step(state: MeanField) -> tuple[MeanField, Array]:
            counts, params = m_step(state.belief)
            excluded = jnp.repeat(jnp.where(allowed, 0, -1e30), self.subtypes, 1)
            belief, evidence = softmax(_subtype_scores(params, panel) + excluded)
            return MeanField(belief, evidence.sum(), counts, params), movement(state.belief, belief)

        split = normalise(jax.random.exponential(key, shape))
        belief = (normalise((shares + 1e-6) * allowed)[..., None] * split).reshape(panel.items, -1)
        blank = zeros_from(m_step, belief)
        start = MeanField(belief, jnp.zeros(()), *blank)
        state, ending = iterate(step, start, max_iter=self.max_iter, tol=self.tol)
        belief, evidence, counts, params = state
        elbo = evidence - sum(map(_divergence, counts, priors, (0, 1, -3)))
        return Fit(
            params=params,
            probabilities=belief.reshape(shape).sum(2),
            confusion=einsum(
                "mvks,ks->mvk", normalise(counts.votes, 1), normalise(counts.subtypes)
            ),
            diagnostics={**ending._asdict(), "elbo": elbo},
        )

    def log_scores(self, params: Subtypes, problem: Problem) -> Float[Array, "N K"]:
        """log P(class, votes), with the subtypes summed out."""
        panel = problem.panel
        return softmax(_subtype_scores(params, panel).reshape(panel.items, panel.classes, -1))[1]

    @jit
    def posterior(self, params: Subtypes, problem: Problem) -> Float[Array, "N K"]:
        return softmax(self.log_scores(params, problem))[0]

    def memory(self, size: Size) -> int:
        copies = self.subtypes + self.restarts
        return copies * super().memory(size._replace(votes=0)) + 3 * size.votes


def _subtype_scores(params: Subtypes, panel: Panel) -> Float[Array, "N KS"]:
    """Each item's log-score for every class and subtype."""
    table = params["log_confusion"]
    return panel.gather(table.reshape(*table.shape[:2], -1)) + params["log_weights"].ravel()


def _divergence(counts: Array, prior: Array, axis: int) -> Array:
    """The sum of KL(Dirichlet(counts) || Dirichlet(prior)), less the terms in the prior alone."""
    entries = (counts - prior) * expected_log(counts, axis) - gammaln(counts)
    return entries.sum() + gammaln(counts.sum(axis)).sum()
