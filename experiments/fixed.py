"""Runs on votes that are the same for every seed: a public set, or the user's files.

Most go one at a time through `aggregate`. A batchable method that learns from features spends its
time training, so its seeds are prepared on the host and then fitted as a batch on the devices.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from operator import itemgetter

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Device
from jax.tree_util import Partial

from blindens._kernels.compiling import SMALL
from blindens._util.errors import InputError
from blindens._util.memory import GB
from blindens.data.problem import Fit, Problem, Size
from blindens.datasets import Dataset
from blindens.features.text import DIMENSIONS
from blindens.fit.prepare import SideInformation, prepare
from blindens.fit.train import checked_key, labelled
from blindens.methods.base.method import Method
from blindens.result import Result

from .batches import in_turn, over_runs, placement
from .measure import Measured, failure, measured, stopwatch, through_aggregate
from .monte_carlo import batch_width
from .plan import Task
from .sources import Fixed
from .store import Row

Features = Callable[[int], pd.DataFrame | pd.Series | None]


def run_fixed(
    source: Fixed,
    work: dict[Task, list[int]],
    *,
    batch_gb: float,
    devices: Sequence[Device],
    shards: int | None = None,
) -> Measured:
    """Run each task's seeds. `shards` is as in `run_generated`."""
    try:
        dataset = source.load()
    except InputError as error:
        yield from ((task, seed, failure(error)) for task in work for seed in work[task])
        return
    features: Features = partial(source.features_for, dataset)
    features = cache(features) if source.text else features
    for task, seeds in work.items():
        if not _batched(task, source, dataset):
            for seed in seeds:
                wanted = None if _ignores_features(task) else features(seed)
                yield task, seed, through_aggregate(task, dataset, seed, wanted)
            continue
        own, width = _batching(task, dataset, len(seeds), batch_gb, devices, shards)
        for start in range(0, len(seeds), width):
            batch, rows = seeds[start : start + width], {}
            if width > 1:
                rows = _together(task, dataset, features, batch, width, own, batch_gb * GB)
            for seed in batch:  # a run that failed in its batch can say why only on the host
                row = rows.get(seed) or through_aggregate(task, dataset, seed, features(seed))
                yield task, seed, {"batch": 1, "shards": 1, **row}


def _ignores_features(task: Task) -> bool:
    return task.method is None or task.method.uses_features == "never"


def _batched(task: Task, source: Fixed, dataset: Dataset) -> bool:
    method, votes = task.method, dataset.votes
    trains = method is not None and method.batchable and method.uses_features == "required"
    alike = not (source.checks or source.held_out or task.give_groups)  # all seeds have one shape
    described = dataset.features is not None and source.use_features != "none"
    return trains and alike and described and votes.kind == "labels" and not votes.anonymous


def _batching(
    task: Task,
    dataset: Dataset,
    runs: int,
    batch_gb: float,
    devices: Sequence[Device],
    shards: int | None,
) -> tuple[Sequence[Device], int]:
    """The devices that share each batch, and its number of runs.

    A CPU's cores share one memory, and take a run each, so that each is stored as it finishes.
    """
    assert task.method is not None
    columns = max(pd.DataFrame(dataset.features).shape[1], DIMENSIONS)
    size = Size(*dataset.votes.shape, len(dataset.votes), columns)
    room = max(int(batch_gb * GB // task.method.memory(size)), 1)
    if in_turn(devices[0]):
        devices = devices[: shards or min(runs, room)]
        return devices, len(devices)
    devices = devices[: shards or runs]
    return devices, batch_width(runs, room, len(devices))


def fit_run(method: Method, problem: Problem, key: jax.Array) -> Fit:
    """One run of a batch."""
    return method.fit(problem, key)


def _together(
    task: Task,
    dataset: Dataset,
    features: Features,
    seeds: list[int],
    width: int,
    devices: Sequence[Device],
    budget: float,
) -> dict[int, Row]:
    """The rows of the runs that succeed. A short batch repeats a run, so that all compile once."""
    method = task.method
    assert method is not None
    mesh, home = placement(devices)
    given = [SideInformation(features(seed)) for seed in seeds]
    try:
        with stopwatch(width) as times:
            prepared = [
                prepare(dataset.votes, method, *each) for each in zip(given, seeds, strict=True)
            ]
            runs = [
                (one.problem, checked_key(seed)) for one, seed in zip(prepared, seeds, strict=True)
            ]
            runs += runs[-1:] * (width - len(runs))
            batch = jax.device_put(jax.tree.map(lambda *each: jnp.stack(each), *runs), home)
            fit = partial(over_runs, mesh=mesh, budget=budget, size=SMALL + 1)
            fits = jax.device_get(fit(Partial(fit_run, method), batch))
    except InputError:
        return {}
    except Exception as error:
        return dict.fromkeys(seeds, failure(error))
    rows = {}
    for place, seed in enumerate(seeds):
        own = jax.tree.map(itemgetter(place), fits)
        if np.isfinite(own.probabilities).all():
            try:
                row = measured(task, Result(labelled(method, prepared[place], own)), dataset, times)
            except Exception as error:
                row = failure(error)
            rows[seed] = {**row, "batch": width, "shards": len(devices)}
    return rows
