"""Dawid-Skene with shrinkage, for annotators with few votes."""

from dataclasses import dataclass, replace
from functools import partial

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy.special import digamma
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from blindens.core.arrays import TINY, einsum, log, normalise
from blindens.core.compiling import jit
from blindens.core.em import confusion_from, diagonal_confusion
from blindens.methods.base import Fit, Params, Problem, option
from blindens.methods.em import EMMethod

SKILL_VOTES = 5  # what the panel's error rate is worth, beside an annotator's own
STRENGTHS = 0.5, 1e4


@dataclass(frozen=True, kw_only=True)
class Shrunk(EMMethod):
    """Each confusion matrix is pulled toward the panel's pattern of errors, at its own skill.

    Attributes:
        strength: The pull, in votes per column. Left out, the marginal likelihood chooses it.
        anchor: The share of majority vote that each M-step mixes into the posterior. It keeps
            the classes from drifting where annotators are not independent.
    """

    tol: float = option(1e-4, least=0)
    strength: float | None = option(None, above=0)
    anchor: float = option(0.0, least=0, most=1)

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit:
        return self.fit_weighted(problem, np.ones(problem.panel.annotators))

    def fit_weighted(self, problem: Problem, weights: Float[ArrayLike, " M"]) -> Fit:
        """Fit with each annotator's log-likelihood multiplied by its weight."""
        options = float(self.strength or 0), float(self.anchor), self.max_iter
        return Shrunk(tol=self.tol)._run(problem, weights, *options)

    @partial(jit, static_argnums=0)
    def _run(
        self, problem: Problem, weights: ArrayLike, strength: float, anchor: float, max_iter: int
    ) -> Fit:
        """The options are traced, so that the several fits of `auto` compile once."""
        problem, weights = problem.packed(), jnp.asarray(weights, float)
        annotators, classes = problem.panel.annotators, problem.panel.classes
        start, held = (
            problem.first_guess(),
            {"anchor": jnp.asarray(anchor, float), "fixed": jnp.asarray(strength > 0)},
        )
        params = {
            "confusion": jnp.zeros((annotators, classes, classes)),
            "prior": jnp.zeros(classes),
            "strength": jnp.where(strength > 0, strength, 10).astype(float),
            "weights": weights,
        }
        fit = self.run(problem, {**params, **held, "start": start}, start, max_iter=max_iter)
        return replace(fit, params={name: fit.params[name] for name in params})

    def m_step(self, problem: Problem, posterior: Float[Array, "N K"], params: Params) -> Params:
        posterior += params["anchor"] * (params["start"] - posterior)
        counts = problem.panel.scatter(posterior)
        target, strength = _target(counts, params["weights"]), params["strength"]
        steps = jnp.where(params["fixed"], 0, 3 if counts.size < 2**18 else 1)
        strength = _strength(counts, target, params["weights"], strength, steps)
        return {
            **params,
            "confusion": confusion_from(counts, strength * target),
            "prior": problem.prior_from(posterior),
            "strength": strength,
        }

    def log_scores(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        table = log(params["confusion"]) * params["weights"][:, None, None]
        return problem.panel.gather(table) + log(params["prior"])


def _target(counts: Float[Array, "M K K"], weights: Array) -> Float[Array, "M K K"]:
    """The pooled confusion matrix, with its odds of an error scaled to each annotator's."""
    classes = counts.shape[1]
    pooled = einsum("m,mvk->vk", weights, counts)
    accuracy = (jnp.trace(pooled) + 1) / (pooled.sum() + 2)
    pooled = confusion_from(pooled, classes * diagonal_confusion(accuracy[None], classes))
    per_class = counts.sum(1)
    cast = per_class.sum(1)
    expected = (per_class * (1 - jnp.diagonal(pooled))).sum(1) / (cast + TINY)
    expected = jnp.clip(expected, 1e-6, 1 - 1e-6)
    errors = jnp.maximum(cast - jnp.trace(counts, axis1=1, axis2=2), 0)
    odds = (errors + SKILL_VOTES * expected) / (cast - errors + SKILL_VOTES * (1 - expected))
    ratio = odds * (1 - expected) / expected
    return normalise(pooled * jnp.where(jnp.eye(classes, dtype=bool), 1, ratio[:, None, None]), 1)


def _strength(counts: Array, target: Array, weights: Array, strength: Array, steps: Array) -> Array:
    """Steps of Minka's fixed point for the precision of a Dirichlet-multinomial."""
    per_class = counts.sum(1)

    def step(_: int, strength: Array) -> Array:
        pseudo = strength * target + 1e-12
        up = (target * (digamma(counts + pseudo) - digamma(pseudo))).sum((1, 2))
        down = (digamma(per_class + strength) - digamma(strength)).sum(1)
        return jnp.clip(
            strength * (weights * up).sum() / ((weights * down).sum() + TINY), *STRENGTHS
        )

    return lax.fori_loop(0, steps, step, strength)
