"""One function over a batch of runs: sharded over devices, and within a budget of memory."""

from collections.abc import Callable, Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jax.stages import Compiled
from jaxtyping import PyTree

from blindens._kernels.compiling import jit
from blindens._kernels.platforms import kernels, on_cpu

RUN_AXIS = "runs"

OfRun = Callable[..., PyTree]
"""A function of one run. It is a pytree, so one program serves all values of its leaves."""


def over_runs(f: OfRun, batch: tuple, *, mesh: Mesh | None, budget: float, size: int) -> PyTree:
    """`f` of each run: in turn on a core, and side by side on an accelerator.

    In turn, a run stays in the cache, and does not wait for the slowest to converge. `budget` is
    the bytes that an accelerator may use, and `size` the numbers that one run works on.
    """
    device = min(jax.tree.leaves(batch)[0].devices(), key=lambda device: device.id)
    f = jax.device_put(f, device if mesh is None else jax.NamedSharding(mesh, PartitionSpec()))
    if in_turn(device):
        return _program(f, batch, mesh, 1, size)
    return compiled_within(f, batch, mesh=mesh, budget=budget)[0](f, batch)


def placement(devices: Sequence[jax.Device]) -> tuple[Mesh | None, jax.Device | NamedSharding]:
    """The mesh of the devices that share a batch, if they are several, and where its runs go."""
    if len(devices) == 1:
        return None, devices[0]
    mesh = Mesh(np.array(devices), (RUN_AXIS,))
    return mesh, NamedSharding(mesh, PartitionSpec(RUN_AXIS))


def in_turn(device: jax.Device) -> bool:
    """Whether a device takes its runs one by one."""
    return device.platform == "cpu"


def compiled_within(
    f: OfRun, batch: tuple, *, mesh: Mesh | None, budget: float
) -> tuple[Compiled, int]:
    """An accelerator's program, and how many runs it takes side by side: as many as fit, or one.

    The compiler's own account of the memory decides, so this holds for any `f`. The arguments may
    be mere shapes.
    """
    runs = at_once = len(jax.tree.leaves(batch)[0]) // (1 if mesh is None else mesh.size)
    while True:
        with kernels(cpu=False):
            program = _program.trace(f, batch, mesh, at_once, 0).lower().compile()  # type: ignore[attr-defined]
        held, temporary = bytes_of(program)
        if held + temporary <= budget or at_once == 1:
            return program, at_once
        room = int(0.9 * at_once * (budget - held) / max(temporary, 1))
        at_once = even_share(runs, room)


def bytes_of(program: Compiled) -> tuple[int, int]:
    """What a program takes on each device: for its arguments and results, and besides."""
    found = program.memory_analysis()
    assert found is not None
    return found.argument_size_in_bytes + found.output_size_in_bytes, found.temp_size_in_bytes


def even_share(runs: int, room: int) -> int:
    """The size of the fewest equal parts of at most `room` that hold all the runs."""
    return -(-runs // -(-runs // max(room, 1)))


@partial(jit, static_argnums=(2, 3, 4), size=lambda *given: given[4])
def _program(f: OfRun, batch: tuple, mesh: Mesh | None, at_once: int, size: int) -> PyTree:
    def on_device(f: OfRun, batch: tuple) -> PyTree:
        runs = len(jax.tree.leaves(batch)[0])
        if on_cpu():
            return lax.map(lambda run: f(*run), batch)
        if at_once == runs:
            return jax.vmap(f)(*batch)
        # The last part repeats a run, so that all parts share one shape.
        parts = jnp.arange(-(-runs // at_once) * at_once).reshape(-1, at_once).clip(max=runs - 1)
        found = lax.map(lambda part: jax.vmap(f)(*jax.tree.map(lambda x: x[part], batch)), parts)
        return jax.tree.map(lambda x: x.reshape(parts.size, *x.shape[2:])[:runs], found)

    if mesh is None:
        return on_device(f, batch)
    runs = PartitionSpec(RUN_AXIS)
    return jax.shard_map(
        on_device, mesh=mesh, in_specs=(PartitionSpec(), runs), out_specs=runs, check_vma=False
    )(f, batch)
