"""Monte Carlo runs on the generator: in batches, which are sharded over devices.

A seed fixes a draw, so every method sees the same ones, however the runs are batched. A batch is
drawn, fitted and scored on the devices: seeds go in, and a few totals per run come out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Device, lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import PyTree

from blindens._kernels.arrays import AnyArray, on_cpu
from blindens._kernels.compiling import jit
from blindens._util.errors import InputError
from blindens._util.memory import GB
from blindens.data.problem import Problem, Size
from blindens.data.votes import Votes
from blindens.datasets import Dataset, Draw
from blindens.fit.prepare import check_memory
from blindens.methods.base.method import Method
from blindens.methods.majority import Majority

from .measure import Measured, endings, failure, stopwatch, through_aggregate
from .plan import Task
from .scores import Totals, totals
from .sources import Generated
from .store import Row

RUN_AXIS = "runs"
Groups = tuple[int, ...] | None


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Ending:
    """What a row keeps of a fit, beside its scores.

    Attributes:
        diagnostics: How the fit ended.
        confusion_error: The total variation between its confusion columns and the true ones.
        summary: What the method chose.
    """

    diagnostics: Row = field(default_factory=dict)
    confusion_error: jax.Array | None = None
    summary: str = field(default="", metadata={"static": True})


def run_generated(
    source: Generated,
    work: dict[Task, list[int]],
    *,
    batch_gb: float,
    devices: Sequence[Device],
    shards: int | None = None,
) -> Measured:
    """Run each task's seeds. A batch is drawn once, and serves every task.

    `shards` is how many devices share a batch. Left out, it is as many as runs and memory allow.
    """
    seeds = sorted({seed for wanted in work.values() for seed in wanted})
    size = Size(source.items, source.annotators, source.classes, source.items * source.annotators)
    fits = [_memory(task, source, size) for task in work if _batched(task)]
    room = int(batch_gb * GB // (size.votes + max(fits, default=0)))
    devices = devices[: shards or len(seeds)]
    if on_cpu():  # its devices share one memory
        devices = devices[: shards or max(room, 1)]
        room //= len(devices)
    width = batch_width(len(seeds), room, len(devices))
    mesh = Mesh(np.array(devices), (RUN_AXIS,)) if len(devices) > 1 else None
    home = devices[0] if mesh is None else NamedSharding(mesh, PartitionSpec(RUN_AXIS))
    for start in range(0, len(seeds), width):
        batch = seeds[start : start + width]
        padded = np.pad(np.array(batch, np.uint32), (0, width - len(batch)), mode="edge")
        draws, keys = jax.block_until_ready(_draw_batch(source, mesh, jax.device_put(padded, home)))
        for task, wanted in work.items():
            places = {seed: place for place, seed in enumerate(batch) if seed in wanted}
            if places and _batched(task):
                runs = _together(task, source, mesh, draws, keys, places, size)
            else:
                runs = _in_turn(task, source, devices[0], draws, keys, places, size)
            yield from ((task, seed, {**row, "shards": len(devices)}) for _, seed, row in runs)
        del draws


def batch_width(runs: int, room: int, devices: int) -> int:
    """One width for all batches, so that they compile once: even, and within each device's room."""
    each = -(-runs // devices)
    batches = -(-each // max(room, 1))
    return -(-each // batches) * devices


def _memory(task: Task, source: Generated, size: Size) -> int:
    """Bytes per fit. A method's own estimate has to allow for one group that holds everyone."""
    method = task.method or Majority()
    if not task.give_groups:
        return method.memory(size)
    members = np.bincount(source.told_groups())
    width = int(max(members.max(), len(members)))
    group = size._replace(annotators=width, votes=size.items * width)
    return min(method.memory(size), (len(members) + 1) * method.memory(group))


def _batched(task: Task) -> bool:
    method = task.method
    if method is None:
        return True
    return method.batchable and not task.record and (task.give_groups or not method.uses_groups)


def _over_runs(f: Callable[..., PyTree], mesh: Mesh | None, *batch: PyTree) -> PyTree:
    """`f` of each run: side by side on an accelerator, and in turn on a core.

    In turn, a run stays in the cache, and does not wait for the slowest to converge.
    """

    def on_device(*batch: PyTree) -> PyTree:
        return lax.map(lambda run: f(*run), batch) if on_cpu() else jax.vmap(f)(*batch)

    if mesh is None:
        return on_device(*batch)
    runs = PartitionSpec(RUN_AXIS)
    sharded = jax.shard_map(on_device, mesh=mesh, in_specs=runs, out_specs=runs, check_vma=False)
    return sharded(*batch)


def _one(place: int, batch: PyTree) -> PyTree:
    return jax.tree.map(lambda x: x[place], batch)


@partial(jit, static_argnums=(0, 1), size=lambda source, *_: source.items * source.annotators)
def _draw_batch(source: Generated, mesh: Mesh | None, seeds: jax.Array) -> tuple[Draw, jax.Array]:
    def draw(seed: jax.Array) -> tuple[Draw, jax.Array]:
        key = jax.random.key(seed)
        return source.draw(key), jax.random.fold_in(key, 2**31)

    return _over_runs(draw, mesh, seeds)


def _fit(
    method: Method | None, groups: Groups, draw: Draw, key: jax.Array
) -> tuple[AnyArray, Ending]:
    if method is None:
        return draw.posterior(), Ending()
    fit, error = method.fit(Problem(panel=draw.panel, groups=groups), key), None
    if fit.confusion is not None:
        error = jnp.abs(fit.confusion - draw.marginal_confusion()).sum(1).mean() / 2
    return fit.probabilities, Ending(endings(fit.diagnostics), error, fit.summary)


@partial(jit, static_argnums=(0, 1, 2), size=lambda *given: given[3].votes.size // len(given[4]))
def _fit_batch(
    method: Method | None, groups: Groups, mesh: Mesh | None, draws: Draw, keys: jax.Array
) -> tuple[jax.Array, Ending]:
    return _over_runs(partial(_fit, method, groups), mesh, draws, keys)


@partial(
    jit, static_argnums=0, size=lambda mesh, probabilities, truth: probabilities.size // len(truth)
)
def _total_batch(mesh: Mesh | None, probabilities: jax.Array, truth: jax.Array) -> Totals:
    return _over_runs(totals, mesh, probabilities, truth)


_total = jit(totals)


def _groups(task: Task, source: Generated, size: Size) -> Groups:
    """The groups that a task is given, once it is known that it can run."""
    if task.method is not None:
        if task.method.uses_features == "required":
            raise InputError(f"{task.name} needs features, which synthetic votes lack.")
        check_memory(task.method, size)
    return source.told_groups() if task.give_groups else None


def _together(
    task: Task,
    source: Generated,
    mesh: Mesh | None,
    draws: Draw,
    keys: jax.Array,
    places: dict[int, int],
    size: Size,
) -> Measured:
    try:
        groups = _groups(task, source, size)
        with stopwatch(len(keys)) as times:
            probabilities, ending = jax.block_until_ready(
                _fit_batch(task.method, groups, mesh, draws, keys)
            )
        found = jax.device_get((_total_batch(mesh, probabilities, draws.truth), ending))
        rows = [
            {**_row(*_one(place, found)), **times, "batch": len(keys)} for place in places.values()
        ]
    except Exception as error:
        rows = [failure(error)] * len(places)
    for seed, row in zip(places, rows, strict=True):
        yield task, seed, row


def _in_turn(
    task: Task,
    source: Generated,
    device: Device,
    draws: Draw,
    keys: jax.Array,
    places: dict[int, int],
    size: Size,
) -> Measured:
    for seed, place in places.items():
        draw, key = jax.device_put(_one(place, (draws, keys)), device)
        yield task, seed, _alone(task, source, draw, key, seed, size)


def _alone(task: Task, source: Generated, draw: Draw, key: jax.Array, seed: int, size: Size) -> Row:
    if task.record:
        dataset = Dataset(
            name=task.data,
            votes=Votes.from_matrix(draw.votes, classes=range(source.classes)),
            truth=pd.Series(np.asarray(draw.truth)),
            groups=pd.Series(source.told_groups()),
        )
        return through_aggregate(task, dataset, seed)
    try:
        groups = _groups(task, source, size)
        with stopwatch() as times:
            probabilities, ending = jax.block_until_ready(_fit(task.method, groups, draw, key))
        found = jax.device_get((_total(probabilities, draw.truth), ending))
        return {**_row(*found), **times, "batch": 1}
    except Exception as error:
        return failure(error)


def _row(found: Totals, ending: Ending) -> Row:
    if not np.isfinite(found.gap).all():
        return {"failure": "The probabilities are not finite."}
    return {
        **found.scores(),
        "confusion_error": ending.confusion_error,
        **endings({**ending.diagnostics, "summary": ending.summary}),
    }
