"""The constrained PARAFAC of equations (9) and (12): descents from many starts, and alignment."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial, wraps
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from blindens._kernels.arrays import einsum, to_host, traced, uniform
from blindens._kernels.compiling import each_in_turn, jit, side_by_side
from blindens._kernels.platforms import outermost
from blindens._kernels.simplex import best_permutation
from blindens._util.errors import InputError
from blindens.core.em import iterate
from blindens.core.implicit import as_minimum
from blindens.core.objective import Objective, as_pytree
from blindens.core.solvers import (
    Point,
    Solver,
    held_prior,
    is_stock,
    projected_gradient,
    start_from,
)

Output = TypeVar("Output")

TOGETHER_UP_TO = 2**20  # of `work`; beyond it, a CPU is faster with one start at a time
ROUNDING = 1e-6  # of a float32 objective, relative to its largest term


class Factors(NamedTuple):
    """What `solve` found.

    Attributes:
        confusion: Each annotator's confusion matrix Γ, indexed [vote, hidden label].
        prior: The balance p of each group's hidden label.
        value: Each group's objective at these factors.
        iterations: The steps that the best start took.
        converged: Whether the solver's `change` fell below `tol`.
        history: If asked for, the objective after each step, summed over groups; then NaN.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> panel = core.DensePanel(jnp.array([[0, 0, 0]] * 3 + [[1, 1, 1]]), 2)
        >>> factors = core.solve(core.objective_for(panel), jax.random.key(0), history=True)
        >>> bool(factors.converged), bool(factors.history[factors.iterations - 1] < 1e-4)
        (True, True)
    """

    confusion: Float[Array, "M K K"]
    prior: Float[Array, "L K"]
    value: Float[Array, " L"]
    iterations: Int[Array, ""]
    converged: Bool[Array, ""]
    history: Float[Array, " max_iter"] | None = None


def align(
    confusion: Float[Array, "M K K"], prior: Float[Array, "L K"], group: Int[Array, " M"]
) -> tuple[Float[Array, "M K K"], Float[Array, "L K"]]:
    """Name each group's classes so that its members are most often right.

    Moments cannot tell which column of a confusion matrix is which class. The paper assumes that
    most annotators are better than random (As2, As3), so this picks the order that maximises Σ_m
    trace Γ_m.

    Args:
        confusion: Each annotator's confusion matrix Γ.
        prior: The balance p of each group's hidden label.
        group: Each annotator's group.

    Returns:
        `confusion` and `prior`, with their classes in that order.

    Examples:
        >>> import jax.numpy as jnp
        >>> swapped = jnp.array([[[0.25, 0.75], [0.75, 0.25]]])
        >>> align(swapped, jnp.array([[1.0, 0.0]]), jnp.array([0]))[1].tolist()
        [[0.0, 1.0]]
    """
    totals = jax.ops.segment_sum(lax.stop_gradient(confusion), group, len(prior))
    order = jax.vmap(best_permutation)(totals)
    confusion = jnp.take_along_axis(confusion, order[group][:, None], 2)
    return confusion, jnp.take_along_axis(prior, order, 1)


def solve(
    objective: Objective,
    key: PRNGKeyArray,
    *,
    solver: Solver | None = None,
    init: Point | Factors | None = None,
    prior: Float[Array, " K"] | None = None,
    restarts: int = 3,
    max_iter: int = 1000,
    tol: float = 1e-4,
    history: bool = False,
) -> Factors:
    """Find the confusion matrices Γ and each group's balance p that minimise an objective.

    This is equation (9), in which p and every column of a Γ are probabilities. All groups are
    solved at once. The first start takes every annotator to know the class half the time and
    otherwise to guess, and the other starts are random. Each group keeps its best start, and
    `align` names its classes. Fewer than three annotators do not determine the factors: a pair
    keeps the first start's solution, and a lone annotator gets Γ = I. On a CPU, a `vmap` over
    `solve` takes its problems in turn, so that none waits for the slowest.

    The factors can be differentiated with respect to all that the objective is made of: moments,
    weights, soft votes, a known `prior`, and the numbers in a penalty. The derivative is that of
    the minimum, by the implicit function theorem, so its memory does not grow with the steps.

    - If the descent has not converged, the derivative is only roughly right. Look at `converged`,
      and lower `tol` for small effects.
    - An entry that is estimated as 0 has a derivative of 0.
    - The votes do not determine a group's Γ if no three members share an item, or if the third
      order has no weight. That Γ is held fixed, though finite differences would follow the solver's
      path. If every group is like that, the derivative is NaN.

    Args:
        objective: Such as `objective_for` gives.
        key: Draws the random starts.
        solver: How to take a step. By default `projected_gradient()`.
        init: A warm start: earlier `Factors`, or Γ and p. It replaces all the other starts.
        prior: Holds p at this value, if it is known. Only Γ is then aligned, and the best start
            is the one with the least objective after that.
        restarts: The number of starts.
        max_iter: The most steps from each.
        tol: Stop once the solver's `change` is less. By default that is the largest of all
            |Δp[k]| and K · p[k] · |ΔΓ[v, k]|.
        history: Whether to record the objective at each step. `max_iter` then cannot be traced.

    Examples:
        The share of the first class, and how it follows the weight of each item.

        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> panel, key = core.DensePanel(jnp.array([[0] * 3] * 3 + [[1] * 3]), 2), jax.random.key(0)
        >>> share = lambda w: core.solve(core.objective_for(panel, weights=w), key).prior[0, 0]
        >>> value, slopes = jax.jit(jax.value_and_grad(share))(jnp.ones(4))
        >>> round(float(value), 2), bool(slopes[0] > 0 > slopes[3])
        (0.75, True)
    """
    if restarts < 1:
        raise InputError(f"restarts must be at least 1, not {restarts}.")
    if history and traced(max_iter):
        raise InputError("With history=True, max_iter is a shape. Pass it as a plain number.")
    start, steps = None if init is None else tuple(init[:2]), max_iter if history else 0
    how = {"prior": prior, "solver": solver, "restarts": restarts, "steps": steps}
    return _solve(objective, key, start, max_iter, tol, **how)


def solving(*static: str) -> Callable[[Callable[..., Output]], Callable[..., Output]]:
    """Compile a function of an objective, unless that or its `solver` may be a user's own."""

    def decorate(function: Callable[..., Output]) -> Callable[..., Output]:
        names = "solver", "restarts", *static
        compiled = jit(function, static_argnames=names, size=lambda g, *_, **__: g.work)

        @wraps(function)
        def run(objective: Objective, *args: Any, **options: Any) -> Output:
            _check_shares(options.get("prior"))
            chosen = compiled if objective.is_g and is_stock(options.get("solver")) else function
            return chosen(objective, *args, **options)

        return run

    return decorate


