"""EM for independent annotators whose confusion matrices are shrunk toward the panel's.

It is the method `shrunk`, and the model against which dependence is measured.
"""

from typing import Any, NotRequired

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy.special import digamma
from jaxtyping import Array, ArrayLike, Float

from blindens._kernels.arrays import TINY, einsum, log, normalise, softmax
from blindens._kernels.compiling import jit
from blindens._kernels.padding import pad
from blindens._kernels.panel import Panel
from blindens.core.em import alternate, confusion_from, diagonal_confusion
from blindens.data.padding import fit_padded
from blindens.data.problem import Fit, Independent, Problem

SKILL_VOTES = 5  # what the panel's error rate is worth, beside an annotator's own
STRENGTHS = 0.5, 1e4
FIRST_STRENGTH = 10


class Weighted(Independent):
    """With the weight of each annotator's log-likelihood.

    `presence` is what an annotator's having voted at all adds to the log-odds of each class.
    """

    weights: Float[Array, " M"]
    presence: NotRequired[Float[Array, "M K"]]


class ShrunkParams(Weighted):
    """With the pull, in votes per column."""

    strength: Float[Array, ""]


def fit_shrunk(
    problem: Problem,
    weights: Float[ArrayLike, " M"] | None = None,
    *,
    strength: float | None = None,
    anchor: float = 0.0,
    max_iter: int = 100,
    tol: float = 1e-4,
) -> Fit[ShrunkParams]:
    """The options are those of `Shrunk`. They are traced, so that several fits compile once."""
    weights = np.ones(problem.panel.annotators) if weights is None else weights
    options = float(strength or 0), float(anchor), max_iter, float(tol)

    def fit(problem: Problem, weights: ArrayLike, *options: Any) -> Fit[ShrunkParams]:
        return _run(problem, pad(weights, problem.panel.annotators), *options)

    return fit_padded(fit, problem, weights, *options)


@jit
def _run(
    problem: Problem, weights: Array, strength: Array, anchor: Array, max_iter: Array, tol: Array
) -> Fit[ShrunkParams]:
    problem = problem.packed()
    start = problem.first_guess()

    def m_step(posterior: Array, params: ShrunkParams) -> ShrunkParams:
        anchored = posterior + anchor * (start - posterior)
        return shrunk_m_step(problem, anchored, params, fixed=strength > 0)

    params, posterior, ending = alternate(
        m_step,
        lambda params: softmax(weighted_log_scores(params, problem.panel))[0],
        blank(problem.panel, weights, strength),
        start,
        gold=problem.gold,
        max_iter=max_iter,
        tol=tol,
        real=problem.panel.real,
    )
    return Fit(
        params=params,
        probabilities=posterior,
        confusion=params["confusion"],
        diagnostics=ending._asdict(),
    )


def blank(panel: Panel, weights: Array, strength: Any) -> ShrunkParams:
    """The parameters before a first M-step. A `strength` of 0 is one that is to be chosen."""
    return {
        "confusion": jnp.zeros((panel.annotators, panel.classes, panel.classes)),
        "prior": jnp.zeros(panel.classes),
        "strength": jnp.where(strength > 0, strength, FIRST_STRENGTH).astype(float),
        "weights": jnp.asarray(weights, float),
    }


def shrunk_m_step(
    problem: Problem, posterior: Float[Array, "N K"], params: ShrunkParams, *, fixed: Any
) -> ShrunkParams:
    """The matrices of `shrunk_confusion`, and the class balance."""
    counts, weights = problem.panel.scatter(posterior), params["weights"]
    confusion, strength = shrunk_confusion(counts, weights, params["strength"], fixed=fixed)
    return {
        "confusion": confusion,
        "prior": problem.prior_from(posterior),
        "strength": strength,
        "weights": weights,
    }


def shrunk_confusion(
    counts: Float[Array, "M K K"],
    weights: Array,
    strength: Array,
    *,
    fixed: Any,
    skill_votes: Any = SKILL_VOTES,
) -> tuple[Float[Array, "M K K"], Float[Array, ""]]:
    """The matrices that fit expected counts of [vote, class], and the strength of their pull.

    Unless it is `fixed`, the strength moves toward the greatest marginal likelihood.
    """
    target = _target(counts, weights, skill_votes)
    steps = jnp.where(fixed, 0, 3 if counts.size < 2**18 else 1)
    strength = _strength(counts, target, weights, strength, steps)
    return confusion_from(counts, strength * target), strength


def weighted_log_scores(params: Weighted, panel: Panel) -> Float[Array, "N K"]:
    """log P(class) + Σ_m weight_m log P(vote_m | class), over the annotators who voted."""
    table = log(params["confusion"]) * params["weights"][:, None, None]
    if "presence" in params:
        table += params["presence"][:, None]
    return panel.gather(table) + log(params["prior"])


def _target(
    counts: Float[Array, "M K K"], weights: Array, skill_votes: Any
) -> Float[Array, "M K K"]:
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
    odds = (errors + skill_votes * expected) / (cast - errors + skill_votes * (1 - expected))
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
