"""Monte Carlo runs on the generator: in batches, which are sharded over devices.

A seed fixes a draw, so every method sees the same ones, however the runs are batched. A batch is
drawn, fitted and scored on the devices: seeds go in, and a few totals per run come out.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Device
from jax.sharding import Mesh
from jax.tree_util import Partial
from jaxtyping import PyTree

from blindens._kernels.arrays import AnyArray
from blindens._kernels.compiling import jit
from blindens._kernels.panel import static
from blindens._util.errors import InputError
from blindens._util.memory import GB
from blindens.data.problem import Fit, Problem, Size
from blindens.data.votes import Votes
from blindens.datasets import Dataset, Draw
from blindens.fit.prepare import check_memory
from blindens.methods.base.method import Method
from blindens.methods.majority import Majority

from .batches import even_share, in_turn, over_runs, placement
from .config import locate
from .measure import Measured, diagnosed, failure, stopwatch, through_aggregate
from .plan import Task
from .scores import Totals, totals
from .sources import Generated
from .store import Row

Groups = tuple[int, ...] | None


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Ending:
    """What a row keeps of a fit, beside its scores. Text is static, so it can leave a `jit`."""

    numbers: Row = field(default_factory=dict)
    text: tuple[tuple[str, str], ...] = static(default=())


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Fitting:
    """The fit of one draw. With no method, it is the true model.

    Attributes:
        method: Its numbers are leaves, so a sweep over one of them compiles once.
        groups: Those that the method is told.
        record: A `batchable` function of the fit and the draw, whose measurements join the run.
    """

    method: Method | None
    groups: Groups = static()
    record: Callable[[Fit, Draw], Row] | None = static(default=None)

    def __call__(self, draw: Draw, key: jax.Array) -> tuple[AnyArray, Ending]:
        if self.method is None:
            return draw.posterior(), Ending()
        fit = self.method.fit(Problem(panel=draw.panel, groups=self.groups), key)
        row = {**diagnosed(fit), **(self.record(fit, draw) if self.record else {})}
        if fit.confusion is not None:  # the total variation from the true columns
            apart = jnp.abs(fit.confusion - draw.marginal_confusion())
            row["confusion_error"] = apart.sum(1).mean() / 2
        text = {name: row.pop(name) for name in list(row) if isinstance(row[name], str)}
        return fit.probabilities, Ending(row, tuple(text.items()))


class Batch(NamedTuple):
    """Draws on the devices, each with the key for its fits, and the bytes that a device may use."""

    source: Generated
    draws: Draw
    keys: jax.Array
    mesh: Mesh | None
    budget: float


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
    devices, width = batching(source, work, len(seeds), batch_gb, devices, shards)
    mesh, home = placement(devices)
    limits: dict[str, Any] = {"mesh": mesh, "budget": batch_gb * GB}
    for start in range(0, len(seeds), width):
        own = seeds[start : start + width]
        padded = np.pad(np.array(own, np.uint32), (0, width - len(own)), mode="edge")
        given = (jax.device_put(padded, home),)
        drawn = over_runs(Partial(draw_run, source), given, size=_size(source).votes, **limits)
        batch = Batch(source, *jax.block_until_ready(drawn), **limits)
        for task, wanted in work.items():
            places = {seed: place for place, seed in enumerate(own) if seed in wanted}
            if places and _batched(task):
                runs = _together(task, batch, places)
            else:
                runs = _in_turn(task, batch, places, devices[0])
            yield from ((task, seed, {**row, "shards": len(devices)}) for _, seed, row in runs)
        del drawn, batch


def batching(
    source: Generated,
    tasks: Iterable[Task],
    runs: int,
    batch_gb: float,
    devices: Sequence[Device],
    shards: int | None = None,
) -> tuple[Sequence[Device], int]:
    """The devices that share each batch, and its number of runs, from the methods' estimates."""
    size = _size(source)
    fits = [_memory(task, source, size) for task in tasks if _batched(task)]
    room = int(batch_gb * GB // (size.votes + max(fits, default=0)))
    devices = devices[: shards or runs]
    if in_turn(devices[0]):  # a CPU's devices share one memory
        devices = devices[: shards or max(room, 1)]
        room //= len(devices)
    return devices, batch_width(runs, room, len(devices))


def batch_width(runs: int, room: int, devices: int) -> int:
    """One width for all batches, so that they compile once: even, and within each device's room."""
    return even_share(-(-runs // devices), room) * devices


def draw_run(source: Generated, seed: jax.Array) -> tuple[Draw, jax.Array]:
    """A seed's draw, and the key for its fits."""
    key = jax.random.key(seed)
    return source.draw(key), jax.random.fold_in(key, 2**31)


def fitting_of(task: Task, source: Generated) -> Fitting:
    """A task's fit, once it is known that it can run."""
    if task.method is not None:
        if task.method.uses_features == "required":
            raise InputError(f"{task.name} needs features, which synthetic votes lack.")
        check_memory(task.method, _size(source))
    record = locate(task.record) if task.record and not task.records_results else None
    return Fitting(task.method, source.told_groups() if task.give_groups else None, record)


def _size(source: Generated) -> Size:
    return Size(source.items, source.annotators, source.classes, source.items * source.annotators)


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
    has_groups = task.give_groups or not method.uses_groups
    return method.batchable and has_groups and not task.records_results


def _one(place: int, batch: PyTree) -> PyTree:
    return jax.tree.map(lambda x: x[place], batch)


def _together(task: Task, batch: Batch, places: dict[int, int]) -> Measured:
    source, draws, keys, mesh, budget = batch
    run = partial(over_runs, mesh=mesh, budget=budget, size=_size(source).votes)
    try:
        fitting = fitting_of(task, source)
        with stopwatch(len(keys)) as times:
            probabilities, ending = jax.block_until_ready(run(fitting, (draws, keys)))
        left = budget - draws.votes.nbytes / (1 if mesh is None else mesh.size)
        scored = run(Partial(totals), (probabilities, draws.truth), budget=left)
        found = jax.device_get((scored, ending))
        rows = [
            {**_row(*_one(place, found)), **times, "batch": len(keys)} for place in places.values()
        ]
    except Exception as error:
        rows = [failure(error)] * len(places)
    for seed, row in zip(places, rows, strict=True):
        yield task, seed, row


def _in_turn(task: Task, batch: Batch, places: dict[int, int], device: Device) -> Measured:
    for seed, place in places.items():
        draw, key = jax.device_put(_one(place, (batch.draws, batch.keys)), device)
        yield task, seed, _alone(task, batch.source, draw, key, seed)


_total = jit(totals)


def _alone(task: Task, source: Generated, draw: Draw, key: jax.Array, seed: int) -> Row:
    if task.records_results:
        dataset = Dataset(
            name=task.data,
            votes=Votes.from_matrix(draw.votes, classes=range(source.classes)),
            truth=pd.Series(np.asarray(draw.truth)),
            groups=pd.Series(source.told_groups()),
        )
        return through_aggregate(task, dataset, seed)
    try:
        fitting = fitting_of(task, source)
        with stopwatch() as times:
            probabilities, ending = jax.block_until_ready(fitting(draw, key))
        found = jax.device_get((_total(probabilities, draw.truth), ending))
        return {**_row(*found), **times, "batch": 1}
    except Exception as error:
        return failure(error)


def _row(found: Totals, ending: Ending) -> Row:
    if not np.isfinite(found.gap).all():
        return {"failure": "The probabilities are not finite."}
    return {**found.scores(), **ending.numbers, **dict(ending.text)}
