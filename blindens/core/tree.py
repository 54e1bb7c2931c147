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
    """The parameters of the two-level model, in which a class gives each group a hidden label.

    Attributes:
        confusion: Γ, which is P(vote | the group's hidden label) for each annotator.
        group_confusion: Φ, which is P(hidden label | class) for each group.
        prior: π, the class balance.

    Examples:
        >>> import jax.numpy as jnp
        >>> good = 0.2 + 0.6 * jnp.eye(2)
        >>> params = TreeParams(jnp.stack([good] * 6), jnp.stack([good] * 3), jnp.ones(2) / 2)
        >>> round(float((params.confusion[0] @ params.group_confusion[0])[0, 0]), 2)  # the accuracy
        0.68
    """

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
    """Find each item's exact class probabilities under the two-level model.

        P(y | votes) ∝ π_y Π_l Σ_h Φ_l[h, y] Π_m Γ_m[vote, h]

    Args:
        panel: The votes.
        groups: Each annotator's group, numbered from 0. It fixes shapes, so it cannot be traced.
        confusion: Γ, which is P(vote | the group's hidden label h) for each annotator.
        group_confusion: Φ, which is P(h | class y) for each group.
        prior: π, the class balance.

    Examples:
        Two copies of a voter who is right 80% of the time are worth one such vote.

        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> panel, copies = core.DensePanel(jnp.array([[0, 0]]), 2), jnp.stack([jnp.eye(2)] * 2)
        >>> voter, prior = jnp.array([[[0.8, 0.2], [0.2, 0.8]]]), jnp.ones(2) / 2
        >>> round(float(core.tree_posterior(panel, (0, 0), copies, voter, prior)[0, 0]), 3)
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
    """Take one step of EM on the two-level model. With no smoothing, the likelihood never falls.

        Γ_m[v, h] ∝ Σ_n P(h_l = h | votes) [f_nm = v],     Φ_l[h, y] ∝ Σ_n P(h_l = h, y | votes)

    Args:
        cells: The votes, from `split`. A group of one is its own hidden label, and keeps Γ = I.
        params: The current Γ, Φ and π.
        smoothing: The count added to every cell, or a `TreeParams` of the counts for each.
        prior: Holds π at this value, if it is known.
        gold: The class of the items whose truth is known, and -1 elsewhere.
        sampled: 1 for the items that count toward π, and 0 for others, such as hand-picked gold.
        past: The `counts` of a step on earlier items, which are added.

    Returns:
        A named tuple of the next `params`, with the `posterior`, the expected `counts` and the
            `log_likelihood` under the current ones.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> cells = core.split(core.DensePanel(jnp.array([[0, 0, 0, 1], [1] * 4]), 2), (0, 0, 1, 1))
        >>> good = jnp.stack([0.2 + 0.6 * jnp.eye(2)] * 4)
        >>> first = core.tree_em_step(cells, core.TreeParams(good, good[:2], jnp.ones(2) / 2))
        >>> bool(core.tree_em_step(cells, first.params).log_likelihood > first.log_likelihood)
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
    """Fit the two-level model by maximum likelihood, repeating `tree_em_step` until it settles.

    The loop's length is not known beforehand, so it can be differentiated in forward mode only. For
    reverse mode, put a fixed number of steps under `lax.scan`.

    Args:
        cells: The votes, from `split`.
        start: The first Γ, Φ and π, such as `algorithm_1(...).params`.
        max_iter: The most steps.
        tol: Stop once a step moves less than this share of the probability between classes.
        **options: Passed to each `tree_em_step`, such as `smoothing`.

    Returns:
        A named tuple of the last `params`; the `posterior`, `counts` and `log_likelihood` under
            them; and `iterations` and `converged`.

    Examples:
        >>> import jax
        >>> from blindens import core, datasets
        >>> key = jax.random.key(0)
        >>> draw = datasets.Synthetic(items=2000, annotators=20, groups=5, quality=0.3).draw(key)
        >>> start = core.algorithm_1(draw.panel, draw.groups, key).params
        >>> bool(core.tree_em(core.split(draw.panel, draw.groups), start, smoothing=0.1).converged)
        True
    """

    def step(state: tuple[TreeParams, TreeStep]) -> tuple[tuple[TreeParams, TreeStep], Array]:
        taken = tree_em_step(cells, state[1].params, **options)
        return (state[1].params, taken), movement(state[1].posterior, taken.posterior, cells.real)

    gamma, phi, prior = (jnp.asarray(x, float) for x in start)
    start = TreeParams(member_confusion(gamma, cells.group, cells.groups), phi, prior)
    posterior, log_likelihood = jnp.zeros((cells.items, cells.classes)), jnp.array(-jnp.inf, float)
    first = start, TreeStep(start, posterior, TreeCounts(*start), log_likelihood)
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
