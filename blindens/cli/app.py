"""The command line. This file only declares it, so that `--help` needs neither JAX nor pandas."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from blindens._util.errors import InputError
from blindens._util.version import __version__
from blindens.cli.options import (
    FITTING,
    RANKING,
    READING,
    RUNNING,
    VOTES,
    File,
    ModelFile,
    Text,
    Texts,
    VoteFiles,
    option,
    takes,
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"blindens {__version__}")
        raise typer.Exit


@app.callback()
def blindens(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Infer true labels from many fallible voters, with no ground truth."""


@app.command()
@takes("output", *FITTING, "seed", "truth", *READING, "annotators", "report", *RANKING, *RUNNING)
def aggregate(
    votes: VoteFiles,
    save: Annotated[File, option("MODEL", "Write the model, for predict and update.")] = None,
    stream: Annotated[
        bool,
        Option(
            "--stream",
            help="Read a file larger than memory in chunks; the default method is then dependent.",
        ),
    ] = False,
    **shared: object,
) -> None:
    """Infer each item's label, and whom to trust."""
    from blindens.cli import commands

    if stream and shared["method"] is None:
        shared["method"] = "dependent"
    job = commands.Job.of(votes=votes, save=save, **shared)
    (commands.stream if stream else commands.aggregate)(job)


@app.command()
@takes("kind", *READING, "classes")
def inspect(votes: VoteFiles, **shared: object) -> None:
    """Show how votes would be read, and the flags that would pin that reading."""
    from blindens.cli import commands

    commands.inspect(commands.Job.of(votes=votes, **shared))


@app.command()
@takes("output", "features", "truth", *READING, "annotators", "report", *RANKING, *RUNNING)
def predict(
    model: ModelFile, votes: Annotated[list[Path] | None, VOTES] = None, **shared: object
) -> None:
    """Label new items with a saved model.

    If the model uses features, VOTES may be left out.
    """
    from blindens.cli import commands

    commands.aggregate(commands.Job.of(model=model, votes=votes, **shared))


@app.command()
@takes(*READING, *RUNNING)
def update(
    model: ModelFile,
    votes: VoteFiles,
    save: Annotated[Path, option("NEW", "Where to write the updated model.")],
    **shared: object,
) -> None:
    """Take the votes on new items into a saved model."""
    from blindens.cli import commands

    commands.update(commands.Job.of(model=model, votes=votes, save=save, **shared))


@app.command("to-check")
@takes("by", "model", *FITTING, "seed", *READING, *RUNNING)
def to_check(
    votes: VoteFiles,
    output: Annotated[
        File, option("SHEET", "The sheet: .xlsx, .csv or .tsv. Default: stdout.", "--output", "-o")
    ] = None,
    count: Annotated[int, option("N", "How many items. Default: 100.", "--count", "-n")] = 100,
    aim: Annotated[
        str, option("AIM", "audit, a random sample (the default), or mistakes, the likely wrong.")
    ] = "audit",
    show: Annotated[
        File, option("FILE", "A table by item id, such as the texts, to copy into the sheet.")
    ] = None,
    **shared: object,
) -> None:
    """Write a sheet of items for someone to check."""
    from blindens.cli import checking, commands

    checking.to_check(commands.Job.of(votes=votes, output=output, **shared), count, aim, show)


@app.command()
@takes("report", *RANKING, "prices", "model", *FITTING, "seed", *READING, *RUNNING)
def audit(
    votes: VoteFiles,
    checked: Annotated[
        list[Path],
        option("SHEET", "The filled sheet, or items and labels. Repeat it for several rounds."),
    ],
    level: Annotated[
        float, option("P", "The chance that an interval holds. Default: 0.95.")
    ] = 0.95,
    precision: Annotated[
        float, option("P", "How often the accepted labels must be right. Default: 0.95.")
    ] = 0.95,
    output: Annotated[
        File,
        option("FILE", "Write the improved labels, and which are accepted.", "--output", "-o"),
    ] = None,
    annotators: Annotated[File, option("FILE", "Write the measured accuracies.")] = None,
    shares: Annotated[
        File, option("FILE", "Write the measured shares, or the mean of ratings.")
    ] = None,
    subsets: Annotated[File, option("FILE", "Write what fewer annotators would give.")] = None,
    save: Annotated[File, option("MODEL", "Write the model, with what it has learnt.")] = None,
    keep_labels: Annotated[
        bool, Option("--keep-labels", help="Measure the labels as they are, and learn nothing.")
    ] = False,
    **shared: object,
) -> None:
    """Improve the labels with checked items, and measure them and the annotators."""
    from blindens.cli import checking, commands

    job = commands.Job.of(votes=votes, output=output, annotators=annotators, save=save, **shared)
    checking.audit(job, checking.Request(checked, level, precision, shares, subsets, keep_labels))


@app.command("to-vote")
@takes("prices", "model", *FITTING, "seed", *READING, *RUNNING)
def to_vote(
    votes: VoteFiles,
    output: Annotated[
        File, option("FILE", "The list: item, annotator, gain. Default: stdout.", "--output", "-o")
    ] = None,
    count: Annotated[int, option("N", "How many votes. Default: 100.", "--count", "-n")] = 100,
    ask: Annotated[Texts, option("A,B", "The annotators who can be asked. Default: all.")] = None,
    **shared: object,
) -> None:
    """List the votes that are most worth buying next, and say what they should gain."""
    from blindens.cli import commands

    commands.to_vote(commands.Job.of(votes=votes, output=output, **shared), count, ask)


@app.command("check-platform")
def check_platform(
    platform: Annotated[
        Text, Argument(metavar="[NAME]", help="gpu, tpu or cpu. Default: the best there is.")
    ] = None,
    items: Annotated[int, option("N", "The generated panel's items. Default: 100,000.")] = 100_000,
    case: Annotated[Texts, option("NAME", "Run only this row. May be repeated.")] = None,
) -> None:
    """Check a GPU's or TPU's results against the CPU's, and print both speeds.

    The exit status is 1 if any row differs or fails.
    """
    from blindens.cli.platform_check import check

    raise typer.Exit(0 if check(platform, items, case) else 1)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit with 0, with 2 on bad input, or with 130 if interrupted."""
    # What imports and tracing allocate stays alive, and scanning it is a sixth of a short run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="blindens")
    except InputError as error:
        _fail(str(error))
    except MemoryError:
        _fail("There is not enough memory. Try --stream, or fewer items.")
    except OSError as error:
        if error.filename is None:  # what could not be written would fail again, noisily, at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        _fail(f"{error.filename or 'Standard output'}: {error.strerror or error}.")
    except KeyboardInterrupt:
        sys.exit(130)


def _fail(message: str) -> None:
    from blindens.cli.commands import say

    say(f"Error: {message}")
    sys.exit(2)
