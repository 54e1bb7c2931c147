"""Prediction-powered inference: rates from a random sample, sharpened by a prediction per item.

This is PPI++ (Angelopoulos, Duchi and Zrnic, 2023), for a finite population. With outcomes y on the
sample, and predictions f whose mean F over all items is known, the estimate is the sample's mean of
y - slope * (f - F). Any slope leaves it unbiased, so wrong predictions cost width, not coverage.
Each item's slope is fitted on the others, which keeps that true in small samples.

A domain is a set of items with a rate of its own, such as those that one annotator voted on.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from blindens.stats.intervals import Estimate, Estimates, mean_by, mean_intervals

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
    value, low, high = _corrected(sample, predicted, level).estimates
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


class Side(NamedTuple):
    """One system's items. `outcome` is NaN where it is unknown."""

    prompt: np.ndarray
    prediction: np.ndarray
    outcome: np.ndarray
    drawn: np.ndarray  # True for the random sample; other outcomes stand only for themselves


def difference(first: Side, second: Side, level: float) -> Estimate:
    """The first rate less the second, on prompts like these. Each side needs a drawn item.

    The two intervals are combined as in Newcombe's method for paired proportions. Their covariance
    comes from each prompt's influence on both.
    """
    z = NormalDist().inv_cdf((1 + level) / 2)
    prompts = max(first.prompt.max(), second.prompt.max()) + 1
    (a, on_a), (b, on_b) = (_on_new_prompts(side, prompts, level, z) for side in (first, second))
    shared, least = 2 * z**2 * on_a @ on_b, z**2 * np.sum((on_a - on_b) ** 2)
    below = max((a.value - a.low) ** 2 + (b.high - b.value) ** 2 - shared, least) ** 0.5
    above = max((a.high - a.value) ** 2 + (b.value - b.low) ** 2 - shared, least) ** 0.5
    value = a.value - b.value
    return Estimate(*np.clip([value, value - below, value + above], -1, 1).tolist())


def _on_new_prompts(
    side: Side, prompts: int, level: float, z: float
) -> tuple[Estimate, np.ndarray]:
    """A system's rate where its items are themselves a sample, and each prompt's influence."""
    pool = np.isnan(side.outcome) | side.drawn
    predicted, weight = side.prediction[pool].mean(), pool.mean()
    outcome = side.outcome[side.drawn]
    sample = Checked(np.zeros(len(outcome), int), outcome, side.prediction[side.drawn])
    found = _corrected(sample, np.array([predicted]), level)
    mean, low, high = found.estimates.at(0)
    imputed = np.where(pool, mean + found.slope * (side.prediction - predicted), side.outcome)
    value = imputed.mean()
    of_items = np.bincount(side.prompt, imputed - value, prompts) / len(pool)
    of_checks = np.bincount(side.prompt[side.drawn], found.values - mean, prompts)
    of_checks *= weight / len(outcome)
    # Several answers to one prompt vary together, by more than the checks' interval allows for.
    alone = np.sum((found.values - mean) ** 2) * (weight / len(outcome)) ** 2
    extra = z**2 * (of_items @ of_items + max(0, of_checks @ of_checks - alone))
    below, above = (np.sqrt((weight * gap) ** 2 + extra) for gap in (mean - low, high - mean))
    ends = np.clip([value, value - below, value + above], 0, 1)
    return Estimate(*ends.tolist()), of_items + of_checks


class _Corrected(NamedTuple):
    estimates: Estimates
    values: np.ndarray  # y - slope * (f - F), per entry of the sample
    slope: np.ndarray


def _corrected(sample: Checked, predicted: np.ndarray, level: float) -> _Corrected:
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
    return _Corrected(mean_intervals(domain, values, *worst, level, imagined), values, slope)
