"""Prediction-powered inference: rates from a random sample, sharpened by a prediction per item.

This is PPI++ (Angelopoulos, Duchi and Zrnic, 2023), for a finite population. With outcomes y on the
sample, and predictions f whose mean F over all items is known, the estimate is the sample's mean of
y - slope * (f - F). Any slope leaves it unbiased, so wrong predictions cost width, not coverage.
Each item's slope is fitted on the others, which keeps that true in small samples. PPI++'s normal
intervals shrink to nothing when a sample holds no surprise, so `mean_intervals` replaces them.

A domain is a set of items with a rate of its own, such as those that one annotator voted on.
"""

from typing import NamedTuple

import numpy as np

from blindens.stats.intervals import Estimates, mean_by, mean_intervals

LEAST_FOR_SLOPE = 10  # checks; with fewer, the predictions are not used
# Up to these counts, intervals are as cautious as exact ones. From twice as many, they are mid-p.
FEW_CHECKS = 20
FEW_OF_A_KIND = 5  # of the rarer outcome
RIDGE = 0.25  # the most that one item adds to the predictions' sum of squares


class Checked(NamedTuple):
    """An entry per checked item and domain. Outcomes and predictions lie in [0, 1]."""

    domain: np.ndarray
    outcome: np.ndarray
    prediction: np.ndarray


class Population(NamedTuple):
    """Per domain: the items that the sample was drawn from, and those known apart from it."""

    size: np.ndarray
    prediction: np.ndarray  # the mean over `size` items
    known: np.ndarray
    known_total: np.ndarray  # the sum of their outcomes


def rates(sample: Checked, population: Population, level: float) -> Estimates:
    """Each domain's mean outcome over all its items. With none checked, the value is NaN."""
    size, predicted, known, known_total = population
    checked = np.bincount(sample.domain, minlength=len(size))
    value, low, high = _corrected(sample, predicted, level)
    unchecked = size - checked
    shrink = np.sqrt(unchecked / np.maximum(size, 1))
    seen = np.bincount(sample.domain, sample.outcome, len(size))
    # Totals are whole numbers of items, which matters when few are left unchecked.
    totals = (
        size * value,
        np.floor(size * (value + shrink * (low - value)) + 1e-9),
        np.ceil(size * (value + shrink * (high - value)) - 1e-9),
    )
    items = np.where(size + known > 0, size + known, np.nan)
    value, low, high = ((known_total + np.clip(t, seen, seen + unchecked)) / items for t in totals)
    return Estimates(np.where((checked > 0) | (size == 0), value, np.nan), low, high)


def _corrected(sample: Checked, predicted: np.ndarray, level: float) -> Estimates:
    domain, outcome, prediction = sample
    domains = len(predicted)
    count = np.bincount(domain, minlength=domains)
    y, f = (x - mean_by(domain, x, domains)[domain] for x in (outcome, prediction))
    products, squares = np.bincount(domain, f * y, domains), np.bincount(domain, f * f, domains)
    most = (count >= LEAST_FOR_SLOPE).astype(float)
    slope = np.clip(products / (squares + RIDGE), 0, most)
    own = f * (count / np.maximum(count - 1, 1))[domain]
    others = (products[domain] - own * y) / (squares[domain] - own * f + RIDGE)
    values = outcome - np.clip(others, 0, most[domain]) * (prediction - predicted[domain])
    worst = slope * (predicted - 1), 1 + slope * predicted
    ones = np.bincount(domain, outcome, domains)
    enough = np.minimum(count / FEW_CHECKS, np.minimum(ones, count - ones) / FEW_OF_A_KIND)
    imagined = 1 / np.clip(enough, 1, 2)
    return mean_intervals(domain, values, *worst, level, imagined)
