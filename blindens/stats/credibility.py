"""How far an annotator's own mean of some score can be believed: Bühlmann and Straub's credibility.

The scores of one annotator vary by chance, and the annotators' true means vary too. The ratio of
the two variances is the strength, in votes, of the prior that the panel's mean deserves. Both come
from the votes, so where annotators differ no more than by chance, all get the panel's mean.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from blindens.stats.tally import ratio


class Credibility(NamedTuple):
    """How far annotators truly differ in a score with D parts, whose variances are summed.

    Attributes:
        departure: Each annotator's mean less the panel's, shrunk toward 0.
        within: The variance of one annotator's scores.
        between: The variance of the annotators' true means.
    """

    departure: Float[np.ndarray, "M D"]
    within: float
    between: float


def from_sums(
    sums: Float[np.ndarray, "M D"], squares: float, votes: Float[np.ndarray, " M"]
) -> Credibility:
    """Estimate credibility from each annotator's summed departures, and the sum of all squares."""
    means, voters = ratio(sums, votes[:, None]), np.count_nonzero(votes)
    explained, spare = float((sums * means).sum()), votes.sum() - voters
    if spare <= 0:
        return Credibility(0 * means, 0.0, 0.0)
    within = max(squares - explained, 0) / spare
    between = max(explained - voters * within, 0) / votes.sum()
    believed = ratio(votes * between, votes * between + within)
    return Credibility(believed[:, None] * means, within, between)


def credibility(annotator: np.ndarray, departures: np.ndarray, annotators: int) -> Credibility:
    """Estimate credibility from one departure from the panel, or a row of them, for each vote."""
    columns = departures.reshape(len(annotator), departures[:1].size or 1).T
    sums = np.stack([np.bincount(annotator, column, annotators) for column in columns], 1)
    votes = np.bincount(annotator, minlength=annotators)
    return from_sums(sums, float(np.square(columns, dtype=float).sum()), votes)
