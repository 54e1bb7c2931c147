"""Small panels with known truth, drawn with NumPy so that they owe nothing to the library."""

import jax.numpy as jnp
import numpy as np

from blindens._kernels.panel import DensePanel, SparsePanel
from blindens.kinds import kind_named


def draw(rng, columns, given):
    """One draw per item from the column of `columns` [outcome, condition] that `given` picks."""
    return (rng.random(len(given))[:, None] > np.cumsum(columns.T[given], 1)[:, :-1]).sum(1)


def one_coin(accuracy, classes):
    return np.where(np.eye(classes, dtype=bool), accuracy, (1 - accuracy) / (classes - 1))


def skewed(rng, classes, strength=0.6):
    """A confusion matrix [vote, class] with a heavy diagonal and uneven errors."""
    return strength * np.eye(classes) + (1 - strength) * rng.dirichlet(np.ones(classes), classes).T


def independent(confusions, items, *, prior=None, missing=0.0, seed=0):
    """Votes (items x annotators, -1 for none) and the truth."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(confusions[0]), items, p=prior)
    votes = np.stack([draw(rng, confusion, truth) for confusion in confusions], 1)
    return np.where(rng.random(votes.shape) < missing, -1, votes), truth


def grouped(group_confusions, confusions, groups, items, *, prior=None, missing=0.0, seed=0):
    """Like `independent`, but annotators see their group's hidden label, not the truth."""
    hidden, truth = independent(group_confusions, items, prior=prior, seed=seed)
    rng = np.random.default_rng(seed + 1)
    pairs = zip(confusions, groups, strict=True)
    votes = np.stack([draw(rng, confusion, hidden[:, group]) for confusion, group in pairs], 1)
    return np.where(rng.random(votes.shape) < missing, -1, votes), truth


def dense(votes, classes):
    return DensePanel(jnp.asarray(votes, jnp.int8), classes, complete=bool((votes >= 0).all()))


def sparse(votes, classes):
    item, annotator = np.nonzero(votes >= 0)
    return SparsePanel.from_triples(
        item, annotator, votes[item, annotator], (*votes.shape, classes)
    )


def default_and_baseline(kind):
    return kind_named(kind).default, kind_named(kind).baseline
