"""Majority vote."""

from dataclasses import dataclass
from typing import ClassVar

from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.compiling import jit
from blindens.core.em import vote_shares
from blindens.data.padding import fit_padded
from blindens.data.problem import Fit, Params, Problem, Size
from blindens.methods.base.method import Method


@dataclass(frozen=True, kw_only=True)
class Majority(Method, padding=True):
    """Majority vote: every vote counts the same, and an item's probabilities are its vote shares.

    Use it as a baseline, or where there are too few items to estimate anything. It learns nothing
    from gold labels. It makes one pass of O(VK), for V votes and K classes.

    Examples:
        >>> from blindens import aggregate
        >>> aggregate([[0, 0, 1], [1, 1, -1]], method=Majority()).labels.tolist()
        [0, 1]
    """

    batchable: ClassVar[bool] = True
    shardable: ClassVar[bool] = True
    anonymous: ClassVar[bool] = True

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit:
        def fit(problem: Problem) -> Fit:
            return Fit(params={}, probabilities=self.posterior({}, problem))

        return fit_padded(fit, problem) if self.accepts_padding else fit(problem)

    @jit
    def posterior(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        return vote_shares(problem.panel)

    def memory(self, size: Size) -> int:
        return 16 * size.items * size.classes + 3 * size.votes
