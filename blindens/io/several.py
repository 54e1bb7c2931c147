"""Several files as one table: a file per batch, or a file per annotator."""

import glob
import re
from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few
from blindens.io import items, names
from blindens.io.cells import encode_ids
from blindens.io.formats import TOOLS, format_of, lists, long, read_as, slots
from blindens.io.raw import Long, Options, Table, Wide
from blindens.io.readers.layouts import by_name
from blindens.io.readers.spreads import summing_to_one
from blindens.io.sample import distinct
from blindens.io.tables import open_source
from blindens.io.voters import has_voters

_TABLE = re.compile(
    r"(?i)\.(csv|tsv|txt|jsonl?|ndjson|parquet|feather|xlsx|npy)(\.(gz|bz2|xz|zip))?$"
)
MOST_NOTICES = 5
_BESIDE = {"readme", "license", "licence", "features", "groups", "config", "metadata"}
_BESIDE |= {"metrics", "summary", "stats"}


def paths_in(source: Any) -> list[Path] | None:
    """The files of a list, a folder or a pattern. None if the source is not one of these."""
    if isinstance(source, list | tuple):
        if not source or not all(isinstance(each, str | PathLike) for each in source):
            return None
        paths = (p for each in source for p in paths_in(each) or [Path(each).expanduser()])
        return list(dict.fromkeys(paths))
    if not isinstance(source, str | PathLike):
        return None
    if (path := Path(source).expanduser()).is_dir():
        inside = (each for each in path.rglob("*") if _TABLE.search(each.name) and each.is_file())
        found = [p for p in inside if not re.search(r"(^|/)[.~_]", p.relative_to(path).as_posix())]
        if not found:
            raise InputError(f"{path} is a folder with no table in it. Name a file.")
        return sorted(found)
    if path.exists() or not glob.has_magic(str(path)):
        return None
    if not (found := [Path(name) for name in glob.glob(str(path), recursive=True)]):  # noqa: PTH207
        raise InputError(f"There is no file {path}. Check the pattern.")
    return sorted(each for each in found if each.is_file())


def would_list(source: Any, path: Path) -> bool:
    """Whether a new file at `path` would lie in a folder of the source, or match its pattern."""
    if isinstance(source, list | tuple):
        return any(would_list(each, path) for each in source)
    pattern, path = (Path(each).expanduser().resolve() for each in (source, path))
    if pattern.exists():
        return pattern in path.parents
    if "**" in pattern.parts:
        return fnmatchcase(path.as_posix(), pattern.as_posix().replace("**/", "*"))
    return path.match(str(pattern))


def _stem(path: Path) -> str:
    return _TABLE.sub("", path.name)


