"""From a trained network to embeddings, clusters and labels, a block of items at a time."""

from functools import partial
from typing import NamedTuple, NotRequired, TypedDict

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from blindens._kernels.arrays import einsum, log, normalise, softmax
from blindens._kernels.blocks import over_items
from blindens._kernels.compiling import full_jit
from blindens.cla.labels import Gathers, count
from blindens.cla.networks import Tree, assemble, shape_of
from blindens.cla.objective import cluster_posterior, clusters_given_features, has_features, sample
from blindens.core.em import pin

BLOCK = 1024


class Saved(TypedDict):
    """A trained model. Its architecture is read from the shapes of its weights."""

    weights: Tree
    statistics: Tree
    noise: Float[np.ndarray, "T J"]  # the same for every item, so that none depends on another
    logits: Float[np.ndarray, "#N C"]  # of p(z)
    balance: Float[np.ndarray, " K"]  # the known class balance over the fitted one
    scale: NotRequired[float]  # that features are divided by
    cluster_weight: NotRequired[float]  # only `readout="auto"` reads it


class Inference(NamedTuple):
    """What the network makes of some items."""

    by_clusters: Float[Array, "N K"]  # equation (13)
    by_votes: Float[Array, "N K"]  # p(y | h) p(l | y), normalised
    cluster: Int[Array, " N"]
    cluster_by_features: Int[Array, " N"]
    tallies: Float[Array, "N K"]
    mass: Float[Array, " C"]  # q(z | l, x), summed over the items
    confusion: Float[Array, "M K K"]


@full_jit
def embed(weights: Tree, statistics: Tree, x: Array) -> Float[Array, "N J"]:
    """The mean of q(h | x)."""

    def block(_: Array, x: Array) -> tuple[Array, None]:
        return assemble(shape_of(weights), weights, statistics).feature_encoder(x, False)[0], None

    return over_items(block, (x,), (0,), block=BLOCK)[0]


@full_jit
def infer(
    params: Saved, votes: Gathers, x: Float[Array, "N F"], gold: Int[Array, " N"] | None = None
) -> Inference:
    """Equation (13): p(class) = Σ_z q(z | l, x) p(y | z)."""
    weights, statistics = params["weights"], params["statistics"]
    shape = shape_of(weights)
    noise, logits = jnp.asarray(params["noise"]), jnp.asarray(params["logits"])
    network = assemble(shape, weights, statistics)
    q_y = pin(jnp.exp(network.label_encoder(votes)), gold)
    tallies = count(votes, shape.annotators, shape.classes)

    def block(counted: Array, x: Array, q_y: Array, voted: Array, own: Array | None) -> tuple:
        network = assemble(shape, weights, statistics)
        clusters = network.clusters
        h = sample(*network.feature_encoder(x, False), noise)
        log_pi = logits if own is None else own
        given_h = clusters_given_features(clusters, log_pi, h, has_features(x))
        given_x = given_h.mean(1)
        q_z = jnp.where(voted, cluster_posterior(clusters, given_h, q_y), given_x)
        labels = partial(einsum, "ck,bc->bk", jnp.exp(clusters.log_labels()))
        each = labels(q_z), labels(given_x), q_z.argmax(1), given_x.argmax(1)
        return each, (counted[:, None] * q_z).sum(0)

    arrays = x, q_y, tallies.any(1, keepdims=True), logits if len(logits) > 1 else None
    (labels, prior, cluster, nearest), mass = over_items(block, arrays, (0,) * 4, block=BLOCK)
    return Inference(
        by_clusters=normalise(labels),
        by_votes=softmax(log(prior) + network.label_decoder(votes))[0],
        cluster=cluster,
        cluster_by_features=nearest,
        tallies=tallies,
        mass=mass,
        confusion=jnp.exp(network.label_decoder.log_confusion()),
    )
