"""Where each annotator's numbers lie beside the others' on the same items, before any fit.

An annotator's mean is that of its items plus its own offset. A model that takes the items to be
assigned at random would call all of it offset, and so erase real differences between the items.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from blindens.core.factor import Typical
from blindens.data.vote_list import VoteList
from blindens.stats.credibility import credibility

OWN_SCALE = 3.0  # times the typical spread; beyond, an annotator is on a scale of its own
LEAST_FOR_SCALE = 5  # items shared with others; fewer cannot show a scale of its own
LEAST = 1e-4  # a variance, as a share of the votes'
FAINTEST = 0.05  # the least variance of the items, over that of the noise
WILD = 4.0  # times the distance from their annotator's median that nine votes in ten are within


class Units(NamedTuple):
    """A vote is read as (x - origin) / unit. The `usual` annotators have the panel's."""

    origin: Float[np.ndarray, "M D"]
    unit: Float[np.ndarray, " M"]
    usual: np.ndarray


def tame(votes: VoteList) -> np.ndarray:
    """Which votes are not wild, as a slipped decimal point is."""
    by, value = votes.annotator, pd.Series(votes.value[:, 0], copy=False)
    distance = abs(value - value.groupby(by).transform("median"))
    own = distance.groupby(by).transform("median")
    reach = WILD * np.maximum(2 * own, distance.quantile(0.9))
    return ((distance <= reach) | (reach == 0)).to_numpy()


def units(votes: VoteList, kept: np.ndarray) -> Units:
    """Estimate each annotator's origin and unit from the `kept` ratings.

    An annotator is on a scale of its own if it differs from the panel and also, where it shares
    enough items, from the other votes on them.
    """
    value, by = votes.value[kept], votes.annotator[kept]
    others, per_item = _others(votes.item[kept], value)

    def described(numbers: np.ndarray, among: np.ndarray) -> np.ndarray:
        table = pd.Series(numbers[among, 0]).groupby(by[among]).agg(["mean", "std", "size"])
        return table.reindex(range(votes.annotators)).fillna(0).to_numpy().T

    def like(own: np.ndarray, middle: np.ndarray, typical: np.ndarray) -> np.ndarray:
        near = abs(own[0] - middle) <= OWN_SCALE * (typical + own[1])
        return near & (own[1] < OWN_SCALE * typical) & (OWN_SCALE * own[1] > typical)

    mean, spread, count = overall = described(value, per_item > 0)
    shared, beside = (described(x, per_item > 1) for x in (value, others))
    usual, judged = np.ones(len(mean), bool), (shared[2] >= LEAST_FOR_SCALE) & (spread > 0)
    if judged.any():
        panel = (np.quantile(x[judged], 0.5, method="higher") for x in (mean, spread))
        usual = ~judged | like(overall, *panel) | like(shared, *beside[:2])
    weight = count * usual
    centre = np.average(mean, weights=weight)
    width = np.sqrt(np.average(spread**2 + (mean - centre) ** 2, weights=weight)) or 1.0
    return Units(np.where(usual, centre, mean)[:, None], np.where(usual, width, spread), usual)


def levels(votes: VoteList, values: Float[np.ndarray, "V D"], kept: np.ndarray) -> np.ndarray:
    """How high each annotator's items lie by the other votes, for `values` whose mean is 0."""
    others = _others(votes.item[kept], values[kept])[0]
    return credibility(votes.annotator[kept], others, votes.annotators).departure


def typical(votes: VoteList, values: Float[np.ndarray, "V D"], kept: np.ndarray) -> Typical:
    """The annotator that plain pooling supposes, from how votes on one item differ and covary."""
    compared = kept & (np.bincount(votes.item, kept)[votes.item] > 1)
    if not compared.any():
        return Typical(0.7, 0.5, LEAST)  # nothing shows, so the variance is split in half
    own, width = values[compared], values.shape[1]
    others, count = _others(votes.item[compared], own)
    gaps = credibility(votes.annotator[compared], own - others, votes.annotators)
    # A gap holds the vote's own noise, and that of the others' mean.
    scatter = gaps.within / width or np.mean((own - others) ** 2)
    noise = max(float(scatter / np.mean(count / (count - 1))), LEAST)
    signal = max(float(np.mean((own - own.mean(0)) * others)), FAINTEST * noise)
    return Typical(signal**0.5, noise, gaps.between / width + LEAST)


def _others(item: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each vote: the mean of the others on its item (or itself), and the item's votes."""
    count = np.bincount(item)[item]
    means = np.stack([np.bincount(item, column)[item] for column in values.T], 1) / count[:, None]
    return means + (means - values) / np.maximum(count - 1, 1)[:, None], count
