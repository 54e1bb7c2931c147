"""First-, second- and third-order sample moments of the votes, group by group."""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import combinations, permutations
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from blindens.core import packing
from blindens.core.arrays import einsum, on_cpu, over_items
from blindens.core.compiling import jit
from blindens.core.grouped import Cells, DenseCells
from blindens.core.panel import DensePanel, Panel

Kernel = Literal["products", "bits", "histogram"]

HISTOGRAM_CELLS = 2**22


class Moments(NamedTuple):
    """The sample counterparts of equations (6) to (8), for L groups padded to m members.

    With votes as one-hot vectors, these are the means over all items of their outer products. A
    missing vote is a vector of zeros, so each block sums to the share of items on which its
    annotators all voted, and the objective weights it by that share. Blocks that name one
    annotator twice are zero. `third` is None for order 2.
    """

    first: Float[Array, "L m K"]
    second: Float[Array, "L m K m K"]
    third: Float[Array, "L m K m K m K"] | None
    items: Float[Array, ""]


def members_of(groups: Sequence[int] | np.ndarray) -> Int[np.ndarray, "L m"]:
    """Each group's annotators in order, padded with -1."""
    groups = np.asarray(groups)
    sizes = np.bincount(groups)
    members = np.full((len(sizes), sizes.max()), -1, np.int32)
    members[np.arange(sizes.max()) < sizes[:, None]] = np.argsort(groups, kind="stable")
    return members


def sample_moments(
    panel: Panel,
    groups: Sequence[int] | None = None,
    *,
    order: int = 3,
    weights: Float[Array, " N"] | None = None,
) -> Moments:
    """The moments within each group, up to `order` (2 or 3).

    They take L (m K)^order numbers. An annotator's repeated votes on an item are averaged.

    Args:
        panel: The votes.
        groups: Each annotator's group, numbered from 0. Left out, all are in one.
        order: The highest order.
        weights: A weight per item. With every possible row of votes and its probability, the
            result is the population's moments.

    Example:
        >>> panel = DensePanel(jnp.array([[0, 0, 1], [1, 1, -1]]), 2)
        >>> sample_moments(panel).second[0, 0, :, 2, :].tolist()
        [[0.0, 0.5], [0.0, 0.0]]
    """
    return moments_from(panel, groups, order, weights)


def moments_from(
    panel: Panel,
    groups: Sequence[int] | None,
    order: int,
    weights: Array | None = None,
    cells: Cells | None = None,
) -> Moments:
    """Choose a kernel. The histogram can take its codes from `cells` that are already packed."""
    members = members_of(np.zeros(panel.annotators, int) if groups is None else groups)
    kernel: Kernel = "products"
    if isinstance(panel, DensePanel) and weights is None and on_cpu() and members.shape[1] >= order:
        if panel.base ** members.shape[1] <= min(HISTOGRAM_CELLS, 16 * panel.items):
            kernel = "histogram"
        elif panel.items >= 512:
            kernel = "bits"
    packed = (
        isinstance(cells, DenseCells)
        and cells.layout.members.size == members.size
        and members.min() >= 0
    )
    return moments_by(kernel, panel, members, weights, order, cells.codes if packed else None)  # type: ignore[union-attr]


@partial(jit, static_argnums=(0, 4))
def moments_by(
    kernel: Kernel,
    panel: Panel,
    members: Int[Array, "L m"],
    weights: Array | None,
    order: int,
    codes: Array | None = None,
) -> Moments:
    """`sample_moments` by a named kernel. Each returns sums that hold where annotators ascend."""
    if kernel == "products":
        sums = _by_products(panel, members, weights, order)
    else:
        assert isinstance(panel, DensePanel)
        sums = (
            _by_bits(panel, members, order)
            if kernel == "bits"
            else _by_histogram(panel, members, order, codes)
        )
    items = jnp.asarray(panel.items if weights is None else weights.sum(), float)
    means = [_symmetric(x / items, members >= 0, panel.classes) for x in sums]
    return Moments(means[0], means[1], means[2] if order == 3 else None, items)


def _symmetric(upper: Array, real: Array, classes: int) -> Array:
    """Keep the blocks of real, ascending annotators, and mirror them to every order."""
    order, (count, size) = upper.ndim - 1, real.shape
    upper = upper.reshape(count, *(size, classes) * order)
    places = [lax.broadcasted_iota(int, upper.shape, 1 + 2 * axis) for axis in range(order)]
    keep = places[-1] < real.sum(1).reshape(-1, *[1] * 2 * order)
    for axis in range(order - 1):
        keep &= places[axis] < places[axis + 1]
    upper = jnp.where(keep, upper, 0)
    mirrored = (
        upper.transpose(0, *(1 + 2 * axis + part for axis in axes for part in (0, 1)))
        for axes in permutations(range(order))
    )
    return reduce(jnp.add, mirrored)


def _outer_sums(weights: Array, *factors: Array) -> Array:
    """Σ_n weights[n] · a[n] ∘ b[n] ∘ ..., as one matrix product. Leading axes are batched."""
    rows = weights[..., None]
    for factor in factors[:-1]:
        rows = (rows[..., None] * factor[..., None, :]).reshape(*factor.shape[:-1], -1)
    sums = einsum(
        "...ni,...nj->...ij",
        jnp.broadcast_to(rows, (*factors[-1].shape[:-1], rows.shape[-1])),
        factors[-1],
    )
    return sums.reshape(*sums.shape[:-2], *(factor.shape[-1] for factor in factors))


