"""Gradient steps on the objective, with any Optax optimiser."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray, PyTree

from blindens._kernels.panel import static
from blindens._util.errors import InputError
from blindens.cla.data import Batch, Data
from blindens.cla.modules import Tree, assemble, take_apart, updated
from blindens.cla.networks import Network
from blindens.cla.objective import ElboTerms, Priors, elbo, log_priors

STEPS, FEWEST_EPOCHS = 1000, 20
LONGEST_STEP = 0.1  # of an item's logit

Loss = Callable[[Network, Batch, PRNGKeyArray], ElboTerms | Mapping[str, Array] | Array]
Optimizer: TypeAlias = optax.GradientTransformation | tuple[optax.GradientTransformation, ...]
Values = dict[str, Any]

ADAM = optax.adam(0.01)


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, kw_only=True)
class State:
    """A run as far as it has come. It is a pytree, so a `vmap` over runs gives a stack of them.

    Take one run of a stack with `jax.tree.map(lambda x: x[0], states)`.

    Attributes:
        graph: The network's structure.
        weights: The network's trainable arrays, as nested dicts. The optimiser sees these.
        statistics: Its other arrays, such as those of batch normalisation.
        logits: The logits of each item's own prior over clusters p(z), items x clusters.
        priors: The parameters of (17) to (20). `priors.cluster` is each item's k-means cluster.
        moments: The optimiser's state for the weights, and for each item's logits.
        steps: How many steps it has taken.

    Examples:
        >>> import flax.nnx as nnx, jax, numpy as np
        >>> from blindens import cla, core
        >>> data = cla.Data.of(core.DensePanel(np.array([[0, 0], [1, 1]]), 2), np.eye(2))
        >>> network = cla.Network(data, clusters=2, rngs=nnx.Rngs(0))
        >>> state = cla.init(network, data, jax.random.key(0))
        >>> sorted(state.weights)
        ['clusters', 'decoder', 'encoder', 'label_decoder', 'label_encoder']
    """

    graph: nnx.GraphDef[Network] = static()
    weights: Tree
    statistics: Tree
    logits: Float[Array, "N C"]
    priors: Priors
    moments: tuple[optax.OptState, optax.OptState] | None = None
    steps: Int[Array, ""]

    @property
    def network(self) -> Network:
        """A copy of the network, in `eval()` mode."""
        return assemble(self.graph, self.weights, self.statistics)

    def with_optimizer(self, optimizer: Optimizer) -> "State":
        """Return the state with an optimiser newly started, in place of any other.

        `step` and `train` start the first one themselves. Call this to change it, or before a
        `lax.scan` over `step`, whose state must keep its structure.

        Args:
            optimizer: Any of Optax's, or a pair: one for the weights, and one for the items'
                logits. One that picks weights by name, such as `optax.partition`, needs the pair.
        """
        of_weights, of_logits = _pair(optimizer)
        try:
            each = jax.vmap(of_logits.init)(self.logits)
        except (TypeError, ValueError, KeyError, AttributeError) as error:
            raise InputError(
                "This optimizer picks weights by name, so it cannot also train each item's logits. "
                "Give a pair: optimizer=(yours, optax.adam(0.01))."
            ) from error
        return replace(self, moments=(of_weights.init(self.weights), each))


def step(
    state: State,
    data: Data,
    key: PRNGKeyArray,
    *,
    optimizer: Optimizer = ADAM,
    loss: Loss = elbo,
    rows: Int[Array, " B"] | None = None,
) -> tuple[State, Values]:
    """Take one step on equation (1): the mean loss of a mini-batch, less the log-priors.

    The logits of the batch's items take a step too, each with its own state of the optimiser. An
    item is in only one batch of each epoch. So its logits' update is multiplied by the number of
    batches in an epoch, and then clipped to ±0.1, and a schedule advances once an epoch for them.

    Args:
        state: From `init`, or an earlier step.
        data: The items that `init` was given.
        key: For the loss and the mini-batch. Give each step its own.
        optimizer: Any of Optax's, or a pair: one for the weights, and one for the items' logits.
            By default Adam, at the rate 0.01.
        loss: A function of the network, the batch and a key. If it gives `ElboTerms`, the loss is
            minus their sum. Otherwise it gives the loss itself: an array, or a dict of its parts.
            The log-priors count either way, unless `init` had `regulariser="none"`.
        rows: The distinct items of the mini-batch. By default they are drawn at random.

    Returns:
        The new state, and the batch's mean of each term of the loss, with the `log_prior`.

    Examples:
        >>> import flax.nnx as nnx, jax, numpy as np
        >>> from blindens import cla, core
        >>> data = cla.Data.of(core.DensePanel(np.array([[0, 0], [1, 1]]), 2), np.eye(2))
        >>> network = cla.Network(data, clusters=2, rngs=nnx.Rngs(0))
        >>> state = cla.init(network, data, jax.random.key(0))
        >>> state, values = jax.jit(cla.step)(state, data, jax.random.key(1))
        >>> sorted(values)
        ['cluster', 'embedding', 'features', 'label', 'log_prior', 'votes']
    """
    state = _ready(state, data, optimizer)
    assert state.moments is not None
    if rows is None:
        key, rows = jax.random.split(key)[0], data.shuffled(jax.random.split(key)[1])[0]
    of_weights, of_logits = _pair(optimizer)
    batch, (shared, each) = data.take(rows), state.moments
    logits, own = jax.tree.map(lambda x: data.sharded(x[rows]), (state.logits, each))

    def objective(weights: Tree, logits: Array) -> tuple[Array, tuple[Values, Tree]]:
        network = assemble(state.graph, weights, state.statistics, training=True)
        value, values = _summed(loss(network, batch.with_logits(logits), key))
        terms = log_priors(network, state.priors, network.clusters.log_pi(logits), rows)
        prior = sum(weight * term for weight, term in zip(state.priors.weights, terms, strict=True))
        return value - prior, ({**values, "log_prior": prior}, take_apart(network)[2])

    descent = jax.value_and_grad(objective, (0, 1), has_aux=True)
    (value, (values, statistics)), slopes = descent(state.weights, logits)

    def of_item(logits: Array, moments: PyTree, slope: Array) -> tuple[Array, PyTree]:
        # A line search cannot afford the whole loss for each item, and gets its tangent.
        update, moments = updated(
            of_logits, logits, moments, value, slope, lambda x: value + (slope * (x - logits)).sum()
        )
        return logits + jnp.clip(data.steps * update, -LONGEST_STEP, LONGEST_STEP), moments

    updates, shared = updated(
        of_weights, state.weights, shared, value, slopes[0], lambda w: objective(w, logits)[0]
    )
    all_logits, each = jax.tree.map(
        lambda whole, part: whole.at[rows].set(part, unique_indices=True),
        (state.logits, each),
        jax.vmap(of_item)(logits, own, slopes[1]),
    )
    state = replace(
        state,
        weights=optax.apply_updates(state.weights, updates),
        statistics=statistics,
        logits=all_logits,
        moments=(shared, each),
        steps=state.steps + 1,
    )
    return data.replicated((state, values))


def train(
    state: State,
    data: Data,
    key: PRNGKeyArray,
    *,
    epochs: int | None = None,
    optimizer: Optimizer = ADAM,
    loss: Loss = elbo,
    monitor: Callable[[State], Any] | None = None,
    batches: Int[Array, "epochs steps B"] | None = None,
) -> tuple[State, Values]:
    """Repeat `step` over shuffled mini-batches, in one compiled loop.

    Each draw follows from the key and `state.steps`. So with one key, a run that is trained in
    parts goes as it would have gone in one.

    Args:
        state: From `init`, or earlier training.
        data: The items that `init` was given.
        key: For every draw.
        epochs: Passes over the items. By default they make about 1,000 steps, and are at least 20.
        optimizer: Any of Optax's, or a pair: one for the weights, and one for the items' logits.
        loss: A function of the network, the batch and a key, which gives `ElboTerms` to maximise,
            or an array or a dict of arrays to minimise.
        monitor: A function of the state, called after each epoch. It gives a dict of arrays, or
            one array. It has no effect on training, so it may read the truth.
        batches: The items of every mini-batch, if they are not to be shuffled. It sets `epochs`.

    Returns:
        The new state, and the curves: a dict of arrays with a row for each epoch. It has the mean
            of each of `step`'s values, and the monitor's under their own names, or as `monitor`.

    Examples:
        >>> import flax.nnx as nnx, jax, numpy as np
        >>> from blindens import cla, core
        >>> data = cla.Data.of(core.DensePanel(np.array([[0, 0], [1, 1]]), 2), np.eye(2))
        >>> network = cla.Network(data, clusters=2, rngs=nnx.Rngs(0))
        >>> state = cla.init(network, data, jax.random.key(0))
        >>> state, curves = cla.train(state, data, jax.random.key(1), epochs=5)
        >>> curves["votes"].shape
        (5,)
    """

    def one_step(state: State, rows: Array) -> tuple[State, Values]:
        own = jax.random.fold_in(key, state.steps)
        return step(state, data, own, optimizer=optimizer, loss=loss, rows=rows)

    def epoch(state: State, rows: Array | None) -> tuple[State, Values]:
        if rows is None:  # the steps count up from 0, and so leave these keys free
            rows = data.shuffled(jax.random.fold_in(key, ~state.steps))
        state, values = lax.scan(one_step, state, rows)
        seen = {} if monitor is None else monitor(state)
        named = seen if isinstance(seen, Mapping) else {"monitor": seen}
        if taken := named.keys() & values.keys():
            raise InputError(f"The loss already has a curve {min(taken)!r}. Rename the monitor's.")
        return state, {**jax.tree.map(jnp.mean, values), **named}

    if epochs is None and batches is None:
        epochs = usual_epochs(data)
    return lax.scan(epoch, _ready(state, data, optimizer), batches, length=epochs)


def usual_epochs(data: Data) -> int:
    """The epochs of a run that names none."""
    return max(STEPS // data.steps, FEWEST_EPOCHS)


def _pair(optimizer: Optimizer) -> tuple[Any, Any]:
    """The optimiser of the weights, and that of the items' logits."""
    pair = (optimizer,) * 2 if isinstance(optimizer, optax.GradientTransformation) else optimizer
    if not isinstance(pair, tuple) or [hasattr(one, "update") for one in pair] != [True] * 2:
        raise InputError("The optimizer must be a ready one, such as optax.adam(0.01), or a pair.")
    return pair[0], pair[1]


def _summed(found: ElboTerms | Mapping[str, Array] | Array) -> tuple[Array, Values]:
    """The number to minimise, and the mean of each of its terms."""
    if isinstance(found, ElboTerms):
        value, values = _summed(found._asdict())
        return -value, values
    terms = found if isinstance(found, Mapping) else {"loss": found}
    values = {name: jnp.mean(term) for name, term in terms.items()}
    return sum(values.values(), jnp.zeros(())), values


def _ready(state: State, data: Data, optimizer: Optimizer) -> State:
    """The state, with the optimiser started."""
    if state.logits.shape[:-1] != (data.items,):
        raise InputError(
            f"The state's logits have the shape {state.logits.shape}, and the data has "
            f"{data.items:,} items. Train on the data that init was given, and a stack of states "
            "under vmap."
        )
    state.network.check_votes(data.votes)
    if state.moments is None:
        return state.with_optimizer(optimizer)
    expected: Any = jax.tree.structure(jax.eval_shape(_pair(optimizer)[0].init, state.weights))
    if expected != jax.tree.structure(state.moments[0]):
        raise InputError(
            "The state was trained with another optimizer. Give the same one, or change it with "
            "state.with_optimizer(optimizer)."
        )
    return state
