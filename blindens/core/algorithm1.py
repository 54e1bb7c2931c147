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
    """One level of the model, from `estimate_members` or `estimate_top`.

    Attributes:
        confusion: Each annotator's confusion matrix Γ or, at the top level, each group's Φ.
        prior: The balance p of each group's hidden label or, at the top level, the classes' π.
        counts: The expected counts of [vote, class] behind `confusion`, before smoothing.
        class_counts: Those behind `prior`.
        iterations: The steps that `solve` took.
        converged: Whether it met its tolerance.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> panel = core.DensePanel(jnp.array([[0, 0, 0]] * 6 + [[1, 1, 1]] * 2), 2)
        >>> top = core.estimate_top(core.objective_for(panel), 8, jax.random.key(0))
        >>> top.class_counts.round().tolist()
        [6.0, 2.0]
    """

    confusion: Float[Array, "M K K"]
    prior: Float[Array, "*L K"]
    counts: Float[Array, "M K K"]
    class_counts: Float[Array, "*L K"]
    iterations: Int[Array, ""]
    converged: Bool[Array, ""]


class Solution(NamedTuple):
    """What each step of `algorithm_1` found.

    Attributes:
        members: The annotators' confusion matrices Γ, and the balance p of each hidden label.
        hidden: Each group's label on each item, as a panel whose annotators are the groups.
        top: The groups' confusion matrices Φ, and the class balance π.
        posterior: Each item's class probabilities. Their argmax is the paper's decision.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> panel = core.DensePanel(jnp.array([[0] * 9, [1] * 9] * 4), 2)
        >>> solution = core.algorithm_1(panel, [0, 1, 2] * 3, jax.random.key(0))
        >>> solution.hidden.votes[:2].tolist()
        [[0, 0, 0], [1, 1, 1]]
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
    """Classify items from the votes of annotators who err together within groups.

    This is Algorithm 1 of Traganitis and Giannakis. It estimates the annotators' confusion matrices
    within each group (`estimate_members`), and gives each group a label on each item
    (`hidden_labels`). It then treats the groups as independent annotators (`estimate_top`,
    `class_posterior`).

    Args:
        panel: The votes.
        groups: Each annotator's group, numbered from 0. It fixes shapes, so it cannot be traced.
        key: Draws the random starts.
        smoothing: The count added to every cell of a confusion matrix, and to every class.
        order: The highest order of the moments that are matched, 2 or 3.
        order_weights: The weight of each order's squared errors. The paper's are all 1.
        route: "stored" takes the moments once, "matrix_free" reads the votes at every step, and
            "auto" chooses by size.
        solver: How to match the moments. By default `projected_gradient()`.
        restarts: The number of starts at the top level.
        group_restarts: The number of starts within each group.
        max_iter: The most steps from each start.
        tol: The solver stops once a step changes the estimates by less.
        prior: Holds the class balance π at this value, if it is known.
        decision: "map" weighs the last decision by π, and "ml" does not.
        soft: Pass on each group's probabilities, where the paper rounds them to a label. Rounding
            has a derivative of zero, so set this to differentiate Φ, π or the posterior by the
            votes. Φ then describes those probabilities, and differs from that of rounded labels.

    Examples:
        >>> import jax
        >>> from blindens import core, datasets
        >>> key = jax.random.key(0)
        >>> draw = datasets.Synthetic(items=2000, annotators=20, groups=5, quality=0.3).draw(key)
        >>> solution = core.algorithm_1(draw.panel, draw.groups, key)
        >>> solution.posterior.shape, solution.top.confusion.shape
        ((2000, 4), (5, 4, 4))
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
    """Estimate each annotator's confusion matrix Γ, and the balance p of each group's hidden label.

    This is step 2 of Algorithm 1, equation (9): `solve`, and then smoothing. The solver leaves
    exact zeros, and each would give one vote a veto. So the factors are turned into the counts that
    they imply, and `smoothing` is added to each count.

    Args:
        objective: From `objective_for(panel, groups)`.
        items: The number of items, which sets the scale of the counts.
        key: Draws the random starts.
        smoothing: The count added to every cell of a Γ, and to every class of p.
        **options: Passed to `solve`, such as `restarts` or `tol`.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> panel = core.DensePanel(jnp.array([[0, 0, 0], [1, 1, 1]] * 4), 2)
        >>> members = core.estimate_members(core.objective_for(panel), 8, jax.random.key(0))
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
    """Give each group its most probable label on each item: step 3 of Algorithm 1, equation (10).

        h_l = argmax_k log p_k + Σ_m log Γ_m[f_m, k]

    Args:
        cells: The votes by group, from `split`.
        confusion: Each annotator's confusion matrix Γ.
        prior: The balance p of each group's hidden label.
        soft: Give each label's probability, in a `SoftPanel`, in place of the argmax.

    Returns:
        A panel whose annotators are the groups. A group with no vote on an item casts none.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> cells = core.split(core.DensePanel(jnp.array([[0, 1, 1, 0]]), 2), (0, 0, 0, 1))
        >>> confusion = jnp.stack([0.2 + 0.6 * jnp.eye(2)] * 4)
        >>> core.hidden_labels(cells, confusion, jnp.full((2, 2), 0.5)).votes.tolist()
        [[1, 0]]
    """
    if soft:
        return SoftPanel(cells.to_grid(hidden_posterior(cells, confusion, prior)), checked=True)
    return cells.most_probable(*_log_tables(confusion, prior, cells.group))


@solving()
def estimate_top(objective: Objective, items: float, key: PRNGKeyArray, **options: Any) -> Estimate:
    """Estimate each group's confusion matrix Φ, and the class balance π.

    This is step 5 of Algorithm 1, equation (12): `estimate_members` on the groups' hidden labels.

    Args:
        objective: From `objective_for(hidden)`, where `hidden` is the panel of `hidden_labels`.
        items: The number of items.
        key: Draws the random starts.
        **options: `smoothing`, and those of `solve`, such as a known `prior`.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> hidden = core.DensePanel(jnp.array([[0, 0, 0]] * 6 + [[1, 1, 1]] * 2), 2)
        >>> top = core.estimate_top(core.objective_for(hidden), 8, jax.random.key(0), smoothing=0.0)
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
    """Find each item's class probabilities: step 6 of Algorithm 1, equation (13).

        P(k | h) ∝ π_k Π_l Φ_l[h_l, k]

    Args:
        hidden: The groups' labels h, from `hidden_labels`.
        confusion: Each group's confusion matrix Φ.
        prior: The class balance π.
        decision: "map" weighs the classes by π, and "ml" leaves π out.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> hidden, phi = core.DensePanel(jnp.array([[0]]), 2), (0.2 + 0.6 * jnp.eye(2))[None]
        >>> round(float(core.class_posterior(hidden, phi, jnp.array([0.2, 0.8]))[0, 0]), 2)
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
