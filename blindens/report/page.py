"""The HTML report, and the card that a notebook shows."""

import base64
import hashlib
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from blindens import __version__
from blindens.report import text, views
from blindens.report.scores import compare
from blindens.report.text import named, plain
from blindens.report.trust import CONSTANT, WORSE, Trust
from blindens.wording import counted

if TYPE_CHECKING:
    from blindens.result import Result

MOST_LISTED = 5_000  # annotators
MOST_MATRICES = 30
MOST_CLASSES = 10
MOST_CORRELATED = 40
MOST_GROUPS = 20
MOST_ITEMS = 200
DOUBTFUL_BELOW = 0.8
BEHIND_BY = 0.15  # from the median accuracy to the top of an interval
UNKNOWN_FROM = 0.3  # the width of an interval

SCRIPT = """
const box = document.getElementById("find");
if (box) {
  const rows = [...document.querySelectorAll("#ranking tbody tr")];
  const keys = rows.map(row => (row.cells[1].textContent + " " + row.cells[1].title).toLowerCase());
  box.hidden = false;
  box.oninput = () => rows.forEach((row, i) => {
    row.hidden = !keys[i].includes(box.value.trim().toLowerCase());
  });
}
"""


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("blindens.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "name": lambda value, longest=40: plain(value, longest),
        "plain": plain,
        "about": text.about,
        "counted": counted,
        "named": named,
        "number": "{:,}".format,
        "percent": lambda share, digits=0: f"{share:.{digits}%}",
        "known": pd.notna,
    }
    return templates


def _sentences(result: "Result") -> dict[str, str]:
    return {
        "Read": text.what_was_read(result),
        "Method": text.what_was_done(result),
        "Panel": text.what_it_is_worth(result),
        "Labels": text.what_changed(result),
    }


def card(result: "Result") -> str:
    """The summary and the ends of the ranking, as a fragment of HTML."""
    ranked = result._trust.table.sort_values("accuracy", ascending=False, kind="stable")
    hidden = max(0, len(ranked) - 12)
    shown = ranked.iloc[np.r_[:6, -6:0]] if hidden else ranked
    return (
        _templates()
        .get_template("card.html")
        .render(
            sentences=_sentences(result),
            notices=result.notices,
            rows=shown.itertuples(),
            hidden=hidden,
        )
    )


def render(result: "Result", truth: Any) -> str:
    """The whole page."""
    trust = result._trust
    comparison = None if truth is None else compare(result, truth)
    known = None if comparison is None else comparison.truth
    doubtful, overruled = views.doubtful(result, DOUBTFUL_BELOW), views.overruled(result)
    unsure = int((views.confidence(result) < DOUBTFUL_BELOW).sum())
    digest = base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()
    return (
        _templates()
        .get_template("page.html")
        .render(
            version=__version__,
            script=Markup(SCRIPT),
            digest=digest,
            result=result,
            trust=trust,
            sentences=_sentences(result),
            notices=[*result.notices, *(comparison.notices if comparison else ())],
            advice=list(_advice(trust, unsure)),
            comparison=comparison,
            score_names=text.SCORES,
            flagged=int((trust.table["flags"] != "").sum()),
            ranking=list(_ranking(trust)),
            histogram=_histogram(trust),
            matrices=_matrices(result),
            correlations=views.error_correlations(trust, MOST_CORRELATED),
            groups=_groups(trust),
            most_groups=MOST_GROUPS,
            doubtful_below=DOUBTFUL_BELOW,
            unsure=unsure,
            doubtful_count=len(doubtful),
            doubtful=views.describe(result, doubtful[:MOST_ITEMS], known),
            overruled=views.describe(result, overruled[:MOST_ITEMS], known),
        )
    )


