"""A weighted average of fitted methods. A model file holds every number that it uses."""

from typing import NotRequired, TypedDict

import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import normalise, to_host
from blindens._kernels.compiling import jit
from blindens._kernels.padding import pad
from blindens._kernels.panel import Panel
from blindens.data.panels import on_host
from blindens.data.problem import Fit, Params, Problem
from blindens.methods.base.method import Method
from blindens.stats.flattening import Flattening, flatten
from blindens.stats.shrunk_em import Schedule, fit_independent
from blindens.stats.standing import standing


class Member(TypedDict):
    """A fitted method, and its share of the average."""

    method: Method
    params: Params
    share: float


class Mixture(TypedDict):
    """The members' shares sum to 1."""

    members: dict[str, Member]
    flattening: NotRequired[Flattening]


def opinion(one: Member, problem: Problem) -> Float[np.ndarray, "N K"]:
    """A member's posterior, on the host."""
    return to_host(one["method"].posterior(one["params"], problem))


def averaged(mixture: Mixture, problem: Problem) -> Float[np.ndarray, "N K"]:
    """Average the posteriors of the mixture's members."""
    members = mixture["members"].values()
    return sum(np.float32(one["share"]) * opinion(one, problem) for one in members)  # type: ignore[return-value]


def flattened(mixture: Mixture, problem: Problem, posterior: np.ndarray) -> np.ndarray:
    """Make the average less confident, in place, where annotators dissent from its label."""
    if "flattening" in mixture:
        flattening, panel, shares = mixture["flattening"], problem.panel, None
        if flattening["per_dissent"]:
            weights = pad(flattening["weights"], panel.annotators, 1)
            shares = to_host(_shares(panel, weights))[: len(posterior)]
        flatten(flattening, posterior, shares)
    return posterior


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


@jit
def _shares(panel: Panel, weights: Array) -> Array:
    return normalise(panel.tallies(weights))
