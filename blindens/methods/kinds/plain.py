"""The plain baselines, in which every vote counts the same."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from blindens.data.ballots import Ballots
from blindens.data.problem import Fit, Params, Problem
from blindens.methods.kinds.base import Hints, KindMethod, Learnt, Verdict
from blindens.methods.majority import Majority


@dataclass(frozen=True, kw_only=True)
class Plain(KindMethod):
    anonymous: ClassVar[bool] = True

    def learn(self, ballots: Ballots, hints: Hints) -> Learnt:
        return Learnt({})


@dataclass(frozen=True, kw_only=True)
class Mean(Plain, padding=True):
    """The mean rating or probability. One vote alone has no standard error."""

    def infer(self, params: Params, ballots: Ballots) -> Verdict:
        item, count = ballots.item, ballots.per_item
        mean = np.stack([np.bincount(item, x) / count for x in ballots.value.T], 1)
        squares = np.bincount(item, ((ballots.value - mean[item]) ** 2).mean(1))
        return Verdict(mean, np.sqrt(squares / np.where(count > 1, count * (count - 1), np.nan)))


@dataclass(frozen=True, kw_only=True)
class Median(Mean, padding=True):
    """The median rating, or the middle vote on a scale of classes."""

    def infer(self, params: Params, ballots: Ballots) -> Verdict:
        ordered = ballots.value[np.lexsort([ballots.value[:, 0], ballots.item])]
        count, error = ballots.per_item, super().infer(params, ballots).error
        first = np.cumsum(count) - count
        middle = (ordered[first + (count - 1) // 2] + ordered[first + count // 2]) / 2
        return Verdict(middle, np.sqrt(np.pi / 2) * error)  # as for normal errors

    def fit(self, problem: Problem, key: Any) -> Fit:
        return Majority().fit(problem, key)

    def posterior(self, params: Params, problem: Problem) -> Any:
        return Majority().posterior(params, problem)


@dataclass(frozen=True, kw_only=True)
class Plurality(Plain, padding=True):
    """The commonest vote. The probabilities are the shares of the votes."""

    def infer(self, params: Params, ballots: Ballots) -> Verdict:
        if not ballots.classes:
            cell = ballots.cells(ballots.label)[0]
            return Verdict(np.bincount(cell)[cell] / ballots.per_item[ballots.item])
        cell = ballots.item.astype(np.int64) * ballots.classes + ballots.label
        counts = np.bincount(cell, minlength=ballots.items * ballots.classes)
        return Verdict(counts.reshape(ballots.items, -1) / ballots.per_item[:, None])
