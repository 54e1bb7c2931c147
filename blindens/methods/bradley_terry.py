"""Comparisons: the systems' scores, each judge's habits, and a verdict on each comparison.

The parameters hold the `strengths` of `core/comparisons.py`, whose scores follow the hashes in
`systems`; the `typical` judge's habits; and the parts of `residuals.Sharing`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax
import numpy as np
import pandas as pd
from numpy.random import Generator

from blindens._kernels.padding import pad
from blindens._util.options import option
from blindens.core import comparisons as core
from blindens.core.comparisons import TIE, Matches, Moments, Strengths
from blindens.data.problem import Params, Problem
from blindens.data.vote_list import VoteList
from blindens.methods.base.listed import Estimated, ListMethod
from blindens.stats import residuals
from blindens.stats.dependence import Dependence
from blindens.stats.flattening import SHARED_ERRORS
from blindens.stats.grouping import describe_groups, in_order
from blindens.stats.pair_sample import SLIGHT, PairSample, discounts
from blindens.stats.ranking import Contests, Scores, plus
from blindens.stats.regressions import softmax
from blindens.stats.tally import ratio

SHARED_TASTE = 0.4  # the variance of taste that all judges are taken to share, as for ratings
CAMPS = 2.0  # and what is added if they form camps: enough to reach one with a tenth of them
LEAST_FIDELITY = 0.05  # so that the votes decide between systems of equal score
ROUGHER = 25  # the first fit, which only finds the weights, stops at so many times the tolerance
NEARLY = 0.05  # in log odds; how near a verdict that no judge gave may come to the label
MOST_SHARPENING = 3.0  # votes dilute verdicts, so those follow the scores more closely


@dataclass(frozen=True, kw_only=True)
class BradleyTerry(ListMethod, padding=True):
    """The default for comparisons: Bradley-Terry with Davidson's ties, and three habits per judge.

        z = slope · (score[left] - score[right]) + bias
        P(left) : P(right) : P(tie) = exp(z / 2) : exp(-z / 2) : exp(tie)

    Each judge has its own slope, bias and tie. The slope is its reliability: 1 is typical, 0
    ignores the systems, and a negative one prefers the worse. All parameters have normal priors.
    That of the scores has a spread of 2, so a system that never loses has a finite score. The fit
    takes up to `max_iter` iterations, and looks for groups of judges unless they are given or
    `find_groups` is false.

    Each vote counts as one over its design effect, which says how many times its error is repeated.
    All votes on an item share how the two systems really did on that prompt. A group's votes on an
    item share the group's error. And a group's votes on a system share its taste: how much higher
    it scores that system than the panel does.

    Each item also gets a verdict, which starts from the two scores. A judge is taken to report that
    verdict some of the time, and otherwise to vote by its habits, so a vote for the side that it
    favours says little. The label is always a verdict that some judge gave.

    Attributes:
        spread: How far the judges' habits may differ, as a multiple of the usual prior.
        tol: Stop once no score moves by this much, in log odds.

    Examples:
        >>> import pandas as pd
        >>> from blindens import aggregate
        >>> rows = 10 * [("ann", "a", "b", "right"), ("bob", "a", "c", "left")]
        >>> votes = pd.DataFrame(rows, columns=["annotator", "left", "right", "label"])
        >>> aggregate(votes, kind="comparisons", method=BradleyTerry()).ranking().index.tolist()
        ['b', 'a', 'c']
    """

    kinds, by_annotator = ("comparisons",), ("fidelity",)

    spread: float = option(1.0, above=0)
    tol: float = option(2e-3, least=0)

    def estimated(self, problem: Problem, generator: Generator) -> Estimated:
        """Every vote tells of the scores, so only the judges' dependence rests on a sample."""
        return self.estimate(problem.sample(generator, 8), problem, generator)

    def estimate(self, sample: Problem, whole: Problem, generator: Generator) -> Estimated:
        rough = replace(self, tol=ROUGHER * self.tol)
        params, summary = rough._run(_start(whole.vote_list), whole.vote_list).params, ""
        group = np.array(whole.groups or range(whole.panel.annotators))
        if whole.groups is None and self.find_groups:
            group = _groups(params, PairSample(sample, generator))
            summary = f"It found {describe_groups(group)}."
        shared = _Residuals(params, sample.vote_list).sharing(group)
        params = {**params, "group": group, **shared}
        weight, _ = _Residuals(params, whole.vote_list).weighing()
        return self._run(params, whole.vote_list, weight)._replace(summary=summary)

    def resume(self, params: Params, sample: Problem) -> Estimated:
        """New systems start at a score of 0, and new judges as the typical one."""
        votes, past = sample.vote_list, params["counts"]
        systems = pd.unique(np.append(params["systems"], votes.keys))
        like = np.minimum(np.arange(votes.annotators), len(params["strengths"]["habits"]) - 1)
        grown = {"score": pad(params["strengths"]["score"], len(systems))}
        strengths = {**params["strengths"], **grown, "habits": params["strengths"]["habits"][like]}
        within = pad(params["within"], votes.annotators, residuals.USUAL)
        params = {**params, "systems": systems, "strengths": strengths, "within": within}
        params = self._run(params, votes, past=past).params
        return self._run(params, votes, _Residuals(params, votes).weighing()[0], past)

    def posterior(self, params: Params, problem: Problem) -> np.ndarray:
        votes, strengths = problem.vote_list, params["strengths"]
        (left, right, turned), (slope, bias, tie) = votes.value.T, strengths["habits"].T
        fidelity, judge = np.maximum(params["fidelity"], LEAST_FIDELITY), votes.annotator
        lean = (bias + strengths["lean"]) / 2
        told = np.log1p((fidelity / (1 - fidelity))[:, None] / softmax(np.c_[lean, -lean, tie]))
        told = told[judge, _turned(votes.label, turned)]
        told *= discounts(votes, params["group"], self.correlations(params))
        cells = _turned(votes.label, (slope < 0)[judge]) * votes.items + votes.item
        scores = np.bincount(cells, told, 3 * votes.items).reshape(3, -1)

        first = np.cumsum(votes.per_item) - votes.per_item
        score = np.append(strengths["score"], 0)[_places(params, votes)]
        gap = (score[left[first]] - score[right[first]]) * (1 - 2 * turned[first])
        gap /= max(fidelity[:-1].mean(), 1 / MOST_SHARPENING)
        scores += gap / 2, -gap / 2, np.full_like(gap, params["typical"][2])
        # The scores may choose among the verdicts that were given, and cast doubt on them.
        given = np.bincount(cells, minlength=scores.size).reshape(3, -1) > 0
        best = np.where(given, scores, -np.inf).max(0)
        scores = np.where(given, scores, np.minimum(scores, best - NEARLY))
        return ((1 - SHARED_ERRORS) * softmax(scores, 0) + SHARED_ERRORS / 3).T.astype(np.float32)

    def correlations(self, params: Params) -> np.ndarray:
        return residuals.given_the_item(params, params["group"])

    def scores(self, params: Params, votes: VoteList) -> Scores:
        """The scores that were fitted to these votes, with their covariance.

        The covariance is the sandwich estimator, with the prompts as clusters. It widens for a
        system that the judges' tastes differ on, since the whole panel may share some of that
        taste, and more if the judges form camps. It also widens if the judges' slopes differ.
        """
        found = _Residuals(params, votes)
        weight, tastes = found.weighing()
        variance = weight * found.chances.variance.astype(float)
        left, right = found.sides
        contests = Contests(left, right, found.slope**2 * variance, len(votes.keys))
        information = plus(contests.matrix(), np.full(contests.systems, core.SCORE_SPREAD**-2))
        miss, lean = weight * found.miss, None
        if information.ndim == 2:  # a system that is always on the left may only have the lean
            own = variance.sum() + core.LEAN_SPREAD**-2
            information, lean = contests.bordered(information, found.slope * variance, own), miss
        value, prompt = params["strengths"]["score"].astype(float), votes.question[votes.item]
        scores = contests.scores(value, information, found.slope * miss, prompt, lean)
        shared = SHARED_TASTE + tastes.concentration(contests.information)
        covariance = plus(scores.covariance, tastes.variance * (shared + CAMPS * tastes.camps()))
        if covariance.ndim == 2:
            # A taste that runs along the scores passes for a slope, above all among few systems.
            slope, counts = params["strengths"]["habits"][:, 0], params["counts"]["habits"]
            noise = 1 / (counts[:, 0, 0] + core.HABIT_SPREADS[0] ** -2)
            mean, square = np.average([slope, slope**2 - noise], 1, counts[:, 1, 1])
            varied = np.clip(ratio(square, mean**2, np.inf) - 1, 0, 4) * shared.mean()
            covariance += varied * np.outer(scores.value, scores.value) / (contests.systems - 1)
        return scores._replace(covariance=covariance)

    def _run(
        self,
        params: Params,
        votes: VoteList,
        weight: np.ndarray | None = None,
        past: Params | None = None,
    ) -> Estimated:
        given = _padded(params), _matches(params, votes, weight), params["typical"], past
        options = {"spread": self.spread, "max_iter": self.max_iter, "tol": self.tol}
        found, counts, ending = jax.device_get(core.fit_strengths(*given, **options))
        for part in found, counts:
            part["score"] = part["score"][: len(params["systems"])]
            part["habits"] = part["habits"][: votes.annotators]
        return Estimated({**params, "strengths": found, "counts": counts}, ending)


