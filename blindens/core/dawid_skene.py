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
    """Each item's posterior q_k ∝ π_k Π_m Γ_m[f_m, k], and its log P(votes).

    Example:
        >>> import jax, jax.numpy as jnp
        >>> from blindens.core import DensePanel
        >>> panel, voter = DensePanel(jnp.array([[0]]), 2), jnp.array([[[0.9, 0.3], [0.1, 0.7]]])
        >>> posterior, evidence = jax.jit(e_step)(panel, voter, jnp.ones(2) / 2)
        >>> round(float(posterior[0, 0]), 3), round(float(jnp.exp(evidence[0])), 3)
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
    """Γ_m[v, k] ∝ smoothing + Σ_n q_nk [f_nm = v], and π_k ∝ smoothing + Σ_n q_nk.

    `past` holds the expected counts of [vote, class] on earlier items. They are added for Γ.

    Example:
        >>> import jax, jax.numpy as jnp
        >>> from blindens.core import DensePanel
        >>> panel = DensePanel(jnp.array([[0], [1], [1]]), 2)
        >>> jax.jit(m_step)(panel, jnp.eye(2)[jnp.array([0, 0, 1])]).confusion.tolist()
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
    """`e_step`, then `m_step`. With no smoothing, Σ_n log Σ_k π_k Π_m Γ_m[f_nm, k] never falls.

    Example:
        >>> import jax, jax.numpy as jnp
        >>> from blindens.core import DensePanel
        >>> panel = DensePanel(jnp.array([[0, 0, 0], [0, 0, 1], [1, 1, 1]]), 2)
        >>> start = jnp.stack([0.2 + 0.6 * jnp.eye(2)] * 3), jnp.ones(2) / 2
        >>> first = jax.jit(em_step)(panel, *start)
        >>> second = em_step(panel, first.confusion, first.prior)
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
