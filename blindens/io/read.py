"""Opening a file, a frame or an array, and finding the votes in it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.wording import counted, few
from blindens.io import names
from blindens.io.cells import encode_ids
from blindens.io.exports import cla
from blindens.io.reader import FORMATS, Reader
from blindens.io.sample import distinct
from blindens.io.sources.opening import array_in, path_of
from blindens.io.sources.rows import at_most
from blindens.io.sources.several import open_votes
from blindens.io.table import Long, Options, Reading, Table, Wide


def read(source: Any, options: Options, reader: Reader) -> Reading:
    """Open the source, and find its votes."""
    found = open_votes(source, options)
    table = found if isinstance(found, Table) else Table(path=path_of(source), headed=False)
    if options.format is not None:
        known = {names.plain(name): name for name in FORMATS}
        if names.plain(options.format) not in known:
            raise table.error(
                f"there is no format {options.format!r}. The formats are {', '.join(FORMATS)}."
            )
        options = replace(options, format=known[names.plain(options.format)])
    if isinstance(found, Table):
        reading = reader.table(found.with_index(), options)
        return reading if found.parts is None else _of_several(reading, options)
    if isinstance(found, np.ndarray):
        return reader.array(found, table, options)
    if options.has_classes and ("user_labels" in found or options.format == "cla"):
        return Reading("CLA data", cla.read(found, table), {"format": "cla"})
    return reader.array(array_in(found, "votes", table.path), table, options)


def _of_several(reading: Reading, options: Options) -> Reading:
    """The votes of several files, with a notice of ids that are in too few of them, or too many."""
    raw, table = reading.raw, reading.raw.table
    if (ids := raw.item if isinstance(raw, Long) else raw.items) is None:
        notice = "The files have no item ids, so every row of every file was read as another item."
        return reading._replace(raw=raw._replace(table=table.noted(notice)))
    if table.parts not in table.frame:
        return reading
    item, parts = encode_ids(ids, table, sort=False), table.frame[table.parts]
    parts = parts[~parts.index.duplicated()].loc[ids.index]
    once = pd.DataFrame({"item": item.codes, "file": parts.array})
    once = once[item.codes >= 0].drop_duplicates()
    files = np.bincount(once["item"], minlength=len(item.values))
    if isinstance(raw, Long) and raw.annotator is not None and raw.annotator.name == table.parts:
        _check_labels(raw, options)
        notices = [
            f"The files' item ids do not line up: {name} {faults}. All votes were kept."
            for name, own in once.groupby("file", sort=False, observed=True)["item"]
            if (faults := _strays(own.to_numpy(), files, item.values))
        ]
        table, who = table.noted(*at_most(notices)), raw.annotator.astype(object)
        raw = raw._replace(table=table, annotator=who)
        return reading._replace(title=f"a {table.parts} per annotator", raw=raw)
    return reading._replace(raw=_pooled(raw, ids, item.values[files > 1], len(files), options))


def _pooled(raw: Long | Wide, ids: pd.Series, again: pd.Index, count: int, options: Options) -> Any:
    """Batches' votes, with a notice of the items that are in several of them."""
    table = raw.table
    alone = isinstance(raw, Long) and raw.annotator is not None and distinct(raw.annotator) == 1
    guessed = options.annotator is None and options.repeats == "distinct"
    if alone and guessed and len(again) > count / 2:
        raise table.error(
            "the files have the same items, and all name the same annotator. If each is "
            f"another person's, give --annotator {table.parts}; if not, --repeats last."
        )
    notice = f"Pooled the votes on {counted(len(again), 'item')} whose id is in several files"
    notice += f": {few(again)}."
    if ids.name in table.columns:
        notice += f" If the ids start anew in each file, give --item {table.parts},{ids.name}."
    return raw._replace(table=table.noted(*[notice] * (len(again) > 0)))


def _check_labels(raw: Any, options: Options) -> None:
    """A file with labels all its own holds no votes, or spells them in another way."""
    if options.kind != "labels" or options.classes:
        return
    cells = raw.label.head(10**6).map(str, na_action="ignore").str.strip().str.casefold()
    pairs = pd.DataFrame({"label": cells.array, "file": raw.annotator.array[: len(cells)]})
    pairs = pairs.dropna().drop_duplicates()
    shared = pairs.duplicated("label", keep=False)
    for _, own in pairs.groupby("file", observed=True)["label"]:
        if len(own) > 1 and shared.any() and not shared[own.index].any():
            raise raw.table.error(
                f"no other file has any of this one's labels: {few(sorted(own))}. Leave it out, "
                "spell its labels as the others do, or give --classes.",
                cells.index[own.index[0]],
            )


def _strays(own: np.ndarray, files: np.ndarray, ids: pd.Index) -> str:
    """How one file's items differ from the others'. `files` counts the files with each item."""
    absent, alone = np.setdiff1d(np.flatnonzero(files > 1), own), own[files[own] == 1]
    faults = [f"lacks {counted(len(absent), 'id')} ({few(ids[absent])})"] if len(absent) else []
    if len(alone):
        faults.append(f"has {counted(len(alone), 'id')} that no other file has ({few(ids[alone])})")
    return " and ".join(faults)
