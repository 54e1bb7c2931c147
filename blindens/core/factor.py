"""The two-level model of dependent annotators, for numbers.

    x[n, m] = offset[m] + slope[m] * (t[n] + u[n, g]) + e[n, m]

The item's value t is standard normal. Annotator m is in group g, whose members share the error u,
of variance shared[g], and has its own error e, of variance noise[m]. A vote may hold D numbers,
each with its own offset and t. All is normal, so every step is exact and linear in the votes.
But one wild vote would then count in full, so a vote far from the rest gets less weight.
"""

from typing import NamedTuple, TypedDict

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.ops import segment_max, segment_sum
from jaxtyping import Array, Float, Int

from blindens._kernels.compiling import jit
from blindens._kernels.packing import long_sums
from blindens.core.em import Convergence, add_past, iterate, zeros_from

REWEIGHINGS = 3  # of wild votes, each by its miss under the last weights

Sums = dict[str, Array]
"""The sufficient statistics of the M-step, by annotator or by group. s stands for t + u."""


class Loadings(TypedDict):
    """`shared` is by group, and 0 for a group of one."""

    offset: Float[Array, "M D"]
    slope: Float[Array, " M"]
    noise: Float[Array, " M"]
    shared: Float[Array, " M"]


class Numbers(NamedTuple):
    """Votes with their weights, `cast`, and cells: the votes of one group on one item."""

    value: Float[Array, "V D"]
    cast: Float[Array, " V"]
    annotator: Int[Array, " V"]
    cell: Int[Array, " V"]
    cell_item: Int[Array, " V"]
    cell_group: Int[Array, " V"]
    sure: Float[Array, " N"]  # the precision of each item's prior: 1


class Typical(NamedTuple):
    """The prior of an annotator: its slope, its noise, and the variance of its offset.

    Its error is at least `floor` times the middle vote's.
    """

    slope: float
    noise: float
    offsets: float
    floor: float = 0.6


class Normal(NamedTuple):
    mean: Float[Array, "N D"]
    variance: Float[Array, " N"]


def _beliefs(params: Loadings, votes: Numbers) -> tuple[Normal, Normal, Float[Array, " V"]]:
    """The posterior of each item's t, that of each cell's t + u, and each cell's E[u²]."""
    by, cells, items = votes.annotator, len(votes.cell), len(votes.sure)
    weight = votes.cast * (params["slope"] / params["noise"])[by]
    precision = segment_sum(weight * params["slope"][by], votes.cell, cells)
    pull = segment_sum(weight[:, None] * (votes.value - params["offset"][by]), votes.cell, cells)
    # However many members vote, a group's precision stays below 1 / shared.
    shared = params["shared"][votes.cell_group]
    kept = 1 / (1 + shared * precision)
    variance = 1 / (votes.sure + segment_sum(kept * precision, votes.cell_item, items))
    total = segment_sum(kept[:, None] * pull, votes.cell_item, items)
    mean = variance[:, None] * total

    t, doubt = mean[votes.cell_item], variance[votes.cell_item]
    seen = Normal(kept[:, None] * (t + shared[:, None] * pull), kept * (kept * doubt + shared))
    error = ((seen.mean - t) ** 2).mean(1) + (1 - kept) ** 2 * doubt + shared * kept
    return Normal(mean, variance), seen, error


def _prior(votes: Numbers) -> Normal:
    return Normal(jnp.zeros((len(votes.sure), votes.value.shape[1])), 1 / votes.sure)


def _tamed(params: Loadings, votes: Numbers, t: Normal, reach: Array) -> Numbers:
    """A vote that misses by more than `reach` standard deviations weighs as 1 / miss².

    Weights are relative to the item's best vote, so votes that agree on a rare value keep theirs.
    """
    by, item = votes.annotator, votes.cell_item[votes.cell]
    slope, shared = params["slope"][by], params["shared"][votes.cell_group[votes.cell]]
    miss = ((votes.value - params["offset"][by] - slope[:, None] * t.mean[item]) ** 2).mean(1)
    allowed = reach**2 * (params["noise"][by] + slope**2 * (t.variance[item] + shared))
    weight = (votes.cast > 0) / jnp.maximum(miss / allowed, 1)
    best = segment_max(weight, item, len(votes.sure))[item]
    return votes._replace(cast=votes.cast * weight / jnp.maximum(best, 1e-30))


@jit
def item_values(params: Loadings, votes: Numbers, reach: float) -> Normal:
    """The posterior of each item's t. With an infinite `reach`, it is that of the normal model."""

    def again(_: Array, t: Normal) -> Normal:
        return _beliefs(params, _tamed(params, votes, t, jnp.asarray(reach)))[0]

    return lax.fori_loop(0, REWEIGHINGS, again, _prior(votes))


