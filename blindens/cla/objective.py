"""What CLA maximises. Equation (1): Σ log p(l, x | Θ) + log p(Θ).

`elbo` bounds each term of the sum, and `log_priors` gives the last.
"""

from typing import Generic, Literal, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from blindens._kernels.arrays import einsum
from blindens.cla.data import Batch, has_features
from blindens.cla.estimators import Estimator, check_estimator, enumeration
from blindens.cla.modules import take_apart
from blindens.cla.networks import LOG_2PI, Clusters, Network
from blindens.core.em import pin

SHAPE = SCALE = 2.0  # a and b in (20)

EXACT = enumeration()

Reduction = Literal["mean", "sum"]
T = TypeVar("T")


class ElboTerms(NamedTuple):
    """The five terms of the bound (14) for each item, in the paper's order.

    An item has votes l, features x, a class y, a cluster z and an embedding h. Expectations are
    under q. Training maximises the terms' sum, so a loss of your own can reweigh them with
    `_replace`.

    Attributes:
        cluster: E log p(z) / q(z | l, x).
        label: E log p(y | z).
        votes: E log p(l | y) / q(y | l).
        features: E log p(x | h) / q(h | x).
        embedding: E log p(h | z).

    Examples:
        >>> def half_features(network, batch, key):  # for train(..., loss=half_features)
        ...     terms = elbo(network, batch, key)
        ...     return terms._replace(features=terms.features / 2)
    """

    cluster: Array  # E log p(z) / q(z | l, x)
    label: Array  # E log p(y | z)
    votes: Array  # E log p(l | y) / q(y | l)
    features: Array  # E log p(x | h) / q(h | x)
    embedding: Array  # E log p(h | z)


class PerPrior(NamedTuple, Generic[T]):
    """A number for each factor of p(Θ). Checkpoints hold them in this order."""

    labels: T  # (18) p(π[z]) = Dir(beta[z])
    means: T  # (19) p(mean[z]) = N(mu[z], I)
    networks: T  # p(w) = N(0, 1)
    pi: T  # (17) p(π) = Dir(alpha[item])
    variances: T  # (20) p(variance[z, j]) = Inv-Gamma(a, b)


class Priors(NamedTuple):
    """The priors' parameters, and the weight of each term of `log_priors`."""

    cluster: Int[Array, " N"]  # with `smoothing`, alpha in (17)
    smoothing: Float[Array, ""]
    shares: Float[Array, "C K"]  # beta in (18)
    centres: Float[Array, "C J"]  # mu in (19)
    weights: PerPrior[Array]
    first_shares: Float[Array, "C K"]  # the k-means clusters' votes, whatever the regulariser

    def alpha(self, rows: Int[Array, " B"]) -> Float[Array, "B C"]:
        """Each item's first cluster, as a smoothed one-hot vector."""
        clusters = len(self.shares)
        one_hot = jax.nn.one_hot(self.cluster[rows], clusters)
        return (1 - self.smoothing) * one_hot + self.smoothing / clusters


def sample(mean: Array, log_variance: Array, noise: Float[Array, "*B T J"]) -> Array:
    """Reparameterised draws of h from q(h | x): items x draws x embedding."""
    return mean[:, None] + jnp.exp(log_variance / 2)[:, None] * noise


def clusters_given_features(
    clusters: Clusters, log_pi: Float[Array, "B C"], h: Float[Array, "B T J"], described: Array
) -> Float[Array, "B T C"]:
    """p(z | h), proportional to p(z) p(h | z)."""
    return jax.nn.softmax(log_pi[:, None] + clusters.log_density(h) * described[:, None, None])


def cluster_posterior(
    clusters: Clusters, given_h: Float[Array, "B T C"], q_y: Float[Array, "B K"]
) -> Float[Array, "B C"]:
    """Equation (15): q(z | l, x) = mean over draws h of Σ_y q(y | l) p(z | y, h).

    Equation (16) is p(z | y, h) = p(z | h) p(y | z) / p(y | h), so the sum is a matrix product.
    """
    labels = jnp.exp(clusters.log_labels())
    y_given_h = einsum("btc,ck->btk", given_h, labels)
    return (given_h * einsum("btk,ck->btc", q_y[:, None] / (y_given_h + 1e-12), labels)).mean(1)


