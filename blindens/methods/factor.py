"""Ratings: each annotator's offset, scale and noise, with the errors that a group shares.

The `loadings` of `core/factor.py` give each item a standard value t. The other parameters lead to t
and back. A vote is read as (x - `origin`) / `unit`, less its item's `level`: how high the items of
its annotators tend to lie. The label is `centre` + `scale` * `stretch` * t + `lift`, where `lift`
is that level on the labels' scale, and `stretch` says how widely such items vary. Each of those
three is a mean over the item's annotators. The label is kept within `range`, and `shared_variance`
is added to its variance. Annotators with the same `voter` are copies.
"""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import jax
import numpy as np
from numpy.random import Generator

from blindens._kernels.padding import pad, padded_size
from blindens._util.options import option
from blindens.core.factor import Normal, Numbers, Typical, fit_loadings, item_values
from blindens.data.problem import Params, Problem
from blindens.data.vote_list import VoteList
from blindens.methods.base.listed import Estimated, ListMethod
from blindens.stats.dependence import Dependence
from blindens.stats.grouping import describe_groups, have_members, remembered, with_newcomers
from blindens.stats.intervals import mean_by
from blindens.stats.pair_sample import SLIGHT, STRONG, PairSample, discounts
from blindens.stats.scales import Units, levels, tame, typical, units
from blindens.stats.tally import ratio

REACH = 3.0  # standard deviations; a vote that misses by more loses weight
SHARED_ERROR = 0.4  # the variance that all voters share, over one's own; fitted on real sets


