"""What passes between the steps of reading: the options, a `Table`, and the cells found in it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, listed
from blindens.data.votes import Ticks
from blindens.io import names
from blindens.io.sample import Sample
from blindens.io.values import label_key

ROLES = ("item", "annotator", "label")
REPEATS = ("distinct", "all", "first", "last", "error")
RowOf = Callable[[int], int]  # from a place among some cells to the table's row, for an error


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `read_votes`."""

    kind: str = "labels"
    format: str | None = None
    item: Any = None
    annotator: Any = None
    label: Any = None
    question: Any = None
    missing: Any = None
    repeats: str = "distinct"
    classes: Any = None
    encoding: str | None = None
    exclude: Any = None
    partial: bool = False  # a later chunk of a file, which is no ground for doubts about the whole
    ticks: Ticks | None = None  # those that a model was fitted on

    def __post_init__(self) -> None:
        if self.repeats not in REPEATS:
            raise InputError(f"repeats must be one of {', '.join(REPEATS)}, not {self.repeats!r}.")
        if isinstance(self.classes, Mapping) and self.kind == "questions":
            return
        if isinstance(self.classes, Iterable) and not isinstance(self.classes, str | bytes):
            object.__setattr__(self, "classes", list(self.classes))
        elif self.classes is not None:
            raise InputError(f"classes must be a list, such as ['a', 'b'], not {self.classes!r}.")

    @property
    def has_classes(self) -> bool:
        """Whether each vote is one class of a set that all items share."""
        return self.kind in ("labels", "ordered")

    @property
    def marks(self) -> set[Any]:
        """The keys of what `missing` names."""
        several = isinstance(self.missing, Iterable) and not isinstance(self.missing, str)
        given = self.missing if several else [self.missing]
        return {label_key(np.asarray(mark).item()) for mark in given} - {None}


