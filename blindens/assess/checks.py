"""Which items to have checked, and what the checked items can stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral
from os import PathLike
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few, listed
from blindens.data.ids import id_text, lost_zeros, match_classes, match_ids, match_items, unpadded
from blindens.data.votes import QuestionVotes, Votes
from blindens.fit.joins import by_item, join_labels
from blindens.io.columns import as_numbers
from blindens.io.sheets import ANSWER, PICKED, named_column
from blindens.kinds import kind_named
from blindens.kinds.labelling import Labelling
from blindens.stats import sampling

Aim = Literal["audit", "mistakes"]
BANDS = 4  # of confidence, within each label
SAME_ITEMS = 0.9  # of the answers under ids that a model has learnt from; a few may be revised
TIE_SEED = 2**31  # beyond any user's, so that ties fall independently of every sample


def least_sure_first(labelling: Labelling) -> np.ndarray:
    """The items that have a label and are not gold, the most doubtful first."""
    rows = np.flatnonzero(labelling.labelled & (labelling.known < 0))
    bits = np.abs(labelling.doubt()[rows]).view(np.uint32)  # which sort as the numbers do
    ties = sampling.lots(labelling.votes.items[rows], TIE_SEED) >> 32
    return rows[np.argsort(bits.astype(np.uint64) << 32 | ties)[::-1]]


def check_request(count: int, seed: int, aim: Aim) -> None:
    """Stop unless `to_check` can use these."""
    if aim not in PICKED:
        raise InputError(f"The aim must be 'audit' or 'mistakes', not {aim!r}.")
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"Ask for a whole number of items, 1 or more, not {count!r}.")
    if not isinstance(seed, Integral) or not 0 <= seed < TIE_SEED:
        raise InputError(f"The seed must be a whole number from 0 to {TIE_SEED - 1}, not {seed!r}.")


def to_check(labelling: Labelling, count: int, seed: int, aim: Aim) -> pd.Index:
    """Choose the items to check. See `Result.to_check`."""
    check_request(count, seed, aim)
    rows, items = least_sure_first(labelling), labelling.votes.items
    if aim == "audit" and len(rows):
        labels = pd.Series(_strata(labelling)[rows])
        places = labels.groupby(labels)
        strata = labels * BANDS + places.cumcount() * BANDS // places.transform("size")
        rows = rows[sampling.in_proportion(strata.to_numpy(), sampling.lots(items[rows], seed))]
    for seen, _ in _learnt_from(labelling):  # they come last, since the ids may have been reused
        rows = rows[np.argsort(np.isin(rows, seen), stable=True)]
    return labelling.ids[rows[:count]]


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
        return labelling.copied(votes).with_gold(
            np.where(self.truth < 0, labelling.known, self.truth)
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Checks:
    """True labels, sorted by what they can stand for. Items are positions in the labelling's.

    Attributes:
        answers: What was checked.
        truth: Each labelled item's true class, by the answers or the gold, or -1.
        pool: The items that the sample stands for, the most doubtful first.
        sample: The checked items of the pool, in its order.
        known: Gold, and items picked as likely wrong, which stand only for themselves.
        notices: What was left out or set apart.
        fault: Why the sample cannot stand for the pool and what to do, if it cannot.
    """

    answers: Answers
    truth: np.ndarray
    pool: np.ndarray
    sample: np.ndarray
    known: np.ndarray
    notices: tuple[str, ...]
    fault: str

    @property
    def classes(self) -> pd.Index:
        """The labelling's classes, then any that only the checks hold."""
        return self.answers.votes.classes

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each truth as a number, or NaN. A mean of scores counts as it is, and not as a class."""
        votes, given = self.answers.votes, self.answers.given
        numbers = np.append(votes.scores, np.nan)[self.truth]
        exact, rows = as_numbers(given)[0], match_ids(given.index, votes.items)
        kept = np.isfinite(exact) & (rows >= 0) & (self.truth[rows] >= 0)
        numbers[rows[kept]] = exact[kept]
        return numbers


def read_checks(checked: object, votes: Votes, *, new_classes: bool = True) -> Answers:
    """Join checked labels to the votes, which needs no fit.

    With `new_classes`, checks in memory may hold a class that nobody voted for or declared.
    """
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


def sort_checks(answers: Answers, labelling: Labelling) -> Checks:
    """Tell the random sample among the answers from the items that stand only for themselves."""
    gold, notices = labelling.known, [*answers.notices]
    truth = np.where(labelling.labelled, answers.truth, -1)
    if bare := int(np.sum(truth != answers.truth)):
        notices.append(f"Left out {counted(bare, 'checked item')} with no label to audit.")

    order = least_sure_first(labelling)
    seen = _seen(answers, labelling)
    apart = (answers.marked | seen)[order] & (truth[order] >= 0)
    rest = np.flatnonzero(~apart)
    ranks = np.flatnonzero(truth[order[rest]] >= 0)
    apart[rest[: sampling.picked_from_the_top(ranks, max(1, len(rest)))]] = True
    pool, known = order[~apart], np.append(order[apart], np.flatnonzero(gold >= 0))
    if len(known):
        parts = (
            ((apart & ~seen[order]).sum(), "item", " picked as likely wrong"),
            ((apart & seen[order]).sum(), "item", " that the model has learnt from"),
            ((gold >= 0).sum(), "gold item", ""),
        )
        which = " and ".join(counted(count, noun) + how for count, noun, how in parts if count)
        notices.append(f"Counted as known, but kept out of the random sample: {which}.")
    return Checks(
        answers=answers,
        truth=np.where(truth >= 0, truth, gold),
        pool=pool,
        sample=pool[truth[pool] >= 0],
        known=known,
        notices=tuple(notices),
        fault=_seen_too_often(truth >= 0, seen | (gold >= 0), labelling.labelled)
        or _unlike_a_sample(labelling, pool, truth[pool] >= 0, int(apart.sum())),
    )


def _strata(labelling: Labelling) -> np.ndarray:
    """What a random sample has in proportion: the labels, where they are of a few classes."""
    return labelling.codes * (not labelling.votes.open_ended)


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
    if (
        items.dtype.kind not in "iu"
        and not id_text(given.get_level_values(0)).str.match(r"0\d").any()
    ):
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


def _learnt_from(labelling: Labelling) -> Iterator[tuple[np.ndarray, pd.Index]]:
    """For each correction in the model, the items under its checks' ids, and the labels then."""
    for correction in labelling.model.corrections:
        earlier = correction["checks"]
        rows = match_ids(earlier.index, labelling.votes.items.to_flat_index())
        yield rows[rows >= 0], pd.Index(earlier[rows >= 0])


