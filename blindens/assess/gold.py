"""What the default methods make of gold, which may be a random sample or anything else.

Gold is often the labels that came out wrong, with or without a few that were confirmed, or the
examples of one class. Learning from it would then harm the other labels. So it takes stricter tests
than checks do, which the user has drawn at random.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from blindens.assess.checks import sort_checks
from blindens.assess.learning import CORRECTIONS, NO_SAMPLE, ONE_CLASS, TOO_FEW, Lesson
from blindens.assess.reading import Answers
from blindens.fit.corrections.classes import ENOUGH
from blindens.fit.joins import by_item, join_labels
from blindens.kinds import kind_named
from blindens.kinds.labelling import Labelling
from blindens.stats.gold import like_corrections

SKEW = 1 / 3  # the most that a class's share of the gold may exceed its share of the labels
LEAST_RIGHT = 0.25  # of the labels that the blind fit expects to get right
OVERCONFIDENCE = 0.15  # few blind fits are further from their accuracy
HARMLESS = 0.05  # of accuracy; a correction that the blind fit expects to cost less needs no proof
OVERTURNED = 0.2  # of the labels; a fit that changes more has taken another side


def with_gold(fit: Callable[[bool], Labelling], gold: object) -> tuple[Labelling, Lesson | None]:
    """The labelling, and its lesson if the gold taught one. `fit(True)` is the blind fit.

    Gold that is no random sample misleads a fit that sees it in small ways, since it makes
    annotators look better or worse than they are. So that fit is kept only if the gold has made it
    take another side, as in a panel of two camps.
    """
    blind = fit(True)
    votes, truth = join_labels(gold, blind.votes, "gold labels")
    if (truth < 0).all():
        return blind, None
    answers = Answers(by_item(gold, votes, "gold labels"), votes, truth, np.zeros(len(truth), bool))
    lesson = Lesson(blind=blind, checks=sort_checks(answers, blind), from_gold=True)
    if not (veto := lesson.objection or _suspicion(lesson)):
        return lesson.taught, lesson
    if (others := blind.labelled & (truth < 0)).any() and not kind_named(votes.kind).listed:
        informed = fit(False)
        if _overturns(informed, blind, others, int(np.bincount(truth[truth >= 0]).argmax())):
            return informed, None
    return replace(lesson, veto=veto).taught, None


def _overturns(informed: Labelling, blind: Labelling, others: np.ndarray, favoured: int) -> bool:
    """Whether the fit with gold has taken another side on the `others`.

    Gold that is mostly of one `favoured` class flatters whoever calls that class most, and so draws
    labels toward it. Another side also takes labels away from it.
    """
    changed = blind.changes(informed)
    return all(
        changed[rows].sum() > OVERTURNED * rows.sum()
        for rows in (others, others & (blind.codes == favoured))
    )


def _suspicion(lesson: Lesson) -> str:
    """Why gold that would do as checks still does not pass for a random sample, if it does not.

    It fails if its blind labels or doubts are unlike the other items', if it is mostly of one
    class, or if the blind fit is right on it far less often than it expects. No test can tell every
    sample with some added corrections from a random one.
    """
    blind, rows, pool = lesson.blind, lesson.rows, lesson.checks.pool
    truth, doubt = lesson.checks.truth[rows], np.nan_to_num(blind.doubt()[rows], posinf=0)
    if not lesson.is_typical:
        return NO_SAMPLE
    if (truth == truth[0]).all():
        return ONE_CLASS
    if blind.is_number:
        return _on_ratings(lesson, np.sqrt(np.mean(doubt**2)))
    commonest = np.bincount(truth).argmax()
    if np.mean(truth == commonest) - np.mean(blind.codes[pool] == commonest) > SKEW:
        return ONE_CLASS
    right, expected = np.mean(blind.codes[rows] == truth), 1 - doubt.mean()
    if right <= LEAST_RIGHT * expected:
        return CORRECTIONS
    if right > expected - OVERCONFIDENCE:
        return ""
    # A panel that is really misled has someone who is not, whom the correction finds. Mistakes that
    # were picked out have no such cure, short of reversing most labels.
    after = lesson.held_out.codes
    risk = np.mean((blind.probability_of(blind.codes) - blind.probability_of(after))[pool])
    changed, mended = np.mean((after != blind.codes)[pool]), np.mean(after[rows] == truth) - right
    cured = changed < 0.5 and mended >= (expected - right) / 2
    return "" if cured or risk < HARMLESS else CORRECTIONS


def _on_ratings(lesson: Lesson, error: float) -> str:
    """A few misses cannot show how they were picked, so a correction must halve them."""
    known, blind = lesson.target[lesson.rows], lesson.blind.expected[lesson.rows]
    if like_corrections(known, blind, error):
        return CORRECTIONS
    if len(known) >= ENOUGH:
        return ""
    after = lesson.held_out.expected[lesson.rows]
    return "" if np.linalg.norm(known - after) < np.linalg.norm(known - blind) / 2 else TOO_FEW
