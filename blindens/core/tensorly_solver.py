"""tensorly's constrained PARAFAC as a `Solver`, to compare the default with."""

from dataclasses import dataclass
from typing import ClassVar

import jax.numpy as jnp
import numpy as np

from blindens._kernels.compiling import jit
from blindens._kernels.tensors import third_order
from blindens._util.errors import InputError
from blindens.core.objective import Objective
from blindens.core.routes import Stored
from blindens.core.solvers import Point, Solver, SolverInfo, SolverState, projected_gradient

SWEEPS = 20  # over the three modes, in one step

_value = jit(Stored.value)


def tensorly_parafac() -> Solver:
    """A solver that runs tensorly's `constrained_parafac` (AO-ADMM), to compare the default with.

    tensorly decomposes one tensor, so each group's members are cut into thirds A, B and C, whose
    matrices are stacked, and it minimises |T - [[Γ_A P, Γ_B, Γ_C]]|². It thus matches only the
    third-order moments across the thirds. A step is 20 sweeps, and its `change` is the most that
    any entry moves. It needs stored moments, and runs in NumPy: not under `jit`, `vmap` or `grad`.
    A group of fewer than three has no such tensor, and takes the default's steps.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> g = core.objective_for(core.DensePanel(jnp.array([[0, 0, 0]] * 3 + [[1, 1, 1]]), 2))
        >>> factors = core.solve(g, jax.random.key(0), solver=core.tensorly_parafac())
        >>> round(float(factors.prior[0, 0]), 2)
        0.75
    """
    return _Tensorly()


@dataclass(frozen=True)
class _Tensorly(Solver):
    on_host: ClassVar[bool] = True

    def remember(self, objective: Objective, start: Point) -> SolverState:
        if type(objective) is not Stored or objective.constant is None or objective.order < 3:
            raise InputError(
                "tensorly decomposes stored moments of order 3, with no penalty. Use "
                "route='stored' and order=3."
            )
        return projected_gradient().init(objective, start=start)

    def step(self, objective: Objective, state: SolverState) -> tuple[SolverState, SolverInfo]:
        assert isinstance(objective, Stored)
        if state.known is not None:
            raise InputError("tensorly cannot hold a known prior. Use the default solver.")
        members, small = np.asarray(objective.members), state.memory
        if (few := (members >= 0).sum(1) < 3).any():
            for _ in range(SWEEPS):
                small = projected_gradient().step(objective, small)[0]
        confusion, prior = np.array(small.confusion), np.array(small.prior)
        for group in np.flatnonzero(~few).tolist():
            own = members[group][members[group] >= 0]
            start = np.asarray(state.confusion)[own], np.asarray(state.prior)[group]
            confusion[own], prior[group] = _decomposed(objective, group, *start)
        change = max(abs(confusion - state.confusion).max(), abs(prior - state.prior).max())
        moved = SolverState(jnp.asarray(confusion), jnp.asarray(prior), None, small)
        return moved, SolverInfo(_value(objective, *moved[:2]), jnp.asarray(change))


def _decomposed(
    objective: Stored, group: int, confusion: np.ndarray, prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One group's Γ and p after `SWEEPS` more sweeps."""
    import tensorly
    from tensorly.decomposition import constrained_parafac

    thirds, classes = np.array_split(np.arange(len(confusion)), 3), len(prior)
    sums, shared = (
        third_order(np.asarray(x[2], float)[group], objective.members.shape[1], thirds)
        for x in (objective.moments, objective.overlaps)
    )
    if not shared.all():
        raise InputError(
            "tensorly needs any three members of a group to share an item. Use the default solver."
        )
    stacked = [confusion[third].reshape(-1, classes).astype(float) for third in thirds]
    stacked[0] *= prior + 1e-6
    tensor = (sums / shared).reshape([len(factor) for factor in stacked])
    init = np.ones(classes), stacked
    with tensorly.backend_context("numpy"):
        found = constrained_parafac(
            tensor, classes, SWEEPS, init=init, tol_outer=0, non_negative=True
        )
    # Each member's block of a factor is its Γ, up to a scale for each column.
    blocks = [factor.reshape(-1, classes, classes) + 1e-12 for factor in found.factors]
    prior = np.prod([block.sum(1).mean(0) for block in blocks], 0)
    confusion = np.concatenate(blocks)
    return confusion / confusion.sum(1, keepdims=True), prior / prior.sum()
