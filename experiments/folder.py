"""A sweep's folder. `runs/` stores the runs, and `config.yaml` lists those that are reported.

`results.csv` is written from these. It is read only for an old or partly copied folder, by
`migrations`.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, fields, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import cast

import pandas as pd
import yaml

from blindens._util.errors import InputError
from blindens._util.files import atomic

from . import migrations
from .config import METRICS, TRUE_MODEL, Config, Options, plain
from .grid import as_text
from .parts import shown
from .plan import Task, defaults_of
from .provenance import Origin
from .sources import Fixed, Generated, Given
from .store import (
    ABOUT,
    SETTINGS,
    TRAILING,
    VERSION,
    Recipe,
    Run,
    Store,
    as_run,
    check_version,
    damaged,
)


def load(folder: str | PathLike[str]) -> pd.DataFrame:
    """Load every run in a sweep's folder, as a frame with a row each.

    The columns are those of `results.csv`. `estimate`, `compare`, `mean_ranks` and `compare_sets`
    take this frame, or any part of it. Loading imports none of the code that the folder names.

    Args:
        folder: Where a sweep wrote its results.

    Raises:
        InputError: If the folder holds no run, is damaged, or is of a newer format.

    Examples:
        >>> folder = "outputs/table1"  # from python -m experiments.sweep experiment=table1
        >>> runs = load(folder)  # doctest: +SKIP
        >>> runs.groupby(["data", "label"])["accuracy"].mean()  # doctest: +SKIP
    """
    table = frame(Folder(folder).some_runs())
    gaps = [key for key in table if key.startswith(SETTINGS) and table[key].hasnans]
    return table.assign(**table[gaps].convert_dtypes()).infer_objects()


class Folder:
    """What a folder held when it was first read."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self.store = Store(self.path)
        self.saved = self._read_config()
        self.files: dict[str, Run] = {}
        for key, stored in self.store.files().items():
            with suppress(ValueError, KeyError, TypeError):  # a damaged run is fitted again
                self.files[key] = as_run(key, migrations.run_file(stored))

    @cached_property
    def runs(self) -> list[Run]:
        """Every run: those that the last command listed, and then any that finished after it."""
        try:
            listed = [
                replace(self.files[key], label=rows["label"], reported=rows["reported"])
                for rows in self.saved["rows"]
                for key in rows["keys"].split()
            ]
        except KeyError:
            listed = []
        if not listed or not all(run.recipe for run in listed):
            listed = migrations.runs_of_table(self.path / "results.csv", self.saved, self.files)
        keys = {run.key for run in listed}
        later = [run for run in self.files.values() if run.recipe and run.key not in keys]
        return [*listed, *sorted(later, key=attrgetter("identity", "seed"))]

    def some_runs(self) -> list[Run]:
        """`runs`, or an error if there are none."""
        if not self.runs:
            raise InputError(
                f"{self.path} holds no runs. Name the folder that a sweep wrote its results.csv in."
            )
        return self.runs

    @property
    def jobs(self) -> list[Config]:
        """The config of each job of the last command, or the defaults if it was killed."""
        known = {entry.name for entry in fields(Config)}
        jobs = self.saved.get("jobs") or [{"name": self.path.resolve().name}]
        return [Config(**{key: job[key] for key in job.keys() & known}) for job in jobs]

    @property
    def origins(self) -> list[Origin]:
        """The commands that fitted runs here, the latest first."""
        last = {key: self.saved[key] for key in Origin.__annotations__ if key in self.saved}
        return [cast(Origin, last), *self.saved.get("earlier", [])] if last else []

    def stored(self, task: Task) -> dict[int, Run]:
        """A task's runs by seed, with those from before its source or method gained an option."""
        found: dict[int, Run] = {}
        for identity in task.identities(self._shapes):
            found = {**self._by_identity.get(identity, {}), **found}
        return {seed: found[seed] for seed in task.seeds if seed in found}

    def reporting(self, tasks: Iterable[Task]) -> list[Run]:
        """Every run, with those of `tasks` first, under their labels, and alone `reported`."""
        ours, superseded = {}, set()
        for task in tasks:
            for run in self.stored(task).values():
                recipe = run.recipe or task.recipe
                ours[run.key, task.label] = replace(
                    run, label=task.label, recipe=recipe, reported=True
                )
                superseded |= {(identity, run.seed) for identity in task.identities(self._shapes)}
        others = (run for run in self.runs if (run.identity, run.seed) not in superseded)
        return [*ours.values(), *(replace(run, reported=False) for run in others)]

    def write_table(self, runs: list[Run]) -> None:
        """Write `results.csv`."""
        with atomic(self.path / "results.csv") as path:
            frame(runs).to_csv(path, index=False, lineterminator="\n")

    def write_config(self, jobs: list[Config], runs: list[Run], origins: list[Origin]) -> None:
        """Write `config.yaml`."""
        saved = {
            "version": VERSION,
            **(origins[0] if origins else {}),
            "jobs": [asdict(job) for job in jobs],
            "settings": {run.identity: _flat(run.recipe) for run in runs if run.recipe},
            "rows": [
                {"label": label, "reported": reported, "keys": " ".join(run.key for run in group)}
                for (label, reported), group in groupby(runs, attrgetter("label", "reported"))
            ],
            "earlier": origins[1:],
        }
        with atomic(self.path / "config.yaml") as path:
            text = yaml.safe_dump(plain(saved), sort_keys=False, allow_unicode=True, width=10**6)
            path.write_text(text, "utf-8")

    @cached_property
    def _by_identity(self) -> dict[str, dict[int, Run]]:
        found: dict[str, dict[int, Run]] = {}
        for run in [*self.files.values(), *self.runs]:
            found.setdefault(run.identity, {})[run.seed] = run
        return found

    @cached_property
    def _shapes(self) -> set[frozenset[str]]:
        return {frozenset(run.recipe.settings) for run in self.runs if run.recipe}

    def _read_config(self) -> Options:
        path = self.path / "config.yaml"
        try:
            saved = yaml.safe_load(path.read_text("utf-8")) if path.is_file() else {"jobs": []}
        except (OSError, ValueError, yaml.YAMLError):
            saved = None
        if isinstance(saved, dict):
            check_version(saved.get("version"), path)
        if not isinstance(saved, dict) or "jobs" not in saved:
            raise damaged(path)
        return saved


