"""Toloka's results."""

from blindens.io.exports import answers, shown
from blindens.io.exports.answers import Export
from blindens.io.table import Options, Table


def signs(table: Table) -> bool:
    kinds = {str(c).upper().partition(":")[0] for c in table.columns if ":" in str(c)}
    return "OUTPUT" in kinds and bool(kinds & {"ASSIGNMENT", "INPUT"})


def read(table: Table, options: Options) -> Export:
    outputs, golden = (dict(answers.prefixed(table, own).items()) for own in ("OUTPUT:", "GOLDEN:"))
    worker = answers.annotators(table, options, "ASSIGNMENT:worker_id", "ASSIGNMENT:user_id")
    task, inputs = answers.column(table, "ASSIGNMENT:task_id"), answers.prefixed(table, "INPUT:")
    table, items = shown.items_in(table, options, task, inputs)
    status = answers.column(table, "ASSIGNMENT:status")
    kept = answers.is_one_of(status, "approved", "accepted", "submitted", "")
    found = answers.by_column(
        outputs,
        golden,
        annotator=worker,
        dropped=answers.because(~kept, "row of rejected, skipped or expired assignments"),
        time=answers.column(table, "ASSIGNMENT:submitted", "ASSIGNMENT:started"),
    )
    return Export(table, found, items, worker.name, aliases={f"OUTPUT:{q}": q for q in outputs})
