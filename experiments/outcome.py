"""What a sweep leaves behind: one table, its settings, a printed summary, and its reports."""

import json
import platform
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from omegaconf import OmegaConf

import blindens
from blindens.datasets.catalogue import entry_of
from blindens.errors import InputError
from blindens.io.write import atomic

from .config import Config, locate, unknown
from .plan import METRICS, TRUE_MODEL, Task
from .sources import Public
from .store import Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LIBRARIES = "jax", "jaxlib", "flax", "optax", "numpy", "pandas", "scipy", "scikit-learn"
SUMMARISED = "excess_error", "balanced_accuracy", "confusion_error"
LEADING = ["data", "suite", "label", "method", "seed", *METRICS, "failure"]


@dataclass(frozen=True, eq=False)
class Outcome:
    """A finished sweep, as each of its `reports` receives it.

    Attributes:
        config: The sweep's config; in a multirun, its first job's.
        runs: A row per run, those that failed included.
    """

    config: Config
    runs: pd.DataFrame

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per run that did not fail."""
        return self.runs[self.runs["failure"].isna()]

    @cached_property
    def varied(self) -> list[str]:
        """The settings that differ between runs of one label on one set. The axis is first."""
        settings = [key for key in self.runs if key.startswith(("data.", "method."))]
        counts = self.runs[settings].astype(str).groupby([self.runs["data"], self.runs["label"]])
        differing = counts.nunique(dropna=False).max() > 1
        axis = [key for key in settings if key == self.config.axis]
        return list(dict.fromkeys([*axis, *differing.index[differing]]))

    def series(self, rows: pd.DataFrame, *, besides: str | None = None) -> pd.Series:
        """Each row's label, with the varied settings other than `besides` that tell it apart."""
        names = rows["label"].astype(object)
        for key in self.varied:
            if key != besides:
                short = key.partition(".")[2]
                names = names + [f", {short}={v}" if pd.notna(v) else "" for v in rows[key]]
        return names

    def arrays(self, row: pd.Series) -> dict[str, np.ndarray]:
        """The arrays that `record` gave for one row of the table."""
        return Store(self.config.out).arrays(row["key"])

    def write(self, name: str, text: str) -> None:
        """Write a text file into the sweep's folder."""
        with atomic(Path(self.config.out, name)) as path:
            path.write_text(text, "utf-8")
        print(f"Wrote {Path(self.config.out, name)}")

    def save(self, figure: "Figure", name: str) -> None:
        """Write a figure into the sweep's folder, as `name`.png."""
        with atomic(Path(self.config.out, f"{name}.png")) as path:
            figure.savefig(path, dpi=130)
        print(f"Wrote {Path(self.config.out, name)}.png")


def estimate(rows: pd.DataFrame, by: list[str], metric: str) -> pd.DataFrame:
    """Per group: `runs`, and the metric's `mean`, `std`, and `margin` for 95% by Student's t."""
    from scipy.special import stdtrit

    values = rows[metric].astype(float).groupby([rows[key] for key in by], sort=False, dropna=False)
    found = values.agg(runs="count", mean="mean", std="std")
    return found.assign(
        margin=stdtrit(found["runs"] - 1, 0.975) * found["std"] / np.sqrt(found["runs"])
    )


def with_margin(mean: float, margin: float, digits: int = 4) -> str:
    """A mean, and its margin if there were enough runs to have one."""
    if np.isnan(mean):
        return "-"
    return f"{mean:.{digits}f}" + ("" if np.isnan(margin) else f" ± {margin:.{digits}f}")


