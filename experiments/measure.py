"""What is measured on every run: its time, split into compiling and running, and its scores."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import jax.monitoring
import numpy as np
import pandas as pd

import blindens
from blindens._util.errors import InputError
from blindens.datasets import Dataset
from blindens.kinds import kind_named

from .config import locate
from .plan import Task
from .sources import Fixed
from .store import Row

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


def endings(diagnostics: Mapping[str, Any]) -> Row:
    """How a fit ended, as far as its diagnostics tell."""
    kept = {key: diagnostics.get(key) for key in ("iterations", "converged", "summary")}
    kept["summary"] = kept["summary"] or None
    return {key: value for key, value in kept.items() if value is not None and not np.ndim(value)}


def through_aggregate(
    task: Task, dataset: Dataset, seed: int, features: pd.DataFrame | None = None
) -> Row:
    """One run as a user would make it. The truth is read only once the fit is over.

    The default method learns from any checked items afterwards, and another gets them as gold.
    """
    assert task.method is not None
    try:
        source, checked = task.source, None
        if isinstance(source, Fixed) and source.checks:
            checked = source.checked(dataset, seed)
            dataset = replace(dataset, truth=dataset.truth.drop(checked.index))
        learns = task.name in ("auto", kind_named(dataset.votes.kind).default)
        with stopwatch() as times:
            result = blindens.aggregate(
                dataset.votes,
                method=task.method,
                features=None if task.method.uses_features == "never" else features,
                groups=dataset.groups if task.give_groups else None,
                gold=None if learns else checked,
                seed=seed,
                progress=False,
            )
            result = result.learn(checked) if learns and checked is not None else result
        row: Row = dataset.score(result.probabilities if dataset.votes.kind == "labels" else result)
        if np.isnan(row.get("accuracy", 0)):
            raise InputError("No item has both a vote and a true label that is not gold.")
        if dataset.certain is not None:
            certain = dataset.score(result.probabilities, items=dataset.certain)
            row["certain_accuracy"] = certain["accuracy"]
        fit = result._labelling.fit
        diagnostics = {} if fit is None else {**fit.diagnostics, "summary": fit.summary}
        recorded = locate(task.record)(result, dataset) if task.record else {}
    except Exception as error:
        return failure(error)
    return {**row, **times, **endings(diagnostics), **recorded}
