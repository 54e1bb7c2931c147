"""Choosing among `Votes`: which items, annotators and classes a fit sees, and in what order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from blindens.data.ids import id_text, match_ids
from blindens.data.votes import Triples, Votes, renumbering

SORT_UP_TO = 2**21  # votes; beyond, the order of rows changes no more than rounding


class Selection(NamedTuple):
    """Positions in the user's items, annotators and classes."""

    items: np.ndarray
    annotators: np.ndarray
    classes: np.ndarray


def in_use(votes: Votes) -> Selection:
    """The items, annotators and classes that have a vote, in the user's order."""
    codes = votes._codes
    if isinstance(codes, Triples):
        return Selection(*map(_present, codes, votes.shape))
    classes = _present(codes, len(votes.classes))
    if len(votes) == codes.size > 0:
        return Selection(np.arange(codes.shape[0]), np.arange(codes.shape[1]), classes)
    cast = codes >= 0
    return Selection(np.flatnonzero(cast.any(1)), np.flatnonzero(cast.any(0)), classes)


def _present(codes: np.ndarray, count: int) -> np.ndarray:
    """Which of the codes from 0 to `count` - 1 occur. It looks no further once all have."""
    seen = np.zeros(count + 1, bool)
    step = max(1, max(2**16, count // 4) // max(1, codes[:1].size))
    for start in range(0, len(codes), step):
        seen[codes[start : start + step].astype(np.intp)] = True
        if seen[:-1].all():
            break
    return np.flatnonzero(seen[:-1])


def in_canonical_order(
    votes: Votes, used: Selection, salts: Sequence[np.ndarray], ties: Sequence[np.ndarray] = ()
) -> Selection:
    """Sort items and annotators by what they hold, so that a shuffled file gives the same fit.

    Each gets a fingerprint of its votes and of its neighbours' fingerprints (colour refinement),
    starting from `salts`: hashes of whatever else tells items apart. Ids settle what is left.
    The hashes in `ties` only order items that are otherwise alike.
    """
    if len(votes) > SORT_UP_TO:
        return used._replace(annotators=_sorted(used.annotators, votes.annotators))
    item, annotator, label = votes.to_triples()
    label_hash = _mix(label.astype(np.uint64) + 1)
    item_hash = np.zeros(len(votes.items), np.uint64)
    annotator_hash = np.zeros(len(votes.annotators), np.uint64)
    for salt in salts:
        item_hash = _mix(item_hash + salt.astype(np.uint64))
    for _ in range(3):
        np.add.at(item_hash, item, _mix(annotator_hash[annotator] ^ label_hash))
        np.add.at(annotator_hash, annotator, _mix(item_hash[item] ^ label_hash))
    annotators = _sorted(used.annotators, votes.annotators, annotator_hash)
    annotator_hash[annotators] = np.arange(len(annotators))
    np.add.at(item_hash, item, _mix(annotator_hash[annotator] ^ label_hash))
    items = used.items[np.lexsort([key[used.items] for key in (*ties, item_hash)])]
    return Selection(items, annotators, used.classes)


def _mix(x: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64."""
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> 31)


def _sorted(positions: np.ndarray, ids: pd.Index, hashes: np.ndarray | None = None) -> np.ndarray:
    text = id_text(ids[positions])
    keys = [text.to_numpy(str), text.str.len().to_numpy()]  # by length first, so 2 precedes 10
    return positions[np.lexsort(keys if hashes is None else [*keys, hashes[positions]])]


def is_everything(positions: np.ndarray, count: int) -> bool:
    """Whether the positions are 0, 1, ..., count - 1."""
    return len(positions) == count and bool((positions == np.arange(count)).all())


def on_items(votes: Votes, rows: np.ndarray) -> Votes:
    """The votes on some items, which become the only items, in the order of `rows`."""
    if not isinstance(codes := votes._codes, Triples):
        return votes._with_codes(codes[rows], items=votes.items[rows])
    item = renumbering(rows, len(votes.items))[codes.item]
    return rearranged(votes, item >= 0, item[item >= 0], votes.items[rows])


def by_annotators(votes: Votes, kept: np.ndarray) -> Votes:
    """The votes of the annotators that a mask keeps. All items and annotators stay listed."""
    if not isinstance(codes := votes._codes, Triples):
        return votes._with_codes(np.where(kept, codes, codes.dtype.type(-1)))
    return rearranged(votes, own := kept[codes.annotator], codes.item[own], votes.items)


def without(votes: Votes, annotators: pd.Index) -> Votes:
    """The votes of all but these annotators, who are no longer listed. All items stay."""
    kept = match_ids(votes.annotators, annotators) < 0
    if not isinstance(codes := votes._codes, Triples):
        return votes._with_codes(codes[:, kept], annotators=votes.annotators[kept])
    rest = by_annotators(votes, kept)
    item, annotator, label = rest.to_triples()
    codes = Triples(item, renumbering(np.flatnonzero(kept), len(kept))[annotator], label)
    return rest._with_codes(codes, annotators=votes.annotators[kept])


def rearranged(votes: Votes, kept: np.ndarray, item: np.ndarray, items: pd.Index) -> Votes:
    """The `kept` entries of `votes.to_triples()`, as votes on these positions in `items`."""
    _, annotator, label = votes.to_triples()
    codes = Triples(item.astype(np.int32), annotator[kept], label[kept])
    own = {name: x[kept] for name in votes.by_vote if (x := getattr(votes, name)) is not None}
    return votes._with_codes(codes, items=items, **own)
