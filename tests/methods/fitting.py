"""Fitting a method straight on arrays. Gold is always an array, so its cases share a compile."""

import jax
import jax.numpy as jnp
import numpy as np

from blindens.data.problem import Problem
from blindens.methods.table import METHODS, method_class
from tests import panels


def problem_of(votes, classes, *, features=None, gold=None, class_prior=None, store=panels.dense):
    return Problem(
        panel=store(votes, classes),
        features=None if features is None else jnp.asarray(features, jnp.float32),
        gold=jnp.asarray(np.full(len(votes), -1) if gold is None else gold),
        class_prior=None if class_prior is None else jnp.asarray(class_prior),
    )


def fit_on(method, votes, classes, **given):
    fit = method.fit(problem_of(votes, classes, **given), jax.random.key(0))
    return jax.tree.map(np.asarray, fit)


def accuracy(scores, truth):
    return (np.argmax(scores, 1) == truth).mean()


def tallies(votes, classes):
    return (votes[:, :, None] == np.arange(classes)).sum(1)


def right_or_wrong(rng, truth, chance, classes, missing=0.2):
    """Votes that are right with `chance` [item, annotator], and otherwise any other class."""
    wrong = (truth[:, None] + rng.integers(1, classes, chance.shape)) % classes
    votes = np.where(rng.random(chance.shape) < chance, truth[:, None], wrong)
    return np.where(rng.random(chance.shape) < missing, -1, votes)


def crowd(truth, rng):
    confusions = np.stack([panels.skewed(rng, 3, s) for s in (0.8, 0.6, 0.4, 0.3, 0.2)])
    votes = np.stack([panels.draw(rng, confusion, truth) for confusion in confusions], 1)
    return votes, confusions


FOR_LABELS = [name for name in METHODS if "labels" in method_class(name).kinds]
