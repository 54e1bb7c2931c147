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
    """DARE, of Bachrach et al. (2012): an annotator knows the class, or else guesses at random.

        P(knows) = Φ(√discrimination · (ability - difficulty))

    Here Φ is the normal distribution function, and each item has a difficulty and a discrimination.
    Use it for multiple-choice questions. The classes are equally likely, unless their balance is
    given. Abilities have a normal prior, with `ability_mean` and `ability_spread`. `max_iter` and
    `tol` are as in `DawidSkene`, and an iteration costs ten times as much on the default grid.

    It was checked against the authors' code, the `DifficultyAbility` example of Infer.NET. Their
    form is `discrimination_shape=100`. Under any options, EM replaces expectation propagation:
    abilities are point estimates, and difficulty and discrimination are summed over a grid.

    Attributes:
        difficulty_spread: The standard deviation of the items' difficulties, whose mean is 0.
        discrimination_shape: The shape of the Gamma prior on discrimination. That prior's mean is
            1, and its variance is one over this.
        points: The size of the grid over which difficulty is summed.
        discrimination_points: The same for discrimination.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 10 * [[0, 0, 0], [1, 1, 0], [2, 2, 1]]  # the last annotator is mostly wrong
        >>> aggregate(votes, method=DARE()).model.predict([[2, -1, 0]]).labels.tolist()
        [2]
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
