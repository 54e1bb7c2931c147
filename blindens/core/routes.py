"""The objective g by two routes: from stored moments, or straight from the votes.

Stored moments make a step's cost independent of N. The votes need no tensor at all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb
from typing import Literal, get_args

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from blindens._kernels import packing
from blindens._kernels.arrays import traced
from blindens._kernels.cells import Cells
from blindens._kernels.compiling import jit, light_jit
from blindens._kernels.moments import members_of, outer_means
from blindens._kernels.panel import DensePanel, Panel, static
from blindens._kernels.soft_panel import SoftPanel
from blindens._kernels.sparse_cells import SparseCells
from blindens._kernels.split import Groups, group_numbers, split
from blindens._kernels.tensors import Blocks, blocks_of, products, products_from_votes, unfolded
from blindens._util.errors import InputError
from blindens.core.moments import Moments, check_sampling
from blindens.core.objective import MomentObjective, Objective, Penalised, Penalty

STORED_UP_TO = 2**25  # numbers in the highest-order moments

Route = Literal["auto", "stored", "matrix_free"]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Stored(MomentObjective, is_g=True):
    moments: tuple[Array, ...]  # μ, S and T, unfolded
    overlaps: tuple[Array, ...]  # the same for who voted, as if K were 1
    members: Int[Array, "L m"]
    group: Int[Array, " M"]
    place: Int[Array, " M"]
    order_weights: Float[Array, " order"]
    order: int = static()
    constant: Float[Array, " L"] | None = None
    votes: DensePanel | None = None  # one group's, in place of a T that is far larger

    @property
    def shape(self) -> tuple[int, int]:  # type: ignore[override]
        return len(self.members), self.moments[0].shape[1] // self.members.shape[1]

    @property
    def work(self) -> int:
        return self.moments[-1].size if self.votes is None else self.votes.slots * self.shape[1]

    def coverage(self) -> Array:
        return self.overlaps[0][self.group, self.place]

    def _data(self, confusion: Array) -> tuple[Array, Array]:
        x = confusion[self.members]
        if self.votes is None:
            return self._polynomial(products(self.moments, x), x)
        return self._polynomial(products_from_votes(self.moments, self.votes, x), x)

    def _model(self, gram: Array) -> tuple[Array, Array]:
        x = gram.reshape(len(gram), 1, -1)[self.members]
        value, gradient = self._polynomial(products(self.overlaps, x), x)
        return value.reshape(-1, *gram.shape[1:]), gradient.reshape(gram.shape)

    def _polynomial(self, parts: list[Array], x: Float[Array, "L m K C"]) -> tuple[Array, Array]:
        """μ·x + S(x, x)/2 + T(x, x, x)/6 and its gradient, from μ, S x and T(x, x)/2."""
        parts = [self.order_weights[r] * part for r, part in enumerate(parts)]
        value = sum(part / degree for degree, part in enumerate(parts, 1))
        return (value * x).sum((1, 2)), sum(parts[1:], parts[0])[self.group, self.place]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class MatrixFree(MomentObjective, is_g=True):
    votes: Cells
    weights: Float[Array, " N"]
    voters: Cells  # who voted, as votes for one class
    voter_weights: Float[Array, " P"]
    order_weights: Float[Array, " order"]
    order: int = static()

    @property
    def group(self) -> Array:  # type: ignore[override]
        return self.votes.group

    @property
    def shape(self) -> tuple[int, int]:  # type: ignore[override]
        return self.votes.groups, self.votes.classes

    @property
    def work(self) -> int:
        return 8 * self.order * self.shape[1] * jax.tree.leaves(self.votes)[0].size

    def coverage(self) -> Array:
        zeros, evenly = jnp.zeros((len(self.group), 1, 1)), jnp.ones(2)
        return _mean_elementary(self.voters, self.voter_weights, zeros, evenly)[1][:, 0, 0]

    def _data(self, confusion: Array) -> tuple[Array, Array]:
        return _mean_elementary(self.votes, self.weights, confusion, self.order_weights)

    def _model(self, gram: Array) -> tuple[Array, Array]:
        def row(x: Array) -> tuple[Array, Array]:
            return _mean_elementary(self.voters, self.voter_weights, x[:, None], self.order_weights)

        value, gradient = lax.map(row, gram.swapaxes(0, 1))
        return value.swapaxes(0, 1), gradient[:, :, 0].swapaxes(0, 1)


def _mean_elementary(
    cells: Cells, weights: Array, x: Array, by_order: Array
) -> tuple[Array, Array]:
    """The weighted sum over items of E(x[annotator, vote]) per group, and its gradient."""
    order = len(by_order)

    def block(part: Cells, counted: Array, weights: Array) -> tuple[None, tuple[Array, Array]]:
        def total(x: Array) -> Array:
            p1, p2, *p3 = part.power_sums(x, order)  # Newton's identities give e2 and e3
            parts = p1, (p1**2 - p2) / 2, *((p1**3 - 3 * p1 * p2 + 2 * p) / 6 for p in p3)
            value = sum(by_order[r] * part for r, part in enumerate(parts))
            return part.to_groups(value * part.of_items((weights * counted)[:, None]))

        value, transpose = jax.vjp(total, x)
        return None, (value, transpose(jnp.ones_like(value))[0])

    return cells.in_blocks(block, weights, width=order * x.shape[-1])[1]


def objective_for(
    panel: Panel,
    groups: Groups = None,
    *,
    order: int = 3,
    weights: Float[Array, " N"] | None = None,
    order_weights: Sequence[float] | Array | None = None,
    penalty: Penalty | None = None,
    route: Route = "auto",
    cells: Cells | None = None,
) -> Objective:
    """Build the moment-matching objective g of equation (9), for `solve` to minimise.

        g = Σ_r order_weights[r] |the sample's moments of order r - the model's|²

    The second-order term follows equation (7), since the paper's (9) lacks a transpose. Where votes
    are missing, each term is weighted by the share of items on which its annotators all voted.

    There are two routes to g. For L groups of up to m annotators among K classes, "stored" keeps L
    (mK)³ moments, and a step costs L m³ K⁴ however many items there are. "matrix_free" reads the
    votes at every step. "auto" stores up to 2²⁵ numbers, unless the votes are far fewer; and where
    one group's third-order moments would outweigh its dense votes, it stores only the first two
    orders. With all orders stored, `value` is g itself, to about 10⁻⁶ of its constant term in
    float32. Otherwise it lacks that constant.

    Args:
        panel: The votes.
        groups: Each annotator's group, numbered from 0. Left out, all are in one.
        order: The highest order of the moments, 2 or 3.
        weights: A weight per item.
        order_weights: A weight for each order, from the first. The paper's are all 1.
        penalty: A smooth function of the confusion matrices Γ and the groups' balances p, which is
            added to g. It gives one number, or one for each group. `solve` then compiles at each
            call, so put repeated calls under `jit`.
        route: "stored", "matrix_free" or "auto".
        cells: `split(panel, groups)`, if it is at hand. That spares a pass over the votes.

    Examples:
        Annotators who always agree are matched exactly by Γ = I.

        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> objective = core.objective_for(core.DensePanel(jnp.array([[0, 0, 0], [1, 1, 1]]), 2))
        >>> objective.value(jnp.stack([jnp.eye(2)] * 3), jnp.array([[0.5, 0.5]])).tolist()
        [0.0]
    """
    group = group_numbers(groups, panel.annotators, gaps=panel.real is not None)
    check_sampling(panel, order, weights)
    if route not in get_args(Route):
        raise InputError(f"route must be 'auto', 'stored' or 'matrix_free', not {route!r}.")
    by_order, dense = _by_order(order_weights, order), isinstance(panel, DensePanel | SoftPanel)
    one_tensor = route == "auto" and order == 3 and not group.any() and weights is None
    if route == "auto":
        stored = fits_stored(panel.items, group, panel.classes, order, dense=dense)
        route = "stored" if stored else "matrix_free"
    found: Objective
    if one_tensor and isinstance(panel, DensePanel) and _outgrows(panel):
        found = _with_third_in_votes(panel, by_order)
    elif route == "stored":
        found = _stored(outer_means(panel, group, order, weights, cells)[:-1], group, by_order)
    else:
        found = _from_votes(panel, cells or split(panel, group), group, weights, by_order)
    return found if penalty is None else Penalised(found, penalty)


def matrix_free_objective(
    panel: Panel,
    groups: Groups = None,
    *,
    order: int = 3,
    weights: Float[Array, " N"] | None = None,
    order_weights: Sequence[float] | Array | None = None,
    penalty: Penalty | None = None,
) -> Objective:
    """Build the objective g, less its constant, so that each step reads the votes and no moments.

    This is `objective_for` with `route="matrix_free"`. Among K classes a step costs votes x K, and
    up to K times that if votes are missing.

    Args:
        panel: The votes.
        groups: Each annotator's group, numbered from 0. Left out, all are in one.
        order: The highest order of the moments, 2 or 3.
        weights: A weight per item.
        order_weights: A weight for each order, from the first. The paper's are all 1.
        penalty: A smooth function of Γ and p, which is added to g.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> g = core.matrix_free_objective(core.DensePanel(jnp.array([[0] * 3] * 3 + [[1] * 3]), 2))
        >>> round(float(core.solve(g, jax.random.key(0)).prior[0, 0]), 2)
        0.75
    """
    weighing = {"weights": weights, "order_weights": order_weights, "penalty": penalty}
    return objective_for(panel, groups, order=order, route="matrix_free", **weighing)  # type: ignore[arg-type]


def stored_objective(
    moments: Moments,
    groups: Groups = None,
    *,
    order_weights: Sequence[float] | Array | None = None,
    penalty: Penalty | None = None,
) -> Objective:
    """Build the objective g from moments that are at hand, with no need of the votes.

    Args:
        moments: From `sample_moments` or an `Accumulator`.
        groups: The groups that the moments were taken with.
        order_weights: A weight for each order, from the first. The paper's are all 1.
        penalty: A smooth function of Γ and p, which is added to g.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> from blindens import core
        >>> moments = core.sample_moments(core.DensePanel(jnp.array([[0] * 3] * 3 + [[1] * 3]), 2))
        >>> factors = core.solve(core.stored_objective(moments), jax.random.key(0))
        >>> round(float(factors.prior[0, 0]), 2)
        0.75
    """
    count, size = moments.first.shape[:2]
    group = group_numbers(groups, size if groups is None else len(groups))
    if members_of(group).shape != (count, size):
        raise InputError(
            f"These moments are of {count} groups of up to {size} annotators. Pass the groups that "
            "sample_moments was given."
        )
    blocks = _ascending(moments)
    found = _stored(blocks, group, _by_order(order_weights, len(blocks)))
    return found if penalty is None else Penalised(found, penalty)


def _by_order(weights: Sequence[float] | Array | None, order: int) -> Array:
    if weights is None:
        return np.ones(order, np.float32)  # type: ignore[return-value]
    by_order = jnp.asarray(weights, float)
    if by_order.shape != (order,) or not (traced(by_order) or np.min(np.asarray(by_order)) >= 0):
        raise InputError(
            f"order_weights must be {order} numbers of at least 0, one for each order."
        )
    return by_order


@jit
def _ascending(moments: Moments) -> list[Blocks]:
    return [blocks_of(tensor) for tensor in moments[:3] if tensor is not None]


def _stored(moments: list[Blocks], group: np.ndarray, by_order: Array) -> Stored:
    members = members_of(group)
    place = np.argmax(members[group] == np.arange(len(group))[:, None], 1)
    return _unfolded(moments, members, group, place, by_order)


@jit
def _unfolded(
    moments: list[Blocks], members: Array, group: Array, place: Array, by_order: Array
) -> Stored:
    overlaps = [x.sum(range(2, x.ndim), keepdims=True) for x in moments]
    squares = [
        (by_order[r] * x**2 / jnp.where(shared > 0, shared, 1)).reshape(len(x), -1)
        for r, (x, shared) in enumerate(zip(moments, overlaps, strict=True))
    ]
    constant = jnp.concatenate(squares, 1).sum(1)
    matrices = unfolded(moments), unfolded(overlaps)
    return Stored(*matrices, members, group, place, by_order, len(moments), constant)


def _with_third_in_votes(panel: DensePanel, by_order: Array) -> Stored:
    """g less its constant for one group, with μ and S stored. A step costs votes x K + m³ K²."""
    size, together = panel.annotators, np.zeros(panel.annotators, np.int32)
    overlaps: list = [np.ones((1, comb(size, r), *[1] * r), np.float32) for r in (1, 2, 3)]
    if not panel.complete:
        voters = replace(panel, votes=jnp.minimum(panel.votes, 0), classes=1, codes=None)
        overlaps = outer_means(voters, together, 3)[:-1]
    stored = _stored(outer_means(panel, together, 2)[:-1], together, by_order)
    shared = _stored(overlaps, together, by_order).moments
    return replace(stored, overlaps=shared, order=3, constant=None, votes=_packed(panel))


_packed = light_jit(DensePanel.packed)


def _from_votes(
    panel: Panel, votes: Cells, group: np.ndarray, weights: Array | None, by_order: Array
) -> MatrixFree:
    weights = jnp.ones(panel.items) if weights is None else jnp.asarray(weights)
    shares = weights = weights / weights.sum()
    if isinstance(votes, SparseCells):
        voters: Cells = replace(votes, code=votes.code // panel.classes, classes=1)
    elif isinstance(panel, SoftPanel):
        voters = split(SoftPanel(panel.probabilities.sum(2, keepdims=True), checked=True), group)
    else:
        assert isinstance(panel, DensePanel)
        absent, mesh = panel.votes < 0, panel.mesh
        if panel.complete:
            absent, shares, mesh = jnp.zeros((1, panel.annotators), bool), jnp.ones(1), None
        elif 2**panel.annotators < panel.items:  # list each set of voters once
            bits, sets = 1 << jnp.arange(panel.annotators), 2**panel.annotators
            code = (absent * bits).sum(1)
            shares = packing.tally(weights[:, None], code[None], sets, shared=True, mesh=mesh)[:, 0]
            absent, mesh = jnp.arange(sets)[:, None] & bits > 0, None
        voters = split(DensePanel(-absent.astype(jnp.int8), 1, mesh=mesh, checked=True), group)
    return MatrixFree(votes, weights, voters, shares, jnp.asarray(by_order), len(by_order))


def fits_stored(items: int, groups: np.ndarray, classes: int, order: int, *, dense: bool) -> bool:
    """Whether stored moments are small enough, and cheaper to use than the votes."""
    sizes = np.bincount(groups)
    numbers = len(sizes) * (int(sizes.max()) * classes) ** order
    one_hot = items * len(groups) * classes
    return numbers <= most_stored(items, len(groups), classes) and (dense or one_hot <= 2**26)


def most_stored(items: int, annotators: int, classes: int) -> int:
    """The most numbers that the route "auto" stores for so many votes."""
    return min(STORED_UP_TO, max(2**20, 16 * items * annotators * classes))


def _outgrows(panel: DensePanel) -> bool:
    """Whether one group's T costs more than a pass over its votes, and S and the overlaps less."""
    size, classes, one_pass = panel.annotators, panel.classes, 32 * panel.slots
    rest = 2 * (size * classes) ** 2 + size**3 * classes
    large = (size * classes) ** 3 > min(max(one_pass, 2**21), STORED_UP_TO)
    return large and 2 < size <= 128 and rest < one_pass
