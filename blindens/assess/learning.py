"""Learning from checked items: the corrected labels, and those that an audit can score."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from blindens.assess.checks import TIE_SEED, Answers, Checks, read_checks, sort_checks
from blindens.data.ids import noted
from blindens.data.problem import Params
from blindens.fit.corrections import corrected, fit_correction
from blindens.fit.joins import by_item, join_labels
from blindens.kinds import kind_named
from blindens.kinds.labelling import Labelling
from blindens.stats.gold import is_typical, like_corrections
from blindens.stats.sampling import lots

FEWEST = 5  # checks to learn from
MOST = 2_000  # checks; the time grows with their cube, and more would teach these models little
FOLDS = 10
LEAST_RIGHT = 0.25  # of what the blind fit expects of itself; gold with fewer is mostly corrections
OVERTURNED = 0.2  # of the labels; a fit that changes more has taken another side


@dataclass(frozen=True, kw_only=True, eq=False)
class Lesson:
    """A labelling, and the checked items that it learns from.

    Attributes:
        blind: The labelling before it learns.
        checks: The checks, sorted by that labelling.
        from_gold: Whether they came as gold, which nobody has vouched to be a random sample.
    """

    blind: Labelling
    checks: Checks
    from_gold: bool = False

    @cached_property
    def rows(self) -> np.ndarray:
        """The items of the sample, in a random order that depends on their ids alone."""
        sample = self.checks.sample
        return sample[np.argsort(lots(self.blind.votes.items[sample], TIE_SEED + 1))]

    def objection(self, rows: np.ndarray) -> str:
        """Why nothing is learnt from these items of the sample, if that is so."""
        blind, truth = self.blind, self.checks.truth[rows]
        if self.checks.fault or (self.from_gold and not self._is_typical):
            return "are no random sample of the items"
        if len(rows) < FEWEST:
            return "are too few to learn from"
        if (truth == truth[0]).all() and (self.from_gold or not self._is_typical):
            return "all have the same label"
        if blind.is_number:
            error = np.sqrt(np.nanmean(np.append(blind.doubt()[rows], 0) ** 2))
            picked = like_corrections(self.checks.numbers[rows], blind.expected[rows], error)
        else:
            right = np.sum(blind.codes[rows] == truth)
            picked = right <= self.from_gold * LEAST_RIGHT * np.sum(1 - blind.doubt()[rows])
        return "look like corrections of wrong labels, not like a random sample" if picked else ""

    @property
    def target(self) -> np.ndarray:
        """Each item's truth, as a correction takes it."""
        return self.checks.numbers if self.blind.is_number else self.checks.truth

    def correction(self, rows: np.ndarray) -> Params | None:
        """What these items of the sample teach, if anything."""
        rows = rows[:MOST]
        return None if self.objection(rows) else fit_correction(self.blind, rows, self.target[rows])

    @cached_property
    def learnt(self) -> Params | None:
        """What the whole sample teaches."""
        return self.correction(self.rows)

    @cached_property
    def taught(self) -> Labelling:
        """The labelling in which the checked items have their truth, and the rest are corrected."""
        blind, answers, notices = self.blind, self.checks.answers, self.checks.answers.notices
        found = blind
        if (weights := self.learnt) is None:
            what = "gold items" if self.from_gold else "checked items"
            notices += (f"The {what} {self.objection(self.rows)}, so they change no other label.",)
        else:
            rows = self.checks.sample
            ids = blind.votes.items[rows].to_flat_index()
            checks = pd.Series(self.checks.classes[self.checks.truth[rows]], ids)
            corrections = *blind.model.corrections, {"checks": checks, "weights": weights}
            found = replace(
                corrected(blind, weights),
                model=replace(blind.model, corrections=corrections),
                fit=blind.fit and replace(blind.fit, confusion=None),
            )
        return answers.settling(replace(found, votes=noted(blind.votes, *notices)))

    @cached_property
    def held_out(self) -> Labelling:
        """The corrected labelling, in which no item of the sample has had a say in its own label.

        This is cross-fitting: each fold of the sample is labelled by what the other folds teach.
        """
        if self.learnt is None:
            return self.blind
        found = corrected(self.blind, self.learnt, np.flatnonzero(self.checks.truth < 0))
        for others, fold in folds(self.rows, FOLDS):
            if (weights := self.correction(others)) is not None:
                found = corrected(found, weights, fold)
        return found

    @cached_property
    def _is_typical(self) -> bool:
        blind, pool = self.blind, self.checks.pool
        columns = [blind.doubt(), blind.expected] if blind.has_mean else [blind.doubt()]
        if not blind.votes.open_ended:
            commonest = np.argsort(-np.bincount(blind.codes[pool]), stable=True)[:10]
            columns += [blind.codes == label for label in commonest]
        return is_typical(np.stack(columns, 1)[pool], self.checks.truth[pool] >= 0)


def folds(rows: np.ndarray, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Deal the rows into folds, and give each fold after all the other rows."""
    fold = np.arange(len(rows)) % count
    return ((rows[fold != number], rows[fold == number]) for number in np.unique(fold))


def learn(labelling: Labelling, earlier: Lesson | None, checked: object) -> Lesson:
    """Learn from checks. If the labelling has had an `earlier` lesson, start again with both."""
    answers = read_checks(checked, labelling.votes, new_classes=False)
    if earlier is not None and not earlier.from_gold:
        labelling, answers = earlier.blind, answers.after(earlier.checks.answers)
    return Lesson(blind=labelling, checks=sort_checks(answers, labelling))


def with_gold(fit: Callable[[bool], Labelling], gold: object) -> tuple[Labelling, Lesson | None]:
    """Label with gold, which may be a random sample or anything else. `fit(True)` is blind.

    A random sample corrects the blind fit. Other gold would mislead a fit in small ways, since it
    makes annotators look better or worse than they are. So the fit that sees it is kept only if the
    gold has made it take another side, as in a panel of two camps. A correction gives way only to
    a fit that reverses most labels.
    """
    blind = fit(True)
    votes, given = blind.votes, by_item(gold, blind.votes, "gold labels")
    truth = join_labels(gold, votes, "gold labels")[1]
    if (truth < 0).all():
        return blind, None
    answers = Answers(given, votes, truth, np.zeros(len(truth), bool))
    lesson = Lesson(blind=blind, checks=sort_checks(answers, blind), from_gold=True)
    learnt, others = lesson.learnt is not None, blind.labelled & (truth < 0)
    doubted = not learnt or np.mean((blind.codes == truth)[truth >= 0]) < 0.5
    if doubted and others.any() and not kind_named(votes.kind).listed:
        informed = fit(False)
        if blind.changes(informed)[others].mean() > (0.5 if learnt else OVERTURNED):
            return informed, None
    return lesson.taught, lesson if learnt else None
