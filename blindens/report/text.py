"""The summary for a terminal, and the sentences that it shares with the page."""

import re
import textwrap
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.wording import counted
from blindens.assess.class_trust import ClassTrust
from blindens.assess.scores import Comparison, compare, on_gold
from blindens.assess.trust import Trust
from blindens.data.votes import QuestionVotes

WIDTH = 100
MOST_ROWS = 40  # of a table
LEAST_ITEMS = 20  # to speak of the panel's worth
# Control codes, line separators, overrides of the writing direction, and halves of characters.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)

Spelling = Callable[[float, float, float], str]
"""Writes a figure and the ends of its interval."""


def plain(value: Any, longest: int | None = None) -> str:
    """Any value as text that moves no cursor and starts no line, cut short if asked."""
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))
    if longest is None or len(text) <= longest:
        return text
    tail = longest // 3  # ids often differ only at the end
    return f"{text[: longest - tail - 1]}\N{HORIZONTAL ELLIPSIS}{text[-tail:]}"


def named(ids: Iterable[Hashable], most: int = 6) -> str:
    """The first few ids, and how many more there are."""
    ids = list(ids)
    names = ", ".join(plain(name, 40) for name in ids[:most])
    return names + (f" and {len(ids) - most:,} more" if len(ids) > most else "")


def about(value: float) -> str:
    """A mean number of votes, to a decimal where that matters."""
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}".removesuffix(".0")


def number(value: float) -> str:
    """Write a number to three digits, or in full if it has more before the point."""
    return "" if pd.isna(value) else f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def in_points(value: float, low: float, high: float) -> str:
    """A difference of shares, and its interval."""
    return f"{100 * value:+.1f} points ({100 * low:+.1f} to {100 * high:+.1f})"


def score_name(key: str) -> str:
    return "micro-F1" if key == "micro_f1" else key.replace("_", " ")


def extent(trust: Trust) -> tuple[str, str, str]:
    """The items, the annotators, and what a vote is, in words such as "in 3 classes"."""
    votes, (items, annotators, classes) = trust.votes, trust.votes.shape
    items, questions = (
        map(len, votes.items.levels) if isinstance(votes, QuestionVotes) else (items, 1)
    )
    what = trust.labelling.wording.format(
        classes=counted(classes, "class"), questions=counted(questions, "question")
    )
    who = "unnamed annotators" if votes.anonymous else counted(annotators, "annotator")
    return counted(items, "item"), who, what


def what_was_read(trust: Trust) -> str:
    (items, who, what), cast = extent(trust), counted(len(trust.votes), "vote")
    return f"{trust.votes.source}: {cast} by {who} on {items}, {what}."


def what_was_done(trust: Trust) -> str:
    found = trust.diagnostics
    parts = [f"{found['method']}{', as fitted before' if trust.labelling.fit is None else ''}."]
    if found["summary"]:
        parts.append(found["summary"])
    if checks := sum(len(correction["checks"]) for correction in trust.model.corrections):
        parts.append(f"Its labels are corrected by what it learnt from {checks:,} checked items.")
    if found.get("converged") is False:
        parts.append("It stopped at its limit of iterations, before it had converged.")
    return " ".join(parts)


def what_it_is_worth(trust: Trust) -> str:
    if not len(trust.votes):
        return "There are no votes: the labels come from the features."
    cast, worth = about(trust.votes_per_item), about(trust.effective_votes)
    opening = f"An item has {cast} {'vote' if cast == '1' else 'votes'} on average"
    if trust.votes.anonymous:
        return f"{opening}."
    if np.count_nonzero(trust.per_item) < LEAST_ITEMS:
        return f"{opening}. There are too few items to tell how independent they are."
    return f"{opening}, worth about {worth} independent {'one' if worth == '1' else 'ones'}."


def what_changed(trust: ClassTrust) -> str:
    if not trust.overruled:
        return "No label goes against majority vote."
    share = trust.overruled / len(trust.votes.items)
    return (
        f"The model overrules majority vote on {counted(trust.overruled, 'item')} ({share:.1%}), "
        f"{f'{trust.overturned:,}' if trust.overturned else 'none'} of them unanimous."
    )


def what_came_out(trust: Trust) -> str:
    found = trust.labelling.findings().dropna(subset="label")
    blind = not trust.model.corrections
    if not trust.labelling.is_number:
        hope = f"The model expects {found['confidence'].mean():.0%} of its answers to be right."
        caveat = "A mistake that most annotators share cannot be seen, so expect fewer."
        return f"{hope} {caveat}" if blind else hope
    span = f"The ratings run from {number(found['label'].min())} to {number(found['label'].max())}"
    if found["standard_error"].isna().all():
        return f"{span}."
    span += f", with a typical standard error of {number(found['standard_error'].median())}."
    if not blind or "shared_variance" not in trust.model.params:
        return span
    return (
        f"{span} "
        "That allows for some error that the whole panel shares, which its votes cannot measure."
    )


def what_gold_shows(trust: Trust) -> str:
    votes, right = on_gold(trust.labelling)
    if trust.votes.open_ended or trust.model.corrections or not votes.any():
        return ""
    return (
        f"On {counted(int(np.sum(trust.labelling.known >= 0)), 'gold item')}, "
        f"{right.sum() / votes.sum():.1%} of the votes are right. That is no audit: the fit saw "
        "these items, and they may not be typical."
    )


