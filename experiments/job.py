"""What Hydra calls: one job, and the callback around the jobs of a multirun."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import Any, cast

import hydra
import jax
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from blindens._util.errors import InputError
from blindens._util.options import build_from
from blindens.kinds import kind_named

from . import launchers
from .command import Sweep, current, redraw, replay
from .config import Config, Options, keys_in
from .execute import execute
from .folder import Folder
from .hardware import join_processes, local_devices, split_cpu
from .plan import check, plan
from .sources import kind_in

# With no keys but these, report_only takes the sweep from its folder.
REPORT_KEYS = {"report_only", "out", "name", "only", "metric", "best", "focus", "reports"}


def run_job(composed: DictConfig) -> None:
    """Hydra's task. A job that is the whole sweep also writes the tables and the plots."""
    split_cpu()
    settings = HydraConfig.get()
    overrides = list(settings.overrides.task)
    if settings.mode == RunMode.MULTIRUN:
        launchers.enter(settings.runtime.cwd)
        config = as_config(composed, overrides)
        if not config.report_only:
            execute(config, plan(config))
            folder = Folder(config.out)
            folder.write_table(folder.runs)  # in case the whole command is killed
        return
    with _past_hydra():
        config, typed = as_config(composed, overrides), keys_in(current.get().words)
        check(config)
        if config.report_only and typed <= REPORT_KEYS and typed & {"out", "name"}:
            redraw(config, typed)
            return
        join_processes(config)
        if config.replay is not None:
            replay(config, typed)
            return
        tasks, sweep = plan(config), Sweep.of([config])
        if not config.report_only:
            local_devices(config)
            sweep.start()
            execute(config, tasks)
        if jax.process_index() == 0:
            sweep.finish()


class Merge(Callback):
    """Around a multirun: check every job before any starts, then make one table of them all."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        with _past_hydra():
            launched, by_folder = _jobs(config), dict[str, list[Config]]()
            for overrides in launched:
                job = as_config(hydra.compose(kwargs["config_name"], overrides), overrides)
                if job.distributed or job.replay is not None:
                    key = "distributed" if job.distributed else "replay"
                    raise InputError(f"{key} is one job. Leave out either it or -m.")
                by_folder.setdefault(job.out, []).append(job)
            swept = [*keys_in(word for job in launched for word in job if word not in launched[0])]
            self.sweeps = [Sweep.of(jobs, swept) for jobs in by_folder.values()]
            launchers.prepare(config.hydra.launcher)
            for sweep in self.sweeps:
                if not sweep.jobs[0].report_only:
                    sweep.start()

    def on_multirun_end(self, config: DictConfig, **kwargs: object) -> None:
        with _past_hydra():
            for sweep in self.sweeps:
                sweep.finish()


class Stopped(BaseException):
    """Carries an error past Hydra, which would log it, or in a callback make it a mere warning."""


@contextmanager
def _past_hydra() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise Stopped(error) from error


def _jobs(config: DictConfig) -> list[list[str]]:
    """The overrides of each job of a multirun, as Hydra's sweeper will launch them."""
    words = [f"{key}={value}" for key, value in (config.hydra.sweeper.params or {}).items()]
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    overrides = parser.parse_overrides([*words, *config.hydra.overrides.task])
    return BasicSweeper.split_arguments(overrides, max_batch_size=None)[0]


def as_config(composed: DictConfig, overrides: list[str]) -> Config:
    """The plain config. A value on the command line for the key of the axis replaces `values`."""
    plain = cast(Options, OmegaConf.to_container(composed, resolve=True, throw_on_missing=True))
    config = build_from(Config, plain, "The sweep")
    usual = config.metric == Config.metric and "metric" not in keys_in(overrides)
    if usual and (kind := kind_in(config.data)) != "labels":
        config = replace(config, metric=kind_named(kind).labelling.score)
    if config.axis in keys_in(overrides):
        group, _, key = config.axis.partition(".")
        if group in ("data", "method"):
            return replace(config, values=[reduce(getitem, key.split("."), plain[group])])
    return config
