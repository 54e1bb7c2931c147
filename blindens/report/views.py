"""What the page and the plots show: the part of each figure that a reader can take in."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from blindens.assess.audit import Auditor
from blindens.assess.class_trust import ClassTrust
from blindens.assess.confusion import Confusions
from blindens.assess.trust import DUPLICATE, Trust
from blindens.report.text import number, plain
from blindens.stats.tally import ratio, votes_on

DOUBTFUL_BELOW = 0.8  # the confidence under which a label is worth another look
MOST_VOTES = 5  # distinct ones, shown beside an item
LEAST_OVERLAP = 20  # shared items, below which a pair is not shown
LEAST_CHECKED = 10  # votes, below which a measured accuracy says too little to rank by


def annotators(trust: Trust, audit: Auditor | None) -> pd.DataFrame:
    """The annotators table, with measured accuracies wherever enough votes were `checked`."""
    table = trust.table.assign(checked=0)
    if audit is not None and not trust.labelling.is_number:
        found = audit.annotators
        enough = found["checked"] >= np.clip(table["votes"], 1, LEAST_CHECKED)
        columns = ["accuracy", "accuracy_low", "accuracy_high", "checked"]
        table[columns] = found.set_axis(columns, axis=1).where(enough, table[columns], axis=0)
    return table


def ranking(table: pd.DataFrame, merit: str, most: int) -> np.ndarray:
    """Annotators by falling `merit`, the measured ones first.

    Of too many, the flagged and then the busiest are kept.
    """
    kept = np.sort(np.lexsort([-table["votes"], table["flags"] == ""])[:most])
    shown = table.iloc[kept]
    return kept[np.lexsort([-shown[merit], shown["checked"] == 0])]


def groups(trust: Trust) -> list[tuple[Hashable, pd.Index]]:
    """The groups of two or more under the table's names for them, the largest first."""
    found = trust.table.groupby("group", sort=False).indices
    several = [
        (name, trust.votes.annotators[rows]) for name, rows in found.items() if len(rows) > 1
    ]
    return sorted(several, key=lambda group: -len(group[1]))


