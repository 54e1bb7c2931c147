"""Votes that are numbers. An item gets a number, and a standard error."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens.data.ballots import Ballots
from blindens.fit.audit import Audited
from blindens.fit.kinds.ballots import BallotKind, Laid
from blindens.fit.kinds.open_ended import OpenTrust
from blindens.fit.labelling import Labelling
from blindens.fit.means import Means
from blindens.fit.model import Fitted
from blindens.fit.roster import CONSTANT, DUPLICATE, WORSE
from blindens.methods.kinds.base import Verdict
from blindens.stats.agreement import Agreement, on_a_scale
from blindens.stats.intervals import mean_by
from blindens.stats.lines import Lines, lines
from blindens.stats.metrics import Graded
from blindens.stats.tally import ratio


@dataclass(frozen=True, kw_only=True, eq=False)
class Rated(Labelling):
    """`probabilities` has no column. `expected` is each item's number, or NaN."""

    baseline: ClassVar[str] = "the mean rating"

    votes: Any
    expected: np.ndarray
    error: np.ndarray

    def decided(self) -> np.ndarray:
        return np.zeros(len(self.expected), np.int32)

    def doubt(self) -> np.ndarray:
        return np.nan_to_num(self.error, nan=np.inf).astype(np.float32)

    def labels(self) -> pd.Series:
        return pd.Series(self.expected, self.ids, name="label")

    def probability_table(self) -> pd.DataFrame:
        raise InputError("Ratings have no probabilities. to_frame() has each one's standard_error.")

    def findings(self) -> pd.DataFrame:
        return pd.DataFrame({"label": self.expected, "standard_error": self.error})

    def plain(self) -> Labelling:
        item, _, label = self.votes.to_triples()
        return replace(self, expected=mean_by(item, self.votes.scores[label], len(self.expected)))

    def graded(self, truth: np.ndarray, classes: pd.Index) -> Graded:
        return Graded(*np.empty((3, 0), int))

    def scores(self, truth: np.ndarray, classes: pd.Index) -> dict[str, float]:
        own, true = self.expected[truth >= 0], classes.to_numpy(float)[truth[truth >= 0]]
        covariance = np.mean((own - own.mean()) * (true - true.mean()))
        return {
            "correlation": float(ratio(covariance, own.std() * true.std(), np.nan)),
            "mean_absolute_error": float(np.abs(own - true).mean()),
        }


class RatingTrust(OpenTrust):
    labelling: Any

    @cached_property
    def _lines(self) -> Lines:
        (item, annotator, label), found = self.votes.to_triples(), self.labelling
        # What all voters share does not blur their lines, and a plain mean is not drawn in.
        doubt = np.nan_to_num(found.error**2 - self.model.params.get("doubt", np.inf)).clip(0)
        vote = found.votes.scores[label]
        return lines(annotator, len(self.votes.annotators), vote, found.expected[item], doubt[item])

    @property
    def merits(self) -> tuple[str, str, str]:
        return "correlation", "correlation_low", "correlation_high"

    def merit(self) -> tuple[np.ndarray, ...]:
        return self._lines.correlation, *self._lines.correlation_range()

    def habits(self) -> dict[str, np.ndarray]:
        return {name: getattr(self._lines, name) for name in ("offset", "scale", "noise")}

    def echo(self) -> np.ndarray:
        group, fitted = self.model.params["group"], self.model.params["loadings"]
        shared = fitted["slope"] ** 2 * fitted["shared"][group]
        return mean_by(group, shared / (shared + fitted["noise"]), len(group))

    @cached_property
    def flags(self) -> dict[str, np.ndarray]:
        found = self._lines
        return {DUPLICATE: self.is_copy, CONSTANT: found.constant, WORSE: found.backwards()}

    @cached_property
    def agreement(self) -> Agreement:
        item, _, label = self.votes.to_triples()
        return on_a_scale(item, self.labelling.votes.scores[label, None])


class RatingAudit(Audited):
    """A number is never exactly right, so it is the size of the misses that is measured."""

    @cached_property
    def annotators(self) -> pd.DataFrame:
        return Means(self).annotators()

    def _no_classes(self, *_: Any) -> Any:
        raise InputError(
            "Ratings are not right or wrong, and have no classes. Their audit has mean, "
            "mean_error, compare and annotators."
        )

    accuracy_of = shares = accept = _no_classes  # type: ignore[assignment]

    def differences(self, sides: list[np.ndarray], prompt: np.ndarray) -> pd.DataFrame:
        return Means(self).difference(sides, prompt)


class Ratings(BallotKind):
    trust = RatingTrust
    audited = RatingAudit

    def reading(self, model: Fitted) -> dict[str, Any]:
        return {}

    def filled(self, laid: Laid, votes: Any, model: Fitted) -> Ballots:
        ballots, numbers = laid.ballots, np.append(votes.scores, np.nan)
        gold = None if ballots.gold is None else numbers[ballots.gold]
        return replace(ballots, value=numbers[ballots.label, None], gold=gold)

    def placed(self, verdict: Verdict, laid: Laid, **parts: Any) -> Labelling:
        expected, error = np.full((2, len(parts["labelled"])), np.nan)
        expected[laid.rows], error[laid.rows] = verdict.value[:, 0], verdict.error
        if (gold := parts.get("gold")) is not None:
            expected[gold >= 0], error[gold >= 0] = parts["votes"].scores[gold[gold >= 0]], 0
        return Rated(
            probabilities=np.empty((len(error), 0)), expected=expected, error=error, **parts
        )

    def support(self, verdict: Verdict, ballots: Ballots, labelling: Any, row: int) -> np.ndarray:
        return verdict.value[:, 0]


KIND = Ratings()
