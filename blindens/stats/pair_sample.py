"""Who errs together, and who copies whom, among the votes of a `VoteList`."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from blindens.data.problem import Problem
from blindens.data.vote_list import VoteList
from blindens.stats.copies import COPY_RATIO, components, copied_pairs
from blindens.stats.dependence import FALSE_ALARM, Dependence
from blindens.stats.grouping import find_groups, have_members, in_order
from blindens.stats.intervals import mean_by
from blindens.stats.pairs import by_annotator
from blindens.stats.tally import divergence, ratio

WATCHED = 512  # the busiest annotators; the others are taken to be independent
PAIRS = 2**23  # products that one statistic may take
SLIGHT = 0.1  # a correlation of errors; a group with less would change no weight to speak of
STRONG = 0.5  # a group then shares as much error as each member has of its own
REACH = 3.0  # how far a product of two standard scores commonly goes
OFTEN = 0.4  # the share of their items on which two must match, to share one vote


class PairSample:
    """Statistics of each pair of the busiest annotators, on a sample of the items.

    Attributes:
        problem: The sample.
        votes: Its votes. Every argument has an entry for each of them.
        watched: The annotators that the statistics cover, in their order.
    """

    def __init__(self, problem: Problem, generator: np.random.Generator, width: int = 1) -> None:
        per_item, gold = problem.vote_list.per_item, problem.is_gold()
        products = width * np.sum(np.minimum(per_item, WATCHED).astype(float) ** 2)
        drawn = generator.random(len(per_item)) < PAIRS / max(products, 1)
        # Gold is often the items that misled the panel, and would pass for dependence.
        self.problem = problem.take(np.flatnonzero(drawn & ~gold if gold.mean() < 0.5 else drawn))
        votes = self.votes = self.problem.vote_list
        cast = np.bincount(votes.annotator, minlength=votes.annotators)
        self.watched = np.sort(np.argsort(-cast, kind="stable")[: min(WATCHED, (cast > 0).sum())])
        first = votes.cells(votes.annotator)[1]  # an annotator's repeats count once
        self._kept = first[np.isin(votes.annotator[first], self.watched)]
        self._row = np.searchsorted(self.watched, votes.annotator[self._kept])
        self._ones = np.ones(votes.slots)

    def _sums(self, left: np.ndarray, right: np.ndarray, key: np.ndarray) -> np.ndarray:
        """For each pair, the sum of left · right over their votes that have the same `key`."""
        where = self._row, key[self._kept], (len(self.watched), int(key.max(initial=0)) + 1)
        first = by_annotator(left[self._kept].astype(float), *where)
        second = first if right is left else by_annotator(right[self._kept].astype(float), *where)
        return (first @ second.T).toarray()

    def _overlap(self, counted: np.ndarray) -> np.ndarray:
        return self._sums(counted, counted, self.votes.item) * (1 - np.eye(len(self.watched)))

    @cached_property
    def _shared(self) -> np.ndarray:
        return self._overlap(self._ones)

    def apart(self, groups: np.ndarray) -> np.ndarray:
        """Which pairs are in different groups."""
        return groups[self.watched, None] != groups[self.watched]

    def correlation(self, values: np.ndarray) -> Dependence:
        """Correlate a row of numbers for each vote, less its annotator's mean."""
        item, by = self.votes.item, self.votes.annotator
        values = values - mean_by(by, values, self.votes.annotators)[by]
        squares = self._sums((values**2).sum(1), self._ones, item)
        found = ratio(self._sums(values, values, item), np.sqrt(squares * squares.T) - 1e-9)
        bounds = np.ones_like(found), np.full_like(found, REACH)
        return Dependence(found.clip(-1, 1), self._shared, *bounds)

    def directions(self, values: np.ndarray) -> np.ndarray:
        """-1 for each annotator who clearly runs against more than it runs with, and else 1."""
        found, sign = self.correlation(values), np.ones(self.votes.annotators, np.float32)
        clear = found._replace(correlation=abs(found.correlation)).significant()
        sign[self.watched[(np.sign(found.correlation) * clear).sum(1) < 0]] = -1
        return sign

    def coincidence(self, counted: np.ndarray | None = None) -> Dependence:
        """How often two annotators give the same vote, where both votes are `counted`."""
        overlap = self._shared if counted is None else self._overlap(counted)
        counted = self._ones if counted is None else counted
        same = self.votes.cells(self.votes.label)[0]
        found = ratio(self._sums(counted, counted, same), overlap)
        return Dependence(found, overlap, np.full_like(found, 0.25), np.ones_like(found))

    def originals(self, *, numbers: bool = False) -> np.ndarray:
        """For each annotator, the first of its copies, which may be itself.

        Where votes are `numbers`, two who often match to the last digit are copies too.
        """
        same, first = self.coincidence(), np.arange(self.votes.annotators)
        copied = copied_pairs(same.overlap, same.overlap * (1 - same.correlation))
        if numbers:
            # By chance, two match as often as other pairs do, or as they do on unrelated items.
            rate, often = same.correlation, same.correlation >= OFTEN
            cast = np.bincount(self._row, minlength=len(self.watched))
            chance = ratio(
                self._sums(self._ones, self._ones, self.votes.label), np.outer(cast, cast)
            )
            chance = np.maximum(chance, same.mean(~often, 1)).clip(1 / max(self.votes.slots, 2), 1)
            surprise = same.overlap * (divergence(rate, chance) + divergence(1 - rate, 1 - chance))
            beyond = surprise > np.log((np.count_nonzero(same.overlap) or 1) / FALSE_ALARM)
            copied |= often & beyond & (rate >= COPY_RATIO * chance)
        first[self.watched] = self.watched[components(copied)]
        return first

    def groups(
        self,
        agreement: Dependence,
        errors: Callable[[np.ndarray], Dependence],
        least: float,
        *,
        exact: bool = False,
    ) -> np.ndarray:
        """Each annotator's group, whose errors correlate by at least `least` more than is usual.

        `errors` is as in `find_groups`; if it is slow, pass it `remembered`. An `exact` model of
        groups undoes a false one, so if the search finds none, it can try again from the ablest.
        """
        alone = np.arange(self.votes.annotators)
        if len(self.watched) < 3:
            return alone

        def dependent() -> bool:
            return bool(errors(alone).significant().any())

        def needed(left: Dependence, groups: np.ndarray) -> float:
            # Clusters are held against the mean of all pairs, which the groups' own pairs raise.
            # An exact model keeps that stricter test, without which false members join.
            raised = max(left.mean(), 0) - max(left.mean(self.apart(groups)), 0)
            return least if exact else least - max(raised, 0)

        search = partial(find_groups, errors=errors, dependent=dependent, least=needed)
        for ablest_first in (False, True) if exact else (False,):
            found = search(agreement, self.watched, len(alone), ablest_first=ablest_first)[0]
            if have_members(groups := self._witnessed(found, agreement)).any():
                break
        return groups

    def _witnessed(self, groups: np.ndarray, agreement: Dependence) -> np.ndarray:
        """Dissolve each group whose outsiders agree with nobody: it may be all who do the work."""
        own, kept = groups[self.watched], have_members(groups)
        for group in np.flatnonzero(kept):
            outside = own != group
            among, chance_among = agreement.total(np.outer(outside, outside))
            across, chance = agreement.total(outside[:, None] != outside)
            kept[group] = among > chance_among or across > chance * np.sqrt(np.sum(~outside))
        return in_order(np.where(kept[groups], groups, len(groups) + np.arange(len(groups))))

    def explained(self, errors: Dependence, groups: np.ndarray) -> bool:
        """Whether no pair from two groups still errs together, or in opposite ways."""
        left = errors._replace(correlation=abs(errors.correlation)).significant(SLIGHT)
        return not (left & self.apart(groups)).any()


def discounts(votes: VoteList, groups: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """Each vote's weight: one over the design effect of its group's votes on the item."""
    if not correlation.any():
        return np.ones(votes.slots, np.float32)
    group = groups[votes.annotator]
    cell = votes.cells(group)[0]
    return 1 / (1 + (np.bincount(cell)[cell] - 1) * correlation[group])
