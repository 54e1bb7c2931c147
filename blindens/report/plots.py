"""The report's plots in matplotlib. Each draws on `ax`, or on a new figure, and returns that."""

from collections.abc import Hashable, Iterable
from typing import Any, Protocol
from unicodedata import east_asian_width

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from blindens._util.errors import InputError
from blindens._util.wording import few
from blindens.assess.class_trust import ClassTrust
from blindens.assess.scores import compare
from blindens.assess.trust import Trust
from blindens.data.ids import position_of
from blindens.report import views
from blindens.report.fonts import drawable
from blindens.report.text import plain

BLUE, RED, GREY = "#2563c9", "#c8402f", "#8a93a3"
MOST_NAMED = 48  # annotators along an axis
MOST_CLASSES = 20


class Reportable(Protocol):
    """A `blindens.Result`."""

    _trust: Trust

    def audit(self) -> Any: ...


def plot_accuracy(result: Reportable, *, ax: Axes | None = None) -> Figure:
    """Plot each annotator's estimated accuracy. Flagged annotators are red.

    Up to 48 annotators get a row each, with the likely range. More are drawn as points, against
    their numbers of votes.

    Args:
        result: What `blindens.aggregate` or `Model.predict` gave.
        ax: The axes to draw on. By default, those of a new figure.

    Examples:
        >>> import blindens
        >>> result = blindens.aggregate("examples/judges_votes.csv")
        >>> plot_accuracy(result).savefig("accuracy.png")
    """
    merit, low, high = result._trust.merits
    table = result._trust.table.dropna(subset=merit).sort_values(merit, kind="stable")
    limits = -1.0 * (table[merit] < 0).any(), 1.0
    flagged, named = (table["flags"] != "").to_numpy(), len(table) <= MOST_NAMED
    colours = np.where(flagged, RED, BLUE)
    figure, ax = _axes(ax, (6.4, 1.2 + 0.22 * len(table)) if named else (6.4, 4.4))
    if named:
        rows = np.arange(len(table))
        ax.hlines(rows, table[low], table[high], colours.tolist(), alpha=0.45)
        ax.scatter(table[merit], rows, 20, colours)
        pairs = zip(_names(table.index), table["flags"], strict=True)
        names, style = drawable([f"{n} ({flags})" if flags else n for n, flags in pairs])
        ax.set_yticks(rows, names, **style)
        ax.set(xlim=limits, xlabel=f"estimated {merit}, with its likely range")
    else:
        for marked, colour, name in (~flagged, BLUE, "annotator"), (flagged, RED, "flagged"):
            part = table[marked]
            ax.scatter(part["votes"], part[merit], 10, colour, alpha=0.5, lw=0, label=name)
        ax.set(xscale="log", xlabel="votes", ylim=limits, ylabel=f"estimated {merit}")
        ax.legend(frameon=False, loc="lower left")
    ax.spines[["top", "right"]].set_visible(False)
    return figure


def plot_dependence(result: Reportable, *, ax: Axes | None = None) -> Figure:
    """Plot how the annotators' errors correlate, as a heat map in which groups form blocks.

    A correlation that could be chance is drawn as 0, and a pair that shares too few items is grey.

    Args:
        result: What `blindens.aggregate` or `Model.predict` gave.
        ax: The axes to draw on. By default, those of a new figure.

    Examples:
        >>> import blindens
        >>> result = blindens.aggregate("examples/judges_votes.csv")
        >>> plot_dependence(result).savefig("dependence.png")
    """
    found = views.error_correlations(_of_classes(result), MOST_NAMED)
    if found.empty:
        raise InputError("This result has no votes, so there are no annotators to plot.")
    side = 3.5 + 0.14 * len(found)
    figure, ax = _axes(ax, (side + 1, side))
    _heat_map(ax, found, "RdBu_r", -1, "correlation of errors")
    return figure


