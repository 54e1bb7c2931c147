"""The skeleton of methods in which an annotator's ability meets an item's difficulty.

An item has only a few votes, so its difficulty is summed over a grid, not estimated. An item is
then one of G x K kinds, and EM is the usual gather and scatter with G times the columns.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import AnyArray, einsum, log, softmax
from blindens._kernels.compiling import jit
from blindens._util.options import option
from blindens.core.em import diagonal_confusion, iterate, movement, pin
from blindens.data.problem import Fit, Problem, Size
from blindens.methods.base.method import Method

SCORING_STEPS = 3  # in each M-step; EM's later steps go on from there


class GridAbilities(TypedDict):
    """`log_odds` are those of a right vote on each kind of item, and `shares` the kinds' prior."""

    ability: Float[Array, " M"]
    prior: Float[Array, " K"]
    log_odds: Float[Array, "M G"]
    shares: Float[Array, " G"]


def normal_grid(points: int) -> tuple[np.ndarray, np.ndarray]:
    """The Gauss-Hermite nodes and weights of a standard normal variable."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(points)
    return nodes, weights / weights.sum()


@dataclass(frozen=True, kw_only=True)
class DifficultyMethod(Method[GridAbilities]):
    """A vote is right with odds set by ability and difficulty. Errors are spread evenly.

    Attributes:
        ability_mean: The mean of the normal prior on abilities.
        ability_spread: Its standard deviation.
        max_iter: The most iterations.
        tol: Stop once less than this share of probability changes class in an iteration.
    """

    batchable: ClassVar[bool] = True
    shardable: ClassVar[bool] = True

    ability_mean: float = option(1.0, least=-10, most=10)
    ability_spread: float = option(1.0, above=0)
    max_iter: int = option(100, least=1, traced=True)
    tol: float = option(1e-5, least=0)

    @abstractmethod
    def shares(self) -> Float[AnyArray, " G"]:
        """The prior probability of each point of the grid."""

    @abstractmethod
    def log_odds(self, ability: Float[Array, " M"], classes: int) -> Float[Array, "M G"]:
        """The log-odds of a right vote, at each point of the grid."""

    @jit
    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[GridAbilities]:
        problem = problem.packed()
        panel, prior = problem.panel, problem.known_or_even()

        def step(state: tuple[Array, Array]) -> tuple[tuple[Array, Array], Array]:
            ability, before = state
            joint = _joint(self.on_grid(ability, prior), problem)
            counts = panel.scatter(joint.reshape(panel.items, -1))
            counts = counts.reshape(panel.annotators, panel.classes, *joint.shape[1:])
            right, votes = jnp.trace(counts, axis1=1, axis2=3), counts.sum((1, 3))
            ability, posterior = self._improve(ability, right, votes, panel.classes), joint.sum(1)
            return (ability, posterior), movement(before, posterior)

        first = jnp.full(panel.annotators, self.ability_mean, float)
        unset = jnp.zeros((panel.items, panel.classes))
        (ability, _), ending = iterate(step, (first, unset), max_iter=self.max_iter, tol=self.tol)
        params = self.on_grid(ability, prior)
        accuracy = einsum("mg,g->m", jax.nn.sigmoid(params["log_odds"]), params["shares"])
        return Fit(
            params=params,
            probabilities=_joint(params, problem).sum(1),
            confusion=diagonal_confusion(accuracy[:, None], panel.classes),
            diagnostics=ending._asdict(),
        )

    @jit
    def posterior(self, params: GridAbilities, problem: Problem) -> Float[Array, "N K"]:
        return _joint(params, problem).sum(1)

    def memory(self, size: Size) -> int:
        kinds = len(jax.eval_shape(self.shares)) * size.classes
        return super().memory(size) + 16 * kinds * (size.items + size.annotators * size.classes)

    def on_grid(self, ability: Float[Array, " M"], prior: Float[Array, " K"]) -> GridAbilities:
        """The parameters that follow from these abilities and the method's options."""
        odds, shares = self.log_odds(ability, len(prior)), jnp.asarray(self.shares(), float)
        return GridAbilities(ability=ability, prior=prior, log_odds=odds, shares=shares)

    def _improve(
        self, ability: Array, right: Float[Array, "M G"], votes: Float[Array, "M G"], classes: int
    ) -> Float[Array, " M"]:
        """Fisher scoring of each ability, given its expected right votes at each grid point."""
        precision = self.ability_spread**-2

        def step(index: Array, ability: Array) -> Array:
            ones = jnp.ones_like(ability)
            odds, slope = jax.jvp(partial(self.log_odds, classes=classes), (ability,), (ones,))
            chance = jax.nn.sigmoid(odds)
            gradient = ((right - votes * chance) * slope).sum(1)
            gradient -= precision * (ability - self.ability_mean)
            information = (votes * chance * (1 - chance) * slope**2).sum(1) + precision
            return ability + jnp.clip(gradient / information, -0.5, 0.5)

        return lax.fori_loop(0, SCORING_STEPS, step, ability)


def _joint(params: GridAbilities, problem: Problem) -> Float[Array, "N G K"]:
    """P(point of the grid, class | votes)."""
    panel, classes = problem.panel, problem.panel.classes
    odds = params["log_odds"][:, None, :, None]
    right, wrong = jax.nn.log_sigmoid(odds), jax.nn.log_sigmoid(-odds)
    same = jnp.eye(classes, dtype=bool)[:, None, :]
    table = jnp.where(same, right, wrong - np.log(max(classes - 1, 1)))  # [M, vote, G, class]
    scores = panel.gather(table.reshape(panel.annotators, classes, -1))
    scores = scores.reshape(panel.items, -1, classes) + jnp.log(params["shares"])[:, None]
    scores += log(params["prior"])
    if problem.gold is not None:
        allowed = pin(jnp.ones((panel.items, classes)), problem.gold) > 0
        scores = jnp.where(allowed[:, None], scores, -jnp.inf)
    return softmax(scores.reshape(panel.items, -1))[0].reshape(scores.shape)
