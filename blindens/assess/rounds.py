"""Which votes to buy next: for each item, the annotator whose vote would tell most for its price.

A vote is taken as a noisy reading of the item. Its precision follows from its annotator's merit,
and is discounted by the design effect of what the annotator's group has said of the item already.
Among classes, it reads which of the two likeliest is true, and its gain is in right labels. For
ratings, the gain is the fall in the rating's variance.

The forecast cannot see mistakes that all annotators share, and puts no limit on one person's work.
"""

from collections.abc import Callable
from numbers import Integral

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import few
from blindens.assess.checks import TIE_SEED
from blindens.assess.trust import CONSTANT, Trust
from blindens.data.ids import as_ids, id_text, match_ids
from blindens.fit.joins import join_prices
from blindens.kinds.labelling import Labelling
from blindens.stats.sampling import lots
from blindens.stats.tally import ratio

CANDIDATES = 8  # that are weighed for each item, of those who tell most for their price
# The correlation of any two errors on an item. One that many votes leave in doubt is likely hard.
HARDNESS = 0.15
MOST_KAPPA = 0.95  # below 1, where a vote's precision would be infinite
FREE = 1e-9  # of the highest price, so that free votes are ordered by their gain


def check_request(count: int) -> None:
    """Stop unless `to_vote` can use this."""
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"Ask for a whole number of votes, 1 or more, not {count!r}.")


def to_vote(trust: Trust, count: int, prices: object, ask: object) -> pd.DataFrame:
    """The table that `Result.to_vote` gives."""
    check_request(count)
    labelling = trust.labelling
    names, price = _offered(trust, prices, ask)
    cost = price + FREE * (price.max() or 1)
    gain, chosen = _best_votes(trust, match_ids(names, trust.table.index), cost)
    rows = np.flatnonzero(chosen >= 0)
    worth = gain[rows] / cost[chosen[rows]]
    if len(rows) > count:
        near = worth >= np.partition(worth, -count)[-count]
        rows, worth = rows[near], worth[near]
    rows = rows[np.lexsort([lots(trust.votes.items[rows], TIE_SEED), -worth])[:count]]
    rows = rows[np.argsort(-gain[rows], stable=True)]
    items, who = trust.votes.items[rows], chosen[rows]
    asked = pd.DataFrame({"annotator": names[who], "gain": gain[rows]})
    table = pd.concat([trust.votes.named(items), asked, trust.votes.about(items)], axis=1)
    table.attrs = {"gain": float(gain[rows].sum()), "cost": float(price[who].sum())}
    table.attrs["doubt"] = float(np.nansum(_doubt(labelling)))
    return table


def _offered(trust: Trust, prices: object, ask: object) -> tuple[pd.Index, np.ndarray]:
    """Who can be asked, and their prices. Votes that name nobody come from one who has no name."""
    known = trust.table.index.rename(None)
    names = known if ask is None else as_ids(ask)
    given = None if prices is None else join_prices(prices, trust.votes, names)
    if ask is None and given is not None:
        names = given.index[match_ids(given.index, as_ids(trust.votes.excluded)) < 0]
    new = names[match_ids(names, known) < 0]
    usual = id_text(known).str.casefold()
    for name in id_text(new):
        if usual.isin([part.strip() for part in name.casefold().split(",")]).any():
            raise InputError(
                f"There is no annotator {name!r}. Give a list of some of {few(known)}."
            )
    names = pd.Index([*known[match_ids(known, names) >= 0], *new], tupleize_cols=False)
    if ask is not None and names.empty:
        raise InputError(f"There is nobody to ask. Name some of {few(known)}.")
    if given is None:
        return names if len(names) else pd.Index([None]), np.ones(max(len(names), 1))
    return names, given.to_numpy()[match_ids(names, given.index)]


