"""What the fitted model makes of fewer annotators, who are dropped one by one."""

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.progress import bar
from blindens.assess.audit import Auditor
from blindens.data.selection import by_annotators, on_items
from blindens.fit.predict import label
from blindens.kinds.labelling import Labelling
from blindens.stats.sampling import lots
from blindens.stats.tally import votes_per_annotator

MOST_ANNOTATORS = 200
ONE_BY_ONE_FROM = 24  # annotators; of more, a fifth are dropped at a time
SEARCH_ITEMS = 2_000


def subsets(labelling: Labelling, audit: Auditor | None) -> pd.DataFrame:
    """The table that `Result.subsets` gives. No checked label has a say in who is dropped."""
    votes = labelling.votes
    if votes.anonymous:
        raise InputError("These votes do not say who gave them, so nobody can be dropped.")
    cast = votes_per_annotator(votes)
    if not 0 < np.count_nonzero(cast) <= MOST_ANNOTATORS or votes.has_repeats:
        raise InputError(
            f"Subsets are for a panel of 1 to {MOST_ANNOTATORS} annotators who vote at most once "
            f"on an item. This one has {np.count_nonzero(cast):,}"
            + (", and repeated votes: read them with repeats='last'." if votes.has_repeats else ".")
        )
    order = _dropping_order(labelling, np.flatnonzero(cast))
    full, found = _label_by(labelling, order), []
    for dropped in range(len(order)):
        kept = np.sort(order[dropped:])
        fewer = _label_by(labelling, kept) if dropped else full
        entry = {
            "dropped": votes.annotators[order[dropped - 1]] if dropped else None,
            "cost": cast[kept].sum() / cast.sum(),
            "agreement": 1 - full.changes(fewer)[labelling.labelled].mean(),
            **({} if audit is None else audit.measure(fewer)),
            "kept": tuple(votes.annotators[kept].tolist()),
        }
        found.append(entry)
    table = pd.DataFrame(found, pd.RangeIndex(len(order), 0, -1, name="annotators"))
    return table.assign(dropped=pd.Series([e["dropped"] for e in found], table.index, object))


def _label_by(labelling: Labelling, kept: np.ndarray) -> Labelling:
    """What the model makes of the votes of these annotators alone."""
    mask = np.isin(np.arange(len(labelling.votes.annotators)), kept)
    return label(labelling.model, by_annotators(labelling.votes, mask), labelling.features)


def _dropping_order(labelling: Labelling, kept: np.ndarray) -> np.ndarray:
    """Drop, each time, whoever the labels of a sample miss least. Probabilities settle a tie."""
    rows, features = np.flatnonzero(labelling.labelled), labelling.features
    rows = np.sort(rows[np.argsort(lots(labelling.votes.items[rows], 0))[:SEARCH_ITEMS]])
    features = None if features is None else features.iloc[rows]
    full, order = label(labelling.model, on_items(labelling.votes, rows), features), []

    def loss(kept: np.ndarray) -> float:
        fewer = _label_by(full, kept)
        moved = np.where(fewer.labelled, abs(fewer.probabilities - full.probabilities).sum(1), 1)
        return full.changes(fewer).sum() + moved.mean() / 2

    with bar("Dropping annotators", len(kept) - 1) as advance:
        while len(kept) > 1:
            losses = [loss(np.delete(kept, place)) for place in range(len(kept))]
            count = len(kept) // 5 if len(kept) > ONE_BY_ONE_FROM else 1
            going = np.argsort(losses, kind="stable")[:count]
            order += kept[going].tolist()
            kept = np.delete(kept, going)
            advance(count)
    return np.append(order, kept).astype(int)
