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
    """Read votes from a file, a frame or an array. The options settle what cannot be detected.

    Args:
        source: A path; several, as a list, a folder or a pattern; a pandas, Polars or Arrow table;
            an array of items x annotators, with -1 or NaN for no vote; or `Votes`.
        kind: What a vote is: one of `labels`, an `ordered` class, one of `ratings`,
            `probabilities`, one of `answers`, a class for one of several `questions`, or the winner
            in one of several `comparisons`. Left at `labels`, `Votes` keep their kind.
        format: A layout: `long`, `wide`, `respondents`, `lists`, `slots`, `counts`, `patterns`
            or `anonymous`. Or a tool: `mturk`, `toloka`, `appen`, `prodigy`, `zooniverse`,
            `label-studio`, `argilla`, `qualtrics`, `peerannot`, `wrench` or `cla`.
        item: The column of item ids, by name or by number from 1. Several make one id together.
        annotator: The column of annotator ids or, in a wide table, the annotators' columns.
        label: The column of votes.
        question: The question to read, where there are several.
        missing: The value or values that mark no vote, in place of -1. An empty cell always does.
        repeats: What to keep of an annotator's repeated votes on an item: `distinct` votes, `all`,
            the `first` or the `last` by their time stamps or else their rows. `error` refuses them.
        classes: Every class, in order. Left out, they are the labels found, sorted.
        encoding: That of a text file which is not in Unicode, such as `cp1252`.
        exclude: The annotator or annotators whose votes are left out.

    Raises:
        InputError: If the votes cannot be read, or could be read in two ways.

    Example:
        >>> read_votes([["cat", "cat", None], ["dog", "Cat", "dog"]])
        Votes(5 votes, 2 items, 3 annotators, 2 classes)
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