def _best_votes(
    trust: Trust, place: np.ndarray, price: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's gain, and the candidate who gives it, or -1. A newcomer has the `place` -1.

    Candidates are tried in turn, on the items that have not met enough of them. One is passed over
    only where it or a copy has voted, so the work is linear in the votes.
    """
    labelling, (item, annotator, _) = trust.labelling, trust.votes.to_triples()
    precision, gain_of = _precisions(trust)[place], _gains(trust)
    order = np.argsort(annotator, stable=True)
    voted = np.split(item[order], np.searchsorted(annotator[order], range(1, len(trust.table))))
    group, correlation = trust.groups
    rows, count = np.flatnonzero(labelling.known < 0), len(labelling.known)
    gain, worth, chosen = np.zeros(count), np.full(count, -1.0), np.full(count, -1)
    met, heard, barred = np.zeros(count, int), np.zeros(count, int), np.zeros(count, bool)
    for candidate in np.argsort(-precision / price, stable=True):
        mates, copies, alike = np.zeros(0, int), np.zeros(0, int), 0.0
        if (who := place[candidate]) >= 0:
            mates, copies = (
                np.concatenate([voted[k] for k in np.flatnonzero(x == x[who])])
                for x in (group, trust.original)
            )
            alike = correlation[group[who]]
        np.add.at(heard, mates, 1)
        barred[copies] = True
        free = rows[~barred[rows]]
        found = gain_of(free, precision[candidate] * _added(heard[free], alike))
        better = found / price[candidate] > worth[free]
        own, found = free[better], found[better]
        gain[own], worth[own], chosen[own] = found, found / price[candidate], candidate
        met[free] += np.where(heard[free] > 0, 1, 2)
        heard[mates], barred[copies] = 0, False
        if not len(rows := rows[met[rows] < 2 * CANDIDATES]):
            break
    return gain, chosen


def _added(heard: np.ndarray, correlation: float) -> np.ndarray:
    """The part of an independent vote that one more adds, where its group was `heard` so often."""
    before = ratio(heard, 1 + (heard - 1) * correlation)
    return np.maximum((heard + 1) / (1 + heard * correlation) - before, 0)


def _precisions(trust: Trust) -> np.ndarray:
    """The signal-to-noise ratio of each annotator's vote, and last that of a typical one."""
    from scipy.special import ndtri

    labelling, cast = trust.labelling, trust.table["votes"].to_numpy()
    kappa = trust.merit[0]
    if not trust.votes.open_ended:
        _, annotator, label = trust.votes.to_triples()
        balance = np.bincount(labelling.codes[labelling.labelled], minlength=trust.votes.shape[2])
        hits = np.bincount(annotator, balance[label], len(cast))[: len(cast)]
        chance = ratio(hits, cast * balance.sum())
        kappa = ratio(kappa - chance, 1 - chance)
    kappa = np.where(trust.flags[CONSTANT], 0, np.nan_to_num(kappa).clip(0.01, MOST_KAPPA))
    typical = np.average(kappa, weights=cast) if cast.any() else 0.5
    kappa = np.append(np.where(cast > 0, kappa, typical), typical)
    return kappa**2 / (1 - kappa**2) if labelling.is_number else (2 * ndtri((1 + kappa) / 2)) ** 2


def _doubt(labelling: Labelling) -> np.ndarray:
    """Each label's chance of being wrong or, for a rating, its expected squared error."""
    doubt = np.where(labelling.labelled, labelling.doubt(), np.nan).astype(float)
    return np.where(np.isinf(doubt), np.nan, doubt) ** (2 if labelling.is_number else 1)


def _gains(trust: Trust) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """The function from some items, and the precision of a vote on each, to the votes' gains."""
    from scipy.special import ndtr

    if (labelling := trust.labelling).is_number:
        spread = float(np.nanvar(labelling.expected)) or 1.0
        shared = labelling.model.params.get("shared_variance", 0)  # no vote can lessen that
        variance = np.nan_to_num(_doubt(labelling) - shared, nan=spread).clip(0)
        return lambda rows, told: variance[rows] ** 2 * told / (spread + variance[rows] * told)
    table = labelling.options(np.arange(len(labelling.labelled)), 2)[1]
    table = np.partition(np.pad(table, ((0, 0), (0, 1))), -2)[:, -2:].astype(float).clip(1e-9)
    second, first = np.where(labelling.labelled[:, None], table, 0.5).T
    margin, new = np.log(first / second), _added(trust.per_item, HARDNESS)

    def gains(rows: np.ndarray, told: np.ndarray) -> np.ndarray:
        """The chance that the vote turns a wrong label right, less that of the reverse."""
        step = np.sqrt(told * new[rows]) + 1e-9
        far = margin[rows] / step
        mended, spoilt = second[rows] * ndtr(step / 2 - far), first[rows] * ndtr(-step / 2 - far)
        return np.maximum(mended - spoilt, 0)

    return gains
