"""Classes on a scale: `auto`, with as much of a model of scores as the near misses call for."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NotRequired, TypedDict

import jax
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import to_host
from blindens._util.options import option
from blindens.data.ballots import Ballots
from blindens.data.problem import Fit, Problem, Size
from blindens.methods.auto.method import Auto, AutoParams
from blindens.methods.base.method import Method
from blindens.methods.kinds.base import Hints
from blindens.methods.kinds.factor import Factor, FactorParams
from blindens.stats.tally import ratio

# The votes' correlation over their kappa, from the least share to the whole. Real crowds that
# `auto` suits have some near misses too.
NEAR_MISSES = 1.5, 2.5
LEAST_ERROR = 0.15  # of a step between classes


class OrdinalParams(TypedDict):
    """An item's class is the number of `cuts` below its score."""

    auto: AutoParams
    share: float
    scores: NotRequired[FactorParams]
    cuts: NotRequired[np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Ordinal(Method[OrdinalParams], padding=True):
    """Some annotators know the class or guess, and `auto` suits them. Others misjudge a score.

    Those show in votes that correlate by more than their exact agreement explains. For them,
    `factor` is fitted on the classes' ranks, with each annotator's harshness, scale and noise.

    Attributes:
        share: The weight of that model, from 0 to 1. Left out, the near misses decide.
    """

    uses_groups: ClassVar[bool] = True
    uses_features: ClassVar[Literal["optional"]] = "optional"

    share: float | None = option(None, least=0, most=1)

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[OrdinalParams]:
        fit: Any = Auto().fit(problem, key)
        posterior, (ballots, rows) = np.array(fit.probabilities), _ballots(problem, None)
        plain = fit.diagnostics["shares"].get("plain", 0.0)
        share = _share(ballots, posterior.shape[1], plain) if self.share is None else self.share
        params: OrdinalParams = {"auto": fit.params, "share": share}
        if not share:
            summary = f"Few votes just miss, so they are weighed as classes. {fit.summary}"
            return replace(fit, params=params, summary=summary)

        gold = np.full(len(posterior), -1) if problem.gold is None else to_host(problem.gold)
        generator = np.random.default_rng(jax.random.key_data(key).tolist())
        groups = (
            None if problem.groups is None else np.array([*problem.groups, max(problem.groups) + 1])
        )
        known = replace(ballots, gold=np.where(gold < 0, np.nan, gold)[rows])
        learnt = Factor().learn(known, Hints(generator, groups))
        params["scores"] = learnt.params | {"doubt": 0.0}  # `auto` has its own allowance
        value, error = _scores(params, ballots)
        params["cuts"] = _cuts(generator.normal(value, error), ballots, problem)
        free = gold[rows] < 0
        posterior[rows[free]] = _mixed(params, posterior[rows], value, error)[free]
        summary = f"Some votes just miss, so a model of scores gets {share:.0%} of the weight."
        if share > 0.5:  # the groups that are shown are those of the heavier model
            fit = replace(fit, groups=tuple(learnt.params["group"][:-1].tolist()))
            summary = f"{summary} {learnt.summary}".strip()
        return replace(
            fit,
            params=params,
            probabilities=jax.device_put(posterior),
            diagnostics={**fit.diagnostics, "share_of_scores": share},
            summary=summary if share == 1 else f"{summary} The rest is auto's. {fit.summary}",
        )

    def posterior(self, params: OrdinalParams, problem: Problem) -> Float[Array, "N K"]:
        posterior = np.array(Auto().posterior(params["auto"], problem))
        if params["share"]:
            ballots, rows = _ballots(problem, len(params["scores"]["group"]))
            if len(rows):
                posterior[rows] = _mixed(params, posterior[rows], *_scores(params, ballots))
        return jax.device_put(posterior)

    def update(
        self, params: OrdinalParams, problem: Problem, key: PRNGKeyArray
    ) -> Fit[OrdinalParams]:
        """The model of scores stays, and takes newcomers to be typical."""
        fit: Any = Auto().update(params["auto"], problem, key)
        return replace(fit, params={**params, "auto": fit.params})

    def memory(self, size: Size) -> int:
        return Auto().memory(size) + 40 * size.votes


def _ballots(problem: Problem, annotators: int | None) -> tuple[Ballots, np.ndarray]:
    """The votes as ranks, and the items that have any."""
    (item, annotator, label), panel = problem.panel.triples(), problem.panel
    order, annotators = np.argsort(item, stable=True), annotators or panel.annotators + 1
    voted = np.bincount(item, minlength=panel.items) > 0
    ballots = Ballots(
        item=(np.cumsum(voted, dtype=np.int32) - 1)[item[order]],
        annotator=np.minimum(annotator[order], annotators - 1),
        label=label[order],
        annotators=annotators,
        value=label[order, None].astype(np.float32),
    )
    return ballots, np.flatnonzero(voted)


def _share(ballots: Ballots, classes: int, plain: float) -> float:
    """Votes that are known or guessed have a correlation equal to their kappa. Near misses add.

    They count only beyond two standard errors, since the scores do badly on guesses. The scores
    then also get the share that `auto` gives to `plain` voting, which ignores the order.
    """
    ballots = ballots.sample(np.random.default_rng(0))
    ballots = ballots.take(ballots.per_item > 1)
    if classes < 3 or not len(ballots):
        return 0.0
    item, rank, others = ballots.item, ballots.label, ballots.per_item[ballots.item] - 1
    cell, usage = ballots.cells(rank)[0], np.bincount(rank) / len(rank)
    agreed, centred = (np.bincount(cell)[cell] - 1) / others, rank - rank.mean()
    kappa = ratio(agreed - usage @ usage, 1 - usage @ usage)
    correlation = ratio(centred * (np.bincount(item, centred)[item] - centred) / others, rank.var())
    gap = correlation - kappa
    if gap.sum() <= 2 * np.linalg.norm(np.bincount(item, gap - gap.mean())):
        return 0.0
    near = correlation.mean() / max(kappa.mean(), 1e-3)
    return round(float(np.interp(near, NEAR_MISSES, (plain, 1))), 2)


def _scores(params: OrdinalParams, ballots: Ballots) -> tuple[np.ndarray, np.ndarray]:
    value, error = Factor().verdict(params["scores"], ballots)
    return value[:, 0], np.maximum(np.asarray(error), LEAST_ERROR)


def _cuts(drawn: np.ndarray, ballots: Ballots, problem: Problem) -> np.ndarray:
    """Where the classes have the known balance or, failing that, halfway to that of the votes.

    Scores are drawn toward their mean, so cuts midway between ranks would starve the outer classes.
    """
    classes = problem.panel.classes
    if problem.class_prior is not None:
        return np.quantile(drawn, np.cumsum(to_host(problem.class_prior))[:-1].clip(0, 1))
    below = np.cumsum(np.bincount(ballots.label, minlength=classes))[:-1] / len(ballots)
    return (np.quantile(drawn, below) + np.arange(0.5, classes - 1)) / 2


def _mixed(
    params: OrdinalParams, posterior: np.ndarray, value: np.ndarray, error: np.ndarray
) -> np.ndarray:
    from scipy.special import ndtr

    below = ndtr((params["cuts"] - value[:, None]) / error[:, None])
    return posterior + params["share"] * (np.diff(below, prepend=0, append=1) - posterior)
