"""Free answers: who is right depends on ability and ease, and wrong answers may coincide.

Annotator m answers item n rightly with the probability sigmoid(ability[m] + ease[n]). Wrong answers
follow a Chinese restaurant process: after w of them, the next is new with the probability
variety[n] / (variety[n] + w), and otherwise repeats one in proportion to its count. Ease and
variety are summed out over a small grid. An item's candidates are its answers, and "none of them".
"""

from typing import NamedTuple, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from jax import nn
from jax.ops import segment_max, segment_sum
from jax.scipy.special import gammaln
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from blindens._kernels.arrays import log, normalise
from blindens._kernels.compiling import jit
from blindens._kernels.packing import long_sums
from blindens.core.em import Convergence, add_past, iterate, zeros_from

EASE = np.linspace(-4.5, 4.5, 7, dtype=np.float32)  # log odds
VARIETY = np.array([3, 15, 100], np.float32)
VARIETY_ITEMS = 5.0  # that hold the spread of variety to its start
ABILITY_VARIANCE = 0.4  # of the prior round the usual ability, in log odds
HARD_VARIETY = 4.0  # how many times as varied the wrong answers to a hard item are, at most
IMPOSSIBLE = -1e30


class Abilities(TypedDict):
    """`mix` is the share of items at each point of the grid of `ease` and `variety`."""

    ability: Float[Array, " M"]
    ease: Float[Array, " E"]
    variety: Float[Array, "E A"]
    mix: Float[Array, "E A"]


class AnswerArrays(NamedTuple):
    """Votes, and candidates: the votes for one answer to one item. Padding has `weight` 0.

    A candidate is `open` unless gold rules it out, and likewise each item's "none of them".
    The weight of an item's wrong votes takes few distinct `amounts`, so Γ is taken of those alone.
    """

    weight: Float[Array, " V"]
    annotator: Int[Array, " V"]
    candidate: Int[Array, " V"]
    item: Int[Array, " C"]  # of each candidate
    open: Bool[Array, " C"]
    none_open: Bool[Array, " N"]
    amounts: Float[Array, " D"]
    wrong: Int[Array, " C"]  # the amount if a candidate is right
    all_wrong: Int[Array, " N"]  # and if none is


@jit
def varieties(log_odds: Float[ArrayLike, " E"]) -> Float[Array, "E A"]:
    """Larger on hard items, or else a lone answer would there beat one that several share."""
    return jnp.outer(jnp.clip(1 / jnp.exp(log_odds), 1, HARD_VARIETY), jnp.asarray(VARIETY))


def _beliefs(
    params: Abilities, votes: AnswerArrays
) -> tuple[Float[Array, " C"], Float[Array, "N E A"]]:
    """Each candidate's probability, and each item's place on the grid."""
    size, items = len(votes.item), len(votes.none_open)
    ease, variety = params["ease"], params["variety"]
    backing = segment_sum(votes.weight, votes.candidate, size)
    skill = segment_sum(votes.weight * params["ability"][votes.annotator], votes.candidate, size)
    gammas = gammaln(variety + votes.amounts[:, None, None])
    rising = gammas[votes.all_wrong]

    # Each candidate's log odds against "none of them": its backers are right, and so are not
    # among the wrong answers, whose partition loses one part.
    right = skill[:, None] + backing[:, None] * ease
    own = backing[:, None, None]
    part = jnp.log(variety) + gammaln(jnp.maximum(own, 1e-3))
    wrong = rising[votes.item] - gammas[votes.wrong] - part
    odds = jnp.where(votes.open[:, None, None], right[:, :, None] + wrong, IMPOSSIBLE)

    # The log probability that all are wrong, in just this way.
    misses = -nn.softplus(params["ability"][:, None] + ease)[votes.annotator]
    misses = segment_sum(votes.weight[:, None] * misses, votes.item[votes.candidate], items)
    parts = segment_sum((backing > 0).astype(float), votes.item, items)[:, None, None]
    partition = parts * jnp.log(variety) + gammaln(variety) - rising
    base = log(params["mix"]) + misses[:, :, None] + partition

    scores = odds + base[votes.item]
    none = jnp.where(votes.none_open[:, None, None], base, IMPOSSIBLE)
    top = jnp.maximum(segment_max(scores.max((1, 2)), votes.item, items), none.max((1, 2)))
    mass = jnp.exp(scores - top[votes.item, None, None])
    grid = segment_sum(mass, votes.item, items) + jnp.exp(none - top[:, None, None])
    whole = grid.sum((1, 2))
    return mass.sum((1, 2)) / whole[votes.item], grid / whole[:, None, None]


@jit
def chance_right(params: Abilities, votes: AnswerArrays) -> Float[Array, " V"]:
    """The probability that each vote is the right answer."""
    return _beliefs(params, votes)[0][votes.candidate]


@jit
def fit_abilities(
    start: Abilities,
    votes: AnswerArrays,
    past: dict[str, Array] | None,
    smoothing: float,
    max_iter: int,
    tol: float,
) -> tuple[tuple[Abilities, dict[str, Array]], Convergence]:
    """Run EM, with one Newton step on the abilities, on top of any `past` expected counts.

    `smoothing` items hold `mix` to its start. The counts of the last step come with the result.
    """
    start = jax.tree.map(lambda x: x.astype(float), start)
    annotators, item = len(start["ability"]), votes.item[votes.candidate]
    cast = (votes.weight > 0).astype(float)
    count = long_sums(cast, votes.annotator, annotators)
    real = segment_sum(cast, item, len(votes.none_open)) > 0

    def step(params: Abilities) -> tuple[tuple[Abilities, dict[str, Array]], Array]:
        chance, grid = _beliefs(params, votes)
        counts = {
            "votes": count,
            "right": long_sums(cast * chance[votes.candidate], votes.annotator, annotators),
            "by_ease": long_sums(cast[:, None] * grid.sum(2)[item], votes.annotator, annotators),
            "grid": (grid * real[:, None, None]).sum(0),
        }
        counts = add_past(counts, past)
        ability, met, seen = params["ability"], counts["by_ease"], counts["grid"]
        expected = nn.sigmoid(ability[:, None] + params["ease"])
        usual = (counts["votes"] * ability).sum() / counts["votes"].sum()
        gradient = counts["right"] - (met * expected).sum(1) - (ability - usual) / ABILITY_VARIANCE
        curvature = (met * expected * (1 - expected)).sum(1) + 1 / ABILITY_VARIANCE
        move = jnp.clip(gradient / curvature, -1, 1)
        by_ease = normalise(seen.sum(1) + smoothing * start["mix"].sum(1))
        mix = by_ease[:, None] * normalise(seen.sum(0) + VARIETY_ITEMS * start["mix"].sum(0))
        variety = varieties(params["ease"] + usual)
        new: Abilities = {**params, "ability": ability + move, "mix": mix, "variety": variety}
        return (new, counts), jnp.abs(move).max()

    first = start, zeros_from(step, start)[0][1]
    return iterate(lambda state: step(state[0]), first, max_iter=max_iter, tol=tol)
