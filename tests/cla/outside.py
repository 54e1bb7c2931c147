"""A researcher's modules, whose attributes have none of the library's names, and items for them."""

import jax
import numpy as np
from flax import nnx

from tests import panels


def world(seed=0, items=240):
    """Poor votes, and features in six clusters, two for each class."""
    votes, truth = panels.independent([panels.one_coin(0.6, 3)] * 3, items, seed=seed)
    rng = np.random.default_rng(seed + 9)
    features = 6 * np.eye(6)[truth + 3 * rng.integers(2, size=items)] + rng.normal(size=(items, 6))
    return votes, features.astype(np.float32), truth


class Dropping(nnx.Module):
    def __init__(self, features, embedding, *, rngs, width=16):
        self.first = nnx.Linear(features, width, rngs=rngs)
        self.rest = nnx.List(
            [nnx.BatchNorm(width, momentum=0.9, rngs=rngs), nnx.Dropout(0.1, rngs=rngs)]
        )
        self.last = nnx.Linear(width, 2 * embedding, rngs=rngs)

    def __call__(self, x):
        both = self.last(nnx.relu(self.rest[1](self.rest[0](self.first(x)))))
        return both[:, ::2], both[:, 1::2] / 10


class Mirror(nnx.Linear):
    def __init__(self, features, embedding, *, rngs):
        super().__init__(embedding, features, rngs=rngs)


class Reader(nnx.Module):
    """A label encoder with a hidden layer."""

    def __init__(self, annotators, classes, *, rngs):
        self.table = nnx.Param(jax.random.normal(rngs(), (annotators, classes, 16)))
        self.top = nnx.Linear(16, classes, rngs=rngs)

    def __call__(self, votes):
        return nnx.log_softmax(self.top(nnx.tanh(votes.gather(self.table[...]))))


class OneMatrix(nnx.Module):
    """A label decoder in which all annotators are alike."""

    def __init__(self, annotators, classes, *, rngs):
        self.table = nnx.Param(jax.numpy.zeros((classes, classes)))

    def __call__(self, votes):
        matrix = nnx.log_softmax(self.table[...], axis=0)
        return votes.gather(jax.numpy.broadcast_to(matrix, (votes.annotators, *matrix.shape)))
