"""The stock tables: methods compared within each setting of the data, and the benchmark."""

import re

import numpy as np
import pandas as pd

from .config import TRUE_MODEL
from .grid import title_of, with_names
from .outcome import Outcome
from .stats import by_draw, compare, compare_sets, direction, estimate, mean_ranks, welch
from .tabular import Number, Tabular, with_margin

# metric -> title and digits
COLUMNS = {
    "accuracy": ("Accuracy", 4),
    "balanced_accuracy": ("Balanced accuracy", 4),
    "calibration_error": ("Calibration error", 3),
    "run_seconds": ("Seconds", 2),
    "compile_seconds": ("Seconds compiling", 1),
}
DRAWN = "generated", "custom"  # the sources whose votes change with the seed
WELCH_ROWS = ["Tested", "Against", "Difference", "p (t-test)"]
MOST_COLUMNS = 5


def comparison(outcome: Outcome) -> None:
    """Write the metric's means and intervals, paired tests, and ranks if there are several sets."""
    tests = [*_paired(outcome), *_ranked(outcome)]
    for table in tests:
        print(table.markdown())
    outcome.tabulate(outcome.config.name, _means(outcome), *tests)


def benchmark(outcome: Outcome) -> None:
    """Write suite means and each method's worst loss to majority vote, ranks, then every set.

    A mean stands only where the method ran on the whole suite. A dash marks a failure.
    """
    runs = with_names(outcome.runs)
    grids = {metric: _grid(runs, metric) for metric in COLUMNS}
    baseline = runs.loc[runs["method"] == "majority", "series"]
    tables: list[Tabular] = []
    sets = runs.drop_duplicates("setting").fillna({"suite": "all"})
    for (suite, options), members in sets.groupby(["suite", "options"], sort=False):
        own = {metric: grid.loc[members["setting"]] for metric, grid in grids.items()}
        summary = {
            title: _marked(own[metric].mean(skipna=False), direction(metric), digits)
            for metric, (title, digits) in COLUMNS.items()
        }
        if len(baseline):
            losses = own["accuracy"].rsub(own["accuracy"][baseline.iloc[0]], axis=0)
            summary["Worst loss to majority (points)"] = losses.apply(_worst)
        name = f"{suite}, {options}" if options else suite
        count = "1 set" if len(members) == 1 else f"mean of {len(members)} sets"
        cells = pd.DataFrame(summary).rename_axis("Method")
        tables.append(Tabular(f"{name}: {count}", cells, _suffix(name) if tables else ""))
    tables += _ranked(outcome)
    for metric, (title, digits) in COLUMNS.items():
        cells = grids[metric].apply(_marked, axis=1, args=(direction(metric), digits))
        tables.append(Tabular(f"{title} by set", cells.rename_axis("Set"), _suffix(metric)))
    outcome.tabulate(outcome.config.name, *tables)


def _means(outcome: Outcome) -> Tabular:
    """Series x settings. On fixed sets, the rows below them are the test of Yin et al."""
    config, runs = outcome.config, with_names(outcome.runs)
    series, sign = runs["series"].unique(), direction(config.metric, config.best)
    limits = runs.loc[runs["method"] == TRUE_MODEL, "series"]
    tested = len(series) > 1 and not runs["source"].isin(DRAWN).any()
    columns = {}
    for setting, rows in runs.groupby("setting", sort=False):
        found = estimate(rows, ["series"], config.metric).reindex(series)
        cells = _marked(found["mean"], sign, _digits(outcome), found["margin"], limits)
        columns[setting] = pd.concat([cells, _welch(outcome, rows)]) if tested else cells
    cells = pd.DataFrame(columns).rename_axis("Method")
    title = title_of(config.metric)
    note = "Means over runs, with 95% intervals. The best is in bold."
    if tested:
        note += " The last rows are Welch's t-test against the best of the rest, as in Yin et al."
        return Tabular(title, cells, note=note, rules=(len(series),))
    if len(columns) > max(len(series), MOST_COLUMNS):
        cells = cells.T.rename_axis("Data")
    return Tabular(title, cells, note=note)


def _welch(outcome: Outcome, rows: pd.DataFrame) -> pd.Series:
    config = outcome.config
    rows = rows.dropna(subset=config.metric)
    scores, sign = by_draw(rows, config.metric), direction(config.metric, config.best)
    order = sorted(scores, key=lambda name: -sign * scores[name].mean())
    if len(order) < 2:
        return pd.Series(Number("-"), WELCH_ROWS)
    own = set(rows.loc[rows["label"] == outcome.focus, "series"])
    tested = min(order, key=lambda name: name not in own)
    against = min((name for name in order if name != tested), key=lambda name: name in own)
    found = welch(scores[tested], scores[against])
    difference = Number(f"{found.difference:+.{_digits(outcome)}f}")
    return pd.Series([tested, against, difference, _p(found.p)], WELCH_ROWS)


