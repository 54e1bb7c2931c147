"""The leaderboard: systems' scores as the panel sees them, and as checked items measure them."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import few
from blindens.assess.audit import Auditor, checked_share
from blindens.assess.systems import Systems, places, values_of
from blindens.core.comparisons import SCORE_SPREAD
from blindens.data.ids import id_text, match_classes
from blindens.data.problem import Problem
from blindens.data.selection import in_use
from blindens.fit.predict import problem_of
from blindens.kinds.labelling import Labelling
from blindens.kinds.readers.comparisons import ComparisonVotes
from blindens.methods.bradley_terry import BradleyTerry
from blindens.stats import pooling, ranking
from blindens.stats.ranking import Scores

LEVEL = 0.95  # of a report's intervals
# Of two classes, the one that systems are ranked by if the user names none.
GOOD = "1 yes y pass passed correct right good ok safe helpful relevant accept accepted success win"


class Leaderboard(ABC):
    """Systems, with their blind scores and, given an `audit`, their measured ones.

    Attributes:
        names: The systems, in the order of the scores.
        meaning: What a score is, in words.
        is_share: Whether it is a share of the items.
    """

    names: pd.Index
    meaning: str
    is_share = False

    def __init__(self, labelling: Labelling, audit: Auditor | None, level: float) -> None:
        self.labelling, self.audit, self.level = labelling, audit, checked_share(level, "level")

    @abstractmethod
    def scores(self, *, measured: bool) -> Scores:
        """Estimate the scores."""

    def between(self, first: Hashable, second: Hashable) -> "Leaderboard":
        """The leaderboard on which two systems are fairly compared."""
        return self

    @cached_property
    def bases(self) -> dict[str, Scores]:
        """The scores by what they rest on. The first are the best that there are."""
        names = ["measured"] * (self.audit is not None) + ["blind"]
        return {name: self.scores(measured=name == "measured") for name in names}

    @cached_property
    def table(self) -> pd.DataFrame:
        """The table that `Result.ranking` gives."""
        (basis, scores), *rest = self.bases.items()
        table = pd.DataFrame(scores.columns(self.level), self.names.rename("system"))
        for name, other in rest:
            own = other.columns(self.level)
            table[f"{name}_score"], table[f"{name}_rank"] = own["score"], own["rank"]
        if scores.component.any():
            table["component"] = scores.component
        table = table.iloc[np.lexsort([-scores.value, scores.component])]
        table.attrs = {"basis": basis, "score": self.meaning, "level": self.level}
        return table

    def compare(self, first: Hashable, second: Hashable) -> pd.DataFrame:
        """The table that `Result.compare` gives."""
        board = self.between(first, second)
        pair = places(board.names, first, second)
        if np.ptp(board.bases["blind"].component[[*pair]]):
            raise InputError(
                f"No chain of comparisons joins {first!r} and {second!r}, so they cannot be "
                "compared. Have some of their sets' systems compared with each other."
            )
        rows = [scores.difference(*pair, self.level) for scores in board.bases.values()]
        index = pd.Index([*board.bases], name="basis")
        return pd.DataFrame(np.array(rows), index, ["difference", "low", "high"])


class OfComparisons(Leaderboard):
    """Bradley-Terry scores. The votes of a prediction are fitted anew, with the model's groups."""

    meaning = "log odds of winning"

    def __init__(self, labelling: Labelling, audit: Auditor | None, level: float) -> None:
        super().__init__(labelling, audit, level)
        self.rows, votes = in_use(labelling.votes).items, labelling.votes
        assert isinstance(votes, ComparisonVotes)
        sides = votes.pairs()[:, self.rows]
        voted = np.bincount(sides.ravel(), minlength=len(votes.systems)) > 0
        self.names, self._voted = votes.systems[voted], voted
        self._sides = (voted.cumsum() - 1)[sides]

    @cached_property
    def _votes(self) -> Any:
        return problem_of(self.labelling.model, self.labelling.votes, self.rows).vote_list

    def scores(self, *, measured: bool) -> Scores:
        votes, model = self._votes, self.labelling.model
        if measured and self.audit is not None:
            points, found = np.array([1, 0, 0.5, np.nan]), self.audit.labelling
            values = points[found.codes], points[self.audit.checks.truth]
            items = self.audit.outcomes(self.rows, votes.question, *values, len(self.names))
            return pooling.strengths(self._sides, items, SCORE_SPREAD)
        if not isinstance(method := model.method, BradleyTerry):  # all judges are taken for one
            votes = replace(votes, annotator=0 * votes.annotator, annotators=1)
            return _refitted(BradleyTerry(), Problem(panel=votes, groups=(0,))).of(self._voted)
        if self.labelling.fit is None:
            problem = Problem(panel=votes, groups=model.params["group"])
            return _refitted(method, problem).of(self._voted)
        return method.scores(model.params, votes).of(self._voted)


