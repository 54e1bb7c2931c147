"""How often a method ends clearly below plain pooling, and on panels with which traits."""

import numpy as np
import pandas as pd

import blindens
from blindens.datasets import Dataset
from blindens.kinds import kind_named

from .outcome import Outcome
from .panels import TRAITS, traits_of
from .store import Row
from .tabular import Number, Tabular

CLEARLY = 0.03
SCORES = {"ordered": "mean_absolute_error", "probabilities": "log_loss"}  # where less is better


def record(result: blindens.Result, dataset: Dataset) -> Row:
    """The `gain` on plain pooling of the same votes."""
    votes = dataset.votes
    plain = blindens.aggregate(votes, method=kind_named(votes.kind).baseline, progress=False)
    return {"gain": _score(result, dataset) - _score(plain, dataset)}


def _score(result: blindens.Result, dataset: Dataset) -> float:
    """Ratings are scored by R², since a correlation would forgive a wrong scale."""
    kind, truth = dataset.votes.kind, dataset.truth
    if kind == "ratings":
        return float(1 - np.mean((result.labels.reindex(truth.index) - truth) ** 2) / truth.var())
    scores = dataset.score(result)
    return -scores[SCORES[kind]] if kind in SCORES else scores["accuracy"]


def report(outcome: Outcome) -> None:
    """Write the share of such panels for each kind of vote, in all and by trait."""
    runs = outcome.table.reset_index(drop=True)
    fixed = runs.filter([f"data.{name}" for name in TRAITS]).rename(columns=lambda x: x[5:])
    traits = pd.DataFrame([traits_of(seed) for seed in runs["seed"]], dtype=object)
    traits.update(fixed)
    several = runs["label"].nunique() > 1
    column = runs["data.kind"] + (", " + runs["label"] if several else "")
    below, gains = runs["gain"] < -CLEARLY, runs["gain"].groupby(column, sort=False)
    overall = {
        f"Share over {CLEARLY} below": below.groupby(column, sort=False).mean(),
        "Median gain": gains.median(),
        "Worst": gains.min(),
    }
    by_trait = pd.concat(
        below.groupby([name + ": " + traits[name].astype(str), column]).mean().unstack()
        for name in TRAITS
    )
    outcome.tabulate(
        f"{outcome.config.name}_below",
        Tabular("Against plain pooling", _cells(pd.DataFrame(overall), "Kind")),
        Tabular(f"Share over {CLEARLY} below, by trait", _cells(by_trait, "Trait"), "_traits"),
    )


def _cells(table: pd.DataFrame, title: str) -> pd.DataFrame:
    return table.map(lambda value: Number(f"{value:.3f}")).rename_axis(index=title, columns=None)
