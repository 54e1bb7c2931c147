"""A result and majority vote, both scored against the truth."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens.fit.joins import join_labels
from blindens.kinds.labelling import Labelling
from blindens.stats import metrics
from blindens.stats.tally import votes_on, votes_per_item


class Scored(NamedTuple):
    """One way of labelling: `metrics.scores`, and its bins of confidence."""

    scores: dict[str, float]
    bins: metrics.Bins


class Comparison(NamedTuple):
    """The model beside majority vote, on the items with a truth and a vote that were not gold."""

    truth: np.ndarray  # each item's class, or -1; a class that nobody voted for lies past the last
    items: int
    model: Scored
    majority: Scored
    baseline: str  # what `majority` is, for this kind of vote
    score: str  # the one that they are judged by
    notices: tuple[str, ...]


class OnGold(NamedTuple):
    """Each annotator's number of votes on gold items, and how many were right."""

    votes: np.ndarray
    right: np.ndarray


def on_gold(labelling: Labelling) -> OnGold:
    """Count each annotator's votes on gold items. Gold is seldom random, so this is no estimate."""
    gold, count = labelling.known, len(labelling.votes.annotators)
    item, annotator, vote = votes_on(labelling.votes, rows := np.flatnonzero(gold >= 0))
    right = annotator[vote == gold[rows[item]]]
    return OnGold(np.bincount(annotator, minlength=count), np.bincount(right, minlength=count))


def scored_items(
    labelling: Labelling, truth: object
) -> tuple[np.ndarray, pd.Index, tuple[str, ...]]:
    """Each item's true class or, if it is not to be scored, -1; the classes; and notices."""
    votes, gold = labelling.votes, labelling.known
    joined, known = join_labels(truth, votes, "true labels")
    notices = list(joined.notices[len(votes.notices) :])
    if (given := (known >= 0) & (gold >= 0)).any():
        notices += [f"{given.sum():,} items were given as gold or checked, so they are not scored."]
        known[given] = -1
    covered = votes_per_item(votes) > 0 if len(votes) else labelling.labelled
    if (bare := (known >= 0) & ~covered).any():
        notices += [f"{bare.sum():,} items have a truth but no vote, so they are not scored."]
        known[bare] = -1
    if (known < 0).all():
        raise InputError(
            "The true labels leave nothing to score. Give some for items that have votes and "
            "were not given as gold."
        )
    return known, joined.classes, tuple(notices)


def compare(labelling: Labelling, truth: object) -> Comparison:
    """Score a labelling and its baseline against the truth. Ties share their credit."""
    known, classes, notices = scored_items(labelling, truth)
    model, plain = (
        Scored(each.scores(known, classes), each.graded(known, classes).bins())
        for each in (labelling, labelling.plain())
    )
    items = int((known >= 0).sum())
    return Comparison(known, items, model, plain, labelling.baseline, labelling.score, notices)
