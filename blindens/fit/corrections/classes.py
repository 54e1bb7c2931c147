"""The correction of probabilities: an average of small softmax regressions on the checks.

Each item has a few `Candidates` for its truth. A candidate's score is a weighted sum of terms:

    blind       the log of its probability before the correction
    shares      its share of the item's votes
    bias        a constant for each class
    rest        a constant for the candidate that stands for all other classes
    annotators  each annotator's vote for it, and each group's votes
    habits      how far the blind fit underrates it given who voted what, by a ridge regression
    context     the same, given the item's features or its question
    expert      the vote of one annotator

The softmax of the scores is the new probability. Candidates that are ranks, and not classes, have
no bias and no habits. Each check's habits and context are predicted from the other checks.

Each model in `MODELS` has a few of the terms, with normal priors on their weights. The models are
averaged by their evidence, so a larger one counts only once the checks bear it out. The result is
one linear score, which is cheap to store, and takes one pass over the votes to apply.
"""

from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from jaxtyping import Float

from blindens.data.ids import match_ids
from blindens.data.selection import on_items
from blindens.data.votes import Triples
from blindens.fit.corrections.panel import annotators_met, sharing
from blindens.kinds.labelling import Labelling
from blindens.stats.regressions import model_shares, ridge, softmax, softmax_regressions
from blindens.stats.tally import ratio, votes_on

MOST_CLASSES = 20  # a hundred checks teach nothing about each one of more
LIKELIEST = 10  # the candidates of an item otherwise
EXPERTS = 3  # the most promising annotators are tried; the others' evidence would be slight
ENOUGH = 30  # checks; fewer move the weights only that part of the way from the blind fit
BLOCK = 2**22  # votes, or probabilities
CACHED = 2**17  # votes of a matrix that are turned into numbers at a time

# Each model's prior mass, and the prior mean and spread of each weight that it has.
_POOLED = {"blind": (0.7, 0.5), "shares": (1, 2)}
MODELS: list[tuple[float, dict[str, tuple[float, float]]]] = [
    (10, {"blind": (1, 0.5)}),  # a temperature alone
    (1, _POOLED),
    (1, _POOLED | {"bias": (0, 1)}),
    (1, _POOLED | {"habits": (3, 2)}),
    (1, _POOLED | {"context": (3, 2)}),
    (0.5, _POOLED | {"bias": (0, 1), "annotators": (0, 1)}),
    (0.5, _POOLED | {"bias": (0, 1), "annotators": (0, 3)}),
]
ALWAYS = {"rest": (0, 2)}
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