class _Residuals:
    """What the scores and habits leave unexplained in each vote, on the host."""

    def __init__(self, params: Params, votes: VoteList) -> None:
        self.params, self.votes, self.matches = params, votes, _matches(params, votes)
        found = jax.device_get(core.chances(_padded(params), self.matches))
        self.chances: Any = Moments(*(column[: votes.slots] for column in found))
        self.sides = np.stack(self.matches[:2])[:, : votes.slots]
        self.slope = params["strengths"]["habits"][:, 0][votes.annotator]
        self.turn = 1 - 2 * votes.value[:, 2]  # -1 where the item has the sides the other way round

    @cached_property
    def miss(self) -> np.ndarray:
        points = core.points(self.matches.outcome[: self.votes.slots])
        return points.astype("f4") - self.chances.mean

    @cached_property
    def standard(self) -> np.ndarray:
        """Residuals of variance 1, in favour of the item's left system."""
        sign = self.turn * np.sign(self.slope)
        return (sign * self.miss / np.sqrt(self.chances.variance)).clip(-4, 4)

    def sharing(self, group: np.ndarray) -> residuals.Sharing:
        able = np.minimum(abs(self.params["strengths"]["habits"][:, 0]), 1)
        return residuals.sharing(self.votes, self.standard, group, able)

    def weighing(self) -> tuple[np.ndarray, residuals.Tastes]:
        """Each vote's weight, and the groups' tastes.

        The weight is one over the vote's design effect. Tastes only move weight between groups, so
        that a disputed system is not left to the prior.
        """
        votes, group, count = self.votes, self.params["group"], len(self.params["systems"])
        own, among = residuals.design_effects(votes, self.params, group)
        parts = self.sides, self.miss / own, self.chances.variance / own
        tastes = residuals.Tastes(group[votes.annotator], *parts, count)
        weight = 1 / (own * (among + tastes.repeated()))
        return weight * (np.sum(1 / (own * among)) / weight.sum()), tastes


