"""Corrections: what a random sample of checked items teaches about all the other items.

A correction is fitted to a model's output, and never to its insides, so it suits any method.
"""

from typing import Any

import numpy as np

from blindens.fit.corrections import classes, numbers
from blindens.kinds.labelling import Labelling


def fit_correction(labelling: Labelling, rows: np.ndarray, truth: np.ndarray) -> Any:
    """Learn from the true classes of the items at `rows`, or from their true numbers."""
    return (numbers if labelling.is_number else classes).fit(labelling, rows, truth)


def corrected(labelling: Labelling, correction: Any, rows: np.ndarray | None = None) -> Labelling:
    """A new labelling, in which the items at `rows`, or all items, are corrected."""
    rows = np.arange(len(labelling.labelled)) if rows is None else rows
    return (numbers if labelling.is_number else classes).applied(labelling, correction, rows)
