"""Scoring methods over many sets, as a mean over their sources, and choosing without peeking."""

import numpy as np
import pandas as pd

from blindens import Result
from blindens.data.ids import match_classes, match_ids
from blindens.datasets import Dataset

from .grid import with_names
from .outcome import Outcome
from .store import Row
from .tabular import Number, Tabular, with_margin

LEAST_SCORED = 100  # votes, for an annotator's real accuracy to be known
SURE = 0.99


def record(result: Result, dataset: Dataset) -> Row:
    """How true the confidence is, and how well the annotators' ranges hold their accuracies."""
    votes, (item, annotator, vote) = result.votes, result.votes.to_triples()
    rows = match_ids(votes.items, dataset.truth.index)
    codes, labels = pd.factorize(dataset.truth)
    truth, scored = match_classes(labels, votes.classes)[codes][rows], rows[item] >= 0
    known = np.unique(item[scored])
    found: dict[str, object] = {"origin": origin_of(dataset)}
    found |= confidence_scores(result.probabilities.to_numpy()[known], truth[known])

    cast = np.bincount(annotator[scored], minlength=len(votes.annotators))
    right = np.bincount(annotator[scored], (vote == truth[item])[scored], len(cast))
    if (known := cast >= LEAST_SCORED).any():
        real, table = right[known] / cast[known], result.annotators[known]
        low, high = table["accuracy_low"], table["accuracy_high"]
        found |= {"coverage": ((low <= real) & (real <= high)).mean(), "width": (high - low).mean()}
    return found


def origin_of(dataset: Dataset) -> str:
    """A set's source. Sets of the catalogue share one if they share a credit."""
    return dataset.credit or dataset.suite or dataset.name


def confidence_scores(probabilities: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """The mean confidence, its log loss as the chance that a label is right, and the sure labels.

    A tie earns its share. The confidence is held within 0.001 and 0.999 for the log loss.
    """
    confidence = probabilities.max(1)
    top, held = probabilities == confidence[:, None], confidence.clip(0.001, 0.999)
    right = (top & (np.arange(top.shape[1]) == truth[:, None])).sum(1) / top.sum(1)
    sure = right[confidence >= SURE]
    return {
        "confidence": confidence.mean(),
        "confidence_loss": -np.mean(right * np.log(held) + (1 - right) * np.log(1 - held)),
        "right_when_sure": sure.mean() if len(sure) else np.nan,
    }


def report(outcome: Outcome) -> None:
    """Write each method's means, and what choosing among them is worth on an unseen source."""
    runs = with_names(outcome.table)
    runs["gap"] = (runs["confidence"] - runs["accuracy"]).abs()
    source = runs["origin"].groupby(runs["setting"]).first()

    def by_set(column: str) -> pd.DataFrame:
        values = runs.get(column, runs["accuracy"] * np.nan)
        means = values.groupby([runs["setting"], runs["series"]]).mean().unstack()
        return means[runs["series"].unique()]

    accuracy = by_set("accuracy")
    by_source = accuracy.groupby(source).agg(lambda scores: scores.mean(skipna=False))
    columns = {"Accuracy, mean over sources": by_source.mean(skipna=False)}
    if len(baseline := runs.loc[runs["method"] == "majority", "series"]):
        columns["Worst loss to majority"] = accuracy.rsub(accuracy[baseline.iloc[0]], axis=0).max()
    columns |= {
        "Confidence gap": by_set("gap").mean(),
        "Log loss of the confidence": by_set("confidence_loss").groupby(source).mean().mean(),
        f"Right at {SURE}, on the worst set": by_set("right_when_sure").min(),
        "Coverage of annotators": by_set("coverage").mean(),
        "Width": by_set("width").mean(),
    }
    tables = [
        Tabular(f"{len(accuracy)} sets of {len(by_source)} sources", cells_of(columns, "Method"))
    ]
    if outcome.focus and outcome.focus in by_source and len(by_source) > 1 < by_source.shape[1]:
        tables.append(_left_out(by_source.dropna(axis=1), outcome.focus))
    tables.append(Tabular("Accuracy by set", cells_of(accuracy, "Set"), "_sets"))
    outcome.tabulate(f"{outcome.config.name}_sources", *tables)


def chosen_without_peeking(by_source: pd.DataFrame) -> pd.Series:
    """For each source, the score of the method that is best on all the other sources."""
    best = (by_source.sum() - by_source).idxmax(axis=1)
    return pd.Series({name: by_source.loc[name, method] for name, method in best.items()})


def _left_out(by_source: pd.DataFrame, focus: str) -> Tabular:
    others = by_source.columns.drop(focus)
    pairs = {other: by_source[[other, focus]] for other in others}
    gains = {other: chosen_without_peeking(both) - both[other] for other, both in pairs.items()}
    columns = {
        "Gain": (-by_source[others]).add(by_source[focus], axis=0).mean(),
        "Gain, chosen without the source": pd.DataFrame(gains).mean(),
    }
    note = (
        f"What {focus} gains over each method. In the last column a source gets whichever of the "
        "two is better on all the other sources, so a gain that rests on one source vanishes."
    )
    return Tabular("Leaving a source out", cells_of(columns, "Against"), "_left_out", note)


def cells_of(columns: object, title: str) -> pd.DataFrame:
    """Columns of numbers as the cells of a `Tabular`, with `title` over the rows' names."""
    return pd.DataFrame(columns).map(lambda value: Number(with_margin(value))).rename_axis(title)
