"""From a config to the runs that it asks for. Every setting is checked here, before any work."""

import inspect
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import MISSING, asdict, dataclass, field, fields, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from blindens._util.errors import InputError, unknown
from blindens.datasets.catalogue import entry_of
from blindens.kinds import KINDS, kind_named
from blindens.methods.base.method import Method
from blindens.methods.table import METHODS, method_class

from .config import METRICS, PACKAGE, TRUE_MODEL, Config, Options, locate, plain
from .custom import Custom
from .fingerprint import current_state, digest, library_code
from .parts import dotted, method_from, parts_in, shown, targets, with_option
from .sources import Files, Generated, Public, Source, kind_in, sources_of
from .stats import direction
from .store import Recipe

USUAL_METHODS = ["majority", "dawid_skene", "dependent", "auto"]
OWN_KEYS = "runs", "give_groups"  # an entry's other options are the method's


@dataclass(frozen=True, kw_only=True)
class Task:
    """One method on one source, over some seeds. With no method, it is the true model."""

    data: str
    source: Source
    label: str
    name: str
    method: Method | None
    give_groups: bool
    seeds: Sequence[int]
    record: str | None
    platform: str | None
    parts: Options = field(default_factory=dict, compare=False)  # as the config named them

    @cached_property
    def settings(self) -> Options:
        """Every option of the source and the method, defaults included, under its config key."""
        source, method = self.source, {} if self.method is None else asdict(self.method)
        data = asdict(source) if isinstance(source, Generated) else source.settings()
        settings = {
            **{f"data.{key}": value for key, value in data.items()},
            **{f"method.{key}": value for key, value in (method | self.parts).items()},
            "method.give_groups": self.give_groups,
        }
        return plain(settings)

    @cached_property
    def records_results(self) -> bool:
        """Whether `record` takes a user's result, and not a fit on the devices."""
        return self.record is not None and not _takes_draws(self.record)

    @cached_property
    def recipe(self) -> Recipe:
        """What is stored with each run."""
        return Recipe(
            data=self.data,
            suite=entry_of(self.data)["suite"] if isinstance(self.source, Public) else None,
            source=type(self.source).__name__.lower(),
            method=self.name,
            record=self.record,
            platform=self.platform,
            settings=self.settings,
        )

    @cached_property
    def identity(self) -> str:
        """A hash of all that decides a run's row, but for the seed and the code."""
        return self._identity(frozenset())

    def identities(self, shapes: Iterable[frozenset[str]]) -> list[str]:
        """`identity`, then what it was before options were added that are at their defaults here.

        `shapes` are the sets of options that stored runs have.
        """
        defaults = defaults_of(type(self.source), "data")
        defaults |= {} if self.method is None else defaults_of(type(self.method), "method")
        idle = {key for key, value in defaults.items() if self.settings.get(key, MISSING) == value}
        added = {frozenset(idle - shape) for shape in shapes}
        # No shape shows the method's options if its runs are stored without their recipes.
        added |= {frozenset(key for key in keys if key.startswith("data.")) for keys in added}
        return [self.identity, *map(self._identity, sorted(filter(None, added), key=len))]

    @cached_property
    def code(self) -> str:
        """A hash of the code that draws, fits and measures, and of the user's `modules`."""
        files = (getattr(sys.modules[name], "__file__", "") for name in self.modules)
        return digest([library_code(), *map(current_state, files)])

    @cached_property
    def modules(self) -> list[str]:
        """The user's modules that hold the task's method, its parts, its generator and `record`."""
        function = self.source.function if isinstance(self.source, Custom) else None
        names = self.name, self.record, function, *targets(self.parts)
        named = (name for name in names if name and "." in name)
        ours = ".", "blindens.", "optax.", f"{PACKAGE}."
        return [name.rpartition(".")[0] for name in named if not name.startswith(ours)]

    @cached_property
    def _files(self) -> object:
        return None if isinstance(self.source, Generated) else self.source.checksums()

    def _identity(self, without: frozenset[str]) -> str:
        settings = {key: value for key, value in self.settings.items() if key not in without}
        return digest([self.name, settings, self._files, self.record, self.platform])


def _takes_draws(record: str) -> bool:
    """Whether a `record` is marked `batchable`, and so takes a fit and its draw."""
    return getattr(locate(record), "batchable", False)


