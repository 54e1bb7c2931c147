"""A list, a folder, a pattern or a zip of files, as one table with a column of their names."""

import glob
import re
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few
from blindens.io import names
from blindens.io.sources import files
from blindens.io.sources.opening import Opened, from_bytes, from_memory, path_of
from blindens.io.sources.rows import stacked
from blindens.io.sources.workbook import is_beside_votes
from blindens.io.table import Options, Table

_TABLE = re.compile(
    r"(?i)\.(csv|tsv|txt|jsonl?|ndjson|parquet|feather|arrow|xlsx|npy)(\.(gz|bz2|xz|zip))?$"
)
_BESIDE = "label.json", "dataset_info.json", "state.json"  # of WRENCH, and of Hugging Face


def open_votes(source: Any, options: Options) -> Opened:
    """Whatever holds the votes, as one table or as the arrays in it."""
    paths = paths_in(source) or ([] if (path := path_of(source)) is None else [path])
    if not paths:
        return from_memory(source)
    members: Mapping[Path, bytes | None] = dict.fromkeys(paths)
    if len(paths) == 1:
        if not isinstance(found := from_bytes(files.contents(paths[0]), paths[0], options), list):
            return found
        members = {path: data for path, data in found if _is_table(path.name) and data}
        members = members or dict(found)
    given = source if isinstance(source, list | tuple) else [source]
    return replace(_together(members, options), arguments=tuple(map(str, given)))


def _together(members: Mapping[Path, bytes | None], options: Options) -> Table:
    kept = [path for path in members if not _is_beside(path)] or list(members)
    tables = _with_ids(_named_alike([_opened(path, members[path], options) for path in kept]))
    title = tables[0].name + f" and {counted(len(kept) - 1, 'more file')}" * (len(kept) > 1)
    table = stacked(dict(zip(_short_names(kept), tables, strict=True)), "file", title)
    beside = sorted(path.name for path in members.keys() - kept)
    notice = f"Left out {few(beside)}, since a file with such a name seldom holds votes."
    return table.noted(notice) if beside else table


def _is_table(name: str) -> bool:
    """Label Studio's storage numbers its files, and gives them no extension."""
    return bool(_TABLE.search(name) or name.isdecimal()) and name[0] not in ".~_"


def _is_beside(path: Path) -> bool:
    return path.name in _BESIDE or is_beside_votes(_TABLE.sub("", path.name))


def paths_in(source: Any) -> list[Path] | None:
    """The files of a list, a folder or a pattern. None if the source is not one of these."""
    if isinstance(source, list | tuple):
        if not source or not all(isinstance(each, str | PathLike) for each in source):
            return None
        paths = (p for each in source for p in paths_in(each) or [Path(each).expanduser()])
        return list(dict.fromkeys(paths))
    if (path := path_of(source)) is None:
        return None
    if not path.is_dir() and (path.exists() or not glob.has_magic(str(path))):
        return None
    if not (found := sorted(filter(Path.is_file, _listed(path)))):
        if path.is_dir():
            raise InputError(f"{path} is a folder with no table in it. Name a file.")
        raise InputError(f"There is no file {path}. Check the pattern.")
    return found


def _listed(path: Path) -> list[Path]:
    if not path.is_dir():
        return list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    inside = (each for each in path.rglob("*") if _is_table(each.name))
    return [own for own in inside if not re.search(r"(^|/)[.~_]", own.relative_to(path).as_posix())]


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


def _short_names(paths: list[Path]) -> list[str]:
    """Each file's name without its extension, and with its folders where they differ."""
    stems = [_TABLE.sub("", path.name) for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    parts = [(*path.resolve().parent.parts, stem) for path, stem in zip(paths, stems, strict=True)]
    common = set.intersection(*map(set, parts))
    short = ["/".join(part for part in own if part not in common) for own in parts]
    return short if len(set(short)) == len(short) and all(short) else list(map(str, paths))


def _opened(path: Path, data: bytes | None, options: Options) -> Table:
    table = from_bytes(files.contents(path) if data is None else data, path, options)
    if isinstance(table, np.ndarray) and table.ndim in (1, 2):
        table = Table(frame=pd.DataFrame(table), path=path, headed=False)
    if not isinstance(table, Table):
        raise InputError(f"{path.name} is no table, so name it alone, or leave it out.")
    if table.frame.empty:
        raise table.error("there are no votes, since the table is empty. Leave it out.")
    return table.with_index()


def _named_alike(tables: list[Table]) -> list[Table]:
    """`ID` in one file and `id` in the next are one column, and so are the second of two."""
    first, known = tables[0], {str(column).casefold(): column for column in tables[0].columns}

    def alike(table: Table) -> Table:
        own = [known.get(str(column).casefold(), column) for column in table.columns]
        if len(own) == len(known) < 3 and len({*own} - {*first.columns}) == 1:
            own = first.columns
        if {*own}.isdisjoint(first.columns) or not (first.headed or own == first.columns):
            raise table.error(
                f"the columns are not those of {first.name}. {table.described} "
                "Name only files that are laid out alike."
            )
        if len({*own}) < len(own):
            return table
        return replace(table, frame=table.frame.set_axis(own, axis=1))

    return list(map(alike, tables))


def _with_ids(tables: list[Table]) -> list[Table]:
    """Files of equal length with no column that could be of ids get one of their rows' numbers."""
    first, frames = tables[0], [table.by_position() for table in tables]
    plain = [column for column in first.columns if not first.sample[column].fractional]
    varied = any(first.sample.count(column) > 12 for column in plain)
    keyed = varied or any(first.tip(column, "item") > 0 for column in first.columns)
    voters = [c for c in plain if not names.is_extra(c) and first.tip(c, "label") <= 0]
    keyed = keyed or (len(voters) > 2 and first.sample.share_values(voters))  # batches
    odd = next((k for k, frame in enumerate(frames) if len(frame) != len(frames[0])), 0)
    if first.columns[1:] and (keyed or odd):
        return tables
    if odd:
        raise tables[odd].error(
            f"there are {len(frames[odd]):,} rows, and {len(frames[0]):,} in the first file. "
            "With no ids they cannot be lined up: add a column of item ids."
        )
    tips = {"row": {"item": 0.5, "annotator": names.NO_ROLE, "label": names.NO_ROLE}}
    numbered = (frame.assign(row=range(len(frame))) for frame in frames)
    return [replace(t, frame=frame, tips=tips) for t, frame in zip(tables, numbered, strict=True)]
