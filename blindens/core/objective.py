"""What a solver minimises: any function of Γ and p, and the moment-matching objective g.

    g = Σ_m |μ_m - Γ_m p|² + Σ_{m<n} |S_mn - Γ_m P Γ_nᵀ|² + Σ_{m<n<o} |T_mno - [[Γ_m P, Γ_n, Γ_o]]|²

of equations (9) and (12) matches the sample moments of `moments.py` to the model's, with
P = diag(p). Expanding the squares leaves, for each group,

    g = const - 2 p · s + pᵀ H p,    s_k = mean_n E(Γ[vote(n, ·), k]),    H = mean_n E(ΓᵀΓ),

where E = e1 + e2 + e3 adds the elementary symmetric polynomials over the annotators who voted on
item n. `routes.py` has two ways to evaluate such a mean.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.tree_util import Partial
from jaxtyping import Array, Bool, Float, Int, PyTree

from blindens._kernels.arrays import einsum, matmul
from blindens._kernels.panel import static
from blindens._kernels.platforms import per_platform
from blindens._util.errors import InputError

SELDOM = 1e-6  # three annotators share an item this often by rounding alone

Penalty = Callable[[Float[Array, "M K K"], Float[Array, "L K"]], Array]


class Objective:
    """A smooth function of the confusion matrices Γ and the groups' balances p, for `solve`.

    `objective_for` gives the paper's. For one of your own, subclass this and define `value`,
    `group` and `shape`. It need not be a pytree. It is compiled again at each call of `solve`, so
    put repeated calls under `jit`.

    Attributes:
        group: Each annotator's group.
        shape: The numbers of groups and classes.
        is_g: Whether this is the paper's objective g alone, whose curvature a solver knows.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> class Near(core.Objective):
        ...     group, shape = jnp.zeros(3, int), (1, 2)
        ...     def value(self, confusion, prior):
        ...         return ((confusion - jnp.eye(2)) ** 2).sum() + (prior[:, 0] - 0.25) ** 2
        >>> round(float(core.solve(Near(), jax.random.key(0)).prior[0, 0]), 2)
        0.25
    """

    group: Int[Array, " M"]
    shape: tuple[int, int]
    is_g: ClassVar[bool] = False

    def __init_subclass__(cls, *, is_g: bool = False) -> None:
        cls.is_g = is_g
        if "value" in vars(cls) and "gradient" not in vars(cls):
            cls.gradient = Objective.gradient  # type: ignore[method-assign]

    def value(self, confusion: Float[Array, "M K K"], prior: Float[Array, "L K"]) -> Array:
        """Compute the objective of each group, or one number for all. The sum is minimised.

        Args:
            confusion: Γ, annotators x votes x classes.
            prior: p, groups x classes.
        """
        raise NotImplementedError

    def gradient(self, confusion: Array, prior: Array) -> tuple[Array, Array]:
        """Compute the gradients of the summed `value` by Γ and by p. The default uses `jax.grad`.

        Args:
            confusion: Γ, annotators x votes x classes.
            prior: p, groups x classes.
        """
        return jax.grad(lambda x: self.value(*x).sum())((confusion, prior))

    def coverage(self) -> Float[Array, " M"]:
        """The share of items on which each annotator voted."""
        return jnp.ones(len(self.group))


class Terms(NamedTuple):
    """s and H, and their derivatives with respect to each Γ and each ΓᵀΓ."""

    linear: Float[Array, "L K"]
    quadratic: Float[Array, "L K K"]
    pull: Float[Array, "M K K"]
    curvature: Float[Array, "M K K"]

    def to_confusion(self, confusion: Array, prior: Float[Array, "M K"]) -> tuple[Array, Array]:
        """∂g/∂Γ, and the Hessian that every row of a Γ shares. `prior` has a row per annotator."""
        hessian = 2 * self.curvature * prior[:, :, None] * prior[:, None, :]
        return matmul(confusion, hessian) - 2 * self.pull * prior[:, None], hessian


class MomentObjective(Objective):
    """g for every group at once.

    Attributes:
        order: The highest order of the moments.
        order_weights: The weight of each order's squares.
        constant: Each group's sum of squared moments, if those of every order are stored.
    """

    order: int
    order_weights: Float[Array, " order"]
    constant: Float[Array, " L"] | None = None

    @property
    def work(self) -> int:
        """Roughly the cost of `terms`, as the size of a stored T that would cost as much."""
        raise NotImplementedError

    def _data(self, confusion: Array) -> tuple[Array, Array]:
        raise NotImplementedError

    def _model(self, gram: Array) -> tuple[Array, Array]:
        raise NotImplementedError

    @per_platform
    def terms(self, confusion: Float[Array, "M K K"]) -> Terms:
        """Compute the sums that the value, the gradient and the step sizes need, in one pass."""
        linear, pull = self._data(confusion)
        quadratic, curvature = self._model(matmul(confusion.mT, confusion))
        return Terms(linear, quadratic, pull, curvature)

    def value(self, confusion: Float[Array, "M K K"], prior: Float[Array, "L K"]) -> Array:
        """Each group's g. With no stored moments, it lacks the constant."""
        return self.value_from(self.terms(confusion), prior)

    def determined(self) -> Bool[Array, " L"]:
        """The groups that have a third-order term. No other's moments fix its factors."""
        if self.order < 3:
            return jnp.zeros(self.shape[0], bool)
        third = replace(self, order_weights=(self.order_weights > 0) * jnp.array([0.0, 0, 1]))  # type: ignore[type-var]
        return third._model(jnp.ones((len(self.group), 1, 1)))[0][:, 0, 0] > SELDOM

    def value_from(self, terms: Terms, prior: Float[Array, "L K"]) -> Float[Array, " L"]:
        """`value`, given the `terms` of Γ."""
        value = (((terms.quadratic * prior[:, None]).sum(2) - 2 * terms.linear) * prior).sum(1)
        if self.constant is None:
            return value
        value += self.constant
        return value - lax.stop_gradient(jnp.minimum(value, 0))  # rounding can cross zero

    def gradient(self, confusion: Array, prior: Array) -> tuple[Array, Array]:
        terms = self.terms(confusion)
        to_prior = 2 * (einsum("lkj,lj->lk", terms.quadratic, prior) - terms.linear)
        return terms.to_confusion(confusion, prior[self.group])[0], to_prior


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Penalised(Objective):
    """An objective plus a penalty."""

    base: Objective
    penalty: Penalty = static()

    @property
    def group(self) -> Array:  # type: ignore[override]
        return self.base.group

    @property
    def shape(self) -> tuple[int, int]:  # type: ignore[override]
        return self.base.shape

    def value(self, confusion: Array, prior: Array) -> Array:
        added = _by_group(self.penalty(confusion, prior), len(prior))
        return self.base.value(confusion, prior) + added

    def gradient(self, confusion: Array, prior: Array) -> tuple[Array, Array]:
        added = jax.grad(lambda x: jnp.sum(self.penalty(*x), dtype=float))((confusion, prior))
        return jax.tree.map(jnp.add, self.base.gradient(confusion, prior), added)

    def coverage(self) -> Array:
        return self.base.coverage()


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class _Traced(Objective):
    functions: tuple[Partial, Partial]
    group: Int[Array, " M"]
    shape: tuple[int, int] = static()

    def value(self, confusion: Array, prior: Array) -> Array:
        return self.functions[0](confusion, prior)

    def gradient(self, confusion: Array, prior: Array) -> tuple[Array, Array]:
        return self.functions[1](confusion, prior)


