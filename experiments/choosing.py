"""A report on a `grid`: the settings that held-out votes choose, and how far they matter."""

import pandas as pd

from blindens._util.errors import InputError

from .grid import as_text, named, title_of, varied
from .outcome import Outcome
from .plots import lay_out_axis, literal, panels
from .stats import estimate
from .style import DASHES
from .tabular import Number, Tabular, with_margin

BLIND = "held_out_accuracy"


def choices(runs: pd.DataFrame, metric: str = "accuracy") -> pd.DataFrame:
    """Give a row for each set, method and setting, and mark the one that is `chosen` blind.

    `blind` is the mean agreement with held-out votes. `mean` and `margin` are the metric's, from
    the runs that had all the votes. `option` is the method's option with the most values, `value`
    is its value, and `rest` names the setting's other options.
    """
    if BLIND not in runs or runs[BLIND].isna().nunique() < 2:
        raise InputError(
            "Choosing needs runs with votes held out, and runs with all of them. Add "
            "axis=data.held_out values=[0,0.2]."
        )
    others = [key for key in varied(runs, "data") if key != "data.held_out"]
    runs, found = runs.assign(data=named(runs, "data", others)), []
    for (data, label), own in runs.groupby(["data", "label"], sort=False):
        keys = sorted(varied(own, "method"), key=lambda key: -own[key].nunique())
        own = own.assign(setting=named(own, None, keys))
        blind = estimate(own, ["setting"], BLIND)["mean"]
        table = estimate(own[own[BLIND].isna()], ["setting"], metric).reindex(blind.index)
        first = own.drop_duplicates("setting")
        table = table.assign(
            data=data,
            label=label,
            blind=blind,
            chosen=blind.rank(method="first", ascending=False) == 1,
            option=keys[0] if keys else "setting",
            value=first[keys[0] if keys else "setting"].to_numpy(),
            rest=named(first, None, keys[1:]).to_numpy(),
        )
        found.append(table.reset_index())
    return pd.concat(found, ignore_index=True)


def report(outcome: Outcome) -> None:
    """Write each method's choice and every setting's scores, and draw them."""
    name, metric = outcome.config.name, outcome.config.metric
    table = choices(outcome.table, metric)
    cells = pd.DataFrame(
        {
            "Method": table["label"],
            "Setting": table["setting"],
            "Agreement with held-out votes": [
                Number(with_margin(blind), bold=chosen)
                for blind, chosen in zip(table["blind"], table["chosen"], strict=True)
            ],
            title_of(metric): list(map(Number, map(with_margin, table["mean"], table["margin"]))),
        }
    ).set_axis(pd.Index(table["data"], name="Set"))
    note = "The agreement alone chooses the setting. The last column is of a fit to all the votes."
    chosen = Tabular("Chosen settings", cells[table["chosen"].to_numpy()], note=note)
    print(chosen.markdown())
    outcome.tabulate(name, chosen, Tabular("Every setting", cells, "_all"))
    _draw(outcome, table)


def _draw(outcome: Outcome, table: pd.DataFrame) -> None:
    """A panel for each method, with a curve for each set and each value of any other option."""
    figure, axes = panels(table["label"].nunique(), width=3.5, height=3.1, columns=3)
    sets, title = list(table["data"].unique()), title_of(outcome.config.metric)
    for ax, (label, rows) in zip(axes, table.groupby("label", sort=False), strict=True):
        option, rests = rows["option"].iloc[0], list(rows["rest"].unique())
        values = as_text(rows["value"]) if rows["value"].hasnans else rows["value"]
        rows = rows.assign(x=lay_out_axis(ax, values.rename(option), evenly=True)).sort_values("x")
        for (data, rest), own in rows.groupby(["data", "rest"]):
            place, dashes = sets.index(data), DASHES[rests.index(rest) % len(DASHES)]
            style = {"color": f"C{place % 10}", "marker": "os^Dv"[place % 5], "linestyle": dashes}
            name = ", ".join(filter(None, [data * (len(sets) > 1), rest]))
            ax.errorbar(
                own["x"], own["mean"], own["margin"].fillna(0), label=literal(name), **style
            )
        ring = {"s": 190, "facecolors": "none", "edgecolors": "black", "zorder": 3}
        ax.scatter(rows.loc[rows["chosen"], "x"], rows.loc[rows["chosen"], "mean"], **ring)
        ax.set(title=literal(label), xlabel=title_of(option), ylabel=title)
        ax.grid(alpha=0.25)
        if len(rests) > 1:
            ax.legend(frameon=False, fontsize="small")
        elif len(sets) > 1 and not figure.legends:
            figure.legend(
                *ax.get_legend_handles_labels(), loc="outside right center", frameon=False
            )
    low, high = zip(*(ax.get_ylim() for ax in axes), strict=True)
    for ax in axes:
        ax.set_ylim(min(low), max(high))
    figure.supxlabel("A ring marks the setting that held-out votes choose.", fontsize="medium")
    outcome.save(figure, outcome.config.name)
