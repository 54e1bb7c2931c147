"""`Result` and `Model`: the public faces of a labelling and of its fitted method."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from typing import Any, Literal

import pandas as pd

from blindens._util.errors import InputError
from blindens._util.progress import bar, showing
from blindens.assess import checks, scores
from blindens.assess.audit import Auditor
from blindens.assess.class_trust import trust_in
from blindens.assess.confusion import Confusions
from blindens.assess.explain import explain
from blindens.assess.learning import Lesson, learn
from blindens.assess.means import auditor_for
from blindens.assess.ranking import LEVEL, Leaderboard, is_contest, leaderboard
from blindens.assess.reading import read_checks
from blindens.assess.rounds import to_vote
from blindens.assess.subsets import Subsets
from blindens.audit import Audit
from blindens.data.problem import Params
from blindens.fit import model_file
from blindens.fit.predict import predict, update
from blindens.kinds.labelling import Labelling
from blindens.methods.base.fitted import Fitted
from blindens.methods.base.method import Method
from blindens.methods.table import name_of
from blindens.report import terminal
from blindens.report.board import Board, checked_pair
from blindens.report.brief import Brief
from blindens.stats.agreement import Agreement


class Result:
    """The labels, how sure they are, and whom to trust. `aggregate` and `Model.predict` give one.

    Each part is computed when it is first asked for. Printing a result shows its `summary`.

    Attributes:
        votes: The votes that were read.
        model: The model that labelled them, which can label new items and be saved.

    Examples:
        >>> import blindens
        >>> result = blindens.aggregate("examples/judges_votes.csv")
        >>> result.labels["pair000"], result.annotators["accuracy"].idxmin()
        ('B', 'small/terse')
    """

    def __init__(self, labelling: Labelling, lesson: Lesson | None = None) -> None:
        self.votes, self.model = labelling.votes, Model(labelling.model)
        self._labelling, self._trust, self._lesson = labelling, trust_in(labelling), lesson

    @cached_property
    def labels(self) -> pd.Series:
        """Each item's class, number or answer. One with nothing to go on has a missing label."""
        return self._labelling.labels()

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Items x classes, with rows that sum to 1. Free answers have a row per item and answer."""
        return self._labelling.probability_table()

    @cached_property
    def annotators(self) -> pd.DataFrame:
        """A row per annotator.

        The columns are `votes`; the estimated `accuracy`, with a likely range from `accuracy_low`
        to `accuracy_high`; the `group` that the fit used; `flags`, a comma-separated list of
        "duplicate", "constant" and "worse than chance"; and `duplicate_of`. Other kinds of vote
        add columns, and ratings have a `correlation` in place of the accuracy.
        """
        return self._trust.table.copy()

    @cached_property
    def confusion(self) -> Mapping[Hashable, pd.DataFrame]:
        """Annotator id -> P(vote | true class), with a row per vote and columns that sum to 1.

        The column of a class that the annotator never met is uniform.
        """
        return Confusions(self._trust)

    @property
    def notices(self) -> list[str]:
        """What calls for your attention: votes left out, copies, what the votes cannot settle."""
        return self._trust.notices

    @cached_property
    def diagnostics(self) -> dict[str, Any]:
        """What the method chose and whether it converged, and figures about the panel.

        `summary` is the method's own account, in words. `effective_votes` is how many independent
        votes an item's `votes_per_item` are worth. `overruled` counts the items whose label has
        fewer votes than another class, and `overruled_unanimous` those of them on which two or more
        annotators all agreed.
        """
        return self._trust.diagnostics

    @cached_property
    def agreement(self) -> Agreement:
        """Krippendorff's `alpha` and Fleiss's `kappa`, each a `value` with a 95% interval.

        Only the `items` with two or more votes count. Where votes are missing, alpha weighs an item
        by its votes, and kappa weighs all items alike. Repeated votes count as separate ones. The
        intervals treat the items as a sample, by the delta method. If all votes agree, both figures
        are 1, with an interval of -1 to 1 if the votes are all for one class. If no item has two
        votes, both are NaN. Agreement is not accuracy: copies of one judge agree perfectly.
        """
        return self._trust.agreement

    def to_check(
        self,
        n: int,
        seed: int = 0,
        *,
        aim: Literal["audit", "mistakes"] = "audit",
        by: object = None,
    ) -> pd.Index:
        """Choose `n` items for someone to check, and return their ids. None of them is gold.

        Every item has the same chance, so the sample serves any fit of the same items. You can stop
        early: the first 50 of 100 items are also a random sample. A larger `n` with the same seed
        extends a smaller one.

        Args:
            n: How many. If there are fewer items, all are given.
            seed: Seeds the draw.
            aim: "audit" draws at random, with each label and level of confidence in proportion.
                "mistakes" picks the labels likeliest to be wrong, which an audit cannot rest on.
            by: Item -> system, as in `ranking`. Each system then has its exact share of the draw.
        """
        return checks.to_check(self._labelling, n, seed, aim, by)

    def to_vote(self, n: int, *, prices: object = None, ask: object = None) -> pd.DataFrame:
        """The `n` items on which one more vote is worth most, each with the `annotator` to ask.

        That annotator has not voted on the item, and is no copy of one who has. An item with nobody
        left to ask is not listed. `gain` is what the vote should add to the number of right labels
        or, for ratings, take from their squared error. The greatest comes first. `attrs` holds the
        total `gain`, the `cost`, and the `doubt`: the wrong labels, or the squared error, that the
        model expects now.

        Args:
            n: The most votes to buy.
            prices: Annotator -> what one of its votes costs, as a mapping, a Series or a path. The
                votes are then chosen by their gain for their price.
            ask: The annotators who can be asked. Left out, all can, and so can anyone else who has
                a price and was not excluded. One who has not voted yet is taken to be typical.
        """
        return to_vote(self._trust, n, prices, ask)

    def ranking(
        self, by: object = None, *, best: Hashable = None, level: float = 0.95
    ) -> pd.DataFrame:
        """A row per system, the best first: its `score` and its `rank`, each with an interval.

        The intervals are `low` to `high`, and `rank_low` to `rank_high`. They are for prompts like
        these. `attrs["basis"]` is "blind" if the scores are as the panel sees them. After `learn`
        it is "measured", and `blind_score` and `blind_rank` stand beside them. If no chain of
        comparisons joins all systems, each set has a `component` number, and is ranked apart.

        Checks can measure up to 1,000 systems. Among over 2,000, the intervals are too narrow where
        few comparisons join parts of them. A prediction is ranked by its new votes alone. With no
        judges named, or with `method="majority"`, all comparisons are fitted as one judge's.

        Args:
            by: Item -> system, as a mapping, a Series, a frame or a path. A table may have the
                columns `item`, `system` and `prompt` (or `prompt_id`, or `question_id`). With no
                prompt, each item counts as one. Comparisons name their own systems.
            best: The class whose share is a system's score. Ratings and ordered classes give their
                mean, and of two classes such as 0 and 1, or pass and fail, the better is known.
                With several questions it must be given, and the share is over all of them.
            level: The chance that each interval holds.
        """
        return self._leaders(by, best, level).table.copy()

    def compare(
        self,
        first: Hashable,
        second: Hashable,
        *,
        by: object = None,
        best: Hashable = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The `difference` between two systems' scores, first less second, from `low` to `high`.

        It has a row "blind" and, after `learn`, a row "measured" before that. If `by` has prompts,
        it is on those that both systems answered. Its interval is narrower than those of the two
        scores suggest, since what makes a prompt hard for both cancels.

        Args:
            first: A system.
            second: Another.
            by: Each item's system, as in `ranking`.
            best: The class whose share is a system's score, as in `ranking`.
            level: The chance that the interval holds.
        """
        return self._leaders(by, best, level).compare(first, second)

    def learn(self, checked: object) -> "Result":
        """Give the checked items their truth, and correct all the others by what the checks show.

        The checks show who is really right, which class is called too often, and how sure to be.
        The new result's model applies that correction to new items too, and its `audit()` measures
        the new labels with the same checks. Learning again adds to the earlier checks, also after
        a saved model has labelled the same items, with the same votes.

        Checks that are too few, or plainly no random sample, change no other label, and a notice
        says so. A class that only the checks hold is given to no other item, unless you declared
        it in `classes`.

        Args:
            checked: Item -> true label, as a mapping, a Series, a frame or a path, for items drawn
                at random or by `to_check`.

        Raises:
            InputError: If there are no checks, or their ids or classes are not those of the votes.
        """
        lesson = learn(self._labelling, self._lesson, checked)
        return Result(lesson.taught, lesson)

    def audit(self, checked: object = None, *, level: float = 0.95) -> Audit:
        """Measure the labels, the annotators and the classes' shares on some checked items.

        Args:
            checked: Checks that the model has not seen, as in `learn`. Leave it out to use those
                that this result has learnt from: each is then scored by a fit that did not see it.
            level: The chance that each interval, and `accept`'s guarantee, holds.

        Raises:
            InputError: If the model has seen the items, or they are plainly no random sample.
        """
        labelling, auditor = self._labelling, auditor_for(self._labelling)
        if checked is not None:
            found = checks.sort_checks(read_checks(checked, self.votes), labelling)
            return Audit(self._trust, auditor(labelling, found, level))
        if self._lesson is None:
            raise InputError(
                "This result has learnt from no random sample of checked items. Give one, as in "
                "audit(checked) or learn(checked).audit()."
            )
        return Audit(self._trust, auditor.after(self._lesson, level))

    def explain(self, item: Hashable) -> pd.DataFrame:
        """Show why an item got its label: each `vote`, its `weight` and its `group`.

        A weight is in log odds of the label against the runner-up. For ratings it is in the
        rating's units, and for probabilities, answers and questions it is against all other labels.
        `echo` is the weight that a vote lost because others of its group said the same. `attrs`
        holds the `label`, the class that it stands `against`, and their `log_odds`.

        If `attrs["additive"]`, the weights add up to the log odds, with a last row for what the
        model believes without votes. Otherwise each weight is what the log odds lose if that vote
        is left out, so a vote that has a copy weighs nothing. Ratings, probabilities, answers and
        questions are never additive, and an item's only vote then has a weight of NaN. The saved
        model answers, so with features its log odds can differ from the fit's.

        Args:
            item: The item's id or, with several questions, `(item, question)`.
        """
        return explain(self._trust, item)

    def subsets(self, *, prices: object = None) -> pd.DataFrame:
        """The panel as annotators are dropped, each time whoever the labels miss least.

        By number of annotators: who was `dropped`, the `cost` as a share of the full panel's, the
        share of labels in `agreement` with its labels, and who is `kept`. The model is not
        refitted. For ratings, `agreement` is 1 less the mean squared change over their variance.
        The search is greedy, so it may miss the best subset. It looks at 2,000 items, and takes
        panels of up to 200 annotators.

        Args:
            prices: Annotator -> what one of its votes costs, as a mapping, a Series or a path.
                Left out, all votes cost the same.
        """
        with showing(None):
            return Subsets(self._labelling, prices).table()

    def to_frame(self) -> pd.DataFrame:
        """The labels table: `item`, `label`, `confidence`, each `p_<class>`, and its `votes`."""
        return self._labelling.to_frame()

    def summary(
        self,
        truth: object = None,
        *,
        by: object = None,
        best: Hashable = None,
        compare: Sequence[Hashable] | None = None,
    ) -> str:
        """The answer, how sure it is and what to do next, as plain text.

        After `learn`, and with no `truth`, it is the summary of the audit.

        Args:
            truth: Item -> true label, as a mapping, a Series, a sequence or a path. It changes no
                label, but scores them beside majority vote, on the items that have a truth and a
                vote and were not gold.
            by: Each item's system, as in `ranking`. It adds the leaderboard, which comparisons
                always have.
            best: The class whose share is a system's score, as in `ranking`.
            compare: Two systems, whose difference is shown.
        """
        return terminal.summary(self._brief(truth, by, best, compare))

    def report(
        self,
        path: str | PathLike[str],
        *,
        truth: object = None,
        by: object = None,
        best: Hashable = None,
        compare: Sequence[Hashable] | None = None,
    ) -> None:
        """Write the report: one HTML page, with the summary on top and the details folded below.

        After `learn`, and with no `truth`, it is the page of the audit.

        Args:
            path: The file to write.
            truth: True labels to score against, as in `summary`.
            by: Each item's system, as in `ranking`. It adds the leaderboard, which comparisons
                always have.
            best: The class whose share is a system's score, as in `ranking`.
            compare: Two systems, whose difference is shown.
        """
        from blindens.report import page  # Jinja is loaded only for a page

        page.write(self._brief(truth, by, best, compare), path)

    def _brief(
        self, truth: object, by: object, best: Hashable, compare: Sequence[Hashable] | None
    ) -> Brief:
        if truth is None and self._is_measured:
            return self.audit()._brief(by, best, compare)
        comparison = None if truth is None else scores.compare(self._labelling, truth)
        return Brief(self._trust, self._board(by, best, compare), comparison=comparison)

    @property
    def _is_measured(self) -> bool:
        return self._lesson is not None and not (
            self._lesson.from_gold or self._lesson.checks.fault
        )

    def _board(self, by: object, best: Hashable, compare: Sequence[Hashable] | None) -> Board:
        """With no systems to show, it spares the audit's cross-fitting."""
        if by is not None or best is not None:
            return Board.of(*self._basis(), by, best, compare)
        if (pair := checked_pair(compare)) is None and not is_contest(self._labelling):
            return Board()
        return Board(self._own_leaders, pair=pair)

    def _leaders(self, by: object, best: Hashable, level: float) -> Leaderboard:
        if by is None and best is None and level == LEVEL:
            return self._own_leaders
        return leaderboard(*self._basis(level), by, best, level)

    @cached_property
    def _own_leaders(self) -> Leaderboard:
        return leaderboard(*self._basis(), None, None, LEVEL)

    def _basis(self, level: float = LEVEL) -> tuple[Labelling, Auditor | None]:
        """What a leaderboard rests on: the blind labels, and any audit of them."""
        if self._lesson is None or not self._is_measured:
            return self._labelling, None
        return self._lesson.blind, auditor_for(self._labelling).after(self._lesson, level)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from blindens.report.page import card

        return card(self._brief(None, None, None, None))


