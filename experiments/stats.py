"""Intervals and tests on a table of runs, such as `load` gives. Every test is two-sided."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from blindens._util.errors import InputError, unknown

from .config import TRUE_MODEL
from .grid import varied, with_names

LEVEL = 0.95
DIGITS = 12  # scores that agree this far differ only by rounding
LESS_IS_BETTER = "error", "seconds", "loss"


class Difference(NamedTuple):
    """A mean difference, its 95% interval, and its p-value. `runs` is the fewer of two sides'."""

    test: str
    runs: int
    difference: float
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan


class SignedRanks(NamedTuple):
    """One method against another over several sets, and Wilcoxon's p-value."""

    difference: float
    wins: int
    ties: int
    losses: int
    p: float


def direction(metric: str, best: str | None = None) -> int:
    """1 if more is better, and -1 if less is. Left out, `best` is read from the metric's name."""
    if best not in (None, "max", "min"):
        raise InputError(f"best must be max or min, not {best!r}.")
    less = best == "min" if best else any(word in metric for word in LESS_IS_BETTER)
    return -1 if less else 1


def check_focus(focus: str | None, labels: Sequence[str]) -> None:
    """Refuse a focus that is no method's label."""
    if focus and focus not in labels:
        raise unknown("focus must be a method's label, not", focus, labels)


def estimate(runs: pd.DataFrame, by: Sequence[str], metric: str) -> pd.DataFrame:
    """Estimate the mean of a metric over runs, with its 95% interval by Student's t.

    Args:
        runs: A row per run, as from `load`.
        by: The columns to group the runs by, such as `["data", "label"]`.
        metric: The column to average.

    Returns:
        A row per group: its number of `runs`, the metric's `mean` and `std`, and the `margin`,
            which is half the interval's width.

    Examples:
        >>> import pandas as pd
        >>> runs = pd.DataFrame({"label": "A", "accuracy": [0.80, 0.82, 0.84]})
        >>> estimate(runs, ["label"], "accuracy").round(2).loc["A"].to_dict()
        {'runs': 3.0, 'mean': 0.82, 'std': 0.02, 'margin': 0.05}
    """
    from scipy.special import stdtrit

    groups = [runs[key] for key in by]
    values = _numbers(runs, metric).groupby(groups, sort=False, dropna=False)
    found = values.agg(runs="count", mean="mean", std="std")
    quantile = stdtrit(found["runs"] - 1, (1 + LEVEL) / 2)
    return found.assign(margin=quantile * found["std"] / np.sqrt(found["runs"]))


def holm(p: ArrayLike) -> np.ndarray:
    """p-values corrected for being several, by Holm (1979). NaN is a test that was not made."""
    p = np.asarray(p, float)
    made = np.count_nonzero(~np.isnan(p))
    order, corrected = np.argsort(p)[:made], np.full(len(p), np.nan)
    corrected[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(made, 0, -1)), 1)
    return corrected


def paired(first: pd.Series, second: pd.Series) -> Difference:
    """The paired t-test on the draws, in the index, that both have. Welch's if they share none."""
    differences = (first - second).dropna()
    if differences.empty:
        return welch(first, second)
    if differences.round(DIGITS).nunique() < 2:  # the seed changes nothing, so it tests nothing
        return Difference("paired", len(differences), differences.mean())
    runs = len(differences)
    return _student(Difference("paired", runs, differences.mean()), differences.sem(), runs - 1)


def welch(first: pd.Series, second: pd.Series) -> Difference:
    """Welch's t-test, which is the one-sample test where the seed does not affect one side."""
    runs = np.array([len(first), len(second)])
    difference, variances = first.mean() - second.mean(), [first.var(), second.var()] / runs
    if not (error := np.sqrt(variances.sum())) > 10**-DIGITS:
        return Difference("Welch", runs.min(), difference)
    freedom = error**4 / (variances**2 / (runs - 1)).sum()
    return _student(Difference("Welch", runs.min(), difference), error, freedom)


def _student(found: Difference, error: float, freedom: float) -> Difference:
    """Add the interval and the p-value that follow from a standard error, by Student's t."""
    from scipy.special import stdtr, stdtrit  # scipy.stats takes half a second to import

    mean, margin = found.difference, error * stdtrit(freedom, (1 + LEVEL) / 2)
    return found._replace(
        low=mean - margin, high=mean + margin, p=2 * stdtr(freedom, -abs(mean) / error)
    )


