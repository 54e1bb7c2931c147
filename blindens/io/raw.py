"""What passes between the steps of reading: a `Table` goes to a `Format`, which finds the votes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import listed
from blindens.data.votes import Ticks
from blindens.io.names import plain
from blindens.io.sample import Sample
from blindens.io.values import label_key

ROLES = ("item", "annotator", "label")
REPEATS = ("distinct", "all", "first", "last", "error")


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
        ids: The index of the user's frame, where it says more than the rows' positions.
        typed: False where every cell is text, as in a CSV.
        headed: False where the columns have no names, and are numbered from 0.
        form: The format, where opening the file has already told it.
        pins: The options that would repeat what a format has chosen.
        twice: The names that more than one column had. All but the first were given a number.
        blank: The rows whose cells were all empty, which are not in `frame`.
        several_choices: Whether a vote may tick several options.
        locate: Row number -> words such as "line 12".
    """

    frame: pd.DataFrame
    path: Path | None = None
    title: str | None = None
    ids: pd.Index | None = None
    typed: bool = True
    headed: bool = True
    form: str | None = None
    notices: tuple[str, ...] = ()
    pins: dict[str, Any] = field(default_factory=dict)
    twice: tuple[Any, ...] = ()
    blank: tuple[int, ...] = ()
    several_choices: bool = False
    locate: Callable[[int], str] = lambda row: f"row {row + 1}"

    @property
    def name(self) -> str:
        return self.title or ("The table" if self.path is None else self.path.name)

    @property
    def has_names(self) -> bool:
        """Whether the columns have names, and not only numbers."""
        return self.headed and any(isinstance(column, str) for column in self.frame.columns)

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.frame)

    def error(self, message: str, row: int | None = None) -> InputError:
        """An error that names the file and, given a row, the line."""
        place = self.name if row is None else self.locate(int(row))
        place = place if row is None or self.title else f"{self.name}, {place}"
        return InputError(f"{place}: {message}")

    def with_rows(self) -> "Table":
        """The table, unless it is empty."""
        if self.frame.empty and (self.path is not None or self.frame.columns.empty):
            raise self.error("there are no votes, since the table is empty.")
        return self

    def noted(self, *notices: str) -> "Table":
        return replace(self, notices=(*self.notices, *notices))

    def pinned(self, **chosen: Any) -> "Table":
        """Record a question, or lists of columns, as the options would give them."""
        by_number = not self.headed and self.path is not None
        for option, value in chosen.items():
            if isinstance(value, list):
                spelt = [c + 1 if by_number and isinstance(c, int) else c for c in value]
                chosen[option] = spelt or None
        return replace(self, pins=self.pins | chosen)

    def where(self, kept: pd.Series | np.ndarray) -> "Table":
        """Only some of the rows."""
        kept = np.asarray(kept)
        return replace(
            self, frame=self.frame[kept], ids=None if self.ids is None else self.ids[kept]
        )

    def with_index(self) -> "Table":
        """The table with the named levels of the user's index as columns."""
        if self.ids is None:
            return self
        frame = self.frame.copy(deep=False)
        for name in self.ids.names:
            if name is not None and name not in frame:
                frame[name] = self.ids.get_level_values(name)
        return replace(self, frame=frame)

    def ids_in(self, columns: list[Any]) -> pd.Series:
        """The ids in a column, or those of several columns joined by "|"."""
        if len(columns) == 1:
            return self.frame[columns[0]]
        parts = [self.frame[column].astype("string").fillna("").str.strip() for column in columns]
        joined = parts[0].str.cat(parts[1:], sep="|").rename("|".join(map(str, columns)))
        return joined.mask(joined == "|" * (len(parts) - 1))

    def has(self, *names: str) -> bool:
        """Whether all these columns exist, in any spelling."""
        return all(self.find(name) is not None for name in names)

    def find(self, *names: str) -> Any:
        """The first of these columns that exists, in any spelling, or None."""
        return next((self._known[plain(n)] for n in names if plain(n) in self._known), None)

    @cached_property
    def _known(self) -> dict[str, Any]:
        return {plain(column): column for column in reversed(self.frame.columns.tolist())}

    def named(self, given: Any, flag: str) -> list[Any]:
        """The columns that an option names: one or several, by name or by number from 1."""
        if isinstance(given, list | tuple):
            return [column for each in given for column in self.named(each, flag)]
        columns = self.frame.columns
        if given in columns and (self.headed or self.path is None or isinstance(given, str)):
            return [given]
        if self.headed and (column := self.find(str(given))) is not None:
            return [column]
        if str(given).strip().isdecimal() and 1 <= int(given) <= len(columns):
            return [columns[int(given) - 1]]
        if "," in str(given):
            return self.named(given.split(","), flag)
        raise self.error(f"{flag} names {given!r}, which is no column. {self.describe_columns()}")

    def check_single(self, columns: Iterable[Any]) -> None:
        """Refuse a column that is about to be used, if another had the same name."""
        if clash := [column for column in columns if column in self.twice]:
            raise self.error(f"two columns are called {listed(clash, 1)}. Give each its own name.")

    def by_position(self) -> pd.DataFrame:
        """The frame for rows that have no ids, where an empty one is an item like any other."""
        inner = [row for row in self.blank if row < self.frame.index[-1]]
        return self.frame.reindex(self.frame.index.union(inner)) if inner else self.frame

    def describe_columns(self) -> str:
        if self.headed:
            return f"The columns are {listed(self.frame.columns)}."
        width = sum(not isinstance(column, str) for column in self.frame.columns)
        return f"There is no header, so name the columns by number, 1 to {width}."


