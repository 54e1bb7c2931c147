"""Labelling new items with a fitted model, and learning from them."""

from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np
import pandas as pd

from blindens._kernels.arrays import TINY
from blindens._util.errors import InputError
from blindens._util.wording import counted, few
from blindens.data.ids import match_ids, noted
from blindens.data.padding import by_blocks
from blindens.data.problem import Problem
from blindens.data.selection import Selection, in_use, to_panel
from blindens.data.votes import Votes
from blindens.fit.joins import join_features, join_labels
from blindens.fit.labelling import Labelling, place
from blindens.fit.model import Fitted, overview
from blindens.fit.seen import Seen
from blindens.io.read import read_votes


def predict(model: Fitted, votes: Any, features: Any) -> Labelling:
    """See `Model.predict`."""
    votes, table = _read(model, votes, features)
    voted = in_use(votes)
    if len(strangers := _strangers(model, votes, voted)) and not model.method.anonymous:
        names = votes.annotators[strangers]
        votes = noted(
            votes, f"Took {counted(len(names), 'new annotator')} to be typical: {few(names)}."
        )
    if len(unfitted := np.setdiff1d(voted.classes, model.fitted_classes)):
        votes = noted(
            votes,
            f"The fit saw no vote for {few(model.classes[unfitted])}, so votes for "
            "them were left out. Aggregate again to take them in.",
        )
    rows = voted.items if table is None else np.union1d(voted.items, described(table))
    parts = [(rows, posterior_of(model, votes, rows, table))]
    return replace(place(model, votes, parts), features=table)


def update(model: Fitted, votes: Any) -> Fitted:
    """See `Model.update`."""
    votes = read_votes(votes, classes=model.classes)
    if votes.anonymous:
        raise InputError("An update learns about annotators, and these votes name none.")
    voted, gold = in_use(votes), np.full(len(votes.items), -1)
    if votes.gold is not None and len(votes):
        votes, gold = join_labels(votes.gold, votes, "gold labels")
    gold = gold[voted.items]
    if len(unfitted := np.setdiff1d([*voted.classes, *gold[gold >= 0]], model.fitted_classes)):
        raise InputError(
            f"The fit saw no vote for {few(votes.classes[unfitted])}, and an update "
            "cannot add a class. Aggregate the old and new votes together."
        )
    if not len(votes):
        return model
    ids = votes.items[voted.items]
    numbered = votes.wide and _are_row_numbers(votes.items)
    if not numbered and len(again := ids[model.seen.holds(ids)]):
        raise InputError(
            f"The model has already learnt from {counted(len(again), 'item')} of these "
            f"({few(again)}), and keeps no votes to add the new ones to. Aggregate the old and new "
            "votes together. If they are other items under the same ids, give them new ids."
        )
    annotators = model.annotators.append(votes.annotators[_strangers(model, votes, voted)])
    problem = _problem(replace(model, annotators=annotators), votes, voted.items, None)
    if model.prior_known:
        problem = replace(problem, class_prior=jax.device_put(model.prior))
    if known := int((gold >= 0).sum()):
        codes = np.where(gold < 0, -1, np.searchsorted(model.fitted_classes, gold))
        problem = replace(problem, gold=jax.device_put(codes))
    fit = model.method.update(model.params, problem, jax.random.key(0))
    prior, typical = overview(problem, np.asarray(fit.probabilities))
    items = model.items + len(voted.items)
    share, sampled = len(voted.items) / items, (len(voted.items) - known) / max(items - known, 1)
    return replace(
        model,
        params=fit.params,
        annotators=annotators,
        prior=model.prior + sampled * (prior - model.prior),
        typical=model.typical + share * (typical - model.typical),
        groups=None if model.groups is None else model.groups.reindex(annotators),
        summary=fit.summary or model.summary,
        items=items,
        votes=model.votes + len(votes),
        seen=model.seen if numbered else Seen((model.seen.runs, ids)),
    )


def posterior_of(
    model: Fitted, votes: Votes, rows: np.ndarray, table: pd.DataFrame | None, **layout: float
) -> np.ndarray:
    """The probabilities of the fitted classes for some items. A newcomer counts as typical."""
    if not len(rows):
        return np.empty((0, len(model.fitted_classes)), np.float32)
    method, problem = model.method, _problem(model, votes, rows, table, **layout)
    decode = partial(method.posterior, model.params)
    if method.accepts_padding:
        posterior = by_blocks(decode, problem, anonymous=method.anonymous)
    else:
        posterior = np.asarray(decode(problem))
    strangers = _strangers(model, votes, in_use(votes))
    if len(strangers) and not method.anonymous:
        item, _, vote = to_panel(votes, Selection(rows, strangers, model.fitted_classes)).triples()
        scores = np.log(np.maximum(posterior, TINY))
        np.add.at(scores, item, np.log(np.maximum(model.typical, TINY))[vote])
        posterior = np.exp(scores - scores.max(1, keepdims=True))
        posterior /= posterior.sum(1, keepdims=True)
    return posterior


def described(table: pd.DataFrame | None) -> np.ndarray:
    """The rows that have any feature."""
    return np.empty(0, int) if table is None else np.flatnonzero(table.notna().any(axis=1))


def _read(model: Fitted, votes: Any, features: Any) -> tuple[Votes, pd.DataFrame | None]:
    if model.encoder is not None and features is None and model.method.uses_features != "optional":
        raise InputError("This model was fitted with features. Give those of the new items.")
    if votes is not None:
        votes = read_votes(votes, classes=model.classes)
    elif features is None or model.encoder is None:
        raise InputError("There is nothing to predict from. Give the new items' votes.")
    else:
        none = np.empty(0, np.int32)
        votes = Votes.from_triples(
            none, none, none, items=range(0), annotators=[], classes=model.classes
        )
    if features is None:
        return votes, None
    if model.encoder is None:
        return noted(votes, "The model was fitted without features, and ignores them."), None
    return join_features(features, votes)


def _are_row_numbers(items: pd.Index) -> bool:
    """Whether the items came without ids, so that every batch numbers them from 0."""
    counted_off = isinstance(items, pd.RangeIndex) and items.name is None
    return counted_off and items.equals(pd.RangeIndex(len(items)))


def _strangers(model: Fitted, votes: Votes, voted: Selection) -> np.ndarray:
    return voted.annotators[match_ids(votes.annotators[voted.annotators], model.annotators) < 0]


def _problem(
    model: Fitted, votes: Votes, rows: np.ndarray, table: pd.DataFrame | None, **layout: float
) -> Problem:
    """New votes, laid out as the fit's were."""
    columns = match_ids(model.annotators, votes.annotators)
    if model.method.anonymous and len(votes.annotators):
        columns = np.arange(len(votes.annotators))
    features: Any = None
    if table is not None and model.encoder is not None:
        features = model.encoder.transform(table.iloc[rows])
    return Problem(
        panel=to_panel(votes, Selection(rows, columns, model.fitted_classes), **layout),
        features=features,
    )
