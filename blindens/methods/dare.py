"""DARE (Bachrach et al. 2012): ability against an item's difficulty and discrimination."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtr
from jaxtyping import Array, Float

from blindens._util.options import option
from blindens.methods.base.difficulty import DifficultyMethod, normal_grid

SLIP = 1e-4  # the least chance of not knowing, so that no vote is impossible


@dataclass(frozen=True, kw_only=True)
class DARE(DifficultyMethod, padding=True):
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

    def shares(self) -> Float[np.ndarray, " G"]:
        return np.outer(normal_grid(self.points)[1], self._discriminations()[1]).ravel()

    def log_odds(self, ability: Float[Array, " M"], classes: int) -> Float[Array, "M G"]:
        margin = ability[:, None] - self.difficulty_spread * normal_grid(self.points)[0]
        margin = margin[:, :, None] * np.sqrt(self._discriminations()[0])
        guesses = SLIP + (1 - SLIP) * ndtr(-margin.reshape(len(ability), -1))
        wrong = guesses * (1 - 1 / max(classes, 2))
        return jnp.log1p(-wrong) - jnp.log(wrong)

    def _discriminations(self) -> tuple[np.ndarray, np.ndarray]:
        """The Gauss-Laguerre nodes and weights of the Gamma prior."""
        from scipy.special import roots_genlaguerre

        shape = self.discrimination_shape
        nodes, weights = roots_genlaguerre(self.discrimination_points, shape - 1)
        return nodes / shape, weights / weights.sum()
