"""What the commands do. Everything that can be checked is checked before the fit."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import blindens
from blindens._util.errors import InputError
from blindens._util.files import check_outputs
from blindens._util.progress import bar, showing
from blindens.cli.inspection import describe
from blindens.fit.joins import by_item, join_labels
from blindens.io import write
from blindens.io.raw import Options
from blindens.io.several import paths_in, would_list
from blindens.io.side import read_mapping
from blindens.kinds.reading import read_for, read_votes

if TYPE_CHECKING:
    from blindens.data.votes import Votes
    from blindens.result import Result

READING = ("kind", "format", "item", "annotator", "label", "question", "missing", "repeats")
INPUTS = ("votes", "model", "features", "groups", "gold", "truth")
OUTPUTS = ("output", "annotators", "report", "save")
FILES = INPUTS + OUTPUTS


@dataclass(frozen=True, kw_only=True)
class Job:
    """One command's files, and how to read them."""

    reading: dict[str, Any]
    votes: Path | list[Path] | None = None
    model: Path | None = None
    features: Path | None = None
    groups: Path | None = None
    gold: Path | None = None
    truth: Path | None = None
    output: Path | None = None
    annotators: Path | None = None
    report: Path | None = None
    save: Path | None = None
    quiet: bool = False

    def __post_init__(self) -> None:
        if self.report is not None and self.report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"The report is a web page, so end {self.report} in .html.")
        self.check_files({}, {})

    def check_files(self, inputs: dict[str, Path | None], tables: dict[str, Path | None]) -> None:
        """Its own files, together with these further inputs and tables to write."""
        inputs = inputs | {f"the {name}": getattr(self, name) for name in INPUTS}
        if (several := paths_in(self.votes)) is not None:
            inputs |= {"the votes": None} | {f"the votes in {path}": path for path in several}
        for path in filter(None, inputs.values()):
            if not path.expanduser().exists():
                raise InputError(f"There is no file {path}. Check the path.")
        for table in filter(None, (self.output, self.annotators, *tables.values())):
            write.table_form(table)
        outputs = {f"--{name}": getattr(self, name) for name in OUTPUTS} | tables
        check_outputs(outputs, inputs)
        for name, output in outputs.items():
            if output is not None and several is not None and would_list(self.votes, output):
                raise InputError(
                    f"{name} {output} lies among the votes, and the next run would read it as an "
                    "annotator's. Choose another folder."
                )

    @property
    def progress(self) -> bool | None:
        return False if self.quiet else None

    def read(self, classes: Any = None, model: "blindens.Model | None" = None) -> "Votes":
        with bar("Reading"):
            if model is None:
                votes = read_votes(self.votes, classes=classes, **self.reading)
            else:
                votes = read_for(model._fitted, self.votes, **self.reading)
        if self.output is not None:
            columns = 4 + len(votes.classes) * (not votes.open_ended)
            write.check_size(self.output, len(votes.items), columns)
        return votes

    def read_truth(self, votes: "Votes | None") -> Any:
        if self.truth is None:
            return None
        if votes is None:
            return read_mapping(self.truth, kind="item")
        truth = by_item(self.truth, votes, "true labels")
        join_labels(truth, votes, "true labels")
        return truth

    def say(self, text: str) -> None:
        if not self.quiet:
            say(text)

    def deliver(self, result: "Result", truth: Any) -> None:
        """Files come first, so that a closed pipe loses none of them."""
        with showing(self.progress), bar("Writing"):
            if self.output is not None:
                write.write_table(result.to_frame(), self.output)
            if self.save is not None:
                result.model.save(self.save)
            if self.annotators is not None:
                table = result.annotators.rename_axis("annotator").reset_index()
                write.write_table(table, self.annotators)
            if self.report is not None:
                result.report(self.report, truth=truth)
        if self.output is None:
            write.write_table(result.to_frame(), None)
        if not self.quiet:
            say(result.summary(truth))


def _printable(text: str) -> str:
    """With the control characters of the user's text spelt out."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def say(text: str) -> None:
    print(_printable(text), file=sys.stderr)


def inspect(job: Job, classes: Any) -> None:
    with showing(job.progress), bar("Reading"):
        text = describe(job.votes, Options(classes=classes, **job.reading))
    print(_printable(text))


def aggregate(job: Job, **options: Any) -> None:
    with showing(job.progress):
        votes = job.read(options["classes"])
        truth = job.read_truth(votes)
        result = blindens.aggregate(
            votes,
            features=job.features,
            groups=job.groups,
            gold=job.gold,
            progress=job.progress,
            **options,
        )
    job.deliver(result, truth)


def stream(job: Job, **options: Any) -> None:
    for name in ("features", "gold", "truth", "annotators", "report"):
        if getattr(job, name) is not None:
            raise InputError(
                f"--{name} needs all items in memory. Leave out either it or --stream."
            )
    if job.reading.get("kind", "labels") != "labels":
        raise InputError("--stream reads plain labels. Leave out either it or --kind.")
    if not isinstance(job.votes, Path) or paths_in(job.votes) is not None:
        raise InputError("--stream reads one file. Join the files first, or leave it out.")
    model = blindens.aggregate_stream(
        job.votes,
        job.output,
        groups=job.groups,
        progress=job.progress,
        **options,
        **job.reading,
    )
    _keep(job, model)


def predict(job: Job) -> None:
    model = blindens.load(job.model or "")
    with showing(job.progress):
        votes = None if job.votes is None else job.read(model=model)
        truth = job.read_truth(votes)
        result = model.predict(votes, features=job.features, progress=job.progress)
    job.deliver(result, truth)


def update(job: Job) -> None:
    model = blindens.load(job.model or "")
    with showing(job.progress):
        votes = job.read(model=model)
        with bar("Updating"):
            model = model.update(votes)
    for notice in votes.notices:
        job.say(notice)
    _keep(job, model)


def _keep(job: Job, model: "blindens.Model") -> None:
    if job.save is not None:
        model.save(job.save)
    fitted = model._fitted
    job.say(f"{model!r} has seen {fitted.votes:,} votes on {fitted.items:,} items.")
    if fitted.summary:
        job.say(fitted.summary)
