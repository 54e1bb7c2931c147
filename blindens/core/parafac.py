"""The constrained PARAFAC of equations (9) and (12), by alternating projected gradient."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, PyTree

from blindens._kernels.arrays import TINY, einsum, fold, matmul, normalise, on_cpu
from blindens._kernels.compiling import each_in_turn
from blindens._kernels.noise import uniform
from blindens._kernels.simplex import best_permutation, project_simplex
from blindens.core.em import iterate
from blindens.core.objective import Objective, Terms, confusion_gradient

PRIOR_STEPS = 6
TOGETHER_UP_TO = 2**20  # `Objective.work`; beyond it, a CPU is faster with one start at a time


class Factors(NamedTuple):
    """Each annotator's Γ, each group's p and g (less its constant), and how the descent ended."""

    confusion: Float[Array, "M K K"]
    prior: Float[Array, "L K"]
    value: Float[Array, " L"]
    iterations: Int[Array, ""]
    converged: Bool[Array, ""]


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
        slope = matmul(terms.quadratic, prior[..., None])[..., 0] - terms.linear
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


class _Descent(NamedTuple):
    confusion: Float[Array, "M K K"]
    ahead: Float[Array, "M K K"]  # where momentum points
    prior: Float[Array, "L K"]
    age: Float[Array, " L"]  # steps since momentum restarted
    value: Float[Array, " L"]
    change: Float[Array, ""]


def _descend(
    objective: Objective, confusion: Array, known: Array | None, max_iter: int, tol: float
) -> Factors:
    """Nesterov's momentum on Γ, dropped for a group whenever it points uphill."""
    group, (groups, classes) = objective.group, objective.shape

    def step(state: _Descent) -> tuple[_Descent, Array]:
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
            jnp.abs(prior - state.prior).max(),
        )
        change = jnp.maximum(change, 0.8 * recent)  # a short step as momentum restarts is no end
        ahead = moved + momentum * (moved - confusion)
        return _Descent(moved, ahead, prior, age, terms.value(prior), change), change

    prior = jnp.broadcast_to(
        jnp.array(1 / classes, float) if known is None else known, (groups, classes)
    )
    zeros = jnp.zeros(groups)
    start = _Descent(confusion, confusion, prior, zeros, zeros, jnp.zeros(()))
    end, ending = iterate(step, start, max_iter=max_iter, tol=tol)
    return Factors(end.confusion, end.prior, end.value, *ending)


@partial(jax.jit, static_argnames="restarts")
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
    It has no derivative.

    Args:
        objective: From `stored_objective` or `matrix_free_objective`.
        key: Draws the random starts.
        prior: Holds p at this value, if it is known.
        restarts: The number of starts.
        max_iter: The most iterations.
        tol: Stop once no p, and no entry of a Γ times K p, moves by more than this.

    Example:
        >>> from blindens.core import DensePanel, sample_moments, stored_objective
        >>> panel = DensePanel(jnp.array([[0, 0, 0]] * 3 + [[1, 1, 1]]), 2)
        >>> factors = solve(stored_objective(sample_moments(panel)), jax.random.key(0))
        >>> [round(share, 2) for share in factors.prior[0].tolist()]
        [0.75, 0.25]
    """
    run = jax.custom_jvp(each_in_turn(partial(_solve, restarts)))
    run.defjvp(_no_derivative)
    return run(objective, key, prior, max_iter, tol)


def _no_derivative(primals: PyTree, tangents: PyTree) -> PyTree:
    raise TypeError(
        "solve has no derivative: it keeps the best of several descents, and permutes its classes. "
        "Differentiate Objective.value, or wrap solve's arguments in jax.lax.stop_gradient."
    )


def _solve(
    restarts: int,
    objective: Objective,
    key: PRNGKeyArray,
    prior: Array | None,
    max_iter: int,
    tol: float,
) -> Factors:
    group, (groups, classes) = objective.group, objective.shape
    size = jnp.bincount(group, length=groups)
    descend = partial(_descend, objective, known=prior, max_iter=max_iter, tol=tol)
    shape = restarts, len(group), classes, classes
    if restarts == 1:
        found = descend(jnp.broadcast_to((jnp.eye(classes) + 1 / classes) / 2, shape[1:]))
    else:
        noise = jnp.where(np.arange(restarts)[:, None, None, None], uniform(key, shape) ** 2, 1)
        starts = (jnp.eye(classes) + normalise(noise, -2)) / 2
        in_turn = on_cpu() and objective.work > TOGETHER_UP_TO
        runs = lax.map(descend, starts) if in_turn else jax.vmap(descend)(starts)
        found = _best_of(runs, group, size > 2)
    confusion, shares = align(found.confusion, found.prior, group)
    if prior is None:
        mean = jax.ops.segment_sum(einsum("mvk,mk->mv", confusion, shares[group]), group, groups)
        found = found._replace(prior=jnp.where(size[:, None] == 1, mean, shares))
    alone = size[group, None, None] == 1
    return found._replace(confusion=jnp.where(alone, jnp.eye(classes), confusion))


def _best_of(runs: Factors, group: Int[Array, " M"], determined: Bool[Array, " L"]) -> Factors:
    """Each group's best run. The first stands, unless another is plainly better."""
    margin = 1e-6 * jnp.abs(runs.value[0])  # differences below this are rounding
    beaten = (runs.value.min(0) < runs.value[0] - margin) & determined
    best, groups = jnp.where(beaten, runs.value.argmin(0), 0), np.arange(len(determined))
    return Factors(
        runs.confusion[best[group], np.arange(len(group))],
        runs.prior[best, groups],
        runs.value[best, groups],
        runs.iterations[best].max(),
        runs.converged[best].all(),
    )
