"""Solvers that can be stepped: `state = solver.init(...)`, then `state, info = solver.step(...)`.

Every state keeps Γ's columns and p on the simplex. `solve` adds the loop, restarts and alignment.
"""

from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from blindens._kernels.arrays import TINY, fold, matmul, normalise, uniform
from blindens._kernels.compiling import jit
from blindens._kernels.simplex import project_simplex
from blindens._util.errors import InputError
from blindens.core.objective import MomentObjective, Objective, Terms

if TYPE_CHECKING:
    import optax

PRIOR_STEPS = 6  # on p for each one on Γ, since they cost far less
PROBE = 0.1  # the length of the step that shows which part of a gradient the simplex blocks

Point = tuple[Float[Array, "M K K"], Float[Array, "L K"]]


class SolverState(NamedTuple):
    """Where a `Solver` stands between two steps.

    Attributes:
        confusion: Each annotator's confusion matrix Γ.
        prior: The balance p of each group's hidden label.
        known: The value that p is held at, or None if p is estimated.
        memory: Whatever else the solver keeps, such as its momentum.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> objective = core.objective_for(core.DensePanel(jnp.array([[0, 0, 0], [1, 1, 1]]), 2))
        >>> core.projected_gradient().init(objective).confusion[0].tolist()
        [[0.75, 0.25], [0.25, 0.75]]
    """

    confusion: Float[Array, "M K K"]
    prior: Float[Array, "L K"]
    known: Float[Array, "L K"] | None
    memory: PyTree


class SolverInfo(NamedTuple):
    """What a `Solver` reports about one step.

    Attributes:
        value: Each group's objective, at the point where the step took its gradient.
        change: How far the solver is from converged. `solve` stops once this is below `tol`.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> g = core.objective_for(core.DensePanel(jnp.array([[0, 0, 0], [1, 1, 1]]), 2))
        >>> state, info = (solver := core.projected_gradient()).step(g, solver.init(g))
        >>> bool(g.value(state.confusion, state.prior) < info.value)
        True
    """

    value: Float[Array, " L"]
    change: Float[Array, ""]


class Solver:
    """A way to descend an `Objective`, one step at a time. `solve` adds the loop and the restarts.

    For one of your own, subclass this and define `step`, and `remember` if it keeps anything
    between steps. It is compiled again at each call of `solve`, so put repeated calls under `jit`.

    Attributes:
        on_host: Whether `step` runs in NumPy. `solve` then loops in Python, and cannot be traced.

    Examples:
        Plain projected gradient on the confusion matrices, for a known class balance.

        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> class Plain(core.Solver):
        ...     def step(self, objective, state):
        ...         slope = objective.gradient(state.confusion, state.prior)[0]
        ...         moved = core.project_simplex((state.confusion - 0.2 * slope).mT).mT
        ...         value, change = objective.value(*state[:2]), abs(moved - state.confusion).max()
        ...         return state._replace(confusion=moved), core.SolverInfo(value, change)
        >>> objective = core.objective_for(core.DensePanel(jnp.array([[0, 0, 0], [1, 1, 1]]), 2))
        >>> found = core.solve(objective, jax.random.key(0), solver=Plain(), prior=jnp.ones(2) / 2)
        >>> round(float(found.confusion[0, 0, 0]), 2)
        1.0
    """

    on_host: ClassVar[bool] = False

    def init(
        self,
        objective: Objective,
        key: PRNGKeyArray | None = None,
        *,
        start: Point | None = None,
        prior: Float[Array, " K"] | None = None,
    ) -> SolverState:
        """The state before any step.

        Args:
            objective: What is to be minimised.
            key: Draws Γ, with every annotator right at least half the time. With no key, each
                knows the class half the time, and otherwise guesses. p starts even.
            start: Γ and p to start from instead, as a pair or as `Factors`.
            prior: Holds p at this value.
        """
        groups, classes = objective.shape
        shape = len(objective.group), classes, classes
        if start is None:
            noise = jnp.ones(shape) if key is None else uniform(key, shape)
            start = start_from(noise), jnp.full((groups, classes), 1 / classes, float)
        confusion, shares = (jnp.asarray(x, float) for x in start[:2])
        if confusion.shape != shape or shares.size != groups * classes:
            raise InputError(
                f"A start for this objective is Γ of the shape {shape} and p of the shape "
                f"{(groups, classes)}, not {confusion.shape} and {shares.shape}."
            )
        known = None if prior is None else held_prior(prior, groups, classes)
        point = confusion, shares.reshape(groups, classes) if known is None else known
        return SolverState(*point, known, self.remember(objective, point))

    def remember(self, objective: Objective, start: Point) -> PyTree:
        """Make the first `SolverState.memory`, which is None by default.

        Args:
            objective: What is to be minimised.
            start: The first Γ and p.
        """
        return None

    def step(self, objective: Objective, state: SolverState) -> tuple[SolverState, SolverInfo]:
        """Take one step downhill, and return the new state with a `SolverInfo`.

        Γ's columns and p must stay probabilities, and p must stay as it is if `state.known` is set.

        Args:
            objective: What is to be minimised.
            state: From `init`, or the last step.
        """
        raise NotImplementedError


