"""Each vote's weight in one label, found by asking the model about subsets of the item's votes.

Only `Method.posterior` is used, so every method can be explained. It is the saved model that
answers, so for a method that learns from features the log odds can differ from the fit's.
"""

from collections.abc import Hashable
from itertools import permutations

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import few
from blindens.assess.trust import Trust
from blindens.data.ids import position_of
from blindens.data.selection import on_items, rearranged
from blindens.fit.predict import label
from blindens.kinds import kind_named
from blindens.kinds.labelling import Labelling

NO_VOTES = "(no votes)"
LEAST = 1e-30  # a smaller probability of a class counts as this, so that log odds stay finite
MOST_ORDERS = 120  # of a group's votes, which is all the orders of five
MOST_ENTRIES = 2**22  # subsets x votes, for one group


def explain(trust: Trust, item: Hashable) -> pd.DataFrame:
    """The table that `Result.explain` gives.

    If the log odds are a sum over groups, a vote's weight is its term, and a group's term is shared
    among its votes by their Shapley values. Otherwise a weight is what the log odds lose without
    the vote. Either way, `echo` is how much more the vote would weigh as the only one of its group.
    """
    votes, row = trust.votes, _row_of(trust.labelling, item)
    model = _Variants(trust.labelling, row)
    _, annotator, vote = model.votes.to_triples()
    block = trust.blocks[annotator]
    members, each = block == np.unique(block)[:, None], np.eye(len(vote), dtype=bool)
    outside = block[:, None] != block
    ends = np.array([np.zeros(len(vote), bool), np.ones(len(vote), bool)])
    # `apart` has no vote of a vote's group, and `back` has that one vote of it.
    (prior, total), alone, joint, without, apart, back = model.support(
        ends, each, members, ~each, outside, outside | each
    )
    summed, limit = prior + (joint - prior).sum(), -np.log(LEAST)
    # A total that has underflowed cannot be compared, but its terms can still be summed.
    additive = bool(
        np.abs([prior, *joint]).max() < limit / 2
        and np.isclose(summed, total, 1e-3, 1e-3) | (min(summed, total) > limit - 10)
    )
    weight, discount = total - without, (back - apart) - (total - without)
    if additive:
        weight = alone - prior
        for shared in members[members.sum(1) > 1]:
            alike = trust.original[annotator[shared]] * len(votes.classes) + vote[shared]
            weight[shared] = pd.Series(_shapley(model, shared)).groupby(alike).transform("mean")
        discount = alone - prior - weight
    discount[outside.sum(1) == len(vote) - 1] = 0
    columns = {
        "vote": pd.array(votes.classes[vote], object),
        "weight": weight,
        "echo": discount,
        "group": trust.table["group"].array[annotator],
    }
    table = pd.DataFrame(columns, votes.annotators[annotator].to_flat_index())
    table = table.sort_values("weight", ascending=False, kind="stable")
    if additive:
        table = pd.concat([table, pd.DataFrame({"weight": prior, "echo": 0.0}, [NO_VOTES])])
    table = table.rename_axis("annotator")
    table.attrs = {"label": trust.labelling.labels().iloc[[row]].tolist()[0], "additive": additive}
    if model.rival is not None:
        against = votes.classes[[model.rival]].tolist()[0]
        table.attrs |= {"against": against, "log_odds": float(summed if additive else total)}
        table.columns.name = f"{table.attrs['label']} against {against}"
    return table


def _row_of(labelling: Labelling, item: Hashable) -> int:
    """The item's position. It refuses an item whose label cannot be explained."""
    votes = labelling.votes
    row = position_of(item, votes.items)
    if row < 0:
        what = "pair of an item and a question" if votes.items.nlevels > 1 else "item"
        raise InputError(f"There is no {what} {item!r}. Give one of {few(votes.items)}.")
    if not labelling.labelled[row]:
        raise InputError(f"The item {item!r} has no vote, and so no label to explain.")
    if labelling.known[row] >= 0:
        raise InputError(
            f"The label of {item!r} was checked or given as gold, so no vote decided it."
        )
    if len(labelling.model.fitted_classes) == 1:
        raise InputError(
            "Every vote is for the same class, so there is no other to weigh it against."
        )
    if votes.anonymous:
        raise InputError("These votes do not say who gave them, so each weighs the same.")
    return row


class _Variants:
    """Asks the model about one item, with only some of its votes.

    Attributes:
        votes: The item's votes.
        rival: The runner-up among the classes, where the label is weighed against one.
    """

    def __init__(self, labelling: Labelling, row: int) -> None:
        self.labelling, self.row, self.rival = labelling, row, None
        self.votes = on_items(labelling.votes, np.array([row]))
        if not kind_named(labelling.model.kind).listed:
            others = np.setdiff1d(labelling.model.fitted_classes, labelling.codes[row])
            backing = np.bincount(self.votes.to_triples().label, minlength=others.max() + 1)[others]
            self.rival = others[np.lexsort([-backing, -labelling.probabilities[row, others]])[0]]

    def support(self, *subsets: np.ndarray) -> list[np.ndarray]:
        """The rating, or the label's log odds, under each subset. NaN marks no opinion.

        Each argument is subsets x votes, and True where a vote is kept.
        """
        whole, kept = self.labelling, np.concatenate(subsets)
        rows, (subset, place) = np.full(len(kept), self.row), np.nonzero(kept)
        variants = rearranged(self.votes, place, subset, whole.votes.items[rows])
        table = None if whole.features is None else whole.features.iloc[rows]
        found = label(whole.model, variants, table, every_item=True)
        if whole.is_number:
            support = found.expected
        elif self.rival is None:
            chance = found.probability_of(whole.codes[rows]).astype(float).clip(1e-7, 1 - 1e-7)
            support = np.where(found.labelled, np.log(chance / (1 - chance)), np.nan)
        else:
            both = found.probabilities[:, [whole.codes[self.row], self.rival]].astype(float)
            support = np.log(np.maximum(both, LEAST)) @ [1, -1]
        return np.split(support, np.cumsum([len(part) for part in subsets])[:-1])


def _shapley(model: _Variants, shared: np.ndarray) -> np.ndarray:
    """What each vote of a group adds to those before it, averaged over orders of the votes."""
    size = int(shared.sum())
    if size <= 5:
        places = np.array(list(permutations(range(size))))
    else:
        count = np.clip(MOST_ENTRIES // (size * len(shared)), 2, MOST_ORDERS) // 2
        places = np.random.default_rng(0).permuted(np.tile(np.arange(size), (count, 1)), axis=1)
        places = np.concatenate([places, size - 1 - places])
    kept = np.zeros((len(places), size + 1, len(shared)), bool)
    kept[..., shared] = places[:, None] < np.arange(size + 1)[:, None]
    (log_odds,) = model.support(kept.reshape(-1, len(shared)))
    added = np.diff(log_odds.reshape(len(places), -1))
    return np.take_along_axis(added, places, 1).mean(0)
