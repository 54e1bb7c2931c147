"""Yan et al. (2014): how reliable an annotator is depends on the item's features."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from blindens.core.arrays import TINY, log, over_items
from blindens.core.em import diagonal_confusion, vote_shares
from blindens.core.panel import FlatVotes
from blindens.features import linear
from blindens.methods.base import Params, Problem, Size, option
from blindens.methods.em import EMMethod
from blindens.methods.priors import refined

RELIABILITY_STEPS = 2
BLOCK_CELLS = 2**17


@dataclass(frozen=True, kw_only=True)
class MultiLabeler(EMMethod):
    """Two regressions on the features: one for the class, and one per annotator for being right.

    P(vote = class | x) = sigmoid(slopes . x + offset), and errors are spread evenly. Variances are
    those of normal priors, for features scaled to a total variance of 1.

    Attributes:
        variance: Of the classifier's weights.
        slope_variance: Of an annotator's slopes. Near 0, reliability ignores the features.
        offset_variance: Of an annotator's offset, around the pooled log-odds of a right vote.
        text: How raw text becomes features.
    """

    uses_features: ClassVar[Literal["required"]] = "required"
    batchable: ClassVar[bool] = False
    shardable: ClassVar[bool] = False

    max_iter: int = option(50, least=1)
    tol: float = option(1e-4, least=0)
    variance: float = option(10.0, above=0)
    slope_variance: float = option(1.0, above=0)
    offset_variance: float = option(1.0, above=0)
    text: Literal["svd", "lda", "counts"] = "svd"

    def start(self, problem: Problem, key: PRNGKeyArray) -> tuple[Params, Float[Array, "N K"]]:
        assert problem.features is not None
        panel = problem.panel
        params = {
            "classifier": linear.start(problem.features, panel.classes),
            "slopes": jnp.zeros((panel.annotators, problem.features.shape[1])),
            "offset": jnp.ones(panel.annotators),
            "confusion": jnp.zeros((panel.annotators, panel.classes, panel.classes)),
        }
        return params, vote_shares(panel)

    def m_step(self, problem: Problem, posterior: Float[Array, "N K"], params: Params) -> Params:
        classifier = refined(params["classifier"], problem, posterior, self.variance)
        votes = problem.panel.flat()
        right = posterior[votes.item, votes.label]
        return {"classifier": classifier, **self._reliability(params, problem, votes, right)}

    def log_scores(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        assert problem.features is not None
        votes = problem.panel.flat()
        odds = _dots(_rows(params, problem), params["slopes"], votes)
        odds += params["offset"][votes.annotator] + np.log(max(problem.panel.classes - 1, 1))
        scores = linear.logits(params["classifier"], problem.features)
        return scores.at[votes.item, votes.label].add(odds * votes.weight)

    def memory(self, size: Size) -> int:
        slopes = 16 * size.annotators * size.features
        return super().memory(size) + 64 * size.votes + 8 * size.items * size.features + slopes

    def _reliability(
        self, params: Params, problem: Problem, votes: FlatVotes, right: Float[Array, " V"]
    ) -> Params:
        """Gradient steps on every annotator's regression at once.

        Each step's length maximises the quadratic bound that sigmoid' <= 1/4 gives along it.
        """
        rows, annotators = _rows(params, problem), problem.panel.annotators
        total = partial(_totals, votes, annotators)
        count, earned = total(jnp.ones_like(right)), total(right)
        pooled = log(earned.sum() + 1) - log(count.sum() - earned.sum() + 1)

        def step(index: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            slopes, offset, dots = state
            pull = total(right - jax.nn.sigmoid(dots + offset[votes.annotator]))
            pull -= (offset - pooled) / self.offset_variance
            offset += pull / (count / 4 + 1 / self.offset_variance)
            gradient = total(right - jax.nn.sigmoid(dots + offset[votes.annotator]), rows)
            gradient -= slopes / self.slope_variance
            along, norm = _dots(rows, gradient, votes), (gradient**2).sum(1)
            length = norm / (total(along**2) / 4 + norm / self.slope_variance + TINY)
            dots += length[votes.annotator] * along
            return slopes + length[:, None] * gradient, offset, dots

        start = params["slopes"], params["offset"], _dots(rows, params["slopes"], votes)
        slopes, offset, _ = lax.fori_loop(0, RELIABILITY_STEPS, step, start)
        accuracy = (earned + jax.nn.sigmoid(pooled)) / (count + 1)
        overall = diagonal_confusion(accuracy[:, None], problem.panel.classes)
        return {"slopes": slopes, "offset": offset, "confusion": overall}


def _rows(params: Params, problem: Problem) -> Float[Array, "N F"]:
    classifier = params["classifier"]
    return (problem.features - classifier["mean"]) / classifier["radius"]


def _dots(rows: Float[Array, "N F"], slopes: Float[Array, "M F"], votes: FlatVotes) -> Array:
    """For each vote, its item's row times its annotator's slopes."""

    def block(fresh: Array, item: Array, annotator: Array) -> tuple[Array, None]:
        return (rows[item] * slopes[annotator]).sum(1), None

    size = max(BLOCK_CELLS // rows.shape[1], 1)
    return over_items(block, (votes.item, votes.annotator), (0, 0), block=size)[0]


def _totals(
    votes: FlatVotes, annotators: int, values: Float[Array, " V"], rows: Array | None = None
) -> Array:
    """For each annotator, the sum over their votes of `values`, or of `values` times `rows`."""

    def block(fresh: Array, item: Array, annotator: Array, values: Array) -> tuple[None, Array]:
        terms = values * fresh if rows is None else (values * fresh)[:, None] * rows[item]
        return None, jax.ops.segment_sum(terms, annotator, annotators)

    size = max(BLOCK_CELLS // (1 if rows is None else rows.shape[1]), 4 * annotators)
    arrays = votes.item, votes.annotator, values * votes.weight
    return over_items(block, arrays, (0, 0, 0), block=size)[1]
