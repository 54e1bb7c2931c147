"""The sweep's typed settings, and the helpers that every part of it shares."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from blindens._util.errors import InputError

PACKAGE = __name__.rpartition(".")[0]  # experiments in a checkout, blindens.experiments in a wheel
TRUE_MODEL = "true_model"
METRICS = (
    "error_rate",
    "accuracy",
    "balanced_accuracy",
    "calibration_error",
    "confusion_error",
    "switching_loss",
    "excess_error",
    "compile_seconds",
    "run_seconds",
)


Options = dict[str, Any]
"""Keys as the user typed them, until the dataclass that owns them is built."""


@dataclass(kw_only=True)
class Config:
    """Attributes are the top-level keys of the config.

    Attributes:
        name: The sweep's name.
        out: The folder for everything that it writes.
        data: `name` picks the source of the votes, and the rest are that source's options.
        method: `name` adds a method, and the rest are its options. With no name, each option goes
            to every listed method that has it.
        methods: Names, or mappings like `method`.
        only: Run just the listed methods that have these names or labels.
        axis: A key under `data` or `method`, which takes each of `values` in turn.
        grid: For a method's label, some of its options, each with the values to try.
        runs: Runs per setting. Their seeds count up from `seed`.
        metric: The column that is summarised and plotted. Other kinds of vote have their own.
        best: Whether the metric's max or min is best. Left out, its name decides.
        focus: The label that tables test against the others. Left out, it is the best.
        record: A function of a result and its data set, whose measurements join each run.
            One that is marked `batchable` takes a fit and its draw, and runs on the devices.
        reports: Functions of the finished sweep, which write its plots and tables. Unless it is
            empty or names a table of its own, `.tables.comparison` goes first.
        resume: Reuse the stored runs that have the same settings.
        check_code: Reuse them only if the code that fitted them is unchanged, too.
        report_only: Fit nothing, and redraw the tables and plots from the stored runs.
        replay: A sweep's folder, whose runs are to be fitted again.
        batch_gb: The memory that a batch of Monte Carlo runs may take on a CPU, or on each GPU.
        devices: How many devices share each batch. Left out, all of this process's.
        platform: cpu, gpu or tpu. Left out, JAX chooses.
        distributed: Share the runs with the other processes of a `jax.distributed` cluster.
        cluster: Arguments for `jax.distributed.initialize`, where it cannot find them itself.
    """

    name: str = "sweep"
    out: str = "outputs/${name}"
    data: Options = field(default_factory=dict)
    method: Options = field(default_factory=dict)
    methods: list[Any] = field(default_factory=list)
    only: list[str] = field(default_factory=list)
    axis: str | None = None
    values: list[Any] = field(default_factory=list)
    grid: Options = field(default_factory=dict)
    runs: int = 10
    seed: int = 0
    metric: str = "error_rate"
    best: str | None = None
    focus: str | None = None
    record: str | None = None
    reports: list[str] = field(default_factory=lambda: [".plots.plot"])
    resume: bool = True
    check_code: bool = True
    report_only: bool = False
    replay: str | None = None
    batch_gb: float = 0.5
    devices: int | None = None
    platform: str | None = None
    distributed: bool = False
    cluster: Options = field(default_factory=dict)


def keys_in(words: Iterable[str]) -> set[str]:
    """The keys that a command line sets, and its flags."""
    return {word.lstrip("+").partition("=")[0] for word in words}


def plain(value: Any) -> Any:
    """A value as a file gives it back: with lists for tuples, and text for what is not data."""
    return json.loads(json.dumps(value, default=repr))


def note(text: str) -> None:
    """Tell the user something that is no result."""
    print(text, file=sys.stderr, flush=True)


def locate(reference: str) -> Any:
    """The object that `module.name` stands for. A leading dot means a module of this package."""
    module, _, name = reference.rpartition(".")
    try:
        return getattr(import_module(module, PACKAGE), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Could not find {reference!r}: {error}. Write it as module.name, for a module that "
            "is installed or in the current folder."
        ) from error
