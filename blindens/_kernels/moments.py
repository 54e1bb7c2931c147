"""Three ways to add up outer products of votes, and the choice among them."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jaxtyping import Array, Int

from blindens._kernels import packing
from blindens._kernels.arrays import einsum
from blindens._kernels.blocks import over_items
from blindens._kernels.cells import Cells, DenseCells, pack
from blindens._kernels.compiling import jit
from blindens._kernels.panel import DensePanel, Panel
from blindens._kernels.platforms import on_cpu, per_platform
from blindens._kernels.soft_panel import as_vectors, rows_by_item
from blindens._kernels.tensors import Blocks, blocks_of, subsets

Kernel = Literal["products", "bits", "histogram"]
HISTOGRAM_CELLS = 2**22


class Shape(NamedTuple):
    """The members of a histogram's group, the answers that each can give, and what is wanted."""

    size: int
    base: int
    classes: int
    order: int

    def halves(self) -> Iterator[np.ndarray]:
        """For each half of the members, every pattern of their votes as a one-hot row."""
        for width in self.size // 2, self.size - self.size // 2:
            digits = np.arange(self.base**width)[:, None] // self.base ** np.arange(width)[::-1]
            one_hot = np.eye(self.base, self.classes, dtype=np.float32)
            yield one_hot[digits % self.base].reshape(len(digits), -1)


def members_of(groups: Sequence[int] | np.ndarray) -> Int[np.ndarray, "L m"]:
    """Each group's annotators in order, padded with -1."""
    groups = np.asarray(groups)
    sizes = np.bincount(groups)
    members = np.full((len(sizes), sizes.max()), -1, np.int32)
    members[np.arange(sizes.max()) < sizes[:, None]] = np.argsort(groups, kind="stable")
    return members


@per_platform
def outer_means(
    panel: Panel,
    groups: Sequence[int] | np.ndarray,
    order: int,
    weights: Array | None = None,
    cells: Cells | None = None,
) -> list[Array]:
    """Choose a kernel. The histogram can take its codes from `cells` that are already packed.

    A CPU takes one joint histogram per group where that is small, and otherwise bit planes.
    Accelerators, weights, and sparse and soft panels take matrix products.
    """
    members = members_of(groups)
    kernel: Kernel = "products"
    if isinstance(panel, DensePanel) and weights is None and on_cpu() and members.shape[1] >= order:
        if panel.base ** members.shape[1] <= min(HISTOGRAM_CELLS, 16 * panel.items):
            kernel = "histogram"
        elif panel.items >= 512:
            kernel = "bits"
    codes = None
    if isinstance(cells, DenseCells) and cells.layout.members.size == members.size:
        codes = cells.codes if members.min() >= 0 else None
    return moments_by(kernel, panel, members, weights, order, codes)


def moments_by(
    kernel: Kernel,
    panel: Panel,
    members: Int[np.ndarray, "L m"],
    weights: Array | None,
    order: int,
    codes: Array | None = None,
) -> list[Array]:
    """The `Blocks` of the moments of each order, then the items.

    A pass over the votes is worth the full optimiser, and what follows it is not: so two programs.
    """
    if kernel == "products":
        return _means(_by_products(panel, members, weights, order), members, panel.items, weights)
    if kernel == "bits":
        return _means(_by_bits(panel, members, order), members, panel.items)
    assert isinstance(panel, DensePanel)
    codes = pack(panel.votes, members, panel.base, panel.mesh) if codes is None else codes
    shape = Shape(members.shape[1], panel.base, panel.classes, order)
    margins = _histograms(codes, len(members), shape, panel.mesh)
    return _from_histograms(margins, members, panel.items, shape)


@jit
def _means(
    sums: list[Blocks], members: Array, items: int, weights: Array | None = None
) -> list[Array]:
    total, means = jnp.asarray(items if weights is None else weights.sum(), float), []
    for r, blocks in enumerate(sums, 1):
        real = members[:, subsets(members.shape[1], r)[:, -1]] >= 0
        means.append(jnp.where(real.reshape(*real.shape, *[1] * r), blocks / total, 0))
    return [*means, total]


