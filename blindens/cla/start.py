"""Pre-training and k-means, which give both the priors and the first parameters (section 3.4)."""

import warnings
from functools import partial
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from blindens._kernels.arrays import log, normalise
from blindens._kernels.compiling import full_jit
from blindens.cla.batches import Data
from blindens.cla.labels import count
from blindens.cla.networks import Architecture, Tree, assemble, blank, take_apart
from blindens.cla.objective import Priors, has_features, prior_weights
from blindens.cla.train import State, ascend, first_moments, first_state
from blindens.core.em import pin

Regulariser = Literal["full", "uniform", "none"]
Start = Literal["modes", "demo", "uninformed"]

SMOOTHING = 0.2
AUTOENCODER = ("feature_encoder", "feature_decoder")


class Pretraining(NamedTuple):
    """The networks, and Adam's state for the two that make the autoencoder."""

    weights: Tree
    statistics: Tree
    moments: optax.OptState


def random_weights(shape: Architecture, rng: np.random.Generator) -> tuple[Tree, Tree]:
    """A new network's weights and statistics. They are drawn on the host, to compile nothing."""

    def fill(path: tuple[Any, ...], leaf: Any) -> np.ndarray:
        module, name = (entry.key for entry in path[-2:])
        if name == "kernel" and module in ("linear", "mean", "output"):
            glorot = np.sqrt(6 / sum(leaf.shape))
            return rng.uniform(-glorot, glorot, leaf.shape).astype(leaf.dtype)
        return np.full(leaf.shape, name in ("scale", "var"), leaf.dtype)

    return jax.tree.map_with_path(fill, take_apart(blank(shape)))


@partial(full_jit, static_argnames="shape")
def initialise(
    weights: Tree, statistics: Tree, data: Data, *, shape: Architecture
) -> tuple[Pretraining, Float[Array, "N K"]]:
    """The state for `pretrain`, with the label networks at majority vote, and the vote tallies."""
    network, (votes, _, gold) = assemble(shape, weights, statistics), data.whole
    cells = shape.annotators, shape.classes, shape.classes
    tallies = count(votes, shape.annotators, shape.classes)
    shares = pin(normalise(tallies), gold)
    network.label_encoder.pretrain(votes, shares)
    (counts,) = jax.linear_transpose(votes.gather, jnp.zeros(cells))(shares)
    network.label_decoder.start_from(counts)
    moments = first_moments({name: weights[name] for name in AUTOENCODER})
    state = data.replicated(Pretraining(*take_apart(network), moments))
    return state, shares * tallies.sum(1, keepdims=True)


@partial(full_jit, static_argnames="shape")
def pretrain(
    state: Pretraining,
    data: Data,
    batches: Int[Array, "epochs steps B"],
    steps: int,
    rate: float,
    *,
    shape: Architecture,
) -> tuple[Pretraining, Array]:
    """Take `steps` steps on the feature networks as a plain autoencoder. Also gives its fit."""

    def likelihood(free: Tree, statistics: Tree, x: Array) -> tuple[Array, Tree]:
        network = assemble(shape, state.weights | free, statistics)
        h = network.feature_encoder(x, True)[0]
        each = network.feature_decoder(x, h[:, None], True)[:, 0] * has_features(x)
        return each.mean(), take_apart(network)[1]

    def step(index: Array, carry: tuple[Pretraining, Array]) -> tuple[Pretraining, Array]:
        free, statistics, moments = carry[0]
        x = data.sharded(data.whole.features[batches.reshape(-1, data.size)[index]])
        ascent = jax.value_and_grad(likelihood, has_aux=True)
        (value, statistics), slopes = ascent(free, statistics, x)
        free, moments = ascend(free, slopes, moments, rate)
        return Pretraining(free, statistics, moments), value

    free = state._replace(weights={name: state.weights[name] for name in AUTOENCODER})
    free, value = lax.fori_loop(0, steps, step, (free, jnp.zeros(())))
    return data.replicated((free._replace(weights=state.weights | free.weights), value))


def k_means(embedding: np.ndarray, tallies: np.ndarray, clusters: int, seed: int) -> np.ndarray:
    """Each item's cluster, from its embedding joined with its shares of votes."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    points = np.hstack([embedding, tallies / tallies.sum(1, keepdims=True)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than clusters
        return KMeans(clusters, n_init=1, max_iter=50, random_state=seed).fit_predict(points)


@partial(full_jit, static_argnames=("shape", "regulariser", "shared", "start"))
def from_clusters(
    networks: Pretraining,
    cluster: Int[Array, " N"],
    embedding: Float[Array, "N J"],
    tallies: Float[Array, "N K"],
    key: PRNGKeyArray,
    *,
    shape: Architecture,
    regulariser: Regulariser,
    shared: bool,
    start: Start,
) -> tuple[State, Priors]:
    """The first state and the priors. The state is the same under every regulariser."""
    total = partial(jax.ops.segment_sum, segment_ids=cluster, num_segments=shape.clusters)
    centres = total(embedding) / jnp.maximum(total(jnp.ones((len(cluster), 1))), 1)
    shares = normalise(total(tallies) + 0.1 / shape.classes)
    network = assemble(shape, networks.weights, networks.statistics)
    weighted = prior_weights(network, len(cluster), shared=shared)
    strengths = jax.tree.map(lambda w: jnp.array(w * (regulariser != "none"), float), weighted)
    priors = Priors(cluster, jnp.array(SMOOTHING, float), shares, centres, strengths, shares)
    means, labels, pi = centres, shares, priors.alpha(jnp.arange(len(cluster)))
    if start == "modes":
        labels, pi = log(labels), log(pi)
    elif start == "uninformed":
        first, second = jax.random.split(key)
        means = jax.random.normal(first, means.shape)
        labels, pi = jax.random.normal(second, labels.shape), jnp.zeros_like(pi)
    network.clusters.mean[...], network.clusters.label_logits[...] = means, labels
    state = first_state(*take_apart(network), pi)
    if regulariser == "uniform":
        flat = jnp.full_like(shares, 1 / shape.classes)
        priors = Priors(cluster, jnp.ones(()), flat, jnp.zeros_like(centres), strengths, shares)
    return state, priors
