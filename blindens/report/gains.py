"""What an audit leads with: the gain from the checks, the best and the worst, and whom to keep."""

import pandas as pd

from blindens._util.wording import counted
from blindens.assess.audit import Auditor
from blindens.assess.harm import harm
from blindens.assess.means import MeanAuditor
from blindens.assess.subsets import MOST_ANNOTATORS, MeasuredSubsets
from blindens.assess.trust import Trust
from blindens.report import views
from blindens.report.text import named, number, plain

HALF = 0.5  # of the cost
NO_LOSS = 0.01  # of accuracy, or twice that share of the ratings' error


def leading(trust: Trust, audit: Auditor, prices: object) -> dict[str, str]:
    """The sentences that there is something to say for, by title."""
    found = {"Gain": what_was_gained(audit)}
    if not audit.votes.anonymous and len(audit.annotators) > 1:
        harmful = "" if audit.labelling.is_number else who_harms(views.annotators(trust, audit))
        found |= {"Best": who_is_best(audit), "Worst": harmful, "Keep": whom_to_keep(audit, prices)}
    return {title: sentence for title, sentence in found.items() if sentence}


def what_was_gained(audit: Auditor) -> str:
    if (before := audit.before) is None:
        return ""
    unchecked = audit.labelling.labelled & (audit.checks.truth < 0)
    if not unchecked.any():
        return "Every item now has its true label. The figures show how new items would fare."
    if (
        isinstance(audit, MeanAuditor)
        and isinstance(before, MeanAuditor)
        and audit.labelling.is_number
    ):
        return (
            f"The labels missed the truth by {number(before.error().value)} before, "
            f"{number(audit.error().value)} after learning from the checks. Their ranges held it "
            f"{before.within_range:.0%} of the time before, {audit.within_range:.0%} after."
        )
    changed = int(before.labelling.changes(audit.labelling)[unchecked].sum())
    if not changed:
        return "Learning from the checks changed no unchecked label, but only how sure they are."
    was, (value, low, high) = before.accuracy.value, audit.accuracy
    return (
        f"Right labels: {was:.0%} before, {value:.0%} after learning from the checks, which "
        f"changed {changed:,} of the {counted(int(unchecked.sum()), 'unchecked label')}."
        + (" So small a difference could be luck." if low <= was <= high else "")
    )


def who_is_best(audit: Auditor) -> str:
    """They are ranked by the worse end of the interval, so that a lucky few votes do not count."""
    table, rated = audit.annotators.query("checked > 0"), audit.labelling.is_number
    best = (table.nsmallest(3, "high") if rated else table.nlargest(3, "low")).iloc[:, 0]
    spelt = (lambda error: f"off by {number(error)}") if rated else "{:.0%} right".format
    names = (f"{plain(who, 40)} ({spelt(figure)})" for who, figure in best.items())
    return f"Allowing for luck, the best annotators are {', '.join(names)}." if len(best) else ""


def who_harms(table: pd.DataFrame) -> str:
    """`table` is that of `views.annotators`."""
    if not len(worst := harm(table)):
        return ""
    rows = table.loc[worst.index]
    accuracy = (rows["accuracy"] * rows["votes"]).sum() / rows["votes"].sum()
    return (
        f"The most harm comes from {named(worst.index, 5)}. They cast "
        f"{rows['votes'].sum() / table['votes'].sum():.0%} of the votes, and {accuracy:.0%} of "
        f"those are right, against {table['accuracy'].median():.0%} for a typical annotator. That "
        f"gap makes {worst.sum():.0%} of all wrong votes."
    )


def whom_to_keep(audit: Auditor, prices: object) -> str:
    """What the best annotators give at half the cost."""
    subsets = MeasuredSubsets(audit, prices)
    if len(subsets.voting) > MOST_ANNOTATORS or not (size := subsets.within(HALF)):
        return ""
    row, full = pd.Series(subsets.row(size)), subsets.audit.measure(subsets.audit.labelling.guesses)
    if "error" in full:
        enough = row["error"] <= (1 + 2 * NO_LOSS) * full["error"]
        figures = f"are off by {number(row['error'])}, against {number(full['error'])}"
    else:
        enough = row["accuracy"] >= full["accuracy"] - NO_LOSS
        figures = f"are {row['accuracy']:.0%} right, against {full['accuracy']:.0%}"
    best = named(audit.votes.annotators[subsets.order[:size]], 4)
    whose = "Once corrected by the checks, their" if subsets.audit.before else "Their"
    return (
        f"{'Half the cost would do.' if enough else 'Halving the cost would lose some accuracy.'} "
        f"For {row['cost']:.0%} of it, keep {best}. {whose} labels {figures} with everyone."
    )