@dataclass(frozen=True, kw_only=True)
class Factor(ListMethod, padding=True):
    """The default for ratings: a factor model, with a further factor for each group's shared error.

        vote = offset + scale · (the item's value + its group's error) + noise

    Each annotator has its own offset, scale and noise. All parts are normal, and EM fits them in up
    to `max_iter` iterations. Unless groups are given or `find_groups` is false, annotators whose
    errors correlate by 0.1 more than is usual form a group. What the votes do not pin down stays as
    the plain mean has it:

    - Offsets, scales and noises are pulled toward those of a typical annotator.
    - An annotator's items may lie higher, or vary more, than the rest. That is kept out of its
      offset and scale, so teams that share no item are taken to be equally harsh.
    - A vote that misses by over 3 standard deviations weighs as 1 / miss², so a slipped decimal
      point hardly counts.
    - A very precise annotator may only be repeating others, so its error variance is at least 0.6
      of the middle annotator's. A true expert among weak raters thus counts for less than it
      should, and its noise is overstated. Copies share one vote.

    The labels are on the scale of the annotators who follow the items, and within their votes'
    range. An annotator whose spread is three times the usual, or a third of it, has no say in that
    scale. Real raters share errors that their votes cannot show, so the standard error adds 0.4 of
    a typical rater's error variance. For raters who are truly independent, it is too wide.

    Attributes:
        smoothing: How many votes pull each annotator toward the typical one.
        tol: Stop once no parameter moves by this much, in units of the votes' spread.

    Examples:
        >>> from blindens import aggregate
        >>> votes = [[x, x + 0.1 * (x % 3), x + 3] for x in range(40)]  # the last is generous
        >>> model = aggregate(votes, kind="ratings", method=Factor()).model
        >>> model.predict([[float("nan"), float("nan"), 23]]).labels.round().tolist()
        [21.0]
    """

    kinds: ClassVar[tuple[str, ...]] = ("ratings",)
    by_annotator = "origin", "unit", "level", "stretch", "lift"

    smoothing: float = option(15.0, above=0)
    tol: float = option(1e-3, least=0)

    def estimate(self, sample: Problem, whole: Problem, generator: Generator) -> Estimated:
        votes, every = sample.vote_list, whole.vote_list
        own = units(votes, kept := tame(votes))
        found, ending, summary = self.estimate_in_units(sample, own, kept, generator)
        ends = every.value if own.usual.all() else every.value[own.usual[every.annotator]]
        params = {**found, "range": np.array([ends.min(), ends.max()])}
        if votes.per_item.max() == 1:  # nothing shows any noise, so each vote stands
            params["scale"] /= shrinkage(params, votes)
        return Estimated(params, ending, summary)

    def estimate_in_units(
        self, sample: Problem, own: Units, kept: np.ndarray, generator: Generator
    ) -> Estimated:
        """Estimate the parameters on the scale of the usual annotators.

        Only the `kept` votes show where each annotator's items lie.
        """
        votes, (origin, unit, usual), summary = sample.vote_list, own, ""
        params: dict[str, object] = {
            "origin": origin,
            "unit": unit,
            "level": 0 * origin,
            "reach": REACH,
        }
        params["level"] = levels(votes, _standard(params, votes), kept)
        params["typical"] = typical(votes, _standard(params, votes), kept)
        pairs = PairSample(sample, generator, origin.shape[1])
        params["voter"] = pairs.originals(numbers=True)
        groups = np.arange(votes.annotators) if sample.groups is None else np.array(sample.groups)
        if sample.groups is None and self.find_groups:
            groups, summary = self._groups(params, pairs, generator)
        found = self.run({**params, "group": groups}, votes)
        params, loadings = dict(found.params), found.params["loadings"]

        # An annotator has a say in the labels' scale as far as it follows the items.
        say = np.bincount(votes.annotator, minlength=len(usual)) * usual * reliability(params)
        average, slope = partial(np.average, axis=0, weights=say), loadings["slope"]
        params["centre"] = average(origin + unit[:, None] * loadings["offset"])
        params["scale"] = float(average(unit * slope))
        # A team whose items vary more has steeper slopes, as one with higher items has offsets.
        steep = ratio(slope, average(slope), 1)[votes.annotator, None]
        follows = kept & (steep[:, 0] > 0)
        steep = steep - ratio(steep[follows].sum(), follows.sum())
        params["stretch"] = 1 + levels(votes, steep, follows)
        params["lift"] = average(unit) * params["level"]
        error = loadings["noise"] + slope**2 * loadings["shared"][groups]
        params["shared_variance"] = SHARED_ERROR * float(average(unit**2 * error))
        return Estimated(params, found.ending, summary)

    def run(self, params: Params, votes: VoteList) -> Estimated:
        """Fit the loadings by EM, given the groups, and on top of any earlier counts."""
        prior, count = Typical(*params["typical"]), votes.annotators
        start = {
            "offset": np.zeros_like(params["origin"]),
            "slope": np.full(count, prior.slope),
            "noise": np.full(count, prior.noise),
            "shared": 0.3 * have_members(params["group"]),
        }
        options = {"smoothing": float(self.smoothing), "max_iter": self.max_iter, "tol": self.tol}
        given = _padded(start), _numbers(params, votes), prior, params.get("counts")
        found, counts, ending = jax.device_get(fit_loadings(*given, reach=REACH, **options))
        loadings = {name: x[:count] for name, x in found.items()}
        return Estimated({**params, "loadings": loadings, "counts": counts}, ending)

    def resume(self, params: Params, sample: Problem) -> Estimated:
        """A newcomer may be on a scale of its own, and the new votes may widen the range."""
        votes = sample.vote_list
        own = units(votes, tame(votes))
        apart = ~own.usual & (np.arange(votes.annotators) >= len(params["voter"]) - 1)
        origin = np.where(apart[:, None], own.origin, params["origin"])
        unit = np.where(apart, own.unit, params["unit"])
        ends = np.append(votes.value[unit[votes.annotator] == unit[-1]], params["range"])
        changes = {"origin": origin, "unit": unit, "range": np.array([ends.min(), ends.max()])}
        return self.run_on({**params, **changes}, votes)

    def run_on(self, params: Params, votes: VoteList) -> Estimated:
        """Run EM on new votes. A newcomer is a voter of its own.

        t is standard over all items so far, so the line from t to the labels moves with it.
        """
        voter = np.array(with_newcomers(params["voter"], votes.annotators))
        found = self.run({**params, "voter": voter}, votes)
        before, known = params["loadings"], len(params["voter"])
        after, unit = found.params["loadings"], params["unit"][:known]
        say = params["counts"]["votes"][:known] * (unit == unit[-1]) * reliability(params)
        average = partial(np.average, axis=0, weights=say)
        per_unit = ratio(params["scale"], average(before["slope"]))
        centre = params["centre"] + per_unit * average(after["offset"][:known] - before["offset"])
        line = {"centre": centre, "scale": float(per_unit * average(after["slope"][:known]))}
        return found._replace(params={**found.params, **line})

    def posterior(self, params: Params, problem: Problem) -> np.ndarray:
        votes = problem.vote_list
        value, variance = pooled(params, votes)
        # New votes may all lie beyond those of the fit.
        starts, (low, high) = np.cumsum(votes.per_item) - votes.per_item, params["range"]
        least, most = (f.reduceat(votes.value[:, 0], starts) for f in (np.minimum, np.maximum))
        value = value[:, 0].clip(np.minimum(low, most), np.maximum(high, least))
        return np.c_[value, np.sqrt(variance + params["shared_variance"])]

    def correlations(self, params: Params) -> np.ndarray:
        group, loadings = params["group"], params["loadings"]
        shared = loadings["slope"] ** 2 * loadings["shared"][group]
        return mean_by(group, shared / (shared + loadings["noise"]), len(group))

    def _groups(
        self, params: Params, pairs: PairSample, generator: Generator
    ) -> tuple[np.ndarray, str]:
        """Each annotator's group, and a sentence on the groups."""
        votes, values = pairs.votes, _standard(params, pairs.votes).clip(-2 * REACH, 2 * REACH)
        normal = generator.standard_normal((votes.items, values.shape[1]))
        sign = pairs.directions(values)[votes.annotator, None]
        params = {**params, "typical": params["typical"]._replace(floor=0.0)}

        @remembered
        def errors(groups: np.ndarray) -> Dependence:
            # A value that is drawn from the posterior leaves independent errors uncorrelated.
            fitted = self.run({**params, "group": groups}, votes).params
            mean, variance = _standard_values(fitted, votes)
            drawn = (mean + np.sqrt(variance)[:, None] * normal)[votes.item]
            slope = fitted["loadings"]["slope"][votes.annotator, None]
            return pairs.correlation(sign * (values - slope * drawn))

        agreement = pairs.correlation(sign * values)
        groups = pairs.groups(agreement, errors, SLIGHT, exact=True)
        if groups.max() == len(groups) - 1 or pairs.explained(errors(groups), groups):
            return groups, f"It found {describe_groups(groups)}."
        # Where groups leave much unexplained, what one shares may as well be truth that the others
        # miss. Only very close groups are then discounted.
        groups = pairs.groups(agreement, errors, STRONG, exact=True)
        return groups, (
            f"It found {describe_groups(groups)}. Looser ties run through the whole panel, so it "
            "is less sure, and has fewer independent votes, than the figures say."
        )


