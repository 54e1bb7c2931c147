"""Label Studio: its JSON and its storage, and JSON-MIN and CSV, which have a row per annotation."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from blindens._util.wording import counted
from blindens.io import names
from blindens.io.exports import answers, shown
from blindens.io.exports.answers import Answer, Export
from blindens.io.sample import distinct
from blindens.io.table import Options, Table
from blindens.io.values import CHOICE_KEYS, choices_in, id_in, is_list, is_region, parsed

# The columns that Label Studio itself adds to a flat export.
_OWN = ["id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"]


def _nested(table: Table) -> Any:
    """The column that lists each task's annotations, or None."""
    if (column := table.find("annotations", "completions")) is None or not table.has("id"):
        return None
    cells = [cell for cell in map(parsed, table.frame[column].head(100)) if is_list(cell)]
    first = [cell[0] for cell in cells if len(cell)]
    marked = any(isinstance(e, dict) and {"result", "completed_by"} & set(e) for e in first)
    return column if marked or (cells and not first) else None


def _is_storage(table: Table) -> bool:
    """Whether a row is an annotation, with its task inside it."""
    return table.has("result", "completed_by", "task")


def signs(table: Table) -> bool:
    if _nested(table) is not None or _is_storage(table):
        return True
    if not table.has("id", "annotator", "annotation_id"):
        return False
    ids, own = (answers.column(table, name) for name in ("id", "annotation_id"))
    return table.has("lead_time") or distinct(ids) < distinct(own) or len(table.columns) < 6


def read(table: Table, options: Options) -> Export:
    tasks = table
    if _is_storage(table):
        records = table.frame.astype(object).where(table.frame.notna(), None).to_dict("records")
        cells: Any = ([record] for record in records)
        own = [t if isinstance(t, dict) else {"id": t} for t in map(parsed, table.frame["task"])]
        tasks = Table(frame=pd.DataFrame(own, table.frame.index, dtype=object))
    elif (column := _nested(table)) is not None:
        cells = table.frame[column]
    else:
        return _read_flat(table, options)
    inputs = shown.fields_in(tasks, "data", *["meta"] * (options.item is not None))
    table, items = shown.items_in(table, options, answers.column(tasks, "id"), inputs)
    table, found = answers.by_row(table, cells, partial(_answers, options), Answer._fields)
    found = answers.signed_as_asked(table, options, found)
    if count := found.index[found["gold"].notna()].nunique():
        known = counted(count, "task")
        table = table.noted(f"Took the annotations marked as ground truth on {known} as gold.")
    first = found.dropna(subset="label").drop_duplicates("question")
    # A number beside a choice, such as a confidence, is read only when asked for.
    choices = first["question"][[vote.get("number") is None for vote in first["label"]]].tolist()
    if options.kind == "questions":
        found = _with_unticked(found, first["question"].tolist())
    offered = None if options.kind == "ratings" else choices
    return Export(table, found, items, "completed_by", offered)


def _answers(options: Options, cell: Any) -> Iterator[Answer]:
    for each in answers.entries(cell):
        who, results = id_in(each.get("completed_by")), answers.entries(each.get("result"))
        cancelled = each.get("was_cancelled") or each.get("skipped")
        if cancelled or each.get("last_action") == "rejected":
            yield Answer(who, None, None, "annotation that had been cancelled or rejected")
            continue
        if not results:
            yield Answer(who, None, None, "annotation with an empty result")
        for question, value in _values(results, typed=options.kind == "answers"):
            true = choices_in(value) if each.get("ground_truth") and not is_region(value) else []
            time = each.get("created_at") or each.get("updated_at")
            yield Answer(who, question, value, None, time, true[0] if len(true) == 1 else None)


def _values(results: list[Any], *, typed: bool) -> Iterator[tuple[Any, Any]]:
    """Each question's value. A choice that is about a region has the region's id."""
    regions = {r["id"]: r["value"] for r in results if "id" in r and is_region(r.get("value"))}
    for result in results:
        value = regions.get(result.get("id"), {}) | (result.get("value") or {})
        if is_region(value) or any(value.get(key) is not None for key in CHOICE_KEYS):
            yield result.get("from_name"), value
        elif typed and "text" in value:
            yield result.get("from_name"), {"label": value["text"]}


def _with_unticked(found: pd.DataFrame, questions: list[Any]) -> pd.DataFrame:
    """An annotation leaves out a question on which nothing was ticked."""
    seen = found[~found["dropped"].astype(str).str.contains("cancelled")]
    heard = set(zip(seen.index, seen["annotator"], seen["question"], strict=True))
    visits = dict.fromkeys(zip(seen.index, seen["annotator"], strict=True))
    empty = [(row, who, q) for row, who in visits for q in questions if (row, who, q) not in heard]
    more = pd.DataFrame(empty, columns=["row", "annotator", "question"], dtype=object)
    return pd.concat([found, more.set_index(more.pop("row").astype(int))]) if empty else found


def _read_flat(table: Table, options: Options) -> Export:
    """The task's data stands beside the questions, with nothing to mark either."""
    frame, ids = table.frame, answers.column(table, "id")
    who = answers.annotators(table, options, "annotator")
    own = {who.name, table.parts, *map(table.find, _OWN)}
    others = [c for c in table.columns if c not in own and not names.is_unnamed(c)]
    inputs = shown.unmarked_inputs(table, ids, others)
    fixed = [c for c in others if distinct(ids, frame[c]) == distinct(ids)]
    several = table.parts is None and fixed != others  # a task has several annotations
    task = frame[fixed] if several and inputs.size else inputs
    table, items = shown.items_in(table, options, ids, task)
    asked = [c for c in others if c not in inputs and not names.is_detail(c)]
    disputed = [c for c in asked if distinct(items, frame[c]) > distinct(items)]
    offered = [c for c in asked if c in disputed or distinct(frame[c]) > 1] or asked or others
    time = answers.column(table, "created_at", "updated_at")
    columns = {c: frame[c] for c in (others if answers.wanted(options) else offered)}
    return Export(table, answers.by_column(columns, annotator=who, time=time), items, who.name)
