"""The moment-matching objective g of equations (9) and (12), by two routes.

    g = Σ_m |μ_m - Γ_m p|² + Σ_{m<n} |S_mn - Γ_m P Γ_nᵀ|² + Σ_{m<n<o} |T_mno - [[Γ_m P, Γ_n, Γ_o]]|²

matches the sample moments of `moments.py` to the model's, with P = diag(p). Expanding the
squares leaves, for each group,

    g = const - 2 p · s + pᵀ H p,    s_k = mean_n E(Γ[vote(n, ·), k]),    H = mean_n E(ΓᵀΓ),

where E = e1 + e2 + e3 adds the elementary symmetric polynomials over the annotators who voted on
item n. A route is a way to evaluate such a mean and its gradient: from stored moments, at a cost
that does not depend on N, or from the votes, with no tensor at all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from blindens._kernels import packing
from blindens._kernels.arrays import einsum, matmul
from blindens._kernels.cells import Cells, DenseCells, SparseCells, split
from blindens._kernels.compiling import jit, light_jit
from blindens._kernels.moments import members_of, outer_means
from blindens._kernels.panel import DensePanel, Panel, static
from blindens._kernels.tensors import Blocks, blocks_of, products, products_from_votes, unfolded
from blindens.core.moments import Moments

STORED_UP_TO = 2**25  # numbers in the highest-order moments


class Terms(NamedTuple):
    """s and H, and their derivatives with respect to each Γ and each ΓᵀΓ."""

    linear: Float[Array, "L K"]
    quadratic: Float[Array, "L K K"]
    pull: Float[Array, "M K K"]
    curvature: Float[Array, "M K K"]

    def value(self, prior: Float[Array, "L K"]) -> Float[Array, " L"]:
        return (((self.quadratic * prior[:, None]).sum(2) - 2 * self.linear) * prior).sum(1)


class Objective:
    """g for every group at once. `confusion` is Γ [M, K, K], and `prior` is p [L, K]."""

    group: Int[Array, " M"]
    order: int

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of groups and classes."""
        raise NotImplementedError

    @property
    def work(self) -> int:
        """Roughly the cost of `terms`, as the size of a stored T that would cost as much."""
        raise NotImplementedError

    def _data(self, confusion: Array) -> tuple[Array, Array]:
        raise NotImplementedError

    def _model(self, gram: Array) -> tuple[Array, Array]:
        raise NotImplementedError

    def terms(self, confusion: Float[Array, "M K K"]) -> Terms:
        """Compute the sums that the value, the gradient and the step sizes need, in one pass."""
        linear, pull = self._data(confusion)
        quadratic, curvature = self._model(matmul(confusion.mT, confusion))
        return Terms(linear, quadratic, pull, curvature)

    def coverage(self) -> Float[Array, " M"]:
        """The share of items on which each annotator voted."""
        raise NotImplementedError

    def value(self, confusion: Float[Array, "M K K"], prior: Float[Array, "L K"]) -> Array:
        """Each group's g, less a constant that does not depend on the parameters."""
        return self.terms(confusion).value(prior)

    def gradient(self, confusion: Array, prior: Array) -> tuple[Array, Array]:
        """The gradient of g with respect to `confusion` and `prior`."""
        terms = self.terms(confusion)
        to_prior = 2 * (einsum("lkj,lj->lk", terms.quadratic, prior) - terms.linear)
        return confusion_gradient(terms, confusion, prior[self.group])[0], to_prior


def confusion_gradient(terms: Terms, confusion: Array, prior: Array) -> tuple[Array, Array]:
    """∂g/∂Γ, and the Hessian that every row of a Γ shares. `prior` has a row per annotator."""
    hessian = 2 * terms.curvature * prior[:, :, None] * prior[:, None, :]
    return matmul(confusion, hessian) - 2 * terms.pull * prior[:, None], hessian


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Stored(Objective):
    moments: tuple[Array, ...]  # μ, S and T, unfolded
    overlaps: tuple[Array, ...]  # the same for who voted, as if K were 1
    members: Int[Array, "L m"]
    group: Int[Array, " M"]
    place: Int[Array, " M"]
    order: int = static()
    votes: DensePanel | None = None  # one group's, in place of a T that is far larger

    @property
    def shape(self) -> tuple[int, int]:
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
        value = sum(part / degree for degree, part in enumerate(parts, 1))
        return (value * x).sum((1, 2)), sum(parts[1:], parts[0])[self.group, self.place]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class MatrixFree(Objective):
    votes: Cells
    weights: Float[Array, " N"]
    voters: Cells  # who voted, as votes for one class
    voter_weights: Float[Array, " P"]
    order: int = static()

    @property
    def group(self) -> Array:  # type: ignore[override]
        return self.votes.group

    @property
    def shape(self) -> tuple[int, int]:
        return self.votes.groups, self.votes.classes

    @property
    def work(self) -> int:
        return 8 * self.order * self.shape[1] * jax.tree.leaves(self.votes)[0].size

    def coverage(self) -> Array:
        return self._model(jnp.zeros((len(self.group), 1, 1)))[1][:, 0, 0]  # E's slope at zero

    def _data(self, confusion: Array) -> tuple[Array, Array]:
        return _mean_elementary(self.votes, self.weights, confusion, self.order)

    def _model(self, gram: Array) -> tuple[Array, Array]:
        def row(x: Array) -> tuple[Array, Array]:
            return _mean_elementary(self.voters, self.voter_weights, x[:, None], self.order)

        value, gradient = lax.map(row, gram.swapaxes(0, 1))
        return value.swapaxes(0, 1), gradient[:, :, 0].swapaxes(0, 1)


