"""Standard errors, from each item's influence on the estimate.

The influence of item n is the derivative of the estimate x by that item's weight, which the
implicit function theorem gives (`implicit.py`). Items are independent, so their squares add up:

    ∂x / ∂w_n = -(Q ∇²g Q)⁻¹ (∇g_n - ∇g) / N,        Var x = Σ_n (∂x / ∂w_n)²,

where g_n is the objective of item n alone. This is the sandwich estimator. It differs from the
derivative of `solve` on the simplex's edge: an entry that is estimated as 0 has a derivative of 0,
but is no surer than the others. So here it is free to move.

A descent stops short of the minimum, and with many items that matters more than their noise. One
Newton step measures how far, and its square is added to the variance.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PyTree

from blindens._kernels.arrays import einsum, inverted, normalise
from blindens._kernels.blocks import over_items
from blindens._kernels.compiling import full_jit
from blindens._kernels.moments import members_of
from blindens._kernels.panel import Panel, static
from blindens._kernels.simplex import project_simplex
from blindens._kernels.soft_panel import SoftPanel, as_vectors, rows_by_item
from blindens._kernels.split import Groups, group_numbers, split
from blindens._util.errors import InputError
from blindens._util.memory import GB, memory_limit
from blindens.core.algorithm1 import Estimate, Solution, hidden_posterior
from blindens.core.dawid_skene import level_from
from blindens.core.implicit import Free, on_face
from blindens.core.objective import MomentObjective
from blindens.core.parafac import Factors
from blindens.core.routes import matrix_free_objective, objective_for
from blindens.core.solvers import Point, projected_slope, scales
from blindens.core.tree import TreeParams

BLOCK_FLOATS = 2**20  # of the influences that are held at once
OrderWeights = Sequence[float] | Array | None


class StandardErrors(NamedTuple):
    """The standard error of every entry, in the shapes of the factors."""

    confusion: Float[Array, "M K K"]
    prior: Float[Array, "*L K"]


def standard_errors(
    factors: Factors | Estimate,
    panel: Panel,
    groups: Groups = None,
    *,
    weights: Float[Array, " N"] | None = None,
    order_weights: OrderWeights = None,
    known_prior: bool = False,
) -> StandardErrors:
    """Estimate the standard error of every entry of the confusion matrices and the balances.

    An entry's variance is the sum, over items, of its squared derivative by the item's weight. This
    is the sandwich estimator, which holds for many items and does not assume that the model is
    true. An entry that is estimated as 0 is no surer than the others, so it is left free to move.
    The errors include how far the descent stopped from the minimum, which a lower `tol` reduces.
    They say nothing of label switching. A group of m annotators among K classes needs a Hessian of
    (mK²)² numbers.

    Args:
        factors: The minimum of an objective of order 3 with no penalty: from `solve`, or a level of
            a `Solution`, which gets the errors of its factors before smoothing.
        panel: The votes that the objective was made of. For `solution.top`, it is
            `solution.hidden`.
        groups: Each annotator's group. Left out, all are in one.
        weights: The objective's weight per item, if it had any. They are read as counts of items.
        order_weights: The objective's weight per order, if it had any.
        known_prior: Whether the balance was held at a known value.

    Returns:
        A named tuple of `confusion` and `prior`, in the shapes of the factors. What the votes do
            not determine is NaN: a group in which no three members share an item, or an annotator
            with no vote.

    Examples:
        Annotators who never disagree leave only the binomial error of p: √(0.75 · 0.25 / 100).

        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> panel = core.DensePanel(jnp.array([[0, 0, 0]] * 75 + [[1, 1, 1]] * 25), 2)
        >>> factors = core.solve(core.objective_for(panel), jax.random.key(0))
        >>> round(float(core.standard_errors(factors, panel).prior[0, 0]), 3)
        0.043
    """
    level = _influence(factors, panel, groups, weights, order_weights, known_prior)
    counts = jnp.ones(panel.items) if weights is None else jnp.asarray(weights, float)
    confusion, prior = _level_errors(level, rows_by_item(panel), counts)
    return StandardErrors(confusion, prior.reshape(factors.prior.shape))


def unrounded(
    solution: Solution,
    panel: Panel,
    groups: Groups,
    *,
    order_weights: OrderWeights = None,
    known_prior: bool = False,
) -> tuple[TreeParams, TreeParams]:
    """Estimate the model's Γ, Φ and π from Algorithm 1, without the bias that its rounding leaves.

    Algorithm 1 rounds each group's votes to a label, which is sometimes wrong. Its Φ̂ describes
    those labels. That is the right matrix for classifying, but it stays away from the model's Φ
    however many items there are. Let C[j, k] be the chance of the label j when the group's hidden
    label is k, under the estimated Γ and p. Then Φ = C⁻¹ Φ̂, as in the three-step estimator of
    Bolck, Croon and Hagenaars (2004).

    Args:
        solution: From `algorithm_1`, of order 3.
        panel: The votes that it was given.
        groups: The groups that it was given.
        order_weights: Its weight per order, if it had any.
        known_prior: Whether it held π at a known value.

    Returns:
        The estimates, and their standard errors. Those of Φ allow for the errors of Γ and p.

    Examples:
        >>> import jax
        >>> from blindens import core, datasets
        >>> recipe = datasets.Synthetic(annotators=12, groups=4, classes=2, random_groups=0)
        >>> draw = recipe.draw(key := jax.random.key(0))
        >>> solution = core.algorithm_1(draw.panel, draw.groups, key)
        >>> params, errors = core.unrounded(solution, draw.panel, draw.groups)
        >>> bool((abs(params.prior - draw.prior) < 4 * errors.prior).all())
        True
    """
    below = _influence(solution.members, panel, groups, None, order_weights, False)
    above = _influence(solution.top, solution.hidden, None, None, order_weights, known_prior)
    rows = rows_by_item(panel), rows_by_item(solution.hidden)
    return _unrounded(solution.members[:2], solution.top[:2], below, above, *rows)


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class _Influence:
    """The linear map from an item's votes to its influence. Each group's numbers are one row."""

    minimum: Point
    inverse: Float[Array, "L P P"]  # of Q ∇²g Q, on the face
    slope: Point  # ∇g
    short: Point  # how far the descent stopped from the minimum
    undetermined: Free
    order_weights: Array
    groups: tuple[int, ...] = static()

    def of(self, votes: Float[Array, "B M K"]) -> tuple[Array, Array]:
        """N times the influence of each of these items on Γ and on p."""

        def own_slope(votes: Array) -> Array:
            panel = SoftPanel(votes[None], checked=True)
            g = matrix_free_objective(panel, self.groups, order_weights=self.order_weights)
            slope = jax.tree.map(jnp.subtract, g.gradient(*self.minimum), self.slope)
            return _as_rows(slope, self.groups)

        moves = -einsum("lpq,blq->blp", self.inverse, jax.vmap(own_slope)(votes))
        return jax.vmap(partial(_as_point, groups=self.groups, classes=votes.shape[2]))(moves)

    def marked(self, errors: Point) -> Point:
        """The errors, with NaN for what the votes do not determine."""
        return jax.tree.map(lambda x, no: jnp.where(no, jnp.nan, x), errors, self.undetermined)


def _influence(
    factors: Factors | Estimate,
    panel: Panel,
    groups: Groups,
    weights: Array | None,
    order_weights: OrderWeights,
    known_prior: bool,
) -> _Influence:
    group, classes = group_numbers(groups, panel.annotators), panel.classes
    sizes, prior = np.bincount(group), factors.prior.reshape(-1, factors.prior.shape[-1])
    if factors.confusion.shape != (len(group), classes, classes) or len(prior) != len(sizes):
        raise InputError("These factors are of other votes or groups. Pass those that gave them.")
    needed = 4 * 6 * len(sizes) * (int(sizes.max()) * classes**2) ** 2
    if needed > memory_limit():
        raise InputError(
            f"The Hessian of {sizes.max():,} annotators among {classes} classes would take "
            f"{needed / GB:,.0f} GB. Differentiate the entries that you need by the items' weights."
        )
    g = objective_for(panel, group, weights=weights, order_weights=order_weights)
    # Smoothing moves the factors little, but g's Hessian enough to narrow p's errors by a sixth.
    exact = factors if isinstance(factors, Factors) else level_from(*factors[2:4], 0)
    minimum = exact.confusion, exact.prior.reshape(prior.shape)
    return _linearised(g, minimum, tuple(group.tolist()), known_prior)


@partial(full_jit, static_argnums=(2, 3))
def _linearised(
    g: MomentObjective, minimum: Point, groups: tuple[int, ...], known: bool
) -> _Influence:
    (confusion, prior), group = minimum, np.array(groups)
    size, classes = np.bincount(group)[:, None], prior.shape[1]
    seen: Bool[Array, "M 1 K"] = ((g.coverage()[:, None] > 0) & (prior[group] > 0))[:, None]
    determined = g.determined()[:, None]
    follows = jnp.broadcast_to(seen & determined[group, None], confusion.shape)
    free = follows, jnp.full(prior.shape, not known)
    slope, hessian = jax.linearize(lambda x: g.gradient(*x), minimum)

    def columns(unit: Array) -> tuple[Array, Array]:
        """Groups do not interact, so one product gives a column of each one's Q and Q ∇²g Q."""
        move = on_face(_as_point(jnp.tile(unit, (len(size), 1)), groups, classes), free)
        return _as_rows(move, groups), _as_rows(on_face(hessian(move), free), groups)

    scale = jax.tree.map(lambda s, x: jnp.broadcast_to(s, x.shape), scales(g, prior), minimum)
    scale = jnp.maximum(_as_rows(scale, groups), 1e-6)
    units = jnp.eye(scale.shape[1])
    face, curved = (x.swapaxes(0, 1) for x in lax.map(columns, units))
    both = (scale[:, :, None] * scale[:, None]) ** -0.5
    inverse = both * (inverted(both * curved + units - face) - (units - face))
    undetermined = ~free[0] & (size[group, None] > 1), ~determined & free[1] & (size > 1)
    left = _as_rows(projected_slope(minimum, slope), groups)
    short = _as_point(einsum("lpq,lq->lp", inverse, left), groups, classes)
    return _Influence(minimum, inverse, slope, short, undetermined, g.order_weights, groups)