def _short_names(paths: list[Path]) -> list[str]:
    """Each file's name without its extension, and with its folders where they differ."""
    stems = [_stem(path) for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    parts = [(*path.resolve().parent.parts, stem) for path, stem in zip(paths, stems, strict=True)]
    common = set.intersection(*map(set, parts))
    short = ["/".join(part for part in own if part not in common) for own in parts]
    return short if len(set(short)) == len(short) and all(short) else list(map(str, paths))


def _opened(path: Path) -> Table:
    if not isinstance(table := open_source(path), Table):
        if not isinstance(table, np.ndarray) or table.ndim not in (1, 2):
            raise InputError(f"{path.name} is no table, so name it alone, or leave it out.")
        table = Table(frame=pd.DataFrame(table), path=path, headed=False)
    if table.frame.empty:
        raise table.error("there are no votes, since the table is empty. Leave it out.")
    if table.ids is None:
        return table
    named = replace(table, ids=table.ids.set_names([name or "item" for name in table.ids.names]))
    return replace(named.with_index(), ids=None)


def _are_annotators(tables: list[Table], options: Options) -> bool:
    """Whether each file has one column of votes, and does not say whose they are."""
    first, second = tables[:2]
    columns = list(first.frame.columns)
    if options.annotator is not None or options.format not in (None, "long"):
        return False
    if any(f.recognises(first, options) for f in (*TOOLS.values(), lists.FORMAT, slots.FORMAT)):
        return False
    item = long.named_for(columns, "item")[:1]
    if who := long.named_for(columns, "annotator")[:1]:
        # A `model` that two files have on the same items is what was judged, and not the judge.
        if names.means(who[0], "rater") or not item or not second.has(*item, *who):
            return False
        own, other = (set(t.ids_in([t.find(c) for c in (*item, *who)])) for t in (first, second))
        return len(own & other) > len(own) / 2
    if options.label is not None or len(columns) == 1 or _fills_a_row(first, options):
        return True
    labelled = names.candidates(columns, "label")  # beside it may stand a draft, or the truth
    timed = [c for c in columns if names.ends_in(names.without_probability(c), "measure")]
    return not has_voters(first, [*item, *labelled, *timed])


def _fills_a_row(table: Table, options: Options) -> bool:
    """Whether a row's columns are one annotator's probabilities, or its answers to questions."""
    columns = list(table.frame.columns)
    if options.kind == "questions":
        return not names.like_annotators([c for c in columns if not names.is_id(c)])
    return options.kind == "probabilities" and bool(
        names.probability_columns(columns) or summing_to_one(table, by_name(table, columns))
    )


def _as_votes(table: Table, count: int, options: Options) -> Table:
    """One annotator's file, with names for two columns, and with ids if it has none."""
    frame, whole = table.frame, _fills_a_row(table, options)
    if frame.shape[1] == 2 and options.item is None and options.label is None and not whole:
        first, second = frame.columns
        swapped = names.is_id(second) and not names.is_id(first)
        if swapped or not names.means(first, "vote"):
            roles = ["label", "item"] if swapped else ["item", "label"]
            return replace(table, frame=frame.set_axis(roles, axis=1), headed=True)
    if frame.shape[1] == 1 and not whole:
        frame = table.by_position().set_axis(["label"], axis=1)
    elif (
        options.item is not None
        or not table.headed
        or any(map(names.is_id, frame.columns))
        or (distinct(frame.iloc[:, 0]) == len(frame) and not names.class_in(frame.columns[0]))
    ):
        return table
    if len(frame) != count:
        raise table.error(
            f"there are {len(frame):,} rows, and {count:,} in the first file. With no ids they "
            "cannot be lined up: add a column of item ids, or name it with --item."
        )
    return replace(table, frame=frame.assign(item=range(count)), headed=True)


def _like_the_first(table: Table, options: Options) -> Options:
    """Where a row is an item, ids that recur in another file must not count against the layout."""
    if options.kind not in ("labels", "ordered"):
        return options
    try:
        name = format_of(table, options)
        if name not in ("wide", "lists", "slots", "counts", "patterns"):
            return options
        return replace(
            options, format=name, item=read_as(name, table, options).table.pins.get("item")
        )
    except InputError:  # the files may be clear together, and if not, they say so then
        return options


def _stacked(tables: list[Table], starts: list[int]) -> Table:
    """The tables' rows, one after another. Errors still name each row's own file and line."""
    first = tables[0]
    for table in tables:
        own, usual = table.frame.columns, first.frame.columns
        if own.intersection(usual).empty or (not first.headed and len(own) != len(usual)):
            raise table.error(
                f"the columns are not those of {first.name}. {table.describe_columns()} "
                "Name only files that are laid out alike."
            )

    def locate(row: int) -> str:
        place = bisect_right(starts, row) - 1
        own = tables[place]
        return f"{own.name}, {own.locate(own.frame.index[row - starts[place]])}"

    notices = [f"{table.name}: {notice}" for table in tables for notice in table.notices]
    return Table(
        frame=pd.concat([table.frame for table in tables], ignore_index=True),
        path=first.path,
        title=first.name + f" and {counted(len(tables) - 1, 'more file')}" * (len(tables) > 1),
        typed=all(table.typed for table in tables),
        headed=first.headed,
        form=first.form if all(table.form == first.form for table in tables) else None,
        notices=_at_most(notices),
        twice=tuple(name for table in tables for name in table.twice),
        locate=locate,
    )


def _at_most(notices: list[str]) -> tuple[str, ...]:
    rest = len(notices) - MOST_NOTICES
    more = [f"There are {rest:,} more such notices of other files."] * (rest > 0)
    return (*notices[:MOST_NOTICES], *more)


def _spelt_alike(tables: list[Table]) -> list[Table]:
    """`ID` in one file and `id` in the next are one column."""
    known = {str(column).casefold(): column for column in tables[0].frame.columns}

    def alike(frame: pd.DataFrame) -> pd.DataFrame:
        usual = {column: known.get(str(column).casefold(), column) for column in frame.columns}
        return frame.rename(columns={c: name for c, name in usual.items() if name not in frame})

    return [replace(table, frame=alike(table.frame)) for table in tables]


def _is_beside_votes(path: Path) -> bool:
    """Whether the name is that of the truth, or of other files that come with votes."""
    stem = _stem(path)
    named = names.is_derived(stem) or names.rank(stem, "truth") is not None
    return names.plain(stem) in _BESIDE or path.name == "label.json" or (named and len(stem) > 1)


class Several:
    """Files that are read together.

    Attributes:
        table: All their rows. It has a column of the files' names if an option asks for that.
        options: The options to read it with.
        per_annotator: Whether each file is one annotator's.
    """

    def __init__(self, paths: list[Path], options: Options) -> None:
        kept = [path for path in paths if not _is_beside_votes(path)] or paths
        tables = _spelt_alike([_opened(path) for path in kept])
        self.per_annotator = len(tables) > 1 and _are_annotators(tables, options)
        if self.per_annotator:
            tables = [_as_votes(each, len(tables[0].by_position()), options) for each in tables]
        self._guessed = options.format is None and options.annotator is None
        self._tables, self._names = tables, np.array(_short_names(kept), object)
        self._starts = np.cumsum([0, *(len(table.frame) for table in tables)]).tolist()
        table = _stacked(tables, self._starts)
        if beside := [path.name for path in paths if path not in kept]:
            table = table.noted(f"Left out {few(beside)}, by name no file of votes.")
        self._column = "source_file" if table.has("file") else "file"
        if self.per_annotator:
            options = replace(options, format="long", annotator=self._column)
        elif self._column not in str(options.item):
            options = _like_the_first(tables[0], options)
        if self._column in re.split(r"\W+", f"{options.annotator} {options.item}"):
            files = {self._column: self._file_of(table.frame.index)}
            table = replace(table, frame=table.frame.assign(**files))
        self.table, self.options = table, options

    def _file_of(self, rows: pd.Index) -> np.ndarray:
        return self._names[np.searchsorted(self._starts, rows, "right") - 1]

    def checked(self, raw: Long | Wide) -> Long | Wide:
        """The votes, with a notice of ids that are in too few of the files, or in too many."""
        if isinstance(raw, Long):
            self._check_columns([each.name for each in raw[1:4] if each is not None])
        ids = raw.item if isinstance(raw, Long) else raw.items
        if not isinstance(ids, pd.Series):
            notice = "The rows have no ids, so each file's rows were taken as new items."
            return raw._replace(table=raw.table.noted(notice)) if self._tables[1:] else raw
        item = encode_ids(ids, raw.table, sort=False)
        rows = raw.label.index if isinstance(raw, Long) else ids.index
        pairs = pd.DataFrame({"item": item.codes, "file": self._file_of(rows)})[item.codes >= 0]
        once = pairs.drop_duplicates()
        files = np.bincount(once["item"], minlength=len(item.values))
        if not self.per_annotator:
            if isinstance(raw, Long) and self.options.annotator == self._column:
                return raw._replace(
                    annotator=pd.Series(self._file_of(rows), rows, name=self._column)
                )
            return self._pooled(raw, item.values[files > 1], len(files), ids.name)
        repeated = len(once) < items.SHARED * len(pairs) and getattr(raw, "question", None) is None
        if repeated and self.options.repeats == "distinct":
            raise raw.table.error(
                "a file has several votes on an item, and no column names the annotators. Give "
                "--format anonymous or, if each file is one annotator's, --repeats all."
            )
        if isinstance(raw, Long) and self.options.kind == "labels" and not self.options.classes:
            self._check_labels(raw.label.name)
        notices = [
            f"The ids do not line up: {name} {faults}."
            for name, own in once.groupby("file", sort=False)["item"]
            if (faults := _strays(own.to_numpy(), files, item.values))
        ]
        return raw._replace(table=raw.table.noted(*_at_most(notices)))

    def _pooled(self, raw: Long | Wide, again: pd.Index, count: int, name: Any) -> Long | Wide:
        """Batches' votes, with a notice of the items that are in several of them."""
        if again.empty:
            return raw
        alike = len({frozenset(table.frame.columns) for table in self._tables}) == 1
        if isinstance(raw, Wide) and alike and len(again) > count / 2 and self._guessed:
            raise raw.table.error(
                "the files have the same columns and the same items. If each is one annotator's, "
                "name the column of votes with --label. If not, give --format wide."
            )
        alone = (
            isinstance(raw, Long)
            and raw.annotator is not None
            and distinct(raw.annotator.dropna()) == 1
        )
        if (
            alone
            and len(again) > count / 2
            and self._guessed
            and self.options.repeats == "distinct"
        ):
            raise raw.table.error(
                "the files have the same items, and all name the same annotator. If each is "
                f"another person's, give --annotator {self._column}; if not, --repeats last."
            )
        notice = (
            f"Pooled the votes on {counted(len(again), 'item')} in several files: {few(again)}."
        )
        if name in self.table.frame:
            notice += f" If the ids start anew in each file, give --item {self._column},{name}."
        return raw._replace(table=raw.table.noted(notice))

    def _check_labels(self, column: Any) -> None:
        """A file with labels all its own holds no votes, or spells them in another way."""
        labels = [
            set(t.sample.labels(column)) if column in t.frame else set() for t in self._tables
        ]
        users = Counter(key for own in labels for key in own)
        for table, own in zip(self._tables, labels, strict=True):
            if len(own) > 1 and all(users[key] == 1 for key in own) and max(users.values()) > 1:
                raise table.error(
                    f"no other file has any of these labels: {few(sorted(map(str, own)))}. Leave "
                    "the file out, spell its labels as the others do, or give --classes."
                )

    def _check_columns(self, used: list[Any]) -> None:
        used = [column for column in used if column in self.table.frame and column != self._column]
        for table in self._tables:
            if lacking := [column for column in used if column not in table.frame]:
                raise table.error(
                    f"there is no column {few(lacking)}, which other files have. Rename its "
                    "columns, or leave it out."
                )


def _strays(own: np.ndarray, files: np.ndarray, ids: pd.Index) -> str:
    """How one file's items differ from the others'. `files` counts the files with each item."""
    absent, alone = np.setdiff1d(np.flatnonzero(files > 1), own), own[files[own] == 1]
    faults = [f"lacks {counted(len(absent), 'id')} ({few(ids[absent])})"] if len(absent) else []
    if len(alone):
        faults.append(f"has {counted(len(alone), 'id')} that no other file has ({few(ids[alone])})")
    return " and ".join(faults)
