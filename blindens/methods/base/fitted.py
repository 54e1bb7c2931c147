"""A method with its fitted parameters, and the user's ids for their axes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from blindens.data.problem import Params
from blindens.data.seen import Seen
from blindens.features.encoder import FeatureEncoder
from blindens.methods.base.method import Method


@dataclass(frozen=True, kw_only=True, eq=False)
class Fitted:
    """A fitted model: all that a prediction depends on. `blindens.Model` is its public face.

    Attributes:
        kind: What a vote is.
        layout: What that kind needs to lay out new votes, such as the questions.
        method: The method and its hyperparameters.
        params: The method's arrays.
        annotators: The annotators that were fitted, in the order of `params`.
        classes: Every class, in the order of the results' columns.
        fitted_classes: The positions in `classes` of those that `params` cover.
        prior: The balance of the fitted classes.
        typical: The pooled confusion matrix, which stands in for a newcomer's. A `VoteList` has
            its spare annotator for that, and its models use neither this nor `prior`.
        prior_known: Whether the user gave the balance.
        groups: Annotator -> group name, where the fit used groups.
        encoder: The features' transformation.
        summary: What the method chose.
        items: The number of items fitted so far.
        votes: The number of votes.
        seen: Those items' ids.
        updatable: False if the parameters lack the counts that an update adds to.
        corrections: What checked items have taught, in the order in which it is applied to the
            method's output. Each holds its `checks` by item id, and the `weights` that they gave.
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
    updatable: bool = True
    corrections: tuple[Params, ...] = ()
