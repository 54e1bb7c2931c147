"""Learning from checked items: the corrected labels, and those that an audit can score."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from blindens.assess.checks import TIE_SEED, Checks, sort_checks
from blindens.assess.reading import Answers, read_checks
from blindens.data.ids import id_text, match_ids, noted
from blindens.data.problem import Params
from blindens.data.votes import Votes
from blindens.fit.corrections import corrected, fit_correction
from blindens.fit.predict import label
from blindens.kinds.labelling import Labelling
from blindens.stats.gold import is_typical, like_corrections
from blindens.stats.sampling import lots
from blindens.stats.tally import votes_on

FEWEST = 5  # checks to learn from; fewer show too little
MOST = 2_000  # checks; the time grows with their cube, and more would teach these models little
FOLDS = 10  # so that each fold is scored by nearly the correction that all the checks teach

# Why nothing is learnt from some items.
NO_SAMPLE = "are no random sample"
TOO_FEW = "are too few to learn from"
ONE_CLASS = "are mostly of one class"
CORRECTIONS = "look like corrections of wrong labels, not like a random sample"


@dataclass(frozen=True, kw_only=True, eq=False)
class Lesson:
    """A labelling, and the checked items that it learns from.

    Attributes:
        blind: The labelling before it learns.
        checks: The checks, sorted by that labelling.
        from_gold: Whether they came as gold, which nobody has vouched to be a random sample.
        veto: A reason not to learn from them, beyond those that any checks may give.
    """

    blind: Labelling
    checks: Checks
    from_gold: bool = False
    veto: str = ""

    @cached_property
    def rows(self) -> np.ndarray:
        """The items of the sample, in a random order that depends on their ids alone."""
        sample = self.checks.sample
        return sample[np.argsort(lots(self.blind.votes.items[sample], TIE_SEED + 1))]

    @cached_property
    def objection(self) -> str:
        """Why nothing is learnt from the sample, if that is so.

        Items that are no random sample, such as doubtful ones, can mislead. Untypical items of one
        class would teach that every item is of that class. Checks that all contradict their labels
        are probably corrections, and would make the worst annotator look best.
        """
        blind, rows, truth = self.blind, self.rows, self.checks.truth[self.rows]
        if self.checks.fault:
            seen = ", or the model has seen them" if blind.model.corrections else ""
            return NO_SAMPLE + seen
        if len(rows) < FEWEST:
            return TOO_FEW
        if (truth == truth[0]).all() and not self.is_typical:
            return ONE_CLASS
        if blind.is_number:
            picked = like_corrections(self.target[rows], blind.expected[rows], error=0)
        else:
            picked = (blind.codes[rows] != truth).all()
        return CORRECTIONS if picked else self.veto

    @property
    def notices(self) -> tuple[str, ...]:
        """The `objection` as a sentence, if there is one."""
        what = "gold items" if self.from_gold else "checked items"
        notice = f"The {what} {self.objection}, so they change no other label."
        return (notice,) if self.objection else ()

    @property
    def sorted_answers(self) -> Answers:
        """The answers, with those marked that cannot be part of a larger random sample."""
        answers, apart = self.checks.answers, np.zeros(len(self.checks.truth), bool)
        apart[self.checks.known] = True
        apart |= self.objection not in ("", TOO_FEW)
        return answers._replace(marked=apart & (answers.truth >= 0))

    @property
    def target(self) -> np.ndarray:
        """Each item's truth, as a correction takes it."""
        return self.checks.numbers if self.blind.is_number else self.checks.truth

    @cached_property
    def learnt(self) -> Params | None:
        """What the whole sample teaches, if anything."""
        return None if self.objection else self._correction(self.rows)

    def _correction(self, rows: np.ndarray) -> Params:
        return fit_correction(self.blind, rows[:MOST], self.target[rows[:MOST]])

    @cached_property
    def taught(self) -> Labelling:
        """The labelling in which the checked items have their truth, and the rest are corrected."""
        blind, found, answers = self.blind, self.blind, self.checks.answers
        if (weights := self.learnt) is not None:
            rows = self.checks.sample
            ids = blind.votes.items[rows].to_flat_index()
            checks = pd.Series(self.checks.classes[self.checks.truth[rows]], ids)
            mark = {} if self.from_gold else {"votes": _fingerprint(blind.votes, rows)}
            corrections = *blind.model.corrections, {"checks": checks, "weights": weights, **mark}
            found = replace(
                corrected(blind, weights),
                model=replace(blind.model, corrections=corrections),
                fit=blind.fit and replace(blind.fit, confusion=None),
            )
        votes = noted(blind.votes, *answers.notices, *self.notices)
        return answers.settling(replace(found, votes=votes))

    @cached_property
    def held_out(self) -> Labelling:
        """The corrected labelling, in which no item of the sample has had a say in its own label.

        This is cross-fitting: each fold of the sample is labelled by what the other folds teach.
        """
        if self.learnt is None:
            return self.blind
        found = corrected(self.blind, self.learnt, np.flatnonzero(self.checks.truth < 0))
        for others, fold in folds(self.rows, FOLDS):
            found = corrected(found, self._correction(others), fold)
        return found

    @cached_property
    def is_typical(self) -> bool:
        """Whether the sample's blind labels and doubts are like the pool's, at the 1% level."""
        blind, pool = self.blind, self.checks.pool
        columns = [blind.doubt(), blind.expected] if blind.has_mean else [blind.doubt()]
        if not blind.votes.open_ended:
            commonest = np.argsort(-np.bincount(blind.codes[pool]), stable=True)[:10]
            columns += [blind.codes == code for code in commonest]
        return is_typical(np.stack(columns, 1)[pool], self.checks.truth[pool] >= 0)


