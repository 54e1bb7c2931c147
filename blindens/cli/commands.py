"""What the commands do. Everything that can be checked is checked before the fit."""

import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

import blindens
from blindens._util.errors import InputError
from blindens._util.files import check_outputs
from blindens._util.progress import bar, showing
from blindens.cli import arguments
from blindens.cli.inspection import describe
from blindens.cli.options import RANKING, READING
from blindens.fit.joins import by_item, join_labels
from blindens.io import write
from blindens.io.side import read_mapping
from blindens.io.sources.several import paths_in, would_list
from blindens.io.table import Options
from blindens.kinds.reading import read_for, read_votes

if TYPE_CHECKING:
    from blindens.data.votes import Votes
    from blindens.result import Result

INPUTS = ("votes", "model", "features", "groups", "gold", "truth", "by", "prices")
OUTPUTS = ("output", "annotators", "report", "ranking", "save")


@dataclass(frozen=True, kw_only=True)
class Job:
    """One command's files, the options of `read_votes`, and those of `aggregate`."""

    reading: dict[str, Any]
    fitting: dict[str, Any]
    seed: int = 0
    votes: Path | list[Path] | None = None
    model: Path | None = None
    features: Path | None = None
    groups: Path | None = None
    gold: Path | None = None
    truth: Path | None = None
    by: Path | None = None
    prices: Path | None = None
    best: str | None = None
    compare: list[str] | None = None
    output: Path | None = None
    ranking: Path | None = None
    annotators: Path | None = None
    report: Path | None = None
    save: Path | None = None
    quiet: bool = False

    @classmethod
    def of(cls, **typed: Any) -> "Job":
        """Parse a command's options, as typer gives them."""
        given = {name: value for name, value in typed.items() if value not in (None, (), [])}
        reading = {name: given[name] for name in ("kind", *READING) if name in given}
        for name in reading.keys() & {"missing", "exclude"}:
            reading[name] = arguments.parse_several(reading[name])
        fitting: dict[str, Any] = {
            "classes": arguments.parse_classes(given.get("classes")),
            "class_prior": arguments.parse_prior(given.get("class_prior")),
        }
        if given.get("output") == Path("-"):
            del given["output"]
        if "votes" in given:
            given["votes"] = arguments.parse_votes(given["votes"])
        if "platform" in given:
            from blindens.fit.devices import use_platform

            use_platform(given["platform"])
        if "method" in given or "settings" in given:
            settings, kind = given.get("settings"), given.get("kind")
            fitting["method"] = arguments.parse_method(
                given.get("method") or "auto", settings, kind
            )
        rest = {k: given[k] for k in (*INPUTS, *OUTPUTS, "best", "seed", "quiet") if k in given}
        pair = arguments.parse_pair(given.get("compare"))
        return cls(reading=reading, fitting=fitting, compare=pair, **rest)

    def __post_init__(self) -> None:
        if self.report is not None and self.report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"The report is a web page, so end {self.report} in .html.")
        self.check_files({}, {})

    def check_files(self, inputs: dict[str, Path | None], tables: dict[str, Path | None]) -> None:
        """Check the job's files, together with these further inputs and tables to write."""
        own = {"the systems" if n == "by" else f"the {n}": getattr(self, n) for n in INPUTS}
        inputs = inputs | own
        if (several := paths_in(self.votes)) is not None:
            inputs |= {"the votes": None} | {f"the votes in {path}": path for path in several}
        for path in filter(None, inputs.values()):
            if not path.expanduser().exists():
                raise InputError(f"There is no file {path}. Check the path.")
        for table in filter(None, (self.output, self.annotators, self.ranking, *tables.values())):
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

    @property
    def systems(self) -> dict[str, Any]:
        """The options with which a summary or a report shows the leaderboard."""
        return {"by": self.by, "best": self.best, "compare": self.compare}

    @cached_property
    def saved(self) -> "blindens.Model | None":
        """The model to label with, if the command was given one."""
        if self.model is None:
            return None
        given = self.gold, self.groups, self.reading.get("kind"), *self.fitting.values()
        if any(value is not None for value in given):
            raise InputError(
                "--model is fitted already. Leave out either it or the options of a fit: "
                "--kind, --method, --set, --gold, --groups, --classes and --class-prior."
            )
        return blindens.load(self.model)

    def read(self) -> "Votes":
        """Read the votes, as the saved model's were read if there is one."""
        model = self.saved
        with showing(self.progress), bar("Reading"):
            if model is None:
                votes = read_votes(self.votes, classes=self.fitting["classes"], **self.reading)
            else:
                votes = read_for(model._fitted, self.votes, **self.reading)
        wanted = self.compare, self.ranking, self.best
        if self.by is None and votes.kind != "comparisons" and any(wanted):
            raise InputError(
                "--compare, --ranking and --best are about systems, and --by names each item's. "
                "Give it, or --kind comparisons."
            )
        if self.output is not None:
            columns = 5 + len(votes.classes) * (not votes.open_ended)
            write.check_size(self.output, len(votes.items), columns)
        return votes

    def label(self, votes: "Votes | None") -> "Result":
        """Label the items with the saved model, or else by a new fit."""
        if self.saved is not None:
            return self.saved.predict(votes, features=self.features, progress=self.progress)
        return blindens.aggregate(
            votes,
            features=self.features,
            groups=self.groups,
            gold=self.gold,
            seed=self.seed,
            progress=self.progress,
            **self.fitting,
        )

    def read_truth(self, votes: "Votes | None") -> pd.Series | None:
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

    def deliver(self, result: "Result", truth: pd.Series | None) -> None:
        """Files come before the labels, so that a closed pipe loses none of them.

        What can still be refused comes before the files, so that none is written in vain.
        """
        asked = any(value is not None for value in self.systems.values())
        summary = result.summary(truth, **self.systems) if asked or not self.quiet else ""
        with showing(self.progress), bar("Writing"):
            if self.output is not None:
                write.write_table(result.to_frame(), self.output)
            if self.save is not None:
                result.model.save(self.save)
            if self.annotators is not None:
                table = result.annotators.rename_axis("annotator").reset_index()
                write.write_table(table, self.annotators)
            if self.ranking is not None:
                table = result.ranking(self.by, best=self.best).reset_index()
                write.write_table(table, self.ranking)
            if self.report is not None:
                result.report(self.report, truth=truth, **self.systems)
        if self.output is None:
            write.write_table(result.to_frame(), None)
        self.say(summary)


