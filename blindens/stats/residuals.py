"""How far votes repeat each other, from what a model of the systems' scores leaves unexplained.

A vote's residual has three parts that others may share: what is true of its item, its group's error
on that item, and its group's taste for either system. Each is estimated by the method of moments.
"""

from typing import TypedDict

import numpy as np
import pandas as pd

from blindens.data.problem import Params
from blindens.data.vote_list import VoteList
from blindens.data.votes import renumbering
from blindens.stats.intervals import mean_by
from blindens.stats.tally import ratio

USUAL = 0.4  # the correlation of two votes on an item, until pairs of votes tell
PRIOR_VOTES = 10  # that this guess is worth
MOST_FIDELITY = 0.95  # below 1, so that an annotator keeps a residual to divide by
ROUNDS = 6  # of averaging the fidelities with their new estimate
BUSIEST = 64  # groups whose tastes are compared


class Sharing(TypedDict):
    """The correlations of the residuals on one item.

    Attributes:
        within: By group, that of two of its votes. They may be one judge's, in both orders.
        fidelity: By judge, the correlation with what is true of the item. That of two votes from
            different groups is the product of their fidelities.
    """

    within: np.ndarray
    fidelity: np.ndarray


class _Cells:
    """The votes of one group on one item."""

    def __init__(self, votes: VoteList, group: np.ndarray) -> None:
        self.item, self.cell = votes.item, votes.cells(group[votes.annotator])[0]

    def rest(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Beside each vote, the sum over the item's other groups, and over the rest of its own."""
        own = np.bincount(self.cell, values)[self.cell]
        return np.bincount(self.item, values)[self.item] - own, own - values


def sharing(votes: VoteList, residual: np.ndarray, group: np.ndarray, able: np.ndarray) -> Sharing:
    """Estimate from standard residuals. `able`, from 0 to 1, scales a judge's expected fidelity."""
    judge, count, rest = votes.annotator, votes.annotators, _Cells(votes, group).rest

    def correlation(
        by: np.ndarray, others: np.ndarray, pairs: np.ndarray, guess: float
    ) -> np.ndarray:
        """Each vote counts once, so that a few items with very many votes do not decide."""
        terms = residual * others / np.maximum(pairs, 1), residual**2 * (pairs > 0)
        products, squares = (np.bincount(by, x, count) for x in terms)
        return np.clip((products + PRIOR_VOTES * guess) / (squares + PRIOR_VOTES), 0, 1)

    (others, mates), (outside, inside) = rest(residual), rest(np.ones(len(judge)))
    across = float(correlation(0 * judge, others, outside, USUAL)[0])
    within = correlation(group[judge], mates, inside, across)
    fidelity = expected = np.sqrt(across) * able
    for _ in range(ROUNDS):
        above = np.bincount(judge, residual * rest(fidelity[judge] * residual)[0], count)
        below = np.bincount(judge, rest(fidelity[judge] ** 2)[0], count)
        estimate = (above + PRIOR_VOTES * expected) / (below + PRIOR_VOTES)
        fidelity = np.clip((fidelity + estimate) / 2, 0, MOST_FIDELITY)
    return Sharing(within=within, fidelity=fidelity)


def given_the_item(found: Params, group: np.ndarray) -> np.ndarray:
    """By group, the correlation that is left once the truth of the item is known."""
    explained = mean_by(group, found["fidelity"], len(group)) ** 2
    return np.clip((found["within"] - explained) / (1 - explained), 0, 1)


def design_effects(votes: VoteList, found: Params, group: np.ndarray) -> tuple[np.ndarray, ...]:
    """The design effect of each vote within its group on the item, and of that group among all."""
    fidelity, cells = found["fidelity"][votes.annotator], _Cells(votes, group)
    mates = np.bincount(cells.cell)[cells.cell] - 1
    own = 1 + mates * found["within"][group][votes.annotator]
    return own, 1 + fidelity * cells.rest(fidelity / own)[0]


class Tastes:
    """How far the groups disagree about each system, in log odds, beyond their noise.

    The estimate is DerSimonian and Laird's, less one standard error so that noise adds nothing.
    `sides` has a row of left systems and one of right. The other arrays have an entry for each
    vote, whose `miss` is its term in the gradient of the log odds of a win for the left.

    Attributes:
        variance: By system, that of the groups' tastes.
    """

    def __init__(
        self,
        group: np.ndarray,
        sides: np.ndarray,
        miss: np.ndarray,
        variance: np.ndarray,
        count: int,
    ) -> None:
        self._cell, cells = sides + group.astype(np.int64) * count, (int(group.max()) + 1) * count
        self._count, used = count, np.arange(min(cells, 4 * len(group)))
        if cells > len(used):
            flat, used = pd.factorize(self._cell.ravel())
            self._cell = flat.reshape(2, -1)
        self._system = used % count
        pull, held = self._by_cell(miss, -1), self._by_cell(variance, 1)
        total, groups, squares, gradient, scatter = map(
            self._by_system, (held, held > 0, held**2, pull, ratio(pull**2, held))
        )
        freedom = np.maximum(groups - 1, 0)
        excess = (scatter - ratio(gradient**2, total) - freedom) * (freedom > 0)
        worth = (total - ratio(squares, total)) * (freedom > 0)
        self.variance = ratio(np.maximum(excess - np.sqrt(2 * freedom), 0), worth)
        self._usual = ratio(max(excess.sum() - np.sqrt(2 * freedom.sum()), 0), worth.sum())
        self._held, self._used, self._standard = held, used, ratio(pull, np.sqrt(held))

    def repeated(self) -> np.ndarray:
        """What its group's tastes add to each vote's design effect, if all systems' vary alike."""
        return self._usual * (self._held[self._cell[0]] + self._held[self._cell[1]])

    def concentration(self, weight: np.ndarray) -> np.ndarray:
        """By system, the sum of the groups' squared shares of the weight: 1 over their number."""
        own = self._by_cell(weight, 1)
        return ratio(self._by_system(own**2), self._by_system(own) ** 2)

    def camps(self) -> float:
        """From 0 if the busiest groups' tastes are unrelated, to 1 if they differ along one line.

        It is their mean squared correlation beyond chance, corrected for noise.
        """
        group, free = self._used // self._count, self._count - 1
        busiest = np.argsort(-np.bincount(group, self._held), stable=True)[:BUSIEST]
        row = renumbering(busiest, int(group.max()) + 1)[group]
        table = np.zeros((len(busiest) + 1, self._count))
        table[row, self._system] = self._standard
        products, apart = table[:-1] @ table[:-1].T, 1 - np.eye(len(busiest))
        sizes = products.diagonal()
        signal = np.maximum(sizes - np.count_nonzero(table[:-1], 1) + 1, 0)
        beyond = np.sum(apart * (products**2 - np.outer(sizes, sizes) / max(free, 1)))
        return float(ratio(beyond, signal @ apart @ signal * (1 - 1 / max(free, 1))).clip(0, 1))

    def _by_cell(self, values: np.ndarray, sign: int) -> np.ndarray:
        left, right = (np.bincount(cell, values, len(self._system)) for cell in self._cell)
        return left + sign * right

    def _by_system(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._system, values, self._count)
