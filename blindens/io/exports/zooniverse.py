"""Zooniverse's classifications. A task is one question over all versions that word it alike."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blindens._util.wording import listed
from blindens.io import names
from blindens.io.exports import answers, shown
from blindens.io.exports.answers import Export
from blindens.io.table import Options, Table
from blindens.io.values import is_blank

UNKNOWN = "unknown answer label"  # what the exporter writes for an answer that it cannot look up


class Entry(NamedTuple):
    task: str
    wording: str
    label: Any
    bare: bool = False  # its version is lost, so the exporter gave a number for the answer's text


def _entries(cell: Any) -> Iterator[Entry]:
    """A classification's answers, with combined tasks and sets of dropdowns taken one by one."""
    for entry in answers.entries(cell):
        if "error" in entry and "task" not in entry:
            continue
        task, value = entry["task"], entry.get("value")
        parts = value if isinstance(value, list) else [value]
        fields = {key for part in parts if isinstance(part, dict) for key in part}
        if fields & {"task", "error"}:
            yield from _entries(value)
        elif "select_label" in fields:
            for part in parts:
                name = task if len(parts) == 1 else f"{task}:{part['select_label']}"
                yield Entry(name, part["select_label"], part.get("label", part.get("value")))
        else:
            numbered = "option" in fields or all(isinstance(part, int) for part in parts)
            wording = entry.get("task_label") or ""
            yield Entry(task, wording, value, bare=numbered and not wording)


def signs(table: Table) -> bool:
    return table.has("subject_ids", "annotations")


def read(table: Table, options: Options) -> Export:
    items = shown.items_in(table, options, answers.column(table, "subject_ids"), pd.DataFrame())[1]
    user = answers.annotators(table, options, "user_name")
    cells = table.ids_in(table.named("annotations", "the export"))
    table, found = answers.by_row(table, cells, _entries, Entry._fields)
    workflow, version, time = (
        answers.column(table, name).map(str).str.strip().loc[found.index].to_numpy(object)
        for name in ("workflow_id", "workflow_version", "created_at")
    )
    found = found.assign(annotator=user.loc[found.index].array, time=time, gold=None)
    if len(set(workflow)) > 1:  # each has subjects of its own
        found = found.assign(task=workflow + ":" + found["task"], item=items.loc[found.index].array)
    found = found.assign(version=version, dropped=_dropped(found, options))
    kept, wanted = found[found["dropped"].isna()], str(answers.wanted(options))
    worded = kept[kept["wording"] != ""].assign(wording=lambda own: own["wording"].map(names.plain))
    reworded = worded.groupby("task")["wording"].nunique().gt(1).loc[lambda own: own].index
    apart = found["task"].isin(reworded.difference([wanted])) | ("@" in wanted)
    found["question"] = found["task"].mask(apart, found["task"] + "@" + found["version"])
    if len(editions := sorted({*kept["version"]})) > 1 and not apart.all():
        table = table.noted(
            f"Pooled the votes of the workflow versions {listed(editions)}. "
            f"To read one version alone, give --question {kept['task'].iloc[-1]}@{editions[-1]}."
        )
    listing = kept["label"].map(lambda own: isinstance(own, list))
    lists = listing.groupby(kept["task"].to_numpy()).all()
    aliases = dict(zip(worded["wording"], worded["task"], strict=True))
    return Export(table, found, items, user.name, aliases=aliases, ticked=[*lists.index[lists]])


def _dropped(found: pd.DataFrame, options: Options) -> np.ndarray:
    """Why each answer does not count, or None."""
    values, task = found["label"].tolist(), found["task"].to_numpy()
    bare, filled = found["bare"].to_numpy(bool), np.array(list(map(bool, values)), bool)
    lost = bare & pd.Series(~bare & filled).groupby(task).transform("any")
    listing = pd.Series([isinstance(value, list) for value in values], dtype=bool)
    single = listing.groupby(task).transform("mean") < 0.25
    several = np.array([isinstance(value, list) and len(value) > 1 for value in values], bool)
    empty = ([None],) if options.kind == "questions" else ([], [None])
    causes = {
        "with no answer": [is_blank(value) or value in empty for value in values],
        f"with the exporter's {UNKNOWN!r}": [value in (UNKNOWN, [UNKNOWN]) for value in values],
        "from a lost version of the workflow, with a number in place of the answer": lost,
        "from a version that allowed several answers": single & several,
    }
    reasons = [np.array(f"classification {why}", object) for why in causes]
    return np.select([np.asarray(own, bool) for own in causes.values()], reasons, np.array(None))
