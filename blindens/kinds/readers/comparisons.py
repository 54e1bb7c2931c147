"""Comparisons as `Votes`: an item is two systems on a prompt, shown in either order."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blindens._util.wording import counted, listed
from blindens.data.ids import id_text
from blindens.data.votes import Triples, Votes
from blindens.io.cells import Coded, encode_ids
from blindens.io.table import Table, in_turn
from blindens.kinds.readers.verdicts import CLASSES

OPPOSITE = np.array([1, 0, 2, -1], np.int32)  # the last serves no vote


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ComparisonVotes(Votes):
    """Votes on items that are each two systems on a prompt, in either order.

    An item's id joins its left system, its right one and any prompt with "|". A vote's class is in
    the item's terms, even if its judge saw the two the other way round.

    Attributes:
        matches: By item id, the categories `left`, `right` and any `prompt` and parts of it.
        turned: For each vote, whether its judge saw the item's left system on the right.
        spelling: The user's words for left, right and tie, if they were declared.
    """

    by_vote = ("turned",)

    matches: pd.DataFrame
    turned: np.ndarray
    spelling: list[Any] | None = None

    @property
    def systems(self) -> pd.Index:
        return self.matches["left"].cat.categories.rename("system")

    def about(self, items: pd.Index) -> pd.DataFrame:
        own = self.matches if items is self.matches.index else self.matches.loc[items]
        return own.reset_index(drop=True)

    def pairs(self) -> np.ndarray:
        """A row of each item's left system and one of its right, as positions in `systems`."""
        about = self.about(self.items)
        return np.stack([about[side].array.codes for side in CLASSES[:2]], dtype=np.int32)

    def shown(self) -> np.ndarray:
        """The two rows of `pairs` for each vote, with the sides as its judge saw them."""
        sides = self.pairs().take(self.to_triples().item, 1)
        return np.where(self.turned, sides[::-1], sides)

    def to_frame(self) -> pd.DataFrame:
        (item, annotator, label), (left, right) = self.to_triples(), self.shown()
        frame = {"annotator": self.annotators[annotator], "left": self.systems[left]}
        frame["right"] = self.systems[right]
        frame["label"] = self.classes[np.where(self.turned, OPPOSITE[label], label)]
        prompts = self.about(self.items).drop(columns=CLASSES[:2]).items()
        return pd.DataFrame(frame | {name: np.asarray(cells)[item] for name, cells in prompts})


def shown_in(table: Table, columns: tuple[Any, ...]) -> pd.DataFrame:
    """Each row's `left` and `right` system, and any parts of its prompt, as categories."""
    frame = table.frame
    both = encode_ids(in_turn([frame[c] for c in columns[:2]]), table, sort=True)
    left, right = both.codes.reshape(2, -1)
    parts = [Coded(left, both.values), Coded(right, both.values)]
    parts += [encode_ids(frame[column], table, sort=True) for column in columns[2:]]
    for column, part in zip(columns, parts, strict=True):
        if len(empty := np.flatnonzero(part.codes < 0)):
            cure = "Fill it in, or remove the row."
            raise table.error(f"{column!r} is empty. {cure}", frame.index[empty[0]])
    if len(same := np.flatnonzero(left == right)):
        raise table.error(
            f"{listed(both.values[left[same[:1]]])} is compared with itself, as in "
            f"{counted(len(same), 'row')} in all. Remove such rows, or name the two apart.",
            frame.index[same[0]],
        )
    titles = "left", "right", "prompt", *map(str, columns[3:])
    cells = (pd.Categorical.from_codes(own.codes, own.values) for own in parts)
    return pd.DataFrame(dict(zip(titles, cells, strict=False)))


def item_keys(shown: pd.DataFrame) -> np.ndarray:
    """A number for each item and order. Its last bit is the order."""
    left, right, *rest = (cells.array for _, cells in shown.items())
    key = np.minimum(left.codes, right.codes).astype(np.int64) * len(left.categories)
    key += np.maximum(left.codes, right.codes)
    for part in rest:
        key = pd.factorize(key, sort=True)[0] if key.max() >= 2**31 else key
        key = key * len(part.categories) + part.codes
    return 2 * key + (left.codes > right.codes)


def ids_of(shown: pd.DataFrame) -> pd.Index:
    """The names joined by "|". One within a name is escaped, so that no two items share an id."""

    def text(cells: pd.Series) -> pa.Array:
        escaped = id_text(cells.cat.categories).str.replace(r"([|\\])", r"\\\1", regex=True)
        return pa.array(escaped, pa.large_string()).take(cells.array.codes)

    parts, mark = [text(cells) for _, cells in shown.items()], pa.scalar("|", pa.large_string())
    return pd.Index(pc.binary_join_element_wise(*parts, mark).to_pandas())


def folded(votes: Votes, shown: pd.DataFrame, spelling: Any) -> ComparisonVotes:
    """Make one item of the two orders of a pair. `shown` has a row for each of the votes' items.

    The item has the order that was shown or, if both were, that of the systems' names.
    """
    order = np.argsort(key := item_keys(shown))
    starts = np.diff(key[order] >> 1, prepend=-1) > 0
    pair, first = np.empty(len(key), np.int32), order[starts]
    pair[order] = np.cumsum(starts) - 1
    item, annotator, label = votes.to_triples()
    turned = (key != key[first][pair])[item]
    codes = Triples(pair[item], annotator, np.where(turned, OPPOSITE[label], label))
    matches = shown.iloc[first]
    matches = matches.set_axis(ids_of(matches))
    parts = votes._with_codes(codes, items=matches.index)._parts()
    return ComparisonVotes(**parts, matches=matches, turned=turned, spelling=spelling)
