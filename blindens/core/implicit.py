"""The derivative of a constrained minimum, by the implicit function theorem.

At a minimum x of g(x, θ), the entries on the simplex's edge stay there as θ moves a little, and the
gradient along the remaining face stays zero. With Q the projection onto that face,

    Q ∇²g Q dx = -Q (∂∇g / ∂θ) dθ.

Conjugate gradients solve this from products with the Hessian. The descent plays no part, so memory
does not grow with its iterations, and any solver's minimum has the same derivative.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jax.flatten_util import ravel_pytree
from jax.scipy.sparse.linalg import cg
from jaxtyping import Array, Bool

from blindens._kernels.simplex import along_face
from blindens._util.errors import InputError
from blindens.core.objective import Objective
from blindens.core.solvers import Point, probed, scales

Free = tuple[Bool[Array, "M K K"], Bool[Array, "L K"]]


def free_entries(objective: Objective, point: Point, *, known_prior: bool) -> Free:
    """The entries that may follow the data: neither held nor left undetermined."""
    (confusion, prior), group = point, objective.group
    size = jnp.bincount(group, length=len(prior))[group, None]
    determined = (size > 2) & (prior[group] > 0) if objective.is_g else size > 1
    free = jnp.broadcast_to(determined[:, None], confusion.shape)
    return free, jnp.full(prior.shape, not known_prior)


def on_face(move: Point, free: Free) -> Point:
    """Q: the part of a move that changes only the `free` entries, and keeps every sum."""
    return along_face(move[0].mT, free[0].mT).mT, along_face(move[1], free[1])


def check_determined(objective: Objective) -> None:
    """Refuse an objective whose minima form a continuum."""
    if objective.is_g and objective.order < 3:  # type: ignore[attr-defined]
        raise InputError(
            "Moments of order 2 do not determine the factors, so they have no derivative and no "
            "standard error. Use order=3."
        )


@jax.custom_jvp
def as_minimum(objective: Objective, point: Point, free: Free) -> Point:
    """`point`, with the derivative of the minimum that it is. Held entries keep their own."""
    return point


@as_minimum.defjvp
def _as_minimum_jvp(primals: tuple, tangents: tuple) -> tuple[Point, Point]:
    objective, _, free = primals
    check_determined(objective)
    point = as_minimum(*primals)  # so that higher derivatives are right too
    slope, hessian = jax.linearize(lambda x: objective.gradient(*x), point)
    free = jax.tree.map(lambda may, x: may & (x > 0), free, probed(point, slope))
    roots = [scale**-0.5 for scale in scales(objective, lax.stop_gradient(point[1]))]

    def scaled(move: Point) -> Point:
        """Q, in units that make the system well conditioned."""
        confusion, prior = on_face(move, free)
        return confusion * roots[0], prior * roots[1]

    def system(flat: Array) -> Array:
        """Off the face it is the identity, so that rounding cannot build up there."""
        curved, kept = scaled(hessian(scaled(unravel(flat)))), on_face(unravel(flat), free)
        return ravel_pytree(curved)[0] + flat - ravel_pytree(kept)[0]

    push = jax.jvp(lambda g, x: g.gradient(*x), (objective, point), tangents[:2])[1]
    right, unravel = ravel_pytree(scaled(push))
    solved = partial(cg, tol=10 * float(jnp.finfo(right.dtype).eps))
    # `cg` alone cannot be transposed under `jit`: its start counts as a function of `right`.
    step = lax.custom_linear_solve(system, right, lambda *x: solved(*x)[0], symmetric=True)
    return point, jax.tree.map(jnp.subtract, tangents[1], scaled(unravel(step)))