def compare(
    runs: pd.DataFrame,
    metric: str = "error_rate",
    *,
    focus: str | None = None,
    best: str | None = None,
) -> pd.DataFrame:
    """Test one method against each of the others, within each setting of the data.

    A setting is one data set, at one value of each `data.*` option. The test is the two-sided
    t-test, paired on the seeds that both methods ran, or Welch's if they share none. On a fixed set
    of votes it speaks only of the fit's randomness, and there is no test if the seed does not
    change the difference. A claim about other data needs `compare_sets`.

    Args:
        runs: A row per run, as from `load`.
        metric: The column to compare.
        focus: The label to test, at each value of its options. Left out, the best method other than
            the true model is tested. The scores then chose it, so `p_holm` covers every pair.
        best: Whether the best is the metric's "max" or its "min". Left out, it is "min" if the
            metric's name holds "error", "seconds" or "loss".

    Returns:
        A row per pair: `setting`, `data` and the `data.*` options that vary; `tested` and
            `against`; `test` and `runs`; the `difference` of tested less against, from `low` to
            `high` at 95%; `p`; and `p_holm`, which Holm's method corrects within the setting. The
            intervals are not corrected.

    Examples:
        >>> import pandas as pd
        >>> runs = pd.DataFrame({"data": "dog", "label": [*"AAABBB"], "seed": [0, 1, 2] * 2})
        >>> runs = runs.assign(method=runs["label"], accuracy=[0.8, 0.7, 0.9, 0.7, 0.61, 0.79])
        >>> compare(runs, "accuracy").round(3).loc[0, ["tested", "difference", "p"]].to_dict()
        {'tested': 'A', 'difference': 0.1, 'p': 0.003}
    """
    runs, sign = _scored(runs, metric, focus), direction(metric, best)
    keys, rows = ["setting", "data", *varied(runs, "data")], []
    for _, setting in runs.groupby("setting", sort=False):
        scores = by_draw(setting, metric)
        means = pd.Series({name: sign * values.mean() for name, values in scores.items()})
        tested = _tested(setting, means, focus, scores.__getitem__, paired)
        rows += [{**setting[keys].iloc[0], **row} for row in tested]
    return pd.DataFrame(rows, columns=[*keys, "tested", "against", *Difference._fields, "p_holm"])


def mean_ranks(
    runs: pd.DataFrame, metric: str = "error_rate", *, best: str | None = None
) -> pd.DataFrame:
    """Rank the methods by their mean on each data set, and average the ranks over the sets.

    1 is best, and ties share their ranks. A method that lacks a set is left out.

    Args:
        runs: A row per run, as from `load`.
        metric: The column to rank by.
        best: Whether the best is the metric's "max" or its "min". Left out, its name decides.

    Returns:
        A row for each method (`series`) at each value of the `data.*` `options` that vary, with
            the number of `sets` and the `mean_rank`.

    Examples:
        >>> import pandas as pd
        >>> runs = pd.DataFrame({"data": ["dog", "rte"] * 2, "label": [*"AABB"], "seed": 0})
        >>> mean_ranks(runs.assign(accuracy=[0.8, 0.9, 0.7, 0.9]), "accuracy")["mean_rank"].tolist()
        [1.25, 1.75]
    """
    runs, sign, rows = _scored(runs, metric, None), direction(metric, best), []
    for options, setting in runs.groupby("options", sort=False):
        means = _by_set(setting, metric)
        ranks = (-sign * means).round(DIGITS).rank(axis=1).mean()
        rows += [(options, name, len(means), rank) for name, rank in ranks.items()]
    return pd.DataFrame(rows, columns=["options", "series", "sets", "mean_rank"])


