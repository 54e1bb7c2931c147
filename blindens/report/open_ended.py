"""The summary and the page for ratings and free answers, which have no classes to show."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.wording import counted
from blindens.fit.audit import Audited
from blindens.fit.means import Means
from blindens.fit.roster import CONSTANT, WORSE, Roster
from blindens.fit.scores import Comparison, compare
from blindens.report import advice, measured, text
from blindens.report.text import named, number, plain
from blindens.stats.tally import votes_on

MOST_ITEMS = 200
MOST_VOTES = 6  # shown beside an item


def _sentences(trust: Roster) -> dict[str, str]:
    return {
        "Read": text.what_was_read(trust),
        "Method": text.what_was_done(trust),
        "Panel": text.what_it_is_worth(trust),
        "Labels": _what_came_out(trust),
    }


def _what_came_out(trust: Roster) -> str:
    found = trust.labelling.findings().dropna(subset="label")
    if "confidence" in found:
        return (
            f"The model expects {found['confidence'].mean():.0%} of its answers to be right. A "
            "mistake that most annotators share cannot be seen, so expect fewer."
        )
    span = f"The ratings run from {number(found['label'].min())} to {number(found['label'].max())}"
    if found["standard_error"].isna().all():
        return f"{span}."
    return (
        f"{span}, with a typical standard error of {number(found['standard_error'].median())}. "
        "That allows for some error that the whole panel shares, which its votes cannot measure."
    )


def summary(trust: Roster, truth: Any) -> str:
    """See `Result.summary`."""
    return text.summary_of(trust, truth, _sentences(trust))


def _findings(audit: Audited, precision: float) -> dict[str, str]:
    found = {"Checked": measured.what_was_checked(audit)}
    if hasattr(audit.labelling, "expected"):
        return found | measured.what_means_show(audit)
    right = f"{measured.ranged(*audit.accuracy)} are right. {measured.how_labels_compare(audit)}"
    accepted = measured.what_is_accepted(audit, audit.accept(precision))
    return found | {"Labels": right, "Accepted": accepted}


def _tables(audit: Audited, by: Any) -> Iterator[tuple[str, pd.DataFrame, Any]]:
    """A title, rows of a figure and its interval, and how to write one."""
    if hasattr(audit.labelling, "expected"):
        if by is not None:
            yield "True mean", Means(audit).mean(by), measured.spanned
        yield "Mean absolute error", audit.annotators.sort_values("error"), measured.spanned
    else:
        yield "Accuracy", audit.annotators.sort_values("accuracy", ascending=False), measured.ranged


def audit_summary(audit: Audited, by: Any, precision: float) -> str:
    """See `Audit.summary`."""
    entries = [*_findings(audit, precision).items(), *(("Notice", n) for n in audit.checks.notices)]
    tables = (measured.table_of(*each) for each in _tables(audit, by) if len(each[1]))
    return "\n\n".join([text.laid_out(entries), *tables])


def card(trust: Roster) -> str:
    from blindens.report.page import card_of

    return card_of(trust, _sentences(trust))


def render(
    trust: Roster, truth: Any, audit: Audited | None = None, by: Any = None, precision: float = 0.95
) -> str:
    """The whole page."""
    from blindens.report.page import MOST_GROUPS, MOST_LISTED, whole_page

    comparison = None if truth is None else compare(trust, truth)
    notices = [*trust.notices, *(comparison.notices if comparison else ())]
    table = trust.table.nlargest(MOST_LISTED, "votes")
    rows = np.argsort(-trust.labelling.doubt() * trust.labelling.labelled, stable=True)
    rows = rows[trust.labelling.labelled[rows]][:MOST_ITEMS]
    return whole_page(
        "open_ended.html",
        trust,
        sentences=_sentences(trust),
        notices=[*(audit.checks.notices if audit else ()), *notices],
        advice=[
            *(_on_checks(audit, precision) if audit else ()),
            *_advice(trust, comparison, audit),
        ],
        comparison=comparison,
        findings=audit and _findings(audit, precision),
        tables=[each for each in _tables(audit, by) if len(each[1])] if audit else [],
        ranking=table.sort_values(trust.merits[0], ascending=False, kind="stable"),
        groups=text.groups(trust),
        most_groups=MOST_GROUPS,
        doubtful=list(_described(trust, rows)),
    )


def _on_checks(audit: Audited, precision: float) -> Iterator[advice.Step]:
    if not hasattr(audit.labelling, "expected"):
        yield from advice.with_audit(audit, audit.accept(precision), [])
        return
    mean = Means(audit).mean(None).iloc[0]
    if not mean["low"] <= mean["counted"] <= mean["high"]:
        why = f"The labels run too {'low' if mean['counted'] < mean['low'] else 'high'}."
        yield advice.Step("Fit again with the checked items as gold.", why, "measured")


def _advice(trust: Roster, comparison: Comparison | None, audit: Any) -> Iterator[advice.Step]:
    if comparison is None and audit is None:
        why = "Every figure here is blind to mistakes that the whole panel shares."
        yield advice.Step("Check 100 items at random.", why, "doubtful")
    elif comparison is not None and (sentence := text.worse_than_majority(comparison)):
        yield advice.Step(f"Consider {comparison.baseline} instead.", sentence, "scores")
    for flag, action, why in (
        (WORSE, "Check the instructions given to", "Their ratings fall as the others' rise."),
        (CONSTANT, "Drop or repair", "They give nearly the same vote whatever the item."),
    ):
        if flag in trust.flags and trust.flags[flag].any():
            who = named(trust.table.index[trust.flags[flag]], 3)
            yield advice.Step(f"{action} {who}.", why, "annotators")
    yield from advice.on_echoes(trust)


def _described(trust: Roster, rows: np.ndarray) -> Iterator[dict[str, Any]]:
    """Each item's findings, with its commonest votes and how many others it has."""
    found, cast = trust.labelling.findings().iloc[rows], votes_on(trust.votes, rows)
    for place, (item, (label, figure)) in enumerate(
        zip(trust.votes.items[rows], found.to_numpy(object), strict=True)
    ):
        voted, counts = np.unique(cast.label[cast.item == place], return_counts=True)
        shown = np.argsort(-counts, stable=True)[:MOST_VOTES]
        rated = "standard_error" in found
        spelt = number if rated else lambda answer: plain(answer, 24)
        yield {
            "id": item,
            "label": spelt(label),
            "figure": number(figure) if rated else f"{figure:.0%}",
            "votes": [
                (spelt(trust.votes.classes[voted[k]]), counts[k])
                for k in (np.sort(shown) if rated else shown)
            ],
            "rest": counted(int(counts.sum() - counts[shown].sum()), "more vote")
            if len(shown) < len(voted)
            else "",
        }
