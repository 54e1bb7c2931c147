"""What a user might do with checked items and no library. Both methods get them as gold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import PRNGKeyArray
from scipy import sparse
from scipy.special import softmax

from blindens._util.errors import InputError
from blindens.data.problem import Fit, Params, Problem
from blindens.methods import Method

STRENGTHS = 0.01, 0.1, 1, 10  # the inverse penalties that are tried
FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class BestAnnotator(Method[Params]):
    """Follow the annotator who is most often right on the gold or, where it is silent, the next."""

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Params]:
        (item, annotator, vote), count = problem.panel.triples(), problem.panel.annotators
        gold = _gold(problem)[item]
        right, cast = (np.bincount(annotator, x, count) for x in (vote == gold, gold >= 0))
        # Two votes of the panel's mean accuracy keep one lucky vote from leading.
        params = {"accuracy": (right + 2 * right.sum() / cast.sum()) / (cast + 2)}
        return Fit(params=params, probabilities=self.posterior(params, problem))

    def posterior(self, params: Params, problem: Problem) -> np.ndarray:
        panel, (item, annotator, vote) = problem.panel, problem.panel.triples()
        accuracy, best = params["accuracy"][annotator], np.zeros(panel.items)
        np.maximum.at(best, item, accuracy)
        counts, leading = np.full((panel.items, panel.classes), 1e-9), accuracy == best[item]
        np.add.at(counts, (item[leading], vote[leading]), 1)  # those who tie share the say
        return counts / counts.sum(1, keepdims=True)


@dataclass(frozen=True, kw_only=True)
class LogisticRegression(Method[Params]):
    """Regress the gold on who voted what, and on each class's count of votes.

    The counts let it learn on a sparse crowd. The penalty is chosen by cross-validation.
    """

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Params]:
        gold, classes = _gold(problem), problem.panel.classes
        inputs, truth = _inputs(problem)[gold >= 0], gold[gold >= 0]
        fold = np.arange(len(truth)) % FOLDS

        def loss(strength: float) -> float:
            chance = np.zeros(len(truth))
            for own in (fold == number for number in np.unique(fold)):
                params = _regression(inputs[~own], truth[~own], classes, strength)
                chance[own] = _predicted(params, inputs[own])[np.arange(own.sum()), truth[own]]
            return -np.log(chance + 1e-6).sum()

        params = _regression(inputs, truth, classes, min(STRENGTHS, key=loss))
        return Fit(params=params, probabilities=self.posterior(params, problem))

    def posterior(self, params: Params, problem: Problem) -> np.ndarray:
        return _predicted(params, _inputs(problem))


def _gold(problem: Problem) -> np.ndarray:
    if problem.is_gold().sum() < 2:
        raise InputError("This method needs checked items. Set data.checks, as in data.checks=100.")
    return problem.known()


def _inputs(problem: Problem) -> Any:
    panel, (item, annotator, vote) = problem.panel, problem.panel.triples()
    columns = np.append(vote, (annotator.astype(int) + 1) * panel.classes + vote)
    shape = panel.items, (panel.annotators + 1) * panel.classes
    return sparse.csr_matrix((np.ones(len(columns)), (np.tile(item, 2), columns)), shape)


def _regression(inputs: Any, truth: np.ndarray, classes: int, strength: float) -> Params:
    """A class that the gold lacks is never predicted."""
    from sklearn import linear_model

    weights, bias, seen = (
        np.zeros((classes, inputs.shape[1])),
        np.full(classes, -1e3),
        np.unique(truth),
    )
    bias[seen] = 0
    if len(seen) > 1:
        fit = linear_model.LogisticRegression(C=strength, max_iter=1000).fit(inputs, truth)
        free = seen[-len(fit.coef_) :]  # of two classes, the first has no weights
        weights[free], bias[free] = fit.coef_, fit.intercept_
    return {"weights": weights, "bias": bias}


def _predicted(params: Params, inputs: Any) -> np.ndarray:
    return softmax(inputs @ params["weights"].T + params["bias"], 1)
