"""Which model of the votes `auto` believes, and why.

A better likelihood is no sign of better labels, so the choice is made by rule. The rules follow the
misfit: the share of the annotators' agreement that the class does not explain.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from blindens._kernels.arrays import to_host
from blindens.data.problem import Fit, balance_of
from blindens.methods.auto.learner import Learner
from blindens.methods.auto.mixture import Member, Mixture
from blindens.methods.auto.plain import PlainVoting, fit_plain, gold_records
from blindens.methods.base.method import Method
from blindens.methods.rules import Rules, look_like_rules
from blindens.methods.shrunk import Shrunk
from blindens.methods.tree import Tree
from blindens.stats.dependence import FAINT, Misfit
from blindens.stats.flattening import flattening_for
from blindens.stats.grouping import describe_groups, in_order
from blindens.stats.standing import INFORMATIVE

UNEXPLAINED = 0.2  # the share of the dependence that groups may leave, and still be believed
ONE_SOURCE = 0.4  # a correlation of errors; a group of any size is then worth under three votes
UNSETTLED = 0.3  # a misfit that the user is warned of
RULES_EFFECT = 2.0  # rules are made of the features, which are thus heard twice
HOPELESS = 0.45  # the misfit from which no model is followed past one step; fitted on real sets
# The blend's models fail on different panels. Confusion matrices guard against biased annotators.
# One accuracy each guards against too few votes for a matrix, and annotators who repeat each other.
# The matrices after one step of EM guard against drift.
SHARES = {"one_coin": 0.25, "confusion": 0.5, "one_step": 0.25}
# The method whose posterior reads each member. `Rules` takes any weighted vote.
METHODS: dict[str, Method] = {
    "confusion": Shrunk(),
    "one_step": Shrunk(),
    "one_coin": Rules(),
    "rules": Rules(),
    "tree": Tree(),
}
# Why the votes may leave open who is right, in words for whoever relies on the labels.
EXPERTS_OR_COPIES = (
    "the annotators who agree the most may be experts, or may be repeating one source"
)
TWO_CAMPS = (
    "the annotators fall into two camps, and the labels assume that the camp that agrees the most "
    "is repeating one source"
)
SHARED_MISTAKES = "many annotators agree in ways that the labels do not explain"
CHECK = "The votes cannot settle who is right, so check some items."


class Choice(NamedTuple):
    """A fitted mixture, and how it came about.

    Attributes:
        name: The kind of model.
        mixture: Its members, fitted to the votes of the `speaker`s.
        reason: Why it was chosen, in a sentence or two.
        groups: Each voter's group.
        speaker: Each voter's number in the mixture. Those who repeat one source share it.
        fits: The fit of each member.
        average: Of the members' posteriors, on the sample.
        effect: The design effect that the model leaves.
        plain: Plain voting, if it has a share.
        doubt: Why the votes cannot settle who is right, if they cannot.
    """

    name: str
    mixture: Mixture
    reason: str
    groups: np.ndarray
    speaker: np.ndarray
    fits: Mapping[str, Fit]
    average: np.ndarray
    effect: float = 1.0
    plain: PlainVoting | None = None
    doubt: str = ""


def choose(
    learner: Learner, voter: np.ndarray, alike: np.ndarray, given: np.ndarray | None
) -> Choice:
    """Rules or the two-level model where the votes show that one holds, and otherwise the blend.

    `voter` says which distinct voter each annotator is. `given` holds those voters' groups, and
    `alike` is the same for any that may be copies or may be right.
    """
    each = np.arange(len(alike))
    if "rules" not in learner.without and _are_rules(learner):
        reason = "Annotators give one label or abstain, so auto weighs them as rules, by precision."
        fits = {"rules": learner.scaled(Rules().fit(learner.sample, learner.key))}
        choice = _mixed(learner, "rules", reason, each, fits, {"rules": 1.0}, misfit=1.0)
        return choice._replace(effect=RULES_EFFECT)

    groups = learner.find_groups() if given is None else given
    if alike.max() < each.max() and given is None:
        return _with_sources(learner, alike, groups, "Some annotators give the same votes")
    if groups.max() == each.max():
        return _with_plain(_blend(learner, "", groups), learner)
    found = f"{'Found' if given is None else 'Given'} {describe_groups(groups[voter])}"
    return _with_groups(learner, groups, found, given is not None)


def _with_groups(learner: Learner, groups: np.ndarray, found: str, given: bool) -> Choice:
    fit, without = learner.scaled(learner.fit_grouped(groups)), learner.without
    explained, closeness = _explained(learner, fit, groups)
    has_tree, close = learner.supports_tree and "tree" not in without, closeness >= ONE_SOURCE
    if explained and has_tree and _needs_tree(learner, groups, given):
        reason = f"{found}; they explain the dependence, so auto decodes the two-level model."
        choice = _mixed(learner, "tree", reason, groups, {"tree": fit}, {"tree": 1.0}, misfit=0.0)
        return _with_plain(_with_camps(choice, learner), learner)
    if not (explained and close.any()) or "copies" in without:
        reason = f"{found}, though not so closely or so exclusively that a group counts once."
        choice = _blend(learner, reason, groups, fit if has_tree and given else None)
        return _with_plain(choice, learner)
    sources = in_order(np.where(close[groups], groups, len(groups) + np.arange(len(groups))))
    known = given or _can_overrule(learner, ~close[groups])
    return _with_sources(learner, sources, groups, found, known=known)


def _with_sources(
    learner: Learner, sources: np.ndarray, groups: np.ndarray, found: str, *, known: bool = False
) -> Choice:
    """Voters who share one of the `sources` repeat each other, or else are the only experts.

    Unless they are `known` to repeat, only gold can tell: by their record beside the others'.
    """
    records = gold_records(learner)
    if not known and records[np.bincount(sources)[sources] > 1].sum() >= 1:
        return _blend(learner, f"{found}, and the gold bears them out.", groups)
    if known or records.any():
        reason = f"{found}. A group that repeats one source counts once."
        merged = learner.merged(sources)
        choice = _blend(merged, reason, groups)._replace(speaker=sources)
        return _with_plain(_with_camps(choice, learner), merged)
    reason = f"{found}. They may repeat one source, or be the only experts. {CHECK}"
    choice = _with_plain(_blend(learner, reason, groups), learner, sources, reason)
    return choice._replace(doubt=EXPERTS_OR_COPIES)


def _blend(learner: Learner, reason: str, groups: np.ndarray, tree: Fit | None = None) -> Choice:
    """Average models of independent annotators, and the `tree` of any groups that the user gave.

    The model with one accuracy each divides a vote's log odds by its annotator's design effect,
    relative to the average. It stands alone where matrices would far outnumber the votes.
    """
    residuals = learner.residuals
    effect = residuals.design_effect(learner.unexplained)
    typical = float(np.average(effect, weights=residuals.cast))
    weights = None if "weights" in learner.without else typical / effect
    fits = {"one_coin": learner.fit(weights, matrices=False)}
    misfit = converged = residuals.misfit(learner.unexplained)
    if learner.has_matrices:
        fits["confusion"] = learner.independent
        fits["one_step"] = learner.fit(matrices=True, max_iter=1)
        misfit = residuals.misfit(learner.dependence(fits["one_step"]))
    if tree is not None:
        fits["tree"] = tree
    how = "an average of several models" if learner.has_matrices else "one accuracy each"
    reason, doubt = f"{reason} Auto weighs the annotators by {how}.".strip(), ""
    if learner.presence_effect >= INFORMATIVE:
        reason += " Who votes on an item tells of its class, and auto counts that too."
    if misfit.least >= UNSETTLED:
        doubt = SHARED_MISTAKES
        reason += (
            f" The labels leave {misfit.estimate:.0%} of the annotators' agreement unexplained, so "
            f"auto stays near majority vote. {CHECK}"
        )
    shares = _shares(learner, misfit, tree is not None)
    choice = _mixed(learner, "blend", reason, groups, fits, shares, misfit=converged.estimate)
    return choice._replace(effect=typical, doubt=doubt)


def _shares(learner: Learner, misfit: Misfit, tree: bool) -> dict[str, float]:
    """Each model's share in the blend. A `tree` takes a third.

    The worse the fit, the further EM can drift from the meaning of the classes. So a further share,
    the square of the misfit over `HOPELESS`, goes to the matrices after one step.
    """
    shares, caution, without = {"one_coin": 1.0}, 0.0, learner.without
    if "blend" in without:
        without = {*without, "one_coin", "one_step", "caution"}
    if learner.has_matrices:
        shares = {name: share for name, share in SHARES.items() if name not in without}
        caution = 0.0 if "caution" in without else min(misfit.least / HOPELESS, 1) ** 2
    if tree:
        shares["tree"] = sum(shares.values()) / 2
    shares = {name: (1 - caution) * x / sum(shares.values()) for name, x in shares.items()}
    if caution:
        shares["one_step"] += caution
    return shares


def _mixed(
    learner: Learner,
    name: str,
    reason: str,
    groups: np.ndarray,
    fits: Mapping[str, Fit],
    shares: Mapping[str, float],
    misfit: float,
) -> Choice:
    """Average the fits, with an allowance for errors that the whole panel shares."""
    average: Any = sum(np.float32(x) * to_host(fits[m].probabilities) for m, x in shares.items())
    members = {
        member: Member(method=METHODS[member], params=fits[member].params, share=float(share))
        for member, share in shares.items()
        if share > 0
    }
    mixture: Mixture = {"members": members}
    if "flattening" not in learner.without:
        known = learner.sample.class_prior
        balance = balance_of(average, learner.sample.gold) if known is None else to_host(known)
        weights = learner.standing.weights if name == "blend" else np.ones(len(groups))
        mixture["flattening"] = flattening_for(misfit, balance, weights)
    return Choice(name, mixture, reason, groups, np.arange(len(groups)), fits, average)


def _with_plain(
    choice: Choice, learner: Learner, alike: np.ndarray | None = None, why: str = ""
) -> Choice:
    """Give plain voting its share, which is whole if some voters are `alike`, as `why` says."""
    plain = None if "plain" in learner.without else fit_plain(learner, alike)
    if plain is None or plain["member"]["share"] < 0.5:
        return choice._replace(plain=plain)
    reason = f"{why} {on_plain(plain['member']['share'])}".strip()
    return choice._replace(name="plain", reason=reason, plain=plain, doubt="")


def on_plain(share: float) -> str:
    """The sentence for a `share` of plain voting that is most of the weight."""
    return (
        f"The votes do not show who is more accurate, so {share:.0%} of the weight goes to plain "
        "voting."
    )


def _are_rules(learner: Learner) -> bool:
    """Whether the annotators look like rules, and most votes do not rise and fall with the others.

    The votes of rules with one label cannot. Without that test, a crowd with many who always give
    one answer would pass for rules.
    """
    residuals = learner.residuals
    return look_like_rules(*learner.votes) and not (
        residuals.chance_share < 1
        and np.average(learner.standing.weights > 0.5, weights=residuals.cast) > 0.5
    )


def _can_overrule(learner: Learner, outside: np.ndarray) -> bool:
    """Whether the annotators `outside` the groups agree enough to tell a source from the truth."""
    watched = outside[learner.residuals.watched]
    return learner.residuals.agreement.mean(np.outer(watched, watched), 1) >= FAINT


def _explained(learner: Learner, fit: Fit, groups: np.ndarray) -> tuple[bool, np.ndarray]:
    """Whether the groups explain the dependence, and how closely each one's errors go together.

    They do if little is left between them, or within them given their hidden labels. If much is,
    what a group shares may as well be truth that the others miss.
    """
    watched = groups[learner.residuals.watched]
    apart, dependence = watched[:, None] != watched, learner.dependence(fit)
    left = [dependence.total(apart)]
    if learner.supports_tree:
        left.append(learner.dependence_in_groups(fit).total(~apart))
    unexplained = sum(max(x - chance, 0) for x, chance in left)
    closeness = dependence.within(watched, len(groups))
    return unexplained <= UNEXPLAINED * dependence.total()[0], closeness


def _needs_tree(learner: Learner, groups: np.ndarray, given: bool) -> bool:
    """The two-level model drifts more easily than the blend, so it must have much to offer.

    Most votes must be in groups. Three groups fit the top level whatever their dependence, so it
    takes four to test it. And it has no account of who votes.
    """
    in_groups = np.average(np.bincount(groups)[groups] > 1, weights=learner.residuals.cast)
    testable = in_groups > 0.5 and groups.max() >= 3
    return (given or testable) and learner.presence_effect < INFORMATIVE


def _with_camps(choice: Choice, learner: Learner) -> Choice:
    """Warn if the groups rest on an assumption about which of two camps is independent."""
    if not learner.two_camps:
        return choice
    warning = (
        "The votes cannot settle which of two camps is right: auto takes those who agree the most "
        "to be repeating each other. Check some items."
    )
    return choice._replace(reason=f"{choice.reason} {warning}", doubt=TWO_CAMPS)
