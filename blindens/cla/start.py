"""Pre-training and k-means, which give both the priors and the first parameters (section 3.4)."""

from typing import Literal, get_args

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import log, normalise, traced
from blindens._util.errors import InputError, unknown
from blindens.cla.data import Data, has_features
from blindens.cla.inference import embed
from blindens.cla.kmeans import centroids, k_means
from blindens.cla.labels import LabelDecoder, imitate
from blindens.cla.modules import assemble, minimise, take_apart
from blindens.cla.networks import Network
from blindens.cla.objective import Priors, Reduction, prior_weights
from blindens.cla.skill import cluster_weight
from blindens.cla.training import State
from blindens.core.em import pin

Regulariser = Literal["full", "uniform", "none"]
Start = Literal["modes", "demo", "uninformed"]

SMOOTHING = 0.2  # of an item's first cluster, so that its prior rules out no other
ADAM = optax.adam(0.005)


def init(
    network: Network,
    data: Data,
    key: PRNGKeyArray,
    *,
    steps: int = 400,
    optimizer: optax.GradientTransformation = ADAM,
    embedding_variance: float = 0.0,
    start: Start = "modes",
    regulariser: Regulariser = "full",
    shared_lambda: bool = False,
    reduction: Reduction = "mean",
) -> State:
    """Start a run: pre-train a copy of the network, cluster the items, and set the priors.

    This is section 3.4 of the paper. The label networks start from majority vote, and the other two
    train as a plain autoencoder. k-means then runs on each item's embedding, joined to its shares
    of votes, and its clusters give the priors (17) to (20). It is several times faster under `jit`.

    Args:
        network: Its weights are where pre-training starts, whatever the key. For other weights in
            each run of a `vmap`, build it inside.
        data: The items.
        key: For the mini-batches, k-means, and the dropout of the whole run.
        steps: The number of steps that pre-train the autoencoder.
        optimizer: The optimiser of those steps. By default Adam, at the rate 0.005.
        embedding_variance: Keeps weak features from overruling the votes; 0 turns that off. The
            worse the first k-means clusters predict the votes, the more weight the votes get in a
            second k-means. If the clusters predict nothing, the embedding is scaled to this
            variance per dimension, and the votes weigh as much as it does. A cluster starts with a
            variance of 1, so the lower this is, the more an item's votes choose its cluster.
        start: Where p(z) and p(y | z) begin: at their priors' "modes", nearly uniform as in the
            authors' "demo", or "uninformed", with random labels and centroids.
        regulariser: The "full" priors from k-means, "uniform" ones, or "none". The start is the
            same.
        shared_lambda: Weigh all priors by one λ, instead of averaging each over its own parameters.
        reduction: Whether the priors stand beside the "mean" ELBO, or its "sum" as in (1).

    Examples:
        >>> import flax.nnx as nnx, jax, numpy as np
        >>> from blindens import cla, core
        >>> data = cla.Data.of(core.DensePanel(np.array([[0, 0], [1, 1]]), 2), np.eye(2))
        >>> network = cla.Network(data, clusters=2, rngs=nnx.Rngs(0))
        >>> state = cla.init(network, data, jax.random.key(0))
        >>> sorted(state.priors.cluster.tolist())  # the two items start in different clusters
        [0, 1]
    """
    choices = {"start": (start, Start), "regulariser": (regulariser, Regulariser)}
    for name, (given, hint) in {**choices, "reduction": (reduction, Reduction)}.items():
        if given not in get_args(hint):
            raise unknown(f"There is no {name}", given, get_args(hint))
    if steps < 0 or (not traced(embedding_variance) and embedding_variance < 0):
        raise InputError("steps and embedding_variance must be at least 0.")
    network = assemble(*take_apart(network))
    network.check(data)
    keys = jax.random.split(jax.random.fold_in(key, 2**31), 4)  # `train` may get the same key
    for number, (_, stream) in enumerate(nnx.to_flat_state(nnx.state(network, nnx.RngKey))):
        stream[...] = jax.random.fold_in(keys[0], number)

    tallies = data.tallies()
    shares = pin(normalise(tallies), data.gold)
    _start_labels(network, data, shares)
    _pretrain(network, data, keys[1], steps, optimizer)

    embedding, clusters = embed(network, data.features), network.clusters
    count = len(clusters.mean[...])
    cluster = k_means(jnp.hstack([embedding, shares]), count, keys[2])
    if traced(embedding_variance) or embedding_variance:
        doubt = 1 - cluster_weight(cluster, tallies * has_features(data.features)[:, None], count)
        doubt *= embedding_variance > 0
        factor = _factor(embedding, embedding_variance * embedding.shape[1]) ** doubt
        network.scale[...] *= factor
        embedding *= factor
        votes = shares * jnp.maximum(_factor(shares, doubt * embedding.var(0).sum()), factor)
        cluster = k_means(jnp.hstack([embedding, votes]), count, keys[2])
    centres, sizes = centroids(embedding, cluster, count)
    pooled = jax.ops.segment_sum(shares * tallies.sum(1, keepdims=True), cluster, count)
    beta = normalise(pooled + 0.1 / shares.shape[1])

    weights = prior_weights(network, data.items, shared=shared_lambda, reduction=reduction)
    weights = jax.tree.map(lambda w: jnp.array(w * (regulariser != "none"), float), weights)
    priors = Priors(cluster, jnp.array(SMOOTHING, float), beta, centres, weights, beta)
    means, labels, logits = centres, beta, priors.alpha(jnp.arange(data.items))
    if start == "modes":
        labels, logits = log(labels), log(logits)
    elif start == "uninformed":
        first, second = jax.random.split(keys[3])
        means, labels = jax.random.normal(first, means.shape), jax.random.normal(second, beta.shape)
        logits, sizes = jnp.zeros_like(logits), jnp.zeros_like(sizes)
    clusters.mean[...], clusters.label_logits[...] = means, labels
    clusters.logits[...] = jnp.log(sizes + 1)
    if regulariser == "uniform":
        flat = jnp.full_like(beta, 1 / beta.shape[1])
        priors = Priors(cluster, jnp.ones(()), flat, jnp.zeros_like(centres), weights, beta)
    parts = dict(zip(("graph", "weights", "statistics"), take_apart(network), strict=True))
    return data.replicated(State(**parts, logits=logits, priors=priors, steps=jnp.zeros((), int)))  # type: ignore[arg-type]


