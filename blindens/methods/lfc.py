"""Raykar et al. (2010), learning from crowds: Dawid-Skene with a classifier as its prior."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from blindens.core.arrays import log
from blindens.core.em import vote_shares
from blindens.features import linear
from blindens.methods.base import Params, Problem, option
from blindens.methods.em import EMMethod
from blindens.methods.priors import refined, toward_typical


@dataclass(frozen=True, kw_only=True)
class LFC(EMMethod):
    """P(class | features) is a softmax regression, learnt by EM with the confusion matrices.

    Attributes:
        variance: Of the Gaussian prior on the classifier's weights, for features scaled to a
            total variance of 1. More lets it follow the labels more closely.
        smoothing: How many imagined votes per class pull an annotator toward the typical one.
        text: How raw text becomes features.
    """

    uses_features: ClassVar[Literal["required"]] = "required"
    shardable: ClassVar[bool] = False

    max_iter: int = option(50, least=1)
    tol: float = option(1e-4, least=0)
    variance: float = option(5.0, above=0)
    smoothing: float = option(2.0, least=0)
    text: Literal["svd", "lda", "counts"] = "svd"

    def start(self, problem: Problem, key: PRNGKeyArray) -> tuple[Params, Float[Array, "N K"]]:
        assert problem.features is not None
        annotators, classes = problem.panel.annotators, problem.panel.classes
        params = {
            "classifier": linear.start(problem.features, classes),
            "confusion": jnp.zeros((annotators, classes, classes)),
        }
        return params, vote_shares(problem.panel)

    def m_step(self, problem: Problem, posterior: Float[Array, "N K"], params: Params) -> Params:
        return {
            "classifier": refined(params["classifier"], problem, posterior, self.variance),
            "confusion": toward_typical(problem.panel.scatter(posterior), self.smoothing),
        }

    def log_scores(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        assert problem.features is not None
        prior = linear.logits(params["classifier"], problem.features)
        return prior + problem.panel.gather(log(params["confusion"]))