def _as_rows(point: Point, groups: tuple[int, ...]) -> Float[Array, "L P"]:
    """Each group's Γ and p as one row, with zeros for the members that it lacks."""
    members: Int[np.ndarray, "L m"] = members_of(groups)
    own = jnp.where((members >= 0)[..., None, None], point[0][members], 0)
    return jnp.concatenate([own.reshape(len(members), -1), point[1]], 1)


def _as_point(rows: Float[Array, "L P"], groups: tuple[int, ...], classes: int) -> Point:
    """The inverse of `_as_rows`."""
    members = members_of(groups).ravel()
    place = np.argsort(members)[-len(groups) :]
    return rows[:, :-classes].reshape(-1, classes, classes)[place], rows[:, -classes:]


def _root_of_squares(
    influence: Callable[..., PyTree], rows: Sequence[Array], counts: Array, like: Point
) -> PyTree:
    """√Σ_n counts[n] (influence[n] / N)², a block of items at a time."""
    classes = like[1].shape[1]

    def block(counted: Array, counts: Array, *rows: Array) -> tuple[None, PyTree]:
        each = influence(*(as_vectors(part, classes) for part in rows))
        return None, jax.tree.map(lambda x: einsum("n,n...->...", counts * counted, x**2), each)

    size, arrays = max(BLOCK_FLOATS // like[0].size, 16), (counts, *rows)
    squares = over_items(block, arrays, (0,) * len(arrays), block=size)[1]
    return jax.tree.map(lambda x: jnp.sqrt(x) / counts.sum(), squares)


@full_jit
def _level_errors(level: _Influence, rows: Array, counts: Array) -> Point:
    noise = _root_of_squares(level.of, [rows], counts, level.minimum)
    return level.marked(jax.tree.map(jnp.hypot, noise, level.short))


@full_jit
def _unrounded(
    members: Point, top: Point, below: _Influence, above: _Influence, votes: Array, labels: Array
) -> tuple[TreeParams, TreeParams]:
    groups, classes, items = below.groups, members[1].shape[1], len(votes)

    def joint(point: Point, votes: Array, labels: Array) -> Float[Array, "B L K K"]:
        """For each item and group, its label times the posterior of its hidden label."""
        hidden = hidden_posterior(split(SoftPanel(votes, checked=True), groups), *point)
        return labels[..., None] * hidden.swapaxes(0, 1)[:, :, None]

    def block(counted: Array, *rows: Array) -> tuple[None, tuple[Array, Array]]:
        """The mean of `joint`, and its derivative by each group's row."""
        votes, labels = (as_vectors(part, classes) for part in rows)
        labels *= counted[:, None, None] / items
        mean, back = jax.vjp(lambda x: joint(x, votes, labels).sum(0), members)
        units = jnp.eye(classes**2).reshape(-1, 1, classes, classes) + jnp.zeros_like(mean)
        return None, (mean, lax.map(lambda unit: _as_rows(back(unit)[0], groups), units))

    size = max(BLOCK_FLOATS // members[0].size, 16)
    mean, by_members = over_items(block, (votes, labels), (0, 0), block=size)[1]

    def undone(mean: Array, rounded: Array) -> Float[Array, "L K K"]:
        return einsum("lhj,ljk->lhk", inverted(normalise(mean, 1)), rounded)

    phi, linear = jax.linearize(undone, mean, top[0])

    def effect(lower: Point, upper: Point, on_mean: Array) -> TreeParams:
        """How the estimate follows small changes of each level, and of `mean` itself."""
        through = einsum("clp,lp->lc", by_members, _as_rows(lower, groups)).reshape(mean.shape)
        return TreeParams(lower[0], linear(on_mean + through, upper[0]), upper[1])

    def influence(votes: Array, labels: Array) -> TreeParams:
        on_mean = joint(members, votes, labels) - mean
        return jax.vmap(effect)(below.of(votes), above.of(labels), on_mean)

    noise = _root_of_squares(influence, [votes, labels], jnp.ones(items), members)
    errors = jax.tree.map(jnp.hypot, noise, effect(below.short, above.short, 0 * mean))
    of_phi, of_prior = above.marked(errors[1:])
    of_phi = jnp.where(below.undetermined[1][:, None], jnp.nan, of_phi)
    of_gamma = below.marked((errors.confusion, members[1]))[0]
    estimate = TreeParams(members[0], project_simplex(phi.mT).mT, top[1])
    return estimate, TreeParams(of_gamma, of_phi, of_prior[0])
