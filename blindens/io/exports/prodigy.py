"""Prodigy's db-out. The vote is the choice in `accept` or, where there is none, the `answer`."""

import pandas as pd

from blindens.io.exports import answers, shown
from blindens.io.exports.answers import Export
from blindens.io.sample import distinct
from blindens.io.table import Options, Table
from blindens.io.values import blanks, parsed

_MARKS = ("_input_hash", "_task_hash", "_view_id", "_session_id", "_annotator_id")


def signs(table: Table) -> bool:
    if "answer" not in table.frame or not any(mark in table.frame for mark in _MARKS):
        return False
    return bool(table.sample["answer"].values.keys() & {"accept", "reject", "ignore"})


def read(table: Table, options: Options) -> Export:
    frame, field = table.frame, _field(table, answers.wanted(options))
    suggested = field == "answer" and "spans" in frame  # each task shows one span of the input
    items = _items(table, options, "_task_hash" if suggested else "_input_hash")
    who = answers.annotators(table, options, "_annotator_id", "_session_id")
    if options.annotator is None and "_session_id" in frame:
        who = who.mask(blanks(who), frame["_session_id"])
    kept = answers.is_one_of(frame["answer"], "accept", "reject" if field == "answer" else "")
    found = answers.by_column(
        {field: frame[field]},
        annotator=who,
        dropped=answers.because(~kept, "task that had been skipped"),
        time=answers.column(table, "_timestamp"),
    )
    labelled = field == "answer" != answers.wanted(options) and "label" in frame
    if labelled and (answers.wanted(options) or distinct(items, frame["label"]) > distinct(items)):
        found = found.assign(question=frame["label"], item=items)  # each label that was shown
    configs = map(parsed, frame.get("config", ()))
    ticked = any(isinstance(c, dict) and c.get("choice_style") == "multiple" for c in configs)
    return Export(table, found, items, who.name, ticked=[field] * ticked)


def _items(table: Table, options: Options, key: str) -> pd.Series:
    """The hash of the input or, if it tells the same items apart, the user's own field."""
    frame = table.frame
    own = [frame[c] for c in ("id", "image", "audio", "text") if c in frame]
    own = [column for column in own if not blanks(column).any()]
    own = [column for column in own if column.head(20).astype(str).str.len().max() < 200]
    hashes = answers.column(table, key, "_task_hash")
    if options.item is not None or (blanks(hashes).all() and not own):
        return shown.items_in(table, options, hashes, shown.fields_in(table, "meta"))[1]
    if blanks(hashes).all():
        return min(own, key=distinct)
    return next((c for c in own if distinct(c) == distinct(hashes) == distinct(c, hashes)), hashes)


def _field(table: Table, wanted: str | None) -> str:
    """The field that holds the votes."""
    frame = table.frame
    if isinstance(wanted, str) and wanted != "label" and wanted in frame:
        return wanted
    if "accept" in frame:
        return "accept"
    views = " ".join(map(str, table.sample["_view_id"].values)) if "_view_id" in frame else ""
    if "manual" in views or "relations" in views or ("spans" in frame and views in ("", "blocks")):
        raise table.error(
            "the annotators marked spans or regions, which are not votes on a whole item. "
            "Make each span an item, with a row per vote."
        )
    if "user_input" in frame:
        raise table.error("the annotators typed text. If it is classes, give --label user_input.")
    return "answer"
