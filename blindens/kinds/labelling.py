"""`Labelling`: what a model concluded about some votes, under the user's items and classes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from blindens.data.labels import decide
from blindens.data.votes import Votes
from blindens.stats import metrics
from blindens.stats.agreement import Agreement, agreement
from blindens.stats.evidence import Evidence
from blindens.stats.tally import vote_counts, votes_per_item

if TYPE_CHECKING:
    from blindens.data.problem import Fit
    from blindens.methods.base.fitted import Fitted

FLOOR = 0.001  # of probability, spread over an item's options so that a correction can revive any


class Traits(NamedTuple):
    """What a kind of vote adds to the judgement of each annotator.

    Attributes:
        columns: Further columns of the annotators table.
        merit: The figure that ranks annotators, and the ends of its range. It is needed only
            where the votes are open-ended, and so have no confusion matrices.
        constant: Whose votes do not follow the items, if the kind can tell.
        backwards: Whose votes run against the items, if the kind can tell.
    """

    columns: dict[str, np.ndarray]
    merit: tuple[np.ndarray, ...] = ()
    constant: np.ndarray | None = None
    backwards: np.ndarray | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Labelling:
    """The labels of a fit or a prediction. `blindens.Result` is its public face.

    This class labels each item with its most probable class. Other kinds of vote subclass it.

    Attributes:
        baseline: What `plain` gives, in words.
        wording: What a vote is, in words that can follow "votes".
        score: The one of `scores` that the labels are judged by.
        merit: The figure that annotators are ranked by.
        has_mean: Whether each item has an `expected` number, whose mean can be audited.
        is_number: Whether the label is that number, and so is never simply right or wrong.
        miscalibration: How far the probabilities may be off, in standard deviations of being
            right, if they come from the voters and not from a model of their errors.
        votes: The votes, with every notice so far.
        model: The model that labelled them.
        probabilities: Items x classes, in the order of `votes`.
        labelled: False for an item with nothing to go on.
        fit: None for a prediction. Its axes are the model's annotators and fitted classes.
        gold: Each item's known class, or -1.
        features: The items' raw features, where the model uses any.
    """

    baseline: ClassVar[str] = "majority vote"
    wording: ClassVar[str] = "in {classes}"
    score: ClassVar[str] = "accuracy"
    merit: ClassVar[str] = "accuracy"
    has_mean: ClassVar[bool] = False
    is_number: ClassVar[bool] = False
    miscalibration: ClassVar[float] = 0.0

    votes: Votes
    model: "Fitted"
    probabilities: np.ndarray
    labelled: np.ndarray
    fit: "Fit | None" = None
    gold: np.ndarray | None = None
    features: pd.DataFrame | None = None

    @classmethod
    def of(cls, model: "Fitted", votes: Votes, rows: np.ndarray, **parts: Any) -> Self:
        """The labelling in which the items at `rows` have a label."""
        labelled = np.zeros(len(votes.items), bool)
        labelled[rows] = True
        return cls(model=model, votes=votes, labelled=labelled, **parts)

    def with_gold(self, gold: np.ndarray) -> Self:
        """Give the gold items their known classes for certain. It reuses this one's arrays."""
        self.probabilities[gold >= 0] = gold[gold >= 0, None] == np.arange(len(self.votes.classes))
        return replace(self, gold=gold, labelled=self.labelled | (gold >= 0))

    def copied(self, votes: Votes) -> Self:
        """A copy with arrays of its own, for `votes` that may list more classes."""
        more = len(votes.classes) - self.probabilities.shape[1]
        table = np.pad(self.probabilities, ((0, 0), (0, more)))
        return replace(self, votes=votes, probabilities=table)

    @property
    def most_options(self) -> int:
        """The most classes that an item has a probability for."""
        return len(self.votes.classes)

    def options(self, rows: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
        """The classes that some items may have, and a new table of their probabilities.

        There are at least `least` - 1 columns. A probability is 0 only where the class cannot be.
        """
        table = self.probabilities[rows] + np.float32(FLOOR / self.most_options)
        table *= self.possible(rows)
        return np.broadcast_to(np.arange(table.shape[1]), table.shape), table

    def possible(self, rows: np.ndarray) -> np.ndarray:
        """Which classes these items may have. A known class balance may rule some out."""
        model, classes = self.model, np.arange(len(self.votes.classes))
        allowed = model.fitted_classes[model.prior > 0] if model.prior_known else classes
        return np.isin(classes, allowed)

    def with_options(self, blocks: Iterable[tuple[np.ndarray, np.ndarray]]) -> Self:
        """A copy in which each block's rows have new probabilities, laid out as in `options`."""
        table = self.probabilities.copy()
        for rows, new in blocks:
            table[rows] = new
        return replace(self, probabilities=table)

    def context(self, rows: np.ndarray) -> np.ndarray:
        """What is known of some items besides their votes, as a row of numbers each."""
        if self.features is None or self.model.encoder is None:
            return np.empty((len(rows), 0))
        return self.model.encoder.transform(self.features.iloc[rows])

    @property
    def known(self) -> np.ndarray:
        """`gold`, or -1 for every item if there is none."""
        return np.full(len(self.labelled), -1) if self.gold is None else self.gold

    @cached_property
    def codes(self) -> np.ndarray:
        """Each item's label as a position in the classes, or -1."""
        codes = self.decided()
        codes[~self.labelled] = -1
        return codes

    def decided(self) -> np.ndarray:
        """The class that each item's probabilities call for."""
        return decide(self.probabilities)

    @cached_property
    def expected(self) -> np.ndarray:
        """Each item's expected number, or NaN. It is defined only if the kind `has_mean`."""
        return np.where(self.labelled, self.exact_probabilities() @ self.votes.scores, np.nan)

    @property
    def guesses(self) -> np.ndarray:
        """What is set beside the truth: each label's code or, for a rating, its number."""
        return self.expected if self.is_number else self.codes

    def probability_of(self, codes: np.ndarray) -> np.ndarray:
        """The probability of one class for each item, or 0 where the code is -1."""
        return self.probabilities[np.arange(len(codes)), codes] * (codes >= 0)

    def doubt(self) -> np.ndarray:
        """The probability that each label is wrong, summed so as not to round to 0."""
        others = np.array(self.probabilities, np.float32)
        others[np.arange(len(others)), self.codes] = 0
        return others @ np.ones(others.shape[1], np.float32)

    def changes(self, other: Self) -> np.ndarray:
        """How far `other` departs from each label: 0 not at all, and 1 by a wrong label's worth."""
        return self.codes != other.codes

    def labels(self) -> pd.Series:
        """The labels as the user's classes, by item id."""
        classes, gaps = self.votes.classes, not self.labelled.all()
        if gaps and classes.dtype.kind in "iub":
            classes = classes.astype("boolean" if classes.dtype.kind == "b" else "Int64")
        values = classes.array.take(self.codes, allow_fill=gaps)
        return pd.Series(values, self.ids, name="label")

    @property
    def ids(self) -> pd.Index:
        """The index of the tables of results."""
        return self.votes.items.rename("item")

    def exact_probabilities(self) -> np.ndarray:
        """The probabilities in float64, with rows that sum to 1."""
        values = self.probabilities.astype(float)
        values /= values.sum(1, keepdims=True)
        return values

    def probability_table(self) -> pd.DataFrame:
        """The table that `Result.probabilities` gives."""
        return pd.DataFrame(self.exact_probabilities(), self.ids, self.votes.classes, copy=False)

    def findings(self) -> pd.DataFrame:
        """The labels table, less the items' ids."""
        values = self.exact_probabilities()
        confidence = np.where(self.labelled, values[np.arange(len(values)), self.codes], np.nan)
        expected = {"expected": self.expected} if self.has_mean else {}
        head = {"label": self.labels().array, **expected, "confidence": confidence}
        names = [f"p_{name}" for name in self.votes.classes]
        return pd.concat([pd.DataFrame(head), pd.DataFrame(values, columns=names)], axis=1)

    def to_frame(self) -> pd.DataFrame:
        """The labels table."""
        counts = pd.DataFrame({"votes": votes_per_item(self.votes)})
        return pd.concat([self.votes.named(self.votes.items), self.findings(), counts], axis=1)

    def choices(self, items: pd.Index) -> list[pd.Index] | None:
        """The classes that each of these items may have, or None if any item may have any."""
        return None

    def plain(self) -> Self:
        """The labelling in which every vote counts the same."""
        shares = np.concatenate([counts for _, counts in vote_counts(self.votes)], dtype=np.float32)
        shares[~shares.any(1)] = 1  # a prediction from features alone, where every class ties
        return replace(self, probabilities=shares / shares.sum(1, keepdims=True))

    def graded(self, truth: np.ndarray, classes: pd.Index) -> metrics.Graded:
        """Grade each label whose `truth`, a position in `classes`, is not -1.

        `classes` are those of the votes, and then any that only the truth holds.
        """
        table, unseen = self.probabilities[truth >= 0], len(classes) - len(self.votes.classes)
        return metrics.grade(np.pad(table, ((0, 0), (0, unseen))), truth[truth >= 0])

    def scores(self, truth: np.ndarray, classes: pd.Index) -> dict[str, float]:
        """The scores that suit this kind of vote, by name. The arguments are as in `graded`."""
        return self.graded(truth, classes).scores()

    def agreement(self) -> Agreement:
        """The votes' agreement beyond chance, by the distance that suits them."""
        return agreement(self.votes)

    def traits(self, evidence: Evidence | None) -> Traits:
        """Judge the annotators in this kind's own terms. Open-ended votes have no `evidence`."""
        return Traits({})

    def confirmed_copies(self, original: np.ndarray) -> np.ndarray:
        """Each annotator's `original`, found by the votes' classes, less any that are refuted."""
        return original
