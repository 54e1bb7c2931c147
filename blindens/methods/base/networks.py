"""The skeleton of methods that train a network on the features, in one compiled loop."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Literal, NamedTuple, TypedDict, TypeVar

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray, PyTree

from blindens._kernels.arrays import log, softmax
from blindens._kernels.compiling import full_jit
from blindens._util.options import option
from blindens.cla.networks import Dense
from blindens.core.em import pin
from blindens.data.problem import Fit, Problem, Size
from blindens.features.linear import radius
from blindens.features.text import Style
from blindens.methods.base.method import Method
from blindens.methods.base.priors import AnnotatorModel, rebalancing

LEAST_BATCHES = 16  # per epoch, so that an epoch means progress on a small set too

Module = TypeVar("Module", bound=nnx.Module)
Context = TypeVar("Context")


class Perceptron(nnx.Module):
    """One hidden layer of rectified units. It starts by giving every class the same logit."""

    def __init__(self, features: int, hidden: int, classes: int, rngs: nnx.Rngs) -> None:
        self.encoder = Dense(features, hidden, rngs=rngs)
        self.head = Dense(hidden, classes, kernel_init=nnx.initializers.zeros, rngs=rngs)

    def encode(self, rows: Float[Array, "B F"], rate: float, key: PRNGKeyArray) -> Array:
        """The hidden layer in training, with a share `rate` of inputs and units dropped."""
        drop, (first, second) = nnx.Dropout(rate), jax.random.split(key)
        return drop(nnx.relu(self.encoder(drop(rows, rngs=first))), rngs=second)

    def __call__(self, rows: Float[Array, "B F"]) -> Float[Array, "B K"]:
        return self.head(nnx.relu(self.encoder(rows)))


class NetworkParams(TypedDict):
    """The features' scaling, the `Perceptron`'s weights, and what is added to its logits."""

    mean: Float[Array, " F"]
    scale: Float[Array, ""]
    network: dict[str, dict[str, Array]]
    confusion: Float[Array, "M K K"]
    balance: Float[Array, " K"]
    exponents: Float[Array, " M+1"]


class Training(NamedTuple):
    """What training gives. The exponents are the network's, and then each annotator's."""

    network: Perceptron
    confusion: Float[Array, "M K K"]
    exponents: Float[Array, " M+1"]
    losses: Float[Array, " epochs"]


@dataclass(frozen=True, kw_only=True)
class NetworkMethod(Method[NetworkParams]):
    """A network gives P(class | features), and confusion matrices weigh the item's own votes.

    The network has one hidden layer. Its logits are shifted to match a known class balance.

    Attributes:
        epochs: Passes over the items.
        batch_size: The most items in a batch. An epoch has 16 batches, or more if this needs it.
        learning_rate: Adam's learning rate at the start. It falls to zero along a cosine.
        weight_decay: AdamW's weight decay, on the weights of the layers.
        hidden: The width of the hidden layer.
        dropout: The share of inputs, and of hidden units, that a training step leaves out.
        vote_weight: The power of the likelihood of an item's own votes in the result. The network
            has already learnt from them, so 1 counts them twice. 0 gives the network's view alone.
        annotator_model: A confusion matrix per annotator, or "k_coin": an accuracy per class.
        text: How raw text becomes features: TF-IDF reduced by "svd", "lda" topics, or word
            "counts".
    """

    uses_features: ClassVar[Literal["required"]] = "required"

    epochs: int = option(30, least=1)
    batch_size: int = option(1024, least=1)
    learning_rate: float = option(3e-3, above=0)
    weight_decay: float = option(0.1, least=0)
    hidden: int = option(128, least=1)
    dropout: float = option(0.5, least=0, most=0.95, traced=False)
    vote_weight: float = option(0.3, least=0)
    annotator_model: AnnotatorModel = "confusion"
    text: Style = "svd"

    @abstractmethod
    def learn(
        self, network: Perceptron, rows: Float[Array, "N F"], problem: Problem, key: PRNGKeyArray
    ) -> Training:
        """Train the network, and the model of the annotators."""

    @full_jit
    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[NetworkParams]:
        problem = problem.packed()
        features, (first, second) = problem.features, jax.random.split(key)
        assert features is not None
        mean, scale = features.mean(0), radius(features) / features.shape[1] ** 0.5
        rows = (features - mean) / scale
        network = Perceptron(rows.shape[1], self.hidden, problem.panel.classes, nnx.Rngs(first))
        network, confusion, exponents, losses = self.learn(network, rows, problem, second)
        params = NetworkParams(
            mean=mean,
            scale=scale,
            network=nnx.to_pure_dict(nnx.state(network)),
            confusion=confusion,
            exponents=exponents,
            balance=rebalancing(problem, softmax(network(rows))[0]),
        )
        return Fit(
            params=params,
            probabilities=pin(self.posterior(params, problem), problem.gold),
            confusion=confusion,
            diagnostics={"epochs": self.epochs, "loss": losses[-1], "history": {"loss": losses}},
        )

    @full_jit
    def posterior(self, params: NetworkParams, problem: Problem) -> Float[Array, "N K"]:
        assert problem.features is not None
        rows, panel = (problem.features - params["mean"]) / params["scale"], problem.panel
        sizes = rows.shape[1], self.hidden, panel.classes
        graph = nnx.graphdef(nnx.eval_shape(lambda: Perceptron(*sizes, nnx.Rngs(0))))
        exponents = params["exponents"]
        logits = exponents[0] * nnx.merge(graph, params["network"])(rows) + params["balance"]
        votes = panel.gather(exponents[1:, None, None] * log(params["confusion"]))
        return softmax(logits + self.vote_weight * votes)[0]

    def memory(self, size: Size) -> int:
        weights = self.hidden * (2 * size.features + size.classes)
        return super().memory(size) + 8 * size.items * (size.features + self.hidden) + 24 * weights

    def batches(self, items: int) -> int:
        """The number of steps in an epoch."""
        return max(min(LEAST_BATCHES, items), -(-items // self.batch_size))

    def train(
        self,
        module: Module,
        loss: Callable[[Module, Int[Array, " B"], Context, PRNGKeyArray], Array],
        key: PRNGKeyArray,
        items: int,
        epochs: int,
        context: Context,
        refresh: Callable[[Module, Context, Array], Context] = lambda _, context, epoch: context,
    ) -> tuple[Module, Context, Float[Array, " epochs"]]:
        """Minimise `loss(module, batch, context, key)` over shuffled batches of item positions.

        After each epoch the context becomes `refresh(module, context, epoch)`. Returns the trained
        module, the last context, and each epoch's mean loss.
        """
        graph, state = nnx.split(module)
        steps = self.batches(items)
        optimiser = optax.adamw(
            optax.cosine_decay_schedule(self.learning_rate, epochs * steps),
            weight_decay=self.weight_decay,
            mask=partial(jax.tree.map, lambda leaf: leaf.ndim == 2),
        )

        def epoch(
            carry: tuple[PyTree, PyTree, PyTree], index: Array
        ) -> tuple[tuple[PyTree, PyTree, PyTree], Array]:
            state, moments, context = carry

            def step(
                carry: tuple[PyTree, PyTree], inputs: tuple[Array, Array]
            ) -> tuple[PyTree, Array]:
                (state, moments), (batch, key) = carry, inputs
                value, gradient = jax.value_and_grad(
                    lambda state: loss(nnx.merge(graph, state), batch, context, key)
                )(state)
                updates, moments = optimiser.update(gradient, moments, state)
                return (optax.apply_updates(state, updates), moments), value

            keys = jax.random.split(jax.random.fold_in(key, index), steps + 1)
            order = jnp.resize(jax.random.permutation(keys[0], items), (steps, -(-items // steps)))
            (state, moments), losses = lax.scan(step, (state, moments), (order, keys[1:]))
            return (state, moments, refresh(nnx.merge(graph, state), context, index)), losses.mean()

        start = state, optimiser.init(state), context
        (state, _, context), losses = lax.scan(epoch, start, jnp.arange(epochs))
        return nnx.merge(graph, state), context, losses
