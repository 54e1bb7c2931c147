"""A method with its fitted parameters, and the user's ids for their axes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens.data.problem import Fit, Params, Problem, balance_of
from blindens.features.encoder import FeatureEncoder
from blindens.fit.prepare import Prepared
from blindens.fit.seen import Seen
from blindens.methods.base.method import Method
from blindens.methods.table import name_of

TYPICAL_FROM = 2**18  # votes x classes; enough to describe the typical annotator


@dataclass(frozen=True, kw_only=True, eq=False)
class Fitted:
    """All that a prediction depends on. `blindens.Model` is its public face.

    Attributes:
        kind: What a vote is.
        layout: What that kind needs to lay out new votes, such as the questions.
        method: The method and its hyperparameters.
        params: The method's arrays.
        annotators: The annotators that were fitted, in the order of `params`.
        classes: Every class, in the order of the results' columns.
        fitted_classes: The positions in `classes` of those that `params` cover.
        prior: The balance of the fitted classes.
        typical: The pooled confusion matrix, which stands in for a newcomer's.
        prior_known: Whether the user gave the balance.
        groups: Annotator -> group name, where the fit used groups.
        encoder: The features' transformation.
        summary: What the method chose.
        items: The number of items fitted so far.
        votes: The number of votes.
        seen: Those items' ids.
    """

    kind: str = "labels"
    layout: Mapping[str, Any] = field(default_factory=dict)
    method: Method
    params: Params
    annotators: pd.Index
    classes: pd.Index
    fitted_classes: np.ndarray
    prior: np.ndarray
    typical: np.ndarray
    prior_known: bool = False
    groups: pd.Series | None = None
    encoder: FeatureEncoder | None = None
    summary: str = ""
    items: int = 0
    votes: int = 0
    seen: Seen = field(default_factory=Seen)


def fitted_from(method: Method, prepared: Prepared, fit: Fit) -> Fitted:
    """Keep what a fit found, under the user's ids."""
    votes, selection = prepared.votes, prepared.selection
    probabilities = np.asarray(fit.probabilities)
    if not np.isfinite(probabilities.sum()):
        raise InputError(
            f"{name_of(method)} gave probabilities that are not finite on these votes. "
            "Try its default options, or another method."
        )
    annotators = votes.annotators[selection.annotators]
    groups = None if prepared.groups is None else prepared.groups.iloc[selection.annotators]
    if groups is None and fit.groups is not None:
        order = np.argsort(selection.annotators)
        groups = named_groups(np.array(fit.groups)[order], annotators[order]).reindex(annotators)
    prior, typical = overview(prepared.problem, probabilities)
    return Fitted(
        method=method,
        params=fit.params,
        annotators=annotators,
        classes=votes.classes,
        fitted_classes=selection.classes,
        prior=prior,
        typical=typical,
        prior_known=prepared.problem.class_prior is not None,
        groups=groups,
        encoder=prepared.encoder,
        summary=fit.summary,
        items=len(selection.items),
        votes=len(votes),
        seen=Seen(
            (
                votes.items
                if len(selection.items) == len(votes.items)
                else votes.items[selection.items],
            )
        ),
    )


def named_groups(found: np.ndarray, annotators: pd.Index) -> pd.Series:
    """Annotator -> group, numbered by size. The largest is 0."""
    codes = pd.factorize(found)[0]
    by_size = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return pd.Series(by_size[codes], annotators)


def overview(problem: Problem, posterior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The class balance, and the confusion matrix of all annotators pooled."""
    panel, (items, classes) = problem.panel, posterior.shape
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
