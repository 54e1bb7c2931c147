"""The two-level model with its hidden labels summed out.

The class y gives each group a hidden label h by P(h | y) = `group_confusion`, and h gives each
member's vote by P(vote | h) = `confusion`. The graph is a tree, so one pass up and one down
are exact.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from blindens._kernels.arrays import TINY, fold, log, softmax
from blindens._kernels.cells import Cells, split
from blindens._kernels.compiling import jit
from blindens._kernels.panel import Panel
from blindens.core.em import pin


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


class _Upward(NamedTuple):
    hidden: Float[Array, "*cells K"]  # P(cell's votes | h), up to a factor
    message: Float[Array, "*cells K"]  # P(cell's votes | y), up to the same
    joint: Float[Array, "N K"]  # log P(y, votes), less `scale`
    scale: Float[Array, " N"]  # the logarithm of the item's factors


def _upward(cells: Cells, params: TreeParams) -> _Upward:
    scores = cells.gather(log(params.confusion))
    top = lax.stop_gradient(fold(jnp.maximum, scores))[..., None]
    hidden = jnp.exp(scores - top)
    message = cells.times(hidden, params.group_confusion) + TINY
    joint = cells.to_items(jnp.log(message)) + log(params.prior)
    return _Upward(hidden, message, joint, cells.to_items(top)[:, 0])


@jit
def _decoded(cells: Cells, params: TreeParams) -> Float[Array, "N K"]:
    def block(part: Cells, counted: Array) -> tuple[Array, None]:
        return softmax(_upward(part, params).joint)[0], None

    return cells.in_blocks(block, width=cells.classes)[0]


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
    return _decoded(split(panel, groups), TreeParams(confusion, group_confusion, prior))


def tree_e_step(
    cells: Cells, params: TreeParams, gold: Int[Array, " N"] | None = None
) -> tuple[Float[Array, "N K"], TreeCounts]:
    """The posterior of the classes, and the sufficient statistics of the M-step."""

    def block(part: Cells, counted: Array, gold: Array | None = None) -> tuple[Array, TreeCounts]:
        hidden, message, joint, scale = _upward(part, params)
        posterior, evidence = softmax(joint)
        if gold is not None:
            posterior = pin(posterior, gold)
            evidence = jnp.where(gold < 0, evidence, (posterior * joint).sum(1))
        downward = part.of_items(posterior * counted[:, None]) / message
        belief = hidden * part.times(downward, params.group_confusion.swapaxes(1, 2))
        pairs = params.group_confusion * part.outer(hidden, downward)
        log_likelihood = ((evidence + scale) * counted).sum()
        return posterior, TreeCounts(part.scatter(belief), pairs, log_likelihood)

    return cells.in_blocks(block, *([] if gold is None else [gold]), width=cells.classes)
