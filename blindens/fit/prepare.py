"""From the user's votes and side information to a `Problem`."""

from dataclasses import replace
from typing import NamedTuple

import jax
import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.memory import GB, memory_limit
from blindens._util.wording import few
from blindens.data.ids import noted
from blindens.data.problem import Problem, Size
from blindens.data.selection import Selection, in_canonical_order, in_use
from blindens.data.votes import Votes
from blindens.features.encoder import FeatureEncoder, fit_encoder
from blindens.fit.coding import encode
from blindens.fit.joins import join_features, join_groups, join_labels, join_prior
from blindens.kinds import kind_named
from blindens.kinds.base import Layout
from blindens.methods.base.method import Method
from blindens.methods.table import name_of
from blindens.stats.grouping import with_newcomers


class SideInformation(NamedTuple):
    """What the user gave beside the votes, in any form that `aggregate` takes.

    `classes_declared` says that the user listed the classes. If the fit is to be `blind`, the gold
    is checked and may add classes, but the method does not see it.
    """

    features: object = None
    groups: object = None
    gold: object = None
    class_prior: object = None
    classes_declared: bool = False
    blind: bool = False


class Prepared(NamedTuple):
    """A `Problem`, and the way back from its positions to the user's ids.

    `features`, `gold` and `groups` follow the items or annotators of `votes`.
    """

    problem: Problem
    votes: Votes
    selection: Selection
    layout: Layout
    features: pd.DataFrame | None
    gold: np.ndarray | None
    groups: pd.Series | None
    encoder: FeatureEncoder | None


def prepare(
    votes: Votes, method: Method, given: SideInformation, seed: int, kept: Selection | None = None
) -> Prepared:
    """Join the side information to the votes, and encode the part that can be fitted.

    `kept` fixes that part and its order, which are otherwise chosen here.
    """
    if not len(votes):
        raise InputError("There are no votes: every cell is empty or marks a missing vote.")
    kind = kind_named(votes.kind)
    votes, raw_features = _features(given.features, votes, method)
    votes, gold = _gold(given.gold, votes, declared=given.classes_declared)
    votes, groups = _groups(given.groups, votes, method)
    votes, prior = _prior(given.class_prior, votes, method)

    selection, layout = kept or in_use(votes), kind.layout(votes, gold)
    gold = None if given.blind else gold
    if not kind.listed:
        selection = _with_known_classes(selection, gold, prior)
        selection = selection if kept else _in_order(votes, selection, method, raw_features, gold)
        prior = None if prior is None else prior[selection.classes]
    width = 0 if raw_features is None else raw_features.shape[1]
    check_memory(method, Size(*kind.size(votes, selection, layout), len(votes), width))

    problem, encoder = encode(kind, votes, selection, layout, gold), None
    if raw_features is not None:
        encoder, features, notices = fit_encoder(raw_features.iloc[selection.items], method, seed)
        votes, problem = noted(votes, *notices), replace(problem, features=jax.device_put(features))
    if groups is not None:
        numbers = _numbered(groups.iloc[selection.annotators])
        problem = replace(problem, groups=with_newcomers(numbers, problem.panel.annotators))
    problem = replace(problem, class_prior=jax.device_put(prior))
    return Prepared(problem, votes, selection, layout, raw_features, gold, groups, encoder)


def _features(features: object, votes: Votes, method: Method) -> tuple[Votes, pd.DataFrame | None]:
    name = name_of(method)
    if features is None:
        if method.uses_features == "required":
            raise InputError(f"{name} needs the items' features. Give features, or use auto.")
        return votes, None
    if kind_named(votes.kind).listed:
        return noted(votes, f"No method for {votes.kind} uses features."), None
    if method.uses_features == "never":
        return noted(votes, f"{name} does not use features; auto, cla and lfc do."), None
    return join_features(features, votes)


def _gold(gold: object, votes: Votes, *, declared: bool) -> tuple[Votes, np.ndarray | None]:
    gold = votes.gold if gold is None else gold
    if gold is None:
        return votes, None
    joined, known = join_labels(gold, votes, "gold labels")
    if declared and len(strays := joined.classes[len(votes.classes) :]):
        raise InputError(f"The gold labels hold {few(strays)}. Add them to the classes.")
    return joined, known if (known >= 0).any() else None


def _groups(groups: object, votes: Votes, method: Method) -> tuple[Votes, pd.Series | None]:
    if groups is None:
        return votes, None
    votes, names = join_groups(groups, votes)
    if method.uses_groups:
        return votes, names
    others = "auto, tree and dependent do" if votes.kind == "labels" else "auto does"
    return noted(votes, f"{name_of(method)} does not use groups; {others}."), None


def _prior(prior: object, votes: Votes, method: Method) -> tuple[Votes, np.ndarray | None]:
    if prior is None:
        return votes, None
    if votes.open_ended or not method.uses_prior:
        return noted(votes, f"{name_of(method)} does not use class_prior."), None
    return votes, join_prior(prior, votes)


def _with_known_classes(
    used: Selection, gold: np.ndarray | None, prior: np.ndarray | None
) -> Selection:
    """Add the classes that have no vote, but that the gold or the class balance speaks for."""
    classes = used.classes
    if gold is not None:
        classes = np.union1d(classes, gold[gold >= 0])
    if prior is not None:
        classes = np.union1d(classes, np.flatnonzero(prior))
    return used._replace(classes=classes)


def _in_order(
    votes: Votes,
    used: Selection,
    method: Method,
    raw_features: pd.DataFrame | None,
    gold: np.ndarray | None,
) -> Selection:
    """Sort the selection by its contents, so that the order of the user's rows cannot matter.

    Optional features only settle ties, so a method that drops them fits as it does without them.
    """
    salts = [] if gold is None else [gold + 1]
    if raw_features is None:
        return in_canonical_order(votes, used, salts)
    rows = [pd.util.hash_pandas_object(raw_features, index=False).to_numpy()]
    if method.uses_features == "optional":
        return in_canonical_order(votes, used, salts, ties=rows)
    return in_canonical_order(votes, used, salts + rows)


def _numbered(names: pd.Series) -> np.ndarray:
    """Group names as numbers from 0. An annotator without a name stands alone."""
    codes = pd.factorize(names)[0]
    codes[codes < 0] = codes.max() + 1 + np.arange((codes < 0).sum())
    return pd.factorize(codes)[0]


def check_memory(method: Method, size: Size) -> None:
    """Refuse a fit if the method's own estimate of its memory is more than there is."""
    needed, limit = method.memory(size), memory_limit()
    if needed > limit:
        raise InputError(
            f"{name_of(method)} needs about {needed / GB:.1f} GB for {size.items:,} items, "
            f"{size.annotators:,} annotators and {size.classes:,} classes, and the limit is "
            f"{limit / GB:.1f} GB. Use a lighter method, such as majority, or set "
            "BLINDENS_MEMORY_GB if there is more memory."
        )
