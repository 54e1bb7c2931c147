"""The two-level model with its hidden labels summed out.

The class y gives each group a hidden label h by P(h | y) = `group_confusion`, and h gives each
member's vote by P(vote | h) = `confusion`. The graph is a tree, so one pass up and one down
are exact.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from blindens.core.arrays import TINY, log, softmax
from blindens.core.compiling import jit
from blindens.core.em import pin
from blindens.core.grouped import Cells, split
from blindens.core.panel import Panel


class TreeParams(NamedTuple):
    """Γ, Φ and π of Traganitis and Giannakis."""

    confusion: Float[Array, "M K K"]
    group_confusion: Float[Array, "L K K"]
    prior: Float[Array, " K"]


class TreeCounts(NamedTuple):
    """The expected counts of [vote, hidden label] and [hidden label, class], and log P(votes)."""

    votes: Float[Array, "M K K"]
    hidden: Float[Array, "L K K"]
    log_likelihood: Float[Array, ""]


def _upward(cells: Cells, params: TreeParams) -> tuple[Array, Array, Array]:
    """P(cell's votes | h) and P(cell's votes | y), both up to a factor, and log P(y, votes)."""
    hidden, scale = softmax(cells.gather(log(params.confusion)))
    message = cells.times(hidden, params.group_confusion) + TINY
    joint = cells.to_items(jnp.log(message)) + cells.to_items(scale[..., None]) + log(params.prior)
    return hidden, message, joint


@jit
def tree_log_joint(cells: Cells, params: TreeParams) -> Float[Array, "N K"]:
    """log P(class, votes)."""
    return cells.in_blocks(lambda part, _: (_upward(part, params)[2], None), width=cells.classes)[0]


def tree_posterior(
    panel: Panel,
    groups: Sequence[int],
    confusion: Float[Array, "M K K"],
    group_confusion: Float[Array, "L K K"],
    prior: Float[Array, " K"],
) -> Float[Array, "N K"]:
    """P(class | votes), exactly: π_y Π_l Σ_h Φ_l[h, y] Π_m Γ_m[vote, h], normalised.

    Example:
        Two copies of a voter who is right 80% of the time are worth one such vote.

        >>> from blindens.core import DensePanel
        >>> copies, voter = jnp.stack([jnp.eye(2)] * 2), jnp.array([[[0.8, 0.2], [0.2, 0.8]]])
        >>> panel = DensePanel(jnp.array([[0, 0]]), 2)
        >>> round(float(tree_posterior(panel, (0, 0), copies, voter, jnp.ones(2) / 2)[0, 0]), 3)
        0.8
    """
    params = TreeParams(confusion, group_confusion, prior)
    return softmax(tree_log_joint(split(panel, groups), params))[0]


def tree_e_step(
    cells: Cells, params: TreeParams, gold: Int[Array, " N"] | None = None
) -> tuple[Float[Array, "N K"], TreeCounts]:
    """The posterior of the classes, and the sufficient statistics of the M-step."""

    def block(part: Cells, fresh: Array, gold: Array | None = None) -> tuple[Array, TreeCounts]:
        hidden, message, joint = _upward(part, params)
        posterior, evidence = softmax(joint)
        if gold is not None:
            posterior = pin(posterior, gold)
            evidence = jnp.where(gold < 0, evidence, (posterior * joint).sum(1))
        downward = part.of_items(posterior * fresh[:, None]) / message
        belief = hidden * part.times(downward, params.group_confusion.swapaxes(1, 2))
        pairs = params.group_confusion * part.outer(hidden, downward)
        return posterior, TreeCounts(part.scatter(belief), pairs, (evidence * fresh).sum())

    return cells.in_blocks(block, *([] if gold is None else [gold]), width=cells.classes)