def _advice(trust: Trust, unsure: int) -> Iterator[tuple[str, str, str]]:
    """What to do, why, and the section that shows it."""
    ids, table = trust.votes.annotators, trust.table
    if len(worse := ids[trust.flags[WORSE]]):
        yield (
            f"Check the instructions given to {named(worse, 3)}.",
            "Their votes are right less often than random ones, as when two classes are swapped.",
            "confusion",
        )
    if len(constant := ids[trust.flags[CONSTANT]]):
        yield (
            f"Drop or repair {named(constant, 3)}.",
            "They give nearly the same vote whatever the item.",
            "annotators",
        )
    if len(weak := table[_lagging(trust)].sort_values("accuracy")):
        yield (
            f"See how {named(weak.index, 3)} {'errs' if len(weak) == 1 else 'err'}.",
            f"They are over {100 * BEHIND_BY:.0f} points less accurate than the typical annotator.",
            "confusion",
        )
    if copies := trust.copies:
        more = f", and of {counted(len(copies) - 1, 'more set')}" if copies[1:] else ""
        yield (
            f"Keep just one of {named(ids[copies[0]], 3)}{more}.",
            "Their votes are nearly identical, so the rest add nothing.",
            "together",
        )
    if trust.overturned:
        yield (
            f"Look at {counted(trust.overturned, 'unanimous item')} that the model overturned.",
            "Many of these suggest that the model does not suit the votes.",
            "overruled",
        )
    if unsure:
        yield (
            f"Review {counted(unsure, 'uncertain item')}.",
            "Another vote, or a known label, helps most there.",
            "doubtful",
        )
    if 0 < trust.effective_votes < trust.votes_per_item / 2:
        yield (
            "To improve the labels, add annotators of a new kind.",
            "These share so many mistakes that more like them would add little.",
            "together",
        )
    if unknown := int((table["accuracy_high"] - table["accuracy_low"] > UNKNOWN_FROM).sum()):
        yield (
            f"Do not judge {counted(unknown, 'annotator')} yet.",
            f"Too few of their votes can be checked: their ranges span over "
            f"{100 * UNKNOWN_FROM:.0f} points.",
            "annotators",
        )


def _lagging(trust: Trust) -> np.ndarray:
    """Who is clearly behind the others, though not flagged for it."""
    table = trust.table
    behind = table["accuracy_high"] < table["accuracy"].dropna().median() - BEHIND_BY
    return behind.to_numpy() & ~trust.flags[WORSE] & ~trust.constant


def _ranking(trust: Trust) -> Iterator[tuple[Any, tuple[Any, Any, int] | None]]:
    """Rows of the annotators table, each with its commonest mistake."""
    positions, classes = views.ranking(trust, MOST_LISTED), trust.votes.classes
    mistakes = {
        position: (classes[vote], classes[label], count)
        for position, vote, label, count in views.commonest_mistakes(trust).itertuples(name=None)
    }
    return zip(trust.table.iloc[positions].itertuples(), map(mistakes.get, positions), strict=True)


def _histogram(trust: Trust) -> list[int]:
    """Annotators by accuracy, in steps of 2 points."""
    return np.histogram(trust.table["accuracy"].dropna(), 50, (0, 1))[0].tolist()


def _matrices(result: "Result") -> list[tuple[Any, pd.DataFrame]]:
    table = result._trust.table
    marked = (table["flags"] != "").to_numpy() | _lagging(result._trust)
    chosen = views.notable(result._trust, MOST_MATRICES, marked)
    chosen = chosen[np.argsort(-table["accuracy"].to_numpy()[chosen], kind="stable")]
    matrices = (views.confusion(result, position, MOST_CLASSES) for position in chosen)
    return list(zip(table.iloc[chosen].itertuples(), matrices, strict=True))


def _groups(trust: Trust) -> list[tuple[Any, pd.Index]]:
    """The groups of two or more, the largest first."""
    found = trust.table.groupby("group", sort=False).indices
    several = [
        (name, trust.votes.annotators[rows]) for name, rows in found.items() if len(rows) > 1
    ]
    return sorted(several, key=lambda group: -len(group[1]))
