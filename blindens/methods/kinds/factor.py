"""Ratings: each annotator's offset, scale and noise, with the errors that a group shares."""

from dataclasses import dataclass
from typing import Any, ClassVar, TypedDict

import jax
import numpy as np

from blindens._util.options import option
from blindens.core.em import Convergence
from blindens.core.factor import Loadings, Normal, Numbers, Typical, fit_loadings, item_values
from blindens.data.ballots import Ballots, padded
from blindens.methods.kinds.base import Hints, KindMethod, Learnt, Verdict
from blindens.stats.dependence import Dependence
from blindens.stats.echoes import SLIGHT, STRONG, Pairs, discounts
from blindens.stats.gold import NO_SAMPLE, is_typical, line_through
from blindens.stats.groups import describe
from blindens.stats.intervals import mean_by
from blindens.stats.scales import Units, levels, tame, typical, units
from blindens.stats.tally import ratio

REACH = 3.0  # standard deviations; a vote that misses by more loses weight
SHARED_ERROR = 0.4  # the variance that all voters are taken to share, over that of one's own


class FactorParams(TypedDict):
    """How votes become a value.

    A vote is read as (x - origin) / unit, less the `level` of its item: how high the items of its
    annotators tend to lie. The item's value is centre + scale * stretch * t + lift, where `lift` is
    that level on the labels' scale, and `stretch` says how widely such items vary. Each of those
    three is a mean over the item's annotators. The value is kept within `range`, and `doubt` is
    added to its variance. Annotators with the same `voter` are copies.
    """

    loadings: Loadings
    group: np.ndarray
    voter: np.ndarray
    origin: np.ndarray
    unit: np.ndarray
    level: np.ndarray
    reach: float
    centre: np.ndarray
    scale: float
    stretch: np.ndarray
    lift: np.ndarray
    range: np.ndarray
    doubt: float


@dataclass(frozen=True, kw_only=True)
class Factor(KindMethod[FactorParams], padding=True):
    """One common factor, and one more for each group of annotators who err together.

    Attributes:
        smoothing: How many votes pull each annotator toward the typical one.
        find_groups: Whether to look for groups, if none are given.
        max_iter: The most iterations.
        tol: Stop once no parameter moves by this much, in units of the votes' spread.
    """

    uses_groups: ClassVar[bool] = True

    smoothing: float = option(15.0, above=0)
    find_groups: bool = True
    max_iter: int = option(200, least=1)
    tol: float = option(1e-3, least=0)

    def learn(self, ballots: Ballots, hints: Hints) -> Learnt:
        sample = ballots.sample(hints.generator)
        own = units(sample, kept := tame(sample))
        learnt = self.learn_numbers(sample, own, kept, hints)
        params, ends = learnt.params, ballots.value[own.usual[ballots.annotator]]
        params["range"] = np.array([ends.min(), ends.max()])
        if sample.per_item.max() == 1:  # nothing shows any noise, so each vote stands
            params["scale"] /= drawn_in(params, sample)
        if (gold := sample.is_gold()).any():
            if (taught := self._with_gold(params, sample, gold)) is None:
                return learnt._replace(summary=f"{learnt.summary} {NO_SAMPLE}".strip())
            params = taught
        return learnt._replace(params=params)

    def learn_numbers(self, ballots: Ballots, own: Units, kept: np.ndarray, hints: Hints) -> Learnt:
        """The fit without gold, on the usual annotators' scale.

        Only the `kept` votes show where each annotator's items lie.
        """
        origin, unit, usual = own
        params: Any = {"origin": origin, "unit": unit, "level": 0 * origin, "reach": REACH}
        params["level"] = levels(ballots, _standard(params, ballots), kept)
        prior = typical(ballots, _standard(params, ballots), kept)
        pairs = Pairs(ballots, hints.generator, origin.shape[1])
        groups, summary, params["voter"] = hints.groups, "", pairs.originals(numbers=True)
        if groups is None and self.find_groups:
            groups, summary = self._groups(params, pairs, prior, hints.generator)
        groups = np.arange(ballots.annotators) if groups is None else groups
        params, ending = self._fitted(params, ballots, groups, prior)

        offset, slope = params["loadings"]["offset"], params["loadings"]["slope"]
        say = _say(params, ballots, usual)
        params["centre"] = np.average(origin + unit[:, None] * offset, 0, say)
        params["scale"] = float(np.average(unit * slope, 0, say))
        # A team whose items vary more has steeper slopes, as one with higher items has offsets.
        steep = ratio(slope, np.average(slope, 0, say), 1)[ballots.annotator, None]
        follows = kept & (steep[:, 0] > 0)
        params["stretch"] = 1 + levels(
            ballots, steep - ratio(steep[follows].sum(), follows.sum()), follows
        )
        params["lift"] = np.average(unit, 0, say) * params["level"]
        noise, shared = params["loadings"]["noise"], params["loadings"]["shared"][groups]
        params["doubt"] = SHARED_ERROR * float(
            np.average(unit**2 * (noise + slope**2 * shared), 0, say)
        )
        return Learnt(params, groups, ending, summary)

    def _fitted(
        self, params: Any, ballots: Ballots, groups: np.ndarray, prior: Typical
    ) -> tuple[Any, Convergence]:
        params, count = params | {"group": groups}, len(groups)
        start = {
            "offset": np.zeros_like(params["origin"]),
            "slope": np.full(count, prior.slope),
            "noise": np.full(count, prior.noise),
            "shared": 0.3 * (np.bincount(groups, minlength=count) > 1),
        }
        options = {"smoothing": self.smoothing, "max_iter": self.max_iter, "tol": self.tol}
        votes = _numbers(params, ballots)
        found, ending = jax.device_get(
            fit_loadings(_padded(start), votes, prior, reach=REACH, **options)
        )
        return params | {"loadings": {name: x[:count] for name, x in found.items()}}, ending

    def _groups(
        self, params: Any, pairs: Pairs, prior: Typical, generator: np.random.Generator
    ) -> tuple[np.ndarray, str]:
        sample, values = pairs.ballots, _standard(params, pairs.ballots).clip(-2 * REACH, 2 * REACH)
        luck = generator.standard_normal((sample.items, values.shape[1]))
        sign = pairs.directions(values)[sample.annotator, None]

        def errors(groups: np.ndarray) -> Dependence:
            """Given a value drawn from each item's posterior, which leaves none correlated."""
            fitted = self._fitted(params, sample, groups, prior._replace(floor=0.0))[0]
            mean, variance = _standard_values(fitted, sample)
            drawn = (mean + np.sqrt(variance)[:, None] * luck)[sample.item]
            slope = fitted["loadings"]["slope"][sample.annotator, None]
            return pairs.correlation(sign * (values - slope * drawn))

        # Where groups leave much unexplained, what one shares may as well be truth that the others
        # miss. Only plain echoes are then discounted.
        agreement = pairs.correlation(sign * values)
        groups = pairs.groups(agreement, errors, SLIGHT, exact=True)
        if groups.max() == len(groups) - 1 or pairs.explained(errors(groups), groups):
            return groups, f"It found {describe(groups)}."
        groups = pairs.groups(agreement, errors, STRONG, exact=True)
        return groups, (
            f"It found {describe(groups)}. Looser ties run through the whole panel, so it is "
            "less sure, and has fewer independent votes, than the figures say."
        )

    def _with_gold(self, params: Any, ballots: Ballots, gold: np.ndarray) -> FactorParams | None:
        """The values on the gold's scale, or None if the gold is no random sample."""
        (blind, variance), known = pooled(params, ballots), ballots.gold[gold]
        line = line_through(known, blind[gold, 0], float(np.sqrt(variance.mean())))
        if line is None or not is_typical(blind, gold):
            return None
        (shift, slope), ends = line, params["range"]
        if not ends[0] <= known.min() <= known.max() <= ends[1]:
            ends = np.concatenate([shift + slope * ends, known])
        return params | {
            "centre": shift + slope * params["centre"],
            "scale": float(slope * params["scale"]),
            "lift": slope * params["lift"],
            "range": np.array([ends.min(), ends.max()]),
            "doubt": float(slope**2 * params["doubt"]),
        }

    def infer(self, params: FactorParams, ballots: Ballots) -> Verdict:
        value, variance = pooled(params, ballots)
        # New votes may all lie beyond those of the fit.
        starts = np.cumsum(ballots.per_item) - ballots.per_item
        least, most = (f.reduceat(ballots.value[:, 0], starts) for f in (np.minimum, np.maximum))
        value = value[:, 0].clip(
            np.minimum(params["range"][0], most), np.maximum(params["range"][1], least)
        )
        return Verdict(value[:, None], np.sqrt(variance + params["doubt"]))


