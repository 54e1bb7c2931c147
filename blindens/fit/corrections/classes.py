"""The correction of probabilities: an average of small softmax regressions on the checks.

Each item has a few candidates: the classes or, of many classes or free answers, its likeliest.
One more candidate stands for all the rest. A candidate's score is a weighted sum of these terms:

    blind       the log of its probability before the correction
    shares      its share of the item's votes
    bias        a constant for each candidate
    annotators  each annotator's vote for it, and each group's votes
    habits      how far the blind fit underrates it given who voted what, by a ridge regression
    context     the same, given the item's features or its question
    expert      the vote of one annotator

Each model in `MODELS` has a few of the terms. Their weights are averaged by the models' evidence,
so the result is one linear score, which is cheap to store and to apply.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd
from jaxtyping import Float

from blindens.data.ids import match_ids
from blindens.data.selection import on_items
from blindens.fit.corrections.panel import annotators_met, sharing
from blindens.kinds.labelling import Labelling
from blindens.stats.regressions import model_shares, ridge, softmax, softmax_regressions
from blindens.stats.tally import ratio, votes_on

MOST_CLASSES = 20  # a hundred checks teach nothing about each one of more
LIKELIEST = 10  # the candidates of an item otherwise
EXPERTS = 3  # the most promising annotators are tried; the others' evidence would be slight
ENOUGH = 30  # checks; fewer move the weights only that part of the way from the blind fit
BLOCK = 2**22  # votes, or probabilities

# Each model's prior mass, and the prior mean and spread of each weight that it has.
_POOLED = {"blind": (0.7, 0.5), "shares": (1, 2)}
MODELS: list[tuple[float, dict[str, tuple[float, float]]]] = [
    (10, {"blind": (1, 0.5)}),
    (1, _POOLED),
    (1, _POOLED | {"bias": (0, 1)}),
    (1, _POOLED | {"habits": (3, 2)}),
    (1, _POOLED | {"context": (3, 2)}),
    (0.5, _POOLED | {"bias": (0, 1), "annotators": (0, 1)}),
    (0.5, _POOLED | {"bias": (0, 1), "annotators": (0, 3)}),
]
EXPERT = {"blind": (0.5, 0.5)}, (2, 1.5)  # a model for each annotator, with a mass of 1 in all


class Correction(TypedDict):
    """The weights of the score. C counts the candidates, and the last is for all other classes.

    `votes` holds what a vote for each candidate adds to each score. Its rows are `annotators`, and
    then anyone else. If the candidates are `ranked`, they are each item's likeliest, in order.
    """

    ranked: bool
    annotators: pd.Index
    blind: float
    shares: float
    bias: Float[np.ndarray, " C"]
    votes: Float[np.ndarray, "M C C"]
    context: Float[np.ndarray, "F C"]


class _Items(NamedTuple):
    """Some items, in terms of their candidates."""

    classes: np.ndarray  # items x (C - 1)
    chance: np.ndarray  # items x C, and 0 for what cannot be
    shares: np.ndarray  # items x C
    votes: Any  # sparse, items x (annotators x C)
    table: np.ndarray  # the labelling's probabilities of all the other classes
    places: np.ndarray  # the candidates' columns in that table


def fit(labelling: Labelling, rows: np.ndarray, truth: np.ndarray) -> Correction:
    """Fit the models to the true classes of the items at `rows`, and average them."""
    ranked = not 0 < len(labelling.model.classes) <= MOST_CLASSES
    width = 1 + (LIKELIEST if ranked else len(labelling.model.classes))
    ids = annotators_met(labelling, votes_on(labelling.votes, rows).annotator)
    found = _items(labelling, rows, match_ids(labelling.votes.annotators, ids), width, ranked)
    picked = np.c_[found.classes == truth[:, None], np.ones(len(rows))].argmax(1)
    possible, each = found.chance > 0, np.arange(len(rows))
    possible[each, picked] = True  # the model may have ruled the truth out
    blind = np.log(np.maximum(found.chance, 1e-6))
    misses = np.eye(width)[picked] - found.chance
    context = labelling.context(rows)
    habits, from_context = ridge(found.votes, misses), ridge(context, misses)

    # Cells x annotators: each one's vote for each candidate of each item.
    cast = found.votes.tocoo()
    annotator, candidate = np.divmod(cast.col, width)
    shape = width * len(rows), len(ids) + 1
    backing = type(found.votes)((cast.data, (candidate * len(rows) + cast.row, annotator)), shape)
    per_item = max(1, cast.data.sum() / len(rows))
    shared = np.pad(sharing(labelling, ids), ((0, 1), (0, 0))) / np.sqrt(per_item)
    experts = _promising(backing, softmax(np.where(possible, blind / 2, -np.inf)), picked)

    terms = {
        "blind": blind.T,
        "shares": found.shares.T,
        "bias": np.eye(width).repeat(len(rows), 0),
        "habits": habits.left_out.T,
        "annotators": backing @ shared,
        **({"context": from_context.left_out.T} if context.shape[1] else {}),
        **{f"expert {who}": backing[:, [who]].toarray() for who in experts},
    }
    models = MODELS + [(1 / len(ids), EXPERT[0] | {f"expert {who}": EXPERT[1]}) for who in experts]
    terms = {name: term.reshape(width, len(rows), -1) for name, term in terms.items()}
    weights = _averaged(terms, models, np.where(possible.T, 0, -np.inf), picked)

    own = shared @ weights["annotators"]
    own[experts] += [weights[f"expert {who}"].item() for who in experts]
    table = weights["habits"] * habits.weights.reshape(-1, width, width)
    by_context = weights.get("context", 0)
    bias = weights["habits"] * habits.intercept + by_context * from_context.intercept
    return {
        "ranked": ranked,
        "annotators": ids,
        "blind": weights["blind"].item(),
        "shares": weights["shares"].item(),
        "bias": weights["bias"] + bias,
        "votes": (table + own[:, None, None] * np.eye(width)).astype(np.float32),
        "context": by_context * from_context.weights,
    }


def applied(labelling: Labelling, correction: Correction, rows: np.ndarray) -> Labelling:
    """A new labelling, in which the items at `rows` have their corrected probabilities."""
    votes, table = labelling.votes, correction["votes"]
    known, width = match_ids(votes.annotators, correction["annotators"]), table.shape[1]
    per_item = max(labelling.most_options, len(votes) // max(1, len(votes.items)))

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, len(rows), step := max(1, BLOCK // per_item)):
            some = rows[start : start + step]
            found = _items(labelling, some, known, width, correction["ranked"], len(table))
            scores = found.votes @ table.reshape(-1, width) + correction["bias"]
            scores += correction["blind"] * np.log(np.maximum(found.chance, 1e-6))
            scores += correction["shares"] * found.shares
            if (context := labelling.context(some)).shape[1]:
                scores += context @ correction["context"]
            chance = softmax(np.where(found.chance > 0, scores, -np.inf).T.copy(), 0).T
            whole = found.table * ratio(chance[:, -1:], found.chance[:, -1:]).astype(np.float32)
            np.put_along_axis(whole, found.places, chance[:, :-1], 1)
            yield some, whole

    return labelling.with_options(blocks())


def _items(
    labelling: Labelling,
    rows: np.ndarray,
    known: np.ndarray,
    width: int,
    ranked: bool,
    annotators: int | None = None,
) -> _Items:
    """`known` is each annotator's place in the correction, or -1, which stands for the last."""
    from scipy.sparse import csr_array

    classes, table = labelling.options(rows, least=width)
    places = np.broadcast_to(np.arange(width - 1), (len(rows), width - 1))
    if ranked:
        order = np.where(classes < 0, 1, -table)
        places = np.argpartition(order, width - 2)[:, : width - 1]
        places = np.take_along_axis(places, np.take_along_axis(order, places, 1).argsort(1), 1)
    classes, chance = (np.take_along_axis(x, places, 1) for x in (classes, table))
    np.put_along_axis(table, places, 0, 1)
    chance = np.c_[chance, table.sum(1)]

    votes = on_items(labelling.votes, rows)
    item, annotator, label = votes.to_triples()
    value = np.ones(len(item), np.float32)
    if votes.values is not None:  # a vote's probabilities are its votes for the candidates
        padded = np.pad(votes.values, ((0, 0), (0, table.shape[1] - votes.values.shape[1])))
        value = np.take_along_axis(padded, classes[item], 1).ravel()
        candidate = np.tile(np.arange(width - 1), len(item))
        item, annotator = item.repeat(width - 1), annotator.repeat(width - 1)
    elif ranked:
        candidate = np.c_[classes[item] == label[:, None], np.ones(len(item), bool)].argmax(1)
    else:
        candidate = np.minimum(label, width - 1)
    annotators = annotators or known.max(initial=-1) + 2
    columns = (known % annotators * width)[annotator] + candidate
    cast = csr_array((value, (item, columns)), (len(rows), annotators * width))
    counts = cast @ np.tile(np.eye(width, dtype=np.float32), (annotators, 1))
    shares = counts / (counts.sum(1, keepdims=True) + (width - 1) / 2)
    return _Items(classes, chance, shares, cast, table, places)


