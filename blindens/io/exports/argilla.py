"""Argilla's records, of versions 1 and 2, nested or flat."""

from collections.abc import Iterator
from typing import Any

from blindens.io.exports import answers, shown
from blindens.io.exports.answers import Answer, Export
from blindens.io.table import Options, Table
from blindens.io.values import blanks, is_blank, is_list, label_key, parsed

_USERS = ".responses.users"


def _is_responses(cell: Any) -> bool:
    """Whether a cell holds a user's response, in a list or by question."""
    if isinstance(cell := parsed(cell), dict):
        parallel = {"user_id", "value", "status"} <= set(cell)
        return parallel or any(is_list(own) and _is_responses(own) for own in cell.values())
    first = cell[0] if is_list(cell) and len(cell) else None
    return isinstance(first, dict) and "user_id" in first and bool({"value", "values"} & set(first))


def _columns(table: Table) -> list[Any]:
    """The columns that hold responses."""
    head = table.frame.head(100)
    texts = [column for column, kind in head.dtypes.items() if kind.kind in "OU"][:100]
    return [
        column
        for column in texts
        if str(column).endswith(_USERS)
        or f"{column}-suggestion" in head
        or any(_is_responses(cell) for cell in head[column].tolist() if "user_id" in str(cell))
    ]


def _responses(record: dict[Any, Any]) -> Iterator[Answer]:
    for column, cell in record.items():
        if column.endswith(_USERS):  # version 2, flat
            question = column.removesuffix(_USERS)
            values, statuses = (record.get(f"{question}.responses{end}") for end in ("", ".status"))
            yield from _parallel(question, cell, values, statuses)
        elif ".responses" in column or is_blank(cell):
            continue
        elif not isinstance(cell := parsed(cell), dict):
            yield from _listed(column, cell)
        elif "user_id" in cell:  # version 1, as its first releases wrote it to the Hub
            yield from _parallel(column, cell["user_id"], cell["value"], cell.get("status"))
        else:  # version 2, by question
            for question, responses in cell.items():
                yield from _listed(question, responses)


def _parallel(question: str, *cells: Any) -> Iterator[Answer]:
    users, values, statuses = map(answers.entries, cells)
    for response in zip(users, values, statuses or [None] * len(users), strict=True):
        yield _answer(question, *response)


def _listed(question: str, responses: Any) -> Iterator[Answer]:
    for each in answers.entries(responses):
        values = (each["values"] or {}) if "values" in each else {question: each}
        for name, answer in (values or {None: None}).items():
            value, time = (answer or {}).get("value"), each.get("inserted_at")
            yield _answer(name, each["user_id"], value, each.get("status"))._replace(time=time)


def _answer(question: Any, user: Any, value: Any, status: Any) -> Answer:
    kept = label_key(status) in (None, "submitted")
    return Answer(user, question, value, None if kept else "response that had not been submitted")


def signs(table: Table) -> bool:
    return bool(_columns(table))


def read(table: Table, options: Options) -> Export:
    frame = table.frame
    columns = {*_columns(table), *(c for c in frame if ".responses" in str(c) or c == "responses")}
    records = frame[[column for column in frame if column in columns]].to_dict("records")
    table, found = answers.by_row(table, records or [{}] * len(frame), _responses, Answer._fields)
    found = answers.signed_as_asked(table, options, found)
    both = (answers.column(table, name) for name in ("external_id", "id"))
    ids = min(both, key=lambda cells: blanks(cells).sum())
    inputs = shown.fields_in(table, "fields", *["metadata"] * (options.item is not None))
    table, items = shown.items_in(table, options, ids, inputs)
    return Export(table, found, items, "user_id")
