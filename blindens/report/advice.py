"""What to do next, the most pressing first."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from blindens._util.wording import counted
from blindens.assess.audit import Auditor
from blindens.assess.class_trust import ClassTrust
from blindens.assess.forecasts import Forecast
from blindens.assess.scores import Comparison
from blindens.assess.trust import CONSTANT, WORSE, Trust
from blindens.data.ids import match_ids
from blindens.report import measured
from blindens.report.text import about, named, worse_than_majority

NOTABLE = 0.01  # of the votes
UNKNOWN_FROM = 0.3  # the width of a range


class Step(NamedTuple):
    """What to do, why, and the section that shows it."""

    action: str
    reason: str
    section: str


def without_audit(
    trust: Trust, plans: list[Forecast], comparison: Comparison | None
) -> Iterator[Step]:
    blind = "Every figure here is blind to mistakes that the whole panel shares."
    if comparison is not None:
        if sentence := worse_than_majority(comparison):
            yield Step(f"Consider {comparison.baseline} instead.", sentence, "scores")
    elif trust.votes.open_ended:
        yield Step("Check 100 items at random.", blind, "doubtful")
    elif plans:
        plan = plans[:2][-1]
        margin = measured.points(plan.accuracy_margin)
        why = f"{blind} The checks would measure the labels' accuracy to about {margin}."
        yield Step(f"Check {plan.checks} items at random.", why, "plan")
        if round(plan.mended):
            yield Step(
                f"To mend labels, check the {plan.checks} most doubtful.",
                f"The model expects about {plan.mended:.0f} of them to be wrong.",
                "doubtful",
            )


def with_audit(
    audit: Auditor, leading: dict[str, str], precision: float, plans: list[Forecast]
) -> Iterator[Step]:
    """`leading` holds the sentences of `gains.leading`."""
    if not audit.labelling.is_number and audit.before is None:
        labels, majority, clear = audit.against_majority
        if labels < majority - 1e-9:
            plain = audit.labelling.baseline
            action = f"Use {plain} instead." if clear else f"Do not count on beating {plain}."
            yield Step(action, measured.how_labels_compare(audit), "measured")
    if "Gain" in leading:
        yield Step("Use the labels that learnt from the checks.", leading["Gain"], "measured")
    elif audit.lesson is None:
        why = "They can correct the other labels too, and still audit them: result.learn(checked)."
        yield Step("Let the labels learn from the checks.", why, "measured")
    for title, action in ("Best", "Trust the best annotators."), ("Keep", "Choose whom to keep."):
        if title in leading:
            yield Step(action, leading[title], "annotators")
    yield from on_harm(leading.get("Worst", ""))
    if audit.labelling.is_number:
        return
    found = audit.accept(precision)
    count, sentence = int(found.accepted.sum()), measured.what_is_accepted(audit, found)
    if count:
        yield Step(
            f"Ship {counted(count, 'label')} {'as they are' if audit.lesson else 'unchecked'}.",
            sentence,
            "measured",
        )
    elif found.more_checks:
        yield Step("Check more items, or ship labels at a lower precision.", sentence, "measured")
    else:
        yield Step(f"Ship no labels as {measured.percent(precision)} right.", sentence, "measured")
    if plans:
        plan = plans[:2][-1]
        yield Step("For narrower figures, check more items.", measured.what_it_buys(plan), "plan")


def on_newcomers(trust: Trust, table: pd.DataFrame) -> str:
    """Whom `to_vote` asks who has not voted yet, in case that is a slip."""
    asked = pd.Index(table["annotator"].dropna().unique())
    new = asked[match_ids(asked, trust.table.index[trust.table["votes"] > 0]) < 0]
    return f" Took {named(new)} to be typical, with no vote to judge by." if len(new) else ""


def on_votes(trust: Trust, table: pd.DataFrame, *, priced: bool) -> str:
    """What the votes that `to_vote` lists should buy."""
    if table.empty:
        return (
            "There is nobody left to ask: on each item, every annotator or a copy of it has voted. "
            "Name a new one with --ask."
        )
    gain, doubt, items = table.attrs["gain"], table.attrs["doubt"], len(trust.votes.items)
    votes = counted(len(table), "vote") + f", at a cost of {table.attrs['cost']:,.6g}," * priced
    if trust.labelling.is_number:
        return (
            f"The next {votes} should take {gain / max(doubt, gain, 1e-30):.1%} off the ratings' "
            "mean squared error. Stop when that is not worth their price."
        )
    rate = f", or one for every {about(len(table) / gain)} votes" if gain >= 0.05 else ""
    return (
        f"The next {votes} should put about {about(gain)} more of the {counted(items, 'label')} "
        f"right{rate}. The model expects {about(doubt)} to be wrong now. Stop when a right label "
        "is not worth so many votes. The forecast cannot see mistakes that all annotators share."
    )


def on_harm(sentence: str) -> Iterator[Step]:
    """`sentence` is that of `gains.who_harms`."""
    if sentence:
        yield Step("Retrain or replace the worst annotators.", sentence, "annotators")


def on_flags(trust: Trust) -> Iterator[Step]:
    """The busiest are named first. One who casts hardly any of the votes is left to the table."""
    votes, numbers = trust.table["votes"], trust.labelling.is_number

    def flagged(flag: str) -> pd.Index:
        own = votes[trust.flags[flag]].sort_values(ascending=False, kind="stable")
        return own.index[: 0 if own.sum() < NOTABLE * votes.sum() else None]

    if len(worse := flagged(WORSE)):
        why = "Their votes are right less often than random ones, as when two classes are swapped."
        why = "Their ratings fall as the others' rise." if numbers else why
        section = "annotators" if trust.votes.open_ended else "confusion"
        yield Step(f"Check the instructions given to {named(worse, 3)}.", why, section)
    if len(constant := flagged(CONSTANT)):
        why = "They give nearly the same vote whatever the item."
        yield Step(f"Drop or repair {named(constant, 3)}.", why, "annotators")


def on_confusion(trust: ClassTrust, table: pd.DataFrame) -> Iterator[Step]:
    """The steps that follow from how annotators err. `table` is that of `views.annotators`."""
    if trust.overturned:
        yield Step(
            f"Look at {counted(trust.overturned, 'unanimous item')} that the model overturned.",
            "Many of these suggest that the model does not suit the votes.",
            "overruled",
        )
    if unknown := int((table["accuracy_high"] - table["accuracy_low"] > UNKNOWN_FROM).sum()):
        yield Step(
            f"Do not judge {counted(unknown, 'annotator')} yet.",
            f"Their ranges span over {100 * UNKNOWN_FROM:.0f} points.",
            "annotators",
        )


def on_dependence(trust: Trust, *, audited: bool) -> Iterator[Step]:
    ids = trust.table.index
    if copies := trust.copies:
        more = f", and of {counted(len(copies) - 1, 'more set')}" if copies[1:] else ""
        yield Step(
            f"Keep just one of {named(ids[copies[0]], 3)}{more}.",
            "Their votes are nearly identical, so the rest add nothing.",
            "together",
        )
    if not audited and 0 < trust.effective_votes < trust.votes_per_item / 2:
        yield Step(
            "To improve the labels, add annotators of a new kind.",
            "These share so many mistakes that more like them would add little.",
            "together",
        )
