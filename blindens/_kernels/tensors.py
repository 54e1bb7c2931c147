"""Symmetric tensors over a group's members: kept as a block per subset, and unfolded for products.

A tensor of order r over m members has a block of K^r numbers for every r members. The blocks of
ascending members hold it all, and those that name a member twice are zero.
"""

from collections.abc import Sequence
from itertools import permutations
from math import factorial, prod

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from blindens._kernels import packing
from blindens._kernels.arrays import einsum, matmul
from blindens._kernels.blocks import over_items
from blindens._kernels.panel import DensePanel

Blocks = Float[Array, "L subsets *K"]
SQUARES_BLOCK = 2**17  # floats, so that a block's sums stay in the cache


def subsets(size: int, order: int) -> Int[np.ndarray, "subsets order"]:
    """Every ascending choice of members, sorted by the last of them, and so on back."""
    members = np.indices([size] * order, sparse=True)
    descend = prod(map(np.greater, members, members[1:]), start=np.ones(size, bool))
    return np.argwhere(descend)[:, ::-1]


def blocks_of(tensor: Array) -> Blocks:
    """The ascending blocks of a tensor with axes [L, m, K, m, K, ...]."""
    order = tensor.ndim // 2
    members = subsets(tensor.shape[1], order).T
    blocks = tensor[:, *(index for member in members for index in (member, slice(None)))]
    return blocks if order == 1 else blocks.swapaxes(0, 1)


def whole(blocks: Blocks, size: int) -> Array:
    """The inverse of `blocks_of`."""
    order = blocks.ndim - 2
    found = _blocks_at(blocks, *np.indices([size] * order, sparse=True))
    return found.transpose(0, *(1 + axis + part for axis in range(order) for part in (0, order)))


def _blocks_at(blocks: Blocks, *members: np.ndarray) -> Array:
    """The blocks of these members, in whatever order they are named."""
    order, count = len(members), blocks.shape[1]
    turns = list(permutations(range(order)))
    place = np.full(np.broadcast_shapes(*(m.shape for m in members)), len(turns) * count, np.int32)
    for number, turn in enumerate(turns):
        named = [members[axis] for axis in turn]
        ascend = prod(map(np.less, named, named[1:]))
        rank = sum(prod(m - k for k in range(r)) // factorial(r) for r, m in enumerate(named, 1))
        place = np.where(ascend, number * count + rank, place)
    turned = [blocks.transpose(0, 1, *2 + np.argsort(turn)) for turn in turns]
    zero = jnp.zeros((len(blocks), 1, *blocks.shape[2:]), blocks.dtype)
    return jnp.concatenate([*turned, zero], 1)[:, place]


def _pairs(size: int, classes: int) -> Int[np.ndarray, "2 parts pairs"]:
    """The pairs of members that each part of T's rows meets. By symmetry, ascending ones suffice.

    A member's own pairs are zero. With many classes it pays to skip them, in a part per member.
    """
    pairs = subsets(size, 2).T
    if classes < 4 * size:
        return pairs[:, None]
    return np.stack([pairs[:, (pairs != member).all(0)] for member in range(size)], 1)


def unfolded(tensors: Sequence[Blocks]) -> tuple[Array, ...]:
    """μ, S and T as matrices: [L, mK], [L, mK, mK], and [L, parts, rows, pairs K²] if m > 2."""
    count, size, classes = tensors[0].shape
    rows = size * classes
    matrices = [tensors[0].reshape(count, rows), whole(tensors[1], size).reshape(count, rows, rows)]
    if len(tensors) == 3 and size > 2:
        first, second = _pairs(size, classes)
        third = _blocks_at(tensors[2], np.arange(size)[:, None], first, second).swapaxes(2, 3)
        matrices.append(third.reshape(count, len(first), rows // len(first), -1))
    return tuple(matrices)


def third_order(
    matrix: Float[np.ndarray, "parts rows columns"], size: int, thirds: Sequence[np.ndarray]
) -> Float[np.ndarray, "a K b K c K"]:
    """From one group's unfolded T, the moments across three ascending runs of its members."""
    classes = len(matrix) * matrix.shape[1] // size
    first, second = _pairs(size, classes)
    blocks = matrix.reshape(size, classes, first.shape[1], classes, classes)
    place = np.zeros((len(first), size, size), int)
    place[np.arange(len(first))[:, None], first, second] = np.arange(first.shape[1])
    a, b, c = np.ix_(*thirds)
    return blocks[a, :, place[a % len(first), b, c]].transpose(0, 3, 1, 4, 2, 5)


def products(matrices: Sequence[Array], x: Float[Array, "L m K C"]) -> list[Array]:
    """μ, S x and T(x, x) / 2, for each column of x. They broadcast to its shape."""
    count, size, classes, columns = x.shape
    parts = [matrices[0][..., None], matmul(matrices[1], x.reshape(count, -1, columns))]
    if len(matrices) == 3:
        first, second = _pairs(size, classes)
        pairs = (x[:, first, :, None] * x[:, second, None]).reshape(count, len(first), -1, columns)
        parts.append(einsum("lbip,lbpc->lbic", matrices[2], lax.optimization_barrier(pairs)))
    return [part.reshape(count, size, classes, -1) for part in parts]


def products_from_votes(
    matrices: Sequence[Array], panel: DensePanel, x: Float[Array, "1 m K C"]
) -> list[Array]:
    """`products` for one group, with T left in its packed votes: one gather and one scatter.

    The mean of f (f · x)² over the one-hot rows f is T(x, x), and the terms that name an annotator
    twice. μ and S give those.
    """
    tables = packing.widened(packing.expand(x[0], panel._members, panel.base))

    def block(counted: Array, codes: Array) -> tuple[None, Array]:
        squares = packing.look_up(tables, codes) ** 2 * counted[:, None]
        return None, packing.tally(squares, codes, tables.shape[1], shared=False)

    size = max(SQUARES_BLOCK // tables.shape[2], 4 * tables.shape[1])
    sums = over_items(block, (panel.codes,), (1,), block=size, mesh=panel.mesh)[1]
    sums = packing.contract(sums, panel._members, panel.base, (x.shape[1], x.shape[2]))
    sums = sums[..., : x.shape[3]]
    first, second = products(matrices, x)
    twice = 2 * x * second + products(matrices, x**2)[1] + x**2 * first
    return [first, second, (sums / panel.items - twice) / 2]
