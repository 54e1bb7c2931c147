"""Joining checked labels to the votes, and refusing those whose ids or classes are wrong."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few, listed
from blindens.data.ids import id_text, lost_zeros, match_classes, match_ids, match_items, unpadded
from blindens.data.votes import QuestionVotes, Votes
from blindens.fit.joins import by_item, join_labels
from blindens.io.sheets import ANSWER, PICKED, named_column
from blindens.kinds import kind_named
from blindens.kinds.labelling import Labelling


class Answers(NamedTuple):
    """Checked labels, joined to the votes' items.

    Attributes:
        given: The checks by item id, as the user wrote them.
        votes: The votes, whose classes are followed by any that only the checks hold.
        truth: Each item's checked class, or -1.
        marked: The items that a sheet says were picked as likely wrong.
        notices: What was left out.
    """

    given: pd.Series
    votes: Votes
    truth: np.ndarray
    marked: np.ndarray
    notices: tuple[str, ...] = ()

    def after(self, earlier: "Answers") -> "Answers":
        """These answers and the `earlier` ones, which they overrule."""
        truth = np.where(self.truth >= 0, self.truth, earlier.truth)
        kept = match_ids(earlier.given.index, self.given.index) < 0
        given = pd.concat([earlier.given[kept], self.given])
        return self._replace(given=given, truth=truth, marked=self.marked | earlier.marked)

    def settling(self, labelling: Labelling) -> Labelling:
        """A copy of a labelling in which each answered item has its answer for certain."""
        votes = replace(self.votes, notices=labelling.votes.notices)
        known = np.where(self.truth < 0, labelling.known, self.truth)
        return labelling.copied(votes).with_gold(known)


def read_checks(checked: object, votes: Votes, *, new_classes: bool = True) -> Answers:
    """Join checked labels to the votes, which needs no fit.

    With `new_classes`, checks in memory may hold a class that nobody voted for or declared.
    A list of `Path`s is several rounds of checks, of which the later overrule the earlier.
    """
    if isinstance(checked, list) and checked and all(isinstance(p, PathLike) for p in checked):
        found = read_checks(checked[0], votes)
        for path in checked[1:]:
            more = read_checks(path, found.votes)
            found = more.after(found)._replace(notices=found.notices + more.notices)
        return found
    answers, picked = _column(checked, ANSWER, votes), _column(checked, "picked", votes)
    given = by_item(checked if answers is None else answers, votes, "checked labels")
    if given.empty:
        raise InputError(
            f"No item has been checked. Give each item's true label (in a sheet, under {ANSWER})."
        )
    if not votes.open_ended:
        spelt = kind_named(votes.kind).reader.spelt(given, votes, "checked labels")
        strict = not new_classes or isinstance(checked, str | PathLike)
        _check_spelling(spelt, votes.classes, strict=strict)
    joined, truth = join_labels(given, votes, "checked labels")
    _check_ids(given.index, votes.items, drawn=picked is not None)
    notices = (*joined.notices[len(votes.notices) :], *_blank_rows(answers))
    return Answers(given, joined, truth, _marked_likely_wrong(picked, votes), notices)


def _column(checked: object, name: str, votes: Votes) -> pd.Series | None:
    """A sheet's column, by the ids that the votes' items have."""
    if (column := named_column(checked, name)) is None:
        return None
    kept, asked = column.index.notna(), named_column(checked, "question")
    if isinstance(votes, QuestionVotes) and asked is not None:
        column = column.set_axis(pd.MultiIndex.from_arrays([column.index, asked]))
    return column[kept]


def _check_ids(given: pd.Index, items: pd.Index, *, drawn: bool) -> None:
    """Checks that are dropped, or put on other items, leave no random sample.

    Those that `to_check` has `drawn` must all match.
    """
    rows = match_items(given, items, "checked labels")
    if drawn and len(lost := given[rows < 0]):
        raise InputError(
            f"The sheet has {counted(len(lost), 'item')} that the votes lack ({few(lost)}), so "
            "the rest may be no random sample. If a spreadsheet changed the ids, fill in an .xlsx "
            "sheet instead. Otherwise give the votes that the sheet was drawn from."
        )
    has_zeros = id_text(given.get_level_values(0)).str.match(r"0\d").any()
    if items.dtype.kind not in "iu" and not has_zeros:
        keys = unpadded(items)
        if len(unclear := given[unpadded(given).isin(keys[keys.duplicated()])]):
            raise lost_zeros(unclear, "checked labels")


def _check_spelling(given: pd.Series, classes: pd.Index, *, strict: bool) -> None:
    """A class that nobody voted for is taken for a slip if it is near another, or if `strict`."""
    used, spelt = pd.Index(given.unique().tolist()), id_text(classes).tolist()
    for name in used[(match_classes(used, classes) < 0) & (id_text(used) != "-1")].tolist():
        near = get_close_matches(str(name).casefold(), [c.casefold() for c in spelt], 1, 0.65)
        near = [c for c in spelt if c.casefold() in near and _letters(c) != _letters(name)]
        if near or strict:
            hint = f"Did you mean {near[0]!r}? " if near else ""
            raise InputError(
                f"The checked label {name!r} of {few(given.index[given == name])} is not among "
                f"the classes ({listed(classes)}). {hint}Correct it or, if it is a class that "
                "nobody voted for, declare it with the others in classes."
            )


def _letters(name: object) -> str:
    return re.sub(r"\d", "", str(name))


def _blank_rows(answers: pd.Series | None) -> Iterator[str]:
    if answers is not None and (blank := answers.isna().to_numpy()).any():
        at_the_end = blank[blank.argmax() :].all()
        yield f"{blank.sum():,} of {len(blank):,} rows have no true label yet. " + (
            "They come last, so the others are still a random sample unless the sheet was sorted."
            if at_the_end
            else "If they were skipped for being hard, the figures are too good: fill them in."
        )


def _marked_likely_wrong(picked: pd.Series | None, votes: Votes) -> np.ndarray:
    marked = np.zeros(len(votes.items), bool)
    if picked is not None:
        rows = match_items(picked.index, votes.items, "checked labels")
        marked[rows[(rows >= 0) & (picked == PICKED["mistakes"]).to_numpy()]] = True
    return marked
