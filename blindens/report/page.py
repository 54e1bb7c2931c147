"""The HTML report, and the card that a notebook shows."""

import base64
import hashlib
from collections.abc import Hashable
from functools import cache
from os import PathLike

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from blindens._util.files import atomic
from blindens._util.version import __version__
from blindens._util.wording import counted
from blindens.assess.class_trust import ClassTrust
from blindens.assess.harm import harm
from blindens.assess.scores import on_gold
from blindens.assess.trust import Trust
from blindens.report import measured, terminal, text, views
from blindens.report.brief import Brief
from blindens.report.text import about, named, plain

MOST_LISTED = 5_000  # annotators
MOST_MATRICES = 30
MOST_CLASSES = 10
MOST_CORRELATED = 40
MOST_ITEMS = 200
LEAST_ITEMS = 20  # to speak of how independent the votes are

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
const unfold = selector => document.querySelectorAll(selector).forEach(part => part.open = true);
document.querySelectorAll("a").forEach(link => link.onclick = () => unfold(link.hash));
onbeforeprint = () => unfold("details");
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
        "counted": counted,
        "named": named,
        "number": "{:,}".format,
        "percent": lambda share, digits=0: f"{share:.{digits}%}",
        "exactly": text.percent,
        "in_points": lambda estimate: text.in_points(*estimate),
        "figure": text.number,
        "score_name": text.score_name,
        "known": pd.notna,
    }
    return templates


def card(brief: Brief) -> str:
    """The summary and the ends of the annotators' ranking, as a fragment of HTML."""
    merits = brief.trust.merits
    ranked = brief.table.sort_values(merits[0], ascending=False, kind="stable")
    hidden = max(0, len(ranked) - 12)
    rows = list((ranked.iloc[np.r_[:6, -6:0]] if hidden else ranked).itertuples())
    parts = {"entries": terminal.entries(brief), "rows": rows, "hidden": hidden, "merits": merits}
    return _templates().get_template("card.html").render(parts)


def write(brief: Brief, path: str | PathLike[str]) -> None:
    """Write the page, whole or not at all."""
    page = render(brief)
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")


def render(brief: Brief) -> str:
    """The whole page. With an audit, its checks are the truth that the lists of items show."""
    trust, audit, comparison, table = brief.trust, brief.audit, brief.comparison, brief.table
    known = audit.checks.truth if audit else comparison.truth if comparison else None
    doubtful, positions = views.doubtful(trust), views.ranking(table, trust.merits[0], MOST_LISTED)
    cast, right = (column[: len(table)] for column in on_gold(trust.labelling))
    ranked = table.assign(gold=cast, gold_right=right).iloc[positions].itertuples()
    parts: dict[str, object] = {
        "brief": brief,
        "ranking": dict(zip(positions, ranked, strict=True)),
        "histogram": np.histogram(table[trust.merits[0]].dropna(), 50, (0, 1))[0].tolist(),
        "worth": _worth(trust),
        "groups": views.groups(trust),
        "doubtful_count": len(doubtful),
        "doubtful": list(views.describe(trust, doubtful[:MOST_ITEMS], known)),
        "mistakes": {},
        "tables": measured.tables,
        "version": __version__,
        "script": Markup(SCRIPT),
        "digest": base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode(),
    }
    if isinstance(trust, ClassTrust):
        parts |= {
            "mistakes": views.commonest_mistakes(trust),
            "matrices": _matrices(trust, table.index.isin(harm(table).index)),
            "correlations": views.error_correlations(trust, MOST_CORRELATED),
            "overruled": list(views.describe(trust, views.overruled(trust)[:MOST_ITEMS], known)),
        }
    return _templates().get_template("page.html").render(parts)


def _worth(trust: Trust) -> str:
    """How many independent votes an item's are worth."""
    cast, worth = about(trust.votes_per_item), about(trust.effective_votes)
    opening = f"An item has {cast} {'vote' if cast == '1' else 'votes'} on average"
    if np.count_nonzero(trust.per_item) < LEAST_ITEMS:
        return f"{opening}. There are too few items to tell how independent they are."
    return f"{opening}, worth about {worth} independent {'one' if worth == '1' else 'ones'}."


def _matrices(trust: ClassTrust, harmful: np.ndarray) -> list[tuple[Hashable, pd.DataFrame]]:
    table = trust.table
    marked = (table["flags"] != "").to_numpy() | harmful
    chosen = views.notable(trust, MOST_MATRICES, marked)
    chosen = chosen[np.argsort(-table["accuracy"].to_numpy()[chosen], kind="stable")]
    matrices = (views.confusion(trust, position, MOST_CLASSES) for position in chosen)
    return list(zip(table.iloc[chosen].itertuples(), matrices, strict=True))
