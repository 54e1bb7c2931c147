"""EM for independent annotators, whose parameters are shrunk toward those of the panel.

An annotator has either a confusion matrix (`Matrices`) or one accuracy (`Coins`). The method
`shrunk`, the members of `auto` and the search for groups all fit them with `fit_independent`.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, NotRequired, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy.special import digamma
from jaxtyping import Array, ArrayLike, Float

from blindens._kernels.arrays import TINY, einsum, log, normalise, softmax
from blindens._kernels.compiling import jit
from blindens._kernels.padding import pad
from blindens._kernels.panel import Panel
from blindens.core.em import confusion_from, diagonal_confusion, nearly_hard
from blindens.data.padding import fit_padded
from blindens.data.problem import Fit, Independent, Params, Problem
from blindens.stats.em import run_em

SKILL_VOTES = 5  # what the panel's error rate is worth, beside an annotator's own
STRENGTHS = 0.5, 1e4  # imagined votes: from almost no shrinkage to almost all
FIRST_STRENGTH = 10  # imagined votes, until the counts give an estimate
MAX_ITER, TOL = 100, 1e-4
NOT_BY_ANNOTATOR = "prior", "intercept", "class_counts", "strength", "skill_votes"


class Matrices(Independent):
    """A confusion matrix for each annotator.

    Attributes:
        weights: The weight of each annotator's log-likelihood.
        presence: What an annotator's having voted at all adds to the log odds of each class.
        intercept: What every item gets besides, so that `presence` leaves the class balance.
        strength: The pull of each matrix toward its target, in votes per column.
        skill_votes: The pull of each annotator's error rate toward the panel's, in votes.
        counts: The expected counts of [vote, class], which an update adds to.
        class_counts: The same for the classes.
    """

    weights: Float[Array, " M"]
    presence: NotRequired[Float[Array, "M K"]]
    intercept: Float[Array, " K"]
    strength: Float[Array, ""]
    skill_votes: Float[Array, ""]
    counts: Float[Array, "M K K"]
    class_counts: Float[Array, " K"]


class Coins(TypedDict):
    """One accuracy for each annotator, as its vote's `weight` in log odds. See `Matrices`."""

    weight: Float[Array, " M"]
    prior: Float[Array, " K"]
    weights: Float[Array, " M"]
    skill_votes: Float[Array, ""]
    right_counts: Float[Array, " M"]
    counts: Float[Array, " M"]


class Schedule(NamedTuple):
    """The settings of one run of EM. They are traced, so that several fits compile once.

    Attributes:
        scale: How many items each item of the problem stands for.
        anchor: The share of the first posterior that each M-step mixes in.
        fixed: Whether the strength stays as given, or moves toward the best marginal likelihood.
    """

    max_iter: int = MAX_ITER
    tol: float = TOL
    scale: float = 1.0
    anchor: float = 0.0
    fixed: bool = False


def untrained(panel: Panel, *, matrices: bool, **given: ArrayLike | None) -> Params:
    """`Matrices` or `Coins` that have seen no vote, with any `given` entries that are not None."""
    annotators, classes = panel.annotators, panel.classes
    shapes: dict[str, tuple[int, ...]] = {"prior": (classes,)}
    values = {"weights": np.ones(annotators), "skill_votes": SKILL_VOTES}
    if matrices:
        shapes |= dict.fromkeys(["confusion", "counts"], (annotators, classes, classes))
        shapes |= dict.fromkeys(["intercept", "class_counts"], (classes,))
        values["strength"] = FIRST_STRENGTH
    else:
        shapes |= dict.fromkeys(["weight", "right_counts", "counts"], (annotators,))
    values |= {name: x for name, x in given.items() if x is not None}
    zeros = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    return zeros | {name: np.asarray(x, np.float32) for name, x in values.items()}


def fit_independent(
    problem: Problem,
    past: Params,
    schedule: Schedule,
    pooling: np.ndarray | None = None,
    *,
    resume: bool = False,
) -> Fit:
    """Run EM on top of the counts in `past`. An annotator that `past` lacks starts as typical.

    Args:
        problem: The votes.
        past: The `Matrices` or `Coins` of earlier items, or `untrained` ones.
        schedule: The settings of the run.
        pooling: The annotators' weights in the vote shares that EM starts from. If it is given,
            the class balance stays that of those shares. A free balance can drift until one class
            holds the hard items, or most of the items.
        resume: Whether `past` has seen votes, and so may overrule that start.
    """

    def fit(problem: Problem) -> Fit:
        count = problem.panel.annotators
        start = {
            name: x if name in NOT_BY_ANNOTATOR else pad(x, count, name == "weights")
            for name, x in past.items()
        }
        weights = None if pooling is None else pad(pooling, count)
        return _run(problem, start, schedule, weights, resume)

    return fit_padded(fit, problem)


