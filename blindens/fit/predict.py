"""Labelling new items with a fitted model, and learning from them."""

from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np
import pandas as pd

from blindens._kernels.arrays import TINY
from blindens._kernels.panel import Panel
from blindens._util.errors import InputError
from blindens._util.wording import counted, few
from blindens.data.ids import match_ids, noted
from blindens.data.padding import by_blocks
from blindens.data.panels import to_panel
from blindens.data.problem import Problem, balance_of
from blindens.data.seen import Seen
from blindens.data.selection import Selection, in_use
from blindens.data.vote_list import VoteList
from blindens.data.votes import QuestionVotes, Votes
from blindens.fit.coding import checked, decode, encode
from blindens.fit.corrections import corrected
from blindens.fit.joins import join_features, join_labels
from blindens.kinds import kind_named
from blindens.kinds.labelling import Labelling
from blindens.kinds.reading import read_for
from blindens.methods.base.fitted import Fitted
from blindens.stats.regressions import softmax

TYPICAL_FROM = 2**18  # votes x classes; enough to describe the typical annotator


def predict(model: Fitted, source: object, features: object) -> Labelling:
    """Read new votes or features, and label their items. See `Model.predict`."""
    votes, raw_features = _read(model, source, features)
    voted = in_use(votes)
    if len(new := votes.annotators[_newcomers(model, votes, voted)]) and not model.method.anonymous:
        count = counted(len(new), "new annotator")
        votes = noted(votes, f"Gave a typical annotator's weight to {count}: {few(new)}.")
    unfitted = np.setdiff1d(voted.classes[voted.classes < len(model.classes)], model.fitted_classes)
    if len(unfitted):
        votes = noted(
            votes,
            f"The fit saw no vote for {few(model.classes[unfitted])}, so votes for "
            "them were left out. Aggregate again to take them in.",
        )
    return label(model, votes, raw_features)


def label(
    model: Fitted, votes: Votes, raw_features: pd.DataFrame | None, *, every_item: bool = False
) -> Labelling:
    """Label the items that have a vote or, in `raw_features`, features.

    With `every_item`, the others get the model's opinion of an item without votes, if it has one.
    """
    rows = np.arange(len(votes.items))
    if not every_item or kind_named(model.kind).listed:
        rows = in_use(votes).items
        rows = rows if raw_features is None else np.union1d(rows, described(raw_features))
    panel, posterior = posterior_of(model, votes, rows, raw_features)
    labelling = replace(decode(model, votes, rows, panel, posterior), features=raw_features)
    for correction in model.corrections:
        labelling = corrected(labelling, correction["weights"])
    return labelling


def posterior_of(
    model: Fitted, votes: Votes, rows: np.ndarray, raw_features: pd.DataFrame | None
) -> tuple[Panel, np.ndarray]:
    """The panel of the items at `rows`, and its posterior. A newcomer counts as typical."""
    method, problem = model.method, problem_of(model, votes, rows)
    if not len(rows):
        return problem.panel, np.empty((0, len(model.fitted_classes)), np.float32)
    if raw_features is not None and model.encoder is not None:
        features: Any = model.encoder.transform(raw_features.iloc[rows])
        problem = replace(problem, features=features)
    if method.accepts_padding:
        each = partial(method.posterior, model.params)
        posterior = by_blocks(each, problem, anonymous=method.anonymous)
    else:
        found = method.posterior(model.params, problem)
        posterior = checked(found, problem.panel, model.kind, method)
    if method.anonymous or isinstance(problem.panel, VoteList):  # newcomers are in the panel
        return problem.panel, posterior
    if len(newcomers := _newcomers(model, votes, in_use(votes))):
        item, _, vote = to_panel(votes, Selection(rows, newcomers, model.fitted_classes)).triples()
        scores = np.log(np.maximum(posterior, TINY))
        np.add.at(scores, item, np.log(np.maximum(model.typical, TINY))[vote])
        posterior = softmax(scores)
    return problem.panel, posterior


