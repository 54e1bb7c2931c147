"""The default method: it tests how the annotators depend on each other, and fits accordingly."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Literal, NotRequired, TypedDict

import jax
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import to_host
from blindens._util.memory import affords_matrices
from blindens.data.padding import by_blocks, padded
from blindens.data.panels import on_host
from blindens.data.problem import Fit, Params, Problem, Size, balance_of
from blindens.methods.auto.blend import updated
from blindens.methods.auto.choice import Choice, choose, on_plain
from blindens.methods.auto.learner import Learner
from blindens.methods.auto.mixture import Mixture, averaged, flattened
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
    """Start from the pooled votes, and leave them only as far as the votes give reason to.

    Attributes:
        without: Parts to switch off, for ablations.
        text: How text features become numbers: TF-IDF and "svd", or "lda" topics.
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
        learner = Learner(sample, cast, scale, key, presence="presence" not in self.without)
        choice = choose(learner, voter, alike[firsts], given, self.without)

        params: AutoParams = {"voter": choice.speaker[voter], "mixture": choice.mixture}
        if choice.plain is not None:
            params["plain"] = choice.plain
        posterior: Any = (
            _decoded(
                params,
                padded(Problem(panel=merge_copies(sample.panel, choice.speaker))),
                choice.average,
            )
            if scale == 1
            else _by_votes(params, problem)
        )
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
            notices=_notices(choice, given),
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
        """Each model goes on from its counts. The choice, shares, weights and features stay."""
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


def _notices(choice: Choice, given: np.ndarray | None) -> tuple[str, ...]:
    if given is None:
        return ()
    if choice.name == "rules":
        return ("Rules are weighed one by one, so the groups were not used.",)
    return group_notices(tuple(given), pairs=False)