def pooled(params: Any, ballots: Ballots) -> tuple[np.ndarray, np.ndarray]:
    """Each item's value on the labels' scale, and its variance under the model."""
    mean, variance = _standard_values(params, ballots)
    scale = params["scale"] * _by_item(params["stretch"], ballots)
    value = params["centre"] + scale * mean + _by_item(params["lift"], ballots)
    return value, scale[:, 0] ** 2 * variance


def drawn_in(params: Any, ballots: Ballots) -> float:
    """The share of an item's departure from the mean that its posterior mean keeps."""
    return max(1 - float(_standard_values(params, ballots).variance.mean()), 0.25)


def reliability(params: Any) -> np.ndarray:
    """The share of each annotator's variance that follows the items, and is never quite 0."""
    slope, noise = params["loadings"]["slope"], params["loadings"]["noise"]
    return np.maximum(slope, 0) ** 2 / (slope**2 + noise) + 1e-6


def _say(params: Any, ballots: Ballots, usual: np.ndarray) -> np.ndarray:
    """An annotator has a say in the scale as far as it follows the items."""
    return np.bincount(ballots.annotator, minlength=len(usual)) * usual * reliability(params)


def _by_item(table: np.ndarray, ballots: Ballots) -> np.ndarray:
    """The mean of its annotators' rows."""
    columns = (mean_by(ballots.item, x[ballots.annotator], ballots.items) for x in table.T)
    return np.stack(list(columns), 1)


def _standard_values(params: Any, ballots: Ballots) -> Any:
    """The posterior of each item's t, on the host."""
    found = item_values(_padded(params["loadings"]), _numbers(params, ballots), params["reach"])
    return Normal(*(column[: ballots.items] for column in jax.device_get(found)))


def _standard(params: Any, ballots: Ballots) -> np.ndarray:
    by, level = ballots.annotator, params["level"]
    values = (ballots.value - params["origin"][by]) / params["unit"][by, None]
    return values - _by_item(level, ballots)[ballots.item] if level.any() else values


def _padded(loadings: Any) -> Any:
    return {name: padded(x, name == "noise") for name, x in loadings.items()}


def _numbers(params: Any, ballots: Ballots) -> Numbers:
    group, values = params["group"][ballots.annotator], _standard(params, ballots)
    cell, first = ballots.cells(group)
    weight = discounts(ballots, params["voter"], np.bincount(params["voter"]) > 1)
    by_vote = values, weight, ballots.annotator, cell, ballots.item[first], group[first]
    columns = (padded(column, like=len(cell)) for column in by_vote)
    return Numbers(*columns, padded(np.ones(ballots.items), 1))  # type: ignore[arg-type,call-arg]