def worse_than_majority(comparison: Comparison) -> str:
    """A sentence if the labels lose to the baseline on the score that suits their kind."""
    own, plain, key = comparison.model.scores, comparison.majority.scores, comparison.score
    if not (own[key] - plain[key]) * (-1 if key.endswith(("error", "loss")) else 1) < (
        -1e-9 if key == "accuracy" else -1e-3
    ):
        return ""
    figures = f"a {score_name(key)} of {own[key]:.3f}, against {plain[key]:.3f}"
    if key == "accuracy":
        figures = f"{own[key]:.1%} right, against {plain[key]:.1%}"
    return f"The labels did worse than {comparison.baseline}: {figures}."


def groups(trust: Trust) -> list[tuple[Any, pd.Index]]:
    """The groups of two or more under the table's names for them, the largest first."""
    found = trust.table.groupby("group", sort=False).indices
    several = [
        (name, trust.votes.annotators[rows]) for name, rows in found.items() if len(rows) > 1
    ]
    return sorted(several, key=lambda group: -len(group[1]))


def sentences_of(trust: Trust) -> dict[str, str]:
    """The sentences that open the summary, the page and the card, by title."""
    return {
        "Read": what_was_read(trust),
        "Method": what_was_done(trust),
        "Panel": what_it_is_worth(trust),
        "Labels": what_changed(trust) if isinstance(trust, ClassTrust) else what_came_out(trust),
    }


def summary(trust: Trust, truth: object) -> str:
    """The text that `Result.summary` gives."""
    comparison = None if truth is None else compare(trust.labelling, truth)
    notices = [*trust.notices, *(comparison.notices if comparison else ())]
    entries = [
        *sentences_of(trust).items(),
        ("Gold", what_gold_shows(trust)),
        ("Truth", worse_than_majority(comparison) if comparison else ""),
        *_ranges(trust),
        *(
            ("Flagged", f"{flag}: {named(trust.votes.annotators[marked])}")
            for flag, marked in trust.flags.items()
            if marked.any()
        ),
        *(("Notice", notice) for notice in notices),
    ]
    lines = [aligned(entries)]
    if comparison:
        lines += ["", *_score_table(comparison, trust.diagnostics["method"])]
    return "\n".join(lines)


def aligned(entries: Iterable[tuple[str, str]]) -> str:
    """Titles down the left, and their sentences, where they have any, wrapped beside them."""
    return "\n".join(wrapped(text, f"{title:<10}") for title, text in entries if text)


def wrapped(text: str, title: str = "") -> str:
    """Lines that fit a terminal, beside any title."""
    indents = {"initial_indent": title, "subsequent_indent": " " * len(title)}
    lines = textwrap.TextWrapper(WIDTH, **indents, break_long_words=False, break_on_hyphens=False)  # type: ignore[arg-type]
    return lines.fill(plain(text))


def table_of(title: str, table: pd.DataFrame, spelt: Spelling) -> str:
    keys = table.index if table.index.nlevels > 1 else zip(table.index)
    rows = [
        (", ".join(plain(part, 40) for part in key), spelt(*row[:3]))
        for key, row in zip(keys, table.to_numpy(), strict=True)
    ]
    rest = [f"and {len(rows) - MOST_ROWS:,} more"] if len(rows) > MOST_ROWS else []
    width = max((len(name) for name, _ in rows[:MOST_ROWS]), default=0)
    lines = (f"  {name:<{width}}  {text}" for name, text in rows[:MOST_ROWS])
    return "\n".join([f"{title}, measured", *lines, *rest])


def _ranges(trust: Trust) -> Iterator[tuple[str, str]]:
    """The ends of the ranking and of each habit, among annotators who are known well enough."""
    merit, low, high = trust.merits
    table = trust.table[trust.table[high] - trust.table[low] < 0.5]
    if len(table) < 2:
        return

    def ends(name: str) -> str:
        column = table[name].fillna(table[name].median())
        picks = (column.index[pick(column)] for pick in (np.argmin, np.argmax))
        return " to ".join(f"{column[[who]].item():.2f} ({plain(who, 40)})" for who in picks)

    if merit == "accuracy" and trust.model.corrections:
        yield "Accuracy", f"Estimated, from {ends(merit)}. An audit measures it."
    elif merit == "accuracy":
        check = "To measure it, audit some checked items."
        yield "Accuracy", f"Estimated blind, from {ends(merit)}. {check}"
    else:
        yield "Raters", f"Their {merit} with the panel runs from {ends(merit)}."
    for name in list(trust.traits.columns)[:1]:
        if table[name].notna().any():
            title, _, rest = name.partition("_")
            yield title.capitalize(), f"{f'{rest} from'.strip().capitalize()} {ends(name)}."


def _score_table(comparison: Comparison, method: str) -> list[str]:
    title = f"Against the truth of {counted(comparison.items, 'item')}"
    rows = {plain(method): comparison.model, comparison.baseline: comparison.majority}
    heads = {key: score_name(key) for key in comparison.model.scores}
    width = max(len(title), *map(len, rows))
    lines = ["  ".join([title.ljust(width), *heads.values()])]
    for name, scored in rows.items():
        cells = (f"{scored.scores[key]:{len(head)}.4f}" for key, head in heads.items())
        lines.append("  ".join([name.ljust(width), *cells]))
    return lines
