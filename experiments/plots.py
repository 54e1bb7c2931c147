"""The stock plots: a metric along one axis, over two, or method by method."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from matplotlib.transforms import offset_copy

from blindens._util.errors import InputError

from .grid import as_text, named, on_axes, spread, title_of
from .outcome import Outcome
from .stats import direction, estimate
from .style import Style, styles

UNITS = {"error_rate": " (%)", "excess_error": " (points)"}  # drawn as hundredths
MOST_COLUMNS = 4
HISTORY = "history."  # how the names of the arrays that are learning curves begin


def plot(outcome: Outcome) -> None:
    """The config's metric: curves where a setting varies, and otherwise a dot per method.

    On a few sets, it also draws any learning curves.
    """
    curves(outcome)
    if outcome.table["data"].nunique() <= MOST_COLUMNS:
        learning_curves(outcome)


def panels(
    count: int, *, width: float = 5.2, height: float = 3.9, columns: int | None = None
) -> tuple[Figure, list[Any]]:
    """A figure with `count` axes, in rows of `columns`, or else in even rows of up to four."""
    rows = -(-count // (columns or MOST_COLUMNS))
    columns = columns or -(-count // rows)
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def curves(outcome: Outcome, *, metrics: Sequence[str] = (), name: str | None = None) -> None:
    """Means and 95% intervals along the axis, with a panel per set and value of any other axis.

    A method that the axis does not apply to is a level line.
    """
    if not (keys := _axes(outcome)):
        dots(outcome, name=name)
        return
    metrics, (axis, *others) = metrics or [outcome.config.metric], keys
    table = spread(on_axes(outcome.table), others)
    alone = others and table["data"].nunique() == 1
    table = table.assign(panel=named(table, None if alone else "data", others))
    lines = {
        label if metric == metrics[0] else f"{label}: {title_of(metric).lower()}": (rows, metric)
        for label, rows in table.groupby("label", sort=False)
        for metric in metrics
        if metric in rows and rows[metric].notna().any()
    }
    drawn = styles({label: rows["method"].iloc[0] for label, (rows, _) in lines.items()})
    figure, axes = _facets(table, others)
    handles = {}
    for ax, (panel, rows) in zip(axes, table.groupby("panel", sort=False), strict=True):
        x = lay_out_axis(ax, rows[axis])
        for place, (label, (own, metric)) in enumerate(lines.items()):
            if len(own := own[own["panel"] == panel]):
                shift = 1.6 * (place - (len(lines) - 1) / 2)
                handles[label] = _curve(ax, own.assign(x=x), metric, drawn[label], shift)
        ax.set(title=literal(panel), xlabel=title_of(axis), ylabel=_title(metrics[0]))
        ax.grid(alpha=0.25)
    if metrics[0] == "error_rate":
        for ax in axes:
            ax.set_ylim(bottom=0)
    figure.set_figwidth(figure.get_figwidth() + 1 + 0.07 * max(map(len, handles), default=0))
    labels = list(map(literal, handles))
    figure.legend(
        handles.values(), labels, loc="outside right center", frameon=False, handlelength=3
    )
    outcome.save(figure, name or outcome.config.name)


def dots(outcome: Outcome, *, name: str | None = None) -> None:
    """Each method's mean and 95% interval, with a panel per set."""
    metric = outcome.config.metric
    table = outcome.table.assign(series=named(on_axes(outcome.table), "label", _axes(outcome)))
    drawn = styles(dict(zip(table["series"], table["method"], strict=True)))
    figure, axes = panels(table["data"].nunique(), width=4.6, height=1.1 + 0.25 * len(drawn))
    for ax, (data, rows) in zip(axes, table.groupby("data", sort=False), strict=True):
        found = estimate(rows, ["series"], metric).reindex(list(drawn)) * _scale(metric)
        for place, (series, style) in enumerate(drawn.items()):
            mean, margin = found.loc[series, ["mean", "margin"]]
            ax.hlines(place, mean - margin, mean + margin, color=style["color"], linewidth=1.2)
            ax.plot(mean, place, **{"marker": "|", **style, "linestyle": ""})
        ax.set_yticks(range(len(drawn)), list(map(literal, drawn)))
        ax.set(title=literal(data), xlabel=_title(metric), ylim=(len(drawn) - 0.5, -0.5))
        ax.locator_params(axis="x", nbins=5)
        ax.grid(alpha=0.25)
    outcome.save(figure, name or outcome.config.name)


