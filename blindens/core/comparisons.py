"""Bradley and Terry's model of paired comparisons, with ties, and with judges who differ.

    z = slope[m] * (score[left] - score[right]) + bias[m]
    P(left wins) : P(right wins) : P(tie) = exp(z / 2) : exp(-z / 2) : exp(tie[m])

Ties are as in Davidson (1970). Judge m's slope is its reliability: 0 if it ignores the systems, and
negative if it prefers the worse one. Its bias is its log odds for the left one of two equals.
"""

from typing import NamedTuple, TypedDict

import jax
import jax.numpy as jnp
from jax.ops import segment_sum
from jax.scipy.sparse.linalg import cg
from jaxtyping import Array, Float, Int

from blindens._kernels.compiling import jit
from blindens.core.em import Convergence, add_past, iterate, zeros_from

LEFT, RIGHT, TIE = range(3)
SCORE_SPREAD = 2.0  # of the prior, in log odds; it keeps finite a system that never loses
LEAN_SPREAD = 0.5  # of the prior on the bias that all judges share
HABIT_SPREADS = 0.5, 0.5, 1.0  # of the priors on a judge's slope, own bias and tie
MOST_STEP = 1.5  # in log odds; Newton's method overshoots where the probabilities are extreme


class Strengths(TypedDict):
    """`habits` has each judge's slope, bias and tie. The bias adds to the `lean` that all share."""

    score: Float[Array, " S"]
    lean: Float[Array, ""]
    habits: Float[Array, "M 3"]


class Matches(NamedTuple):
    """Votes, with the sides as they were shown. A vote of `weight` 0 is padding."""

    left: Int[Array, " V"]
    right: Int[Array, " V"]
    judge: Int[Array, " V"]
    outcome: Int[Array, " V"]
    weight: Float[Array, " V"]


class Sums(TypedDict):
    """What some votes say of each parameter: its precision, and that times its estimate."""

    score: Float[Array, "S 2"]
    habits: Float[Array, "M 3 4"]


class Moments(NamedTuple):
    """Each vote's chances, under the names of its outcomes."""

    left: Float[Array, " V"]
    right: Float[Array, " V"]
    tie: Float[Array, " V"]

    @property
    def mean(self) -> Float[Array, " V"]:
        """Of the vote's points: a half if the left wins, minus a half if it loses, or else 0."""
        return (self.left - self.right) / 2

    @property
    def variance(self) -> Float[Array, " V"]:
        """Of those points."""
        return self.left * self.right + self.tie * (self.left + self.right) / 4


def points(outcome: Int[Array, " V"]) -> Float[Array, " V"]:
    """The sufficient statistic of z."""
    return ((outcome == LEFT) * 1.0 - (outcome == RIGHT)) / 2


@jit
def chances(params: Strengths, votes: Matches) -> Moments:
    """The probability of each outcome of each vote."""
    slope, bias, tie = params["habits"].T
    gap = params["score"][votes.left] - params["score"][votes.right]
    z = slope[votes.judge] * gap + (bias + params["lean"])[votes.judge]
    odds, tied = jnp.exp(jnp.clip(z, -20, 20) / 2), jnp.exp(tie)[votes.judge]
    total = odds + 1 / odds + tied
    return Moments(odds / total, 1 / (odds * total), tied / total)


