"""The round trip of a sheet: what `to-check` and `audit` do."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few, listed
from blindens.assess import checks
from blindens.assess.audit import checked_share
from blindens.assess.reading import read_checks
from blindens.cli.commands import Job, printable
from blindens.data.ids import id_text, match_ids
from blindens.data.votes import subjects
from blindens.io import write
from blindens.io.sheets import ANSWER, by_item, named_column, sheet

if TYPE_CHECKING:
    from blindens.data.votes import Votes


class Request(NamedTuple):
    """The options of `audit` that no other command has."""

    checked: list[Path]
    level: float
    precision: float
    shares: Path | None
    subsets: Path | None
    keep_labels: bool


def to_check(job: Job, count: int, aim: Any, show: Path | None) -> None:
    checks.check_request(count, job.seed, aim)
    job.check_files({"the table to show": show}, {})
    _keep_answers(job.output)
    votes = job.read()
    shown = None if show is None else _shown(show, votes)
    result = job.label(votes)
    items = result.to_check(count, job.seed, aim=aim, by=job.by)
    classes = result.model.classes
    table = sheet(result.votes, items, classes, aim, shown)
    if "choices" in table and (own := result._labelling.choices(items)) is not None:
        table["choices"] = [" | ".join(id_text(each)) for each in own]
    write.write_table(table, job.output)
    what = f"one of {listed(classes)}" if len(classes) else f"the true {votes.kind[:-1]}"
    use = "audit --checked" if aim == "audit" else "aggregate --gold"
    job.say(
        f"Fill in {ANSWER} for these {counted(len(items), 'item')}, from the top down, with "
        f"{what}.\nThen pass the sheet to blindens {use}."
    )


def audit(job: Job, request: Request) -> None:
    by, precision = job.by, request.precision
    checked_share(request.level, "level")
    checked_share(precision, "precision")
    written = {"--shares": request.shares, "--subsets": request.subsets}
    job.check_files({f"the checked items in {path}": path for path in request.checked}, written)
    votes = job.read()
    read_checks(request.checked, votes)
    result = job.label(votes)
    options: dict[str, Any] = {**job.systems, "precision": precision, "prices": job.prices}
    if request.keep_labels:
        found = result.audit(request.checked, level=request.level)
    else:
        result = result.learn(request.checked)
        found = result.audit(level=request.level)

    text, tables = found.summary(**options), {}
    rated = result._labelling.is_number
    if job.output is not None:
        settled = found._auditor.checks.answers.settling(result._labelling)
        table = tables[job.output] = settled.to_frame().assign(checked=settled.known >= 0)
        if not rated:
            table["accepted"] = found._auditor.accept(precision).accepted | table["checked"]
        table["votes"] = table.pop("votes")
    if job.ranking is not None:
        tables[job.ranking] = found.ranking(by, best=job.best).reset_index()
    if job.annotators is not None:
        tables[job.annotators] = found.annotators.reset_index()
    if request.shares is not None:
        tables[request.shares] = (found.mean if rated else found.shares)(by).reset_index()
    if request.subsets is not None:
        table = found.subsets(prices=job.prices).reset_index()
        tables[request.subsets] = table.assign(kept=[", ".join(map(str, k)) for k in table["kept"]])
    for path, table in tables.items():
        write.write_table(table, path)
    if job.report is not None:
        found.report(job.report, **options)
    if job.save is not None:
        result.model.save(job.save)
    print(printable(text))


def _keep_answers(path: Path | None) -> None:
    """Refuse to write over any file but a blank sheet, since answers can be in any form."""
    if path is not None and path.expanduser().is_file() and path.expanduser().stat().st_size:
        answers, picked = (named_column(path, name) for name in (ANSWER, "picked"))
        if answers is not None and answers.notna().any():
            raise InputError(f"{path} is a sheet with answers in it. Choose another path.")
        if answers is None or picked is None:
            raise InputError(f"{path} exists, and may hold answers. Choose another path.")


def _shown(path: Path, votes: "Votes") -> pd.DataFrame:
    table = by_item(path, subjects(votes))
    if table is None or (match_ids(subjects(votes), table.index.unique()) < 0).all():
        raise InputError(f"{path} has no column that holds the items ({few(votes.items)}).")
    return table
