"""GLAD (Whitehill et al. 2009): an annotator's ability times an item's inverse difficulty."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from blindens._util.options import option
from blindens.methods.base.difficulty import DifficultyMethod, normal_grid


@dataclass(frozen=True, kw_only=True)
class GLAD(DifficultyMethod, padding=True, traced=True):
    """GLAD, of Whitehill et al. (2009): an annotator's ability meets an item's ease.

    The true class is exp(ability · ease) times as likely a vote as any other class, so a negative
    ability marks an annotator who avoids it. Use it where items differ in difficulty. The classes
    are equally likely, unless their balance is given. Abilities have a normal prior, with
    `ability_mean` and `ability_spread`. `max_iter` and `tol` are as in `DawidSkene`, and an
    iteration costs `points` times as much.

    The likelihood and the priors were checked against a copy of the authors' C code. That code has
    two classes; with K, an ability of zero votes at chance, 1/K. An item's ease is summed over
    Gauss-Hermite points instead of estimated, so new items need no fitting.

    Attributes:
        ease_spread: The standard deviation of the logarithm of an item's ease, whose mean is 0.
        points: The size of the grid over which ease is summed.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 10 * [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]]  # the last annotator guesses
        >>> aggregate(votes, method=GLAD()).model.predict([[1, -1, 0]]).labels.tolist()
        [1]
    """

    ease_spread: float = option(1.0, least=0, most=3)
    points: int = option(5, least=1, most=50)

    def shares(self) -> Float[np.ndarray, " G"]:
        return normal_grid(self.points)[1]

    def log_odds(self, ability: Float[Array, " M"], classes: int) -> Float[Array, "M G"]:
        ease = jnp.exp(self.ease_spread * normal_grid(self.points)[0])
        return ability[:, None] * ease - np.log(max(classes - 1, 1))
