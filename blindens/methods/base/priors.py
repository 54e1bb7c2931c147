"""Priors that several methods have in common."""

from typing import Literal

import jax.numpy as jnp
from jaxtyping import Array, Float

from blindens._kernels.arrays import log, normalise
from blindens.core.em import confusion_from, diagonal_confusion
from blindens.data.problem import Problem
from blindens.features import linear

AnnotatorModel = Literal["confusion", "k_coin"]

CLASSIFIER_STEPS = 20  # per M-step, each time from the last one's weights


def toward_typical(
    counts: Float[Array, "M K K"], smoothing: float, model: AnnotatorModel
) -> Float[Array, "M K K"]:
    """Confusion matrices, with `smoothing` imagined votes per class at the pooled accuracy."""
    classes, accuracy = counts.shape[1], (jnp.trace(counts.sum(0)) + 1) / (counts.sum() + 2)
    confusion = confusion_from(counts, smoothing * diagonal_confusion(accuracy[None], classes))
    if model == "k_coin":
        return diagonal_confusion(jnp.diagonal(confusion, axis1=1, axis2=2), classes)
    return confusion


def rebalancing(problem: Problem, probabilities: Float[Array, "N K"]) -> Float[Array, " K"]:
    """What to add to a classifier's logits to swap the balance it learnt for the known one."""
    if problem.class_prior is None:
        return jnp.zeros(problem.panel.classes)
    return log(problem.class_prior) - log(normalise(probabilities.sum(0) + 1))


def refined(
    classifier: linear.Classifier, problem: Problem, posterior: Float[Array, "N K"], variance: float
) -> linear.Classifier:
    """The M-step of a classifier that serves as each item's prior."""
    assert problem.features is not None
    classifier = linear.refine(
        classifier, problem.features, posterior, variance=variance, steps=CLASSIFIER_STEPS
    )
    classifier["bias"] += jnp.clip(rebalancing(problem, posterior), -1, 1)
    return classifier