class Long(NamedTuple):
    """A row per vote. A row with no label only says that its item and annotator exist.

    Each Series is named after where it came from, which is how the reading is told to the user.
    """

    table: Table
    item: pd.Series
    annotator: pd.Series | None  # None where the votes are anonymous
    label: pd.Series  # its index holds the rows' numbers in the table
    gold: pd.Series | None = None  # per row
    grid: bool = False  # the votes came from a grid, where -1 marks a gap
    question: Any = None  # a Series, where the rows answer several
    spread: Any = None  # rows x classes, where the votes are probabilities


class Wide(NamedTuple):
    """A row per item and a column per annotator."""

    table: Table
    cells: pd.DataFrame | np.ndarray
    items: pd.Series | pd.Index | None = None
    names: dict[int, Any] | None = None  # where the format numbers its classes, with -1 for none
    spread: Any = None  # cells x classes, where the votes are probabilities


class Reading(NamedTuple):
    """What a format found in a source."""

    format: str
    title: str
    raw: Long | Wide


class Format(NamedTuple):
    """One way to lay out votes.

    Attributes:
        title: What the summary calls it.
        recognises: Whether the table, with the user's options, speaks for this format.
        read: The votes. It stops if the table could as well be read in another way.
    """

    title: str
    recognises: Callable[[Table, Options], bool]
    read: Callable[[Table, Options], Long | Wide]


class SeveralQuestions(InputError):
    """A source holds these questions, and none was chosen."""

    questions: Sequence[Any]


def choose_question(table: Table, questions: Sequence[Any], wanted: Any, hint: str = "") -> Any:
    """The one question to read. Every format that may hold several comes through here."""
    if not len(questions):
        raise table.error("there are no votes, since no question has been answered with a choice.")
    if wanted is None and len(questions) == 1:
        return questions[0]
    if wanted is None:
        message = (
            f"there are several questions: {listed(questions, 30)}. "
            f"Choose one with --question, or read all with --kind questions.{hint}"
        )
        error = SeveralQuestions(str(table.error(message)))
        error.questions = questions
        raise error
    for same in (str, plain):
        for question in questions:
            if same(question) == same(wanted):
                return question
    raise table.error(
        f"there is no question {wanted!r}. Give --question one of {listed(questions, 30)}."
    )
