"""Who errs together beyond what the class explains. Fits and reports both measure it here.

It runs on the host, in NumPy: what it finds decides the shapes of later arrays.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from blindens._util.memory import affords_matrices
from blindens.data.votes import Triples, renumbering, subset
from blindens.stats.pairs import Pairs, is_grid
from blindens.stats.tally import ratio, usage_of

FALSE_ALARM = 0.01  # the probability of a false group, or a false flag of one kind, in a panel
PAIR_BUDGET = 2**23  # votes x classes that the pairwise statistics look at
PAIR_ANNOTATORS = 2048  # the busiest; the others are taken to be independent
DRAWS = 16  # of each item's class, as far as they fit in...
DRAW_BUDGET = 2**20  # ... so many votes x classes, and pairs of annotators
FOLDED = 16  # the classes that votes are folded into, where they have too many
FAINT = 0.05  # a correlation of votes; annotators with less cannot show that a group is wrong
SLIGHT = 0.1  # a misfit, up to which the allowance for shared errors grows from nothing


class Dependence(NamedTuple):
    """Pairwise statistics of the residuals: a vote, one-hot, less its mean given the class.

    Attributes:
        correlation: The mean inner product of two annotators' residuals, over their spreads.
        overlap: The number of items on which both voted; 0 on the diagonal.
        variance: The variance of one item's share of `correlation`, if the two are independent.
        reach: The most that one item's share can be.
    """

    correlation: Float[np.ndarray, "M M"]
    overlap: Float[np.ndarray, "M M"]
    variance: Float[np.ndarray, "M M"]
    reach: Float[np.ndarray, "M M"]

    def margin(self, overlap: Any, variance: Any, reach: Any, tried: float | None = None) -> Any:
        """How large chance can make a correlation, by Bernstein's bound over all pairs.

        A normal bound would not do: two good annotators who share a few items have rare, large
        residuals, and one shared slip would look like dependence. `tried` is the logarithm of the
        number of candidates, if they are not the pairs.
        """
        tried = np.log(max(np.count_nonzero(self.overlap) / 2, 1)) if tried is None else tried
        level = tried - np.log(FALSE_ALARM)
        overlap = np.maximum(overlap, 1e-9)
        return np.sqrt(2 * variance * level / overlap) + reach * level / (3 * overlap)

    def total(self, pairs: np.ndarray | bool = True) -> tuple[float, float]:
        """Correlation times overlap, summed over these pairs, and how large chance can make it."""
        overlap = self.overlap * pairs
        level = np.log(1 / FALSE_ALARM)
        varied = overlap * self.variance > 0  # an annotator with one answer adds nothing to the sum
        reach = np.median(self.reach[varied]) if varied.any() else 0
        chance = np.sqrt((self.variance * overlap).sum() * level) + reach * level / 3
        return float((self.correlation * overlap).sum() / 2), float(chance)

    def mean(self, pairs: np.ndarray | bool = True, otherwise: float = 0.0) -> float:
        """The correlation of these pairs together, or `otherwise` if they share no item."""
        overlap = self.overlap * pairs
        return float(ratio((self.correlation * overlap).sum(), overlap.sum(), otherwise))

    def within(self, group: np.ndarray, groups: int) -> np.ndarray:
        """By group: how much more its members' errors go together than those of other pairs."""
        together = group[:, None] == group
        usual, overlap = max(self.mean(~together), 0), self.overlap * together
        above, below = (
            np.bincount(group, (x * overlap).sum(1), groups) for x in (self.correlation, 1)
        )
        return np.clip((ratio(above, below) - usual) / max(1 - usual, 1e-9), 0, 1)

    def beyond_skill(self) -> "Dependence":
        """Remove the dependence that comes of agreeing more or less with everyone."""
        weighted = np.maximum((self.correlation * self.overlap).sum(1), 0)
        skill = weighted / np.maximum(self.overlap.sum(1), 1)
        expected = np.outer(skill, skill) * self.overlap.sum() / (weighted.sum() + 1e-9)
        return self._replace(correlation=self.correlation - expected)

    def significant(self, least: float = 0.0) -> np.ndarray:
        """The pairs whose correlation is beyond chance, by at least `least`."""
        return self.correlation > self.margin(self.overlap, self.variance, self.reach) + least