def learning_curves(outcome: Outcome) -> None:
    """Each curve in the runs' `history` against the epoch: its mean and range over the seeds."""
    table = outcome.table.assign(series=named(on_axes(outcome.table), "label", _axes(outcome)))
    found: dict[tuple[str, str], dict[str, list[pd.Series]]] = {}
    for _, row in table.iterrows():
        for key, curve in outcome.arrays(row).items():
            if key.startswith(HISTORY) and curve.ndim == 1 and len(curve):
                panel = found.setdefault((row["data"], key.removeprefix(HISTORY)), {})
                panel.setdefault(row["series"], []).append(
                    pd.Series(curve, 1 + np.arange(len(curve)))
                )
    if not found:
        return
    table = table[table["series"].isin([series for panel in found.values() for series in panel])]
    drawn, handles = styles(dict(zip(table["series"], table["method"], strict=True))), {}
    figure, axes = panels(len(found), width=3.4, height=2.6)
    for ax, ((data, term), panel) in zip(axes, found.items(), strict=True):
        for series, each in panel.items():
            runs, place = pd.concat(each, axis=1), list(drawn).index(series)
            # Series of one method would share its colour, and their bands could not be told apart.
            style = {"color": f"C{place % 10}", "linestyle": drawn[series]["linestyle"]}
            (handles[series],) = ax.plot(runs.mean(axis=1), linewidth=1.3, **style)
            band = runs.index, runs.min(axis=1), runs.max(axis=1)
            ax.fill_between(*band, color=style["color"], alpha=0.15, linewidth=0)
        ax.set(title=literal(data), xlabel="Epoch", ylabel=literal(title_of(term)))
        ax.grid(alpha=0.25)
    figure.set_figheight(figure.get_figheight() + 0.25 * len(handles))
    labels = list(map(literal, handles))
    figure.legend(handles.values(), labels, loc="outside lower center", frameon=False)
    outcome.save(figure, f"{outcome.config.name}_curves")


def heat_map(outcome: Outcome) -> None:
    """The metric's mean over two axes, with a panel per method on one scale. Darker is worse."""
    if len(keys := _axes(outcome)) < 2:
        raise InputError(
            "A heat map needs two settings that vary, as in -m data.items=100,1000 "
            "data.missing=0,0.5. The runs are stored."
        )
    (across, up, *others), metric = keys, outcome.config.metric
    table = spread(on_axes(outcome.table), keys)
    table = table.assign(
        panel=named(table, "label", others), x=as_text(table[across]), y=as_text(table[up])
    )
    if table["data"].nunique() > 1:
        table["panel"] = table["data"] + ": " + table["panel"]
    means = estimate(table, ["panel", "y", "x"], metric)["mean"] * _scale(metric)
    xs, ys = _ordered(table[across]), _ordered(table[up])
    names = table["panel"].unique()
    figure, axes = panels(len(names), width=1.7 + 0.6 * len(xs), height=1.2 + 0.5 * len(ys))
    more = direction(metric, outcome.config.best) > 0
    scale = Normalize(means.min(), means.max())
    for ax, panel in zip(axes, names, strict=True):
        cells = means.xs(panel).unstack().reindex(index=ys, columns=xs).to_numpy()
        mesh = ax.pcolormesh(cells, cmap="viridis" if more else "viridis_r", norm=scale)
        for (row, column), mean in np.ndenumerate(cells):
            if np.isfinite(mean):
                colour = "black" if (scale(mean) > 0.5) == more else "white"
                ax.text(
                    column + 0.5, row + 0.5, f"{mean:#.3g}", ha="center", va="center", color=colour
                )
        ax.set_xticks(np.arange(len(xs)) + 0.5, list(map(literal, xs)))
        ax.set_yticks(np.arange(len(ys)) + 0.5, list(map(literal, ys)))
        ax.set_title(literal(panel))
    figure.supxlabel(title_of(across), fontsize="medium")
    figure.supylabel(title_of(up), fontsize="medium")
    figure.colorbar(mesh, ax=axes, label=_title(metric))
    outcome.save(figure, f"{outcome.config.name}_heat_map")