def _start_labels(network: Network, data: Data, shares: Float[Array, "N K"]) -> None:
    """Start both label networks at majority vote. Otherwise classes swap or merge in training."""
    imitate(network.label_encoder, data.votes, shares)
    if isinstance(decoder := network.label_decoder, LabelDecoder):  # its fit has a closed form
        cells = jnp.zeros((data.votes.annotators, data.votes.classes, data.votes.classes))
        decoder.start_from(*jax.linear_transpose(data.votes.gather, cells)(shares))
    else:
        imitate(decoder, data.votes, shares)


def _pretrain(
    network: Network,
    data: Data,
    key: PRNGKeyArray,
    steps: int,
    optimizer: optax.GradientTransformation,
) -> None:
    """Train the encoder's mean and the decoder, in place, to rebuild the features."""
    graph, weights, statistics = take_apart(network)

    def loss(pair: nnx.Dict, rows: Array) -> tuple[Array, None]:
        own, x = assemble(graph, weights, statistics), data.sharded(data.features[rows])
        own.encoder, own.decoder = pair["encoder"], pair["decoder"]
        mean, _ = own.encode(x)
        each = own.log_likelihood(x, mean[:, None])[:, 0] * has_features(x)
        return -each.mean(), None

    orders = lax.map(data.shuffled, jax.random.split(key, -(-steps // data.steps)))
    pair = nnx.Dict(encoder=network.encoder, decoder=network.decoder)
    minimise(loss, pair, optimizer, orders.reshape(-1, data.size)[:steps])


def _factor(x: Float[Array, "N D"], variance: Array | float) -> Array:
    """What to multiply by for this total variance. Rows that are all alike stay as they are."""
    found = x.var(0).sum()
    return jnp.where(found > 1e-9, jnp.sqrt(variance / jnp.maximum(found, 1e-9)), 1)
