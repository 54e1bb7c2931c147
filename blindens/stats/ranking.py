"""Systems' scores with their covariance, and the ranks and differences that follow from them."""

from typing import Any, NamedTuple

import numpy as np

from blindens.stats.copies import roots
from blindens.stats.intervals import Estimate

# Among more systems only the variances are kept, which are too small where the graph is thin.
MOST_DENSE = 2_000
EQUAL = 1e-6  # of the scores' spread; nearer scores share a rank


class Scores(NamedTuple):
    """An estimate of each system's score.

    Attributes:
        value: The scores. A higher one is better.
        covariance: Systems x systems or, among very many, each one's variance.
        component: Only systems with the same number can be compared.
        freedom: The degrees of freedom of the covariance.
        ends: The least and the most that a score can be.
    """

    value: np.ndarray
    covariance: np.ndarray
    component: np.ndarray
    freedom: float = np.inf
    ends: tuple[float, float] = -np.inf, np.inf

    @property
    def variance(self) -> np.ndarray:
        return self.covariance if self.covariance.ndim == 1 else self.covariance.diagonal()

    def of(self, kept: np.ndarray) -> "Scores":
        """The scores of the systems that a mask keeps, which must be whole components."""
        covariance = self.covariance[np.ix_(*[kept] * self.covariance.ndim)]
        component = np.unique(self.component[kept], return_inverse=True)[1]
        return self._replace(value=self.value[kept], covariance=covariance, component=component)

    def _reach(self, level: float) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(min(max(self.freedom, 1), 1e9), (1 + level) / 2))

    def difference(self, first: int, second: int, level: float) -> Estimate:
        """The first system's score less the second's."""
        shared = self.covariance[first, second] if self.covariance.ndim == 2 else 0
        variance = max(self.variance[first] + self.variance[second] - 2 * shared, 0)
        ends = self._reach(level) * np.sqrt(variance) * np.array([0, -1, 1])
        most = self.ends[1] - self.ends[0]
        return Estimate(*(self.value[first] - self.value[second] + ends).clip(-most, most).tolist())

    def columns(self, level: float) -> dict[str, np.ndarray]:
        """The scores and the ranks, each with the ends of its interval.

        A rank's interval leaves out the places of the systems that are clearly better or worse.
        """
        margin = self._reach(level) * np.sqrt(self.variance.clip(0))
        low, high = (np.clip(self.value + x, *self.ends) for x in (-margin, margin))
        slack = np.full(len(low), EQUAL * np.ptp(self.value) + 1e-12)
        if self.covariance.ndim == 1:  # two equal margins add up as their root sum of squares does
            better, worse = (self._above(x, margin / 2**0.5) for x in (self.value, -self.value))
        else:
            apart = self.variance[:, None] + self.variance - 2 * self.covariance
            reach = self._reach(level) * np.sqrt(apart.clip(0)) + 2 * slack
            ahead = self.value[:, None] - self.value > reach
            ahead &= self.component[:, None] == self.component
            better, worse = ahead.sum(0), ahead.sum(1)
        return {
            "score": self.value,
            "low": low,
            "high": high,
            "rank": 1 + self._above(self.value, slack),
            "rank_low": 1 + better,
            "rank_high": np.bincount(self.component)[self.component] - worse,
        }

    def _above(self, value: np.ndarray, margin: np.ndarray) -> np.ndarray:
        """For each system, how many of its component lie above it by more than both margins."""
        shift = self.component * 2 * (np.ptp(value) + 2 * margin.max() + 1)
        last = np.cumsum(np.bincount(self.component))[self.component]
        lows = np.sort(value - margin + shift)
        return last - np.searchsorted(lows, value + margin + shift, "right")


def by_prompt(
    prompt: np.ndarray, system: np.ndarray, influence: np.ndarray, shape: tuple[int, ...]
) -> Any:
    """The covariance of each system's summed `influence`, if the prompts are a random sample."""
    from scipy.sparse import csr_array

    totals = csr_array((influence, (prompt, system)), (int(prompt.max()) + 1, shape[0]))
    if len(shape) == 1:
        return (totals * totals).sum(0)
    if totals.nnz > np.prod(totals.shape) / 30:  # a dense product is then the faster
        totals = totals.toarray()
        return totals.T @ totals
    return (totals.T @ totals).toarray()