def update(model: Fitted, source: object) -> Fitted:
    """Read a batch of new items, and add what they teach to the model. See `Model.update`."""
    votes = read_for(model, source)
    if votes.anonymous:
        raise InputError("An update learns about annotators, and these votes name none.")
    voted, gold = in_use(votes), np.full(len(votes.items), -1)
    if votes.gold is not None and len(votes):
        votes, gold = join_labels(votes.gold, votes, "gold labels")
        gold = np.where(np.isin(np.arange(len(gold)), voted.items), gold, -1)
    if len(unfitted := kind_named(model.kind).unfitted(model, votes, gold)):
        raise InputError(
            f"The fit saw no vote for {few(unfitted)}, and an update "
            "cannot add a class. Aggregate the old and new votes together."
        )
    if not len(votes):
        return model
    seen = _with_new_items(model.seen, votes, voted.items)
    if not model.updatable:
        raise InputError(
            "This model was saved by an earlier blindens, without the counts that an update needs. "
            "Aggregate the old and new votes together."
        )

    annotators = model.annotators.append(votes.annotators[_newcomers(model, votes, voted)])
    model, known = replace(model, annotators=annotators), int((gold >= 0).sum())
    problem = problem_of(model, votes, voted.items, gold if known else None)
    if model.prior_known:
        problem = replace(problem, class_prior=jax.device_put(model.prior))
    fit = model.method.update(model.params, problem, jax.random.key(0))

    prior, typical = overview(problem, np.asarray(fit.probabilities))
    items = model.items + len(voted.items)
    share, sampled = len(voted.items) / items, (len(voted.items) - known) / max(items - known, 1)
    return replace(
        model,
        params=fit.params,
        prior=model.prior + sampled * (prior - model.prior),
        typical=model.typical + share * (typical - model.typical),
        groups=None if model.groups is None else model.groups.reindex(annotators),
        summary=fit.summary or model.summary,
        items=items,
        votes=model.votes + len(votes),
        seen=seen,
    )


def overview(problem: Problem, posterior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The class balance, and the confusion matrix of all annotators pooled.

    They stand in for an item without votes and for a newcomer. A `VoteList` needs neither.
    """
    if isinstance(panel := problem.panel, VoteList):
        return np.empty(0, np.float32), np.empty((0, 0), np.float32)
    items, classes = posterior.shape
    prior = balance_of(posterior, problem.gold)
    prior = prior if problem.class_prior is None else np.asarray(problem.class_prior)
    step = -(-panel.slots * classes // TYPICAL_FROM)
    item, _, vote = (panel if step == 1 else panel.take(np.arange(0, items, step))).triples()
    # One right vote, and one spread over the classes, keep a rare class's column sensible.
    counts = np.eye(classes) + 1 / classes
    cell = vote[:, None].astype(np.int64) * classes + np.arange(classes)
    seen = np.bincount(cell.ravel(), posterior[item * step].ravel(), classes**2)
    counts += seen.reshape(classes, classes)
    return (prior / prior.sum()).astype(np.float32), (counts / counts.sum(0)).astype(np.float32)


def described(raw_features: pd.DataFrame) -> np.ndarray:
    """The rows of a table of features that have any feature."""
    return np.flatnonzero(raw_features.notna().any(axis=1))


def _read(model: Fitted, source: object, features: object) -> tuple[Votes, pd.DataFrame | None]:
    votes = None if source is None else read_for(model, source)
    if model.encoder is not None and features is None and model.method.uses_features != "optional":
        raise InputError("This model was fitted with features. Give those of the new items.")
    if votes is None and features is not None and model.encoder is not None:
        none = np.empty((0, 0), np.int32)
        votes = replace(Votes.from_matrix(none, classes=model.classes), kind=model.kind, wide=False)
    if votes is None or (not len(votes) and kind_named(model.kind).listed):
        raise InputError("There is nothing to predict from. Give the new items' votes.")
    if features is None:
        return votes, None
    if model.encoder is None:
        return noted(votes, "The model was fitted without features, and ignores them."), None
    return join_features(features, votes)


def _with_new_items(seen: Seen, votes: Votes, rows: np.ndarray) -> Seen:
    """Add the ids of these items, which must be new. Mere row numbers are the same in any batch."""
    numbers = votes.items.levels[0] if isinstance(votes, QuestionVotes) else votes.items
    unnamed = isinstance(numbers, pd.RangeIndex) and numbers.name is None
    if votes.wide and unnamed and numbers.equals(pd.RangeIndex(len(numbers))):
        return seen
    ids = votes.items[rows]
    if len(again := ids[seen.holds(ids)]):
        raise InputError(
            f"The model has already learnt from {counted(len(again), 'item')} of these "
            f"({few(again)}), and keeps no votes to add the new ones to. Aggregate the old and new "
            "votes together. If they are other items under the same ids, give them new ids."
        )
    return Seen((seen.runs, ids))


def _newcomers(model: Fitted, votes: Votes, voted: Selection) -> np.ndarray:
    """The positions of the annotators who voted, and whom the model has not seen."""
    return voted.annotators[match_ids(votes.annotators[voted.annotators], model.annotators) < 0]


def problem_of(
    model: Fitted, votes: Votes, rows: np.ndarray, gold: np.ndarray | None = None
) -> Problem:
    """Encode new votes as the fit's were."""
    columns = match_ids(model.annotators, votes.annotators)
    if model.method.anonymous and len(votes.annotators):
        columns = np.arange(len(votes.annotators))
    selection = Selection(rows, columns, model.fitted_classes)
    return encode(kind_named(model.kind), votes, selection, model.layout, gold)
