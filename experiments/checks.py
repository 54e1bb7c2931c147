"""What checked items are worth: the gain on the blind fit, and whether the audit's claims hold."""

from contextlib import suppress

import numpy as np
import pandas as pd

from blindens import InputError, Result
from blindens.assess.audit import Auditor
from blindens.assess.means import MeanAuditor
from blindens.assess.scores import scored_items
from blindens.datasets import Dataset

from .corpus import cells_of, origin_of
from .grid import title_of
from .outcome import Outcome
from .plots import panels
from .stats import direction
from .store import Row
from .style import styles
from .tabular import Tabular

CHECKS = "data.checks"
PRECISION = 0.9
TITLES = {
    "loss": "Worst loss to the blind fit on a set",
    "blind_gap": "Gap between mean confidence and accuracy, blind",
    "gap": "That gap, after learning",
    "blind_in_range": "Truths within 1.96 standard errors, blind",
    "in_range": "Those, after learning",
    "held": "Intervals that hold the accuracy or the error",
    "width": "Their width",
    "accepted": f"Labels accepted at precision {PRECISION}",
    "fell_short": "Audits whose accepted labels fall short of it",
    "best_fell_short": "Those that fall short of the best precision on offer",
    "refused": "Samples that the audit refuses",
    "least_held": "Intervals that hold, on the worst set",
}


def record(result: Result, dataset: Dataset) -> Row:
    """Score the blind fit and the audit on the unchecked items, which are those of `dataset`."""
    row: Row = {"origin": origin_of(dataset)}
    if (lesson := result._lesson) is None:
        return row
    truth, classes, _ = scored_items(result._labelling, dataset.truth)
    rows = np.flatnonzero(truth >= 0)
    row |= {f"blind_{name}": x for name, x in lesson.blind.scores(truth, classes).items()}
    for prefix, found in ("blind_", lesson.blind), ("", lesson.taught):
        if found.is_number:
            misses = abs(found.expected[rows] - classes.to_numpy(float)[truth[rows]])
            row[f"{prefix}in_range"] = np.mean(misses <= 1.96 * found.doubt()[rows])
        else:
            graded = found.graded(truth, classes)
            row[f"{prefix}gap"] = abs(graded.confidence.mean() - graded.credit.mean())
    with suppress(InputError):
        return row | _claims(result.audit()._auditor, truth, classes) | {"refused": 0.0}
    return row | {"refused": 1.0}


def _claims(audit: Auditor, truth: np.ndarray, classes: pd.Index) -> Row:
    rows, taught = np.flatnonzero(truth >= 0), audit.shipped
    if isinstance(audit, MeanAuditor) and taught.is_number:
        (_, low, high), real = audit.error(), taught.scores(truth, classes)["mean_absolute_error"]
        return {"held": float(low <= real <= high), "width": high - low}
    (_, low, high), right = audit.accuracy, (taught.codes == truth)[rows]
    row = {"held": float(low <= right.mean() <= high), "width": high - low}
    row["accepted"] = (asked := audit.accept(PRECISION)).accepted[rows].mean()
    for name, found in ("fell_short", asked), ("best_fell_short", audit.best_below(1) or asked):
        kept = right[found.accepted[rows]]
        row[name] = float(kept.sum() < found.precision * len(kept))
    return row


def report(outcome: Outcome) -> None:
    """Write the means over sources, and draw the metric against the number of checks."""
    metric, runs = outcome.config.metric, outcome.table.fillna({"suite": "all sets"})
    keys = ["label", CHECKS, "suite", "origin", "data"]
    by_set = runs.groupby(keys, sort=False).mean(numeric_only=True)
    means = _over_sources(by_set, "label", CHECKS)[metric].unstack(sort=False)
    tables = [_table(f"{title_of(metric)}, by the number of checks", means, "Method")]
    if f"blind_{metric}" in by_set:
        learnt = by_set.dropna(subset=f"blind_{metric}")
        tables += _on_learning(learnt, metric, direction(metric, outcome.config.best))
    outcome.tabulate(f"{outcome.config.name}_sources", *tables)
    methods = dict(zip(runs["label"], runs["method"], strict=True))
    _draw(outcome, _over_sources(by_set, "suite", "label", CHECKS), methods)


def _on_learning(by_set: pd.DataFrame, metric: str, sign: int) -> list[Tabular]:
    means = _over_sources(by_set, CHECKS)
    gains = sign * (by_set[metric] - by_set[f"blind_{metric}"])
    means["loss"] = -gains.groupby(CHECKS).min()
    if "held" in by_set:
        means["least_held"] = by_set["held"].groupby(CHECKS).min()
    titles = {
        f"blind_{metric}": f"{title_of(metric)}, blind",
        metric: f"{title_of(metric)}, after learning",
    }
    titles |= {name: title for name, title in TITLES.items() if name in means}
    figures = means[list(titles)].rename(columns=titles).T
    each = gains.groupby(["data", CHECKS], sort=False).mean().unstack(sort=False)
    return [
        _table("Learning, by the number of checks", figures, "Mean over sources", "_learning"),
        _table("The gain on each set", each, "Set", "_sets"),
    ]


def _over_sources(by_set: pd.DataFrame, *keys: str) -> pd.DataFrame:
    by_source = by_set.groupby([*keys, "origin"], sort=False).mean()
    return by_source.groupby(list(keys), sort=False).mean()


def _table(title: str, by_checks: pd.DataFrame, rows: str, suffix: str = "") -> Tabular:
    return Tabular(title, cells_of(by_checks.rename(columns=str), rows), suffix)


def _draw(outcome: Outcome, means: pd.DataFrame, methods: dict[str, str]) -> None:
    metric, suites = outcome.config.metric, means.groupby("suite", sort=False)
    figure, axes = panels(len(suites), width=3.7, height=3.5)
    for ax, (suite, own) in zip(axes, suites, strict=True):
        for label, style in styles(methods).items():
            line = own.loc[own.index.get_level_values("label") == label, metric]
            ax.plot(line.index.get_level_values(CHECKS), line, label=label, **style)
        if f"blind_{metric}" in own:
            ax.axhline(own[f"blind_{metric}"].mean(), color="grey", linestyle=":", label="blind")
        ticks = own.index.unique(CHECKS)
        ax.set(title=suite, xscale="log", xlabel="Checked items", ylabel=title_of(metric))
        ax.set_xticks(ticks, list(map(str, ticks)))
        ax.minorticks_off()
        ax.grid(alpha=0.25)
    figure.legend(
        *ax.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    outcome.save(figure, outcome.config.name)
