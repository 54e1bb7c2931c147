"""What gold items can teach a fit about the other items.

Gold is often no random sample: it is the examples of one class, or the labels that came out wrong.
A line or a temperature fitted to such gold would move every other item the wrong way. So gold
calibrates a fit only where it passes for a random sample of what the blind fit made of the items.
"""

from typing import Any

import numpy as np
from jaxtyping import Bool, Float

from blindens.stats.accuracy import bonferroni_z
from blindens.stats.tally import ratio

NO_SAMPLE = "The gold is no random sample of the items, so it changes no other label."
NEAR = 0.125  # in a random sample, twice this share miss by under half the median miss
BY_CHANCE = 0.001  # a line that chance gives this often is not followed at all


def is_typical(scores: Float[np.ndarray, "N D"], gold: Bool[np.ndarray, " N"]) -> bool:
    """Whether the gold items' blind scores rank as high, and spread as widely, as all items'."""
    moments: list[Any] = []
    for column in scores.T:
        ordered = np.sort(column)
        ranks = sum(np.searchsorted(ordered, column, side) for side in ("left", "right"))
        moments += [ranks, abs(ranks - len(column))]
    gaps = np.array([x[gold].mean() - x.mean() for x in moments])
    errors = np.std(moments, 1) / np.sqrt(gold.sum())
    return bool((abs(gaps) <= bonferroni_z(len(moments)) * errors + 1e-9).all())


def line_through(known: np.ndarray, blind: np.ndarray, error: float) -> np.ndarray | None:
    """The intercept and slope that take `blind` values to the `known` ones, as far as they show.

    It is None for what look like corrections: hardly any misses by much less than the others do,
    and yet no line explains them. The worst misses of one sign do look like a shift, but lie closer
    together than the blind values' standard `error` allows.
    """
    design, gaps = np.stack([np.ones(len(blind)), blind], 1), known - blind
    if (spare := len(gaps) - 2) < 1:
        return np.array([0.0, 1.0])
    change = np.linalg.lstsq(design, gaps)[0]
    fitted, near = design @ change, abs(gaps) <= np.median(abs(gaps)) / 2
    left, total = np.sum((gaps - fitted) ** 2), gaps @ gaps
    tight = left / spare < (0.7 * error) ** 2 and total / len(gaps) < (5 * error) ** 2
    unexplained = left > total / 4 or np.sum(~near & (gaps * fitted < 0)) > near.sum()
    if near.mean() < NEAR and (tight or unexplained):
        return None
    # The quantile of an F-test. A few items may lie closer to a line than the errors allow.
    by_chance = max(left, spare * error**2) * (BY_CHANCE ** (-2 / spare) - 1)
    return np.array([0, 1]) + change * max(1 - float(ratio(by_chance, total - left, 1)), 0)