def elbo(
    network: Network,
    batch: Batch,
    key: PRNGKeyArray,
    *,
    estimator: Estimator = EXACT,
    draws: int = 1,
    blur: Array | float | None = None,
) -> ElboTerms:
    """Compute each item's evidence lower bound, as the five terms of equation (14).

    For an item with votes l, features x, a class y, a cluster z and an embedding h, the bound (8)
    is log p(l, x) ≥ E log p / q, where

        (7)  p(z, y, h, l, x)  = p(z) p(y | z) p(l | y) p(h | z) p(x | h)
        (9)  q(z, y, h | l, x) = q(z | l, x) q(y | l) q(h | x)

    The integrals over h are exact, but for log p(x | h) and q(z | l, x), which are sampled.

    Args:
        network: A new one and `State.network` are in `eval()` mode, and so are left unchanged.
        batch: Some items, or all the `Data`.
        key: For every draw.
        estimator: How to take the expectations over y and z: `enumeration()` or `gumbel(τ)`.
        draws: The number of draws of h for each item.
        blur: The standard deviation of noise on the features that the encoder sees. The result is
            still a lower bound.

    Examples:
        >>> import flax.nnx as nnx, jax, numpy as np
        >>> from blindens import cla, core
        >>> data = cla.Data.of(core.DensePanel(np.array([[0, 0], [1, 1]]), 2), np.eye(2))
        >>> network = cla.Network(data, clusters=2, rngs=nnx.Rngs(0))
        >>> terms = cla.elbo(network, data, jax.random.key(0))
        >>> round(float(terms.label[0]), 3)  # log 0.5, since the clusters have no labels yet
        -0.693
    """
    network.check_votes(batch.votes)
    check_estimator(estimator)
    clusters, x, described = network.clusters, batch.features, has_features(batch.features)
    width = draws * clusters.mean.shape[1]
    noise = jax.random.normal(key, (len(x), width + (0 if blur is None else x[0].size)))
    seen = x if blur is None else x + blur * noise[:, width:].reshape(x.shape)
    mean, log_variance = network.encode(seen)
    h = sample(mean, log_variance, noise[:, :width].reshape(len(x), draws, -1))

    log_pi, log_q_y = clusters.log_pi(batch.logits), network.label_encoder(batch.votes)
    q_y = pin(jnp.exp(log_q_y), batch.gold)
    log_q_y = log_q_y if batch.gold is None else jnp.where(batch.gold[:, None] < 0, log_q_y, 0)
    q_z = cluster_posterior(clusters, clusters_given_features(clusters, log_pi, h, described), q_y)
    y = pin(estimator(q_y, jax.random.fold_in(key, 1)), batch.gold)
    z = estimator(q_z, jax.random.fold_in(key, 2))

    entropy = (1 + LOG_2PI + log_variance).sum(1) / 2
    return ElboTerms(
        cluster=(z * (log_pi - jnp.log(q_z + 1e-12))).sum(1),
        label=(einsum("bc,ck->bk", z, clusters.log_labels()) * y).sum(1),
        votes=(y * (network.label_decoder(batch.votes) - log_q_y)).sum(1),
        features=described * (network.log_likelihood(x, h).mean(1) + entropy),
        embedding=described * (z * clusters.log_density(mean, jnp.exp(log_variance))).sum(1),
    )


def log_priors(
    network: Network, priors: Priors, log_pi: Float[Array, "B C"], rows: Int[Array, " B"]
) -> PerPrior[Array]:
    """Equations (17) to (20), up to constants. The term of (17) is the mean over the batch.

    The Dirichlet terms are cross-entropies: with parameters below 1 the density has no maximum.
    """
    clusters = network.clusters
    log_variance = clusters.log_variance[...]
    return PerPrior(
        networks=-sum((kernel**2).sum() for kernel in kernels(network)) / jnp.array(2),
        pi=(priors.alpha(rows) * log_pi).sum(1).mean(),
        labels=(priors.shares * clusters.log_labels()).sum(),
        means=-((clusters.mean[...] - priors.centres) ** 2).sum() / 2,
        variances=-((SHAPE + 1) * log_variance + SCALE * jnp.exp(-log_variance)).sum(),
    )


def prior_weights(
    network: Network, items: int, *, shared: bool, reduction: Reduction
) -> PerPrior[float]:
    """The paper's one λ, the reciprocal of the number of parameters, or such a λ for each prior.

    They stand beside the mean ELBO. Equation (1) has its sum, which makes them N times weaker.
    """
    clusters = network.clusters
    sizes = PerPrior(
        networks=sum(kernel.size for kernel in kernels(network)),
        pi=items * clusters.mean.shape[0],
        labels=clusters.label_logits.size,
        means=clusters.mean.size,
        variances=clusters.log_variance.size,
    )
    beside = items if reduction == "sum" else 1
    weights = PerPrior(*(1 / (beside * max(sum(sizes) if shared else size, 1)) for size in sizes))
    return weights._replace(pi=weights.pi * items)


def kernels(network: Network) -> list[Array]:
    """The networks' weights with two axes or more, which leaves out biases and scales."""
    weights = take_apart(network)[1]
    del weights["clusters"]
    return [weight for weight in jax.tree.leaves(weights) if weight.ndim > 1]
