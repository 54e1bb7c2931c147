"""An average of models, for votes whose dependence no one model describes.

A better likelihood is then no sign of better labels, so the shares are set by rule.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import jax
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from blindens.core.arrays import softmax, to_host
from blindens.core.compiling import jit
from blindens.methods.base import Method, Params, Problem, Size
from blindens.methods.ebcc import EBCC
from blindens.methods.em import EMMethod
from blindens.methods.grouping import Survey
from blindens.methods.majority import Majority
from blindens.methods.one_coin import OneCoin
from blindens.methods.rules import Rules
from blindens.methods.shrunk import Shrunk
from blindens.methods.tree import Tree

FREE, ANCHORED = Shrunk(strength=5), Shrunk(anchor=0.25)
TREE_SHARE = 1 / 3
DOUBT = 1.5  # shared errors per unit of dissent and of the common factor's loading
RULE_ITEMS = 10  # what the shares set by rule are worth, beside gold items
SUBTYPE_BYTES = 2**30

SUBTYPES = EBCC(restarts=1, max_iter=100, tol=1e-3)
WEIGHTED_VOTE = OneCoin(shrinkage=5, tol=1e-4)
COOLED = {"shrunk": FREE, "anchored": FREE, "ebcc": SUBTYPES, "one_coin": WEIGHTED_VOTE}
UNCOOLED: dict[str, Method] = {"rules": Rules(), "tree": Tree(), "majority": Majority()}
CAUTIOUS = "one_coin", "majority"


def alone(name: str, params: Params) -> Params:
    """A blend of one model."""
    return _blend({name: params}, {name: 1.0}, temperature=1.0, doubt=0.0)


def _blend(
    members: Params, shares: dict[str, float], *, temperature: float, doubt: float
) -> Params:
    return {
        "members": members,
        "shares": {name: np.float32(share) for name, share in shares.items()},
        "temperature": np.float32(temperature),
        "doubt": np.float32(doubt),
    }


def fit_blend(
    survey: Survey, common: float, tree: Params | None, key: PRNGKeyArray, without: Collection[str]
) -> Params:
    """Fit the members, and set their shares.

    Args:
        survey: The problem and the dependence in it.
        common: The residual correlation between annotators of different groups.
        tree: A two-level model that is plausible but unproven.
        key: For EBCC's start.
        without: The parts to leave out.
    """
    problem, panel = survey.problem, survey.problem.panel
    effect = survey.redundancy()
    typical = float(np.average(effect, weights=survey.cast))
    weights = np.ones_like(effect) if "weights" in without else typical / effect
    members = {"shrunk": FREE.fit_weighted(problem, weights).params}
    if "anchor" not in without:
        members["anchored"] = ANCHORED.fit_weighted(problem, weights).params
    size = Size(panel.items, panel.annotators, panel.classes, 0)
    if "subtypes" not in without and SUBTYPES.memory(size) <= SUBTYPE_BYTES:
        members["ebcc"] = _parameters(SUBTYPES, problem, key)

    # The more labels the independent fit overturns, the more of it may be drift.
    votes = to_host(Majority().posterior({}, problem))
    fitted = to_host(survey.independent.probabilities)
    overturned = (votes.argmax(1) != fitted.argmax(1)).mean()
    caution = 0.0 if "caution" in without else min(2 * overturned, 1.0)
    caution = caution if problem.gold is None else min(caution, 0.9)
    shares = dict.fromkeys(members, (1 - caution) / len(members)) | dict.fromkeys(
        CAUTIOUS, caution / 2
    )
    if tree is not None:
        members["tree"] = tree
        shares = {name: share * (1 - TREE_SHARE) for name, share in shares.items()}
        shares["tree"] = TREE_SHARE
    even = jax.device_put(np.full(panel.classes, 1 / panel.classes, np.float32))
    balanced = problem if problem.class_prior is not None else replace(problem, class_prior=even)
    members |= {"one_coin": _parameters(WEIGHTED_VOTE, balanced, key), "majority": {}}

    doubt = 0.0 if "doubt" in without else min(DOUBT * np.sqrt(max(common, 0)), 1.0)
    blend = _blend(
        members, shares, temperature=1.0 if "temperature" in without else typical, doubt=doubt
    )
    return blend if problem.gold is None else _stacked(blend, problem)


def _stacked(blend: Params, problem: Problem) -> Params:
    """Move the shares toward the members that predict the gold items: EM for mixture weights."""
    gold = to_host(problem.gold)
    rows, opinions = np.flatnonzero(gold >= 0), _opinions(blend, problem)
    likelihood = np.stack([opinion[rows, gold[rows]] + 1e-6 for opinion in opinions.values()], 1)
    shares = by_rule = np.array([blend["shares"][name] for name in opinions])
    for _ in range(100):
        credit = likelihood * shares / (likelihood @ shares)[:, None]
        shares = (credit.sum(0) + RULE_ITEMS * by_rule) / (len(rows) + RULE_ITEMS)
    return {**blend, "shares": dict(zip(opinions, shares.astype(np.float32), strict=True))}


def _opinions(blend: Params, problem: Problem) -> dict[str, np.ndarray]:
    """Each member's posterior. Those that take the votes to be independent are cooled."""
    opinions = {}
    for name in sorted(blend["members"]):
        params = blend["members"][name]
        if name in UNCOOLED:
            opinions[name] = to_host(UNCOOLED[name].posterior(params, problem))
        else:
            opinions[name] = to_host(_cooled(COOLED[name], params, problem, blend["temperature"]))
    return opinions


@partial(jit, static_argnums=0)
def _cooled(method: EMMethod | EBCC, params: Params, problem: Problem, temperature: Array) -> Array:
    """Cooling acts on log-scores: a large panel's probabilities have already underflowed."""
    return softmax(method.log_scores(params, problem) / temperature)[0]


@partial(jit, static_argnums=0)
def _parameters(method: Method, problem: Problem, key: PRNGKeyArray) -> Params:
    """A fit's parameters alone, so that the rest of it is not compiled."""
    return method.fit(problem, key).params


def blend_posterior(blend: Params, problem: Problem) -> Float[np.ndarray, "N K"]:
    """The members' average, less confident where annotators dissent from its label."""
    opinions = _opinions(blend, problem)
    posterior = sum(
        np.float32(blend["shares"][name]) * opinion for name, opinion in opinions.items()
    )
    assert isinstance(posterior, np.ndarray)
    if blend["doubt"] > 0:
        support = np.take_along_axis(opinions["majority"], posterior.argmax(1)[:, None], 1)
        classes = posterior.shape[1]
        flattening = np.minimum(
            np.float32(blend["doubt"]) * (1 - support) * classes / (classes - 1), 0.9
        )
        posterior += flattening * (1 / classes - posterior)
    return posterior