def _axes(outcome: Outcome) -> list[str]:
    """The varied settings, less an axis that the command line fixed at one value."""
    table = outcome.table
    return [
        key
        for key in outcome.varied
        if (as_text(table[key]).groupby(table["label"]).nunique() > 1).any()
    ]


def _facets(table: pd.DataFrame, others: list[str]) -> tuple[Figure, list[Any]]:
    """A row of panels per set, on one vertical scale."""
    sets = table.drop_duplicates("panel")["data"].tolist()
    if not others:
        return panels(len(sets))
    each = len(sets) // len(set(sets))
    columns = each if len(set(sets)) > 1 and each <= MOST_COLUMNS else None
    figure, axes = panels(len(sets), width=3.4, height=3.2, columns=columns)
    for ax, data in zip(axes, sets, strict=True):
        if ax is not (first := axes[sets.index(data)]):
            ax.sharey(first)
    return figure, axes


def _curve(ax: Any, rows: pd.DataFrame, metric: str, style: Style, shift: float) -> Any:
    found = estimate(rows, ["x"], metric).sort_index() * _scale(metric)
    x, mean, margin = found.index.to_numpy(float), found["mean"], found["margin"].fillna(0)
    if np.isnan(x).all():
        level, margin = mean.iloc[0], margin.iloc[0]
        ax.axhspan(level - margin, level + margin, color=style["color"], alpha=0.1, linewidth=0)
        return ax.axhline(level, **{**style, "linestyle": ":"}, clip_on=False)
    aside = offset_copy(ax.transData, ax.figure, x=shift, units="points")
    bars = ax.vlines(x, mean - margin, mean + margin, color=style["color"], alpha=0.45, lw=1)
    (line,) = ax.plot(x, mean, linewidth=1.4, **style)
    for drawn in (bars, line):  # a little to the side, or the intervals would hide each other
        drawn.set_transform(aside)
    return line


def _numeric(values: Sequence[Any]) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)


def _ordered(values: pd.Series) -> list[str]:
    """Numbers ascend, and other values keep the order that they were given in."""
    return list(as_text(values.sort_values() if _numeric(values) else values).unique())


def lay_out_axis(ax: Any, values: pd.Series, *, evenly: bool = False) -> pd.Series:
    """Scale and label the horizontal axis, and give each value's place on it."""
    ticks = values.dropna().unique().tolist()
    if values.name.startswith("data.") and values.hasnans:  # null is then one of the values
        values = as_text(values)
        ticks = values.unique().tolist()
    if evenly or not _numeric(ticks):
        ticks, form = (sorted(ticks), "g") if _numeric(ticks) else (ticks, "")
        ax.set_xticks(range(len(ticks)), [literal(format(tick, form)) for tick in ticks])
        return values.map({tick: place for place, tick in enumerate(ticks)}).astype(float)
    if ticks and 0 < 10 * min(ticks) <= max(ticks):
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
    if len(ticks) <= 8:
        ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.margins(x=0.07)
    return values.astype(float)


def _scale(metric: str) -> int:
    return 100 if metric in UNITS else 1


def _title(metric: str) -> str:
    return title_of(metric) + UNITS.get(metric, "")


def literal(text: str) -> str:
    """Matplotlib takes what lies between dollar signs for mathematics."""
    return text.replace("$", r"\$")
