"""Drawing items to check, and telling whether a set of items could be a random sample."""

import numpy as np
import pandas as pd

UNLIKELY = 1e-6  # the chance that a random sample is refused


def lots(ids: pd.Index, seed: int) -> np.ndarray:
    """A random 64-bit number per id, which does not depend on the order of the ids."""
    salt = np.random.default_rng(seed).integers(2**64, dtype=np.uint64)
    return pd.util.hash_array(
        pd.util.hash_pandas_object(ids.to_flat_index(), categorize=False).to_numpy() ^ salt
    )


def in_proportion(lot: np.ndarray, outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """A random order of the items, of which every start holds each `outer` stratum in proportion.

    Within each of those, it holds each `inner` stratum in proportion.
    """
    order = _spread(lot, (outer - outer.min()) * (int(inner.max()) + 1) + inner, np.argsort(lot))
    return _spread(~lot, outer, order) if np.ptp(outer) else order


def _spread(lot: np.ndarray, strata: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Space each stratum's items evenly from a random start, and keep their `order`."""
    order = order[np.argsort(strata[order], stable=True)]
    _, firsts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
    offsets = pd.util.hash_array(lot[order[firsts]]) / 2**64
    places = np.arange(len(order)) - np.repeat(firsts - offsets, sizes)
    return order[np.argsort(places / np.repeat(sizes, sizes), kind="stable")]


def picked_from_the_top(ranks: np.ndarray, items: int) -> int:
    """The length of an unbroken run of ranks from 0, if it is too long to be chance."""
    run = int(np.sum(np.sort(ranks) == np.arange(len(ranks))))
    return run if (len(ranks) / items) ** run < UNLIKELY else 0


def crowded_at_the_top(ranks: np.ndarray, items: int) -> bool:
    """Whether more of the ranks are low, at any cut, than chance explains."""
    from scipy.special import bdtrc

    count = len(ranks)
    chances = bdtrc(np.arange(count), count, (np.sort(ranks) + 1) / items)
    return bool(chances.min() * count < UNLIKELY / 4)


def out_of_proportion(drawn: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Which of some sets, of these sizes, have more or fewer drawn items than chance explains."""
    from scipy.special import bdtr

    count, shares = drawn.sum(), sizes / sizes.sum()
    chances = np.minimum(bdtr(drawn, count, shares), bdtr(count - drawn, count, 1 - shares))
    return chances * len(sizes) < UNLIKELY / 4
