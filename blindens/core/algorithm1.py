"""Algorithm 1 of Traganitis and Giannakis (2018): moment matching on two levels.

The class Y gives each group l a hidden label h_l, and that gives each member m its vote f_m:

    P(f_1, ..., f_M | h_l) = Π_m Γ_m[f_m, h_l]    (1)
    P(h_1, ..., h_L | Y)   = Π_l Φ_l[h_l, Y]      (2)
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple, TypedDict

import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from blindens._kernels.arrays import log, normalise, softmax
from blindens._kernels.cells import Cells, split
from blindens._kernels.compiling import jit, light_jit
from blindens._kernels.panel import Panel
from blindens.core.em import Convergence, confusion_from, log_joint
from blindens.core.objective import Objective, objective_for
from blindens.core.parafac import solve


class Solver(NamedTuple):
    """How one level is solved. `smoothing` is the count added to each cell of its matrices."""

    restarts: int = 3
    max_iter: int = 1000
    tol: float = 1e-4
    smoothing: float = 0.5


class Level(TypedDict):
    """Γ and each group's p, or Φ and π, beside the expected counts that they stand for."""

    confusion: Float[Array, "M K K"]
    prior: Float[Array, "*L K"]
    counts: Float[Array, "M K K"]
    class_counts: Float[Array, "*L K"]


class LevelFit(NamedTuple):
    """A level, and how its descent ended."""

    level: Level
    ending: Convergence


class Solution(NamedTuple):
    """The parameters and the posterior that Algorithm 1 finds."""

    members: LevelFit
    hidden: Panel
    top: LevelFit
    posterior: Float[Array, "N K"]


def algorithm_1(
    panel: Panel,
    groups: tuple[int, ...],
    key: PRNGKeyArray,
    *,
    objective: Callable[..., Objective] = objective_for,
    below: Solver = Solver(restarts=1),
    above: Solver = Solver(),
    prior: Float[Array, " K"] | None = None,
    decision: Literal["map", "ml"] = "map",
) -> Solution:
    """The blind ensemble classifier. The loop of steps 1 to 4 runs on every group at once."""
    cells, items = split(panel, groups), panel.items
    members = estimate_members(objective(panel, groups, cells), items, key, below)  # step 2: (9)
    hidden = hidden_labels(cells, members.level)  # step 3: (10)
    top = estimate_top(objective(hidden), items, key, above, prior)  # step 5: (12)
    posterior = class_posterior(hidden, top.level, decision)  # step 6: (13)
    return Solution(members, hidden, top, posterior)


def _work(objective: Objective, *_: object, **__: object) -> int:
    return objective.work


@partial(jit, static_argnames="solver", size=_work)
def estimate_members(
    objective: Objective,
    items: float,
    key: PRNGKeyArray,
    solver: Solver,
    prior: Array | None = None,
) -> LevelFit:
    """Equation (9): for each group, {Γ_m}, p = argmin g, with columns on the simplex."""
    restarts, max_iter, tol, smoothing = solver
    factors = solve(objective, key, prior=prior, restarts=restarts, max_iter=max_iter, tol=tol)
    per_class = items * objective.coverage()[:, None] * factors.prior[objective.group]
    level = level_from(factors.confusion * per_class[:, None], items * factors.prior, smoothing)
    if prior is not None:
        level["prior"] = factors.prior
    return LevelFit(level, Convergence(factors.iterations, factors.converged))


def hidden_labels(cells: Cells, members: Level) -> Panel:
    """Equation (10), from (3) and (4): h_l = argmax_k log p_k + Σ_m log Γ_m[f_m, k]."""
    return cells.most_probable(*log_tables(members, cells.group))


@partial(jit, static_argnames="solver", size=_work)
def estimate_top(
    objective: Objective, items: float, key: PRNGKeyArray, solver: Solver, prior: Array | None
) -> LevelFit:
    """Equation (12): {Φ_l}, π = argmin g. It is (9) for one group, whose members are the h_l."""
    level, ending = estimate_members(objective, items, key, solver, prior)
    level["prior"], level["class_counts"] = level["prior"][0], level["class_counts"][0]
    return LevelFit(level, ending)


@partial(light_jit, static_argnames="decision")
def class_posterior(hidden: Panel, top: Mapping[str, Any], decision: str) -> Float[Array, "N K"]:
    """Equation (13), as probabilities: y = argmax_k log π_k + Σ_l log Φ_l[h_l, k]. ML drops π."""
    prior = top["prior"] if decision == "map" else jnp.ones_like(top["prior"])
    return softmax(log_joint(hidden, top["confusion"], prior))[0]


def level_from(counts: Array, class_counts: Array, smoothing: float) -> Level:
    """Projections leave exact zeros, and without `smoothing` each would give one vote a veto."""
    return {
        "confusion": confusion_from(counts, smoothing),
        "prior": normalise(class_counts + smoothing),
        "counts": counts,
        "class_counts": class_counts,
    }


def member_confusion(members: Level, group: Int[Array, " M"]) -> Float[Array, "M K K"]:
    """Each annotator's Γ. A group of one is its own hidden label, whatever smoothing did."""
    groups, classes = members["prior"].shape
    alone = jnp.bincount(group, length=groups)[group] == 1
    return jnp.where(alone[:, None, None], jnp.eye(classes), members["confusion"])


@jit
def log_tables(members: Level, group: Int[Array, " M"]) -> tuple[Array, Array]:
    """log Γ and log p."""
    return log(member_confusion(members, group)), log(members["prior"])


@jit
def ending(below: LevelFit, above: LevelFit) -> Convergence:
    """How both descents ended."""
    first, second = below.ending, above.ending
    return Convergence(first.iterations + second.iterations, first.converged & second.converged)
