"""Who errs together beyond what the class explains, and the groups that follow from it.

These run on the host, in NumPy: how many groups there are decides the shapes of later arrays.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

FALSE_ALARM = 0.01  # the chance of any group among independent annotators
DENSE_UP_TO = 2**20  # numbers; a dense product this small takes less time than importing SciPy


class Dependence(NamedTuple):
    """Pairwise statistics of the residuals: a vote, one-hot, less its mean given the class.

    Attributes:
        correlation: The mean inner product of two annotators' residuals, over their spreads.
        overlap: The number of items on which both voted; 0 on the diagonal.
        variance: The variance of one item's share of `correlation`, if the two are independent.
        reach: The most that one item's share can be.
    """

    correlation: Float[np.ndarray, "M M"]
    overlap: Float[np.ndarray, "M M"]
    variance: Float[np.ndarray, "M M"]
    reach: Float[np.ndarray, "M M"]

    def margin(self, overlap: np.ndarray, variance: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """How large chance can make a correlation, by Bernstein's bound over all pairs.

        A normal bound would not do: two good annotators who share a few items have rare, large
        residuals, and one shared slip would look like dependence.
        """
        level = np.log(max(np.count_nonzero(self.overlap) / 2, 1) / FALSE_ALARM)
        overlap = np.maximum(overlap, 1e-9)
        return np.sqrt(2 * variance * level / overlap) + reach * level / (3 * overlap)

    def total(self, pairs: np.ndarray | bool = True) -> tuple[float, float]:
        """Correlation times overlap, summed over these pairs, and how large chance can make it."""
        overlap = self.overlap * pairs
        level = np.log(1 / FALSE_ALARM)
        reach = np.median(self.reach[overlap > 0]) if overlap.any() else 0
        chance = np.sqrt((self.variance * overlap).sum() * level) + reach * level / 3
        return float((self.correlation * overlap).sum() / 2), float(chance)

    def beyond_skill(self) -> "Dependence":
        """Less the part that comes of each annotator agreeing more or less with everyone."""
        weighted = np.maximum(self.correlation, 0) * self.overlap
        skill = weighted.sum(1) / np.maximum(self.overlap.sum(1), 1)
        expected = np.outer(skill, skill) * self.overlap.sum() / (weighted.sum() + 1e-9)
        return self._replace(correlation=self.correlation - expected)

    def significant(self) -> np.ndarray:
        """The pairs whose correlation is beyond chance."""
        return self.correlation > self.margin(self.overlap, self.variance, self.reach)


def residual_dependence(
    item: np.ndarray,
    annotator: np.ndarray,
    vote: np.ndarray,
    label: np.ndarray,
    shape: tuple[int, int, int],
) -> Dependence:
    """The dependence that is left given a `label` beside each vote.

    With labels drawn from a model's posterior, independent annotators have no correlation. With
    one label throughout, it measures agreement beyond chance. `shape` is (items, annotators,
    classes).
    """
    annotators, classes = shape[1:]
    given = int(label.max(initial=0)) + 1
    cell = (annotator.astype(np.int64) * given + label) * classes + vote
    counts = np.bincount(cell, minlength=annotators * given * classes)
    counts = counts.reshape(annotators, given, classes).astype(np.float32)
    cast = counts.sum(2)
    mean = counts / np.maximum(cast, 1)[..., None]
    if len(cell) > counts.size:  # each possible residual once, and not once a vote
        residual = (np.eye(classes, dtype=np.float32) - mean[:, :, None]).reshape(-1, classes)
    else:
        residual = -mean.reshape(-1, classes)[cell // classes]
        residual[np.arange(len(vote)), vote] += 1
        cell = np.arange(len(cell))

    products = _gram(item, annotator, residual, cell, shape[:2])
    overlap = _gram(item, annotator, np.ones((1, 1), np.float32), np.zeros_like(cell), shape[:2])
    np.fill_diagonal(overlap, 0)

    share = cast / np.maximum(cast.sum(1, keepdims=True), 1)
    squares = (mean**2).sum(2)
    spread = np.sqrt((share * (1 - squares)).sum(1)) + 1e-6
    # The Frobenius norms of the covariances diag(p) - ppᵀ bound their inner product.
    norm = np.sqrt(share * np.maximum(squares - 2 * (mean**3).sum(2) + squares**2, 0))
    scale = np.outer(spread, spread)
    correlation = np.where(overlap > 0, products / np.maximum(overlap, 1) / scale, 0)
    return Dependence(np.clip(correlation, -1, 1), overlap, norm @ norm.T / scale**2, 2 / scale)


def _gram(
    item: np.ndarray,
    annotator: np.ndarray,
    table: np.ndarray,
    row: np.ndarray,
    shape: tuple[int, int],
) -> np.ndarray:
    """For each pair of annotators, the sum over shared items of inner products of `table[row]`."""
    (items, annotators), width = shape, table.shape[1]
    if items * annotators <= max(8 * len(item), DENSE_UP_TO // width):
        rows = np.full(items * annotators, len(table), np.int32)
        rows[item.astype(np.int64) * annotators + annotator] = row
        dense = np.pad(table, ((0, 1), (0, 0))).take(rows.reshape(shape).T, 0)
        flat = dense.reshape(annotators, -1)
        return flat @ flat.T
    from scipy.sparse import csr_array

    columns = (item.astype(np.int64)[:, None] * width + np.arange(width)).ravel()
    matrix = csr_array(
        (table[row].ravel(), (annotator.repeat(width), columns)), (annotators, items * width)
    )
    return (matrix @ matrix.T).toarray()


def cluster(dependence: Dependence) -> Int[np.ndarray, " M"]:
    """Each annotator's group, by average linkage. Most annotators may stay alone.

    Two clusters merge while their mean correlation is above that of all pairs by more than chance
    allows. What every pair shares, such as hard items, therefore makes no group.
    """
    correlation, overlap, variance, reach = dependence
    groups = np.arange(len(correlation))
    candidates = np.flatnonzero(dependence.significant().any(1))
    if not len(candidates):
        return groups
    background = max((correlation * overlap).sum() / overlap.sum(), 0)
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

    gains = np.stack([gain(a) for a in range(len(candidates))])
    while gains.max() > 0:
        a, b = sorted(np.unravel_index(gains.argmax(), gains.shape))
        sums[:, a] += sums[:, b]
        sums[:, :, a] += sums[:, :, b]
        size[a], alive[b] = size[a] + size[b], False
        groups[groups == candidates[b]] = candidates[a]
        gains[a] = gains[:, a] = gain(int(a))
        gains[b] = gains[:, b] = -np.inf
    return np.unique(groups, return_inverse=True)[1]
