"""The generative process (2) to (6) and the encoders (10) and (11), as Flax modules."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from blindens._kernels.arrays import einsum, to_host, traced
from blindens._util.errors import InputError
from blindens.cla.data import Batch, Gathers
from blindens.cla.labels import AnnotatorModel, LabelDecoder, LabelEncoder
from blindens.cla.modules import assemble, take_apart

LOG_2PI = 1.8378770664093453

Dense = partial(nnx.Linear, precision="highest")  # its outputs become log-probabilities
_Glorot = partial(Dense, kernel_init=nnx.initializers.glorot_uniform())

Part = nnx.Module | Callable[..., nnx.Module]
Likelihood = Callable[[Array, Array], Array]


def gaussian(x: Array, mean: Array) -> Array:
    """The likelihood for real-valued features: log N(x; mean, 1), entry by entry.

    Args:
        x: The features.
        mean: The decoder's output.

    Examples:
        >>> round(gaussian(1.0, 1.0), 3)
        -0.919
    """
    return -((x - mean) ** 2 + LOG_2PI) / 2


def bernoulli(x: Array, logit: Array) -> Array:
    """The likelihood for features from 0 to 1: log Ber(x; sigmoid logit), entry by entry.

    Args:
        x: The features.
        logit: The decoder's output.

    Examples:
        >>> round(float(bernoulli(1.0, 0.0)), 3)  # log 0.5
        -0.693
    """
    return x * logit - nnx.softplus(logit)


def usual_widths(features: int) -> tuple[int, ...]:
    """The hidden layers for so many features: the paper's (F/2, 100), kept within 64 to 128."""
    return (min(features // 2, 128), 100) if features // 2 > 32 else (64,)


class Hidden(nnx.Module):
    """A layer with batch normalisation and ReLU, on top of the layers for the earlier widths."""

    def __init__(self, widths: tuple[int, ...], rngs: nnx.Rngs) -> None:
        self.below = Hidden(widths[:-1], rngs) if len(widths) > 2 else None
        self.linear = _Glorot(*widths[-2:], use_bias=False, rngs=rngs)
        self.norm = nnx.BatchNorm(widths[-1], momentum=0.9, epsilon=1e-5, rngs=rngs)

    def __call__(self, x: Array) -> Array:
        return nnx.relu(self.norm(self.linear(x if self.below is None else self.below(x))))


class Encoder(nnx.Module):
    """The default network from an item's features x to the mean and log-variance of its embedding.

    This is q(h | x) of equation (11): two heads on a perceptron with batch normalisation and ReLU.

    Args:
        features: The number of features of an item, F. An image is flattened.
        embedding: The size of the embedding.
        rngs: Draws the weights.
        hidden: The widths of the hidden layers. With `()` the network is linear. By default they
            are the paper's (F / 2, 100), with the first at most 128, or (64,) for F up to 65.

    Examples:
        >>> import flax.nnx as nnx, jax.numpy as jnp
        >>> mean, log_variance = Encoder(784, 40, rngs=nnx.Rngs(0))(jnp.ones((5, 28, 28)))
        >>> mean.shape
        (5, 40)
    """

    def __init__(
        self, features: int, embedding: int, *, rngs: nnx.Rngs, hidden: Sequence[int] | None = None
    ) -> None:
        hidden = usual_widths(features) if hidden is None else hidden
        widths = (features, *hidden)
        self.hidden = Hidden(widths, rngs) if hidden else None
        self.mean = _Glorot(widths[-1], embedding, rngs=rngs)
        zeros = nnx.initializers.zeros
        self.log_variance = Dense(widths[-1], embedding, kernel_init=zeros, rngs=rngs)

    def __call__(self, x: Float[Array, "B *F"]) -> tuple[Float[Array, "B J"], Float[Array, "B J"]]:
        """The mean and the log-variance of h."""
        x = x.reshape(len(x), -1)
        top = x if self.hidden is None else self.hidden(x)
        return self.mean(top), self.log_variance(top)


class Decoder(nnx.Module):
    """The default network from an embedding to the features' means or logits: equation (6).

    It mirrors an `Encoder` of the same arguments.

    Args:
        features: The number of features of an item.
        embedding: The size of the embedding.
        rngs: Draws the weights.
        hidden: The widths of the encoder's hidden layers, which are used in reverse.

    Examples:
        >>> import flax.nnx as nnx, jax.numpy as jnp
        >>> Decoder(784, 40, rngs=nnx.Rngs(0))(jnp.ones((5, 40))).shape
        (5, 784)
    """

    def __init__(
        self, features: int, embedding: int, *, rngs: nnx.Rngs, hidden: Sequence[int] | None = None
    ) -> None:
        hidden = usual_widths(features) if hidden is None else hidden
        widths = (embedding, *reversed(hidden))
        self.hidden = Hidden(widths, rngs) if hidden else None
        self.output = _Glorot(widths[-1], features, rngs=rngs)

    def __call__(self, h: Float[Array, "B J"]) -> Float[Array, "B F"]:
        """The features' means, or their logits."""
        return self.output(h if self.hidden is None else self.hidden(h))


class Clusters(nnx.Module):
    """Each cluster's label and centroid, and the logits of the p(z) that all new items share."""

    def __init__(self, clusters: int, classes: int, embedding: int) -> None:
        self.logits = nnx.Variable(jnp.zeros(clusters))
        self.label_logits = nnx.Param(jnp.zeros((clusters, classes)))
        self.mean = nnx.Param(jnp.zeros((clusters, embedding)))
        self.log_variance = nnx.Param(jnp.zeros((clusters, embedding)))

    def log_pi(self, own: Float[Array, "B C"] | None) -> Float[Array, "#B C"]:
        """Equation (2): log p(z) = log Cat(z; π), from the items' `own` logits if they have any."""
        return jax.nn.log_softmax(self.logits[...][None] if own is None else own)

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
    """CLA's model, equation (12): two encoders, two decoders, and the clusters.

    An item has votes l, features x, a class y, a cluster z and an embedding h. There are M
    annotators, K classes, F features and J numbers in an embedding.

    Any `nnx.Module` with the right call can be one of the four networks. Ready modules are copied
    together, so they keep their weights, and those that they share stay shared. A class will do
    too: the encoder and decoder are built as `Class(F, J, rngs=rngs)`, and the label networks as
    `Class(M, K, rngs=rngs)`. Every `nnx.Param` is trained, and those with two axes or more have the
    prior N(0, 1). Batch normalisation and dropout are on in training only. `init` checks each call,
    and names the module that gives a wrong shape.

    Args:
        data: The items. Only their shapes are read.
        clusters: The number of clusters.
        rngs: Draws the weights of what is built here.
        encoder: From features to the mean and the log-variance of h, each items x J.
        decoder: From h, items x J, to a number for each feature, flat or in the features' shape.
        label_encoder: From a `Batch`'s `votes` to log q(y | l), items x K.
        label_decoder: From a `Batch`'s `votes` to log p(l | y) for every y, items x K.
        likelihood: From the features and the decoder's numbers to log p(x | h), entry by entry:
            `gaussian`, `bernoulli`, or a function of your own.
        embedding: J, unless the encoder is a ready module. By default F, up to 40.
        hidden: The widths of the default encoder's hidden layers, which the decoder mirrors.
        annotator_model: The default label decoder's: a "confusion" matrix for each annotator, or
            "k_coin", an accuracy for each annotator and class.

    Raises:
        InputError: If the encoder cannot take the features.

    Examples:
        >>> import flax.nnx as nnx, numpy as np
        >>> from blindens import cla, core
        >>> data = cla.Data.of(core.DensePanel(np.array([[0, 0], [1, 1]]), 2), np.eye(2, 10))
        >>> linear = cla.Encoder(10, 3, hidden=(), rngs=nnx.Rngs(0))
        >>> cla.Network(data, clusters=4, encoder=linear, rngs=nnx.Rngs(1)).clusters.mean.shape
        (4, 3)
    """

    def __init__(
        self,
        data: Batch,
        *,
        clusters: int,
        rngs: nnx.Rngs,
        encoder: Part | None = None,
        decoder: Part | None = None,
        label_encoder: Part | None = None,
        label_decoder: Part | None = None,
        likelihood: Likelihood = gaussian,
        embedding: int | None = None,
        hidden: Sequence[int] | None = None,
        annotator_model: AnnotatorModel = "confusion",
    ) -> None:
        if clusters < 1:
            raise InputError(f"A Network needs at least 1 cluster, not {clusters}.")
        self.sizes = sizes = data.votes.annotators, data.votes.classes
        features = prod(data.features.shape[1:])
        embedding = embedding or min(features, 40)
        # The ready modules are copied together, so that any weights that they share stay shared.
        given = encoder, decoder, label_encoder, label_decoder
        ready = nnx.List([part if isinstance(part, nnx.Module) else None for part in given])
        copies = assemble(*take_apart(ready))

        def built(place: int, usual: Callable, *sizes: int) -> Any:
            if copies[place] is not None:
                return copies[place]
            make: Any = given[place] or usual
            return make(*sizes, rngs=rngs)

        self.encoder = built(0, partial(Encoder, hidden=hidden), features, embedding)
        if encoder is not None:
            mean, *_ = jax.tree.leaves(_output("encoder", self.encoder, data.features))
            embedding = mean.shape[-1]
        self.decoder = built(1, partial(Decoder, hidden=hidden), features, embedding)
        self.label_encoder = built(2, LabelEncoder, *sizes)
        self.label_decoder = built(3, partial(LabelDecoder, model=annotator_model), *sizes)
        self.clusters = Clusters(clusters, sizes[1], embedding)
        self.likelihood = likelihood
        self.scale = nnx.Variable(jnp.ones(()))  # of h, against the encoder's and decoder's own
        self.eval()

    def encode(self, x: Float[Array, "B *F"]) -> tuple[Float[Array, "B J"], Float[Array, "B J"]]:
        """Equation (11): the mean and the log-variance of q(h | x)."""
        mean, log_variance = self.encoder(x)
        return mean * self.scale[...], log_variance

    def log_likelihood(
        self, x: Float[Array, "B *F"], h: Float[Array, "B T J"]
    ) -> Float[Array, "B T"]:
        """Equation (6): log p(x | h), for each draw of h."""
        output = self.decoder(h.reshape(-1, h.shape[-1]) / self.scale[...])
        output = output.reshape(*h.shape[:2], -1)
        each = self.likelihood(x.reshape(len(x), 1, -1), output)
        if each.shape != output.shape:
            raise InputError(
                "The likelihood must give a number for each feature, and not their sum."
            )
        return each.sum(-1)

    def check_votes(self, votes: Gathers) -> None:
        """Refuse votes of another panel, or a stack of networks."""
        if self.clusters.mean.ndim != 2:
            raise InputError(
                "This network is a stack of several runs. Use it under vmap, or take one run with "
                "jax.tree.map(lambda x: x[0], states)."
            )
        if (votes.annotators, votes.classes) != self.sizes:
            raise InputError(
                f"The network was made for {self.sizes[0]:,} annotators and {self.sizes[1]:,} "
                f"classes, and these votes have {votes.annotators:,} and {votes.classes:,}. Give "
                "it votes of the same panel."
            )

    def check(self, data: Batch) -> None:
        """Refuse data that the modules were not made for, or a module with the wrong call."""
        self.check_votes(data.votes)
        if self.likelihood is bernoulli and not traced(data.features):
            x = to_host(data.features)
            if not 0 <= x.min() <= x.max() <= 1:
                raise InputError("The likelihood bernoulli needs features from 0 to 1. Scale them.")
        items, classes = len(data.features), data.votes.classes
        h = jax.ShapeDtypeStruct((items, self.clusters.mean.shape[1]), self.clusters.mean.dtype)
        flat = (items, prod(data.features.shape[1:]))
        calls: dict[str, tuple[Any, list[Any], str]] = {
            "encoder": (data.features, [[h.shape] * 2], "the mean and the log-variance of h"),
            "decoder": (h, [[data.features.shape], [flat]], "a number for each feature"),
            "label_encoder": (data.votes, [[(items, classes)]], "log q(y | l) for each class"),
            "label_decoder": (data.votes, [[(items, classes)]], "log p(l | y) for each class"),
        }
        for name, (given, allowed, meaning) in calls.items():
            found = [x.shape for x in jax.tree.leaves(_output(name, getattr(self, name), given))]
            if found not in allowed:
                raise InputError(
                    f"The {name} must give {meaning}, of shape {_shapes(allowed[0])}. It gave "
                    f"{_shapes(found)}."
                )


def _output(name: str, module: nnx.Module, given: Any) -> Any:
    """The shapes that a module gives."""
    graph, *arrays = take_apart(module)
    try:
        return jax.eval_shape(lambda arrays, x: assemble(graph, *arrays)(x), arrays, given)  # type: ignore[operator]
    except (TypeError, ValueError) as error:
        what = f"an array of shape {given.shape}" if hasattr(given, "shape") else "these votes"
        raise InputError(
            f"The {name} cannot be called on {what}. A class is built as Class(features, "
            f"embedding, rngs=), or for votes as Class(annotators, classes, rngs=). {error}"
        ) from error


def _shapes(shapes: list[tuple[int, ...]]) -> str:
    return " and ".join(map(str, shapes))