def _mean_elementary(cells: Cells, weights: Array, x: Array, order: int) -> tuple[Array, Array]:
    """The weighted sum over items of E(x[annotator, vote]) per group, and its gradient."""

    def block(part: Cells, counted: Array, weights: Array) -> tuple[None, tuple[Array, Array]]:
        def total(x: Array) -> Array:
            p1, p2, *p3 = part.power_sums(x, order)  # Newton's identities give e2 and e3
            value = p1 + (p1**2 - p2) / 2 + sum((p1**3 - 3 * p1 * p2 + 2 * p) / 6 for p in p3)
            return part.to_groups(value * part.of_items((weights * counted)[:, None]))

        value, transpose = jax.vjp(total, x)
        return None, (value, transpose(jnp.ones_like(value))[0])

    return cells.in_blocks(block, weights, width=order * x.shape[-1])[1]


def stored_objective(moments: Moments, groups: Sequence[int] | None = None) -> Objective:
    """g from stored moments. `groups` must be those that the moments were taken with."""
    together = (0,) * moments.first.shape[1]
    return _stored(_ascending(moments), together if groups is None else groups)


@jit
def _ascending(moments: Moments) -> list[Blocks]:
    return [blocks_of(tensor) for tensor in moments[:3] if tensor is not None]


def _stored(moments: list[Blocks], groups: Sequence[int]) -> Stored:
    group, members = np.asarray(groups), members_of(groups)
    place = np.argmax(members[group] == np.arange(len(group))[:, None], 1)
    return _unfolded(moments, members, group, place)


@jit
def _unfolded(moments: list[Blocks], members: Array, group: Array, place: Array) -> Stored:
    overlaps = [x.sum(range(2, x.ndim), keepdims=True) for x in moments]
    return Stored(unfolded(moments), unfolded(overlaps), members, group, place, len(moments))


def _with_third_in_votes(panel: DensePanel) -> Stored:
    """g for one group, with μ and S stored."""
    size, together = panel.annotators, (0,) * panel.annotators
    overlaps: list = [np.ones((1, comb(size, r), *[1] * r), np.float32) for r in (1, 2, 3)]
    if not panel.complete:
        voters = replace(panel, votes=jnp.minimum(panel.votes, 0), classes=1, codes=None)
        overlaps = outer_means(voters, together, 3)[:-1]
    stored = _stored(outer_means(panel, together, 2)[:-1], together)
    return replace(
        stored, overlaps=_stored(overlaps, together).moments, order=3, votes=_packed(panel)
    )


_packed = light_jit(DensePanel.packed)


def matrix_free_objective(
    panel: Panel,
    groups: Sequence[int] | None = None,
    *,
    order: int = 3,
    weights: Float[Array, " N"] | None = None,
) -> Objective:
    """g straight from the votes: O(votes · K) a pass, and K times that if votes are missing."""
    weights = jnp.ones(panel.items) if weights is None else weights
    weights = weights / weights.sum()
    votes = split(panel, groups)
    if isinstance(votes, SparseCells):
        voters: Cells = replace(votes, code=votes.code // panel.classes, classes=1)
        return MatrixFree(votes, weights, voters, weights, order)
    assert isinstance(panel, DensePanel) and isinstance(votes, DenseCells)
    absent, shares, mesh = panel.votes < 0, weights, panel.mesh
    if panel.complete:
        absent, shares, mesh = jnp.zeros((1, panel.annotators), bool), jnp.ones(1), None
    elif 2**panel.annotators < panel.items:  # list each set of voters once
        bits, sets = 1 << jnp.arange(panel.annotators), 2**panel.annotators
        code = (absent * bits).sum(1)
        shares = packing.tally(weights[:, None], code[None], sets, shared=True, mesh=mesh)[:, 0]
        absent, mesh = jnp.arange(sets)[:, None] & bits > 0, None
    voters = split(DensePanel(-absent.astype(jnp.int8), 1, mesh=mesh, checked=True), groups)
    return MatrixFree(votes, weights, voters, shares, order)


def fits_stored(items: int, groups: np.ndarray, classes: int, order: int, *, dense: bool) -> bool:
    """Whether stored moments are small enough, and cheaper to use than the votes."""
    sizes = np.bincount(groups)
    numbers = len(sizes) * (int(sizes.max()) * classes) ** order
    one_hot = items * len(groups) * classes
    return numbers <= min(STORED_UP_TO, max(2**20, 16 * one_hot)) and (dense or one_hot <= 2**26)


def objective_for(
    panel: Panel,
    groups: Sequence[int] | None = None,
    cells: Cells | None = None,
    *,
    order: int = 3,
    route: str = "auto",
) -> Objective:
    """g by the named route, or for "auto" by the one that suits the size."""
    groups = groups or (0,) * panel.annotators
    if route == "auto":
        dense = isinstance(panel, DensePanel)
        if isinstance(panel, DensePanel) and order == 3 and not any(groups) and _outgrows(panel):
            return _with_third_in_votes(panel)
        stored = fits_stored(panel.items, np.asarray(groups), panel.classes, order, dense=dense)
        route = "stored" if stored else "matrix_free"
    if route == "stored":
        return _stored(outer_means(panel, groups, order, cells=cells)[:-1], groups)
    return matrix_free_objective(panel, groups, order=order)


def _outgrows(panel: DensePanel) -> bool:
    """Whether one group's T costs more than a pass over its votes, and S and the overlaps less."""
    size, classes, one_pass = panel.annotators, panel.classes, 32 * panel.slots
    rest = 2 * (size * classes) ** 2 + size**3 * classes
    large = (size * classes) ** 3 > min(max(one_pass, 2**21), STORED_UP_TO)
    return large and 2 < size <= 128 and rest < one_pass