def frame(runs: Iterable[Run]) -> pd.DataFrame:
    """The table of these runs."""
    table = pd.DataFrame([_row(run, run.recipe) for run in runs if run.recipe], dtype=object)
    options = sorted(key for key in table if key.startswith(SETTINGS))
    leading = [*ABOUT, *METRICS, "failure"]
    rest = [key for key in table if key not in (*leading, *options, *TRAILING)]
    table = table.reindex(columns=[*leading, *rest, *options, *TRAILING])
    # Settings stay objects, so that a whole number is not made a float by another method's gap.
    others = table.columns.difference(options)
    table[others] = table[others].infer_objects()
    table = table.astype({**dict.fromkeys(METRICS, float), "suite": object, "reported": bool})
    return table.assign(error_rate=1 - table["accuracy"], excess_error=_excess(table))


def _row(run: Run, recipe: Recipe) -> dict[str, object]:
    # An option that a source has gained since a run leaves its votes as they were.
    source = {"generated": Generated, "custom": Given}.get(recipe.source, Fixed)
    newer = defaults_of(source, "data")
    settings = {**newer, **recipe.settings}
    return {
        **run.measured,
        **{name: getattr(recipe, name) for name in ("data", "suite", "method", "source")},
        **{k: shown(v) if isinstance(v, list | dict) else v for k, v in settings.items()},
        **{name: getattr(run, name) for name in ("label", "seed", "key", "reported")},
    }


def _excess(table: pd.DataFrame) -> pd.Series:
    """A run's error less the true model's on the same draw, which removes the draw's own noise."""
    draw = [as_text(table[key]) for key in table if key == "seed" or key.startswith("data.")]
    limit = table["accuracy"].where(table["method"] == TRUE_MODEL)
    return limit.groupby(draw).transform("max") - table["accuracy"]


def _flat(recipe: Recipe) -> Options:
    about = recipe._asdict()
    settings = about.pop("settings")
    return {**about, **settings}