def _check_shares(prior: Array | None) -> None:
    if prior is None or traced(prior):
        return
    shares = to_host(prior)
    if not (shares.min() >= 0 and np.allclose(shares.sum(-1), 1, atol=0.02)):
        raise InputError("prior must hold shares: at least 0, and summing to 1.")


@solving("steps")
def _solve(
    objective: Objective,
    key: PRNGKeyArray,
    start: Point | None,
    max_iter: int,
    tol: float,
    *,
    prior: Array | None,
    solver: Solver | None,
    restarts: int,
    steps: int,
) -> Factors:
    objective, solver = as_pytree(objective), solver or projected_gradient()
    search = partial(_search, solver, restarts, steps)
    given = lax.stop_gradient((objective, key, start, prior, max_iter, tol))
    if solver == projected_gradient():  # another may close over tracers, which a loop would miss
        found = each_in_turn(search)(*given)
    elif not solver.on_host:
        found = lax.stop_gradient(search(*given))
    elif outermost():
        with jax.disable_jit():
            found = search(*given)
    else:
        raise InputError("This solver runs in NumPy. Call it outside jit, vmap and grad.")
    point = found.confusion, found.prior if prior is None else held_prior(prior, *objective.shape)
    known = prior is not None
    point = _named(objective, as_minimum(objective, point, known), known_prior=known)
    return found._replace(confusion=point[0], prior=point[1], value=objective.value(*point))