def projected_gradient() -> Solver:
    """The default solver: projected gradient with Nesterov's momentum, and no learning rate.

    A step is a few updates of the balances p, and then one of every confusion matrix Γ. The paper's
    objective is quadratic in each, so its Hessians give the step sizes, column by column, and a
    rare class moves as fast as a common one. On any other objective, such as one with a penalty,
    the step size is found by backtracking. The `change` is the largest of all |Δp[k]| and
    K · p[k] · |ΔΓ[v, k]|.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> g = core.objective_for(core.DensePanel(jnp.array([[0, 0, 0]] * 3 + [[1, 1, 1]]), 2))
        >>> state = (solver := core.projected_gradient()).init(g, jax.random.key(0))
        >>> for _ in range(100):
        ...     state, info = solver.step(g, state)
        >>> round(float(state.prior[0, 0]), 2), round(float(info.value[0]), 4)
        (0.75, 0.0)
    """
    return _ProjectedGradient()


def from_optax(optimizer: "optax.GradientTransformation") -> Solver:
    """Make a solver of any Optax optimiser, by projecting each update: x ← Π(x + update).

    Π is the projection onto the simplex. The optimiser is given (x - Π(x - η ∇g)) / η, the part of
    the gradient that the simplex lets through. That is zero at a constrained minimum, where Adam,
    say, would keep rescaling the raw gradient and settle elsewhere. Its largest entry is the
    `change`.

    Args:
        optimizer: Such as `optax.adam(0.02)`.

    Examples:
        >>> import jax, jax.numpy as jnp, optax
        >>> from blindens import core
        >>> g = core.objective_for(core.DensePanel(jnp.array([[0, 0, 0]] * 3 + [[1, 1, 1]]), 2))
        >>> factors = core.solve(g, jax.random.key(0), solver=core.from_optax(optax.adam(0.02)))
        >>> round(float(factors.prior[0, 0]), 2)
        0.75
    """
    import optax

    return _FromOptax(optax.with_extra_args_support(optimizer))


def is_stock(solver: Solver | None) -> bool:
    """Whether equal solvers are known to take the same steps, so that they may share a program."""
    return solver is None or type(solver) in (_ProjectedGradient, _FromOptax)


def start_from(noise: Float[Array, "*B K K"]) -> Float[Array, "*B K K"]:
    """Annotators who know the class half the time, and otherwise vote by the squares of `noise`."""
    return (jnp.eye(noise.shape[-1]) + normalise(noise**2, -2)) / 2


def held_prior(prior: Array, groups: int, classes: int) -> Float[Array, "L K"]:
    """A known p, for every group."""
    prior = jnp.asarray(prior, float)
    if prior.shape not in ((classes,), (1, classes), (groups, classes)):
        raise InputError(f"prior must hold {classes} shares, not have the shape {prior.shape}.")
    return jnp.broadcast_to(prior, (groups, classes))


def scales(objective: Objective, prior: Float[Array, "L K"]) -> Point:
    """Roughly how g's curvature differs between entries: a rare class's columns hardly matter."""
    groups, classes = objective.shape
    size = jnp.bincount(objective.group, length=groups)
    return (prior[objective.group, None] + 0.1 / classes) ** 2, size[:, None] / 8


def probed(point: Point, slope: Point, known: Array | None = None) -> Point:
    """Π(x - η ∇g). At a minimum that is x, and near one it is 0 where x is about to be."""
    return _project(_moved(point, -PROBE, slope), known)


def projected_slope(point: Point, slope: Point, known: Array | None = None) -> Point:
    """The part of a gradient that the simplex lets through. It is zero at a minimum."""
    return jax.tree.map(lambda x, y: (x - y) / PROBE, point, probed(point, slope, known))


def _project(point: Point, known: Array | None) -> Point:
    return project_simplex(point[0].mT).mT, project_simplex(point[1]) if known is None else known


def _moved(point: Point, by: Array | float, move: Point) -> Point:
    return jax.tree.map(lambda x, dx: x + by * dx, point, move)


def _dot(*points: Point) -> Array:
    return jnp.add(*(jnp.sum(prod(parts)) for parts in zip(*points, strict=True)))


class _Momentum(NamedTuple):
    ahead: Point  # where momentum points
    age: Array  # steps since it restarted
    recent: Float[Array, ""]  # a short step as momentum restarts is no end
    rate: Float[Array, ""]  # of backtracking


