"""Ratings: a vote is a number. A method gives each item a number and its standard error."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few
from blindens.data.votes import Votes
from blindens.io.cells import Coded
from blindens.io.columns import as_numbers, numbers_in
from blindens.io.normalise import normalise
from blindens.io.reader import Reader, flat
from blindens.io.sample import Sample
from blindens.io.table import Long, Options, Reading, Wide
from blindens.kinds.base import Kind, Layout, placed
from blindens.kinds.labelling import Labelling, Traits
from blindens.stats.agreement import Agreement, on_a_scale
from blindens.stats.evidence import Evidence
from blindens.stats.intervals import mean_by
from blindens.stats.lines import lines
from blindens.stats.metrics import Graded
from blindens.stats.tally import ratio

if TYPE_CHECKING:
    from blindens._kernels.panel import Panel
    from blindens.data.vote_list import VoteList
    from blindens.methods.base.fitted import Fitted

SENTINELS = (-1, -9, -99, -999, -9999, 99, 999, 9999)  # the usual codes for a missing value


class RatingReader(Reader):
    near = True

    def suits(self, numbers: np.ndarray, counts: np.ndarray) -> float:
        """Ratings are numbers, and seldom only 0 and 1."""
        flag = np.isin(numbers, (0, 1)).all()
        return counts[~np.isnan(numbers)].sum() / counts.sum() * (0.1 if flag else 1)

    def is_measure(self, sample: Sample, column: Any) -> bool:
        """Text among numbers is a slip in a column of votes, and is refused later."""
        worded = all(re.fullmatch(r"[\d.,]+ ?(%|/\d+)", str(v)) for v in sample[column].values)
        return sample[column].numeric >= 0.25 or worded

    def votes(self, reading: Reading, options: Options) -> Votes:
        self.declared(None, options.classes)
        return replace(normalise(reading, options, _coded), open_ended=True)

    def declared(self, votes: Any, classes: Any) -> Votes:
        if classes:
            raise InputError("Ratings have no classes. Leave them out, or give --kind ordered.")
        return votes

    def spelt(self, known: pd.Series, votes: Any, what: str) -> pd.Series:
        numbers, valid = as_numbers(known)
        if (odd := ~valid | np.isinf(numbers)).any():
            raise InputError(
                f"The {what} hold {few(known[odd])}, for {few(known.index[odd])}. The votes are "
                "ratings, so give plain numbers."
            )
        return pd.Series(numbers, known.index).dropna()


@dataclass(frozen=True, kw_only=True, eq=False)
class RatingLabelling(Labelling):
    """Each item's `value` and its standard `error`, or NaN. `probabilities` has no column."""

    baseline, wording, score, merit = "the mean rating", "as ratings", "correlation", "correlation"
    has_mean = is_number = True

    value: np.ndarray
    error: np.ndarray

    def with_gold(self, gold: np.ndarray) -> Self:
        self.value[gold >= 0], self.error[gold >= 0] = self.votes.scores[gold[gold >= 0]], 0
        return replace(self, gold=gold, labelled=self.labelled | (gold >= 0))

    def copied(self, votes: Votes) -> Self:
        return replace(self, votes=votes, value=self.value.copy(), error=self.error.copy())

    def decided(self) -> np.ndarray:
        """Ratings have no classes, so a code says only whether the item has a label."""
        return np.zeros(len(self.value), np.int32)

    @property
    def expected(self) -> np.ndarray:
        return self.value

    def doubt(self) -> np.ndarray:
        return np.nan_to_num(self.error, nan=np.inf).astype(np.float32)

    def changes(self, other: Self) -> np.ndarray:
        """The squared difference, over the labels' variance. A lost label counts as their mean."""
        own = self.value[self.labelled]
        theirs = np.nan_to_num(other.value, nan=own.mean())
        return np.nan_to_num(self.value - theirs) ** 2 / (own.var() or 1.0)

    def labels(self) -> pd.Series:
        return pd.Series(self.value, self.ids, name="label")

    def probability_table(self) -> pd.DataFrame:
        raise InputError("Ratings have no probabilities. to_frame() has each one's standard_error.")

    def findings(self) -> pd.DataFrame:
        return pd.DataFrame({"label": self.value, "standard_error": self.error})

    def plain(self) -> Self:
        item, _, label = self.votes.to_triples()
        return replace(self, value=mean_by(item, self.votes.scores[label], len(self.value)))

    def graded(self, truth: np.ndarray, classes: pd.Index) -> Graded:
        return Graded(*np.empty((3, 0), int))

    def scores(self, truth: np.ndarray, classes: pd.Index) -> dict[str, float]:
        own, true = self.value[truth >= 0], classes.to_numpy(float)[truth[truth >= 0]]
        covariance = np.mean((own - own.mean()) * (true - true.mean()))
        return {
            "correlation": float(ratio(covariance, own.std() * true.std(), np.nan)),
            "mean_absolute_error": float(np.abs(own - true).mean()),
        }

    def agreement(self) -> Agreement:
        item, _, label = self.votes.to_triples()
        return on_a_scale(item, self.votes.scores[label, None])

    def traits(self, evidence: Evidence | None) -> Traits:
        (item, annotator, label), count = self.votes.to_triples(), len(self.votes.annotators)
        # The error that all voters share does not blur their lines, and a plain mean is not shrunk.
        shared = self.model.params.get("shared_variance", np.inf)
        variance = np.nan_to_num(self.error**2 - shared).clip(0)
        found = lines(annotator, count, self.votes.scores[label], self.value[item], variance[item])
        columns = {"offset": found.offset, "scale": found.scale, "noise": found.noise}
        merit = found.correlation, *found.correlation_range()
        return Traits(columns, merit, found.constant, found.backwards())


