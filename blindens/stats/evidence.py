"""Votes beside the posterior that they are judged by, on a sample of items if they are many."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from blindens.data.votes import Triples, Votes, subset
from blindens.stats.dependence import Dependence, Residuals
from blindens.stats.tally import ratio, sums_over_items, usage_of, votes_on

MOST_VOTES = 5_000_000  # beyond, trust is estimated from a sample of items


def _shuffled(ids: pd.Index) -> np.ndarray:
    return np.argsort(pd.util.hash_pandas_object(ids, categorize=False).to_numpy())


def _within(budget: float, costs: np.ndarray, ids: pd.Index, at_least: int = 1) -> np.ndarray:
    """Draw as many items as `budget` pays for, by a hash of their ids and not by their order."""
    if costs.sum() <= budget:
        return np.arange(len(ids))
    order = _shuffled(ids)
    count = np.searchsorted(np.cumsum(costs[order]), budget, "right")
    return np.sort(order[: max(count, at_least)])


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """Votes beside the posterior that they are judged by."""

    ids: pd.Index
    votes: Triples
    posterior: np.ndarray  # items x classes
    gold: np.ndarray  # True where the class is known
    annotators: int

    @classmethod
    def gather(
        cls, votes: Votes, posterior: np.ndarray, gold: np.ndarray | None, per_item: np.ndarray
    ) -> "Evidence":
        """Every item, or a sample of them if the votes are very many."""
        rows = _within(MOST_VOTES, per_item, votes.items)
        whole = len(rows) == len(posterior)
        return cls(
            ids=votes.items[rows],
            votes=votes.to_triples() if whole else votes_on(votes, rows),
            posterior=posterior if whole else posterior[rows],
            gold=np.zeros(len(rows), bool) if gold is None else gold[rows] >= 0,
            annotators=len(votes.annotators),
        )

    def sample(self, budget: float, costs: np.ndarray, at_least: int = 1) -> "Evidence":
        """The evidence of as many items as `budget` pays for."""
        rows = _within(budget, costs, self.ids, at_least)
        if len(rows) == len(self.ids):
            return self
        by_item = {name: getattr(self, name)[rows] for name in ("ids", "posterior", "gold")}
        return replace(self, votes=subset(self.votes, rows, len(self.ids)), **by_item)

    def dependence(self) -> tuple[Residuals, Dependence]:
        """Given the classes. Its draws follow a hash of the items' ids, whatever their order."""
        order, once = _shuffled(self.ids), self.one_vote_per(np.arange(self.annotators)).votes
        shape = len(order), self.annotators, self.posterior.shape[1]
        residuals = Residuals(subset(once, order, len(order)), shape, np.random.default_rng(0))
        return residuals, residuals.given_class(self.posterior[order])

    def keeping(self, kept: np.ndarray) -> "Evidence":
        """Keep all items, but only some of their votes."""
        if kept.dtype == bool and kept.all():
            return self
        return replace(self, votes=Triples(*(column[kept] for column in self.votes)))

    def one_vote_per(self, owner: np.ndarray) -> "Evidence":
        """Keep at most one vote an item from annotators that share an `owner`, in item order."""
        item, annotator, label = self.votes
        cells = item.astype(np.int64) * self.annotators + owner[annotator]
        if (cells[1:] > cells[:-1]).all():
            return self
        order = np.argsort(cells * self.posterior.shape[1] + label, kind="stable")
        return self.keeping(order[np.diff(cells[order], prepend=-1) > 0])

    def recounted(self, owner: np.ndarray) -> "Evidence":
        """Take the votes' shares as the posterior, counting those that share an `owner` once."""
        item, _, label = self.one_vote_per(owner).votes
        counts = np.zeros_like(self.posterior)
        np.add.at(counts, (item, label), 1)
        total = counts.sum(1, keepdims=True)
        kept = self.gold[:, None] | (total == 0)
        return replace(self, posterior=np.where(kept, self.posterior, ratio(counts, total)))

    @cached_property
    def per_item(self) -> np.ndarray:
        """How many votes each item has."""
        return np.bincount(self.votes.item, minlength=len(self.ids))

    @cached_property
    def right(self) -> np.ndarray:
        """Each vote's probability of being right."""
        return self.posterior[self.votes.item, self.votes.label]

    def by_annotator(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum of a value per vote, for each annotator."""
        return np.bincount(self.votes.annotator, values, self.annotators)

    @cached_property
    def cast(self) -> np.ndarray:
        """Annotators x classes: the votes for each class."""
        return usage_of(self.votes, self.annotators, self.posterior.shape[1])

    @cached_property
    def hits(self) -> np.ndarray:
        """Annotators x classes: the expected number of right votes for each class."""
        return usage_of(self.votes, self.annotators, self.posterior.shape[1], self.right)

    @cached_property
    def seen(self) -> np.ndarray:
        """Annotators x classes: the expected number of votes on items of each class."""
        return sums_over_items(self.votes, self.annotators, self.posterior)
