"""Gradient ascent on the objective, in compiled stretches of epochs."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import lax
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Float, Int, PyTree

from blindens._kernels.compiling import full_jit
from blindens.cla.batches import Batch, Data
from blindens.cla.networks import Architecture, Tree, assemble, take_apart
from blindens.cla.objective import ElboTerms, Priors, elbo, log_priors

STRETCH = 100  # steps; between stretches come the progress bar, checks and checkpoints
HISTORY = (*ElboTerms._fields, "log_prior")
LONGEST_STEP = 0.1

_adam = optax.scale_by_adam()


class State(NamedTuple):
    """The arrays that training changes."""

    weights: Tree
    statistics: Tree
    moments: optax.OptState
    pi: Float[Array, "N 3 C"]  # each item's logits of p(z), and their two Adam moments


def first_state(weights: Tree, statistics: Tree, logits: Float[Array, "N C"]) -> State:
    """The state before any step."""
    pi = jnp.pad(logits[:, None], ((0, 0), (0, 2), (0, 0)))
    return State(weights, statistics, first_moments(weights), pi)


def first_moments(weights: Tree) -> optax.OptState:
    """Adam's state. It is one vector for all the weights, which compiles faster than a tree."""
    return _adam.init(ravel_pytree(weights)[0])


def ascend(
    weights: Tree, slopes: Tree, moments: optax.OptState, rate: Array | float
) -> tuple[Tree, optax.OptState]:
    """One step of Adam, uphill."""
    flat, unravel = ravel_pytree(slopes)
    update, moments = _adam.update(flat, moments)
    return optax.apply_updates(weights, unravel(rate * update)), moments


def epochs_per_stretch(data: Data) -> int:
    """The most epochs that one call of `run_epochs` takes."""
    return -(-STRETCH // data.steps)


@partial(full_jit, static_argnames=("shape", "draws"), donate_argnames="state")
def run_epochs(
    state: State,
    data: Data,
    priors: Priors,
    batches: Int[Array, "epochs steps B"],
    key: Array,
    first: int,
    count: int,
    rate: Array | float,
    blur: float,
    *,
    shape: Architecture,
    draws: int,
) -> tuple[State, Float[Array, "epochs*steps terms"]]:
    """Ascend (1) for `count` epochs from number `first`. Each step gives `HISTORY`, per item."""
    width = draws * shape.embedding

    def objective(
        free: PyTree, statistics: Tree, batch: Batch, rows: Array, noise: Array
    ) -> PyTree:
        network, log_pi = assemble(shape, free[0], statistics), jax.nn.log_softmax(free[1])
        for_h = noise[:, :width].reshape(len(rows), draws, -1)
        terms = elbo(network, batch, log_pi, for_h, blur=blur * noise[:, width:])
        prior = log_priors(network, priors, log_pi, rows)
        weighted = sum(weight * term for weight, term in zip(priors.weights, prior, strict=True))
        values = jnp.stack([*(term.mean() for term in terms), weighted])
        return values.sum(), (values, take_apart(network)[1])

    def step(index: Array, carry: tuple[State, Array]) -> tuple[State, Array]:
        state, history = carry
        rows, epoch = batches.reshape(-1, data.size)[index], first + index // data.steps
        own_key = jax.random.fold_in(key, first * data.steps + index)
        noise = data.sharded(jax.random.normal(own_key, (data.size, width + shape.features)))
        logits, *moments = jnp.unstack(data.sharded(state.pi[rows]), axis=1)
        slopes, (values, statistics) = jax.grad(objective, has_aux=True)(
            (state.weights, logits), state.statistics, data.take(rows), rows, noise
        )
        weights, shared = ascend(state.weights, slopes[0], state.moments, rate)
        # An item's own row takes one step an epoch, so that step is the longer.
        update, own = _adam.update(slopes[1], optax.ScaleByAdamState(epoch, *moments))
        logits += jnp.minimum(rate * data.steps, LONGEST_STEP) * update
        pi = state.pi.at[rows].set(jnp.stack([logits, own.mu, own.nu], 1), unique_indices=True)
        state = data.replicated(State(weights, statistics, shared, pi))
        return state, history.at[index].set(values)

    history = jnp.zeros((len(batches) * data.steps, len(HISTORY)))
    return data.replicated(lax.fori_loop(0, count * data.steps, step, (state, history)))
