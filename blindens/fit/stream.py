"""Algorithm 1 on a file larger than memory, in four passes."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import reduce
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blindens import core
from blindens._kernels.padding import padded_size
from blindens._util.errors import InputError
from blindens._util.files import check_outputs
from blindens._util.progress import bar
from blindens.core import Accumulator, Objective, Panel, split, stored_objective
from blindens.core.routes import STORED_UP_TO
from blindens.data.ids import match_classes, match_ids, with_classes
from blindens.data.panels import to_panel
from blindens.data.problem import Problem
from blindens.data.seen import Seen, runs_of
from blindens.data.selection import Selection, in_use
from blindens.data.votes import Votes
from blindens.fit.coding import decode
from blindens.fit.joins import keyed
from blindens.fit.prepare import Prepared, SideInformation, prepare
from blindens.fit.train import checked_key, fitted_from
from blindens.io.chunks import read_chunks
from blindens.io.write import table_writer
from blindens.kinds.reading import read_votes
from blindens.methods.base.fitted import Fitted
from blindens.methods.base.method import Method
from blindens.methods.base.moment_matching import counted
from blindens.methods.dependent import Dependent, ending
from blindens.stats.grouping import describe_groups
from blindens.stats.groups import SAMPLE_ITEMS, groups_of

SAMPLE_VOTES = 2**23  # which bounds the sample's memory on a wide panel
NOTICES = 3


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


class Census:
    """The first pass: a file's annotators, its classes, and a sample of its items.

    Each item draws a uniform number, and stays in the sample while that is low enough.

    Attributes:
        items: The number of items with a vote, so far.
        votes: The number of votes.
        annotators: Those with a vote, as they first appear.
        voted: The classes with a vote, likewise.
        columns: Every annotator of a wide file, in its order.
    """

    def __init__(self, seed: int) -> None:
        self.items = self.votes = 0
        self.annotators, self.voted = pd.Index([]), pd.Index([])
        self._generator = np.random.default_rng(seed)
        self._kept: list[np.ndarray] = [np.empty(0), np.empty(0, np.int32), np.empty(0, np.int32)]
        self._notices: dict[str, None] = {}
        self._classes: pd.Index | None = None  # empty once two chunks differ in theirs
        self.columns: pd.Index | None = None

    def add(self, chunk: Votes) -> None:
        """Count a chunk, and thin the sample to make room for it."""
        used = in_use(chunk)
        self.items, self.votes = self.items + len(used.items), self.votes + len(chunk)
        self.annotators = _extended(self.annotators, chunk.annotators[used.annotators], match_ids)
        self.voted = _extended(self.voted, chunk.classes[used.classes], match_classes)
        same = self._classes is None or chunk.classes.equals(self._classes)
        self._classes = chunk.classes if same else pd.Index([])
        self.columns = chunk.annotators if chunk.wide else None
        self._notices |= dict.fromkeys(chunk.notices[: max(0, NOTICES - len(self._notices))])

        share = min(SAMPLE_ITEMS / max(self.items, 1), SAMPLE_VOTES / max(self.votes, 1))
        draws = self._generator.random(len(used.items))
        if not (taken := draws < share).any():
            return
        columns = match_ids(self.annotators, chunk.annotators)
        selection = Selection(used.items[taken], columns, match_classes(self.voted, chunk.classes))
        item, annotator, vote = to_panel(chunk, selection).triples()
        stay, new = self._kept[0] < share, (draws[taken][item], annotator, vote)
        self._kept = [np.concatenate([a[stay], b]) for a, b in zip(self._kept, new, strict=True)]

    def sample(self) -> Votes:
        """The sample, under every annotator and class of the file."""
        if not self.votes:
            raise InputError("There are no votes: every cell is empty or marks a missing vote.")
        draws, item = np.unique(self._kept[0], return_inverse=True)
        ids = {"items": pd.RangeIndex(len(draws)), "annotators": self.annotators}
        sample = Votes.from_triples(item, *self._kept[1:], **ids, classes=self.voted)
        classes = self._classes
        if classes is None or classes.empty:  # order them as reading the whole file would
            labels = self.voted.astype(str) if self.voted.dtype == object else self.voted
            frame = pd.DataFrame({"item": range(len(labels)), "annotator": 0, "label": labels})
            classes = read_votes(frame).classes
        notices = tuple(f"In one chunk: {notice}" for notice in self._notices)
        return replace(with_classes(sample, classes), notices=notices)


def _extended(known: pd.Index, more: pd.Index, match: Callable[..., np.ndarray]) -> pd.Index:
    if known.empty:
        return more
    new = more[match(more, known) < 0]
    return known.append(new) if len(new) else known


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
    within = len(sizes) * (int(sizes.max()) * classes) ** order
    if (numbers := max(within, (len(sizes) * classes) ** order)) > 2 * STORED_UP_TO:
        raise InputError(
            f"Streaming stores the moments, and {len(sizes):,} groups of up to {sizes.max():,} "
            f"annotators among {classes:,} classes need {numbers:.1e} numbers. "
            f"{'Set order=2, or fit' if order == 3 else 'Fit'} dawid_skene on a part of the file, "
            "and update the model with the rest."
        )
