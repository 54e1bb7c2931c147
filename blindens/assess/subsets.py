"""What fewer annotators would give. They are dropped one by one, with or without checks."""

from functools import cached_property

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.progress import bar
from blindens.assess.audit import Auditor
from blindens.assess.class_trust import trust_in
from blindens.assess.learning import FEWEST, MOST, Lesson, folds
from blindens.data.ids import match_ids
from blindens.data.selection import by_annotators, on_items
from blindens.fit.corrections import corrected, fit_correction
from blindens.fit.joins import join_prices
from blindens.fit.predict import label
from blindens.kinds.labelling import Labelling
from blindens.stats.lines import lines
from blindens.stats.sampling import lots
from blindens.stats.tally import ratio, votes_on, votes_per_annotator

MOST_ANNOTATORS = 200  # each one that is dropped costs further predictions
ONE_BY_ONE_FROM = 24  # annotators; of more, a fifth are dropped at a time
SEARCH_ITEMS = 2_000  # enough to tell the agreement to about a point
FOLDS = 5
BLIND_VOTES = 5  # checked votes that an annotator's blind merit is worth


class Subsets:
    """A labelling's panel, less those whom its labels miss least for their price.

    The search is greedy, so it may miss the very best subset. Those who are left are not fitted
    again.

    Attributes:
        price: What one vote of each annotator costs.
        cost: What all its votes cost.
        voting: The annotators who have a vote.
    """

    def __init__(self, labelling: Labelling, prices: object = None) -> None:
        self.labelling, self.votes = labelling, labelling.votes
        if self.votes.anonymous:
            raise InputError("These votes do not say who gave them, so nobody can be dropped.")
        cast = votes_per_annotator(self.votes)
        self.price, self.voting = np.ones(len(cast)), np.flatnonzero(cast)
        if prices is not None:
            ids = self.votes.annotators
            given = join_prices(prices, self.votes, ids[self.voting])
            self.price = np.where(cast > 0, given.to_numpy()[match_ids(ids, given.index)], 0)
            if not self.price.any():
                raise InputError("Every price is 0, so there is nothing to save. Leave them out.")
        self.cost = cast * self.price

    def table(self) -> pd.DataFrame:
        """The table that `Result.subsets` and `Audit.subsets` give."""
        if not 0 < (count := len(self.voting)) <= MOST_ANNOTATORS:
            raise InputError(
                f"Subsets are for a panel of 1 to {MOST_ANNOTATORS} annotators, and this one has "
                f"{count:,}."
            )
        sizes, found = pd.RangeIndex(count, 0, -1, name="annotators"), []
        with bar("Dropping annotators", count) as advance:
            for size in sizes:
                found.append(self.row(size))
                advance(1)
        table, dropped = pd.DataFrame(found, sizes), self.votes.annotators[self.order[:0:-1]]
        table.insert(0, "dropped", pd.Series([None, *dropped], sizes, object))
        return table

    def row(self, size: int) -> dict[str, object]:
        """The figures of the panel of so many annotators."""
        kept = np.sort(self.order[:size])
        fewer = self._full if size == len(self.voting) else self.labelled_by(kept)
        return {
            "cost": self.cost[kept].sum() / self.cost.sum(),
            "agreement": 1 - self._full.changes(fewer)[self.labelling.labelled].mean(),
            **self.measured(size, fewer),
            "kept": tuple(self.votes.annotators[kept].tolist()),
        }

    def labelled_by(self, kept: np.ndarray) -> Labelling:
        """The labels that these annotators give."""
        return _by(self.labelling, kept)

    def measured(self, size: int, fewer: Labelling) -> dict[str, float]:
        """What checks show about the labels of the panel of this size."""
        return {}

    @cached_property
    def order(self) -> np.ndarray:
        """The annotators, the last to be dropped first. Probabilities settle a tie."""
        rows, kept, order = np.flatnonzero(self.labelling.labelled), self.voting, []
        rows = np.sort(rows[np.argsort(lots(self.votes.items[rows], 0))[:SEARCH_ITEMS]])
        full = _on(self.labelling, rows)

        def loss(kept: np.ndarray) -> float:
            fewer = _by(full, kept)
            moved = abs(fewer.probabilities - full.probabilities).sum(1)
            return full.changes(fewer).sum() + np.where(fewer.labelled, moved, 1).mean() / 2

        while len(kept) > 1:
            losses = np.array([loss(np.delete(kept, place)) for place in range(len(kept))])
            count = len(kept) // 5 if len(kept) > ONE_BY_ONE_FROM else 1
            going = np.argsort(ratio(losses, self.price[kept], np.inf), stable=True)[:count]
            order += kept[going].tolist()
            kept = np.delete(kept, going)
        return np.append(order, kept).astype(int)[::-1]

    @cached_property
    def _full(self) -> Labelling:
        return self.labelled_by(self.voting)


