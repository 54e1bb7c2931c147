"""Scores of items x classes probabilities against known classes, in plain NumPy.

`truth` holds positions in the columns, and -1 for an item that is not to be scored. Classes that
tie for an item share its credit, so no score depends on the order of the classes. With nothing
to score, a score is NaN.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blindens.data.labels import TIE

BINS = 15  # of equal width, as is usual for the expected calibration error


class Bins(NamedTuple):
    """Per bin of confidence that holds an item: how many, their mean confidence and accuracy."""

    items: np.ndarray
    confidence: np.ndarray
    accuracy: np.ndarray


class Graded(NamedTuple):
    """Per scored item: its true class, the confidence in its label, and the label's credit."""

    truth: np.ndarray
    confidence: np.ndarray
    credit: np.ndarray

    def bins(self) -> Bins:
        """Items sorted into bins of equal width by their confidence."""
        # Vote shares such as 3/5 lie on an edge, where rounding must not choose the bin.
        place = np.clip(((self.confidence - TIE) * BINS).astype(int), 0, BINS - 1)
        return Bins(*_means(place, self.confidence, self.credit))

    def scores(self) -> dict[str, float]:
        """The share of right labels, its mean over true classes, and the gap from confidence."""
        bins = self.bins()
        return {
            "accuracy": _mean(self.credit),
            "balanced_accuracy": _mean(_means(self.truth, self.credit)[1]),
            "calibration_error": _mean(np.abs(bins.confidence - bins.accuracy), bins.items),
        }


def scores(probabilities: ArrayLike, truth: ArrayLike) -> dict[str, float]:
    return grade(probabilities, truth).scores()


def grade(probabilities: ArrayLike, truth: ArrayLike) -> Graded:
    truth = np.asarray(truth)
    known = np.flatnonzero(truth >= 0)
    by_class = np.asarray(probabilities).T.take(known, 1)  # NumPy is slow over a short last axis
    confidence = by_class.max(0)
    tied = by_class >= confidence - TIE
    credit = tied[truth[known], np.arange(len(known))] / tied.sum(0)
    return Graded(truth[known], confidence, credit)


def label_counts(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each true class, how many of its items got each label."""
    tied, classes = probabilities >= probabilities.max(1)[:, None] - TIE, probabilities.shape[1]
    item, label = np.nonzero(tied & (truth >= 0)[:, None])
    counts = np.bincount(truth[item] * classes + label, 1 / tied.sum(1)[item], classes**2)
    return counts.reshape(classes, classes)


def switching_loss(counts: np.ndarray) -> float:
    """The accuracy that the best renaming of the labels would add, from their `label_counts`."""
    from scipy.optimize import linear_sum_assignment

    if not counts.any():
        return np.nan
    best = counts[linear_sum_assignment(counts, maximize=True)].sum()
    return float(max(best - counts.trace(), 0) / counts.sum())


def _means(keys: np.ndarray, *columns: np.ndarray) -> list[np.ndarray]:
    """The count of each key that occurs, then its mean of each column."""
    counts = np.bincount(keys)
    seen = counts > 0
    return [counts[seen], *(np.bincount(keys, column)[seen] / counts[seen] for column in columns)]


def _mean(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    return float(np.average(values, weights=weights)) if len(values) else np.nan