def plot_confusion(result: Reportable, annotator: Hashable, *, ax: Axes | None = None) -> Figure:
    """Plot an annotator's confusion matrix: how often each true class gets each vote.

    Of over 20 classes, those of the annotator's commonest mistakes are shown.

    Args:
        result: What `blindens.aggregate` or `Model.predict` gave.
        annotator: The annotator's id.
        ax: The axes to draw on. By default, those of a new figure.

    Examples:
        >>> import blindens
        >>> result = blindens.aggregate("examples/judges_votes.csv")
        >>> plot_confusion(result, "large/plain").savefig("confusion.png")
    """
    ids = _of_classes(result).votes.annotators
    position = position_of(annotator, ids)
    if position < 0:
        raise InputError(f"There is no annotator {annotator!r}. Give one of {few(ids)}.")
    matrix = views.confusion(_of_classes(result), position, MOST_CLASSES)
    side = 3 + 0.2 * len(matrix)
    figure, ax = _axes(ax, (side + 1, side))
    _heat_map(ax, matrix, "Blues", 0, "P(vote | true class)")
    if len(matrix) <= 10:
        for (row, column), share in np.ndenumerate(matrix.to_numpy()):
            if share >= 0.005:
                colour = "white" if share > 0.55 else "black"
                ax.text(column, row, f"{share:.2f}", ha="center", va="center", c=colour, size=8)
    ax.set(xlabel="true class", ylabel="vote")
    (title,), style = drawable([plain(ids[position], 40)])
    ax.set_title(title, **style)
    return figure


def plot_calibration(result: Reportable, truth: object = None, *, ax: Axes | None = None) -> Figure:
    """Plot accuracy against confidence. Dots below the diagonal are overconfident.

    Args:
        result: What `blindens.aggregate` or `Model.predict` gave.
        truth: The true labels, as in `Result.summary`. Majority vote is then drawn too. Leave it
            out for a result from `learn`, which is drawn on its checks, before and after learning.
        ax: The axes to draw on. By default, those of a new figure.

    Examples:
        >>> import blindens
        >>> result = blindens.aggregate("examples/judges_votes.csv")
        >>> plot_calibration(result, "examples/judges_truth.csv").savefig("calibration.png")
    """
    if result._trust.labelling.is_number:
        raise InputError("Ratings have no confidence to plot. See summary(truth).")
    if truth is None:
        audit = result.audit()._auditor
        series = {"before": (audit.before or audit).reliability(), "after": audit.reliability()}
    else:
        found = compare(result._trust.labelling, truth)
        series = {found.baseline: found.majority.bins, "model": found.model.bins}
    figure, ax = _axes(ax, (4.6, 4.4))
    ax.plot([0, 1], [0, 1], ":", color=GREY, lw=1)
    for (name, bins), colour in zip(series.items(), (GREY, BLUE), strict=True):
        areas = 10 + 300 * bins.items / bins.items.sum()
        ax.scatter(bins.confidence, bins.accuracy, areas, colour, alpha=0.8, lw=0, label=name)
    ax.set(xlim=(0, 1.04), ylim=(-0.02, 1.04), xlabel="confidence", ylabel="accuracy", aspect=1)
    ax.legend(frameon=False, loc="lower right")
    ax.spines[["top", "right"]].set_visible(False)
    return figure


def _of_classes(result: Reportable) -> ClassTrust:
    if not isinstance(result._trust, ClassTrust):
        kind = result._trust.votes.kind
        raise InputError(f"This plot is of classes, which {kind} lack. Try plot_accuracy.")
    return result._trust


def _axes(ax: Axes | None, size: tuple[float, float]) -> tuple[Any, Axes]:
    if ax is not None:
        return ax.figure, ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")


def _names(ids: Iterable[Hashable]) -> list[str]:
    """Cut to a width of 28 letters. A Chinese or Japanese character takes two."""
    return [plain(name, 14 if "W" in map(east_asian_width, str(name)) else 28) for name in ids]


def _heat_map(ax: Axes, table: pd.DataFrame, colours: str, lowest: float, meaning: str) -> None:
    scale = colormaps[colours].with_extremes(bad="#d5d8de")
    image = ax.imshow(table.to_numpy(), scale, vmin=lowest, vmax=1)
    places, (names, style) = range(len(table)), drawable(_names(table.index))
    upright = max(map(len, names), default=0) <= 3
    ax.set_xticks(places, names, rotation=0 if upright else 90, size=8, **style)
    ax.set_yticks(places, names, size=8, **style)
    ax.figure.colorbar(image, ax=ax, label=meaning, shrink=0.7)
