"""An export's items are what was shown to the annotators, whatever ids the tool gave its tasks."""

import re
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.wording import counted
from blindens.io import names
from blindens.io.sample import distinct, factorized
from blindens.io.table import Options, Table, joined_ids
from blindens.io.values import blanks, is_nested, is_time, parsed

MOST_VISITS = 5  # if the same inputs were met or posted more often, the export has lost some inputs


def items_in(
    table: Table, options: Options, ids: pd.Series, inputs: pd.DataFrame, who: Any = None
) -> tuple[Table, pd.Series]:
    """Each row's item. Reposted inputs are one, and one id for different inputs is several."""
    if options.item is not None:
        key = re.sub(r"(?i)^(input|data|meta|fields|metadata)[.:]", "", str(options.item))
        own = [column for column in inputs if names.plain(column) == names.plain(key)]
        if own and options.item not in table.columns:
            return table, inputs[own[0]]
        return table, table.ids_in(table.named(options.item, "--item"))
    shown = identifying(inputs)
    if blanks(ids).any() and shown is not None:
        return table, shown
    if blanks(ids).all():
        return table, table.ids_in([])
    if shown is None or blanks(shown).any() or distinct(shown) < 2:
        return table, ids
    tasks, items, both = distinct(ids), distinct(shown), distinct(ids, shown)
    visits = 0 if who is None else len(who) / distinct(shown, who)
    if tasks == items == both or visits > MOST_VISITS or tasks / items > max(MOST_VISITS, items):
        return table, ids
    table = table.noted(
        f"Read {counted(tasks, 'task')} as {counted(items, 'item')}, one for each different input "
        f"that was shown. To keep the tool's own tasks as the items, give --item {ids.name}."
    )
    if both > tasks or 2 * items <= tasks:
        return table, shown
    codes = factorized(shown)[0]  # a few were posted twice, so most items can keep their ids
    return table, ids.iloc[np.unique(codes, return_index=True)[1][codes]].set_axis(ids.index)


def identifying(inputs: pd.DataFrame) -> pd.Series | None:
    """The input that tells the items apart or, if none does so alone, all that vary."""
    fields = [_as_shown(cells) for _, cells in inputs.items() if not _is_books(cells)]
    fields = sorted(fields, key=lambda cells: names.is_extra(cells.name))
    if all(names.is_truth(cells.name) for cells in fields):
        return None
    together, sizes = distinct(*fields), [distinct(cells) for cells in fields]
    if enough := [cells for cells, size in zip(fields, sizes, strict=True) if size == together]:
        return min(enough, key=lambda cells: not names.is_id(cells.name))
    varying = [cells for cells, size in zip(fields, sizes, strict=True) if size > 1]
    return joined_ids(varying or fields)


def _is_books(cells: pd.Series) -> bool:
    """Inputs also keep the requester's books: the batch, its date, whom it was meant for, gold."""
    name, empty = cells.name, blanks(cells)
    if empty.all() or (names.is_truth(name) and empty.any()):
        return True
    posting = names.mentions(name, "repeat") or "batch" in names.words(name)
    posting = posting or is_time(str(cells.iloc[0]))
    return (posting and names.tip(name, "item") < 1.3) or names.tip(name, "annotator") >= 2


def _as_shown(cells: pd.Series) -> pd.Series:
    """Less the spaces that a page does not show, and Label Studio's path for each upload."""
    if cells.dtype == object and any(map(is_nested, cells)):
        cells = cells.map(str, na_action="ignore")
    if pd.api.types.infer_dtype(cells) == "string":
        cells = cells.str.replace("[\\s\u00a0]+", " ", regex=True).str.strip()
    if str(cells.iloc[0] if len(cells) else "").startswith("/data/upload/"):
        in_project = cells.str.replace(r"(^/data/upload/\d+/)[0-9a-f]{8}-", r"\1", regex=True)
        if distinct(in_project) == distinct(cells):  # or else files only share their names
            return in_project.str.replace(r"^/data/upload/\d+/", "", regex=True)
    return cells


def fields_in(table: Table, *nests: str) -> pd.DataFrame:
    """The entries of the columns that hold an object in each row."""
    own = [table.frame[column].map(parsed) for column in filter(None, map(table.find, nests))]
    rows = [
        {k: v for c in row if isinstance(c, dict) for k, v in c.items()}
        for row in zip(*own, strict=True)
    ]
    return pd.DataFrame(rows or None, table.frame.index, dtype=object)


def unmarked_inputs(table: Table, ids: pd.Series, columns: list[Any]) -> pd.DataFrame:
    """Where inputs stand among the answers: those that go with the task, and have many values."""
    task = [ids, *([] if table.parts is None else [table.frame[table.parts]])]
    tasks = distinct(*task)
    files = 1 if table.parts is None else distinct(task[1])
    fewest = max(tasks / files / 2, min(2, tasks - 1))
    own = [c for c in columns if distinct(*task, table.frame[c]) == tasks]
    own = [c for c in own if distinct(table.frame[c]) > fewest or names.tip(c, "item") >= 1]
    return table.frame[own]
