"""Intervals for bounded means that hold when the sample has seen few surprises, or none."""

from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    """A figure, and the ends of its interval."""

    value: float
    low: float
    high: float


class Estimates(NamedTuple):
    """An `Estimate` for each of several domains."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def at(self, domain: int) -> Estimate:
        return Estimate(*(float(column[domain]) for column in self))


def mean_intervals(
    domain: np.ndarray,
    values: np.ndarray,
    least: np.ndarray,
    most: np.ndarray,
    level: float,
    imagined: np.ndarray | float = 1.0,
) -> Estimates:
    """Each domain's mean, from independent draws that lie between its `least` and `most`.

    For zeros and ones, Clopper and Pearson's upper limit is a quantile of the mean under Dirichlet
    weights, with one imagined draw at the top. The same is done here for any values. Where that
    draw is `imagined` to count a half, the interval is close to the mid-p one.
    """
    high = _upper(domain, values, most, level, imagined)
    low = -_upper(domain, -values, -least, level, imagined)
    return Estimates(mean_by(domain, values, len(most)), low, high)


def mean_by(domain: np.ndarray, values: np.ndarray, domains: int) -> np.ndarray:
    """Each domain's mean of a value, or of a row of them. It is 0 for an empty domain."""
    count = np.maximum(np.bincount(domain, minlength=domains), 1)
    if values.ndim == 1:
        return np.bincount(domain, values, domains) / count
    return np.stack([np.bincount(domain, column, domains) / count for column in values.T], 1)


def _upper(
    domain: np.ndarray,
    values: np.ndarray,
    most: np.ndarray,
    level: float,
    imagined: np.ndarray | float,
) -> np.ndarray:
    from scipy.special import betaincinv

    domains = len(most)
    count = np.bincount(domain, minlength=domains)
    seen, drawn = mean_by(domain, values, domains), np.maximum(count, 1)
    total = count + imagined
    mean = (count * seen + imagined * most) / total
    gaps = values - mean[domain]
    variance, third = (
        (np.bincount(domain, power, domains) + imagined * (most - mean) ** order) / total
        for order, power in ((2, gaps * gaps), (3, gaps * gaps * gaps))
    )
    # Two points with the same three moments give the weighted mean a scaled beta distribution.
    variance = np.maximum(variance, 1e-30)
    skew = third / variance**1.5
    upper = np.clip(0.5 - 0.5 * skew / np.sqrt(4 + skew**2), 1e-12, 1 - 1e-12)
    quantile = betaincinv(total * upper, total * (1 - upper), (1 + level) / 2)
    limit = mean + np.sqrt(variance / (upper * (1 - upper))) * (quantile - upper)
    # The rule of three: so large a share of worst cases can escape the sample altogether.
    unseen = 1 - (1 - level) ** (1 / drawn)
    return np.where(count > 0, np.maximum(limit, seen + unseen * (most - seen)), most)
