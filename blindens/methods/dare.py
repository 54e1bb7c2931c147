"""DARE (Bachrach et al. 2012): ability against an item's difficulty and discrimination."""

from dataclasses import dataclass

import jax.numpy as jnp
from jax.scipy.special import ndtr
from jaxtyping import Array, Float

from blindens._util.options import option
from blindens.methods.base.difficulty import DifficultyMethod, normal_grid

SLIP = 1e-4  # the least chance of not knowing, so that no vote is impossible


@dataclass(frozen=True, kw_only=True)
class DARE(DifficultyMethod, padding=True, traced=True):
    """An annotator knows the class, or else picks any class at random.

    P(knows) = Phi(sqrt(discrimination) * (ability - difficulty)).

    Attributes:
        difficulty_spread: The standard deviation of the items' difficulties, whose mean is 0.
        discrimination_shape: The shape of the Gamma prior on discrimination, whose mean is 1.
            Its authors' code has 100, which is a variance of 0.01.
        points: The size of the grid over which difficulty is summed.
        discrimination_points: The same for discrimination.
    """

    ability_mean: float = option(0.0, least=-10, most=10)
    difficulty_spread: float = option(1.0, least=0)
    discrimination_shape: float = option(2.0, least=0.1, most=100)
    points: int = option(5, least=1, most=50)
    discrimination_points: int = option(2, least=1, most=50)

    def shares(self) -> Float[Array, " G"]:
        return jnp.outer(normal_grid(self.points)[1], self._discriminations()[1]).ravel()

    def log_odds(self, ability: Float[Array, " M"], classes: int) -> Float[Array, "M G"]:
        margin = ability[:, None] - self.difficulty_spread * normal_grid(self.points)[0]
        margin = margin[:, :, None] * jnp.sqrt(self._discriminations()[0])
        guesses = SLIP + (1 - SLIP) * ndtr(-margin.reshape(len(ability), -1))
        wrong = guesses * (1 - 1 / max(classes, 2))
        return jnp.log1p(-wrong) - jnp.log(wrong)

    def _discriminations(self) -> tuple[Array, Array]:
        """The Gauss-Laguerre nodes and weights of the Gamma prior (Golub and Welsch 1969)."""
        shape, index = self.discrimination_shape, jnp.arange(self.discrimination_points)
        beside = jnp.diag(jnp.sqrt(index[1:] * (index[1:] + shape - 1)), 1)
        nodes, vectors = jnp.linalg.eigh(jnp.diag(2.0 * index + shape) + beside + beside.T)
        return nodes / shape, vectors[0] ** 2
