"""The arguments and options that several commands share."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

from blindens.kinds import KINDS

Command = TypeVar("Command", bound=Callable[..., None])


def option(metavar: str, help: str, *names: str) -> Any:
    """Declare an option. Its help names the default, so typer need not."""
    return Option(*names, metavar=metavar, help=help, show_default=False)


File = Path | None
Text = str | None
Texts = list[str] | None
VOTES = Argument(
    metavar="VOTES...",
    help="A table of votes or an export; several, a folder or a pattern; or - for stdin.",
)
VoteFiles = Annotated[list[Path], VOTES]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that --save wrote.")]

_LABELS = "The labels: .csv, .tsv, .parquet, .jsonl or .xlsx. Default: stdout."
_KINDS = f"What a vote is: {', '.join(KINDS)}. Default: labels."
_FORMATS = (
    "long, wide, respondents, lists, slots, counts, patterns, anonymous, mturk, toloka, appen, "
    "prodigy, zooniverse, label-studio, argilla, qualtrics, peerannot, wrench or cla. "
    "Default: detected."
)
_ANNOTATOR = "The annotators' column or, in a wide table, their columns A,B,C."
_REPEATS = "Repeated votes to keep: distinct (the default), all, first, last or error."

# Each shared option's type and declaration.
SHARED: dict[str, tuple[object, object]] = {
    "output": (File, option("FILE", _LABELS, "--output", "-o")),
    "model": (File, option("FILE", "Label with this saved model, and fit none.")),
    "kind": (Text, option("NAME", _KINDS)),
    "method": (Text, option("NAME", "Such as tree, dawid_skene or majority. Default: auto.")),
    "settings": (Texts, option("KEY=VALUE", "Set a method's option. May be repeated.", "--set")),
    "features": (File, option("FILE", "The items' features: ids, then numbers or text.")),
    "groups": (File, option("FILE", "Annotator, group: who errs together.")),
    "gold": (File, option("FILE", "Item, label: known labels. A random sample corrects the rest.")),
    "truth": (File, option("FILE", "True labels, used only to score the result.")),
    "classes": (Text, option("A,B", "Every class, in order. Ties go to the earlier.")),
    "class_prior": (Text, option("A=0.7,B=0.3", "The known class balance.")),
    "seed": (int, option("N", "Seeds whatever is random. Default: 0.")),
    "format": (Text, option("NAME", _FORMATS)),
    "item": (Text, option("COLUMN", "The items' column, by name or number; A,B joins two.")),
    "annotator": (Text, option("COLUMN", _ANNOTATOR)),
    "label": (Text, option("COLUMN", "The votes' column.")),
    "question": (Text, option("NAME", "The question to read, where there are several.")),
    "missing": (Texts, option("A,B", "What marks no vote, in place of -1.")),
    "repeats": (Text, option("POLICY", _REPEATS)),
    "encoding": (Text, option("NAME", "Of votes that are not in Unicode, such as cp1252.")),
    "exclude": (Texts, option("A,B", "Annotators whose votes are left out.")),
    "by": (File, option("FILE", "Item, system and perhaps prompt: rank the systems.")),
    "best": (Text, option("CLASS", "The class whose share ranks them, if it is not plain.")),
    "compare": (Text, option("A,B", "Two systems to compare.")),
    "ranking": (File, option("FILE", "Write the systems' scores and ranks.")),
    "prices": (File, option("FILE", "Annotator, and the price of one of its votes.")),
    "annotators": (File, option("FILE", "Write a table of whom to trust.")),
    "report": (File, option("FILE", "Write a self-contained .html report.")),
    "platform": (Text, option("NAME", "Compute on cpu, gpu or tpu. Default: the best there is.")),
    "quiet": (bool, Option("--quiet", "-q", help="Show no progress and no summary.")),
}
DEFAULTS = {"seed": 0, "quiet": False}  # the others' is None

_COLUMNS = "format", "item", "annotator", "label", "question"
READING = *_COLUMNS, "missing", "repeats", "encoding", "exclude"
RANKING = "by", "best", "compare", "ranking"
FITTING = "kind", "method", "settings", "features", "groups", "gold", "classes", "class_prior"
RUNNING = "platform", "quiet"


def takes(*names: str) -> Callable[[Command], Command]:
    """Give a command these shared options, which arrive in its `**shared`."""

    def decorate(command: Command) -> Command:
        *own, _ = signature(command).parameters.values()
        shared = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=DEFAULTS.get(name), annotation=hint)
            for name in names
            for hint in [Annotated[SHARED[name]]]
        ]
        command.__signature__ = Signature([*own, *shared])  # type: ignore[attr-defined]
        return command

    return decorate
