"""The summary, as plain text."""

from collections.abc import Iterator
from itertools import starmap

from blindens._util.wording import counted
from blindens.assess.scores import Comparison
from blindens.report import measured
from blindens.report.brief import Brief
from blindens.report.text import MOST_ROWS, aligned, plain, score_name, sentences, table_of


def entries(brief: Brief) -> Iterator[tuple[str, str]]:
    """The brief's sentences, each under a title."""
    yield "Answer", sentences(*brief.answer[:2])
    yield "How sure", sentences(*brief.certainty[:2])
    for place, step in enumerate(brief.steps):
        yield "Also" if place else "Next", sentences(*step[:2])
    yield "Gain", brief.gain
    yield from (("Notice", notice) for notice in brief.notices)
    yield from {"Annotators": brief.annotators, "Gold": brief.gold, "Read": brief.source}.items()


def summary(brief: Brief) -> str:
    """The brief, and then its tables."""
    parts = [aligned(entries(brief)), *brief.board.texts()]
    if brief.audit is not None:
        parts += starmap(table_of, measured.tables(brief.audit, brief.board.by, MOST_ROWS))
    if brief.comparison is not None:
        parts.append(_score_table(brief.comparison, brief.trust.diagnostics["method"]))
    return "\n\n".join(parts)


def _score_table(comparison: Comparison, method: str) -> str:
    title = f"Against the truth of {counted(comparison.items, 'item')}"
    rows = {plain(method): comparison.model, comparison.baseline: comparison.majority}
    heads = {key: score_name(key) for key in comparison.model.scores}
    width = max(len(title), *map(len, rows))
    lines = ["  ".join([title.ljust(width), *heads.values()])]
    for name, scored in rows.items():
        cells = (f"{scored.scores[key]:{len(head)}.4f}" for key, head in heads.items())
        lines.append("  ".join([name.ljust(width), *cells]))
    return "\n".join(lines)
