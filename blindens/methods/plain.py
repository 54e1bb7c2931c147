"""The baselines for votes in a `VoteList`, in which every vote counts the same."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from jaxtyping import PRNGKeyArray

from blindens._kernels.arrays import AnyArray
from blindens.data.padding import by_blocks
from blindens.data.problem import Fit, Params, Problem, Size
from blindens.data.vote_list import VoteList
from blindens.methods.base.method import Method
from blindens.methods.majority import Majority
from blindens.stats.intervals import mean_by


@dataclass(frozen=True, kw_only=True)
class Unweighted(Method):
    """A method with no parameters, whose fit is just its `posterior`."""

    anonymous, uses_prior = True, False

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit:
        return Fit(params={}, probabilities=by_blocks(partial(self.posterior, {}), problem))

    def memory(self, size: Size) -> int:
        return Majority().memory(size)


@dataclass(frozen=True, kw_only=True)
class Mean(Unweighted, padding=True):
    """The mean rating or probability. One rating alone has no standard error."""

    kinds = "ratings", "probabilities"

    def posterior(self, params: Params, problem: Problem) -> AnyArray:
        votes = problem.vote_list
        mean, count = mean_by(votes.item, votes.value, votes.items), votes.per_item
        if votes.classes:
            return mean
        squares = np.bincount(votes.item, (votes.value - mean[votes.item])[:, 0] ** 2)
        return np.c_[mean, np.sqrt(squares / np.where(count > 1, count * (count - 1), np.nan))]


@dataclass(frozen=True, kw_only=True)
class Median(Unweighted, padding=True):
    """The median rating. For ordered classes: the votes' shares, whose median is the label."""

    kinds, uses_prior = ("ordered", "ratings"), True

    def posterior(self, params: Params, problem: Problem) -> AnyArray:
        if not isinstance(votes := problem.panel, VoteList):
            return Majority().posterior(params, problem)
        ordered, count = votes.value[np.lexsort([votes.value[:, 0], votes.item])], votes.per_item
        first = np.cumsum(count) - count
        middle = (ordered[first + (count - 1) // 2] + ordered[first + count // 2]) / 2
        error = np.sqrt(np.pi / 2) * Mean().posterior(params, problem)[:, 1]  # as for normal errors
        return np.c_[middle, error]


@dataclass(frozen=True, kw_only=True)
class Plurality(Unweighted, padding=True):
    """The commonest vote. The probabilities are the shares of the votes."""

    kinds = "probabilities", "answers", "questions"

    def posterior(self, params: Params, problem: Problem) -> np.ndarray:
        votes = problem.vote_list
        if not votes.classes:
            cell = votes.cells(votes.label)[0]
            return np.bincount(cell)[cell] / votes.per_item[votes.item]
        cell = votes.item.astype(np.int64) * votes.classes + votes.label
        counts = np.bincount(cell, minlength=votes.items * votes.classes)
        return counts.reshape(votes.items, -1) / votes.per_item[:, None]
