"""What the cells say for and against a reading, in points. Every layout is weighed alike."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blindens.io.sample import Sample

MEETING = 4  # taken if no item gets several votes
RETURNING = 4  # taken if no annotator votes on several items
REPEATING = 6  # taken if all votes repeat an annotator's vote on the item, or have no id
ONCE = 4  # given if nobody repeats where chance would have it, and taken if they do
SUITING = 4  # taken if the values are not of the kind
SHARING = 5  # taken if each annotator has values of its own
VARYING = 4  # taken if the vote is fixed by the item, as the truth is, or by the annotator
AGREEING, DISAGREEING = 2.5, 4  # given for agreement beyond chance, and taken for less
SHAPE = 0.75  # given if the items outnumber the annotators thirty times, and taken if they do not
MOST = ONCE + AGREEING + SHAPE  # the most that cells can give; readings further behind are skipped
CLEAR_KAPPA = 0.25  # more agreement than this says no more for a reading
MANY_VALUES = 12  # fractions with more values are compared by how near they are


class Cast(NamedTuple):
    """The votes that a reading finds in a sample, as codes. A missing id is -1."""

    item: np.ndarray
    annotator: np.ndarray | None
    vote: np.ndarray
    times: np.ndarray | None  # how many votes each entry stands for, if they are counted by class


class Agreement(NamedTuple):
    """How much more alike an item's votes are than chance would have them."""

    kappa: float
    error: float  # its standard error, if there is no agreement

    @property
    def strength(self) -> float:
        """From -1 to 1, and 0 within one standard error of chance."""
        beyond = np.sign(self.kappa) * np.clip((abs(self.kappa) / self.error - 1) / 2.5, 0, 1)
        return float(min(beyond, max(self.kappa, 0) / CLEAR_KAPPA))

    @property
    def may_be_clear(self) -> bool:
        return self.kappa + 2 * self.error > CLEAR_KAPPA


class Values:
    """What the votes of a kind look like. These are the ways of labels."""

    near = False  # whether votes that are near each other agree

    def suits(self, numbers: np.ndarray, counts: np.ndarray) -> float:
        """From 0 to 1, given each distinct value as a number or NaN, and how often it occurs."""
        recurring = 1 - (len(counts) - 1) / counts.sum()
        return 0.5 if recurring < 0.5 < np.mean(numbers % 1 > 0) else recurring

    def is_measure(self, sample: Sample, column: Any) -> bool:
        """Whether the column may hold votes, although it shares no values with another."""
        return sample[column].fractional


def agreement(groups: np.ndarray, votes: np.ndarray, times: Any = None) -> Agreement:
    """Krippendorff's alpha of the votes within groups. Codes must match, and floats lie near."""
    times = np.ones(len(votes)) if times is None else times
    paired = np.bincount(groups, times)[groups] > 1
    groups, votes, times = pd.factorize(groups[paired])[0], votes[paired], times[paired]
    if not len(votes) or (votes == votes[0]).all():
        return Agreement(0, 1)
    size, total = np.bincount(groups, times), times.sum()
    pairs = total**2 / (2 * size @ (1 / (size - 1)))
    if votes.dtype.kind == "f":
        ranks = pd.Series(votes).rank().to_numpy() - (len(votes) + 1) / 2
        products = np.bincount(groups, ranks) ** 2 - np.bincount(groups, ranks**2)
        return Agreement(products @ (1 / (size - 1)) / (ranks @ ranks), pairs**-0.5)
    cell = pd.factorize(groups * (votes.max() + 1) + votes)[0]
    observed = times @ ((np.bincount(cell, times)[cell] - 1) / (size[groups] - 1)) / total
    share = np.bincount(votes, times) / total
    chance = share @ share
    expected = min((chance * total - 1) / (total - 1), 1 - 1e-12)
    error = np.sqrt(max(chance + chance**2 - 2 * share @ share**2, 1e-12) / pairs)  # Fleiss's
    return Agreement((observed - expected) / (1 - expected), error / (1 - expected))


def in_rows(sample: Sample, codes: np.ndarray, values: Values) -> Agreement:
    """The agreement within each row of codes."""
    return agreement(np.nonzero(codes >= 0)[0], _comparable(sample, codes[codes >= 0], values))


