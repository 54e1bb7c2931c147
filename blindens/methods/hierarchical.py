"""Several questions in one fit, which shares what it learns of each annotator among them.

Beside the `model` of `core/questions.py`, the parameters hold its `flattening`, and each question's
`presence` and `intercept` from the annotators' `Standing`.
"""

from dataclasses import dataclass

import jax
import numpy as np

from blindens._kernels.padding import pad
from blindens._util.options import option
from blindens.core.questions import Choices, class_chances, fit_matrices
from blindens.data.problem import Params, Problem, Size
from blindens.data.vote_list import VoteList
from blindens.data.votes import Triples
from blindens.methods.base.discounted import Discounted
from blindens.methods.base.listed import Estimated
from blindens.methods.base.method import Method
from blindens.methods.plain import Plurality
from blindens.stats.dependence import Dependence
from blindens.stats.flattening import flatten, flattening_for
from blindens.stats.intervals import mean_by
from blindens.stats.pair_sample import PairSample, discounts
from blindens.stats.standing import standing

MISFIT = 0.05  # what flattening assumes, since few votes on each question cannot measure it


@dataclass(frozen=True, kw_only=True)
class Hierarchical(Discounted, padding=True):
    """The default for several questions: Dawid-Skene for each, under a prior that they share.

    Each confusion matrix is pulled toward what its annotator's other questions predict. As in
    `Auto`, EM starts from each question's weighted vote, which also fixes its class balance, and
    the result is flattened to allow for errors that the whole panel shares. Annotators are judged
    half by that vote and half by the model, or EM would drift. The price is that a lone expert
    among weak annotators counts for less than it should.

    EM takes up to `max_iter` iterations. Unless groups are given or `find_groups` is false,
    annotators who err together form a group, and their votes are divided by its design effect.

    Attributes:
        smoothing: The weight of the prior on each matrix, in votes per true class.
        tol: Stop once less than this share of probability changes class in an iteration.

    Examples:
        >>> from blindens import aggregate, datasets
        >>> data = datasets.simulate(0, kind="questions", items=300)  # the first four err together
        >>> aggregate(data.votes, method=Hierarchical()).annotators["group"].tolist()[:5]
        [0, 0, 0, 0, 1]
    """

    kinds, by_annotator = ("questions",), ("presence",)

    smoothing: float = option(30.0, above=0)
    tol: float = option(1e-4, least=0)

    def run(self, params: Params, problem: Problem) -> Estimated:
        votes = problem.vote_list
        pooling, presence, intercept = _standings(votes, params["group"])
        params = {"presence": presence.swapaxes(0, 1), "intercept": intercept, **params}
        (found, counts), ending = jax.device_get(
            fit_matrices(
                _choices(params, problem),
                (votes.offered >= 0).astype(np.float32),
                np.unique(votes.offered, axis=0, return_inverse=True)[1],
                pooling,
                params["presence"].swapaxes(0, 1),
                params["intercept"],
                params.get("counts"),
                float(self.smoothing),
                self.max_iter,
                self.tol,
            )
        )
        flattening = flattening_for(MISFIT, found["prior"], np.ones(votes.annotators))
        parts = {"model": found, "counts": counts, "flattening": flattening}
        return Estimated({**params, **parts}, ending)

    def posterior(self, params: Params, problem: Problem) -> np.ndarray:
        chances, flattening = _chances(params, problem), params["flattening"].copy()
        flattening["toward"] = flattening["toward"][problem.vote_list.question]
        flatten(flattening, chances, Plurality().posterior({}, problem))
        return chances

    def memory(self, size: Size) -> int:
        return Method.memory(self, size)

    def agreement(self, pairs: PairSample) -> Dependence:
        return _correlation(pairs, pairs.votes.question)

    def errors(self, params: Params, pairs: PairSample, uniform: np.ndarray) -> Dependence:
        drawn = (uniform[:, None] > _chances(params, pairs.problem).cumsum(1)[:, :-1]).sum(1)
        return _correlation(pairs, pairs.votes.question * pairs.votes.classes + drawn)


def _standings(votes: VoteList, group: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each question: each annotator's weight and presence, and the intercept.

    A group's members would vouch for each other, so its first vote on an item speaks for it.
    """
    (questions, classes), count = votes.offered.shape, votes.annotators
    pooling, presence = np.ones((questions, count)), np.zeros((questions, count, classes))
    intercept, by = np.zeros((questions, classes)), group[votes.annotator]
    spoken = np.sort(votes.cells(by)[1])
    asked = votes.question[votes.item[spoken]]
    order = spoken[np.argsort(asked, stable=True)]
    for question, own in enumerate(np.split(order, np.cumsum(np.bincount(asked))[:-1])):
        items, item = np.unique(votes.item[own], return_inverse=True)
        width = int(np.sum(votes.offered[question] >= 0))
        found = standing(Triples(item, by[own], votes.label[own]), (len(items), count, width))
        pooling[question], intercept[question, :width] = found.weights[group], found.intercept
        presence[question, :, :width] = found.presence[group]
    return tuple(x.astype(np.float32) for x in (pooling, presence, intercept))


def _correlation(pairs: PairSample, given: np.ndarray) -> Dependence:
    """Correlate the one-hot votes, less their mean on the annotator's items with equal `given`."""
    votes = pairs.votes
    key = given[votes.item].astype(np.int64) * votes.annotators + votes.annotator
    (cells, cell), hot = np.unique(key, return_inverse=True), np.eye(votes.classes)[votes.label]
    return pairs.correlation(hot - mean_by(cell, hot, len(cells))[cell])


def _chances(params: Params, problem: Problem) -> np.ndarray:
    found = class_chances(params["model"], _choices(params, problem))
    return np.array(found)[: problem.panel.items]


def _choices(params: Params, problem: Problem) -> Choices:
    """The votes as the equations take them, padded."""
    votes = problem.vote_list
    weight = discounts(votes, params["group"], params["correlation"])
    columns = weight, votes.item, votes.annotator, votes.label, votes.question
    return Choices._make([*map(pad, columns), pad(problem.known(), fill=-1)])
