"""What is measured on every run: its time, split into compiling and running, and its scores."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Real

import jax.monitoring
import numpy as np
import pandas as pd

import blindens
from blindens._util.errors import InputError
from blindens.data.problem import Fit
from blindens.datasets import Dataset
from blindens.kinds import kind_named
from blindens.result import Result
from blindens.stats import metrics

from .config import METRICS, locate
from .plan import Task
from .sources import Fixed
from .store import ABOUT, MEASURED, SETTINGS, TRAILING, Row

Measured = Iterator[tuple[Task, int, Row]]
"""Each run as it finishes: its task, its seed and its measurements."""


@contextmanager
def stopwatch(runs: int = 1) -> Iterator[Row]:
    """Yield a row that is given each run's share of `compile_seconds` and `run_seconds`."""
    spans: list[tuple[float, float]] = []

    def listen(event: str, start_time: float, end_time: float, **kwargs: object) -> None:
        if event.startswith("/jax/core/compile/"):
            spans.append((start_time, end_time))

    row: Row = {}
    jax.monitoring.register_event_time_span_listener(listen)
    began = time.perf_counter()
    try:
        yield row
    finally:
        jax.monitoring.unregister_event_time_span_listener(listen)
    total, compiling, reached = time.perf_counter() - began, 0.0, 0.0
    for start, end in sorted(spans):  # traces nest, so take the union
        compiling += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    row.update(compile_seconds=compiling / runs, run_seconds=max(0.0, total - compiling) / runs)


def failure(error: Exception) -> Row:
    """The row of a run that raised."""
    text = str(error).strip().partition("\n")[0]
    return {"failure": text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"}


def diagnosed(fit: Fit) -> Row:
    """A fit's summary, and every number, text and array among its diagnostics, by column.

    The keys of nested dicts are joined by dots. One that the sweep uses itself gets a prefix.
    """
    row: Row = {"summary": fit.summary} if fit.summary else {}
    nested = jax.tree.leaves_with_path(fit.diagnostics, lambda x: not isinstance(x, dict))
    for path, value in nested:
        name = jax.tree_util.keystr(path, simple=True, separator=".")
        taken = name in (*ABOUT, *METRICS, *MEASURED, *TRAILING, *row) or name.startswith(SETTINGS)
        if isinstance(value, list | tuple) and all(isinstance(x, Real) for x in value):
            value = np.array(value)
        if isinstance(value, str | Real | np.generic | np.ndarray | jax.Array):
            row[f"diagnostics.{name}" if taken else name] = value
    return row


def through_aggregate(
    task: Task, dataset: Dataset, seed: int, features: pd.DataFrame | None = None
) -> Row:
    """One run as a user would make it. The truth is read only once the fit is over.

    The default method learns from any checked items afterwards, and another gets them as gold.
    """
    assert task.method is not None
    try:
        source, checked, votes, hidden = task.source, None, dataset.votes, None
        if isinstance(source, Fixed) and source.held_out:
            votes, hidden = source.split(votes, seed)
        if isinstance(source, Fixed) and source.checks:
            checked = source.checked(dataset, seed)
            dataset = replace(dataset, truth=dataset.truth.drop(checked.index))
        learns = task.name in ("auto", kind_named(dataset.votes.kind).default)
        with stopwatch() as times:
            result = blindens.aggregate(
                votes,
                method=task.method,
                features=None if task.method.uses_features == "never" else features,
                groups=dataset.groups if task.give_groups else None,
                gold=None if learns else checked,
                seed=seed,
                progress=False,
            )
            result = result.learn(checked) if learns and checked is not None else result
        row = measured(task, result, dataset, times)
        if hidden is not None:
            probabilities = result.probabilities.to_numpy()[hidden.item]
            row["held_out_accuracy"] = metrics.scores(probabilities, hidden.label)["accuracy"]
        return row
    except Exception as error:
        return failure(error)


def measured(task: Task, result: Result, dataset: Dataset, times: Row) -> Row:
    """A finished run's scores, times and diagnostics, and what `record` makes of it."""
    row: Row = dataset.score(result.probabilities if dataset.votes.kind == "labels" else result)
    if np.isnan(row.get("accuracy", 0)):
        raise InputError("No item has both a vote and a true label that is not gold.")
    if dataset.certain is not None:
        certain = dataset.score(result.probabilities, items=dataset.certain)
        row["certain_accuracy"] = certain["accuracy"]
    fit = result._labelling.fit
    diagnostics = {} if fit is None else diagnosed(fit)
    diagnostics = {f"diagnostics.{k}" if k in row else k: v for k, v in diagnostics.items()}
    recorded = locate(task.record)(result, dataset) if task.record else {}
    return {**row, **times, **diagnostics, **recorded}
