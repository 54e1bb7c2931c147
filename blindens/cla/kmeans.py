"""k-means in one compiled program, so that CLA's start runs under `jit` and `vmap`."""

from math import log

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from blindens._kernels.arrays import einsum

ITERATIONS = 50


def k_means(points: Float[Array, "N D"], clusters: int, key: PRNGKeyArray) -> Int[Array, " N"]:
    """Each point's cluster, by Lloyd's iteration from a greedy k-means++ start."""
    points = jnp.subtract(points, points.mean(0))  # or the squares below would cancel badly
    squares = (points**2).sum(1)

    def distances(centres: Float[Array, "C D"]) -> Float[Array, "N C"]:
        across = einsum("nd,cd->nc", points, centres)
        return jnp.maximum(squares[:, None] - 2 * across + (centres**2).sum(1), 0)

    def add_centre(nearest: Array, chances: Array) -> tuple[Array, Array]:
        """Draw points in proportion to their squared distance, and keep the one that helps most."""
        running = jnp.cumsum(nearest)
        drawn = points[(running[:-1, None] < chances * running[-1]).sum(0)]
        after = jnp.minimum(nearest[:, None], distances(drawn))
        best = after.sum(0).argmin()
        return after[:, best], drawn[best]

    def move(carry: tuple[Array, Array, Array, Array]) -> tuple[Array, Array, Array, Array]:
        centres, before, _, iteration = carry
        cluster = distances(centres).argmin(1)
        means, sizes = centroids(points, cluster, clusters)
        centres = jnp.where(sizes[:, None] > 0, means, centres)
        return centres, cluster, (cluster != before).any(), iteration + 1

    chances = jax.random.uniform(key, (clusters, 2 + int(log(clusters))))
    centres = lax.scan(add_centre, jnp.full_like(squares, 4 * squares.max()), chances)[1]
    first = centres, jnp.full(len(points), -1, int), jnp.array(True), jnp.array(0)
    return lax.while_loop(lambda carry: carry[2] & (carry[3] < ITERATIONS), move, first)[1]


def centroids(
    points: Float[Array, "N D"], cluster: Int[Array, " N"], clusters: int
) -> tuple[Float[Array, "C D"], Float[Array, " C"]]:
    """Each cluster's mean, which is zero if it is empty, and its size."""
    with_ones = jnp.pad(points, ((0, 0), (0, 1)), constant_values=1)
    totals = jax.ops.segment_sum(with_ones, cluster, clusters)
    return totals[:, :-1] / jnp.maximum(totals[:, -1:], 1), totals[:, -1]
