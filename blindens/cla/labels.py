"""The label encoder and decoder, which CLA shares with the label-aware autoencoder."""

from collections.abc import Callable
from typing import Literal, Protocol, TypeVar

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jax import lax
from jaxtyping import Array, Float, PyTree

from blindens._kernels.arrays import log
from blindens.core.em import confusion_from

AnnotatorModel = Literal["confusion", "k_coin"]
Module = TypeVar("Module", bound=nnx.Module)

PRETRAIN_STEPS = 50
PRETRAIN_RATE = 0.01


class Gathers(Protocol):
    """A panel, or the votes of a batch."""

    def gather(self, table: Float[Array, "M K C"]) -> Float[Array, "N C"]: ...


def count(votes: Gathers, annotators: int, classes: int) -> Float[Array, "N K"]:
    """Each item's votes for each class."""
    return votes.gather(jnp.broadcast_to(jnp.eye(classes), (annotators, classes, classes)))


def minimise(
    loss: Callable[[Module], tuple[Array, PyTree]], module: Module, *, rate: float, steps: int
) -> PyTree:
    """Train `module` in place by Adam. Gives the second value of `loss`, at every step."""
    graph, first = nnx.split(module)
    adam, gradient = optax.adam(rate), jax.grad(lambda w: loss(nnx.merge(graph, w)), has_aux=True)

    def step(carry: tuple[PyTree, PyTree], _: None) -> tuple[tuple[PyTree, PyTree], PyTree]:
        slopes, record = gradient(carry[0])
        updates, moments = adam.update(slopes, carry[1])
        return (optax.apply_updates(carry[0], updates), moments), record

    (weights, _), history = lax.scan(step, (first, adam.init(first)), length=steps)
    nnx.update(module, weights)
    return history


class LabelEncoder(nnx.Module):
    """Equation (10): q(y | l) = Cat(π̃(l)), by one softmax layer on the one-hot votes."""

    def __init__(self, annotators: int, classes: int) -> None:
        self.kernel = nnx.Param(jnp.zeros((annotators, classes, classes)))
        self.bias = nnx.Param(jnp.zeros(classes))

    def __call__(self, votes: Gathers) -> Float[Array, "N K"]:
        """log q(y | l)."""
        return jax.nn.log_softmax(votes.gather(self.kernel[...]) + self.bias[...])

    def pretrain(
        self, votes: Gathers, shares: Float[Array, "N K"], rate: float = PRETRAIN_RATE
    ) -> None:
        """Learn to imitate majority vote."""

        def loss(encoder: LabelEncoder) -> tuple[Array, None]:
            return -(shares * encoder(votes)).sum(1).mean(), None

        minimise(loss, self, rate=rate, steps=PRETRAIN_STEPS)


class LabelDecoder(nnx.Module):
    """Equation (4): p(l | y) = ∏ₙ Cat(lₙ; πⁿ(y)), with a matrix or K coins for each annotator n."""

    def __init__(self, annotators: int, classes: int, model: AnnotatorModel) -> None:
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
