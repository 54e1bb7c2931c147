"""First-, second- and third-order sample moments of the votes, group by group.

With a vote as a one-hot vector f_m, and P = diag(p), the model has

    E[f_m | h = k]         = Γ_m[:, k]                  (5)
    E[f_m]                 = Γ_m p                      (6), estimated by μ: `Moments.first`
    E[f_m f_nᵀ]            = Γ_m P Γ_nᵀ                 (7), estimated by S: `Moments.second`
    E[f_m ∘ f_n ∘ f_o]     = [[Γ_m P, Γ_n, Γ_o]]        (8), estimated by T: `Moments.third`

Equation (11) says the same of the groups' hidden labels, with Φ and π in place of Γ and p.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Float

from blindens._kernels.arrays import to_host, traced
from blindens._kernels.compiling import jit
from blindens._kernels.moments import outer_means
from blindens._kernels.panel import Panel
from blindens._kernels.soft_panel import SLACK
from blindens._kernels.split import Groups, group_numbers
from blindens._kernels.tensors import whole
from blindens._util.errors import InputError


class Moments(NamedTuple):
    """The sample moments of the votes within each of L groups, which are padded to m members.

    With votes as one-hot vectors, these are the means over all items of their outer products, as in
    equations (6) to (8). A missing vote is a vector of zeros, so each block sums to the share of
    items on which its annotators all voted. Blocks that name one annotator twice are zero.

    Attributes:
        first: μ, indexed [group, member, vote].
        second: S, indexed [group, member, vote, member, vote].
        third: T, with a third member and vote. It is None for order 2.
        items: The number of items, or the sum of their weights.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> core.sample_moments(core.DensePanel(jnp.zeros((5, 6), int), 2), [0, 1] * 3).third.shape
        (2, 3, 2, 3, 2, 3, 2)
    """

    first: Float[Array, "L m K"]
    second: Float[Array, "L m K m K"]
    third: Float[Array, "L m K m K m K"] | None
    items: Float[Array, ""]


def sample_moments(
    panel: Panel,
    groups: Groups = None,
    *,
    order: int = 3,
    weights: Float[Array, " N"] | None = None,
) -> Moments:
    """Average the one-hot votes f, and their products in pairs and triples, within each group.

        μ = mean f_m,     S = mean f_m f_nᵀ,     T = mean f_m ∘ f_n ∘ f_o

    L groups of up to m annotators among K classes take L (mK)^order numbers. An annotator's
    repeated votes on an item are averaged.

    Args:
        panel: The votes.
        groups: Each annotator's group, numbered from 0. Left out, all are in one.
        order: The highest order, 2 or 3.
        weights: A weight per item. With every possible row of votes and its probability, the
            result is the population's moments.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> moments = core.sample_moments(core.DensePanel(jnp.array([[0, 0, 1], [1, 1, -1]]), 2))
        >>> moments.second[0, 0, :, 2, :].tolist()  # the joint votes of annotators 0 and 2
        [[0.0, 0.5], [0.0, 0.0]]
    """
    check_sampling(panel, order, weights)
    return _in_full(*outer_means(panel, group_numbers(groups, panel.annotators), order, weights))


def check_sampling(panel: Panel, order: int, weights: Array | None) -> None:
    """Refuse an order that is not implemented, and weights that are not one per item."""
    if order not in (2, 3):
        raise InputError(f"order must be 2 or 3, not {order!r}.")
    if weights is None:
        return
    if np.shape(weights) != (panel.items,):
        raise InputError(
            f"weights must hold {panel.items} numbers, one for each item, not have the shape "
            f"{np.shape(weights)}."
        )
    if not traced(weights):
        given = to_host(weights)
        if not (0 < given.sum() < np.inf and given.min() >= -SLACK * given.max()):
            raise InputError("weights must be finite and at least 0, and not all 0.")


@jit
def _in_full(*means: Array) -> Moments:
    first, second, *third = (whole(blocks, means[0].shape[1]) for blocks in means[:-1])
    return Moments(first, second, third[0] if third else None, means[-1])
