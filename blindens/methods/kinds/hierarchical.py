"""Several questions in one fit, which shares what it learns of each annotator among them."""

from dataclasses import dataclass
from typing import Any, TypedDict

import jax
import numpy as np

from blindens._util.options import option
from blindens.core.em import Convergence
from blindens.core.questions import Choices, Matrices, class_chances, fit_matrices
from blindens.data.ballots import Ballots, padded
from blindens.data.votes import Triples
from blindens.methods.kinds.base import Verdict
from blindens.methods.kinds.discounted import Discounted
from blindens.methods.kinds.plain import Plurality
from blindens.stats.dependence import Dependence
from blindens.stats.echoes import Pairs, discounts
from blindens.stats.flattening import Flattening, flatten, flattening_for
from blindens.stats.standing import standing
from blindens.stats.tally import ratio

MISFIT = 0.05  # what flattening assumes, since few votes on each question cannot measure it


class HierarchicalParams(TypedDict):
    model: Matrices
    flattening: Flattening
    group: np.ndarray
    echo: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Hierarchical(Discounted[HierarchicalParams], padding=True):
    """Dawid-Skene for each question, under a prior from the annotator's other questions.

    Attributes:
        smoothing: The weight of that prior, in votes per true class.
        tol: Stop once less than this share of probability changes class in an iteration.
    """

    smoothing: float = option(30.0, above=0)
    tol: float = option(1e-4, least=0)

    def estimate(self, params: Any, ballots: Ballots) -> tuple[HierarchicalParams, Convergence]:
        offered = ballots.offered
        family = np.unique(offered, axis=0, return_inverse=True)[1].astype(np.int32)
        found, ending = jax.device_get(
            fit_matrices(
                _choices(params, ballots),
                (offered >= 0).astype(np.float32),
                family,
                *_standings(ballots, params["group"]),
                self.smoothing,
                self.max_iter,
                self.tol,
            )
        )
        return {
            "model": found,
            "flattening": flattening_for(MISFIT, found["prior"], np.ones(ballots.annotators)),
            "group": params["group"],
            "echo": params["echo"],
        }, ending

    def infer(self, params: HierarchicalParams, ballots: Ballots) -> Verdict:
        chances, flattening = _chances(params, ballots), params["flattening"]
        shares = Plurality().infer({}, ballots).value
        flatten({**flattening, "toward": flattening["toward"][ballots.question]}, chances, shares)
        return Verdict(chances)

    def agreement(self, pairs: Pairs) -> Dependence:
        return _correlation(pairs, pairs.ballots.question)

    def errors(self, params: HierarchicalParams, pairs: Pairs, luck: np.ndarray) -> Dependence:
        ballots = pairs.ballots
        drawn = (luck[:, None] > _chances(params, ballots).cumsum(1)[:, :-1]).sum(1)
        return _correlation(pairs, ballots.question * ballots.classes + drawn)


def _standings(ballots: Ballots, group: np.ndarray) -> tuple[np.ndarray, ...]:
    """On each question: each annotator's weight and presence, and the intercept.

    A group's members would vouch for each other, so its first vote on an item speaks for it.
    """
    (questions, classes), count = ballots.offered.shape, ballots.annotators
    pooling, presence = np.ones((questions, count)), np.zeros((questions, count, classes))
    intercept, by = np.zeros((questions, classes)), group[ballots.annotator]
    spoken = np.sort(ballots.cells(by)[1])
    asked = ballots.question[ballots.item[spoken]]
    order = spoken[np.argsort(asked, stable=True)]
    for question, own in enumerate(np.split(order, np.cumsum(np.bincount(asked))[:-1])):
        items, item = np.unique(ballots.item[own], return_inverse=True)
        width = int(np.sum(ballots.offered[question] >= 0))
        found = standing(Triples(item, by[own], ballots.label[own]), (len(items), count, width))
        pooling[question], intercept[question, :width] = found.weights[group], found.intercept
        presence[question, :, :width] = found.presence[group]
    return tuple(x.astype(np.float32) for x in (pooling, presence, intercept))


def _correlation(pairs: Pairs, given: np.ndarray) -> Dependence:
    """Of one-hot votes, less their mean over the annotator's items with the same `given`."""
    ballots = pairs.ballots
    key = given[ballots.item].astype(np.int64) * ballots.annotators + ballots.annotator
    cell, hot = np.unique(key, return_inverse=True)[1], np.eye(ballots.classes)[ballots.label]
    means = np.stack([ratio(np.bincount(cell, x), np.bincount(cell)) for x in hot.T], 1)
    return pairs.correlation(hot - means[cell])


def _chances(params: HierarchicalParams, ballots: Ballots) -> np.ndarray:
    return np.array(class_chances(params["model"], _choices(params, ballots)))[: ballots.items]


def _choices(params: Any, ballots: Ballots) -> Choices:
    weight = discounts(ballots, params["group"], params["echo"])
    gold = np.full(ballots.items, -1) if ballots.gold is None else ballots.gold
    columns = weight, ballots.item, ballots.annotator, ballots.label, ballots.question
    return Choices(*map(padded, columns), padded(gold, -1))  # type: ignore[arg-type,call-arg]