def _as_blocks(sums: Array, classes: int) -> Blocks:
    axes = (sums.shape[1] // classes, classes) * (sums.ndim - 1)
    return blocks_of(sums.reshape(len(sums), *axes))


def _outer_sums(weights: Array, *factors: Array) -> Array:
    """Σ_n weights[n] · a[n] ∘ b[n] ∘ ..., as one matrix product. Leading axes are batched."""
    rows = weights[..., None]
    for factor in factors[:-1]:
        rows = (rows[..., None] * factor[..., None, :]).reshape(*factor.shape[:-1], -1)
    rows = jnp.broadcast_to(rows, (*factors[-1].shape[:-1], rows.shape[-1]))
    sums = einsum("...ni,...nj->...ij", rows, factors[-1])
    return sums.reshape(*sums.shape[:-2], *(factor.shape[-1] for factor in factors))


@partial(jit, static_argnums=3)
def _by_products(panel: Panel, members: Array, weights: Array | None, order: int) -> list[Array]:
    """Matrix products of one-hot votes: for accelerators, weights, repeats and few items."""
    (count, size), classes = members.shape, panel.classes

    @jax.checkpoint  # or a derivative would keep every block's outer products
    def block(counted: Array, rows: Array, weights: Array) -> tuple[None, list[Array]]:
        hot = as_vectors(rows[:, members], classes).reshape(len(rows), count, -1).swapaxes(0, 1)
        return None, [_outer_sums(weights * counted, *[hot] * r) for r in range(1, order + 1)]

    rows, weights = rows_by_item(panel), jnp.ones(panel.items) if weights is None else weights
    # An accelerator gains from large blocks, but each run of a batch has its own.
    floats = 2**22 if on_cpu() else min(2 * panel.items * panel.annotators * classes, 2**27)
    items = max(64, floats // (count * (size * classes) ** (order - 1)))
    sums = over_items(block, (rows, weights), (0, 0), block=items, mesh=panel.mesh)[1]
    return [_as_blocks(x, classes) for x in sums]


@partial(jit, static_argnums=2)
def _by_bits(panel: DensePanel, members: Array, order: int) -> list[Array]:
    """A bit per item for each annotator and class: a moment is an AND and a population count."""
    (count, size), classes = members.shape, panel.classes
    chosen = [subsets(size, r) for r in range(1, order + 1)]

    def count_subset(planes: Array, subset: Array) -> Array:
        both = planes[:, subset[0]]
        for member in subset[1:]:
            both = (both[:, :, None] & planes[:, member, None]).reshape(count, -1, both.shape[-1])
        return lax.population_count(both).sum(-1, dtype=jnp.int32)

    def block(counted: Array, votes: Array) -> tuple[None, list[Array]]:
        votes = jnp.where(counted[:, None], votes, -1)
        votes = jnp.pad(votes, ((0, -len(votes) % 32), (0, 0)), constant_values=-1)

        def set_bit(words: Array, part: Array) -> tuple[Array, None]:
            return words << 1 | (part == jnp.arange(classes, dtype=part.dtype)[:, None, None]), None

        parts = votes.reshape(32, -1, votes.shape[1])
        empty = jnp.zeros((classes, *parts.shape[1:]), jnp.uint32)
        words = lax.scan(set_bit, empty, parts, unroll=8)[0]
        planes = words.transpose(2, 0, 1)[members]  # [L, m, K, words]
        return None, [lax.map(partial(count_subset, planes), subset) for subset in chosen]

    counts = over_items(block, (panel.votes,), (0,), block=2**15, mesh=panel.mesh)[1]
    return [x.swapaxes(0, 1).reshape(count, -1, *[classes] * r) for r, x in enumerate(counts, 1)]


@partial(jit, static_argnums=(1, 2, 3))
def _histograms(codes: Array, groups: int, shape: Shape, mesh: Mesh | None) -> list[Array]:
    """One joint histogram per group. As a matrix over two halves of them, it has cheap margins."""
    size, base = shape.size, shape.base

    def margins(codes: Array) -> list[Array]:
        radix = base ** (size // len(codes))
        code = reduce(lambda high, low: high * radix + low, codes.astype(jnp.int32))
        joint = packing.add_rows(jnp.zeros(base**size, jnp.int32), code, 1).astype(float)
        if size <= 3:
            return [joint.reshape([base] * size)]
        a, b = (np.insert(hot, 0, 1, 1) for hot in shape.halves())
        joint = joint.reshape(len(a), len(b))
        return [einsum("ia,ab->ib", a.T.copy(), joint), einsum("ab,bj->aj", joint, b)]

    def device(counted: Array, codes: Array) -> tuple[None, list[Array]]:
        return None, lax.map(margins, codes.reshape(groups, -1, codes.shape[1]))

    return over_items(device, (codes,), (1,), block=codes.shape[1], mesh=mesh)[1]


@partial(jit, static_argnums=3)
def _from_histograms(margins: list[Array], members: Array, items: int, shape: Shape) -> list[Array]:
    size, _, classes, order = shape

    def by_axes(joint: Array) -> list[Array]:
        def margin(kept: np.ndarray) -> Array:
            others = [axis for axis in range(size) if axis not in kept]
            return joint.sum(others)[(slice(classes),) * len(kept)]

        return [jnp.stack([*map(margin, subsets(size, r))]) for r in range(1, order + 1)]

    def by_halves(of_a: Array, of_b: Array) -> list[Array]:
        a, b = shape.halves()
        per_a = jnp.concatenate([of_b[:, :1] * a, of_b[:, 1:]], 1)
        per_b = jnp.concatenate([of_a.T[:, 1:], of_a.T[:, :1] * b], 1)
        cut, third = a.shape[1], jnp.zeros([size * classes] * 3)
        third = third.at[:cut, :cut].set(einsum("ni,nj,nk->ijk", a, a, per_a))
        third = third.at[:, cut:, cut:].set(einsum("ni,nj,nk->ijk", per_b, b, b))
        second = jnp.einsum("iij->ij", third)  # an indicator is its own square
        return [_as_blocks(x[None], classes)[0] for x in (second.diagonal(), second, third)[:order]]

    sums = lax.map(lambda group: (by_halves if size > 3 else by_axes)(*group), margins)
    return _means(sums, members, items)
