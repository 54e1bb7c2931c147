"""From a config to the runs that it asks for. Every setting is checked here, before any work."""

import hashlib
import inspect
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import blindens
from blindens.errors import InputError
from blindens.methods.base import Method
from blindens.methods.table import METHODS, method_class

from .config import Config, build_from, locate, unknown
from .sources import Files, Generated, Source, sources_of

TRUE_MODEL = "true_model"
USUAL_METHODS = ["majority", "dawid_skene", "dependent", "auto"]
OWN_KEYS = ("name", "label", "runs", "give_groups")  # the rest are the method's options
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
FITTING_CODE = ("core", "methods", "cla", "features", "datasets")


@dataclass(frozen=True, kw_only=True)
class Task:
    """One method on one source, over some seeds. With no method, it is the true model."""

    data: str
    source: Source
    label: str
    name: str
    method: Method | None
    give_groups: bool
    seeds: range
    record: str | None
    platform: str | None

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Every option of the source and the method, defaults included, under its config key."""
        options = {} if self.method is None else asdict(self.method)
        return {
            **{f"data.{key}": value for key, value in asdict(self.source).items() if key != "name"},
            **{f"method.{key}": value for key, value in options.items()},
            "method.give_groups": self.give_groups,
        }

    @cached_property
    def identity(self) -> str:
        """A hash of all that decides a run's row, but for the seed and the code."""
        files = None if isinstance(self.source, Generated) else self.source.checksums()
        return _digest([self.name, self.settings, files, self.record, self.platform])

    @cached_property
    def code(self) -> str:
        """A hash of the code that fits and measures, that of a method of the user's included."""
        users = [] if self.method is None else [type(self.method)]
        users += [locate(self.record)] if self.record else []
        return _digest([_library_code(), *map(_source_of, users)])

    def key(self, seed: int) -> str:
        """The name that a run is stored under."""
        return f"{self.identity}-{seed}"


def plan(config: Config) -> list[Task]:
    """The tasks of one job, source by source."""
    _check(config)
    tasks: dict[tuple[str, str], Task] = {}
    for data, method in _along_axis(config):
        entries = _entries(config, method)
        for name, source in sources_of(data):
            for entry in entries:
                task = _task(config, name, source, entry)
                tasks.setdefault((task.identity, task.label), task)
    if config.focus and config.methods:
        labels = [entry["label"] for entry in _entries(replace(config, only=[]), config.method)]
        if config.focus not in labels:
            raise unknown("focus must be a method's label, not", config.focus, labels)
    return list(tasks.values())


def _check(config: Config) -> None:
    if config.batch_gb <= 0 or (config.devices is not None and config.devices < 1):
        raise InputError("batch_gb and devices must be above 0.")
    if config.cluster and not config.distributed:
        raise InputError("cluster describes a distributed sweep. Add distributed=true.")
    if (config.axis is None) != (not config.values):
        raise InputError("axis and values go together, as in axis=data.items values=[100,1000].")
    for reference in [*config.reports, *filter(None, [config.record])]:
        locate(reference)
    if config.record is None and config.metric not in METRICS:
        raise unknown("There is no metric", config.metric, METRICS)


def _along_axis(config: Config) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    if config.axis is None:
        yield config.data, config.method
        return
    group, _, key = config.axis.partition(".")
    if group not in ("data", "method") or key in ("", "name"):
        raise InputError(f"axis must be an option under data or method, not {config.axis!r}.")
    for value in config.values:
        if group == "data":
            yield {**config.data, key: value}, config.method
        else:
            yield config.data, {**config.method, key: value}


def _entries(config: Config, chosen: dict[str, Any]) -> list[dict[str, Any]]:
    """The listed methods and the chosen one, each as a mapping with a name and a label."""
    listed = config.methods or ([] if "name" in chosen else USUAL_METHODS)
    entries = [_labelled(e if isinstance(e, dict) else {"name": e}) for e in listed]
    labels = [entry["label"] for entry in entries]
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"Two methods have the label {repeated[0]!r}. Give each its own.")
    if config.only:
        known = [*labels, *(entry["name"] for entry in entries)]
        if strays := [word for word in config.only if word not in known]:
            raise unknown("only takes the listed methods, which lack", strays[0], known)
        entries = [e for e in entries if e["name"] in config.only or e["label"] in config.only]
    if "name" in chosen:
        swept = (config.axis or "").removeprefix("method.")
        shown = {k: v for k, v in chosen.items() if k == "name" or (entries and k != swept)}
        return [*entries, {**_labelled(shown), **chosen}]
    for key, value in chosen.items():
        takers = [entry for entry in entries if key in _options(entry["name"])]
        if not takers:
            known = [option for entry in entries for option in _options(entry["name"])]
            raise unknown("No method of this sweep has the option", key, known)
        for entry in takers:
            entry[key] = value
    return entries


def _labelled(entry: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(entry.get("name"), str):
        raise InputError(f"Each of methods must be a name, or a mapping with one; not {entry}.")
    options = [f"{k}={v}" for k, v in entry.items() if k not in ("name", "label", "runs")]
    label = entry["name"].rpartition(".")[2] + (f" ({', '.join(options)})" if options else "")
    return {**entry, "label": str(entry.get("label", label))}


def _class_of(name: str) -> type[Method]:
    if name in METHODS or "." not in name:
        return method_class(name)
    cls = locate(name)
    if not (isinstance(cls, type) and issubclass(cls, Method)) or inspect.isabstract(cls):
        raise InputError(
            f"{name} must be a subclass of blindens.methods.Method that has fit and posterior."
        )
    return cls


def _options(name: str) -> list[str]:
    own = [] if name == TRUE_MODEL else [entry.name for entry in fields(_class_of(name))]
    return [*own, "runs", "give_groups"]


def _task(config: Config, data: str, source: Source, entry: dict[str, Any]) -> Task:
    name, runs, give = entry["name"], entry.get("runs", config.runs), entry.get("give_groups")
    options = {key: value for key, value in entry.items() if key not in OWN_KEYS}
    method = None
    if name != TRUE_MODEL:
        method = build_from(_class_of(name), options, f"The method {name}")
    elif options or not isinstance(source, Generated):
        raise InputError(f"{TRUE_MODEL} takes no options, and exists for data=synthetic only.")
    if type(runs) is not int or runs < 1 or not 0 <= config.seed <= 2**32 - runs:
        raise InputError("runs must be a whole number from 1 up, and seeds must fit in 32 bits.")
    if give is None:
        give = isinstance(source, Files) or (isinstance(source, Generated) and name != "auto")
    elif not isinstance(give, bool):
        raise InputError(f"give_groups must be true or false, not {give!r}.")
    if isinstance(source, Files) and source.groups is None:
        give = False
    return Task(
        data=data,
        source=source,
        label=str(entry["label"]),
        name=name,
        method=method,
        give_groups=give and method is not None and method.uses_groups,
        seeds=range(config.seed, config.seed + runs),
        record=config.record,
        platform=config.platform,
    )


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:16]


@cache
def _library_code() -> str:
    root = Path(blindens.__file__).parent
    paths = sorted(path for folder in FITTING_CODE for path in (root / folder).glob("*.py"))
    paths += [root / f"{name}.py" for name in ("api", "metrics", "model", "selection")]
    return _digest([version("jax"), *(path.read_text("utf-8") for path in paths)])


def _source_of(thing: Any) -> str:
    try:
        return Path(inspect.getfile(thing)).read_text("utf-8")
    except (OSError, TypeError):
        return ""
