"""How names, numbers and tables are written, in a terminal and on the page."""

import re
import textwrap
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import pandas as pd

WIDTH = 100
MOST_ROWS = 40  # of a table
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


def percent(share: float) -> str:
    """A share that the user chose, with no digit lost."""
    return f"{100 * share:.10g}%"


def ranged(value: float, low: float, high: float) -> str:
    """A share, and its interval."""
    return "not checked" if pd.isna(value) else f"{value:.1%} ({low:.1%} to {high:.1%})"


def spanned(value: float, low: float, high: float) -> str:
    """A number, and its interval."""
    return "not checked" if pd.isna(value) else f"{number(value)} ({number(low)} to {number(high)})"


def in_points(value: float, low: float, high: float) -> str:
    """A difference of shares, and its interval."""
    return f"{100 * value:+z.1f} points ({100 * low:+z.1f} to {100 * high:+z.1f})"


def score_name(key: str) -> str:
    return "micro-F1" if key == "micro_f1" else key.replace("_", " ")


def sentences(*parts: str) -> str:
    """Join those that are not empty."""
    return " ".join(filter(None, parts))


def aligned(entries: Iterable[tuple[str, str]]) -> str:
    """Titles down the left, and their sentences, where they have any, wrapped beside them."""
    return "\n".join(wrapped(text, f"{title:<12}") for title, text in entries if text)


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