class Candidates:
    """Some items, each with `width` candidates. The last stands for all of its other classes.

    The others are the first classes or, if `ranked`, the item's likeliest, in order. That keeps a
    correction small among many classes.

    Attributes:
        classes: Items x candidates, less the last: the class that each stands for, or -1.
        chance: Items x candidates: their probabilities, and 0 for what cannot be.
    """

    def __init__(self, labelling: Labelling, rows: np.ndarray, width: int, *, ranked: bool) -> None:
        self._votes, self._width, self._ranked = on_items(labelling.votes, rows), width, ranked
        classes, self._table = labelling.options(rows, least=width)
        self._places: tuple = np.s_[:, : width - 1]
        if ranked:
            order, each = np.where(classes < 0, 1, -self._table), np.arange(len(rows))[:, None]
            top = np.argpartition(order, width - 2)[:, : width - 1]
            self._places = each, top[each, order[each, top].argsort(1)]
        self.classes, self.chance = classes[self._places], np.zeros((width, len(rows)), "f4").T
        self.chance[:, :-1], self._table[self._places] = self._table[self._places], 0
        self.chance[:, -1] = self._table @ np.ones(self._table.shape[1], np.float32)

    def cast(self) -> tuple[np.ndarray, ...]:
        """The votes' items, annotators, candidates and weights. Probabilities share a vote out."""
        (item, annotator, label), values = self._votes.to_triples(), self._votes.values
        if values is not None:
            values = np.pad(values, ((0, 0), (0, self._table.shape[1] - values.shape[1])))
            weight, listed = np.take_along_axis(values, self.classes[item], 1), self._width - 1
            candidate = np.tile(np.arange(listed), len(item))
            return item.repeat(listed), annotator.repeat(listed), candidate, weight.ravel()
        candidate = np.minimum(label, self._width - 1)
        if self._ranked:
            matches = self.classes[item] == label[:, None]
            candidate = np.where(matches.any(1), matches.argmax(1), self._width - 1)
        return item, annotator, candidate, np.ones(len(item), np.float32)

    def sums(self, table: np.ndarray) -> np.ndarray:
        """For each item, the sum over its votes of the row `table[annotator, candidate]`."""
        from scipy.sparse import csr_array

        codes, (items, annotators, classes) = self._votes._codes, self._votes.shape
        if isinstance(codes, Triples) or self._ranked or self._votes.values is not None:
            item, annotator, candidate, weight = self.cast()
            cells = item, annotator * self._width + candidate
            cast = csr_array((weight, cells), (items, annotators * self._width))
            return cast @ table.reshape(-1, table.shape[2])
        sums = np.zeros((items, table.shape[2]), np.float32)
        for start in range(0, items, step := max(1, CACHED // max(1, annotators))):
            for k in range(classes):
                voted = (codes[start : start + step] == k).astype(np.float32)
                sums[start : start + step] += voted @ table[:, min(k, self._width - 1)]
        return sums

    def revised(self, chance: np.ndarray) -> np.ndarray:
        """The items' `Labelling.options`, when their candidates have these probabilities."""
        table = self._table * ratio(chance[:, -1:], self.chance[:, -1:]).astype(np.float32)
        table[self._places] = chance[:, :-1]
        return table


def fit(labelling: Labelling, rows: np.ndarray, truth: np.ndarray) -> Correction:
    """Fit the models to the true classes of the items at `rows`, and average them."""
    from scipy.sparse import csr_array

    ranked = not 0 < len(labelling.model.classes) <= MOST_CLASSES
    width = 1 + (LIKELIEST if ranked else len(labelling.model.classes))
    ids = annotators_met(labelling, votes_on(labelling.votes, rows).annotator)
    found = Candidates(labelling, rows, width, ranked=ranked)
    picked = np.c_[found.classes == truth[:, None], np.ones(len(rows))].argmax(1)
    possible, each = found.chance > 0, np.arange(len(rows))
    possible[each, picked] = True  # the model may have ruled the truth out
    item, annotator, candidate, value = found.cast()
    annotator = match_ids(labelling.votes.annotators, ids)[annotator] % (len(ids) + 1)
    # Each annotator's vote for each candidate of each item, in two layouts.
    cells = item, annotator * width + candidate
    by_item = csr_array((value, cells), (len(rows), (len(ids) + 1) * width))
    cells = candidate * len(rows) + item, annotator
    backing = csr_array((value, cells), (width * len(rows), len(ids) + 1))

    blind, context = _logs(found.chance), labelling.context(rows)
    misses = np.eye(width)[picked] - found.chance
    habits, from_context = ridge(by_item, misses), ridge(context, misses)
    per_item = max(1, value.sum() / len(rows))
    # An annotator's weight has a narrower prior, the more votes an item has.
    shared = np.pad(sharing(labelling, ids), ((0, 1), (0, 0))) / np.sqrt(per_item)
    experts = _promising(backing, softmax(np.where(possible, blind / 2, -np.inf)), picked)

    constants = np.eye(width).repeat(len(rows), 0)
    terms = {
        "blind": blind.T,
        "shares": _shares(backing.sum(1).reshape(width, -1)),
        "bias": constants[:, :-1] * (not ranked),
        "rest": constants[:, -1],
        **({} if ranked else {"habits": habits.left_out.T}),
        "annotators": backing @ shared,
        **({"context": from_context.left_out.T} if context.shape[1] else {}),
        **{f"expert {who}": backing[:, [who]].toarray() for who in experts},
    }
    models = MODELS + [(1 / len(ids), EXPERT[0] | {f"expert {who}": EXPERT[1]}) for who in experts]
    terms = {name: term.reshape(width, len(rows), -1) for name, term in terms.items()}
    weights = _averaged(terms, models, np.where(possible.T, 0, -np.inf), picked)

    own = shared @ weights["annotators"]
    own[experts] += [weights[f"expert {who}"].item() for who in experts]
    by_habits, by_context = weights.get("habits", 0), weights.get("context", 0)
    table = by_habits * habits.weights.reshape(-1, width, width)
    bias = by_habits * habits.intercept + by_context * from_context.intercept
    return {
        "ranked": ranked,
        "annotators": ids,
        "blind": weights["blind"].item(),
        "shares": weights["shares"].item(),
        "bias": np.append(weights["bias"], weights["rest"]) + bias,
        "votes": (table + own[:, None, None] * np.eye(width)).astype(np.float32),
        "context": by_context * from_context.weights,
    }


def applied(labelling: Labelling, correction: Correction, rows: np.ndarray) -> Labelling:
    """A new labelling, in which the items at `rows` have their corrected probabilities."""
    votes, table = labelling.votes, correction["votes"]
    known, width = match_ids(votes.annotators, correction["annotators"]), table.shape[1]
    counting = np.broadcast_to(np.eye(width, dtype=table.dtype), table.shape)
    table = np.concatenate([table, counting], 2)[known]
    per_item = max(labelling.most_options, len(votes) // max(1, len(votes.items)))

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, len(rows), step := max(1, BLOCK // per_item)):
            some = rows[start : start + step]
            found = Candidates(labelling, some, width, ranked=correction["ranked"])
            scores, counts = np.split(found.sums(table).T.copy(), 2)  # candidates x items
            scores += correction["bias"][:, None] + correction["shares"] * _shares(counts)
            scores += correction["blind"] * _logs(chance := found.chance.T)
            if (context := labelling.context(some)).shape[1]:
                scores += (context @ correction["context"]).T
            yield some, found.revised(softmax(np.where(chance > 0, scores, -np.inf), 0).T)

    return labelling.with_options(blocks())


def _logs(chance: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(chance, 1e-6))


def _shares(counts: np.ndarray) -> np.ndarray:
    """Candidates x items shares of votes, as if each candidate had half a vote more."""
    return counts / (counts.sum(0) + (len(counts) - 1) / 2)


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
        for name, value in (own | ALWAYS).items():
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
