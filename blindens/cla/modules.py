"""Any Flax module as plain arrays and back, and a loop that trains one."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import optax
from flax import nnx
from jax import lax
from jaxtyping import Array, PyTree

Tree = dict[str, Any]  # nested dicts of arrays, keyed by the modules' attribute names
Module = TypeVar("Module", bound=nnx.Module)


def take_apart(module: Module) -> tuple[nnx.GraphDef[Module], Tree, Tree]:
    """A module's structure, its trainable weights, and the rest, such as its batch statistics."""
    parts: Any = nnx.split(module, nnx.Param, ...)
    graph, weights, statistics = parts
    return graph, nnx.to_pure_dict(weights), nnx.to_pure_dict(statistics)


def assemble(
    graph: nnx.GraphDef[Module], weights: Tree, statistics: Tree, *, training: bool = False
) -> Module:
    """A new module from these parts. In `training`, it drops units and gathers statistics."""
    module = nnx.merge(graph, weights, statistics, copy=True)
    if training:
        module.train()
    else:
        module.eval()
    return module


def updated(
    optimizer: optax.GradientTransformation,
    parameters: PyTree,
    moments: optax.OptState,
    value: Array,
    slopes: PyTree,
    value_fn: Callable[[PyTree], Array],
) -> tuple[PyTree, optax.OptState]:
    """An optimiser's updates and new state. One that searches along a line also needs the loss."""
    extra = {"value": value, "grad": slopes, "value_fn": value_fn}
    return optax.with_extra_args_support(optimizer).update(slopes, moments, parameters, **extra)


def minimise(
    loss: Callable[[Module, Any], tuple[Array, PyTree]],
    module: Module,
    optimizer: optax.GradientTransformation,
    inputs: Array,
) -> PyTree:
    """Train `module` in place, with a step on `loss(module, x)` for each x of `inputs`.

    Gives the second value of `loss`, at every step.
    """
    graph, weights, statistics = take_apart(module)

    def step(carry: tuple[Tree, Tree, PyTree], x: Array) -> tuple[PyTree, PyTree]:
        weights, statistics, moments = carry

        def objective(weights: Tree) -> tuple[Array, PyTree]:
            own = assemble(graph, weights, statistics, training=True)
            value, record = loss(own, x)
            return value, (record, take_apart(own)[2])

        (value, (record, seen)), slopes = jax.value_and_grad(objective, has_aux=True)(weights)
        updates, moments = updated(
            optimizer, weights, moments, value, slopes, lambda w: objective(w)[0]
        )
        return (optax.apply_updates(weights, updates), seen, moments), record

    first = weights, statistics, optimizer.init(weights)
    (weights, statistics, _), history = lax.scan(step, first, inputs)
    nnx.update(module, weights, statistics)
    return history
