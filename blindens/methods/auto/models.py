"""The models of independent annotators that `auto` averages.

Each starts from the pooled votes: their shares, with annotators weighted by their `Standing`. What
the votes pin down least is what the classes mean, so the class balance stays that of the pooled
labels throughout. Left free, it drifts until one class has the hard items, or most of the items.
"""

from functools import partial
from typing import Any, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from blindens._kernels.arrays import log, normalise, softmax
from blindens._kernels.compiling import jit
from blindens._kernels.padding import pad
from blindens.core.em import alternate, nearly_hard
from blindens.data.padding import fit_padded
from blindens.data.problem import Fit, Problem
from blindens.methods.base.priors import known_or_even
from blindens.stats.shrunk_em import (
    ShrunkParams,
    shrunk_confusion,
    weighted_log_scores,
)

MAX_ITER, TOL = 100, 1e-4


class Matrices(ShrunkParams):
    """With the pull on each annotator's skill, and the expected counts that an update adds to."""

    skill_votes: Float[Array, ""]
    intercept: Float[Array, " K"]
    counts: Float[Array, "M K K"]
    class_counts: Float[Array, " K"]


class Coins(TypedDict):
    """One accuracy for each annotator, as the `weight` of its vote in log odds."""

    weight: Float[Array, " M"]
    prior: Float[Array, " K"]
    weights: Float[Array, " M"]
    skill_votes: Float[Array, ""]
    right_counts: Float[Array, " M"]
    counts: Float[Array, " M"]


def learn(
    problem: Problem,
    past: Any,
    pooling: np.ndarray,
    *,
    max_iter: int = MAX_ITER,
    scale: float = 1.0,
    resume: bool = False,
) -> Fit:
    """EM on top of the counts in `past`, from shares of votes with the weights `pooling`.

    Each item stands for `scale` items. An annotator beyond those of `past` is a typical one.
    """

    def fit(problem: Problem) -> Fit:
        count = problem.panel.annotators
        shared = "prior", "intercept", "class_counts", "strength", "skill_votes"
        start = {
            name: x if name in shared else pad(x, count, name == "weights")
            for name, x in past.items()
        }
        return _learn(problem, start, pad(pooling, count), max_iter, scale, resume)

    return fit_padded(fit, problem)


@partial(jit, static_argnums=5)
def _learn(
    problem: Problem, given: Any, pooling: Array, max_iter: int, scale: float, resume: bool
) -> Fit:
    problem, past = problem.packed(), jax.tree.map(lambda x: x.astype(float), given)
    panel, start = problem.panel, problem.first_guess(pooling)

    def e_step(params: Any) -> Array:
        if "confusion" in params:
            return softmax(weighted_log_scores(params, panel))[0]
        return softmax(panel.tallies(params["weight"]) + log(params["prior"]))[0]

    if resume:  # earlier gold may have chosen a camp that the majority votes against
        believed = e_step(past)
        opposed = (believed.argmax(1) != start.argmax(1)).mean(where=panel.real) > 0.5
        start = jnp.where(opposed, believed, start)
    m_step = (_matrices if "confusion" in past else _coins)(problem, past, start, scale)
    params, posterior, ending = alternate(
        m_step,
        e_step,
        past,
        start,
        gold=problem.gold,
        max_iter=max_iter,
        tol=TOL,
        real=panel.real,
    )
    return Fit(params=params, probabilities=posterior, diagnostics=ending._asdict())


def _matrices(problem: Problem, past: Matrices, start: Array, scale: float) -> Any:
    class_counts = past["class_counts"] + scale * problem.class_counts(nearly_hard(start))
    balance = class_counts + 1 / len(class_counts)
    balance = balance if problem.class_prior is None else problem.class_prior
    prior = normalise(balance * jnp.exp(past["intercept"]))

    def m_step(posterior: Array, before: Matrices) -> Matrices:
        counts = past["counts"] + scale * problem.panel.scatter(posterior)
        confusion, strength = shrunk_confusion(
            counts,
            past["weights"],
            before["strength"],
            fixed=False,
            skill_votes=past["skill_votes"],
        )
        return {
            **past,
            "confusion": confusion,
            "strength": strength,
            "prior": prior,
            "counts": counts,
            "class_counts": class_counts,
        }

    return m_step


def _coins(problem: Problem, past: Coins, start: Array, scale: float) -> Any:
    """The classes are equally likely: a model with no bias would put any bias in the balance."""
    panel, pull = problem.panel, past["skill_votes"]
    counts = past["counts"] + scale * panel.usage().sum(1)

    def m_step(posterior: Array, _: Coins) -> Coins:
        right = past["right_counts"] + scale * panel.hits(posterior).sum(1)
        typical = (right.sum() + 1) / (counts.sum() + 2)
        wrong = jnp.maximum(counts - right, 0) + pull * (1 - typical)
        odds = (right + pull * typical) / wrong * max(panel.classes - 1, 1)
        return {
            **past,
            "weight": past["weights"] * log(odds),
            "prior": known_or_even(problem),
            "right_counts": right,
            "counts": counts,
        }

    return m_step
