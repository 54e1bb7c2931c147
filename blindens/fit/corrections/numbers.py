"""The correction of ratings: an average of small linear regressions on the checks.

    truth - label = a line through the label + a weighted sum of how each vote departs from it

The line mends the scale, and the weights say whom the blind fit should have heard more or less.
Each model pairs a prior for the line with one for the weights, and the models are averaged by their
evidence. The new standard error comes from how far each check is missed by a fit without it.
"""

from dataclasses import replace
from itertools import product
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from jaxtyping import Float

from blindens.data.ids import match_ids
from blindens.fit.corrections.panel import annotators_met, sharing
from blindens.kinds.labelling import Labelling
from blindens.stats.intervals import mean_by
from blindens.stats.regressions import NOISE_FROM, linear_regressions, model_shares
from blindens.stats.tally import ratio, votes_on

# Prior spreads, in units of the noise. The widest line is for a truth on another scale.
LINES = 0, 1, 100
WEIGHTS = 0, 0.3, 1, 3
REACH = 3  # standard deviations; a wild vote departs no further


class Correction(TypedDict):
    """The weights of the regression.

    `scale` holds the mean and the standard deviation of the labels, and `own_scales` those of each
    of the `annotators`. A variance becomes `variance` @ (1, the blind variance).
    """

    annotators: pd.Index
    scale: Float[np.ndarray, " 2"]
    own_scales: Float[np.ndarray, "M 2"]
    line: Float[np.ndarray, " 2"]
    weights: Float[np.ndarray, " M"]
    variance: Float[np.ndarray, " 2"]
    range: Float[np.ndarray, " 2"]


def fit(labelling: Any, rows: np.ndarray, truth: np.ndarray) -> Correction:
    """Fit the models to the true numbers of the items at `rows`, and average them."""
    votes, value = labelling.votes, labelling.value[rows]
    ids = annotators_met(labelling, votes_on(votes, rows).annotator)
    (_, annotator, label), labels = votes.to_triples(), labelling.value[labelling.labelled]
    scale = _scales(np.zeros(len(labels), int), labels, 1)[0]
    own = _scales(annotator, votes.scores[label], len(votes.annotators))
    own = own[match_ids(ids, votes.annotators)]
    line, departures = _terms(labelling, rows, ids, scale, own)

    shared = sharing(labelling, ids)
    spreads = np.repeat(list(product(LINES, WEIGHTS)), [2, shared.shape[1]], 1)
    blind = float(np.nan_to_num(np.mean(labelling.error[rows] ** 2)))
    noise = blind or float(np.var(truth - value)) + 1e-12
    found = linear_regressions(np.c_[line, departures @ shared], truth - value, spreads, noise)
    shares = model_shares(found.log_evidence, np.ones(len(spreads)))
    weights, misses = shares @ found.weights, shares @ found.misses
    # Student's t: a variance that few checks estimate needs wider ranges.
    variance = (misses @ misses + NOISE_FROM * noise) / len(rows) * (1 + 2 / len(rows))
    # The blind errors keep their pattern, and what they fall short by is shared by all items.
    kept = min((1 + weights[1] / scale[1]) ** 2, float(ratio(variance, blind)))
    ends = np.array([votes.scores[label].min(), votes.scores[label].max()])
    inside = ends[0] <= truth.min() and truth.max() <= ends[1]
    return {
        "annotators": ids,
        "scale": scale,
        "own_scales": own,
        "line": weights[:2],
        "weights": shared @ weights[2:],
        "variance": np.array([variance - kept * blind, kept]),
        "range": ends if inside else np.array([-np.inf, np.inf]),
    }


def applied(labelling: Any, correction: Correction, rows: np.ndarray) -> Labelling:
    """A new labelling, in which the items at `rows` have their corrected numbers and errors."""
    rows, (low, high) = rows[labelling.labelled[rows]], correction["range"]
    scales = correction["scale"], correction["own_scales"]
    line, departures = _terms(labelling, rows, correction["annotators"], *scales)
    value, error, before = labelling.value.copy(), labelling.error.copy(), labelling.value[rows]
    after = before + line @ correction["line"] + departures @ correction["weights"]
    value[rows] = after.clip(np.minimum(low, before), np.maximum(high, before))
    added, kept = correction["variance"]
    error[rows] = np.sqrt(np.maximum(added, 0) + kept * np.nan_to_num(error[rows]) ** 2)
    return replace(labelling, value=value, error=error)


def _scales(owner: np.ndarray, numbers: np.ndarray, owners: int) -> np.ndarray:
    """Each owner's mean and standard deviation, or 1 in place of a deviation of 0."""
    mean = mean_by(owner, numbers, owners)
    deviation = np.sqrt(mean_by(owner, (numbers - mean[owner]) ** 2, owners))
    return np.c_[mean, np.where(deviation > 1e-9 * abs(mean), deviation, 1)]


def _terms(
    labelling: Any, rows: np.ndarray, ids: pd.Index, scale: np.ndarray, own: np.ndarray
) -> tuple[np.ndarray, Any]:
    """The two terms of the line, and each annotator's departure from the label, in a sparse table.

    Labels and votes are in standard units of their own, since a rater may use another scale.
    """
    from scipy.sparse import csr_array

    votes, standard = labelling.votes, (labelling.value[rows] - scale[0]) / scale[1]
    item, annotator, label = votes_on(votes, rows)
    per_item, known = np.bincount(item), match_ids(votes.annotators, ids)[annotator]
    item, known, number = item[known >= 0], known[known >= 0], votes.scores[label[known >= 0]]
    departure = ((number - own[known, 0]) / own[known, 1] - standard[item]).clip(-REACH, REACH)
    table = csr_array((departure / np.sqrt(per_item[item]), (item, known)), (len(rows), len(ids)))
    return np.c_[np.ones(len(rows)), standard], table
