"""Problems in a few standard shapes, so that an input of a new size needs no new program.

A fit needs all its items at once, so a small problem is padded whole, and what was fitted is cut
back. A prediction takes each item on its own, so any batch is cut into blocks of one shape.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from blindens._kernels.arrays import AnyArray, to_host
from blindens._kernels.padded_panel import PaddedPanel
from blindens._kernels.padding import pad, padded_size
from blindens._kernels.panel import DensePanel, Panel
from blindens._kernels.platforms import outermost
from blindens._kernels.soft_panel import SoftPanel
from blindens.data.problem import Fit, P, Problem
from blindens.data.vote_list import VoteList

# What a padded fit may hold. Beyond, compiling for the true shapes costs less than it saves.
MOST_VOTES = 2**16
MOST_SCORES = 2**18  # items x classes
MOST_COUNTS = 2**16  # annotators x classes x classes
# Smaller arrays would save no time that matters.
LEAST_SCORES, LEAST_COUNTS, LEAST_VOTES = 2**12, 2**10, 2**12

BLOCK_ITEMS, BLOCK_VOTES, BLOCK_CELLS = 2**10, 2**14, 2**16  # cells are those of a dense panel
LARGER = 16  # a batch of more blocks than this goes in blocks that many times as large


def padded(problem: Problem, *, tight: bool = False) -> Problem:
    """A small problem with empty items and annotators added, and any other as it is.

    There are then more annotators than classes. `tight` is for work that visits every slot.
    """
    panel, classes = problem.panel, problem.panel.classes
    items = padded_size(panel.items + 1, padded_size(LEAST_SCORES // classes))
    annotators = padded_size(
        max(panel.annotators, classes) + 1, padded_size(LEAST_COUNTS // classes**2, 1)
    )
    if (
        isinstance(panel, SoftPanel)
        or panel.slots > 4 * MOST_VOTES
        or items * classes > MOST_SCORES
        or annotators * classes**2 > MOST_COUNTS
        or panel.mesh is not None
        or panel.real is not None
        or len((votes := panel.triples())[0]) >= MOST_VOTES
    ):
        return problem
    slots = padded_size(len(votes[0]) + 1, LEAST_VOTES) if tight else MOST_VOTES
    real = np.arange(items) < panel.items
    return Problem(
        panel=PaddedPanel.holding(votes, real, annotators, classes, slots),
        gold=None if problem.gold is None else pad(problem.gold, items, -1),
        class_prior=problem.class_prior,
    )


def fit_padded(
    fit: Callable[..., Fit[P]], problem: Problem, *arguments: Any, tight: bool = False
) -> Fit[P]:
    """`fit` of the `padded` problem, cut back. Empty items and annotators must not affect it."""
    wider = padded(problem, tight=tight) if outermost() else problem
    found = fit(wider, *arguments)
    if wider is problem:
        return found

    def cut(array: AnyArray) -> AnyArray:
        per_annotator = array.shape[:1] == (wider.panel.annotators,)
        return to_host(array)[: problem.panel.annotators] if per_annotator else array

    params, confusion = jax.tree.map(cut, (found.params, found.confusion))
    probabilities: Any = to_host(found.probabilities)[: problem.panel.items]
    return jax.device_put(
        replace(found, params=params, probabilities=probabilities, confusion=confusion)
    )


def by_blocks(
    posterior: Callable[[Problem], AnyArray], problem: Problem, *, anonymous: bool = False
) -> np.ndarray:
    """The `posterior` of all items, a block at a time. If `anonymous`, one voter has all votes."""
    panel = problem.panel
    if isinstance(panel, VoteList):  # its methods pad what they send to the device
        return np.concatenate([posterior(Problem(panel=block)) for block in panel.blocks()])
    if isinstance(panel, DensePanel) and (not anonymous or panel.slots > LARGER * BLOCK_CELLS):
        blocks = _dense_blocks(panel)
    else:
        blocks = _listed_blocks(problem, anonymous)
    result = np.empty((panel.items, panel.classes), jax.dtypes.canonicalize_dtype(float))
    for rows, block in blocks:
        features = problem.features
        if features is not None:
            features = jax.device_put(pad(to_host(features)[rows], block.items))
        found = posterior(Problem(panel=block, features=features))
        result[rows] = to_host(found)[: len(result[rows])]
    return result


def _dense_blocks(panel: DensePanel) -> Iterator[tuple[slice, Panel]]:
    size, votes = padded_size(BLOCK_CELLS // max(panel.annotators, 64)), to_host(panel.votes)
    large = panel.items > LARGER * size
    size, complete = (size * LARGER, panel.complete) if large else (size, False)
    for start in range(0, panel.items, size):
        block = jax.device_put(pad(votes[start : start + size], size))
        yield slice(start, start + size), DensePanel(block, panel.classes, complete, checked=True)


def _listed_blocks(problem: Problem, anonymous: bool) -> Iterator[tuple[slice, Panel]]:
    panel = problem.panel
    item, annotator, vote = panel.triples()
    order = np.argsort(item, kind="stable")
    annotator, annotators = (annotator * 0, 1) if anonymous else (annotator, panel.annotators)
    counts = np.bincount(item, minlength=panel.items)
    before = np.append(0, np.cumsum(counts))
    scale = LARGER if max(panel.items / BLOCK_ITEMS, len(item) / BLOCK_VOTES) > LARGER else 1
    items, slots = scale * BLOCK_ITEMS, padded_size(int(counts.max()) + 1, scale * BLOCK_VOTES)
    start = 0
    while start < panel.items:
        stop = min(start + items - 1, int(np.searchsorted(before, before[start] + slots)) - 1)
        taken, real = order[before[start] : before[stop]], np.arange(items) < stop - start
        votes = item[taken] - start, annotator[taken], vote[taken]
        yield slice(start, stop), PaddedPanel.holding(votes, real, annotators, panel.classes, slots)
        start = stop
