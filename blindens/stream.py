"""Algorithm 1 on a file larger than memory, in four passes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd

from blindens import joins
from blindens.api import as_method, checked_key, numbered
from blindens.census import Census
from blindens.core.accumulator import Accumulator
from blindens.core.objective import STORED_UP_TO, stored_objective
from blindens.core.panel import Panel
from blindens.errors import InputError
from blindens.io.chunks import read_chunks
from blindens.io.write import check_outputs, table_writer
from blindens.methods.base import Method, Problem
from blindens.methods.dependent import Dependent
from blindens.methods.grouping import describe, groups_of
from blindens.model import Model
from blindens.progress import bar, showing
from blindens.selection import Selection, in_use, to_panel
from blindens.votes import Votes


def aggregate_stream(
    source: str | PathLike[str],
    output: str | PathLike[str] | None,
    *,
    method: str | Method = "dependent",
    groups: Any = None,
    classes: Iterable[Any] | None = None,
    class_prior: Any = None,
    seed: int = 0,
    progress: bool | None = None,
    **options: Any,
) -> Model:
    """Label a Parquet or CSV file, wide or sorted by item, without holding it in memory.

    The passes find the annotators and a sample, add up the groups' moments, add up the top
    level's, and write the labels to `output` (None is standard output). With `groups` given, the
    result is that of `aggregate`; otherwise they are found on the sample. `options` are those of
    `read_votes`, and `rows`: how many to hold at a time.
    """
    method, key = as_method(method), checked_key(seed)
    if not isinstance(method, Dependent) or method.refine or method.route == "matrix_free":
        raise InputError(
            "Only the method dependent can stream, on stored moments and without refine. "
            "For another, fit a part of the file, save the model, and predict the rest."
        )
    check_outputs({"output": None if output is None else Path(output)}, {"source": Path(source)})
    with showing(progress):
        with bar("Pass 1 of 4: annotators and classes"):
            census = Census(seed)
            for chunk in read_chunks(source, classes=classes, **options):
                census.add(chunk)
            sample, seen = census.sample(), {"items": census.items, "votes": census.votes}
        names = None
        if groups is not None:
            if census.columns is not None:  # a sequence follows the file's columns
                groups = joins.keyed(groups, census.columns, True, "groups", "annotator")
            sample, names = joins.join_groups(groups, sample)
        prior = None if class_prior is None else joins.join_prior(class_prior, sample)
        fitted = joins.match_classes(census.voted, sample.classes)
        fitted = np.union1d(fitted, fitted if prior is None else np.flatnonzero(prior))
        selection = Selection(np.arange(sample.shape[0]), np.arange(sample.shape[1]), fitted)
        problem = Problem(
            panel=to_panel(sample, selection),
            class_prior=None if prior is None else jax.device_put(prior[fitted]),
            groups=None if names is None else numbered(names),
        )
        group = groups_of(problem, key)
        _check_size(group, len(fitted), method.order)

        def chunks(title: str) -> Iterator[Votes]:
            with bar(title, seen["votes"]) as advance:
                for chunk in read_chunks(source, classes=sample.classes, **options):
                    yield chunk
                    advance(len(chunk))

        def objective(
            title: str, groups: tuple[int, ...] | None, view: Callable[[Panel], Panel]
        ) -> Any:
            sums = Accumulator(groups=groups, order=method.order)
            for chunk in chunks(title):
                sums = sums.update(view(_panel(chunk, sample.annotators, fitted)))
            sums = replace(sums, items=seen["items"])  # less the empty ones that pad the chunks
            return stored_objective(sums.moments(), groups)

        below = objective("Pass 2 of 4: the groups' moments", group, lambda panel: panel)
        members, ending = method.fit_members(below, seen["items"], key)
        above = objective(
            "Pass 3 of 4: the top level's moments",
            None,
            lambda panel: method.group_labels(members, panel, group),
        )
        params, ending = method.fit_groups(
            members, ending, above, seen["items"], key, problem.class_prior
        )
        fit = method.as_fit(params, method.posterior(params, problem), group, ending)
        found = (
            ()
            if names is not None
            else (f"Found {describe(group)}, on a sample of {sample.shape[0]:,} items.",)
        )
        fit = replace(fit, summary=" ".join((*found, *sample.notices, *fit.notices)))
        model = replace(
            Model._from_fit(method, sample, selection, problem, fit, None, names), _seen=seen
        )
        with table_writer(output) as write:
            for chunk in chunks("Pass 4 of 4: labels"):
                rows = in_use(chunk).items
                panel = _panel(chunk, sample.annotators, fitted)
                posterior = np.asarray(method.posterior(params, Problem(panel=panel)))[rows]
                write(model._result(chunk, [(rows, posterior)]).to_frame())
    return model


def _panel(chunk: Votes, annotators: pd.Index, classes: np.ndarray) -> Panel:
    """A chunk under the whole file's codes. Chunks of unequal length are padded to a few shapes."""
    items = len(chunk.items)
    selection = Selection(np.arange(items), joins.match_ids(annotators, chunk.annotators), classes)
    panel = to_panel(chunk, selection, dense_from=0)
    return panel if chunk.wide else panel.padded(1 << max(items - 1, 1).bit_length())


def _check_size(groups: tuple[int, ...], classes: int, order: int) -> None:
    sizes = np.bincount(groups)
    numbers = max(
        len(sizes) * (int(sizes.max()) * classes) ** order, (len(sizes) * classes) ** order
    )
    if numbers > 2 * STORED_UP_TO:
        raise InputError(
            f"Streaming stores the moments, and {len(sizes):,} groups of up to {sizes.max():,} "
            f"annotators among {classes:,} classes need {numbers:.1e} numbers. "
            f"{'Set order=2, or fit' if order == 3 else 'Fit'} dawid_skene on a part of the file, "
            "and update the model with the rest."
        )