def as_pytree(objective: Objective) -> Objective:
    """The objective with every array that it depends on as a leaf, those in closures too."""
    if objective.is_g:
        return objective
    if not (hasattr(objective, "group") and hasattr(objective, "shape")):
        raise InputError(
            f"{type(objective).__name__} needs the attributes group (each annotator's) and shape "
            "(the numbers of groups and classes). Copy them from the objective that it wraps."
        )
    group, (groups, classes) = jnp.asarray(objective.group), objective.shape
    example = jnp.zeros((len(group), classes, classes)), jnp.zeros((groups, classes))

    def traced(function: Callable[..., PyTree]) -> Partial:
        closed, shapes = jax.make_jaxpr(function, return_shape=True)(*example)
        jaxpr, tree = closed.jaxpr, jax.tree.structure(shapes)
        return Partial(
            lambda held, *x: jax.tree.unflatten(tree, jax.core.eval_jaxpr(jaxpr, held, *x)),
            closed.consts,
        )

    value = traced(lambda *x: _by_group(objective.value(*x), groups))
    gradient = traced(lambda *x: tuple(objective.gradient(*x)))
    return _Traced((value, gradient), group, (groups, classes))


def _by_group(value: Array, groups: int) -> Float[Array, " L"]:
    """Each group's part of a value. They share one that is not given by group."""
    return value if jnp.shape(value) == (groups,) else jnp.full(groups, jnp.sum(value) / groups)