def _promising(backing: Any, chance: np.ndarray, picked: np.ndarray) -> np.ndarray:
    """The annotators whose votes best explain what `chance` misses, by the score test."""
    misses = (np.eye(chance.shape[1])[picked] - chance).T.ravel()
    variance = backing.T @ (chance * (1 - chance)).T.ravel()
    return np.argsort(-(backing.T @ misses / np.sqrt(variance + 1))[:-1], stable=True)[:EXPERTS]


def _averaged(
    terms: dict[str, np.ndarray],
    models: list[tuple[float, dict[str, tuple[float, float]]]],
    offset: np.ndarray,
    picked: np.ndarray,
) -> dict[str, np.ndarray]:
    """Each term's weights, averaged over the models whose terms are all there."""
    models = [model for model in models if model[1].keys() <= terms.keys()]
    names = np.repeat(list(terms), [term.shape[2] for term in terms.values()])
    priors = np.zeros((len(models), len(names), 2))
    for prior, (_, own) in zip(priors, models, strict=True):
        for name, value in own.items():
            prior[names == name] = value
    joined = np.concatenate(list(terms.values()), 2, dtype=float)
    weights, evidence = np.zeros(priors.shape[:2]), np.zeros(len(models))
    large = np.array(["annotators" in own for _, own in models])
    for batch in large, ~large:  # so that the small models do not pay for the large ones' terms
        used = priors[batch].any((0, 2))
        mean, spread = np.moveaxis(priors[batch][:, used], 2, 0)
        found = softmax_regressions(joined.compress(used, 2), offset, picked, mean, spread)
        weights[np.ix_(batch, used)], evidence[batch] = found
    average = model_shares(evidence, np.array([mass for mass, _ in models])) @ weights
    average += max(0, 1 - len(picked) / ENOUGH) * ((names == "blind") - average)
    return {name: average[names == name] for name in terms}
