"""Yan et al. (2014): how reliable an annotator is depends on the item's features."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Literal, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import TINY, log
from blindens._kernels.blocks import over_items
from blindens._kernels.panel import FlatVotes
from blindens._util.options import option
from blindens.core.em import diagonal_confusion, vote_shares
from blindens.data.problem import Problem, Size
from blindens.features import linear
from blindens.features.text import Style
from blindens.methods.base.em import EMMethod
from blindens.methods.base.priors import refined

RELIABILITY_STEPS = 2  # in each M-step; EM's later steps go on from there
BLOCK_CELLS = 2**17


class Regressions(TypedDict):
    """P(class | features), each annotator's regression, and their accuracy over all their items."""

    classifier: linear.Classifier
    slopes: Float[Array, "M F"]
    offset: Float[Array, "M *K"]
    confusion: Float[Array, "M K K"]


@dataclass(frozen=True, kw_only=True)
class MultiLabeler(EMMethod[Regressions], padding=True):
    """Yan et al. (2014): an annotator's accuracy is a logistic function of the item's features x.

        P(vote = class | x) = sigmoid(slopes · x + offset)

    Each annotator has its own slopes and offset, and spreads its errors evenly. As in `LFC`, a
    softmax regression on the features is the prior on the class. Use it where annotators are expert
    on different kinds of item. `max_iter` and `tol` are as in `DawidSkene`. An iteration costs
    O(VF + NFK + MK²), for V votes, F features, N items, K classes and M annotators.

    It was checked against other people's code, the two-class model of Yan et al. (2010) in
    `chengsoonong/crowdastro`, and not against the paper. The nearest form has no priors: set all
    three variances to 10⁶. Under any options it has K classes, and an M-step is a few gradient
    steps, where that code runs L-BFGS to the end.

    Attributes:
        variance: The variance of the normal prior on the classifier's weights, for features scaled
            to a total variance of 1.
        slope_variance: The same for an annotator's slopes. Near 0, accuracy ignores the features.
        offset_variance: The same for an annotator's offset, around the pooled log odds of a right
            vote.
        annotator_model: An offset per annotator, or "k_coin": one for each true class too.
        text: How raw text becomes features: TF-IDF reduced by "svd", "lda" topics, or word
            "counts".

    Examples:
        >>> from blindens import aggregate
        >>> votes, sizes = 20 * [[0, 0, 1], [1, 1, 1]], 20 * [[1.5], [4.0]]
        >>> model = aggregate(votes, features=sizes, method=MultiLabeler()).model
        >>> model.predict(features=[[1.0], [4.2]]).labels.tolist()
        [0, 1]
    """

    uses_features: ClassVar[Literal["required"]] = "required"
    batchable: ClassVar[bool] = False
    shardable: ClassVar[bool] = False

    max_iter: int = option(50, least=1, traced=True)
    tol: float = option(1e-4, least=0)
    variance: float = option(10.0, above=0)
    slope_variance: float = option(1.0, above=0)
    offset_variance: float = option(1.0, above=0)
    annotator_model: Literal["one_coin", "k_coin"] = "one_coin"
    text: Style = "svd"

    def start(self, problem: Problem, key: PRNGKeyArray) -> tuple[Regressions, Float[Array, "N K"]]:
        assert problem.features is not None
        panel = problem.panel
        coins = (panel.classes,) if self.annotator_model == "k_coin" else ()
        params: Regressions = {
            "classifier": linear.start(problem.features, panel.classes),
            "slopes": jnp.zeros((panel.annotators, problem.features.shape[1])),
            "offset": jnp.ones((panel.annotators, *coins)),
            "confusion": jnp.zeros((panel.annotators, panel.classes, panel.classes)),
        }
        return params, vote_shares(panel)

    def log_scores(self, params: Regressions, problem: Problem) -> Float[Array, "N K"]:
        assert problem.features is not None
        votes = problem.panel.flat()
        odds = _dots(linear.scaled(params["classifier"], problem.features), params["slopes"], votes)
        scores = linear.logits(params["classifier"], problem.features)
        offset, others = params["offset"][votes.annotator], max(problem.panel.classes - 1, 1)
        if self.annotator_model == "k_coin":  # the chance of an error then depends on the class
            wrong = jax.nn.log_sigmoid(-odds[:, None] - offset)
            scores = scores.at[votes.item].add(wrong * votes.weight[:, None])
            offset = offset[jnp.arange(len(offset)), votes.label]
        odds += offset + np.log(others)
        return scores.at[votes.item, votes.label].add(odds * votes.weight)

    def memory(self, size: Size) -> int:
        per_vote = 64 + 24 * size.classes * (self.annotator_model == "k_coin")
        per_feature = 8 * size.items + 16 * size.annotators
        return super().memory(size) + per_vote * size.votes + per_feature * size.features

    def m_step(
        self, problem: Problem, posterior: Float[Array, "N K"], params: Regressions
    ) -> Regressions:
        """Gradient steps on the classifier, and on every annotator's regression at once.

        Each step's length maximises the quadratic bound that sigmoid' <= 1/4 gives along it.
        """
        assert problem.features is not None
        classifier = refined(params["classifier"], problem, posterior, self.variance)
        rows, votes = linear.scaled(classifier, problem.features), problem.panel.flat()
        total = partial(_totals, votes, problem.panel.annotators)
        each = jax.vmap(total, 1, 1)
        right = posterior[votes.item, votes.label][:, None]  # votes x coins, as is `share`
        share = jnp.ones_like(right)
        if self.annotator_model == "k_coin":
            share = posterior[votes.item]
            right *= jax.nn.one_hot(votes.label, problem.panel.classes)
        count, earned = each(share), each(right)
        pooled = log(earned.sum() + 1) - log(count.sum() - earned.sum() + 1)

        def residual(dots: Array, offset: Array) -> Array:
            return right - share * jax.nn.sigmoid(dots[:, None] + offset[votes.annotator])

        def step(index: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            slopes, offset, dots = state
            pull = each(residual(dots, offset))
            pull -= (offset - pooled) / self.offset_variance
            offset += pull / (count / 4 + 1 / self.offset_variance)
            gradient = total(residual(dots, offset).sum(1), rows)
            gradient -= slopes / self.slope_variance
            along, norm = _dots(rows, gradient, votes), (gradient**2).sum(1)
            length = norm / (total(along**2) / 4 + norm / self.slope_variance + TINY)
            dots += length[votes.annotator] * along
            return slopes + length[:, None] * gradient, offset, dots

        slopes, offset = params["slopes"], params["offset"].reshape(count.shape)
        start = slopes, offset, _dots(rows, slopes, votes)
        slopes, offset, _ = lax.fori_loop(0, RELIABILITY_STEPS, step, start)
        accuracy = (earned + jax.nn.sigmoid(pooled)) / (count + 1)
        overall = diagonal_confusion(accuracy, problem.panel.classes)
        offset = offset.reshape(params["offset"].shape)
        return Regressions(classifier=classifier, slopes=slopes, offset=offset, confusion=overall)


def _dots(rows: Float[Array, "N F"], slopes: Float[Array, "M F"], votes: FlatVotes) -> Array:
    """For each vote, its item's row times its annotator's slopes."""

    def block(counted: Array, item: Array, annotator: Array) -> tuple[Array, None]:
        return (rows[item] * slopes[annotator]).sum(1), None

    size = max(BLOCK_CELLS // rows.shape[1], 1)
    return over_items(block, (votes.item, votes.annotator), (0, 0), block=size)[0]


def _totals(
    votes: FlatVotes, annotators: int, values: Float[Array, " V"], rows: Array | None = None
) -> Array:
    """For each annotator, the sum over their votes of `values`, or of `values` times `rows`."""

    def block(counted: Array, item: Array, annotator: Array, values: Array) -> tuple[None, Array]:
        terms = values * counted if rows is None else (values * counted)[:, None] * rows[item]
        return None, jax.ops.segment_sum(terms, annotator, annotators)

    size = max(BLOCK_CELLS // (1 if rows is None else rows.shape[1]), 4 * annotators)
    arrays = votes.item, votes.annotator, values * votes.weight
    return over_items(block, arrays, (0, 0, 0), block=size)[1]
