"""What to do next, the most pressing first."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from blindens._util.wording import counted
from blindens.assess.audit import Auditor
from blindens.assess.forecasts import Forecast
from blindens.assess.harm import harm
from blindens.assess.scores import Comparison
from blindens.assess.subsets import MOST_ANNOTATORS, MeasuredSubsets
from blindens.assess.trust import CONSTANT, WORSE, Trust
from blindens.data.ids import match_ids
from blindens.report import measured
from blindens.report.board import Board
from blindens.report.text import about, named, number, percent

NOTABLE = 0.01  # of the votes. Flagged annotators who cast fewer are left to the table
USUAL_CHECKS = 100  # which measure an accuracy to about 5 to 10 points
ONE_OPINION = 0.7  # a correlation of errors at which two annotators are worth 1.2 independent ones
NO_LOSS = 0.01  # of accuracy, or twice that share of the ratings' error


class Point(NamedTuple):
    """A sentence that can stand alone, what supports it, and the page's section that shows more."""

    headline: str
    detail: str
    section: str


def without_audit(trust: Trust, comparison: Comparison | None) -> Iterator[Point]:
    if comparison is not None:
        if measured.is_worse(comparison):
            why = f"The labels did worse than {comparison.baseline} against the truth."
            yield Point(f"Consider {comparison.baseline} instead.", why, "scores")
    elif unchecked := int((trust.labelling.labelled & (trust.labelling.known < 0)).sum()):
        yield Point(
            f"Check {USUAL_CHECKS if unchecked > USUAL_CHECKS else 'some'} items at random.",
            "That measures the labels, and corrects the rest. Run blindens to-check and then "
            "blindens audit; in Python, to_check and then learn.",
            "doubtful" if trust.votes.open_ended or unchecked <= USUAL_CHECKS else "plan",
        )


def with_audit(audit: Auditor, precision: float) -> Iterator[Point]:
    if not audit.labelling.is_number:
        labels, majority, clear = audit.against_majority
        if audit.before is None and labels < majority - 1e-9:
            plain = audit.labelling.baseline
            action = f"Use {plain} instead." if clear else f"Do not count on beating {plain}."
            yield Point(action, measured.how_labels_compare(audit), "measured")
        found = audit.accept(precision)
        if count := int(found.accepted.sum()):
            action = f"Use {counted(count, 'label')} with no further check."
        elif best := audit.best_below(precision):
            labels_that = counted(int(best.accepted.sum()), "label")
            action = f"Use {labels_that}, if {percent(best.precision)} right is enough."
        else:
            action = f"Do not promise that any labels are {percent(precision)} right."
        yield Point(action, measured.what_is_accepted(audit, found), "measured")
    if audit.lesson is None:
        why = "They can correct the other labels too, and still audit them: result.learn(checked)."
        yield Point("Let the labels learn from the checks.", why, "measured")


def on_more_checks(plans: list[Forecast]) -> Iterator[Point]:
    for plan in plans[:2][-1:]:
        margin = counted(max(1, round(100 * plan.accuracy_margin)), "point")
        why = f"{plan.checks} more checks should give the accuracy to within {margin}."
        yield Point("For narrower ranges, check more items.", why, "plan")


def on_annotators(trust: Trust, table: pd.DataFrame) -> Iterator[Point]:
    """Whom to instruct, drop or retrain. `table` is that of `views.annotators`."""
    votes, numbers = table["votes"], trust.labelling.is_number

    def flagged(flag: str) -> pd.Index:
        own = votes[trust.flags[flag]].sort_values(ascending=False, kind="stable")
        return own.index[: 0 if own.sum() < NOTABLE * votes.sum() else None]

    if len(worse := flagged(WORSE)):
        why = "Their votes are right less often than random ones, as when two classes are swapped."
        why = "Their ratings fall as the others' rise." if numbers else why
        section = "annotators" if trust.votes.open_ended else "confusion"
        yield Point(f"Check the instructions given to {named(worse, 3)}.", why, section)
    if len(constant := flagged(CONSTANT)):
        why = "They give nearly the same vote whatever the item."
        yield Point(f"Drop or repair {named(constant, 3)}.", why, "annotators")
    if not numbers and len(worst := harm(table)):
        rows = table.loc[worst.index]
        accuracy = (rows["accuracy"] * rows["votes"]).sum() / rows["votes"].sum()
        yield Point(
            f"Replace or retrain {named(worst.index, 5)}.",
            f"They cast {rows['votes'].sum() / votes.sum():.0%} of the votes, and {accuracy:.0%} "
            f"of those are right, against {table['accuracy'].median():.0%} for a typical "
            f"annotator. If they were typical, {worst.sum():.0%} of the wrong votes would go.",
            "annotators",
        )