def _paired(outcome: Outcome) -> list[Tabular]:
    config, digits = outcome.config, _digits(outcome)
    found = compare(outcome.runs, config.metric, focus=outcome.focus, best=config.best)
    if found.empty:
        return []
    intervals = [
        Number("-" if np.isnan(low) else f"[{low:+.{digits}f}, {high:+.{digits}f}]")
        for low, high in zip(found["low"], found["high"], strict=True)
    ]
    cells = pd.DataFrame(
        {
            "Data": found["setting"],
            "Tested": found["tested"],
            "Against": found["against"] + np.where(found["test"] == "paired", "", " (unpaired)"),
            "Runs": [Number(str(runs)) for runs in found["runs"]],
            "Difference": [Number(f"{mean:+.{digits}f}") for mean in found["difference"]],
            "95% interval": intervals,
            "p": found["p"].map(_p),
            "p (Holm)": found["p_holm"].map(_p),
        }
    )
    note = f"t-tests paired on the seed. {_family(outcome)} within one setting of the data."
    title = f"Differences in {title_of(config.metric).lower()}"
    return [_in_blocks(title, cells, "_tests", note)]


def _ranked(outcome: Outcome) -> list[Tabular]:
    config, runs = outcome.config, outcome.runs
    if runs["data"].nunique() < 2:
        return []
    found = compare_sets(runs, config.metric, focus=outcome.focus, best=config.best)
    if found.empty:
        return []
    ranks = mean_ranks(runs, config.metric, best=config.best)
    sets = ranks["options"].where(ranks["options"] == "", ranks["options"] + ": ")
    ranks["sets"] = sets + ranks["sets"].astype(str) + " sets"
    ranked = pd.DataFrame(
        {
            name: _marked(rows.set_index("series")["mean_rank"], -1, 2)
            for name, rows in ranks.groupby("sets", sort=False)
        }
    ).reindex(ranks["series"].unique())
    tests = pd.DataFrame(
        {
            "Data": found["options"].map(dict(zip(ranks["options"], ranks["sets"], strict=True))),
            "Tested": found["tested"],
            "Against": found["against"],
            "Wins/ties/losses": [
                Number(f"{row.wins}/{row.ties}/{row.losses}") for row in found.itertuples()
            ],
            "Difference": [Number(f"{x:+.{_digits(outcome)}f}") for x in found["difference"]],
            "p": found["p"].map(_p),
            "p (Holm)": found["p_holm"].map(_p),
        }
    )
    metric = title_of(config.metric).lower()
    ranked = ranked.map(lambda cell: cell if isinstance(cell, Number) else Number("-"))
    ranking = "1 is best. A method that lacks a set is left out."
    testing = f"Wilcoxon's test over each set's mean. {_family(outcome)}."
    return [
        Tabular(f"Mean rank by {metric}", ranked.rename_axis("Method"), "_ranks", ranking),
        _in_blocks(f"Signed-rank tests of {metric}", tests, "_signed_ranks", testing),
    ]


def _in_blocks(title: str, cells: pd.DataFrame, suffix: str, note: str) -> Tabular:
    """Name each setting of the data once, with a rule above it."""
    first = cells["Data"] != cells["Data"].shift()
    cells = cells.assign(Data=cells["Data"].where(first, "")).set_index("Data")
    return Tabular(title, cells, suffix, note, tuple(np.flatnonzero(first)[1:]))


def _family(outcome: Outcome) -> str:
    if outcome.focus is None:
        return "The best is tested, so Holm's correction covers every pair of methods"
    return "Holm's correction covers the tests"


def _grid(runs: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Settings x series, in the order in which they ran. Compiling happens once, so it adds up."""
    cells = runs.groupby(["setting", "series"])[metric]
    grid = (cells.sum(min_count=1) if metric == "compile_seconds" else cells.mean()).unstack()
    return grid.reindex(index=runs["setting"].unique(), columns=runs["series"].unique())


def _marked(
    means: pd.Series,
    sign: int,
    digits: int,
    margins: pd.Series | None = None,
    limits: pd.Series | None = None,
) -> pd.Series:
    """Cells with the best in bold. `limits` names the true model, which does not compete."""
    merit = (sign * means).round(digits).mask(means.index.isin([] if limits is None else limits))
    margins = means * np.nan if margins is None else margins
    cells = [
        Number(with_margin(mean, margin, digits), best)
        for mean, margin, best in zip(means, margins, merit == merit.max(), strict=True)
    ]
    return pd.Series(cells, means.index)


def _digits(outcome: Outcome) -> int:
    """Four decimals for a share, and fewer for a large number."""
    values = outcome.table[outcome.config.metric].astype(float).abs()
    return max(0, 4 - int(np.log10(np.max(values[np.isfinite(values)].to_numpy(), initial=1))))


def _p(p: float) -> Number:
    return Number("-" if np.isnan(p) else f"{p:.2g}")


def _worst(losses: pd.Series) -> str:
    if losses.isna().any():
        return "-"
    return f"{100 * losses.max():.1f} ({losses.idxmax()})" if losses.max() >= 5e-4 else "none"


def _suffix(name: str) -> str:
    return "_" + re.sub(r"\W+", "_", name)
