"""Algorithm 1 on a file larger than memory, in four passes."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from functools import reduce
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blindens import core
from blindens._kernels.padding import padded_size
from blindens._kernels.panel import Panel
from blindens._kernels.split import split
from blindens._util.errors import InputError
from blindens._util.files import check_outputs
from blindens._util.progress import bar
from blindens.core.accumulator import Accumulator
from blindens.core.objective import Objective
from blindens.core.routes import STORED_UP_TO, stored_objective
from blindens.data.ids import match_classes, match_ids
from blindens.data.panels import to_panel
from blindens.data.problem import Problem
from blindens.data.seen import Seen, runs_of
from blindens.data.selection import Selection, in_use
from blindens.data.votes import Votes
from blindens.fit.census import Census
from blindens.fit.coding import decode
from blindens.fit.joins import keyed
from blindens.fit.prepare import Prepared, SideInformation, prepare
from blindens.fit.train import checked_key, fitted_from
from blindens.io.chunks import read_chunks
from blindens.io.write import table_writer
from blindens.methods.base.fitted import Fitted
from blindens.methods.base.method import Method
from blindens.methods.base.moment_matching import counted
from blindens.methods.dependent import Dependent, ending
from blindens.stats.grouping import describe_groups
from blindens.stats.groups import groups_of


def fit_stream(
    source: str | PathLike[str],
    output: str | PathLike[str] | None,
    method: Method,
    groups: object,
    classes: Iterable[Hashable] | None,
    class_prior: object,
    seed: int,
    reading: dict[str, Any],
) -> Fitted:
    """Fit a file chunk by chunk, and write its labels. See `aggregate_stream`."""
    key = checked_key(seed)
    if not isinstance(method, Dependent) or method.refine or method.route == "matrix_free":
        raise InputError(
            "Only the method dependent can stream, on stored moments and without refine. "
            "For another, fit a part of the file, save the model, and predict the rest."
        )
    check_outputs({"output": None if output is None else Path(output)}, {"source": Path(source)})
    with bar("Pass 1 of 4: annotators and classes"):
        census = Census(seed)
        for chunk in read_chunks(source, classes=classes, **reading):
            census.add(chunk)
    prepared = _prepared_sample(census, method, groups, class_prior)
    sample, problem, fitted = prepared.votes, prepared.problem, prepared.selection.classes
    group = groups_of(problem, key)
    _check_size(group, len(fitted), method.order)

    def chunks(title: str) -> Iterator[tuple[Votes, Panel]]:
        with bar(title, census.votes) as advance:
            for chunk in read_chunks(source, classes=sample.classes, **reading):
                yield chunk, _panel(chunk, sample.annotators, fitted)
                advance(len(chunk))

    def objective(panels: Iterable[Panel], groups: tuple[int, ...] | None) -> Objective:
        sums = reduce(Accumulator.update, panels, Accumulator(groups=groups, order=method.order))
        sums = replace(sums, items=census.items)  # less the empty ones that pad the chunks
        return stored_objective(sums.moments(), groups)

    votes = (panel for _, panel in chunks("Pass 2 of 4: the groups' moments"))
    below = {"restarts": method.group_restarts, **method.solving()}
    members = core.estimate_members(objective(votes, group), census.items, key, **below)
    hidden = (
        core.hidden_labels(split(panel, group), members.confusion, members.prior)
        for _, panel in chunks("Pass 3 of 4: the top level's moments")
    )
    above = {"restarts": method.restarts, "prior": problem.class_prior, **method.solving()}
    top = core.estimate_top(objective(hidden, None), census.items, key, **above)

    levels = counted(members), counted(top)
    posterior = method.decode(levels[0], split(problem.panel, group), levels[1])
    fit = method.as_fit(levels[0], group, levels[1], posterior, ending(members, top))
    found = [f"Found {describe_groups(group)}, on a sample of {sample.shape[0]:,} items."]
    fit = replace(fit, summary=" ".join([*found * (groups is None), *sample.notices, *fit.notices]))
    model = replace(fitted_from(method, prepared, fit), items=census.items, votes=census.votes)
    runs = []
    with table_writer(output) as write:
        for chunk, panel in chunks("Pass 4 of 4: labels"):
            rows = in_use(chunk).items
            posterior = method.posterior(fit.params, Problem(panel=panel))
            write(decode(model, chunk, rows, panel, np.asarray(posterior)[rows]).to_frame())
            runs.append(runs_of(chunk.items[rows]))
    return replace(model, seen=Seen(tuple(runs)))


def _prepared_sample(
    census: Census, method: Method, groups: object, class_prior: object
) -> Prepared:
    """The sample, with a place for every annotator and class that the whole file has a vote of."""
    sample = census.sample()
    if groups is not None and census.columns is not None:  # a sequence follows the file's columns
        groups = keyed(groups, census.columns, True, "groups", "annotator")
    items, annotators, _ = sample.shape
    voted = np.unique(match_classes(census.voted, sample.classes))
    kept = Selection(np.arange(items), np.arange(annotators), voted)
    return prepare(sample, method, SideInformation(groups=groups, class_prior=class_prior), 0, kept)


def _panel(chunk: Votes, annotators: pd.Index, classes: np.ndarray) -> Panel:
    """A chunk under the whole file's codes. Chunks of unequal length are padded to a few shapes."""
    items = len(chunk.items)
    selection = Selection(np.arange(items), match_ids(annotators, chunk.annotators), classes)
    panel = to_panel(chunk, selection, dense_from=0)
    return panel if chunk.wide else panel.padded(padded_size(items))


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
