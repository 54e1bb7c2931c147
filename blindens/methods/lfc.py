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
    """P(class | features) is a softmax regression, learnt by EM with the confusion matrices.

    Attributes:
        variance: Of the Gaussian prior on the classifier's weights, for features scaled to a
            total variance of 1. More lets it follow the labels more closely.
        smoothing: How many imagined votes per class pull an annotator toward the typical one.
        annotator_model: A confusion matrix per annotator, or "k_coin": an accuracy per class.
        text: How raw text becomes features.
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
