"""Run and store those runs of a plan that its folder lacks."""

import multiprocessing
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import jax

from blindens._util.interrupts import exit_on_signals
from blindens._util.progress import bar, showing

from .config import Config, Options, note
from .custom import Custom, checksum_of
from .fingerprint import current_state, imported
from .fixed import run_fixed
from .folder import Folder
from .hardware import local_devices, wait_for_processes
from .measure import Measured, failure, through_aggregate
from .monte_carlo import run_generated
from .plan import Task
from .provenance import commit_of, device_name
from .sources import Fixed, Generated, Source
from .store import EXPIRED, Run

Work = dict[Source, dict[Task, list[int]]]

SOURCES_CACHED = 4  # with shapes of their own, whose compiled programs would only pile up


def execute(config: Config, tasks: list[Task], *, shards: int | None = None) -> None:
    """Run and store every run that is not stored already."""
    if multiprocessing.parent_process() is not None:  # a launcher's worker
        exit_on_signals()
    devices, folder = local_devices(config), Folder(config.out)
    stored = {task: folder.stored(task) for task in tasks}
    work = _pending(config, folder, stored)
    # These are read before the first run, so that an edit made meanwhile is not put down to it.
    origin = {**commit_of(Path.cwd()), "device": device_name(devices[0])}
    codes = {task: task.code for task in tasks}
    named = {module for task in tasks for module in task.modules}
    if named:
        imported(named, ())
    others = {*named, *(reference.rpartition(".")[0] for reference in config.reports)}
    wait_for_processes("planned")
    work = _share(work, jax.process_index(), jax.process_count())
    left = Counter({task: len(seeds) for wanted in work.values() for task, seeds in wanted.items()})
    shapes: set[object] = set()
    hardware: Options = {"batch_gb": config.batch_gb, "devices": devices, "shards": shards}
    with showing(None), bar(f"Sweeping {config.name}", left.total()) as advance:
        for source, wanted in work.items():
            if len(shapes := shapes | {_shapes(source)}) > SOURCES_CACHED:
                jax.clear_caches()
                shapes = {_shapes(source)}
            if isinstance(source, Generated):
                runs = run_generated(source, wanted, **hardware)
            elif isinstance(source, Custom):
                runs = _run_custom(source, wanted)
            else:
                assert isinstance(source, Fixed)
                runs = run_fixed(source, wanted, **hardware)
            for task, seed, row in runs:
                run = Run(
                    identity=task.identity,
                    seed=seed,
                    label=task.label,
                    recipe=task.recipe,
                    measured={**row, **origin, "code": codes[task]},
                    imports=imported(task.modules, others) if task.modules else {},
                )
                folder.store.write(run, replaces=stored[task].get(seed))
                advance(1)
                left[task] -= 1
                if not left[task] and not sys.stderr.isatty():
                    at = task.settings.get(config.axis or "")
                    where = task.data if at is None else f"{task.data}, {config.axis}={at}"
                    note(f"Ran {task.label} on {where}.")
    wait_for_processes("stored")


def _shapes(source: Source) -> object:
    """What is the same for sources that share their compiled programs."""
    return jax.tree.structure(source) if isinstance(source, Generated) else source


def is_stale(run: Run, task: Task) -> bool:
    """Whether any code that the run went through has changed since."""
    edited = any(current_state(name) != was for name, was in run.imports.items())
    return edited or run.measured.get("code") != task.code


def _pending(config: Config, folder: Folder, stored: dict[Task, dict[int, Run]]) -> Work:
    """The runs that are missing, stale or failed. One that is to be redone stays until it is."""
    work: Work = {}
    counts: Counter[str] = Counter()
    seen: set[tuple[str, int]] = set()
    for task, runs in stored.items():
        for seed in task.seeds:
            if (task.identity, seed) in seen:  # under another label
                continue
            seen.add((task.identity, seed))
            run = runs.get(seed)
            if run is None or run.key not in folder.files or run.measured.get("failure"):
                state = "missing"
            elif not config.resume or run.measured.get("code") == EXPIRED:
                state = "missing"
                folder.store.write(replace(run, measured={**run.measured, "code": EXPIRED}))
            else:
                state = "stale" if config.check_code and is_stale(run, task) else "reused"
            counts[state] += 1
            if state != "reused":
                work.setdefault(task.source, {}).setdefault(task, []).append(seed)
    if stale := counts["stale"]:
        note(f"Redoing {stale:,} runs, since the code has changed. check_code=false keeps them.")
    if reused := counts["reused"]:
        note(f"Reusing {reused:,} finished runs in {config.out}; {len(seen) - reused:,} are left.")
    return work


def _share(work: Work, process: int, processes: int) -> Work:
    """One process's runs. They are divided by source and seed, so that no draw is made twice."""
    share: Work = {}
    for number, (source, wanted) in enumerate(work.items()):
        for task, seeds in wanted.items():
            if own := [seed for seed in seeds if (number + seed) % processes == process]:
                share.setdefault(source, {})[task] = own
    return share


def _run_custom(source: Custom, work: dict[Task, list[int]]) -> Measured:
    """Each seed is drawn once, and serves every task."""
    for seed in sorted({seed for seeds in work.values() for seed in seeds}):
        tasks = [task for task, seeds in work.items() if seed in seeds]
        try:
            dataset = source.draw(seed)
            features, draw = source.features_for(dataset, seed), checksum_of(dataset)
        except Exception as error:
            yield from ((task, seed, failure(error)) for task in tasks)
            continue
        for task in tasks:
            yield task, seed, {**through_aggregate(task, dataset, seed, features), "draw": draw}
