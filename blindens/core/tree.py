"""The two-level model with its hidden labels summed out.

The class y gives each group a hidden label h by P(h | y) = `group_confusion`, and h gives each
member's vote by P(vote | h) = `confusion`. The graph is a tree, so one pass up and one down
are exact.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from blindens._kernels.arrays import TINY, fold, log, normalise, softmax
from blindens._kernels.cells import Cells
from blindens._kernels.compiling import jit
from blindens._kernels.panel import Panel
from blindens._kernels.split import Groups, split
from blindens.core.em import confusion_from, iterate, movement, pin


class TreeParams(NamedTuple):
    """Γ, Φ and π of Traganitis and Giannakis."""

    confusion: Float[Array, "M K K"]
    group_confusion: Float[Array, "L K K"]
    prior: Float[Array, " K"]


class TreeCounts(NamedTuple):
    """The expected counts of [vote, hidden label], of [hidden label, class], and of each class."""

    votes: Float[Array, "M K K"]
    hidden: Float[Array, "L K K"]
    classes: Float[Array, " K"]


class TreeStep(NamedTuple):
    """The next parameters, with the posterior, counts and log P(votes) under the previous ones."""

    params: TreeParams
    posterior: Float[Array, "N K"]
    counts: TreeCounts
    log_likelihood: Float[Array, ""]


class TreeFit(NamedTuple):
    """The last parameters, the posterior, counts and log P(votes) under them, and how EM ended."""

    params: TreeParams
    posterior: Float[Array, "N K"]
    counts: TreeCounts
    log_likelihood: Float[Array, ""]
    iterations: Int[Array, ""]
    converged: Bool[Array, ""]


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
    groups: Groups,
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
        >>> decode = jax.jit(tree_posterior, static_argnums=1)
        >>> round(float(decode(panel, (0, 0), copies, voter, jnp.ones(2) / 2)[0, 0]), 3)
        0.8
    """
    return _decoded(split(panel, groups), TreeParams(confusion, group_confusion, prior))


@jit
def tree_em_step(
    cells: Cells,
    params: TreeParams,
    *,
    smoothing: float | TreeParams = 0.0,
    prior: Float[Array, " K"] | None = None,
    gold: Int[Array, " N"] | None = None,
    sampled: Float[Array, " N"] | None = None,
    past: TreeCounts | None = None,
) -> TreeStep:
    """One step of EM on both levels. With no smoothing, the log-likelihood never falls.

        Γ_m[v, h] ∝ Σ_n P(h_l = h | votes) [f_nm = v],     Φ_l[h, y] ∝ Σ_n P(h_l = h, y | votes)

    Args:
        cells: The votes, from `split`. A group of one is its own hidden label, and keeps Γ = I.
        params: The current Γ, Φ and π.
        smoothing: The count added to every cell, or the counts for each of the three.
        prior: Holds π at this value, if it is known.
        gold: The class of the items whose truth is known, and -1 elsewhere.
        sampled: 1 for the items that tell of π, and 0 for others, such as hand-picked gold.
        past: The expected counts of earlier items, which are added.

    Example:
        >>> from blindens.core import DensePanel
        >>> cells = split(DensePanel(jnp.array([[0, 0, 0, 1], [1, 1, 1, 1]]), 2), (0, 0, 1, 1))
        >>> good = jnp.stack([0.2 + 0.6 * jnp.eye(2)] * 4)
        >>> first = jax.jit(tree_em_step)(cells, TreeParams(good, good[:2], jnp.ones(2) / 2))
        >>> bool(tree_em_step(cells, first.params).log_likelihood > first.log_likelihood)
        True
    """
    posterior, (votes, hidden, log_likelihood) = _e_step(cells, params, gold)
    classes = (posterior if sampled is None else posterior * sampled[:, None]).sum(0)
    counts = TreeCounts(votes, hidden, classes)
    counts = counts if past is None else jax.tree.map(jnp.add, counts, past)
    added = smoothing if isinstance(smoothing, TreeParams) else (smoothing,) * 3
    following = TreeParams(
        member_confusion(confusion_from(counts.votes, added[0]), cells.group, cells.groups),
        confusion_from(counts.hidden, added[1]),
        normalise(counts.classes + added[2]) if prior is None else jnp.asarray(prior, float),
    )
    return TreeStep(following, posterior, counts, log_likelihood)


@jit
def tree_em(
    cells: Cells, start: TreeParams, *, max_iter: int = 300, tol: float = 1e-4, **options: Any
) -> TreeFit:
    """Maximise Σ_n log Σ_y π_y Π_l Σ_h Φ_l[h, y] Π_m Γ_m[f_nm, h], by repeating `tree_em_step`.

    It stops once less than `tol` of the probability changes class in a step. The `options` go to
    each step. The loop's length is not known beforehand, so to differentiate in reverse, put a
    fixed number of steps under `lax.scan`.

    Example:
        >>> from blindens.core import algorithm_1
        >>> from blindens.datasets import Synthetic
        >>> key = jax.random.key(0)
        >>> draw = Synthetic(items=2000, annotators=15, groups=3, classes=2, quality=0.5,
        ...                  group_quality=0.5, random_groups=0).draw(key)
        >>> start = algorithm_1(draw.panel, draw.groups, key).params
        >>> fit = jax.jit(tree_em)(split(draw.panel, draw.groups), start, smoothing=0.1)
        >>> bool(abs(fit.params.group_confusion - draw.group_confusion).max() < 0.1)
        True
    """

    def step(state: tuple[TreeParams, TreeStep]) -> tuple[tuple[TreeParams, TreeStep], Array]:
        taken = tree_em_step(cells, state[1].params, **options)
        return (state[1].params, taken), movement(state[1].posterior, taken.posterior, cells.real)

    gamma, phi, prior = (jnp.asarray(x, float) for x in start)
    start = TreeParams(member_confusion(gamma, cells.group, cells.groups), phi, prior)
    nothing = (
        jnp.zeros((cells.items, cells.classes)),
        TreeCounts(*start),
        jnp.array(-jnp.inf, float),
    )
    first = start, TreeStep(start, *nothing)
    (params, last), ending = iterate(step, first, max_iter=max_iter, tol=tol)
    return TreeFit(params, *last[1:], *ending)


def member_confusion(confusion: Array, group: Int[Array, " M"], groups: int) -> Array:
    """Each annotator's Γ. A group of one is its own hidden label, whatever smoothing did."""
    alone = jnp.bincount(group, length=groups)[group] == 1
    return jnp.where(alone[:, None, None], jnp.eye(confusion.shape[-1]), confusion)


def _e_step(cells: Cells, params: TreeParams, gold: Array | None) -> tuple[Array, tuple]:
    """The posterior of the classes; and the counts for Γ and for Φ, and log P(votes)."""

    def block(part: Cells, counted: Array, gold: Array | None = None) -> tuple[Array, tuple]:
        hidden, message, joint, scale = _upward(part, params)
        posterior, evidence = softmax(joint)
        if gold is not None:
            posterior = pin(posterior, gold)
            evidence = jnp.where(gold < 0, evidence, (posterior * joint).sum(1))
        downward = part.of_items(posterior * counted[:, None]) / message
        belief = hidden * part.times(downward, params.group_confusion.swapaxes(1, 2))
        pairs = params.group_confusion * part.outer(hidden, downward)
        return posterior, (part.scatter(belief), pairs, ((evidence + scale) * counted).sum())

    return cells.in_blocks(block, *([] if gold is None else [gold]), width=cells.classes)