def notable(trust: ClassTrust, most: int, first: np.ndarray) -> np.ndarray:
    """The busiest annotators, with up to half of the places kept for those marked `first`."""
    votes = trust.table["votes"].to_numpy()
    busiest = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)]
    return pd.unique(np.concatenate([busiest[first[busiest]][: most // 2], busiest]))[:most]


def error_correlations(trust: ClassTrust, most: int) -> pd.DataFrame:
    """Annotators x annotators, ordered so that groups and those who err together are adjacent."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    chosen = notable(trust, most, trust.flags[DUPLICATE])
    evidence = trust.sharp.keeping(np.isin(trust.sharp.votes.annotator, chosen))
    residuals, dependence = evidence.dependence()
    places = np.ix_(*[np.searchsorted(residuals.watched, chosen)] * 2)
    found = np.where(dependence.significant(), dependence.correlation, 0)[places]
    found[dependence.overlap[places] < LEAST_OVERLAP] = np.nan
    found[trust.constant[chosen]] = found[:, trust.constant[chosen]] = np.nan
    found[trust.original[chosen, None] == trust.original[chosen]] = 1
    if len(chosen) > 2:
        group = pd.factorize(trust.table["group"].iloc[chosen])[0]
        distance = 1 - np.nan_to_num(found) + 2 * (group[:, None] != group)
        order = leaves_list(linkage(distance[np.triu_indices(len(chosen), 1)], "average"))[::-1]
        chosen, found = chosen[order], found[np.ix_(order, order)]
    ids = trust.votes.annotators[chosen]
    return pd.DataFrame(found, ids, ids)


def confusion(trust: ClassTrust, position: int, most: int) -> pd.DataFrame:
    """An annotator's matrix, with NaN for classes that it never met.

    Of too many classes, those of its commonest mistakes are kept.
    """
    evidence = trust.evidence
    matrix = Confusions(trust)[trust.votes.annotators[position]]
    met = evidence.seen[position]
    kept = np.flatnonzero(evidence.cast.any(0) | (evidence.seen.sum(0) >= 0.5))
    if len(kept) > most:
        mistakes = matrix.to_numpy()[np.ix_(kept, kept)] * met[kept]
        np.fill_diagonal(mistakes, 1e-6 * met[kept])
        worst = np.argsort(-mistakes, axis=None, kind="stable")[: most**2]
        kept = np.sort(kept[pd.unique(np.column_stack(np.divmod(worst, len(kept))).ravel())[:most]])
    return matrix.iloc[kept, kept] * np.where(met[kept] >= 0.5, 1, np.nan)


def commonest_mistakes(trust: ClassTrust) -> dict[int, tuple[Hashable, Hashable, int]]:
    """An annotator's position -> its commonest mistake: the vote, the label, and how often."""
    item, annotator, vote = trust.evidence.votes
    label = trust.evidence.posterior.argmax(1)[item]
    differ = vote != label
    mistakes = pd.DataFrame({"by": annotator[differ], "vote": vote[differ], "label": label[differ]})
    counts = mistakes.groupby(["by", "vote", "label"]).size().rename("count").reset_index()
    counts = counts.sort_values("count", ascending=False, kind="stable")
    classes, rows = trust.votes.classes, counts.drop_duplicates("by").to_numpy().tolist()
    return {by: (classes[vote], classes[label], count) for by, vote, label, count in rows}


class Item(NamedTuple):
    """An item as a reviewer needs it. `figure` is its confidence, or its standard error."""

    id: Hashable
    label: str
    figure: str
    votes: list[tuple[str, int, bool]]  # each vote, how often it was cast, and if it is the label
    other_votes: int
    unanimous: bool
    truth: Hashable
    right: bool | None


def confidence(trust: Trust) -> np.ndarray:
    """The probability of each item's label, and infinity where there is no label."""
    found = trust.labelling
    return np.where(found.labelled, found.probability_of(found.codes), np.inf)


def doubtful(trust: Trust) -> np.ndarray:
    """The items that are worth another look, the least sure first.

    Where votes share classes, those are the unsure labels and the ones with a vote against them.
    """
    found = trust.labelling
    if not isinstance(trust, ClassTrust):
        rows = np.argsort(-found.doubt(), stable=True)
        return rows[found.labelled[rows]]
    sure, tally = confidence(trust), trust.tally
    disputed = found.labelled & (tally.backing < tally.votes) & (found.known < 0)
    rows = np.flatnonzero((sure < DOUBTFUL_BELOW) | disputed)
    return rows[np.lexsort([ratio(tally.backing[rows], tally.votes[rows]), sure[rows].round(2)])]


def overruled(trust: ClassTrust) -> np.ndarray:
    """The items whose label goes against the majority: unanimous ones, then the surest."""
    tally = trust.tally
    rows = np.flatnonzero(tally.overruled)
    return rows[np.lexsort([-confidence(trust)[rows], ~tally.unanimous[rows]])]


def describe(trust: Trust, rows: np.ndarray, truth: np.ndarray | None) -> Iterator[Item]:
    """The items at these positions, each with its label's votes and the commonest others."""
    found, classes, cast = trust.labelling, trust.votes.classes, votes_on(trust.votes, rows)
    if found.is_number:
        labels, figures = found.findings().iloc[rows].to_numpy().T
        spelt, figures = number, map(number, figures)
    else:
        labels, figures = found.labels().iloc[rows], map("{:.0%}".format, confidence(trust)[rows])
        spelt = partial(plain, longest=24)
    for place, (row, label, figure) in enumerate(zip(rows, labels, figures, strict=True)):
        voted, counts = np.unique(cast.label[cast.item == place], return_counts=True)
        if found.is_number:  # the lowest, the highest and some between
            chosen, known = np.zeros(len(voted), bool), -1
            shown = np.linspace(0, len(voted) - 1, min(len(voted), MOST_VOTES)).round().astype(int)
        else:
            chosen, known = voted == found.codes[row], -1 if truth is None else truth[row]
            order = np.lexsort([~chosen, -counts])
            shown = order[(np.arange(len(order)) < MOST_VOTES) | chosen[order]]
        yield Item(
            id=trust.votes.items[row],
            label=spelt(label),
            figure=figure,
            votes=[(spelt(classes[voted[k]]), int(counts[k]), bool(chosen[k])) for k in shown],
            other_votes=int(counts.sum() - counts[shown].sum()),
            unanimous=isinstance(trust, ClassTrust) and bool(trust.tally.unanimous[row]),
            truth="" if known < 0 else classes[known] if known < len(classes) else "(other)",
            right=None if known < 0 else bool(known == found.codes[row]),
        )
