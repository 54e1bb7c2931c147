"""Clustering annotators by their dependence."""

from collections.abc import Sequence
from math import lgamma

import numpy as np
from jaxtyping import Int

from blindens.stats.dependence import Dependence
from blindens.stats.tally import ratio

THIN = 0.5  # if chance can give the usual pair this correlation, pairs cannot show a group
STEPS = 30  # of the power method; a rough vector will do, since its split is then refined


def cluster(
    dependence: Dependence, seeds: Sequence[np.ndarray] = (), least: float = 0.0
) -> Int[np.ndarray, " M"]:
    """Each annotator's group, by average linkage. Most annotators may stay alone.

    Two clusters merge while their mean correlation is above that of all pairs by `least` more than
    chance allows. What every pair shares, such as hard items, therefore makes no group. Each of the
    `seeds`, which `blocks` gives, starts as one cluster if it passes the same test as a whole.
    """
    correlation, overlap, variance, reach = dependence
    groups = np.arange(len(correlation))
    background = max(dependence.mean(), 0) + least
    seeds = [members for members in seeds if _holds(dependence, members, background)]
    paired = np.flatnonzero(dependence.significant(least).any(1))
    candidates = np.unique(np.concatenate([paired, *seeds]))
    if not len(candidates):
        return groups
    if len(groups) <= 512:  # annotators too weak to pair off may still join a cluster
        candidates = groups.copy()
    pairs = np.ix_(candidates, candidates)
    sums = np.stack(
        [x[pairs] * overlap[pairs] for x in (correlation, np.ones_like(overlap), variance, reach)]
    ).astype(float)
    size, alive = np.ones(len(candidates)), np.ones(len(candidates), bool)

    def gain(a: int) -> np.ndarray:
        total = np.maximum(sums[1, a], 1e-9)
        within = np.diagonal(sums[0]) / np.maximum(np.diagonal(sums[1]), 1e-9)
        design = 1 + (size - 1) * np.maximum(within, 0)  # members of a cluster repeat each other
        chance = dependence.margin(
            total / (design * design[a]), sums[2, a] / total, sums[3, a] / total
        )
        others = alive & (sums[1, a] > 0) & (np.arange(len(alive)) != a)
        return np.where(others, sums[0, a] / total - background - chance, -np.inf)

    def merge(a: int, b: int) -> None:
        sums[:, a] += sums[:, b]
        sums[:, :, a] += sums[:, :, b]
        size[a], alive[b] = size[a] + size[b], False
        groups[groups == candidates[b]] = candidates[a]

    for members in seeds:
        first, *others = np.searchsorted(candidates, members)
        for other in others:
            merge(first, other)
    gains = np.where(alive[:, None], np.stack([gain(a) for a in range(len(alive))]), -np.inf)
    while gains.max() > 0:
        a, b = sorted(map(int, np.unravel_index(gains.argmax(), gains.shape)))
        merge(a, b)
        gains[a] = gains[:, a] = gain(a)
        gains[b] = gains[:, b] = -np.inf
    return np.unique(groups, return_inverse=True)[1]


def _holds(dependence: Dependence, members: np.ndarray, background: float) -> bool:
    among = Dependence(*(x[np.ix_(members, members)] for x in dependence))
    figures = among.overlap.sum() / 2, np.median(among.variance), np.median(among.reach)
    return bool(among.mean() - background > dependence.margin(*figures, 0))


def blocks(dependence: Dependence, agreement: Dependence) -> list[np.ndarray]:
    """Sets of annotators who err together, in a crowd too sparse for any one pair to show it.

    The leading eigenvector of the excess correlations splits the crowd in two. The side that agrees
    the more is refined until each member is nearer to it than to the others. It counts if the pairs
    within the sides exceed those between them by more than chance could, in any set of its size.
    """
    correlation, overlap, variance, reach = dependence
    met = overlap > 0
    if not met.any() or overlap[met].min() > overlap.max() / 2:  # all pairs share the same items
        return []
    usual = [np.median(x[met]) for x in (overlap, variance, reach)]
    if Dependence.margin(dependence, *usual) < THIN:
        return []
    excess = (correlation - max(dependence.mean(), 0)) * overlap
    found, free = list[np.ndarray](), np.ones(len(overlap), bool)
    while True:
        side = _split(excess * np.outer(free, free), overlap)
        sides = (_refined(members, excess, overlap, free) for members in (side > 0, side < 0))
        members = max(sides, key=lambda members: agreement.mean(np.outer(members, members), -1))
        count, rest = int(members.sum()), free & ~members
        parts = [np.ix_(members, members), np.ix_(members, rest), np.ix_(rest, rest)]
        shared = np.array([overlap[part].sum() for part in parts])
        if count < 3 or not shared.all():
            return found
        contrast = np.array([excess[part].sum() for part in parts]) / shared @ [1, -2, 1]
        worth = 1 / (np.array([2, 4, 2]) / shared).sum()  # a pair within a side is listed twice
        tried = lgamma(len(free) + 1) - lgamma(count + 1) - lgamma(len(free) - count + 1)
        if contrast <= dependence.margin(worth, usual[1], usual[2], tried):
            return found
        found.append(np.flatnonzero(members))
        free &= ~members


def _split(excess: np.ndarray, overlap: np.ndarray) -> np.ndarray:
    """The eigenvector with the largest eigenvalue, with the busiest annotators scaled down."""
    scale = (overlap.sum(1) + overlap.sum(1).mean()) ** -0.5
    matrix = (excess * np.outer(scale, scale)).astype(np.float32)
    vector = np.random.default_rng(0).standard_normal(len(matrix), np.float32)
    for _ in range(STEPS):
        image = matrix @ vector
        vector = image / (np.linalg.norm(image) + 1e-30) + vector / 2  # damps negative eigenvalues
        vector /= np.linalg.norm(vector)
    return vector * excess.any(1)


def _refined(
    members: np.ndarray, excess: np.ndarray, overlap: np.ndarray, free: np.ndarray
) -> np.ndarray:
    for _ in range(STEPS):
        pull, shared = excess[members].sum(0), overlap[members].sum(0)
        within = ratio(pull[members].sum(), shared[members].sum())
        members, before = free & (pull > max(within, 0) * shared / 2), members
        if (members == before).all():
            break
    return members
