"""Algorithm 1 of Traganitis and Giannakis (2018): moment matching on two levels.

The class Y gives each group l a hidden label h_l, and that gives each member m its vote f_m:

    P(f_1, ..., f_M | h_l) = Π_m Γ_m[f_m, h_l]    (1)
    P(h_1, ..., h_L | Y)   = Π_l Φ_l[h_l, Y]      (2)
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from blindens._kernels.arrays import log, softmax
from blindens._kernels.cells import Cells, GridCells
from blindens._kernels.compiling import jit, light_jit
from blindens._kernels.panel import Panel
from blindens._kernels.soft_panel import SoftPanel
from blindens._kernels.split import Groups, split
from blindens._util.errors import InputError
from blindens.core.dawid_skene import e_step, level_from
from blindens.core.objective import MomentObjective, Objective
from blindens.core.parafac import solve, solving
from blindens.core.routes import Route, objective_for
from blindens.core.solvers import Solver
from blindens.core.tree import TreeParams, member_confusion

Decision = Literal["map", "ml"]


class Estimate(NamedTuple):
    """Γ and each group's p, or Φ and π; the counts that they stand for; and how `solve` ended."""

    confusion: Float[Array, "M K K"]
    prior: Float[Array, "*L K"]
    counts: Float[Array, "M K K"]
    class_counts: Float[Array, "*L K"]
    iterations: Int[Array, ""]
    converged: Bool[Array, ""]


class Solution(NamedTuple):
    """What each step of Algorithm 1 found.

    Attributes:
        members: Γ and p.
        hidden: Each group's label on each item, as a panel whose annotators are the groups.
        top: Φ and π.
        posterior: Each item's class probabilities. Their argmax is the paper's decision.
    """

    members: Estimate
    hidden: Panel
    top: Estimate
    posterior: Float[Array, "N K"]

    @property
    def params(self) -> TreeParams:
        """Γ, Φ and π, as `tree_em` takes them."""
        return TreeParams(self.members.confusion, self.top.confusion, self.top.prior)


def algorithm_1(
    panel: Panel,
    groups: Groups,
    key: PRNGKeyArray,
    *,
    smoothing: float = 0.5,
    order: int = 3,
    order_weights: Sequence[float] | Array | None = None,
    route: Route = "auto",
    solver: Solver | None = None,
    restarts: int = 3,
    group_restarts: int = 1,
    max_iter: int = 1000,
    tol: float = 1e-4,
    prior: Float[Array, " K"] | None = None,
    decision: Decision = "map",
    soft: bool = False,
) -> Solution:
    """The blind ensemble classifier: (9) and (10) within every group, then (12) and (13) above.

    Args:
        panel: The votes.
        groups: Each annotator's group, numbered from 0. It fixes shapes, so it is never traced.
        key: Draws the random starts.
        smoothing: The count added to every cell of a Γ or Φ, and to every class of p and π.
        order: See `objective_for`.
        order_weights: See `objective_for`.
        route: See `objective_for`.
        solver: See `solve`.
        restarts: The number of starts at the top level.
        group_restarts: The number of starts within each group.
        max_iter: See `solve`.
        tol: See `solve`.
        prior: Holds π at this value, if it is known.
        decision: "map" weighs the last decision by π, and "ml" does not.
        soft: Pass on each group's probabilities, where the paper rounds them to a label. Rounding
            has a derivative of zero, so set this to differentiate the posterior by the votes.

    Example:
        >>> import jax
        >>> from blindens.datasets import Synthetic
        >>> key = jax.random.key(0)
        >>> draw = Synthetic(items=2000, annotators=15, groups=3, classes=2, quality=0.5,
        ...                  group_quality=0.5, random_groups=0).draw(key)
        >>> solution = jax.jit(algorithm_1, static_argnums=1)(draw.panel, draw.groups, key)
        >>> bool((solution.posterior.argmax(1) == draw.truth).mean() > 0.9)
        True
    """
    cells = split(panel, groups)
    g = objective_for(
        panel, groups, order=order, order_weights=order_weights, route=route, cells=cells
    )
    how: dict[str, Any] = {"restarts": restarts, "group_restarts": group_restarts}
    how |= {"smoothing": smoothing, "solver": solver, "max_iter": max_iter, "tol": tol}
    # One program compiles faster than its parts, but a sparse panel is laid out on the host.
    steps = _compiled_steps if isinstance(cells, GridCells) else _steps
    return steps(g, cells, key, prior=prior, route=route, decision=decision, soft=bool(soft), **how)


def _steps(
    g: Objective,
    cells: Cells,
    key: PRNGKeyArray,
    *,
    restarts: int,
    group_restarts: int,
    prior: Array | None,
    route: Route,
    decision: Decision,
    soft: bool,
    **how: Any,
) -> Solution:
    assert isinstance(g, MomentObjective)
    items = cells.items
    members = estimate_members(g, items, key, restarts=group_restarts, **how)  # step 2: (9)
    hidden = hidden_labels(cells, members.confusion, members.prior, soft=soft)  # step 3: (10)
    g = objective_for(hidden, order=g.order, order_weights=g.order_weights, route=route)
    top = estimate_top(g, items, key, restarts=restarts, prior=prior, **how)  # step 5: (12)
    posterior = class_posterior(hidden, top.confusion, top.prior, decision=decision)  # step 6: (13)
    return Solution(members, hidden, top, posterior)


