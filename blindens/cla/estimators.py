"""Ways to take an expectation over a discrete latent variable: the label y, or the cluster z."""

from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import traced
from blindens._util.errors import InputError

Estimator = Callable[[Float[Array, "B K"], PRNGKeyArray], Float[Array, "B K"]]
"""How `elbo` takes its expectations over an item's class and over its cluster.

An estimator is any function of probabilities q (items x values) and a key. It gives weights w of
the same shape, for which Σ w f estimates the mean of f under q. `enumeration()` and `gumbel(τ)` are
the two that come with blindens.
"""


@dataclass(frozen=True)
class enumeration:
    """The estimator that sums over every label and cluster, as the paper does.

    Its weights are the probabilities q themselves, so it has neither bias nor noise.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> enumeration()(jnp.array([[0.25, 0.75]]), jax.random.key(0)).tolist()
        [[0.25, 0.75]]
    """

    def __call__(self, q: Float[Array, "B K"], key: PRNGKeyArray) -> Float[Array, "B K"]:
        return q


@dataclass(frozen=True)
class gumbel:
    """The Gumbel-softmax estimator: one relaxed draw, softmax((log q + Gumbel noise) / τ).

    Attributes:
        temperature: τ. Toward 0 the estimate loses its bias, and its gradient gets noisier.
        hard: Round the draw to one value, and keep the relaxed draw's gradient (the
            straight-through estimator). The value is then unbiased at any temperature.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> draws = gumbel(0.5, hard=True)(jnp.array([[0.2, 0.8]] * 5000), jax.random.key(0))
        >>> round(float(draws[:, 1].mean()), 1)
        0.8
    """

    temperature: float | Array = 0.5
    hard: bool = False

    def __post_init__(self) -> None:
        if not traced(self.temperature) and not self.temperature > 0:
            raise InputError(f"gumbel's temperature must be above 0, not {self.temperature}.")

    def __call__(self, q: Float[Array, "B K"], key: PRNGKeyArray) -> Float[Array, "B K"]:
        scores = jnp.log(q + 1e-12) + jax.random.gumbel(key, q.shape)
        relaxed = jax.nn.softmax(scores / self.temperature)
        if not self.hard:
            return relaxed
        drawn = jax.nn.one_hot(scores.argmax(-1), q.shape[-1])
        return drawn + (relaxed - lax.stop_gradient(relaxed))


def check_estimator(estimator: object) -> None:
    """Refuse what is no estimator, such as its class or its name."""
    if isinstance(estimator, type) or not callable(estimator):
        raise InputError(
            f"The estimator must be one like cla.gumbel(0.5), with brackets. It is {estimator!r}."
        )
