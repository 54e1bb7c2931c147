"""The steps of Dawid and Skene's EM, for annotators who are independent given the class."""

from typing import NamedTuple

from jax.typing import ArrayLike
from jaxtyping import Array, Float

from blindens._kernels.arrays import normalise, softmax
from blindens._kernels.compiling import jit
from blindens._kernels.panel import Panel
from blindens.core.em import confusion_from, log_joint


class Level(NamedTuple):
    """Γ and each group's p, or Φ and π, beside the expected counts that they stand for."""

    confusion: Float[Array, "M K K"]
    prior: Float[Array, "*L K"]
    counts: Float[Array, "M K K"]
    class_counts: Float[Array, "*L K"]


class EMStep(NamedTuple):
    """The next Γ and π, with the posterior and log P(votes) under the previous ones."""

    confusion: Float[Array, "M K K"]
    prior: Float[Array, " K"]
    posterior: Float[Array, "N K"]
    log_likelihood: Float[Array, ""]


def e_step(
    panel: Panel, confusion: Float[Array, "M K K"], prior: Float[Array, " K"]
) -> tuple[Float[Array, "N K"], Float[Array, " N"]]:
    """Find each item's class probabilities for independent annotators: q_k ∝ π_k Π_m Γ_m[f_m, k].

    Args:
        panel: The votes f.
        confusion: Each annotator's confusion matrix Γ, indexed [vote, true class].
        prior: The class balance π.

    Returns:
        The probabilities, items x classes, and each item's log P(votes).

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> voter = jnp.array([[[0.9, 0.3], [0.1, 0.7]]])
        >>> q, evidence = core.e_step(core.DensePanel(jnp.array([[0]]), 2), voter, jnp.ones(2) / 2)
        >>> round(float(q[0, 0]), 3), round(float(jnp.exp(evidence[0])), 3)
        (0.75, 0.6)
    """
    return softmax(log_joint(panel, confusion, prior))


def m_step(
    panel: Panel,
    posterior: Float[Array, "N K"],
    *,
    smoothing: ArrayLike = 0.0,
    past: ArrayLike = 0.0,
) -> Level:
    """Estimate the confusion matrices Γ and the class balance π from class probabilities.

        Γ_m[v, k] ∝ smoothing + Σ_n q_nk [f_nm = v],     π_k ∝ smoothing + Σ_n q_nk

    Args:
        panel: The votes f.
        posterior: The probabilities q, items x classes.
        smoothing: The count added to every cell, and to every class.
        past: The expected counts of [annotator, vote, class] on earlier items, which add to Γ's.

    Returns:
        A named tuple of `confusion`, `prior`, and the `counts` and `class_counts` behind them.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> panel = core.DensePanel(jnp.array([[0], [1], [1]]), 2)
        >>> core.m_step(panel, jnp.eye(2)[jnp.array([0, 0, 1])]).confusion.tolist()
        [[[0.5, 0.0], [0.5, 1.0]]]
    """
    return level_from(panel.scatter(posterior) + past, posterior.sum(0), smoothing)


@jit
def em_step(
    panel: Panel,
    confusion: Float[Array, "M K K"],
    prior: Float[Array, " K"],
    *,
    smoothing: ArrayLike = 0.0,
) -> EMStep:
    """Take one step of Dawid and Skene's EM: `e_step`, and then `m_step`.

    With no smoothing, the log-likelihood never falls. To differentiate several steps in reverse
    mode, put this under `lax.scan`.

    Args:
        panel: The votes.
        confusion: Each annotator's current confusion matrix, indexed [vote, true class].
        prior: The current class balance.
        smoothing: The count added to every cell, and to every class.

    Returns:
        A named tuple of the next `confusion` and `prior`, with the `posterior` and the
            `log_likelihood` under the current ones.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> panel = core.DensePanel(jnp.array([[0, 0, 0], [0, 0, 1], [1, 1, 1]]), 2)
        >>> first = core.em_step(panel, jnp.stack([0.2 + 0.6 * jnp.eye(2)] * 3), jnp.ones(2) / 2)
        >>> second = core.em_step(panel, first.confusion, first.prior)
        >>> bool(second.log_likelihood > first.log_likelihood)
        True
    """
    panel = panel.packed()
    posterior, evidence = e_step(panel, confusion, prior)
    level = m_step(panel, posterior, smoothing=smoothing)
    return EMStep(level.confusion, level.prior, posterior, evidence.sum())


def level_from(counts: Array, class_counts: Array, smoothing: ArrayLike) -> Level:
    """The probabilities that counts give, with `smoothing` added to each."""
    prior = normalise(class_counts + smoothing)
    return Level(confusion_from(counts, smoothing), prior, counts, class_counts)