class MeasuredSubsets(Subsets):
    """The panel, less those whom the checks rate worst for their price.

    The checks choose each panel, and correct its labels. So its accuracy is cross-fitted: each
    fold of the checks is labelled by the panel that the other folds choose and correct.
    """

    def __init__(self, audit: Auditor, prices: object = None) -> None:
        self.lesson = audit.lesson or Lesson(blind=audit.labelling, checks=audit.checks)
        self.audit = audit if audit.lesson else audit.after(self.lesson, audit.level)
        super().__init__(self.lesson.blind, prices)
        self.trust, self.rows = trust_in(self.lesson.blind), self.lesson.rows
        self.truth = self.lesson.target[self.rows]

    @cached_property
    def order(self) -> np.ndarray:
        return self._ranked(self.rows)

    def within(self, share: float) -> int:
        """The size of the largest panel that costs at most this share, or 0."""
        return int(np.sum(self.cost[self.order].cumsum() <= share * self.cost.sum() * (1 + 1e-9)))

    def labelled_by(self, kept: np.ndarray) -> Labelling:
        return self._taught(_by(self.labelling, kept), self.rows, self.truth)

    def measured(self, size: int, fewer: Labelling) -> dict[str, float]:
        if size == len(self.voting):
            return self.audit.measure(self.audit.labelling.guesses)
        guesses = fewer.guesses.copy()
        for order, others, fold in self._folds:
            found = self._taught(_by(self._sample, order[:size]), others, self.truth[others])
            guesses[self.rows[fold]] = found.guesses[fold]
        return self.audit.measure(guesses)

    @cached_property
    def _sample(self) -> Labelling:
        return _on(self.labelling, self.rows)

    @cached_property
    def _folds(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        parts = folds(np.arange(len(self.rows)), FOLDS)
        return [(self._ranked(self.rows[others]), others, fold) for others, fold in parts]

    def _taught(self, labelling: Labelling, rows: np.ndarray, truth: np.ndarray) -> Labelling:
        """Correct a labelling by the `truth` of its `rows`, if the full panel's is corrected."""
        voted = np.flatnonzero(labelling.labelled[rows])[:MOST]
        if self.audit.before is None or len(voted) < FEWEST:
            return labelling
        return corrected(labelling, fit_correction(labelling, rows[voted], truth[voted]))

    def _ranked(self, rows: np.ndarray) -> np.ndarray:
        """The annotators, by what a vote of theirs tells of the truth on these items, per price.

        That is -log(1 - κ²), where κ is a kappa or, for ratings, a correlation. A copy adds
        nothing.
        """
        (item, annotator, vote), count = votes_on(self.votes, rows), len(self.price)
        truth, blind = self.lesson.target[rows], np.nan_to_num(self.trust.merit[0])
        cast, chance = np.bincount(annotator, minlength=count), np.zeros(count)
        if self.labelling.is_number:
            found = lines(annotator, count, self.votes.scores[vote], truth[item], np.zeros(1))
            right = cast * np.where(cast > 2, np.nan_to_num(found.correlation), blind)
        else:
            right = np.bincount(annotator, vote == truth[item], count)
            balance = np.bincount(truth, minlength=self.votes.shape[2]) / max(1, len(truth))
            chance = np.bincount(annotator, balance[vote], count) + BLIND_VOTES * balance @ balance
        cast, right = cast + BLIND_VOTES, right + BLIND_VOTES * blind
        kappa = ratio(right - chance, cast - chance).clip(-0.999, 0.999)
        worth = -np.sign(kappa) * np.log(1 - kappa**2)
        cheapest = np.argsort(self.price, stable=True)
        worth[cheapest[pd.Index(self.trust.original[cheapest]).duplicated()]] = 0
        order = np.lexsort([-worth, -ratio(worth, self.price, np.inf)])
        return order[np.isin(order, self.voting)]


def _on(labelling: Labelling, rows: np.ndarray) -> Labelling:
    """What the model makes of these items alone."""
    features = None if labelling.features is None else labelling.features.iloc[rows]
    return label(labelling.model, on_items(labelling.votes, rows), features)


def _by(labelling: Labelling, kept: np.ndarray) -> Labelling:
    """What the model makes of the votes of these annotators alone."""
    mask = np.isin(np.arange(len(labelling.votes.annotators)), kept)
    return label(labelling.model, by_annotators(labelling.votes, mask), labelling.features)
