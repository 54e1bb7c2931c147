"""The generative process (2) to (6) and the encoders (10) and (11), as Flax modules."""

from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from blindens._kernels.arrays import einsum
from blindens.cla.labels import AnnotatorModel, LabelDecoder, LabelEncoder

LOG_2PI = 1.8378770664093453

Dense = partial(nnx.Linear, precision="highest")  # its outputs become log-probabilities

Tree = dict[str, Any]  # Flax's nested dicts of arrays, keyed by the modules' attribute names


class Architecture(NamedTuple):
    """The numbers that fix the networks' shapes."""

    annotators: int
    classes: int
    features: int
    hidden: tuple[int, ...]
    embedding: int
    clusters: int
    annotator_model: AnnotatorModel
    bernoulli: bool


class Hidden(nnx.Module):
    """A layer with batch normalisation and ReLU, on top of the layers for the earlier widths."""

    def __init__(self, widths: tuple[int, ...], rngs: nnx.Rngs) -> None:
        self.below = Hidden(widths[:-1], rngs) if len(widths) > 2 else None
        self.linear = Dense(*widths[-2:], use_bias=False, rngs=rngs)
        self.norm = nnx.BatchNorm(widths[-1], momentum=0.9, epsilon=1e-5, rngs=rngs)

    def __call__(self, x: Array, training: bool) -> Array:
        x = x if self.below is None else self.below(x, training)
        return nnx.relu(self.norm(self.linear(x), use_running_average=not training))


class GaussianEncoder(nnx.Module):
    """Equation (11): q(h | x) = N(mean(x), diag variance(x))."""

    def __init__(self, shape: Architecture, rngs: nnx.Rngs) -> None:
        self.hidden = Hidden((shape.features, *shape.hidden), rngs)
        self.mean = Dense(shape.hidden[-1], shape.embedding, rngs=rngs)
        self.log_variance = Dense(shape.hidden[-1], shape.embedding, rngs=rngs)

    def __call__(self, x: Float[Array, "B F"], training: bool) -> tuple[Array, Array]:
        """The mean and the log-variance of h."""
        hidden = self.hidden(x, training)
        return self.mean(hidden), self.log_variance(hidden)


class FeatureDecoder(nnx.Module):
    """Equation (6): p(x | h) = Ber(sigmoid output(h)), or N(output(h), I)."""

    def __init__(self, shape: Architecture, rngs: nnx.Rngs) -> None:
        self.bernoulli = shape.bernoulli
        self.hidden = Hidden((shape.embedding, *shape.hidden[::-1]), rngs)
        self.output = Dense(shape.hidden[0], shape.features, rngs=rngs)

    def __call__(
        self, x: Float[Array, "B F"], h: Float[Array, "B T J"], training: bool
    ) -> Float[Array, "B T"]:
        """log p(x | h)."""
        output = self.output(self.hidden(h.reshape(-1, h.shape[-1]), training))
        output, x = output.reshape(*h.shape[:2], -1), x[:, None]
        if self.bernoulli:
            return (x * output - nnx.softplus(output)).sum(-1)
        return -((x - output) ** 2 + LOG_2PI).sum(-1) / 2


class Clusters(nnx.Module):
    """Each cluster's label and centroid."""

    def __init__(self, shape: Architecture) -> None:
        self.label_logits = nnx.Param(jnp.zeros((shape.clusters, shape.classes)))
        self.mean = nnx.Param(jnp.zeros((shape.clusters, shape.embedding)))
        self.log_variance = nnx.Param(jnp.zeros((shape.clusters, shape.embedding)))

    def log_labels(self) -> Float[Array, "C K"]:
        """Equation (3): log p(y | z) = log Cat(y; π[z])."""
        return jax.nn.log_softmax(self.label_logits[...])

    def log_density(
        self, h: Float[Array, "*B J"], spread: Array | float = 0.0
    ) -> Float[Array, "*B C"]:
        """Equation (5): log p(h | z) = log N(h; mean[z], diag variance[z]).

        With `spread`, this is its expectation over a Gaussian of that variance around h.
        """
        mean, log_variance = self.mean[...], self.log_variance[...]
        precision = jnp.exp(-log_variance)
        powers = jnp.concatenate([h**2 + spread, h], -1)
        factors = jnp.concatenate([-precision / 2, mean * precision], -1)
        constant = (LOG_2PI + log_variance + mean**2 * precision).sum(1) / 2
        return einsum("...j,cj->...c", powers, factors) - constant


class Network(nnx.Module):
    """Equation (12): the parameters Θ, but for (2), p(z) = Cat(π), of which each item has one."""

    def __init__(self, shape: Architecture, rngs: nnx.Rngs) -> None:
        self.label_encoder = LabelEncoder(shape.annotators, shape.classes)
        self.label_decoder = LabelDecoder(shape.annotators, shape.classes, shape.annotator_model)
        self.feature_encoder = GaussianEncoder(shape, rngs)
        self.feature_decoder = FeatureDecoder(shape, rngs)
        self.clusters = Clusters(shape)


def take_apart(network: nnx.Module) -> tuple[Tree, Tree]:
    """The weights and the batch statistics, as nested dicts of arrays."""
    weights, statistics = nnx.state(network, nnx.Param, nnx.BatchStat)
    return nnx.to_pure_dict(weights), nnx.to_pure_dict(statistics)


def assemble(shape: Architecture, weights: Tree, statistics: Tree) -> Network:
    """The network that `take_apart` took apart."""
    return nnx.merge(nnx.graphdef(blank(shape)), weights, statistics, copy=True)


def shape_of(weights: Tree) -> Architecture:
    """The architecture of saved weights. `bernoulli` concerns only training."""
    annotators, rows, classes = weights["label_decoder"]["kernel"].shape
    clusters, embedding = weights["clusters"]["mean"].shape
    hidden: list[int] = []
    layer = weights["feature_encoder"]["hidden"]
    while layer:
        features, width = layer["linear"]["kernel"].shape
        layer, hidden = layer.get("below"), [width, *hidden]
    model: AnnotatorModel = "confusion" if rows == classes else "k_coin"
    sizes = annotators, classes, features, tuple(hidden), embedding, clusters
    return Architecture(*sizes, model, bernoulli=False)


@lru_cache(maxsize=32)
def blank(shape: Architecture) -> Network:
    """A network of shapes alone."""
    return nnx.eval_shape(lambda: Network(shape, nnx.Rngs(0)))
