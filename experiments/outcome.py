"""What a finished sweep shows: a printed summary, and its reports."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.files import atomic

from .config import Config, locate, note
from .grid import named, varied
from .stats import estimate
from .store import Store
from .tabular import Tabular, markdown_text, with_margin

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUMMARISED = "excess_error", "balanced_accuracy", "confusion_error"
TABLES = ".tables.", ".choosing."  # the reports that write NAME.md themselves
SWITCHED = 0.05  # a `switching_loss` that the tables warn of


@dataclass(frozen=True, eq=False)
class Outcome:
    """A finished sweep, which each function in the config's `reports` is called with.

    Attributes:
        config: The sweep's keys, such as `out`, `metric` and `focus`. In a multirun, they are those
            of its first job.
        runs: The `reported` rows of `results.csv`, one for each run. Those that failed are
            included, with the reason in the column `failure`.

    Examples:
        >>> def means(outcome):
        ...     table = outcome.table.groupby("label")["accuracy"].mean()
        ...     outcome.write("means.csv", table.to_csv())
    """

    config: Config
    runs: pd.DataFrame

    @cached_property
    def table(self) -> pd.DataFrame:
        """The rows of `runs` that did not fail: a run's label, data, seed, settings and metrics."""
        return self.runs[self.runs["failure"].isna()]

    @cached_property
    def varied(self) -> list[str]:
        """The settings that differ between the runs on one set. The axis is first."""
        axis = [key for key in self.runs if key == self.config.axis]
        return list(dict.fromkeys([*axis, *varied(self.runs)]))

    @cached_property
    def focus(self) -> str | None:
        """The config's focus, if any run has that label."""
        return self.config.focus if self.config.focus in set(self.table["label"]) else None

    @cached_property
    def cautions(self) -> list[str]:
        """A sentence on each method whose runs did not all converge, or switched their labels."""
        columns = ["label", "converged", "method.tol", "method.max_iter", "switching_loss"]
        table = self.table.reindex(columns=columns)
        found = []
        for label, rows in table.groupby("label", sort=False):
            # With tol=0 a method is meant to take all of its steps, and `auto` sets its own limits.
            limited = rows["method.tol"].ne(0) & rows["method.max_iter"].notna()
            if stopped := (rows["converged"].eq(False) & limited).sum():
                found.append(
                    f"{label} did not converge in {stopped} of {len(rows)} runs. Raise its "
                    "max_iter to see whether that matters."
                )
            if switched := (rows["switching_loss"] > SWITCHED).sum():
                found.append(
                    f"{label} lost over {100 * SWITCHED:.0f} points to label switching in "
                    f"{switched} of {len(rows)} runs: see the column switching_loss."
                )
        return found

    def series(self, rows: pd.DataFrame) -> pd.Series:
        """Each row's label, with the varied settings that tell it apart."""
        return named(rows, "label", self.varied)

    def arrays(self, row: pd.Series) -> dict[str, np.ndarray]:
        """Load the arrays that were recorded for one run, by name.

        Args:
            row: A row of `table`, such as `table.iterrows()` gives.
        """
        return Store(self.config.out).arrays(row["key"]) if "key" in row else {}

    def write(self, name: str, text: str) -> None:
        """Write a text file into the sweep's folder, and print its path.

        Args:
            name: The file's name, with its extension.
            text: Its contents, which are written as UTF-8.
        """
        with atomic(Path(self.config.out, name)) as path:
            path.write_text(text, "utf-8")
        print(f"Wrote {Path(self.config.out, name)}")

    def tabulate(self, name: str, *tables: Tabular) -> None:
        """Write the tables together as `name`.md, and each in a .tex file of its own."""
        parts = [table.markdown() for table in tables]
        parts.insert(1, "".join(f"- {text}\n" for text in map(markdown_text, self.cautions)))
        self.write(f"{name}.md", "\n".join(filter(None, parts)))
        for table in tables:
            self.write(f"{name}{table.suffix}.tex", table.latex())

    def save(self, figure: "Figure", name: str) -> None:
        """Write a figure into the sweep's folder, as a PNG and a PDF, and print their path.

        Args:
            figure: A matplotlib figure.
            name: The name of both files, without an extension.
        """
        from matplotlib import rc_context

        with atomic(Path(self.config.out, f"{name}.png")) as path:
            figure.savefig(path, dpi=130)
        # Type 42 embeds TrueType. Publishers refuse the default, Type 3.
        with atomic(Path(self.config.out, f"{name}.pdf")) as path, rc_context({"pdf.fonttype": 42}):
            figure.savefig(path, metadata={"CreationDate": None})
        print(f"Wrote {Path(self.config.out, name)}.png and .pdf")


def report(outcome: Outcome) -> None:
    """Print the summary and the failures, and call each of the config's reports."""
    config, failures = outcome.config, outcome.runs.dropna(subset="failure")
    if outcome.table.empty:
        raise InputError(" ".join(["No run succeeded.", *failures["failure"].head(1)]))
    print(_summary(outcome), end="\n\n")
    for (data, label, why), rows in failures.groupby(["data", "label", "failure"], sort=False):
        print(f"Failed: {label} on {data}, {len(rows)} of its runs. {why}")
    for caution in outcome.cautions:
        print(caution)
    if config.focus != outcome.focus:
        note(f"{config.focus}, the focus, has no finished run, so the best method is tested.")
    if "draw" in outcome.table and _draws_differ(outcome):
        note(
            "The generator gave different votes for one seed, so only the runs that shared theirs "
            "are paired. Draw from the seed alone, then run every method with resume=false."
        )
    compared = not config.reports or any(name.startswith(TABLES) for name in config.reports)
    for reference in config.reports if compared else [".tables.comparison", *config.reports]:
        locate(reference)(outcome)


def _draws_differ(outcome: Outcome) -> bool:
    table = outcome.table
    settings = named(table, "data", varied(table, "data"))
    return bool((table["draw"].groupby([settings, table["seed"]]).nunique() > 1).any())


def _summary(outcome: Outcome) -> str:
    table, by = outcome.table, ["data", *outcome.varied, "label"]
    table = table.assign(
        **{key: table[key].map(lambda v: "-" if pd.isna(v) else str(v)) for key in by}
    )
    shown = [metric for metric in SUMMARISED if table[metric].notna().any()]
    metrics = dict.fromkeys([outcome.config.metric, *shown])
    summary = estimate(table, by, "run_seconds")[["runs"]]
    for metric in metrics:
        found = estimate(table, by, metric)
        summary[metric] = list(map(with_margin, found["mean"], found["margin"]))
    for metric in ("compile_seconds", "run_seconds"):
        if metric not in metrics:
            summary[metric] = [f"{mean:.3f}" for mean in estimate(table, by, metric)["mean"]]
    lines = summary.reset_index().to_string(index=False)
    return f"Means over runs, with 95% confidence intervals:\n{lines}"