def _refitted(method: BradleyTerry, problem: Problem) -> Scores:
    params = method.estimated(problem, np.random.default_rng(0)).params
    return method.scores(params, problem.vote_list)


class OfItems(Leaderboard):
    """The mean of each system's items: their ratings, or the share that are of the best class."""

    def __init__(
        self,
        labelling: Labelling,
        audit: Auditor | None,
        level: float,
        systems: Systems,
        best: int | None,
    ) -> None:
        super().__init__(labelling, audit, level)
        self.systems, self.names, self.best = systems, systems.names, best
        self.is_share, self.meaning = self.best is not None, "mean rating"
        if self.best is not None:
            name = id_text(labelling.votes.classes)[self.best]
            self.meaning = f"share of items in the class {name}"

    def between(self, first: Hashable, second: Hashable) -> Leaderboard:
        shared = self.systems.shared_by(first, second)
        return OfItems(self.labelling, self.audit, self.level, shared, self.best)

    def scores(self, *, measured: bool) -> Scores:
        if measured and self.audit is not None:
            return self.audit.scores(self.systems, self.best)
        found, kept = self.labelling, self.systems.system >= 0
        value, scale = values_of(found, self.best)[kept], np.array([0.0, 1.0])
        if self.best is None:
            scale = value if found.is_number else found.votes.scores
        ends = float(scale.min()), float(scale.max())
        return ranking.means(self.systems.system[kept], self.systems.prompt[kept], value, ends)


def best_class(labelling: Labelling, best: object) -> int | None:
    """The position of the class that ranks the systems, or None if their mean rating does."""
    classes = labelling.votes.classes
    if labelling.is_number and best is not None:
        raise InputError("Ratings are ranked by their mean, not by a class. Leave out best.")
    if best is not None:
        if (place := int(match_classes(pd.Index([best]), classes)[0])) < 0:
            raise InputError(f"There is no class {best!r}. Give one of {few(classes)} as the best.")
        return place
    if labelling.has_mean:
        return None
    if labelling.votes.items.nlevels > 1:
        raise InputError(
            "A class may be good on one question and bad on another. Rank by one question, read "
            "with --question, or name the class that is best on all of them with --best."
        )
    if not can_rank(labelling):
        raise InputError(
            f"Which of the classes ({few(classes)}) should rank the systems? Name it as best, or "
            "with --best. If they are a scale, give the kind ordered."
        )
    return int(_good(classes)[0])


def _good(classes: pd.Index) -> np.ndarray:
    found = np.setdiff1d(match_classes(pd.Index(GOOD.split()), classes), -1)
    numbers = classes.dtype.kind in "iuf" and len(classes) == 2
    return np.array([classes.argmax()]) if numbers else found


def can_rank(labelling: Labelling) -> bool:
    """Whether systems can be ranked by these labels, if the user names no best class."""
    classes = labelling.votes.classes
    plain = not labelling.votes.open_ended and len(classes) <= 2 and len(_good(classes)) == 1
    return labelling.has_mean or (plain and labelling.votes.items.nlevels == 1)


def is_contest(labelling: Labelling) -> bool:
    """Whether the votes themselves name the systems."""
    return isinstance(labelling.votes, ComparisonVotes)


def leaderboard(
    labelling: Labelling, audit: Auditor | None, by: object, best: object, level: float
) -> Leaderboard:
    """The leaderboard that suits the votes. The `labelling` has not learnt from the audit."""
    if is_contest(labelling):
        if by is not None or best is not None:
            raise InputError("Comparisons name their own systems. Leave out by and best.")
        return OfComparisons(labelling, audit, level)
    if by is None:
        raise InputError(
            "These votes do not name systems. Give each item's with by, or --by; or give votes of "
            "the kind comparisons."
        )
    return OfItems(labelling, audit, level, Systems.of(labelling, by), best_class(labelling, best))
