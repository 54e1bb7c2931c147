"""The constrained PARAFAC of equations (9) and (12), by alternating projected gradient."""

from functools import partial
from itertools import permutations
from math import prod
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.custom_batching import sequential_vmap
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from blindens.core.arrays import TINY, einsum, fold, normalise, on_cpu
from blindens.core.compiling import jit
from blindens.core.em import iterate
from blindens.core.objective import Objective, Terms, confusion_gradient

PRIOR_STEPS = 6


class Factors(NamedTuple):
    """Each annotator's Γ, each group's p and g (less its constant), and how the descent ended."""

    confusion: Float[Array, "M K K"]
    prior: Float[Array, "L K"]
    value: Float[Array, " L"]
    iterations: Int[Array, ""]
    converged: Bool[Array, ""]


def project_simplex(x: Float[Array, "*B K"]) -> Float[Array, "*B K"]:
    """The nearest probability vectors: x less a level, cut off at zero. Sorting is slow on a CPU.

    The level is the largest (sum - 1) / count over the sets of entries above a threshold. Few
    classes try every entry as that threshold; many raise it step by step (Michelot 1986).
    """

    def level_from(x: Array, threshold: Array) -> Array:
        above = x >= threshold[..., None] - 1e-6  # XLA may compute x twice, and round it two ways
        return (fold(jnp.add, x * above) - 1) / fold(jnp.add, above.astype(x.dtype))

    def step(level: Array) -> tuple[Array, Array]:
        raised = jnp.maximum(level_from(x, level), level)
        return raised, (raised - level).max()

    x = x - fold(jnp.maximum, x)[..., None]
    if x.shape[-1] <= 8:
        level = fold(jnp.maximum, level_from(x[..., None, :], x))
    else:
        lowest = jnp.full(x.shape[:-1], -1, x.dtype)
        level = iterate(step, lowest, max_iter=x.shape[-1], tol=1e-7)[0]
    return jnp.maximum(x - level[..., None], 0)


def best_permutation(scores: Float[Array, "K K"]) -> Int[Array, " K"]:
    """The order of columns that makes the trace of `scores[:, order]` largest."""
    classes = len(scores)
    if classes <= 5:  # trying all compiles faster than the Hungarian algorithm
        orders = jnp.array(list(permutations(range(classes))))
        return orders[scores[jnp.arange(classes), orders].sum(1).argmax()]
    from optax.assignment import hungarian_algorithm

    rows, columns = hungarian_algorithm(-scores)
    return jnp.zeros(classes, columns.dtype).at[rows].set(columns)


def align(
    confusion: Float[Array, "M K K"], prior: Float[Array, "L K"], group: Int[Array, " M"]
) -> tuple[Float[Array, "M K K"], Float[Array, "L K"]]:
    """Name each group's components so that its members are, in sum, most often right (As2, As3).

    Example:
        >>> swapped = jnp.array([[[0.25, 0.75], [0.75, 0.25]]])
        >>> align(swapped, jnp.array([[1.0, 0.0]]), jnp.array([0]))[1].tolist()
        [[0.0, 1.0]]
    """
    order = jax.vmap(best_permutation)(jax.ops.segment_sum(confusion, group, len(prior)))
    confusion = jnp.take_along_axis(confusion, order[group][:, None], 2)
    return confusion, jnp.take_along_axis(prior, order, 1)


def _prior_steps(terms: Terms, prior: Array) -> Array:
    """Projected gradient on p. Only the part of H that acts within the simplex bounds the step."""
    # The trace of the centred H is at least its largest eigenvalue.
    classes = prior.shape[1]
    spread = (terms.quadratic * (jnp.eye(classes) * (1 + 1e-6) - 1 / classes)).sum((1, 2))
    rate = 1 / (spread[:, None] + TINY)

    def step(_: int, prior: Array) -> Array:
        slope = (terms.quadratic * prior[:, None]).sum(2) - terms.linear
        return project_simplex(prior - rate * slope)

    return lax.fori_loop(0, PRIOR_STEPS, step, prior)


def _confusion_step(terms: Terms, confusion: Array, prior: Array, order: int) -> Array:
    """One projected step on every Γ, each column with a rate of its own.

    The Hessian G has no negative entry, so diag(Σ_j G_kj √(G_kk / G_jj)) bounds it, and keeps a
    rare class moving. All annotators move at once, and a term couples up to `order` of them.
    """
    gradient, hessian = confusion_gradient(terms, confusion, prior)
    root = jnp.sqrt(jnp.abs(jnp.diagonal(hessian, axis1=1, axis2=2))) + 1e-15
    bound = root * fold(jnp.add, jnp.abs(hessian) / root[:, None]) + TINY
    return project_simplex((confusion - gradient / (order * bound[:, None])).mT).mT


