"""Several questions: a confusion matrix for each annotator and question, which borrow strength.

Each matrix is pulled toward what the rest predicts of it: the question's pooled matrix, tilted by
how often the annotator errs on all questions, and by its habits on those with the same classes.
"""

from typing import NamedTuple, TypedDict

import jax.numpy as jnp
from jax.ops import segment_sum
from jaxtyping import Array, Float, Int

from blindens._kernels.arrays import log, normalise, softmax
from blindens._kernels.compiling import jit
from blindens._kernels.packing import long_sums
from blindens.core.em import Convergence, add_past, iterate, movement, nearly_hard

EVEN = 60.0  # votes per class that pull a pooled matrix toward one accuracy for all classes
BALANCE = 2.0  # items added to each class
ANCHOR = 0.5  # of what annotators are judged by stays with the pooled votes, or EM would drift
TILT = 10.0  # votes that hold a ratio of observed to expected votes at 1


class QuestionMatrices(TypedDict):
    """For each question: how likely each annotator is to vote, and vote so; and the prior."""

    confusion: Float[Array, "Q M K K"]
    prior: Float[Array, "Q K"]


class Choices(NamedTuple):
    """Classes are numbered within their question. Padding has `weight` 0."""

    weight: Float[Array, " V"]
    item: Int[Array, " V"]
    annotator: Int[Array, " V"]
    label: Int[Array, " V"]
    question: Int[Array, " N"]
    gold: Int[Array, " N"]


@jit
def class_chances(params: QuestionMatrices, votes: Choices) -> Float[Array, "N K"]:
    """The posterior of each item, among its question's classes."""
    heard = log(params["confusion"])[votes.question[votes.item], votes.annotator, votes.label]
    scores = segment_sum(votes.weight[:, None] * heard, votes.item, len(votes.question))
    prior = params["prior"][votes.question]
    return softmax(jnp.where(prior > 0, scores + log(prior), -jnp.inf))[0]


def _matrices(
    counts: Float[Array, "Q M K K"], offered: Float[Array, "Q K"], family: Array, smoothing: float
) -> Float[Array, "Q M K K"]:
    eye, possible = jnp.eye(offered.shape[1]), (offered[:, :, None] * offered[:, None])[:, None]
    together = counts.sum(1, keepdims=True)
    hits, cast = (x.sum((2, 3), keepdims=True) for x in (together * eye, together))
    right = (hits + 2) / (cast + 3)
    even = right * eye + (1 - right) * normalise(possible * (1 - eye), -2)
    pooled = normalise((together + EVEN * even) * possible, -2)
    expected = counts.sum(2, keepdims=True) * pooled

    def ratio(where: Array) -> Array:
        seen, due = ((x * where).sum((0, 2, 3)) + TILT for x in (counts, expected))
        return (seen / due)[:, None, None] * where

    skill = ratio(eye) + ratio(1 - eye)
    seen, due = (segment_sum(x, family, len(family)) + TILT for x in (counts, expected * skill))
    predicted = normalise(pooled * skill * (seen / due)[family], -2)
    return normalise(counts + smoothing * predicted, -2) * possible


@jit
def fit_matrices(
    votes: Choices,
    offered: Float[Array, "Q K"],
    family: Int[Array, " Q"],
    pooling: Float[Array, "Q M"],
    presence: Float[Array, "Q M K"],
    intercept: Float[Array, "Q K"],
    past: dict[str, Array] | None,
    smoothing: float,
    max_iter: int,
    tol: float,
) -> tuple[tuple[QuestionMatrices, dict[str, Array]], Convergence]:
    """Run EM on top of any `past` expected counts. Those of the last step come with the result.

    `offered` marks each question's classes, and questions of one `family` have the same.

    EM starts from shares of votes with the weights `pooling`, whose labels fix the class balance.
    `presence` and `intercept` are what having voted at all adds to the log odds of each class.
    """
    (questions, classes), items = offered.shape, len(votes.question)
    shape, cast = (questions, pooling.shape[1], classes), (votes.weight > 0).astype(float)
    asked = votes.question[votes.item]
    cell = jnp.ravel_multi_index((asked, votes.annotator, votes.label), shape, mode="clip")
    pooled = votes.weight * pooling[asked, votes.annotator]
    tallies = jnp.zeros((items, classes)).at[votes.item, votes.label].add(pooled)
    shares, real = normalise(tallies), tallies.sum(1, keepdims=True) > 0
    sampled = real & (votes.gold[:, None] < 0)
    known = votes.gold[:, None] == jnp.arange(classes)
    sizes = long_sums(nearly_hard(shares + 1e-9) * sampled, votes.question, questions)

    def m_step(chances: Array) -> tuple[QuestionMatrices, dict[str, Array]]:
        chances = jnp.where(sampled, chances + ANCHOR * (shares - chances), known)
        seen = long_sums(cast[:, None] * chances[votes.item], cell, shape[0] * shape[1] * classes)
        counts = {"votes": seen.reshape(*shape, classes).swapaxes(0, 1), "classes": sizes}
        counts = add_past(counts, past)
        confusion = _matrices(counts["votes"].swapaxes(0, 1), offered, family, smoothing)
        prior = normalise((counts["classes"] + BALANCE) * offered * jnp.exp(intercept))
        return {"confusion": confusion * jnp.exp(presence)[:, :, None], "prior": prior}, counts

    def step(state: tuple) -> tuple[tuple, Array]:
        chances = class_chances(state[0][0], votes)
        return (m_step(chances), chances), movement(state[1], chances, real[:, 0])

    (found, _), ending = iterate(step, (m_step(shares), shares), max_iter=max_iter, tol=tol)
    return found, ending
