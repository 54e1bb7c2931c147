"""Plain voting, for votes that do not show who is the more accurate.

Its weight follows the share of the annotators' agreement that chance could make. That is small on
most real panels, and near 1 on a few hundred votes by weak annotators.
"""

from typing import TypedDict

import numpy as np

from blindens._kernels.arrays import to_host
from blindens._kernels.padding import pad
from blindens.data.problem import Problem
from blindens.data.votes import Triples
from blindens.methods.auto.learner import Learner
from blindens.methods.auto.mixture import Member, opinion
from blindens.methods.rules import Rules
from blindens.stats.credibility import from_sums
from blindens.stats.dependence import Residuals
from blindens.stats.standing import INFORMATIVE
from blindens.stats.tally import ratio, usage_of

DOUBT = 3  # so the share is whole once three fifths of the agreement could be chance
LEAST_SHARE = 0.01  # less would cost a pass over the votes, and change nothing


class PlainVoting(TypedDict):
    """Plain voting with its share of the weight, and the totals that an update adds to.

    `agreement` is that of all pairs of votes, and `chance` the square of its chance level.
    """

    member: Member
    agreement: float
    chance: float


def fit_plain(learner: Learner, alike: np.ndarray | None = None) -> PlainVoting | None:
    """Give all annotators one accuracy, from how often pairs agree, unless gold tells them apart.

    This gets all the weight if some annotators are `alike`, and may be either copies or experts.
    Those each have a vote, but add no more confidence than one would.
    """
    settled = alike is None
    residuals, known = learner.residuals, learner.sample.class_prior
    ample = _is_panel(residuals) and DOUBT * residuals.chance_share**2 < LEAST_SHARE
    if (settled and ample) or gold_records(learner).any():
        return None
    votes, (_, annotators, classes) = learner.votes
    distinct = learner if alike is None else learner.merged(alike)
    skill, once = distinct.standing.skill, len(distinct.votes[0].item) / len(votes.item)
    weight = once * np.log(1 + classes * skill / (1 - skill))
    balance = _balance(votes, annotators, classes) if known is None else to_host(known)
    params = {"weight": np.full(annotators, weight, np.float32)}
    prior = weight * balance  # one more vote, split among the classes, which can only break a tie
    if learner.presence_effect >= INFORMATIVE:  # the effect is already net of chance
        params["presence"], prior = learner.standing.presence, prior + learner.standing.intercept
    params["prior"] = (np.exp(prior) / np.exp(prior).sum()).astype(np.float32)
    chance = 0.0 if settled else float(np.finfo(np.float32).max)
    member = Member(method=Rules(), params=params, share=1.0)
    return with_votes({"member": member, "agreement": 0, "chance": chance}, residuals)


def _is_panel(residuals: Residuals) -> bool:
    """However well two annotators agree, it takes a third to show which is the better."""
    return len(residuals.cast) > 2


def gold_records(learner: Learner) -> np.ndarray:
    """Each annotator's hits on the gold beyond the panel's, or zeros if chance explains them.

    A hit counts for less as the annotator gives that label anyway, since gold may be of one class.
    """
    (item, annotator, label), (_, annotators, classes) = learner.votes
    if learner.sample.gold is None:
        return np.zeros(annotators)
    known = to_host(learner.sample.gold)[item]
    usage = usage_of(learner.votes[0], annotators, classes)
    by, label, known = (column[known >= 0] for column in (annotator, label, known))
    right = (label == known) - ratio(usage[by, known], usage.sum(1)[by])
    cast = np.bincount(by, minlength=annotators)
    hits = np.bincount(by, right - right.sum() / max(len(right), 1), annotators)
    spread = ratio(ratio(hits**2, cast).sum(), right.var() if len(right) else 0)
    return hits * _beyond_chance(float(spread), int(np.count_nonzero(cast)) - 1)


def _beyond_chance(chi_squared: float, freedom: int) -> bool:
    return bool(freedom > 0 and chi_squared > freedom + 3 * np.sqrt(2 * freedom))


def _balance(votes: Triples, annotators: int, classes: int) -> np.ndarray:
    """The shares of votes, which break ties, or zeros if chance or habits could explain them."""
    usage, count = usage_of(votes, annotators, classes), len(votes.label)
    shares, cast = usage.sum(0) / count, usage.sum(1)
    habits = from_sums(usage - np.outer(cast, shares), count * (1 - shares @ shares), cast).between
    uneven = float(classes * (shares @ shares - habits) - 1)
    return shares * _beyond_chance(count * uneven, classes - 1)


def with_votes(plain: PlainVoting, residuals: Residuals) -> PlainVoting:
    """Add votes to plain voting, whose share is `DOUBT` * `Residuals.chance_share`², or 1."""
    agreement, chance = residuals.agreed if _is_panel(residuals) else (0.0, 0.0)
    agreement, chance = plain["agreement"] + agreement, plain["chance"] + chance**2
    share = min(DOUBT * chance / agreement**2, 1) if agreement > 0 else 1.0
    one: Member = {**plain["member"], "share": share if share >= LEAST_SHARE else 0.0}
    return {"member": one, "agreement": agreement, "chance": chance}


def plain_posterior(plain: PlainVoting, problem: Problem) -> np.ndarray:
    """The posterior that plain voting gives these items."""
    one, count = plain["member"], problem.panel.annotators
    params = dict(one["params"])
    params["weight"] = pad(params["weight"], count, params["weight"].max())
    if "presence" in params:
        params["presence"] = pad(params["presence"], count)
    return opinion({**one, "params": params}, problem)
