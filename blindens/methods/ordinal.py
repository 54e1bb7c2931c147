"""Classes on a scale: `auto`, with as much of a model of scores as the near misses call for."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, NotRequired, TypedDict

import jax
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import host_generator, to_host
from blindens._kernels.platforms import aside
from blindens._util.options import option
from blindens.data.padding import by_blocks
from blindens.data.problem import Fit, Params, Problem, Size
from blindens.data.vote_list import VoteList
from blindens.data.votes import Triples
from blindens.methods.auto.method import Auto, AutoParams
from blindens.methods.base.listed import Estimated
from blindens.methods.base.method import Method
from blindens.methods.factor import Factor
from blindens.stats.grouping import with_newcomers
from blindens.stats.tally import ratio

# The votes' correlation over their kappa, from the least share to the whole. Real crowds that
# `auto` suits have some near misses too.
NEAR_MISSES = 1.5, 2.5
LEAST_ERROR = 0.15  # of a step between classes


class OrdinalParams(TypedDict):
    """An item's class is the number of `cuts` below its score."""

    auto: AutoParams
    share: float
    scores: NotRequired[Params]
    cuts: NotRequired[np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Ordinal(Method[OrdinalParams], padding=True):
    """The default for ordered classes: a mixture of `Auto`, and `Factor` on the classes' ranks.

    Some annotators know the class or else guess, and `Auto` suits them. The correlation of their
    votes equals their kappa. Others misjudge a score, and their near misses raise the correlation.
    `Factor` suits those, with an offset, a scale and a noise for each. The label is the median of
    the mixture, which misses by the least, and so need not be the most probable class.

    Attributes:
        share: The weight of `Factor`, from 0 to 1. Left out, it is 0 unless the correlation exceeds
            the kappa by two standard errors. It then starts from the share that `Auto` gives to
            plain voting, which ignores the order, and grows to 1 as the correlation goes from 1.5
            to 2.5 times the kappa.

    Examples:
        >>> from blindens import aggregate, datasets
        >>> data = datasets.simulate(0, kind="ordered")  # its annotators misjudge a score
        >>> aggregate(data.votes, method=Ordinal()).diagnostics["share_of_scores"]
        1.0
    """

    kinds = ("ordered",)
    uses_groups: ClassVar[bool] = True
    uses_features: ClassVar[Literal["optional"]] = "optional"

    share: float | None = option(None, least=0, most=1)

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[OrdinalParams]:
        scale = _Scale(problem, key, self.share)
        # The two fits are independent, and neither keeps two cores busy.
        with aside(lambda: scale.share(0) and scale.scores):
            fit: Fit = Auto().fit(problem, key)
        share = scale.share(fit.diagnostics["shares"].get("plain", 0.0))
        params: OrdinalParams = {"auto": fit.params, "share": share}
        if not share:
            summary = f"Few votes just miss, so they are weighed as classes. {fit.summary}"
            return replace(fit, params=params, summary=summary)
        scores, params["cuts"], value, error = scale.scores
        params["scores"], posterior = scores.params, np.array(fit.probabilities)
        rows = scale.ranks[1]
        free = problem.known()[rows] < 0
        posterior[rows[free]] = _mixed(params, posterior[rows], value, error)[free]
        summary = f"Some votes just miss, so a model of scores gets {share:.0%} of the weight."
        if share > 0.5:  # the groups that are shown are those of the heavier model
            fit = replace(fit, groups=tuple(scores.params["group"][:-1].tolist()))
            summary = f"{summary} {scores.summary}".strip()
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
            ranks, rows = _ranks(problem, len(params["scores"]["group"]) - 1)
            if len(rows):
                posterior[rows] = _mixed(params, posterior[rows], *_scores(params["scores"], ranks))
        return jax.device_put(posterior)

    def update(
        self, params: OrdinalParams, problem: Problem, key: PRNGKeyArray
    ) -> Fit[OrdinalParams]:
        """Update both models. Their shares, and the cuts between the classes, stay."""
        fit: Fit = Auto().update(params["auto"], problem, key)
        params = {**params, "auto": fit.params}
        if "counts" in params.get("scores", {}):
            ratings = Problem(panel=_ranks(problem, problem.panel.annotators)[0])
            params["scores"] = Factor().update(params["scores"], ratings, key).params
        return replace(fit, params=params)

    def memory(self, size: Size) -> int:
        return Auto().memory(size) + 40 * size.votes


@dataclass
class _Scale:
    """The votes as scores on a scale, each part computed when it is first asked for."""

    problem: Problem
    key: PRNGKeyArray
    given: float | None

    @cached_property
    def ranks(self) -> tuple[VoteList, np.ndarray]:
        return _ranks(self.problem, self.problem.panel.annotators)

    @cached_property
    def _near(self) -> float:
        return _near_misses(self.ranks[0], self.problem.panel.classes)

    def share(self, plain: float) -> float:
        """The scores also get what `auto` gives to `plain` voting, which ignores the order."""
        if self.given is not None or not self._near:
            return self.given or 0.0
        return round(float(np.interp(self._near, NEAR_MISSES, (plain, 1))), 2)

    @cached_property
    def scores(self) -> tuple[Estimated, np.ndarray, np.ndarray, np.ndarray]:
        """The model, its cuts, and the score and standard error of each item that has a vote."""
        problem, (ranks, rows) = self.problem, self.ranks
        gold, generator = problem.known()[rows], host_generator(self.key)
        groups = problem.groups and with_newcomers(problem.groups, ranks.annotators)
        numbers: Any = np.where(gold < 0, np.nan, gold)
        found = Factor().estimated(Problem(panel=ranks, gold=numbers, groups=groups), generator)
        params = {**found.params, "shared_variance": 0.0}  # `auto` has its own allowance
        value, error = _scores(params, ranks)
        cuts = _cuts(generator.normal(value, error), ranks, problem)
        return found._replace(params=params), cuts, value, error


def _ranks(problem: Problem, known: int) -> tuple[VoteList, np.ndarray]:
    """The votes as ratings, with the first `known` annotators, and the items that have any."""
    item, annotator, label = problem.panel.triples()
    votes = Triples(item, np.minimum(annotator, known), label)
    ranks = VoteList.of(votes, known, label[:, None].astype(np.float32))
    return ranks, np.flatnonzero(np.bincount(item))


def _near_misses(ranks: VoteList, classes: int) -> float:
    """The votes' correlation over their kappa: 1 if votes are known or guessed. Near misses add.

    It is 0 unless they are beyond two standard errors, since the scores do badly on guesses.
    """
    ranks = Problem(panel=ranks).sample(np.random.default_rng(0)).vote_list
    ranks = ranks.take(np.flatnonzero(ranks.per_item > 1))
    if classes < 3 or not ranks.slots:
        return 0.0
    item, rank, others = ranks.item, ranks.label, ranks.per_item[ranks.item] - 1
    cell, usage = ranks.cells(rank)[0], np.bincount(rank) / len(rank)
    agreed, centred = (np.bincount(cell)[cell] - 1) / others, rank - rank.mean()
    kappa = ratio(agreed - usage @ usage, 1 - usage @ usage)
    correlation = ratio(centred * (np.bincount(item, centred)[item] - centred) / others, rank.var())
    gap = correlation - kappa
    if gap.sum() <= 2 * np.linalg.norm(np.bincount(item, gap - gap.mean())):
        return 0.0
    return float(correlation.mean() / max(kappa.mean(), 1e-3))


def _scores(params: Params, ranks: VoteList) -> tuple[np.ndarray, np.ndarray]:
    value, error = by_blocks(partial(Factor().posterior, params), Problem(panel=ranks)).T
    return value, np.maximum(error, LEAST_ERROR)


def _cuts(drawn: np.ndarray, ranks: VoteList, problem: Problem) -> np.ndarray:
    """Place the cuts so that the classes have the known balance, or halfway that of the votes.

    Scores are drawn toward their mean, so cuts midway between ranks would starve the outer classes.
    """
    classes = problem.panel.classes
    if problem.class_prior is not None:
        return np.quantile(drawn, np.cumsum(to_host(problem.class_prior))[:-1].clip(0, 1))
    below = np.cumsum(np.bincount(ranks.label, minlength=classes))[:-1] / ranks.slots
    return (np.quantile(drawn, below) + np.arange(0.5, classes - 1)) / 2


def _mixed(
    params: OrdinalParams, posterior: np.ndarray, value: np.ndarray, error: np.ndarray
) -> np.ndarray:
    from scipy.special import ndtr

    below = ndtr((params["cuts"] - value[:, None]) / error[:, None])
    return posterior + params["share"] * (np.diff(below, prepend=0, append=1) - posterior)
