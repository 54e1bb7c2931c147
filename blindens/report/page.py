"""The HTML report, and the card that a notebook shows."""

import base64
import hashlib
from collections.abc import Hashable, Iterator
from functools import cache

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from blindens._util.version import __version__
from blindens._util.wording import counted
from blindens.assess.audit import Acceptance, Auditor
from blindens.assess.class_trust import ClassTrust
from blindens.assess.forecasts import blind_forecasts, measured_forecasts
from blindens.assess.harm import harm
from blindens.assess.scores import compare
from blindens.assess.trust import Trust
from blindens.report import advice, gains, measured, text, views
from blindens.report.board import Board
from blindens.report.text import named, plain

MOST_LISTED = 5_000  # annotators
MOST_MATRICES = 30
MOST_CLASSES = 10
MOST_CORRELATED = 40
MOST_GROUPS = 20
MOST_ITEMS = 200
DOUBTFUL_BELOW = 0.8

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
        "exactly": measured.percent,
        "ranged": lambda estimate: measured.ranged(*estimate),
        "in_points": lambda estimate: text.in_points(*estimate),
        "figure": text.number,
        "score_name": text.score_name,
        "known": pd.notna,
    }
    return templates


def card(trust: Trust) -> str:
    """The summary and the ends of the ranking, as a fragment of HTML."""
    ranked = trust.table.sort_values(trust.merits[0], ascending=False, kind="stable")
    hidden = max(0, len(ranked) - 12)
    rows = list((ranked.iloc[np.r_[:6, -6:0]] if hidden else ranked).itertuples())
    parts = {
        "sentences": text.sentences_of(trust),
        "notices": trust.notices,
        "merits": trust.merits,
    }
    return _templates().get_template("card.html").render(rows=rows, hidden=hidden, **parts)


def render(
    trust: Trust,
    truth: object,
    audit: Auditor | None = None,
    board: Board | None = None,
    precision: float = 0.95,
    prices: object = None,
) -> str:
    """The whole page. With an audit, its checks are the truth that the lists of items show."""
    board = board or Board()
    comparison = None if truth is None else compare(trust.labelling, truth)
    notices, plans = [*trust.notices, *(comparison.notices if comparison else ())], []
    if audit is None:
        if not (comparison or trust.votes.open_ended):
            plans = blind_forecasts(trust.labelling, precision, level=0.95)
        steps = [*advice.without_audit(trust, plans, comparison)]
    else:
        plans = [] if trust.votes.open_ended else measured_forecasts(audit, precision)
        steps, notices = (
            [*advice.with_audit(audit, gains.leading(trust, audit, prices), precision, plans)],
            list(dict.fromkeys([*audit.checks.notices, *notices])),
        )
    if isinstance(trust, ClassTrust):
        known = audit.checks.truth if audit else comparison.truth if comparison else None
        template, parts = "page.html", _on_classes(trust, audit, board.by, precision, known)
        last = [*advice.on_confusion(trust, parts["table"])]
    else:
        template, parts, last = "open_ended.html", _on_open_votes(trust, audit), []
    if audit is None and not trust.labelling.is_number:
        steps += advice.on_harm(gains.who_harms(views.annotators(trust, None)))
    steps += [*advice.on_flags(trust), *advice.on_dependence(trust, audited=bool(audit)), *last]
    items, who, what = text.extent(trust)
    parts |= {
        "heading": f"{items}, {who}, {what.partition(' ')[2]}",
        "sentences": text.sentences_of(trust),
        "notices": notices,
        "advice": steps,
        "findings": audit and measured.findings(audit, precision),
        "comparison": comparison,
        "board": board,
        "plans": plans,
        "habits": list(trust.traits.columns),
        "groups": text.groups(trust),
        "most_groups": MOST_GROUPS,
        "version": __version__,
        "script": Markup(SCRIPT),
        "digest": base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode(),
    }
    return _templates().get_template(template).render(trust=trust, audit=audit, **parts)


def _on_classes(
    trust: ClassTrust, audit: Auditor | None, by: object, precision: float, known: np.ndarray | None
) -> dict[str, object]:
    """The parts of the page for votes that share classes."""
    table = views.annotators(trust, audit)
    doubtful, overruled = views.doubtful(trust, DOUBTFUL_BELOW), views.overruled(trust)
    return {
        "table": table,
        "gold": text.what_gold_shows(trust),
        "shares": audit and audit.shares(),
        "systems": None if audit is None or by is None else audit.shares(by),
        "accepted": audit and _accepted(audit, precision),
        "ranking": list(_ranking(trust, table)),
        "histogram": np.histogram(trust.table["accuracy"].dropna(), 50, (0, 1))[0].tolist(),
        "matrices": _matrices(trust, table.index.isin(harm(table).index)),
        "correlations": views.error_correlations(trust, MOST_CORRELATED),
        "doubtful_below": DOUBTFUL_BELOW,
        "unsure": int((views.confidence(trust) < DOUBTFUL_BELOW).sum()),
        "doubtful_count": len(doubtful),
        "doubtful": views.describe(trust, doubtful[:MOST_ITEMS], known),
        "overruled": views.describe(trust, overruled[:MOST_ITEMS], known),
    }


def _accepted(audit: Auditor, precision: float) -> Acceptance:
    """What is accepted at this precision or, if nothing is, at the highest one that can be had."""
    found = audit.accept(precision)
    return found if found.accepted.any() else audit.best_below(precision) or found


def _on_open_votes(trust: Trust, audit: Auditor | None) -> dict[str, object]:
    """The parts of the page for ratings and free answers."""
    labelled, table = trust.labelling.labelled, trust.table.nlargest(MOST_LISTED, "votes")
    rows = np.argsort(-trust.labelling.doubt(), stable=True)
    return {
        "tables": list(measured.tables(audit, None)) if audit else [],
        "ranking": table.sort_values(trust.merits[0], ascending=False, kind="stable"),
        "doubtful": list(views.describe_open(trust, rows[labelled[rows]][:MOST_ITEMS])),
    }


def _ranking(
    trust: ClassTrust, table: pd.DataFrame
) -> Iterator[tuple[Hashable, tuple[Hashable, object, int] | None]]:
    """Rows of the annotators table, each with its commonest mistake."""
    positions, classes = views.ranking(table, MOST_LISTED), trust.votes.classes
    mistakes = {
        position: (classes[vote], classes[label], count)
        for position, vote, label, count in views.commonest_mistakes(trust).itertuples(name=None)
    }
    return zip(table.iloc[positions].itertuples(), map(mistakes.get, positions), strict=True)


def _matrices(trust: ClassTrust, harmful: np.ndarray) -> list[tuple[Hashable, pd.DataFrame]]:
    table = trust.table
    marked = (table["flags"] != "").to_numpy() | harmful
    chosen = views.notable(trust, MOST_MATRICES, marked)
    chosen = chosen[np.argsort(-table["accuracy"].to_numpy()[chosen], kind="stable")]
    matrices = (views.confusion(trust, position, MOST_CLASSES) for position in chosen)
    return list(zip(table.iloc[chosen].itertuples(), matrices, strict=True))