def weighted_log_scores(params: Params, panel: Panel) -> Float[Array, "N K"]:
    """log P(class) + Σ_m weight_m log P(vote_m | class), over the annotators who voted.

    Without confusion matrices, a vote adds its annotator's `weight` to its own class.
    """
    if "confusion" in params:
        table = log(params["confusion"]) * params["weights"][:, None, None]
    elif "presence" in params:
        table = params["weight"][:, None, None] * jnp.eye(panel.classes)
    else:
        return panel.tallies(params["weight"]) + log(params["prior"])
    if "presence" in params:
        table += params["presence"][:, None]
    return panel.gather(table) + log(params["prior"])


@partial(jit, static_argnums=4)
def _run(
    problem: Problem, past: Params, schedule: Schedule, pooling: Array | None, resume: bool
) -> Fit:
    problem, past = problem.packed(), jax.tree.map(lambda x: x.astype(float), past)
    panel, start = problem.panel, problem.first_guess(pooling)

    def e_step(params: Params) -> Array:
        return softmax(weighted_log_scores(params, panel))[0]

    if resume:  # earlier gold may have chosen a camp that the majority votes against
        believed = e_step(past)
        opposed = (believed.argmax(1) != start.argmax(1)).mean(where=panel.real) > 0.5
        start = jnp.where(opposed, believed, start)
    if "confusion" in past:
        m_step = _matrices_step(problem, past, schedule, start, hold_balance=pooling is not None)
    else:
        m_step = _coins_step(problem, past, schedule.scale)
    return run_em(
        problem, m_step, e_step, past, start, max_iter=schedule.max_iter, tol=schedule.tol
    )


def _matrices_step(
    problem: Problem, past: Params, schedule: Schedule, start: Array, *, hold_balance: bool
) -> Callable[[Array, Params], Params]:
    """The M-step of `Matrices`."""
    class_counts = past["class_counts"] + schedule.scale * problem.class_counts(nearly_hard(start))
    balance = class_counts + 1 / len(class_counts)
    balance = balance if problem.class_prior is None else problem.class_prior
    held = normalise(balance * jnp.exp(past["intercept"]))

    def m_step(posterior: Array, before: Params) -> Params:
        if not hold_balance:
            posterior = posterior + schedule.anchor * (start - posterior)
        counts = past["counts"] + schedule.scale * problem.panel.scatter(posterior)
        target = _target(counts, past["weights"], past["skill_votes"])
        steps = jnp.where(schedule.fixed, 0, 3 if counts.size < 2**18 else 1)
        strength = _strength(counts, target, past["weights"], before["strength"], steps)
        return {
            **past,
            "confusion": confusion_from(counts, strength * target),
            "strength": strength,
            "prior": held if hold_balance else problem.prior_from(posterior),
            "counts": counts,
            "class_counts": class_counts,
        }

    return m_step


def _coins_step(problem: Problem, past: Params, scale: float) -> Callable[[Array, Params], Params]:
    """The M-step of `Coins`. The classes stay equally likely, or they would absorb any bias."""
    panel, pull = problem.panel, past["skill_votes"]
    counts = past["counts"] + scale * panel.usage().sum(1)

    def m_step(posterior: Array, _: Params) -> Params:
        right = past["right_counts"] + scale * panel.hits(posterior).sum(1)
        typical = (right.sum() + 1) / (counts.sum() + 2)
        wrong = jnp.maximum(counts - right, 0) + pull * (1 - typical)
        odds = (right + pull * typical) / wrong * max(panel.classes - 1, 1)
        return {
            **past,
            "weight": past["weights"] * log(odds),
            "prior": problem.known_or_even(),
            "right_counts": right,
            "counts": counts,
        }

    return m_step


def _target(
    counts: Float[Array, "M K K"], weights: Array, skill_votes: Array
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
        strength = strength * (weights * up).sum() / ((weights * down).sum() + TINY)
        return jnp.clip(strength, *STRENGTHS)

    return lax.fori_loop(0, steps, step, strength)
