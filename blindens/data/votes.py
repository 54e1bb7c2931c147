"""Votes as integer codes, with the user's ids beside them."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from blindens._util.errors import InputError
from blindens._util.grids import entries

Ticks = Mapping[Any, Mapping[Any, Hashable]]


class Triples(NamedTuple):
    """One entry per vote: positions in `Votes.items`, `Votes.annotators` and `Votes.classes`."""

    item: np.ndarray
    annotator: np.ndarray
    label: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Votes:
    """Votes that have been read and checked, so that they can be fitted many times.

    Each vote is stored as three integer codes: the positions of its item in `items`, of its
    annotator in `annotators` and of its class in `classes`. `len(votes)` is the number of votes.
    Get an instance from `read_votes` or, if you have codes, from `from_matrix` or `from_triples`.

    Attributes:
        items: The items' ids, also of those with no vote. For questions, each is a pair of an item
            and a question.
        annotators: The annotators' ids.
        classes: The classes. A tie goes to the one that comes first.
        notices: What reading dropped, merged or had to assume, in a sentence each.
        source: What was read, in a few words.
        gold: The known labels by item id, if the export marks some. Otherwise None.
        wide: Whether the source had a row per item and a column per annotator. Features, gold and
            groups that have no ids can then be matched by position.
        anonymous: Whether the source does not say who voted. `annotators` then only numbers each
            item's votes, and every vote counts the same.
        excluded: The annotators whose votes were left out on request.
        kind: What a vote is, as given to `read_votes`.
        open_ended: Whether a vote may be any number or text. `classes` then only lists the
            distinct votes.
        values: For probabilities, votes x classes in the order of `to_triples`, and a vote's class
            is its most probable one. Otherwise None.

    Examples:
        >>> import blindens
        >>> votes = blindens.read_votes({"ann": ["cat", "dog"], "bob": ["cat", None]})
        >>> len(votes), votes.annotators.tolist(), votes.classes.tolist()
        (3, ['ann', 'bob'], ['cat', 'dog'])
    """

    by_vote: ClassVar[tuple[str, ...]] = ("values",)  # the arrays with an entry for each vote

    items: pd.Index
    annotators: pd.Index
    classes: pd.Index
    notices: tuple[str, ...] = ()
    source: str = "votes in memory"
    gold: pd.Series | None = None
    wide: bool = False
    anonymous: bool = False
    excluded: tuple[Hashable, ...] = ()
    kind: str = "labels"
    open_ended: bool = False
    values: np.ndarray | None = None
    _codes: np.ndarray | Triples = field(repr=False)
    _full: bool = False  # a matrix that is known to have no gap

    @classmethod
    def from_matrix(
        cls,
        codes: ArrayLike,
        *,
        classes: Iterable[Hashable],
        items: Iterable[Hashable] | None = None,
        annotators: Iterable[Hashable] | None = None,
    ) -> "Votes":
        """Make votes from a matrix of codes. Nothing is detected or merged.

        Args:
            codes: Items x annotators integers: each vote's position in `classes`, or -1 for none.
            classes: The classes.
            items: The id of each row. By default, the rows are numbered from 0.
            annotators: The id of each column. By default, the columns are numbered from 0.

        Examples:
            >>> Votes.from_matrix([[0, 0, -1], [1, 0, 1]], classes=["cat", "dog"])
            Votes(5 votes, 2 items, 3 annotators, 2 classes)
        """
        matrix, names = np.asarray(codes), _ids(classes, "class")
        if matrix.ndim != 2:
            raise InputError(f"Votes must be items x annotators; these have shape {matrix.shape}.")
        full = _check_codes(matrix, "class", -1, len(names)) >= 0
        rows = _ids(range(matrix.shape[0]) if items is None else items, "item")
        columns = _ids(range(matrix.shape[1]) if annotators is None else annotators, "annotator")
        if matrix.shape != (len(rows), len(columns)):
            raise InputError(
                f"Votes of shape {matrix.shape} came with {len(rows)} item ids and "
                f"{len(columns)} annotator ids. Give one id per row and one per column."
            )
        matrix = matrix.astype(code_type(len(names)), copy=False)
        return cls(
            items=rows, annotators=columns, classes=names, wide=True, _codes=matrix, _full=full
        )

    @classmethod
    def from_triples(
        cls,
        item: ArrayLike,
        annotator: ArrayLike,
        label: ArrayLike,
        *,
        items: Iterable[Hashable],
        annotators: Iterable[Hashable],
        classes: Iterable[Hashable],
    ) -> "Votes":
        """Make votes from three arrays of codes, with an entry per vote. Repeated votes are kept.

        Args:
            item: Each vote's position in `items`.
            annotator: Each vote's position in `annotators`.
            label: Each vote's position in `classes`.
            items: The items' ids.
            annotators: The annotators' ids.
            classes: The classes.

        Examples:
            >>> ids = {"items": ["a", "b"], "annotators": ["ann", "bob"], "classes": ["cat", "dog"]}
            >>> Votes.from_triples([0, 0, 1], [0, 1, 0], [0, 0, 1], **ids).to_matrix().tolist()
            [[0, 0], [1, -1]]
        """
        ids = _ids(items, "item"), _ids(annotators, "annotator"), _ids(classes, "class")
        columns = [np.asarray(column) for column in (item, annotator, label)]
        if any(column.shape != (columns[0].size,) for column in columns):
            raise InputError("item, annotator and label must be flat arrays of one length.")
        for column, index, kind in zip(columns, ids, ("item", "annotator", "class"), strict=True):
            _check_codes(column, kind, 0, len(index))
        codes = Triples(*(column.astype(np.int32, copy=False) for column in columns))
        return cls(items=ids[0], annotators=ids[1], classes=ids[2], _codes=codes)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of items, annotators and classes."""
        return len(self.items), len(self.annotators), len(self.classes)

    def __len__(self) -> int:
        """The number of votes."""
        return self._count

    @cached_property
    def _count(self) -> int:
        if isinstance(self._codes, Triples):
            return len(self._codes.item)
        if self._full:
            return self._codes.size
        return int(np.count_nonzero(self._codes >= 0))

    @cached_property
    def has_repeats(self) -> bool:
        """Whether some annotator has more than one vote on an item."""
        if not isinstance(self._codes, Triples):
            return False
        item, annotator, _ = self._codes
        later = (item[1:] == item[:-1]) & (annotator[1:] > annotator[:-1])
        if (later | (item[1:] > item[:-1])).all():
            return False
        cells = item.astype(np.int64) * len(self.annotators) + annotator
        cells.sort()
        return bool((cells[1:] == cells[:-1]).any())

    def to_triples(self) -> Triples:
        """The codes as a named tuple of arrays, `item`, `annotator` and `label`, by vote."""
        if isinstance(self._codes, Triples):
            return self._codes
        return Triples(*entries(self._codes))

    def to_matrix(self) -> np.ndarray:
        """The votes' positions in `classes` as items x annotators, with -1 for no vote.

        Raises:
            InputError: If an annotator has several votes on one item.
        """
        if not isinstance(self._codes, Triples):
            return self._codes
        if self.has_repeats:
            raise InputError(
                "A matrix cannot hold an annotator's repeated votes on one item. "
                "Read the votes with repeats='first' or 'last'."
            )
        matrix = np.full(self.shape[:2], -1, code_type(len(self.classes)))
        matrix[self._codes.item, self._codes.annotator] = self._codes.label
        return matrix

    def to_frame(self) -> pd.DataFrame:
        """A frame with a row per vote, under the user's ids and classes.

        Its columns are `item`, `annotator` and `label`. Probabilities have a `p_<class>` for each
        class in place of `label`, and questions add `question`. Comparisons have `left`, `right`
        and any `prompt` in place of `item`.
        """
        item, annotator, label = self.to_triples()
        frame = pd.DataFrame({"item": self.items[item], "annotator": self.annotators[annotator]})
        if self.values is None:
            return frame.assign(label=self.classes[label])
        columns = self.classes[: self.values.shape[1]]
        return frame.join(pd.DataFrame(self.values, columns=columns).add_prefix("p_"))

    def named(self, items: pd.Index) -> pd.DataFrame:
        """The columns that name these items in a table."""
        return pd.DataFrame({"item": items.to_flat_index()})

    def about(self, items: pd.Index) -> pd.DataFrame:
        """What a person needs beside the ids to know these items by, such as what they compare."""
        return pd.DataFrame(index=range(len(items)))

    @cached_property
    def scores(self) -> np.ndarray:
        """Each class as a number: its own or, if the classes are words, its place from 1."""
        if self.classes.dtype.kind in "iuf":
            return self.classes.to_numpy(float)
        text = self.classes.astype(str).str.replace(",", ".")
        numbers = np.asarray(pd.to_numeric(text, errors="coerce"), float)
        return numbers if np.isfinite(numbers).all() else np.arange(1.0, len(numbers) + 1)

    def _with_codes(self, codes: np.ndarray | Triples, **changes: Any) -> "Votes":
        return replace(self, _codes=codes, _full=False, **changes)

    def _parts(self) -> dict[str, Any]:
        """The fields, from which to build a subclass."""
        return {entry.name: getattr(self, entry.name) for entry in fields(Votes)}

    def __repr__(self) -> str:
        items, annotators, classes = self.shape
        who = "anonymous" if self.anonymous else f"{annotators:,} annotators"
        what = f"{classes:,} classes" if self.kind == "labels" else f"kind={self.kind!r}"
        return f"Votes({len(self):,} votes, {items:,} items, {who}, {what})"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class QuestionVotes(Votes):
    """Votes whose `items` are pairs of an item and a question. `classes` are those of any question.

    Attributes:
        ticks: Each tick-all-that-apply question -> each option -> its yes-or-no question.
        declared: The classes of each question for which the user listed them.
    """

    items: pd.MultiIndex
    ticks: Ticks = field(default_factory=dict)
    declared: Mapping[Hashable, list[Hashable]] = field(default_factory=dict)

    @property
    def question(self) -> np.ndarray:
        """Each pair's question, as a position in `items.levels[1]`."""
        return np.asarray(self.items.codes[1], np.int32)

    def named(self, items: pd.Index) -> pd.DataFrame:
        return items.to_frame(index=False)

    def to_frame(self) -> pd.DataFrame:
        item, annotator, label = self.to_triples()
        frame = self.named(self.items[item])
        frame.insert(1, "annotator", self.annotators[annotator])
        return frame.assign(label=self.classes[label])