@dataclass(frozen=True)
class _ProjectedGradient(Solver):
    def remember(self, objective: Objective, start: Point) -> _Momentum:
        age = jnp.zeros(objective.shape[:1] if objective.is_g else ())
        return _Momentum(start, age, jnp.zeros(()), jnp.ones(()))

    def step(self, objective: Objective, state: SolverState) -> tuple[SolverState, SolverInfo]:
        return (_alternating_step if objective.is_g else _backtracking_step)(objective, state)


@jit
def _alternating_step(g: MomentObjective, state: SolverState) -> tuple[SolverState, SolverInfo]:
    """Steps on p, then one on every Γ. A group drops its momentum whenever that points uphill."""
    group, (groups, classes) = g.group, g.shape
    confusion, prior, known, ((ahead, _), age, recent, rate) = state
    terms = g.terms(ahead)
    if known is None:
        prior = _prior_steps(terms, prior)
    # A class whose share hits zero would have no gradient, and could never come back.
    share = jnp.maximum(prior, 1e-3 / classes)[group]
    moved = _confusion_step(terms, ahead, share, g.order)
    uphill = ((ahead - moved) * (moved - confusion) * share[:, None] ** 2).sum((1, 2))
    age = jnp.where(jax.ops.segment_sum(uphill, group, groups) > 0, 0, age + 1)
    ahead = moved + (age / (age + 3))[group, None, None] * (moved - confusion)
    change = jnp.maximum(_change(state, (moved, prior), share), 0.8 * recent)
    memory = _Momentum((ahead, prior), age, change, rate)
    return SolverState(moved, prior, known, memory), SolverInfo(g.value_from(terms, prior), change)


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
    gradient, hessian = terms.to_confusion(confusion, prior)
    root = jnp.sqrt(jnp.abs(jnp.diagonal(hessian, axis1=1, axis2=2))) + 1e-15
    bound = root * fold(jnp.add, jnp.abs(hessian) / root[:, None]) + TINY
    return project_simplex((confusion - gradient / (order * bound[:, None])).mT).mT


def _change(before: SolverState, after: Point, share: Float[Array, "M K"]) -> Array:
    """The most that any p moved, or any entry of a Γ times K p."""
    by_confusion = jnp.abs(after[0] - before.confusion) * share[:, None] * share.shape[1]
    return jnp.maximum(by_confusion.max(), jnp.abs(after[1] - before.prior).max())


def _backtracking_step(objective: Objective, state: SolverState) -> tuple[SolverState, SolverInfo]:
    """One step on Γ and p together. It is refused, and the rate halved, if it overshoots.

    Gradients tell that, since float32 values are too coarse near a minimum. Every point that is
    tried lies on the simplex, and one where the gradient is not finite is refused too.
    """
    point, (ahead, age, recent, rate) = state[:2], state.memory
    scale, slope = scales(objective, state.prior), objective.gradient(*ahead)
    moved = _project(_moved(ahead, -rate, jax.tree.map(jnp.divide, slope, scale)), state.known)
    step, gain = _moved(moved, -1, ahead), _moved(moved, -1, point)
    bend = _dot(_moved(objective.gradient(*moved), -1, slope), step)
    taken = jnp.isfinite(bend) & (rate * bend <= _dot(step, step, scale))
    age = jnp.where(_dot(step, gain, scale) < 0, 0, age + 1)
    change = jnp.maximum(_change(state, moved, moved[1][objective.group]), 0.8 * recent)
    onward = _project(_moved(moved, age / (age + 3), gain), state.known)
    forth = SolverState(*moved, state.known, _Momentum(onward, age, change, 1.05 * rate))
    stuck = ~jnp.isfinite(_dot(slope))  # momentum has led to where no step can start
    retry = jax.tree.map(lambda x, y: jnp.where(stuck, x, y), point, ahead)
    back = state._replace(memory=_Momentum(retry, state.memory.age * ~stuck, recent, rate / 2))
    state = jax.tree.map(lambda x, y: jnp.where(taken, x, y), forth, back)
    return state, SolverInfo(objective.value(*ahead), jnp.where(taken, change, jnp.inf))


@dataclass(frozen=True)
class _FromOptax(Solver):
    optimizer: "optax.GradientTransformationExtraArgs"

    def remember(self, objective: Objective, start: Point) -> PyTree:
        return self.optimizer.init(start)

    def step(self, objective: Objective, state: SolverState) -> tuple[SolverState, SolverInfo]:
        def projected(point: Point) -> Array:  # for an optimiser that searches along a line
            return objective.value(*_project(point, state.known)).sum()

        point, value = state[:2], objective.value(state.confusion, state.prior)
        slope = projected_slope(point, objective.gradient(*point), state.known)
        update, memory = self.optimizer.update(
            slope, state.memory, point, value=value.sum(), grad=slope, value_fn=projected
        )
        moved = _project(_moved(point, 1, update), state.known)
        change = jnp.maximum(*(jnp.abs(x).max() for x in slope))
        return SolverState(*moved, state.known, memory), SolverInfo(value, change)
