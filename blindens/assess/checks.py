"""Which items to have checked, and what the checked items can stand for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Literal

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few
from blindens.assess.reading import Answers
from blindens.assess.systems import joined
from blindens.data.ids import id_text, match_ids
from blindens.io.columns import as_numbers
from blindens.io.sheets import PICKED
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


def to_check(labelling: Labelling, count: int, seed: int, aim: Aim, by: object) -> pd.Index:
    """Choose the items to check. See `Result.to_check`.

    For an audit, every item has the same chance, and the sample takes each system, each label, and
    each quarter of confidence within a label in proportion. Doubtful items get no extra chance:
    shared mistakes hide among the confident labels, so such designs gave no narrower intervals at
    the same coverage, and left fewer checks for `accept`.
    """
    check_request(count, seed, aim)
    rows, items = least_sure_first(labelling), labelling.votes.items
    if aim == "audit" and len(rows):
        labels = pd.Series(_strata(labelling)[rows])
        places = labels.groupby(labels)
        strata = labels * BANDS + places.cumcount() * BANDS // places.transform("size")
        system = 0 * rows if by is None else joined(labelling, by, "system")[0][rows]
        lot = sampling.lots(items[rows], seed)
        rows = rows[sampling.in_proportion(lot, system, strata.to_numpy())]
    elif aim != "audit" and by is not None:
        raise InputError("Systems shape a random sample only. Leave out by, or the aim 'mistakes'.")
    for seen, _ in _learnt_from(labelling):  # they come last, since the ids may have been reused
        rows = rows[np.argsort(np.isin(rows, seen), stable=True)]
    return labelling.ids[rows[:count]]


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


def sort_checks(answers: Answers, labelling: Labelling) -> Checks:
    """Tell the random sample among the answers from the items that stand only for themselves.

    Those are gold, items that the model has learnt from, and likely mistakes, which show by a
    sheet's `picked` column or as an unbroken run of the most doubtful. The tests of the rest catch
    gross faults only. They cannot see that a checker skipped the hard items, that a sample's wrong
    labels were moved to the gold, or gold that a saved model took in other than as a correction.
    """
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
