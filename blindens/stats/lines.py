"""Each annotator's votes as a straight line through the items' values."""

from typing import NamedTuple

import numpy as np

from blindens.stats.accuracy import LEAST_VOTES, bonferroni_z
from blindens.stats.tally import ratio

FLOOR = 0.002  # of probability, so that no zero is a veto


class Lines(NamedTuple):
    """Each annotator's line: vote = value + offset + (scale - 1) * (value - its mean) + noise."""

    votes: np.ndarray
    offset: np.ndarray
    scale: np.ndarray
    noise: np.ndarray  # a standard deviation
    correlation: np.ndarray
    constant: np.ndarray

    def correlation_range(self, z: float = 1.96) -> tuple[np.ndarray, np.ndarray]:
        """Bound each correlation by Fisher's z, which allows only for the number of votes."""
        reach = ratio(np.full(len(self.votes), z), np.sqrt(np.maximum(self.votes - 3, 0)), np.inf)
        centre = np.arctanh(self.correlation.clip(-0.9999, 0.9999))
        return np.tanh(centre - reach), np.maximum(np.tanh(centre + reach), self.correlation)

    def backwards(self) -> np.ndarray:
        """Whose votes fall, beyond chance, as the value rises."""
        return self.correlation_range(bonferroni_z(int((self.votes > 0).sum())))[1] < 0


def lines(
    annotator: np.ndarray,
    annotators: int,
    vote: np.ndarray,
    value: np.ndarray,
    variance: np.ndarray,
) -> Lines:
    """`value` and `variance` are the mean and the variance of the item under each vote.

    A vote pulls its item's value toward itself. Counting the variance makes up for that.
    """
    count = np.bincount(annotator, minlength=annotators)

    def mean(values: np.ndarray) -> np.ndarray:
        return ratio(np.bincount(annotator, values, annotators), count, np.nan)

    own, usual = mean(vote), mean(value)
    x, t = vote - own[annotator], value - usual[annotator]
    xx, xt, tt = mean(x * x), mean(x * t), mean(t * t + variance)
    varies = xx > 1e-12 * (own**2 + xx)
    scale = np.where(count > 2, ratio(xt, tt, np.nan), np.nan)
    correlation = np.where(varies & (count > 2), ratio(xt, np.sqrt(xx * tt), np.nan), np.nan)
    noise = np.sqrt(np.maximum(xx - scale * xt, 0))
    constant = ~varies & (count >= LEAST_VOTES) & (mean(t * t) > 1e-9 * usual**2)
    return Lines(count, own - usual, scale, noise, correlation.clip(-1, 1), constant)


def logits(probabilities: np.ndarray, floor: float = FLOOR) -> np.ndarray:
    """The logarithms, less their mean over the classes, once `floor` is spread over the classes."""
    logs = np.log(probabilities + np.float32(floor / probabilities.shape[1]))
    return logs - logs.mean(1, keepdims=True)
