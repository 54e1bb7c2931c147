"""From a trained network to embeddings, clusters and labels, a block of items at a time."""

from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from blindens._kernels.arrays import einsum, log, softmax
from blindens._kernels.blocks import over_items
from blindens._util.errors import InputError
from blindens.cla.data import Batch, has_features
from blindens.cla.modules import assemble, take_apart
from blindens.cla.networks import Network
from blindens.cla.objective import cluster_posterior, clusters_given_features, sample
from blindens.core.em import pin

BLOCK = 1024


class Inference(NamedTuple):
    """What `infer` makes of some items, with votes l and features x.

    Attributes:
        by_clusters: The class probabilities of equation (13), Σ_z q(z | l, x) p(y | z): each item
            takes the label y of its clusters z.
        by_votes: Those of p(y | h) p(l | y), in which the clusters are a prior for the votes.
        embedding: The mean of each item's embedding h, under q(h | x).
        cluster: Each item's most probable cluster.
        cluster_by_features: The same, had the item no votes.
        mass: Each cluster's expected number of items: q(z | l, x), summed over them.

    Examples:
        >>> import flax.nnx as nnx, numpy as np
        >>> from blindens import cla, core
        >>> data = cla.Data.of(core.DensePanel(np.array([[0, 0], [1, 1]]), 2), np.eye(2))
        >>> found = cla.infer(cla.Network(data, clusters=3, embedding=5, rngs=nnx.Rngs(0)), data)
        >>> found.by_clusters.shape, found.embedding.shape, found.mass.shape
        ((2, 2), (2, 5), (3,))
    """

    by_clusters: Float[Array, "N K"]
    by_votes: Float[Array, "N K"]
    embedding: Float[Array, "N J"]
    cluster: Int[Array, " N"]
    cluster_by_features: Int[Array, " N"]
    mass: Float[Array, " C"]


def infer(network: Network, batch: Batch, noise: Float[Array, "T J"] | None = None) -> Inference:
    """Label items, seen in training or not. One without a vote is labelled from its features.

    Args:
        network: Such as `state.network`. It is run in `eval()` mode, and left as it is.
        batch: The items. `data.with_logits(state.logits)` gives each training item its own prior
            over clusters, as in the paper. Otherwise they all share one.
        noise: Standard normal draws for the embedding, draws x its size. All items share them, so
            that no item's label depends on another. Left out, the embedding is its mean.

    Examples:
        >>> import flax.nnx as nnx, jax, numpy as np
        >>> from blindens import cla, core
        >>> data = cla.Data.of(core.DensePanel(np.array([[0, 0], [1, 1]]), 2), np.eye(2))
        >>> network = cla.Network(data, clusters=2, rngs=nnx.Rngs(0))
        >>> state = cla.init(network, data, jax.random.key(0))
        >>> cla.infer(state.network, data).by_clusters.argmax(1).tolist()
        [0, 1]
    """
    if not isinstance(network, Network):
        raise InputError("infer takes a Network. Give it state.network.")
    network.check_votes(batch.votes)
    parts = take_apart(network)
    network = assemble(*parts)
    draws = jnp.zeros((1, network.clusters.mean.shape[1])) if noise is None else noise

    def block(counted: Array, x: Array, q_y: Array, voted: Array, own: Array | None) -> tuple:
        network = assemble(*parts)
        clusters, (mean, log_variance) = network.clusters, network.encode(x)
        h = sample(mean, log_variance, draws)
        given_h = clusters_given_features(clusters, clusters.log_pi(own), h, has_features(x))
        given_x = given_h.mean(1)
        q_z = jnp.where(voted, cluster_posterior(clusters, given_h, q_y), given_x)
        labels = partial(einsum, "ck,bc->bk", jnp.exp(clusters.log_labels()))
        each = labels(q_z), labels(given_x), mean, q_z.argmax(1), given_x.argmax(1)
        return each, (counted[:, None] * q_z).sum(0)

    q_y = pin(jnp.exp(network.label_encoder(batch.votes)), batch.gold)
    arrays = batch.features, q_y, batch.tallies().any(1, keepdims=True), batch.logits
    (labels, prior, *rest), mass = over_items(block, arrays, (0,) * 4, block=BLOCK)
    by_votes = softmax(log(prior) + network.label_decoder(batch.votes))[0]
    labels += 1e-12
    return Inference(labels / labels.sum(1, keepdims=True), by_votes, *rest, mass=mass)  # type: ignore[misc]


def embed(network: Network, features: Float[Array, "N *F"]) -> Float[Array, "N J"]:
    """The mean of q(h | x) alone."""
    parts = take_apart(network)

    def block(_: Array, x: Array) -> tuple[Array, None]:
        return assemble(*parts).encode(x)[0], None

    return over_items(block, (features,), (0,), block=BLOCK)[0]