def _by_products(panel: Panel, members: Array, weights: Array | None, order: int) -> list[Array]:
    """Matrix products of one-hot votes: for accelerators, weights, repeats and few items."""
    (count, size), classes = members.shape, panel.classes
    if isinstance(panel, DensePanel):
        rows = panel.votes
    else:
        item, annotator, label, cast = panel.flat()
        rows = (
            jnp.zeros((panel.items, panel.annotators, classes)).at[item, annotator, label].add(cast)
        )
        rows /= jnp.maximum(rows.sum(-1, keepdims=True), 1)

    def block(fresh: Array, rows: Array, weights: Array) -> tuple[None, list[Array]]:
        hot = rows[:, members] if rows.ndim == 3 else jax.nn.one_hot(rows[:, members], classes)
        hot = hot.reshape(len(rows), count, -1).swapaxes(0, 1)
        return None, [_outer_sums(weights * fresh, *[hot] * r) for r in range(1, order + 1)]

    weights = jnp.ones(panel.items) if weights is None else weights
    items = max(64, (2**22 if on_cpu() else 2**27) // (count * (size * classes) ** (order - 1)))
    return over_items(block, (rows, weights), (0, 0), block=items, mesh=panel.mesh)[1]


def _by_bits(panel: DensePanel, members: Array, order: int) -> list[Array]:
    """A bit per item for each annotator and class: a moment is an AND and a population count."""
    (count, size), classes = members.shape, panel.classes
    subsets = [np.array(list(combinations(range(size), r))) for r in range(1, order + 1)]

    def count_subset(planes: Array, subset: Array) -> Array:
        both = planes[:, subset[0]]
        for member in subset[1:]:
            both = (both[:, :, None] & planes[:, member, None]).reshape(count, -1, both.shape[-1])
        return lax.population_count(both).sum(-1, dtype=jnp.int32)

    def block(fresh: Array, votes: Array) -> tuple[None, list[Array]]:
        votes = jnp.pad(
            jnp.where(fresh[:, None], votes, -1),
            ((0, -len(votes) % 32), (0, 0)),
            constant_values=-1,
        )

        def set_bit(words: Array, part: Array) -> tuple[Array, None]:
            return words << 1 | (part == jnp.arange(classes, dtype=part.dtype)[:, None, None]), None

        parts = votes.reshape(32, -1, votes.shape[1])
        words = lax.scan(
            set_bit, jnp.zeros((classes, *parts.shape[1:]), jnp.uint32), parts, unroll=8
        )[0]
        planes = words.transpose(2, 0, 1)[members]  # [L, m, K, words]
        return None, [lax.map(partial(count_subset, planes), subset) for subset in subsets]

    counts = over_items(block, (panel.votes,), (0,), block=2**15, mesh=panel.mesh)[1]
    sums = []
    for r, (subset, found) in enumerate(zip(subsets, counts, strict=True), 1):
        full = (
            jnp.zeros((*[size] * r, count, classes**r)).at[tuple(subset.T)].set(found.astype(float))
        )
        full = full.reshape(*[size] * r, count, *[classes] * r)
        full = full.transpose(r, *(axis + part for axis in range(r) for part in (0, r + 1)))
        sums.append(full.reshape(count, *[size * classes] * r))
    return sums


def _by_histogram(
    panel: DensePanel, members: Array, order: int, codes: Array | None
) -> list[Array]:
    """One joint histogram per group. As a matrix over its two halves, its margins are cheap."""
    size, base, classes = members.shape[1], panel.base, panel.classes
    halves = size // 2, size - size // 2

    def one_hot(width: int) -> np.ndarray:
        digits = np.arange(base**width)[:, None] // base ** np.arange(width)[::-1] % base
        return (digits[..., None] == np.arange(classes)).reshape(base**width, -1).astype(np.float32)

    def margins(codes: Array) -> list[Array]:
        radix = base ** (size // len(codes))
        code = reduce(lambda high, low: high * radix + low, codes.astype(jnp.int32))
        cells = packing.add_rows(jnp.zeros(base**size, jnp.int32), code, 1)
        joint = cells.astype(float).reshape(base ** halves[0], -1)
        a, b = map(one_hot, halves)
        of_b = einsum("ab,bj->aj", joint, np.pad(b, ((0, 0), (1, 0)), constant_values=1))
        of_a = einsum("ia,ab->ib", np.pad(a, ((0, 0), (1, 0)), constant_values=1).T, joint).T
        per_a = jnp.concatenate([of_b[:, :1] * a, of_b[:, 1:]], 1)
        per_b = jnp.concatenate([of_a[:, 1:], of_a[:, :1] * b], 1)
        cut, third = a.shape[1], jnp.zeros([size * classes] * 3)
        third = third.at[:cut, :cut].set(einsum("ni,nj,nk->ijk", a, a, per_a))
        third = third.at[:, cut:, cut:].set(einsum("ni,nj,nk->ijk", per_b, b, b))
        same = jnp.eye(
            size * classes
        )  # an indicator is its own square, so the diagonals hold the rest
        second = (third * same[:, :, None]).sum(1)
        return [(second * same).sum(1), second, third][:order]

    def device(fresh: Array, codes: Array) -> tuple[None, list[Array]]:
        return None, lax.map(margins, codes.reshape(len(members), -1, codes.shape[1]))

    codes = packing.pack(panel.votes, members, base, panel.mesh) if codes is None else codes
    return over_items(device, (codes,), (1,), block=panel.items, mesh=panel.mesh)[1]