class Misfit(NamedTuple):
    """The share of the annotators' agreement that the class does not explain, with its bounds.

    It is the sum of their residual correlations over the sum of their raw ones: 0 for independent
    annotators.
    """

    least: float
    estimate: float
    most: float


class Residuals:
    """Measures dependence among the busiest annotators, on a sample of the items.

    Among too many classes for a confusion matrix each, a vote is taken as its distance from the
    item's class, modulo `FOLDED`. That keeps who is right, and who makes the same mistake.

    Attributes:
        cast: How many votes each annotator has.
        watched: The annotators that a `Dependence` covers, in its order.
        votes: Their votes on the sample, numbered within both.
    """

    def __init__(
        self,
        votes: Triples,
        shape: tuple[int, int, int],
        generator: np.random.Generator,
        budget: int | None = None,
    ) -> None:
        (item, annotator, vote), (items, annotators, classes) = votes, shape
        grid = annotators <= PAIR_ANNOTATORS and is_grid(item, annotator, shape[:2])
        self.cast = np.full(annotators, items) if grid else np.bincount(annotator, None, annotators)
        self.watched = np.sort(np.argsort(-self.cast, kind="stable")[:PAIR_ANNOTATORS])
        self._folded = classes > FOLDED and not affords_matrices(annotators, classes, len(item))
        classes = FOLDED if self._folded else classes
        share = (budget or PAIR_BUDGET) / max(self.cast[self.watched].sum() * classes, 1)
        drawn = generator.random(items) < share
        self._rows = np.flatnonzero(drawn)
        if grid:
            vote = vote.reshape(items, annotators)[drawn].ravel()
            self.votes = Triples(item[: len(vote)], annotator[: len(vote)], vote)
        else:
            votes = subset(votes, self._rows, items)
            votes = votes._replace(annotator=renumbering(self.watched, annotators)[votes.annotator])
            self.votes = Triples(*(column[votes.annotator >= 0] for column in votes))
        self._shape = len(self._rows), len(self.watched), classes
        self._chance = generator.random((len(self._rows), 1))

    def classes(self, posterior: Float[np.ndarray, "N K"], shift: float = 0) -> np.ndarray:
        """A class drawn from `posterior` for each item of the sample. Each `shift` is one draw."""
        chance = (self._chance + shift) % 1
        return (posterior.take(self._rows, 0).T[:-1].copy().cumsum(0) < chance.T).sum(0, np.int32)

    def given(self, labels: np.ndarray) -> Dependence:
        """Given a label beside each of `votes`."""
        pairs, vote, classes = self._pairs, self.votes.label, self._shape[2]
        if self._folded:
            return residual_dependence(pairs, (vote - labels) % FOLDED, 0 * labels, FOLDED, None)
        agreed = self._same if pairs.complete else None
        return residual_dependence(pairs, vote, labels, classes, agreed)

    @cached_property
    def _same(self) -> np.ndarray:
        return self._pairs.agreed(self.votes.label, self._shape[2])

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs(self.votes.item, self.votes.annotator, self._shape[:2])

    def given_class(self, posterior: Float[np.ndarray, "N K"]) -> Dependence:
        """Given a class drawn from `posterior` for each item.

        On a small panel the noise of one draw would decide the choice of model, so this is the mean
        over evenly spread draws.
        """
        work = len(self.votes.item) * self._shape[2] + len(self.watched) ** 2
        count = int(np.clip(DRAW_BUDGET // max(work, 1), 1, DRAWS))
        draws = (self.classes(posterior, shift) for shift in np.arange(count) / count)
        found = [self.given(drawn[self.votes.item]) for drawn in draws]
        if count == 1:
            return found[0]
        return found[0]._replace(correlation=np.mean([one.correlation for one in found], 0))

    @cached_property
    def agreement(self) -> Dependence:
        """Given nothing: agreement beyond chance."""
        return self.given(np.zeros(len(self.votes.item), np.int8))

    @cached_property
    def agreed(self) -> tuple[float, float]:
        """The `total` of the agreement. A pair that clearly votes in opposite ways adds to it."""
        found = self.agreement
        opposed = found._replace(correlation=-found.correlation).significant()
        return found._replace(correlation=np.where(opposed, -1, 1) * found.correlation).total()

    @cached_property
    def chance_share(self) -> float:
        """The share of the agreement that chance could make. At 1, EM has only noise to follow."""
        agreed, chance = self.agreed
        return chance / agreed if agreed > chance else 1.0

    def misfit(self, dependence: Dependence) -> Misfit:
        """Measure the agreement that the model leaves unexplained, if any is beyond chance."""
        (left, chance), agreement = dependence.total(), self.agreed[0]
        if agreement <= 0:
            return Misfit(0.0, 1.0, 1.0)
        bounds = np.array([left - chance, left, left + chance]) / agreement
        return Misfit(*bounds.clip(0, 1).tolist())

    def pair_counts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The items that each pair shares and agrees on, and each annotator's votes per class."""
        votes, (_, annotators, classes) = self.votes, self._shape
        votes = votes._replace(label=votes.label % classes) if self._folded else votes
        pairs = self._pairs
        if not pairs.complete and (np.diff(pairs.cells) <= 0).any():  # repeats count once
            first = np.unique(pairs.cells, return_index=True)[1]
            votes = Triples(*(column[first] for column in votes))
            pairs = Pairs(votes.item, votes.annotator, self._shape[:2])
        agreed = pairs.agreed(votes.label, classes)
        return pairs.shared.copy(), agreed, usage_of(votes, annotators, classes)

    def design_effect(self, dependence: Dependence) -> np.ndarray:
        """How many times over each annotator's vote is heard: 1 plus its residual correlations."""
        cast = np.maximum(np.bincount(self.votes.annotator, minlength=len(self.watched)), 1)
        effect = np.ones(len(self.cast))
        repeated = (dependence.correlation * dependence.overlap).sum(1) / cast
        effect[self.watched] += np.maximum(repeated, 0)
        return effect


def residual_dependence(
    pairs: Pairs, vote: np.ndarray, label: np.ndarray, classes: int, agreed: np.ndarray | None
) -> Dependence:
    """The dependence that is left given a `label` beside each vote.

    With labels drawn from a model's posterior, independent annotators have no correlation. With
    one label throughout, it measures agreement beyond chance. It holds for the pairs whose votes on
    an item have the same label. Where no vote is missing, the number of items on which each pair
    `agreed` spares a pass over all pairs.
    """
    annotator, annotators = pairs.annotator, pairs.shape[1]
    given = int(label.max(initial=0)) + 1
    cell = (annotator * np.intp(given) + label) * classes + vote
    counts = np.bincount(cell, minlength=annotators * given * classes)
    counts = counts.reshape(annotators, given, classes).astype(np.float32)
    cast = counts.sum(2)
    mean = counts / np.maximum(cast, 1)[..., None]
    if agreed is not None:  # in float64, or an annotator with no spread would magnify the rounding
        exact = counts / np.maximum(cast, 1, dtype=float)[..., None]
        products = (agreed - np.tensordot(counts, exact, ((1, 2), (1, 2)))).astype(np.float32)
    elif len(vote) > counts.size:  # each possible residual once, and not once a vote
        residual = np.eye(classes, dtype=np.float32) - mean[:, :, None]
        products = pairs.products(residual.reshape(-1, classes), cell)
    else:
        residual = -mean.reshape(-1, classes)[cell // classes]
        residual[np.arange(len(vote)), vote] += 1
        products = pairs.products(residual, np.arange(len(vote)))
    overlap = pairs.shared.copy()
    np.fill_diagonal(overlap, 0)

    share = cast / np.maximum(cast.sum(1, keepdims=True), 1)
    squares = (mean**2).sum(2)
    spread = np.sqrt((share * (1 - squares)).sum(1)) + 1e-6
    # The Frobenius norms of the covariances diag(p) - ppᵀ bound their inner product.
    norm = np.sqrt(share * np.maximum(squares - 2 * (mean**3).sum(2) + squares**2, 0))
    scale = np.outer(spread, spread)
    correlation = np.where(overlap > 0, products / np.maximum(overlap, 1) / scale, 0)
    return Dependence(np.clip(correlation, -1, 1), overlap, norm @ norm.T / scale**2, 2 / scale)
