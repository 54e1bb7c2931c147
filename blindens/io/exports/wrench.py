"""WRENCH's JSON. Its truth never joins the votes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens.io.sources import documents, files
from blindens.io.table import Options, Table, Wide
from blindens.io.values import label_key, parsed


def signs(table: Table) -> bool:
    return "weak_labels" in table.frame


def _class_names(table: Table) -> dict[Any, str]:
    """The names in the label.json beside a WRENCH file, if there is one."""
    if table.path is None or not (path := table.path.with_name("label.json")).is_file():
        return {}
    values, _ = documents.parse(files.as_text(files.contents(path), path), path.name)
    try:
        return dict(sorted((int(number), str(name)) for number, name in values[0].items()))
    except (AttributeError, IndexError, ValueError):
        raise InputError(
            f'{path} should name the classes, as in {{"0": "ham", "1": "spam"}}. Mend or move it.'
        ) from None


def read(table: Table, options: Options) -> Wide:
    column = table.ids_in(table.named("weak_labels", "--format wrench"))
    rows = [parsed(cell) for cell in column]
    for place, row in zip(column.index, rows, strict=True):
        if not isinstance(row, list) or len(row) != len(rows[0]):
            raise table.error("weak_labels must list one vote per rule, with -1 for none.", place)
    cells = np.array(rows, float).reshape(len(rows), len(rows[0]))
    names = _class_names(table)
    if options.classes is not None and all(str(name).isdecimal() for name in options.classes):
        names = {}
    return Wide(table, cells, table.ids_in(table.indexed) if table.indexed else None, names)


def truth(table: Table) -> Table:
    """A WRENCH file's true labels, under the names that its votes get."""
    if "label" not in table.frame:
        raise table.error("there is no `label` to take as the truth.")
    names = _class_names(table)
    labels = table.frame["label"].map(lambda label: names.get(label_key(label), label))
    return replace(table, frame=labels.to_frame())


def features(table: Table) -> Table:
    """A WRENCH file's `data.feature`, or else its `data.text`."""
    records = [each if isinstance(each, dict) else {} for each in table.frame.get("data", ())]
    for key in ("feature", "text"):
        if any(key in record for record in records):
            cells = pd.Series([record.get(key) for record in records], table.frame.index, object)
            return replace(table, frame=cells.to_frame(key))
    raise table.error("there is no data.feature or data.text to take as features.")
