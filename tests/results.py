"""Results whose posterior comes from NumPy, so that tests of the report compile little."""

import numpy as np
import pandas as pd

from blindens import Result, Votes
from blindens.kinds.labelling import Labelling
from blindens.methods import DawidSkene, Majority
from blindens.methods.base.fitted import Fitted
from tests import panels


def as_votes(matrix, classes=None, **ids):
    return Votes.from_matrix(
        matrix, classes=range(matrix.max() + 1) if classes is None else classes, **ids
    )


def as_long(votes):
    return Votes.from_triples(
        *votes.to_triples(), items=votes.items, annotators=votes.annotators, classes=votes.classes
    )


def result_of(votes, posterior, *, shares=False, gold=None, groups=None):
    """`posterior` as if a model of errors had given it or, with `shares`, majority vote."""
    classes = len(votes.classes)
    (item, annotator, label), posterior = votes.to_triples(), np.asarray(posterior, np.float32)
    params = {}
    if not shares:
        counts = np.full((len(votes.annotators), classes, classes), 0.01, np.float32)
        np.add.at(counts, (annotator, label), posterior[item])
        params = {"confusion": counts / counts.sum(1, keepdims=True), "prior": posterior.mean(0)}
    model = Fitted(
        method=Majority() if shares else DawidSkene(),
        params=params,
        annotators=votes.annotators,
        classes=votes.classes,
        fitted_classes=np.arange(classes),
        prior=np.full(classes, 1 / classes),
        typical=np.eye(classes),
        groups=None if groups is None else pd.Series(groups, votes.annotators),
    )
    labelled = np.bincount(item, minlength=len(votes.items)) > 0
    return Result(
        Labelling(
            votes=votes,
            model=model,
            probabilities=posterior,
            labelled=labelled,
            gold=gold,
        )
    )


def fitted(votes, *, steps=15, **options):
    """Dawid-Skene from majority vote, which with no steps is majority vote."""
    votes = votes if isinstance(votes, Votes) else as_votes(votes)
    (item, annotator, label), (items, annotators, classes) = votes.to_triples(), votes.shape
    posterior = np.full((items, classes), 1e-9)
    np.add.at(posterior, (item, label), 1)
    for _ in range(steps):
        posterior /= posterior.sum(1, keepdims=True)
        counts = np.full((annotators, classes, classes), 0.01)
        np.add.at(counts, (annotator, label), posterior[item])
        scores = np.tile(np.log(posterior.mean(0) + 1e-9), (items, 1))
        np.add.at(scores, item, np.log(counts / counts.sum(1, keepdims=True))[annotator, label])
        posterior = np.exp(scores - scores.max(1, keepdims=True))
    return result_of(
        votes, posterior / posterior.sum(1, keepdims=True), shares=not steps, **options
    )


def coins(accuracies, items, classes=3, **options):
    return panels.independent([panels.one_coin(a, classes) for a in accuracies], items, **options)


def crowd(annotators, items, each=5, classes=3, seed=0):
    """Sparse votes by annotators of very uneven activity, their accuracies, and the truth."""
    rng = np.random.default_rng(seed)
    accuracies, truth = rng.uniform(0.55, 0.95, annotators), rng.integers(classes, size=items)
    activity = 1 / (5 + np.arange(annotators))
    drawn = rng.choice(annotators, (items, each), p=activity / activity.sum())
    item, annotator = np.divmod(
        np.unique(drawn + annotators * np.arange(items)[:, None]), annotators
    )
    wrong = (truth[item] + rng.integers(1, classes, len(item))) % classes
    label = np.where(rng.random(len(item)) < accuracies[annotator], truth[item], wrong)
    ids = {"items": range(items), "annotators": range(annotators), "classes": range(classes)}
    return Votes.from_triples(item, annotator, label, **ids), accuracies, truth


def flagged(result, flag):
    return result.annotators.index[result.annotators["flags"].str.contains(flag)].tolist()


def shared_errors(items=2000):
    """A result and its truth, where all five judges pass a fifth of the answers that fail."""
    rng = np.random.default_rng(0)
    truth = rng.choice(3, items, p=[0.55, 0.43, 0.02])
    seen = np.where((truth == 0) & (rng.random(items) < 0.2), 1, truth)[:, None]
    slips = rng.random((items, 5)) > [0.9, 0.85, 0.8, 0.75, 0.7]
    matrix = np.where(slips, rng.choice(3, (items, 5), p=[0.45, 0.45, 0.1]), seen)
    ids = pd.Index([f"q{i}" for i in range(items)], name="item")
    votes = as_votes(matrix, ["fail", "pass", "refusal"], items=ids, annotators=list("abcde"))
    return fitted(votes), pd.Series(votes.classes[truth], ids)


def outvoted(items=1000, seed=0):
    """Votes and truth, where five judges follow one poor source, and the first judge is right."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=items)
    source = truth ^ (rng.random(items) > 0.6)
    votes = np.c_[truth, source[:, None].repeat(5, 1)] ^ (rng.random((items, 6)) > 0.92)
    return votes, pd.Series(truth)