def conclude(jobs: list[Config], tasks: list[Task], *, finished: bool = True) -> None:
    """Write the table of these tasks' stored runs. If they are all there, report on them."""
    config = jobs[0]
    # Once all jobs are done no row is stale, even if the code was edited while they ran.
    store = Store(config.out, check_code=config.check_code and not finished)
    outcome = Outcome(config, _table(store, tasks))
    if finished and len(outcome.table):
        print(_summary(outcome), end="\n\n")
    outcome.write("results.csv", outcome.runs.to_csv(index=False, lineterminator="\n"))
    outcome.write("config.yaml", _provenance(jobs, tasks))
    if not finished:
        return
    failures = outcome.runs.dropna(subset="failure")
    if outcome.table.empty:
        raise InputError(" ".join(["No run succeeded.", *failures["failure"].head(1)]))
    for (data, label, why), rows in failures.groupby(["data", "label", "failure"], sort=False):
        print(f"Failed: {label} on {data}, {len(rows)} of its runs. {why}")
    if config.metric not in outcome.table:
        raise unknown("No run measured the metric", config.metric, outcome.table)
    for reference in config.reports:
        locate(reference)(outcome)


def _table(store: Store, tasks: Iterable[Task]) -> pd.DataFrame:
    rows = {}
    for task in tasks:
        suite = entry_of(task.data)["suite"] if isinstance(task.source, Public) else None
        about = {"data": task.data, "suite": suite, "label": task.label, "method": task.name}
        settings = {key: _cell(value) for key, value in task.settings.items()}
        for seed in task.seeds:
            if (measured := store.read(task, seed)) is not None:
                key = task.key(seed)
                rows[key, task.label] = {**measured, **about, "seed": seed, **settings, "key": key}
    table = pd.DataFrame(list(rows.values()), dtype=object)
    options = [key for key in table if key.startswith(("data.", "method."))]
    rest = [key for key in table if key not in (*LEADING, *options, "code", "key")]
    table = table.reindex(columns=[*LEADING, *rest, *sorted(options), "code", "key"])
    # Settings stay objects, so that a whole number is not made a float by another method's gap.
    others = table.columns.difference(options)
    table[others] = table[others].infer_objects()
    table[list(METRICS)] = table[list(METRICS)].astype(float)
    return table.assign(error_rate=1 - table["accuracy"], excess_error=_excess(table))


def _excess(table: pd.DataFrame) -> pd.Series:
    """A run's error less the true model's on the same draw, which removes the draw's own luck."""
    draw = [table[key].astype(str) for key in table if key == "seed" or key.startswith("data.")]
    limit = table["accuracy"].where(table["method"] == TRUE_MODEL)
    return limit.groupby(draw, dropna=False).transform("max") - table["accuracy"]


def _cell(value: Any) -> Any:
    return str(list(value)) if isinstance(value, tuple) else value


def _summary(outcome: Outcome) -> str:
    table, by = outcome.table, ["data", *outcome.varied, "label"]
    table = table.assign(**{key: table[key].map(lambda v: "-" if pd.isna(v) else v) for key in by})
    metrics = dict.fromkeys([outcome.config.metric, *SUMMARISED])
    summary = estimate(table, by, "accuracy")[["runs"]]
    for metric in metrics:
        if metric in table and table[metric].notna().any():
            found = estimate(table, by, metric)
            summary[metric] = list(map(with_margin, found["mean"], found["margin"]))
    for metric in ("compile_seconds", "run_seconds"):
        if metric not in metrics:
            summary[metric] = [f"{mean:.3f}" for mean in estimate(table, by, metric)["mean"]]
    lines = summary.reset_index().to_string(index=False)
    return f"Means over runs, with 95% confidence intervals:\n{lines}"


def _provenance(jobs: list[Config], tasks: list[Task]) -> str:
    """The config of each job, every option that was left at its default, and the versions."""
    resolved = {
        task.identity: {"data": task.data, "method": task.name, **task.settings} for task in tasks
    }
    resolved = json.loads(json.dumps(resolved, default=repr))
    return OmegaConf.to_yaml(
        {
            "jobs": [asdict(job) for job in jobs],
            "settings": resolved,
            "versions": {
                "blindens": blindens.__version__,
                "python": platform.python_version(),
                **{library: version(library) for library in (*LIBRARIES, "hydra-core")},
                "machine": platform.platform(),
            },
        }
    )
