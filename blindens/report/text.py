"""The summary for a terminal, and the sentences that it shares with the page."""

import re
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from blindens.report.scores import Comparison, compare
from blindens.wording import counted

if TYPE_CHECKING:
    from blindens.result import Result

WIDTH = 100
LEAST_ITEMS = 20  # to speak of the panel's worth
SCORES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "calibration_error": "calibration error",
}

# Control codes, line separators, overrides of the writing direction, and halves of characters.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def plain(value: Any, longest: int | None = None) -> str:
    """Any value as text that moves no cursor and starts no line, cut short if asked."""
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))
    if longest is None or len(text) <= longest:
        return text
    tail = longest // 3  # ids often differ only at the end
    return f"{text[: longest - tail - 1]}\N{HORIZONTAL ELLIPSIS}{text[-tail:]}"


def named(ids: Iterable[Any], most: int = 6) -> str:
    """The first few ids, and how many more there are."""
    ids = list(ids)
    names = ", ".join(plain(name, 40) for name in ids[:most])
    return names + (f" and {len(ids) - most:,} more" if len(ids) > most else "")


def about(value: float) -> str:
    """A mean number of votes, to a decimal where that matters."""
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}".removesuffix(".0")


def what_was_read(result: "Result") -> str:
    items, annotators, classes = result.votes.shape
    return (
        f"{result.votes.source}: {counted(len(result.votes), 'vote')} by "
        f"{counted(annotators, 'annotator')} on {counted(items, 'item')}, "
        f"in {counted(classes, 'class')}."
    )


def what_was_done(result: "Result") -> str:
    found = result.diagnostics
    parts = [f"{found['method']}{', as fitted before' if result._fit is None else ''}."]
    if found["summary"]:
        parts.append(found["summary"])
    if found.get("converged") is False:
        parts.append("It stopped at its limit of iterations, before it had converged.")
    return " ".join(parts)


def what_it_is_worth(result: "Result") -> str:
    trust = result._trust
    if not len(result.votes):
        return "There are no votes: the labels come from the features."
    cast, worth = about(trust.votes_per_item), about(trust.effective_votes)
    opening = f"An item has {cast} {'vote' if cast == '1' else 'votes'} on average"
    if np.count_nonzero(trust.tally.votes) < LEAST_ITEMS:
        return f"{opening}. There are too few items to tell how independent they are."
    return f"{opening}, worth about {worth} independent {'one' if worth == '1' else 'ones'}."


def what_changed(result: "Result") -> str:
    trust = result._trust
    if not trust.overruled:
        return "No label goes against majority vote."
    share = trust.overruled / len(result.votes.items)
    return (
        f"The model overrules majority vote on {counted(trust.overruled, 'item')} ({share:.1%}), "
        f"{f'{trust.overturned:,}' if trust.overturned else 'none'} of them unanimous."
    )


def summary(result: "Result", truth: Any) -> str:
    """See `Result.summary`."""
    comparison = None if truth is None else compare(result, truth)
    notices = [*result.notices, *(comparison.notices if comparison else ())]
    entries = [
        ("Read", what_was_read(result)),
        ("Method", what_was_done(result)),
        ("Panel", what_it_is_worth(result)),
        ("Labels", what_changed(result)),
        *(("Accuracy", line) for line in _range_of_accuracy(result)),
        *(
            ("Flagged", f"{flag}: {named(result.votes.annotators[marked])}")
            for flag, marked in result._trust.flags.items()
            if marked.any()
        ),
        *(("Notice", notice) for notice in notices),
    ]
    lines = [
        textwrap.fill(
            plain(text),
            WIDTH,
            initial_indent=f"{title:<10}",
            subsequent_indent=" " * 10,
            break_long_words=False,
            break_on_hyphens=False,
        )
        for title, text in entries
    ]
    if comparison:
        lines += ["", *_score_table(comparison, result.diagnostics["method"])]
    return "\n".join(lines)


def _range_of_accuracy(result: "Result") -> list[str]:
    table = result._trust.table
    accuracy = table["accuracy"][table["accuracy_high"] - table["accuracy_low"] < 0.5]
    if len(accuracy) < 2:
        return []
    worst, best = (accuracy.index[pick(accuracy)] for pick in (np.argmin, np.argmax))
    return [
        f"Estimated from {accuracy.min():.2f} ({plain(worst, 40)}) to "
        f"{accuracy.max():.2f} ({plain(best, 40)})."
    ]


def _score_table(comparison: Comparison, method: str) -> list[str]:
    title = f"Against the truth of {counted(comparison.items, 'item')}"
    rows = {plain(method): comparison.model, "majority vote": comparison.majority}
    width = max(len(title), *map(len, rows))
    lines = ["  ".join([title.ljust(width), *SCORES.values()])]
    for name, scored in rows.items():
        cells = (f"{scored.scores[key]:{len(head)}.4f}" for key, head in SCORES.items())
        lines.append("  ".join([name.ljust(width), *cells]))
    return lines
