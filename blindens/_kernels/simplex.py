"""Projection on the simplex, and assignment, for many small problems at once.

On a CPU, optax's projection sorts and takes four times as long, and its Hungarian solver takes
ten times as long to compile.
"""

from itertools import permutations

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from blindens._kernels.arrays import fold


def project_simplex(x: Float[Array, "*B K"]) -> Float[Array, "*B K"]:
    """Find the nearest probability vectors: max(x - τ, 0), with the τ that makes them sum to 1.

    τ is the largest (sum - 1) / count over the sets of entries above a threshold. With few classes
    every entry is tried as that threshold, and with many it is raised step by step (Michelot 1986).

    Args:
        x: Any numbers. The vectors lie along the last axis.

    Examples:
        >>> project_simplex([1.0, 0.5, -1.0]).tolist()
        [0.75, 0.25, 0.0]
    """
    return _projected(jnp.asarray(x, float))


@jax.custom_jvp
def _projected(x: Array) -> Array:
    def level_from(x: Array, threshold: Array) -> Array:
        above = x >= threshold[..., None] - 1e-6  # XLA may compute x twice, and round it two ways
        return (fold(jnp.add, x * above) - 1) / fold(jnp.add, above.astype(x.dtype))

    def step(levels: tuple[Array, Array]) -> tuple[Array, Array]:
        return levels[1], jnp.maximum(level_from(x, levels[1]), levels[1])

    x = x - fold(jnp.maximum, x)[..., None]
    if x.shape[-1] <= 8:
        level = fold(jnp.maximum, level_from(x[..., None, :], x))
    else:
        lowest = jnp.full(x.shape[:-1], -1, x.dtype)
        level = lax.while_loop(
            lambda both: (both[1] - both[0]).max() >= 1e-7, step, (lowest - 1, lowest)
        )[1]
    return jnp.maximum(x - level[..., None], 0)


@_projected.defjvp
def _projected_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    projected = _projected(*primals)
    return projected, along_face(tangents[0], projected > 0)


def along_face(move: Float[Array, "*B K"], free: Bool[Array, "*B K"]) -> Float[Array, "*B K"]:
    """The part of a move that changes only the `free` entries, and keeps their sum."""
    move = jnp.where(free, move, 0)
    mean = move.sum(-1, keepdims=True) / jnp.maximum(free.sum(-1, keepdims=True), 1)
    return jnp.where(free, move - mean, 0)


def best_permutation(scores: Float[Array, "K K"]) -> Int[Array, " K"]:
    """The order of columns that makes the trace of `scores[:, order]` largest."""
    classes = len(scores)
    if classes <= 5:
        orders = jnp.array(list(permutations(range(classes))))
        return orders[scores[jnp.arange(classes), orders].sum(1).argmax()]
    from optax.assignment import hungarian_algorithm

    rows, columns = hungarian_algorithm(-scores)
    return jnp.zeros(classes, columns.dtype).at[rows].set(columns)