def folds(rows: np.ndarray, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Deal the rows into folds, and give each fold after all the other rows."""
    fold = np.arange(len(rows)) % count
    return ((rows[fold != number], rows[fold == number]) for number in np.unique(fold))


def learn(labelling: Labelling, earlier: Lesson | None, checked: object) -> Lesson:
    """Learn from checks. If the labelling has had an `earlier` lesson, start again with both."""
    if earlier is None:
        labelling, earlier = _recalled(labelling)
    # Votes of probabilities list their classes, and their model has no room for another.
    answers = read_checks(checked, labelling.votes, new_classes=labelling.votes.values is None)
    if earlier is not None and not earlier.from_gold:
        # New checks may have been picked by what the earlier ones taught, so they are sorted by it.
        new = answers._replace(truth=np.where(labelling.known < 0, answers.truth, -1))
        marked = Lesson(blind=labelling, checks=sort_checks(new, labelling)).sorted_answers.marked
        answers = answers._replace(marked=marked).after(earlier.sorted_answers)
        labelling = earlier.blind
    return Lesson(blind=labelling, checks=sort_checks(answers, labelling))


def _recalled(labelling: Labelling) -> tuple[Labelling, Lesson | None]:
    """The labelling under a saved model's last lesson, if these are the items that it was about.

    Another batch may reuse their ids, so the votes on them must be the same too.
    """
    model, votes = labelling.model, labelling.votes
    if not model.corrections or "votes" not in (last := model.corrections[-1]):
        return labelling, None
    if ((rows := match_ids(last["checks"].index, votes.items.to_flat_index())) < 0).any():
        return labelling, None
    if _fingerprint(votes, rows) != last["votes"]:
        notice = (
            f"The model's {len(rows):,} earlier checks have ids of this batch but other votes, so "
            "they were taken to be of other items. If they are the same items, give all the checks "
            "to a new fit."
        )
        return replace(labelling, votes=noted(votes, notice)), None
    blind = label(replace(model, corrections=model.corrections[:-1]), votes, labelling.features)
    answers = read_checks(last["checks"].set_axis(votes.items[rows]), votes)
    lesson = Lesson(blind=blind, checks=sort_checks(answers, blind))
    return lesson.taught, lesson


def _fingerprint(votes: Votes, rows: np.ndarray) -> np.ndarray:
    """A checksum of who voted what on the items at `rows`, whatever the order of the votes."""
    item, annotator, vote = votes_on(votes, rows)
    who, what = id_text(votes.annotators[annotator]), id_text(votes.classes[vote])
    cast = sorted(zip(item.tolist(), who, what, strict=True))
    return np.asarray(zlib.crc32(ascii(cast).encode()), np.uint32)