def on_cost(audit: Auditor, prices: object) -> Iterator[Point]:
    """What the best annotators give at half the cost."""
    if len(audit.annotators) < 2:
        return
    subsets = MeasuredSubsets(audit, prices)
    if len(subsets.voting) > MOST_ANNOTATORS or not (size := subsets.within(0.5)):
        return
    row, full = pd.Series(subsets.row(size)), subsets.audit.measure(subsets.audit.labelling.guesses)
    if "error" in full:
        enough = row["error"] <= (1 + 2 * NO_LOSS) * full["error"]
        figures = f"off by {number(row['error'])}, against {number(full['error'])}"
    else:
        enough = row["accuracy"] >= full["accuracy"] - NO_LOSS
        figures = f"{row['accuracy']:.0%} right, against {full['accuracy']:.0%}"
    best = named(audit.votes.annotators[subsets.order[:size]], 5)
    yield Point(
        "Half the spending would do." if enough else "Spending half as much would lose accuracy.",
        f"With only {best}, the votes would cost {row['cost']:.0%} as much, and the "
        f"{'corrected ' if subsets.audit.before else ''}labels would be {figures} now. "
        "The audit's subsets table has other sizes.",
        "annotators",
    )


def on_groups(trust: Trust) -> Iterator[Point]:
    """The group whose mistakes go together the most, unless its members are plain copies."""
    if trust.unsettled:
        return  # the group may hold the only experts
    group, correlation = trust.groups
    sources = pd.Series(trust.original).groupby(group).nunique()
    close = pd.Series(correlation)[sources.index[sources > 1]]
    if len(close) and close.max() >= ONE_OPINION:
        members = trust.table.index[group == close.idxmax()]
        why = "They mostly make the same mistakes, so together they are worth little more than one."
        yield Point(f"Consider keeping just one of {named(members, 5)}.", why, "together")


def on_rivals(board: Board) -> Iterator[Point]:
    if board.leaders is not None and len(rivals := board.rivals):
        first = named(board.leaders.table.index[:1])
        more = "add prompts, and check more of their items" if board.measured else "add prompts"
        yield Point(f"To separate {first} from {named(rivals, 3)}, {more}.", "", "leaderboard")


def on_dependence(trust: Trust) -> Iterator[Point]:
    if 0 < trust.effective_votes < trust.votes_per_item / 2:
        yield Point(
            "To improve the labels, add annotators of a new kind.",
            "These share so many mistakes that more like them would add little.",
            "together",
        )


def on_votes(trust: Trust, table: pd.DataFrame, *, priced: bool) -> str:
    """What the votes that `to_vote` lists should buy, and whom it asks who has not voted yet."""
    if table.empty:
        return (
            "There is nobody left to ask: on each item, every annotator or a copy of it has voted. "
            "Name a new one with --ask."
        )
    asked = pd.Index(table["annotator"].dropna().unique())
    new = asked[match_ids(asked, trust.table.index[trust.table["votes"] > 0]) < 0]
    newcomers = f" Took {named(new)} to be typical, with no vote to judge by." if len(new) else ""
    gain, doubt, items = table.attrs["gain"], table.attrs["doubt"], len(trust.votes.items)
    votes = counted(len(table), "vote") + f", at a cost of {table.attrs['cost']:,.6g}," * priced
    if trust.labelling.is_number:
        return (
            f"The next {votes} should take {gain / max(doubt, gain, 1e-30):.1%} off the ratings' "
            f"mean squared error. Stop when that is not worth their price.{newcomers}"
        )
    rate = f", or one for every {about(len(table) / gain)} votes" if gain >= 0.05 else ""
    return (
        f"The next {votes} should put about {about(gain)} more of the {counted(items, 'label')} "
        f"right{rate}. The model expects {about(doubt)} to be wrong now. Stop when a right label "
        "is not worth so many votes. The forecast cannot see mistakes that all annotators share."
        + newcomers
    )
