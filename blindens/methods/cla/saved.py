"""From a trained state to what a model keeps of it, and from that to the labels."""

from dataclasses import replace
from functools import partial
from typing import Any, TypedDict

import jax.numpy as jnp
from flax import nnx
from jax import lax
from jaxtyping import Array, Float

from blindens import cla
from blindens._kernels.arrays import normalise
from blindens._kernels.compiling import jit, light_jit
from blindens.cla.data import has_features
from blindens.cla.modules import Tree, assemble
from blindens.cla.networks import Likelihood
from blindens.cla.skill import cluster_weight
from blindens.core.em import pin
from blindens.data.problem import Fit
from blindens.methods.cla.settings import Either, Readout, Shape


class Saved(TypedDict):
    """A trained model."""

    weights: Tree
    statistics: Tree
    noise: Float[Array, "T J"]  # the same for every item, so that none depends on another
    balance: Float[Array, " K"]  # the known class balance over the fitted one
    scale: Float[Array, ""]  # that features are divided by
    cluster_weight: Float[Array, ""]


@partial(light_jit, static_argnames=("how", "own_prior", "trained"))
def finish(
    state: cla.State,
    data: cla.Data,
    noise: Float[Array, "T J"],
    scale: Float[Array, ""],
    class_prior: Float[Array, " K"] | None,
    *,
    how: Readout,
    own_prior: bool,
    trained: bool,
) -> Fit[Saved]:
    """Label the fitted items. New ones get the p(z) of the clusters' sizes."""

    def under(logits: Array, _: None) -> tuple[Array, cla.Inference]:
        found = cla.infer(state.network, data.with_logits(logits), noise)
        return jnp.broadcast_to(jnp.log(found.mass + 1), logits.shape), found

    # First under each item's own p(z), and then under the shared one. As a loop it compiles once.
    passes = lax.scan(under, state.logits, length=1 if own_prior else 2)[1]
    found = cla.Inference(*(x[-1] for x in passes))
    clusters, described = state.logits.shape[1], has_features(data.features)
    tallies = data.tallies() * described[:, None]
    weight = cluster_weight(found.cluster_by_features, tallies, clusters)
    labels, cluster = _labels(found, how, weight * described), found.cluster
    if not trained:
        cluster = state.priors.cluster
        labels = state.priors.first_shares[cluster]
    balance = jnp.ones(labels.shape[1]) if class_prior is None else class_prior / labels.mean(0)
    statistics = {**state.statistics, "clusters": {"logits": jnp.log(passes.mass[0] + 1)}}
    if isinstance(state.network.likelihood, Either):
        del statistics["likelihood"]
    decoder: Any = state.network.label_decoder
    sound = jnp.isfinite(found.mass).all()  # or a run that diverged would look merely unsure
    has_confusion = isinstance(decoder, cla.LabelDecoder)
    sizes = jnp.bincount(cluster, length=clusters)
    return Fit(
        params=Saved(
            weights=state.weights,
            statistics=statistics,
            noise=noise,
            balance=balance,
            scale=scale,
            cluster_weight=weight,
        ),
        probabilities=jnp.where(sound, pin(_balanced(labels, balance), data.gold), jnp.nan),
        confusion=jnp.exp(decoder.log_confusion()) if has_confusion else None,
        diagnostics={"cluster_sizes": sizes, "cluster_weight": weight},
    )


@partial(jit, static_argnames=("how", "shape"))
def predict(params: Saved, batch: cla.Batch, *, how: Readout, shape: Shape) -> Float[Array, "N K"]:
    """Label new items."""
    batch = replace(batch, features=batch.features / params["scale"])
    found = cla.infer(network_of(params, batch, shape), batch, params["noise"])
    weight = params["cluster_weight"] * has_features(batch.features)
    return _balanced(_labels(found, how, weight), params["balance"])


def network_of(
    params: Saved, batch: cla.Batch, shape: Shape, likelihood: Likelihood = cla.gaussian
) -> cla.Network:
    """The trained network, for items like these."""
    blank = nnx.eval_shape(lambda: shape.build(batch, nnx.Rngs(0), likelihood))
    return assemble(nnx.graphdef(blank), params["weights"], params["statistics"])


def _labels(found: cla.Inference, how: Readout, weight: Float[Array, " N"]) -> Float[Array, "N K"]:
    if how == "auto":
        return _weighed(found.by_clusters, found.by_votes, weight[:, None])
    return found.by_clusters if how == "clusters" else found.by_votes


def _weighed(
    by_clusters: Float[Array, "N K"], by_votes: Float[Array, "N K"], weight: Float[Array, "N 1"]
) -> Float[Array, "N K"]:
    """Go from `by_votes`, the cluster's label times the item's votes, to that label squared.

    At a weight of 1 the labels are those of (13). The square sharpens their probabilities, which
    are a cluster's average of noisy labels, and so too modest. This rule was chosen while looking
    at the four sets of the features suite.
    """
    return normalise((by_clusters + 1e-12) ** (2 * weight) * (by_votes + 1e-12) ** (1 - weight))


def _balanced(labels: Float[Array, "N K"], balance: Float[Array, " K"]) -> Float[Array, "N K"]:
    """Shift probabilities from the class balance that the fit found to the known one."""
    return normalise((labels + 1e-12) * balance)
