"""What a random sample of checked items shows about a labelling."""

from bisect import bisect
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens.assess.checks import Checks, least_sure_first
from blindens.assess.learning import Lesson
from blindens.assess.systems import Systems, joined, places, values_of
from blindens.data.votes import QuestionVotes, Triples
from blindens.kinds.labelling import Labelling
from blindens.stats import acceptance, pooling, ppi
from blindens.stats.intervals import Estimate, Estimates, mean_by
from blindens.stats.metrics import Bins
from blindens.stats.ranking import Scores
from blindens.stats.tally import BLOCK, votes_on, votes_per_annotator

PER_BIN = 20  # checks, in a reliability diagram


class Acceptance(NamedTuple):
    """The labels that meet a precision. With none, `more_checks` would help, if any would."""

    precision: float
    accepted: np.ndarray
    more_checks: int | None


class AgainstMajority(NamedTuple):
    """The sample's accuracy under the labels and under majority vote, and if the gap is clear."""

    labels: float
    majority: float
    clear: bool


class Auditor:
    """Estimates figures over all labelled items. `blindens.Audit` is its public face.

    Positions follow the labelling's `votes`. `MeanAuditor` adds the figures about numbers.

    If the labels have had a `lesson` from the same checks, `labelling` is the cross-fitted one, and
    the labels' accuracy is that of the unchecked items, since the others now carry their truth.
    With none unchecked, it is what the cross-fitted labels scored.
    """

    ends: tuple[float, float]  # of the numbers, if the labels have a mean

    def __init__(
        self, labelling: Labelling, checks: Checks, level: float, lesson: Lesson | None = None
    ) -> None:
        self.level = checked_share(level, "level")
        if checks.fault:
            raise InputError(checks.fault)
        self.labelling, self.votes, self.lesson = labelling, labelling.votes, lesson
        self.checks, self.shipped = checks, labelling if lesson is None else lesson.taught

    @classmethod
    def after(cls, lesson: Lesson, level: float) -> Self:
        """The audit of what a lesson has taught, by its own checks."""
        checks, order = lesson.checks, least_sure_first(lesson.held_out)
        pool = order[np.isin(order, checks.pool)]
        sample, notices = pool[checks.truth[pool] >= 0], (*checks.notices, *lesson.notices)
        checks = replace(checks, pool=pool, sample=sample, notices=notices)
        return cls(lesson.held_out, checks, level, lesson)

    @cached_property
    def before(self) -> Self | None:
        """The audit of the labels as they were before the lesson, if it changed them."""
        if self.lesson is None or self.lesson.learnt is None:
            return None
        return type(self)(self.lesson.blind, self.lesson.checks, self.level)

    @cached_property
    def accuracy(self) -> Estimate:
        """The share of the labels that are right."""
        return self.accuracy_of(self.labelling.codes)

    def accuracy_of(self, codes: np.ndarray) -> Estimate:
        """The share of right ones among any labels, each made without its own check."""
        self._refuse_if(self.labelling.is_number)
        right, predicted = codes == self.checks.truth, self.labelling.probability_of(codes)
        domain, (pool, sample) = np.zeros(len(codes), int), (self.checks.pool, self.checks.sample)
        if self.lesson is None or len(pool) == len(sample):
            return self.rates(domain, 1, right, predicted).at(0)
        domain[self.checks.known] = -1
        totals = len(pool) * np.ravel(self.rates(domain, 1, right, predicted, self.strict_level))
        unchecked = (totals - right[sample].sum()) / (len(pool) - len(sample))
        return Estimate(*unchecked.clip(0, 1).tolist())

    @property
    def strict_level(self) -> float:
        """The level for figures about the labels, which cross-fitting measures on other fits.

        Those fits share their checks, and differ a little from the fit that labels the other
        items. Half of the risk is set aside for that.
        """
        return self.level if self.before is None else (1 + self.level) / 2

    def measure(self, guesses: np.ndarray) -> dict[str, float]:
        """How good another labelling's `guesses` are, as the columns of a table."""
        return dict(zip(("accuracy", "low", "high"), self.accuracy_of(guesses), strict=True))

    def reliability(self) -> Bins:
        """The sample's confidence and accuracy, in a few bins of equal size."""
        rows = self.checks.sample
        right = self.labelling.codes[rows] == self.checks.truth[rows]
        sure = self.labelling.probability_of(self.labelling.codes)[rows]
        count = int(np.clip(len(rows) // PER_BIN, 1, 10))
        place = np.arange(len(rows)) * count // len(rows)
        return Bins(np.bincount(place), *(mean_by(place, x, count) for x in (sure, right)))

    @cached_property
    def annotators(self) -> pd.DataFrame:
        count = len(self.votes.annotators)
        sample, known = self._graded(self.checks.sample), self._graded(self.checks.known)
        size, predicted = self._expected_right()
        apart = np.bincount(known.domain, minlength=count)
        size = size - apart
        predicted = predicted - np.bincount(known.domain, known.prediction, count)
        right = np.bincount(known.domain, known.outcome, count)
        population = ppi.Population(size, predicted / np.maximum(size, 1), apart, right)
        value, low, high = ppi.rates(sample, population, self.level)
        checked = np.bincount(sample.domain, minlength=count)
        columns = {"accuracy": value, "low": low, "high": high, "checked": checked}
        table = pd.DataFrame(columns, self.votes.annotators.rename("annotator"))
        return table.iloc[:0] if self.votes.anonymous else table

    def domains(self, by: object) -> tuple[np.ndarray, pd.DataFrame]:
        """Each item's set by system and question, or -1, and a row of names for each set."""
        domain, names = np.where(self.labelling.labelled, 0, -1), pd.DataFrame(index=range(1))
        if by is not None:
            domain, systems = joined(self.labelling, by, "system")
            names = systems.to_frame(index=False, name="system")
        if not isinstance(self.votes, QuestionVotes):
            return domain, names
        asked = self.votes.items.levels[1].to_frame(index=False, name="question")
        domain = np.where(domain < 0, -1, domain * len(asked) + self.votes.question)
        return domain, names.merge(asked, "cross")

    def shares(self, by: object = None) -> pd.DataFrame:
        """The table that `Audit.shares` gives."""
        self._refuse_if(self.votes.open_ended)
        classes, (system, names) = self.checks.classes.rename("class"), self.domains(by)
        systems, every = len(names), names.merge(classes.to_frame(index=False), "cross")
        index = pd.MultiIndex.from_frame(every) if names.shape[1] else classes
        found = [
            self.rates(system, systems, self.checks.truth == k, self._probability(k))
            for k in range(len(classes))
        ]
        value, low, high = np.moveaxis(np.array(found), 0, -1)  # systems x classes
        value = value / np.maximum(value.sum(1, keepdims=True), 1e-12)
        columns = {"share": value, "low": np.fmin(low, value), "high": np.fmax(high, value)}
        cells, kept = system * len(classes) + self.shipped.codes, system >= 0
        labels = np.bincount(cells[kept], minlength=value.size).reshape(value.shape)
        columns["counted"] = labels / np.maximum(labels.sum(1, keepdims=True), 1)
        table = pd.DataFrame({name: column.ravel() for name, column in columns.items()}, index)
        return table[np.resize(self._possible, len(table))]

    def differences(self, systems: Systems, first: Hashable, second: Hashable) -> pd.DataFrame:
        """The difference between two systems in each class's share, within each question."""
        systems, classes = systems.shared_by(first, second), self.checks.classes.rename("class")
        pair = systems.names[[*places(systems.names, first, second)]]
        by_class = (first, second), range(len(classes)), classes
        if not isinstance(self.votes, QuestionVotes):
            return self._differences(systems, *by_class)
        tables = {}
        for number, name in enumerate(self.votes.items.levels[1]):
            own = systems.on(self.votes.question == number)
            if pair.isin(own.names).all() and (own.system[self.checks.sample] >= 0).any():
                tables[name] = self._differences(own, *by_class)[self._possible[number]]
        if not tables:
            raise InputError("No question of both systems was checked. Check more items.")
        return pd.concat(tables, names=["question"])

    def scores(self, systems: Systems, best: int | None) -> Scores:
        """Each system's true share of the class `best` or, with None, its true mean.

        A dozen checks are too few for one system, so the checks of all are pooled. The intervals
        then hold on average over the systems, and less often for one that alone is flattered.
        """
        true = self.checks.numbers if best is None else 1.0 * (self.checks.truth == best)
        values = values_of(self.labelling, best), np.where(self.checks.truth < 0, np.nan, true)
        rows = np.flatnonzero(systems.system >= 0)
        items = self.outcomes(rows, systems.prompt[rows], *values, len(systems.names))
        ends = self.ends if best is None else (0, 1)
        return pooling.means(systems.system[rows], items._replace(ends=ends))

    def _differences(
        self, systems: Systems, pair: tuple[Hashable, Hashable], bests: Iterable, index: pd.Index
    ) -> pd.DataFrame:
        """A row for each of `bests`: the difference between two systems' `scores`."""
        sides = places(systems.names, *pair)
        found = [self.scores(systems, best).difference(*sides, self.level) for best in bests]
        return pd.DataFrame(np.array(found), index, ["difference", "low", "high"])

    def outcomes(
        self,
        rows: np.ndarray,
        prompt: np.ndarray,
        predicted: np.ndarray,
        true: np.ndarray,
        systems: int,
    ) -> pooling.Outcomes:
        """What measures some `systems`: the items at `rows`, with a `prompt` each."""
        if not (drawn := np.isin(rows, self.checks.sample)).any():
            raise InputError("No item of these systems was checked at random. Check more items.")
        if systems > pooling.MOST_SYSTEMS:
            raise InputError(
                f"Checks can measure up to {pooling.MOST_SYSTEMS:,} systems, and these are "
                f"{systems:,}. Rank the result that has not learnt from them."
            )
        return pooling.Outcomes(prompt, predicted[rows].astype(float), true[rows], drawn, (0, 1))

    @cached_property
    def mistakes(self) -> np.ndarray:
        """The running count of wrong labels in the sample, from the surest down."""
        rows = self.checks.sample[::-1]
        return np.cumsum(self.labelling.codes[rows] != self.checks.truth[rows])

    def accept(self, precision: float) -> Acceptance:
        """The surest labels that together meet a precision, at the audit's level.

        They are the longest start of the ranking by confidence whose checks pass an exact binomial
        test, less any that was checked and found wrong. That is no promise for each label, class or
        system.
        """
        self._refuse_if(self.labelling.is_number)
        precision, checks = checked_share(precision, "precision"), self.checks
        accepted = np.zeros(len(self.votes.items), bool)
        drawn, items = len(checks.sample), len(checks.pool)
        if not (passed := self._certified(precision)):
            needed = acceptance.checks_needed(self.mistakes, precision, self.level)
            return Acceptance(precision, accepted, needed and min(needed, items) - drawn)
        surest = checks.pool[::-1]
        places = np.append(np.flatnonzero(checks.truth[surest] >= 0), len(surest))
        accepted[surest[: places[passed]]] = accepted[checks.known] = True
        accepted &= (checks.truth < 0) | (checks.truth == self.shipped.codes)
        if self.lesson is not None:
            accepted |= self.shipped.known >= 0
        return Acceptance(precision, accepted, None)

    def best_below(self, precision: float) -> Acceptance | None:
        """What is accepted at the highest whole percentage below a precision that accepts any."""
        steps = np.arange(np.ceil(100 * precision - 1e-9) - 1, 0, -1) / 100
        place = bisect(steps, False, key=lambda step: self._certified(float(step)) > 0)
        return self.accept(float(steps[place])) if place < len(steps) else None

    def _certified(self, precision: float) -> int:
        """How many of the checks, from the surest down, lie among the labels that are accepted."""
        drawn, items = len(self.checks.sample), len(self.checks.pool)
        wrong = self.mistakes[-1] if self.lesson is None else 0  # a lesson has mended those
        if drawn - wrong >= precision * (items - wrong):
            return drawn  # so few are unchecked that all of them could be wrong
        return acceptance.certified(self.mistakes, precision, self.level)

    @cached_property
    def against_majority(self) -> AgainstMajority:
        """A tie in the votes earns its share. The gap is clear if a sign test says so."""
        from scipy.special import bdtr

        rows, truth = np.sort(self.checks.sample), np.full(len(self.votes.items), -1)
        truth[rows] = self.checks.truth[rows]
        majority = self.labelling.plain().graded(truth, self.checks.classes).credit
        labels = self.labelling.codes[rows] == self.checks.truth[rows]
        gaps = labels - majority
        won, lost = round(gaps[gaps > 0].sum()), round(-gaps[gaps < 0].sum())
        clear = 2 * bdtr(min(won, lost), won + lost, 0.5) <= 1 - self.level
        return AgainstMajority(float(labels.mean()), float(majority.mean()), bool(clear))

    def rates(
        self,
        domain: np.ndarray,
        domains: int,
        outcome: np.ndarray,
        prediction: np.ndarray,
        level: float | None = None,
    ) -> Estimates:
        """Estimate each domain's rate of an outcome by PPI++, from the model's `prediction` of it.

        A rate is that of the labelled items at hand, so with all of them checked its interval is a
        point. Each array has an entry per item. An item of domain -1 is in none.
        """
        pool, sample, known = (
            rows[domain[rows] >= 0] for rows in (self._pool, self.checks.sample, self.checks.known)
        )
        population = ppi.Population(
            np.bincount(domain[pool], minlength=domains),
            mean_by(domain[pool], prediction[pool], domains),
            np.bincount(domain[known], minlength=domains),
            np.bincount(domain[known], outcome[known], domains),
        )
        drawn = ppi.Checked(domain[sample], 1.0 * outcome[sample], prediction[sample].astype(float))
        return ppi.rates(drawn, population, level or self.level)

    @cached_property
    def _pool(self) -> np.ndarray:
        return np.sort(self.checks.pool)

    @cached_property
    def _possible(self) -> np.ndarray:
        """Questions x classes: those that a label or a check could have. With no questions, all."""
        truth, classes = self.checks.truth, len(self.checks.classes)
        if not isinstance(self.votes, QuestionVotes):
            return np.ones((1, classes), bool)
        question, (row, label) = self.votes.question, np.nonzero(self.labelling.probabilities)
        possible = np.zeros((question.max() + 1, classes), bool)
        possible[question[row], label] = possible[question[truth >= 0], truth[truth >= 0]] = True
        return possible

    def _refuse_if(self, lacking: bool) -> None:
        """Refuse a figure that this kind of vote is `lacking`, and name those that it has."""
        if lacking and self.labelling.is_number:
            raise InputError(
                "Ratings are not right or wrong, and have no classes. Their audit has mean, "
                "mean_error, compare and annotators."
            )
        if lacking:
            raise InputError(
                "Free answers have no classes to share out. Their audit has accuracy, annotators "
                "and accept."
            )

    def _probability(self, k: int) -> np.ndarray:
        table = self.labelling.probabilities
        return table[:, k].astype(float) if k < table.shape[1] else np.zeros(len(table))

    def _graded(self, rows: np.ndarray) -> ppi.Checked:
        """Each annotator's vote on each of these items. Its repeated votes on one are averaged."""
        item, annotator, vote = votes_on(self.votes, rows)
        right = 1.0 * (vote == self.checks.truth[rows[item]])
        predicted = self.labelling.probabilities[rows[item], vote].astype(float)
        if not self.votes.has_repeats:
            return ppi.Checked(annotator, right, predicted)
        cell, cells = pd.factorize(annotator.astype(np.int64) * len(rows) + item)
        means = (mean_by(cell, column, len(cells)) for column in (right, predicted))
        return ppi.Checked(cells // max(1, len(rows)), *means)

    def _expected_right(self) -> tuple[np.ndarray, np.ndarray]:
        """Count each annotator's items, and those that the probabilities expect it to get right."""
        codes, (items, annotators, classes) = self.votes._codes, self.votes.shape
        if isinstance(codes, Triples):
            by, _, predicted = self._graded(np.arange(items))
            return np.bincount(by, minlength=annotators), np.bincount(by, predicted, annotators)
        total, step = np.zeros(annotators), max(1, BLOCK // 8 // max(annotators, classes))
        for start in range(0, items, step):
            # A missing vote, -1, reads the zero that ends the row before.
            table = np.pad(self.labelling.probabilities[start : start + step], ((0, 0), (0, 1)))
            cells = codes[start : start + step] + np.arange(0, table.size, classes + 1)[:, None]
            total += table.take(cells).sum(0)
        return votes_per_annotator(self.votes), total


def checked_share(value: object, name: Literal["level", "precision"]) -> float:
    least = 0.5 if name == "level" else 0
    if not isinstance(value, Real) or not least < float(value) < 1:
        raise InputError(f"The {name} must lie between {least} and 1, such as 0.95, not {value!r}.")
    return float(value)
