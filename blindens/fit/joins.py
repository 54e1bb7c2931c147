"""Joining what the user knows (classes, gold, groups, prices, features) to the votes, by id."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few
from blindens.data.ids import (
    id_text,
    match_classes,
    match_ids,
    match_items,
    noted,
    with_classes,
    with_items,
)
from blindens.data.votes import Votes
from blindens.io.columns import as_numbers
from blindens.io.side import HOLDERS, read_features, read_mapping
from blindens.io.sources.opening import is_tabled
from blindens.kinds import kind_named


def _by_position(length: int, ids: pd.Index, wide: bool, what: str, kind: str) -> pd.Index:
    """The ids that the rows of an array stand for."""
    if wide:
        if length != len(ids):
            raise InputError(
                f"There are {length:,} {what} for {len(ids):,} {kind}s. "
                f"Give one for each {kind}, or index them by {kind} id."
            )
        return ids
    numbered = pd.RangeIndex(length)
    if (match_ids(ids, numbered) < 0).any():
        raise InputError(
            f"The {what} have no ids, and the {kind}s ({few(ids)}) are not numbered 0 to "
            f"{length - 1}, so their order is unknown. Index the {what} by {kind} id."
        )
    return numbered


def keyed(given: Any, ids: pd.Index, wide: bool, what: str, kind: str) -> pd.Series:
    """A mapping, table, file or sequence as a Series with one entry per id, and no gaps."""
    if isinstance(given, Mapping):
        given = pd.Series(list(given.values()), pd.Index(list(given)), dtype=object)
    elif is_tabled(given):
        given = read_mapping(given, kind=kind, wanted=what[:-1] * (what[:-1] in HOLDERS))
    if not isinstance(given, pd.Series):
        if np.array(given, object).ndim != 1 or not all(map(pd.api.types.is_scalar, given)):
            raise InputError(f"Give the {what} as a mapping from {kind} id, or as a flat sequence.")
        given = pd.Series(list(given), _by_position(len(given), ids, wide, what, kind))
    given = given.dropna()
    if (keys := id_text(given.index)).is_unique:
        return given
    pairs = pd.DataFrame({"key": keys, "value": id_text(pd.Index(given))}).drop_duplicates()
    if pairs["key"].duplicated().any():
        clash = pairs["key"][pairs["key"].duplicated()]
        raise InputError(f"The {what} disagree about the {kind} {few(clash)}. Give each just one.")
    return given[~keys.duplicated()]


def _named(ids: pd.Index, noun: str) -> str:
    return f"{counted(len(ids), noun)}: {few(ids)}"


def _nothing_matches(what: str, kind: str, theirs: pd.Index, ours: pd.Index) -> InputError:
    return InputError(
        f"No {kind} id in the {what} ({few(theirs)}) is among those of the votes ({few(ours)}). "
        "Ids match by their text: use the same ones in both."
    )


def by_item(labels: object, votes: Votes, what: str) -> pd.Series:
    """`keyed`, for true labels of any kind."""
    given = kind_named(votes.kind).reader.by_item(labels, votes)
    return keyed(given, votes.items, votes.wide, what, "item")


def join_labels(labels: object, votes: Votes, what: str) -> tuple[Votes, np.ndarray]:
    """Each item's known class, or -1. A class that nobody voted for is added to the votes'."""
    known = kind_named(votes.kind).reader.spelt(by_item(labels, votes, what), votes, what)
    value, names = pd.factorize(known.to_numpy())
    names, exact = pd.Index(names.tolist()), isinstance(labels, Mapping) or votes.open_ended
    gap = id_text(names) == "-1"  # as among votes
    if not exact and gap.any() and match_classes(pd.Index([-1]), votes.classes)[0] < 0:
        known = known[~gap[value]]
    rows = match_items(known.index, votes.items, what)
    if len(rows) and (rows < 0).all():
        raise _nothing_matches(what, "item", known.index, votes.items)
    if (rows < 0).any():
        strays = _named(known.index[rows < 0], "unknown item")
        votes = noted(votes, f"Left out the {what} of {strays}.")
    value, names = pd.factorize(known.to_numpy()[rows >= 0])
    names = pd.Index(names.tolist())
    codes = np.full(len(votes.items), -1, np.int32)
    if votes.open_ended:
        new = names[votes.classes.get_indexer(names) < 0]
        classes = votes.classes.append(new) if len(new) else votes.classes
        codes[rows[rows >= 0]] = classes.get_indexer(names)[value]
        return replace(votes, classes=classes), codes
    new = names[match_classes(names, votes.classes) < 0]
    if len(new) == len(names) > 1:
        raise InputError(
            f"None of the {what} ({few(new)}) is a class of the votes ({few(votes.classes)}). "
            "Spell the classes the same way in both."
        )
    if len(new):
        votes = with_classes(votes, [*votes.classes, *new[~id_text(new).duplicated()]])
        votes = noted(votes, f"The {what} hold classes that nobody voted for: {few(new)}.")
    codes[rows[rows >= 0]] = match_classes(names, votes.classes)[value]
    return votes, codes


def join_groups(groups: object, votes: Votes) -> tuple[Votes, pd.Series]:
    """Each annotator's group under the user's name for it. One left out has none."""
    known = keyed(groups, votes.annotators, votes.wide, "groups", "annotator")
    rows = match_ids(votes.annotators, known.index)
    if (rows < 0).all():
        raise _nothing_matches("groups", "annotator", known.index, votes.annotators)
    if len(alone := votes.annotators[rows < 0]):
        count = counted(len(alone), "annotator")
        votes = noted(votes, f"Took {count} with no group to stand alone: {few(alone)}.")
    if len(strays := known.index.delete(rows[rows >= 0])):
        votes = noted(votes, f"The groups name {_named(strays, 'unknown annotator')}.")
    return votes, pd.Series(np.array([*known, None], object)[rows], votes.annotators)


def join_prior(prior: Any, votes: Votes) -> np.ndarray:
    """The class balance as shares, in the order of the classes."""
    if isinstance(prior, Mapping | pd.Series):
        prior = pd.Series(prior)
        rows = match_classes(votes.classes, prior.index)
        if (rows < 0).any() or len(prior) != len(rows):
            raise InputError(
                f"class_prior has the classes {few(prior.index)}, and the votes "
                f"{few(votes.classes)}. Give a share per class; declare unused ones in classes."
            )
        prior = prior.iloc[rows]
    try:
        shares = np.asarray(prior, float)
    except (TypeError, ValueError):
        shares = np.empty(0)
    if shares.shape != (len(votes.classes),) or not 0 < shares.sum() < np.inf or shares.min() < 0:
        raise InputError(
            f"class_prior must hold one share, zero or more, for each of the {len(votes.classes)} "
            f"classes ({few(votes.classes)}), and not all of them zero."
        )
    return shares / shares.sum()


def join_prices(prices: object, votes: Votes, needed: pd.Index) -> pd.Series:
    """The user's prices as numbers by annotator id. Those who are `needed` must have one."""
    cure = "Give each annotator what one of its votes costs, as a number that is 0 or more."
    given = keyed(prices, votes.annotators, votes.wide, "prices", "annotator")
    price = pd.Series(as_numbers(given)[0], given.index)
    if len(negative := price.index[price < 0]):
        raise InputError(f"There is no price for {few(negative)}, but a negative one. {cure}")
    price = price[np.isfinite(price)]
    if len(lacking := needed[match_ids(needed, price.index) < 0]):
        raise InputError(f"There is no price for {few(lacking)}. {cure}")
    return price


def join_features(features: object, votes: Votes) -> tuple[Votes, pd.DataFrame]:
    """A row of raw features per item, empty where it has none. New items join the votes'."""
    table = read_features(features)
    if isinstance(table, np.ndarray):
        ids = _by_position(len(table), votes.items, votes.wide, "rows of features", "item")
        table = pd.DataFrame(table, ids, copy=False)
    if (repeated := id_text(table.index).duplicated()).any():
        raise InputError(
            f"The features list {few(table.index[repeated])} twice. Keep a row per item."
        )
    rows = match_items(votes.items, table.index, "features")
    if len(rows) and (rows < 0).all():
        raise _nothing_matches("features", "item", table.index, votes.items)
    if (rows < 0).any():
        votes = noted(votes, f"Found no features for {_named(votes.items[rows < 0], 'item')}.")
    extra = np.setdiff1d(np.arange(len(table)), rows)
    if len(extra) and len(rows):
        votes = noted(votes, f"Added {counted(len(extra), 'item')} with features but no vote.")
    votes = with_items(votes, table.index[extra])
    table = table.reset_index(drop=True).reindex(np.concatenate([rows, extra]))
    return votes, table.reset_index(drop=True)
