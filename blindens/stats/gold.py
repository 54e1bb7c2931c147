"""Whether items with a known truth pass for a random sample.

They often do not: gold may be the examples of one class, or the labels that came out wrong. A
correction that was fitted to such items would move every other item the wrong way.
"""

from typing import Any

import numpy as np
from jaxtyping import Bool, Float

from blindens.stats.accuracy import bonferroni_z

NEAR = 0.125  # in a random sample, twice this share miss by under half the median miss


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


def like_corrections(known: np.ndarray, blind: np.ndarray, error: float) -> bool:
    """Whether some `known` numbers look picked for how far the `blind` values miss them.

    Hardly any then misses by much less than the others do, and yet no line explains them. The worst
    misses of one sign do look like a shift, but lie closer together than the blind values' standard
    `error` allows.
    """
    design, gaps = np.stack([np.ones(len(blind)), blind], 1), known - blind
    fitted, near = design @ np.linalg.lstsq(design, gaps)[0], abs(gaps) <= np.median(abs(gaps)) / 2
    left, total = np.sum((gaps - fitted) ** 2), gaps @ gaps
    tight = left / (len(gaps) - 2) < (0.7 * error) ** 2 and total / len(gaps) < (5 * error) ** 2
    unexplained = left > total / 4 or np.sum(~near & (gaps * fitted < 0)) > near.sum()
    return bool(near.mean() < NEAR and (tight or unexplained))
