"""`read_votes`: any file, frame or array as `Votes` of one kind."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from blindens._util.errors import InputError
from blindens._util.wording import counted, few, listed
from blindens.data.ids import as_ids, match_ids, noted
from blindens.data.selection import without
from blindens.data.votes import Votes
from blindens.io.read import read
from blindens.io.table import Options, Reading
from blindens.kinds import kind_named

if TYPE_CHECKING:
    from blindens.methods.base.fitted import Fitted


def read_votes(
    source: object,
    *,
    kind: str = "labels",
    format: str | None = None,
    item: object = None,
    annotator: object = None,
    label: object = None,
    question: str | None = None,
    missing: object = None,
    repeats: str = "distinct",
    classes: Iterable[Hashable] | None = None,
    encoding: str | None = None,
    exclude: object = None,
) -> Votes:
    """Read votes from a file, a frame or an array.

    The layout of the table, and the role of each column, are found from the cells and the columns'
    names. So most sources need no option. A source that could be read in two ways is refused, and
    the error gives the options for each way. Whatever reading drops or merges is listed in the
    result's `notices`. `aggregate` and `Model.predict` read their votes with this function.

    Args:
        source: The votes, in one of these forms.

            - The path of a CSV, xlsx, Parquet, Feather, JSON, JSON Lines, `.npy` or `.npz` file,
              which may be compressed.
            - Several files: a list of paths, a folder, or a pattern such as `judges/*.csv`. If
              they name no annotators, each file is one annotator.
            - A pandas, Polars or Arrow table, a list of records, or a dict.
            - An array or a list of rows, items x annotators, with -1, NaN or None for no vote.
            - `Votes`, which take only `kind`, `classes` and `exclude`.
        kind: What a vote is. `Votes` keep their own kind if this is left at `labels`.

            - `labels`: a class.
            - `ordered`: a class on a scale, such as 1 to 5.
            - `ratings`: a number.
            - `probabilities`: a distribution over the classes.
            - `answers`: free text.
            - `questions`: a class for one of several questions on the item.
            - `comparisons`: which of two systems is better, or a tie.
        format: The layout of the table: `long`, `wide`, `respondents`, `lists`, `slots`, `counts`,
            `patterns` or `anonymous`. Or the tool that exported it: `mturk`, `toloka`, `appen`,
            `prodigy`, `zooniverse`, `label-studio`, `argilla`, `qualtrics`, `peerannot`, `wrench`
            or `cla`.
        item: The column of item ids, by its name or by its number from 1. Several columns, as a
            list or as in `"doc,model"`, make one id together. For comparisons, give the columns of
            the left system, the right system and any prompt, in that order.
        annotator: The column of annotator ids. For a wide table, the annotators' columns.
        label: The column of votes. For counts or probabilities, the classes' columns.
        question: The question to read, where the source has several. With `kind="questions"`, the
            column that names each row's question.
        missing: The value or values that mark no vote. By default, these are -1 in a wide table,
            and `NA` or `null` among numbers. An empty cell, `nan` and a spreadsheet's error mark
            no vote in any case.
        repeats: What to do if an annotator votes more than once on an item. `distinct` drops exact
            duplicates and keeps votes that conflict. `all` keeps every vote. `first` and `last`
            keep one, by the time stamps if there are any, and else by the order of the rows.
            `error` refuses the source.
        classes: Every class, in order. A vote for any other is refused. By default, the classes are
            the labels that were found, sorted. For questions, a mapping may give each question's
            own classes. For comparisons, give your labels for left, right and perhaps tie.
        encoding: The code page of text files that are not in Unicode, such as `cp1252`.
        exclude: An annotator, or a list of them, whose votes are left out.

    Returns:
        The votes. Ids stay as they were typed, so `007` is not `7`. Labels that differ only in case
            or outer spaces are one class, and so are `1` and `1.0`.

    Raises:
        InputError: If the votes cannot be read, or could be read in two ways.

    Examples:
        >>> votes = read_votes([["cat", "cat", None], ["dog", "Cat", "dog"]])
        >>> votes
        Votes(5 votes, 2 items, 3 annotators, 2 classes)
        >>> print(*votes.notices)
        Merged 2 spellings that differ only in case or outer spaces: 'Cat', 'cat'.
    """
    options = Options(
        kind=kind,
        format=format,
        item=item,
        annotator=annotator,
        label=label,
        question=question,
        missing=missing,
        repeats=repeats,
        classes=classes,
        encoding=encoding,
        exclude=exclude,
    )
    return read_with(source, options)


def read_with(source: object, options: Options) -> Votes:
    """Read votes as `read_votes` does, with its options gathered."""
    reader = kind_named(options.kind).reader
    if not isinstance(source, Votes):
        return read_source(source, options)[1]
    if replace(options, kind="labels", classes=None, ticks=None, exclude=None) != Options():
        raise InputError("These votes are already read. Give the options with their source.")
    source = _excluding(source, options.exclude)
    if options.kind not in ("labels", source.kind):
        return replace(reader.converted(source, options), kind=options.kind)
    if options.classes is None:
        return source
    return kind_named(source.kind).reader.declared(source, options.classes)


def read_source(source: object, options: Options) -> tuple[Reading, Votes]:
    """Find the cells in a file, a frame or an array, and make votes of them."""
    reader = kind_named(options.kind).reader
    reading = read(source, options, reader)
    votes = _excluding(reader.votes(reading, options), options.exclude)
    # A copy would lose what the votes have cached.
    return reading, votes if votes.kind == options.kind else replace(votes, kind=options.kind)


def _excluding(votes: Votes, exclude: object) -> Votes:
    """The votes less those of some annotators. A name that matches nobody is likely a slip."""
    if exclude is None or (names := as_ids(exclude)).empty:
        return votes
    if votes.anonymous:
        raise InputError("These votes do not say who gave them, so nobody can be excluded.")
    if len(unknown := names[match_ids(names, votes.annotators) < 0]):
        raise InputError(
            f"There is no annotator {few(unknown)} to exclude. They are {listed(votes.annotators)}."
        )
    if len((kept := without(votes, names)).annotators) == 0:
        raise InputError("Every annotator is excluded, so there are no votes. Keep some.")
    left = f"Left out the {counted(len(votes) - len(kept), 'vote')} of {few(names)}, as asked."
    return noted(replace(kept, excluded=(*votes.excluded, *names)), left)


def read_for(model: "Fitted", source: object, **options: Any) -> Votes:
    """Read new votes in the terms of a fitted model: its kind of vote, and its classes."""
    kind = kind_named(model.kind)
    if isinstance(source, Votes) and model.kind == "labels" and source.open_ended:
        raise InputError(f"This model takes labels, and these votes are {source.kind}.")
    fitted = kind.reading_options(model)
    if isinstance(source, Votes):  # its marks of missing votes are gone already
        fitted.pop("missing", None)
    votes = read_with(source, Options(kind=model.kind, **{**fitted, **options}))
    return kind.conformed(model, votes)
