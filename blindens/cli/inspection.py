"""`blindens inspect`: how votes would be read. Nothing here imports JAX."""

import shlex
import textwrap
from collections.abc import Iterator

import numpy as np

from blindens._util.wording import counted, listed
from blindens.data.votes import Votes
from blindens.io.commands import flags
from blindens.io.table import Long, Options, Reading
from blindens.kinds.reading import read_source

WIDTH, MOST_CLASSES, MOST_VOTES = 100, 12, 5


def describe(source: object, options: Options) -> str:
    """The layout, the columns, the counts, a few votes, what was left out, and the flags."""
    reading, votes = read_source(source, options)
    entries = [
        ("File", reading.raw.table.name),
        ("Layout", reading.title),
        *_columns(reading),
        ("Counts", _counts(votes)),
        ("Commonest" if votes.open_ended else "Classes", _classes(votes)),
        *(("" if place else "Votes", line) for place, line in enumerate(_first_votes(votes))),
        *(("Notice", notice) for notice in votes.notices),
    ]
    wrap = textwrap.TextWrapper(WIDTH, subsequent_indent=" " * 11, break_on_hyphens=False)
    lines = [wrap.fill(f"{title:<11}{text}") for title, text in entries]
    pinned = shlex.join(flags(reading.raw.table, reading.pins, options))
    return "\n".join([*lines, f"{'Flags':<11}{pinned}"])


def _columns(reading: Reading) -> Iterator[tuple[str, str]]:
    raw = reading.raw
    if isinstance(raw, Long):
        yield "Items", str(raw.item.name)
        yield "Annotators", "not named" if raw.annotator is None else str(raw.annotator.name)
        yield (
            "Labels",
            listed(own) if (own := reading.pins.get("label") or ())[1:] else str(raw.label.name),
        )
        if raw.question is not None:
            yield "Questions", listed(raw.question.dropna().unique())
        return
    yield "Items", "the rows' numbers" if raw.items is None else str(raw.items.name or "the keys")
    columns = reading.pins.get("annotator")
    yield "Annotators", "numbered by position" if columns is None else listed(columns)


def _counts(votes: Votes) -> str:
    items, annotators, _ = votes.shape
    cast = np.bincount(votes.to_triples().item, minlength=max(1, items))
    each = " to ".join(f"{count:,}" for count in sorted({cast.min(), cast.max()}))
    who = "" if votes.anonymous else f" by {counted(annotators, 'annotator')}"
    return f"{counted(len(votes), 'vote')}{who} on {counted(items, 'item')}, {each} on each"


def _classes(votes: Votes) -> str:
    counts = np.bincount(votes.to_triples().label, minlength=len(votes.classes))
    order = np.argsort(-counts * votes.open_ended, stable=True)[:MOST_CLASSES]
    pairs = zip(votes.classes[order].tolist(), counts[order], strict=True)
    rest = len(votes.classes) - MOST_CLASSES
    shown = ", ".join(f"{listed([name])} ({count:,})" for name, count in pairs)
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def _first_votes(votes: Votes) -> Iterator[str]:
    for item, annotator, label in zip(*(c[:MOST_VOTES] for c in votes.to_triples()), strict=True):
        who = "" if votes.anonymous else f" by {listed(votes.annotators[[annotator]])}"
        yield f"{listed(votes.classes[[label]])} on {listed(votes.items[[item]])}{who}"
