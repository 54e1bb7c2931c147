"""Each annotator's confusion matrix, under the user's ids."""

from collections.abc import Hashable, Iterator, Mapping

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens.assess.class_trust import ClassTrust
from blindens.assess.trust import Trust
from blindens.data.ids import position_of
from blindens.stats.tally import ratio


class Confusions(Mapping[Hashable, pd.DataFrame]):
    """Annotator id -> P(vote | true class), as [vote, true class]. Each is built when asked for."""

    def __init__(self, trust: Trust) -> None:
        if not isinstance(trust, ClassTrust):
            kind = trust.votes.kind
            raise InputError(f"There are no classes to confuse in {kind}. See annotators.")
        self._trust, self._votes, fit = trust, trust.votes, trust.labelling.fit
        self._ids = trust.votes.annotators[: 0 if trust.votes.anonymous else None]
        # The method's own matrices, if it has any, along the model's axes.
        self._fitted = None if fit is None or fit.confusion is None else np.asarray(fit.confusion)

    def __getitem__(self, annotator: Hashable) -> pd.DataFrame:
        ids, classes = self._ids, self._votes.classes
        if (position := position_of(annotator, ids)) < 0:
            raise KeyError(annotator)
        model, matrix = self._trust.model, np.zeros((len(classes),) * 2)
        if self._fitted is None:
            evidence = self._trust.evidence
            item, _, label = evidence.keeping(evidence.votes.annotator == position).votes
            for vote in np.unique(label):
                matrix[vote] = evidence.posterior[item[label == vote]].sum(0, float)
        elif (row := model.annotators.get_indexer(ids[[position]])[0]) >= 0:
            matrix[np.ix_(model.fitted_classes, model.fitted_classes)] = self._fitted[row]
        matrix = ratio(matrix, matrix.sum(0), 1 / len(classes))
        return pd.DataFrame(matrix, classes.rename("vote"), classes.rename("true class"))

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)

    def __repr__(self) -> str:
        return f"<confusion matrices of {len(self):,} annotators>"
