"""Who errs together, where votes are numbers, free answers or replies to several questions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from blindens.data.ballots import Ballots
from blindens.stats.copies import COPY_RATIO, COPY_UP_TO, LEAST_OVERLAP, components
from blindens.stats.dependence import FALSE_ALARM, Dependence
from blindens.stats.groups import ROUNDS, clustered, in_order
from blindens.stats.linkage import blocks
from blindens.stats.tally import divergence, ratio

WATCHED = 512  # the busiest annotators; the others are taken to be independent
PAIRS = 2**23  # products that one statistic may take
SLIGHT = 0.1  # a correlation of errors; a group with less would change no weight to speak of
STRONG = 0.5  # a group then shares as much error as each member has of its own
REACH = 3.0  # how far a product of two standard scores commonly goes
OFTEN = 0.4  # the share of their items on which two must match, to share one vote


def _beyond(dependence: Dependence, least: float) -> Dependence:
    """The same, but it counts only where it is so much more than chance allows."""

    class Marked(Dependence):
        def margin(self, *figures: Any) -> Any:
            return super().margin(*figures) + least

    return Marked(*dependence)


def _mean(dependence: Dependence, pairs: np.ndarray | bool) -> float:
    """The correlation of these pairs, or 0 if it is negative."""
    return max(0, dependence.mean(pairs))


class Pairs:
    """Statistics of each pair of the busiest annotators, on a sample of the items.

    Attributes:
        ballots: The sample. Every argument has an entry for each of its votes.
        watched: The annotators that the statistics cover, in their order.
    """

    def __init__(self, ballots: Ballots, generator: np.random.Generator, width: int = 1) -> None:
        products = width * np.sum(np.minimum(ballots.per_item, WATCHED).astype(float) ** 2)
        drawn = generator.random(ballots.items) < PAIRS / max(products, 1)
        # Gold is often the items that misled the panel, and would pass for dependence.
        gold = ballots.is_gold()
        self.ballots = ballots.take(drawn & ~gold if gold.mean() < 0.5 else drawn)
        cast = np.bincount(self.ballots.annotator, minlength=ballots.annotators)
        self.watched = np.sort(np.argsort(-cast, kind="stable")[: min(WATCHED, (cast > 0).sum())])
        first = self.ballots.cells(self.ballots.annotator)[1]  # an annotator's repeats count once
        self._kept = first[np.isin(self.ballots.annotator[first], self.watched)]
        self._row = np.searchsorted(self.watched, self.ballots.annotator[self._kept])

    def _sums(self, left: np.ndarray, right: np.ndarray, meeting: np.ndarray) -> np.ndarray:
        """For each pair, the sum of left · right over their votes that have the same `meeting`."""

        def spread(values: np.ndarray) -> csr_array:
            width = values[:1].size or 1
            columns = meeting[self._kept, None].astype(np.int64) * width + np.arange(width)
            places = self._row.repeat(width), columns.ravel()
            shape = len(self.watched), (int(meeting.max(initial=0)) + 1) * width
            return csr_array((values[self._kept].ravel().astype(float), places), shape)

        return (spread(left) @ spread(right).T).toarray()

    def _overlap(self, counted: np.ndarray) -> np.ndarray:
        return self._sums(counted, counted, self.ballots.item) * ~np.eye(
            len(self.watched), dtype=bool
        )

    def correlation(self, values: np.ndarray) -> Dependence:
        """Of votes x D numbers, less each annotator's mean."""
        item, by, ones = self.ballots.item, self.ballots.annotator, np.ones(len(self.ballots))
        means = np.stack([ratio(np.bincount(by, x), np.bincount(by)) for x in values.T], 1)
        values, overlap = values - means[by], self._overlap(ones)
        squares = self._sums((values**2).sum(1), ones, item)
        found = ratio(self._sums(values, values, item), np.sqrt(squares * squares.T) - 1e-9)
        return Dependence(
            found.clip(-1, 1), overlap, *np.full((2, *found.shape), [[[1]], [[REACH]]])
        )

    def directions(self, values: np.ndarray) -> np.ndarray:
        """-1 for each annotator who clearly runs against more than it runs with, and else 1."""
        found, sign = self.correlation(values), np.ones(self.ballots.annotators, np.float32)
        clear = found._replace(correlation=abs(found.correlation)).significant()
        sign[self.watched[(np.sign(found.correlation) * clear).sum(1) < 0]] = -1
        return sign

    def coincidence(self, label: np.ndarray, counted: np.ndarray | None = None) -> Dependence:
        """How often two annotators give the same vote, where both votes are `counted`."""
        counted = np.ones(len(label)) if counted is None else counted
        overlap, same = self._overlap(counted), self.ballots.cells(label)[0]
        found = ratio(self._sums(counted, counted, same), overlap)
        return Dependence(found, overlap, *np.full((2, *found.shape), [[[0.25]], [[1]]]))

    def originals(self, *, numbers: bool = False) -> np.ndarray:
        """For each annotator, the first of its copies, who differ far less than others do.

        Where votes are `numbers`, so are those who often match to the last digit, as others do not.
        """
        same, first = self.coincidence(self.ballots.label), np.arange(self.ballots.annotators)
        differ, met = 1 - same.correlation, same.overlap >= 2 * LEAST_OVERLAP
        alike = met & (differ <= COPY_UP_TO)
        usual = ratio((differ * same.overlap * ~alike).sum(1), (same.overlap * ~alike).sum(1))
        usual = np.minimum.outer(usual, usual)
        copied = alike & (COPY_RATIO * differ <= usual) & (usual * same.overlap >= LEAST_OVERLAP)
        if numbers:
            copied |= self._matching(same)
        first[self.watched] = self.watched[components(copied)]
        return first

    def _matching(self, same: Dependence) -> np.ndarray:
        """Luck matches two votes as often as other pairs do, or these two on unrelated items."""
        ones, often = np.ones(len(self.ballots)), same.correlation >= OFTEN
        cast = np.bincount(self._row, minlength=len(self.watched))
        luck = ratio(self._sums(ones, ones, self.ballots.label), np.outer(cast, cast))
        luck = np.maximum(luck, same.mean(~often, 1)).clip(1 / max(len(ones), 2), 1)
        rate = same.correlation
        surprise = same.overlap * (divergence(rate, luck) + divergence(1 - rate, 1 - luck))
        beyond = surprise > np.log((np.count_nonzero(same.overlap) or 1) / FALSE_ALARM)
        return often & beyond & (rate >= COPY_RATIO * luck)

    def groups(
        self,
        agreement: Dependence,
        errors: Callable[[np.ndarray], Dependence],
        least: float,
        *,
        exact: bool = False,
    ) -> np.ndarray:
        """Each annotator's group, whose errors correlate by at least `least` more than is usual.

        `errors` gives what a fit with some groups leaves unexplained, and the rounds are those of
        `Survey.find_groups`. An `exact` fit undoes a false group, so it may also try the ablest.
        """
        groups, excess = np.arange(self.ballots.annotators), agreement.beyond_skill()
        seeds = blocks(excess, agreement)
        known = agreement, seeds, self.watched, len(groups)
        if len(self.watched) < 3 or not (seeds or errors(groups).significant().any()):
            return groups
        for start in [excess, agreement][: 1 + exact]:
            groups = clustered(start, *known)[0]
            for _ in range(ROUNDS):
                left = errors(groups)
                # Clusters are held against the mean of all pairs, which the groups' own raise.
                # An exact fit keeps that stricter test, without which false members join.
                raised = 0 if exact else _mean(left, True) - _mean(left, self._apart(groups))
                before, groups = groups, clustered(_beyond(left, least - max(raised, 0)), *known)[0]
                if (before == groups).all():
                    break
            groups = self._witnessed(groups, agreement)
            if groups.max() < len(groups) - 1:
                break
        return groups

    def _witnessed(self, groups: np.ndarray, agreement: Dependence) -> np.ndarray:
        """Less each group whose outsiders agree with nobody: it may be all who do the work."""
        own, kept = groups[self.watched], np.bincount(groups) > 1
        for group in np.flatnonzero(kept):
            outside = own != group
            among, luck = agreement.total(np.outer(outside, outside))
            across, chance = agreement.total(outside[:, None] != outside)
            kept[group] = among > luck or across > chance * np.sqrt(np.sum(~outside))
        return in_order(np.where(kept[groups], groups, len(groups) + np.arange(len(groups))))

    def _apart(self, groups: np.ndarray) -> np.ndarray:
        return groups[self.watched, None] != groups[self.watched]

    def explained(self, errors: Dependence, groups: np.ndarray) -> bool:
        """Whether no pair from two groups still errs together, or in opposite ways."""
        left = _beyond(errors._replace(correlation=abs(errors.correlation)), SLIGHT).significant()
        return not (left & self._apart(groups)).any()


def first_echo(groups: np.ndarray) -> np.ndarray:
    """By group: the echo to assume until one is measured, which leaves a group one vote.

    With any more, its members would confirm each other, and be left with no errors to share.
    """
    return (np.bincount(groups, minlength=len(groups)) > 1).astype(float)


def discounts(ballots: Ballots, groups: np.ndarray, echo: np.ndarray) -> np.ndarray:
    """Each vote's weight: one over the design effect of its group's votes on the item."""
    if not echo.any():
        return np.ones(len(ballots), np.float32)
    group = groups[ballots.annotator]
    cell = ballots.cells(group)[0]
    return 1 / (1 + (np.bincount(cell)[cell] - 1) * echo[group])