def compare_sets(
    runs: pd.DataFrame,
    metric: str = "error_rate",
    *,
    focus: str | None = None,
    best: str | None = None,
) -> pd.DataFrame:
    """Test one method against each of the others, over several data sets.

    The test is Wilcoxon's two-sided signed-rank test on the methods' means on each set, less the
    ties. A method that lacks a set is left out.

    Args:
        runs: A row per run, as from `load`.
        metric: The column to compare.
        focus: The label to test. Left out, the method with the best mean rank is tested, and
            `p_holm` covers every pair.
        best: Whether the best is the metric's "max" or its "min". Left out, its name decides.

    Returns:
        A row per pair: the `data.*` `options` that vary, `tested`, `against`, the mean
            `difference`, the tested method's `wins`, `ties` and `losses`, `p`, and `p_holm`, which
            Holm's method corrects.

    Examples:
        >>> import pandas as pd
        >>> runs = pd.DataFrame({"data": [*"uvwxyz"] * 2, "label": [*"AAAAAABBBBBB"], "seed": 0})
        >>> runs = runs.assign(method=runs["label"], error_rate=[0] * 6 + [1, 2, 3, 4, 5, 6])
        >>> compare_sets(runs).round(3).loc[0, ["tested", "wins", "p"]].to_dict()
        {'tested': 'A', 'wins': 6, 'p': 0.031}
    """
    from scipy.stats import wilcoxon

    runs, sign, rows = _scored(runs, metric, focus), direction(metric, best), []

    def test(first: pd.Series, second: pd.Series) -> SignedRanks:
        gains = (sign * (first - second)).round(DIGITS)
        p = wilcoxon(gains[gains != 0]).pvalue if gains.any() else np.nan
        counts = (gains > 0).sum(), (gains == 0).sum(), (gains < 0).sum()
        return SignedRanks((first - second).mean(), *counts, p)

    for options, setting in runs.groupby("options", sort=False):
        means = _by_set(setting, metric)
        ranks = (sign * means).round(DIGITS).rank(axis=1).mean()
        whole = setting[setting["series"].isin(means.columns)]
        tested = _tested(whole, ranks, focus, means.__getitem__, test)
        rows += [{"options": options, **row} for row in tested]
    return pd.DataFrame(
        rows, columns=["options", "tested", "against", *SignedRanks._fields, "p_holm"]
    )


def by_draw(setting: pd.DataFrame, metric: str) -> dict[str, pd.Series]:
    """Each series' scores in one setting of the data, indexed by what they were measured on."""
    draw = setting["seed"].astype(str)
    if "draw" in setting:  # a user's generator may give other votes for the same seed
        draw += "-" + setting["draw"].astype(object).fillna("").astype(str)
    scores = setting[metric].astype(float).set_axis(draw)
    return dict(list(scores.groupby(setting["series"].to_numpy(), sort=False)))


def _tested(
    runs: pd.DataFrame,
    merit: pd.Series,
    focus: str | None,
    scores: Callable[[str], pd.Series],
    test: Callable[[pd.Series, pd.Series], Difference | SignedRanks],
) -> list[dict[str, object]]:
    """The tests of the focus, or else of the series of most merit, corrected together."""
    if len(merit) < 2:
        return []
    if pairs := _focused(runs, focus):
        family = pairs
    else:
        # The scores chose this series, so every pair might have been the one that was shown.
        first = merit.drop(runs.loc[runs["method"] == TRUE_MODEL, "series"], errors="ignore")
        first = (merit if first.empty else first).idxmax()
        others = [name for name in merit.index if name != first]
        pairs = [(first, other) for other in others]
        family = [*pairs, *combinations(others, 2)]
    found = [test(scores(tested), scores(against)) for tested, against in family]
    corrected = holm([result.p for result in found])
    return [
        {"tested": tested, "against": against, **result._asdict(), "p_holm": p}
        for (tested, against), result, p in zip(pairs, found, corrected, strict=False)
    ]


def _focused(runs: pd.DataFrame, focus: str | None) -> list[tuple[str, str]]:
    """Each series of the focus against each other method, at the same value of a shared axis."""
    series = runs.drop_duplicates("series").set_index("series")
    own = series["label"] == focus
    axes = varied(runs, "method")

    def alike(first: str, second: str) -> bool:
        return bool((series.loc[[first, second], axes].nunique() <= 1).all())

    return [(a, b) for a in series.index[own] for b in series.index[~own] if alike(a, b)]


def _by_set(runs: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Sets x series of means, for the series that ran on every set."""
    means = estimate(runs, ["data", "series"], metric)["mean"].unstack()
    return means.reindex(columns=runs["series"].unique()).dropna(axis=1)


def _scored(runs: pd.DataFrame, metric: str, focus: str | None) -> pd.DataFrame:
    check_focus(focus, list(runs["label"]))
    runs = with_names(runs)
    runs = runs[_numbers(runs, metric).notna()]
    if len(twice := runs[runs.duplicated(["setting", "series", "seed"])]):
        raise InputError(
            f"{twice['series'].iloc[0]} has two runs of one seed on {twice['setting'].iloc[0]}, "
            "from sweeps that shared a folder. Keep one sweep's, as with runs[runs.reported]."
        )
    return runs


def _numbers(runs: pd.DataFrame, metric: str) -> pd.Series:
    if metric not in runs:
        raise unknown("No run measured the metric", metric, runs)
    try:
        return runs[metric].astype(float)
    except (TypeError, ValueError):
        raise InputError(f"The column {metric} holds text. Choose a metric of numbers.") from None
