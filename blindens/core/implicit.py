"""The derivative of a constrained minimum, by the implicit function theorem.

At a minimum x of g(x, θ), the entries on the simplex's edge stay there as θ moves a little, and the
gradient along the remaining face stays zero. With Q the projection onto that face,

    Q ∇²g Q dx = -Q (∂∇g / ∂θ) dθ.

Conjugate gradients solve this from products with the Hessian. The descent plays no part, so memory
does not grow with its iterations, and any solver's minimum has the same derivative.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jax.flatten_util import ravel_pytree
from jax.scipy.sparse.linalg import cg
from jaxtyping import Array, Bool

from blindens._kernels.simplex import along_face
from blindens.core.objective import Objective
from blindens.core.solvers import Point, probed, scales

Free = tuple[Bool[Array, "M K K"], Bool[Array, "L K"]]


def on_face(move: Point, free: Free) -> Point:
    """Q: the part of a move that changes only the `free` entries, and keeps every sum."""
    return along_face(move[0].mT, free[0].mT).mT, along_face(move[1], free[1])


@partial(jax.custom_jvp, nondiff_argnums=(2,))
def as_minimum(objective: Objective, point: Point, known_prior: bool) -> Point:
    """`point`, with the derivative of the minimum that it is. A known p keeps its own.

    A Γ that g does not determine is held. If that is every group's, the derivative is NaN.
    """
    return point


@as_minimum.defjvp
def _as_minimum_jvp(known_prior: bool, primals: tuple, tangents: tuple) -> tuple[Point, Point]:
    objective, point = primals[0], as_minimum(*primals, known_prior)  # for higher derivatives too
    slope, hessian = jax.linearize(lambda x: objective.gradient(*x), point)
    group, inside = objective.group, probed(point, slope)
    determined = several = jnp.bincount(group, length=objective.shape[0]) > 1
    follows = determined[group, None]
    if objective.is_g:
        determined = objective.determined()
        follows = determined[group, None] & (point[1][group] > 0)
    free = (inside[0] > 0) & follows[:, None], (inside[1] > 0) & (not known_prior)
    roots = [scale**-0.5 for scale in scales(objective, lax.stop_gradient(point[1]))]

    def scaled(move: Point) -> Point:
        """Q, in units that make the system well conditioned."""
        confusion, prior = on_face(move, free)
        return confusion * roots[0], prior * roots[1]

    def system(flat: Array) -> Array:
        """Off the face it is the identity, so that rounding cannot build up there."""
        curved, kept = scaled(hessian(scaled(unravel(flat)))), on_face(unravel(flat), free)
        return ravel_pytree(curved)[0] + flat - ravel_pytree(kept)[0]

    def solved(system: Callable, right: Array) -> Array:
        """`cg` would take a right side of NaN to be solved by zeros."""
        return cg(system, right, tol=10 * float(jnp.finfo(right.dtype).eps))[0] + 0 * right

    def checked(move: Point) -> Point:
        """It stands on both sides of the solve, for forward and for reverse mode."""
        factor = jnp.where(several.any() & ~determined.any(), jnp.nan, 1)
        return move[0] * factor, move[1] * factor

    push = jax.jvp(lambda g, x: g.gradient(*x), (objective, point), tangents)[1]
    right, unravel = ravel_pytree(scaled(checked(push)))
    # `cg` alone cannot be transposed under `jit`: its start counts as a function of `right`.
    step = unravel(lax.custom_linear_solve(system, right, solved, symmetric=True))
    return point, jax.tree.map(jnp.subtract, tangents[1], checked(scaled(step)))
