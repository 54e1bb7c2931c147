"""The average of models that `auto` takes, unless a tree of groups describes the votes.

A better likelihood is no sign of better labels, so the shares are set by rule. The rule follows the
misfit: the share of the annotators' agreement that the class does not explain.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import PRNGKeyArray

from blindens._kernels.arrays import to_host
from blindens.data.panels import on_host
from blindens.data.problem import Fit, Problem
from blindens.methods.auto.learner import Learner
from blindens.methods.auto.mixture import Member, Mixture
from blindens.methods.base.method import Method
from blindens.methods.rules import Rules
from blindens.methods.shrunk import Shrunk
from blindens.methods.tree import Tree
from blindens.stats.dependence import Misfit
from blindens.stats.shrunk_em import Schedule, fit_independent
from blindens.stats.standing import standing

HOPELESS = 0.45  # the misfit from which no model is followed past one step; fitted on real sets
# The models fail on different panels. Confusion matrices guard against biased annotators. One
# accuracy each guards against too few votes for a matrix, and annotators who repeat each other.
# The matrices after one step of EM guard against drift.
SHARES = {"confusion": 0.5, "one_coin": 0.25, "one_step": 0.25}
# The method whose posterior reads each member. `Rules` takes any weighted vote.
METHODS: dict[str, Method] = {
    "confusion": Shrunk(),
    "one_step": Shrunk(),
    "one_coin": Rules(),
    "tree": Tree(),
}


class Blend(NamedTuple):
    """The fitted average, the misfit, the typical design effect, and the members' fits."""

    mixture: Mixture
    misfit: Misfit
    effect: float
    fits: dict[str, Fit]
    average: np.ndarray  # of their posteriors


def fit_blend(learner: Learner, tree: Fit | None, without: Collection[str]) -> Blend:
    """Fit and average the models. `tree` is the two-level model of any groups that the user gave.

    The model with one accuracy each divides a vote's log odds by its annotator's design effect,
    relative to the average. It stands alone where matrices would far outnumber the votes. The worse
    the fit, the further EM can drift from the meaning of the classes, so a further share, which is
    the square of the misfit over `HOPELESS`, goes to the matrices after one step.
    """
    survey, residuals = learner.survey, learner.survey.residuals
    if "blend" in without:
        without = {*without, "one_coin", "one_step", "caution"}
    effect = residuals.design_effect(survey.unexplained)
    typical = float(np.average(effect, weights=residuals.cast))
    weights = None if "weights" in without else typical / effect
    fits: dict[str, Fit] = {"one_coin": learner.fit(weights, matrices=False)}
    misfit, caution = residuals.misfit(survey.unexplained), 0.0
    if learner.has_matrices:
        fits |= {"confusion": learner.first, "one_step": learner.fit(matrices=True, max_iter=1)}
        misfit = residuals.misfit(survey.dependence(fits["one_step"]))
        caution = 0.0 if "caution" in without else min(misfit.least / HOPELESS, 1) ** 2
    shares = {name: SHARES[name] for name in fits if name not in without or len(fits) == 1}
    if tree is not None:
        fits["tree"], shares["tree"] = tree, sum(shares.values()) / 2
    shares = {name: (1 - caution) * x / sum(shares.values()) for name, x in shares.items()}
    if caution:
        shares["one_step"] += caution
    average: Any = sum(
        np.float32(x) * to_host(fits[name].probabilities) for name, x in shares.items()
    )
    members = {
        name: Member(method=METHODS[name], params=fits[name].params, share=float(share))
        for name, share in shares.items()
        if share > 0
    }
    return Blend({"members": members}, misfit, typical, fits, average)


def updated(
    mixture: Mixture, problem: Problem, key: PRNGKeyArray
) -> tuple[Mixture, dict[str, Fit]]:
    """The mixture once each member has taken in a batch of new items, and each one's fit."""
    fits: dict[str, Fit] = {}
    pooling = standing(*on_host(problem.panel)).weights
    for name, one in mixture["members"].items():
        if "skill_votes" in one["params"]:
            schedule = Schedule(max_iter=1) if name == "one_step" else Schedule()
            fits[name] = fit_independent(problem, one["params"], schedule, pooling, resume=True)
        else:
            fits[name] = one["method"].update(one["params"], problem, key)
    new = mixture.copy()
    new["members"] = {
        name: {**one, "params": fits[name].params} for name, one in mixture["members"].items()
    }
    return new, fits
