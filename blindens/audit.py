"""`Audit`: the public face of what some checked items show."""

import warnings
from collections.abc import Hashable, Sequence
from functools import cached_property
from os import PathLike

import pandas as pd

from blindens._util.errors import InputError
from blindens._util.progress import showing
from blindens.assess.audit import Auditor
from blindens.assess.class_trust import trust_in
from blindens.assess.means import MeanAuditor
from blindens.assess.ranking import Leaderboard, is_contest, leaderboard
from blindens.assess.subsets import MeasuredSubsets
from blindens.assess.systems import Systems
from blindens.assess.trust import Trust
from blindens.kinds.labelling import Labelling
from blindens.report import measured, terminal
from blindens.report.board import Board
from blindens.report.brief import Brief
from blindens.stats.intervals import Estimate


class Audit:
    """What some checked items show about all the labelled ones. Get one from `Result.audit`.

    Attributes:
        level: The chance that each interval holds.
        notices: What was left out of the sample, and why.

    Examples:
        >>> import blindens, pandas as pd
        >>> result = blindens.aggregate("examples/judges_votes.csv")
        >>> truth = pd.read_csv("examples/judges_truth.csv", index_col="item")["label"]
        >>> accuracy = result.audit(truth[result.to_check(100)]).accuracy
        >>> bool(accuracy.low < (result.labels == truth).mean() < accuracy.high)
        True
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

        Beside it, `counted` is the mean of the labels. The interval holds as far as no unchecked
        truth lies outside the range of the labels and the checks.

        Args:
            by: Item -> system, as in `shares`. There is then a row for each system.
        """
        return self._means.mean(by)

    @property
    def mean_error(self) -> Estimate:
        """The labels' mean absolute error, for ratings and ordered classes."""
        return self._means.error()

    def ranking(self, by: object = None, *, best: Hashable = None) -> pd.DataFrame:
        """The systems' measured scores and ranks, beside those that the votes alone give.

        Args:
            by: Each item's system, as in `Result.ranking`.
            best: The class whose share is a system's score, as in `Result.ranking`.
        """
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

        Args:
            precision: The share of the accepted labels that must be right. It takes 29 checks
                without a mistake to guarantee 0.9, and 59 for 0.95.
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

        The table is that of `Result.subsets`, with the measured `accuracy` or the ratings' `error`,
        from `low` to `high`. Each panel's labels learn from the checks first, so to get that
        accuracy, call `learn` again with the smaller panel. An item left with no vote counts as
        wrong. The search is greedy, and takes panels of up to 200 annotators.

        Args:
            prices: Annotator -> what one of its votes costs. Left out, all cost the same.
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
        """The answer, its measured accuracy and what to do next, as plain text.

        Args:
            by: Each item's system, as in `ranking`. It adds the leaderboard, which comparisons
                always have.
            best: The class whose share is a system's score, as in `ranking`.
            compare: Two systems, whose difference is shown.
            precision: How often the accepted labels must be right, as in `accept`.
            prices: What each annotator's vote costs, as in `subsets`.
        """
        return terminal.summary(self._brief(by, best, compare, precision, prices))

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
        """Write the result's report, with measured figures in place of estimates.

        Args:
            path: The file to write.
            by: Each item's system, as in `ranking`. It adds the leaderboard, which comparisons
                always have.
            best: The class whose share is a system's score, as in `ranking`.
            compare: Two systems, whose difference is shown.
            precision: How often the accepted labels must be right, as in `accept`.
            prices: What each annotator's vote costs, as in `subsets`.
        """
        from blindens.report import page  # Jinja is loaded only for a page

        page.write(self._brief(by, best, compare, precision, prices), path)

    def _brief(
        self,
        by: object,
        best: Hashable,
        compare: Sequence[Hashable] | None,
        precision: float = 0.95,
        prices: object = None,
    ) -> Brief:
        board = Board.of(self._blind, self._auditor, by, best, compare)
        return Brief(self._trust, board, self._auditor, precision=precision, prices=prices)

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
