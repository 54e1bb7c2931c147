"""Raykar et al. (2010), learning from crowds: Dawid-Skene with a classifier as its prior."""

from dataclasses import dataclass
from typing import ClassVar, Literal, TypedDict

import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import log
from blindens._util.options import option
from blindens.core.em import vote_shares
from blindens.data.problem import Problem
from blindens.features import linear
from blindens.features.text import Style
from blindens.methods.base.em import EMMethod
from blindens.methods.base.priors import AnnotatorModel, refined, toward_typical


class Classified(TypedDict):
    """P(class | features) and P(vote | class)."""

    classifier: linear.Classifier
    confusion: Float[Array, "M K K"]


@dataclass(frozen=True, kw_only=True)
class LFC(EMMethod[Classified], padding=True, traced=True):
    """Learning from crowds, of Raykar et al. (2010): Dawid-Skene with a classifier as its prior.

    P(class | features) is a softmax regression, which EM learns along with the confusion matrices.
    Use it with embeddings, or other features that separate the classes linearly. `max_iter` and
    `tol` are as in `DawidSkene`, and an iteration costs O(NFK) more, for N items, F features and K
    classes.

    It was checked against other people's code, `fmpr/LogReg-Crowds`, and not against the paper. The
    nearest form is `smoothing=0`, where that code adds 0.01 to each cell. Under any options the
    classifier has a bias, and the prior on its weights is for scaled features; that code's has a
    variance of 1 on the raw ones.

    Attributes:
        variance: The variance of the normal prior on the classifier's weights, for features scaled
            to a total variance of 1. More lets the classifier follow the labels more closely.
        smoothing: How many imagined votes per class pull an annotator toward the typical one.
        annotator_model: A confusion matrix per annotator, or "k_coin": an accuracy per class.
        text: How raw text becomes features: "svd" is TF-IDF reduced to 200 dimensions, "lda" the
            shares of up to 200 topics, and "counts" counts the 2,000 commonest words.

    Examples:
        >>> from blindens import aggregate
        >>> votes, sizes = 20 * [[0, 0, 1], [1, 1, 1]], 20 * [[1.5], [4.0]]
        >>> model = aggregate(votes, features=sizes, method=LFC()).model
        >>> model.predict(features=[[1.0], [4.2]]).labels.tolist()  # no votes are needed
        [0, 1]
    """

    uses_features: ClassVar[Literal["required"]] = "required"
    shardable: ClassVar[bool] = False

    max_iter: int = option(50, least=1, traced=True)
    tol: float = option(1e-4, least=0)
    variance: float = option(5.0, above=0)
    smoothing: float = option(2.0, least=0)
    annotator_model: AnnotatorModel = "confusion"
    text: Style = "svd"

    def start(self, problem: Problem, key: PRNGKeyArray) -> tuple[Classified, Float[Array, "N K"]]:
        assert problem.features is not None
        annotators, classes = problem.panel.annotators, problem.panel.classes
        params: Classified = {
            "classifier": linear.start(problem.features, classes),
            "confusion": jnp.zeros((annotators, classes, classes)),
        }
        return params, vote_shares(problem.panel)

    def m_step(
        self, problem: Problem, posterior: Float[Array, "N K"], params: Classified
    ) -> Classified:
        return {
            "classifier": refined(params["classifier"], problem, posterior, self.variance),
            "confusion": toward_typical(
                problem.panel.scatter(posterior), self.smoothing, self.annotator_model
            ),
        }

    def log_scores(self, params: Classified, problem: Problem) -> Float[Array, "N K"]:
        assert problem.features is not None
        prior = linear.logits(params["classifier"], problem.features)
        return prior + problem.panel.gather(log(params["confusion"]))