def _groups(params: Params, pairs: PairSample) -> np.ndarray:
    """Copies, and judges whose residuals go together by more than their reliability explains.

    Judges who follow the scores equally well should see what is true of an item equally well.
    """
    found, votes = _Residuals(params, pairs.votes), pairs.votes
    if votes.per_item.max(initial=0) < 2:
        return np.arange(votes.annotators)
    together = pairs.correlation(found.standard[:, None])
    slope = abs(params["strengths"]["habits"][pairs.watched, 0])
    both = np.outer(slope, slope)

    def errors(group: np.ndarray) -> Dependence:
        shared = together.overlap * pairs.apart(group) * both
        usual = ratio(np.sum(shared * together.correlation), np.sum(shared * both)).clip(0)
        explained = np.minimum(usual * both, residuals.MOST_FIDELITY**2)
        left = (together.correlation - explained) / (1 - explained)
        return together._replace(correlation=left.clip(-1, 1) * (together.overlap > 0))

    points = found.turn * np.sign(found.slope) * (found.miss + found.chances.mean)
    agreement = pairs.correlation(points[:, None])
    return in_order(pairs.groups(agreement, errors, SLIGHT, exact=True)[pairs.originals()])


def _start(votes: VoteList) -> Params:
    ties = np.count_nonzero(votes.label == TIE)
    typical = np.array([1, 0, np.log((2 * ties + 1) / (votes.slots - ties + 0.5))], np.float32)
    habits = np.tile(typical, (votes.annotators, 1))
    strengths = {"score": np.zeros(len(votes.keys)), "lean": 0.0, "habits": habits}
    return {"systems": votes.keys, "typical": typical, "strengths": strengths}


def _places(params: Params, votes: VoteList) -> np.ndarray:
    """Each system's place in the parameters. A new one comes after the last."""
    known = params["systems"]
    return (pd.Index(known).get_indexer(votes.keys) % (len(known) + 1)).astype(np.int32)


def _padded(params: Params) -> Strengths:
    score, lean, habits = (params["strengths"][name] for name in ("score", "lean", "habits"))
    parts = {"score": pad(np.append(score, 0)), "lean": lean, "habits": pad(habits)}
    return jax.tree.map(lambda x: np.asarray(x, np.float32), parts)


def _turned(outcome: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Swap the wins of the left and of the right, `where` that is 1."""
    return outcome ^ (where & (outcome != TIE))


def _matches(params: Params, votes: VoteList, weight: np.ndarray | None = None) -> Matches:
    """The votes as the equations take them, padded."""
    place, (left, right, turned) = _places(params, votes), votes.value.T
    outcome = _turned(votes.label, turned)
    weight = np.ones(votes.slots, np.float32) if weight is None else weight.astype(np.float32)
    return Matches(*map(pad, (place[left], place[right], votes.annotator, outcome, weight)))
