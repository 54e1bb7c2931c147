"""What checked items or a known truth show, in words."""

from collections.abc import Iterator

import pandas as pd

from blindens._util.wording import counted
from blindens.assess.audit import Acceptance, Auditor
from blindens.assess.means import MeanAuditor
from blindens.assess.scores import Comparison
from blindens.report.text import Spelling, number, percent, ranged, score_name, spanned

BUSIEST = 12  # the annotators that a table shows, if it has no room for all


def what_was_checked(audit: Auditor) -> str:
    checked, items = len(audit.checks.sample), counted(len(audit.checks.pool), "item")
    return (
        f"That is measured on {checked:,} of {items}, checked at random. A range in brackets holds "
        f"with {percent(audit.level)} confidence."
    )


def how_labels_compare(audit: Auditor) -> str:
    labels, majority, clear = audit.against_majority
    scores = f"on the checked items: {labels:.1%} right, against {majority:.1%}"
    baseline = audit.labelling.baseline
    if abs(labels - majority) < 1e-9:
        return f"The labels did as well as {baseline} {scores}."
    how = "worse" if labels < majority else "better"
    chance = "That gap is too large to be luck." if clear else "So small a gap could be luck."
    return f"The labels did {how} than {baseline} {scores}. {chance}"


def what_was_gained(audit: Auditor) -> str:
    """What learning from the checks did to the other labels."""
    if (before := audit.before) is None:
        return ""
    unchecked = audit.labelling.labelled & (audit.checks.truth < 0)
    if not unchecked.any():
        return "Every item now has its true label. The figures show how new items would fare."
    if audit.labelling.is_number:
        assert isinstance(audit, MeanAuditor) and isinstance(before, MeanAuditor)
        return (
            f"Learning from the checks took the ratings' average error from "
            f"{number(before.error().value)} to {number(audit.error().value)}. The truth lay "
            f"within two standard errors {before.within_range:.0%} of the time before, and "
            f"{audit.within_range:.0%} after."
        )
    changed = int(before.labelling.changes(audit.labelling)[unchecked].sum())
    if not changed:
        return "Learning from the checks changed no unchecked label, but only how sure they are."
    was, (value, low, high) = before.accuracy.value, audit.accuracy
    return (
        f"Learning from the checks changed {changed:,} of the "
        f"{counted(int(unchecked.sum()), 'unchecked label')}: {was:.0%} were right before, and "
        f"{value:.0%} after."
        + (" So small a difference could be luck." if low <= was <= high else "")
    )


def what_is_accepted(audit: Auditor, found: Acceptance) -> str:
    wanted, count = percent(found.precision), int(found.accepted.sum())
    if count:
        return (
            f"The surest {counted(count, 'label')} ({count / audit.shipped.labelled.sum():.0%}) "
            f"are together at least {wanted} right, with {percent(audit.level)} confidence."
        )
    opening = f"No labels can be guaranteed to be at least {wanted} right."
    if (best := audit.best_below(found.precision)) is not None:
        opening = (
            f"{what_is_accepted(audit, best)} To have them marked as accepted, ask for a precision "
            f"of {best.precision:g}."
        )
    if found.more_checks is None:
        return f"{opening} Too many labels are wrong for more checks to guarantee {wanted}."
    more = f"about {float(f'{found.more_checks:.2g}'):,.0f} more random checks"
    if found.more_checks >= len(audit.checks.pool) - len(audit.checks.sample):
        more = "a check of every item"
    return f"{opening} To guarantee {wanted} for some labels would take {more}."


def against_baseline(comparison: Comparison) -> tuple[str, str]:
    """The labels' score on the truth, and the baseline's."""
    key = comparison.score
    spelt = "{:.1%}" if key == "accuracy" else "{:.3f}"
    own, plain = (spelt.format(s.scores[key]) for s in (comparison.model, comparison.majority))
    if key == "accuracy":
        return f"{own} of the labels are right.", plain
    return f"The labels' {score_name(key)} is {own}.", plain


def is_worse(comparison: Comparison) -> bool:
    """Whether the labels lose to the baseline, on the score that suits their kind."""
    key = comparison.score
    gain = comparison.model.scores[key] - comparison.majority.scores[key]
    gain *= -1 if key.endswith(("error", "loss")) else 1
    return gain < (-1e-9 if key == "accuracy" else -1e-3)


def tables(audit: Auditor, by: object, most: int) -> Iterator[tuple[str, pd.DataFrame, Spelling]]:
    """Each table's title, its rows, and how to write one. Over `most` annotators are cut down."""
    if not audit.votes.open_ended:
        whose = "" if by is None else ", from each system's own checks"
        yield f"True share of each class{whose}", audit.shares(by), ranged
    table, numbers = audit.annotators, audit.labelling.is_number
    title = "Average error" if numbers else "Accuracy"
    if len(table) > most:
        title += f" of the {BUSIEST} most checked of {len(table):,} annotators"
        table = table.nlargest(BUSIEST, "checked")
    else:
        title += " of each annotator"
    if len(table):
        best_first = table.sort_values(table.columns[0], ascending=numbers)
        yield title, best_first, spanned if numbers else ranged
