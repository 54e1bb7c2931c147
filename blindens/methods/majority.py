"""Majority vote."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from jaxtyping import Array, Float, PRNGKeyArray

from blindens.core.compiling import jit
from blindens.core.em import vote_shares
from blindens.methods.base import Fit, Method, Params, Problem, Size


@dataclass(frozen=True, kw_only=True)
class Majority(Method):
    """Every vote counts the same. An item's probabilities are its shares of votes."""

    batchable: ClassVar[bool] = True
    shardable: ClassVar[bool] = True
    anonymous: ClassVar[bool] = True

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit:
        return Fit(params={}, probabilities=self.posterior({}, problem))

    @partial(jit, static_argnums=0)
    def posterior(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        return vote_shares(problem.panel)

    def memory(self, size: Size) -> int:
        return 16 * size.items * size.classes + 3 * size.votes