def _floored(noise: Array, shared: Array, slope: Array, count: Array, floor: float) -> Array:
    """Annotators who look far more precise than the rest are as likely to share their errors.

    So `noise` and the group's `shared` error together are at least a part of the middle vote's.
    The middle is among those who follow the items, by a reliability of a fifth or more.
    """
    error = noise + slope**2 * shared
    order = error.argsort()
    below = (count * jnp.minimum(5 * slope**2 / (slope**2 + error), 1))[order].cumsum()
    least = floor * error[order[jnp.argmax(below >= below[-1] / 2)]]
    return noise + jnp.maximum(least - error, 0)


def _totals(terms: Sums, weight: Array, index: Array, count: int) -> Sums:
    """The weighted sums of each term by `index`, all in one pass."""
    columns = [x.reshape(len(index), -1) for x in terms.values()]
    sums = long_sums(weight[:, None] * jnp.concatenate(columns, 1), index, count)
    parts = jnp.split(sums, np.cumsum([x.shape[1] for x in columns[:-1]]), 1)
    return {k: x.reshape(count, *terms[k].shape[1:]) for k, x in zip(terms, parts, strict=True)}


def _step(
    params: Loadings, votes: Numbers, typical: Typical, smoothing: Array, past: Sums | None
) -> tuple[Loadings, Normal, Sums]:
    """Take one step of EM. Also gives the posterior and the sums that it used."""
    annotators = len(params["slope"])

    t, seen, error = _beliefs(params, votes)
    s, x = seen.mean[votes.cell], votes.value
    used = (segment_sum(votes.cast, votes.cell, len(votes.cell)) > 0).astype(float)
    by_vote = {
        "votes": jnp.ones_like(votes.cast),
        "s": s,
        "x": x,
        "ss": (s * s).mean(1) + seen.variance[votes.cell],
        "xs": (x * s).mean(1),
        "xx": (x * x).mean(1),
        "shared": params["shared"][votes.cell_group[votes.cell]],
    }
    sums = _totals(by_vote, votes.cast, votes.annotator, annotators)
    by_cell = {"errors": error, "cells": jnp.ones_like(used)}
    sums |= _totals(by_cell, used, votes.cell_group, annotators)
    sums = add_past(sums, past)
    count, sum_s, sum_x, ss, xs, xx = (sums[name] for name in ("votes", "s", "x", "ss", "xs", "xx"))
    pulled, hold = count + typical.noise / typical.offsets, smoothing * typical.noise
    firm = hold / typical.slope**2  # a slope is known to within a share of the typical one
    # Votes that hardly vary cannot have the typical slope, however precise that would make them.
    varied = jnp.maximum(xx - (sum_x**2).mean(1) / jnp.maximum(count, 1), 0)
    varied = (varied / (typical.slope**2 + typical.noise) + 1) / jnp.maximum(count, 1)
    expected = typical.slope * jnp.sqrt(jnp.minimum(2 * varied, 1))
    slope = (xs - (sum_x * sum_s).mean(1) / pulled + firm * expected) / (
        ss - (sum_s**2).mean(1) / pulled + firm
    )
    offset = (sum_x - slope[:, None] * sum_s) / pulled[:, None]
    cross = (offset * (count[:, None] * offset - 2 * (sum_x - slope[:, None] * sum_s))).mean(1)
    squares = jnp.maximum(xx - 2 * slope * xs + slope**2 * ss + cross, 0)
    of_group = sums["shared"] / jnp.maximum(count, 1e-9)
    noise = _floored((squares + hold) / (count + smoothing), of_group, slope, count, typical.floor)
    shared = sums["errors"] / jnp.maximum(sums["cells"], 1)
    return {"offset": offset, "slope": slope, "noise": noise, "shared": shared}, t, sums


@jit
def fit_loadings(
    start: Loadings,
    votes: Numbers,
    typical: Typical,
    past: Sums | None = None,
    *,
    smoothing: float,
    reach: float,
    max_iter: int,
    tol: float,
) -> tuple[Loadings, Sums, Convergence]:
    """Run EM on top of any `past` sums, until no parameter moves by `tol`.

    `smoothing` votes hold each annotator to the `typical` one.
    """

    def step(state: tuple) -> tuple[tuple[Loadings, Normal, Sums], Array]:
        params, tamed = state[0], _tamed(state[0], votes, state[1], jnp.asarray(reach))
        new, t, sums = _step(params, tamed, typical, jnp.asarray(smoothing), past)
        moves = [jnp.abs(new[name] - params[name]).max() for name in ("offset", "slope", "noise")]
        return (new, t, sums), jnp.max(jnp.array(moves))

    state = start, _prior(votes), zeros_from(step, (start, _prior(votes)))[0][2]
    (params, _, sums), ending = iterate(step, state, max_iter=max_iter, tol=tol)
    return params, sums, ending