def pooled(params: Params, votes: VoteList) -> tuple[np.ndarray, np.ndarray]:
    """Each item's value on the labels' scale, and its variance under the model."""
    mean, variance = _standard_values(params, votes)
    scale = params["scale"] * _by_item(params["stretch"], votes)
    value = params["centre"] + scale * mean + _by_item(params["lift"], votes)
    return value, scale[:, 0] ** 2 * variance


def shrinkage(params: Params, votes: VoteList) -> float:
    """The share of an item's departure from the mean that its posterior mean keeps."""
    return max(1 - float(_standard_values(params, votes).variance.mean()), 0.25)


def reliability(params: Params) -> np.ndarray:
    """The share of each annotator's variance that follows the items. It is never quite 0."""
    slope, noise = params["loadings"]["slope"], params["loadings"]["noise"]
    return np.maximum(slope, 0) ** 2 / (slope**2 + noise) + 1e-6


def _by_item(table: np.ndarray, votes: VoteList) -> np.ndarray:
    """For each item, the mean of its annotators' rows in `table`."""
    return mean_by(votes.item, table[votes.annotator], votes.items)


def _standard_values(params: Params, votes: VoteList) -> Normal:
    """The posterior of each item's t, on the host."""
    found = item_values(_padded(params["loadings"]), _numbers(params, votes), params["reach"])
    return Normal(*(column[: votes.items] for column in jax.device_get(found)))


def _standard(params: Params, votes: VoteList) -> np.ndarray:
    """The votes in standard units."""
    by, level = votes.annotator, params["level"]
    values = (votes.value - params["origin"][by]) / params["unit"][by, None]
    return values - _by_item(level, votes)[votes.item] if level.any() else values


def _padded(loadings: Params) -> Params:
    return {name: pad(x, fill=name == "noise") for name, x in loadings.items()}


def _numbers(params: Params, votes: VoteList) -> Numbers:
    """The votes as the equations take them, padded. Copies share one vote."""
    group, values = params["group"][votes.annotator], _standard(params, votes)
    cell, first = votes.cells(group)
    weight = discounts(votes, params["voter"], have_members(params["voter"]))
    by_vote = values, weight, votes.annotator, cell, votes.item[first], group[first]
    columns = (pad(column, padded_size(votes.slots)) for column in by_vote)
    return Numbers._make([*columns, np.ones(padded_size(votes.items))])
