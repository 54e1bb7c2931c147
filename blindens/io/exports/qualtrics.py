"""Qualtrics: a row per respondent, beside columns of its own."""

import re
from dataclasses import replace

import pandas as pd

from blindens._util.wording import counted
from blindens.io.exports import answers
from blindens.io.table import Table

# What Qualtrics itself records, timers, display orders, and the text beside a choice.
_OWN = re.compile(
    r"(?i)(status|ip ?address|progress|duration.*|finished|recipient.*|external.*|location.*"
    r"|distribution ?channel|user ?language|response ?set|q_[a-z].*|sc\d+|.*_(text|do|do_.*)"
    r"|.*(first click|last click|page submit|click count))"
)
# The status of a preview, a test or spam, as a code or in words.
_NOT_REAL = "1", "2", "8", "9", "12", "17", "survey preview", "survey test", "spam"


def _named(table: Table) -> Table:
    """The legacy export calls its own columns V1 to V10, and names them in the second row."""
    own = {c: pair[1] for c, pair in table.levels.items() if re.fullmatch(r"V\d\d?", str(c))}
    legacy = own.get("V1") == "ResponseID"
    return replace(table, frame=table.frame.rename(columns=own)) if legacy else table


def signs(table: Table) -> bool:
    table = _named(table)
    dated = table.has("RecordedDate") or table.has("StartDate", "EndDate")
    return dated and table.has("ResponseId") and not table.has("label")


def responses(table: Table) -> Table:
    """The real responses, without what is no answer."""
    table = _named(table)
    marks = table.frame.iloc[:2, 0].astype(str).str.contains("ImportId").to_numpy(bool)
    table = replace(table, frame=table.frame.iloc[marks.argmax() + 1 if marks.any() else 0 :])
    unreal = answers.is_one_of(answers.column(table, "Status"), *_NOT_REAL)
    if unreal.all():
        raise table.error("there are no votes, since nobody has responded.")
    frame = table.frame[~unreal]
    frame = frame.drop(columns=[column for column in frame if _OWN.fullmatch(str(column))])
    unseen = pd.DataFrame({c: answers.is_one_of(cells, "-99") for c, cells in frame.items()})
    counts = {
        ("response", "from previews, tests or spam"): int(unreal.sum()),
        ("cell", "of -99, which marks a question as seen and skipped"): int(unseen.sum().sum()),
    }
    notices = [f"Dropped {counted(n, noun)} {why}." for (noun, why), n in counts.items() if n]
    return replace(table, frame=frame.mask(unseen)).noted(*notices)
