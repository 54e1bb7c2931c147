"""The label encoder and decoder, which CLA shares with the label-aware autoencoder."""

from typing import Literal, get_args

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jaxtyping import Array, Float

from blindens._kernels.arrays import log
from blindens._util.errors import unknown
from blindens.cla.data import Gathers
from blindens.cla.modules import minimise
from blindens.core.em import confusion_from

AnnotatorModel = Literal["confusion", "k_coin"]

PRETRAIN_STEPS = 50
PRETRAIN_RATE = 0.01


class LabelEncoder(nnx.Module):
    """The default network from an item's votes l to log q(y | l), for every class y.

    This is equation (10): one softmax layer on the one-hot votes.

    Args:
        annotators: The number of annotators.
        classes: The number of classes.
        rngs: Unused, since the weights start at zero. `Network` passes it to every class.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import cla, core
        >>> cla.LabelEncoder(3, 2)(core.DensePanel(jnp.array([[0, 0, 1]]), 2)).shape
        (1, 2)
    """

    def __init__(self, annotators: int, classes: int, *, rngs: nnx.Rngs | None = None) -> None:
        self.kernel = nnx.Param(jnp.zeros((annotators, classes, classes)))
        self.bias = nnx.Param(jnp.zeros(classes))

    def __call__(self, votes: Gathers) -> Float[Array, "N K"]:
        """log q(y | l)."""
        return jax.nn.log_softmax(votes.gather(self.kernel[...]) + self.bias[...])


class LabelDecoder(nnx.Module):
    """The default network from an item's votes l to log p(l | y), for every class y.

    This is equation (4), in which the annotators are independent given the class.

    Args:
        annotators: The number of annotators.
        classes: The number of classes.
        model: A "confusion" matrix for each annotator, or "k_coin", an accuracy for each annotator
            and class.
        rngs: Unused, since the weights start at zero. `Network` passes it to every class.

    Examples:
        >>> import jax.numpy as jnp
        >>> jnp.exp(LabelDecoder(3, 2).log_confusion()[0]).round(2).tolist()  # before training
        [[0.5, 0.5], [0.5, 0.5]]
    """

    def __init__(
        self,
        annotators: int,
        classes: int,
        model: AnnotatorModel = "confusion",
        *,
        rngs: nnx.Rngs | None = None,
    ) -> None:
        if model not in get_args(AnnotatorModel):
            raise unknown("There is no annotator_model", model, get_args(AnnotatorModel))
        shape = (annotators, classes, classes) if model == "confusion" else (annotators, 1, classes)
        self.kernel = nnx.Param(jnp.zeros(shape))

    def __call__(self, votes: Gathers) -> Float[Array, "N K"]:
        """log p(l | y), for every y."""
        return votes.gather(self.log_confusion())

    def log_confusion(self) -> Float[Array, "M K K"]:
        """log P(vote | class)."""
        logits = self.kernel[...]
        if logits.shape[1] == 1:
            logits = logits * jnp.eye(logits.shape[2])
        return jax.nn.log_softmax(logits, axis=1)

    def start_from(self, counts: Float[Array, "M K K"]) -> None:
        """Match [vote, class] counts. From a random start, classes swap or merge in training."""
        classes = counts.shape[1]
        confusion = confusion_from(counts, jnp.eye(classes) + 1 / classes)
        if self.kernel.shape[1] == 1:
            right = jnp.diagonal(confusion, axis1=1, axis2=2)[:, None]
            self.kernel[...] = log(right * max(classes - 1, 1)) - log(1 - right + 1e-6)
        else:
            self.kernel[...] = log(confusion) - log(confusion).mean(1, keepdims=True)


def imitate(
    module: nnx.Module, votes: Gathers, shares: Float[Array, "N K"], rate: float = PRETRAIN_RATE
) -> None:
    """Train a label encoder or decoder in place, to raise its log-probabilities at `shares`."""

    def loss(module: nnx.Module, _: Array) -> tuple[Array, None]:
        return -(shares * module(votes)).sum(1).mean(), None  # type: ignore[operator]

    minimise(loss, module, optax.adam(rate), jnp.arange(PRETRAIN_STEPS))
