"""Whom to trust: the figures about annotators, each computed when it is first asked for."""

from functools import cached_property
from typing import Any

import jax
import numpy as np
import pandas as pd

from blindens._util.wording import UNSETTLED, counted, few
from blindens.data.ids import match_ids
from blindens.data.problem import Problem
from blindens.data.vote_list import VoteList
from blindens.kinds.labelling import Labelling, Traits
from blindens.methods.base.listed import ListMethod
from blindens.methods.table import name_of
from blindens.stats.agreement import Agreement
from blindens.stats.pair_sample import PairSample, discounts
from blindens.stats.tally import votes_per_annotator, votes_per_item

DUPLICATE, CONSTANT, WORSE = "duplicate", "constant", "worse than chance"


class Trust:
    """The annotators' copies, flags and table. Positions follow the labelling's `votes`.

    This class serves open-ended votes, which the kind's `Traits` judge. Where the votes share
    classes, `ClassTrust` judges them by their confusion.
    """

    def __init__(self, labelling: Labelling) -> None:
        self.labelling, self.votes, self.model = labelling, labelling.votes, labelling.model
        self.merits = labelling.merit, f"{labelling.merit}_low", f"{labelling.merit}_high"
        if self.votes.anonymous:  # there is nobody to judge
            self.original, self.effective_votes = np.zeros(0, int), np.nan
            self.flags = dict.fromkeys((DUPLICATE, CONSTANT, WORSE), np.zeros(0, bool))
            self.traits, self.merit = Traits({}), (np.zeros(0),) * 3

    @cached_property
    def per_item(self) -> np.ndarray:
        """How many votes each item has."""
        return votes_per_item(self.votes)

    @cached_property
    def agreement(self) -> Agreement:
        """Krippendorff's alpha and Fleiss's kappa."""
        return self.labelling.agreement()

    @cached_property
    def traits(self) -> Traits:
        """What the kind of vote adds to the judgement of each annotator."""
        return self.labelling.traits(None)

    @cached_property
    def merit(self) -> tuple[np.ndarray, ...]:
        """The columns that `merits` names: the figure that ranks annotators, and its range."""
        return self.traits.merit

    @cached_property
    def original(self) -> np.ndarray:
        """For each annotator, the first of its set of copies, which may be itself."""
        return PairSample(self._listed, np.random.default_rng(0)).originals()[:-1]

    @cached_property
    def flags(self) -> dict[str, np.ndarray]:
        """Each flag's annotators, as a mask."""
        found = {CONSTANT: self.traits.constant, WORSE: self.traits.backwards}
        none = np.zeros(len(self.original), bool)
        return {DUPLICATE: self.is_copy} | {f: none if x is None else x for f, x in found.items()}

    @cached_property
    def blocks(self) -> np.ndarray:
        """A number that each annotator shares with its group or, if it has none, its copies."""
        group = pd.factorize(self.table["group"])[0]
        return np.where(group >= 0, len(group) + group, self.original)

    @cached_property
    def groups(self) -> tuple[np.ndarray, np.ndarray]:
        """Each annotator's group, and the correlation of errors within each group.

        Copies are a group, if the fit has put them in none.
        """
        groups, correlation = self.original, np.ones(len(self.original))
        if isinstance(method := self.model.method, ListMethod):
            fitted = match_ids(self.votes.annotators, self.model.annotators)
            group, own = self.model.params["group"][fitted], method.correlations(self.model.params)
            groups = np.where((fitted >= 0) & (own[group] > 0), len(groups) + group, groups)
            correlation = np.append(correlation, own)
        return groups, correlation

    @cached_property
    def effective_votes(self) -> float:
        """How many independent votes an item's are worth, by their groups' design effects."""
        sample = self._listed.sample(np.random.default_rng(0)).vote_list
        return float(discounts(sample, *self.groups).sum() / sample.items)

    @cached_property
    def _listed(self) -> Problem:
        return Problem(panel=VoteList.of(self.votes.to_triples(), len(self.votes.annotators)))

    @cached_property
    def copies(self) -> list[np.ndarray]:
        """The sets of annotators that are copies of each other, the largest first."""
        sizes = np.bincount(self.original)
        firsts = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 1)]
        return [np.flatnonzero(self.original == first) for first in firsts]

    @property
    def is_copy(self) -> np.ndarray:
        """Which annotators have a copy."""
        return np.bincount(self.original)[self.original] > 1

    @property
    def votes_per_item(self) -> float:
        """The mean number of votes on the items that have any."""
        return len(self.votes) / max(1, int(np.count_nonzero(self.per_item)))

    @cached_property
    def table(self) -> pd.DataFrame:
        """The table that `Result.annotators` gives."""
        figures = dict(zip(self.merits, self.merit, strict=True)) | self.traits.columns
        ids = self.votes.annotators[: len(self.original)]
        votes, groups = votes_per_annotator(self.votes)[: len(ids)], self.model.groups
        marks = zip(*self.flags.values(), strict=True)
        flags = [", ".join(f for f, on in zip(self.flags, row, strict=True) if on) for row in marks]
        twin = np.full(len(ids), None, object)
        for members in self.copies:
            twin[members], twin[members[0]] = [ids[members[0]]] * len(members), ids[members[1]]
        group = pd.array([None] * len(ids), dtype="Int64")
        if groups is not None:
            group = groups.convert_dtypes().array.take(
                match_ids(ids, groups.index), allow_fill=True
            )
        columns = {
            "votes": votes,
            **{name: np.where(votes > 0, column, np.nan) for name, column in figures.items()},
            "group": group,
            "flags": pd.array(flags, dtype=str),
            "duplicate_of": twin,
        }
        return pd.DataFrame(columns, ids.rename("annotator"))

    @property
    def unsettled(self) -> str:
        """The fit's notice that the votes cannot settle who is right, until checks have."""
        doubts = (notice for notice in self.votes.notices if notice.startswith(UNSETTLED))
        return "" if self.model.corrections else next(doubts, "")

    @property
    def notices(self) -> list[str]:
        ids, doubt = self.votes.annotators, self.unsettled
        notices = [n for n in self.votes.notices if n == doubt or not n.startswith(UNSETTLED)]
        if len(bare := self.votes.items[~self.labelling.labelled]):
            count = counted(len(bare), "item")
            notices.append(f"Left {count} with no vote unlabelled: {few(bare)}.")
        notices += [
            f"{len(members):,} annotators are copies of each other: {few(ids[members])}. Their "
            "votes are nearly identical, so one of them is enough."
            for members in self.copies[:5]
        ]
        if rest := self.copies[5:]:
            notices.append(f"{sum(map(len, rest)):,} more annotators are flagged as duplicates.")
        return notices

    @cached_property
    def diagnostics(self) -> dict[str, Any]:
        found = {} if self.labelling.fit is None else self.labelling.fit.diagnostics
        return {
            "method": name_of(self.model.method),
            "summary": self.model.summary,
            **jax.tree.map(lambda x: np.asarray(x).tolist(), found),
            "votes_per_item": self.votes_per_item,
            "effective_votes": self.effective_votes,
        }
