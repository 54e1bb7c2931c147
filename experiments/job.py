"""One Hydra job: run what its config asks for and is not yet stored."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from typing import Any, cast

import hydra
import jax
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from blindens.errors import InputError
from blindens.progress import bar, showing

from .config import Config, build_from
from .hardware import join_processes, local_devices, split_cpu, wait_for_processes
from .measure import Measured, failure, through_aggregate
from .monte_carlo import run_generated
from .outcome import conclude
from .plan import Task, plan
from .sources import Fixed, Generated, Source
from .store import Store

Work = dict[Source, dict[Task, list[int]]]

SOURCES_CACHED = 4  # each source has its own shapes, so compiled programs would only pile up


def run_job(composed: DictConfig) -> None:
    """Hydra's task. A job that is the whole sweep also writes the table and the plots."""
    split_cpu()
    settings = HydraConfig.get()
    overrides = list(settings.overrides.task)
    if settings.mode == RunMode.MULTIRUN:
        config = as_config(composed, overrides)
        execute(config, plan(config))
        return
    with _past_hydra():
        config = as_config(composed, overrides)
        join_processes(config)
        tasks, first = plan(config), jax.process_index() == 0
        try:
            execute(config, tasks)
        except KeyboardInterrupt:
            if first:
                conclude([config], tasks, finished=False)
            raise
        if first:
            conclude([config], tasks)


class Merge(Callback):
    """Around a multirun: check every job before any starts, then make one table of them all."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        self.jobs: list[Config] = []
        with _past_hydra():
            for overrides in _jobs_of(config):
                job = as_config(hydra.compose(kwargs["config_name"], overrides), overrides)
                if job.distributed:
                    raise InputError("distributed spreads one job. Leave out either it or -m.")
                plan(job)
                self.jobs.append(job)

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        with _past_hydra():
            for out in dict.fromkeys(job.out for job in self.jobs):
                jobs = [job for job in self.jobs if job.out == out]
                conclude(jobs, [task for job in jobs for task in plan(job)])


class Stopped(BaseException):
    """Carries an error past Hydra, which would log it, or in a callback make it a mere warning."""


@contextmanager
def _past_hydra() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise Stopped(error) from error


def _jobs_of(config: DictConfig) -> Iterator[list[str]]:
    """The overrides of each job of a multirun."""
    words = [f"{key}={value}" for key, value in (config.hydra.sweeper.params or {}).items()]
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    choices = {}
    for override in parser.parse_overrides([*words, *config.hydra.overrides.task]):
        key = override.get_key_element()
        if override.is_sweep_override():
            choices[key] = [f"{key}={value}" for value in override.sweep_string_iterator()]
        else:
            choices[key] = [str(override.input_line)]
    return map(list, product(*choices.values()))


def as_config(composed: DictConfig, overrides: list[str]) -> Config:
    """The plain config. A value on the command line for the key of the axis replaces `values`."""
    plain = cast(dict[str, Any], OmegaConf.to_container(composed, resolve=True))
    config = build_from(Config, plain, "The sweep")
    if config.axis in [word.lstrip("+").partition("=")[0] for word in overrides]:
        group, _, key = config.axis.partition(".")
        if group in ("data", "method"):
            return replace(config, values=[plain[group][key]])
    return config


def execute(config: Config, tasks: list[Task]) -> None:
    """Run and store every run that is not stored already."""
    devices = local_devices(config)
    store = Store(config.out, check_code=config.check_code)
    work: Work = {}
    queued: set[str] = set()
    for task in tasks:
        for seed in () if config.resume else task.seeds:
            store.forget(task, seed)
        if seeds := [seed for seed in store.pending(task) if task.key(seed) not in queued]:
            work.setdefault(task.source, {})[task] = seeds
            queued.update(map(task.key, seeds))
    any_code = Store(config.out, check_code=False)
    if stale := sum(len(store.pending(task)) - len(any_code.pending(task)) for task in tasks):
        _say(f"Redoing {stale:,} runs, since the code has changed. check_code=false keeps them.")
    if reused := len({task.key(seed) for task in tasks for seed in task.seeds}) - len(queued):
        _say(f"Reusing {reused:,} finished runs in {config.out}; {len(queued):,} are left.")
    wait_for_processes("planned")
    work = _share(work, jax.process_index(), jax.process_count())
    total = sum(len(seeds) for wanted in work.values() for seeds in wanted.values())
    with showing(None), bar(f"Sweeping {config.name}", total) as advance:
        for done, (source, wanted) in enumerate(work.items(), 1):
            if done % SOURCES_CACHED == 0:
                jax.clear_caches()
            if isinstance(source, Generated):
                runs = run_generated(source, wanted, batch_gb=config.batch_gb, devices=devices)
            else:
                runs = _run_fixed(source, wanted)
            left = Counter({task: len(seeds) for task, seeds in wanted.items()})
            for task, seed, row in runs:
                store.write(task, seed, row)
                advance(1)
                left[task] -= 1
                if not left[task] and not sys.stderr.isatty():
                    at = task.settings.get(config.axis or "")
                    where = task.data if at is None else f"{task.data}, {config.axis}={at}"
                    _say(f"Ran {task.label} on {where}.")
    wait_for_processes("stored")


def _share(work: Work, process: int, processes: int) -> Work:
    """One process's runs. They are dealt by source and seed, so that no draw is made twice."""
    share: Work = {}
    for number, (source, wanted) in enumerate(work.items()):
        for task, seeds in wanted.items():
            if own := [seed for seed in seeds if (number + seed) % processes == process]:
                share.setdefault(source, {})[task] = own
    return share


def _run_fixed(source: Fixed, work: dict[Task, list[int]]) -> Measured:
    runs = [(task, seed) for task, seeds in work.items() for seed in seeds]
    try:
        dataset = source.load()
    except InputError as error:
        yield from ((task, seed, failure(error)) for task, seed in runs)
        return
    for task, seed in runs:
        yield task, seed, through_aggregate(task, dataset, seed, source.features_for(dataset, seed))


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