def _seen(answers: Answers, labelling: Labelling) -> np.ndarray:
    """The items that the model has learnt from, unless their answers show the ids to be reused."""
    seen = np.zeros(len(answers.truth), bool)
    for rows, labels in _learnt_from(labelling):
        now = answers.truth[rows]
        same = id_text(labels[now >= 0]) == id_text(answers.votes.classes[now[now >= 0]])
        seen[rows] |= same.sum() >= SAME_ITEMS * len(same)
    return seen


def _seen_too_often(checked: np.ndarray, seen: np.ndarray, labelled: np.ndarray) -> str:
    """A random sample may hit some known items by chance. Beyond that, it may be what was left."""
    both = np.count_nonzero(checked & seen)
    drawn = np.array([both, checked.sum() - both])
    sizes = np.array([seen.sum(), (labelled & ~seen).sum()])
    too_many = both and both * sizes.sum() > sizes[0] * drawn.sum()
    if both and (not drawn[1] or (too_many and sampling.out_of_proportion(drawn, sizes).any())):
        return (
            f"{both:,} of the {counted(drawn.sum(), 'checked item')} were given to the fit as "
            "gold, or to learn from. It has seen their answers, so they cannot test it. Give a "
            "random sample of other items, such as to_check picks, or let a fit that has not seen "
            "them learn from them and audit that: learn(checked).audit(), or blindens audit."
        )
    return ""


def _unlike_a_sample(
    labelling: Labelling, pool: np.ndarray, checked: np.ndarray, apart: int
) -> str:
    ranks, labels = np.flatnonzero(checked), _strata(labelling)[pool]
    if not len(ranks):
        cause = "were picked as the likeliest to be wrong" if apart else "have no label"
    elif sampling.crowded_at_the_top(ranks, len(pool)):
        cause = "hold far more doubtful labels than a random sample would"
    elif sampling.crowded_at_the_top(len(pool) - 1 - ranks, len(pool)):
        cause = "hold far more confident labels than a random sample would"
    else:
        sizes = np.bincount(labels)
        odd = sampling.out_of_proportion(np.bincount(labels[ranks], minlength=len(sizes)), sizes)
        if not odd.any():
            return ""
        cause = f"hold the labels {few(labelling.votes.classes[: len(odd)][odd])} out of proportion"
    return (
        f"The checked items {cause}, so they cannot stand for the others. Give them to the fit as "
        "gold, and audit with items drawn at random, such as to_check picks by default."
    )
