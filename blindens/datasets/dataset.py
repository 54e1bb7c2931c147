"""Votes with their truth, and how a result is scored against it."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import few
from blindens.assess.scores import scored_items
from blindens.data.ids import match_classes, match_ids
from blindens.data.selection import in_use
from blindens.data.votes import Votes
from blindens.stats import metrics


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Dataset:
    """Votes with their truth, from `load`, `simulate` or `Arena.draw`.

    Attributes:
        name: The name that `load` takes.
        suite: The family of sets that it is averaged with.
        credit: Who made the data, and its licence where one is stated.
        votes: The votes, as `aggregate` takes them.
        truth: The true label by item id, for all items or some.
        features: A frame of numbers or a Series of text by item id, in the suite "features".
        groups: Annotator -> group, where the families of annotators are known.
        certain: Where features are reconstructed, the items that are sure to have their own.
        scores: Where the votes compare systems, their true scores.

    Examples:
        >>> import blindens
        >>> data = blindens.datasets.simulate(0, kind="ratings", items=200)
        >>> data.score(blindens.aggregate(data.votes, method="mean"))["correlation"] > 0.8
        True
    """

    name: str
    suite: str = ""
    credit: str = ""
    votes: Votes
    truth: pd.Series
    features: pd.DataFrame | pd.Series | None = None
    groups: pd.Series | None = None
    certain: pd.Index | None = None
    scores: pd.Series | None = None

    def score(
        self, probabilities: Any, *, items: Iterable[Hashable] | None = None
    ) -> dict[str, float]:
        """Score a result against the truth, on the items that have both a truth and a vote.

        Classes that tie for an item share its credit, so no score depends on their order.

        | Score | For | Meaning |
        |---|---|---|
        | `accuracy` | all but ratings | The share of items whose most probable class is true |
        | `balanced_accuracy` | classes | The accuracy within each true class, averaged |
        | `calibration_error` | all but ratings | Confidence's gap to accuracy, over 15 even bins |
        | `switching_loss` | a frame | The accuracy that the best renaming of classes would add |
        | `mean_absolute_error` | ordered, ratings | The distance of the label from the truth |
        | `correlation` | ratings | Pearson's, with the truth |
        | `log_loss` | probabilities | Minus the log of the truth's probability, cut at 10⁻⁶ |
        | `micro_f1` | questions | F1 of all answers; a right no or 0 of two classes earns nothing |

        Args:
            probabilities: A `Result` of any kind, whose gold items are left out. Or a frame of
                probabilities, items x classes, such as `result.probabilities`.
            items: Score only these, such as `certain`.
        """
        truth = self.truth
        if items is not None:
            truth = truth[match_ids(truth.index, pd.Index(items).unique()) >= 0]
        if not isinstance(probabilities, pd.DataFrame):
            labelling = probabilities._labelling
            return labelling.scores(*scored_items(labelling, truth)[:2])
        truth = truth[match_ids(truth.index, self.votes.items[in_use(self.votes).items]) >= 0]
        rows = match_ids(truth.index, probabilities.index)
        if (rows < 0).any():
            raise InputError(
                f"The probabilities lack the items {few(truth.index[rows < 0])} of "
                f"{self.name}. Score a result on its own set, or name the items to score."
            )
        codes, labels = pd.factorize(truth)
        columns = match_classes(labels, probabilities.columns)
        unvoted = columns < 0  # a true class that the result has no column for
        columns[unvoted] = probabilities.shape[1] + np.arange(unvoted.sum())
        values = np.pad(probabilities.to_numpy()[rows], ((0, 0), (0, unvoted.sum())))
        switching = metrics.switching_loss(metrics.label_counts(values, columns[codes]))
        return {**metrics.scores(values, columns[codes]), "switching_loss": switching}

    def __repr__(self) -> str:
        return f"Dataset({self.name}, {self.votes!r})"