def printable(text: str) -> str:
    """Spell out the control characters in the user's text."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def inspect(job: Job) -> None:
    with showing(job.progress), bar("Reading"):
        text = describe(job.votes, Options(classes=job.fitting["classes"], **job.reading))
    print(printable(text))


def aggregate(job: Job) -> None:
    """Label the items, by a fit or by a saved model, and write what was asked for."""
    votes = None if job.votes is None else job.read()
    truth = job.read_truth(votes)
    job.deliver(job.label(votes), truth)


def to_vote(job: Job, count: int, ask: list[str] | None) -> None:
    from blindens.assess.rounds import check_request
    from blindens.report.advice import on_votes
    from blindens.report.text import wrapped

    check_request(count)
    result = job.label(job.read())
    table = result.to_vote(count, prices=job.prices, ask=arguments.parse_several(ask))
    write.write_table(table, job.output)
    job.say(wrapped(on_votes(result._trust, table, priced=job.prices is not None)))


def stream(job: Job) -> None:
    for name in ("features", "gold", "truth", "annotators", "report", *RANKING):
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
        seed=job.seed,
        **job.fitting,
        **job.reading,
    )
    _keep(job, model)
    if account := model._fitted.summary:  # a stream has no result, so this holds its notices too
        job.say(account)


def update(job: Job) -> None:
    votes = job.read()
    assert job.saved is not None
    with showing(job.progress), bar("Updating"):
        model = job.saved.update(votes)
    for notice in votes.notices:
        job.say(notice)
    _keep(job, model)


def _keep(job: Job, model: "blindens.Model") -> None:
    if job.save is not None:
        model.save(job.save)
    fitted = model._fitted
    job.say(f"{model!r} has seen {fitted.votes:,} votes on {fitted.items:,} items.")