@dataclass(frozen=True, kw_only=True)
class Table:
    """Rows and named columns, from any file or frame.

    Attributes:
        frame: The cells. Its index numbers the rows as `locate` does.
        path: The file, if there is one.
        title: What to call the table, if not by its file's name.
        arguments: The paths or the pattern by which the user named several files.
        ids: The index of the user's frame, where it says more than the rows' positions.
        typed: False where every cell is text, as in a CSV.
        headed: False where the columns have no names, and are numbered from 0.
        indexed: The columns that `with_index` made.
        parts: The column that names each row's file or sheet, if there are several.
        tips: Column -> role -> points, in place of those of a name that the user did not give.
        levels: Column -> its cells in a header of two rows.
        folded: Column -> the columns of the file that it stands for, one for each class.
        twice: The names that more than one column had. All but the first were given a number.
        absent: Column -> a file that lacks it, of several.
        blank: The rows whose cells were all empty, which are not in `frame`.
        locate: Row number -> words such as "line 12".
    """

    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    path: Path | None = None
    title: str | None = None
    arguments: tuple[str, ...] = ()
    ids: pd.Index | None = None
    typed: bool = True
    headed: bool = True
    notices: tuple[str, ...] = ()
    indexed: tuple[Any, ...] = ()
    parts: str | None = None
    tips: Mapping[Any, Mapping[str, float]] = field(default_factory=dict)
    levels: Mapping[Any, tuple[Any, Any]] = field(default_factory=dict)
    folded: Mapping[Any, Sequence[Any]] = field(default_factory=dict)
    twice: tuple[Any, ...] = ()
    absent: Mapping[Any, str] = field(default_factory=dict)
    blank: tuple[int, ...] = ()
    locate: Callable[[int], str] = lambda row: f"row {row + 1}"

    @property
    def name(self) -> str:
        return self.title or ("The table" if self.path is None else self.path.name)

    @cached_property
    def columns(self) -> list[Any]:
        """The columns of `frame`, less those that have been folded into one."""
        hidden = {column for own in self.folded.values() for column in own} - set(self.folded)
        return [column for column in self.frame.columns.tolist() if column not in hidden]

    @cached_property
    def sample(self) -> Sample:
        return Sample.spaced(self.frame)

    def sample_around(self, columns: Sequence[Any]) -> Sample:
        """A sample in which the rows that are alike in these columns all stand together."""
        if not columns or len(self.sample) == len(self.frame):
            return self.sample
        return self._around(max(columns, key=self.sample.count))

    @cached_property
    def _around(self) -> Callable[[Any], Sample]:
        sample, frame = self.sample, self.frame
        return cache(lambda column: sample.around(column, frame))

    def tip(self, column: Any, role: str) -> float:
        """The points that its name, or else the look of its ids, gives a column in the role."""
        if column in self.tips:
            points = self.tips[column].get(role, 0)
        elif points := names.tip(column, role):
            return points
        look = None if role == "label" else names.like([*self.sample[column].values])
        return points + (0 if look is None else 1 if look == role else names.OTHER_ROLE)

    def error(self, message: str, row: int | None = None) -> InputError:
        """An error that names the file and, given a row, the line."""
        place = self.name if row is None else self.locate(int(row))
        place = place if row is None or self.title else f"{self.name}, {place}"
        return InputError(f"{place}: {message}")

    def noted(self, *notices: str) -> "Table":
        return replace(self, notices=(*self.notices, *notices)) if notices else self

    def first_of(self, rows: pd.Index) -> str:
        """Where some rows start, for a notice."""
        return f"{'first at ' * (len(rows) > 1)}{self.locate(int(rows[0]))}"

    def without_strays(
        self, rows: pd.Index, among: int, cause: str, share: float = 0.1, noun: str = "row"
    ) -> "Table":
        """With a notice that some odd rows are left out. Many of them mean a misread file."""
        if not len(rows):
            return self
        if among < 10 or len(rows) > max(1, share * among):
            raise self.error(cause, rows[0])
        place = self.first_of(rows)
        return self.noted(f"Dropped {counted(len(rows), noun)} that could not be read ({place}).")

    def where(self, kept: pd.Series | np.ndarray) -> "Table":
        """Only some of the rows."""
        return replace(self, frame=self.frame[np.asarray(kept)])

    def with_columns(self, new: Mapping[Any, Any], **changes: Any) -> "Table":
        frame = self.frame.copy(deep=False)
        for name, cells in new.items():
            frame[name] = cells
        return replace(self, frame=frame, **changes)

    def with_index(self) -> "Table":
        """The table with each level of the user's index as one more column."""
        if self.ids is None:
            return self
        new, tips = {}, dict(self.tips)
        for level, own in enumerate(self.ids.names):
            name = f"index {level or ''}".strip() if own is None else own
            if name not in self.frame:
                new[name] = self.ids.get_level_values(level)
                if own is None or names.role_of(own)[0] is None:
                    tips[name] = {"item": 0.5 if own is None else 1.5}
        return self.with_columns(new, ids=None, indexed=tuple(new), tips=tips)

    def ids_in(self, columns: Sequence[Any]) -> pd.Series:
        """The ids in a column, or those of several joined by "|". With none, the rows' numbers."""
        if not columns:
            numbers = pd.factorize(self.frame.index)[0]
            return pd.Series(numbers, self.frame.index, name="the rows' numbers")
        if tuple(columns) == self.indexed and columns[1:]:
            pairs = pd.MultiIndex.from_frame(self.frame[list(columns)]).to_flat_index()
            return pd.Series(pairs, self.frame.index, name="the index")
        return joined_ids([self.frame[column] for column in columns])

    def has(self, *wanted: str) -> bool:
        """Whether all these columns exist, in any spelling."""
        return all(self.find(name) is not None for name in wanted)

    def find(self, *wanted: str) -> Any:
        """The first of these columns that exists, in any spelling, or None."""
        return next((self._known[n] for n in map(names.plain, wanted) if n in self._known), None)

    @cached_property
    def _known(self) -> dict[str, Any]:
        return {names.plain(column): column for column in reversed(self.frame.columns.tolist())}

    def named(self, given: Any, flag: str) -> list[Any]:
        """The columns that an option names: one or several, by name or by number from 1."""
        columns = self.frame.columns
        if isinstance(given, list | tuple):
            found = [column for each in given for column in self.named(each, flag)]
        elif given in columns and (self.headed or isinstance(given, str)):
            found = [given]
        elif self.headed and (column := self.find(str(given))) is not None:
            found = [column]
        elif str(given).strip().isdecimal() and 1 <= int(given) <= len(columns):
            found = [columns[int(given) - 1]]
        elif "," in str(given):
            found = self.named(given.split(","), flag)
        else:
            raise self.error(f"{flag} names {given!r}, which is no column. {self.described}")
        whole = {column: name for name, own in self.folded.items() for column in own}
        return list(dict.fromkeys(whole.get(column, column) for column in found))

    def check_single(self, columns: Iterable[Any]) -> None:
        """Refuse a column that is about to be used, if another had the same name."""
        if clash := [column for column in columns if column in self.twice]:
            raise self.error(f"two columns are called {listed(clash, 1)}. Give each its own name.")

    def check_everywhere(self, columns: Iterable[Any]) -> None:
        """Refuse a column that is about to be used, if one of the files lacks it."""
        for column in self.absent.keys() & set(columns):
            raise InputError(
                f"{self.absent[column]}: there is no column {column!r}, which other files have. "
                "Rename its columns, or leave it out."
            )

    def by_position(self) -> pd.DataFrame:
        """The frame for rows that have no ids, where an empty one is an item like any other."""
        inner = [row for row in self.blank if row < self.frame.index[-1]]
        return self.frame.reindex(self.frame.index.union(inner)) if inner else self.frame

    @property
    def described(self) -> str:
        if self.headed:
            return f"The columns are {listed([c for c in self.frame if c not in self.folded])}."
        width = sum(not isinstance(column, str) for column in self.frame.columns)
        return f"There is no header, so name the columns by number, 1 to {width}."