def defaults_of(cls: type, group: str) -> Options:
    """The defaults of a source's or a method's options, under their config keys."""
    return plain({f"{group}.{e.name}": e.default for e in fields(cls) if e.default is not MISSING})


class _Entry(NamedTuple):
    name: str
    label: str
    options: Options


def plan(config: Config, swept: Sequence[str] = ()) -> list[Task]:
    """The tasks of one job, source by source. No label names an option that is `swept`."""
    check(config)
    return _distinct(_task(config, *choice) for choice in _choices(config, swept))


def plan_all(config: Config, swept: Sequence[str] = ()) -> list[Task]:
    """`plan`, with the tasks that `only` leaves out too, as far as they are possible."""
    tasks, others = plan(config, swept), []
    with suppress(InputError):
        for choice in _choices(replace(config, only=[]), swept) if config.only else ():
            with suppress(InputError):
                others.append(_task(config, *choice))
    return _distinct([*others, *tasks])


def _distinct(tasks: Iterable[Task]) -> list[Task]:
    return list({(task.identity, task.label): task for task in tasks}.values())


def _choices(config: Config, swept: Sequence[str]) -> Iterator[tuple[str, Source, _Entry]]:
    unnamed = [key.removeprefix("method.").partition(".")[0] for key in (*swept, config.axis or "")]
    for data, method in _along_axis(config):
        entries = _entries(config, method, unnamed, kind_in(data))
        entries = [point for entry in entries for point in _on_grid(entry, config.grid, method)]
        for name, source in _sources(data):
            yield from ((name, source, entry) for entry in entries)


def _on_grid(entry: _Entry, grid: Options, typed: Options) -> Iterator[_Entry]:
    """The entry at every combination of the values that the grid lists for its label or name."""
    listed = dotted(grid.get(entry.label) or grid.get(entry.name) or {})
    if both := listed.keys() & typed.keys():
        key = min(both)
        raise InputError(f"method.{key} is set twice. List it only as grid.{entry.label}.{key}.")
    for values in product(*listed.values()):
        options = entry.options
        for key, value in zip(listed, values, strict=True):
            options = with_option(options, key, value)
        yield entry._replace(options=options)


def _sources(data: Options) -> list[tuple[str, Source]]:
    if data.get("name") == "synthetic" and "kind" in data:
        options = {key: value for key, value in data.items() if key not in ("name", "sets")}
        if data["kind"] != "labels":
            return [("synthetic", Custom.of({**options, "function": "blindens.datasets.simulate"}))]
        data = {key: value for key, value in data.items() if key != "kind"}
    if data.get("name") != "custom":
        return sources_of(data)
    custom = Custom.of({key: value for key, value in data.items() if key not in ("name", "sets")})
    return [(custom.function, custom)]


def check(config: Config) -> None:
    """Check the keys that concern neither the data nor the methods."""
    direction(config.metric, config.best)
    if config.replay is not None and config.report_only:
        raise InputError("replay fits every run again, and report_only none. Give one of them.")
    if config.batch_gb <= 0 or (config.devices is not None and config.devices < 1):
        raise InputError("batch_gb and devices must be above 0.")
    if config.cluster and not config.distributed:
        raise InputError("cluster describes a distributed sweep. Add distributed=true.")
    if (config.axis is None) != (not config.values):
        raise InputError("axis and values go together, as in axis=data.items values=[100,1000].")
    for label, listed in config.grid.items():
        if not isinstance(listed, dict) or not all(
            v and isinstance(v, list) for v in dotted(listed).values()
        ):
            raise InputError(
                f"grid.{label} must list values, as in grid.{label}.max_iter=[10,100]."
            )
    for reference in [*config.reports, *filter(None, [config.record])]:
        locate(reference)
    stored = config.report_only or config.replay is not None
    named = (e.get("name") if isinstance(e, dict) else e for e in [*config.methods, config.method])
    own_columns = config.record is not None or any("." in str(name) for name in named)
    if not (own_columns or stored) and config.metric not in (*METRICS, "iterations"):
        scores = [kind_named(kind).labelling.score for kind in KINDS]  # this imports every kind
        if config.metric not in scores:
            raise unknown("There is no metric", config.metric, [*METRICS, *scores])


def _along_axis(config: Config) -> Iterator[tuple[Options, Options]]:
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
            yield config.data, with_option(config.method, key, value)


