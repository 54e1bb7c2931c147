"""Which model of the votes `auto` believes, and why."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from blindens._kernels.arrays import to_host
from blindens.data.problem import Fit, balance_of
from blindens.methods.auto.blend import fit_blend
from blindens.methods.auto.learner import Learner, scaled
from blindens.methods.auto.mixture import Member, Mixture
from blindens.methods.auto.plain import PlainVoting, fit_plain, gold_records
from blindens.methods.base.method import Method
from blindens.methods.rules import Rules, look_like_rules
from blindens.methods.tree import Tree
from blindens.stats.dependence import FAINT
from blindens.stats.flattening import flattening_for
from blindens.stats.grouping import describe_groups, in_order
from blindens.stats.groups import Survey
from blindens.stats.standing import INFORMATIVE

UNEXPLAINED = 0.2  # the share of the dependence that groups may leave, and still be believed
ONE_SOURCE = 0.4  # a correlation of errors; a group of any size is then worth under three votes
UNSETTLED = 0.3  # a misfit that the user is warned of
RULES_EFFECT = 2.0  # rules are made of the features, which are thus heard twice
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
    learner: Learner,
    voter: np.ndarray,
    alike: np.ndarray,
    given: np.ndarray | None,
    without: Collection[str],
) -> Choice:
    """Rules or the two-level model where the votes show that one holds, and otherwise the blend.

    `voter` says which distinct voter each annotator is. `given` holds those voters' groups, and
    `alike` is the same for any that may be copies or may be right.
    """
    survey, each = learner.survey, np.arange(len(alike))
    if "rules" not in without and look_like_rules(*learner.votes) and not _informed(learner):
        reason = "Annotators give one label or abstain, so auto weighs them as rules, by precision."
        fit = scaled(Rules().fit(learner.sample, learner.key), learner.scale)
        choice = _only("rules", Rules(), fit, reason, each)._replace(effect=RULES_EFFECT)
        return _allowing(choice, learner, 1.0, np.ones(len(each)), without)

    groups = survey.find_groups() if given is None else given
    if alike.max() < each.max() and given is None:
        return _with_sources(learner, alike, groups, "Some annotators give the same votes", without)
    if groups.max() == each.max():
        return _with_plain(_blend(learner, "", groups, without), learner, without)
    found = f"{'Found' if given is None else 'Given'} {describe_groups(groups[voter])}"
    return _with_groups(learner, groups, found, given is not None, without)


def _with_groups(
    learner: Learner, groups: np.ndarray, found: str, given: bool, without: Collection[str]
) -> Choice:
    survey, each = learner.survey, np.arange(len(groups))
    fit = scaled(survey.fit_grouped(groups), learner.scale)
    explained, closeness = _explained(survey, fit, groups)
    has_tree, close = survey.supports_tree and "tree" not in without, closeness >= ONE_SOURCE
    if explained and has_tree and _needs_tree(learner, groups, given):
        reason = f"{found}; they explain the dependence, so auto decodes the two-level model."
        choice = _with_camps(_only("tree", Tree(), fit, reason, groups), survey)
        choice = _allowing(choice, learner, 0.0, np.ones(len(groups)), without)
    elif not (explained and close.any()) or "copies" in without:
        reason = f"{found}, though not so closely or so exclusively that a group counts once."
        choice = _blend(learner, reason, groups, without, fit if has_tree and given else None)
    else:
        sources = in_order(np.where(close[groups], groups, len(groups) + each))
        known = given or _can_overrule(survey, ~close[groups])
        return _with_sources(learner, sources, groups, found, without, known=known)
    return _with_plain(choice, learner, without)


def _with_sources(
    learner: Learner,
    sources: np.ndarray,
    groups: np.ndarray,
    found: str,
    without: Collection[str],
    *,
    known: bool = False,
) -> Choice:
    """Voters who share one of the `sources` repeat each other, or else are the only experts.

    Unless they are `known` to repeat, only gold can tell: by their record beside the others'.
    """
    records = gold_records(learner)
    if not known and records[np.bincount(sources)[sources] > 1].sum() >= 1:
        return _blend(learner, f"{found}, and the gold bears them out.", groups, without)
    if known or records.any():
        reason = f"{found}. A group that repeats one source counts once."
        merged = learner.merged(sources)
        choice = _with_camps(_blend(merged, reason, groups, without), learner.survey)
        return _with_plain(choice._replace(speaker=sources), merged, without)
    reason = f"{found}. They may repeat one source, or be the only experts. {CHECK}"
    choice = _with_plain(
        _blend(learner, reason, groups, without), learner, without, sources, reason
    )
    return choice._replace(doubt=EXPERTS_OR_COPIES)


def _blend(
    learner: Learner,
    reason: str,
    groups: np.ndarray,
    without: Collection[str],
    tree: Fit | None = None,
) -> Choice:
    mixture, misfit, effect, fits, average = fit_blend(learner, tree, without)
    how = "an average of several models" if learner.has_matrices else "one accuracy each"
    reason = f"{reason} Auto weighs the annotators by {how}.".strip()
    if learner.presence_effect >= INFORMATIVE:
        reason += " Who votes on an item tells of its class, and auto counts that too."
    if unsettled := misfit.least >= UNSETTLED:
        reason += (
            f" The labels leave {misfit.estimate:.0%} of the annotators' agreement unexplained, so "
            f"auto stays near majority vote. {CHECK}"
        )
    choice = Choice("blend", mixture, reason, groups, np.arange(len(groups)), fits, average, effect)
    choice = choice._replace(doubt=SHARED_MISTAKES if unsettled else "")
    left = learner.survey.residuals.misfit(learner.survey.unexplained).estimate
    return _allowing(choice, learner, left, learner.standing.weights, without)


def _only(name: str, method: Method, fit: Fit, reason: str, groups: np.ndarray) -> Choice:
    mixture: Mixture = {"members": {name: Member(method=method, params=fit.params, share=1.0)}}
    average = np.array(to_host(fit.probabilities))
    return Choice(name, mixture, reason, groups, np.arange(len(groups)), {name: fit}, average)


def _allowing(
    choice: Choice, learner: Learner, misfit: float, weights: np.ndarray, without: Collection[str]
) -> Choice:
    """Add to the choice an allowance for errors that the whole panel shares."""
    if "flattening" in without:
        return choice
    sample = learner.sample
    known = sample.class_prior
    balance = balance_of(choice.average, sample.gold) if known is None else to_host(known)
    flattening = flattening_for(misfit, balance, weights)
    return choice._replace(mixture={**choice.mixture, "flattening": flattening})


def _with_plain(
    choice: Choice,
    learner: Learner,
    without: Collection[str],
    alike: np.ndarray | None = None,
    why: str = "",
) -> Choice:
    """Give plain voting its share, which is whole if some voters are `alike`, as `why` says."""
    plain = None if "plain" in without else fit_plain(learner, alike)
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


def _informed(learner: Learner) -> bool:
    """Whether most votes rise and fall with the others, as those of rules with one label cannot.

    A crowd with many who always give one answer would otherwise pass for rules.
    """
    residuals = learner.survey.residuals
    return residuals.chance_share < 1 and bool(
        np.average(learner.standing.weights > 0.5, weights=residuals.cast) > 0.5
    )


def _can_overrule(survey: Survey, outside: np.ndarray) -> bool:
    """Whether the annotators `outside` the groups agree enough to tell a source from the truth."""
    watched = outside[survey.residuals.watched]
    return survey.residuals.agreement.mean(np.outer(watched, watched), 1) >= FAINT


def _explained(survey: Survey, fit: Fit, groups: np.ndarray) -> tuple[bool, np.ndarray]:
    """Whether the groups explain the dependence, and how closely each one's errors go together.

    They do if little is left between them, or within them given their hidden labels. If much is,
    what a group shares may as well be truth that the others miss.
    """
    watched = groups[survey.residuals.watched]
    apart, dependence = watched[:, None] != watched, survey.dependence(fit)
    left = [dependence.total(apart)]
    if survey.supports_tree:
        left.append(survey.dependence_in_groups(fit).total(~apart))
    unexplained = sum(max(x - chance, 0) for x, chance in left)
    return unexplained <= UNEXPLAINED * dependence.total()[0], dependence.within(
        watched, len(groups)
    )


def _needs_tree(learner: Learner, groups: np.ndarray, given: bool) -> bool:
    """The two-level model drifts more easily than the blend, so it must have much to offer.

    Most votes must be in groups. Three groups fit the top level whatever their dependence, so it
    takes four to test it. And it has no account of who votes.
    """
    in_groups = np.average(np.bincount(groups)[groups] > 1, weights=learner.survey.residuals.cast)
    return (
        given or (in_groups > 0.5 and groups.max() >= 3)
    ) and learner.presence_effect < INFORMATIVE


def _with_camps(choice: Choice, survey: Survey) -> Choice:
    """Warn if the groups rest on an assumption about which of two camps is independent."""
    if not survey.two_camps:
        return choice
    warning = (
        "The votes cannot settle which of two camps is right: auto takes those who agree the most "
        "to be repeating each other. Check some items."
    )
    return choice._replace(reason=f"{choice.reason} {warning}", doubt=TWO_CAMPS)
