"""The sweep's typed settings, and how words on the command line become Hydra's overrides."""

import json
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from importlib import import_module
from typing import Any

from hydra.core.config_store import ConfigStore

from blindens._util.errors import InputError
from blindens.datasets.catalogue import catalogue

PACKAGE = __name__.rpartition(".")[0]  # experiments in a checkout, blindens.experiments in a wheel
CONFIGS = f"pkg://{PACKAGE.removesuffix('experiments')}conf"
CHOICES = "experiment", "data", "method", "method.name", "methods", "axis", "data.kind"
OWN_CONFIG = re.compile("-cn|--config-name|-sc|--shell")
TRUE_MODEL = "true_model"
METRICS = (
    "error_rate",
    "accuracy",
    "balanced_accuracy",
    "calibration_error",
    "confusion_error",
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
        runs: Runs per setting. Their seeds count up from `seed`.
        metric: The column that is summarised and plotted. Other kinds of vote have their own.
        best: Whether the metric's max or min is best. Left out, its name decides.
        focus: The label that tables test against the others. Left out, it is the best.
        record: A function of a result and its data set, whose measurements join each run.
        reports: Functions of the finished sweep, which write its plots and tables. Unless it is
            empty or names one of `.tables`, `.tables.comparison` goes first.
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


def register() -> None:
    """Give Hydra the schema, a `data` choice per public set and suite, and the sweep's callback."""
    store = ConfigStore.instance()
    store.store("schema", Config)
    for name in {*catalogue(), *(entry["suite"] for entry in catalogue().values())}:
        store.store(name, {"name": name}, group="data")
    callback = {"merge": {"_target_": f"{PACKAGE}.job.Merge"}}
    store.store("merge", callback, group="hydra/callbacks")


def as_overrides(words: list[str]) -> list[str]:
    """The command line as Hydra takes it.

    The options of sources and methods are their dataclasses' fields, which no YAML file repeats.
    So they are passed as additions, and checked when the dataclass is built.
    """
    known = [*(entry.name for entry in fields(Config)), "experiment"]
    overrides, given = [], {}
    for word in words:
        if match := re.fullmatch(r"\+*((\w+)([./][^=]*)?)=(.*)", word, re.DOTALL):
            key, root, rest, given[key] = match.groups()
            if root not in (*known, "hydra"):
                raise unknown("The sweep has no key", root, known)
            if key == "method" and "." in given[key]:
                word = f"++method.name={given[key]}"
            elif root in ("data", "method", "cluster") and rest:
                word = f"++{word.lstrip('+')}"
        overrides.append(word)
    implied = []
    if "replay" in given:
        implied = ["out=${replay}/replay"] if given.keys().isdisjoint(("out", "name")) else []
    elif "data.function" in given and "data" not in given:
        implied = ["data=custom"]
    elif "data.sets" in given:
        if given.get("data", "public") != "public":
            raise InputError("Give either data=NAME, or data.sets=[...] for several sets.")
        implied = [] if "data" in given else ["data=public"]
    elif given.keys().isdisjoint(CHOICES) and not any(map(OWN_CONFIG.match, words)):
        implied = ["experiment=quick"]
    # argparse takes the overrides in one stretch only.
    first = next((i for i, word in enumerate(words) if re.match(r"[^-].*=", word)), len(words))
    return [*overrides[:first], *implied, *overrides[first:]]


def keys_in(words: Iterable[str]) -> set[str]:
    """The keys that a command line sets, and its flags."""
    return {word.lstrip("+").partition("=")[0] for word in words}


def plain(value: Any) -> Any:
    """A value as a file gives it back: with lists for tuples, and text for what is not data."""
    return json.loads(json.dumps(value, default=repr))


def note(text: str) -> None:
    """Tell the user something that is no result."""
    print(text, file=sys.stderr, flush=True)


def unknown(what: str, word: Any, known: Iterable[str]) -> InputError:
    """The error for a word that is none of `known`."""
    known = list(dict.fromkeys(known))
    close = get_close_matches(str(word), known, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known) or 'none'}."
    return InputError(f"{what} {word!r}. {hint}")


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


def build_from(cls: type, options: Options, owner: str) -> Any:
    """The dataclass `cls`, with `options` in place of its defaults."""
    known = [entry.name for entry in fields(cls)]
    for key in options:
        if key not in known:
            raise unknown(f"{owner} has no option", key, known)
    return cls(**options)
