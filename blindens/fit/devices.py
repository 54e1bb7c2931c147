"""Choosing the platform, and spreading items over devices."""

from collections.abc import Sequence
from dataclasses import replace

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jaxtyping import ArrayLike, PRNGKeyArray

from blindens._kernels.arrays import AnyArray, to_host
from blindens._kernels.blocks import ITEM_AXIS, along
from blindens._kernels.padding import pad
from blindens._kernels.panel import DensePanel, SparsePanel
from blindens._util.errors import InputError
from blindens.data.problem import Fit, Problem
from blindens.methods.base.method import Method
from blindens.methods.table import name_of
from blindens.stats.grouping import describe_groups
from blindens.stats.groups import groups_of

PLATFORMS = {"cpu": "cpu", "gpu": "cuda", "tpu": "tpu"}


def device_of(name: str) -> jax.Device:
    """The first "cpu", "gpu" or "tpu". Stop if there is none."""
    if name not in PLATFORMS:
        raise InputError(f"The platform must be cpu, gpu or tpu, not {name!r}.")
    try:
        return jax.devices(name)[0]
    except RuntimeError:
        raise InputError(
            f"JAX finds no {name.upper()} on this machine. Use the platform cpu, or install the "
            f'driver and the extra: pip install ".[{PLATFORMS[name]}]" in the blindens checkout.'
        ) from None


def use_platform(name: str) -> None:
    """Run everything that follows on that platform."""
    device = device_of(name)
    if name != jax.default_backend():
        jax.config.update("jax_default_device", device)


def fit_on(
    devices: Sequence[jax.Device], method: Method, problem: Problem, key: PRNGKeyArray
) -> Fit:
    """Fit with the items sharded over `devices`. Every process passes the whole problem."""
    listed = isinstance(devices, list | tuple | np.ndarray) and len(devices)
    if not listed or not all(isinstance(device, jax.Device) for device in devices):
        raise InputError(f"devices must be a list such as jax.devices(), not {devices!r}.")
    if not method.shardable:
        raise InputError(
            f"{name_of(method)} runs on one device. Leave out devices, or use a method that "
            "shards, such as dependent, tree, dawid_skene or cla."
        )
    items = problem.panel.items
    found = groups_of(problem, key) if method.uses_groups and problem.groups is None else None
    problem = replace(problem, groups=found or problem.groups)
    fit = method.fit(_sharded(problem, Mesh(np.array(devices), (ITEM_AXIS,))), key)
    fit = jax.tree.map(to_host, fit)
    summary = f"Found {describe_groups(found)}." if found else fit.summary
    return replace(fit, probabilities=fit.probabilities[:items], summary=summary)


def _sharded(problem: Problem, mesh: Mesh) -> Problem:
    items = problem.panel.items + -problem.panel.items % mesh.size

    def spread(array: ArrayLike, axis: int = 0) -> jax.Array:
        host, sharding = np.asarray(array), NamedSharding(mesh, along(axis))
        return jax.make_array_from_callback(host.shape, sharding, host.__getitem__)

    def per_item(array: AnyArray | None, fill: int) -> jax.Array | None:
        return None if array is None else spread(pad(array, items, fill))

    panel = problem.panel.padded(items)
    if isinstance(panel, DensePanel):
        panel = replace(panel, votes=spread(panel.votes), mesh=mesh)
    elif isinstance(panel, SparsePanel):
        panel = replace(panel, codes=spread(panel.codes, 1), mesh=mesh)
    features, gold = per_item(problem.features, 0), per_item(problem.gold, -1)
    return replace(problem, panel=panel, features=features, gold=gold)