def subjects(votes: Votes) -> pd.Index:
    """What each item is known by in a table of systems or of texts: its id, less any question."""
    return votes.items.get_level_values(0) if isinstance(votes, QuestionVotes) else votes.items


def code_type(classes: int) -> np.dtype:
    """The smallest signed integer type that holds -1 and every class code."""
    return np.min_scalar_type(-max(classes, 1) - 1)


def renumbering(positions: np.ndarray, count: int) -> np.ndarray:
    """Old code -> new code, or -1. The last entry serves the old code -1."""
    new = np.full(count + 1, -1, np.int32)
    new[positions[positions >= 0]] = np.flatnonzero(positions >= 0)
    return new


def picked(item: np.ndarray, rows: np.ndarray, items: int) -> tuple[np.ndarray, np.ndarray]:
    """The votes on these distinct `rows`, in no set order, and their items' places in `rows`."""
    if (item[1:] < item[:-1]).any():
        place = renumbering(rows, items)[item]
        return (kept := np.flatnonzero(place >= 0)), place[kept]
    starts = item.searchsorted(np.arange(rows.max(initial=0) + 2, dtype=np.int32))
    last = starts[rows + 1]
    counts = last - starts[rows]
    kept = (last - counts.cumsum()).repeat(counts) + np.arange(counts.sum())
    return kept, np.arange(len(rows), dtype=np.int32).repeat(counts)