def _entries(config: Config, chosen: Options, unnamed: list[str], kind: str) -> list[_Entry]:
    """The listed methods and the chosen one."""
    usual = (
        USUAL_METHODS if kind == "labels" else [kind_named(kind).baseline, kind_named(kind).default]
    )
    listed = config.methods or ([] if "name" in chosen else usual)
    entries = [_entry(e if isinstance(e, dict) else {"name": e}) for e in listed]
    labels = [entry.label for entry in entries]
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"Two methods have the label {repeated[0]!r}. Give each its own.")
    named = [*labels, *(e.name for e in entries), *filter(None, map(chosen.get, ("name", "label")))]
    if strays := [label for label in config.grid if label not in named]:
        raise unknown("grid takes the methods' labels or names, which lack", strays[0], named)
    if config.only:
        known = [*labels, *(entry.name for entry in entries)]
        if strays := [word for word in config.only if word not in known]:
            raise unknown("only takes the listed methods, which lack", strays[0], known)
        entries = [e for e in entries if e.name in config.only or e.label in config.only]
    if "name" in chosen:
        return [*entries, _entry(chosen, unnamed if entries else list(chosen))]
    for key, value in chosen.items():
        takers = [entry for entry in entries if key in _options(entry.name)]
        if not takers:
            known = [option for entry in entries for option in _options(entry.name)]
            raise unknown("No method of this sweep has the option", key, known)
        for entry in takers:
            entry.options[key] = value
    return entries


def _entry(given: Options, unnamed: Sequence[str] = ()) -> _Entry:
    """Read a method's entry. Its default label is its name with the options not in `unnamed`."""
    if not isinstance(name := given.get("name"), str):
        raise InputError(f"Each of methods must be a name, or a mapping with one; not {given}.")
    options = {key: value for key, value in given.items() if key not in ("name", "label")}
    named = [
        f"{key}={shown(value)}" for key, value in options.items() if key not in ("runs", *unnamed)
    ]
    label = name.rpartition(".")[2] + (f" ({', '.join(named)})" if named else "")
    return _Entry(name, str(given.get("label", label)), options)


def class_of(name: str) -> type[Method]:
    """The method that a name or `module.Class` stands for."""
    if name in METHODS or "." not in name:
        return method_class(name)
    cls = locate(name)
    if not (isinstance(cls, type) and issubclass(cls, Method)) or inspect.isabstract(cls):
        raise InputError(
            f"{name} must be a subclass of blindens.methods.Method that has fit and posterior."
        )
    return cls


def _options(name: str) -> list[str]:
    own = [] if name == TRUE_MODEL else [entry.name for entry in fields(class_of(name))]
    return [*own, *OWN_KEYS]


def _task(config: Config, data: str, source: Source, entry: _Entry) -> Task:
    name = entry.name
    runs, give = entry.options.get("runs", config.runs), entry.options.get("give_groups")
    options = {key: value for key, value in entry.options.items() if key not in OWN_KEYS}
    method = None
    if name != TRUE_MODEL:
        method = method_from(class_of(name), options, name)
    elif options or not isinstance(source, Generated):
        raise InputError(f"{TRUE_MODEL} takes no options, and exists for data=synthetic only.")
    if getattr(source, "text", None) and getattr(method, "scale", True) is False:
        raise InputError(
            "data.text scales the features. With scale=false, use method.text instead."
        )
    if config.record and _takes_draws(config.record) and not isinstance(source, Generated):
        raise InputError(f"{config.record} needs the true model, which only data=synthetic has.")
    if type(runs) is not int or runs < 1 or not 0 <= config.seed <= 2**32 - runs:
        raise InputError("runs must be a whole number from 1 up, and seeds must fit in 32 bits.")
    if give is None:
        give = isinstance(source, Files) or (
            isinstance(source, Generated | Custom) and name != "auto"
        )
    elif not isinstance(give, bool):
        raise InputError(f"give_groups must be true or false, not {give!r}.")
    if isinstance(source, Files) and source.groups is None:
        give = False
    return Task(
        data=data,
        source=source,
        label=entry.label,
        name=name,
        method=method,
        give_groups=give and method is not None and method.uses_groups,
        seeds=range(config.seed, config.seed + runs),
        record=config.record,
        platform=config.platform,
        parts=parts_in(options),
    )
