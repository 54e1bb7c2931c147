"""The baselines for votes in a `VoteList`, in which every vote counts the same.

They run in NumPy, which compiles nothing, unless they are traced.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import PRNGKeyArray

from blindens._kernels.arrays import AnyArray
from blindens._kernels.platforms import outermost
from blindens.data.padding import by_blocks
from blindens.data.problem import Fit, Params, Problem, Size
from blindens.data.vote_list import VoteList
from blindens.methods.base.method import Method
from blindens.methods.majority import Majority


@dataclass(frozen=True, kw_only=True)
class Unweighted(Method):
    """A method with no parameters, whose fit is just its `posterior`."""

    anonymous, batchable, uses_prior = True, True, False

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit:
        posterior = partial(self.posterior, {})
        found = by_blocks(posterior, problem) if outermost() else posterior(problem)
        return Fit(params={}, probabilities=found)

    def memory(self, size: Size) -> int:
        return Majority().memory(size)


@dataclass(frozen=True, kw_only=True)
class Mean(Unweighted, padding=True):
    """The mean of an item's ratings, or of its probabilities, as a baseline.

    A rating comes with the standard error of the mean. An item with one rating has none.

    Examples:
        >>> from blindens import aggregate
        >>> aggregate([[1, 2, 6], [3, 3, 3]], kind="ratings", method=Mean()).labels.tolist()
        [3.0, 3.0]
    """

    kinds = "ratings", "probabilities"

    def posterior(self, params: Params, problem: Problem) -> AnyArray:
        votes, xp = problem.vote_list, _numpy()
        count = votes.per_item
        mean = xp.stack([_sums(votes.item, votes.items, x) / count for x in votes.value.T], 1)
        if votes.classes:
            return mean
        squares = _sums(votes.item, votes.items, (votes.value - mean[votes.item])[:, 0] ** 2)
        return xp.c_[mean, xp.sqrt(squares / xp.where(count > 1, count * (count - 1.0), np.nan))]


@dataclass(frozen=True, kw_only=True)
class Median(Unweighted, padding=True):
    """The median of an item's ratings, or of its ordered classes, as a baseline.

    For ordered classes, the probabilities are the shares of the votes.

    Examples:
        >>> from blindens import aggregate
        >>> aggregate([[1, 2, 6], [3, 3, 3]], kind="ratings", method=Median()).labels.tolist()
        [2.0, 3.0]
    """

    kinds, uses_prior = ("ordered", "ratings"), True

    def posterior(self, params: Params, problem: Problem) -> AnyArray:
        if not isinstance(votes := problem.panel, VoteList):
            return Majority().posterior(params, problem)
        xp, count = _numpy(), votes.per_item
        ordered = xp.asarray(votes.value)[xp.lexsort([votes.value[:, 0], votes.item])]
        first = xp.cumsum(count) - count
        middle = (ordered[first + (count - 1) // 2] + ordered[first + count // 2]) / 2
        error = np.sqrt(np.pi / 2) * Mean().posterior(params, problem)[:, 1]  # as for normal errors
        return xp.c_[middle, error]


@dataclass(frozen=True, kw_only=True)
class Plurality(Unweighted, padding=True):
    """An item's commonest vote, as a baseline. The probabilities are the shares of the votes.

    It takes free answers, questions, comparisons, and probabilities, of which it counts each vote's
    top class.

    Examples:
        >>> from blindens import aggregate
        >>> aggregate([["12", "12.0", "7"]], kind="answers", method=Plurality()).labels.tolist()
        ['12']
    """

    kinds = "probabilities", "answers", "questions", "comparisons"

    def posterior(self, params: Params, problem: Problem) -> np.ndarray:
        votes, xp = problem.vote_list, _numpy()
        if not votes.classes:
            cell = votes.cells(votes.label)[0]
            return _sums(cell, votes.slots)[cell] / xp.asarray(votes.per_item)[votes.item]
        cell = votes.item.astype(int) * votes.classes + votes.label
        counts = _sums(cell, votes.items * votes.classes)
        return counts.reshape(votes.items, -1) / votes.per_item[:, None]


def _numpy() -> Any:
    return np if outermost() else jnp


def _sums(index: AnyArray, count: int, values: AnyArray | None = None) -> Any:
    """The sum of the `values`, or the number of entries, at each of `count` places."""
    if outermost():
        return np.bincount(index, values, count)
    return jnp.bincount(index, values, length=count)