class Ratings(Kind):
    name, reader, default, baseline = "ratings", RatingReader(), "factor", "mean"
    labelling, listed = RatingLabelling, True

    def layout(self, votes: Votes, gold: np.ndarray | None) -> Layout:
        return {"signed": bool(votes.scores.min() < 0)}

    def reading_options(self, model: "Fitted") -> dict[str, object]:
        """On a scale with negative ratings, -1 is a rating too, however small the batch."""
        return {"missing": ()} if model.layout.get("signed") else {}

    def posterior_shape(self, panel: "Panel") -> tuple[int, ...]:
        return panel.items, 2

    def encode_listed(
        self, votes: Votes, rows: np.ndarray, panel: "VoteList", gold: np.ndarray, layout: Layout
    ) -> tuple["VoteList", np.ndarray]:
        numbers = np.append(votes.scores, np.nan)  # a gold of -1 picks the NaN
        return replace(panel, value=numbers[panel.label, None]), numbers[gold]

    def decode(
        self, model: "Fitted", votes: Votes, rows: np.ndarray, panel: "Panel", posterior: np.ndarray
    ) -> Labelling:
        value, error = placed(posterior.astype(float), rows, len(votes.items), np.nan).T.copy()
        none = np.empty((len(value), 0))
        return RatingLabelling.of(model, votes, rows, probabilities=none, value=value, error=error)


def _coded(raw: Long | Wide, options: Options, notices: list[str]) -> Coded:
    cells, shape, row_of = flat(raw)
    numbers = numbers_in(cells, raw.table, options, row_of, notices)
    values, codes = np.unique(numbers, return_inverse=True)
    values = values[~np.isnan(values)]
    coded = Coded(np.where(codes < len(values), codes, -1).astype(np.int32).reshape(shape), values)
    if options.missing is None and (place := _sentinel(values)) is not None:
        count = counted(int(coded.holds(place).sum()), "cell")
        if values[place] == -1 and raw.grid:
            notices.append(f"Read {count} of -1 as no vote. If it is a rating, give --missing=''.")
            coded = coded.recoded(np.arange(len(values)) - 1, values[1:])
        else:
            notices.append(
                f"Read {count} of {values[place]:g} as ratings, although they lie apart from all "
                f"others. If that marks no vote, give --missing={values[place]:g}."
            )
    return coded._replace(values=pd.Index(coded.values.astype(float) + 0.0))


def _sentinel(values: np.ndarray) -> int | None:
    """The place of a number such as -1 or 999 that stands outside the range of the others."""
    if len(values) < 3:
        return None
    if values[0] in SENTINELS and values[1] >= 0 and values.tolist() != [-1, 0, 1]:
        return 0 if values[0] < 0 else None
    return len(values) - 1 if values[-1] in SENTINELS and values[-2] <= values[-1] / 4 else None


KIND = Ratings()
