"""The default method: it tests how the annotators depend on each other, and fits accordingly."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Literal, NotRequired, TypedDict

import jax
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import to_host
from blindens._util.memory import affords_matrices
from blindens._util.wording import UNSETTLED
from blindens.data.padding import by_blocks, padded
from blindens.data.panels import on_host
from blindens.data.problem import Fit, Params, Problem, Size, balance_of
from blindens.methods.auto.choice import Choice, choose, on_plain
from blindens.methods.auto.learner import Learner
from blindens.methods.auto.mixture import Mixture, averaged, flattened, updated
from blindens.methods.auto.plain import PlainVoting, plain_posterior, with_votes
from blindens.methods.base.method import Method
from blindens.stats.copies import find_copies, merge_copies
from blindens.stats.dependence import Residuals
from blindens.stats.grouping import group_notices, with_newcomers
from blindens.stats.groups import sample_of

Part = Literal[
    "rules",
    "copies",
    "presence",
    "tree",
    "blend",
    "weights",
    "one_coin",
    "caution",
    "flattening",
    "plain",
]


class AutoParams(TypedDict):
    """Which voter each annotator counts as, the model of their votes, and that of features."""

    voter: np.ndarray
    mixture: Mixture
    plain: NotRequired[PlainVoting]
    features: NotRequired[Params]
    prior: NotRequired[Any]


@dataclass(frozen=True, kw_only=True)
class Auto(Method[AutoParams], padding=True):
    """The default for labels: it tests how the annotators depend on each other, and fits to suit.

    No one model wins everywhere, and a better likelihood does not mean better labels. So `Auto`
    starts from a weighted vote, and leaves it only as far as the votes give reason to. The method
    is this project's own. It never sees the truth, but public sets guided its design, so expect
    somewhat less on new data. It works in these steps:

    1. Annotators who are copies of each other are counted once.
    2. Each vote is compared with the other votes on its item. That gives each annotator a weight in
       the vote from which every model starts.
    3. A model is chosen. It is `Rules` if much of the vote comes from annotators who give one label
       or abstain, and `Tree` if groups hold most of the votes and explain the shared errors.
       Otherwise it is an average of three models of independent annotators, in which a group that
       repeats one source has one vote.
    4. As far as chance could explain the annotators' agreement, weight goes to plain voting.
    5. The probabilities are flattened, to allow for errors that the whole panel shares.
    6. Any features are taken in as further evidence, as far as they predict left-out items' votes.
       A saved model then holds the encoded features of up to 1,000 items.

    `result.diagnostics["summary"]` says what it chose. Where the votes cannot settle who is right,
    a notice says so. A large dense panel is fitted on a sample of 65,536 items, or more with many
    classes, and then labelled whole. Where confusion matrices would far outnumber the votes, the
    model with one accuracy per annotator stands alone. If you give groups that step 3 does not use,
    their `Tree` takes a third of the average.

    `aggregate` first fits without any gold labels, and then learns from them as a correction. A fit
    that does see gold holds those items at their class, and counts them toward each annotator's
    record. They are seldom a random sample, so they do not set the class balance. Gold can also
    tell whether a group repeats one source or holds the only experts. A known class balance is held
    fixed, except that among rules and in plain voting it only settles ties.

    Attributes:
        without: The parts to switch off, for ablations. "copies" is step 1, "rules" and "tree" are
            the choices of step 3, "plain" is step 4, and "flattening" is step 5. Without "blend",
            shrunk confusion matrices stand in for the average. "one_coin" is its model with one
            accuracy per annotator, "weights" is that model's discount for annotators who err
            together, and "caution" keeps EM near its start where the model fits badly. "presence"
            is the evidence in who voted on an item, as with rules beside classifiers, or teams with
            their own items. A saved model applies it to new items, so switch it off if those will
            be assigned in another way.
        text: How raw text becomes features: TF-IDF reduced by "svd", or "lda" topics.

    Examples:
        >>> from blindens import aggregate
        >>> result = aggregate("examples/judges_votes.csv", method=Auto())
        >>> result.diagnostics["chose"]
        'tree'
    """

    uses_groups: ClassVar[bool] = True
    uses_features: ClassVar[Literal["optional"]] = "optional"

    without: tuple[Part, ...] = ()
    text: Literal["svd", "lda"] = "svd"

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[AutoParams]:
        sample = sample_of(replace(problem, features=None, groups=None), key)
        cast = on_host(sample.panel)
        voter = alike = np.arange(sample.panel.annotators)
        if "copies" not in self.without:
            voter, alike = find_copies(*cast)
        firsts = np.unique(voter, return_index=True)[1]
        if copies := len(voter) - voter.max() - 1:
            sample = replace(sample, panel=merge_copies(sample.panel, voter))
            cast = on_host(sample.panel)
        given = None
        if problem.groups is not None:
            given = np.unique(np.array(problem.groups)[firsts], return_inverse=True)[1]
        scale = problem.panel.items / sample.panel.items
        learner = Learner(sample, cast, key, scale, self.without)
        choice = choose(learner, voter, alike[firsts], given)

        params: AutoParams = {"voter": choice.speaker[voter], "mixture": choice.mixture}
        if choice.plain is not None:
            params["plain"] = choice.plain
        if scale == 1:
            spoken = padded(Problem(panel=merge_copies(sample.panel, choice.speaker)))
            posterior: Any = _decoded(params, spoken, choice.average)
        else:
            posterior = _by_votes(params, problem)
        if problem.gold is not None:
            gold = to_host(problem.gold)
            posterior[gold >= 0] = np.eye(sample.panel.classes)[gold[gold >= 0]]
        sentences = [choice.reason]
        if copies:
            sentences.append(f"Copies of an annotator count once, which drops {copies:,}.")
        if problem.features is not None:
            from blindens.methods.auto.features import fit_features

            known = problem.class_prior
            params["prior"] = balance_of(posterior, problem.gold) if known is None else known
            merged = replace(problem, panel=merge_copies(problem.panel, params["voter"]))
            params["features"], posterior, sentence = fit_features(
                merged, posterior, params["prior"], key, choice.effect
            )
            sentences.append(sentence)
        return Fit(
            params=params,
            probabilities=jax.device_put(posterior),
            diagnostics={"chose": choice.name, **_diagnostics(params, choice.fits)},
            groups=tuple(choice.groups[voter].tolist()),
            voters=tuple(voter.tolist()),
            notices=tuple(_notices(choice, given)),
            summary=" ".join(sentences),
        )

    def posterior(self, params: AutoParams, problem: Problem) -> Float[Array, "N K"]:
        posterior = jax.device_put(_by_votes(params, problem))
        if problem.features is None or "features" not in params:
            return posterior
        from blindens.methods.auto.features import apply_features

        panel = merge_copies(problem.panel, np.asarray(params["voter"]))
        return apply_features(
            params["features"], problem.features, posterior, params["prior"], panel
        )

    def update(self, params: AutoParams, problem: Problem, key: PRNGKeyArray) -> Fit[AutoParams]:
        """Let each model go on from its counts, and plain voting give way as the votes add up.

        The choice of model, its shares and weights, the presence, the copies and the use of
        features stay as first fitted.
        """
        voter = np.array(with_newcomers(params["voter"], problem.panel.annotators))
        merged = replace(problem, panel=merge_copies(problem.panel, voter))
        new: AutoParams = {**params, "voter": voter}
        new["mixture"], fits = updated(params["mixture"], merged, key)
        if "plain" in params:
            residuals = Residuals(*on_host(merged.panel), np.random.default_rng(0))
            new["plain"] = with_votes(params["plain"], residuals)
        probabilities = jax.device_put(by_blocks(partial(_by_votes, new), problem))
        summary = ""
        if _plain_share(params) >= 0.5:
            share, enough = _plain_share(new), "There are now votes enough to weigh each annotator."
            summary = on_plain(share) if share >= 0.5 else enough
        return Fit(
            params=new,
            probabilities=probabilities,
            diagnostics=_diagnostics(new, fits),
            summary=summary,
        )

    def memory(self, size: Size) -> int:
        if not affords_matrices(size.annotators, size.classes, size.votes):
            size = size._replace(items=size.items + size.annotators, annotators=0)
        return 2 * super().memory(size)


def _by_votes(params: AutoParams, problem: Problem) -> np.ndarray:
    merged = Problem(panel=merge_copies(problem.panel, np.asarray(params["voter"])))
    return _decoded(params, merged, averaged(params["mixture"], merged))


def _decoded(params: AutoParams, merged: Problem, average: np.ndarray) -> np.ndarray:
    """Finish the posterior from the mixture's `average` on merged, perhaps padded, votes."""
    posterior = flattened(params["mixture"], merged, average)
    if share := _plain_share(params):
        plain = plain_posterior(params["plain"], merged)[: len(average)]
        return share * plain + (1 - share) * posterior
    return posterior


def _plain_share(params: AutoParams) -> float:
    return params["plain"]["member"]["share"] if "plain" in params else 0.0


def _diagnostics(params: AutoParams, fits: Mapping[str, Fit]) -> dict[str, Any]:
    """The shares, and how the iterations of the models that have one ended."""
    plain = _plain_share(params)
    shares = {
        name: (1 - plain) * one["share"] for name, one in params["mixture"]["members"].items()
    }
    shares = {name: share for name, share in (shares | {"plain": plain}).items() if share > 0}
    endings = [fits[name].diagnostics for name in shares if name not in ("plain", "one_step")]
    return {
        "shares": shares,
        "iterations": max((int(ending["iterations"]) for ending in endings), default=0),
        "converged": all(ending["converged"] for ending in endings),
    }


def _notices(choice: Choice, given: np.ndarray | None) -> Iterator[str]:
    if choice.doubt:
        yield (
            f"{UNSETTLED}: {choice.doubt}. Check a random sample of items "
            "before you rely on the labels."
        )
    if given is not None and choice.name == "rules":
        yield "Rules are weighed one by one, so the groups were not used."
    elif given is not None:
        yield from group_notices(tuple(given))
