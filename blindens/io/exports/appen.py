"""The full report of Appen, once Figure Eight and CrowdFlower: a row per judgment."""

import re
from itertools import filterfalse

from blindens.io import names
from blindens.io.exports import answers, shown
from blindens.io.exports.answers import Export
from blindens.io.table import Options, Table


def signs(table: Table) -> bool:
    return any(str(column).casefold() == "_unit_id" for column in table.columns)


def read(table: Table, options: Options) -> Export:
    """Answers stand among the job's data. They have a column of gold, or differ within a unit."""
    if table.has("_trusted_judgments") and not table.has("_worker_id"):
        raise table.error(
            "this is an aggregated report, with one answer for each unit. Download the full "
            "report or, if a column lists all answers, give --format lists and --label."
        )
    frame, unit = table.frame, table.named("_unit_id", "the report")
    columns = [c for c in table.columns if not re.match("_|Unnamed: ", str(c)) and c != table.parts]
    # A test question may accept several answers, a line for each.
    golds = {c: frame[f"{c}_gold"].map(_one_line) for c in columns if f"{c}_gold" in frame}
    asked = [c for c in columns if c in golds or table.sample_around(unit).varies(c, unit)]
    ids, worker = table.ids_in(unit), answers.annotators(table, options, "_worker_id")
    others = [column for column in columns if column not in asked]
    inputs = frame[others] if asked else shown.unmarked_inputs(table, ids, others)
    table, items = shown.items_in(table, options, ids, inputs)
    tainted = answers.is_one_of(answers.column(table, "_tainted"), "true")
    found = answers.by_column(
        dict(frame[columns if answers.wanted(options) or not asked else asked].items()),
        golds,
        annotator=worker,
        dropped=answers.because(tainted, "judgment that had been marked as tainted"),
        time=answers.column(table, "_created_at"),
    )
    return Export(table, found, items, worker.name, list(filterfalse(names.is_detail, asked)))


def _one_line(cell: object) -> object:
    return None if "\n" in str(cell).strip() else cell