def _score_step(params: Strengths, votes: Matches, past: Array) -> tuple[Strengths, Array]:
    """A step of Newton's method in the scores and the lean, which can stand in for each other."""
    score, slope = params["score"], params["habits"][:, 0][votes.judge]
    found, count = chances(params, votes), len(score)
    curvature = votes.weight * found.variance

    def totals(values: Array, sign: int = -1) -> Array:
        left, right = (segment_sum(values, side, count) for side in (votes.left, votes.right))
        return left + sign * right

    def back(values: Array) -> Array:
        return jnp.append(totals(slope * values), values.sum())

    held = jnp.append(SCORE_SPREAD**-2 + past[:, 0], LEAN_SPREAD**-2)
    now, own = jnp.append(score, params["lean"]), totals(slope**2 * curvature, 1)
    pull = jnp.append(past[:, 1], 0) - held * now
    gradient = back(votes.weight * (points(votes.outcome) - found.mean)) + pull
    diagonal = jnp.append(own, curvature.sum()) + held

    def hessian(x: Array) -> Array:
        return back(curvature * (slope * (x[votes.left] - x[votes.right]) + x[-1])) + held * x

    step, _ = cg(hessian, gradient, tol=0.03, maxiter=50, M=lambda x: x / diagonal)
    new = now + step * jnp.minimum(1, MOST_STEP / jnp.abs(step).max())
    # The votes say nothing of the scores' level, so it goes straight to where the prior has it.
    voted = own + past[:, 0] > 0
    level = (voted * (past[:, 1] - held[:-1] * new[:-1])).sum() / (voted * held[:-1]).sum()
    return {**params, "score": voted * (new[:-1] + level), "lean": new[-1]}, own


def _habit_sums(params: Strengths, votes: Matches) -> Float[Array, "M 3 4"]:
    """Each judge's Fisher information and gradient. Weights are between judges, so none is used."""
    found, cast = chances(params, votes), votes.weight > 0
    gap = params["score"][votes.left] - params["score"][votes.right]
    miss = points(votes.outcome) - found.mean
    variance, shared = found.variance, -found.mean * found.tie
    terms = [
        *(gap**2 * variance, gap * variance, gap * shared, gap * miss),
        *(variance, shared, miss),
        *(found.tie * (1 - found.tie), (votes.outcome == TIE) - found.tie),
    ]
    sums = jnp.stack([segment_sum(cast * x, votes.judge, len(params["habits"])) for x in terms], 1)
    sums = sums[:, jnp.array([[0, 1, 2, 3], [1, 4, 5, 6], [2, 5, 7, 8]])]
    return sums.at[..., 3].add((sums[..., :3] * params["habits"][:, None]).sum(2))


@jit
def fit_strengths(
    start: Strengths,
    votes: Matches,
    typical: Float[Array, " 3"],
    past: Sums | None = None,
    *,
    spread: float,
    max_iter: int,
    tol: float,
) -> tuple[Strengths, Sums, Convergence]:
    """Find the most probable parameters, on top of any `past` sums, until no score moves by `tol`.

    Each judge's habits have a normal prior around the `typical` ones, whose width is multiplied
    by `spread`. The scale of the scores is that of the judges who follow them: weighted by their
    size and their votes, the slopes have a mean of 1.
    """
    start = jax.tree.map(lambda x: x.astype(float), start)
    held = (spread * jnp.array(HABIT_SPREADS)) ** -2
    earlier = add_past(jnp.zeros((len(start["score"]), 2)), past and past["score"])
    each = jnp.c_[votes.weight, votes.weight > 0]
    usual = jnp.divide(*(segment_sum(each, votes.judge, len(start["habits"])) + 1).T)  # weight

    def step(state: tuple[Strengths, Sums]) -> tuple[tuple[Strengths, Sums], Array]:
        params, own = _score_step(state[0], votes, earlier)
        sums = add_past(_habit_sums(params, votes), past and past["habits"])
        precision, pull = sums[..., :3] + jnp.diag(held), sums[..., 3] + held * typical
        move = jnp.linalg.solve(precision, pull[..., None])[..., 0] - params["habits"]
        move *= jnp.minimum(1, MOST_STEP / jnp.abs(move).max(1, keepdims=True))
        habits = params["habits"] + move
        slope, say = habits[:, 0], sums[:, 1, 1] * usual
        scale = (say * slope**2).sum() / (say * jnp.abs(slope)).sum()
        score = params["score"] * scale
        new: Strengths = {**params, "score": score, "habits": habits.at[:, 0].divide(scale)}
        moved = jnp.abs(score - state[0]["score"]).max()
        moved += (say @ jnp.abs(new["habits"] - params["habits"])).max() / say.sum()
        return (new, {"score": earlier + jnp.c_[own, own * score], "habits": sums}), moved

    state = start, zeros_from(step, (start, None))[0][1]
    (params, sums), ending = iterate(step, state, max_iter=max_iter, tol=tol)
    return params, sums, ending
