"""The steps that iterative methods share: a compiled loop, the E-step and the M-step."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import lax
from jax.scipy.special import digamma
from jax.typing import ArrayLike
from jaxtyping import Array, Bool, Float, Int

from blindens._kernels.arrays import log, normalise
from blindens._kernels.padding import pad
from blindens._kernels.panel import Panel

State = TypeVar("State")
Counts = TypeVar("Counts")


class Convergence(NamedTuple):
    """How a loop ended."""

    iterations: Int[Array, ""]
    converged: Bool[Array, ""]


def iterate(
    step: Callable[[State], tuple[State, Array]],
    state: State,
    *,
    max_iter: ArrayLike,
    tol: ArrayLike,
) -> tuple[State, Convergence]:
    """Repeat `state, change = step(state)` on the device, until `change` falls below `tol`."""

    def unfinished(carry: tuple[State, Array, Array]) -> Array:
        return (carry[1] < max_iter) & (carry[2] >= tol)

    def advance(carry: tuple[State, Array, Array]) -> tuple[State, Array, Array]:
        state, change = step(carry[0])
        return state, carry[1] + 1, change.astype(float)

    start = state, jnp.array(0), jnp.array(jnp.inf, float)
    state, iterations, change = lax.while_loop(unfinished, advance, start)
    return state, Convergence(iterations, change < tol)


def movement(
    before: Float[Array, "N K"], after: Float[Array, "N K"], real: Array | None = None
) -> Float[Array, ""]:
    """The share of probability that changed class, averaged over items, with `real` as weights."""
    if real is None:
        return jnp.abs(after - before).sum() / (2 * len(after))
    return (jnp.abs(after - before) * real[:, None]).sum() / (2 * real.sum())


def vote_shares(panel: Panel) -> Float[Array, "N K"]:
    """Each item's share of votes per class: the posterior of majority vote."""
    return normalise(panel.tallies())


def nearly_hard(shares: Float[Array, "N K"]) -> Float[Array, "N K"]:
    """The labels that shares of votes stand for. Classes that tie, or nearly, split the item."""
    return normalise((shares / shares.max(1, keepdims=True)) ** 8)


def pin(posterior: Float[Array, "N K"], gold: Int[Array, " N"] | None) -> Float[Array, "N K"]:
    """Make the posterior certain on gold items. -1 marks the others."""
    if gold is None:
        return posterior
    return jnp.where(gold[:, None] < 0, posterior, gold[:, None] == jnp.arange(posterior.shape[1]))


def log_joint(
    panel: Panel, confusion: Float[Array, "M K K"], prior: Float[Array, " K"]
) -> Float[Array, "N K"]:
    """Compute log P(class k, votes) = log π_k + Σ_m log Γ_m[f_m, k], for independent annotators.

    An item's argmax is the MAP decision, and with an even `prior` the maximum-likelihood one.

    Args:
        panel: The votes f.
        confusion: Each annotator's confusion matrix Γ, indexed [vote, true class].
        prior: The class balance π.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> panel = core.DensePanel(jnp.array([[0]]), 2)
        >>> voter = jnp.array([[[0.8, 0.4], [0.2, 0.6]]])
        >>> round(float(jnp.exp(core.log_joint(panel, voter, jnp.ones(2) / 2))[0, 1]), 3)
        0.2
    """
    return panel.gather(log(confusion)) + log(prior)


def confusion_from(counts: Float[Array, "*M K K"], pseudo: ArrayLike) -> Float[Array, "*M K K"]:
    """P(vote | class) from [vote, class] counts, with `pseudo` counts added."""
    return normalise(counts + pseudo, axis=-2)


def diagonal_confusion(accuracy: Float[Array, "*M K"], classes: int) -> Float[Array, "*M K K"]:
    """Confusion matrices with these diagonals (one entry serves all), and errors spread evenly."""
    right = accuracy[..., None, :]
    return normalise(
        jnp.where(jnp.eye(classes, dtype=bool), right, (1 - right) / max(classes - 1, 1)), axis=-2
    )


def expected_log(counts: Array, axis: int) -> Array:
    """E[log p] under Dirichlet(counts): what variational Bayes puts in place of log p."""
    return digamma(counts) - digamma(counts.sum(axis, keepdims=True))


def add_past(counts: Counts, past: Counts | None) -> Counts:
    """Add the expected counts of earlier items, whose arrays lack the rows of new annotators."""
    if past is None:
        return counts
    return jax.tree.map(lambda new, old: new + pad(old, len(new)), counts, past)


def zeros_from(function: Callable[..., State], *arguments: object) -> State:
    """Zeros in the shape of a function's result, with which a loop can start. It runs nothing."""
    return jax.tree.map(jnp.zeros_like, jax.eval_shape(lambda: function(*arguments)))
