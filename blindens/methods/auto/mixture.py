"""A weighted average of fitted methods. A model file holds every number that it uses."""

from functools import partial
from typing import Any, NotRequired, TypedDict

import numpy as np
from jaxtyping import Array, Float

from blindens._kernels.arrays import normalise, softmax, to_host
from blindens._kernels.compiling import jit
from blindens._kernels.padding import pad
from blindens._kernels.panel import Panel
from blindens.data.problem import Params, Problem
from blindens.methods.base.method import Method
from blindens.stats.flattening import Flattening, flatten


class Member(TypedDict):
    """A fitted method, its share of the average, and what its log-scores are divided by."""

    method: Any
    params: Params
    share: float
    temperature: float


class Mixture(TypedDict):
    """The members' shares sum to 1."""

    members: dict[str, Member]
    flattening: NotRequired[Flattening]


def member(method: Method, params: Params, share: float = 1.0) -> Member:
    """A member that is not tempered, as only those of version 1 files are."""
    return {
        "method": method,
        "params": params,
        "share": float(share),
        "temperature": 1.0,
    }


def opinion(one: Member, problem: Problem) -> Float[np.ndarray, "N K"]:
    """A member's posterior."""
    if one["temperature"] == 1:
        return to_host(one["method"].posterior(one["params"], problem))
    return to_host(_tempered(one["method"], one["params"], problem, one["temperature"]))


@partial(jit, static_argnums=0)
def _tempered(method: Any, params: Params, problem: Problem, temperature: float) -> Array:
    """It acts on log-scores: a large panel's probabilities have already underflowed."""
    return softmax(method.log_scores(params, problem) / temperature)[0]


def averaged(mixture: Mixture, problem: Problem) -> Float[np.ndarray, "N K"]:
    """The members' average."""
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


@jit
def _shares(panel: Panel, weights: Array) -> Array:
    return normalise(panel.tallies(weights))