def _descend(
    objective: Objective, confusion: Array, known: Array | None, max_iter: int, tol: float
) -> Factors:
    """Nesterov's momentum on Γ, dropped for a group whenever it points uphill."""
    group, (groups, classes) = objective.group, objective.shape

    def step(state: tuple[Array, ...]) -> tuple[tuple[Array, ...], Array]:
        confusion, ahead, prior, age, _, recent = state
        terms = objective.terms(ahead)
        if known is None:
            prior = _prior_steps(terms, prior)
        # A class whose share hits zero would have no gradient, and could never come back.
        share = jnp.maximum(prior, 1e-3 / classes)[group]
        moved = _confusion_step(terms, ahead, share, objective.order)
        uphill = ((ahead - moved) * (moved - confusion) * share[:, None] ** 2).sum((1, 2))
        age = jnp.where(jax.ops.segment_sum(uphill, group, groups) > 0, 0, age + 1)
        momentum = (age / (age + 3))[group, None, None]
        change = jnp.maximum(
            (jnp.abs(moved - confusion) * share[:, None] * classes).max(),
            jnp.abs(prior - state[2]).max(),
        )
        change = jnp.maximum(change, 0.8 * recent)  # a short step as momentum restarts is no end
        ahead = moved + momentum * (moved - confusion)
        return (moved, ahead, prior, age, terms.value(prior), change), change

    prior = jnp.broadcast_to(
        jnp.array(1 / classes, float) if known is None else known, (groups, classes)
    )
    start: tuple[Array, ...] = (
        confusion,
        confusion,
        prior,
        jnp.zeros(groups),
        jnp.zeros(groups),
        jnp.zeros(()),
    )
    (confusion, _, prior, _, value, _), ending = iterate(step, start, max_iter=max_iter, tol=tol)
    return Factors(confusion, prior, value, *ending)


def _noise(key: PRNGKeyArray, shape: tuple[int, ...]) -> Array:
    """Uniform numbers from MurmurHash3's finaliser, which compiles far faster than Threefry."""
    seed = jax.random.key_data(key)
    x = jnp.arange(prod(shape), dtype=jnp.uint32) * jnp.uint32(0x9E3779B9) + seed[0]
    for multiplier in (0x85EBCA6B, 0xC2B2AE35):
        x = (x ^ (x >> 16) ^ seed[-1]) * jnp.uint32(multiplier)
    return ((x ^ (x >> 16)) >> 8).reshape(shape) / 2**24


@partial(jit, static_argnames="restarts")
def solve(
    objective: Objective,
    key: PRNGKeyArray,
    *,
    prior: Float[Array, " K"] | None = None,
    restarts: int = 3,
    max_iter: int = 1000,
    tol: float = 1e-4,
) -> Factors:
    """Minimise g over column-stochastic Γ and p on the simplex, for every group, and align.

    The first start takes every annotator to be right half the time and otherwise to guess; the
    others are random. Each group keeps its best. Fewer than three annotators do not determine the
    factors: a pair keeps the first start's solution, and a lone annotator gets Γ = I.

    Args:
        objective: From `stored_objective` or `matrix_free_objective`.
        key: Draws the random starts.
        prior: Holds p at this value, if it is known.
        restarts: The number of starts, which run together under `vmap`.
        max_iter: The most iterations.
        tol: Stop once no p, and no entry of a Γ times K p, moves by more than this.

    Example:
        >>> from blindens.core import DensePanel, sample_moments, stored_objective
        >>> panel = DensePanel(jnp.array([[0, 0, 0]] * 3 + [[1, 1, 1]]), 2)
        >>> factors = solve(stored_objective(sample_moments(panel)), jax.random.key(0))
        >>> [round(share, 2) for share in factors.prior[0].tolist()]
        [0.75, 0.25]
    """
    run = partial(_solve, restarts)
    # Under vmap, every run would wait for the slowest, and their moments would leave the cache.
    return (sequential_vmap(run) if on_cpu() else run)(objective, key, prior, max_iter, tol)


def _solve(
    restarts: int,
    objective: Objective,
    key: PRNGKeyArray,
    prior: Array | None,
    max_iter: int,
    tol: float,
) -> Factors:
    group, (groups, classes) = objective.group, objective.shape
    noise = _noise(key, (restarts, len(group), classes, classes))
    noise = jnp.where(jnp.arange(restarts)[:, None, None, None] > 0, noise**2, 1)
    starts = (jnp.eye(classes) + normalise(noise, -2)) / 2
    runs = jax.vmap(lambda start: _descend(objective, start, prior, max_iter, tol))(starts)

    size = jnp.bincount(group, length=groups)
    margin = 1e-6 * jnp.abs(runs.value[0])  # differences below this are rounding
    best = jnp.where(
        (runs.value.min(0) < runs.value[0] - margin) & (size > 2), runs.value.argmin(0), 0
    )
    confusion = runs.confusion[best[group], jnp.arange(len(group))]
    shares, value = runs.prior[best, jnp.arange(groups)], runs.value[best, jnp.arange(groups)]
    confusion, aligned = align(confusion, shares, group)
    if prior is None:
        mean = jax.ops.segment_sum(einsum("mvk,mk->mv", confusion, aligned[group]), group, groups)
        shares = jnp.where(size[:, None] == 1, mean, aligned)
    confusion = jnp.where(size[group, None, None] == 1, jnp.eye(classes), confusion)
    return Factors(
        confusion, shares, value, runs.iterations[best].max(), runs.converged[best].all()
    )
