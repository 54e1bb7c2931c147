"""An audit's figures in words, for a terminal and for the page."""

from collections.abc import Iterator
from itertools import starmap

import pandas as pd

from blindens._util.wording import counted
from blindens.assess.audit import Acceptance, Auditor
from blindens.assess.forecasts import Forecast, measured_forecasts
from blindens.assess.means import MeanAuditor
from blindens.assess.trust import Trust
from blindens.report.board import Board
from blindens.report.gains import leading
from blindens.report.text import MOST_ROWS, Spelling, aligned, number, table_of

BUSIEST = 12  # annotators shown, of more than MOST_ROWS


def percent(share: float) -> str:
    """A share that the user chose, with no digit lost."""
    return f"{100 * share:.10g}%"


def points(margin: float) -> str:
    return f"\N{PLUS-MINUS SIGN}{counted(max(1, round(100 * margin)), 'point')}"


def ranged(value: float, low: float, high: float) -> str:
    return "not checked" if pd.isna(value) else f"{value:.1%} ({low:.1%} to {high:.1%})"


def spanned(value: float, low: float, high: float) -> str:
    return "not checked" if pd.isna(value) else f"{number(value)} ({number(low)} to {number(high)})"


def what_means_show(audit: Auditor) -> dict[str, str]:
    """Sentences on the mean and the error, if the labels are numbers or lie on a scale."""
    if not isinstance(audit, MeanAuditor):
        return {}
    *mean, blind = audit.mean().iloc[0]
    return {
        "Mean": f"The true mean is {spanned(*mean)}. That of the labels is {number(blind)}.",
        "Error": f"A label misses the truth by {spanned(*audit.error())} on average.",
    }


def what_was_checked(audit: Auditor) -> str:
    return (
        f"{len(audit.checks.sample):,} of {counted(len(audit.checks.pool), 'item')} were checked "
        f"at random. Each measured range is a {percent(audit.level)} interval."
    ) + (" No check is scored by a fit that learnt from it." if audit.before else "")


def how_labels_compare(audit: Auditor) -> str:
    labels, majority, clear = audit.against_majority
    scores = f"on the checked items: {labels:.1%} right, against {majority:.1%}"
    baseline = audit.labelling.baseline
    if abs(labels - majority) < 1e-9:
        return f"The labels did as well as {baseline} {scores}."
    how = "worse" if labels < majority else "better"
    luck = "That is more than luck." if clear else "So small a gap could be luck."
    return f"The labels did {how} than {baseline} {scores}. {luck}"


def what_is_accepted(audit: Auditor, found: Acceptance) -> str:
    promise, count = f"at least {percent(found.precision)} right", int(found.accepted.sum())
    if count:
        return (
            f"The surest {counted(count, 'label')} ({count / audit.shipped.labelled.sum():.0%}) "
            f"are together {promise}, with {percent(audit.level)} confidence."
        )
    opening = f"No labels can be guaranteed to be {promise}."
    if (best := audit.best_below(found.precision)) is not None:
        opening = (
            f"{what_is_accepted(audit, best)} None can be guaranteed {percent(found.precision)}."
        )
    if found.more_checks is None:
        return f"{opening} More checks that went like these would not help."
    more = float(f"{found.more_checks:.2g}")
    return f"{opening} About {more:,.0f} more random checks should accept some, if they go as well."


def what_it_buys(plan: Forecast) -> str:
    accepted = " and ".join(
        f"{share:.0%} of the labels at precision {percent(precision)}"
        for precision, share in plan.accepted.items()
        if share
    )
    return (
        f"{plan.checks} more checks should give the accuracy to {points(plan.accuracy_margin)}"
        + (f", and accept {accepted}." if accepted else ".")
    )


def findings(audit: Auditor, precision: float) -> dict[str, str]:
    """The audit's main figures as sentences, by title."""
    checked, means = {"Checked": what_was_checked(audit)}, what_means_show(audit)
    if audit.labelling.is_number:
        return checked | means
    which = "" if audit.lesson is None else " of the unchecked labels"
    labels = f"{ranged(*audit.accuracy)}{which} are right. {how_labels_compare(audit)}"
    accepted = what_is_accepted(audit, audit.accept(precision))
    return {**checked, "Labels": labels, **means, "Accepted": accepted}


def tables(
    audit: Auditor, by: object, most: int | None = None
) -> Iterator[tuple[str, pd.DataFrame, Spelling]]:
    """Each table's title, its rows, and how to write one. Over `most` annotators are cut down."""
    if not audit.votes.open_ended:
        yield "True share", audit.shares(by), ranged
    table, numbers = audit.annotators, audit.labelling.is_number
    title = "Mean absolute error" if numbers else "Accuracy"
    if most and len(table) > most:
        title += f" of the {BUSIEST} most checked of {len(table):,} annotators"
        table = table.nlargest(BUSIEST, "checked")
    if len(table):
        best_first = table.sort_values(table.columns[0], ascending=numbers)
        yield title, best_first, spanned if numbers else ranged


def audit_summary(
    trust: Trust, audit: Auditor, board: Board, precision: float, prices: object
) -> str:
    """The text that `Audit.summary` gives."""
    entries = [*(leading(trust, audit, prices) | findings(audit, precision)).items()]
    if not audit.votes.open_ended:
        entries += [
            ("Next", what_it_buys(p)) for p in measured_forecasts(audit, precision)[:2][-1:]
        ]
    entries += [("Notice", notice) for notice in audit.checks.notices]
    rest = starmap(table_of, tables(audit, board.by, MOST_ROWS))
    return "\n\n".join([aligned(entries), *board.texts(), *rest])