def joined_ids(columns: Sequence[pd.Series]) -> pd.Series:
    if len(columns) == 1:
        return columns[0]
    parts = [column.astype("string").fillna("").str.strip() for column in columns]
    joined = parts[0]
    for part in parts[1:]:
        joined = joined + "|" + part.array
    name = "|".join(str(column.name) for column in columns)
    return joined.mask(joined == "|" * (len(parts) - 1)).rename(name)


def in_turn(columns: list[pd.Series]) -> pd.Series:
    if len({column.dtype for column in columns}) > 1:  # or else True and 1 would be one class
        columns = [(c.map(str, "ignore") if c.dtype.kind == "b" else c) for c in columns]
        columns = [column.astype(object) for column in columns]
    return pd.concat(columns)


class Long(NamedTuple):
    """A row per vote. A row with no label only says that its item and annotator exist.

    Each Series is named after where it came from, which is how the reading is told to the user.
    """

    table: Table
    item: pd.Series
    annotator: pd.Series | None  # None where the votes are anonymous
    label: pd.Series  # its index holds the rows' numbers in the table
    gold: pd.Series | None = None
    question: Any = None  # a Series, where the rows answer several
    time: pd.Series | None = None  # when each vote was cast
    grid: bool = False  # the votes came from a grid, where -1 marks a gap
    spread: Any = None  # rows x classes, where the votes are probabilities

    @property
    def rows(self) -> pd.Index:
        return self.label.index

    def take(self, rows: np.ndarray) -> "Long":
        """Some rows, by a mask or by their positions."""
        own = {k: v for k, v in self._asdict().items() if isinstance(v, pd.Series)}
        return self._replace(**{name: column.iloc[rows] for name, column in own.items()})


class Wide(NamedTuple):
    """A row per item and a column per annotator."""

    table: Table
    cells: pd.DataFrame | np.ndarray
    items: pd.Series | None = None
    names: dict[int, Any] | None = None  # where the format numbers its classes, with -1 for none
    spread: Any = None  # cells x classes, where the votes are probabilities
    grid: bool = True

    @property
    def rows(self) -> pd.Index:
        return getattr(self.cells, "index", pd.RangeIndex(len(self.cells)))


class Reading(NamedTuple):
    """The cells that were found in a source, and the options that would find them again."""

    title: str
    raw: Long | Wide
    pins: Mapping[str, Any]


def choose_question(table: Table, questions: Sequence[Any], wanted: Any, hint: str = "") -> Any:
    """The one question to read. Every source that may hold several comes through here."""
    if not len(questions):
        raise table.error("there are no votes, since no question has been answered with a choice.")
    if wanted is None and len(questions) == 1:
        return questions[0]
    if wanted is None:
        raise table.error(
            f"there are several questions: {listed(questions, 30)}. "
            f"Choose one with --question, or read all with --kind questions.{hint}"
        )
    for same in (str, names.plain):
        for question in questions:
            if same(question) == same(wanted):
                return question
    raise table.error(
        f"there is no question {wanted!r}. Give --question one of {listed(questions, 30)}."
    )
