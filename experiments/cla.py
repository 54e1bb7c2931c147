"""Measurements and plots for the experiments of Yin et al.: their table 1, and figures 3 to 6."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps

from blindens import cla, core
from blindens.cla.inference import embed
from blindens.data.ids import match_ids
from blindens.datasets import Dataset
from blindens.methods import CLA
from blindens.result import Result

from .outcome import Outcome
from .plots import literal, panels
from .store import Row
from .style import styles

MOST_POINTS = 5000


def record(result: Result, dataset: Dataset) -> Row:
    """The clusters' sizes, and the accuracy of the fitted model when it sees only the features."""
    found: Row = {}
    if result.model.method.uses_features == "required":
        unvoted = result.model.predict(features=result._labelling.features)
        found["features_accuracy"] = dataset.score(unvoted.probabilities)["accuracy"]
    if "cluster_sizes" in result.diagnostics:
        sizes = np.sort(result.diagnostics["cluster_sizes"])[::-1]
        found |= {"sizes": sizes, "clusters_used": np.count_nonzero(sizes), "largest": sizes[0]}
        found["cluster_weight"] = result.diagnostics["cluster_weight"]
    return found


def record_objective(result: Result, dataset: Dataset) -> Row:
    """The loss that a network ended with, as a mean over the last twentieth of its epochs."""
    history = pd.DataFrame(result.diagnostics["history"])
    loss = history["loss"] if "loss" in history else -history.sum(axis=1)
    return {"final_loss": loss.tail(max(len(loss) // 20, 1)).mean()}


def draw_convergence(outcome: Outcome) -> None:
    """Each method's final loss, as a share of its least, and its accuracy, against its epochs."""
    means = outcome.table.groupby(["label", "method", "method.epochs"], sort=False)
    means = means[["final_loss", "accuracy"]].mean().reset_index()
    drawn = styles(dict(zip(means["label"], means["method"], strict=True)))
    figure, (left, right) = panels(2, width=4.4, height=3.4)
    for label, own in means.groupby("label", sort=False):
        excess = 100 * (own["final_loss"] / own["final_loss"].min() - 1)
        left.plot(own["method.epochs"], excess, **drawn[label], label=literal(label))
        right.plot(own["method.epochs"], own["accuracy"], **drawn[label])
    for ax, title in (left, "Final loss above the method's least (%)"), (right, "Accuracy"):
        ax.set(xscale="log", xlabel="Epochs", ylabel=title)
        ax.grid(alpha=0.25)
    left.legend(frameon=False)
    outcome.save(figure, outcome.config.name)


def record_embedding(result: Result, dataset: Dataset) -> dict[str, object]:
    """The embedding of items with a truth, and how often an item's nearest one shares its class."""
    model, table = result.model, pd.DataFrame(dataset.features)
    if not isinstance(model.method, CLA) or model._fitted.encoder is None:
        return {}
    rows = match_ids(dataset.truth.index, table.index)
    shown = np.flatnonzero(rows >= 0)[:: 1 + len(rows) // MOST_POINTS]
    features = model._fitted.encoder.transform(table.iloc[rows[shown]])
    none: Any = np.full((len(shown), len(model.annotators)), -1)
    votes = core.DensePanel(none, len(model.classes))
    batch = cla.Batch(votes=votes, features=features / model.params["scale"])
    embedding = np.asarray(embed(model.method.network_of(model.params, batch), batch.features))
    truth = dataset.truth.iloc[shown].to_numpy(str)
    return {
        "embedding": embedding,
        "truth": truth,
        "neighbours_in_embedding": _neighbours_agree(embedding, truth),
        "neighbours_in_features": _neighbours_agree(features, truth),
    }


def draw_embedding(outcome: Outcome) -> None:
    """t-SNE of each set's first run, coloured by the true class."""
    from sklearn.manifold import TSNE

    runs = outcome.table[outcome.table["method"] == "cla"].drop_duplicates("data")
    figure, axes = panels(max(len(runs), 1), width=4.8, height=4)
    for ax, (_, row) in zip(axes, runs.iterrows(), strict=False):
        arrays = outcome.arrays(row)
        perplexity = min(30, len(arrays["truth"]) / 4)
        points = TSNE(perplexity=perplexity, random_state=0).fit_transform(arrays["embedding"])
        for index, name in enumerate(np.unique(arrays["truth"])):
            own = points[arrays["truth"] == name]
            ax.scatter(*own.T, s=5, linewidths=0, color=colormaps["tab10"](index % 10), label=name)
        ax.set_title(row["data"])
        ax.set_axis_off()
        ax.legend(title="True class", markerscale=3, frameon=False, bbox_to_anchor=(1, 1))
    outcome.save(figure, outcome.config.name)


def draw_sizes(outcome: Outcome) -> None:
    """The clusters' sizes from the largest down, averaged over runs, with a panel per set."""
    table = outcome.table[outcome.table["method"] == "cla"]
    table = table.assign(series=outcome.series(table))
    figure, axes = panels(max(table["data"].nunique(), 1), width=6.5)
    for ax, (data, rows) in zip(axes, table.groupby("data", sort=False), strict=False):
        dashes = cycle(["-", "--", ":"])
        for series, runs in rows.groupby("series", sort=False):
            sizes = np.mean([outcome.arrays(row)["sizes"] for _, row in runs.iterrows()], 0)
            label = f"{series} (accuracy {runs['accuracy'].mean():.3f})"
            ax.plot(1 + np.arange(len(sizes)), sizes, next(dashes), label=label)
        ax.set_yscale("symlog", linthresh=1)
        ax.set(
            title=data, xlabel="Clusters, by size", ylabel="Items", ylim=(0, 10 * ax.get_ylim()[1])
        )
        ax.legend(frameon=False)
    outcome.save(figure, outcome.config.name)


def _neighbours_agree(points: np.ndarray, truth: np.ndarray) -> float:
    from sklearn.neighbors import NearestNeighbors

    nearest = NearestNeighbors(n_neighbors=1).fit(points).kneighbors(return_distance=False)
    return float((truth[nearest[:, 0]] == truth).mean())