_compiled_steps = solving("group_restarts", "route", "decision", "soft")(_steps)


@solving()
def estimate_members(
    objective: Objective, items: float, key: PRNGKeyArray, *, smoothing: float = 0.5, **options: Any
) -> Estimate:
    """Equation (9): for each group, {Γ_m}, p = argmin g. The `options` go to `solve`.

    A projection leaves exact zeros, and each would give one vote a veto. So the factors are turned
    into the counts that they imply for so many `items`, and `smoothing` is added to each.

    Example:
        >>> import jax
        >>> from blindens.core import DensePanel
        >>> objective = objective_for(DensePanel(jnp.array([[0, 0, 0], [1, 1, 1]] * 4), 2))
        >>> members = jax.jit(estimate_members)(objective, 8, jax.random.key(0))
        >>> round(float(members.confusion[0, 0, 0]), 2)  # (4 + 0.5) / (4 + 1)
        0.9
    """
    factors, group = solve(objective, key, **options), objective.group
    per_class = items * objective.coverage()[:, None] * factors.prior[group]
    level = level_from(factors.confusion * per_class[:, None], items * factors.prior, smoothing)
    prior = level.prior if options.get("prior") is None else factors.prior
    return Estimate(level.confusion, prior, *level[2:], factors.iterations, factors.converged)


def hidden_labels(
    cells: Cells,
    confusion: Float[Array, "M K K"],
    prior: Float[Array, "L K"],
    *,
    soft: bool = False,
) -> Panel:
    """Equation (10): h_l = argmax_k log p_k + Σ_m log Γ_m[f_m, k], or if `soft` the softmax.

    The result is a panel whose annotators are the groups. A group with no vote casts none.

    Example:
        >>> import jax
        >>> from blindens.core import DensePanel
        >>> cells = split(DensePanel(jnp.array([[0, 1, 1, 0, 0, -1]]), 2), (0, 0, 0, 1, 1, 1))
        >>> confusion = jnp.stack([0.2 + 0.6 * jnp.eye(2)] * 6)
        >>> jax.jit(hidden_labels)(cells, confusion, jnp.full((2, 2), 0.5)).votes.tolist()
        [[1, 0]]
    """
    if soft:
        return SoftPanel(cells.to_grid(hidden_posterior(cells, confusion, prior)), checked=True)
    return cells.most_probable(*_log_tables(confusion, prior, cells.group))


@solving()
def estimate_top(objective: Objective, items: float, key: PRNGKeyArray, **options: Any) -> Estimate:
    """Equation (12): {Φ_l}, π = argmin g. It is `estimate_members` of one group: the h_l.

    Example:
        >>> import jax
        >>> from blindens.core import DensePanel
        >>> objective = objective_for(DensePanel(jnp.array([[0, 0, 0]] * 6 + [[1, 1, 1]] * 2), 2))
        >>> top = jax.jit(estimate_top)(objective, 8, jax.random.key(0), smoothing=0.0)
        >>> round(float(top.prior[0]), 2)
        0.75
    """
    top = estimate_members(objective, items, key, **options)
    return top._replace(prior=top.prior[0], class_counts=top.class_counts[0])


@partial(light_jit, static_argnames="decision")
def class_posterior(
    hidden: Panel,
    confusion: Float[Array, "L K K"],
    prior: Float[Array, " K"],
    *,
    decision: Decision = "map",
) -> Float[Array, "N K"]:
    """Equation (13), as probabilities: y = argmax_k log π_k + Σ_l log Φ_l[h_l, k]. ML drops π.

    Example:
        >>> import jax
        >>> from blindens.core import DensePanel
        >>> hidden, phi = DensePanel(jnp.array([[0]]), 2), jnp.array([[[0.8, 0.2], [0.2, 0.8]]])
        >>> round(float(jax.jit(class_posterior)(hidden, phi, jnp.array([0.2, 0.8]))[0, 0]), 2)
        0.5
    """
    if decision not in ("map", "ml"):
        raise InputError(f"decision must be 'map' or 'ml', not {decision!r}.")
    return e_step(hidden, confusion, prior if decision == "map" else jnp.ones_like(prior))[0]


def hidden_posterior(cells: Cells, confusion: Array, prior: Array) -> Float[Array, "*cells K"]:
    """P(h_l | the group's votes) in each cell, and zeros in one with no vote."""
    table, offset = _log_tables(confusion, prior, cells.group)
    return softmax(cells.gather(table) + cells.of_groups(offset))[0] * cells.voted()


@jit
def _log_tables(confusion: Array, prior: Array, group: Array) -> tuple[Array, Array]:
    return log(member_confusion(confusion, group, len(prior))), log(prior)
