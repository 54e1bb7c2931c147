"""Systems' scores from a few checked items, with what the checks show pooled across systems.

    truth - prediction = a + b * prediction + the offset of the item's system + noise

The panel's errors are mostly the same for all systems, so a and b are learnt from every check. An
offset says that the panel flatters one system. The offsets are normal, with a spread that is
integrated out. So each system borrows from the others as far as the checks show them to be alike.
As likely as not, one system is an exception, as when judges favour their own model.
The intervals hold on average over the systems, but less often for one that alone is flattered.
"""

from typing import Any, NamedTuple

import numpy as np

from blindens.stats import ranking
from blindens.stats.ranking import Contests, Scores
from blindens.stats.regressions import softmax

SPREADS = np.geomspace(0.01, 10, 25)  # of the offsets, in standard deviations of the noise
COMMON = 2.0  # the spread of a, and of b times the width of the scale, in the same unit
EXCEPTION = 1.0  # the spread of the further offset of a system that the panel treats apart
NEWTON_STEPS = 30
MOST_SYSTEMS = 1_000  # time and memory grow with their cube and their square


class Outcomes(NamedTuple):
    """Each item's prompt, predicted value and true one, which is NaN where it is unknown.

    `drawn` marks the random sample. Other true values stand only for themselves. Values lie between
    the `ends`.
    """

    prompt: np.ndarray
    predicted: np.ndarray
    true: np.ndarray
    drawn: np.ndarray
    ends: tuple[float, float]


class _Imputed(NamedTuple):
    """Each item's true or expected value, and the errors of the expected ones.

    `shared` is the covariance of the errors' sums by system, and `noise` an item's own variance.
    """

    value: np.ndarray
    shared: np.ndarray
    noise: np.ndarray


class _Fit(NamedTuple):
    """The regression under one spread of the offsets, with each system in turn as an exception.

    The last entry is for no exception. An exception takes `change` times the outer product of its
    column of `inverse` from that matrix, as in Sherman and Morrison's formula.
    """

    weights: np.ndarray  # terms x exceptions
    log_evidence: np.ndarray  # with the log prior mass
    noise: np.ndarray
    inverse: np.ndarray
    change: np.ndarray

    def squares(self, centre: np.ndarray, share: np.ndarray) -> np.ndarray:
        """The second moments of the weights about a centre, given each exception's probability."""
        apart = self.weights - centre[:, None]
        columns, noise = self.inverse[:, 2:], share * self.noise
        own = noise.sum() * self.inverse - (columns * noise[:-1] * self.change) @ columns.T
        return own + (apart * share) @ apart.T


def _fit(gram: np.ndarray, pull: np.ndarray, total: float, count: int, spread: float) -> _Fit:
    """The conjugate regression on `count` checks, from its sums of squares and products."""
    systems, loose = len(gram) - 2, 1 / (spread**2 + EXCEPTION**2)
    prior = np.append([COMMON] * 2, np.full(systems, spread)) ** -2.0
    inverse = np.linalg.inv(gram + np.diag(prior))
    weights, growth = inverse @ pull, 1 + (loose - prior[2:]) * inverse.diagonal()[2:]
    change = (loose - prior[2:]) / growth
    squares = total - pull @ weights + np.append(change * weights[2:] ** 2, 0)
    widened = np.append(np.log(loose / prior[2:] / growth), 0)
    volume = np.linalg.slogdet(inverse * prior)[1] + widened
    evidence = (volume - (count + 1) * np.log(squares)) / 2 - np.log([systems] * systems + [1])
    each = weights[:, None] - np.pad(inverse[:, 2:] * change * weights[2:], ((0, 0), (0, 1)))
    return _Fit(each, evidence, squares / max(count - 1, 1), inverse, change)


def _imputed(design: Any, items: Outcomes) -> _Imputed:
    """`design` is sparse, items x systems.

    The estimate takes each order of magnitude of the spread to be as likely, so it leaves the
    panel's order only on good evidence. Its error is judged under a half-Cauchy prior, which
    expects a bias as large as the noise.
    """
    from scipy.sparse import hstack

    width, unknown = items.ends[1] - items.ends[0], np.isnan(items.true)
    line = np.c_[np.ones(len(unknown)), (items.predicted - items.predicted.mean()) / width]
    terms = hstack([line, design], "csr")
    sample, misses = terms[items.drawn], (items.true - items.predicted)[items.drawn]
    gram, pull, count = (sample.T @ sample).toarray(), sample.T @ misses, len(misses)

    # One imagined miss, of the largest size, keeps a sample without any from proving too much.
    fits = [_fit(gram, pull, misses @ misses + width**2, count, spread) for spread in SPREADS]
    evidence = np.array([found.log_evidence for found in fits])
    likely = softmax(evidence.ravel()).reshape(evidence.shape) / (1 + SPREADS[:, None] ** 2)
    likely, chance = (x / x.sum() for x in (likely, likely * SPREADS[:, None]))
    best = np.einsum("stx,sx->t", [found.weights for found in fits], likely)
    covariance = np.sum([one.squares(best, own) for one, own in zip(fits, chance, strict=True)], 0)
    noise = np.sum(chance * [found.noise for found in fits])
    effect = (design[unknown].T @ terms[unknown]).toarray()
    value = np.where(unknown, items.predicted + terms @ best, items.true)
    return _Imputed(value, effect @ covariance @ effect.T, unknown * noise)


def _design(systems: int, *sides: np.ndarray) -> Any:
    """1 for each item's system, and -1 for any that it is compared with."""
    from scipy.sparse import csr_array

    count, signs = len(sides[0]), np.array([1.0, -1.0])[: len(sides)]
    places = np.tile(np.arange(count), len(sides)), np.concatenate(sides)
    return csr_array((signs.repeat(count), places), (count, systems))


def means(system: np.ndarray, items: Outcomes) -> Scores:
    """Each system's true mean, on prompts like these. Every system has an item."""
    count = np.bincount(system)
    found = _imputed(_design(len(count), system), items)
    scores = ranking.means(system, items.prompt, found.value, items.ends)
    sums = ranking.plus(found.shared, np.bincount(system, found.noise))
    covariance = scores.covariance + sums / np.outer(count, count)
    return scores._replace(value=scores.value.clip(*items.ends), covariance=covariance)


def strengths(sides: np.ndarray, items: Outcomes, spread: float) -> Scores:
    """Bradley-Terry scores of the true verdicts, under a normal prior of this `spread`.

    `sides` has a row of left systems and one of right. A verdict is 1 if the left wins, 0 if it
    loses, and a half for a tie. Verdicts are less noisy than votes, so these scores lie further
    apart than the blind ones.
    """
    (left, right), count = sides, int(sides.max()) + 1
    found, score = _imputed(_design(count, left, right), items), np.zeros(count)
    for _ in range(NEWTON_STEPS):
        chance = 1 / (1 + np.exp(score[right] - score[left]))
        miss = found.value.clip(0, 1) - chance
        contests = Contests(left, right, chance * (1 - chance), count)
        information = ranking.plus(contests.matrix(), np.full(count, spread**-2))
        step = np.linalg.solve(information, contests.totals(miss) - score / spread**2)
        score += step / max(1, abs(step).max())
        if abs(step).max() < 1e-6:
            break
    unchecked = found.shared + contests._replace(information=found.noise).matrix()
    inverse = np.linalg.inv(information)
    scores = contests.scores(score, information, miss, items.prompt)
    return scores._replace(covariance=scores.covariance + inverse @ unchecked @ inverse)
