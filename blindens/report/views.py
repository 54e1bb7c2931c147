"""What the page and the plots show: the part of each figure that a reader can take in."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from blindens._util.wording import counted
from blindens.assess.audit import Auditor
from blindens.assess.class_trust import ClassTrust
from blindens.assess.confusion import Confusions
from blindens.assess.scores import on_gold
from blindens.assess.trust import DUPLICATE, Trust
from blindens.report.text import number, plain
from blindens.stats.tally import ratio, votes_on

MOST_VOTES = 6  # distinct ones, shown beside an item with open-ended votes
LEAST_OVERLAP = 20  # shared items, below which a pair is not shown
LEAST_CHECKED = 10  # votes, below which a measured accuracy says too little to rank by


def annotators(trust: Trust, audit: Auditor | None) -> pd.DataFrame:
    """The annotators table, with measured accuracies wherever enough votes were `checked`."""
    cast, right = (column[: len(trust.table)] for column in on_gold(trust.labelling))
    table = trust.table.assign(checked=0, gold=cast, gold_right=right)
    if audit is not None:
        found = audit.annotators
        enough = found["checked"] >= np.clip(table["votes"], 1, LEAST_CHECKED)
        columns = ["accuracy", "accuracy_low", "accuracy_high", "checked"]
        table[columns] = found.set_axis(columns, axis=1).where(enough, table[columns], axis=0)
    return table


def ranking(table: pd.DataFrame, most: int) -> np.ndarray:
    """Annotators by falling accuracy, the measured ones first.

    Of too many, the flagged and then the busiest are kept.
    """
    kept = np.sort(np.lexsort([-table["votes"], table["flags"] == ""])[:most])
    shown = table.iloc[kept]
    return kept[np.lexsort([-shown["accuracy"], shown["checked"] == 0])]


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


def commonest_mistakes(trust: ClassTrust) -> pd.DataFrame:
    """Each annotator's commonest mistake: its `vote`, the `label`, and the `count`."""
    item, annotator, vote = trust.evidence.votes
    label = trust.evidence.posterior.argmax(1)[item]
    differ = vote != label
    mistakes = pd.DataFrame({"by": annotator[differ], "vote": vote[differ], "label": label[differ]})
    counts = mistakes.groupby(["by", "vote", "label"]).size().rename("count").reset_index()
    counts = counts.sort_values("count", ascending=False, kind="stable")
    return counts.drop_duplicates("by").set_index("by")


class Item(NamedTuple):
    """An item as a reviewer needs it."""

    id: Hashable
    label: Hashable
    confidence: float
    votes: list[tuple[Hashable, int]]  # the commonest first
    unanimous: bool
    truth: Hashable
    right: bool | None


def confidence(trust: ClassTrust) -> np.ndarray:
    """The probability of each item's label, and infinity where there is no label."""
    found = trust.labelling
    return np.where(found.labelled, found.probability_of(found.codes), np.inf)


def doubtful(trust: ClassTrust, below: float) -> np.ndarray:
    """The items that are less sure than a level, or have a vote against their label.

    The least sure come first and, among those equally sure, the most disputed.
    """
    sure, tally = confidence(trust), trust.tally
    disputed = (
        trust.labelling.labelled & (tally.backing < tally.votes) & (trust.labelling.known < 0)
    )
    rows = np.flatnonzero((sure < below) | disputed)
    return rows[np.lexsort([ratio(tally.backing[rows], tally.votes[rows]), sure[rows].round(2)])]


def overruled(trust: ClassTrust) -> np.ndarray:
    """The items whose label goes against the majority: unanimous ones, then the surest."""
    tally = trust.tally
    rows = np.flatnonzero(tally.overruled)
    return rows[np.lexsort([-confidence(trust)[rows], ~tally.unanimous[rows]])]


def describe(trust: ClassTrust, rows: np.ndarray, truth: np.ndarray | None) -> list[Item]:
    """The items at these positions."""
    classes, cast = trust.votes.classes, votes_on(trust.votes, rows)
    items = []
    for place, row in enumerate(rows):
        voted, counts = np.unique(cast.label[cast.item == place], return_counts=True)
        label, known = trust.labelling.codes[row], -1 if truth is None else truth[row]
        order = np.lexsort([voted != label, -counts])
        items.append(
            Item(
                id=trust.votes.items[row],
                label=classes[label],
                confidence=float(trust.labelling.probabilities[row, label]),
                votes=list(zip(classes[voted[order]], counts[order].tolist(), strict=True)),
                unanimous=bool(trust.tally.unanimous[row]),
                truth="" if known < 0 else classes[known] if known < len(classes) else "(other)",
                right=None if known < 0 else bool(known == label),
            )
        )
    return items


def describe_open(trust: Trust, rows: np.ndarray) -> Iterator[dict[str, object]]:
    """Describe items with open-ended votes: their commonest votes, and how many others."""
    found, cast = trust.labelling.findings().iloc[rows], votes_on(trust.votes, rows)
    rated = trust.labelling.is_number
    spelt = number if rated else lambda answer: plain(answer, 24)
    for place, (label, figure) in enumerate(found.to_numpy(object)):
        voted, counts = np.unique(cast.label[cast.item == place], return_counts=True)
        shown = np.argsort(-counts, stable=True)[:MOST_VOTES]
        shown, rest = np.sort(shown) if rated else shown, int(counts.sum() - counts[shown].sum())
        yield {
            "id": trust.votes.items[rows[place]],
            "label": spelt(label),
            "figure": number(figure) if rated else f"{figure:.0%}",
            "votes": [(spelt(trust.votes.classes[voted[k]]), counts[k]) for k in shown],
            "rest": counted(rest, "more vote") if rest else "",
        }