def plus(covariance: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Add an error of each system's own."""
    return covariance + (variance if covariance.ndim == 1 else np.diag(variance))


def means(
    system: np.ndarray, prompt: np.ndarray, value: np.ndarray, ends: tuple[float, float]
) -> Scores:
    """Each system's mean `value`, on prompts like these. Every system has an item.

    A sample may hold none of a rare outcome. So each margin allows for three such items, as in the
    rule of three.
    """
    count = np.bincount(system)
    mean, cells = np.bincount(system, value) / count, np.unique(prompt * len(count) + system)
    prompts = np.bincount(cells % len(count))
    scale = np.sqrt(prompts / np.maximum(prompts - 1, 1)) / count
    shape = count.shape * (1 if len(count) > MOST_DENSE else 2)
    covariance = by_prompt(prompt, system, (value - mean[system]) * scale[system], shape)
    unseen = (1.5 * (ends[1] - ends[0]) / prompts) ** 2
    freedom = float(np.median(prompts)) - 1
    return Scores(mean, plus(covariance, unseen), np.zeros(len(count), int), freedom, ends)


class Contests(NamedTuple):
    """Comparisons of two systems, each with the information that it holds on their difference."""

    left: np.ndarray
    right: np.ndarray
    information: np.ndarray
    systems: int

    def totals(self, values: np.ndarray, sign: int = -1) -> np.ndarray:
        """By system, the values where it is left, and `sign` times those where it is right."""
        left, right = (np.bincount(x, values, self.systems) for x in (self.left, self.right))
        return left + sign * right

    def matrix(self) -> np.ndarray:
        """The information on all scores: a graph's Laplacian or, among very many, its diagonal."""
        if (count := self.systems) > MOST_DENSE:
            return self.totals(self.information, 1)
        cells = self.left.astype(np.int64) * count + self.right
        pairs = np.bincount(cells, self.information, count**2).reshape(count, count)
        return plus(-pairs - pairs.T, pairs.sum(0) + pairs.sum(1))

    def bordered(self, information: np.ndarray, shared: np.ndarray, own: float) -> np.ndarray:
        """Add a parameter with its `own` information, and some `shared` with each comparison."""
        both = self.totals(shared)
        return np.block([[information, both[:, None]], [both, own]])

    def components(self) -> np.ndarray:
        """Number the sets that chains of comparisons join, the largest first."""
        first = roots(self.left, self.right, self.systems)
        _, part, sizes = np.unique(first, return_inverse=True, return_counts=True)
        return np.argsort(np.argsort(-sizes, stable=True))[part]

    def scores(
        self,
        value: np.ndarray,
        information: np.ndarray,
        miss: np.ndarray,
        prompt: np.ndarray,
        nuisance: np.ndarray | None = None,
    ) -> Scores:
        """Give the scores that solve a regression their covariance, about each component's mean.

        A comparison's `miss` is its term in the gradient. Those on one prompt may go together, so
        this is the sandwich estimator. That is too small where few misses were seen, as for a
        system that never loses, so in no direction is it less than the `information`'s inverse.
        That may have a last row for one more parameter, whose terms in the gradient are `nuisance`.
        """
        from scipy.linalg import eigh, inv

        component, prompts = self.components(), int(np.count_nonzero(np.bincount(prompt)))
        if prompts < 2:
            covariance = 1 / information if information.ndim == 1 else inv(information)
        else:
            terms = [(self.left, miss), (self.right, -miss)]
            terms += [] if nuisance is None else [(np.full(len(miss), self.systems), nuisance)]
            system, influence = map(np.concatenate, zip(*terms, strict=True))
            spread = by_prompt(np.tile(prompt, len(terms)), system, influence, information.shape)
            spread = spread * prompts / (prompts - 1)
            if information.ndim == 1:
                covariance = np.maximum(spread, information) / information**2
            else:
                ratios, axes = eigh(spread, information, check_finite=False)
                covariance = (axes * np.maximum(ratios, 1)) @ axes.T
        if covariance.ndim == 2:
            covariance = covariance[: len(value), : len(value)]
            covariance = _centred(_centred(covariance, component).T, component)
        freedom = prompts - 1 if prompts > 1 else np.inf
        return Scores(_centred(value, component), covariance, component, freedom)


def _centred(rows: np.ndarray, component: np.ndarray) -> np.ndarray:
    """The rows less the mean of those in their component."""
    order, sizes = np.argsort(component, stable=True), np.bincount(component)
    sums = np.add.reduceat(rows[order], np.cumsum(sizes) - sizes)
    return rows - (sums.T / sizes).T[component]
