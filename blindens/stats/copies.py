"""Annotators who are copies of each other, and counting them once."""

from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Int

from blindens._kernels.arrays import to_host
from blindens._kernels.padded_panel import PaddedPanel
from blindens._kernels.panel import DensePanel, Panel, SparsePanel
from blindens.data.votes import Triples
from blindens.stats.dependence import FALSE_ALARM, Dependence, Residuals
from blindens.stats.linkage import blocks
from blindens.stats.tally import divergence, ratio

LEAST_OVERLAP = 10  # shared items, below which a pair is not compared
COPY_UP_TO = 0.02  # the share of shared items on which copies may differ
COPY_RATIO = 25  # how many times less often they differ than either does from the others
BUDGET = 2**22  # votes x classes


class Copies(NamedTuple):
    """For each annotator, the number of the distinct `voter` that it is.

    Two voters cannot show whether the many are copies or simply right. So annotators who would
    leave only two stay distinct voters, and are the same only in `alike`.
    """

    voter: Int[np.ndarray, " M"]
    alike: Int[np.ndarray, " M"]


def find_copies(votes: Triples, shape: tuple[int, int, int]) -> Copies:
    """Find the annotators who nearly always vote for the same class as another."""
    original = np.arange(shape[1])
    sample = Residuals(votes, shape, np.random.default_rng(0), BUDGET)
    shared, agreed, usage = sample.pair_counts()
    own = shared.diagonal().copy()
    np.fill_diagonal(shared, 0)
    differ = np.maximum(shared - agreed, 0)
    shares = ratio(usage, usage.sum(1, keepdims=True))
    by_chance = shared * (1 - shares @ shares.T).clip(0)
    copied, crowded = copied_pairs(shared, differ, by_chance), _pasted(shared, differ, by_chance)
    beyond = by_chance - differ
    informative = (beyond > 4 * np.sqrt(by_chance + 1)).any(1)
    if crowded.any() and (beyond * ~crowded).sum() > 4 * np.sqrt(2 * (by_chance * ~crowded).sum()):
        copied, informative = copied | crowded, own > 0
    merged = first = components(copied)
    if len(np.unique(first[informative])) < 3 and len(np.unique(first[own > 0])) > 1:
        merged = np.arange(len(first))
    # Rules with one label each cannot differ; they are copies if they pick the same items.
    picky = (shares.max(1) == 1) & (own < np.count_nonzero(np.bincount(sample.votes.item)))
    same_items = shared >= np.maximum(
        (1 - COPY_UP_TO) * np.maximum.outer(own, own), 3 * LEAST_OVERLAP
    )
    rules = same_items & np.outer(picky, picky) & (differ <= COPY_UP_TO * shared)

    def numbered(first: np.ndarray) -> np.ndarray:
        original[sample.watched] = sample.watched[components(rules | (first[:, None] == first))]
        return np.unique(original, return_inverse=True)[1]

    return Copies(numbered(merged), numbered(first))


def copied_pairs(
    shared: np.ndarray, differ: np.ndarray, by_chance: np.ndarray | None = None
) -> np.ndarray:
    """Which pairs are copies, from the numbers of items that they share and that they differ on.

    Good annotators agree too, above all on easy items. So copies must differ far less often than
    they do from the others, on enough items for that to be beyond chance. The test of that is
    exact if the differences that the votes' classes would give `by_chance` are known. If not, it
    asks for twice the overlap, and for `LEAST_OVERLAP` differences that failed to appear.
    """
    least = LEAST_OVERLAP * (2 if by_chance is None else 1)
    alike = (shared >= least) & (differ <= COPY_UP_TO * shared)
    if not alike.any():
        return alike
    from_others = ratio((differ * ~alike).sum(1), (shared * ~alike).sum(1))
    usual = shared * np.minimum.outer(from_others, from_others)
    usual = usual if by_chance is None else np.minimum(usual, by_chance)
    copied = alike & (differ <= usual / COPY_RATIO)
    if by_chance is None:
        return copied & (usual >= LEAST_OVERLAP)
    # Chernoff's bound, if independent annotators differed a quarter as often as is usual here.
    expected = np.maximum(usual / 4, by_chance / 10 * (differ == 0))[copied]
    chance = np.exp(differ[copied] - expected - divergence(differ[copied], expected))
    copied[copied] = chance < FALSE_ALARM / max(np.count_nonzero(shared >= LEAST_OVERLAP) / 2, 1)
    return copied


def _pasted(shared: np.ndarray, differ: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    """The pairs within sets that pass as copies as a whole, though no pair shares enough items."""
    spread = np.full(shared.shape, 0.25, np.float32)
    agreement = Dependence(ratio(by_chance - differ, shared), shared, spread, 4 * spread)
    pasted = np.zeros(shared.shape, bool)
    for members in blocks(agreement, agreement):
        rate = ratio(differ[members].sum(0), shared[members].sum(0), 1)
        usual = np.median(np.delete(rate, members))
        members = members[rate[members] < usual / 4]  # a stray would hide the rest
        inside = np.ix_(members, members)
        pasted[inside] = COPY_RATIO * differ[inside].sum() < usual * shared[inside].sum()
    return pasted


def components(linked: np.ndarray) -> np.ndarray:
    """For each row of a symmetric matrix, the first that a chain of links joins it to."""
    one, other = np.nonzero(linked)
    return roots(one, other, len(linked))


def roots(one: np.ndarray, other: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` nodes, the first that a chain of these links joins it to."""
    first = np.arange(count)
    while ((a := first[one]) != (b := first[other])).any():
        np.minimum.at(first, np.maximum(a, b), np.minimum(a, b))
        while (first != first[first]).any():
            first = first[first]
    return first


def merge_copies(panel: Panel, voter: Int[np.ndarray, " M"]) -> Panel:
    """One annotator per voter. On each item, the first of its copies to have voted speaks."""
    voters, first = np.unique(voter, return_index=True)
    if len(voters) == len(voter):
        return panel
    if isinstance(panel, DensePanel):
        votes = to_host(panel.votes)
        merged = votes.take(first, 1)
        for copy in [] if panel.complete else np.setdiff1d(np.arange(len(voter)), first):
            gap = merged[:, voter[copy]] < 0
            merged[gap, voter[copy]] = votes[gap, copy]
        return DensePanel(jax.device_put(merged), panel.classes, panel.complete, checked=True)
    item, annotator, vote = panel.triples()
    cells, cell = np.unique(
        item.astype(np.int64) * len(voters) + voter[annotator], return_inverse=True
    )
    speaker = np.full(len(cells), len(voter))
    np.minimum.at(speaker, cell, annotator)
    kept, shape = annotator == speaker[cell], (panel.items, len(voters), panel.classes)
    spoken = item[kept], voter[annotator[kept]], vote[kept]
    if panel.real is not None:
        return PaddedPanel.holding(spoken, to_host(panel.real), *shape[1:], panel.slots)
    return SparsePanel.from_triples(*spoken, shape)
