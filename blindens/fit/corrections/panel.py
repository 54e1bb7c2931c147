"""The annotators whom the checks can teach about, and the terms that their weights multiply."""

import numpy as np
import pandas as pd

from blindens.data.ids import match_ids
from blindens.kinds.labelling import Labelling

MOST_WEIGHTS = 100  # annotators or groups with a weight of their own in one regression


def annotators_met(labelling: Labelling, annotator: np.ndarray) -> pd.Index:
    """The ids of those who cast these votes, the busiest first."""
    cast = np.bincount(annotator)[: 0 if labelling.votes.anonymous else None]
    return labelling.votes.annotators[np.argsort(-cast, stable=True)[: np.count_nonzero(cast)]]


def sharing(labelling: Labelling, annotators: pd.Index) -> np.ndarray:
    """Annotators x weights: each one's own weight, and an even part of its group's.

    A weight that a group shares is learnt from all its members' votes, so from fewer checks.
    """
    count, groups = len(annotators), labelling.model.groups
    own = np.eye(count, min(count, MOST_WEIGHTS))
    if groups is None:
        return own
    group = np.append(pd.factorize(groups)[0], -1)[match_ids(annotators, groups.index)]
    sizes = np.bincount(group[group >= 0])
    several = np.flatnonzero(sizes > 1)[:MOST_WEIGHTS]
    return np.c_[own, (group[:, None] == several) / np.sqrt(sizes[several])]
