"""`Audit`: the public face of what some checked items show."""

import warnings
from collections.abc import Hashable, Sequence
from functools import cached_property
from os import PathLike
from typing import Any

import pandas as pd

from blindens._util.errors import InputError
from blindens._util.files import atomic
from blindens._util.progress import showing
from blindens.assess.audit import Auditor
from blindens.assess.class_trust import trust_in
from blindens.assess.means import MeanAuditor
from blindens.assess.ranking import Leaderboard, is_contest, leaderboard
from blindens.assess.subsets import MeasuredSubsets
from blindens.assess.systems import Systems
from blindens.assess.trust import Trust
from blindens.kinds.labelling import Labelling
from blindens.report import measured
from blindens.report.board import Board
from blindens.stats.intervals import Estimate


class Audit:
    """What some checked items show about all the labelled ones. Get one from `Result.audit`.

    Attributes:
        level: The chance that each interval holds.
        notices: What was left out of the sample, and why.
    """

    def __init__(self, trust: Trust, auditor: Auditor) -> None:
        self.level, self.notices = auditor.level, list(auditor.checks.notices)
        self._trust, self._auditor = trust, auditor

    @property
    def accuracy(self) -> Estimate:
        """The share of the labels that are right: `value`, `low` and `high`.

        After `learn`, it is that of the unchecked items, since the checked ones are all right.
        """
        return self._auditor.accuracy

    @cached_property
    def before(self) -> "Audit | None":
        """The audit of the labels before they learnt from the checks, if they learnt anything."""
        auditor = self._auditor.before
        return None if auditor is None else Audit(trust_in(auditor.labelling), auditor)

    @cached_property
    def annotators(self) -> pd.DataFrame:
        """Each annotator's measured `accuracy`, `low` and `high`, and its items `checked`.

        With none checked, the accuracy is missing and the interval says nothing.
        """
        return self._auditor.annotators.copy()

    def shares(self, by: object = None) -> pd.DataFrame:
        """Each class's true `share` of the items, from `low` to `high`.

        Beside it, `counted` is the class's share of the labels.

        Args:
            by: Item -> system, in any form that `checked` takes. Rows are then by system and class.
        """
        return self._auditor.shares(by)

    def mean(self, by: object = None) -> pd.DataFrame:
        """Estimate the true `mean` of ratings or ordered classes, from `low` to `high`.

        Beside it, `counted` is the mean of the labels. `by` is as in `shares`.
        """
        return self._means.mean(by)

    @property
    def mean_error(self) -> Estimate:
        """The labels' mean absolute error, for ratings and ordered classes."""
        return self._means.error()

    def ranking(self, by: object = None, *, best: Hashable = None) -> pd.DataFrame:
        """The systems' measured scores and ranks, beside the blind ones. See `Result.ranking`."""
        return self._board(by, best).table.copy()

    def compare(
        self,
        first: Hashable,
        second: Hashable,
        *,
        by: object = None,
        prompts: object = None,
        mean: bool = False,
    ) -> pd.DataFrame:
        """Estimate each class's `difference` in share, first less second, from `low` to `high`.

        The interval is for prompts like these, so it also allows for which prompts were asked. The
        checks of all systems in `by` show how the panel errs. For comparisons, which need no `by`,
        it is the difference in score.

        Args:
            first: A system in `by`.
            second: Another.
            by: Item -> system. A table may have the columns `item`, `system` and `prompt`.
            prompts: Item -> prompt. The comparison is then paired, on the prompts of both.
            mean: Compare ordered classes by their means, as ratings always are.
        """
        if by is None or is_contest(self._trust.labelling):
            return self._board(by, None).compare(first, second).iloc[:1].set_axis(["score"])
        systems = Systems.of(self._auditor.labelling, by, prompts)
        if mean or self._auditor.labelling.is_number:
            return self._means.mean_difference(systems, first, second)
        return self._auditor.differences(systems, first, second)

    def accept(self, precision: float = 0.95) -> pd.Series:
        """Mark with True the surest labels, which together are at least this often right.

        The guarantee holds with probability `level`. If no label can have it, a warning gives the
        highest precision that some can have, and says how many more checks would help. Those
        figures are also `attrs["best_precision"]` and `attrs["more_checks"]`.
        """
        found = self._auditor.accept(precision)
        if not found.accepted.any():
            warnings.warn(measured.what_is_accepted(self._auditor, found), stacklevel=2)
        series = pd.Series(found.accepted, self._trust.labelling.ids, name="accepted")
        best = None if found.accepted.any() else self._auditor.best_below(precision)
        series.attrs = {"more_checks": found.more_checks, "best_precision": best and best.precision}
        return series

    def subsets(self, *, prices: object = None) -> pd.DataFrame:
        """The panel as annotators are dropped, each time whoever the checks rate worst.

        The table and `prices` are as in `Result.subsets`. It adds the measured `accuracy` or
        ratings' `error`, from `low` to `high`. Each panel's labels learn from the checks first.
        """
        with showing(None):
            return MeasuredSubsets(self._auditor, prices).table()

    def summary(
        self,
        *,
        by: object = None,
        best: Hashable = None,
        compare: Sequence[Hashable] | None = None,
        precision: float = 0.95,
        prices: object = None,
    ) -> str:
        """The figures as plain text. `compare` is two systems.

        The other options are those of `ranking`, `accept` and `subsets`.
        """
        board = Board.of(self._blind, self._auditor, by, best, compare)
        return measured.audit_summary(self._trust, self._auditor, board, precision, prices)

    def report(
        self,
        path: str | PathLike[str],
        *,
        by: object = None,
        best: Hashable = None,
        compare: Sequence[Hashable] | None = None,
        precision: float = 0.95,
        prices: object = None,
    ) -> None:
        """Write the result's report, with measured figures in place of blind ones."""
        board = Board.of(self._blind, self._auditor, by, best, compare)
        write_page(path, self._trust, None, self._auditor, board, precision, prices)

    def __repr__(self) -> str:
        return self.summary()

    @property
    def _blind(self) -> Labelling:
        lesson = self._auditor.lesson
        return self._auditor.labelling if lesson is None else lesson.blind

    def _board(self, by: object, best: object) -> Leaderboard:
        return leaderboard(self._blind, self._auditor, by, best, self.level)

    @property
    def _means(self) -> MeanAuditor:
        if not isinstance(self._auditor, MeanAuditor):
            raise InputError("Only ratings and ordered classes have a mean. See shares.")
        return self._auditor


def write_page(path: str | PathLike[str], *parts: Any) -> None:
    """Write the report on these parts, which are the arguments of `render`."""
    from blindens.report.page import render  # Jinja is loaded only for a page

    page = render(*parts)
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")
