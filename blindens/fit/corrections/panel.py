"""The annotators whom the checks can teach about, and the terms that their weights multiply."""

import numpy as np
import pandas as pd

from blindens.data.ids import match_ids
from blindens.kinds.labelling import Labelling

MOST_WEIGHTS = 100  # annotators or groups with a weight of their own in one regression


def annotators_met(labelling: Labelling, annotator: np.ndarray) -> pd.Index:
    """The ids of those who cast these votes, the busiest first, and then of their groups."""
    ids = labelling.votes.annotators
    if labelling.votes.anonymous:
        return ids[:0]
    cast, group = np.bincount(annotator, minlength=len(ids)), _groups(labelling, ids)
    met = (cast > 0) | np.isin(group, group[(cast > 0) & (group >= 0)])
    return ids[np.lexsort([~met, -cast])[: met.sum()]]


def sharing(labelling: Labelling, annotators: pd.Index) -> np.ndarray:
    """Annotators x weights: what a vote counts toward its annotator's weight, and its group's.

    A weight that a group shares is learnt from all its members' votes, so from fewer checks. It is
    scaled down where many of them vote on each item.
    """
    count, group, votes = len(annotators), _groups(labelling, annotators), labelling.votes
    sizes = np.bincount(group[group >= 0])
    several = np.flatnonzero(sizes > 1)[:MOST_WEIGHTS]
    together = np.maximum(sizes[several] * len(votes) / np.prod(votes.shape[:2]), 1)
    own = np.eye(count, min(count, MOST_WEIGHTS))
    return np.c_[own, (group[:, None] == several) / together**0.5]


def _groups(labelling: Labelling, annotators: pd.Index) -> np.ndarray:
    """The number of each one's group in the model, or -1."""
    if (groups := labelling.model.groups) is None:
        return np.full(len(annotators), -1)
    return np.append(pd.factorize(groups)[0], -1)[match_ids(annotators, groups.index)]