def _search(
    solver: Solver,
    restarts: int,
    steps: int,
    objective: Objective,
    key: PRNGKeyArray,
    start: Point | None,
    prior: Array | None,
    max_iter: int,
    tol: float,
) -> Factors:
    """The best of the descents, before alignment."""
    group, (groups, classes) = objective.group, objective.shape

    def descend(start: Point | None) -> Factors:
        def step(carry: tuple) -> tuple[tuple, Array]:
            state, _, done, history = carry
            # For a solver on the host, only the loop around it is left uncompiled.
            with jax.disable_jit(False) if solver.on_host else nullcontext():
                state, info = solver.step(objective, state)
            if steps:  # the rows that follow get this value too, until a later step's replaces it
                later = jnp.arange(steps)[:, None] >= done
                history = jnp.where(later, objective.value(state.confusion, state.prior), history)
            return (state, jnp.broadcast_to(info.value, groups), done + 1, history), info.change

        state = solver.init(objective, start=start, prior=prior)
        carry = state, jnp.zeros(groups), jnp.array(0), jnp.zeros((steps, groups))
        (state, value, _, history), ending = iterate(step, carry, max_iter=max_iter, tol=tol)
        return Factors(state.confusion, state.prior, value, *ending, history)

    if restarts == 1 or start is not None:
        found = descend(start)
    else:
        shape = restarts, len(group), classes, classes
        noise = jnp.where(np.arange(restarts)[:, None, None, None], uniform(key, shape), 1)
        starts = start_from(noise), jnp.full((restarts, groups, classes), 1 / classes, float)
        large = getattr(objective, "work", 0) > TOGETHER_UP_TO
        each = lax.map if solver.on_host else partial(side_by_side, large=large)
        runs = each(descend, starts)
        if prior is not None:  # a held p is not renamed with Γ, so alignment changes the value
            named = jax.vmap(partial(_named, objective, known_prior=True))(runs[:2])
            runs = runs._replace(value=jax.vmap(objective.value)(*named))
        found = _best_of(objective, runs)
    history = jnp.where(jnp.arange(steps) < found.iterations, found.history.sum(1), jnp.nan)  # type: ignore[union-attr]
    return found._replace(history=history if steps else None)


def _best_of(objective: Objective, runs: Factors) -> Factors:
    """Each group's best run. The first stands, unless another is plainly better.

    An objective other than g may tie the groups together, so they share the run with the best sum.
    """
    group, groups, value = objective.group, np.arange(objective.shape[0]), runs.value
    value = jnp.where(jnp.isnan(value), jnp.inf, value)
    if objective.is_g:
        determined = jnp.bincount(group, length=len(groups)) > 2
    else:
        value, determined = value.sum(1, keepdims=True), jnp.ones(len(groups), bool)
    constant = getattr(objective, "constant", None)
    margin = ROUNDING * jnp.abs(value.min(0) - (0 if constant is None else constant))
    best = jnp.where((value.min(0) < value[0] - margin) & determined, value.argmin(0), 0)
    return Factors(
        runs.confusion[best[group], np.arange(len(group))],
        runs.prior[best, groups],
        runs.value[best, groups],
        runs.iterations[best].max(),
        runs.converged[best].all(),
        runs.history[best, :, groups].T,  # type: ignore[index]
    )


def _named(objective: Objective, point: Point, *, known_prior: bool) -> Point:
    """Align the classes, unless the objective minds their order. A lone annotator gets Γ = I."""
    group, (groups, classes) = objective.group, objective.shape
    confusion, prior = align(*point, group)
    if not objective.is_g:
        before, after = (objective.value(*x).sum() for x in (point, (confusion, prior)))
        minds = after > before + 10 * ROUNDING * jnp.maximum(jnp.abs(before), 1)
        confusion, prior = jnp.where(minds, point[0], confusion), jnp.where(minds, point[1], prior)
    alone = jnp.bincount(group, length=groups) == 1
    mean = jax.ops.segment_sum(einsum("mvk,mk->mv", confusion, prior[group]), group, groups)
    prior = point[1] if known_prior else jnp.where(alone[:, None], mean, prior)
    return jnp.where(alone[group, None, None], jnp.eye(classes), confusion), prior