def _comparable(sample: Sample, codes: np.ndarray, values: Values) -> np.ndarray:
    """The votes as numbers, if nearness is what counts, or else as they are."""
    if not len(codes) or np.isnan(numbers := sample.numbers(codes)).any():
        return codes
    scores = np.mean(numbers % 1 > 0) > 0.5 and len(pd.unique(codes)) > MANY_VALUES
    return numbers if values.near or scores else codes


def weigh(sample: Sample, cast: Cast, values: Values, *, in_grid: bool) -> float:
    """The points of a reading. In a grid nobody can vote twice, so that proves nothing."""
    item, who, vote, times = cast.item + 1, cast.annotator, cast.vote, cast.times
    if not len(vote):
        return -MEETING - RETURNING - SUITING
    points = -REPEATING * np.mean((item == 0) | (who is not None and who < 0))
    votes = vote if times is not None else _comparable(sample, vote, values)
    if times is None:
        used, counts = np.unique(vote, return_counts=True)
        points -= SUITING * (1 - values.suits(sample.numbers(used), counts))
    if who is None:
        points -= MEETING * _alone(np.bincount(item, times)[item])
    else:
        points += _crossing(item, who + 1, vote, in_grid)
        if habit := _fixed_by(who + 1, vote):  # a trait, unless these are rules that abstain
            filled = len(vote) / (len(pd.unique(who)) * len(pd.unique(item))) if in_grid else 1
            return points - VARYING * habit * filled**2
        points -= SHARING * _private(who + 1, vote) * (votes is vote and not values.near)
    if times is None and (fixed := _fixed_by(item, vote)):
        return points - VARYING * fixed
    found = agreement(item, votes, times).strength
    if in_grid and not np.isnan(numbers := sample.numbers(vote)).any():
        against = agreement(item, numbers).strength  # counts per class are high in turn
        found = min(found, against) if against < 0 else found
    return points + (AGREEING if found > 0 else DISAGREEING) * found


def _pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different pairs of two codes."""
    return np.divmod(pd.unique(first * (size := second.max() + 1) + second), size)


def _alone(sizes: np.ndarray) -> float:
    """1 if each vote is alone in its group. A few that meet already say much."""
    return 1 - np.sqrt(np.mean(sizes > 1))


def _crossing(item: np.ndarray, who: np.ndarray, vote: np.ndarray, in_grid: bool) -> float:
    """Items get several annotators, annotators get several items, and each pair gets one vote."""
    items, annotators = _pairs(item, who)
    sizes, loads = np.bincount(items), np.bincount(annotators)
    shape = np.log(np.count_nonzero(sizes) / np.count_nonzero(loads)) / np.log(30)
    points = SHAPE * np.clip(shape, -1, 1) - MEETING * _alone(sizes[items])
    points -= RETURNING * _alone(loads[annotators]) * sure(len(items))
    conflicting = len(_pairs(item * len(loads) + who, vote)[0]) - len(items)
    repeats = (len(item) - len(items) + conflicting) / 2  # a mere duplicate counts half
    points -= REPEATING * repeats / len(item)
    if in_grid:
        return points
    cast, votes = np.bincount(who), np.bincount(item)
    same = cast @ (cast - 1) / max(1, len(who) * (len(who) - 1))
    by_chance = np.minimum(same * votes @ (votes - 1) / 2, 0.8 * (len(item) - (votes > 0).sum()))
    return points + ONCE * np.clip((by_chance - 2.5 * repeats) / (by_chance + 6), -1, 1)


def _fixed_by(groups: np.ndarray, vote: np.ndarray) -> float:
    """How sure it is that no group's votes ever differ. 0 if some do."""
    count = len(pd.unique(groups))
    return 0 if len(_pairs(groups, vote)[0]) > count else sure(len(vote) - count)


def _private(who: np.ndarray, vote: np.ndarray) -> float:
    """The share of the votes whose value no other annotator uses."""
    users = np.bincount(_pairs(vote, who)[0])
    return np.mean(users[vote] == 1) * sure(len(vote)) if who.min() < who.max() else 0


def sure(cases: Any) -> float:
    """How far so many cases rule out an accident, from 0 to 1."""
    return 1 - np.exp(-cases / 8)
