"""Scores of items x classes probabilities against known classes, in plain NumPy.

`truth` holds positions in the columns, and -1 for an item that is not to be scored. Classes that
tie for an item share its credit, so no score depends on the order of the classes. With nothing
to score, a score is NaN.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blindens.report.labels import TIE

BINS = 15


class Bins(NamedTuple):
    """Per bin of confidence that holds an item: how many, their mean confidence and accuracy."""

    items: np.ndarray
    confidence: np.ndarray
    accuracy: np.ndarray


class _Graded(NamedTuple):
    truth: np.ndarray
    confidence: np.ndarray
    credit: np.ndarray


def calibration_bins(probabilities: ArrayLike, truth: ArrayLike) -> Bins:
    """Items sorted into equal-width bins by the probability of their top class."""
    return _binned(_grade(probabilities, truth))


def scores(probabilities: ArrayLike, truth: ArrayLike) -> dict[str, float]:
    """The share of right labels, its mean over true classes, and the gap from the confidence."""
    graded = _grade(probabilities, truth)
    return {
        "accuracy": _mean(graded.credit),
        "balanced_accuracy": _mean(_means(graded.truth, graded.credit)[1]),
        "calibration_error": _gap(_binned(graded)),
    }


def _grade(probabilities: ArrayLike, truth: ArrayLike) -> _Graded:
    truth = np.asarray(truth)
    known = np.flatnonzero(truth >= 0)
    by_class = np.asarray(probabilities).T.take(known, 1)  # NumPy is slow over a short last axis
    confidence = by_class.max(0)
    tied = by_class >= confidence - TIE
    credit = tied[truth[known], np.arange(len(known))] / tied.sum(0)
    return _Graded(truth[known], confidence, credit)


def _means(keys: np.ndarray, *columns: np.ndarray) -> list[np.ndarray]:
    """The count of each key that occurs, then its mean of each column."""
    counts = np.bincount(keys)
    seen = counts > 0
    return [counts[seen], *(np.bincount(keys, column)[seen] / counts[seen] for column in columns)]


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan


def _binned(graded: _Graded) -> Bins:
    # Vote shares such as 3/5 lie on an edge, where rounding must not choose the bin.
    place = np.clip(((graded.confidence - TIE) * BINS).astype(int), 0, BINS - 1)
    return Bins(*_means(place, graded.confidence, graded.credit))


def _gap(bins: Bins) -> float:
    if not len(bins.items):
        return np.nan
    return float(np.average(np.abs(bins.confidence - bins.accuracy), weights=bins.items))
