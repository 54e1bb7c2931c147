"""Agreement beyond chance among votes: Krippendorff's alpha and Fleiss's kappa.

Both are 1 - D / E. D is the share of pairs of votes on one item that differ, and E that share among
votes drawn at random. Alpha weighs an item by its votes, and kappa weighs all items alike. Items
with fewer than two votes take no part. Intervals treat the items as a sample, by the delta method.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from blindens.data.votes import Votes
from blindens.stats.intervals import Estimate, mean_intervals
from blindens.stats.tally import vote_counts

LEVEL = 0.95


class Agreement(NamedTuple):
    """Krippendorff's `alpha` and Fleiss's `kappa`, over the `items` with two or more votes."""

    alpha: Estimate
    kappa: Estimate
    items: int


UNKNOWN = Agreement(Estimate(np.nan, np.nan, np.nan), Estimate(np.nan, np.nan, np.nan), 0)


def agreement(votes: Votes) -> Agreement:
    """Measure agreement. Both figures are 1 if all votes agree, and NaN if no item has two."""
    totals = np.zeros((2, len(votes.classes)))
    for _, counts in vote_counts(votes):
        paired, cast = _paired(counts)
        totals += [paired.sum(0), (1 / cast) @ paired]
    if not totals.any():
        return UNKNOWN
    balance, blocks = totals / totals.sum(1, keepdims=True), []
    for _, counts in vote_counts(votes):
        paired, cast = _paired(counts)
        differing = (cast**2 - np.einsum("nk,nk->n", paired, paired)) / (cast * (cast - 1))
        blocks.append([cast, differing, *(1 - balance @ paired.T / cast)])
    cast, differing, by_votes, by_items = np.concatenate(blocks, axis=1)
    return _both(cast, differing, by_votes, by_items)


def on_a_scale(item: np.ndarray, values: np.ndarray) -> Agreement:
    """Two votes, each of some numbers, differ by their squared distance."""
    kept, item, cast = _pairable(item)
    if not len(cast):
        return UNKNOWN
    means, squares = np.empty((values.shape[1], len(cast))), np.zeros(len(cast))
    for place, column in enumerate(values.T):
        means[place] = np.bincount(item, column[kept]) / cast
        squares += np.bincount(item, (column[kept] - means[place, item]) ** 2)
    chances = []
    for weight in cast, np.ones(len(cast)):
        centre = means @ weight / weight.sum()
        away = squares / cast + ((means - centre[:, None]) ** 2).sum(0)
        chances.append(away + np.average(away, weights=weight))
    unit = 2 * chances[0].mean() or 1.0  # as with two even classes, where chance differs by a half
    return _both(cast, 2 * squares / (cast - 1) / unit, chances[0] / unit, chances[1] / unit)


def within_strata(item: np.ndarray, label: np.ndarray, stratum: np.ndarray) -> Agreement:
    """Measure the agreement of nominal votes, taking chance from the votes of each stratum."""
    kept, item, cast = _pairable(item)
    if not len(cast):
        return UNKNOWN
    label, stratum, classes = label[kept], stratum[kept], np.int64(label.max() + 1)
    cells, counts = np.unique(item * classes + label, return_counts=True)
    differing = (cast**2 - np.bincount(cells // classes, counts**2.0)) / (cast * (cast - 1))
    same, chances = pd.factorize(stratum * classes + label)[0], []
    for weight in np.ones(len(item)), 1 / cast[item]:
        share = np.bincount(same, weight)[same] / np.bincount(stratum, weight)[stratum]
        chances.append(1 - np.bincount(item, share) / cast)
    return _both(cast, differing, *chances)


def _pairable(item: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which votes have another on their item, those items renumbered, and their counts."""
    cast = np.bincount(item)
    kept = (cast > 1)[item]
    return kept, (np.cumsum(cast > 1, dtype=np.int32) - 1)[item[kept]], cast[cast > 1].astype(float)


def _both(
    cast: np.ndarray, differing: np.ndarray, by_votes: np.ndarray, by_items: np.ndarray
) -> Agreement:
    alpha = _coefficient(cast / cast.mean(), differing, by_votes, 1 - 1 / cast.sum())
    return Agreement(alpha, _coefficient(np.ones(len(cast)), differing, by_items, 1), len(cast))


def _paired(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cast = counts.sum(1)
    return counts[cast > 1].astype(float), cast[cast > 1].astype(float)


def _coefficient(
    weight: np.ndarray, differing: np.ndarray, by_chance: np.ndarray, correction: float
) -> Estimate:
    """`by_chance` is how often an item's votes differ from a vote drawn at random."""
    observed, expected = np.mean(weight * differing), np.mean(weight * by_chance)
    if expected < 1e-15:  # one class only, which says nothing of agreement on another
        return Estimate(1.0, -1.0, 1.0)
    ratio = observed / expected
    influence = weight * (differing - observed - 2 * ratio * (by_chance - expected)) / expected
    values = ratio + influence
    ends = np.array([[min(0, values.min())], [max(1 / expected, values.max())]])
    found = mean_intervals(np.zeros(len(values), int), values, ends[0], ends[1], LEVEL).at(0)
    value, high, low = np.clip(1 - correction * np.array(found), -1, 1).tolist()
    return Estimate(value, low, high)