class Model:
    """A method with its fitted parameters. Get one from `Result.model` or `blindens.load`.

    Examples:
        >>> import blindens, pandas as pd
        >>> model = blindens.aggregate("examples/judges_votes.csv").model
        >>> new = pd.DataFrame({"large/plain": ["A"], "medium/plain": ["A"], "small/terse": ["B"]})
        >>> model.predict(new).labels.tolist()
        ['A']
    """

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted

    @property
    def kind(self) -> str:
        """The kind of vote that it takes."""
        return self._fitted.kind

    @property
    def method(self) -> Method:
        """The method and its hyperparameters."""
        return self._fitted.method

    @property
    def params(self) -> Params:
        """The method's arrays. Their layout is the method's own, and may change."""
        return self._fitted.params

    @property
    def annotators(self) -> pd.Index:
        """The annotators that were fitted, in the order of `params`."""
        return self._fitted.annotators

    @property
    def classes(self) -> pd.Index:
        """Every class, in the order of the results' columns."""
        return self._fitted.classes

    def predict(
        self, votes: object = None, *, features: object = None, progress: bool | None = None
    ) -> Result:
        """Label items with the fitted parameters. Every item is treated as new.

        Annotators are matched by id. One that the model has not seen counts as a typical one, with
        a notice. The result's figures about annotators describe the new votes alone. The first
        call with a dense, a sparse or a very large batch compiles, so warm a service up with one.

        Args:
            votes: The new votes, in any form that `aggregate` takes. The model does not remember
                which values marked no vote, so give `missing` to `read_votes` again. With a model
                that uses features, the votes may be left out.
            features: The new items' features, with the columns of the fit, in any order.
            progress: Whether to show progress bars.

        Raises:
            InputError: If a vote is for a class that the model lacks. With several questions,
                votes on a new question or for a new class count alike instead, with a notice.
        """
        with showing(progress), bar("Predicting"):
            return Result(predict(self._fitted, votes, features))

    def update(self, votes: object, *, progress: bool | None = None) -> "Model":
        """A new model that has also learnt from a batch of new items, and any new annotators.

        It works for the default method of every kind of vote, and for `dependent`, `tree`,
        `dawid_skene` and `rules`. Earlier items keep the expected counts that they had, so the
        result is close to a refit, but not equal to it. The groups stay as they were, and so does
        what was learnt from checks. A new annotator stands alone.

        Args:
            votes: The votes on the new items. Any gold that an export marks is held at its label.
            progress: Whether to show progress bars.

        Raises:
            InputError: If a vote is for a new class, or the model has already learnt from one of
                the items. Items are known by their ids, less leading zeros. The rows of an array,
                or of a wide table without ids, always count as new.
        """
        with showing(progress), bar("Updating"):
            return Model(update(self._fitted, votes))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file, which `blindens.load` reads. It holds no votes and no code.

        Args:
            path: The file to write.
        """
        model_file.save(self._fitted, path)

    def __repr__(self) -> str:
        of = f"{len(self.classes):,} classes" if len(self.classes) else self.kind
        return f"Model({name_of(self.method)}, {len(self.annotators):,} annotators, {of})"