def subset(codes: Triples, rows: np.ndarray, items: int) -> Triples:
    """The votes on some of the `items`, which are renumbered by their place in `rows`."""
    kept, item = picked(codes.item, rows, items)
    return Triples(item, codes.annotator.take(kept), codes.label.take(kept))


def _ids(values: Iterable[Hashable], kind: str) -> pd.Index:
    sized = isinstance(values, pd.Index | range | np.ndarray | pd.Series)
    index = pd.Index(values if sized else list(values), tupleize_cols=False)
    if not index.is_unique:
        repeated = index[index.duplicated()].tolist()[0]
        raise InputError(f"The {kind} {repeated!r} is listed twice. Give each {kind} its own id.")
    return index


def extremes(array: np.ndarray) -> tuple[int, int]:
    """The least and the greatest of some integers. Blocks that stay in the cache make one pass."""
    array = array.T if array.flags.f_contiguous else array
    step = max(1, 2**18 // array[0].size)
    blocks = (array[start : start + step] for start in range(0, len(array), step))
    lows, highs = zip(*((block.min(), block.max()) for block in blocks), strict=True)
    return int(min(lows)), int(max(highs))


def _check_codes(codes: np.ndarray, kind: str, lowest: int, count: int) -> int:
    """Stop unless all are in range, and give the least."""
    if not np.issubdtype(codes.dtype, np.integer):
        raise InputError(f"Codes must be integers, not {codes.dtype}. read_votes takes any labels.")
    if not codes.size:
        return 0
    low, high = extremes(codes)
    if low < lowest or high >= count:
        raise InputError(
            f"The {kind} codes run from {low} to {high}, "
            f"but must lie between {lowest} and {count - 1}."
        )
    return low
