"""The `to-check` and `audit` commands. Like `app`, this file only declares them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import blindens.cli.app as shared
from blindens.cli.app import File, Text, _job, _option, app

if TYPE_CHECKING:
    from blindens.cli.checking import Fitting

Model = Annotated[File, _option("FILE", "Label with this saved model, and fit none.")]


@app.command("to-check")
def to_check(
    context: typer.Context,
    votes: shared.VoteFiles,
    output: Annotated[
        File, _option("SHEET", "The sheet: .xlsx, .csv or .tsv. Default: stdout.", "--output", "-o")
    ] = None,
    count: Annotated[int, _option("N", "How many items. Default: 100.", "--count", "-n")] = 100,
    aim: Annotated[
        str, _option("AIM", "audit, a random sample (the default), or mistakes, the likely wrong.")
    ] = "audit",
    show: Annotated[
        File, _option("FILE", "A table by item id, such as the texts, to copy into the sheet.")
    ] = None,
    model: Model = None,
    kind: shared.Kind = None,
    method: shared.MethodName = None,
    settings: shared.Settings = None,
    features: shared.Features = None,
    groups: shared.Groups = None,
    gold: shared.Gold = None,
    classes: shared.Classes = None,
    class_prior: shared.ClassPrior = None,
    seed: shared.Seed = 0,
    format: shared.Format = None,
    item: shared.Item = None,
    annotator: shared.Annotator = None,
    label: shared.Label = None,
    question: shared.Question = None,
    missing: shared.Missing = None,
    repeats: shared.Repeats = None,
    platform: shared.Platform = None,
    quiet: shared.Quiet = False,
) -> None:
    """Write a sheet of items for someone to check."""
    from blindens.cli import checking

    checking.to_check(_fitting(context), count, aim, show)


@app.command()
def audit(
    context: typer.Context,
    votes: shared.VoteFiles,
    checked: Annotated[
        Path, _option("SHEET", "The filled sheet, or item and label for any random sample.")
    ],
    level: Annotated[
        float, _option("P", "The chance that an interval holds. Default: 0.95.")
    ] = 0.95,
    precision: Annotated[
        float, _option("P", "How often the accepted labels must be right. Default: 0.95.")
    ] = 0.95,
    by: Annotated[
        File, _option("FILE", "Item, system and, to pair comparisons, prompt: rates by system.")
    ] = None,
    compare: Annotated[Text, _option("A,B", "Two of those systems to compare.")] = None,
    output: Annotated[
        File,
        _option(
            "FILE", "Write the labels, with the checks, and which are accepted.", "--output", "-o"
        ),
    ] = None,
    annotators: Annotated[File, _option("FILE", "Write the measured accuracies.")] = None,
    shares: Annotated[
        File, _option("FILE", "Write the measured shares, or the mean of ratings.")
    ] = None,
    subsets: Annotated[File, _option("FILE", "Write what fewer annotators would give.")] = None,
    report: shared.Report = None,
    model: Model = None,
    kind: shared.Kind = None,
    method: shared.MethodName = None,
    settings: shared.Settings = None,
    features: shared.Features = None,
    groups: shared.Groups = None,
    gold: shared.Gold = None,
    classes: shared.Classes = None,
    class_prior: shared.ClassPrior = None,
    seed: shared.Seed = 0,
    format: shared.Format = None,
    item: shared.Item = None,
    annotator: shared.Annotator = None,
    label: shared.Label = None,
    question: shared.Question = None,
    missing: shared.Missing = None,
    repeats: shared.Repeats = None,
    platform: shared.Platform = None,
    quiet: shared.Quiet = False,
) -> None:
    """Measure the labels and the annotators on checked items."""
    from blindens.cli import checking

    request = checking.Request(checked, level, precision, by, compare, shares, subsets)
    checking.audit(_fitting(context), request)


def _fitting(context: typer.Context) -> "Fitting":
    from blindens.cli import arguments, checking

    given = context.params
    options: dict[str, Any] = {
        "classes": arguments.parse_classes(given["classes"]),
        "class_prior": arguments.parse_prior(given["class_prior"]),
    }
    if given["method"] or given["settings"]:
        options["method"] = arguments.parse_method(
            given["method"] or "auto", given["settings"], given["kind"]
        )
    return checking.Fitting(_job(context), options, given["seed"])
