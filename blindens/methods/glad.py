"""GLAD (Whitehill et al. 2009): an annotator's ability times an item's inverse difficulty."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from blindens._util.options import option
from blindens.methods.base.difficulty import DifficultyMethod, normal_grid


@dataclass(frozen=True, kw_only=True)
class GLAD(DifficultyMethod, padding=True, traced=True):
    """The true class is exp(ability * ease) times as likely a vote as any other class.

    With two classes that is the source's logistic curve. With more, a very hard item gets votes
    at chance. A negative ability marks an annotator who avoids the true class.

    Attributes:
        ease_spread: The standard deviation of the logarithm of an item's ease, whose mean is 0.
        points: The size of the grid over which ease is summed.
    """

    ease_spread: float = option(1.0, least=0, most=3)
    points: int = option(5, least=1, most=50)

    def shares(self) -> Float[np.ndarray, " G"]:
        return normal_grid(self.points)[1]

    def log_odds(self, ability: Float[Array, " M"], classes: int) -> Float[Array, "M G"]:
        ease = jnp.exp(self.ease_spread * normal_grid(self.points)[0])
        return ability[:, None] * ease - np.log(max(classes - 1, 1))
